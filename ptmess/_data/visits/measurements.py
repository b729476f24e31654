"""What was measured on each subject, and when."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array, ranges
from ptmess._compile import compiled
from ptmess._process.risk_sets import just_after

NO_VISIT = -1


@dataclass(frozen=True)
class Measurements:
    """A visit is a distinct pair of `subject`, a position among the `ids`, and `time`. They are sorted by both.

    `values` has each marker's measurements, none of them missing, indexed by their visits in ascending order.
    """

    ids: pd.Index
    subject: Array
    time: Array
    values: dict[str, pd.Series]
    # From a row per test, where a marker that is not among the `values` was never measured.
    lists_tests: bool = False
    # From one table, where a subject's first visit has the values that are known from the start.
    has_baseline: bool = False
    # The markers that are kinds of event. Each has its count so far at every occurrence, and is 0 before the first.
    counted: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def bounds(self) -> Array:
        """Subject i has the visits from bounds[i] up to bounds[i + 1]."""
        return np.searchsorted(self.subject, np.arange(len(self.ids) + 1))

    def of(self, subjects: Array) -> "Measurements":
        """Those of the subjects at these distinct positions, who are numbered anew in that order."""
        if np.array_equal(subjects, np.arange(len(self.ids))):
            return self
        count = np.diff(self.bounds)[subjects]
        visits = ranges(self.bounds[subjects], count)
        return replace(self._take(visits), ids=self.ids[subjects], subject=np.repeat(np.arange(len(count)), count))

    def only(self, markers: Iterable[str]) -> "Measurements":
        """These markers, and the visits at which any of them was measured."""
        chosen, is_used = replace(self, values={name: self.values[name] for name in markers}), np.zeros(len(self), bool)
        for values in chosen.values.values():
            is_used[values.index] = True
        return chosen.where(is_used)

    def until(self, time: Array) -> "Measurements":
        """The visits up to and including each subject's `time`."""
        return self.where(self.time <= just_after(time)[self.subject])

    def where(self, keep: Array) -> "Measurements":
        return self if keep.all() else self._take(np.flatnonzero(keep))

    def _take(self, visits: Array) -> "Measurements":
        position, values = np.full(len(self), NO_VISIT), {}
        position[visits] = np.arange(len(visits))
        for name, own in self.values.items():
            moved = position[own.index]
            values[name] = own.set_axis(moved)[moved != NO_VISIT].sort_index(kind="stable")
        return replace(self, subject=self.subject[visits], time=self.time[visits], values=values)

    def late_first_values(self, name: str) -> pd.Series:
        """Each subject's first value, by visit, unless it is known from the start."""
        values = self.values[name]
        first = values[np.diff(self.subject[values.index], prepend=-1) != 0]
        return first[first.index > self.bounds[self.subject[first.index]]] if self.has_baseline else first

    def last_visit(self, subject: Array, time: Array) -> Array:
        """For each pair, the subject's last visit up to and including that time, or NO_VISIT."""
        return _last_visits(self.bounds, self.time, subject, np.nan_to_num(just_after(time), nan=-np.inf))

    def carried(self, marker: str, visits: Array) -> Any:
        """The marker's last value as of each of these visits; missing before its first, and for NO_VISIT."""
        values, latest = self.values[marker], np.full(len(self) + 1, NO_VISIT)
        measured_at = values.index.to_numpy()
        latest[measured_at] = np.arange(len(values))
        latest[:-1] = np.maximum.accumulate(latest[:-1])
        latest = latest[visits]
        known = np.flatnonzero(latest != NO_VISIT)
        latest[known[self.subject[measured_at[latest[known]]] != self.subject[visits[known]]]] = NO_VISIT
        return values.array.take(latest, allow_fill=True, fill_value=0.0 if marker in self.counted else None)


@compiled
def _last_visits(bounds: Array, visit_time: Array, subject: Array, time: Array) -> Array:
    last = np.empty(len(subject), np.intp)
    for i in range(len(subject)):
        first = bounds[subject[i]]
        n_before = np.searchsorted(visit_time[first : bounds[subject[i] + 1]], time[i], side="right")
        last[i] = first + n_before - 1 if n_before else NO_VISIT
    return last
