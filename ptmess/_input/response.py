"""Surv() calls to outcomes: times checked, and each status decoded once."""

import re
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node
from ptmess._input.columns import Column, as_numbers, fold, match_levels, parse_number
from ptmess._input.expressions import evaluate
from ptmess._input.frame import Frame
from ptmess._input.intervals import check_intervals
from ptmess._survival.outcomes import Events, Outcomes

_CENSORING = re.compile(r"(right.)?cens\w*|none|no|no.?event|event.?free|alive|living|false")


@dataclass(frozen=True)
class Coding:
    """A status's values, censoring first, and the event that each of the others stands for."""

    values: tuple[str, ...]
    events: tuple[str, ...]
    is_factor: bool = False


def read_outcomes(
    survs: tuple[Surv, ...],
    frame: Frame,
    weight: Array | None,
    cluster: Array | None,
    codings: tuple[Coding, ...] | None,
) -> tuple[Events, tuple[Coding, ...]]:
    """The outcomes per event, under the given codings or under those that the data show."""
    statuses = [_status(surv, frame) for surv in survs]
    if codings is None:
        codings = tuple(_learn_coding(surv, status, frame) for surv, status in zip(survs, statuses, strict=True))
        _refuse_unclear_ones(survs, statuses, codings)
    events: Events = {}
    for surv, status, coding in zip(survs, statuses, codings, strict=True):
        cause = _decode(surv, status, coding)
        time = _times(surv.time, frame)
        entry = _times(surv.entry, frame) if surv.entry else None
        missing = np.isnan(time) | np.isnan(cause) | (entry is not None and np.isnan(entry))
        if missing.all():
            raise PtmessError(f"No row has both a time and a status for {surv.name!r}.")
        time, entry = np.where(missing, np.nan, time), None if entry is None else np.where(missing, np.nan, entry)
        for code, name in enumerate(coding.events, 1):
            if name in events:
                raise PtmessError(f"Two events are named {name!r}. Each Surv() needs a status of its own.")
            events[name] = Outcomes(time, ((cause == code) & ~missing).astype(np.int8), entry, weight, cluster)
        if entry is not None:
            check_intervals(surv, events[coding.events[0]], frame)
    return events, codings


def _status(surv: Surv, frame: Frame) -> Column:
    if surv.status is None:
        return Column(np.ones(len(frame)), "logical")
    return evaluate(surv.status, frame, may_match_nothing=True)


def _times(node: Node, frame: Frame) -> Array:
    column = as_numbers(evaluate(node, frame), str(node))
    if column.kind == "date":
        raise PtmessError(f"The time {node} is a date. Give the time since the start: Surv({node} - start, status).")
    if column.kind == "logical":
        raise PtmessError(f"The time {node} is logical. Are the arguments the wrong way round? Use Surv(time, status).")
    impossible = (column.values < 0) | np.isinf(column.values)
    if impossible.any():
        raise PtmessError(
            f"The time {node} is negative or infinite in {frame.where(impossible, column.values)}. "
            "Mend these times, or make them missing."
        )
    return column.values


def _learn_coding(surv: Surv, status: Column, frame: Frame) -> Coding:
    seen = status.seen()
    numbers = {parse_number(value) if isinstance(value, str) else value for value in seen}
    declared = {parse_number(level) for level in status.levels} if status.kind == "factor" else numbers
    for censored, event in ((0, 1), (1, 2)):
        if status.kind != "text" and (declared <= {censored, event} or (numbers == {censored, event} == {0, 1})):
            return Coding((str(censored), str(event)), (surv.name,))
    if status.kind == "factor":
        censoring = [x for x in status.levels if _CENSORING.fullmatch(fold(x)) or parse_number(x) == 0]
        if censoring == [status.levels[0]] and len(status.levels) > 1:
            return Coding(status.levels, status.levels[1:], is_factor=True)
    raise _status_error(surv, status, frame)


def _status_error(surv: Surv, status: Column, frame: Frame) -> PtmessError:
    seen, time = status.seen(), evaluate(surv.time, frame)
    found = f"The status {surv.name!r} holds {listing(seen, 8)}"
    if len(time.seen()) <= 3 and len(seen) > len(time.seen()) and not status.has_levels:
        return PtmessError(f"{found}. The arguments look the wrong way round: write Surv({surv.status}, {surv.time}).")
    causes = [
        x for x in seen if not (_CENSORING.fullmatch(fold(x)) or parse_number(x) == 0 if isinstance(x, str) else x == 0)
    ]
    spelled = [str(Node("string", x)) if isinstance(x, str) else f"{x:g}" for x in causes[:3] or seen[:1]]
    times = f"{surv.entry}, {surv.time}" if surv.entry else surv.time
    fix = " + ".join(f"Surv({times}, {surv.status} == {value})" for value in spelled)
    rule = {
        "factor": "A categorical status must have its one censoring level first",
        "text": "Text does not say which values are events",
    }.get(status.kind, "A status is 0/1, 1/2 or logical")
    return PtmessError(f"{found}. {rule}. Write one Surv() for each value that is an event, as in {fix}.")


def _refuse_unclear_ones(survs: tuple[Surv, ...], statuses: list[Column], codings: tuple[Coding, ...]) -> None:
    coded_from_one = [coding.events[0] for coding in codings if coding.values == ("1", "2")]
    for surv, status, coding in zip(survs, statuses, codings, strict=True):
        if coded_from_one and status.kind != "logical" and status.seen() in ([1], ["1"]) and coding.values[0] == "0":
            raise PtmessError(
                f"The status {surv.name!r} is 1 in every row, and {coded_from_one[0]!r} is coded 1/2, so 1 may mean "
                f"censored or an event. Say which: {surv.status} == 2, or {surv.status} == 1."
            )


def _decode(surv: Surv, status: Column, coding: Coding) -> Array:
    if status.kind == "logical" and not coding.is_factor:
        return status.values
    if not status.has_levels and not coding.is_factor:
        cause = status.values - int(coding.values[0])
        unknown: list = np.unique(status.values[(cause != 0) & (cause != 1) & ~np.isnan(cause)]).tolist()
    else:
        cause, unknown = match_levels(status, coding.values)
    if unknown:
        raise PtmessError(
            f"The status {surv.name!r} holds {listing(unknown)}, but the model was fitted with "
            f"{listing(coding.values, 20)}, of which the first is censoring. Code it in the same way."
        )
    return cause


def require_events(survs: tuple[Surv, ...], codings: tuple[Coding, ...], events: Events, frame: Frame) -> None:
    """Refuse an event that never happens, and show what the data hold instead."""
    for surv, coding in zip(survs, codings, strict=True):
        for name in coding.events:
            if surv.status and not events[name].status.any():
                seen = "; ".join(f"{x!r} holds {listing(frame.column(x).seen(), 8)}" for x in surv.status.columns())
                raise PtmessError(f"The event {name!r} never happens: {seen}. Mend the status, or drop this event.")
