"""Non-negative weights for one event's members, from their out-of-sample predictions."""

import numpy as np

from ptmess._arrays import Array

# The prior's precision: a weight is expected within about 0.18 of its prior value.
_PULL = 30.0
_MOST_STEPS = 20


def blend(members: Array, prior: Array, amounts: Array, fold: Array) -> tuple[Array, Array]:
    """The weights that maximise the Poisson likelihood, pulled toward `prior`; and the blend, cross-fitted.

    `members` is (members, rows), and `amounts` (rows, 2). Weights judged on the rows that chose them flatter the
    model, so each fold is blended with those that the other folds choose: one Newton step from the overall ones.
    """
    observed, expected = amounts.T.astype(float)
    if observed.sum() <= 0:
        return prior, np.einsum("m,mi", prior, members)
    folds = [np.flatnonzero(fold == k) for k in range(fold.max() + 1)]
    parts = [(np.vstack([np.ones(len(rows)), members[:, rows]]), observed[rows], expected[rows]) for rows in folds]
    weights = prior
    for _ in range(_MOST_STEPS):
        scores = [np.einsum("m,mi", weights, x[1:]) for x, _, _ in parts]
        fitted = [e * np.exp(score) for (_, _, e), score in zip(parts, scores, strict=True)]
        level = observed.sum() / sum(f.sum() for f in fitted)
        slopes = np.array([np.einsum("mi,i", x, o - level * f) for (x, o, _), f in zip(parts, fitted, strict=True)])
        curvatures = level * np.array([(x * f) @ x.T for (x, _, _), f in zip(parts, fitted, strict=True)])
        start, step = weights, _newton_step(weights, prior, slopes.sum(axis=0), curvatures.sum(axis=0)) - weights
        size = np.abs(step).sum()
        weights = weights + step / max(size, 1)
        if size < 0.02:
            break
    blended = np.empty(len(fold))
    for rows, (x, _, _), slope, curvature in zip(folds, parts, slopes, curvatures, strict=True):
        without = _newton_step(start, prior, slopes.sum(axis=0) - slope, curvatures.sum(axis=0) - curvature)
        blended[rows] = np.einsum("m,mi", without, x[1:])
    return weights, blended


def _newton_step(weights: Array, prior: Array, slope: Array, curvature: Array) -> Array:
    """The non-negative maximum of the quadratic approximation. Position 0 is a free intercept."""
    from scipy.optimize import nnls

    follows = curvature[1:, 0] / (curvature[0, 0] + 1e-12)
    matrix = curvature[1:, 1:] - np.outer(follows, curvature[0, 1:]) + _PULL * np.eye(len(prior))
    target = matrix @ weights + slope[1:] - follows * slope[0] + _PULL * (prior - weights)
    root = np.linalg.cholesky(matrix)
    return nnls(root.T, np.linalg.solve(root, target))[0]
