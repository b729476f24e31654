"""The intervals on which baseline hazards are constant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._process.process import NO_EVENT
from ptmess._process.risk_sets import RiskSets, just_after
from ptmess._process.stays import Stays

ANY_EVENT = -1
# An interval then holds under 2% of a typical event's cases, and the error of the product integral is below 0.001.
_N_INTERVALS = 72
# Where curves step at every event, this many steps are kept. Any further ones are too small to see.
_MOST_STEPS = 5000
# The likelihood sees about this many distinct times, which spares it all sorting.
_N_TICKS = 4096
# With fewer at risk than this, one event would move a curve by over a tenth.
_FEW = 10


@dataclass(frozen=True)
class Grid:
    """Interval g runs from edges[g] to edges[g + 1].

    A time at which curves jump is a run of instants: intervals of no length, in each of which only event[g] can
    happen, and the rivals that compete with it as equals. In the other intervals `event` is ANY_EVENT.
    """

    edges: Array
    event: Array

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def is_instant(self) -> Array:
        return self.event != ANY_EVENT

    @property
    def ticks_per_interval(self) -> int:
        return -(-_N_TICKS // max(len(self), 1))

    def read(self, times: Array) -> Array:
        """The number of intervals that have passed, with a fraction, once everything at these times has happened."""
        interval = np.searchsorted(self.edges, just_after(times), side="right") - 1
        inside = np.clip(interval, 0, len(self))
        length = np.diff(self.edges, append=self.edges[-1])[inside]
        return inside + np.clip(divide(times - self.edges[inside], length), 0, 1)

    def tick(self, times: Array, event: Array | int = NO_EVENT) -> Array:
        """The tick in which each time falls: that of the event's own instant if it has one, or else the day's last."""
        reading = self.read(times)
        for k in np.unique(self.event[self.is_instant]):
            instants, rows = np.flatnonzero(self.event == k), np.flatnonzero(event == k)
            nearest = instants[np.minimum(np.searchsorted(self.edges[instants], times[rows]), len(instants) - 1)]
            reading[rows] = np.where(self.edges[nearest] == times[rows], nearest + 1, reading[rows])
        # Rounding error must not push a time at the end of a tick into the next.
        return np.ceil(reading * self.ticks_per_interval - 1e-6).astype(np.intp)

    def interval(self, ticks: Array) -> Array:
        return (ticks.astype(np.intp) - 1) // self.ticks_per_interval

    def risk_sets(self, start: Array, stop: Array, status: Array, weight: Array) -> RiskSets:
        return RiskSets(np.arange(len(self) * self.ticks_per_interval + 1.0), start, stop, status, weight)


def make_grid(stays: Stays, *, every_time: bool) -> Grid:
    """With `every_time`, curves step at each event, as R's do. Otherwise they are smooth but for large ties."""
    n_events = len(stays.process.events)
    entries, exits = _spans(stays)
    # One event must not decide all curves: the grid starts once enough have entered, and its last interval is long.
    n_first, n_last = (1, 1) if every_time else (min(_FEW, len(exits) // _FEW), min(_FEW, len(exits) // 4 + 1))
    start, tail = np.sort(entries)[max(n_first - 1, 0)], np.partition(exits, -n_last)[-n_last]

    counted = (stays.event != NO_EVENT) & (stays.stop >= start)
    times, position, n_tied = np.unique(stays.stop[counted], return_inverse=True, return_counts=True)
    event = stays.event[counted]
    # A time is an instant if it holds an interval's share of the events, and more than a chance pair.
    is_jump = (n_tied >= max(len(event) / _N_INTERVALS, 3)) | (times == start)
    is_jump |= every_time and len(times) <= _MOST_STEPS

    edges = _even_edges(times, position, event, start, exits.max(), _MOST_STEPS if every_time else _N_INTERVALS)
    ends = np.unique([*edges[edges < tail], *times[is_jump], *times[-1:], *stays.last_watched, exits.max()])
    ends = ends[ends > start]
    instants = position * n_events + np.array(stays.process.instant_of)[event]
    instant_position, instant_event = np.divmod(np.unique(instants[is_jump[position]]), n_events)
    events = np.concatenate([np.full(len(ends), ANY_EVENT), instant_event])
    ends = np.concatenate([ends, times[instant_position]])
    order = np.lexsort([np.append(stays.process.tie_rank, -1)[events], ends])
    return Grid(np.concatenate([[start], ends[order]]), events[order])


def _spans(stays: Stays) -> tuple[Array, Array]:
    """Each subject's first and last time, from 0 on."""
    entries, exits = np.full((2, stays.subject.max() + 1), [[np.inf], [-np.inf]])
    np.minimum.at(entries, stays.subject, stays.start)
    np.maximum.at(exits, stays.subject, stays.stop)
    return np.maximum(entries[exits >= 0], 0), exits[exits >= 0]


def _even_edges(times: Array, position: Array, event: Array, start: float, end: float, n_intervals: int) -> Array:
    """Three quarters part each event's cases evenly. The rest follow time, so that no interval of the tail is long."""
    by_time = np.linspace(start, end, n_intervals // 4 + 1)
    if not len(times):
        return by_time
    share = np.cumsum(np.bincount(position, 1 / np.bincount(event)[event]))
    n_by_events = n_intervals - len(by_time) + 1
    by_events = times[np.searchsorted(share, share[-1] * np.arange(1, n_by_events) / n_by_events)]
    # An even time moves back to the last event before it, so that it does not part a tie from its time at risk.
    before = times[np.maximum(np.searchsorted(times, by_time, side="right") - 1, 0)]
    return np.unique([*by_events, *before])
