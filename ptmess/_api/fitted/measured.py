"""New data for a model of repeated measurements: its subjects, and what had been measured on them by an origin."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.origins import first_values
from ptmess._errors import PtmessError, listing, nearest
from ptmess._storage.record import Record


def refuse_measurements(record: Record, new: Any) -> None:
    """For a model without markers, unless it was fitted to such data and its formula left them out."""
    if not isinstance(new, Longitudinal):
        return
    used = [name for name in new.markers if name in record.design.columns]
    if used or (new.markers and record.id_column is None):
        raise PtmessError(
            f"This model was fitted to baseline values, and cannot use repeated measurements of "
            f"{listing(used or new.markers)}. Fit it to ptmess.longitudinal(...) data, or give it a row per subject."
        )


def as_in_training(record: Record, frame: Frame, measurements: Measurements) -> tuple[Frame, Measurements]:
    """The model says what is a marker. Whether a column changes in these data would depend on later visits."""
    assert record.markers is not None
    values, baseline = dict(measurements.values), {}
    for name in record.design.sources:
        if name not in record.markers.names:
            if name not in frame.position and name in values:
                baseline[name] = first_values(measurements, name).array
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
    return frame, replace(measurements, values=values).only(record.markers.names)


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
    return record.markers.at(frame, measurements, np.arange(len(frame)), time)


def require_landmark(record: Record, landmark: Any) -> None:
    if landmark is None and record.markers is not None and record.findings.has_delayed_entry:
        raise PtmessError(
            "Subjects enter at different times, so their measurements have no common start. Add landmark=: a time, or "
            "a column of times such as that of entry."
        )
