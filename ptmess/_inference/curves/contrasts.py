"""Differences and ratios of two groups' curves, at a time or in their area up to it."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, dot
from ptmess._inference.curves import curves


@dataclass(frozen=True)
class Measured:
    """A group's estimate. `influence` has a value per cluster of the whole study, or is None without clusters."""

    estimate: float
    std_error: float
    influence: Array | None = None

    def covariance(self, other: "Measured") -> float:
        """Groups are independent, unless a cluster has rows in both."""
        return 0.0 if self.influence is None or other.influence is None else dot(self.influence, other.influence)


def measure(
    curve: curves.Curve, time: float, cluster: Array | None, n_clusters: int, *, is_area: bool, of_incidence: bool
) -> Measured:
    """The curve's value at the time, or its area; NaN past its follow-up. `cluster` numbers its rows' clusters."""
    if time > curve.known_until:
        return Measured(np.nan, np.nan)
    sets = curve.outcomes.risk_sets
    if is_area:
        estimate, std_error = curves.area(curve, time, of_incidence=of_incidence)
        widths = curves.step_widths(sets.times, time)
    else:
        estimate, std_error = (float(x[0]) for x in curve.at(np.array([time])))
        widths = 1.0 * (np.arange(len(sets.times)) == sets.position(time))
    if cluster is None:
        return Measured(estimate, std_error)
    influence = curves.area_influence(curve, widths, of_incidence=of_incidence)
    return Measured(estimate, std_error, np.bincount(cluster, influence, n_clusters))


def difference(group: Measured, reference: Measured, level: float) -> dict[str, float]:
    variance = group.std_error**2 + reference.std_error**2 - 2 * group.covariance(reference)
    return _wald(group.estimate - reference.estimate, variance, level)


def ratio(group: Measured, reference: Measured, level: float) -> dict[str, float]:
    """The limits and the test are on the log scale, and the standard error is the delta method's for the ratio."""
    top, bottom = group.estimate, reference.estimate
    if not (top > 0 and bottom > 0):
        return _wald(0.0 if top == 0 and bottom > 0 else np.nan, np.nan, level)
    variance = (group.std_error / top) ** 2 + (reference.std_error / bottom) ** 2
    logs = _wald(np.log(top / bottom), variance - 2 * group.covariance(reference) / (top * bottom), level)
    limits = {name: float(np.exp(logs[name])) for name in ("conf_low", "conf_high")}
    return logs | limits | {"estimate": top / bottom, "std_error": top / bottom * logs["std_error"]}


def _wald(estimate: float, variance: float, level: float) -> dict[str, float]:
    """Without a variance, as before any event, there are no limits: a width of 0 would claim certainty."""
    from scipy.special import ndtr

    std_error = float(np.sqrt(variance)) if variance > 0 else np.nan
    reach = curves.normal_quantile(level) * std_error
    return {
        "estimate": estimate,
        "std_error": std_error,
        "conf_low": estimate - reach,
        "conf_high": estimate + reach,
        "p_value": float(2 * ndtr(-abs(estimate) / std_error)),
    }
