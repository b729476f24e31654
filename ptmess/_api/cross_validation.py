"""Fitting one method without one fold, here or on any joblib worker."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.study import Study
from ptmess._data.table.frame import Frame
from ptmess._data.visits.origins import Rows, learning_rows
from ptmess._hazards.panel.completion import with_drawn_times
from ptmess._learners.comparators import Predictors
from ptmess._learners.row_order import in_canonical_order
from ptmess._model import Settings, learn, start_training, train
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._workers import Workers, start_workers


class Query(NamedTuple):
    """The times at which incidences are wanted, and each subject's landmark if they start from one."""

    times: Array
    landmark: Origin | None


class Split(NamedTuple):
    """The rows to learn from, and per query the covariates of the test fold."""

    covariates: Covariates
    cohort: Cohort
    new: list[Covariates]


@dataclass(frozen=True)
class Task:
    """`data` are the covariates of baseline data, or else the study with its measurements."""

    data: Covariates | Study
    cohort: Cohort
    process: Process
    queries: list[Query]

    def split(self, test: Array, settings: Settings) -> Split:
        if isinstance(self.data, Covariates):
            return Split(self.data.take(~test), self.cohort.take(~test), [self.data.take(test)] * len(self.queries))
        # Origins and the summaries of markers are learned too, and so must not see the test fold.
        as_regression = settings.entry.takes_model_matrix
        rows = learning_rows(_among(self.data, ~test), settings.seed, as_regression=as_regression)
        held_out = _among(self.data, test)
        landmarks = [x.landmark.time[test] for x in self.queries if x.landmark is not None]
        return Split(rows.covariates, rows.cohort, [rows.design.apply(as_of(rows, held_out, x)) for x in landmarks])


def as_of(rows: Rows, study: Study, time: Array) -> Frame:
    """The study's subjects, with the markers of the `rows` as they stood at each one's `time`."""
    assert rows.markers is not None and study.measurements is not None
    return rows.markers.at(study.frame, study.measurements, np.arange(len(time)), time)


def _among(study: Study, is_kept: Array) -> Study:
    assert study.measurements is not None
    subjects = np.flatnonzero(is_kept)
    frame, measurements = study.frame.take(is_kept), study.measurements.of(subjects)
    return replace(study, frame=frame, cohort=study.cohort.take(subjects), measurements=measurements)


@dataclass(frozen=True)
class FoldResult:
    """The fold's incidences (rows, events, times) per query, if the method has any; and the fit's seconds.

    `risk` has the scores (events, rows). From a landmark there are none, as C is then for the incidences.
    """

    risk: Array | None
    incidence: list[Array]
    fit_time: float


def run_fold(task: Task, test: Array, settings: Settings, n_jobs: int | None, *, shares_cores: bool) -> FoldResult:
    """With `shares_cores`, other folds run beside this one, so it keeps to one thread."""
    with (
        threadpool_limits(1) if shares_cores else nullcontext(),
        start_workers(1 if shares_cores else n_jobs) as workers,
    ):
        start = time.perf_counter()
        split = task.split(test, settings)
        risk, incidence = _fit(split, task, settings, workers)
        fit_time = time.perf_counter() - start
        predicted = [
            incidence(new, times, landmark and landmark.take(test))
            for new, (times, landmark) in zip(split.new, task.queries, strict=True)
            if incidence
        ]
        if not isinstance(task.data, Covariates) or any(x.landmark for x in task.queries):
            return FoldResult(None, predicted, fit_time)
        return FoldResult(np.asarray(risk(task.data.take(test))), predicted, fit_time)


def _fit(split: Split, task: Task, settings: Settings, workers: Workers) -> Predictors:
    comparator, times = settings.entry.comparator, task.queries[0].times if task.queries else None
    if comparator is None and times is not None:
        model = train(split.covariates, split.cohort, task.process, settings, workers).model
        return Predictors(
            partial(model.risk, workers=workers),
            lambda new, at, landmark: model.curves(new, "incidence", at, workers, landmark),
        )
    _, covariates, cohort = in_canonical_order(split.covariates, split.cohort)
    training = start_training(covariates, cohort, settings, workers, needs_held_out=False)
    if cohort.interval_censored:
        training, _ = with_drawn_times(training, task.process)
    if comparator is not None:
        return comparator(training, task.process, times)
    learner = learn(training, settings).learner
    return Predictors(lambda new: learner.predict(learner.encoder.apply(new), workers))
