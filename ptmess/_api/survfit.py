"""survfit(): observed curves from a formula."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from ptmess._api.interval_curves import interval_curves, interval_states
from ptmess._api.split_curves import ends_before_an_entry, joined
from ptmess._arrays import Array, take
from ptmess._data.arguments import read_time, require_level
from ptmess._data.design.expressions import evaluate
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import refuse_recur
from ptmess._data.table.columns import MAX_LEVELS, as_factor, check_text
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._formula.syntax import Node
from ptmess._inference.curves import curves
from ptmess._inference.curves.mean_count import between_occurrences
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._process.cohort import Cohort
from ptmess._process.competing import early_stops, first_cause, with_rivals
from ptmess._process.merged_states import merge_states
from ptmess._process.outcomes import Events
from ptmess._process.process import Process
from ptmess._process.stays import make_stays
from ptmess._process.terminal import find_process, refuse_records_open_after_death
from ptmess._process.time_scales import known_from, require_one_unit
from ptmess._report.observed.count_curves import CountCurves
from ptmess._report.observed.curves import Curves
from ptmess._report.observed.state_curves import StateCurves
from ptmess._validation.states import state_notes


@overload
def survfit(
    formula: str,
    data: Any,
    *,
    type: Literal["state"],
    terminal: Any = None,
    weights: Any = None,
    id: str | None = None,
    landmark: Any = None,
    history: Any = None,
    states: Any = None,
    conf_type: str = "log",
    conf_level: float = 0.95,
) -> StateCurves: ...
@overload
def survfit(
    formula: str,
    data: Any,
    *,
    type: str | None = None,
    terminal: Any = None,
    weights: Any = None,
    id: str | None = None,
    landmark: Any = None,
    history: Any = None,
    states: Any = None,
    conf_type: str = "log",
    conf_level: float = 0.95,
) -> Curves: ...
def survfit(
    formula: str,
    data: Any,
    *,
    type: str | None = None,
    terminal: Any = None,
    weights: Any = None,
    id: str | None = None,
    landmark: Any = None,
    history: Any = None,
    states: Any = None,
    conf_type: str = "log",
    conf_level: float = 0.95,
) -> Curves | StateCurves:
    """Kaplan-Meier or Aalen-Johansen curves per event or state, as R's ``survfit``.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. On the right, ``1`` or the variables that form groups, and optionally
        ``cluster(id)``. Beside them, ``strata(centre)`` stratifies the tests and leaves the curves pooled; alone, it
        forms the groups. Rows whose group or stratum is missing are left out and counted. An event seen only at
        visits, ``Surv(left, right, type = "interval2")``, gets Turnbull's curve. If death can hide it, the curves come
        from a Markov model with smooth hazards, and the default type is "incidence".
    data : DataFrame
        One row per subject, unless `id` is given. polars and pyarrow tables work too.
    type : {"survival", "incidence", "event-free", "state", "count"}, optional
        "survival" is Kaplan-Meier, which treats the other events as censoring, and "incidence" is Aalen-Johansen, which
        lets them compete. "event-free" is the chance of neither the event nor one that rules it out, as in
        ``predict(type="survival")``. "state" is the multi-state Aalen-Johansen estimate, in which events on one day
        make one jump. "count" is the mean number of each event that recurs, which a terminal event ends, with robust
        limits on the log scale; the other events get Kaplan-Meier curves.
        The default is count for ``Recur()`` or an event that some subject has twice, incidence for a factor status
        or when `terminal` is given, and otherwise survival.
    terminal : "auto", list or dict, optional
        Except for Kaplan-Meier, the events that rule out others; see :func:`fit`. The default is ``"auto"``.
    weights : str or array of shape (rows,), optional
        Sampling weights. Standard errors are then robust, and the counts remain counts of rows.
    id : str, optional
        The column that names the subject, where each has several rows of ``Surv(start, stop, status)``. A split is no
        censoring, and n counts subjects. Kaplan-Meier curves and mean counts allow gaps, groups that change, and
        events that recur; for those, errors are robust.
    landmark : float, optional
        For states: start at this time, with those who are still at risk of some event after it. Times still count from
        the origin.
    history : list of str, optional
        With a landmark: keep those who have had just these events by then; ``[]`` for none.
    states : dict, optional
        For states: those to merge, as in ``{"relapsed": "recur", "dead": "death"}``; see :meth:`Fit.predict`. The
        estimates are sums, with the errors of those sums, and a move within a merged state is no arrival.
    conf_type : {"log", "log-log", "plain"}
        The scale of the intervals.
    conf_level : float
        Their coverage.

    Returns
    -------
    Curves, or StateCurves for ``type="state"``

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> ptmess.survfit("Surv(time, status) ~ 1", data).tidy()["estimate"].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    require_choice("conf_type", conf_type, curves.INTERVAL_TYPES)
    require_level(conf_level)
    study = read_study(formula, data, weights, id=id, cluster_may_be_id=True, takes_intervals=True)
    study = study.without_markers("survfit")
    if study.cohort.interval_censored:
        return _at_visits(study, type, terminal, landmark, history, states, conf_type, conf_level)
    refuse_records_open_after_death(study.cohort)
    recurrent = [name for name, x in study.events.items() if x.recurs or name in study.cohort.recurrent]
    if type is None and recurrent:
        type = "count"
    elif type is None:
        type = "incidence" if terminal is not None or any(x.is_factor for x in study.codings) else "survival"
    require_choice("type", type, ("survival", "incidence", "event-free", "state", "count"))
    if type != "count":
        refuse_recur(study.cohort, f"type={type!r}")
    elif not recurrent:
        raise PtmessError("type='count' needs Recur(), or split rows with id= in which some subject has two events.")
    _require_state_type(type, landmark, history, states)
    if study.cohort.subject is not None:
        study = joined(study, read_groups(study)[0], type)
    is_split = study.cohort.subject is not None
    require_one_unit(study.events)
    events, notes = study.events, study.notes()
    title, axis_labels, censored_rivals = None, {}, None
    if type == "count":
        if terminal is not None:
            raise PtmessError("Mean counts take no terminal=. Any event after which nobody is followed ends them.")
        events = {name: replace(x, time=study.cohort.follow_up[name].end) for name, x in events.items()}
    elif type == "survival":
        if terminal is not None:
            raise PtmessError("terminal= has no effect on Kaplan-Meier curves. Leave it out, or use type='incidence'.")
        censored_rivals = None if is_split else partial(_censored_rivals, events)
    else:
        process = find_process("auto" if terminal is None else terminal, events)
        notes += [f"Structure: {process.describe()}.", *_window_notes(events, process)]
        if type == "state":
            return _state_curves(study, process, landmark, history, states, notes, conf_type, conf_level)
        events = {name: with_rivals(name, events, process) for name in events}
        if type == "event-free":
            events = {name: replace(x, status=np.minimum(x.status, 1)) for name, x in events.items()}
            title = "Kaplan-Meier event-free survival"
            axis_labels = _free_of(process)
    group, labels = read_groups(study)
    by_state = partial(state_notes, {} if is_split else events, study.events, dict.fromkeys(events, group))
    grouped, left_out = _grouped(study, events, group, labels)
    notes += left_out
    notes += [
        f"A curve of {name} ends before everyone has entered, because few were at risk at first. Start follow-up later."
        for name, x in grouped.items()
        if x.outcomes.entry is not None and any(map(ends_before_an_entry, x.split().values()))
    ]
    if type == "count":
        cohort = study.cohort.take(np.flatnonzero(group >= 0))
        return _count_curves(cohort, grouped, recurrent, notes, conf_type, conf_level)
    return Curves(
        grouped,
        type == "incidence",
        notes,
        conf_type,
        conf_level,
        title=title,
        axis_labels=axis_labels,
        censored_rivals=censored_rivals,
        late_notes=by_state,
    )


