"""Surv() calls to outcomes: times checked, and each status decoded once."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.outcomes.advice import operand
from ptmess._data.outcomes.ends import read_ends
from ptmess._data.outcomes.ends_as_times import refuse_ends_as_times
from ptmess._data.outcomes.false_times import FARTHEST_DAYS, refuse_digit_dates, refuse_time_codes
from ptmess._data.outcomes.gaps import refuse_status_gaps, refuse_time_gaps
from ptmess._data.outcomes.intervals import check_intervals
from ptmess._data.outcomes.status import Coding, decode, learn_coding, read_status, refuse_unclear_ones, swapped_error
from ptmess._data.table.columns import as_numbers
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import Node, quote_name
from ptmess._process.cohort import FollowUp
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.time_scales import is_later

__all__ = ["Coding", "read_outcomes", "require_events"]


def read_outcomes(
    survs: tuple[Surv, ...],
    frame: Frame,
    cluster: Array | None,
    codings: tuple[Coding, ...] | None,
    *,
    for_estimates: bool = True,
    subject: Array | None = None,
) -> tuple[dict[str, FollowUp], tuple[Coding, ...]]:
    """The follow-up per event, under the given codings or under those that the data show.

    Patterns that would bias an estimate do no harm where each row is read for itself, without `for_estimates`.
    `subject` numbers the subjects, if each may have several rows.
    """
    fitted = codings or [None] * len(survs)
    # The status of an event that is seen at visits says which ends are open, and has no coding to learn.
    coded = tuple(replace(surv, status=None) if surv.interval_type else surv for surv in survs)
    statuses = [read_status(surv, frame, coding) for surv, coding in zip(coded, fitted, strict=True)]
    if codings is None:
        for surv, status in zip(coded, statuses, strict=True):
            refuse_ends_as_times(surv, status, frame)
        codings = tuple(learn_coding(surv, status, frame) for surv, status in zip(coded, statuses, strict=True))
        refuse_unclear_ones(coded, statuses, codings)
    causes = {surv: decode(surv, status, coding) for surv, status, coding in zip(survs, statuses, codings, strict=True)}
    events: dict[str, FollowUp] = {}
    for surv, coding in zip(survs, codings, strict=True):
        if repeated := [name for name in coding.events if name in events]:
            advice = "Give each its own name =." if surv.is_named else "Each Surv() needs a status of its own."
            raise PtmessError(f"Two events are named {repeated[0]!r}. {advice}")
        if surv.interval_type:
            entry = _times(surv.entry, surv, frame) if surv.entry else None
            events[coding.events[0]] = read_ends(surv, frame, entry, for_estimates=for_estimates)
            continue
        cause = causes[surv]
        time = _times(surv.time, surv, frame)
        entry = _times(surv.entry, surv, frame) if surv.entry else None
        if subject is not None and entry is not None:
            cause = causes[surv] = _event_free_if_seen_later(cause, entry, time, subject)
        has_time = ~(np.isnan(time) | (entry is not None and np.isnan(entry)))
        missing = ~has_time | np.isnan(cause)
        if for_estimates:
            refuse_time_gaps(surv, cause, has_time, frame)
            refuse_time_codes(surv, time, cause, frame)
            sharing = {x: causes[x] for x in survs if _status_columns(x) == _status_columns(surv)}
            refuse_status_gaps(sharing, has_time, frame)
            if missing.all():
                raise PtmessError(f"No row has both a time and a status for {surv.name!r}.")
        time, entry = np.where(missing, np.nan, time), None if entry is None else np.where(missing, np.nan, entry)
        for code, name in enumerate(coding.events, 1):
            events[name] = FollowUp(time, ((cause == code) & ~missing).astype(np.int8), entry)
        if entry is not None and for_estimates:
            outcomes = Outcomes(time, events[coding.events[0]].status, entry, cluster=cluster)
            check_intervals(surv, outcomes, frame)
    return events, codings


def _event_free_if_seen_later(cause: Array, entry: Array, time: Array, subject: Array) -> Array:
    """If no row follows the event, as none follows death, then a later row shows that a blank status is no event."""
    blank = np.isnan(cause)
    if not blank.any():
        return cause
    last_entry = np.full(subject.max() + 1, np.nan)
    np.fmax.at(last_entry, subject[~blank], entry[~blank])
    is_seen_later = (entry < last_entry[subject]) & ~is_later(time, last_entry[subject])
    return cause if (cause[is_seen_later] > 0).any() else np.where(blank & is_seen_later, 0, cause)


def _status_columns(surv: Surv) -> list[str]:
    return surv.status.columns() if surv.status else []


def _times(node: Node, surv: Surv, frame: Frame) -> Array:
    column = as_numbers(evaluate(node, frame), str(node))
    if column.kind == "date" and surv.interval_type:
        raise PtmessError(f"The entry {node} is a date. Give it and the ends as times since one start, such as birth.")
    if column.kind == "date":
        raise PtmessError(f"The time {node} is a date. Give the time since the start. {_since_start(surv, frame)}")
    if column.kind == "logical" and surv.status and node == surv.time:
        raise swapped_error(surv, column, f"The time {node} is logical")
    if column.kind == "logical":
        raise PtmessError(f"The time {node} is logical. Give a number, and the status last.")
    refuse_digit_dates(node, frame)
    impossible = (column.values < 0) | np.isinf(column.values)
    if impossible.any():
        raise PtmessError(
            f"The time {node} is negative or infinite in {frame.where(impossible, column.values)}. "
            "Mend these times, or make them missing."
        )
    if node.kind != "name" and len(node.columns()) > 1:
        _refuse_open_dates(node, frame, column.values)
    return column.values


def _refuse_open_dates(node: Node, frame: Frame, times: Array) -> None:
    """A placeholder such as 9999-12-31 may stand in the data, as long as no time is computed from it."""
    for name in node.columns():
        if (dates := frame.column(name)).kind == "date":
            is_open = np.abs(dates.values) > FARTHEST_DAYS
            if (is_used := is_open & (times > 10 * np.nanmax(times[~is_open], initial=0))).any():
                raise PtmessError(
                    f"The time {node} comes from a placeholder date in {name!r}, in {frame.where(is_used)}. "
                    "Put the date of last contact in its place, or take the earlier of the two with pmin()."
                )


def _since_start(surv: Surv, frame: Frame) -> str:
    """Advice for a date as the time, with each column of dates that never comes after it."""
    end = evaluate(surv.time, frame)
    if surv.entry:
        starts = [operand(surv.entry)] if evaluate(surv.entry, frame).kind == "date" else []
    else:
        numeric = frame.numeric_names()
        others = {name: frame.column(name) for name in frame.names if name not in numeric}
        dates = {name: column.values for name, column in others.items() if column.kind == "date"}
        starts = [
            quote_name(x) for x, days in dates.items() if (days < end.values).any() and not (days > end.values).any()
        ]
    if end.kind != "date" or not starts:
        return "Subtract the date on which follow-up began."
    status = f", {surv.status}" if surv.status else ""
    return " ".join(f"If follow-up began on {x}, write Surv({surv.time} - {x}{status})." for x in starts)


def require_events(survs: tuple[Surv, ...], codings: tuple[Coding, ...], events: Events, frame: Frame) -> None:
    """Refuse an event that never happens, and show what the data hold instead."""
    for surv, coding in zip(survs, codings, strict=True):
        for name in coding.events:
            if surv.interval_type and not events[name].status.any():
                raise PtmessError(
                    f"The event {name!r} is never seen: no row has a right end. Mend it, or drop this event."
                )
            if surv.status and not events[name].status.any():
                seen = "; ".join(f"{x!r} holds {listing(frame.column(x).seen(), 8)}" for x in surv.status.columns())
                raise PtmessError(f"The event {name!r} never happens: {seen}. Mend the status, or drop this event.")
