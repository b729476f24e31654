"""From any learner's scores to rough log hazard ratios."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._history.outcomes import Events, Outcomes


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

    def bend(self, scores: Array) -> Array:
        """A quadratic term, for a score that is not on the scale of a log hazard ratio."""
        return ((self._standardised(scores) ** 2 - 1) * self.slope).T


def learn_scaling(events: Events, scores: Array, *, are_log_ratios: bool) -> Scaling:
    """Scores that are log hazard ratios have been shrunk by their learner already, and keep their scale."""
    per_event = [_of_event(outcomes, score) for outcomes, score in zip(events.values(), scores, strict=True)]
    scaling = Scaling(*np.array(per_event).T.copy())
    return replace(scaling, slope=scaling.spread) if are_log_ratios else scaling


def _of_event(outcomes: Outcomes, score: Array) -> tuple[float, ...]:
    sets = outcomes.risk_sets
    share = divide(sets.weight, sets.weight.sum())
    mean = dot(share, score)
    spread = np.sqrt(dot(share, (score - mean) ** 2))
    z = divide(score - mean, spread * (spread > 1e-12))
    weight = sets.weight * (1 if outcomes.weight is None else sets.information_scale())
    observed, expected = weight * sets.status, weight * sets.over_follow_up(sets.hazard)
    evidence, information = dot(z, observed - expected), dot(z**2, observed + expected) / 2
    # The positive-part James-Stein estimate of the log hazard ratio per standard deviation.
    slope = np.sqrt(max(max(evidence, 0) ** 2 - information, 0)) / (information + 1e-12)
    return mean, spread, z.min(), z.max(), slope
