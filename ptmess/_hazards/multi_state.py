"""Every kind of probability, as a sum over states."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.course import leader_of
from ptmess._hazards.system import System
from ptmess._process.origins import UNKNOWN, Origin
from ptmess._process.process import EVENT_FREE, Process
from ptmess._process.time_scales import is_later
from ptmess._workers import Workers

EVENT_TYPES = ("incidence", "survival", "rmst")
STATE_TYPES = ("state", "state-time")
CURVE_TYPES = (*EVENT_TYPES, *STATE_TYPES)


@dataclass(frozen=True)
class MultiState:
    """One system for all events; or, past the limit on states, one for each event with its rivals."""

    process: Process
    systems: tuple[System, ...]

    def whole(self, request: str) -> System:
        self.process.require_within_limit(request)
        return self.systems[0]

    @property
    def last_step(self) -> float:
        return float(max(system.clock.edges[-1] for system in self.systems))

    @property
    def knots(self) -> Array:
        return np.unique(np.concatenate([system.clock.edges for system in self.systems]))

    @property
    def jumps(self) -> Array:
        return np.unique(np.concatenate([x.clock.edges[1:][x.clock.is_instant] for x in self.systems]))

    def predict(
        self, features: Array, kind: str, times: Array, workers: Workers, landmark: Origin | None = None
    ) -> Array:
        """Shape (rows, events or states, times); NaN where the data cannot tell."""
        if self.process.is_within_limit or landmark is not None or kind in STATE_TYPES:
            system = self.whole(f"type={kind!r}" if landmark is None else "A landmark")
            return _predict(system, self.process.events, features, kind, times, workers, landmark)
        result = np.empty((features.shape[1], len(self.process.events), len(times)))
        for system in self.systems:
            events = tuple(x for x in self.process.events if leader_of(self.process, x) == system.process.events[0])
            positions = [self.process.events.index(event) for event in events]
            result[:, positions] = _predict(system, events, features, kind, times, workers, None)
        return result


def _predict(
    system: System,
    events: tuple[str, ...],
    features: Array,
    kind: str,
    times: Array,
    workers: Workers,
    landmark: Origin | None,
) -> Array:
    process, n_rows = system.process, features.shape[1]
    states, closed_by = np.array(process.states), np.array(process.closed_by)
    # Per output: the states that it sums, and the events whose follow-up it needs while they are still open.
    if kind in STATE_TYPES:
        counted, needs = np.eye(len(states), dtype=bool), np.ones((len(states), len(process.events)), bool)
    else:
        own = np.array([process.events.index(event) for event in events])[:, None]
        counted = states >> own & 1 == 1 if kind == "incidence" else states & closed_by[own] == 0
        needs = closed_by[own] >> np.arange(len(process.events)) & 1 == 1
    if landmark is None:
        landmark = Origin(np.full(n_rows, -np.inf), np.full(n_rows, EVENT_FREE), np.zeros(n_rows))
    is_unknown = landmark.state == UNKNOWN
    start = Origin(*(np.where(is_unknown, 0, x) for x in (landmark.time, landmark.state, landmark.since)))

    if len(features):
        result = system.predict(features, start, counted, kind, times, workers)
    else:
        _, rows, copies = np.unique(start.time + 1j * start.state, return_index=True, return_inverse=True)
        distinct = system.predict(features[:, rows], start.take(rows), counted, kind, times, workers)
        result = distinct[copies]

    for state in np.unique(start.state):
        is_open = state & closed_by == 0
        last_time = np.where(needs & is_open, system.last_times, np.inf).min(axis=1)
        outputs, late = np.nonzero(is_later(times, last_time[:, None]) & _can_change(counted, states, state))
        here = np.flatnonzero(start.state == state)[:, None]
        result[here, outputs, late] = np.nan
        if kind == "incidence":
            result[here, np.flatnonzero(state >> own & 1)] = 1
    result[is_unknown] = np.nan
    if np.any(start.time > times.min()):
        result = np.where(is_later(start.time[:, None, None], times), np.nan, result)
    return result


def _can_change(counted: Array, states: Array, start: int) -> Array:
    """Per output, as a column: False if it is the same in every state that can follow the start."""
    ahead = counted[:, states & start == start]
    return (ahead.any(axis=1) & ~ahead.all(axis=1))[:, None]
