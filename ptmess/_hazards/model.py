"""The fitted hazards of one process (formula 1), and the sums over states that they predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, dense_rank
from ptmess._hazards.grid import Grid
from ptmess._hazards.product_integral import Rates, Request, Start, make_rates, occupy
from ptmess._inference.cox.likelihood import relative_risk
from ptmess._inference.groups import rows_by_code
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._workers import Workers, blocks

# The arrays of a block of this many subjects stay in the processor's cache, and their rows are whole cache lines.
_ROWS_PER_BLOCK = 256
_BLOCKS_PER_TASK = 16
# This balances the fixed cost of a call against the times that each subject has no use for.
_ORIGINS_PER_CALL = 64


@dataclass(frozen=True)
class HazardModel:
    """Formula 1: in interval g and phase q, transition e has the cumulative hazard

        baseline[g, q, e] * exp(coefficients[predictor[g, e]] @ features)

    The `cuts` part the time since the last event into phases. `duration_effects` (phases, transitions) is the part of
    the log baseline that recalibration keeps. A share same_day[is_instant, e] of those who reach a state goes on at
    once. `parents`, `last_times` and `windows` have a value per event.

    With a `first_origin`, the model was learned from origins since then, and its grid counts from a prediction's own.
    """

    process: Process
    grid: Grid
    baseline: Array
    predictor: Array
    coefficients: Array
    cuts: Array
    duration_effects: Array
    same_day: Array
    parents: Array
    last_times: Array
    windows: Array
    first_origin: float | None = None

    @property
    def edges(self) -> Array:
        """Those of the grid, on the data's clock."""
        return self.grid.edges + (self.first_origin or 0)

    def predict(
        self, features: Array, origin: Origin, counted: Array, kind: str, times: Array, workers: Workers
    ) -> Array:
        """Sums over the states marked in `counted` (outputs, states), of shape (rows, outputs, times)."""
        if self.first_origin is not None:
            start = np.maximum(origin.time, self.first_origin)
            own = np.maximum(times[None] if origin.counts_times else times - start[:, None], 0)
            origin = Origin(np.zeros(len(start)), origin.state, np.where(origin.state, origin.arrival - start, 0))
        else:
            own = origin.ends(times)
        if (own == own[:1]).all():
            return self._at_common_times(features, origin, counted, kind, own[0] if len(own) else times, workers)
        # Subjects with few distinct times between them go together, and each then picks its own.
        result, group = np.empty((len(own), len(counted), len(times))), dense_rank(own.max(axis=1))
        for rows in rows_by_code(group // _ORIGINS_PER_CALL, group.max() // _ORIGINS_PER_CALL + 1):
            distinct, position = np.unique(own[rows], return_inverse=True)
            values = self._at_common_times(features[:, rows], origin.take(rows), counted, kind, distinct, workers)
            result[rows] = np.take_along_axis(values, position.reshape(len(rows), 1, -1), axis=2)
        return result

    def _at_common_times(
        self, features: Array, origin: Origin, counted: Array, kind: str, times: Array, workers: Workers
    ) -> Array:
        distinct, position = np.unique(times, return_inverse=True)
        trend = {"incidence": 1, "survival": -1}.get(kind, 0)
        is_time = kind in ("rmst", "state-time")
        request = Request(distinct, self.grid.read(distinct), np.ascontiguousarray(counted), is_time, trend)
        # At -inf nothing has happened, but time in a state counts from 0.
        time = np.maximum(origin.time, 0)
        start = Start(self.process.index(origin.state), self.grid.read(origin.time), time, origin.arrival)
        result = self.occupy(features, start, request, workers)
        return result if np.array_equal(distinct, times) else result[:, :, position]

    def occupy(self, features: Array, start: Start, request: Request, workers: Workers) -> Array:
        n_rows = len(start.state)
        rates, result = self._rates, np.empty((n_rows, len(request.counted), len(request.times)))

        def fill(task: slice) -> None:
            risk = relative_risk(np.einsum("pm,mi->pi", self.coefficients, features[:, task]))
            for block in blocks(risk.shape[1], _ROWS_PER_BLOCK):
                rows = slice(task.start + block.start, task.start + block.stop)
                own = Start(*(np.array(values[rows]) for values in start))
                result[rows] = occupy(rates, risk[:, block], own, request)

        workers.map(fill, blocks(n_rows, _BLOCKS_PER_TASK * _ROWS_PER_BLOCK))
        return result

    @cached_property
    def states_left(self) -> Array:
        """The states out of which there is any hazard."""
        return np.array([x.origin for x in self.process.transitions])[self.baseline.any(axis=(0, 1))]

    @cached_property
    def _rates(self) -> Rates:
        origin, target = self.process.index(np.array([(x.origin, x.target) for x in self.process.transitions]).T)
        same_day = self.same_day[self.grid.is_instant.astype(np.intp)]
        return make_rates(self.grid.edges, origin, target, self.baseline, self.predictor, self.cuts, same_day)
