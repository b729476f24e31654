"""Cox regression for inference: no prior, full convergence, and no number for what the data cannot estimate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, take
from ptmess._estimates.cox import CoxData, PartialLikelihood, fit_cox, score_variance
from ptmess._estimates.fine_gray import Subdistribution
from ptmess._history.outcomes import Outcomes
from ptmess._history.risk_sets import RiskSets

ALIASED, INFINITE, UNSETTLED = "aliased", "infinite", "unsettled"
# The square of such a risk is still a float.
_LARGEST_LOG_RISK = 300
# Of the log-likelihood: ten times finer than R's, and well above the rounding of its sum.
_TOLERANCE = 1e-10
# A column is aliased if the earlier ones leave it less than this share of its information. Rounding leaves 1e-13.
_ALIASED_SHARE = 1e-10
# Too little precision to move an estimate, but enough to solve for a step while a coefficient runs off.
_RIDGE = 1e-14
# On the way to infinity, each step moves log risks by about 1 and multiplies the variance by e. At a maximum, neither.
_STILL_MOVING, _STILL_GROWING = 1e-3, 1.5
# Where Newton's method fails, a coefficient with this log hazard ratio per standard deviation is the cause.
_RUNAWAY = 10


@dataclass(frozen=True)
class Problem:
    """One model's rows. The strata of `data` lie end to end in time; `pooled` has them on one clock."""

    data: CoxData
    pooled: RiskSets
    cluster: Array | None
    is_robust: bool
    subdistribution: Subdistribution | None

    def only(self, columns: Array) -> "Problem":
        return replace(self, data=replace(self.data, x=np.ascontiguousarray(self.data.x[:, columns])))

    def score_residuals(self, likelihood: PartialLikelihood) -> Array:
        if self.subdistribution:
            return self.subdistribution.score_residuals(likelihood)
        return likelihood.score_residuals()


def make_problem(
    outcomes: Outcomes, columns: Array, stratum: Array | None, offset: Array | None, *, efron: bool, fine_gray: bool
) -> Problem:
    """`columns` is (covariates, rows), and no outcome is missing."""
    order = np.argsort(outcomes.risk_sets.exit)
    pooled = outcomes.risk_sets.take(order)
    stratum = take(stratum, order)
    sets, position_stratum = _end_to_end(pooled, stratum)
    x = np.ascontiguousarray(_centred(columns[:, order], stratum).T)
    shift = 0.0 if offset is None else _centred(offset[None, order], stratum)[0]
    subdistribution = Subdistribution(sets, position_stratum) if fine_gray else None
    lingering = subdistribution.lingering if subdistribution else None
    data = CoxData(sets, sets.status == 1, x, shift, efron, lingering, _LARGEST_LOG_RISK)
    return Problem(
        data, pooled, take(outcomes.cluster, order), outcomes.needs_robust_variance or fine_gray, subdistribution
    )


def _end_to_end(sets: RiskSets, stratum: Array | None) -> tuple[RiskSets, Array]:
    """Risk sets in which each stratum has positions of its own, and each position's stratum."""
    if stratum is None:
        return sets, np.zeros(len(sets.times), np.intp)
    first = stratum.astype(np.int64) * len(sets.times)
    keys = np.unique(first + sets.exit)
    enter, leave = (np.searchsorted(keys, first + at, side="right") for at in (sets.enter, sets.exit))
    position_stratum, position = np.divmod(np.insert(keys, 0, first.min()), len(sets.times))
    return RiskSets(sets.times[position], enter, leave, sets.status, sets.weight), position_stratum


def _centred(columns: Array, stratum: Array | None) -> Array:
    """A shift within a stratum changes no estimate, and keeps the risks near 1."""
    if stratum is None:
        return columns - columns.mean(axis=1, keepdims=True)
    size = np.bincount(stratum)
    return np.array([x - divide(np.bincount(stratum, x), size)[stratum] for x in columns]).reshape(columns.shape)


@dataclass(frozen=True)
class Regression:
    """`fitted` lists the columns that are not aliased, which are those of `problem`, `beta` and the variances.

    `flaws` has, for each column as given, the reason why it has no estimate, or "".
    """

    problem: Problem
    fitted: Array
    beta: Array
    likelihood: PartialLikelihood
    model_variance: Array
    flaws: Array

    @cached_property
    def variance(self) -> Array:
        if not (self.problem.is_robust and len(self.beta)):
            return self.model_variance
        middle = score_variance(self.problem.score_residuals(self.likelihood), self.problem.cluster)
        return self.model_variance @ middle @ self.model_variance

    @property
    def is_sound(self) -> Array:
        """Per fitted column, whether it has an estimate."""
        return self.flaws[self.fitted] == ""

    def per_column(self, values: Array) -> Array:
        """Values of the fitted columns, laid out over all columns, with NaN for those without an estimate."""
        result = np.full(len(self.flaws), np.nan)
        result[self.fitted[self.is_sound]] = values[self.is_sound]
        return result


def regress(problem: Problem) -> Regression:
    n_columns = problem.data.x.shape[1]
    null = PartialLikelihood(problem.data, np.zeros(n_columns))
    fitted = independent_columns(null.information, np.einsum("i,im,im->m", null.expected, *[problem.data.x] * 2))
    flaws = np.full(n_columns, ALIASED, object)
    problem = problem if len(fitted) == n_columns else problem.only(fitted)
    information = np.diag(null.information)[fitted]
    ridge = _RIDGE * information
    fit = fit_cox(problem.data, np.zeros(len(fitted)), ridge, _TOLERANCE * max(abs(null.value), 1))
    final = PartialLikelihood(problem.data, fit.coefficients)
    variance = np.linalg.inv(final.information + np.diag(ridge))
    spread = np.sqrt(information / (null.case_weight.sum() or 1))
    is_moving = np.abs(variance @ final.score) * spread > _STILL_MOVING
    is_growing = ~(np.diag(variance) < _STILL_GROWING * np.diag(fit.variance)) | (np.diag(variance) <= 0)
    if fit.converged:
        flaws[fitted] = np.select([is_moving, is_growing], [INFINITE, UNSETTLED], "")
    else:
        flaws[fitted] = np.where(np.abs(fit.coefficients) * spread > _RUNAWAY, INFINITE, UNSETTLED)
    return Regression(problem, fitted, fit.coefficients, final, variance, flaws)


def independent_columns(matrix: Array, scale: Array) -> Array:
    """The columns of a variance matrix that earlier ones do not determine. As in R, the later of two gives way."""
    left, kept = matrix.copy(), []
    for j in range(len(matrix)):
        if left[j, j] > _ALIASED_SHARE * scale[j] > 0:
            kept.append(j)
            left[j + 1 :, j + 1 :] -= np.outer(left[j + 1 :, j], left[j, j + 1 :] / left[j, j])
    return np.array(kept, np.intp)
