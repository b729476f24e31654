"""Ridge Cox regression whose penalty comes from the evidence, with a fit for each fold left out."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood
from ptmess._learners.sampling import Sampling
from ptmess._process.risk_sets import RiskSets

# The standard deviation of the true log hazard ratios is log-normal: 0.5, give or take a factor of 2.
_TYPICAL_SPREAD, _LOG_UNCERTAINTY = 0.5, 0.7
_SPREADS = np.geomspace(0.003, 30, 60)
# A step that promises less log-likelihood than this is the last. The steps for the folds then follow it.
_ENOUGH = 0.5
# Guards only. A signal that all but decides the time takes about ten steps.
_MOST_STEPS, _MOST_HALVINGS = 15, 8


class Ridge(NamedTuple):
    """The coefficients from all rows, and those without each fold (folds, columns)."""

    overall: Array
    without: Array


def fit_ridge(sets: RiskSets, x: Array, rows: Array, sampling: Sampling) -> Ridge:
    """From these `rows` alone, whose centred values are `x` (rows, columns). All coefficients have one normal prior."""
    sets, n_folds = sets.take(rows), sampling.n_folds
    data, beta = CoxData(sets, sets.status, x), np.zeros(x.shape[1])
    total_variance = np.einsum("im,im", x, x) / max(len(x), 1)
    if not len(data.cases) or not total_variance:
        return Ridge(beta, np.tile(beta, (n_folds * len(sampling.repeats), 1)))
    likelihood = PartialLikelihood(data, beta)
    for _ in range(_MOST_STEPS):
        precision, target = _best_penalty(likelihood, beta, total_variance)
        step = target - beta
        if step @ likelihood.information @ step / 2 < _ENOUGH:
            beta = target
            break
        before = likelihood.value - precision * beta @ beta / 2
        for _ in range(_MOST_HALVINGS):
            likelihood = PartialLikelihood(data, target)
            if likelihood.value - precision * target @ target / 2 >= before:
                break
            target = (beta + target) / 2
        beta = target
    without = [_without_each_fold(sets, x, fold[rows], n_folds, beta, precision) for fold in sampling.repeats]
    return Ridge(beta, np.vstack(without))


def _best_penalty(likelihood: PartialLikelihood, beta: Array, total_variance: float) -> tuple[float, Array]:
    """Under the quadratic approximation at `beta`: the precision at the posterior mean of its log, and the mode."""
    information, axes = np.linalg.eigh(likelihood.information)
    information = information.clip(min=0)
    evidence = axes.T @ (likelihood.score + likelihood.information @ beta)
    variances = _SPREADS[:, None] ** 2 / total_variance
    log_marginal = evidence**2 * variances / (1 + information * variances) - np.log1p(information * variances)
    log_posterior = (log_marginal.sum(axis=1) - (np.log(_SPREADS / _TYPICAL_SPREAD) / _LOG_UNCERTAINTY) ** 2) / 2
    precision = np.exp(-np.average(np.log(variances[:, 0]), weights=np.exp(log_posterior - log_posterior.max())))
    return float(precision), axes @ (evidence / (information + precision))


def _without_each_fold(sets: RiskSets, x: Array, fold: Array, n_folds: int, beta: Array, precision: float) -> Array:
    """One Newton step from `beta` on the other folds, each with risk sets of its own so that they add up."""
    scores, informations = np.zeros((n_folds, len(beta))), np.zeros((n_folds, len(beta), len(beta)))
    for k, own in enumerate(fold_likelihoods(sets, x, fold, n_folds, beta)):
        scores[k], informations[k] = own.score, own.information
    score = scores.sum(axis=0) - scores - precision * beta
    information = informations.sum(axis=0) - informations + precision * np.eye(len(beta))
    return beta + np.linalg.solve(information, score[:, :, None])[:, :, 0]


def fold_likelihoods(sets: RiskSets, x: Array, fold: Array, n_folds: int, beta: Array) -> list[PartialLikelihood]:
    per_fold = (np.flatnonzero(fold == k) for k in range(n_folds))
    return [PartialLikelihood(CoxData(own := sets.take(rows), own.status, x[rows]), beta) for rows in per_fold]
