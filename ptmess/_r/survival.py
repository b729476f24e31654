"""The numbers behind the generics of survival in R, on its scales. R/cox.R and R/curves.R give them its shapes."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.arguments import require_level
from ptmess._data.design.specials import read_offset
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_choice
from ptmess._inference.cox import regression_tests as tests
from ptmess._inference.cox.likelihood import PartialLikelihood, score_variance
from ptmess._inference.cox.regression import Regression
from ptmess._inference.curves import curves
from ptmess._inference.estimate import normal_quantile
from ptmess._process.outcomes import Outcomes
from ptmess._report.observed.regression import EventModel
from ptmess._validation.concordance import Pairs


def formula(fit: Any) -> str:
    return str(fit._record.formula)


def n_rows(fit: Any) -> int:
    return int(fit._record.findings.n_rows)


def curve_settings(result: Any) -> dict[str, Any]:
    """`logse` is survival's word for standard errors that are those of the log, as Greenwood's are there."""
    settings = {"conf.type": result._conf_type, "conf.int": result._conf_level}
    if not hasattr(result, "_events"):
        return settings | {"type": "state", "logse": False, "n": list(result._sizes.values())}
    kind = "incidence" if result._is_incidence else "count" if result._rising else "survival"
    is_robust = any(x.outcomes.needs_robust_variance for x in result._events.values())
    sizes = [int(y.known.sum()) for x in result._events.values() for y in x.split().values()]
    return settings | {"type": kind, "logse": kind == "survival" and not is_robust, "n": sizes}


def quantiles(result: Any, probs: Any) -> pd.DataFrame:
    """The times by which these shares have had the event, with their limits. A row per curve and share."""
    rows = []
    for (event, group), curve in result._curves.items():
        band = result._estimates(curve.estimate, curve.std_error)
        falling = [band[name] for name in ("estimate", "conf_low", "conf_high")]
        if result._is_incidence:
            falling = [1 - band[name] for name in ("estimate", "conf_high", "conf_low")]
        rows += [[event, group, *(_quantile(curve.times, x, p) for x in falling)] for p in np.atleast_1d(probs)]
    return pd.DataFrame(rows, columns=["event", "group", "quantile", "lower", "upper"])


def _quantile(times: Array, survival: Array, share: float) -> float:
    if share == 0:
        return 0.0
    # The median of the curve, once shifted so that the share lies at one half.
    shifted = survival + share - 0.5
    last = shifted[~np.isnan(shifted)][-1:]
    time = curves.median(times, shifted)
    # Unlike the median that R prints, a curve that rests there to its end gives the midpoint of that stretch.
    return (time + times[-1]) / 2 if np.isclose(last, 0.5, 0, curves.TIE_TOLERANCE).any() else time


def layout(models: Any) -> dict[str, Any]:
    """The states, and each model's move between them by their numbers, as in "1:2"."""
    events, process = list(models._models), models._predict.process if models._predict.type == "transition" else None
    states, moves = ["(s0)", *events], [("(s0)", event) for event in events]
    if process is not None:
        pairs = {f"{process.name(a)} -> {process.name(b)}": (a, b) for a in process.states for b in process.states}
        seen = {state for event in events for state in pairs[event]}
        states = [process.name(state) for state in process.states if state in seen]
        moves = [(process.name(pairs[event][0]), process.name(pairs[event][1])) for event in events]
    numbers = [f"{states.index(origin) + 1}:{states.index(target) + 1}" for origin, target in moves]
    rows = np.unique(np.concatenate([x.rows for x in models._models.values()]))
    return {
        "events": events,
        "states": states,
        "moves": numbers,
        "level": models._level,
        "n": len(rows) or max(x.n for x in models._models.values()),
        "nevent": [x.n_event for x in models._models.values()],
        "df": min(x.complete_df for x in models._models.values()),
        "is_robust": any(x.regression.is_robust for x in models._models.values()),
    }


def coefficients(models: Any, level: float | None = None) -> pd.DataFrame:
    """The tidy table, with limits for the log hazard ratio."""
    level = models._level if level is None else level
    require_level(level)
    table: pd.DataFrame = models.tidy()
    reach = normal_quantile(level) * table["std_error"]
    return table.assign(conf_low=table["estimate"] - reach, conf_high=table["estimate"] + reach)


