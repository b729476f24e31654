"""The accuracy of expected counts. A count is known once a rival has ended it, or follow-up has reached the time."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._inference.estimate import Estimate, n_units
from ptmess._process.occurrences import Occurrences
from ptmess._process.time_scales import is_later
from ptmess._validation.horizon import Horizon
from ptmess._validation.scored import ScoredEvent


@dataclass(frozen=True)
class CountsBy:
    """Per subject: the events between its landmark and a time, the number expected, and the length of that span."""

    horizon: Horizon
    observed: Array
    expected: Array
    span: Array

    @property
    def n_informative(self) -> int:
        return n_units(self.horizon.outcomes, (self.observed > 0) & (self.horizon.mass > 0))

    def squared_error(self) -> Estimate:
        return self.horizon.mean((self.observed - self.expected) ** 2)

    def share_removed(self) -> Estimate:
        """Of the squared error of the mean count. Where landmarks differ, that mean is in proportion to the span."""
        mass = self.horizon.mass
        rate = divide(dot(mass, self.span * self.observed), dot(mass, self.span**2))
        null = replace(self, expected=rate * self.span).squared_error()
        return (null - self.squared_error()) / null

    def observed_over_expected(self) -> Estimate:
        """The expected total is over all subjects. Among those whose count is known, the dead are too many."""
        outcomes = self.horizon.outcomes
        weight = outcomes.mass * (self.span > 0)
        share = divide(weight, weight.sum())
        mean = dot(share, self.expected)
        expected = Estimate(float(mean), outcomes.per_unit(share * (self.expected - mean)), ddof=1)
        return self.horizon.mean(self.observed) / expected


@dataclass(frozen=True)
class ScoredCounts:
    """`followed` has the time for which each subject can have the event, and the weights for censoring.

    `occurrences` after the landmark, and the `expected` counts (rows, times), are for all the study's subjects.
    """

    followed: ScoredEvent
    occurrences: Occurrences
    expected: Array

    def among(self, subjects: Array) -> "ScoredCounts":
        return replace(self, followed=self.followed.among(subjects))

    def by(self, column: int) -> CountsBy:
        followed, time = self.followed, self.followed.times[column]
        own, outcomes = self.occurrences.take(np.flatnonzero(followed.rows)), followed.outcomes
        assert outcomes.entry is not None
        is_counted = ~is_later(own.times, np.minimum(outcomes.time, time)[own.subject])
        observed = np.bincount(own.subject, is_counted, len(own.count))
        expected = np.where(followed.has_started(time), self.expected[followed.rows, column], 0.0)
        return CountsBy(followed.horizon(time), observed, expected, np.maximum(time - outcomes.entry, 0))
