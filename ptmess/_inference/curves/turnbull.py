"""Turnbull's estimate: the curve of greatest likelihood for an event that is only known to lie in (left, right].

With a cumulative hazard H, a subject adds  H(entry) - H(left) + log(1 - exp(H(left) - H(right)))  to the
log-likelihood, and the last term only if the event was seen. That is concave in the steps of H.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import FollowUp
from ptmess._process.risk_sets import merge_ties

# Of a round's change in the curve, and of the slope of the log-likelihood in any step, per survivor there.
_TOLERANCE = 1e-6
# A step of this size, or a loss of this share of the log-likelihood, is the rounding of a sum.
_ROUNDING = 1e-13
_MOST_ROUNDS = 2000
_MOST_HALVINGS = 20


class Steps(NamedTuple):
    """The curve falls to `survival` somewhere between each `start` and `stop`; the data cannot tell where."""

    start: Array
    stop: Array
    survival: Array


@dataclass(frozen=True)
class Intervals:
    """Each row's ends as positions in `times`, which has every time twice: an exact event lies between the two."""

    times: Array
    entry: Array
    left: Array
    right: Array
    is_seen: Array

    @classmethod
    def of(cls, follow_up: FollowUp) -> "Intervals":
        assert follow_up.left is not None
        entry = np.zeros(len(follow_up.time)) if follow_up.entry is None else follow_up.entry
        times, positions = merge_ties(np.concatenate([entry, follow_up.left, follow_up.time]))
        entry, left, right = np.split(2 * positions + 1, 3)
        is_seen = follow_up.status == 1
        left = left - (is_seen & (left == right))
        return cls(np.repeat(times, 2), np.minimum(entry, left), left, right, is_seen)


def turnbull(intervals: Intervals, weight: Array, tolerance: float = _TOLERANCE) -> Steps:
    """Rows of weight 0 are left out."""
    n_times, used = len(intervals.times), weight > 0
    entry, left, right, is_seen, weight = (
        x[used] for x in (intervals.entry, intervals.left, intervals.right, intervals.is_seen, weight)
    )
    # The curve can fall only between a left end and a right end or entry that comes next (Frydman, 1994).
    lefts = np.flatnonzero(np.bincount(left, minlength=n_times))
    closers = np.flatnonzero(np.bincount(np.concatenate([right[is_seen], entry]), minlength=n_times))
    n_before, first = np.unique(np.searchsorted(lefts, closers), return_index=True)
    start, stop = lefts[n_before[n_before > 0] - 1], closers[first[n_before > 0]]
    may_fall = _covering(left[is_seen], right[is_seen], None, n_times)[start] > 0
    start, stop = start[may_fall], stop[may_fall]
    n_passed = np.cumsum(np.bincount(stop, minlength=n_times))
    entry, left, right = n_passed[entry], n_passed[left], n_passed[right]

    # Where an event may lie and nobody is known to have survived, the curve ends.
    is_end = _covering(entry, left, None, len(stop)) == 0
    n_steps = int(is_end.argmax()) if is_end.any() else len(stop)
    cases = is_seen & (right <= n_steps)
    survivors = _covering(entry, left, weight, len(stop))[:n_steps]
    hazard = _Likelihood(left[cases], right[cases], weight[cases], survivors).maximise(tolerance)
    hazard = np.append(hazard, [np.inf] * bool(is_end.any()))
    falls = np.flatnonzero(hazard > _ROUNDING)
    return Steps(intervals.times[start[falls]], intervals.times[stop[falls]], np.exp(-np.cumsum(hazard[falls])))


def _covering(first: Array, last: Array, weight: Array | None, n_steps: int) -> Array:
    """Per step, the weight of the rows with first <= step < last."""
    return np.cumsum(np.bincount(first, weight, n_steps + 1) - np.bincount(last, weight, n_steps + 1))[:-1]


@dataclass(frozen=True)
class _Likelihood:
    """Each case lies in the steps from `left` up to `right`. `survivors` is the weight known to outlast each step."""

    left: Array
    right: Array
    weight: Array
    survivors: Array

    def maximise(self, tolerance: float) -> Array:
        """Self-consistency and the iterative convex minorant take turns (Wellner and Zhan, 1997)."""
        if not len(self.left):
            return np.zeros(len(self.survivors))
        hazard = np.maximum(self._over_cases(self.weight / (self.right - self.left)), 0) / self.survivors
        survival = np.ones(len(hazard))
        for _ in range(_MOST_ROUNDS):
            ratio = self._over_cases(self.weight * self._odds(hazard)) / self.survivors
            before, survival = survival, np.exp(-np.cumsum(hazard))
            if max(ratio.max() - 1, np.abs(survival - before).max()) < tolerance:
                break
            hazard = self._towards(hazard, hazard * np.maximum(ratio, 0))
            hazard = self._towards(hazard, self._convex_minorant(hazard))
        return hazard

    def _over_cases(self, values: Array) -> Array:
        return _covering(self.left, self.right, values, len(self.survivors))

    def _within(self, hazard: Array) -> Array:
        cumulative = np.append(0, np.cumsum(hazard))
        return cumulative[self.right] - cumulative[self.left]

    def _odds(self, hazard: Array) -> Array:
        """Of outlasting each case's interval."""
        within = self._within(hazard)
        return np.exp(-within) / -np.expm1(-within)

    def _value(self, hazard: Array) -> float:
        with np.errstate(divide="ignore"):
            return float(
                np.sum(self.weight * np.log(-np.expm1(-self._within(hazard)))) - np.sum(hazard * self.survivors)
            )

    def _convex_minorant(self, hazard: Array) -> Array:
        """Newton's step in H with the diagonal of the information, made monotone."""
        from scipy.optimize import isotonic_regression

        odds, n_ends = self._odds(hazard), len(hazard) + 1
        slope = -np.diff(self._over_cases(self.weight * odds) - self.survivors, append=0)
        curvature = sum(np.bincount(x, self.weight * odds * (1 + odds), n_ends) for x in (self.left, self.right))
        # H is linear in the likelihood where no case has an end, so any small curvature serves there.
        curvature = np.maximum(np.asarray(curvature)[1:], 1e-6 * self.weight.min())
        cumulative = isotonic_regression(np.cumsum(hazard) + slope / curvature, weights=curvature).x
        return np.diff(np.maximum(cumulative, 0), prepend=0)

    def _towards(self, hazard: Array, target: Array) -> Array:
        """The target, or the first point halfway back that is no worse than the start."""
        value = self._value(hazard)
        for _ in range(_MOST_HALVINGS):
            if self._value(target) >= value - _ROUNDING * abs(value):
                return target
            target = (hazard + target) / 2
        return hazard
