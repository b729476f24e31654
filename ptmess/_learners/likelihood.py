"""Cox's partial likelihood as the members and the blend use it: by fold, and within what floats can hold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import ROUGH, CoxData, PartialLikelihood
from ptmess._inference.newton import maximise
from ptmess._process.risk_sets import RiskSets


def within_range(data: CoxData, beta: Array, step: Array) -> Array:
    """As much of the step as keeps every log hazard ratio where the likelihood can be computed.

    A signal that all but decides the time has its maximum beyond that, and its fit ends at the edge.
    """

    def reach(at: Array) -> float:
        log_risk = data.x @ at + data.offset
        # Those yet to enter are subtracted from a sum, which must keep digits of the smallest risk beside the largest.
        return max(np.abs(log_risk).max(), np.ptp(log_risk) if data.sets.delayed else 0)

    limit = data.largest_log_risk
    if (there := reach(beta + step)) <= limit or there <= (here := reach(beta)):
        return step
    # The reach is convex, so it stays below the straight line between the two.
    return step * max(limit - here, 0) / (there - here)


def newton_step(data: CoxData, beta: Array, curvature: Array, slope: Array) -> Array:
    return within_range(data, beta, np.linalg.solve(curvature, slope))


def fit_within_range(data: CoxData, prior_mean: Array, prior_precision: Array) -> Array:
    """The posterior mode, or the edge of the range on the way to it. An outlier in `x` would set that edge."""
    evaluate = partial(PartialLikelihood, data)
    start = evaluate(within_range(data, 0 * prior_mean, prior_mean))
    return maximise(evaluate, start, prior_mean, prior_precision, ROUGH, partial(newton_step, data)).beta


def calibrated(sets: RiskSets, log_risk: Array) -> Array:
    """An estimate of the log hazard ratio, times its slope in a Cox regression, which is expected within 0.5 of 1."""
    data = CoxData(sets, sets.status, np.ascontiguousarray(log_risk, float)[:, None])
    return log_risk * fit_within_range(data, np.ones(1), np.full(1, 0.5**-2))


def split_folds(data: CoxData, fold: Array, n_folds: int) -> list[CoxData]:
    folds = (np.flatnonzero(fold == k) for k in range(n_folds))
    return [replace(data, sets=data.sets.take(rows), happened=data.happened[rows], x=data.x[rows]) for rows in folds]


class FoldLikelihood:
    """The folds are strata, so that leaving one out is a subtraction."""

    def __init__(self, folds: list[CoxData], beta: Array) -> None:
        self.beta = beta
        self._folds = [PartialLikelihood(data, beta) for data in folds]
        self.value = sum(own.value for own in self._folds)
        self.score = np.sum([own.score for own in self._folds], axis=0)
        self.information = np.sum([own.information for own in self._folds], axis=0)

    def without_each(self) -> Iterator[tuple[Array, Array]]:
        """For each fold, the score and the information of the others."""
        for own in self._folds:
            yield self.score - own.score, self.information - own.information
