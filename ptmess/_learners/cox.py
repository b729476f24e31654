"""The learner of method="cox": R's Cox model for each event."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, take
from ptmess._data.design.covariates import Covariates
from ptmess._inference.cox.likelihood import fit_cox
from ptmess._inference.cox.regression import ALIASED, make_problem, regress
from ptmess._learners.one_hot import OneHot, learn_one_hot
from ptmess._learners.protocol import Learned
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Outcomes
from ptmess._stored import Stored, is_array, require
from ptmess._workers import Workers, one_blas_thread

# On standardised columns. It keeps the coefficients finite where the data alone cannot.
_RIDGE = 0.1
# A transition with fewer cases per column takes the coefficients of its event.
_CASES_PER_COLUMN = 2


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

    @property
    def all_fits(self) -> Array:
        assert self.without is not None
        return np.concatenate([self.coefficients[None], self.without])

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        centred = inputs - self.centre[:, None]
        if held_out is None:
            return np.einsum("km,mi->ki", self.coefficients, centred)
        scores = np.empty((len(self.coefficients), centred.shape[1]))
        for fold, coefficients in enumerate(self.all_fits[1:]):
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


class CoxRows:
    """The training rows of Cox models. `covariates` has R's columns, then any offset, then any stratum.

    With `fold`, each model is also fitted without each fold. Unless it `may_shrink`, an infinite coefficient stays as
    large as the last step left it, as in R.
    """

    def __init__(
        self, covariates: Covariates, cohort: Cohort, fold: Array | None, *, efron: bool = True, may_shrink: bool = True
    ) -> None:
        self.covariates, self.cohort, self.efron, self.may_shrink = covariates, cohort, efron, may_shrink
        values, self.stratum = covariates.values.copy(), None
        if covariates.n_levels.any():
            # Those without a stratum make one of their own. A constant covariate gets no column.
            self.stratum, values[-1] = np.nan_to_num(values[-1], nan=-1).astype(np.intp) + 1, 0
        is_known = ~np.isnan(values)
        means = np.nansum(values, axis=1) / np.maximum(is_known.sum(axis=1), 1)
        self.encoder = replace(learn_one_hot(Covariates(values, covariates.n_levels)), medians=means)
        self.x = self.encoder.apply(covariates)
        self._fixed = np.zeros(len(self.x))
        if cohort.offset is not None:
            offset = len(values) - 1 - (self.stratum is not None)
            self._fixed[self.encoder.starts[offset] : self.encoder.stops[offset]][:1] = 1
        self.kept = [np.ones(len(cohort), bool), *([] if fold is None else (fold != k for k in range(fold.max() + 1)))]

    @property
    def enough_cases(self) -> int:
        return _CASES_PER_COLUMN * len(self.x)

    def estimates(self, outcomes: Outcomes, row: Array) -> Array:
        """Shape (fits, columns): from all outcomes, and without each fold. `row` has each outcome's row."""
        kept = (np.flatnonzero(outcomes.known & is_kept[row]) for is_kept in self.kept)
        return np.array([self._estimate(outcomes.take(own), row[own]) for own in kept])

    def _estimate(self, outcomes: Outcomes, row: Array) -> Array:
        """R's estimate, with 0 for an aliased column; or a ridge estimate, if there is no finite one."""
        beta, free, x = self._fixed.copy(), np.flatnonzero(self._fixed == 0), self.x[:, row]
        if not (outcomes.status.any() and len(free)):
            return beta
        offset = self._fixed @ x if self._fixed.any() else None
        problem = make_problem(outcomes, x[free], take(self.stratum, row), offset, efron=self.efron, fine_gray=False)
        if np.count_nonzero(outcomes.status) > len(free) or not self.may_shrink:
            model = regress(problem)
            if np.isin(model.flaws, ["", ALIASED]).all() or not self.may_shrink:
                beta[free[model.fitted]] = model.beta
                return beta
        precision = _RIDGE * self.x[free].var(axis=1)
        beta[free] = fit_cox(problem.data, np.zeros(len(free)), precision + (precision == 0), 1e-6).beta
        return beta

    def fit(self, workers: Workers) -> Cox:
        every = np.arange(len(self.cohort))
        with one_blas_thread():
            fits = workers.map(lambda x: self.estimates(x, every), list(self.cohort.events.values()), "Cox models")
        first, *without = np.stack(fits, axis=1)
        centre = np.average(self.x, axis=1, weights=self.cohort.weight)
        return Cox(self.encoder, centre, first, np.reshape(without, (-1, *first.shape)))


def fit_linear_cox(training: Training) -> Learned:
    fold = training.sampling.fold if training.needs_held_out else None
    return Learned(CoxRows(training.covariates, training.cohort, fold).fit(training.workers), None)


def cox_notes(cohort: Cohort) -> list[str]:
    return ["The C of cox ranks by its linear predictor, which leaves out the strata."] * (cohort.stratum is not None)
