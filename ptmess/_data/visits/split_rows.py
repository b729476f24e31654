"""R's (start, stop] rows as a row per subject, with measurements at the start of each row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import Study
from ptmess._data.subjects import first_of_each, read_keys
from ptmess._data.table.columns import read_numbers
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.visit_rows import VisitRows, check_text_marker, read_marker
from ptmess._errors import PtmessError


def with_measurements(study: Study, markers: Iterable[str] | None = None, constant: Iterable[str] = ()) -> Study:
    """`study.per_subject()`, with the `markers` moved from the frame to the measurements.

    By default they are the formula's columns that change within a subject. Its other columns must hold still, and so
    must those in `constant`.
    """
    subject, ids, frame = study.cohort.subject, study.subject_names, study.frame
    if subject is None or ids is None or not study.cohort.has_delayed_entry:
        return study.per_subject()
    start = np.fmin.reduce([x.entry for x in study.cohort.follow_up.values() if x.entry is not None])
    first_rows, formula = _earliest_rows(subject, start), study.formula
    variables = study.terms(allow_offset=True).variables
    used = dict.fromkeys(name for node in (*variables, *formula.offsets) for name in node.columns())
    is_learning = markers is None
    if markers is None:
        # The cohort holds one value of each of these for a subject.
        fixed = {name for surv in formula.survs for name in surv.columns()}
        fixed.update(name for node in (*formula.strata, *formula.offsets) for name in node.columns())
        markers = [name for name in used if name not in fixed and _changes(frame, name, subject, first_rows)]
    markers = list(markers)
    _require_constant(frame, [name for name in (*used, *constant) if name not in markers], subject, ids, first_rows)
    whole = study.per_subject([])
    baseline = _baseline(frame, markers, first_rows, whole.frame.data.index)
    if not markers:
        return replace(whole, frame=baseline)
    measurements = _measurements(frame, ids, subject, start, markers)
    for node in variables if is_learning else ():
        if node.kind == "name" and node.text in markers and frame.column(node.text).kind == "text":
            check_text_marker(measurements.values[node.text], node.text)
    return replace(whole, frame=baseline, measurements=measurements)


def split_measurements(
    frame: Frame, id: str, start: str | Array, markers: Iterable[str], constant: Iterable[str] = ()
) -> tuple[Frame, Measurements]:
    """For rows without outcomes: each subject's earliest row, indexed by id, and the measurements of the `markers`.

    `start` is a column's name, or a time for each row. The `constant` columns must hold still.
    """
    markers, (subject, ids) = list(markers), read_keys(frame, id, "id")
    times = read_numbers(frame.series(start), start) if isinstance(start, str) else np.asarray(start, float)
    if (is_undated := ~np.isfinite(times)).any():
        raise PtmessError(f"The start is missing or infinite in {frame.where(is_undated)}. Fill it in, or drop them.")
    first_rows = _earliest_rows(subject, times)
    _require_constant(frame, [name for name in constant if name not in markers], subject, ids, first_rows)
    baseline = _baseline(frame, markers, first_rows, ids.rename(None))
    return baseline, _measurements(frame, ids, subject, times, markers)


def _earliest_rows(subject: Array, start: Array) -> Array:
    order = np.lexsort([start, subject])
    return order[np.diff(subject[order], prepend=-1) != 0]


def _changes(frame: Frame, name: str, subject: Array, first_rows: Array) -> bool:
    """A value that goes missing does not change, but one that becomes known does."""
    values = read_marker(frame.series(name), name).values
    return bool((~np.isnan(values) & (values != values[first_rows][subject])).any())


def _require_constant(frame: Frame, names: list[str], subject: Array, ids: pd.Index, first_rows: Array) -> None:
    if changing := [name for name in names if _changes(frame, name, subject, first_rows)]:
        first_of_each(frame, subject, ids, changing)


def _baseline(frame: Frame, markers: list[str], first_rows: Array, index: pd.Index) -> Frame:
    others = [frame.position[name] for name in frame.names if name not in markers]
    return Frame(frame.data.iloc[first_rows, others].set_axis(index))


def _measurements(frame: Frame, ids: pd.Index, subject: Array, start: Array, markers: list[str]) -> Measurements:
    rows = VisitRows.of(frame, ids, subject, start)
    return rows.measurements({name: rows.series(name, read_marker(frame.series(name), name)) for name in markers})
