"""The intervals on which hazards are constant, and time counted in those intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._process.risk_sets import TIE_TOLERANCE
from ptmess._process.timeline import Timeline

ANY_EVENT = -1
# An interval then holds under 2% of a typical event's cases, and the error of the product integral is below 0.001.
_N_INTERVALS = 72
# This share of the edges follows time and not the events, so that no interval of the sparse tail is long.
_BY_TIME = 0.25
# Curves jump at a time with 1 in 64 of all events, or 1 in 12 of those still to come, as at a scheduled visit.
_SHARE_OF_ALL, _SHARE_OF_REST, _FEWEST_TIED = 1 / 64, 1 / 12, 3
# With fewer at risk than this, the last interval has begun.
_FEWEST_AT_RISK = 10
# Without covariates every event time is a jump, up to this many. Beyond that the jumps are too small to matter.
_MOST_JUMPS = 5000


@dataclass(frozen=True)
class Clock:
    """Interval g runs from edges[g] to edges[g + 1], while the clock goes from g to g + 1.

    A time with many tied events is a run of instants: intervals of no length, in each of which only event[g] can
    happen. In the other intervals `event` is ANY_EVENT.
    """

    edges: Array
    event: Array

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def is_instant(self) -> Array:
        return self.event != ANY_EVENT

    def read(self, times: Array) -> Array:
        """The clock once everything at these times has happened."""
        interval = np.searchsorted(self.edges, times * (1 + TIE_TOLERANCE), side="right") - 1
        inside = np.clip(interval, 0, len(self))
        length = np.diff(self.edges, append=self.edges[-1])[inside]
        reading = inside + np.clip(divide(times - self.edges[inside], length), 0, 1)
        return np.where(np.isnan(times), np.nan, reading)

    def read_event(self, times: Array, event: int) -> Array:
        """The clock once this event has happened at these times."""
        reading = self.read(times)
        instants = np.flatnonzero(self.event == event)
        if len(instants):
            nearest = instants[np.minimum(np.searchsorted(self.edges[instants], times), len(instants) - 1)]
            reading = np.where(self.edges[nearest] == times, nearest + 1, reading)
        return reading


def make_clock(timeline: Timeline, last_times: Array, *, every_time: bool) -> Clock:
    """`last_times` become edges. With `every_time`, curves step at each event as Aalen-Johansen's do."""
    start = _start(timeline, every_time)
    counted = timeline.happened & (timeline.time >= start)
    times, position = np.unique(timeline.time[counted], return_inverse=True)
    event = np.nonzero(counted)[0]
    n_tied = np.bincount(position, minlength=len(times))
    is_jump = n_tied >= np.maximum(_FEWEST_TIED, _SHARE_OF_REST * sum_from(n_tied)).clip(
        max=max(_SHARE_OF_ALL * len(event), _FEWEST_TIED)
    )
    is_jump |= (times == start) | (every_time and len(times) <= _MOST_JUMPS)

    followed = np.nan_to_num(np.fmax.reduce(timeline.time), nan=start)
    end = max(followed.max(), start)
    edges = _even_edges(times, position, event, start, end, _MOST_JUMPS if every_time else _N_INTERVALS)
    n_kept = min(_FEWEST_AT_RISK, len(followed) // 4 + 1)
    edges = edges[every_time | (edges < np.partition(followed, -n_kept)[-n_kept])]
    ends = np.unique([*edges, *times[is_jump], *times[-1:], *np.clip(last_times, start, end), end])
    ends = ends[ends > start]

    instants = np.unique((position * len(counted) + event)[is_jump[position]])
    instant_position, instant_event = np.divmod(instants, len(counted))
    ends = np.concatenate([ends, times[instant_position]])
    events = np.concatenate([np.full(len(ends) - len(instants), ANY_EVENT), instant_event])
    order = np.lexsort([np.append(timeline.process.tie_rank, -1)[events], ends])
    return Clock(np.concatenate([[start], ends[order]]), events[order])


def _start(timeline: Timeline, every_time: bool) -> float:
    """Under delayed entry, follow-up starts once so many have entered that one event no longer decides all curves."""
    entry = np.fmin.reduce(timeline.entry)
    entry = np.maximum(entry[~np.isnan(entry)], 0)
    n_awaited = 1 if every_time else max(min(_FEWEST_AT_RISK, len(entry) // _FEWEST_AT_RISK), 1)
    return float(np.partition(entry, n_awaited - 1)[n_awaited - 1]) if len(entry) else 0.0


def _even_edges(times: Array, position: Array, event: Array, start: float, end: float, n_intervals: int) -> Array:
    """Event times, so that intervals hold even shares of each event's cases, and some evenly spaced times."""
    by_time = np.linspace(start, end, round(_BY_TIME * n_intervals) + 1)
    if not len(times):
        return by_time
    share = np.cumsum(np.bincount(position, 1 / np.bincount(event)[event]))
    n_by_events = n_intervals - len(by_time) + 1
    by_events = times[np.searchsorted(share, share[-1] * np.arange(1, n_by_events) / n_by_events)]
    # An even time moves back to the last event before it, so that it does not part a tie from its time at risk.
    before = times[np.maximum(np.searchsorted(times, by_time, side="right") - 1, 0)]
    return np.unique([*by_events, *before])
