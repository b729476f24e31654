"""landmark= and history=: when each subject is seen, and what has happened by then."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.arguments import read_time
from ptmess._data.outcomes.response import Coding, read_outcomes
from ptmess._data.table import columns
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Surv, parse
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later, rounding_margin, with_rounding

# Days are 30 times months. No cohort is mostly followed this many times as long as the one that a model learned from.
_OUT_OF_SCALE = 20
# Years are a twelfth of months. A few patients may all be new, so it takes more rows to tell.
_SHORTER, _FEWEST_ROWS = 8, 20


def require_history_unit(follow_up: Mapping[str, FollowUp], landmark: Array, trained: float) -> None:
    """In a smaller unit than the model's, events that have happened would seem to lie after the landmark.

    In a larger one, all follow-up would seem to have ended long before it.
    """
    times = np.array([x.time for x in follow_up.values()])
    longest = np.fmax.reduce(times, axis=None, initial=0)
    is_short = 0 < _SHORTER * longest < trained and is_later(landmark, np.array(longest)).all()
    if is_short and len(landmark) >= _FEWEST_ROWS:
        raise PtmessError(
            f"The times of these data seem to be in another unit than the model's. All end by {longest:.5g}, before "
            f"the landmark, and follow-up in training reaches {trained:.5g}. Convert the times to the unit of the "
            "training data, or choose an earlier landmark."
        )
    later = np.concatenate([x.time[is_later(x.time, landmark)] for x in follow_up.values()])
    if len(later) and np.median(later) > _OUT_OF_SCALE * trained > 0:
        raise PtmessError(
            f"The times of these data seem to be in another unit than the model's. Half of those after the landmark "
            f"reach {np.median(later):.5g}, and follow-up in training {trained:.5g}. Convert the times to the unit of "
            "the training data."
        )


def read_landmark(landmark: Any, frame: Frame, times: Array) -> Array:
    """A time per row, from a number or a column's name. It is NaN where that column is blank."""
    at = _per_row(landmark, frame, "landmark")
    if not isinstance(landmark, str) and len(at) and is_later(at[0], times.min()):
        raise PtmessError(
            f"The time {times.min():g} lies before the landmark {at[0]:g}. Times count from the origin, as in the "
            f"data: for {times.min():g} after the landmark, ask for {times.min() + at[0]:g}."
        )
    return at


def _per_row(given: Any, frame: Frame, argument: str) -> Array:
    if not isinstance(given, str):
        return np.full(len(frame.data), read_time(given, argument))
    frame.require([given])
    column = columns.as_numbers(frame.column(given), given)
    impossible = (column.values < 0) | np.isinf(column.values)
    if impossible.any() or (column.kind != "number" and not np.isnan(column.values).all()):
        found = f"it is negative or infinite in {frame.where(impossible)}" if impossible.any() else "it does not"
        raise PtmessError(f"{argument} names the column {given!r}, which must hold times from the origin, but {found}.")
    return column.values


def read_history(
    history: Any, landmark: Array, frame: Frame, formula: str, codings: tuple[Coding, ...], process: Process
) -> dict[str, FollowUp]:
    """Each event's follow-up: as `history` states it, or else from the outcome columns."""
    calls = {
        x: (surv, coding) for surv, coding in zip(parse(formula).survs, codings, strict=True) for x in coding.events
    }
    example = next((event for event, (surv, _) in calls.items() if not surv.table_event), process.events[0])
    if history is None:
        needed = [name for surv, _ in calls.values() for name in surv.columns()]
        if absent := [name for name in dict.fromkeys(needed) if name not in frame.position]:
            raise PtmessError(
                f"A landmark needs each subject's history, but the data lack {listing(absent)}. Add these columns, or "
                f"state it: history={{}} for no event so far, or history={{{example!r}: its time}}."
            )
        recorded = Cohort({event: _recorded(event, *calls[event], frame) for event in process.events})
        follow_up = dict(with_rounding(recorded).follow_up)
    elif not isinstance(history, Mapping) or not all(event in process.events for event in history):
        raise PtmessError(
            f"history must map events to their times, as in history={{{example!r}: 1.5}}, not {history!r}. "
            f"The events are {listing(process.events, 20)}."
        )
    else:
        follow_up = {x: _stated(x, history.get(x), landmark, *calls[x], frame) for x in process.events}
    _refuse_impossible(follow_up, landmark, process, frame)
    return follow_up


def _recorded(event: str, surv: Surv, coding: Coding, frame: Frame) -> FollowUp:
    return read_outcomes((surv,), frame, None, (coding,), for_estimates=False)[0][event]


def _stated(event: str, given: Any, landmark: Array, surv: Surv, coding: Coding, frame: Frame) -> FollowUp:
    if given is None:
        return FollowUp(landmark, np.zeros(len(landmark), np.int8))
    if isinstance(given, str) and given == surv.exit_column() and set(surv.columns()) <= set(frame.position):
        # That column also holds the last follow-up of those without the event.
        return _recorded(event, surv, coding, frame)
    if isinstance(given, str) and given != surv.exit_column() and surv.status and given in surv.status.columns():
        raise PtmessError(
            f"history[{event!r}] must be the event's time, but {given!r} is its status. To read both from the "
            "outcome columns, leave out history=."
        )
    if isinstance(given, str) and given == surv.exit_column() and surv.status and not frame.series(given).isna().any():
        raise PtmessError(
            f"history[{event!r}] names {given!r}, which also holds the last follow-up of those without the event. "
            f"Add the status {listing(surv.status.columns())}, or name a column that is blank for them."
        )
    time = _per_row(given, frame, f"history[{event!r}]")
    if not isinstance(given, str) and (is_ahead := is_later(time, landmark)).any():
        raise PtmessError(
            f"This history is impossible: {event!r} at {time[0]:g} lies after the landmark {landmark[is_ahead][0]:g}. "
            "Give only what has happened by then."
        )
    happened = ~np.isnan(time)
    return FollowUp(np.where(happened, time, landmark), happened.astype(np.int8))


def _refuse_impossible(follow_up: dict[str, FollowUp], landmark: Array, process: Process, frame: Frame) -> None:
    known = {
        event: replace(x, time=np.where((x.status == 1) & ~is_later(x.time, landmark), x.time, np.nan))
        for event, x in Cohort(follow_up).events.items()
    }
    # A part cannot come before its composite, as an event cannot follow its rival.
    orders = [(j, k, f"{j!r} rules out {k!r}") for j, k in sorted(process.rules_out)]
    orders += [(j, k, f"{k!r} includes {j!r}") for j, k in sorted(process.implies)]
    for j, k, reason in orders:
        first, second = known[j], known[k]
        if (follows := second.time > first.time + rounding_margin(first, second)).any():
            raise PtmessError(
                f"The history is impossible in {frame.where(follows)}: {k!r} follows {j!r}, but {reason}."
            )
    state = process.reached(np.array([x.known for x in known.values()]))
    if (is_impossible := ~np.isin(state, process.states)).any():
        raise PtmessError(
            f"The history is impossible in {frame.where(is_impossible)}: the model has no state "
            f"{process.name(int(state[is_impossible][0]))!r}, as these events rule each other out."
        )
