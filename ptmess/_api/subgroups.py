"""CoxModels.subgroups(): the model refitted within each level of other variables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.cox_fitter import CoxFitter, Response
from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.model_matrix import Variables
from ptmess._data.study import Study
from ptmess._data.subjects import varies_within
from ptmess._data.table.columns import as_factor, label
from ptmess._errors import PtmessError, listing
from ptmess._formula.checks import column_expression
from ptmess._formula.syntax import Node, parse_expression
from ptmess._inference.cox.regression import Regression
from ptmess._inference.cox.regression_tests import chi_square
from ptmess._inference.estimate import normal_quantile
from ptmess._report.observed.hazard_ratios import OVERALL, Subgroups
from ptmess._report.observed.regression import EventModel

# More values than this are a measurement or an identifier, and would not fit on a page.
_MOST_LEVELS = 50
_METHOD = "Each ratio is from the model refitted in that subgroup. P is Wald's test that the subgroups share {}."


class _Arms(NamedTuple):
    """The treatment's term, the names of its arms, and each row's position among those."""

    term: str
    labels: list[str]
    codes: Array


class _Effect(NamedTuple):
    """The log hazard ratio of each arm but the reference, with `influence` of shape (clusters, arms) if it is known."""

    estimate: Array
    variance: Array
    influence: Array | None = None


def subgroup_table(
    fitter: CoxFitter,
    whole: dict[str, EventModel],
    treatment: str,
    by: Any,
    heading: str,
    level: float,
    notes: list[str],
) -> Subgroups:
    from scipy.special import chdtrc

    study, is_complete = fitter.study, fitter.is_complete
    arms = _read_arms(fitter.variables, treatment, is_complete, next(iter(whole.values())))
    subgroups = {OVERALL: {"": is_complete}} | {x: _read_levels(x, fitter, arms) for x in _read_names(by)}
    notes = [*notes, _METHOD.format("one ratio" if len(arms.labels) == 2 else "their ratios, for all arms at once")]
    rows, interactions = [], {}
    for name, members in subgroups.items():
        if n_missing := np.count_nonzero(is_complete & ~np.any(list(members.values()), axis=0)):
            notes.append(f"Rows in no subgroup of {name}, as it is missing: {n_missing:,}.")
        fits = {x: whole if name == OVERALL else fitter.within(chosen) for x, chosen in members.items()}
        for response in (x for x in fitter.responses if x.name in whole):
            event, parts, effects = response.name, [], {}
            codes = np.unique(arms.codes[response.rows[response.used(is_complete)]]).astype(int)
            for x, chosen in members.items():
                model, is_used = fits[x].get(event), response.used(chosen)
                effects[x] = _effect(model, whole[event], arms, codes, response, is_used)
                names = {"event": event, "by": name, "level": x, "df": model.complete_df if model else 1}
                parts += [names | row for row in _rows(effects[x], arms, codes, response, is_used, study)]
            p_value = np.nan
            if test := _interaction(effects, is_clustered=response.outcomes.cluster is not None):
                statistic, df = chi_square(test[1], test[2], np.diag(test[2]))
                if np.isfinite(p_value := chdtrc(df, statistic)):
                    interactions[event, name] = test
            rows += [row | {"p_interaction": p_value} for row in parts]
    if not rows:
        raise PtmessError(f"{arms.term} has only one arm among those at risk, so there is nothing to compare.")
    table = pd.DataFrame(rows)
    table = table.iloc[np.lexsort([pd.factorize(table[x])[0] for x in ("group", "event")])].reset_index(drop=True)
    for name, sign in (("hazard_ratio", 0), ("conf_low", -1), ("conf_high", 1)):
        table[name] = np.exp(table["estimate"] + sign * normal_quantile(level) * table["std_error"])
    table["p_interaction"] = table.pop("p_interaction")
    if table["estimate"].isna().any():
        notes.append("A ratio is not estimable where an arm has no events. The test leaves that subgroup out.")
    if study.cohort.interval_censored and study.cohort.cluster is not None:
        notes.append("With clusters, an event seen only at visits has no test.")
    return Subgroups(f"Effect of {arms.term} by subgroup", table, notes, heading, level, interactions)


def _read_arms(variables: Variables, treatment: str, is_complete: Array, model: EventModel) -> _Arms:
    terms = {node: x for node, x in variables.by_node.items() if x.name in model.terms}
    found = [x for x in terms.values() if x.name == treatment]
    found = found or [x for node, x in terms.items() if set(node.columns()) == {str(treatment)}]
    if len(found) != 1:
        raise PtmessError(
            f"The treatment must be one term of the model: {listing(model.terms, 20)}. Got {treatment!r}."
        )
    variable, values = found[0], variables.values[found[0].positions[0]]
    if variable.name in model.margins:
        raise PtmessError(
            f"{variable.name} is within an interaction, so it has no one ratio. Fit the model without it."
        )
    if variable.levels is not None:
        return _Arms(variable.name, list(variable.levels), values)
    seen = np.unique(values[is_complete])
    if len(variable.positions) > 1 or np.diff(seen).tolist() != [1]:
        raise PtmessError(f"{variable.name} is a number, and not 0 or 1. To compare arms, put it in factor().")
    return _Arms(variable.name, [f"{variable.name}={label(x)}" for x in seen], values - seen[0])


def _read_names(by: Any) -> list[str]:
    names = list(by) if isinstance(by, list | tuple | pd.Index | np.ndarray) else [by]
    if not names or not all(isinstance(x, str) for x in names) or OVERALL in names:
        raise PtmessError(f"by takes columns or expressions, as in by=['sex', 'age > 60'], but none named {OVERALL!r}.")
    return names


def _read_levels(text: str, fitter: CoxFitter, arms: _Arms) -> dict[str, Array]:
    """The complete rows of each level that has any."""
    study = fitter.study
    frame = study.frame if fitter.table is None else fitter.table
    node = Node("name", text) if text in frame.position else column_expression(parse_expression(text), text)
    if fitter.table is None and not set(node.columns()) <= set(frame.names):
        raise PtmessError(
            f"A saved or copied model keeps only the columns of its formula: {listing(frame.names, 20)}. "
            f"For subgroups by {text!r}, run coxph() again."
        )
    for name in set(node.columns()).intersection(x for surv in study.formula.survs for x in surv.late_columns()):
        raise PtmessError(f"{name!r} is part of an outcome. Subgroups must be known at entry.")
    for name in set(node.columns()).intersection(fitter.changing):
        raise PtmessError(f"{name!r} changes within a subject. Subgroups must be known at entry: use its value then.")
    column = evaluate(node, frame)
    factor = as_factor(replace(column, values=np.where(fitter.is_complete, column.values, np.nan)))
    if study.cohort.subject is not None and varies_within(np.nan_to_num(column.values), study.cohort.subject).any():
        raise PtmessError(f"{text!r} changes within a subject. Subgroups must be known at entry: use its value then.")
    if not 2 <= len(factor.levels) <= _MOST_LEVELS:
        raise PtmessError(
            f"A subgroup variable needs 2 to {_MOST_LEVELS} levels, and {text!r} has {len(factor.levels):,}. "
            "Split a number within its range, as in 'age > 60' or 'cut(age, c(0, 50, 70, Inf))'."
        )
    labels = ("No", "Yes") if column.kind == "logical" else factor.levels
    members = {name: factor.values == code for code, name in enumerate(labels)}
    if all(np.ptp(arms.codes[x]) == 0 for x in members.values()):
        raise PtmessError(f"Each level of {text!r} has only one arm of {arms.term}, so there is nothing to compare.")
    return members


def _effect(
    model: EventModel | None, whole: EventModel, arms: _Arms, codes: Array, response: Response, is_used: Array
) -> _Effect:
    """`codes` are the arms that the whole model has, of which the first is the reference."""
    if model is None or model.references[arms.term] != whole.references[arms.term]:
        return _Effect(np.full(len(codes) - 1, np.nan), np.full((len(codes) - 1,) * 2, np.nan))
    fit, columns = model.regression, model.terms[arms.term][codes[1:] - 1]
    picks = 1.0 * (columns[:, None] == fit.fitted)
    # A coefficient that takes up the effect of an aliased column is not the arm's own.
    is_own = np.isfinite(fit.per_column(np.where(fit.aliases.any(axis=1), np.nan, 0))[columns])
    effect = _Effect(np.where(is_own, picks @ fit.beta, np.nan), picks @ fit.variance @ picks.T)
    if (cluster := response.outcomes.cluster) is None or not isinstance(fit, Regression) or not is_own.all():
        return effect
    assert fit.problem.cluster is not None
    influence, own_clusters = np.zeros((cluster.max() + 1, len(columns))), np.unique(cluster[is_used])
    by_row = fit.problem.score_residuals(fit.likelihood) @ fit.model_variance @ picks.T
    np.add.at(influence, own_clusters[fit.problem.cluster], by_row)
    return effect._replace(influence=influence)


def _rows(
    effect: _Effect, arms: _Arms, codes: Array, response: Response, is_used: Array, study: Study
) -> Iterator[dict[str, Any]]:
    def counts(code: int) -> tuple[int, int]:
        is_own = is_used & (arms.codes[response.rows] == code)
        rows, subject = response.rows[is_own], study.cohort.subject
        n = np.count_nonzero(np.bincount(rows if subject is None else subject[rows]))
        return int(n), int(np.sum(response.outcomes.status[is_own] == 1))

    for code, estimate, variance in zip(codes[1:], effect.estimate, np.diag(effect.variance), strict=True):
        row: dict[str, Any] = {"group": arms.labels[code], "reference": arms.labels[codes[0]]}
        row |= zip(("n", "n_event", "n_reference", "n_event_reference"), counts(code) + counts(codes[0]), strict=True)
        yield row | {"estimate": estimate, "std_error": np.nan if np.isnan(estimate) else np.sqrt(variance)}


def _interaction(effects: dict[str, _Effect], *, is_clustered: bool) -> tuple[tuple[str, ...], Array, Array] | None:
    """The levels that have all their ratios, the differences of those from the first level's, and their variance."""
    from scipy.linalg import block_diag

    known = {name: x for name, x in effects.items() if len(x.estimate) and np.isfinite(x.estimate).all()}
    influences = [x.influence for x in known.values() if x.influence is not None]
    if len(known) < 2 or (is_clustered and not influences):
        return None
    estimates = np.array([x.estimate for x in known.values()])
    variance = block_diag(*(x.variance for x in known.values()))
    if is_clustered:
        # A cluster may span levels, whose estimates are then correlated.
        variance = np.hstack(influences).T @ np.hstack(influences)
    against_first = np.kron(np.c_[-np.ones(len(known) - 1), np.eye(len(known) - 1)], np.eye(estimates.shape[1]))
    return tuple(known), against_first @ estimates.ravel(), against_first @ variance @ against_first.T
