"""What the tests between groups share: observed less expected events per group, and their chi-squared statistic."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array

# A direction with less than this share of the largest variance is rounding error: the scores sum to 0.
_NEGLIGIBLE = 1e-10


class NoTest(Exception):
    """The data allow no valid test. The message says why."""


@dataclass(frozen=True)
class ChiSquared:
    statistic: float = np.nan
    df: int = 0
    p_value: float = np.nan


@dataclass(frozen=True)
class GroupScores:
    """`score` is (groups,), and `variance` (groups, groups)."""

    score: Array
    variance: Array

    def trend(self, doses: Array) -> "GroupScores":
        """The single score along a value per group."""
        scaled = (doses - doses.min()) / (np.ptp(doses) or 1)
        return GroupScores(np.array([scaled @ self.score]), np.array([[scaled @ self.variance @ scaled]]))

    def test(self) -> ChiSquared:
        """score' variance^- score. Groups that carry no information cost no degree of freedom."""
        from scipy.special import chdtrc

        sizes, directions = np.linalg.eigh(self.variance)
        informative = sizes > _NEGLIGIBLE * max(sizes.max(initial=0), 1)
        statistic = float(np.sum((self.score @ directions)[informative] ** 2 / sizes[informative]))
        df = int(informative.sum())
        return ChiSquared(statistic, df, float(chdtrc(df, statistic)) if df else np.nan)
