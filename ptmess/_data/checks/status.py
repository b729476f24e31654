"""The third statistic: the shares of the events and of the censored rows whose status a column's value gets wrong.

A blank is a value. A flag that only one side has is wrong for none of the other side.
"""

from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import (
    ENOUGH_ROWS,
    ROWS_CHECKED,
    Sides,
    log_arrangements,
    rank_correlation,
    sides,
)
from ptmess._data.checks.scan import Leak, Scan
from ptmess._process.outcomes import Outcomes

# Rarer values are pooled, or any column of distinct numbers would "tell" the status.
_LEVELS_KEPT = 8
_SMALLEST_LEVEL = 3
# The share of the events plus that of the censored that a copy may get wrong. A binary predictor needs a hazard
# ratio of about 100 to do as well.
_MISTAKES = 0.05
# The largest hazard ratio that is credited to a flag known at baseline.
_STRONGEST = 50
# If chance would mark this many rows, to find none marked is a sign.
_TELLING_ABSENCE = 15
# A rare flag needs more rows than a correlation does.
_ROWS_FOR_FLAGS = 10 * ROWS_CHECKED


def status_leaks(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    rows = sides(outcomes, outcomes.time, _ROWS_FOR_FLAGS)
    if min(map(len, rows)) < _SMALLEST_LEVEL:
        return
    for i in _gaps_follow_status(scan, rows):
        yield Leak((scan.names[i],), f"is blank or filled according to whether {event} happened")
    yield from status_copies(event, outcomes, scan)
    for i, status, marked, others, is_telling in _one_sided_flags(scan, rows):
        marked_times, other_times = outcomes.time[marked], outcomes.time[others]
        if not status:
            # A group that cannot have the event is different: it is followed for longer than the rest.
            is_leak = is_telling and _lateness(marked_times, other_times) < -4
            reason = f"marks follow-up that ended early without {event}, as a competing event does"
        elif marked_times.max() < other_times.min():
            is_leak = _evidence_of_first(marked_times, other_times, outcomes.time[rows.censored]) > scan.evidence_needed
            reason = f"marks the first subjects in whom {event} happened, and nobody else"
        else:
            # A baseline group in which all fail would fail sooner than the rest or, if followed for longer, later.
            is_leak = is_telling and len(others) >= ENOUGH_ROWS and abs(_lateness(marked_times, other_times)) < 2
            reason = f"marks some of those in whom {event} happened, and nobody else"
        if is_leak:
            yield Leak((scan.names[i],), reason)


def status_copies(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    rows = sides(outcomes, outcomes.time, _ROWS_FOR_FLAGS)
    if min(map(len, rows)) < _SMALLEST_LEVEL:
        return
    for i in np.flatnonzero(scan.unnamed & _seldom_shared(scan.values, outcomes)).tolist():
        censored, events = (scan.values[i, side] for side in rows)
        mistakes = _mistakes(censored, events, scan.evidence_needed)
        # As in the row numbers of a table sorted by status. With fewer rows, a strong predictor too may split them.
        is_split = _lie_apart(censored, events) and min(map(len, rows)) >= 2 * ENOUGH_ROWS
        if mistakes <= _MISTAKES or is_split:
            how_often = "every" if mistakes == 0 else "nearly every"
            yield Leak((scan.names[i],), f"says in {how_often} row whether {event} happened")


def _evidence(table: Array) -> float:
    """Minus the log of the chance of a table of status by value, given its margins."""
    return log_arrangements(table.sum(axis=1)) - sum(map(log_arrangements, table.T))


def _gaps_follow_status(scan: Scan, rows: Sides) -> Iterator[int]:
    """The columns that are blank for nearly all of one side, and filled for most of the other."""
    blank = np.isnan(scan.values)
    if not blank.any():
        return
    censored, events = (blank[:, side].mean(axis=1) for side in rows)
    # A cause of death is often unknown. The bar is higher the other way, as a new assay is made in recent,
    # censored rows.
    follows = ((censored >= 0.99) & (events <= 0.5)) | ((events >= 0.99) & (censored <= 0.2))
    follows |= np.abs(censored - events) >= 1 - 2 * _MISTAKES
    for i in np.flatnonzero(follows & scan.unnamed).tolist():
        if _evidence(np.array([np.bincount(blank[i, side], minlength=2) for side in rows])) > scan.evidence_needed:
            yield i


def _lie_apart(censored: Array, events: Array) -> Array:
    return (censored.max(axis=-1) < events.min(axis=-1)) | (events.max(axis=-1) < censored.min(axis=-1))


def _seldom_shared(values: Array, outcomes: Outcomes) -> Array:
    """A quick screen of a few rows: whether the sides lie apart, or values recur within a side far more than across."""
    censored, events = (
        np.nan_to_num(values[:, side], nan=np.inf) for side in sides(outcomes, outcomes.time, ENOUGH_ROWS)
    )
    across = (censored[:, :, None] == events[:, None, :]).mean(axis=(1, 2))
    within = np.maximum(*((side[:, 1:] == side[:, :-1]).mean(axis=1) for side in (censored, events)))
    return _lie_apart(censored, events) | (across < 0.3 * within)


def _mistakes(censored: Array, events: Array, evidence_needed: float) -> float:
    """The two error rates, summed, of telling the status from the value; 1 unless it is a copy, beyond chance."""
    both = np.concatenate([censored, events])
    distinct, codes, counts = np.unique(both, return_inverse=True, return_counts=True)
    common = np.argsort(-counts)[:_LEVELS_KEPT]
    common = common[counts[common] >= _SMALLEST_LEVEL]
    level = np.full(len(distinct), len(common))
    level[common] = np.arange(len(common))
    level, n_censored = level[codes], len(censored)
    table = np.array([np.bincount(x, minlength=len(common) + 1) for x in (level[:n_censored], level[n_censored:])])
    # A blank in an otherwise exact copy is no mistake.
    counted = np.bincount(level, ~np.isnan(both), len(common) + 1) > 0
    counted |= table.sum(axis=0) > len(both) / 2
    mistakes = float((table / table.sum(axis=1, keepdims=True)).min(axis=0)[counted].sum())
    # Each value was free to take either side.
    is_copy = mistakes <= _MISTAKES and _evidence(table) - len(common) * np.log(2) >= evidence_needed
    return mistakes if is_copy else 1.0


def _one_sided_flags(scan: Scan, rows: Sides) -> Iterator[tuple[int, int, Array, Array, bool]]:
    """Each two-valued column with a value that only one status has, and the rows of that status with it and without.

    The absence is telling if chance would have put the value in many rows of the other status.
    """
    is_flag = scan.unnamed & (scan.n_values == 2)
    if not is_flag.any():
        return
    levels = np.array([scan.lowest, scan.highest])
    # Shape (status, level, column).
    table = np.array(
        [(scan.values.take(side, axis=1) == levels[:, :, None]).sum(axis=2, dtype=np.int32) for side in rows]
    )
    is_absent, is_split = table[::-1] == 0, table.min(axis=1, keepdims=True) >= _SMALLEST_LEVEL
    for status, level, i in np.argwhere(is_flag & is_absent & is_split).tolist():
        side, n_opposite = rows[status], table[1 - status, :, i].sum()
        marked, others = (side[scan.values[i, side] == levels[x, i]] for x in (level, 1 - level))
        if n_opposite:
            expected = len(marked) * n_opposite / table[:, :, i].sum()
            yield i, status, marked, others, expected >= max(_TELLING_ABSENCE, scan.evidence_needed)


def _lateness(marked: Array, others: Array) -> float:
    """The z statistic of the rank correlation between being marked and the time."""
    times = np.concatenate([marked, others])
    return rank_correlation(np.arange(len(times)) < len(marked), times) * np.sqrt(len(times) - 1)


def _evidence_of_first(marked: Array, others: Array, censored: Array) -> float:
    """Minus the log of Cox's partial likelihood that the marked times all come first, with the strongest of effects."""
    n_outlasting = len(others) + np.count_nonzero(censored > marked.max())
    evidence = np.log1p(n_outlasting / (_STRONGEST * np.arange(1, len(marked) + 1))).sum()
    # Of a baseline group, some would have been censored while it was still at risk.
    n_at_risk = len(marked) - np.searchsorted(marked, censored, "right")
    return evidence + np.log1p(n_at_risk / (n_outlasting + len(censored))).sum()
