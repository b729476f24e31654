"""PT-MESS scores: a censored outcome as one number, higher for an earlier event."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._inference.cox.likelihood import breslow
from ptmess._inference.curves.curves import step_widths
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets

ENCODINGS = ("expected", "paper")
# The share of the events' information that weights must keep. Weights that fall in a line to 0 keep 0.75, so
# these bounds pass ordinary data, and catch only weights that the design has flattened.
_KEPT_UNDER_ENTRY, _KEPT_AT_THE_END = 0.7, 0.6


@dataclass(frozen=True)
class ScoreCurve:
    """At each position: the paper's score m(t), and the mean of m(T) over T > t."""

    at: Array
    beyond: Array

    @property
    def event_weight(self) -> Array:
        """How far an event at each position lifts the score above that of the survivors."""
        return np.maximum(self.at - self.beyond, 0)


class ObservedExpected(NamedTuple):
    observed: Array
    expected: Array


def score_curve(sets: RiskSets) -> ScoreCurve:
    # With delayed entry, the first few subjects can all fail before others enter. That must not end the curve, so
    # the hazard there is 1/2, midway between no step and the whole one.
    hazard = np.where(sets.ends_early, 0.5, sets.hazard)
    survival = np.cumprod(1 - hazard)
    area_left = sum_from(step_widths(sets.times, sets.times[-1]) * survival)
    score = divide(area_left, area_left[0])
    later = np.append(sum_from(-np.diff(survival) * score[1:]), 0)
    return ScoreCurve(score, divide(later, survival))


def scores(outcomes: Outcomes, encoding: str) -> Array:
    """One score per subject; NaN for a missing outcome."""
    sets = outcomes.risk_sets
    curve = score_curve(sets)
    score = curve.at[sets.exit]
    if encoding == "expected":
        score = np.where(sets.status == 1, score, curve.beyond[sets.exit])
    if outcomes.entry is not None:
        score = score - curve.beyond[sets.enter]
    return np.where(outcomes.known, score, np.nan)


def event_weights(sets: RiskSets) -> tuple[Array, bool]:
    """The weight of an event at each position, and whether it comes from the Kaplan-Meier curve itself.

    With delayed entry that curve can fall to nearly 0 before most subjects have entered, which would leave their
    events no weight. Then the weights come from the curve that ignores entry. They also fall to 0 at the last time,
    so where many events are found only then, all get equal weight. Any weights give a valid hazard ratio.
    """

    def effective_events(event_weight: Array) -> Array:
        observed = sets.weight * sets.status * event_weight[sets.exit]
        return divide(observed.sum() ** 2, np.sum(observed**2))

    own = chosen = score_curve(sets).event_weight
    if sets.delayed:
        spread = score_curve(replace(sets, enter=np.zeros_like(sets.enter))).event_weight
        if effective_events(own) < _KEPT_UNDER_ENTRY * effective_events(spread):
            chosen = spread
    equal = np.ones(len(own))
    if effective_events(chosen) < _KEPT_AT_THE_END * effective_events(equal):
        chosen = equal
    return chosen, chosen is own


def regression_targets(outcomes: Outcomes, encoding: str) -> Array:
    """The scores, unless the design has flattened them; then their equivalent under `event_weights`."""
    sets = outcomes.risk_sets
    event_weight, is_own = event_weights(sets)
    if is_own or encoding == "paper":
        return scores(outcomes, encoding)
    observed = sets.status * event_weight[sets.exit]
    expected = sets.over_follow_up(event_weight * sets.hazard)
    return np.where(outcomes.known, observed - expected, np.nan)


def observed_and_expected(outcomes: Outcomes, encoding: str, log_risk: Array | None = None) -> ObservedExpected:
    """The score in two parts, whose ratio is a hazard ratio however short the follow-up.

    Observed minus expected is the centred score, scaled so that observed counts like events. With `log_risk`,
    expected uses the baseline hazard that goes with those risks (Breslow) in place of the marginal hazard.
    """
    sets = outcomes.risk_sets
    if encoding == "paper":
        curve = score_curve(sets)
        observed = sets.weight * curve.at[sets.exit]
        expected = sets.weight * curve.at[sets.enter]
    else:
        event_weight = event_weights(sets)[0]
        observed = sets.weight * sets.status * event_weight[sets.exit]
        hazard = sets.hazard if log_risk is None else breslow(sets, sets.status, log_risk)
        expected = sets.weight * np.maximum(sets.over_follow_up(event_weight * hazard), 0)
    scale = outcomes.evidence_share * divide(observed.sum(), np.sum(observed**2))
    return ObservedExpected(observed * scale, expected * (scale * divide(observed.sum(), expected.sum())))
