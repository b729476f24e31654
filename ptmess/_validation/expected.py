"""The number of events in a cohort, beside the number that predicted curves lead one to expect."""

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._process.outcomes import Outcomes


def observed_and_expected(outcomes: Outcomes, grid: Array, incidence: Array, survival: Array) -> tuple[float, float]:
    """Both up to the last time of the `grid` at which the curves (rows, times) are known.

    The expected number is the cause-specific hazard of the mean curves, summed over everyone's time at risk.
    """
    incidence, survival = incidence.mean(axis=0), survival.mean(axis=0)
    is_known = ~np.isnan(incidence + survival)
    if not is_known.any():
        return 0.0, 0.0
    grid, incidence, survival = grid[is_known], incidence[is_known], survival[is_known]
    at_risk = (survival + np.append(1, survival[:-1])) / 2
    cumulative = np.cumsum(divide(np.diff(incidence, prepend=0), at_risk))
    outcomes = outcomes.take(outcomes.known)
    hazard = np.interp(outcomes.time, grid, cumulative)
    if outcomes.entry is not None:
        hazard -= np.interp(outcomes.entry, grid, cumulative)
    happened = (outcomes.status == 1) & (outcomes.time <= grid[-1])
    return float(dot(outcomes.mass, happened)), float(dot(outcomes.mass, hazard))
