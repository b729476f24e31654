"""Rubin's rules for multiple imputation. The first axis of each array is the imputation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide


class Scale(NamedTuple):
    """A `link` on which an estimate is nearly normal, its `inverse`, and the `bounds` of the estimate.

    `slope` is the estimate's change per unit of the link, which carries a standard error from one to the other.
    """

    link: Callable[[Array], Array] = np.positive
    inverse: Callable[[Array], Array] = np.positive
    slope: Callable[[Array], Array] = np.ones_like
    bounds: tuple[float, float] = (-np.inf, np.inf)


SCALES = {
    "identity": Scale(),
    "area": Scale(bounds=(0, np.inf)),
    "ratio": Scale(np.log, np.exp, np.positive, (0, np.inf)),
    "ratio, with the error of its log": Scale(np.log, np.exp, np.ones_like, (0, np.inf)),
    "logit": Scale(lambda p: np.log(p / (1 - p)), lambda x: 1 / (1 + np.exp(-x)), lambda p: p * (1 - p), (0, 1)),
    "survival": Scale(lambda s: -np.log(-np.log(s)), lambda x: np.exp(-np.exp(-x)), lambda s: -s * np.log(s), (0, 1)),
    "incidence": Scale(
        lambda p: np.log(-np.log1p(-p)), lambda x: -np.expm1(-np.exp(x)), lambda p: (p - 1) * np.log1p(-p), (0, 1)
    ),
}


def rubin(estimates: Array, std_errors: Array, scale: Scale, complete_df: float, level: float) -> dict[str, float]:
    """One quantity's pooled columns, with Barnard and Rubin's degrees of freedom. The test is of a link of 0."""
    from scipy.special import stdtr, stdtrit

    with np.errstate(divide="ignore", invalid="ignore"):
        if np.isinf(scale.link(estimates)).any():
            # Such as a probability of 0, before any event.
            scale = Scale(bounds=scale.bounds)
        m, linked = len(estimates), scale.link(estimates)
        mean, between = linked.mean(), (1 + 1 / m) * linked.var(ddof=1)
        total = np.mean((std_errors / scale.slope(estimates)) ** 2) + between
        missing_share = divide(between, total)
        observed_df = (1 - missing_share) * complete_df * (1 - 2 / (complete_df + 3))
        df = 1 / (missing_share**2 / (m - 1) + (1 / observed_df if np.isfinite(complete_df) else 0))
        estimate, error = scale.inverse(np.asarray(mean)), np.sqrt(total)
        reach, statistic = stdtrit(df, (1 + level) / 2) * error, mean / error
        low, high = np.clip(scale.inverse(np.array([mean - reach, mean + reach])), *scale.bounds)
    columns = {"estimate": estimate, "std_error": error * scale.slope(estimate), "conf_low": low, "conf_high": high}
    return columns | {"statistic": statistic, "p_value": 2 * stdtr(df, -abs(statistic))}


def pooled_wald(estimates: Array, variances: Array) -> float:
    """The p-value of Li, Raghunathan and Rubin's D1, that all k of the (m, k) estimates are 0."""
    from scipy.special import chdtrc, fdtrc

    (m, k), mean, precision = estimates.shape, estimates.mean(axis=0), np.linalg.inv(variances.mean(axis=0))
    increase = (1 + 1 / m) * np.trace(np.atleast_2d(np.cov(estimates.T)) @ precision) / k
    statistic, t = mean @ precision @ mean / (k * (1 + increase)), k * (m - 1)
    if np.allclose(estimates, mean, rtol=1e-9, atol=0):
        return float(chdtrc(k, k * statistic))
    df = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2 if t > 4 else t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
    return float(fdtrc(k, df, statistic))
