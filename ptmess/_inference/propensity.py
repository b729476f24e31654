"""The chance of a treatment given the covariates: a logistic regression, with as little shrinkage as it can bear."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.newton import maximise

# Shrinkage leaves confounding in, so the prior on a log odds ratio per standard deviation is as wide as this. It
# narrows only where there are fewer rows per column than the next, as a fit to noise would then make wild weights.
_WIDEST, _ROWS_PER_COLUMN = 1.0, 40
_TOLERANCE = 0.01
# So many rows fix a coefficient to about 0.02.
_ENOUGH_ROWS = 12_000


class _Logistic:
    def __init__(self, x: Array, is_treated: Array, weight: Array, beta: Array) -> None:
        log_odds = x @ beta
        chance = _chance(log_odds)
        self.beta = beta
        self.value = float(weight @ (is_treated * log_odds - np.logaddexp(0, log_odds)))
        self.score = x.T @ (weight * (is_treated - chance))
        scaled = x * np.sqrt(weight * chance * (1 - chance))[:, None]
        self.information = scaled.T @ scaled


def _chance(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


def propensities(treated: Array, weight: Array, kept: Sequence[Array], others: Sequence[Array]) -> Array:
    """Shape (levels, rows), as is `treated`. The `kept` columns always have the widest prior."""
    x = np.array([np.ones(len(weight)), *kept, *others]).T
    x[:, 1:] -= x[:, 1:].mean(axis=0)
    precision, zeros = np.full(x.shape[1], _WIDEST**-2), np.zeros(x.shape[1])
    precision[1 + len(kept) :] *= max(_ROWS_PER_COLUMN * len(others) / len(x), 1)
    precision[0] /= 100  # all but flat, and finite for a level that a sample misses
    rows = slice(None, None, -(-len(x) // _ENOUGH_ROWS))

    def chance(is_treated: Array) -> Array:
        evaluate = partial(_Logistic, np.ascontiguousarray(x[rows]), is_treated[rows], weight[rows])
        return _chance(x @ maximise(evaluate, evaluate(zeros), zeros, precision, _TOLERANCE).beta)

    return np.array([chance(is_treated) for is_treated in treated])
