"""What the guards share: samples of rows, a quick screen of every column, and the evidence against chance."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._process.outcomes import Outcomes

# Rows of each side that settle a share or a correlation well enough.
ROWS_CHECKED = 200
# The fewest rows on a side whose correlation is worth anything.
ENOUGH_ROWS = 20
# Fewer rows or values than this agree by chance.
FEWEST = 5
PAIRS_SCREENED = 32
# By chance, one column in 100,000 has this share of those pairs in order.
_PROMISING = 0.85
# Bounds the work on a table full of strong predictors.
MOST_CHECKED = 50


class Sides(NamedTuple):
    """Row numbers by status, each in order of time."""

    censored: Array
    events: Array

    def with_values(self, values: Array) -> "Sides":
        return Sides(*(side[~np.isnan(values[side])] for side in self))


def sides(outcomes: Outcomes, time: Array, at_most: int = ROWS_CHECKED) -> Sides:
    order = outcomes.by_time if time is outcomes.time else np.argsort(time, kind="stable")
    order = order[outcomes.known[order]]
    return Sides(*(spread_out(order[outcomes.status[order] == status], at_most) for status in (0, 1)))


def spread_out(rows: Array, at_most: int) -> Array:
    """An evenly spaced sample."""
    return rows if len(rows) <= at_most else rows[np.arange(at_most) * len(rows) // at_most]


def changes(values: Array, time: Array, rows: Array) -> Array:
    """Each column's change from an early row to a late one, shape (columns, pairs). `rows` are in order of time."""
    rows = spread_out(rows, 2 * PAIRS_SCREENED)
    half = len(rows) // 2
    early, late = rows[:half], rows[len(rows) - half :]
    differ = time[late] > time[early]
    return values.take(late[differ], axis=1) - values.take(early[differ], axis=1)


def most_in_order(change: Array, *, at_least: float = _PROMISING, at_most: int = MOST_CHECKED) -> Array:
    """The columns that earn a full check, as that share of their changes are rises. The best come first."""
    up, down = (change > 0).sum(axis=1), (change < 0).sum(axis=1)
    # The quarter keeps a column that seldom changes from heading the list.
    share = up / (up + down + 0.25)
    promising = np.flatnonzero(share >= at_least)
    return promising[np.argsort(-share[promising], kind="stable")[:at_most]]


def rank_correlation(x: Array, y: Array) -> float:
    """Spearman's, over the rows that have both; 0 if either is constant. scipy.stats is too slow to import."""
    return float(np.nan_to_num(pd.DataFrame(np.column_stack([x, y])).corr("spearman").to_numpy()[0, 1]))


def log_arrangements(counts: Array) -> float:
    """The log of the number of ways to deal rows into groups of these sizes."""
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)


def n_distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def is_whole(values: Array) -> bool:
    return not (np.floor(values) < values).any()


def counts_rows(values: Array) -> bool:
    return is_whole(values) and n_distinct(values) == len(values)
