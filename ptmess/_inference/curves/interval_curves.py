"""Curves of events that are seen only at visits, with errors that allow for the intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.curves.turnbull import Intervals, Steps, turnbull
from ptmess._inference.estimate import Estimate
from ptmess._process.cohort import FollowUp
from ptmess._process.outcomes import Outcomes
from ptmess._process.time_scales import is_later

# Pairs of halves: as many as take about a second, within these bounds. The fewest give an error to within a sixth.
_FEWEST_PAIRS, _MOST_PAIRS, _ROWS_IN_ALL_PAIRS = 15, 50, 500_000
# A half needs no more digits than its share of a standard error has.
_HALF_TOLERANCE = 1e-3


@dataclass(frozen=True)
class IntervalCurve:
    """Linear between its `times`, and level outside them. It steps at a time that stands twice.

    The errors at the times are `gradient @ root` times independent standard normals. Groups share the first
    `n_shared` of these, as they may share clusters. Tables have rows at the times `shown`, and count the `outcomes`,
    which hold each event when it was seen.
    """

    outcomes: Outcomes
    times: Array
    estimate: Array
    gradient: Array
    root: Array
    n_shared: int
    shown: Array
    known_until: float

    @cached_property
    def std_error(self) -> Array:
        variance = np.sum(self.gradient @ (self.root @ self.root.T) * self.gradient, axis=1)
        return np.sqrt(np.maximum(variance, 0))

    def at(self, times: Array) -> tuple[Array, Array]:
        unknown = np.where(is_later(times, np.array(self.known_until)), np.nan, 0)
        estimate, std_error = (np.interp(times, self.times, x) + unknown for x in (self.estimate, self.std_error))
        return estimate, std_error

    def value(self, time: float) -> Estimate:
        position = np.interp(time, self.times, np.arange(len(self.times)))
        return self._sum(np.maximum(1 - np.abs(np.arange(len(self.times)) - position), 0))

    def area(self, horizon: float, start: float = 0.0) -> Estimate:
        """By the trapezoid rule, which is exact here."""
        ends = np.clip(self.times, start, horizon)
        widths, lengths = np.diff(ends), np.diff(self.times)
        later_share = np.divide(ends[:-1] + widths / 2 - self.times[:-1], lengths, where=widths > 0, out=0 * widths)
        weights = np.append(widths * (1 - later_share), horizon - ends[-1])
        return self._sum(weights + np.append(ends[0] - start, widths * later_share))

    def _sum(self, weights: Array) -> Estimate:
        return Estimate(float(weights @ self.estimate), weights @ self.gradient @ self.root)


def turnbull_curve(
    follow_up: FollowUp, outcomes: Outcomes, cluster: Array | None, n_clusters: int, *, is_incidence: bool
) -> IntervalCurve:
    """As in R, each step stands midway in its interval.

    The estimate is not normal at the usual rate, and the bootstrap fails for it, so the errors come from its spread
    over random halves. Some halves step early in the intervals and some late, as the data cannot tell which is right.
    """
    intervals, weight, rng = Intervals.of(follow_up), outcomes.mass, np.random.default_rng(0)
    whole = turnbull(intervals, weight)
    has_clusters = cluster is not None
    if cluster is None:
        # Numbered by their values, so that the order of the rows changes nothing.
        order = np.lexsort((weight, intervals.entry, intervals.is_seen, intervals.left, intervals.right))
        cluster, n_clusters = np.argsort(order), len(order)
    n_pairs = int(np.clip(_ROWS_IN_ALL_PAIRS // n_clusters, _FEWEST_PAIRS, _MOST_PAIRS))
    splits = [rng.permutation(n_clusters)[cluster] % 2 == 0 for _ in range(n_pairs)]
    halves = [turnbull(intervals, weight * x, _HALF_TOLERANCE) for split in splits for x in (split, ~split)]
    entry = intervals.times[intervals.entry.min()]
    fits = [whole, *(_open_at_first(x, entry) for x in halves)]
    shares = [0.5, *(rng.permutation(len(halves)) + 0.5) / len(halves)]
    # Rounding must not move an exact time, nor a midpoint from where R has it.
    places = [np.clip((1 - s) * x.start + s * x.stop, x.start, x.stop) for x, s in zip(fits, shares, strict=True)]
    times = np.unique(np.concatenate([[0.0], *places]))
    values = np.column_stack([_around(times, at, steps) for at, steps in zip(places, fits, strict=True)])
    values = 1 - values if is_incidence else values
    has_ended = not whole.survival.all()
    known_until = np.inf if has_ended else float(follow_up.time.max())
    root = np.eye(len(halves)) / np.sqrt(len(halves))
    estimate, deviations = values[:, 0], values[:, 1:] - values[:, :1]
    n_shared = len(halves) * has_clusters
    return IntervalCurve(outcomes, np.repeat(times, 2), estimate, deviations, root, n_shared, places[0], known_until)


def _open_at_first(steps: Steps, entry: float) -> Steps:
    """The first few visits nearly always find nothing, which does not show that nothing happens before them."""
    is_first = (np.arange(len(steps.start)) == 0) & (steps.start < steps.stop)
    return steps._replace(start=np.where(is_first, entry, steps.start))


def _around(times: Array, places: Array, steps: Steps) -> Array:
    """The survival just before each time, and at it."""
    after = np.append(1, steps.survival)[np.searchsorted(places, times, side="right")]
    return np.append(1, np.repeat(after, 2)[:-1])
