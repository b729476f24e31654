"""Columns that say when follow-up ended: alone, or once the start is subtracted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._data.checks.matches import unit_of_rounded
from ptmess._data.checks.measures import (
    ENOUGH_ROWS,
    FEWEST,
    MOST_CHECKED,
    PAIRS_SCREENED,
    ROWS_CHECKED,
    Sides,
    changes,
    is_whole,
    most_in_order,
    rank_correlation,
    sides,
    spread_out,
)
from ptmess._data.checks.order import are_bands, copies_of_time, is_in_order
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.table.dates import YEAR, digits_as_years, may_be_years
from ptmess._process.outcomes import Outcomes

# Two columns whose rank correlation is above this measure much the same, as do age and the date of birth.
_ALIKE = 0.8
_OLDEST = 120
# Differences that a narrow table can afford to screen.
_MOST_PAIRS = 10_000


class _Reading(NamedTuple):
    """A column as a calendar year, or as the years `since` the date in another."""

    column: int
    values: Array
    since: str = ""


def time_leaks(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    for time in _time_scales(outcomes):
        rows = sides(outcomes, time)
        copies = copies_of_time(time, rows, scan)
        for i in copies:
            if scan.unnamed[i]:
                yield Leak((scan.names[i],), f"rises or falls in step with the time of {event}")
        # Any column would tell the time once a copy were subtracted from it.
        is_measured = ~scan.has_levels & (scan.n_values > 2)
        is_measured[copies] = False
        dates = _calendar_years(scan, is_measured)
        for end, start in _likely_pairs(scan, is_measured, dates, time, rows.events):
            if _differ_by_time(end, start, time, rows, scan):
                name = f"{end.since} + {scan.names[start.column]}" if end.since else scan.names[start.column]
                yield Leak((scan.names[end.column],), f"gives the time of {event} once {name!r} is subtracted")
        for i, years, _ in dates:
            is_exit = scan.unnamed[i] and _is_exit_date(years, time, rows)
            if is_exit and not _is_birth_date(years, rows, scan, is_measured):
                yield Leak((scan.names[i],), f"behaves like the date on which follow-up for {event} ended")
        for i in np.flatnonzero(scan.unnamed & scan.has_levels).tolist() if outcomes.entry is None else ():
            if are_bands(scan.values[i], time, rows, scan.evidence_needed):
                yield Leak((scan.names[i],), f"holds bands of the time of {event}")


def _time_scales(outcomes: Outcomes) -> list[Array]:
    """The length of follow-up and, where it is another thing, the time of exit."""
    if outcomes.entry is None or np.ptp(outcomes.entry[outcomes.known]) == 0:
        return [outcomes.time]
    # After short follow-up, the age at exit is nearly the age at entry, which is known at baseline.
    rows = spread_out(outcomes.by_time, 10 * ROWS_CHECKED)
    follows_entry = rank_correlation(outcomes.entry[rows], outcomes.time[rows]) > _ALIKE
    return [outcomes.duration] if follows_entry else [outcomes.duration, outcomes.time]


def _calendar_years(scan: Scan, is_measured: Array) -> list[_Reading]:
    """The dates, also those written as 2020 or 20201231, with the earliest first."""
    is_year, is_digits = (may_be_years(scan.lowest // x, scan.highest // x) for x in (1, 10_000))
    dates = []
    for i in np.flatnonzero(is_measured & (scan.is_date | is_year | is_digits)).tolist():
        x = scan.values[i]
        dates.append(_Reading(i, 1970 + x / YEAR if scan.is_date[i] else digits_as_years(x) if is_digits[i] else x))
    return sorted(dates, key=lambda date: np.nan_to_num(np.fmin.reduce(date.values)))


def _likely_pairs(
    scan: Scan, is_measured: Array, dates: list[_Reading], time: Array, events: Array
) -> Iterator[tuple[_Reading, _Reading]]:
    """Ends and starts whose difference rises with the time: columns as they are, as calendar years and as ages."""
    # A spreadsheet counts days from 1900, which matters only beside a date of another kind.
    serials = np.flatnonzero(is_measured & (scan.lowest > 3000) & (scan.highest < 60_000) & bool(dates))
    converted = [_Reading(i, 1900 + scan.values[i] / YEAR) for i in serials.tolist()] + dates
    # If there is a date of birth, it is among the earliest.
    for k, birth in enumerate(dates[:FEWEST]):
        converted += [_Reading(x.column, x.values - birth.values, scan.names[birth.column]) for x in dates[k + 1 :]]
    plain, events = np.flatnonzero(is_measured), spread_out(events, 2 * PAIRS_SCREENED)
    values = np.vstack([scan.values.take(events, axis=1)[plain], *(x.values[events] for x in converted)])
    for pair in _rising_differences(values, time[events]) if len(events) > 2 and len(values) > 1 else ():
        end, start = (
            _Reading(plain[k], scan.values[plain[k]]) if k < len(plain) else converted[k - len(plain)] for k in pair
        )
        if scan.unnamed[end.column] and end.column != start.column and not start.since:
            yield end, start


def _rising_differences(values: Array, time: Array) -> Array:
    """The pairs of columns whose difference earns a full check, shape (pairs, 2), found without trying every pair.

    If end = start + unit * time, the two depart equally from a straight line in time through any three rows. So they
    are neighbours once the columns are sorted by that departure.
    """
    # Several triples of rows, as some have gaps.
    middle = spread_out(np.arange(1, len(time) - 1), FEWEST)
    before, after = middle - 1, middle + 1
    along = divide(time[middle] - time[before], time[after] - time[before])
    departure = values[:, middle] - (1 - along) * values[:, before] - along * values[:, after]
    order = np.argsort(departure, axis=0)
    # A narrow table can afford more neighbours than the nearest.
    reach = min(len(values) - 1, 1 + _MOST_PAIRS // len(values))
    pairs = np.hstack([[order[:-k].ravel(), order[k:].ravel()] for k in range(1, reach + 1)])
    pairs = np.hstack([pairs, pairs[::-1]])
    change = changes(values, time, np.arange(len(time)))
    # Among many pairs, most drop out after a few changes, once their difference has fallen twice.
    n_falls = np.zeros(pairs.shape[1], np.int8)
    for step in change.T.copy():
        if len(n_falls) > _MOST_PAIRS:
            n_falls += step[pairs[0]] < step[pairs[1]]
            pairs, n_falls = pairs.compress(n_falls < 2, axis=1), n_falls.compress(n_falls < 2)
    ends, starts = np.divmod(np.unique(pairs[0] * len(values) + pairs[1]), len(values))
    gaps = change[ends] - change[starts]
    rising = most_in_order(gaps, at_most=len(gaps))
    # A strong predictor rises against any column, but only an end against its start does so at one rate.
    rates = gaps[rising] / changes(time[None], time, np.arange(len(time)))
    steadiness = np.fmin.reduce(rates, axis=1, initial=np.inf) / np.fmax.reduce(rates, axis=1, initial=0)
    return np.column_stack([ends, starts])[rising[np.argsort(-steadiness, kind="stable")[:MOST_CHECKED]]]


def _differ_by_time(end: _Reading, start: _Reading, time: Array, rows: Sides, scan: Scan) -> bool:
    gap = end.values - start.values
    # An end comes after its start, but for rounding and a few slips.
    if np.count_nonzero(gap < -1) > 0.05 * len(gap):
        return False
    if is_in_order(gap, time, rows, scan.evidence_needed):
        return True
    # A difference of whole years is only roughly in order, but it is within 1 of the time.
    if not any(is_whole(scan.values[x.column]) or scan.is_date[x.column] for x in (end, start)):
        return False
    rows = rows.with_values(gap)
    both = np.concatenate(rows)
    is_enough = len(rows.events) >= ENOUGH_ROWS / 2 and len(both) >= 2 * ENOUGH_ROWS
    is_close = is_enough and all(unit_of_rounded(gap[x], time[x], 1.01)[1] >= 0.97 for x in (both, rows.events))
    return is_close and rank_correlation(gap[both], time[both]) >= 0.7


def _is_exit_date(dates: Array, time: Array, rows: Sides) -> bool:
    """A late date of entry means short follow-up. A late date of exit means long follow-up, and survival."""
    censored, events = rows = rows.with_values(dates)
    if min(map(len, rows)) < ENOUGH_ROWS:
        return False
    in_censored, in_events = (rank_correlation(dates[side], time[side]) for side in rows)
    if in_events * np.sqrt(len(events)) < 3:
        return False
    in_step = min(in_censored, in_events) > 0.55 and in_censored * np.sqrt(len(censored)) > 4
    spread_censored, spread_events = (np.ptp(np.percentile(dates[side], [25, 75])) for side in rows)
    at_close = spread_censored < 0.6 * spread_events and np.median(dates[censored]) > np.percentile(dates[events], 85)
    return bool(in_step or (at_close and in_censored > -0.2))


def _is_birth_date(dates: Array, rows: Sides, scan: Scan, is_measured: Array) -> bool:
    """A date of birth also rises with the time, but it falls as an age rises."""
    both = np.concatenate(rows)
    may_be_age = is_measured & (scan.lowest >= 0) & (scan.highest > _OLDEST / 4) & (scan.highest < _OLDEST)
    return any(rank_correlation(dates[both], age[both]) < -_ALIKE for age in scan.values[may_be_age])
