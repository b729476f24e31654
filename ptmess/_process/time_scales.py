"""How finely each event's times were recorded, and whether all are in one unit."""

from itertools import permutations

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._process.outcomes import Events, Outcomes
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
# Two times are one date in two units if this share of the rows agree, at this many different dates.
_AGREEING, _FEWEST_DATES = 0.8, 5


def is_later(first: Array, second: Array) -> Array:
    """Later by more than the error of floating-point arithmetic."""
    return first > second + TIE_TOLERANCE * np.maximum(second, 1)


def resolution(outcomes: Outcomes) -> float:
    """The smallest step between the times; 0 if there are too few to show one."""
    steps = np.diff(outcomes.risk_sets.times[1:])
    return float(steps.min()) if len(steps) > 1 else 0.0


def rounding_margin(first: Outcomes, second: Outcomes) -> Array:
    """Per subject, how far apart two records of one day can lie, once each is converted and rounded in its own way."""
    fine, coarse = sorted([resolution(first), resolution(second)])
    shares_grid = coarse < 1.5 * fine
    is_short = coarse * _STEPS_IN_FOLLOW_UP > max(first.median_duration, second.median_duration)
    step = 0.0 if shares_grid and is_short else coarse
    return step + _CONVERSION_ERROR * first.duration + TIE_TOLERANCE * np.maximum(first.time, 1)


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
