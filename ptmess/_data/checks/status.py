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


def status_leaks(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    # A rare flag needs more rows than a correlation does.
    rows = sides(outcomes, outcomes.time, 10 * ROWS_CHECKED)
    if min(map(len, rows)) < _SMALLEST_LEVEL:
        return
    for i in _gaps_follow_status(scan, rows):
        yield Leak((scan.names[i],), f"is blank or filled according to whether {event} happened")
    for i in np.flatnonzero(scan.unnamed & _seldom_shared(scan.values, outcomes)).tolist():
        censored, events = (scan.values[i, side] for side in rows)
        mistakes = _mistakes(censored, events, scan.evidence_needed)
        # As in the row numbers of a table sorted by status. With fewer rows, a strong predictor too may split them.
        is_split = _lie_apart(censored, events) and min(map(len, rows)) >= 2 * ENOUGH_ROWS
        if mistakes <= _MISTAKES or is_split:
            how_often = "every" if mistakes == 0 else "nearly every"
            yield Leak((scan.names[i],), f"says in {how_often} row whether {event} happened")
    for i, marked, others, is_telling in _one_sided_flags(scan, rows.censored, rows.events):
        # A group that cannot have the event is different: it is followed for longer than the rest.
        if is_telling and _lateness(marked, others, outcomes.time) < -4:
            yield Leak((scan.names[i],), f"marks follow-up that ended early without {event}, as a competing event does")
    for i, marked, others, is_telling in _one_sided_flags(scan, rows.events, rows.censored):
        if outcomes.time[marked].max() < outcomes.time[others].min():
            if _evidence_of_first(*(outcomes.time[x] for x in (marked, others, rows.censored))) > scan.evidence_needed:
                yield Leak((scan.names[i],), f"marks the first subjects in whom {event} happened, and nobody else")
        # A baseline group in which all fail would fail sooner than the rest or, if followed for longer, later.
        elif is_telling and len(others) >= ENOUGH_ROWS and abs(_lateness(marked, others, outcomes.time)) < 2:
            yield Leak((scan.names[i],), f"marks some of those in whom {event} happened, and nobody else")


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


def _one_sided_flags(scan: Scan, side: Array, opposite: Array) -> Iterator[tuple[int, Array, Array, bool]]:
    """Each two-valued column with a value that `opposite` lacks, and the rows of `side` with it and without it.

    The absence is telling if chance would have put the value in many rows of `opposite`.
    """
    flags = np.flatnonzero(scan.unnamed & (scan.n_values == 2))
    values = scan.values[flags]
    low, high = (values == extreme[flags, None] for extreme in (scan.lowest, scan.highest))
    for mark, rest in ((low, high), (high, low)):
        n_marked, n_others, n_opposite = (x.sum(axis=1) for x in (mark[:, side], rest[:, side], rest[:, opposite]))
        is_one_sided = ~mark[:, opposite].any(axis=1) & (n_opposite > 0)
        for k in np.flatnonzero(is_one_sided & (np.minimum(n_marked, n_others) >= _SMALLEST_LEVEL)):
            expected = n_marked[k] * n_opposite[k] / (n_marked[k] + n_others[k] + n_opposite[k])
            yield flags[k], side[mark[k, side]], side[rest[k, side]], expected >= _TELLING_ABSENCE


def _lateness(marked: Array, others: Array, time: Array) -> float:
    """The z statistic of the rank correlation between being marked and the time."""
    rows = np.concatenate([marked, others])
    return rank_correlation(np.arange(len(rows)) < len(marked), time[rows]) * np.sqrt(len(rows) - 1)


def _evidence_of_first(marked: Array, others: Array, censored: Array) -> float:
    """Minus the log of Cox's partial likelihood that the marked times all come first, with the strongest of effects."""
    n_outlasting = len(others) + np.count_nonzero(censored > marked.max())
    evidence = np.log1p(n_outlasting / (_STRONGEST * np.arange(1, len(marked) + 1))).sum()
    # Of a baseline group, some would have been censored while it was still at risk.
    n_at_risk = len(marked) - np.searchsorted(marked, censored, "right")
    return evidence + np.log1p(n_at_risk / (n_outlasting + len(censored))).sum()
