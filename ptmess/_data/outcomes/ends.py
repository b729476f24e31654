"""The two ends between which an event happened, if it is seen only at visits."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.outcomes.false_times import (
    refuse_code_for_unseen,
    refuse_digit_dates,
    refuse_far_codes,
    refuse_no_visits_if_unseen,
)
from ptmess._data.table.columns import as_numbers
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node
from ptmess._process.cohort import FollowUp
from ptmess._process.time_scales import is_later

# R's codes under type = 'interval'. Under type = 'left', 0 stands for _BEFORE.
_NOT_YET, _EXACT, _BEFORE, _BETWEEN = range(4)
# How Stata and SAS write a blank, and how other programs write Inf.
_OPEN_END = r"\s*(\.|[-+]?(inf|infinity|∞))\s*"


def read_ends(surv: Surv, frame: Frame, entry: Array | None, *, for_estimates: bool) -> FollowUp:
    """As in R, an end that is blank or infinite is open, and with both open the outcome is missing."""
    left, right = _ends(surv, frame)
    _refuse_disorder(surv, left, right, frame)
    left, right = (np.where(np.isinf(end), np.nan, end) for end in (left, right))
    start = np.zeros(len(frame)) if entry is None else entry
    missing = (np.isnan(left) & np.isnan(right)) | np.isnan(start)
    if for_estimates:
        if missing.all():
            raise PtmessError(f"No row has an end for {surv.name!r}{' and an entry' if surv.entry else ''}.")
        _refuse_seen_at_entry(surv, right, start, frame)
        refuse_far_codes(replace(surv, time=surv.left or surv.time), left, frame)
        refuse_code_for_unseen(surv, left, right, frame)
        refuse_no_visits_if_unseen(surv, is_later(left, start), ~np.isnan(right), frame)
    seen = ~np.isnan(right) & ~missing
    # All are event-free at entry, so an earlier visit adds nothing.
    left = np.fmax(left, start)
    left = np.where(seen & ~is_later(right, left), right, left)
    left, time = (np.where(missing, np.nan, end) for end in (left, np.where(seen, right, left)))
    entry = None if entry is None else np.where(missing, np.nan, entry)
    return FollowUp(time, seen.astype(np.int8), entry, left=left)


def _ends(surv: Surv, frame: Frame) -> tuple[Array, Array]:
    """Each of R's types as a left and a right end."""
    first, second = _end(surv.left or surv.time, frame), _end(surv.time, frame)
    if surv.status is None:
        return first, second
    code = _codes(surv, surv.status, first, second, frame)
    left = np.where(np.isin(code, (_NOT_YET, _EXACT, _BETWEEN)), first, np.nan)
    right = np.select([np.isin(code, (_EXACT, _BEFORE)), code == _BETWEEN], [first, second], np.nan)
    return left, right


def _codes(surv: Surv, status: Node, first: Array, second: Array, frame: Frame) -> Array:
    code = as_numbers(evaluate(status, frame, is_learning=False), str(status)).values
    is_left = surv.interval_type == "left"
    if (is_odd := ~np.isnan(code) & ~np.isin(code, range(2 if is_left else 4))).any():
        meanings = "0 for an event before the time, and 1 for one at it"
        if not is_left:
            meanings = "0 for not yet, 1 for at the first time, 2 for before it, and 3 for between the two"
        raise PtmessError(f"The status {status} has another code in {frame.where(is_odd, code)}. It is {meanings}.")
    if is_left:
        return np.where(code == 0, _BEFORE, code)
    if (is_open := (code == _BETWEEN) & ~(np.isfinite(first) & np.isfinite(second))).any():
        raise PtmessError(
            f"The status {status} is 3, for between two times, but one is lacking in {frame.where(is_open)}."
        )
    exact = code == _EXACT
    if exact.any() and not (code == _BETWEEN).any() and is_later(second, first)[exact].mean() > 0.5:
        raise PtmessError(
            f"Under type = 'interval', the status 1 means an event exactly at {surv.left}, and {surv.time} would go "
            f"unused. If {status} says whether it was seen, write "
            f"Surv({surv.left}, ifelse({status} == 1, {surv.time}, NA), type = 'interval2')."
        )
    return code


def _end(node: Node, frame: Frame) -> Array:
    frame = _with_open_ends_blank(frame.only(dict.fromkeys(node.columns())))
    column = as_numbers(evaluate(node, frame, is_learning=False), str(node))
    if np.isnan(column.values).all():
        return column.values
    if column.kind == "date":
        raise PtmessError(
            f"The end {node} is a date. Subtract the date on which follow-up began from both ends, as in "
            "Surv(left - start, right - start, type = 'interval2')."
        )
    if column.kind == "logical":
        raise PtmessError(
            f"The end {node} is logical. Both ends are times, and the right is blank if nothing was seen."
        )
    refuse_digit_dates(node, frame)
    if (is_negative := np.isfinite(column.values) & (column.values < 0)).any():
        raise PtmessError(
            f"The end {node} is negative in {frame.where(is_negative, column.values)}. Mend these times. If that is a "
            "code for an open end, make it missing."
        )
    return column.values


def _with_open_ends_blank(frame: Frame) -> Frame:
    """Such text would keep a column from being read as numbers or dates."""
    data = frame.data.copy()
    for name in (name for name, kind in frame.dtype_kinds.items() if kind in "OU"):
        is_open = data[name].astype(str).str.fullmatch(_OPEN_END, case=False, na=False)
        data[name] = data[name].mask(is_open)
    return Frame(data)


def _refuse_disorder(surv: Surv, left: Array, right: Array, frame: Frame) -> None:
    if (is_code := (right == 0) & (left > 0)).any():
        raise PtmessError(
            f"The right end {surv.time} is 0, and before the left, in {frame.where(is_code)}. If that is a code for "
            "not seen, make it missing."
        )
    if (backwards := is_later(left, right)).any():
        is_swapped = not is_later(right, left).any()
        advice = "The last visit without the event comes first, and then the first with it."
        raise PtmessError(
            f"The left end {surv.left} is beyond the right end {surv.time} in {frame.where(backwards, left)}. "
            + (advice if is_swapped else "Mend these rows. If the event was not seen, make the right end missing.")
        )


def _refuse_seen_at_entry(surv: Surv, right: Array, entry: Array, frame: Frame) -> None:
    if surv.entry and (is_early := ~np.isnan(right + entry) & ~is_later(right, entry)).any():
        raise PtmessError(
            f"The right end {surv.time} is not after the entry {surv.entry} in {frame.where(is_early, right)}. All "
            "must be event-free at entry, and the ends on its time scale. Mend these rows, or leave them out."
        )
