"""Who is scored from a landmark, and in which state."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.history import read_history, read_landmark
from ptmess._data.outcomes.response import Coding
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing
from ptmess._process.cohort import FollowUp
from ptmess._process.origins import UNKNOWN, Origin, state_at
from ptmess._process.process import Process
from ptmess._process.records import make_records
from ptmess._process.time_scales import is_later


@dataclass(frozen=True)
class LandmarkCohort:
    """`start.state` is UNKNOWN for all whom nothing is scored for. `name` is the landmark as notes show it."""

    start: Origin
    process: Process
    name: str
    notes: list[str]

    def is_open(self, event: str) -> Array:
        """Whose state at the landmark still allows the event."""
        return (self.start.state != UNKNOWN) & self.process.is_open(self.start.state, self.process.events.index(event))


def read_landmark_cohort(
    landmark: Any,
    history: Any,
    study: Study,
    process: Process,
    times: Array | None,
    model: tuple[str, tuple[Coding, ...]] | None = None,
) -> LandmarkCohort | None:
    """`model` is the formula and codings behind `process`, if the study may record only some of its events.

    States come from the cohort's records, so that a subject who dies before the next visit is not left out.
    """
    if landmark is None:
        if history is not None:
            raise PtmessError("A history needs the time up to which it is known. Add landmark=.")
        return None
    process.require_within_limit("A landmark")
    at = read_landmark(landmark, study.frame, np.array([np.inf]) if times is None else times)
    records = make_records(study.cohort, process.only(study.events))
    follow_up, window = records.follow_up, dict(zip(study.events, records.window, strict=True))

    formula, codings = model or (study.formula.source, study.codings)
    stated = {} if history is None else read_history(history, at, study.frame, formula, codings, process)
    supplied = [event for event in stated if isinstance(history.get(event), str)]
    if absent := [event for event in process.events if event not in follow_up and event not in supplied]:
        raise PtmessError(
            f"Scoring from a landmark needs each subject's own history, but the data do not record {listing(absent)}. "
            f"Add the outcome, or name a column with its times: history={{{absent[0]!r}: 'column'}}."
        )
    for event in supplied:
        follow_up[event] = _supplied(event, stated[event], follow_up.get(event), at, study)
    windows = np.array([window.get(event, 0.0) for event in process.events])
    start = state_at(at, follow_up, process, windows)

    is_known = start.state != UNKNOWN
    notes = [f"Rows left out, for an unknown landmark or state: {np.sum(~is_known):,}."] * (not is_known.all())
    if history is not None:
        wanted = state_at(at, stated | {event: follow_up[event] for event in supplied}, process, windows)
        matches = start.state == wanted.state
        notes.append(f"Rows left out, as their state is not that of history=: {np.sum(is_known & ~matches):,}.")
        if any(history.get(event) is not None and event not in supplied for event in stated):
            notes.append("A number in history= selects those who had the event; each keeps their own time of it.")
        start = replace(start, state=np.where(matches, start.state, UNKNOWN))
    name = f"each row's time in {landmark!r}" if isinstance(landmark, str) else f"{at[0]:g}"
    return LandmarkCohort(start, process, name, notes)


def _supplied(event: str, stated: FollowUp, recorded: FollowUp | None, at: Array, study: Study) -> FollowUp:
    """An event's history from a column, which must agree with the outcomes as far as they go."""
    if recorded is None:
        return stated
    if np.array_equal(stated.time, study.events[event].time, equal_nan=True):
        return recorded
    in_history, in_outcomes = ((x.status == 1) & ~is_later(x.time, at) & ~np.isnan(at) for x in (stated, recorded))
    is_followed = in_outcomes | is_later(recorded.time, at)
    if (differs := is_followed & (in_history != in_outcomes)).any():
        raise PtmessError(
            f"history[{event!r}] and the outcomes disagree on whether it had happened by the landmark, in "
            f"{study.frame.where(differs)}. Only a history that happened can be scored. Mend it, or leave history= out."
        )
    return stated


def landmark_columns(landmark: Any, history: Any) -> list[str]:
    """The columns that these arguments name."""
    given = [landmark, *(history.values() if isinstance(history, Mapping) else [])]
    return [name for name in given if isinstance(name, str)]