def variance(models: Any) -> Array:
    """Of all coefficients. Between two events it is robust if theirs are, 0 if they compete, and otherwise unknown."""
    from scipy.linalg import block_diag

    fits, study = list(models._models.values()), models._predict.study
    own = block_diag(*(models.vcov(event) for event in models._models))
    is_own = block_diag(*(np.ones((len(x.names),) * 2) for x in fits)) == 1
    if len(fits) > 1 and all(x.regression.is_robust for x in fits):
        rows = np.concatenate([x.rows for x in fits])
        influence = block_diag(*(_residuals(x, "dfbeta") for x in fits))
        return np.where(is_own, own, score_variance(influence, study.cohort.unit[rows]))
    compete = models._predict.type == "transition" or len(study.formula.survs) == 1
    return np.where(is_own | (compete and not study.cohort.interval_censored), own, np.nan)


def _likelihood_fit(model: EventModel, request: str) -> Regression:
    fit = model.partial(request)
    if np.ptp(fit.problem.data.sets.weight) > 0 or fit.problem.subdistribution:
        raise PtmessError(f"{request} needs a likelihood, which sampling weights and Fine-Gray's model do not give.")
    return fit


def log_likelihoods(models: Any) -> pd.DataFrame:
    """Per event: without any term, and with all."""
    fits = [_likelihood_fit(x, "logLik() or AIC()") for x in models._models.values()]
    return pd.DataFrame([{"null": _at_zero(x).value, "loglik": x.likelihood.value, "df": len(x.beta)} for x in fits])


def _at_zero(fit: Regression) -> PartialLikelihood:
    return PartialLikelihood(fit.problem.data, np.zeros(len(fit.beta)))


def sequence(models: Any) -> pd.DataFrame:
    """Each event's log-likelihood as the terms are added in order."""
    rows = []
    for event, model in models._models.items():
        fit = _likelihood_fit(model, "anova()")
        rows.append([event, "NULL", _at_zero(fit).value, 0])
        for term, columns in model.terms.items():
            so_far = tests.without(fit, np.arange(columns.max() + 1, len(model.names)))
            rows.append([event, term, so_far.likelihood.value, len(so_far.beta)])
    return pd.DataFrame(rows, columns=["event", "term", "loglik", "df"])


def fingerprint(models: Any) -> str:
    """The same for models whose likelihoods can be compared: they share their rows, risk sets and method for ties."""
    from hashlib import sha256

    digest = sha256(bytes(models._predict.efron))
    for model in models._models.values():
        sets = model.partial("anova()").problem.data.sets
        digest.update(np.array([model.rows, sets.enter, sets.exit, sets.status], float).tobytes())
    return digest.hexdigest()


def glance(models: Any) -> pd.DataFrame:
    """A row per event with broom's columns. What needs a likelihood is missing where there is none."""
    return pd.DataFrame([_glance(x) for x in models._models.values()])


def _glance(model: EventModel) -> dict[str, float]:
    from scipy.special import chdtrc

    fit, df = model.regression, len(model.regression.beta)
    statistics = {"log": np.nan, "sc": np.nan, "wald": tests.wald(fit, fit.fitted)[0], "robust": np.nan}
    null = full = concordance = std_error = np.nan
    if isinstance(fit, Regression) and not fit.problem.subdistribution:
        problem, sets, start = fit.problem, fit.problem.data.sets, _at_zero(fit)
        if np.ptp(sets.weight) == 0:
            null, full = start.value, fit.likelihood.value
            statistics["log"] = 2 * (full - null)
            statistics["sc"] = tests.chi_square(start.score, start.information, np.diag(start.information))[0]
        if fit.is_robust:
            robust = score_variance(start.score_residuals(), problem.cluster)
            statistics["robust"] = tests.chi_square(start.score, robust, np.diag(robust))[0]
        # Positions serve as times, as the strata lie end to end there.
        outcomes = Outcomes(1.0 * sets.exit, 1 * (sets.status == 1), 1.0 * sets.enter, sets.weight, problem.cluster)
        ranked = Pairs(outcomes).concordance((problem.data.x * fit.beta).sum(axis=1) + problem.data.offset)
        concordance, std_error = ranked.estimate, ranked.std_error
    row: dict[str, float] = {"n": model.n, "nevent": model.n_event}
    for name, statistic in statistics.items():
        row |= {f"statistic.{name}": statistic, f"p.value.{name}": chdtrc(df, statistic)}
    row |= {"r.squared": -np.expm1(2 * (null - full) / model.n), "r.squared.max": -np.expm1(2 * null / model.n)}
    row |= {"concordance": concordance, "std.error.concordance": std_error, "logLik": full}
    return row | {"AIC": 2 * df - 2 * full, "BIC": np.log(model.n_event) * df - 2 * full, "nobs": model.n_event}


