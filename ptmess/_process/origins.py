"""Where a prediction starts: the state at a landmark, from what was known by then."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import EVENT_FREE, Process
from ptmess._process.time_scales import is_later

UNKNOWN = -1


@dataclass(frozen=True)
class Origin:
    """Per subject: the `time`, the `state` then (or UNKNOWN), and the time of `arrival` in that state (or 0).

    If it `counts_times`, the times of a prediction are horizons, which count from each subject's `time`.
    Where events are seen only at visits, the `state` is the one last seen, and the true one follows from `seen`.
    """

    time: Array
    state: Array
    arrival: Array
    counts_times: bool = False
    seen: Cohort | None = None

    @classmethod
    def at_start(cls, n_subjects: int) -> "Origin":
        """Event-free, before time 0."""
        return cls(np.full(n_subjects, -np.inf), np.full(n_subjects, EVENT_FREE), np.zeros(n_subjects))

    def take(self, rows: Array | slice) -> "Origin":
        seen = self.seen and self.seen.take(np.arange(len(self.time))[rows])
        return Origin(self.time[rows], self.state[rows], self.arrival[rows], self.counts_times, seen)

    def ends(self, times: Array) -> Array:
        """The times on the data's clock: (subjects or 1, times)."""
        return self.time[:, None] + times if self.counts_times else times[None]


def state_at(time: Array, follow_up: Mapping[str, FollowUp], process: Process, windows: Array) -> Origin:
    """Nothing recorded after the landmark is used.

    An event is known not to have happened if it was followed that far, or to within its window of a rival.
    """
    times = np.array([follow_up[event].time for event in process.events])
    happened = np.array([follow_up[event].status == 1 for event in process.events]) & ~is_later(times, time)
    happened_at = np.where(happened, times, np.inf)
    state = process.reached(happened)
    is_known = ~np.isnan(time)
    for k, event in enumerate(process.events):
        rivals = [process.events.index(rival) for rival in process.rivals(event)]
        ruled_out_at = happened_at[rivals].min(axis=0, initial=np.inf)
        is_followed = ~is_later(time, times[k]) | (
            np.isfinite(ruled_out_at) & ~is_later(ruled_out_at, times[k] + windows[k])
        )
        if follow_up[event].left is None:
            is_known &= process.holds(state, k) | (is_followed & ~np.isnan(times[k]))
    is_known &= np.isin(state, process.states)
    arrival = np.where(happened, times, 0).max(axis=0)
    return Origin(time, np.where(is_known, state, UNKNOWN), arrival, seen=_seen_at_visits(follow_up, time))


def _seen_at_visits(follow_up: Mapping[str, FollowUp], landmark: Array) -> Cohort | None:
    """Follow-up from time 0, with each subject event-free until its entry."""
    if all(x.left is None for x in follow_up.values()):
        return None
    entry = np.fmax.reduce([0 * landmark, *(x.entry for x in follow_up.values() if x.entry is not None)])

    def from_time_zero(own: FollowUp) -> FollowUp:
        if own.left is None:
            return replace(own, entry=None)
        time = np.where(own.status == 1, own.time, np.fmax(own.time, entry))
        return replace(own, time=time, entry=None, left=np.fmin(np.fmax(own.left, entry), time))

    return Cohort({event: from_time_zero(x) for event, x in follow_up.items()})
