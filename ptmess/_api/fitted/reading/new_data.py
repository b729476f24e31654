"""New data for a fitted model: a cohort with its outcomes, or subjects to predict for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ptmess._api.fitted.reading.first_event import FirstEvent
from ptmess._api.fitted.reading.measured import (
    NEEDS_EVENTS,
    as_in_training,
    known_at,
    refuse_measurements,
    require_landmark,
)
from ptmess._api.fitted.reading.request import landmark_times
from ptmess._api.fitted.reading.units import warn_of_late_visits
from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.outcomes.recorded import recorded_part, with_recorded_cluster
from ptmess._data.outcomes.response import require_events
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import first_of_each, read_keys
from ptmess._data.table.frame import Frame
from ptmess._data.visits.events import with_event_columns
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.split_rows import split_measurements, with_measurements
from ptmess._errors import PtmessError
from ptmess._formula.formula import parse
from ptmess._process.cohort import FollowUp
from ptmess._process.time_scales import require_one_unit
from ptmess._storage.record import Record


def read_cohort(record: Record, new: Any, weights: Any, id: Any, first: FirstEvent | None = None) -> Study:
    """With its outcomes, or with `first` in their place. Any markers are as of entry."""
    frame = Frame(new)
    if weights is None and record.weights_column in frame.position:
        weights = record.weights_column
    if id is None and record.id_column in frame.position and not isinstance(new, Longitudinal):
        id = record.id_column
    if record.counts_split_rows:
        study = _counted_rows(record, new, weights, id)
        return replace(study, frame=known_at(record, study.frame, study.measurements, study.cohort.entry))
    if record.markers is not None and record.markers.rates and getattr(new, "_ends", None) is None:
        raise PtmessError(NEEDS_EVENTS)
    if first is None:
        formula, codings = recorded_part(record.formula, record.codings, record.process, frame)
    else:
        formula, codings = with_recorded_cluster(first.outcome, parse(record.formula), frame), None
    data = new if isinstance(new, Longitudinal) else frame.data
    study = read_study(formula, data, weights, codings, id=id, takes_intervals=True)
    if record.markers is None:
        refuse_measurements(record, new)
        study = study.per_subject(record.design.columns)
    else:
        is_split = study.measurements is None and id is not None and start_column(record, frame) is not None
        study = (
            with_measurements(study, record.markers.names, record.design.sources) if is_split else study.per_subject(())
        )
        frame, measurements = study.frame, study.measurements
        if measurements is not None:
            frame, measurements = as_in_training(record, frame, measurements)
        frame = known_at(record, frame, measurements, study.cohort.entry)
        study = replace(study, frame=frame, measurements=measurements)
    require_one_unit(study.events)
    if not any(outcomes.status.any() for outcomes in study.events.values()):
        require_events(study.formula.survs, study.codings, study.events, study.frame)
    return study.under(record.process) if first is None else first.under(study, (first.name,))


def _counted_rows(record: Record, new: Any, weights: Any, id: Any) -> Study:
    """Split rows with their outcomes, which hold each subject's events so far."""
    frame = Frame(new)
    assert record.markers is not None
    if isinstance(new, Longitudinal) or id not in frame.position:
        raise PtmessError(
            f"This model counts each subject's events so far. Give it split rows like those it was fitted to, with "
            f"{record.id_column!r} and the outcomes; for a new subject, one short row without an event."
        )
    formula, codings = recorded_part(record.formula, record.codings, record.process, frame)
    study = read_study(formula, frame.data, weights, codings, id=id, recurrent=record.recurrent)
    if absent := [event for event in record.recurrent if event not in study.events]:
        raise PtmessError(f"This model counts {absent[0]!r} so far, and the rows do not record it. Add its status.")
    study = with_measurements(study, record.markers.names, record.design.sources, record.recurrent)
    assert study.measurements is not None
    require_one_unit(study.events)
    frame, measurements = as_in_training(record, study.frame, study.measurements)
    return replace(study, frame=frame, measurements=measurements)


def read_subjects(record: Record, new: Any) -> tuple[Frame, Measurements | None]:
    """A row per subject of `new`, which may have split rows if the training data had; and any measurements."""
    frame, id = Frame(new), record.id_column
    if record.markers is None:
        refuse_measurements(record, new)
    elif record.counts_split_rows:
        study = _counted_rows(record, new, None, id)
        return study.frame, study.measurements
    elif isinstance(new, Longitudinal) and (new._ends is not None or not record.markers.rates):
        frame = with_event_columns(frame, new, parse(record.formula).survs, as_history=True)
        return as_in_training(record, frame, new._measurements)
    elif record.markers.rates or record.table_events:
        raise PtmessError(NEEDS_EVENTS)
    elif id in frame.position and (start := start_column(record, frame)) is not None:
        frame = frame.take(~frame.empty_rows())
        return as_in_training(
            record, *split_measurements(frame, id, start, record.markers.names, record.design.sources)
        )
    if id is None or id not in frame.position or not frame.series(id).dropna().duplicated().any():
        return frame, None
    frame = frame.take(~frame.empty_rows())
    return first_of_each(frame, *read_keys(frame, id, "id"), record.design.sources), None


def start_column(record: Record, frame: Frame) -> Array | None:
    """Each split row's start, if the formula has one and the table holds it."""
    starts = [x.entry for x in parse(record.formula).survs if x.entry is not None]
    if not starts or not set(starts[0].columns()) <= set(frame.position):
        return None
    return evaluate(starts[0], frame, is_learning=False).values


def subjects_at(record: Record, new: Any, landmark: Any = None) -> Frame:
    """A row per subject of `new`, with any markers as of the `landmark`."""
    frame, measurements = read_subjects(record, new)
    if measurements is not None:
        require_landmark(record, landmark)
        warn_of_late_visits(record, measurements.time)
    if record.markers is None:
        return frame
    return known_at(record, frame, measurements, None if landmark is None else landmark_times(landmark, frame))


def subjects_at_entry(record: Record, new: Any) -> Frame:
    """A row per subject of `new`, with any markers as of each one's entry."""
    frame, measurements = read_subjects(record, new)
    if measurements is None or not record.findings.has_delayed_entry:
        return known_at(record, frame, measurements)
    if (entry := start_column(record, frame)) is None:
        raise PtmessError("Markers are taken at each subject's entry. Add the column of entry times to the data.")
    return known_at(record, frame, measurements, entry)


def split_follow_up(record: Record, new: Any, frame: Frame) -> Mapping[str, FollowUp] | None:
    """The outcomes per subject, if `new` has more rows than the `frame` of its subjects."""
    if record.counts_split_rows:
        cohort = _counted_rows(record, new, None, record.id_column).cohort
        return cohort.after(np.full(len(frame), np.inf)).follow_up
    return read_cohort(record, new, None, None).cohort.follow_up if len(frame) < len(Frame(new)) else None
