"""Follow-up that is split into several (start, stop] rows per subject."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.time_scales import is_later


@dataclass(frozen=True)
class Pieces:
    """The `rows` that have an outcome, by subject and then by time. The other arrays are in that order too."""

    rows: Array
    start: Array
    stop: Array
    status: Array
    is_first: Array

    @classmethod
    def of(cls, follow_up: FollowUp, subject: Array) -> "Pieces":
        start = np.zeros(len(subject)) if follow_up.entry is None else follow_up.entry
        rows = np.flatnonzero(~np.isnan(follow_up.time))
        rows = rows[np.lexsort((start[rows], subject[rows]))]
        is_first = np.diff(subject[rows], prepend=-1) != 0
        return cls(rows, start[rows], follow_up.time[rows], follow_up.status[rows], is_first)

    @classmethod
    def of_rows(cls, cohort: Cohort) -> "Pieces":
        """Each row's span over all events."""
        assert cohort.subject is not None
        events = list(cohort.follow_up.values())
        entries = [np.full(len(cohort), -np.inf) if x.entry is None else x.entry for x in events]
        span = FollowUp(np.fmax.reduce([x.time for x in events]), np.zeros(len(cohort)), np.fmin.reduce(entries))
        return cls.of(span, cohort.subject)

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

    def merged(self, opens: Array, place: Array, size: int) -> FollowUp:
        """The pieces from each that `opens` up to the next become one, in the row `place`. Other rows are missing."""
        closes = np.roll(opens, -1)
        entry, time = np.full((2, size), np.nan)
        status = np.zeros(size, self.status.dtype)
        entry[place], time[place], status[place] = self.start[opens], self.stop[closes], self.status[closes]
        return FollowUp(time, status, entry if self.start[opens].any() else None)


def join(follow_up: FollowUp, subject: Array, kind: Array) -> FollowUp:
    """Undo the splits: a row absorbs those that continue it without an event, a gap or a change of `kind`."""
    pieces = Pieces.of(follow_up, subject)
    kind = kind[pieces.rows]
    opens = pieces.is_first | pieces.follows_gap | (np.roll(pieces.status, 1) > 0) | (kind != np.roll(kind, 1))
    return replace(pieces.merged(opens, pieces.rows[opens], len(subject)), rounding=follow_up.rounding)


def first_rows(cohort: Cohort) -> Array:
    """Per subject, its first row in the table."""
    assert cohort.subject is not None
    return np.unique(cohort.subject, return_index=True)[1]


def per_subject(cohort: Cohort) -> Cohort:
    """A row per subject, followed from its first start to its last stop, across any gaps. No event may recur."""
    if cohort.subject is None:
        return cohort
    rows, follow_up = first_rows(cohort), {}
    for event, own in cohort.follow_up.items():
        pieces = Pieces.of(own, cohort.subject)
        whole = pieces.merged(pieces.is_first, cohort.subject[pieces.rows[pieces.is_first]], len(rows))
        follow_up[event] = replace(whole, rounding=own.rounding)
    return replace(cohort.take(rows), follow_up=follow_up, subject=None)
