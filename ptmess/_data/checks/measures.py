"""Measures of association, without scipy, which is slow to import."""

import math
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._process.outcomes import Outcomes

# Factors that turn days, weeks, months or years into one another.
_DAYS = (1, 7, 365.25 / 12, 365.25)
UNITS = np.unique([a / b for a in _DAYS for b in _DAYS])


class Sides(NamedTuple):
    """Row numbers by status."""

    censored: Array
    events: Array


def spread_out(rows: Array, at_most: int) -> Array:
    """An evenly spaced sample."""
    return rows if len(rows) <= at_most else rows[np.arange(at_most) * len(rows) // at_most]


def sides(outcomes: Outcomes, time: Array, at_most: int) -> Sides:
    """Samples of the censored rows and of the events, each in order of time."""
    order = outcomes.by_time if time is outcomes.time else np.argsort(time, kind="stable")
    order = order[outcomes.known[order]]
    return Sides(*(spread_out(order[outcomes.status[order] == status], at_most) for status in (0, 1)))


def ranks(values: Array) -> Array:
    """Mid-ranks, from 1."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[codes]


def spearman(x: Array, y: Array) -> float:
    """The rank correlation; 0 if either is constant."""
    middle = (len(x) + 1) / 2
    x, y = ranks(x) - middle, ranks(y) - middle
    scale = math.sqrt((x @ x) * (y @ y))
    return float(x @ y) / scale if scale else 0.0


class Excess(NamedTuple):
    """The chance that a value of one group exceeds one of another (the AUC), and its z statistic."""

    auc: float
    z: float


def excess(high: Array, low: Array) -> Excess:
    m, n = len(high), len(low)
    if not m or not n:
        return Excess(0.5, 0.0)
    auc = float(ranks(np.concatenate([high, low]))[:m].mean() - (m + 1) / 2) / n
    return Excess(auc, (auc - 0.5) / math.sqrt((m + n + 1) / (12 * m * n)))


def log_arrangements(counts: Array | list[int]) -> float:
    """The log of the number of ways to deal rows into groups of these sizes."""
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)


def n_distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def is_whole(values: Array) -> bool:
    return not (values % 1 > 0).any()