def _require_state_type(type: str, landmark: Any, history: Any, states: Any) -> None:
    if type != "state" and (landmark is not None or history is not None):
        raise PtmessError("landmark= and history= need type='state'.")
    if type != "state" and states is not None:
        raise PtmessError("states= needs type='state'.")


def _free_of(process: Process) -> dict[str, str]:
    return {name: f"Free of {' and '.join([name, *process.rivals(name)])}" for name in process.events}


def _grouped(study: Study, events: Events, group: Array, labels: list[str]) -> tuple[dict[str, Grouped], list[str]]:
    """The outcomes of the rows that have a group, and notes on those left out."""
    stratum, doses, is_split = _test_strata(study), _doses(study, group), study.cohort.subject is not None
    notes = ["The curves pool the strata, and the tests compare within them."] * (stratum is not None)
    if (missing := group < 0).any():
        notes.append(f"Rows left out for a missing group{' or stratum' * (stratum is not None)}: {missing.sum():,}.")
        stratum = take(stratum, ~missing)
        events, group = {name: outcomes.take(~missing) for name, outcomes in events.items()}, group[~missing]
    notes += [
        f"Rows left out of {x} for a missing outcome: {(~y.known).sum():,}."
        for x, y in events.items()
        if not (y.known.all() or is_split)
    ]
    if unknown := [name for name, outcomes in events.items() if not outcomes.known.any()]:
        raise PtmessError(f"No row has both a group and an outcome for {listing(unknown)}. For one curve, use ~ 1.")
    return {name: Grouped(outcomes, group, labels, stratum, doses) for name, outcomes in events.items()}, notes


