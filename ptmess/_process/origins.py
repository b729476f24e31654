"""Where subjects stand at a landmark, from what was known by then."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import FollowUp
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later

UNKNOWN = -1


@dataclass(frozen=True)
class Origin:
    """Per subject: the landmark `time`, the `state` then (or UNKNOWN), and the time of the last event (or 0)."""

    time: Array
    state: Array
    since: Array

    def take(self, rows: Array | slice) -> "Origin":
        return Origin(self.time[rows], self.state[rows], self.since[rows])


def state_at(time: Array, follow_up: Mapping[str, FollowUp], process: Process, windows: Array) -> Origin:
    """Nothing recorded after the landmark is used.

    An event is known not to have happened if it was followed that far, or to within its window of a rival.
    """
    times = np.array([follow_up[event].time for event in process.events])
    happened = np.array([follow_up[event].status == 1 for event in process.events]) & ~is_later(times, time)
    happened_at = np.where(happened, times, np.inf)
    state = np.bitwise_or.reduce(np.array(process.brings)[:, None] * happened)
    is_known = ~np.isnan(time)
    for k, event in enumerate(process.events):
        rivals = [process.events.index(rival) for rival in process.rivals(event)]
        ruled_out_at = happened_at[rivals].min(axis=0, initial=np.inf)
        is_followed = ~is_later(time, times[k]) | (
            np.isfinite(ruled_out_at) & ~is_later(ruled_out_at, times[k] + windows[k])
        )
        is_known &= (state >> k & 1 == 1) | (is_followed & ~np.isnan(times[k]))
    is_known &= np.isin(state, process.states)
    since = np.where(happened, times, 0).max(axis=0)
    return Origin(time, np.where(is_known, state, UNKNOWN), since)
