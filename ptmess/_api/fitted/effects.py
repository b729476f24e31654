"""Fit.importance() and Fit.partial_dependence(): what each column does for a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ptmess._api.fitted.intervals import mean_limits, refitted
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import known_at, start_notes
from ptmess._api.fitted.reading.new_data import subjects_at_entry
from ptmess._api.fitted.reading.request import read_request
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_count
from ptmess._hazards.median import crossing, turning_times
from ptmess._inference.half_samples import Limits
from ptmess._model import HeldOut
from ptmess._process.stack import until_next_origins
from ptmess._report.fitted.dependence import partial_dependence
from ptmess._report.fitted.importance import permutation_importance
from ptmess._report.render import Table
from ptmess._workers import start_workers


def importance_table(
    predictor: Predictor, new: Any, weights: Any, id: Any, repeats: int, random_state: int, progress: bool
) -> Table:
    repeats = require_count("repeats", repeats, 1)
    random_state = require_count("random_state", random_state, 0)
    if not predictor.record.design.columns:
        raise PtmessError("The model has no covariates, so none has an importance.")
    study, source = predictor.stacked(*predictor.cohort(new, weights, id, "importance(new)"))
    if study.cohort.stack is not None:
        study = replace(study, cohort=until_next_origins(study.cohort.stack))
    held_out = None
    if isinstance(source, HeldOut):
        order = np.argsort(source.position, kind="stable")
        study, held_out = study.in_order(order), source.take(order)
    with start_workers(predictor.n_jobs, progress) as workers:
        return permutation_importance(
            predictor.record.design,
            predictor.record.model.learner,
            study,
            predictor.positions(study),
            held_out,
            repeats,
            random_state,
            workers,
        )


def dependence_table(
    predictor: Predictor, name: str, new: Any, kind: str, times: Any, values: Sequence[Any] | None
) -> Table:
    at = read_request(kind, times)
    if new is None:
        study = predictor.cohort(None, None, None, "partial_dependence(name, new)")[0]
        frame, weight = study.frame, study.cohort.weight
    else:
        frame, weight = subjects_at_entry(predictor.record, new), None
        frame = frame.take(~frame.empty_rows())
    labels = predictor.labels(kind, at)
    labels = labels.set_names("event") if at is None else labels
    record, averaged = predictor.record, kind
    if kind == "median":
        averaged, at = "survival", turning_times(record.model.hazards)
    refits = [] if kind == "count" else refitted(predictor)
    predictors = [partial(x.outputs, kind=averaged, times=at) for x in (predictor, *refits)]
    kinds = list(record.markers.rates) if record.markers else []
    if isinstance(name, str) and name in kinds:
        raise PtmessError(
            f"{name!r} stands for dated events, and has no one value to set. Use explain(), or predict for subjects "
            "with different tables of events."
        )
    has_only_events = record.markers is not None and len(kinds) == len(record.markers.names)
    of_events = [derived for derived, owner in record.design.owners if owner in kinds or has_only_events]
    notes = start_notes(record)
    if kind != "risk" and any(not x.recurs for x in record.table_events):
        notes.append("Everyone starts event-free, also those who had a First() before time 0.")

    def covariates(rows: Frame) -> Covariates:
        known = known_at(record, rows, None)
        if of_events:
            # A count does not say when its events were, so their summaries stay as they are.
            own = {derived: rows.series(derived).array for derived in of_events}
            known = Frame(known.data.assign(**own), is_invented=rows.is_invented)
        return record.design.apply(known)

    def median(survival: Array) -> Array:
        assert at is not None
        return crossing(survival.reshape(len(survival), len(labels), len(at)), at, 0.0, record.model.hazards.jumps)

    def summarise(mean: Array, halves: Iterable[Array]) -> tuple[Array, Limits | None]:
        limits = mean_limits(record, averaged, at, mean, halves) if refits else None
        if kind != "median":
            return mean, limits
        # As in R's survfit, a median's limits are where those of the curve fall to one half.
        return median(mean), limits and Limits(*map(median, limits))

    return partial_dependence(
        record.design, covariates, predictors, summarise, labels, frame, weight, name, values, kind, notes
    )
