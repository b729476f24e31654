"""Non-negative weights for one event's members, from their out-of-sample predictions."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array

# The prior's precision: a weight is expected within about 0.18 of its prior value.
_PRIOR_PRECISION = 30.0
# Newton's method converges quadratically, so after a step this small the error is of the order of its square.
_SMALL_STEP = 0.02
# A guard only: the problem is concave, and the prior is near.
_MOST_STEPS = 20


class Blend(NamedTuple):
    """A weight per member, and a cross-fitted score per row."""

    weights: Array
    scores: Array


class _Fold(NamedTuple):
    """One fold's rows. `design` is a row of ones, for the intercept, above the members' scores."""

    rows: Array
    design: Array
    observed: Array
    expected: Array

    def scores(self, weights: Array) -> Array:
        return np.einsum("m,mi", weights, self.design[1:])


def blend(members: Array, prior: Array, counts: Array, fold: Array) -> Blend:
    """The weights that maximise the Poisson likelihood, pulled toward `prior`; and the blend, cross-fitted.

    `members` is (members, rows), and `counts` (rows,). Weights judged on the rows that chose them flatter the
    model, so each fold is blended with those that the other folds choose: one Newton step from the overall ones.
    """
    observed, expected = counts["observed"].astype(float), counts["expected"].astype(float)
    if observed.sum() <= 0:
        return Blend(prior, np.einsum("m,mi", prior, members))
    folds = []
    for k in range(fold.max() + 1):
        rows = np.flatnonzero(fold == k)
        design = np.vstack([np.ones(len(rows)), members[:, rows]])
        folds.append(_Fold(rows, design, observed[rows], expected[rows]))

    weights = prior
    for _ in range(_MOST_STEPS):
        start = weights
        gradients, informations = _derivatives(folds, start)
        gradient, information = gradients.sum(axis=0), informations.sum(axis=0)
        step = _newton_step(start, prior, gradient, information) - start
        length = np.abs(step).sum()
        # The quadratic approximation is trusted no further than a length of 1.
        weights = start + step / max(length, 1)
        if length < _SMALL_STEP:
            break

    scores = np.empty(len(fold))
    for k, left_out in enumerate(folds):
        without = _newton_step(start, prior, gradient - gradients[k], information - informations[k])
        scores[left_out.rows] = left_out.scores(without)
    return Blend(weights, scores)


def _derivatives(folds: list[_Fold], weights: Array) -> tuple[Array, Array]:
    """Each fold's gradient and information, at these weights and the best intercept for them."""
    means = [fold.expected * np.exp(fold.scores(weights)) for fold in folds]
    baseline = sum(fold.observed.sum() for fold in folds) / sum(mean.sum() for mean in means)
    gradients, informations = [], []
    for fold, mean in zip(folds, means, strict=True):
        gradients.append(np.einsum("mi,i", fold.design, fold.observed - baseline * mean))
        informations.append(baseline * ((fold.design * mean) @ fold.design.T))
    return np.array(gradients), np.array(informations)


def _newton_step(weights: Array, prior: Array, gradient: Array, information: Array) -> Array:
    """The non-negative maximum of the quadratic approximation, with the intercept (position 0) profiled out."""
    from scipy.optimize import nnls

    # The other folds may hold no expected events at all.
    on_intercept = information[1:, 0] / (information[0, 0] + 1e-12)
    profile_information = information[1:, 1:] - np.outer(on_intercept, information[0, 1:])
    profile_gradient = gradient[1:] - on_intercept * gradient[0]
    precision = profile_information + _PRIOR_PRECISION * np.eye(len(prior))
    target = precision @ weights + profile_gradient + _PRIOR_PRECISION * (prior - weights)
    root = np.linalg.cholesky(precision)
    return nnls(root.T, np.linalg.solve(root, target))[0]
