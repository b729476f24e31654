"""The multi-state Aalen-Johansen estimate, with R's standard errors and the mean time in each state."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, dense_rank, divide
from ptmess._inference.curves import state_influence
from ptmess._inference.curves.curves import step_widths
from ptmess._process.merged_states import sum_merged
from ptmess._process.process import Process
from ptmess._process.risk_sets import RiskSets
from ptmess._process.stays import Stays
from ptmess._process.time_scales import is_later

# If this many should be at risk in a state and none is, its follow-up was stopped: chance is below 1 in 20,000.
_TELLING_ABSENCE = 10


@dataclass(frozen=True)
class StateCurve:
    """The arrays are (times, merged states), and times[0] stands before every time.

    `n_event` counts arrivals, and `stopped` is the time after which a probability is unknown though others are still
    followed (or inf). `sets` (the risk sets), `unmerged` (the probabilities) and `merged_into` are per state.
    """

    times: Array
    sets: list[RiskSets]
    n_event: Array
    estimate: Array
    std_error: Array
    stopped: Array
    has_ended: bool
    changes: state_influence.Changes
    unmerged: Array
    merged_into: Array

    @property
    def last_time(self) -> float:
        return float(self.times[-1])

    @property
    def observed_times(self) -> Array:
        return self.times[np.unique(np.concatenate([x.exit for x in self.sets]))]

    def at(self, times: Array) -> tuple[Array, Array]:
        """The estimates and their errors; NaN past the last follow-up, unless everyone is in a final state."""
        end = np.minimum(self.stopped, np.inf if self.has_ended else self.times[-1])
        unknown, at = is_later(times[:, None], end), self.sets[0].position(times)
        return np.where(unknown, np.nan, self.estimate[at]), np.where(unknown, np.nan, self.std_error[at])

    def mean_times(self, start: float, horizon: float) -> tuple[Array, Array]:
        """The mean time in each state between the two times, and its standard error."""
        widths = step_widths(self.times - start, horizon - start)
        at_risk, n_units = np.column_stack([x.at_risk for x in self.sets]), self.changes.unit.max() + 1
        influence = state_influence.area_influences(self.changes, self.unmerged, at_risk, widths, n_units)
        influence = sum_merged(influence, self.merged_into)
        unknown = np.where(is_later(np.array(horizon), self.stopped), np.nan, 0)
        return widths @ self.estimate + unknown, np.linalg.norm(influence, axis=0) + unknown


def state_curve(stays: Stays, states: list[int], process: Process, merged_into: Array) -> StateCurve:
    """`states` starts with event-free and holds all that occur. They are merged only after the estimate is made."""
    times = np.unique(np.concatenate([[-np.inf], stays.start, stays.stop]))
    enter, leave = np.searchsorted(times, stays.start), np.searchsorted(times, stays.stop)
    order = np.argsort(states)
    origin, target = (order[np.searchsorted(states, x, sorter=order)] for x in (stays.state, stays.target))
    weight, unit, moves = stays.weight, dense_rank(stays.unit), target != origin
    members = (origin == k for k in range(len(states)))
    sets = [RiskSets(times, enter[rows], leave[rows], moves[rows], weight[rows]) for rows in members]

    at = np.concatenate([leave, enter])
    in_time = np.argsort(at, kind="stable")
    ends_and_starts = ((unit, unit), (origin, origin), (target, origin), (-weight, weight))
    first = np.searchsorted(at[in_time], np.arange(len(times) + 1))
    changes = state_influence.Changes(first, *(np.concatenate(x)[in_time] for x in ends_and_starts))

    at_risk = np.column_stack([x.at_risk for x in sets])
    p = np.minimum(state_influence.probabilities(changes, at_risk, 1 - np.column_stack([x.hazard for x in sets])), 1)
    variance = state_influence.variances(changes, p, at_risk, np.bincount(changes.unit), merged_into)
    estimate = np.minimum(sum_merged(p, merged_into), 1)
    # What is left when the terms cancel is rounding error, which the root would magnify.
    certain = (estimate == 0) | (estimate > 1 - 1e-14) | (variance < 0) | (unit.max() == 0)
    std_error = np.sqrt(np.where(certain, 0, variance))

    arrives = merged_into[target] != merged_into[origin]
    cell = leave * estimate.shape[1] + merged_into[target]
    arrivals = np.bincount(cell[arrives], minlength=estimate.size).reshape(estimate.shape)
    is_open = np.array([not process.is_final(state) for state in states])
    stopped = _stopped(sets, p * is_open, np.array(states))
    stopped = np.array([stopped[merged_into == k].min() for k in range(estimate.shape[1])])
    has_ended = not p[-1, is_open].any()
    return StateCurve(times, sets, arrivals, estimate, std_error, stopped, has_ended, changes, p, merged_into)


def _stopped(sets: list[RiskSets], open_share: Array, states: Array) -> Array:
    """Where follow-up stops in one state and goes on in others, it and the states that it leads to are unknown."""
    stopped, n_risk = np.full(len(states), np.inf), sum(x.n_risk for x in sets)
    for k, own in enumerate(sets):
        last = own.exit.max(initial=0)
        if 0 < last < len(own.times) - 1:
            share = open_share[last]
            expected = np.asarray(n_risk)[last + 1] * divide(share[k], share.sum() - share[k])
            if expected >= _TELLING_ABSENCE:
                follows = states & states[k] == states[k]
                stopped[follows] = np.minimum(stopped[follows], own.times[last])
    return stopped
