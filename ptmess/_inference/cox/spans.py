"""Sums over the event times at which rows are at risk, in both directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled_in_place


@dataclass(frozen=True)
class Spans:
    """Row i is at risk at the event times enter[i] to exit[i] - 1.

    Running sums start afresh where no row spans two neighbouring times, as between strata. The rounding error of one
    stratum's large risks could otherwise swamp another's small ones.
    """

    enter: Array
    exit: Array
    n_times: int

    @cached_property
    def _is_fresh(self) -> Array:
        """Per time, and for one past the last, whether nobody at risk then was so at the time before."""
        size = self.n_times + 1
        if not self.enter.any():
            return np.arange(size) == 0
        is_long = self.exit > self.enter + 1
        change = np.bincount(self.enter[is_long] + 1, minlength=size) - np.bincount(self.exit[is_long], minlength=size)
        return np.cumsum(change) == 0

    def per_time(self, x: Array, risk: Array) -> Array:
        """The sums of risk times x, then of risk alone, over those at risk: (times, covariates + 1)."""
        sums = np.zeros((self.n_times, x.shape[1] + 1))
        _sum_risk_sets(x, risk, self.enter, self.exit, self._is_fresh, sums)
        return sums

    def per_row(self, steps: Array) -> Array:
        """The sums of `steps`, which has a value for each time, over each row's times at risk."""
        sums = np.zeros(len(self.exit))
        _sum_follow_up(steps.astype(float), self.enter, self.exit, self._is_fresh, sums)
        return sums


@compiled_in_place
def _sum_risk_sets(x: Array, risk: Array, enter: Array, leave: Array, is_fresh: Array, sums: Array) -> None:
    n_covariates = x.shape[1]
    for i in range(len(risk)):
        if leave[i] == enter[i]:
            continue
        last, before, own = leave[i] - 1, enter[i] - 1, risk[i]
        for m in range(n_covariates):
            sums[last, m] += own * x[i, m]
        sums[last, n_covariates] += own
        if not is_fresh[enter[i]]:
            for m in range(n_covariates):
                sums[before, m] -= own * x[i, m]
            sums[before, n_covariates] -= own
    for time in range(len(sums) - 1, 0, -1):
        if not is_fresh[time]:
            for m in range(n_covariates + 1):
                sums[time - 1, m] += sums[time, m]


@compiled_in_place
def _sum_follow_up(running: Array, enter: Array, leave: Array, is_fresh: Array, sums: Array) -> None:
    for time in range(1, len(running)):
        if not is_fresh[time]:
            running[time] += running[time - 1]
    for i in range(len(sums)):
        if leave[i] > enter[i]:
            sums[i] = running[leave[i] - 1] - (0.0 if is_fresh[enter[i]] else running[enter[i] - 1])
