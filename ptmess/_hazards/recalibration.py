"""New baseline hazards for a fitted system, from another cohort."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.anchoring import anchored, needs_anchor
from ptmess._hazards.clock import Clock
from ptmess._hazards.course import Course
from ptmess._hazards.event_model import EventModel, fit_event_model
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import per_transition, where_known
from ptmess._hazards.same_day import same_day_shares
from ptmess._hazards.system import System
from ptmess._hazards.terms import Prior, full_terms
from ptmess._workers import Workers

# The prior spreads of a slope that is to stay at 1, and of one that the data decide.
_FIXED, _FREE = 1e-6, 2.0


def recalibrated(system: System, course: Course, features: Array, workers: Workers, *, slopes: bool) -> System:
    """The covariates keep their effects, or with `slopes` all are scaled by one factor per event.

    The effects of earlier events are estimated anew, as they are part of each transition's baseline.
    """
    space, events = system.space, range(len(system.space.events))
    period = _periods_on(system, course.clock)
    parents = system.parents.tolist()
    has_anchor = [needs_anchor(course.exposures[k], parents[k]) for k in events]
    prior = Prior(np.ones(1), np.array([_FREE if slopes else _FIXED]), np.zeros(1), np.zeros(1), np.ones((2, 1), bool))

    def model_of(k: int) -> EventModel:
        stays = course.exposures[k] if has_anchor[k] else where_known(course.exposures[k], parents[k])
        pieces, log_risk = _with_log_risk(stays, system.coefficients[k], period[k], parents[k], features)
        terms = full_terms(log_risk, prior, parents[k], pieces)
        return fit_event_model(
            pieces, log_risk, terms, system.phase_cuts, system.phase_effects[k], np.array(space.states)
        )

    models = workers.map(model_of, events)
    slope = np.array([model.coefficients[0, model.period[0], 0] if slopes else 1.0 for model in models])
    system = replace(
        system,
        clock=course.clock,
        baseline=per_transition([model.baseline for model in models], space),
        period=period,
        coefficients=system.coefficients * slope[:, None, None, None],
        same_day=same_day_shares(course.timeline, course.clock),
        last_times=course.last_times,
        windows=course.timeline.window,
    )
    for k in np.flatnonzero(has_anchor).tolist():
        system = anchored(system, k, course.exposures[k], features, workers)
    return system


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
