"""New data for a model of repeated measurements: its subjects, and what had been measured on them by an origin."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import structural_columns
from ptmess._data.table.frame import Frame
from ptmess._data.visits.events import with_kinds
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.origins import first_values
from ptmess._data.visits.visit_rows import as_measured
from ptmess._errors import PtmessError, listing, nearest
from ptmess._formula.formula import parse
from ptmess._storage.record import Record

NEEDS_EVENTS = (
    "This model uses each subject's events so far. Give the data as ptmess.longitudinal(subjects, events=events, ...), "
    "with a table of no rows if there are none."
)


def refuse_measurements(record: Record, new: Any) -> None:
    """For a model without markers, unless it was fitted to such data and its formula left them out."""
    if not isinstance(new, Longitudinal):
        return
    structural = structural_columns(parse(record.formula)).intersection(Frame(new).position)
    used = [name for name in new.markers if name in record.design.columns and name not in structural]
    if used or (set(new.markers) - structural and record.id_column is None):
        raise PtmessError(
            f"This model was fitted to baseline values, and cannot use repeated measurements of "
            f"{listing(used or new.markers)}. Fit it to ptmess.longitudinal(...) data, or give it a row per subject."
        )


def refuse_recurrent_history(record: Record, history: Any) -> None:
    for event in record.recurrent:
        if isinstance(history, Mapping) and history.get(event) is not None:
            raise PtmessError(f"{event!r} recurs, so history= cannot state it. Give its times in the data.")


def with_table_events(record: Record, history: Any) -> Any:
    """A stated history, with the table of events for those that it does not name."""
    refuse_recurrent_history(record, history)
    if not isinstance(history, Mapping):
        return history
    return {x.name: x.time.text for x in record.table_events} | dict(history)


def as_in_training(record: Record, frame: Frame, measurements: Measurements) -> tuple[Frame, Measurements]:
    """The model says what is a marker. Whether a column changes in these data would depend on later visits.

    A baseline value that is not known from the start is blank in the frame, and stays among the measurements.
    """
    assert record.markers is not None
    _refuse_other_spellings(record, measurements)
    measurements = with_kinds(measurements, record.markers.rates)
    values, baseline, late = dict(measurements.values), {}, {}
    structural = structural_columns(parse(record.formula))
    for name in record.design.sources:
        if name not in record.markers.names:
            is_given = name in frame.position and (name in structural or not measurements.has_baseline)
            if name in values and not is_given:
                late[name] = measurements.late_first_values(name)
                if name not in frame.position or len(late[name]):
                    baseline[name] = _known_from_start(frame, measurements, name, late[name]).array
        elif name not in values and name in frame.position:
            raise PtmessError(f"{name!r} is a marker, so it needs its times. Move it to the table of visits.")
        elif name not in values and measurements.lists_tests:
            values[name] = pd.Series([], pd.Index([], dtype=np.intp), float)
        elif name not in values:
            raise PtmessError(
                f"The visits have no column {name!r}.{nearest(name, values)} If it was not measured, add it blank."
            )
    frame = Frame(frame.data.assign(**baseline)) if baseline else frame
    frame.require(name for name in record.design.sources if name not in values)
    values = {name: values[name] for name in record.markers.names} | {x: late[x] for x in late if len(late[x])}
    return frame, replace(measurements, values=values).only(values)


def _refuse_other_spellings(record: Record, measurements: Measurements) -> None:
    """A kind of event may well be absent from new data, but not beside the same words in other letters or marks."""
    assert record.markers is not None
    known = {*record.markers.rates, *(str(x.table_event) for x in record.table_events)}
    spelling = {re.sub(r"[\W_]", "", kind).casefold(): kind for kind in known}
    for kind in sorted(measurements.counted - known):
        meant = spelling.get(re.sub(r"[\W_]", "", kind).casefold())
        if meant is not None and meant not in measurements.counted:
            raise PtmessError(f"The events have {kind!r}, where the model knows {meant!r}. Spell it as in training.")


def _known_from_start(frame: Frame, measurements: Measurements, name: str, late: pd.Series) -> pd.Series:
    # The frame also has the values of subjects without a visit.
    first = as_measured(frame.series(name), name) if name in frame.position else first_values(measurements, name)
    return first.mask(np.isin(np.arange(len(frame)), measurements.subject[late.index]))


def measured_once(record: Record, frame: Frame) -> Measurements:
    """A plain table's markers, as taken at the start."""
    assert record.markers is not None
    rows, start = np.arange(len(frame)), record.model.hazards.first_origin
    values = {name: frame.series(name).reset_index(drop=True).dropna() for name in record.markers.names}
    return Measurements(pd.Index(rows), rows, np.full(len(rows), start), values)


def known_at(record: Record, frame: Frame, measurements: Measurements | None, time: Array | None = None) -> Frame:
    """The `frame` with its markers as of each row's `time`, or of the start. A model without markers needs no more."""
    if record.markers is None:
        return frame
    start = record.model.hazards.first_origin
    if measurements is None and time is not None and (time > start).any():
        raise PtmessError(
            f"From a landmark this model needs to know when {listing(record.markers.names)} were measured. "
            "Give it ptmess.longitudinal(subjects, visits, id=, time=)."
        )
    measurements = measured_once(record, frame) if measurements is None else measurements
    time = np.full(len(frame), start) if time is None else time
    return rows_at(record, frame, measurements, np.arange(len(frame)), time)


def rows_at(record: Record, frame: Frame, measurements: Measurements, subject: Array, time: Array) -> Frame:
    """A row per pair of `subject` and `time`, with the markers and any late baseline values known by then."""
    assert record.markers is not None
    rows = record.markers.at(frame, measurements, subject, time)
    late = [name for name in measurements.values if name not in record.markers.names]
    if not late:
        return rows
    visit, filled = measurements.last_visit(subject, time), {}
    for name in late:
        value = np.asarray(measurements.carried(name, visit), object)
        filled[name] = (
            pd.Series(np.where(pd.isna(value), rows.series(name).astype(object), value)).infer_objects().array
        )
    return Frame(rows.data.assign(**filled))


def start_notes(record: Record) -> list[str]:
    """For a result without a landmark."""
    if record.markers is None:
        return []
    start = "entry" if record.findings.has_delayed_entry else "time 0"
    return [f"Markers are taken at {start}, and later measurements are not used."]


def require_landmark(record: Record, landmark: Any) -> None:
    if landmark is None and record.markers is not None and record.findings.has_delayed_entry:
        raise PtmessError(
            "Subjects enter at different times, so their measurements have no common start. Add landmark=: a time, or "
            "a column of times such as that of entry."
        )
