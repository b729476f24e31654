"""The member for smooth interactions: a Gaussian process per event, as ridge Cox on radial basis functions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled_in_place
from ptmess._exponential import growth
from ptmess._learners.members.columns import Columns, make_columns, whitening
from ptmess._learners.members.ridge import fit_ridge
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._stored import Stored, is_array, require
from ptmess._workers import blocks

# More knots add time with their square, and nothing to the accuracy of so wide a kernel.
_N_KNOTS = 64
# The kernel's width, where the scaled columns have a total variance of 1.
_WIDTH = 2.0
# A covariate is scaled by the root of its linear effect plus this, so that one with no trend can still interact.
_LEAST_EFFECT = 0.05
# Among more columns all rows are about equally far apart, and the process is no more than the linear member.
_MOST_COLUMNS = 100
# The kernel of a block of rows stays in the processor's cache.
_ROWS_PER_BLOCK = 1024


@dataclass(frozen=True)
class Surface:
    """One event's log hazard ratio: the kernel between a row, times `scale`, and the `knots`, less its `mean`.

    coefficients[0] weighs that for new rows, and the other rows are for each fold left out.
    """

    scale: Array
    knots: Array
    mean: Array
    coefficients: Array

    def predict(self, x: Array, rows: Array, held_out: Sampling | None) -> Array:
        kernel = _kernel(x * self.scale, self.knots) - self.mean
        if held_out is None:
            return np.einsum("ik,k->i", kernel, self.coefficients[0])
        per_model = np.einsum("ik,mk->im", kernel, self.coefficients[1:])
        return np.take_along_axis(per_model, held_out.models_without(rows).T, axis=1).mean(axis=1)


@dataclass(frozen=True)
class GaussianProcess:
    columns: Columns
    surfaces: tuple[Surface, ...]
    held_out_by = "cross-fitted"

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        if len(training.columns) > _MOST_COLUMNS:
            return None
        columns, events = make_columns(training.binned, normal_scores=True), range(len(training.outcomes))
        x = columns.apply(training.binned.codes, training.sample)
        surfaces = training.workers.map(lambda k: _fit_surface(training, k, x), events, "Gaussian process")
        return cls(columns, tuple(surfaces))

    def weighted(self, weights: Array) -> Self:
        pairs = zip(self.surfaces, weights[:, 0], strict=True)
        return replace(self, surfaces=tuple(replace(x, coefficients=x.coefficients * weight) for x, weight in pairs))

    def predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        scores = np.zeros((len(rows), len(self.surfaces)))
        for block in blocks(len(rows), _ROWS_PER_BLOCK):
            x = self.columns.apply(codes, rows[block])
            for k, surface in enumerate(self.surfaces):
                if surface.coefficients.any():
                    scores[block, k] = surface.predict(x, rows[block], held_out)
        return scores

    def store(self) -> Stored:
        surfaces = [
            {"scale": x.scale, "knots": x.knots, "mean": x.mean, "coefficients": x.coefficients[:1]}
            for x in self.surfaces
        ]
        return {"columns": self.columns.store(), "surfaces": surfaces}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_events: int) -> Self:
        columns = Columns.restore(stored["columns"], n_codes)
        surfaces = tuple(Surface(x["scale"], x["knots"], x["mean"], x["coefficients"]) for x in stored["surfaces"])
        require(len(surfaces) == n_events, "surfaces")
        for x in surfaces:
            require(is_array(x.scale, float, len(columns)) and is_array(x.knots, float, None, len(columns)), "knots")
            require(is_array(x.mean, float, len(x.knots)) and is_array(x.coefficients, float, 1, len(x.knots)), "knots")
        return cls(columns, surfaces)


def _kernel(points: Array, knots: Array) -> Array:
    """Shape (points, knots). Unlike a matrix product, it rounds a row alike whatever rows come with it."""
    kernel = np.zeros((len(points), len(knots)))
    _fill_kernel(points, np.ascontiguousarray(knots.T), kernel)
    return kernel


@compiled_in_place
def _fill_kernel(points: Array, knots: Array, kernel: Array) -> None:
    for i in range(len(points)):
        for m in range(points.shape[1]):
            value = points[i, m]
            for k in range(knots.shape[1]):
                kernel[i, k] += (value - knots[m, k]) ** 2
        for k in range(knots.shape[1]):
            kernel[i, k] = 1 / growth(kernel[i, k] * (0.5 / _WIDTH**2))


def _fit_surface(training: Training, k: int, x: Array) -> Surface:
    """Nyström's approximation: the kernel to the knots, whitened, has independent coefficients."""
    source, variance = training.columns.source, x.var(axis=0)
    effect = np.sqrt(np.bincount(source, training.ridges[k].overall ** 2 * variance))[source]
    scale = np.sqrt(effect + _LEAST_EFFECT)
    scale /= np.sqrt(scale**2 @ variance) or 1
    points = x * scale
    knots = _spread_out(points)
    whiten = whitening(_kernel(knots, knots))
    kernel = _kernel(points, knots)
    mean = kernel.mean(axis=0)
    ridge = fit_ridge(training.sample_sets(k), (kernel - mean) @ whiten, training.sample, training.sampling)
    return Surface(scale, knots, mean, np.vstack(ridge) @ whiten.T)


def _spread_out(points: Array) -> Array:
    """Distinct rows, evenly spaced along one direction: chosen without the outcomes, and without chance."""
    # With irrational steps, no two combinations of levels fall on one place.
    direction = np.sin(np.arange(1, points.shape[1] + 1) ** 2)
    distinct = np.unique(np.einsum("im,m->i", points, direction), return_index=True)[1]
    return points[distinct[np.linspace(0, len(distinct) - 1, min(_N_KNOTS, len(distinct))).astype(np.intp)]]
