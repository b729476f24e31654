"""Non-negative weights for one event's members, from their out-of-sample predictions."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, dot
from ptmess._inference.cox.likelihood import ROUGH, CoxData
from ptmess._inference.newton import maximise
from ptmess._learners.likelihood import FoldLikelihood, split_folds, within_range
from ptmess._process.risk_sets import RiskSets

# A member's weight is mostly within 0.1 of its prior value. But in one study in twenty some members are far better than
# the others, and it is then free to move by 0.45.
_PRIOR_PRECISIONS, _PRIOR_CHANCES = np.array([100.0, 5.0]), np.array([0.95, 0.05])
# A step that promises less log-likelihood per case moves the scores by under 0.05, and its error is about the square.
_ENOUGH_PER_CASE = 0.001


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
    data = CoxData(sets, sets.status, members)
    evaluate = partial(FoldLikelihood, split_folds(data, fold, fold.max() + 1))

    def solve(weights: Array, curvature: Array, slope: Array) -> Array:
        return within_range(data, weights, _step(weights, curvature, slope))

    tolerance = ROUGH + _ENOUGH_PER_CASE * dot(sets.weight, sets.status)
    # The wider prior decides where the likelihood is expanded. Where the other's maximum is far off, it has no weight.
    widest = _PRIOR_PRECISIONS.min() / prior.share
    start = evaluate(within_range(data, 0 * prior.mean, prior.mean))
    near = maximise(evaluate, start, prior.mean, widest, tolerance, solve).likelihood
    weights = _averaged_maxima(near.beta, prior, near.score, near.information)
    without = np.array([_averaged_maxima(near.beta, prior, *others) for others in near.without_each()])
    return Blend(weights, np.einsum("im,im->i", members, without[fold]))


def _step(weights: Array, curvature: Array, slope: Array) -> Array:
    """Newton's step, to the maximum of the quadratic approximation among weights that are not negative."""
    from scipy.optimize import nnls

    root = np.linalg.cholesky(curvature)
    return nnls(root.T, np.linalg.solve(root, curvature @ weights + slope))[0] - weights


def _averaged_maxima(weights: Array, prior: WeightPrior, score: Array, information: Array) -> Array:
    """One step from `weights` under each precision, averaged by their evidence in Laplace's approximation."""
    maxima, log_evidence = [], np.log(_PRIOR_CHANCES)
    for k, precision in enumerate(_PRIOR_PRECISIONS[:, None] / prior.share):
        curvature = information + np.diag(precision)
        step = _step(weights, curvature, score - precision * (weights - prior.mean))
        maxima.append(weights + step)
        gain = score @ step - step @ information @ step / 2 - precision @ (maxima[k] - prior.mean) ** 2 / 2
        log_evidence[k] += gain + (np.log(precision).sum() - np.linalg.slogdet(curvature)[1]) / 2
    return np.average(maxima, axis=0, weights=np.exp(log_evidence - log_evidence.max()))
