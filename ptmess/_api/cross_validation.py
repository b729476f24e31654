"""Fitting one method without one fold, here or on any joblib worker."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._learners.comparators import Predictors
from ptmess._learners.row_order import in_canonical_order
from ptmess._model import Settings, learn, start_training, train
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._validation.concordance import Pairs
from ptmess._workers import Workers, start_workers


@dataclass(frozen=True)
class Task:
    covariates: Covariates
    cohort: Cohort
    process: Process
    times: Array | None
    landmark: Origin | None = None


@dataclass(frozen=True)
class FoldResult:
    """C per event; the fold's incidences (rows, events, times), if asked for and possible; and the fit's seconds."""

    concordance: Array
    incidence: Array | None
    fit_time: float


def run_fold(task: Task, test: Array, settings: Settings, n_jobs: int | None, *, shares_cores: bool) -> FoldResult:
    """With `shares_cores`, other folds run beside this one, so it keeps to one thread."""
    with (
        threadpool_limits(1) if shares_cores else nullcontext(),
        start_workers(1 if shares_cores else n_jobs) as workers,
    ):
        start = time.perf_counter()
        risk, incidence = _fit(
            Task(task.covariates.take(~test), task.cohort.take(~test), task.process, task.times),
            settings,
            workers,
        )
        fit_time = time.perf_counter() - start
        new = task.covariates.take(test)
        scored = zip(task.cohort.events.values(), risk(new), strict=True)
        concordance = [Pairs(outcomes.take(test)).concordance(values).estimate for outcomes, values in scored]
        landmark = None if task.landmark is None else task.landmark.take(test)
        predicted = incidence(new, task.times, landmark) if incidence and task.times is not None else None
        return FoldResult(np.array(concordance), predicted, fit_time)


def _fit(task: Task, settings: Settings, workers: Workers) -> Predictors:
    comparator, times = settings.entry.comparator, task.times
    if comparator is None and times is not None:
        model = train(task.covariates, task.cohort, task.process, settings, workers).model
        return Predictors(
            partial(model.risk, workers=workers),
            lambda new, at, landmark: model.curves(new, "incidence", at, workers, landmark),
        )
    _, covariates, cohort = in_canonical_order(task.covariates, task.cohort)
    training = start_training(covariates, cohort, settings, workers, needs_held_out=False)
    if comparator is not None:
        return comparator(training, task.process, times)
    learner = learn(training, settings).learner
    return Predictors(lambda new: learner.predict(learner.encoder.apply(new), workers))
