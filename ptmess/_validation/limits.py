"""Confidence limits for a measure of accuracy, which may rest on few events or clusters."""

import numpy as np

from ptmess._arrays import Array, dot
from ptmess._inference.curves.curves import normal_quantile
from ptmess._process.outcomes import Outcomes
from ptmess._validation.accuracy import Horizon

# With fewer, a standard error is too unsteady for any quantile to repair; see the benchmark `honesty`.
FEWEST_UNITS = 15
# From here on, Student's quantile is within 3% of the normal one.
_MANY_UNITS = 100
TOO_FEW = (
    f"Limits are NA where they would rest on fewer than {FEWEST_UNITS} subjects or clusters, and be too narrow: those "
    "with the event or, at a given time, those known to be without it."
)


def n_units(outcomes: Outcomes, cases: Array | None = None) -> int:
    """The independent units with a case, by default with the event. They carry the information."""
    cases = outcomes.status == 1 if cases is None else cases
    return int(np.count_nonzero(outcomes.per_unit(cases.astype(float))))


def informative_units(horizon: Horizon) -> int:
    """The fewest of the cases, the controls and, if they mostly stand in for the censored, those still followed."""
    outcomes, free, mass = horizon.outcomes, horizon.free, horizon.mass
    groups = [horizon.happened, (mass > 0) & ~horizon.happened]
    if dot(mass, free) * outcomes.mass.sum() > 2 * dot(outcomes.mass, free) * mass.sum():
        groups.append(free)
    return min(n_units(outcomes, group) for group in groups)


def critical_value(units: int) -> float:
    """The standard errors that 95% limits reach to either side; NaN if there are too few units."""
    if units >= _MANY_UNITS:
        return normal_quantile(0.95)
    from scipy.special import stdtrit

    # Influences have heavy tails, so their variance is as unsteady as one from half as many normal values.
    return float(stdtrit((units - 1) / 2, 0.975) * np.sqrt(units / (units - 1))) if units >= FEWEST_UNITS else np.nan


def p_value(estimate: float, std_error: float, units: int) -> float:
    """Two-sided, and below 0.05 just where the limits from `critical_value` leave out 0."""
    from scipy.special import ndtr, stdtr

    if units < FEWEST_UNITS or not std_error > 0:
        return np.nan
    z = -abs(estimate) / std_error
    return float(2 * (ndtr(z) if units >= _MANY_UNITS else stdtr((units - 1) / 2, z * np.sqrt((units - 1) / units))))
