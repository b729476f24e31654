"""ptmess.coxph against survival's coxph and cox.zph, and cmprsk::crr, with each variable as a main effect."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import Values, competing_outcomes, from_reference, largest_difference, own_outcomes

# Both sides stop iterating somewhere, and crr earlier than coxph.
_COX_TOLERANCE, _FINE_GRAY_TOLERANCE = 1e-6, 1e-4
# With fewer events per coefficient, or more coefficients, the formula is one for prediction.
_FEWEST_EVENTS, _MOST_COEFFICIENTS = 5, 50
# crr's time grows with the square of the rows.
_MOST_ROWS_FOR_CRR = 3_000


def differences(frame: ptmess.ModelFrame, *, has_cmprsk: bool) -> Iterator[tuple[str, str, float, float]]:
    """Rows of event, quantity, largest difference and tolerance."""
    covariates = _covariates(frame)
    for event in frame.outcomes:
        table = _complete(own_outcomes(frame, event), covariates)
        if not _is_checkable(table):
            continue
        ours = _cox(table)
        for _, name, theirs in from_reference(event, "cox_regression", table):
            yield event, name, largest_difference(ours.get(name), theirs), _COX_TOLERANCE
        has_rival = any(event in ruled_out for ruled_out in frame.terminal.values())
        if has_cmprsk and has_rival and len(ours) > 1 and len(table) <= _MOST_ROWS_FOR_CRR:
            yield from _fine_gray(event, competing_outcomes(frame, event), covariates)


def _covariates(frame: ptmess.ModelFrame) -> pd.DataFrame:
    """Under plain names, so that no text of the user's reaches R, and scaled, so that one tolerance suits all."""
    given = frame.covariates.reset_index(drop=True)
    strata = [name for name in given if name.startswith("strata(")]
    plain = pd.DataFrame(index=given.index)
    for j, (_, x) in enumerate(given.drop(columns=strata).items(), 1):
        is_factor = isinstance(x.dtype, pd.CategoricalDtype)
        levels = x.cat.as_unordered().cat.rename_categories(range(len(x.cat.categories))) if is_factor else None
        plain[f"x{j}"] = levels if is_factor else (x - x.mean()) / (x.std() or 1)
    return plain.assign(stratum=given.groupby(strata, observed=True).ngroup()) if strata else plain


def _complete(outcomes: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    table = outcomes.join(covariates).dropna()
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    return table.assign(weight=table["weight"] / table["weight"].mean()) if "weight" in table else table


def _is_checkable(table: pd.DataFrame) -> bool:
    x = table.filter(regex="^x")
    size = sum(len(x[name].cat.categories) - 1 if x[name].dtype == "category" else 1 for name in x)
    return 0 < size <= min(_MOST_COEFFICIENTS, table["status"].sum() / _FEWEST_EVENTS) and (x.nunique() > 1).all()


def _right_side(table: pd.DataFrame) -> str:
    specials = {"stratum": "strata(stratum)", "cluster": "cluster(cluster)"}
    return " + ".join([*table.filter(regex="^x"), *(call for name, call in specials.items() if name in table)])


def _cox(table: pd.DataFrame) -> dict[str, Values]:
    formula = f"Surv({'entry, ' * ('entry' in table)}time, status == 1) ~ {_right_side(table)}"
    models = ptmess.coxph(formula, table, weights=table.get("weight"))
    if models.tidy()["estimate"].isna().any():
        return {"Cox: a coefficient is infinite or aliased": np.ones(1)}
    trends = models.zph().tidy()
    return {
        "Cox coefficients and errors": _estimates(models.tidy()),
        "Cox log-likelihood": models.glance().tidy()["log_likelihood"].to_numpy(),
        "Cox proportional hazards": trends.get("naive_statistic", trends["statistic"]).to_numpy(),
    }


def _fine_gray(event: str, outcomes: pd.DataFrame, covariates: pd.DataFrame) -> Iterator[tuple[str, str, float, float]]:
    table = _complete(outcomes, covariates)
    # crr has none of these.
    if {"entry", "weight", "cluster", "stratum"} & set(table) or not (table["cause"] == 2).any():
        return
    formula = f"Surv(time, cause == 1) + Surv(time, cause == 2) ~ {_right_side(table)}"
    ours = ptmess.coxph(formula, table, type="fine-gray", terminal=["cause == 1", "cause == 2"]).tidy()
    for _, name, theirs in from_reference(event, "fine_gray", table):
        difference = largest_difference(_estimates(ours[ours["event"] == "cause == 1"]), theirs)
        yield event, name, difference, _FINE_GRAY_TOLERANCE


def _estimates(table: pd.DataFrame) -> Values:
    return np.concatenate([table["estimate"], table["std_error"]])
