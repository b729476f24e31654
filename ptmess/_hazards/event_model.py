"""One event's hazard in every state: a Cox model whose coefficients vary by period."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
from ptmess._hazards.baseline import FEWEST_AT_RISK, baseline_hazard
from ptmess._hazards.durations import split_at_phases
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.terms import Terms
from ptmess._inference.cox.likelihood import CoxData, relative_risk
from ptmess._learners.likelihood import fit_within_range

MOST_PERIODS = 6
# About what it takes to tell one period's coefficient from the overall one.
_CASES_PER_PERIOD = 50
# So many stays of one kind fix a coefficient to about 0.005. The baseline hazard still comes from all.
_ENOUGH_STAYS = 50_000


@dataclass(frozen=True)
class EventModel:
    """In interval g and state s the hazard is baseline[g, s] times exp(coefficients[class, period[g]] @ features).

    Without covariates, those who reached the state that very day have the baseline `day_of_arrival`, unless it is NaN.
    """

    baseline: Array
    day_of_arrival: Array
    period: Array
    coefficients: Array


def fit_without_covariates(exposure: Exposure, parents: int, states: Array) -> EventModel:
    """Each history has a baseline of its own, which makes the product integral Aalen-Johansen's."""
    baseline, day_of_arrival = np.zeros((2, len(exposure.clock), len(states)))
    for history in np.unique(exposure.state & parents):
        stays = exposure.take(np.flatnonzero(exposure.state & parents == history))
        parts = stays.split_at_day_end() if history else (stays, stays)
        for hazard, part in zip((day_of_arrival, baseline), parts, strict=True):
            hazard[:, states & parents == history] = baseline_hazard(part, np.ones(len(part)))[:, None]
    return EventModel(baseline, day_of_arrival, np.zeros(len(baseline), np.intp), np.zeros((2, MOST_PERIODS, 0)))


def fit_event_model(
    exposure: Exposure, features: Array, terms: Terms, cuts: Array, duration_effects: Array, states: Array
) -> EventModel:
    """Each period's coefficients are pulled toward the overall ones.

    Stays with an unknown history serve only the baseline, which must then be anchored.
    """
    fewest_at_risk = min(FEWEST_AT_RISK, np.sqrt(len(exposure))) if len(features) else 0
    exposure, offset = _with_duration_offset(exposure, terms.parents, cuts, duration_effects)
    overall = _coefficients(exposure, terms, features, offset, terms.mean, terms.spread)
    period = _periods(exposure.events(np.ones(len(exposure))), bool(terms.between_periods.any()))
    baseline = np.zeros((len(period), len(states)))
    coefficients = np.zeros((2, MOST_PERIODS, len(features)))
    for p in np.unique(period):
        first, stop = np.searchsorted(period, [p, p + 1]).tolist()
        part, rows = exposure.between(first, stop)
        beta = overall
        if period.any():
            beta = _coefficients(part, terms, features, offset[rows], overall, np.maximum(terms.between_periods, 1e-3))
        coefficients[:, p] = terms.per_feature(beta, len(features))
        of_features = np.einsum("cm,mi->ci", coefficients[:, p], features)[terms.class_of(part.state), part.subject]
        log_risk = of_features + terms.per_state(beta, part.state) + offset[rows]
        hazard = baseline_hazard(part, relative_risk(log_risk), fewest_at_risk)
        baseline[first:stop] = np.outer(hazard[first:stop], relative_risk(terms.per_state(beta, states)))
    day_of_arrival = baseline[:0] if len(features) else np.full_like(baseline, np.nan)
    return EventModel(baseline, day_of_arrival, period, coefficients)


def _coefficients(
    exposure: Exposure, terms: Terms, features: Array, offset: Array, mean: Array, spread: Array
) -> Array:
    if len(known := np.flatnonzero(exposure.unknown & terms.parents == 0)) < len(exposure):
        exposure, offset = exposure.take(known), offset[known]
    if not len(mean) or not exposure.is_case.any():
        return mean
    # Unequal weights could rest on a few rows, which a sample might miss.
    if len(exposure) > _ENOUGH_STAYS and np.ptp(exposure.weight) == 0:
        exposure, rows = _thinned(exposure)
        offset = offset[rows]
    x = terms.columns(features, exposure)
    return fit_within_range(CoxData(exposure.risk_sets, exposure.is_case, x, offset), mean, spread**-2.0)


def _thinned(exposure: Exposure) -> tuple[Exposure, Array]:
    """A weighted sample of the stays, and its rows. The cases and the others of each state are sampled apart, so that
    a rare kind is kept whole.
    """
    kind = 2 * exposure.state + exposure.is_case
    weight = np.zeros(len(exposure))
    for each in pd.unique(kind):
        rows = np.flatnonzero(kind == each)
        kept = rows[:: -(-len(rows) // _ENOUGH_STAYS)]
        weight[kept] = exposure.weight[kept] * (len(rows) / len(kept))
    rows = np.flatnonzero(weight)
    return replace(exposure.take(rows), weight=weight[rows]), rows


def _with_duration_offset(exposure: Exposure, parents: int, cuts: Array, effects: Array) -> tuple[Exposure, Array]:
    if not effects.any():
        return exposure, np.zeros(len(exposure))
    is_after = exposure.state & parents > 0
    first = exposure.take(np.flatnonzero(~is_after))
    after, phase = split_at_phases(exposure.take(np.flatnonzero(is_after)), cuts)
    return first.joined(after), np.concatenate([np.zeros(len(first)), effects[phase]])


def _periods(n_event: Array, may_vary: bool) -> Array:
    """Each interval's period. They hold about equal numbers of cases."""
    n_periods = int(np.clip(n_event.sum() // _CASES_PER_PERIOD, 1, MOST_PERIODS)) if may_vary else 1
    midpoint = divide(np.cumsum(n_event) - n_event / 2, n_event.sum())
    return np.minimum(midpoint * n_periods, n_periods - 1).astype(np.intp)
