"""How finely each event's times were recorded, and whether all are in one unit."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import EXACT, Events, Outcomes, Rounding
from ptmess._process.risk_sets import TIE_TOLERANCE

# A month of 30 days against one of 30.44 is the largest disagreement between conventions.
_CONVERSION_ERROR = 0.02
# On a grid that two events share, one step may be a "+ 1" only if follow-up lasts this many steps.
_STEPS_IN_FOLLOW_UP = 10
_UNITS = {
    3: "months and quarters",
    4.35: "weeks and months",
    7: "days and weeks",
    12: "months and years",
    24: "hours and days",
    30.44: "days and months",
    52.18: "weeks and years",
    365.25: "days and years",
}
# Below the smallest ratio of two units, one follow-up may simply be shorter than the other.
_SMALLEST_RATIO = 2.8
# Two columns hold one date in two ways if this share of the rows agree, at this many different dates.
_AGREEING, _FEWEST_DATES = 0.8, 5
# Rounding to more decimals than this is within the error of floating-point arithmetic.
_MOST_DIGITS = 7
# Over this many subjects, such a correlation shows that the last visit goes with the end of follow-up.
_FEWEST_VISITS, _GO_TOGETHER = 20, 0.6
# Entry at ages of 50 and more starts a little after 50. So short a stretch of the follow-up holds next to no risk.
_UNSEEN_SHARE = 0.01


def known_from(first_entry: float, last_exit: float) -> float:
    """The earliest time of which a cohort tells."""
    return first_entry - _UNSEEN_SHARE * (last_exit - first_entry)


def is_later(first: Array, second: Array) -> Array:
    """Later by more than the error of floating-point arithmetic."""
    return first > second + TIE_TOLERANCE * np.maximum(second, 1)


def resolution(outcomes: Outcomes) -> float:
    """The smallest step between the times; 0 if there are too few to show one."""
    steps = np.diff(outcomes.risk_sets.times[1:])
    return float(steps.min()) if len(steps) > 1 else 0.0


def rounding_margin(first: Outcomes, second: Outcomes) -> Array:
    """Per subject, how far apart two records of one day can lie. On one grid, two different days are different days."""
    margin = TIE_TOLERANCE * np.maximum(first.time, 1)
    if first.rounding == second.rounding:
        return margin
    absolute, relative = np.add(first.rounding, second.rounding)
    return margin + absolute + relative * first.duration


def visit_margin(ending: Outcomes, visits: Outcomes) -> Array:
    """As `rounding_margin`, for a visit on the day of an event. Few fall on it, so the grids must tell the rounding."""
    fine, coarse = sorted([_last_digit(ending.time), _last_digit(visits.time)])
    return np.maximum(rounding_margin(ending, visits), coarse if coarse > fine else 0)


def _last_digit(times: Array) -> float:
    """The step to which the times were rounded: 1, 0.1 and so on, or 0 if they were not."""
    known = times[~np.isnan(times)]
    # The tolerance allows for single precision, in which Stata keeps numbers.
    is_rounded = (np.allclose(known, known.round(digits), rtol=1e-7, atol=0) for digits in range(_MOST_DIGITS + 1))
    return next((10.0**-digits for digits, found in enumerate(is_rounded) if found), 0.0)


def with_rounding(cohort: Cohort) -> Cohort:
    """Find the columns that are on another grid than an earlier one. This is settled once, on reading."""
    # The exact events come first, so that visits do not change how they compare with each other.
    events, rounding = cohort.exact_events | cohort.events, dict[str, Rounding]()
    for name, outcomes in events.items():
        found = {other: _rounding_between(events[other], outcomes) for other in rounding}
        shared = [rounding[other] for other, x in found.items() if x == EXACT]
        rounding[name] = next(iter(shared + [x for x in found.values() if x is not None]), EXACT)
    if set(rounding.values()) == {EXACT}:
        return cohort
    return replace(
        cohort, follow_up={name: replace(x, rounding=rounding[name]) for name, x in cohort.follow_up.items()}
    )


def _rounding_between(first: Outcomes, second: Outcomes) -> Rounding | None:
    """Where follow-up for two events ends together, their times agree, or else one is a rounded line in the other.

    The line is a conversion of units, or a first day that is counted. None if the data show neither.
    """
    gap, may_end_together = second.time - first.time, (first.status == 0) | (second.status == 0)
    is_equal = np.abs(gap) <= TIE_TOLERANCE * np.maximum(first.time, 1)
    stops_first = (np.where(gap > 0, first.status, second.status) == 0) & ~np.isnan(gap)
    if np.count_nonzero(is_equal & may_end_together) > _AGREEING * np.count_nonzero(is_equal | stops_first):
        return EXACT
    fine, step = sorted([resolution(first), resolution(second)])
    is_short = step * _STEPS_IN_FOLLOW_UP > max(first.median_duration, second.median_duration)
    step *= not (is_short and step < 1.5 * fine)
    near = np.flatnonzero(may_end_together & (np.abs(gap) <= step + _CONVERSION_ERROR * first.duration))
    if len(near) < _FEWEST_DATES:
        return None
    if is_equal[near].mean() >= _AGREEING:
        return EXACT
    line, gap = np.column_stack([np.ones(len(near)), first.duration[near]]), gap[near]
    # Some are near by chance, so the line is drawn again through those that agree best.
    error = np.abs(gap - line @ np.linalg.lstsq(line, gap)[0])
    agrees = error <= np.quantile(error, _AGREEING)
    coefficients = np.linalg.lstsq(line[agrees], gap[agrees])[0]
    error = np.quantile(np.abs(gap - line @ coefficients), _AGREEING)
    if error > step:
        return None
    # Errors of rounding are spread evenly, so that none is twice as large. The share must serve either column's time.
    shift, share = np.abs(coefficients).tolist()
    return Rounding(shift + float(min(2 * error, step)), share * (1 + _CONVERSION_ERROR))


def require_one_unit(events: Events) -> None:
    """Follow-up for several events mostly ends on one day, so times in two units keep a fixed ratio."""
    longest = {name: np.nanmax(outcomes.time, initial=0) for name, outcomes in events.items()}
    for large, small in permutations(events, 2):
        if longest[large] > _SMALLEST_RATIO * longest[small] and (ratio := _fixed_ratio(events[large], events[small])):
            unit = min(_UNITS, key=lambda known: abs(np.log(known / ratio)))
            is_usual = abs(np.log(unit / ratio)) < 0.1
            shown = f"{unit:g}" if is_usual else f"{ratio:.4g}"
            raise PtmessError(
                f"The times of {large!r} are {shown} times those of {small!r} where follow-up ends together, so they "
                f"are in different units{f', such as {_UNITS[unit]}' if is_usual else ''}. All events need one unit: "
                f"divide the time of {large!r} by {shown} inside its Surv()."
            )


def require_visits_in_unit(event: str, other: str, events: Events) -> None:
    """Where the last visit for `event` goes with the end of follow-up for `other`, some must lie near that end."""
    visits, exact = events[event], events[other]
    rows = (visits.status == 0) & (visits.time > 0) & (exact.time > 0)
    last_visit, end = visits.time[rows], exact.time[rows]
    if rows.sum() < _FEWEST_VISITS or not (np.ptp(last_visit) and np.ptp(end)):
        return
    ratio = last_visit / end
    is_apart = ratio.max() < 1 / _SMALLEST_RATIO or np.median(ratio) > _SMALLEST_RATIO
    if is_apart and np.corrcoef(last_visit, end)[0, 1] > _GO_TOGETHER:
        raise PtmessError(
            f"The last visits for {event!r} rise with the times of {other!r}, but are typically {np.median(ratio):.3g} "
            "times as large, so they are in different units. All events need one unit: convert them inside Surv()."
        )


def _fixed_ratio(large: Outcomes, small: Outcomes) -> float | None:
    usable = (large.time > 0) & (small.time > 0)
    large_censored, small_censored = large.status == 0, small.status == 0
    both_censored = usable & large_censored & small_censored
    for rows in (both_censored, usable & large_censored & ~small_censored, usable & ~large_censored & small_censored):
        if len(np.unique(small.time[rows])) < _FEWEST_DATES:
            continue
        # Rounding disturbs the ratio least in the longer times.
        longer = rows & (small.time >= np.median(small.time[rows]))
        ratio = float(np.median(large.time[longer] / small.time[longer]))
        margin = resolution(small) + resolution(large) / ratio + _CONVERSION_ERROR * small.time
        agrees = np.abs(large.time / ratio - small.time) <= margin
        rises_together = np.ptp(large.time[rows]) > 0 and np.corrcoef(large.time[rows], small.time[rows])[0, 1] > 0.8
        if ratio > _SMALLEST_RATIO and rises_together and agrees[rows].mean() >= _AGREEING:
            return ratio
    return None
