"""The first statistic: whether a column, or the difference of two, puts the rows in order of time.

A strong predictor orders the events, and the date of entry may order the censored rows. Nothing known at baseline
orders both.
"""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import (
    ENOUGH_ROWS,
    FEWEST,
    Sides,
    changes,
    log_arrangements,
    most_in_order,
    n_distinct,
    rank_correlation,
)
from ptmess._data.checks.scan import Scan

# A copy may have this share of pairs out of order, which is a C of 0.99.
_DISCORDANT = 0.01
# The rank correlation, among the events and among the censored too, of a copy with noise or typing errors.
_NOISY_COPY = 0.93


def copies_of_time(time: Array, rows: Sides, scan: Scan) -> list[int]:
    change = changes(scan.values, time, rows.events)
    promising = [(i, 1) for i in most_in_order(change)] + [(i, -1) for i in most_in_order(-change)]
    return [i for i, sign in promising if is_in_order(sign * scan.values[i], time, rows, scan.evidence_needed)]


def is_in_order(values: Array, time: Array, rows: Sides, evidence_needed: float) -> bool:
    """Whether the values rise with the time more closely than a baseline measurement could."""
    censored, events = rows = rows.with_values(values)
    in_events = rank_correlation(values[events], time[events])
    if in_events < 0.3:
        return False
    may_be_noisy_copy = in_events > _NOISY_COPY and min(map(len, rows)) >= ENOUGH_ROWS
    if may_be_noisy_copy and rank_correlation(values[censored], time[censored]) > _NOISY_COPY:
        return n_distinct(values[events]) > 3
    counts = [np.unique(x[events], return_counts=True)[1] for x in (values, time)]
    evidence = min(map(log_arrangements, counts))
    fewest = min(counts, key=len)
    # A strong predictor with few values, or against few times, gets a small cohort in order by luck.
    is_coarse = len(fewest) < FEWEST
    if n_distinct(values[censored]) >= ENOUGH_ROWS and n_distinct(time[censored]) >= ENOUGH_ROWS:
        # Each event also finds its place among the censored rows.
        evidence += len(events) * np.log(ENOUGH_ROWS) / 2
    elif is_coarse and fewest.sum() - fewest.max() < 2 * ENOUGH_ROWS:
        return False
    allowed = 0 if is_coarse else _DISCORDANT
    blocks = ((events, events), (events, censored), (censored, censored))
    return evidence > evidence_needed and all(_discordance(values, time, *block) <= allowed for block in blocks)


def _discordance(values: Array, time: Array, rows: Array, others: Array) -> float:
    """The share of untied pairs that the values and the times order differently."""
    product = np.subtract.outer(values[rows], values[others]) * np.subtract.outer(time[rows], time[others])
    return int(np.count_nonzero(product < 0)) / max(int(np.count_nonzero(product)), 1)


def are_bands(levels: Array, time: Array, rows: Sides, evidence_needed: float) -> bool:
    """Whether a factor is in order once each level stands for its mean time."""
    both = np.concatenate(rows.with_values(levels))
    _, level, counts = np.unique(levels[both], return_inverse=True, return_counts=True)
    # Rare levels would be in order with anything.
    if not len(both) >= 3 * len(counts) > 0:
        return False
    mean_time = np.full(len(time), np.nan)
    mean_time[both] = (np.bincount(level, time[both]) / counts)[level]
    evidence_needed += log_arrangements(np.ones(len(counts)))
    return mean_time[both].var() > 0.25 * time[both].var() and is_in_order(mean_time, time, rows, evidence_needed)
