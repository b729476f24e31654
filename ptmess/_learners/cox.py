"""The learner of method="cox": a plain linear Cox model per event."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._inference.cox.likelihood import CoxData, fit_cox
from ptmess._learners.one_hot import OneHot, learn_one_hot
from ptmess._learners.protocol import Learned
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._process.outcomes import Outcomes
from ptmess._stored import Stored, is_array, require
from ptmess._workers import Workers, one_blas_thread

# On standardised columns. The first only makes collinear ones, such as all of a factor's levels, solvable.
# The second keeps coefficients finite where there are too few cases to estimate them.
_SLIGHT_RIDGE, _RIDGE = 1e-3, 0.1
_CASES_PER_COLUMN = 2
# As the default of R's coxph.control, relative to a log-likelihood of a thousand.
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Cox:
    """Linear predictors: `coefficients` (outputs, columns) times the encoder's columns less their `centre`.

    `without` (folds, outputs, columns) has the coefficients fitted without each fold. A file does not keep them.
    """

    encoder: OneHot
    centre: Array
    coefficients: Array
    without: Array | None = None

    @property
    def held_out_by(self) -> str:
        return "cross-fitted"

    @property
    def shares(self) -> dict[str, Array]:
        return {}

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        centred = inputs - self.centre[:, None]
        if held_out is None:
            return np.einsum("km,mi->ki", self.coefficients, centred)
        assert self.without is not None
        scores = np.empty((len(self.coefficients), centred.shape[1]))
        for fold, coefficients in enumerate(self.without):
            inside = held_out.fold == fold
            scores[:, inside] = np.einsum("km,mi->ki", coefficients, centred[:, inside])
        return scores

    def store(self) -> Stored:
        return {"one_hot": self.encoder.store(), "centre": self.centre, "coefficients": self.coefficients}

    @classmethod
    def restore(cls, stored: Stored, n_levels: Array, n_outputs: int | None) -> "Cox":
        encoder = OneHot.restore(stored["one_hot"], n_levels)
        centre, coefficients = stored["centre"], stored["coefficients"]
        require(is_array(centre, float, encoder.n_columns) and np.isfinite(centre).all(), "coefficients")
        require(is_array(coefficients, float, n_outputs, len(centre)), "coefficients")
        require(np.isfinite(coefficients).all(), "coefficients")
        return cls(encoder, centre, coefficients)


class Standardised(NamedTuple):
    """The training rows `x` (rows, columns), less the columns' `centre` and over their `spread`."""

    x: Array
    centre: Array
    spread: Array


def standardise(encoder: OneHot, training: Training) -> Standardised:
    columns, weight = encoder.apply(training.covariates), training.cohort.weight
    centre = np.average(columns, axis=1, weights=weight)
    centred = columns.T - centre
    spread = np.sqrt(np.average(centred**2, axis=0, weights=weight))
    return Standardised(np.ascontiguousarray(divide(centred, spread)), centre, spread)


def fit_linear_cox(training: Training) -> Learned:
    encoder = learn_one_hot(training.covariates)
    x, centre, spread = standardise(encoder, training)

    def fit_one(task: tuple[Outcomes, Array]) -> Array:
        outcomes, is_kept = task
        return divide(estimate(CoxData(outcomes.risk_sets, outcomes.status, x), is_kept), spread)

    tasks = [(outcomes, is_kept) for is_kept in kept_rows(training) for outcomes in training.outcomes]
    with one_blas_thread():
        fits = np.reshape(training.workers.map(fit_one, tasks, "Cox models"), (-1, len(training.outcomes), len(centre)))
    return Learned(Cox(encoder, centre, fits[0], fits[1:]), None)


def kept_rows(training: Training) -> list[Array]:
    """Marks of all rows; then, if the training rows are to be scored, of those outside each fold."""
    fold = training.sampling.fold
    folds = range(training.sampling.n_folds * training.needs_held_out)
    return [np.ones(len(fold), bool), *(fold != k for k in folds)]


def has_enough_cases(data: CoxData) -> bool:
    return len(data.cases) >= _CASES_PER_COLUMN * data.x.shape[1]


def estimate(data: CoxData, is_kept: Array) -> Array:
    """The coefficients from the marked rows, with Efron's ties. The ridge is that of all rows, so folds mimic them."""
    n_columns = data.x.shape[1]
    ridge = _SLIGHT_RIDGE if has_enough_cases(data) else _RIDGE
    kept = replace(data, sets=replace(data.sets, weight=data.sets.weight * is_kept))
    if not len(kept.cases):
        return np.zeros(n_columns)
    return fit_cox(kept, np.zeros(n_columns), np.full(n_columns, ridge), _TOLERANCE).beta
