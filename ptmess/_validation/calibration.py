"""Calibration at one horizon, after van Geloven et al. (BMJ 2022): regressions of responses on predictions."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._inference.estimate import Estimate
from ptmess._process.outcomes import Outcomes
from ptmess._validation.horizon import Horizon
from ptmess._validation.scored import ScoredEvent

_UNDEFINED = Estimate(np.nan, np.full(1, np.nan))
# Keeps the cloglog scale finite.
_EDGE = 1e-12
# Predictions that differ by less differ by rounding.
_DECIMALS = 12
# Harrell's quantiles for the knots, by the number of events that they need.
_KNOTS = {1000: (0.05, 0.275, 0.5, 0.725, 0.95), 100: (0.05, 0.35, 0.65, 0.95), 0: (0.1, 0.5, 0.9)}


@dataclass(frozen=True)
class Responses:
    """Among any subjects chosen by their covariates, the weighted mean of `value` estimates their incidence.

    `weight` sums to 1. `influence` turns an estimate's derivatives by the log weights into its influence per unit.
    """

    value: Array
    weight: Array
    influence: Callable[[Array], Array]

    def measure(self, estimate: float, direct: Array) -> Estimate:
        return Estimate(float(estimate), self.influence(direct), ddof=1)


def responses(scored: ScoredEvent, horizon: Horizon, time: float) -> Responses:
    """Pseudo-values where they are unbiased; otherwise the known outcomes, with inverse-probability weights.

    Pseudo-values need everyone to be followed from one start, and censoring that is alike for all.
    """
    outcomes = horizon.outcomes
    sets = outcomes.risk_sets
    if scored.is_staggered or scored.is_censoring_modelled or sets.enter.max() >= sets.exit.min():
        weight = divide(horizon.mass, horizon.mass.sum())
        return Responses(horizon.happened.astype(float), weight, lambda direct: horizon.measure(0, direct).influence)
    return Responses(pseudo_values(outcomes, time), outcomes.mass / outcomes.mass.sum(), outcomes.per_unit)


def pseudo_values(outcomes: Outcomes, time: float) -> Array:
    """Of the Aalen-Johansen estimate, by the infinitesimal jackknife, as R's survival::pseudo."""
    horizon = Horizon(replace(outcomes, cluster=None), time)
    incidence = horizon.mean(horizon.happened)
    return incidence.estimate + divide(incidence.influence, outcomes.mass / outcomes.mass.sum())


def observed_over_expected(y: Responses, predicted: Array) -> Estimate:
    observed, expected = dot(y.weight, y.value), dot(y.weight, predicted)
    if not (observed > 0 and expected > 0):
        return replace(_UNDEFINED, estimate=0.0 if expected > 0 else np.nan)
    ratio = observed / expected
    return y.measure(ratio, y.weight * (y.value - ratio * predicted) / expected)


def intercept(y: Responses, predicted: Array) -> Estimate:
    """a in cloglog(incidence) = a + cloglog(predicted)."""
    y = _where_uncertain(y, predicted)
    start = _cloglog(dot(y.weight, y.value)) - _cloglog(dot(y.weight, predicted))
    return _last_coefficient(y, np.ones((len(predicted), 1)), _cloglog(predicted), [start])


def slope(y: Responses, predicted: Array) -> Estimate:
    """b in cloglog(incidence) = a + b cloglog(predicted)."""
    y = _where_uncertain(y, predicted)
    if len(np.unique(predicted[y.weight > 0].round(_DECIMALS))) < 2:
        return _UNDEFINED
    x = _cloglog(predicted)
    design = np.column_stack([np.ones(len(x)), x - dot(y.weight, x)])
    return _last_coefficient(y, design, np.zeros(len(x)), [_cloglog(dot(y.weight, y.value)), 0])


def _where_uncertain(y: Responses, predicted: Array) -> Responses:
    """No intercept or positive slope moves a prediction of 0 or 1, so these say nothing of either."""
    weight = y.weight * ((predicted > 0) & (predicted < 1))
    return replace(y, weight=divide(weight, weight.sum()))


def _cloglog(probability: Array | float) -> Any:
    return np.log(-np.log1p(-np.clip(probability, _EDGE, 1 - _EDGE)))


