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
    # Those yet to enter are subtracted from a sum, which must keep digits of the smallest risk beside the largest.
    limit = data.largest_log_risk / 2 if data.sets.delayed else data.largest_log_risk
    here, there = (np.abs(data.x @ at).max() for at in (beta, beta + step))
    if there <= max(here, limit):
        return step
    return step * max(limit - here, 0) / (there - here)


def newton_step(data: CoxData, beta: Array, curvature: Array, slope: Array) -> Array:
    return within_range(data, beta, np.linalg.solve(curvature, slope))


def calibrated(sets: RiskSets, log_risk: Array) -> Array:
    """An estimate of the log hazard ratio, times its slope in a Cox regression, which is expected within 0.5 of 1."""
    data, one = CoxData(sets, sets.status, np.ascontiguousarray(log_risk, float)[:, None]), np.ones(1)
    evaluate = partial(PartialLikelihood, data)
    start = evaluate(within_range(data, 0 * one, one))
    return log_risk * maximise(evaluate, start, one, one / 0.5**2, ROUGH, partial(newton_step, data)).beta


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