def _at_visits(
    study: Study,
    type: str | None,
    terminal: Any,
    landmark: Any,
    history: Any,
    states: Any,
    conf_type: str,
    conf_level: float,
) -> Curves | StateCurves:
    """Where some event is seen only at visits."""
    if _test_strata(study) is not None:
        raise PtmessError("The test of an event seen only at visits takes no strata(). Adjust for it in coxph().")
    process = find_process("auto" if terminal is None else terminal, study.events, study.cohort)
    study = study.under(process)
    if type is None:
        type = "incidence" if process.rules_out or terminal is not None else "survival"
    require_choice("type", type, ("survival", "incidence", "event-free", "state"))
    _require_state_type(type, landmark, history, states)
    notes = study.notes() + [f"Structure: {process.describe()}."] * (len(process.events) > 1)
    if type == "state":
        return _state_curves(study, process, landmark, history, states, notes, conf_type, conf_level)
    seen = study.cohort.as_seen(process).events
    events = seen if type == "survival" else {name: with_rivals(name, seen, process) for name in seen}
    if type == "event-free":
        events = {name: replace(x, status=np.minimum(x.status, 1)) for name, x in events.items()}
    group, labels = read_groups(study)
    grouped, left_out = _grouped(study, events, group, labels)
    cohort = study.cohort.take(np.flatnonzero(group >= 0))
    axis_labels = _free_of(process) if type == "event-free" else {}
    notes += left_out
    return interval_curves(cohort, process, grouped, type, notes, conf_type, conf_level, axis_labels=axis_labels)


def _count_curves(
    cohort: Cohort,
    events: dict[str, Grouped],
    recurrent: list[str],
    notes: list[str],
    conf_type: str,
    conf_level: float,
) -> CountCurves:
    once = {name: x for name, x in events.items() if name not in recurrent}
    if len(once) > 1:
        notes = [*notes, "Kaplan-Meier censors any other event that ends follow-up, so 1 minus it overstates the risk."]
    for name, x in events.items():
        if (occurrences := cohort.follow_up[name].occurrences) is not None:
            rows = between_occurrences(x.outcomes, occurrences)
            assert rows.subject is not None
            events[name] = replace(x, outcomes=rows, group=x.group[rows.subject], stratum=take(x.stratum, rows.subject))
    others = Curves(once, False, notes, conf_type, conf_level) if once else None
    return CountCurves(events, recurrent, others, notes, conf_level)


def _censored_rivals(events: Events) -> dict[str, str]:
    """Per event, the terminal events that Kaplan-Meier takes for censoring. A composite has its parts as events."""
    try:
        process = find_process("auto", events)
    except PtmessError:  # the structure is in doubt, but these curves do not depend on it
        return {}
    rivals = {k: [j for j in process.rivals(k) if (j, k) not in process.implies] for k in events}
    return {event: ", ".join(names) for event, names in rivals.items() if names}


def _window_notes(events: Events, process: Process) -> list[str]:
    return [
        f"Rows censored for {event}, as {' or '.join(rivals)} came after the window of "
        f"{first_cause(event, events, process).window:.3g} from their last check, or after all checks: {n_censored:,}."
        for event in events
        if (rivals := process.rivals(event)) and (n_censored := early_stops(event, events, process).n_censored)
    ]


