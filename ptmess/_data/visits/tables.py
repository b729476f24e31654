"""One or two tables, as people keep them, become subjects and measurements."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.dot import NO_HEADER
from ptmess._data.table import columns
from ptmess._data.table.columns import Column
from ptmess._data.table.frame import Frame
from ptmess._data.visits.identifiers import NO_SUBJECT, distinct_ids, match_ids, read_ids
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.visit_rows import VisitRows, read_marker, read_tests
from ptmess._errors import PtmessError


@dataclass(frozen=True)
class Layout:
    """The columns that the arguments of longitudinal() name."""

    id: str
    time: str
    variable: str | None
    value: str | None
    origin: str | None

    def other_columns(self, visits: Frame) -> list[str]:
        return [name for name in visits.names if name not in (self.id, self.time, self.variable, self.value)]


def from_two_tables(subjects: Frame, visits: Frame, layout: Layout) -> Longitudinal:
    ids = distinct_ids(subjects, layout.id)
    data = _joined(subjects, visits, ids, match_ids(visits, layout.id, ids), layout)
    return replace(data, _measurements=data._measurements.only(data._measurements.values))


def from_one_table(visits: Frame, layout: Layout) -> Longitudinal:
    """A column is baseline if it holds still, and each subject who has a value has it at their first visit."""
    subject, ids = read_ids(visits, layout.id, "visits")
    baseline = {layout.id: ids.to_series(index=range(len(ids)))}
    first_rows = _first_rows(subject, len(ids), subject != NO_SUBJECT)
    for name in layout.other_columns(visits):
        values = read_marker(visits.series(name), name).values
        is_known = ~np.isnan(values)
        rows = _first_rows(subject, len(ids), is_known)
        first_values = np.append(values, np.nan)[rows]
        changes = is_known & (values != np.append(first_values, np.nan)[subject])
        if not changes.any():
            baseline[name] = visits.series(name).iloc[np.where(rows < len(visits), rows, first_rows)]
        elif name == layout.origin:
            raise PtmessError(
                f"The origin {name!r} changes within a subject, in {visits.where(changes)}. Give each subject one."
            )
    table = pd.DataFrame({name: baseline[name].reset_index(drop=True) for name in visits.names if name in baseline})
    data = _joined(Frame(table.set_axis(ids.rename(None))), visits, ids, subject, layout)
    measurements = replace(data._measurements, has_baseline=True)
    covariates = [name for name in baseline if name in measurements.values and name != layout.origin]
    late = [name for name in covariates if len(measurements.late_first_values(name))]
    subjects, given_late = data.subjects.drop(columns=late), data.subjects[late]
    return replace(data, subjects=subjects, _measurements=measurements, _given_late=given_late if late else None)


def _first_rows(subject: Array, n_subjects: int, among: Array) -> Array:
    """Each subject's first row among these, or the number of rows if it has none."""
    first = np.full(n_subjects, len(subject))
    np.minimum.at(first, subject[among], np.flatnonzero(among))
    return first


def _joined(subjects: Frame, visits: Frame, ids: pd.Index, subject: Array, layout: Layout) -> Longitudinal:
    time = visit_times(subjects, visits, subject, layout)
    visit_rows, values, texts = VisitRows.of(visits, ids, subject, time), {}, []
    is_undated = np.zeros(len(visits), bool)
    for name, column, rows in _columns(visits, layout):
        own = slice(None) if rows is None else rows
        if name in values:
            raise PtmessError(
                f"{name!r} is both a column of the visits and a value of {layout.variable!r}. Rename one."
            )
        if name in subjects.position:
            differs = np.zeros(len(visits), bool)
            differs[own] = _differs(column, read_marker(subjects.series(name), name), subject[own])
            _refuse_second_meaning(name, visits, differs)
        else:
            is_undated[own] |= np.isnan(time[own]) & ~np.isnan(column.values)
        values[name] = visit_rows.series(name, column, rows)
        texts += [name] * (column.kind == "text")
    if is_undated.any():
        origin = f", or the subject's origin {layout.origin!r}," if layout.origin else ""
        raise PtmessError(
            f"The time {layout.time!r}{origin} is missing in {visits.where(is_undated)} of the visits. "
            "Fill it in, or drop them."
        )
    keys = (layout.id, layout.origin) if layout.origin else (layout.id,)
    measurements = Measurements(ids, visit_rows.subject, visit_rows.time, values, layout.variable is not None)
    return Longitudinal(subjects.data, measurements, keys, frozenset(texts))


def _columns(visits: Frame, layout: Layout) -> Iterator[tuple[str, Column, Array | None]]:
    """Each marker's name and values, and their rows unless these are all."""
    for name in layout.other_columns(visits):
        column = read_marker(visits.series(name), name)
        if not NO_HEADER.fullmatch(name):
            yield name, column, None
        elif not np.isnan(column.values).all():
            raise PtmessError(
                f"The visits' column {name!r} looks like a saved index. Drop it, or read the file with index_col=0."
            )
    if layout.variable is not None and layout.value is not None:
        yield from read_tests(visits, layout.variable, layout.value)


def _differs(copy: Column, original: Column, subject: Array) -> Array:
    """Whether each of the visits' values is another than its subject's."""
    has_levels = copy.has_levels or original.has_levels
    original = columns.as_factor(original) if has_levels else original
    values = columns.match_levels(copy, original.levels)[0] if has_levels else copy.values
    return ~np.isnan(copy.values) & (values != np.append(original.values, np.nan)[subject])


def _refuse_second_meaning(name: str, visits: Frame, differs: Array) -> None:
    if differs.any():
        raise PtmessError(
            f"{name!r} is in both tables, and differs from the subject's value in {visits.where(differs)} of the "
            "visits. Drop it from one table, or rename one to keep both."
        )


def visit_times(subjects: Frame, visits: Frame, subject: Array, layout: Layout) -> Array:
    """Each row's time since its subject's time 0."""
    time = _read_times(visits, layout.time)
    if np.isnan(time.values).all():
        return time.values
    if layout.origin is None:
        if time.kind == "date":
            raise PtmessError(
                f"The time {layout.time!r} is a date. Pass origin=, the column with the date of each subject's time 0."
            )
        return time.values
    origin = _read_times(subjects, layout.origin)
    if (time.kind == "date") != (origin.kind == "date") and not np.isnan(origin.values).all():
        raise PtmessError(
            f"Of the time {layout.time!r} and the origin {layout.origin!r}, only one is a date. Make both dates, or "
            "leave origin= out if the times already count from it."
        )
    return time.values - np.append(origin.values, np.nan)[subject]


def _read_times(frame: Frame, name: str) -> Column:
    column = columns.as_numbers(frame.column(name), name)
    if column.kind == "logical":
        raise PtmessError(f"The time {name!r} is logical. Give numbers, durations or dates.")
    if (is_infinite := np.isinf(column.values)).any():
        raise PtmessError(f"The time {name!r} is infinite in {frame.where(is_infinite)}. Mend it, or drop them.")
    return column
