"""Fitting the hazards of every transition."""

from collections.abc import Mapping

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.anchoring import anchored, needs_anchor
from ptmess._hazards.course import Course
from ptmess._hazards.durations import choose_cuts, fit_duration_effects
from ptmess._hazards.event_model import EventModel, fit_event_model, fit_without_covariates
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.history_effects import HistoryEffects, choose_parents, fit_history_effects
from ptmess._hazards.same_day import same_day_shares
from ptmess._hazards.system import System
from ptmess._hazards.terms import Prior, full_terms
from ptmess._process.process import Process
from ptmess._workers import Workers


def fit_systems(
    courses: list[Course], features: Array, priors: Mapping[str, Prior], workers: Workers
) -> tuple[tuple[System, ...], list[HistoryEffects]]:
    """The systems, and the first one's history effects per event.

    `features` must be out of sample, or the probabilities would be as overconfident as the learner.
    """
    systems, effects = zip(*(_fit_system(course, features, priors, workers) for course in courses), strict=True)
    return systems, effects[0]


def _fit_system(
    course: Course, features: Array, priors: Mapping[str, Prior], workers: Workers
) -> tuple[System, list[HistoryEffects]]:
    timeline, process = course.timeline, course.timeline.process
    events, states = range(len(process.events)), np.array(process.states)
    prior = [priors[event] for event in process.events]

    def history_of(k: int) -> HistoryEffects:
        return fit_history_effects(timeline, course.exposures[k], features, prior[k])

    effects = workers.map(history_of, events, "History")
    parents = [choose_parents(timeline, k, course.exposures[k], effects[k]) for k in events]
    known = [where_known(course.exposures[k], parents[k]) for k in events]
    has_anchor = [needs_anchor(course.exposures[k], parents[k]) for k in events]
    cuts = choose_cuts(timeline, known, parents) if len(features) else np.empty(0)

    def model_of(k: int) -> tuple[EventModel, Array]:
        if not len(features) and not has_anchor[k]:
            return fit_without_covariates(known[k], parents[k], states), np.zeros(1)
        durations = fit_duration_effects(known[k], features, prior[k], parents[k], cuts)
        terms = full_terms(features, prior[k], parents[k], known[k])
        stays = course.exposures[k] if has_anchor[k] else known[k]
        return fit_event_model(stays, features, terms, cuts, durations, states), durations

    fitted = workers.within_memory(max(map(len, known))).map(model_of, events, "Probabilities")
    models, durations = [model for model, _ in fitted], np.array([effect for _, effect in fitted])
    if not durations.any():
        cuts, durations = cuts[:0], durations[:, :1]
    period = np.array([model.period for model in models])
    system = System(
        process=process,
        clock=course.clock,
        baseline=per_transition([model.baseline for model in models], process),
        period=period,
        coefficients=np.array([model.coefficients[:, : period.max(initial=0) + 1] for model in models]),
        parents=np.array(parents, np.int64),
        phase_cuts=cuts,
        phase_effects=durations,
        same_day=same_day_shares(timeline, course.clock),
        day_of_arrival=per_transition([model.day_of_arrival for model in models], process),
        last_times=course.last_times,
        windows=timeline.window,
    )
    for k in np.flatnonzero(has_anchor).tolist():
        system = anchored(system, k, course.exposures[k], features, workers)
    return system, effects


def per_transition(hazards: list[Array], process: Process) -> Array:
    """Shape (intervals, transitions), from each event's hazards (intervals, states)."""
    return np.column_stack(
        [hazards[x.event][:, process.states.index(x.origin)] * (not x.same_day_only) for x in process.transitions]
    )


def where_known(exposure: Exposure, parents: int) -> Exposure:
    is_known = exposure.unknown & parents == 0
    return exposure if is_known.all() else exposure.take(np.flatnonzero(is_known))