def residuals(models: Any, type: str) -> list[dict[str, Any]]:
    """Per event, a matrix with a row for each of the model's rows, or with "schoenfeld" for each case."""
    kinds = ("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "expected")
    require_choice("type", type, kinds)
    answers = []
    for model in models._models.values():
        values, data = _residuals(model, type), model.partial("residuals()").problem.data
        if type in ("schoenfeld", "scaledsch"):
            times = data.sets.times[data.sets.exit[data.cases]]
            order = np.lexsort([model.rows[data.cases], data.sets.exit[data.cases]])
            answers.append({"values": values[order], "rows": times[order].tolist(), "columns": model.names})
        else:
            answers.append(_by_row(models, model, values) | {"columns": model.names})
    return answers


def _residuals(model: EventModel, kind: str) -> Array:
    fit = model.partial("residuals()")
    if fit.problem.subdistribution and kind in ("martingale", "deviance", "expected"):
        raise PtmessError(
            "Fine-Gray's model has no expected events. Its residuals are 'score', 'dfbeta', 'schoenfeld'."
        )
    data, likelihood = fit.problem.data, fit.likelihood
    expected = np.divide(likelihood.expected, data.sets.weight, where=data.sets.weight > 0, out=np.zeros(len(data.x)))
    martingale = data.happened - expected
    match kind:
        case "expected":
            return expected[:, None]
        case "martingale":
            return martingale[:, None]
        case "deviance":
            deviance = -2 * (martingale + np.log(np.where(data.happened, expected, 1)))
            return (np.sign(martingale) * np.sqrt(deviance))[:, None]
        case "schoenfeld":
            values = likelihood.schoenfeld_residuals()
        case "scaledsch":
            values = fit.beta + len(data.cases) * likelihood.schoenfeld_residuals() @ fit.model_variance
        case "score":
            values = fit.problem.score_residuals(likelihood) / data.sets.weight[:, None]
        case _:
            values = fit.problem.score_residuals(likelihood) @ fit.model_variance
            if kind == "dfbetas":
                values = values / np.sqrt(np.diag(fit.model_variance))
    wide = np.full((len(values), len(model.names)), np.nan)
    wide[:, fit.fitted[fit.is_sound]] = values[:, fit.is_sound]
    return wide


def _by_row(models: Any, model: EventModel, values: Array) -> dict[str, Any]:
    """Values in the order of the fit, put in that of the data."""
    order = np.argsort(model.rows, kind="stable")
    names = models._predict.study.frame.data.index[model.rows[order]]
    return {"values": values[order], "rows": names.astype(str).tolist(), "positions": model.rows[order].tolist()}


def predictors(models: Any, new: Any, reference: str, by_term: bool) -> list[dict[str, Any]]:
    """Per event, the linear predictor or its terms, and their standard errors, centred as by ``predict.coxph``."""
    require_choice("reference", reference, ("strata", "sample", "zero"))
    predictor, answers = models._predict, []
    study = predictor.study
    frame = study.frame if new is None else Frame(new)
    offset = read_offset(study.formula, frame)
    for model in models._models.values():
        fit, own = model.partial("This type of prediction"), np.sort(model.rows)
        weight = fit.problem.data.sets.weight[np.argsort(model.rows, kind="stable")]
        training = model.design.apply(study.frame).values[np.ix_(fit.fitted, own)].T
        if new is None:
            x, shift, labels = training, 0 if offset is None else offset[own], _by_row(models, model, model.rows)
        else:
            x, shift = model.design.apply(frame).values[fit.fitted].T, 0 if offset is None else offset
            x = np.where(predictor._is_predictable(frame)[:, None], x, np.nan)
            labels = {"rows": frame.data.index.astype(str).tolist(), "positions": list(range(len(frame)))}
        if reference == "strata" and study.cohort.stratum is not None:
            strata = predictor.design.apply(study.frame).values[-1, own]
            sums = pd.DataFrame(np.c_[training, np.ones(len(own))] * weight[:, None]).groupby(strata).sum()
            at = sums.reindex(strata if new is None else predictor.design.apply(frame).values[-1]).to_numpy()
            x = x - at[:, :-1] / at[:, -1:]
            shift = shift - (0 if offset is None else study.cohort.offset[own].mean())
        elif reference != "zero":
            # An indicator keeps its 0, so that the reference is a real level.
            x = x - np.average(training, 0, weight) * ~np.isin(training, (-1, 0, 1)).all(axis=0)
        parts = [x * np.isin(fit.fitted, columns) for columns in model.terms.values()] if by_term else [x]
        values = np.column_stack([part @ fit.beta + (0 if by_term else shift) for part in parts])
        errors = np.column_stack([np.sqrt(np.sum(part @ fit.variance * part, axis=1)) for part in parts])
        answers.append(labels | {"values": values, "errors": errors, "columns": list(model.terms)})
    return answers
