"""Ridge Cox regression whose penalty comes from the evidence, with a fit for each fold left out."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood
from ptmess._inference.newton import maximise
from ptmess._learners.likelihood import FoldLikelihood, newton_step, split_folds
from ptmess._learners.sampling import Sampling
from ptmess._process.risk_sets import RiskSets

# The standard deviation of the true log hazard ratios is log-normal: 0.5, give or take a factor of 2.
_TYPICAL_SPREAD, _LOG_UNCERTAINTY = 0.5, 0.7
_SPREADS = np.geomspace(0.003, 30, 60)
# A step that promises less log-likelihood than this is the last. The steps for the folds then follow it.
_ENOUGH = 0.5
# The evidence at 0 understates a strong signal, so the penalty is chosen again at the maximum. Any penalty gives a
# valid fit, and a further choice would only sharpen a signal that all but decides the time.
_PENALTY_CHOICES = 3


class Ridge(NamedTuple):
    """The coefficients from all rows, and those without each fold (folds, columns), one Newton step away."""

    overall: Array
    without: Array


def fit_ridge(sets: RiskSets, x: Array, rows: Array, sampling: Sampling) -> Ridge:
    """From these `rows` alone, whose centred values are `x` (rows, columns). All coefficients have one normal prior."""
    sets, n_folds = sets.take(rows), sampling.n_folds
    data, zero = CoxData(sets, sets.status, x), np.zeros(x.shape[1])
    total_variance = np.einsum("im,im", x, x) / max(len(x), 1)
    if not len(data.cases) or not total_variance:
        return Ridge(zero, np.tile(zero, (n_folds * len(sampling.repeats), 1)))
    evaluate = partial(PartialLikelihood, data)
    likelihood = evaluate(zero)
    for _ in range(_PENALTY_CHOICES):
        precision = np.full(len(zero), _best_precision(likelihood, total_variance))
        fit = maximise(evaluate, likelihood, zero, precision, _ENOUGH, partial(newton_step, data))
        if fit.likelihood is likelihood:
            break
        likelihood = fit.likelihood
    without = [
        fit.beta + newton_step(data, fit.beta, information + np.diag(precision), score - precision * fit.beta)
        for fold in sampling.repeats
        for score, information in FoldLikelihood(split_folds(data, fold[rows], n_folds), fit.beta).without_each()
    ]
    return Ridge(fit.beta, np.array(without))


def _best_precision(likelihood: PartialLikelihood, total_variance: float) -> float:
    """The prior's precision at the posterior mean of its log, under the likelihood's quadratic approximation."""
    information, axes = np.linalg.eigh(likelihood.information)
    information = information.clip(min=0)
    evidence = axes.T @ (likelihood.score + likelihood.information @ likelihood.beta)
    variances = _SPREADS[:, None] ** 2 / total_variance
    log_marginal = evidence**2 * variances / (1 + information * variances) - np.log1p(information * variances)
    log_posterior = (log_marginal.sum(axis=1) - (np.log(_SPREADS / _TYPICAL_SPREAD) / _LOG_UNCERTAINTY) ** 2) / 2
    return np.exp(-np.average(np.log(variances[:, 0]), weights=np.exp(log_posterior - log_posterior.max())))
