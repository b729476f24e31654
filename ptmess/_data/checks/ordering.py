"""Whether values put the rows in order of time.

A strong predictor orders the events, and the date of entry may order the censored rows. Nothing known at baseline
orders both.
"""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import Sides, log_arrangements, n_distinct, spearman, spread_out

_ROWS_SCREENED = 64
ROWS_CHECKED = 200
# The share of early-late pairs in order that earns a full check.
PROMISING = 0.85
# A copy may have this share of pairs out of order, which is a C of 0.99.
_DISCORDANT = 0.01
# The rank correlation, among the events and among the censored too, of a copy with noise or typing errors.
_NOISY_COPY = 0.93
# The fewest rows on a side whose correlation is worth anything.
ENOUGH_ROWS = 20


def changes(values: Array, time: Array, rows: Array) -> Array:
    """Each column's change from an early row to a late one, shape (columns, pairs). `rows` are in order of time."""
    rows = spread_out(rows, _ROWS_SCREENED)
    half = len(rows) // 2
    early, late = rows[:half], rows[len(rows) - half :]
    differ = time[late] > time[early]
    return values[:, late[differ]] - values[:, early[differ]]


def share_positive(rises: Array) -> Array:
    up, down = (rises > 0).sum(axis=-1), (rises < 0).sum(axis=-1)
    # The quarter keeps a column that seldom changes from heading the list.
    return up / (up + down + 0.25)


def most_promising(shares: Array, at_most: int) -> Array:
    promising = np.flatnonzero(shares >= PROMISING)
    return promising[np.argsort(-shares[promising], kind="stable")[:at_most]]


def present(values: Array, rows: Sides) -> Sides:
    return Sides(*(side[~np.isnan(values[side])] for side in rows))


def tells_time(values: Array, time: Array, rows: Sides, evidence_needed: float) -> bool:
    """Whether the values rise with the time more closely than a baseline measurement could."""
    censored, events = rows = present(values, rows)
    in_events = spearman(values[events], time[events])
    if in_events < 0.3:
        return False
    if min(map(len, rows)) >= ENOUGH_ROWS and min(in_events, spearman(values[censored], time[censored])) > _NOISY_COPY:
        return n_distinct(values[events]) > 3
    counts = [np.unique(x[events], return_counts=True)[1] for x in (values, time)]
    evidence = min(map(log_arrangements, counts))
    fewest = min(counts, key=len)
    # A strong predictor with few values, or against few times, gets a small cohort in order by luck.
    is_coarse = len(fewest) <= 4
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
