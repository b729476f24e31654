"""Columns whose values, or whose gaps, say whether the event happened."""

from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import Sides, excess, log_arrangements, sides
from ptmess._data.checks.ordering import ENOUGH_ROWS, present
from ptmess._data.checks.scan import Leak, Scan
from ptmess._process.outcomes import Outcomes

_ROWS_SCREENED = 14
_ROWS_CHECKED = 2000
# Rarer values are pooled, or any column of distinct numbers would "tell" the status.
_LEVELS_KEPT = 8
_SMALLEST_LEVEL = 3
# The share of the events plus that of the censored that a copy may get wrong. A binary predictor needs a hazard
# ratio of about 100 to do as well.
_MISTAKES = 0.05
# With fewer rows on a side, a strong predictor too may split the sides exactly.
_ROWS_TO_SEPARATE = 40
# The largest hazard ratio that is credited to a flag known at baseline.
_STRONGEST = 50
# If chance would mark this many rows, to find none marked is a sign.
_TELLING_ABSENCE = 15


def status_leaks(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    rows = sides(outcomes, outcomes.time, _ROWS_CHECKED)
    if min(map(len, rows)) < _SMALLEST_LEVEL:
        return
    for i in np.flatnonzero(scan.unnamed & _gaps_follow_status(scan, rows)):
        yield Leak((scan.names[i],), f"is blank or filled according to whether {event} happened")
    for i in np.flatnonzero(scan.unnamed & _seldom_shared(scan.values, outcomes)):
        censored, events = (scan.values[i, side] for side in rows)
        mistakes = _mistakes(censored, events, scan.evidence_needed)
        if mistakes <= _MISTAKES or _separates(censored, events):
            how_often = "every" if mistakes == 0 else "nearly every"
            yield Leak((scan.names[i],), f"says in {how_often} row whether {event} happened")
    for i in scan.suspects(scan.unnamed & (scan.n_values == 2)):
        if _is_competing_status(scan.values[i], outcomes.time, rows):
            yield Leak((scan.names[i],), f"marks follow-up that ended early without {event}, as a competing event does")
        elif which := _marked_events(scan.values[i], outcomes.time, rows, scan.evidence_needed):
            yield Leak((scan.names[i],), f"marks {which} in whom {event} happened, and nobody else")


def _gaps_follow_status(scan: Scan, rows: Sides) -> Array:
    """Whether each column is blank for nearly all of one side, and filled for most of the other."""
    blank = np.isnan(scan.values)
    censored, events = (blank[:, side].mean(axis=1) for side in rows)
    # A cause of death is often unknown. The bar is higher the other way, as a new assay is made in recent,
    # censored rows.
    follows = ((censored >= 0.99) & (events <= 0.5)) | ((events >= 0.99) & (censored <= 0.2))
    follows |= np.abs(censored - events) >= 1 - 2 * _MISTAKES
    for i in np.flatnonzero(follows):
        table = np.array([np.bincount(blank[i, side], minlength=2) for side in rows])
        evidence = log_arrangements(table.sum(axis=1)) - sum(map(log_arrangements, table.T))
        follows[i] = evidence > scan.evidence_needed
    return follows


def _seldom_shared(values: Array, outcomes: Outcomes) -> Array:
    """A quick screen: whether the sides lie apart, or values recur within a side far more than across."""
    censored, events = (
        np.nan_to_num(values[:, side], nan=np.inf) for side in sides(outcomes, outcomes.time, _ROWS_SCREENED)
    )
    across = (censored[:, :, None] == events[:, None, :]).mean(axis=(1, 2))
    within = np.maximum(*((side[:, 1:] == side[:, :-1]).mean(axis=1) for side in (censored, events)))
    apart = (censored.max(axis=1) < events.min(axis=1)) | (events.max(axis=1) < censored.min(axis=1))
    return apart | (across < 0.3 * within)


def _mistakes(censored: Array, events: Array, evidence_needed: float) -> float:
    """The two error rates, summed, of telling the status from the value; 1 if chance could do as well."""
    distinct, codes, counts = np.unique(np.concatenate([censored, events]), return_inverse=True, return_counts=True)
    common = np.argsort(-counts)[:_LEVELS_KEPT]
    common = common[counts[common] >= _SMALLEST_LEVEL]
    level = np.full(len(distinct), len(common))
    level[common] = np.arange(len(common))
    table = np.array([np.bincount(x, minlength=len(common) + 1) for x in np.split(level[codes], [len(censored)])])
    totals = table.sum(axis=1)
    evidence = log_arrangements(totals) - sum(map(log_arrangements, table.T)) - len(common) * np.log(2)
    if evidence < evidence_needed:
        return 1.0
    # A blank in an otherwise exact copy is no mistake.
    counted = np.append(~np.isnan(distinct[common]) | (counts[common] > totals.sum() / 2), True)
    counted[-1] = table[:, -1].sum() > np.isnan(distinct[codes][level[codes] == len(common)]).sum()
    return float((table / totals[:, None]).min(axis=0)[counted].sum())


def _separates(censored: Array, events: Array) -> bool:
    """Whether a threshold splits the sides exactly, as it does the row numbers of a table sorted by status."""
    apart = censored.max() < events.min() or events.max() < censored.min()
    return bool(apart and min(len(censored), len(events)) >= _ROWS_TO_SEPARATE)


def _is_competing_status(values: Array, time: Array, rows: Sides) -> bool:
    """Every event has one value, and the censored rows with another left early.

    A group that cannot have the event is different: it is followed for longer than the rest.
    """
    among_events = values[rows.events]
    if (among_events != among_events[0]).any():
        return False
    censored = rows.censored[~np.isnan(values[rows.censored])]
    marked = values[censored] != among_events[0]
    if marked.sum() * len(among_events) < _TELLING_ABSENCE * (len(censored) + len(among_events)):
        return False
    return excess(time[censored[~marked]], time[censored[marked]]).z > 4


def _marked_events(values: Array, time: Array, rows: Sides, evidence_needed: float) -> str | None:
    """Which events a flag marks that no censored row has, such as death within 30 days or death from one cause."""
    censored, events = present(values, rows)
    if not len(censored) or (values[censored] != values[censored[0]]).any():
        return None
    is_marked = values[events] != values[censored[0]]
    marked, others = time[events[is_marked]], time[events[~is_marked]]
    if min(len(marked), len(others)) < _SMALLEST_LEVEL:
        return None
    if marked.max() < others.min():
        # Cox's partial likelihood that all the marked fail first, even with the strongest of effects.
        n_outlasting = len(others) + np.count_nonzero(time[censored] > marked.max())
        evidence = np.log1p(n_outlasting / (_STRONGEST * np.arange(1, len(marked) + 1))).sum()
        # Of a baseline group, some would have been censored while it was still at risk.
        n_at_risk = len(marked) - np.searchsorted(marked, time[rows.censored], "right")
        evidence += np.log1p(n_at_risk / (n_outlasting + len(rows.censored))).sum()
        return "the first subjects" if evidence > evidence_needed else None
    # A baseline group in which all fail would fail sooner than the rest or, if followed for longer, later.
    expected = len(marked) * len(censored) / (len(events) + len(censored))
    is_telling = expected >= _TELLING_ABSENCE and len(others) >= ENOUGH_ROWS
    return "some of those" if is_telling and abs(excess(marked, others).z) < 2 else None
