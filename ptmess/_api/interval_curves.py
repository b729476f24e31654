"""survfit(), where some event is seen only at visits."""

from typing import Any

import numpy as np

from ptmess._api.fitted.visits import scored_as_exact
from ptmess._arrays import Array, take
from ptmess._errors import PtmessError
from ptmess._hazards.panel.curves import GroupedAtVisits, panel_curves
from ptmess._hazards.panel.regression import with_own_rivals
from ptmess._inference.curves.interval_curves import IntervalCurve, turnbull_curve
from ptmess._inference.curves.state_curves import state_curve
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._process.cohort import Cohort
from ptmess._process.competing import exactly_timed
from ptmess._process.merged_states import MergedStates
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._process.stays import Stays
from ptmess._report.observed.interval_curves import IntervalCurves, StatesAtVisits
from ptmess._report.observed.state_curves import StateCurves

_COUNTS = "n_risk and n_event count an event at the visit that found it."
_TURNBULL = "Turnbull's estimate, with each step midway in its interval, and limits from random halves of the data"
_SMOOTH = "from a Markov model with smooth hazards, which counts what happened unseen between visits"


def interval_curves(
    cohort: Cohort,
    process: Process,
    events: dict[str, Grouped],
    type: str,
    notes: list[str],
    *arguments: Any,
    axis_labels: dict[str, str],
) -> IntervalCurves:
    """`events` has the outcomes as they were seen, and `arguments` are the kind and the level of the limits."""
    at_visits, events, methods = {}, dict(events), []
    exact = exactly_timed(cohort, process)
    as_usual = scored_as_exact(cohort, process) if type == "incidence" else exact
    for event in (x for x in process.events if x not in as_usual):
        own = process if event in exact else with_own_rivals(event, process)
        if type == "survival" and (rivals := process.rivals(event)):
            raise PtmessError(
                f"{' or '.join(rivals)} can hide {event} between visits, so a curve that censors there would be "
                "biased. Use type='incidence', 'event-free' or 'state'."
            )
        grouped = GroupedAtVisits(**vars(events[event]), event=event, cohort=cohort, process=own)
        if event not in exact:
            events[event] = grouped
        methods.append(f"The curve of {event} is {_SMOOTH if len(own.events) > 1 else _TURNBULL}.")
        for label, rows in rows_by_group(grouped.group, grouped.labels).items():
            if grouped.outcomes.known[rows].any():
                at_visits[event, label] = curve = _curve(grouped, rows, is_incidence=type == "incidence")
                if curve.outcomes.entry is not None and np.isinf(curve.known_until):
                    is_early = curve.shown[-1] < curve.outcomes.entry.max()
                    methods += [f"A curve of {event} ends before everyone has entered. Start later."] * int(is_early)
    title = {"survival": "Survival", "incidence": "Incidence", "event-free": "Event-free survival"}[type]
    notes = [*dict.fromkeys(methods), _COUNTS, *notes, *_missing_notes(cohort) * bool(process.rules_out)]
    title += ", with events seen at visits"
    return IntervalCurves(
        at_visits, events, type == "incidence", notes, *arguments, title=title, axis_labels=axis_labels
    )


def _curve(grouped: GroupedAtVisits, rows: Array, *, is_incidence: bool) -> IntervalCurve:
    cohort, process = grouped.cohort, grouped.process
    if len(process.events) == 1:
        rows = rows[grouped.outcomes.known[rows]]
        follow_up, cluster = cohort.follow_up[grouped.event].take(rows), take(cohort.cluster, rows)
        outcomes, n_clusters = grouped.outcomes.take(rows), cohort.unit.max() + 1
        return turnbull_curve(follow_up, outcomes, cluster, n_clusters, is_incidence=is_incidence)
    states, k = np.array(process.states), process.events.index(grouped.event)
    counted = process.holds(states, k) if is_incidence else process.is_open(states, k)
    origin, outcomes = Origin.at_start(1), grouped.outcomes.take(rows)
    return panel_curves(cohort.take(rows), process, counted[None], origin, outcomes, _clusters(cohort, rows))[0]


def _missing_notes(cohort: Cohort) -> list[str]:
    has_missing = not all(x.known.all() for x in cohort.events.values())
    return ["A row that the counts leave out for a missing outcome still informs the Markov model."] * has_missing


def _clusters(cohort: Cohort, rows: Array) -> Array | None:
    return None if cohort.cluster is None else np.isin(np.arange(cohort.cluster.max() + 1), cohort.cluster[rows])


def interval_states(
    cohort: Cohort,
    members: dict[str, Array],
    seen: dict[str, Stays],
    merged: MergedStates,
    landmark: float | None,
    state: int | None,
    notes: list[str],
    *arguments: Any,
) -> StateCurves:
    """`members` has each group's rows, and `seen` its stays as they were seen. All rows inform the hazards."""
    process, origin = merged.process, Origin.at_start(1)
    if landmark is not None:
        if state is None:
            raise PtmessError(
                "Between visits, nobody's state at the landmark is known. Say which to start from, as in history=[]."
            )
        origin = Origin(np.array([landmark]), np.array([state]), np.zeros(1))
    states = list(process.states)
    merged_into = merged.index(states)
    counted, curves = merged_into == np.arange(len(merged.names))[:, None], {}
    for label, stays in seen.items():
        own = cohort.take(members[label])
        modelled = panel_curves(own, process, counted, origin, own.events[process.events[0]], None)
        curves[label] = StatesAtVisits.of(state_curve(stays, states, process, merged_into), modelled)
    notes = [f"The probabilities are {_SMOOTH}.", _COUNTS, *notes, *_missing_notes(cohort)]
    return StateCurves(seen, merged, landmark, notes, *arguments, modelled=curves)
