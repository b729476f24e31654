"""A random-effects summary of independent estimates, as metafor's rma(method = "PM", test = "t")."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array


class RandomEffects(NamedTuple):
    """The mean of the true values, its 95% limits, and those for the true value of one more study."""

    mean: float
    std_error: float
    limits: Array
    prediction: Array


def random_effects(estimate: Array, variance: Array) -> RandomEffects:
    """With Paule and Mandel's variance between studies, and the prediction interval of Higgins et al. (2009).

    It takes two estimates, and the prediction interval three. The limits are Hartung and Knapp's, except that they do
    not narrow where the estimates agree better than chance.
    """
    from scipy.optimize import brentq
    from scipy.special import stdtrit

    k = len(estimate)
    if k < 2:
        return RandomEffects(np.nan, np.nan, np.full(2, np.nan), np.full(2, np.nan))

    def excess_q(between: float) -> float:
        weight = 1 / (variance + between)
        return np.sum(weight * (estimate - np.average(estimate, weights=weight)) ** 2) - (k - 1)

    # The variance between studies cannot exceed that of the estimates.
    between = brentq(excess_q, 0, estimate.var(ddof=1)) if excess_q(0) > 0 else 0.0
    weight, sides = 1 / (variance + between), np.array([-1, 1])
    mean, std_error = np.average(estimate, weights=weight), weight.sum() ** -0.5
    limits = mean + sides * stdtrit(k - 1, 0.975) * std_error
    prediction = mean + sides * stdtrit(k - 2, 0.975) * np.sqrt(between + std_error**2)
    return RandomEffects(mean, std_error, limits, prediction)
