"""From any learner's scores to rough log hazard ratios: the features z and z^2 - 1, times their slope b."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._process.outcomes import Events, Outcomes


@dataclass(frozen=True)
class Scaling:
    """Per event: a score is standardised, held to the range seen in training, and multiplied by its `slope`."""

    mean: Array
    spread: Array
    low: Array
    high: Array
    slope: Array

    def _standardised(self, scores: Array) -> Array:
        return np.clip(divide(scores.T - self.mean, self.spread), self.low, self.high)

    def log_risk(self, scores: Array) -> Array:
        """Shape (events, rows), as are the scores."""
        return (self._standardised(scores) * self.slope).T

    def square(self, scores: Array) -> Array:
        """A quadratic term, for a score that is not on the scale of a log hazard ratio."""
        return ((self._standardised(scores) ** 2 - 1) * self.slope).T


def learn_scaling(events: Events, scores: Array, *, are_log_ratios: bool) -> Scaling:
    per_event = [_of_event(x, score, are_log_ratios) for x, score in zip(events.values(), scores, strict=True)]
    return Scaling(*np.array(per_event).T.copy())


def _of_event(outcomes: Outcomes, score: Array, is_log_ratio: bool) -> tuple[float, ...]:
    """The fields of a `Scaling`. The slope b follows from the score's `evidence` U and its `information` I."""
    sets = outcomes.risk_sets
    share = divide(sets.weight, sets.weight.sum())
    mean = dot(share, score)
    spread = np.sqrt(dot(share, (score - mean) ** 2))
    z = divide(score - mean, spread * (spread > 1e-12))
    weight = outcomes.evidence_weight
    observed, expected = weight * sets.status, weight * sets.over_follow_up(sets.hazard)
    evidence, information = dot(z, observed - expected), dot(z**2, observed + expected) / 2
    if is_log_ratio:
        # Its learner has shrunk it already. It keeps its scale, unless it does worse out of sample than no score:
        # then it fades, and is gone at one standard error.
        slope = spread * np.clip(1 + evidence / np.sqrt(information + 1e-12), 0, 1)
    else:
        # The positive-part James-Stein estimate of the log hazard ratio per standard deviation.
        slope = np.sqrt(max(max(evidence, 0) ** 2 - information, 0)) / (information + 1e-12)
    return mean, spread, z.min(), z.max(), slope
