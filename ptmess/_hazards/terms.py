"""The columns of one event's Cox model, made from the features and the history, with their priors."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.exposure import Exposure

# A stay is in one of two classes: no event that bears on this hazard has happened yet, or one has.
FIRST, AFTER = 0, 1
# Priors of log hazard ratios for the history, as (spread, spread between periods). Ratios of 20 are common.
_ANY_EARLIER_EVENT = (1.0, 0.5)
_EACH_EARLIER_EVENT = (1.2, 0.3)
# The two classes get their own coefficients once each has this many cases.
_FEWEST_CASES = 5
# How the classes differ is far less certain than either's coefficient, so it is held nearly constant in time.
_CONTRAST_BETWEEN_PERIODS = 0.05


@dataclass(frozen=True)
class Prior:
    """Per feature: its coefficient's prior mean and spread, and its spread between periods and between classes.

    `applies` is (classes, features). A feature that applies to neither class is left out.
    """

    mean: Array
    spread: Array
    between_periods: Array
    between_classes: Array
    applies: Array

    @classmethod
    def vague(cls, n_features: int, spread: float) -> "Prior":
        """For a plain Cox model per transition class, with coefficients that are constant in time."""
        zeros, spreads = np.zeros(n_features), np.full(n_features, spread)
        return cls(zeros, spreads, zeros, spreads, np.ones((2, n_features), bool))


@dataclass(frozen=True)
class Terms:
    """Column c is feature[c] times factor[class, c]. Then comes a column per `history` mask: has any of it happened?

    `parents` has the bits of the events that bear on this hazard. The priors have a value per column.
    """

    feature: Array
    factor: Array
    history: Array
    parents: int
    mean: Array
    spread: Array
    between_periods: Array

    def class_of(self, state: Array) -> Array:
        return np.where(state & self.parents, AFTER, FIRST)

    def indicators(self, state: Array) -> Array:
        return (state[:, None] & self.history) > 0

    def columns(self, features: Array, exposure: Exposure) -> Array:
        """Shape (stays, columns), from features of shape (features, subjects)."""
        x = np.empty((len(exposure), len(self.mean)))
        stay_class = self.class_of(exposure.state)
        for column, (feature, factor) in enumerate(zip(self.feature, self.factor.T, strict=True)):
            values = features[feature][exposure.subject]
            x[:, column] = values if (factor == 1).all() else values * factor[stay_class]
        x[:, len(self.feature) :] = self.indicators(exposure.state)
        return x

    def per_feature(self, coefficients: Array, n_features: int) -> Array:
        """Each class's coefficients of the features, (classes, features)."""
        of_features = coefficients[: len(self.feature)]
        return np.array([np.bincount(self.feature, of_features * factor, n_features) for factor in self.factor])

    def per_state(self, coefficients: Array, states: Array) -> Array:
        """Each state's log hazard ratio."""
        return self.indicators(states) @ coefficients[len(self.feature) :]


def plain_terms(features: Array, prior: Prior, parents: int, history: list[int], spread: float) -> Terms:
    """Each feature once, and the indicators of `history`, all with the same prior `spread`."""
    used = np.flatnonzero(prior.applies.any(axis=0) & features.any(axis=1))
    return Terms(
        used,
        prior.applies[:, used].astype(float),
        np.array(history, np.int64),
        parents,
        np.concatenate([prior.mean[used], np.zeros(len(history))]),
        np.concatenate([prior.spread[used], np.full(len(history), spread)]),
        np.concatenate([prior.between_periods[used], np.zeros(len(history))]),
    )


def full_terms(features: Array, prior: Prior, parents: int, exposure: Exposure) -> Terms:
    """The features, how their coefficients differ between the classes, and the history."""
    plain = plain_terms(features, prior, parents, [], 0)
    n_after = np.count_nonzero(exposure.is_case & (exposure.state & parents > 0))
    has_both = min(n_after, np.count_nonzero(exposure.is_case) - n_after) >= _FEWEST_CASES
    differs = plain.feature[has_both & (prior.between_classes[plain.feature] > 0)]
    each = single_bits(parents)
    history = [parents, *each] if len(each) > 1 else each
    history_priors = np.array([_ANY_EARLIER_EVENT, *[_EACH_EARLIER_EVENT] * len(each)])
    if len(each) == 1:
        history_priors = np.hypot(*history_priors)[None]
    history_priors = history_priors[: len(history)]
    return Terms(
        np.concatenate([plain.feature, differs]),
        np.hstack([plain.factor, np.tile([[-0.5], [0.5]], len(differs))]),
        np.array(history, np.int64),
        parents,
        np.concatenate([plain.mean, np.zeros(len(differs) + len(history))]),
        np.concatenate([plain.spread, prior.between_classes[differs], history_priors[:, 0]]),
        np.concatenate([plain.between_periods, np.full(len(differs), _CONTRAST_BETWEEN_PERIODS), history_priors[:, 1]]),
    )


def single_bits(bits: int) -> list[int]:
    return [1 << k for k in range(bits.bit_length()) if bits >> k & 1]


def bits_seen(states: Array) -> int:
    return int(np.bitwise_or.reduce(states, initial=0))