def _last_coefficient(y: Responses, design: Array, offset: Array, start: list[float]) -> Estimate:
    """Least squares with a cloglog link, as geepack's geese fits it; undefined if there is no finite minimum."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if not _EDGE < dot(y.weight, y.value) < 1 - _EDGE:
        return _UNDEFINED
    used = y.weight > 0
    # statsmodels warns of the link, which is meant, and of failures to converge, which are tested for below.
    with warnings.catch_warnings(action="ignore"):
        family = families.Gaussian(families.links.CLogLog(), check_link=False)
        model = GLM(y.value[used], design[used], family, offset=offset[used], var_weights=y.weight[used])
        fit = model.fit(start_params=np.array(start), tol=1e-8, tol_criterion="params", scale=1.0)
        # Each subject's derivative of the mean by the coefficients.
        gradient = design * family.link.inverse_deriv(design @ fit.params + offset)[:, None]
        residual = y.value - family.link.inverse(design @ fit.params + offset)
    information = gradient.T @ (y.weight[:, None] * gradient)
    if not (fit.converged and np.isfinite(information).all() and np.linalg.cond(information) < 1 / _EDGE):
        return _UNDEFINED
    return y.measure(fit.params[-1], y.weight * residual * (gradient @ np.linalg.inv(information)[-1]))


@dataclass(frozen=True)
class SmoothCurve:
    """Incidence = predicted + a restricted cubic spline of predicted. `influence` is (coefficients, units)."""

    knots: Array
    coefficients: Array
    influence: Array

    @property
    def covariance(self) -> Array:
        n = self.influence.shape[1]
        return self.influence @ self.influence.T * n / max(n - 1, 1)

    def at(self, predicted: Array) -> tuple[Array, Array]:
        """The incidence and its standard error."""
        basis = _spline_basis(predicted, self.knots)
        variance = np.sum(basis @ self.covariance * basis, axis=1)
        return np.clip(predicted + basis @ self.coefficients, 0, 1), np.sqrt(np.maximum(variance, 0))

    def ici(self, y: Responses, predicted: Array) -> Estimate:
        """The integrated calibration index: the mean distance between the curve and the predictions."""
        incidence = self.at(predicted)[0]
        gap = incidence - predicted
        index = dot(y.weight, np.abs(gap))
        can_move = (incidence > 0) & (incidence < 1)
        gradient = (y.weight * np.sign(gap) * can_move) @ _spline_basis(predicted, self.knots)
        return y.measure(index, y.weight * (np.abs(gap) - index)) + Estimate(0.0, gradient @ self.influence)

    def least_real_share(self, critical: float) -> float:
        """A lower confidence limit for the share of the curve's distance from the diagonal that is not noise.

        Noise alone gives a positive ICI. Wald's statistic for the distance is a noncentral chi-square, and the root
        of its noncentrality is in proportion to the true distance.
        """
        from scipy.special import chndtr, chndtrinc, ndtr

        wald = self.coefficients @ np.linalg.pinv(self.covariance, hermitian=True) @ self.coefficients
        df, level = len(self.coefficients), ndtr(critical)
        return float(np.sqrt(chndtrinc(wald, df, level) / wald)) if chndtr(wald, df, 0) > level else 0.0


def smooth_curve(y: Responses, predicted: Array, n_events: int) -> SmoothCurve:
    """On the scale of a probability, the fit exists however few the events, and can follow the diagonal exactly."""
    from statsmodels.regression.linear_model import WLS

    knots = _knots(predicted, y.weight, n_events)
    basis = _spline_basis(predicted, knots)
    fit = WLS(y.value - predicted, basis, y.weight).fit()
    direct = fit.normalized_cov_params @ basis.T * (y.weight * fit.resid)
    return SmoothCurve(knots, fit.params, np.array([y.influence(x) for x in direct]))


def _knots(predicted: Array, weight: Array, n_events: int) -> Array:
    """With as few distinct predictions as knots, each is a knot, and the curve passes through each one's incidence."""
    levels = next(levels for least, levels in _KNOTS.items() if n_events >= least)
    values, weight = predicted[weight > 0].round(_DECIMALS), weight[weight > 0]
    distinct = np.unique(values)
    if len(distinct) <= len(levels):
        return distinct
    knots = np.unique(np.quantile(values, levels, weights=weight, method="inverted_cdf"))
    return knots if len(knots) > 1 else distinct[[0, -1]]


def _spline_basis(x: Array, knots: Array) -> Array:
    """(values, knots): natural splines that are 1 at one knot and 0 at the others, and straight beyond the ends."""
    from scipy.interpolate import CubicSpline

    if len(knots) == 1:
        return np.ones((len(x), 1))
    spline, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), np.clip(x, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]
