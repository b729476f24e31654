"""Subjects in groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, dense_rank
from ptmess._history.outcomes import Outcomes


@dataclass(frozen=True)
class Grouped:
    """An event's outcomes, and each subject's position in `labels`."""

    outcomes: Outcomes
    group: Array
    labels: Sequence[str]

    def split(self) -> dict[str, Outcomes]:
        """Each group that has outcomes. Near ties are merged over all groups first, as in R."""
        if len(self.labels) == 1:
            return {self.labels[0]: self.outcomes}
        merged, order = self.outcomes.with_ties_merged(), np.argsort(self.group, kind="stable")
        members = np.split(order, np.searchsorted(self.group[order], np.arange(1, len(self.labels))))
        return {x: merged.take(rows) for x, rows in zip(self.labels, members, strict=True) if merged.known[rows].any()}


def quantile_groups(values: Array, weight: Array, n_groups: int) -> Array:
    """Groups of about equal weight, numbered from the lowest values. Ties stay together, so there may be fewer."""
    rank = dense_rank(values)
    share = np.bincount(rank, weight) / weight.sum()
    group = np.minimum((np.cumsum(share) - share / 2) * n_groups + 1e-9, n_groups - 1).astype(np.intp)
    return dense_rank(group)[rank]
