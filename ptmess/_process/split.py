"""Follow-up that is split into several (start, stop] rows per subject."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import FollowUp
from ptmess._process.time_scales import is_later


@dataclass(frozen=True)
class Succession:
    """The `rows` that have an outcome, by subject and then by time. The other arrays are in that order too."""

    rows: Array
    start: Array
    stop: Array
    status: Array
    is_first: Array

    @classmethod
    def of(cls, follow_up: FollowUp, subject: Array) -> "Succession":
        start = np.zeros(len(subject)) if follow_up.entry is None else follow_up.entry
        rows = np.flatnonzero(~np.isnan(follow_up.time))
        rows = rows[np.lexsort((start[rows], subject[rows]))]
        is_first = np.diff(subject[rows], prepend=-1) != 0
        return cls(rows, start[rows], follow_up.time[rows], follow_up.status[rows], is_first)

    @property
    def overlaps(self) -> Array:
        """Whether each row starts before the subject's previous row stops."""
        return ~self.is_first & is_later(np.roll(self.stop, 1), self.start)

    @property
    def follows_gap(self) -> Array:
        return ~self.is_first & is_later(self.start, np.roll(self.stop, 1))

    @property
    def follows_event(self) -> Array:
        """Whether the subject has had the event in some earlier row."""
        n_before = np.cumsum(self.status) - self.status
        return n_before > np.maximum.accumulate(n_before * self.is_first)


def join(follow_up: FollowUp, subject: Array, kind: Array) -> FollowUp:
    """Undo the splits: a row absorbs those that continue it without an event, a gap or a change of `kind`.

    The absorbed rows become missing outcomes.
    """
    order = Succession.of(follow_up, subject)
    kind = kind[order.rows]
    opens = order.is_first | order.follows_gap | (np.roll(order.status, 1) > 0) | (kind != np.roll(kind, 1))
    first, closes = order.rows[opens], np.roll(opens, -1)
    entry, time = np.full((2, len(subject)), np.nan)
    status = np.zeros_like(follow_up.status)
    entry[first], time[first], status[first] = order.start[opens], order.stop[closes], order.status[closes]
    return FollowUp(time, status, entry if order.start[opens].any() else None)
