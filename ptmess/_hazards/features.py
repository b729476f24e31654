"""The features of the hazard models: per event its log hazard ratio, then per event a bend, then the corrections."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.corrections import Corrections, Target, fit_corrections
from ptmess._hazards.course import Course
from ptmess._hazards.scaling import Scaling, learn_scaling
from ptmess._hazards.terms import Prior
from ptmess._learners.training import Training


class _Belief(NamedTuple):
    """One feature's entry in a `Prior`."""

    mean: float
    spread: float
    between_periods: float
    between_classes: float
    applies_first: bool = True
    applies_after: bool = True


# An event's hazard follows its own score, though less so late in follow-up, or once another event has come first.
_OWN_SCORE = _Belief(1, 0.2, 0.3, 0.4)
# Other events' scores add little overall. But they tell apart the ways to an event: death by relapse, or by age.
_OTHER_SCORE = _Belief(0, 0.2, 0.05, 0.3)
# The built-in scores need no bend. A regressor's may.
_BEND = _Belief(0, 0.1, 0.03, 0)
_CORRECTIONS = {
    # It must be free to turn from one sign to the other, as hazards cross.
    "late": _Belief(0, 0.3, 1, 0),
    # These are log hazard ratios already, and have shown their worth out of sample.
    "first": _Belief(1, 0.3, 0.2, 0, applies_after=False),
    "after": _Belief(1, 0.3, 0.2, 0, applies_first=False),
}
_UNUSED = _Belief(0, 0, 0, 0, applies_first=False, applies_after=False)


@dataclass(frozen=True)
class Features:
    scaling: Scaling
    corrections: Corrections | None

    def apply(self, covariates: Covariates, risk: Array) -> Array:
        """Shape (features, rows), from the learner's scores (events, rows)."""
        if self.corrections is None:
            return self._stack(risk, risk[:0])
        return self._stack(risk, self.corrections.model.predict(self.corrections.binning.apply(covariates)).T)

    def _stack(self, risk: Array, corrections: Array) -> Array:
        return np.vstack([self.scaling.log_risk(risk), self.scaling.bend(risk), corrections])

    def priors(self, events: tuple[str, ...]) -> dict[str, Prior]:
        targets = self.corrections.targets if self.corrections else ()
        return {event: _prior(event, events, targets) for event in events}


def learn_features(
    training: Training, courses: list[Course], risk: Array, *, are_log_ratios: bool
) -> tuple[Features, Array]:
    """From out-of-sample scores. Also returns the training rows' features, out of sample too."""
    scaling = learn_scaling(training.cohort.events, risk, are_log_ratios=are_log_ratios)
    corrections, scores = fit_corrections(training, courses, scaling.log_risk(risk))
    features = Features(scaling, corrections)
    return features, features._stack(risk, scores)


def _prior(event: str, events: tuple[str, ...], targets: tuple[Target, ...]) -> Prior:
    beliefs = [_OWN_SCORE if other == event else _OTHER_SCORE for other in events]
    beliefs += [_BEND if other == event else _UNUSED for other in events]
    beliefs += [_CORRECTIONS[target.part] if target.event == event else _UNUSED for target in targets]
    mean, spread, between_periods, between_classes, *applies = np.array(beliefs, float).T
    return Prior(mean, spread, between_periods, between_classes, np.array(applies, bool))
