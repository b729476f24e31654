"""The hazards of method="cox": per event, one Cox model until an event that bears on it, and another after that.

Each has its own coefficients and baseline hazard, on the time since the origin. With competing events, or illness and
death, that is a Cox model per transition. Where several events may come first, each has a hazard ratio in the second.
"""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.anchoring import anchored, needs_anchor
from ptmess._hazards.baseline import baseline_hazard
from ptmess._hazards.course import Course
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import per_transition, where_known
from ptmess._hazards.system import System
from ptmess._hazards.terms import AFTER, FIRST, single_bits
from ptmess._inference.cox.likelihood import CoxData, relative_risk
from ptmess._learners.cox import Cox, estimate, has_enough_cases, kept_rows, standardise
from ptmess._learners.training import Training
from ptmess._workers import Workers, one_blas_thread


@dataclass(frozen=True)
class LinearFeatures:
    """The linear predictor of each system, event and class, in that order."""

    predictors: Cox

    def apply(self, covariates: Covariates, risk: Array) -> Array:
        return self.predictors.predict(self.predictors.encoder.apply(covariates), Workers())


def with_transition_cox(
    systems: tuple[System, ...], courses: list[Course], learner: Cox, training: Training
) -> tuple[tuple[System, ...], LinearFeatures, Array]:
    """The systems with these hazards in place of theirs, their features, and the training rows' cross-fitted ones."""
    assert learner.without is not None
    x, _, spread = standardise(learner.encoder, training)
    overall = np.concatenate([learner.coefficients[None], learner.without]) * spread
    events, kept, workers = list(training.cohort.events), kept_rows(training), training.workers

    def fit_one(task: tuple[int, int, int]) -> tuple[Array, Array]:
        s, k, stay_class = task
        process, parents = systems[s].process, int(systems[s].parents[k])
        stays = where_known(courses[s].exposures[k], parents)
        own = overall[:, events.index(process.events[k])]
        return _fit_class(stays, stay_class, parents, np.array(process.states), x, kept, own)

    tasks = [(s, k, c) for s, system in enumerate(systems) for k in range(len(system.parents)) for c in (FIRST, AFTER)]
    with one_blas_thread():
        fits, baselines = zip(*workers.map(fit_one, tasks, "Probabilities"), strict=True)
    coefficients = divide(np.stack(fits, axis=1), spread)
    predictors = Cox(learner.encoder, learner.centre, coefficients[0], coefficients[1:])
    inputs = learner.encoder.apply(training.covariates)
    in_sample = predictors.predict(inputs, workers)

    def refitted(s: int) -> System:
        system, n_events = systems[s], len(systems[s].parents)
        own = np.flatnonzero([task[0] == s for task in tasks]).reshape(n_events, 2)
        system = replace(
            system,
            baseline=per_transition([baselines[first] + baselines[after] for first, after in own], system.process),
            period=np.zeros_like(system.period),
            coefficients=np.eye(len(tasks))[own][:, :, None].copy(),
            phase_cuts=np.empty(0),
            phase_effects=np.zeros((n_events, 1)),
        )
        for k, exposure in enumerate(courses[s].exposures):
            if needs_anchor(exposure, int(system.parents[k])):
                system = anchored(system, k, exposure, in_sample, workers)
        return system

    held_out = predictors.predict(inputs, workers, training.sampling)
    return tuple(map(refitted, range(len(systems)))), LinearFeatures(predictors), held_out


def _fit_class(
    stays: Exposure, stay_class: int, parents: int, states: Array, x: Array, kept: list[Array], overall: Array
) -> tuple[Array, Array]:
    """The coefficients from each set of `kept` rows, and the baseline (intervals, states), 0 in the other class.

    A class with too few cases for coefficients of its own takes the event's `overall` ones.
    """
    stays = stays.take(np.flatnonzero((stays.state & parents > 0) == stay_class))
    if not stays.is_case.any():
        return overall, np.zeros((len(stays.clock), len(states)))
    bits = np.array(single_bits(parents) if stay_class == AFTER and parents.bit_count() > 1 else [], np.int64)
    history = (stays.state[:, None] & bits > 0).astype(float)
    data = CoxData(stays.risk_sets, stays.is_case, np.hstack([x[stays.subject], history]))
    if has_enough_cases(data):
        fits = np.array([estimate(data, is_kept[stays.subject]) for is_kept in kept])
    else:
        fits = np.pad(overall, ((0, 0), (0, len(bits))))
    hazard = baseline_hazard(stays, relative_risk(data.x @ fits[0]))
    per_state = relative_risk((states[:, None] & bits > 0) @ fits[0, x.shape[1] :])
    return fits[:, : x.shape[1]], np.outer(hazard, per_state * ((states & parents > 0) == stay_class))
