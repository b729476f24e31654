"""Non-negative weights for one event's members, from their out-of-sample predictions."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._estimates.cox import PartialLikelihood
from ptmess._history.risk_sets import RiskSets
from ptmess._members.ridge import fold_likelihoods

# The prior's precision: a weight is expected within about 0.1 of its prior value.
_PRIOR_PRECISION = 100.0
# Newton's method converges quadratically, so after a step this small the error is of the order of its square.
_SMALL_STEP = 0.05
# Guards only: the problem is concave, and the prior is near.
_MOST_STEPS, _MOST_HALVINGS = 20, 8


class Blend(NamedTuple):
    """A weight per member, and a cross-fitted score per row."""

    weights: Array
    scores: Array


def blend(members: Array, prior: Array, sets: RiskSets, fold: Array) -> Blend:
    """The weights that maximise Cox's partial likelihood, pulled toward `prior`; and the blend, cross-fitted.

    `members` is (rows, members). Each fold is a stratum, as its scores come from models of its own. Weights judged on
    the rows that chose them flatter the model, so each fold is blended with those that the other folds choose: one
    Newton step from the overall ones.
    """
    n_folds = fold.max() + 1

    def log_posterior(likelihoods: list[PartialLikelihood], at: Array) -> float:
        return sum(x.value for x in likelihoods) - _PRIOR_PRECISION * np.sum((at - prior) ** 2) / 2

    weights, folds = prior, fold_likelihoods(sets, members, fold, n_folds, prior)
    for _ in range(_MOST_STEPS):
        start, before = weights, log_posterior(folds, weights)
        scores, informations = np.array([x.score for x in folds]), np.array([x.information for x in folds])
        weights = _newton_step(start, prior, scores.sum(axis=0), informations.sum(axis=0))
        if np.abs(weights - start).sum() < _SMALL_STEP:
            break
        for _ in range(_MOST_HALVINGS):
            folds = [PartialLikelihood(x.data, weights) for x in folds]
            if log_posterior(folds, weights) >= before:
                break
            weights = (start + weights) / 2

    others = zip(scores.sum(axis=0) - scores, informations.sum(axis=0) - informations, strict=True)
    without = np.array([_newton_step(start, prior, score, information) for score, information in others])
    return Blend(weights, np.einsum("im,im->i", members, without[fold]))


def _newton_step(weights: Array, prior: Array, score: Array, information: Array) -> Array:
    """The non-negative maximum of the quadratic approximation."""
    from scipy.optimize import nnls

    precision = information + _PRIOR_PRECISION * np.eye(len(prior))
    target = precision @ weights + score + _PRIOR_PRECISION * (prior - weights)
    root = np.linalg.cholesky(precision)
    return nnls(root.T, np.linalg.solve(root, target))[0]
