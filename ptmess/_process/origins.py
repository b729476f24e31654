"""Where a prediction starts: the state at a landmark, from what was known by then."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import FollowUp
from ptmess._process.process import EVENT_FREE, Process
from ptmess._process.time_scales import is_later

UNKNOWN = -1


@dataclass(frozen=True)
class Origin:
    """Per subject: the `time`, the `state` then (or UNKNOWN), and the time of `arrival` in that state (or 0).

    If it `counts_times`, the times of a prediction are horizons, which count from each subject's `time`.
    """

    time: Array
    state: Array
    arrival: Array
    counts_times: bool = False

    @classmethod
    def at_start(cls, n_subjects: int) -> "Origin":
        """Event-free, before time 0."""
        return cls(np.full(n_subjects, -np.inf), np.full(n_subjects, EVENT_FREE), np.zeros(n_subjects))

    def take(self, rows: Array | slice) -> "Origin":
        return Origin(self.time[rows], self.state[rows], self.arrival[rows], self.counts_times)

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
        is_known &= process.holds(state, k) | (is_followed & ~np.isnan(times[k]))
    is_known &= np.isin(state, process.states)
    arrival = np.where(happened, times, 0).max(axis=0)
    return Origin(time, np.where(is_known, state, UNKNOWN), arrival)
