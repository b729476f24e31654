"""New baseline hazards for a fitted system, from another cohort."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.anchoring import anchored, needs_anchor
from ptmess._hazards.baseline import baseline_hazard
from ptmess._hazards.clock import Clock
from ptmess._hazards.course import Course
from ptmess._hazards.event_model import fit_event_model
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import per_transition, where_known
from ptmess._hazards.same_day import same_day_shares
from ptmess._hazards.system import System
from ptmess._hazards.terms import Prior, full_terms, single_bits
from ptmess._inference.cox.likelihood import CoxData, fit_cox, relative_risk
from ptmess._process.risk_sets import RiskSets
from ptmess._workers import Workers

# The prior spreads of a slope that is to stay at 1, and of one that the data decide.
_FIXED, _FREE = 1e-6, 2.0
# That of an earlier event's log hazard ratio in a Cox model. It only keeps the estimate finite.
_VAGUE = 5.0


def recalibrated(
    system: System, course: Course, features: Array, workers: Workers, *, slopes: bool, is_stratified: bool
) -> System:
    """The covariates keep their effects, or with `slopes` all are scaled by one factor per event.

    The effects of earlier events are estimated anew, as they are part of each transition's baseline. They keep their
    form: a model that `is_stratified` has one baseline until an event that bears on the hazard, and another after.
    """
    process, events = system.process, range(len(system.process.events))
    period = _periods_on(system, course.clock)
    parents, states = system.parents.tolist(), np.array(process.states)
    has_anchor = [needs_anchor(course.exposures[k], parents[k]) for k in events]
    prior = Prior(np.ones(1), np.array([_FREE if slopes else _FIXED]), np.zeros(1), np.zeros(1), np.ones((2, 1), bool))

    def baseline_and_slope(k: int) -> tuple[Array, float]:
        stays = course.exposures[k]
        if is_stratified or not has_anchor[k]:
            stays = where_known(stays, parents[k])
        pieces, log_risk = _with_log_risk(stays, system.coefficients[k], period[k], parents[k], features)
        if is_stratified:
            return _stratified(pieces, log_risk[0], prior, parents[k], states)
        terms = full_terms(log_risk, prior, parents[k], pieces)
        model = fit_event_model(pieces, log_risk, terms, system.phase_cuts, system.phase_effects[k], states)
        return model.baseline, model.coefficients[0, model.period[0], 0]

    baselines, fitted_slopes = zip(*workers.map(baseline_and_slope, events), strict=True)
    slope = np.array(fitted_slopes) if slopes else np.ones(len(events))
    system = replace(
        system,
        clock=course.clock,
        baseline=per_transition(list(baselines), process),
        period=period,
        coefficients=system.coefficients * slope[:, None, None, None],
        same_day=same_day_shares(course.timeline, course.clock),
        last_times=course.last_times,
        windows=course.timeline.window,
    )
    for k in np.flatnonzero(has_anchor).tolist():
        system = anchored(system, k, course.exposures[k], features, workers)
    return system


def _stratified(stays: Exposure, log_risk: Array, prior: Prior, parents: int, states: Array) -> tuple[Array, float]:
    """The baseline (intervals, states) and the slope, with strata before and after the first of `parents`."""
    bits = np.array(single_bits(parents) if parents.bit_count() > 1 else [], np.int64)
    x = np.column_stack([log_risk, stays.state[:, None] & bits > 0])
    is_after, sets = stays.state & parents > 0, stays.risk_sets
    # Laid end to end in time, the strata share no risk set.
    shift = is_after * len(sets.times)
    strata = RiskSets(np.arange(2.0 * len(sets.times)), sets.enter + shift, sets.exit + shift, sets.status, sets.weight)
    beta, spread = np.pad(prior.mean, (0, len(bits))), np.pad(prior.spread, (0, len(bits)), constant_values=_VAGUE)
    if stays.is_case.any():
        beta = fit_cox(CoxData(strata, stays.is_case, x), beta, spread**-2.0).beta
    hazards = [
        baseline_hazard(stays.take(rows), relative_risk(x[rows] @ beta))
        for rows in (np.flatnonzero(~is_after), np.flatnonzero(is_after))
    ]
    per_state = relative_risk((states[:, None] & bits > 0) @ beta[1:])
    return np.where(states & parents, hazards[1][:, None], hazards[0][:, None]) * per_state, beta[0]


def _periods_on(system: System, clock: Clock) -> Array:
    """For each event and new interval, the old period in which its middle lies."""
    middle = (clock.edges[1:] + clock.edges[:-1]) / 2
    interval = np.clip(np.searchsorted(system.clock.edges, middle) - 1, 0, len(system.clock) - 1)
    return np.ascontiguousarray(system.period[:, interval])


def _with_log_risk(
    stays: Exposure, coefficients: Array, period: Array, parents: int, features: Array
) -> tuple[Exposure, Array]:
    """The stays cut at the periods, each piece as a subject whose one feature is the model's log hazard ratio."""
    pieces, log_risks = [], []
    for p in np.unique(period):
        piece, _ = stays.between(*np.searchsorted(period, [p, p + 1]).tolist())
        is_after = (piece.state & parents > 0).astype(np.intp)
        pieces.append(piece)
        log_risks.append((coefficients[:, p] @ features)[is_after, piece.subject])
    joined = reduce(Exposure.joined, pieces)
    return replace(joined, subject=np.arange(len(joined))), np.concatenate(log_risks)[None]
