"""An estimate with its influences, and the limits and tests that follow from a standard error."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._process.outcomes import Outcomes

# With fewer, a standard error is too unsteady for any quantile to repair; see the benchmark `honesty`.
FEWEST_UNITS = 15
# From here on, Student's quantile is within 3% of the normal one.
_MANY_UNITS = 100


@dataclass(frozen=True)
class Estimate:
    """`influence` has a value per independent unit. Arithmetic on estimates of the same units is the delta method.

    The variance is the sum of the n squared influences, times n / (n - `ddof`).
    """

    estimate: float
    influence: Array
    ddof: int = 0

    @property
    def std_error(self) -> float:
        n = len(self.influence)
        return float(np.sqrt(dot(self.influence, self.influence) * divide(n, n - self.ddof, otherwise=np.nan)))

    def __add__(self, other: "Estimate") -> Self:
        return replace(self, estimate=self.estimate + other.estimate, influence=self.influence + other.influence)

    def __sub__(self, other: "Estimate") -> Self:
        return self + other * -1

    def __mul__(self, factor: float) -> Self:
        return replace(self, estimate=self.estimate * factor, influence=self.influence * factor)

    def __truediv__(self, other: "Estimate") -> Self:
        """NaN unless the divisor is positive."""
        if not other.estimate > 0:
            return self * np.nan
        ratio = self.estimate / other.estimate
        return replace(self, estimate=ratio, influence=(self.influence - ratio * other.influence) / other.estimate)

    def columns(self, critical: float, bounds: tuple[float, float] = (-np.inf, np.inf)) -> dict[str, Any]:
        return estimate_columns(self.estimate, self.std_error, critical, bounds)


def estimate_columns(
    estimate: Array | float, std_error: Array | float, critical: float, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> dict[str, Any]:
    """An estimate with limits `critical` standard errors to either side, under broom's names."""
    reach = critical * std_error
    low, high = np.clip([estimate - reach, estimate + reach], *bounds)
    return {"estimate": estimate, "std_error": std_error, "conf_low": low, "conf_high": high}


def log_scale_columns(estimate: Array | float, std_error: Array | float, critical: float) -> dict[str, Any]:
    """The same for a count or a ratio, with limits that are symmetric about its log."""
    factor = np.exp(critical * std_error * divide(1.0, estimate))
    return {"estimate": estimate, "std_error": std_error, "conf_low": estimate / factor, "conf_high": estimate * factor}


def normal_quantile(level: float) -> float:
    return NormalDist().inv_cdf(0.5 + level / 2)


def n_units(outcomes: Outcomes, cases: Array | None = None) -> int:
    """The independent units with a case, by default with the event. They carry the information."""
    cases = outcomes.status == 1 if cases is None else cases
    return int(np.count_nonzero(outcomes.per_unit(cases.astype(float))))


def critical_value(units: int) -> float:
    """The standard errors that 95% limits reach to either side; NaN if there are too few units."""
    if units >= _MANY_UNITS:
        return normal_quantile(0.95)
    from scipy.special import stdtrit

    # Influences have heavy tails, so their variance is as unsteady as one from half as many normal values.
    return float(stdtrit((units - 1) / 2, 0.975) * np.sqrt(units / (units - 1))) if units >= FEWEST_UNITS else np.nan


def p_value(estimate: float, std_error: float, units: float = np.inf) -> float:
    """Two-sided, and below 0.05 just where the limits from `critical_value` leave out 0."""
    from scipy.special import ndtr, stdtr

    if units < FEWEST_UNITS or not std_error > 0:
        return np.nan
    z = -abs(estimate) / std_error
    return float(2 * (ndtr(z) if units >= _MANY_UNITS else stdtr((units - 1) / 2, z * np.sqrt((units - 1) / units))))
