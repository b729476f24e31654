"""The terms of one event's log hazard ratio (formula 2), each with its prior (formula 4)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.context import STAGES
from ptmess._process.process import Process


class Prior(NamedTuple):
    """A coefficient is normal with this `mean` and `sd`, and departs from that by `between_periods` in each period."""

    mean: float
    sd: float
    between_periods: float = 0.0


PRIORS = {
    # An event's hazard follows its own score, though less so late in follow-up, or once another event has come first.
    "own score": Prior(1, 0.2, 0.3),
    "own score, after less before": Prior(0, 0.4, 0.05),
    # Other events' scores add little overall. But they tell apart the ways to an event: death by relapse, or by age.
    "other score": Prior(0, 0.2, 0.05),
    "other score, after less before": Prior(0, 0.3, 0.05),
    # The built-in scores need no square. A regressor's may.
    "square": Prior(0, 0.1, 0.03),
    # This correction must be free to turn from one sign to the other, as hazards cross.
    "late": Prior(0, 0.3, 1),
    # These are log hazard ratios already, and have shown their worth out of sample.
    "first": Prior(1, 0.3, 0.2),
    "after": Prior(1, 0.3, 0.2),
    # A hazard that changes over the course differs between origins, and most just after them.
    "origin": Prior(0, 0.3, 0.2),
    # So does the hazard just after a visit, if the sick are seen more often.
    "last visit": Prior(0, 0.15, 0.1),
    # A rate of recurrence follows the score for the next event, but more steeply. An earlier event may double it.
    **dict.fromkeys(STAGES, Prior(1, 0.3, 0.1)),
    "own score in a rate": Prior(1, 0.3, 0.1),
    "state at the origin": Prior(0, 0.7, 0.1),
    # Hazard ratios of 20 after another event are common.
    "any earlier event": Prior(0, 1, 0.5),
    "each earlier event": Prior(0, 1.2, 0.3),
    # That day has half the time at risk between two visits, and all the events that are fatal at once.
    "day of arrival": Prior(0, 1.5),
    "step in duration": Prior(0, 0.4),
    # A log hazard ratio that is taken as it is, and one whose calibration slope the data decide.
    "offset": Prior(1, 0),
    "slope": Prior(1, 2),
    # Per standard deviation. It moves no estimate that the data bound, and keeps the others finite.
    "flat": Prior(0, 10),
    # For predictions, where there are too few cases per column for that.
    "ridge": Prior(0, 0.3),
}


@dataclass(frozen=True)
class Effect:
    """In period p, state s and phase q, the log hazard ratio  slopes[p, s] @ features + shift[p, s, q].

    An axis of length 1 stands for all periods or phases.
    """

    slopes: Array
    shift: Array

    def log_ratio(self, features: Array, period: int, row: Array, state: Array, phase: Array) -> Array:
        """Per stay. `features` is (features, rows), and `state` is a position among the states."""
        slopes, shift = (x[min(period, len(x) - 1)] for x in (self.slopes, self.shift))
        total = shift[state, phase] if shift.shape[1] > 1 else shift[:, 0][state]
        for feature in np.flatnonzero(slopes.any(axis=0)):
            total += slopes[:, feature][state] * features[feature][row]
        return total


class Term(NamedTuple):
    """A column of the model: its effect at a coefficient of 1."""

    effect: Effect
    prior: Prior


def total_effect(terms: list[Term], coefficients: Array) -> Effect:
    """Formula 2: the sum of the terms, at coefficients of shape (periods, terms)."""
    weighted = list(zip(coefficients.T[:, :, None, None], terms, strict=True))
    slopes = np.sum([theta * term.effect.slopes for theta, term in weighted], axis=0)
    return Effect(slopes, np.sum(np.broadcast_arrays(*(theta * term.effect.shift for theta, term in weighted)), axis=0))


def prior_basis(terms: list[Term], n_periods: int) -> tuple[Array, Array]:
    """Formula 4: the prior means (terms), and the basis (periods, terms, free values). Each term has its own values."""
    mean, sd, between_periods = np.array([term.prior for term in terms], float).T
    basis, each = np.zeros((n_periods, len(terms), len(terms), n_periods + 1)), np.arange(len(terms))
    basis[:, each, each, 0] = sd
    basis[:, each, each, 1:] = np.eye(n_periods)[:, None] * between_periods[:, None] * (n_periods > 1)
    flat = basis.reshape(n_periods, len(terms), -1)
    return mean, flat[:, :, flat.any(axis=(0, 1))]


@dataclass(frozen=True)
class TermMaker:
    """Makes the terms of one event. `parents` is the set of the earlier events that bear on it."""

    process: Process
    parents: int
    n_features: int

    @property
    def history(self) -> Array:
        """Per state, the set of the parents that it holds."""
        return np.array(self.process.states) & self.parents

    @property
    def is_after(self) -> Array:
        return self.history > 0

    def of_feature(self, feature: int, prior: str, by_state: Array | float = 1.0) -> Term:
        slopes = np.zeros((1, len(self.process.states), self.n_features))
        slopes[0, :, feature] = by_state
        return self.of_slopes(slopes, prior)

    def of_slopes(self, slopes: Array, prior: str) -> Term:
        return Term(Effect(slopes, np.zeros((1, len(self.process.states), 1))), PRIORS[prior])

    def of_shift(self, shift: Array, prior: str) -> Term:
        """`shift` is (states, phases)."""
        return Term(Effect(np.zeros((1, len(shift), self.n_features)), shift[None].astype(float)), PRIORS[prior])

    def of_history(self) -> list[Term]:
        """An indicator of any of the parents, and one of each."""
        each = [self.history & bit > 0 for bit in self.process.bits if self.parents & bit]
        if not each:
            return []
        any_earlier = self.of_shift(self.is_after[:, None], "any earlier event")
        return [any_earlier, *(self.of_shift(x[:, None], "each earlier event") for x in each)]

    def of_day(self, cuts: Array) -> list[Term]:
        """An indicator of the first phase, if that is the day of arrival."""
        if not (self.parents and 0 in cuts):
            return []
        return [self.of_shift(np.outer(self.is_after, np.arange(len(cuts) + 1) == 0), "day of arrival")]

    def of_duration(self, cuts: Array) -> list[Term]:
        """A step at each later cut. They are centred, so that the history's terms keep the average effect."""
        steps = np.arange(len(cuts) + 1) > np.flatnonzero(cuts > 0)[:, None]
        centred = steps - steps.mean(axis=1, keepdims=True)
        return [self.of_shift(np.outer(self.is_after, step), "step in duration") for step in centred if self.parents]
