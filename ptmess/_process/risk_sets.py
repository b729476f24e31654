"""The risk sets that every estimate starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, dot, sum_from

TIE_TOLERANCE = float(np.sqrt(np.finfo(float).eps))


def just_after(time: Array) -> Array:
    """The latest time that is tied with this one, but for the error of floating-point arithmetic."""
    return time * (1 + np.sign(time) * TIE_TOLERANCE)


# In a risk set smaller than this, one event takes over a tenth off the curve.
_THIN = 10


def merge_ties(values: Array) -> tuple[Array, Array]:
    """The distinct times, after -inf, and each value's position among them (0 for NaN and -inf).

    Times that differ only by rounding error are merged, by the rule of R's aeqSurv.
    """
    known = np.flatnonzero(values > -np.inf)
    order = known[np.argsort(values[known])]
    ordered = values[order]
    gaps = np.diff(ordered, prepend=-np.inf)
    starts = gaps > TIE_TOLERANCE * max(1.0, ordered[gaps > 0].mean() if len(order) else 0)
    positions = np.zeros(len(values), np.intp)
    positions[order] = np.cumsum(starts)
    return np.concatenate([[-np.inf], ordered[starts]]), positions


@dataclass(frozen=True)
class RiskSets:
    """Subject i is at risk at times[j] for enter[i] < j <= exit[i].

    Position 0 stands before every time, so curves start there at 1 or 0. A missing outcome enters and exits
    there, and so drops out of every sum.
    """

    times: Array
    enter: Array
    exit: Array
    status: Array
    weight: Array

    def at_exit(self, values: Array) -> Array:
        """Per time, the sum of `values` over those whose follow-up ends then."""
        sums = np.bincount(self.exit, values, len(self.times)).astype(float, copy=False)
        sums[0] = 0
        return sums

    def over_risk_set(self, values: Array) -> Array:
        """Per time, the sum of `values` over those at risk."""
        change = self.at_exit(values)
        if self.delayed:
            change -= np.bincount(self.enter, values, len(self.times))
        sums = sum_from(change)
        sums[0] = 0
        return sums

    def over_follow_up(self, steps: Array) -> Array:
        """Per subject, the sum of `steps` over the times at risk."""
        total = np.cumsum(steps)
        return total[self.exit] - (total[self.enter] if self.delayed else total[0])

    def between(self, first: int, stop: int) -> tuple["RiskSets", Array]:
        """The risk sets at the positions first to stop - 1 alone, and the subjects who appear in them."""
        rows = np.flatnonzero((self.exit >= first) & (self.enter < stop - 1))
        enter, leave = (np.clip(at[rows], first - 1, stop - 1) - (first - 1) for at in (self.enter, self.exit))
        times = np.concatenate([[-np.inf], self.times[first:stop]])
        return RiskSets(times, enter, leave, self.status[rows] * (self.exit[rows] < stop), self.weight[rows]), rows

    def take(self, rows: Array) -> "RiskSets":
        return RiskSets(self.times, self.enter[rows], self.exit[rows], self.status[rows], self.weight[rows])

    def grouped(self, n_groups: int) -> "RiskSets":
        """With the times merged into at most this many groups, of about equal numbers of events."""
        share = divide(np.cumsum(self.n_event), self.n_event.sum())
        _, first, group = np.unique(np.ceil(share * n_groups), return_index=True, return_inverse=True)
        return RiskSets(self.times[first], group[self.enter], group[self.exit], self.status, self.weight)

    def by_stratum(self, stratum: Array | None) -> tuple["RiskSets", Array]:
        """The strata laid end to end, so that they share no risk set, and each position's stratum.

        `stratum` counts from 0. A stratum keeps only the times of its own exits, and the times ascend only within it.
        """
        if stratum is None:
            return self, np.zeros(len(self.times), np.intp)
        first = stratum.astype(np.int64) * len(self.times) * (self.exit > 0)
        keys = np.union1d(0, first + self.exit)
        enter, leave = (np.searchsorted(keys, first + at, side="right") - 1 for at in (self.enter, self.exit))
        position_stratum, position = np.divmod(keys, len(self.times))
        return RiskSets(self.times[position], enter, leave, self.status, self.weight), position_stratum

    def position(self, times: Array | float) -> Array:
        """The last position at or before each time."""
        return np.searchsorted(self.times, times, side="right") - 1

    @cached_property
    def delayed(self) -> bool:
        return bool(self.enter.any())

    @cached_property
    def n_risk(self) -> Array:
        return self.over_risk_set(np.ones(len(self.exit)))

    def n_risk_at(self, times: Array) -> Array:
        """The number at risk at any times. Where follow-up starts, those who enter then count."""
        n_risk, at = np.append(self.n_risk, [0, 0]), np.searchsorted(self.times, times * (1 - TIE_TOLERANCE))
        return np.where(n_risk[at] == 0, n_risk[at + 1] * (self.position(times) >= at), n_risk[at])

    @cached_property
    def is_thin(self) -> Array:
        """Where so few have entered that one event would decide the curve of the many still to come."""
        most_later = np.maximum.accumulate(self.n_risk[::-1])[::-1]
        return (self.n_risk < _THIN) & (_THIN * self.n_risk <= most_later)

    @cached_property
    def n_event(self) -> Array:
        """Events of any cause."""
        return self.at_exit(self.status > 0)

    @cached_property
    def at_risk(self) -> Array:
        """The weight at risk."""
        return self.over_risk_set(self.weight) * (self.n_risk > 0)

    @cached_property
    def hazard(self) -> Array:
        """The share of those at risk who have an event of any cause; exactly 1 where all do."""
        everyone = (self.n_event == self.n_risk) & (self.n_risk > 0)
        return np.where(everyone, 1.0, divide(self.at_exit(self.weight * (self.status > 0)), self.at_risk))

    @cached_property
    def event_free(self) -> Array:
        """The weight at risk that has no event. It alone can be censored, as events come first."""
        return self.at_risk * (1 - self.hazard)

    @cached_property
    def staying(self) -> Array:
        """The weight at risk whose follow-up goes on."""
        goes_on = self.n_risk > self.at_exit(np.ones(len(self.exit)))
        return goes_on * (self.at_risk - self.at_exit(self.weight))

    @property
    def ends_early(self) -> Array:
        """Where all at risk have an event, though others are still to enter."""
        return (self.hazard == 1) & (np.arange(len(self.times)) < self.exit.max())

    def information_scale(self) -> float:
        """What the weights must be multiplied by for a likelihood to show the evidence that they really carry.

        It is the variance of a score that the model would state, over the true one, both from martingale residuals.
        """
        squares = ((self.status > 0) - self.over_follow_up(self.hazard)) ** 2
        return float(divide(dot(self.weight, squares), dot(self.weight**2, squares), otherwise=1))

    def cause_hazard(self, cause: int) -> Array:
        return divide(self.at_exit(self.weight * (self.status == cause)), self.at_risk)

    @cached_property
    def survival(self) -> Array:
        """Kaplan-Meier, for events of any cause."""
        return np.cumprod(1 - self.hazard)

    def incidence(self) -> Array:
        """Aalen-Johansen, for cause 1."""
        return np.minimum(np.cumsum(self.survival_before * self.cause_hazard(1)), 1)

    @cached_property
    def survival_before(self) -> Array:
        return np.concatenate([[1.0], self.survival[:-1]])

    @cached_property
    def mass_per_weight(self) -> Array:
        """S(t-) / Y(t): the probability that a unit of weight stands for."""
        return divide(self.survival_before, self.at_risk)