def _state_curves(
    study: Study,
    process: Process,
    landmark: Any,
    history: Any,
    states: Any,
    notes: list[str],
    conf_type: str,
    conf_level: float,
) -> StateCurves:
    process.require_within_limit("type='state'")
    group, labels = read_groups(study)
    stays, state = make_stays(study.cohort.as_seen(process), process).in_known_state(), None
    stays = stays.take(group[stays.row] >= 0)
    n_unknown = np.sum(group >= 0) - len(np.unique(stays.subject))
    left_out = {"for a missing group": np.sum(group < 0), "as their state is never known while at risk": n_unknown}
    notes = notes + [f"Rows left out {reason}: {count:,}." for reason, count in left_out.items() if count]
    if not len(stays.subject):
        raise PtmessError("No row has both a group and a known state. A state needs the outcomes of all events.")
    if landmark is not None:
        landmark = read_time(landmark, "landmark")
        state = None if history is None else _read_state(history, process)
        first_entry = stays.start.min()
        if landmark < known_from(first_entry, stays.stop.max()):
            raise PtmessError(
                f"Nobody has entered by the landmark {landmark:g}, so nothing is known of that time. Choose one from "
                f"the first entry on, at {first_entry:g}."
            )
        stays = stays.from_landmark(landmark, state)
        who = "still at risk after it" + ("" if state is None else f", in the state {process.name(state)}")
        if not len(stays.subject):
            raise PtmessError(f"At the landmark {landmark:g}, no row is {who}. Choose another time or history.")
        role = "counted" if study.cohort.interval_censored else "used"
        notes.append(f"Rows {role} at the landmark {landmark:g}, being {who}: {len(np.unique(stays.subject)):,}.")
    elif history is not None:
        raise PtmessError("history= needs landmark=, the time by which those events have happened.")
    groups = {x: stays.take(rows) for x, rows in rows_by_group(group[stays.row], labels).items() if len(rows)}
    merged = merge_states(states, process)
    if study.cohort.interval_censored:
        members = {label: np.flatnonzero(group == labels.index(label)) for label in groups}
        return interval_states(study.cohort, members, groups, merged, landmark, state, notes, conf_type, conf_level)
    return StateCurves(groups, merged, landmark, notes, conf_type, conf_level)


def _read_state(history: Any, process: Process) -> int:
    names = [history] if isinstance(history, str) else history
    has_no_times = isinstance(names, list | tuple | set) or (isinstance(names, Mapping) and not names)
    if not has_no_times or not all(name in process.events for name in names):
        raise PtmessError(
            f"history must list the events that have happened by the landmark, without times, as in "
            f"history=[{process.events[0]!r}], or [] for none. The events are {listing(process.events, 20)}."
        )
    composites = [composite for part, composite in process.implies if part in names]
    return process.state_of([*names, *composites])


def _group_variables(study: Study) -> list[Node]:
    variables = study.terms().variables
    return [node for node in variables if not node.is_call("strata")] or list(variables)


def _test_strata(study: Study) -> Array | None:
    """None where the strata are themselves the groups."""
    return None if any(node.is_call("strata") for node in _group_variables(study)) else study.cohort.stratum


def _doses(study: Study, group: Array) -> Array | None:
    """Per group, its number or its place among a factor's levels. Text and combinations have no order."""
    variables = _group_variables(study)
    if len(variables) != 1 or (column := evaluate(variables[0], study.frame)).kind == "text":
        return None
    doses = np.zeros(group.max() + 1)
    doses[group[group >= 0]] = column.values[group >= 0] + column.has_levels
    return doses if np.isfinite(doses).all() else None


def read_groups(study: Study) -> tuple[Array, list[str]]:
    """Each row's group (-1 if missing), and the groups' names in R's style."""
    group, labels = np.zeros(len(study.frame), np.intp), [""]
    if (stratum := _test_strata(study)) is not None:
        group[stratum < 0] = -1
    for node in _group_variables(study):
        column = evaluate(node, study.frame)
        name = node.text if node.kind == "name" else str(node)
        if column.kind == "text":
            check_text(column, name, str(node))
        factor = as_factor(column)
        known = (group >= 0) & ~np.isnan(factor.values)
        group[known], cells = pd.factorize(group[known] * len(factor.levels) + factor.values[known], sort=True)
        group[~known] = -1
        if not 0 < len(cells) <= MAX_LEVELS:
            raise PtmessError(
                f"{node} makes {len(cells):,} groups; the limit is 1 to {MAX_LEVELS:,}. For one, use ~ 1."
            )
        pairs = (divmod(int(cell), len(factor.levels)) for cell in cells)
        labels = [f"{labels[old]}{', ' * bool(labels[old])}{name}={factor.levels[new]}" for old, new in pairs]
    return group, [label or "all" for label in labels]
