"""Dates and ages at the end of follow-up, alone or beside those at its start."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import (
    UNITS,
    Sides,
    excess,
    spearman,
)
from ptmess._data.checks.ordering import (
    ENOUGH_ROWS,
    PROMISING,
    changes,
    most_promising,
    present,
    share_positive,
    tells_time,
)
from ptmess._data.checks.scan import Leak, Scan

_YEAR = 365.25
# These bound the work: the differences that are checked in full, and the dates and the ages that are added up.
_MOST_CHECKED = 12
_MOST_ADDED = 4
_OLDEST = 120


class _Reading(NamedTuple):
    """One way to read a column, or a sum of two. Only a column that can be refused `may_end` follow-up."""

    name: str
    values: Array
    may_end: bool = False
    is_calendar: bool = False


def date_leaks(
    event: str, entry: Array | None, time: Array, rows: Sides, scan: Scan, copies: list[int]
) -> Iterator[Leak]:
    """`copies` tell the time alone, and so would any column once they were subtracted from it."""
    readings = _readings(scan, copies)
    if entry is not None:
        readings.append(_Reading("the entry", entry))
    if not readings:
        return
    change = changes(np.array([x.values for x in readings]), time, rows.events)
    shares = share_positive(change[:, None] - change[None, :])
    shares[[not x.may_end for x in readings]] = 0
    # A start that orders the events alone is a strong predictor, whose pairs would crowd out the rest.
    shares[:, share_positive(-change) >= PROMISING] *= 0.9
    for pair in most_promising(shares.ravel(), _MOST_CHECKED):
        end, start = (readings[i] for i in divmod(pair, len(readings)))
        if end.name != start.name and _differ_by_time(end.values, start.values, time, rows, scan.evidence_needed):
            yield Leak((end.name,), f"gives the time of {event} once {start.name!r} is subtracted")
    for end in readings:
        if end.may_end and end.is_calendar and _is_exit_date(end.values, time, rows):
            yield Leak((end.name,), f"behaves like the date on which follow-up for {event} ended")


def _readings(scan: Scan, copies: list[int]) -> list[_Reading]:
    """The numeric columns, with dates as calendar years so that they can be set against years and ages."""
    readings, ages = [], []
    for i in scan.suspects(~scan.has_levels & (scan.n_values > 2)):
        if i in copies:
            continue
        name, values, may_end = scan.names[i], scan.values[i], scan.unnamed[i]
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if scan.is_date[i]:
            readings.append(_Reading(name, 1970 + values / _YEAR, may_end, is_calendar=True))
        elif low >= 1850_01_01 and high <= 2100_12_31:
            years = values // 10_000 + (values // 100 % 100 - 1) / 12 + (values % 100 - 1) / _YEAR
            readings.append(_Reading(name, years, may_end, is_calendar=True))
        else:
            readings.append(_Reading(name, values, may_end, is_calendar=low >= 1850 and high <= 2100))
            if low >= 0 and _OLDEST / 4 < high < _OLDEST:
                ages.append(_Reading(name, values))
            elif low > 3000 and high < 60_000:
                # A spreadsheet counts days from 1900.
                readings.append(_Reading(name, 1900 + values / _YEAR, may_end))
    # A date of birth and an age make a start.
    births = [x for x in readings if x.is_calendar][:_MOST_ADDED]
    return readings + [
        _Reading(f"{x.name} + {y.name}", x.values + y.values) for x in births for y in ages[:_MOST_ADDED]
    ]


def _differ_by_time(end: Array, start: Array, time: Array, rows: Sides, evidence_needed: float) -> bool:
    gap = end - start
    # An end comes after its start, but for rounding and a few slips.
    if np.count_nonzero(gap < -1) > 0.05 * len(gap):
        return False
    return _is_time_to_a_unit(gap, time, rows) or tells_time(gap, time, rows, evidence_needed)


def _is_time_to_a_unit(gap: Array, time: Array, rows: Sides) -> bool:
    """Whether the gap is within 1 of the time in some unit, as is a difference of whole years."""
    rows = present(gap, rows)
    both = np.concatenate(rows)
    if len(rows.events) < ENOUGH_ROWS / 2 or len(both) < 2 * ENOUGH_ROWS or spearman(gap[both], time[both]) < 0.7:
        return False
    shares = [(np.abs(gap[x] - UNITS[:, None] * time[x]) < 1.01).mean(axis=1) for x in rows if len(x)]
    return bool(np.min(shares, axis=0).max() >= 0.97)


def _is_exit_date(dates: Array, time: Array, rows: Sides) -> bool:
    """A late date of entry means short follow-up. A late date of exit means long follow-up, and survival."""
    censored, events = rows = present(dates, rows)
    if min(map(len, rows)) < ENOUGH_ROWS:
        return False
    in_censored, in_events = (spearman(dates[side], time[side]) for side in rows)
    if in_events * np.sqrt(len(events)) < 3:
        return False
    # A date of birth also rises with the time, but weakly, and is as spread out among the censored.
    in_step = min(in_censored, in_events) > 0.55 and in_censored * np.sqrt(len(censored)) > 4
    spread_censored, spread_events = (np.ptp(np.percentile(dates[side], [25, 75])) for side in rows)
    at_close = spread_censored < 0.6 * spread_events and excess(dates[censored], dates[events]).auc > 0.85
    return bool(in_step or (at_close and in_censored > -0.2))
