"""Numbers in a time that are no lengths of time: codes for a gap, and dates written as 20201231."""

import re

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.columns import label
from ptmess._data.table.dates import digits_as_years
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node

# Customary codes for a gap: 99, 8888, 9998, 9999.9, 100000, and the largest 16-bit numbers.
_CODE = re.compile(r"([789])\1{2,}(\.\1+)?|99(\.9+)?|9{2,}[78]|10{4,}|32767|65535")
# A file may have a code for each of a few reasons, such as 7777, 8888 and 9999.
_MOST_CODES = 3
# How many times every other time a code must be, and any other number.
_BEYOND_IF_CODE, _BEYOND = 2, 100
# Fewer rows may share a value, or all look like dates, by chance.
_FEWEST_ROWS = 3
# Some subjects are never seen again after entry, but fewer than this number and this share.
_FEWEST_ZEROS, _SHARE_OF_ZEROS = 10, 0.2
# No follow-up lies 500 years from 1970.
FARTHEST_DAYS = 500 * 365


def refuse_time_codes(surv: Surv, time: Array, cause: Array, frame: Frame) -> None:
    """Refuse a code such as 9999 far beyond every other time, and 0 as the time of all who had no event."""
    longest = np.fmax.reduce(time)
    refuse_far_codes(surv, time, frame)
    censored = (cause == 0) & ~np.isnan(time)
    are_many = censored.sum() >= max(_FEWEST_ZEROS, _SHARE_OF_ZEROS * len(time))
    if are_many and not time[censored].any() and longest > 0:
        raise PtmessError(
            f"The time {surv.time} is 0 for all {censored.sum():,} rows in which {surv.name!r} is censored "
            f"({frame.where(censored)}), so only those with an event would count. Fill in the time at which their "
            "follow-up ended. If they truly had none, drop those rows."
        )


def refuse_far_codes(surv: Surv, time: Array, frame: Frame) -> None:
    """From the longest time down, for as long as the times are written like codes."""
    lowest = np.fmax.reduce(time)
    for _ in range(_MOST_CODES):
        is_code, others = time >= lowest, time[time < lowest]
        if min(is_code.sum(), len(others)) < _FEWEST_ROWS:
            return
        # A code keeps its digits in the column, where the formula changes its unit.
        written = [label(frame.column(name).values[time == lowest][0]) for name in surv.time.columns()]
        is_customary = any(map(_CODE.fullmatch, written))
        is_far = lowest > _BEYOND_IF_CODE * others.max() if is_customary else lowest > _BEYOND * others.max() > 0
        if is_far:
            codes = " or ".join(f"{x:.0f}" for x in np.unique(time[is_code]))
            raise PtmessError(
                f"The time {surv.time} is {codes} in {frame.where(is_code)}, and otherwise at most "
                f"{others.max():g}, so that reads like a code for a gap. Fill in the time at which follow-up ended, "
                "or make it missing if it is unknown."
            )
        if not is_customary:
            return
        lowest = others.max()


def refuse_code_for_unseen(surv: Surv, left: Array, right: Array, frame: Frame) -> None:
    """Refuse a right end such as 999 that stands for an open one. If no end is open, less makes a code of it."""
    for column in (x for x in map(frame.column, surv.time.columns()) if x.kind == "date"):
        if (is_placeholder := (column.values > FARTHEST_DAYS) & ~np.isnan(right)).any():
            raise _code_error(surv, f"comes from a placeholder date in {frame.where(is_placeholder)}")
    has_open_ends = (np.isnan(right) & ~np.isnan(left)).any()
    # Beside open ends, these are cases that were there from the start.
    if not has_open_ends and np.count_nonzero(right == 0) >= max(_FEWEST_ZEROS, _SHARE_OF_ZEROS * len(right)):
        raise _code_error(surv, f"is 0 in {frame.where(right == 0)}, and never open")
    highest = np.fmax.reduce(right)
    is_code = right == highest
    others = np.fmax.reduce(np.append(left, right[~is_code]))
    if is_code.sum() < _FEWEST_ROWS or not highest > others > 0:
        return
    written = (frame.series(name)[is_code].iloc[0] for name in surv.time.columns())
    is_customary = any(_CODE.fullmatch(label(x).strip().removesuffix(".0")) for x in written)
    signs = int(is_customary) + int(not has_open_ends)
    if highest > (_BEYOND, _BEYOND_IF_CODE, 1)[signs] * others:
        raise _code_error(surv, f"is {highest:g} in {frame.where(is_code)}, and no other end is above {others:g}")


def _code_error(surv: Surv, found: str) -> PtmessError:
    return PtmessError(f"The right end {surv.time} {found}. If that stands for not seen, make it missing or Inf.")


def refuse_no_visits_if_unseen(surv: Surv, has_visit: Array, seen: Array, frame: Frame) -> None:
    """Refuse a left end that was filled in only for those in whom the event was seen."""
    are_many = np.count_nonzero(~seen) >= max(_FEWEST_ZEROS, _SHARE_OF_ZEROS * len(seen))
    if surv.left and are_many and not has_visit[~seen].any():
        raise PtmessError(
            f"The left end {surv.left} shows no visit in any of the {np.count_nonzero(~seen):,} rows in which "
            f"{surv.name!r} was not seen ({frame.where(~seen)}), so only those with an event would count. Fill in "
            "their last visit. If they truly had none, drop those rows."
        )


def refuse_digit_dates(node: Node, frame: Frame) -> None:
    """20210101 - 20201231 is 8,870, for one day."""
    for name in node.columns():
        column = frame.column(name)
        digits = column.values[np.isfinite(column.values) & (column.values > 0)]
        if column.kind != "number" or len(digits) < _FEWEST_ROWS:
            continue
        in_calendar = ~np.isnan(digits_as_years(digits))
        # Registries write an unknown day or date with nines, so not every row need be a date.
        if in_calendar.mean() > 0.5:
            raise PtmessError(
                f"The time {node} uses {name!r}, which holds dates written as numbers, such as "
                f"{digits[in_calendar][0]:.0f}. Their differences are not days. Convert them with "
                "pandas.to_datetime(column.astype(str), format='%Y%m%d'), and subtract the start from the end."
            )
