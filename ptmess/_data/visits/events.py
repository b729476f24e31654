"""A table of dated events. Each kind becomes a marker, its count so far, and can be an outcome."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table import columns
from ptmess._data.table.frame import Frame
from ptmess._data.visits.identifiers import NO_SUBJECT, match_ids
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.tables import Layout, visit_times
from ptmess._data.visits.visit_rows import number_visits
from ptmess._errors import PtmessError, listing, nearest
from ptmess._formula.formula import Surv
from ptmess._process.cohort import Cohort
from ptmess._process.occurrences import Occurrences
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later


def with_events(data: Longitudinal, events: Frame, layout: Layout, event: str, end: str) -> Longitudinal:
    subjects, events = Frame(data), events.take(~events.empty_rows()) if len(events) else events
    subject = match_ids(events, layout.id, data._measurements.ids, "events")
    time, kinds = visit_times(subjects, events, subject, layout), events.column(event, keep_text=True)
    kinds = kinds if kinds.has_levels else columns.as_factor(kinds)
    if (is_blank := np.isnan(time) | np.isnan(kinds.values) | (subject == NO_SUBJECT)).any():
        raise PtmessError(
            f"The time {layout.time!r} or the event {event!r} is missing in {events.where(is_blank)} of the events. "
            "Fill it in, or drop them."
        )
    ends = visit_times(
        subjects,
        subjects,
        np.arange(len(subjects)),
        replace(layout, time=end, origin=_origin_of(subjects, end, layout)),
    )
    if (is_late := is_later(time, ends[subject])).any():
        raise PtmessError(
            f"Events come after the end of follow-up, {end!r}, in {events.where(is_late, time)} of the events, where "
            f"it is {listing(ends[subject][is_late])}. Give both in one unit and from one time 0, or drop these events."
        )
    names = np.array([level.strip() for level in kinds.levels], object)[kinds.values.astype(np.intp)]
    table = pd.DataFrame({"subject": subject, "time": time, "kind": pd.Categorical(names)}).drop_duplicates()
    if both := [name for name in table["kind"].cat.categories if name in data._measurements.values]:
        raise PtmessError(f"{listing(both)} is both a kind of event and a column of the visits. Rename one.")
    measurements = with_counts(data._measurements, table.sort_values(["subject", "time"]))
    keys = (*data._keys, end)
    return replace(data, _measurements=measurements, _keys=keys, _ends=ends, _n_repeats=len(events) - len(table))


def _origin_of(subjects: Frame, end: str, layout: Layout) -> str | None:
    """Beside dated events, a number as the end is a length of follow-up."""
    return layout.origin if layout.origin and subjects.column(end).kind == subjects.column(layout.origin).kind else None


def with_counts(visits: Measurements, table: pd.DataFrame) -> Measurements:
    subject, time = np.append(visits.subject, table["subject"]), np.append(visits.time, table["time"])
    visit, first_rows = number_visits(subject, time, len(visits.ids))
    values = {name: x.set_axis(visit[x.index]) for name, x in visits.values.items()}
    table = table.assign(visit=visit[len(visits) :])
    for kind, own in table.groupby("kind"):
        values[str(kind)] = pd.Series(own.groupby("subject").cumcount().to_numpy() + 1.0, own["visit"].to_numpy())
    counted = frozenset(values) - set(visits.values)
    return replace(visits, subject=subject[first_rows], time=time[first_rows], values=values, counted=counted)


def with_kinds(measurements: Measurements, kinds: Iterable[str]) -> Measurements:
    """With these kinds of event too, even if nobody has had them."""
    absent = {x: pd.Series([], pd.Index([], dtype=np.intp), float) for x in kinds if x not in measurements.values}
    return replace(measurements, values=measurements.values | absent, counted=measurements.counted | set(absent))


def occurrences(data: Longitudinal, kind: str) -> Occurrences:
    assert data._ends is not None
    measurements = with_kinds(data._measurements, [kind])
    visits = measurements.values[kind].index
    count = np.bincount(measurements.subject[visits], minlength=len(data._ends))
    return Occurrences(count, measurements.time[visits], data._ends)


def with_event_columns(frame: Frame, data: object, survs: Iterable[Surv], *, as_history: bool = False) -> Frame:
    """With the time and the status that each First() and Recur() stands for.

    A first event before time 0 is one at 0. A recurrent event is the next one, and so is never part of a history.
    """
    added: dict[str, Array] = {}
    for surv in (x for x in survs if x.table_event and x.status):
        if not isinstance(data, Longitudinal) or data._ends is None:
            raise PtmessError(
                f"First() and Recur() name kinds of event, such as {surv.table_event!r}, in a table of events. Give "
                "the data as ptmess.longitudinal(subjects, events=events, id=, time=, event=, end=)."
            )
        own = occurrences(data, str(surv.table_event))
        own = own.after(np.full(len(frame), np.inf if as_history else 0.0)) if surv.recurs else own
        time, status = surv.columns()
        added |= {time: np.maximum(own.first_times(), 0), status: own.count > 0}
    if not added:
        return frame
    extended = Frame(frame.data.assign(**added))
    extended.markers = frame.markers
    return extended


def require_kinds(data: Longitudinal, survs: Iterable[Surv]) -> None:
    kinds = sorted(data._measurements.counted)
    for name in (x.table_event for x in survs if x.table_event and x.table_event not in kinds):
        raise PtmessError(f"The events have no {name!r}.{nearest(name, kinds)} The kinds are {listing(kinds, 20)}.")


def with_recurrences(cohort: Cohort, data: Longitudinal, survs: Iterable[Surv], kept: Array) -> Cohort:
    follow_up = dict(cohort.follow_up)
    for surv in (x for x in survs if x.recurs):
        own = occurrences(data, str(surv.table_event)).take(np.flatnonzero(kept))
        follow_up[surv.name] = replace(follow_up[surv.name], occurrences=own.after(np.zeros(len(cohort))))
    return replace(cohort, follow_up=follow_up)


def refuse_events_after_rivals(cohort: Cohort, survs: Iterable[Surv], process: Process, frame: Frame) -> None:
    for event in (x.name for x in survs if x.table_event):
        own = cohort.follow_up[event]
        last = np.where(own.status == 1, own.time, -np.inf)
        if own.occurrences is not None:
            np.maximum.at(last, own.occurrences.subject, own.occurrences.times)
        for rival in process.rivals(event):
            other = cohort.follow_up[rival]
            if (follows := (other.status == 1) & is_later(last, other.time)).any():
                raise PtmessError(
                    f"{event!r} comes after {rival!r}, which rules it out, in {frame.where(follows, last)} of the "
                    "subjects. Mend the times, or drop those events."
                )
