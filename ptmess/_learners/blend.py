"""Non-negative weights for one event's members, from their out-of-sample predictions."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import PartialLikelihood
from ptmess._learners.members.ridge import fold_likelihoods
from ptmess._process.risk_sets import RiskSets

# A member's weight is mostly within 0.1 of its prior value. But in one study in twenty some members are far better than
# the others, and it is then free to move by 0.45.
_PRIOR_PRECISIONS, _PRIOR_CHANCES = np.array([100.0, 5.0]), np.array([0.95, 0.05])
# Newton's method converges quadratically, so after a step this small the error is of the order of its square.
_SMALL_STEP = 0.05
# Guards only: the problem is concave, and the prior is near.
_MOST_STEPS, _MOST_HALVINGS = 20, 8


class WeightPrior(NamedTuple):
    """Per score: the weight that it is pulled toward, and its share of its member's prior variance."""

    mean: Array
    share: Array


class Blend(NamedTuple):
    """A weight per member, and a cross-fitted score per row."""

    weights: Array
    scores: Array


def blend(members: Array, prior: WeightPrior, sets: RiskSets, fold: Array) -> Blend:
    """The weights that maximise Cox's partial likelihood, pulled toward `prior`; and the blend, cross-fitted.

    `members` is (rows, members). Each fold is a stratum, as its scores come from models of its own. Weights judged on
    the rows that chose them flatter the model, so each fold is blended with those that the other folds choose: one
    Newton step from the overall ones.
    """
    weights = prior.mean
    folds = fold_likelihoods(sets, members, fold, fold.max() + 1, weights)
    for _ in range(_MOST_STEPS):
        start = weights
        scores, informations = np.array([x.score for x in folds]), np.array([x.information for x in folds])
        score = scores.sum(axis=0)
        weights = _newton_step(start, prior, score, informations.sum(axis=0))
        if np.abs(weights - start).sum() < _SMALL_STEP:
            break
        before = sum(x.value for x in folds)
        for _ in range(_MOST_HALVINGS):
            folds = [PartialLikelihood(x.data, weights) for x in folds]
            # A step that goes with the likelihood's slope and still loses has overshot.
            if sum(x.value for x in folds) >= before or score @ (weights - start) <= 0:
                break
            weights = (start + weights) / 2

    others = zip(scores.sum(axis=0) - scores, informations.sum(axis=0) - informations, strict=True)
    without = np.array([_newton_step(start, prior, score, information) for score, information in others])
    return Blend(weights, np.einsum("im,im->i", members, without[fold]))


def _newton_step(weights: Array, prior: WeightPrior, score: Array, information: Array) -> Array:
    """The non-negative maxima of the quadratic approximation under each precision, averaged by their evidence."""
    from scipy.optimize import nnls

    maxima, log_evidence = [], np.log(_PRIOR_CHANCES)
    for k, precision in enumerate(_PRIOR_PRECISIONS[:, None] / prior.share):
        curvature = information + np.diag(precision)
        root = np.linalg.cholesky(curvature)
        target = curvature @ weights + score + precision * (prior.mean - weights)
        maxima.append(nnls(root.T, np.linalg.solve(root, target))[0])
        step = maxima[k] - weights
        gain = score @ step - step @ information @ step / 2 - precision @ (maxima[k] - prior.mean) ** 2 / 2
        log_evidence[k] += gain + np.log(np.sqrt(precision) / np.diag(root)).sum()
    return np.average(maxima, axis=0, weights=np.exp(log_evidence - log_evidence.max()))
