"""The rows of a table, gathered into visits."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._compile import compiled
from ptmess._data.table import columns
from ptmess._data.table.columns import Column
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import NO_VISIT, Measurements
from ptmess._errors import PtmessError, listing
from ptmess._formula.syntax import quote_name


def read_marker(cells: pd.Series, name: str) -> Column:
    """As a formula reads a column: text that spells numbers becomes those, unless it holds codes such as "001"."""
    column = columns.read(cells, name, keep_text=True)
    return columns.interpret(column, name) if column.kind == "text" and not columns.is_zero_padded(column) else column


def as_measured(cells: pd.Series, name: str) -> pd.Series:
    """In the types that measurements have: numbers, or a categorical."""
    column = read_marker(cells, name)
    return pd.Series(_typed(column, column.values))


def read_tests(frame: Frame, variable: str, value: str) -> Iterator[tuple[str, Column, Array]]:
    """From a row per test: each test's name, its values in a type of their own, and their rows."""
    tests, cells = frame.column(variable, keep_text=True), frame.series(value)
    tests = tests if tests.has_levels else columns.as_factor(tests)
    stripped = [level.strip() for level in tests.levels]
    names = list(dict.fromkeys(filter(None, stripped)))
    position = {name: k for k, name in enumerate(names)}
    codes = np.nan_to_num(tests.per_level([position.get(name, np.nan) for name in stripped]), nan=len(names))
    # NumPy sorts short integers in linear time.
    codes = codes.astype(np.min_scalar_type(len(names)))
    *of_tests, nameless = np.split(
        np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=len(names) + 1))[:-1]
    )
    if len(nameless := nameless[~np.isnan(read_marker(cells.iloc[nameless], value).values)]):
        raise PtmessError(
            f"The variable {variable!r} is missing in {_where(frame, nameless)} of the visits, which have a value. "
            "Fill it in, or drop them."
        )
    for name, rows in zip(names, of_tests, strict=True):
        own = cells.iloc[rows]
        # The levels of a categorical are those of all tests together.
        yield name, read_marker(own.astype(object) if isinstance(own.dtype, pd.CategoricalDtype) else own, name), rows


@dataclass(frozen=True)
class VisitRows:
    """`visit` has each row's position in `subject` and `time`, or NO_VISIT for a row that lacks either."""

    frame: Frame
    ids: pd.Index
    visit: Array
    subject: Array
    time: Array

    @classmethod
    def of(cls, frame: Frame, ids: pd.Index, subject: Array, time: Array) -> "VisitRows":
        visit, first_rows = number_visits(subject, time, len(ids))
        return cls(frame, ids, visit, subject[first_rows], time[first_rows])

    def series(self, name: str, column: Column, rows: Array | None = None) -> pd.Series:
        """A marker's values by visit, from a column of the frame or of these rows of it."""
        visit = self.visit if rows is None else self.visit[rows]
        is_known = ~np.isnan(column.values) & (visit != NO_VISIT)
        visit, values = visit[is_known], column.values[is_known]
        by_visit = np.full(len(self.time), np.nan)
        by_visit[visit] = values
        if (differs := by_visit[visit] != values).any():
            rows = (np.arange(len(self.frame)) if rows is None else rows)[is_known]
            first = visit[differs][0]
            raise PtmessError(
                f"{name!r} has two different values at one time, in "
                f"{_where(self.frame, rows[np.isin(visit, visit[differs])])}: {self.ids.name} "
                f"{listing(self.ids[self.subject[[first]]])} has {listing(_typed(column, values[visit == first]))} at "
                f"{self.time[first]:g}. Keep one, average them, or give finer times. "
                "If it is no marker, drop the column."
            )
        measured = np.flatnonzero(~np.isnan(by_visit))
        return pd.Series(_typed(column, by_visit[measured]), measured, name=name, copy=False)

    def measurements(self, values: dict[str, pd.Series]) -> Measurements:
        """Without the visits at which nothing was measured."""
        return Measurements(self.ids, self.subject, self.time, values).only(values)


def _typed(column: Column, values: Array) -> Array | pd.Categorical:
    if not column.has_levels:
        return values
    return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.intp), list(column.levels), column.ordered)


def _where(frame: Frame, rows: Array) -> str:
    return frame.where(np.isin(np.arange(len(frame)), rows))


def check_text_marker(values: pd.Series, name: str) -> None:
    """A marker that was read from text is questioned as a column of text is, though it is held as a categorical."""
    if len(values):
        columns.check_text(columns.read(values, name), name, quote_name(name))


@compiled
def number_visits(subject: Array, time: Array, n_subjects: int) -> tuple[Array, Array]:
    """Each row's visit, and each visit's first row. Sorting one subject at a time keeps the cost linear in subjects."""
    bounds = np.zeros(n_subjects + 1, np.intp)
    for row in range(len(subject)):
        if subject[row] >= 0 and not np.isnan(time[row]):
            bounds[subject[row] + 1] += 1
    bounds = np.cumsum(bounds)
    by_subject, free = np.empty(bounds[-1], np.intp), bounds.copy()
    for row in range(len(subject)):
        if subject[row] >= 0 and not np.isnan(time[row]):
            by_subject[free[subject[row]]] = row
            free[subject[row]] += 1
    visit, first_rows, n_visits = np.full(len(subject), NO_VISIT), np.empty(bounds[-1], np.intp), 0
    for i in range(n_subjects):
        rows, previous = by_subject[bounds[i] : bounds[i + 1]], np.nan
        for k in np.argsort(time[rows]):
            if time[rows[k]] != previous:
                first_rows[n_visits], previous = rows[k], time[rows[k]]
                n_visits += 1
            visit[rows[k]] = n_visits - 1
    return visit, first_rows[:n_visits]
