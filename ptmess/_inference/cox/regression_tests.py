"""Tests on a Cox regression: of its terms, and of proportional hazards. Each gives a chi-square and its df."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import PartialLikelihood, score_variance
from ptmess._inference.cox.regression import UNSETTLED, Coefficients, Regression, independent_columns, regress

TRANSFORMS = ("km", "rank", "identity", "log")
ChiSquare = tuple[float, int]


def chi_square(values: Array, variance: Array, scale: Array) -> ChiSquare:
    """NaN if the variance is singular, as it is with fewer clusters than columns."""
    if not 0 < len(values) == len(independent_columns(variance, scale)):
        return np.nan, len(values)
    return float(values @ np.linalg.solve(variance, values)), len(values)


def wald(model: Coefficients, columns: Array) -> ChiSquare:
    """That these columns add nothing to the others, aliased ones included."""
    from scipy.linalg import null_space

    tested = np.isin(model.fitted, columns)
    beta, variance = model.beta[tested], model.variance[np.ix_(tested, tested)]
    if (shared := np.delete(model.aliases[tested], columns, axis=1)).any():
        # Only the contrasts that no other term can stand in for. They are found per standard error, free of units.
        unit = np.sqrt(np.abs(np.diag(model.model_variance)))[tested, None]
        shared = shared[:, shared.any(axis=0)] / unit
        contrasts = null_space((shared / np.linalg.norm(shared, axis=0)).T, rcond=1e-8) / unit
        beta, variance = beta @ contrasts, contrasts.T @ variance @ contrasts
    if not model.is_sound[tested].all():
        return np.nan, len(beta)
    return chi_square(beta, variance, np.diag(variance))


def likelihood_ratio(model: Regression, reduced: Regression) -> ChiSquare:
    """The likelihood has a limit even where a coefficient has none, so this test outlives Wald's."""
    df = len(model.fitted) - len(reduced.fitted)
    if not df or (model.flaws == UNSETTLED).any():
        return np.nan, df
    return max(2 * (model.likelihood.value - reduced.likelihood.value), 0), df


def without(model: Regression, columns: Array) -> Regression:
    """The model refitted without these columns. One that was aliased with them takes their place."""
    return regress(model.whole.only(np.delete(np.arange(len(model.flaws)), columns)))


class TimeTrend:
    """Grambsch and Therneau's score test of x * g(t) as further covariates, at the fitted coefficients."""

    def __init__(self, model: Regression, transform: str) -> None:
        self.model = model
        data = model.problem.data
        self.g = np.zeros(len(data.event_positions))
        self.g[data.case_time] = _transformed_times(model, transform)[data.cases]
        # A shift leaves the test as it is, and from 0 up g can serve as a weight.
        shifted = self.g - self.g.min()
        self._once, twice = (PartialLikelihood(data, model.beta, shifted**power) for power in (1, 2))
        self._projection = self._once.information @ model.model_variance
        self._score = self._once.score - self._projection @ model.likelihood.score
        self._variance = twice.information - self._projection @ self._once.information
        self._scale = np.diag(twice.information)

    @cached_property
    def _robust_variance(self) -> Array:
        problem = self.model.problem
        plain, with_time = (problem.score_residuals(x) for x in (self.model.likelihood, self._once))
        return score_variance(with_time - plain @ self._projection.T, problem.cluster)

    def test(self, columns: Array, *, robust: bool = False) -> ChiSquare:
        tested = np.isin(self.model.fitted, columns) & self.model.is_sound
        variance = self._robust_variance if robust else self._variance
        return chi_square(self._score[tested], variance[np.ix_(tested, tested)], self._scale[tested])


def _transformed_times(model: Regression, transform: str) -> Array:
    """Per row, g at its exit. As in R, g pools the strata and ignores the weights."""
    pooled = model.problem.pooled
    if transform == "km":
        unweighted = replace(pooled, status=pooled.status == 1, weight=np.ones(len(pooled.exit)))
        return 1 - unweighted.survival_before[pooled.exit]
    if transform == "rank":
        n_tied = np.bincount(pooled.exit)
        return (np.cumsum(n_tied) - (n_tied - 1) / 2)[pooled.exit]
    times = pooled.times[pooled.exit]
    return np.log(times, where=times > 0, out=np.zeros(len(times))) if transform == "log" else times
