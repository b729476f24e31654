"""Subjects in groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array, dense_rank, take
from ptmess._process.outcomes import Outcomes

# Cuts are kept at each 120th, which gives halves to sixths, eighths and tenths exactly.
N_PARTS = 120


@dataclass(frozen=True)
class Grouped:
    """An event's outcomes, and each subject's position in `labels`.

    Tests compare within each `stratum`. `doses` has a value per label, if the groups have an order.
    """

    outcomes: Outcomes
    group: Array
    labels: Sequence[str]
    stratum: Array | None = None
    doses: Array | None = None

    def pair(self, first: int, second: int) -> "Grouped":
        """The rows of two groups alone."""
        rows = np.flatnonzero((self.group == first) | (self.group == second))
        group, labels = (self.group[rows] == second).astype(np.intp), [self.labels[first], self.labels[second]]
        return Grouped(self.outcomes.take(rows), group, labels, take(self.stratum, rows))

    def rows_by_stratum(self) -> list[Array]:
        """The rows that have an outcome."""
        known = np.flatnonzero(self.outcomes.known)
        if self.stratum is None:
            return [known]
        return [known[rows] for rows in rows_by_code(self.stratum[known], self.stratum.max() + 1)]

    def split(self) -> dict[str, Outcomes]:
        """Each group that has outcomes. Near ties are merged over all groups first, as in R."""
        if len(self.labels) == 1:
            return {self.labels[0]: self.outcomes}
        merged, members = self.outcomes.with_ties_merged(), rows_by_group(self.group, self.labels)
        return {label: merged.take(rows) for label, rows in members.items() if merged.known[rows].any()}


def rows_by_code(codes: Array, n_codes: int) -> list[Array]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(1, n_codes)))


def rows_by_group(group: Array, labels: Sequence[str]) -> dict[str, Array]:
    return dict(zip(labels, rows_by_code(group, len(labels)), strict=True))


def product_before(factors: Array, stratum: Array) -> Array:
    """Per position, the product of the earlier factors of its stratum."""
    return pd.Series(factors).groupby(stratum).cumprod().groupby(stratum).shift(fill_value=1).to_numpy()


def quantile_groups(values: Array, weight: Array, n_groups: int) -> Array:
    """Groups of about equal weight, numbered from the lowest values. Ties stay together, so there may be fewer."""
    rank = dense_rank(values)
    share = np.bincount(rank, weight) / weight.sum()
    group = np.minimum((np.cumsum(share) - share / 2) * n_groups + 1e-9, n_groups - 1).astype(np.intp)
    return dense_rank(group)[rank]


def quantile_cuts(values: Array, weight: Array) -> Array:
    """The N_PARTS - 1 borders of `quantile_groups`, each midway between two values; NaN where one side is empty."""
    distinct, rank = np.unique(values, return_inverse=True)
    share = np.bincount(rank, weight) / weight.sum()
    n_below = np.searchsorted((np.cumsum(share) - share / 2) * N_PARTS + 1e-9, np.arange(1, N_PARTS))
    return np.concatenate([[np.nan], (distinct[:-1] + distinct[1:]) / 2, [np.nan]])[n_below]


def cuts_for(stored: Array, n_groups: int) -> Array:
    """The distinct cuts between so many groups, from those of `quantile_cuts`."""
    cuts = np.interp(np.arange(1, n_groups) * N_PARTS / n_groups, np.arange(1, N_PARTS), stored)
    return np.unique(cuts[~np.isnan(cuts)])
