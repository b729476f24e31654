"""The two ends of an interval, written as if they were exact times."""

import re

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.outcomes.advice import MAX_CAUSES, operand
from ptmess._data.table.columns import Column
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node

_LEFT_END = re.compile(r"(.*[_. ])?(l|left|lower|lo)(time|\d+|[_. ].*)?", re.IGNORECASE)
_RIGHT_END = re.compile(r"(.*[_. ])?(r|u|right|upper|hi)(time|\d+|[_. ].*)?", re.IGNORECASE)
# The highest code of an ordinary status.
_HIGHEST_CODE = 2


def refuse_ends_as_times(surv: Surv, status: Column, frame: Frame) -> None:
    """Refuse Surv(left, right) and Surv(left, right, status), which R reads as exact times."""
    if surv.status is None or status.has_levels or surv.censoring_flag:
        return
    if surv.entry:
        _refuse_as_entry(surv.entry, surv.time, surv.status, status.values, frame)
    elif (status.values > _HIGHEST_CODE).any():
        _refuse_as_status(surv.time, surv.status, status, frame)


def _refuse_as_status(left: Node, right: Node, status: Column, frame: Frame) -> None:
    time = evaluate(left, frame)
    # A status in the time's place has few values, and is below every time too.
    are_times = _are_named_as_ends(left, right) or len(time.seen()) > MAX_CAUSES
    if are_times and not time.has_levels and not (time.values > status.values).any():
        raise PtmessError(
            f"The status {right} is never below the time {left}, so it looks like a time too. If the event fell "
            f"between the two, use the formula Surv({left}, {right}, type = 'interval2'). If they are entry and exit, "
            "add the status."
        )


def _refuse_as_entry(left: Node, right: Node, status: Node, codes: Array, frame: Frame) -> None:
    """A blank time for the censored may also be a date of death, so it takes Inf or the names to be sure."""
    is_named = _are_named_as_ends(left, right)
    ends = evaluate(right, frame).values[codes == 0]
    if not len(ends) or not (is_named or np.isinf(ends).all()):
        return
    if (~np.isfinite(ends) | (ends == 0) | (ends == evaluate(left, frame).values[codes == 0])).all():
        seen = right if not np.isfinite(ends).any() else f"ifelse({operand(status)} == 0, NA, {right})"
        raise PtmessError(
            f"With three arguments, {left} is the time of entry, but no row with {operand(status)} == 0 has a later "
            f"{right}. If the event fell between the two, write Surv({left}, {seen}, type = 'interval2')."
        )


def _are_named_as_ends(left: Node, right: Node) -> bool:
    return bool(_LEFT_END.fullmatch(left.columns()[0]) and _RIGHT_END.fullmatch(right.columns()[0]))
