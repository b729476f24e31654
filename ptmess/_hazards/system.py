"""One fitted system of states, and its predictions."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.clock import Clock
from ptmess._hazards.product_integral import Rates, Request, Start, occupy
from ptmess._inference.cox.likelihood import relative_risk
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._workers import Workers, blocks

# The arrays of a block of this many subjects stay in the processor's cache.
_ROWS_PER_BLOCK = 512
_ROWS_PER_TASK = 4096
_TIME_SPENT = ("rmst", "state-time")
_TRENDS = {"incidence": 1, "survival": -1}


@dataclass(frozen=True)
class System:
    """The hazard of transition e, by event k, in interval g and phase q is

        baseline[g, e] * exp(coefficients[k, class, period[k, g]] @ features + class * phase_effects[k, q])

    The class is 1 if the origin has one of the bits in parents[k], and otherwise 0. Phases count the time since the
    last event, and are parted by `phase_cuts`. A share same_day[is_instant, e] of those who reach the origin goes on
    at once. Without covariates, `day_of_arrival` takes the place of `baseline` in an instant for those who reached the
    origin that day, unless it is NaN; with covariates it has no rows.
    `last_times` and `windows` have a value per event.
    """

    process: Process
    clock: Clock
    baseline: Array
    period: Array
    coefficients: Array
    parents: Array
    phase_cuts: Array
    phase_effects: Array
    same_day: Array
    day_of_arrival: Array
    last_times: Array
    windows: Array

    def predict(
        self, features: Array, start: Origin, counted: Array, kind: str, times: Array, workers: Workers
    ) -> Array:
        """Sums over the states marked in `counted` (outputs, states), of shape (rows, outputs, times)."""
        distinct, position = np.unique(times, return_inverse=True)
        request = Request(
            distinct,
            self.clock.read(distinct),
            np.ascontiguousarray(counted),
            kind in _TIME_SPENT,
            _TRENDS.get(kind, 0),
        )
        states = np.array(self.process.states)
        order = np.argsort(states)
        state = order[np.searchsorted(states[order], start.state)]
        everyone = Start(state, self.clock.read(start.time), start.time, start.since)
        # At -inf nothing has happened, but time in a state counts from 0.
        everyone = everyone._replace(time=np.maximum(start.time, 0))
        result = self.occupy(features, everyone, request, workers)
        return result if np.array_equal(distinct, times) else result[:, :, position]

    def occupy(self, features: Array, start: Start, request: Request, workers: Workers) -> Array:
        n_rows, rows_per_block = len(start.state), _ROWS_PER_BLOCK // math.isqrt(len(self.process.states))
        rates, result = self._rates, np.empty((n_rows, len(request.counted), len(request.times)))
        coefficients = self.coefficients.reshape(math.prod(self.coefficients.shape[:-1]), len(features))

        def fill(task: slice) -> None:
            risk = relative_risk(np.einsum("pm,mi->pi", coefficients, features[:, task]))
            for block in blocks(risk.shape[1], rows_per_block):
                rows = slice(task.start + block.start, task.start + block.stop)
                own = Start(*(np.array(values[rows]) for values in start))
                result[rows] = occupy(rates, np.ascontiguousarray(risk[:, block]), own, request)

        workers.map(fill, blocks(n_rows, _ROWS_PER_TASK))
        return result

    @cached_property
    def _rates(self) -> Rates:
        states, transitions, edges = self.process.states, self.process.transitions, self.clock.edges
        origin = np.array([x.origin for x in transitions])
        event = np.array([x.event for x in transitions])
        is_after = origin & self.parents[event] > 0
        n_classes, n_periods = self.coefficients.shape[1:3]
        by_phase = np.exp(self.phase_effects[event].T * is_after)
        bounds = np.concatenate([[-np.inf], self.phase_cuts, [np.inf]])

        # Arrivals are spread evenly, so a share 1 - x of them lives to a duration of x interval lengths.
        reached = np.clip(divide(bounds, np.diff(edges)[:, None]), 0, 1)
        on_arrival = np.diff(reached - reached**2 / 2, axis=1) @ by_phase
        middle = (edges[1:] + edges[:-1]) / 2
        arrival = self.day_of_arrival
        return Rates(
            edges=edges,
            first_exit=np.searchsorted([states.index(x.origin) for x in transitions], np.arange(len(states) + 1)),
            target=np.array([states.index(x.target) for x in transitions]),
            baseline=self.baseline,
            predictor=np.ascontiguousarray((event * n_classes + is_after) * n_periods + self.period[event].T),
            same_day=self.same_day[self.clock.is_instant.astype(np.intp)],
            on_arrival=on_arrival,
            by_phase=np.ascontiguousarray(by_phase),
            phase_bounds=bounds,
            phase_start=np.searchsorted(middle, middle[:, None] - self.phase_cuts),
            is_day_apart=self.clock.is_instant & bool(len(self.day_of_arrival)),
            day_of_arrival=np.where(np.isnan(arrival), self.baseline[: len(arrival)], arrival),
        )
