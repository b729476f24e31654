"""Cox regression with Breslow ties and a normal prior, on risk sets."""

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._history.risk_sets import RiskSets

_MOST_STEPS = 40
# A step that promises less log-likelihood than this is the last.
_ENOUGH = 0.05


def relative_risk(log_risk: Array) -> Array:
    return np.exp(np.clip(log_risk, -30, 30))


def breslow(sets: RiskSets, happened: Array, log_risk: Array) -> Array:
    """The steps of the baseline hazard of the events marked in `happened`."""
    return divide(sets.at_exit(sets.weight * happened), sets.over_risk_set(sets.weight * relative_risk(log_risk)))


def fit_cox(sets: RiskSets, happened: Array, x: Array, prior_mean: Array, prior_precision: Array) -> Array:
    """The posterior mode of the coefficients of `x`, which is (covariates, rows)."""
    cases = sets.weight * happened
    per_time = sets.at_exit(cases)
    at = np.flatnonzero(per_time)
    n_events, case_total = per_time[at], np.einsum("mi,i", x, cases)
    beta, step, best = prior_mean, np.zeros(len(x)), -np.inf
    for _ in range(_MOST_STEPS):
        risk = sets.weight * relative_risk(np.einsum("m,mi", beta, x))
        at_risk = np.maximum(sets.over_risk_set(risk)[at], 1e-300)
        fit = case_total @ beta - dot(n_events, np.log(at_risk)) - prior_precision @ (beta - prior_mean) ** 2 / 2
        if fit < best:
            step = step / 2
            beta = beta - step
            continue
        best = fit
        means = np.array([sets.over_risk_set(risk * values)[at] for values in x]) / at_risk
        per_time[at] = n_events / at_risk
        slope = case_total - np.einsum("mt,t", means, n_events) - prior_precision * (beta - prior_mean)
        curvature = (x * (risk * sets.over_follow_up(per_time))) @ x.T - (means * n_events) @ means.T
        step = np.linalg.solve(curvature + np.diag(prior_precision), slope)
        beta = beta + step
        if step @ slope < 2 * _ENOUGH:
            break
    return beta


def calibrated(sets: RiskSets, happened: Array, log_risk: Array) -> Array:
    """An estimate of the log hazard ratio, times the slope that Cox regression finds for it."""
    return log_risk * fit_cox(sets, happened, log_risk[None], np.ones(1), np.full(1, 4.0))
