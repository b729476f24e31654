"""Every time that an event happened to each subject, and the gaps in which none could."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, ranges
from ptmess._process.risk_sets import just_after


@dataclass(frozen=True)
class Occurrences:
    """Subject i has the next count[i] of the `times`, in ascending order, and is followed to end[i]."""

    count: Array
    times: Array
    end: Array

    @property
    def subject(self) -> Array:
        return np.repeat(np.arange(len(self.count)), self.count)

    @property
    def first(self) -> Array:
        """Where each subject's times start."""
        return np.cumsum(self.count) - self.count

    def take(self, rows: Array) -> "Occurrences":
        count = self.count[rows]
        return Occurrences(count, self.times[ranges(self.first[rows], count)], self.end[rows])

    def after(self, time: Array) -> "Occurrences":
        """Those that come later than each subject's `time`."""
        subject = self.subject
        is_ahead = self.times > just_after(time)[subject]
        return Occurrences(np.bincount(subject[is_ahead], minlength=len(self.count)), self.times[is_ahead], self.end)

    def first_times(self) -> Array:
        """Each subject's first, or else the end of its follow-up."""
        return np.where(self.count > 0, np.append(self.times, np.nan)[self.first], self.end)


@dataclass(frozen=True)
class Gaps:
    """Subject i is at risk of nothing in the next count[i] stretches from `start` to `stop`, which are in order."""

    count: Array
    start: Array
    stop: Array

    def take(self, rows: Array) -> "Gaps":
        own = ranges((np.cumsum(self.count) - self.count)[rows], self.count[rows])
        return Gaps(self.count[rows], self.start[own], self.stop[own])

    def between(self) -> tuple[Array, Array]:
        """The starts and stops of each subject's count + 1 stretches at risk."""
        ends = np.cumsum(self.count)
        return np.insert(self.stop, ends - self.count, -np.inf), np.insert(self.start, ends, np.inf)

    def next_stretch(self, time: Array) -> tuple[Array, Array]:
        """Each subject's first stretch at risk after its `time`."""
        subject = np.repeat(np.arange(len(time)), self.count)
        n_begun = np.bincount(subject, self.start <= time[subject], len(time))
        own = np.cumsum(self.count + 1) - self.count - 1 + n_begun.astype(np.intp)
        start, stop = self.between()
        return np.maximum(start[own], time), stop[own]
