"""coxph(): hazard ratios from a formula."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ptmess._api.cox_fitter import CoxFitter, Response
from ptmess._api.cox_predictions import CoxPredictor, prevalent
from ptmess._api.subgroups import subgroup_table
from ptmess._arrays import Array
from ptmess._data.arguments import require_level
from ptmess._data.design.model_matrix import Variables, read_variables
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import refuse_recur, varies_within
from ptmess._data.visits.last_values import split_at_visits
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._hazards.panel.cox import require_plain_model
from ptmess._process.competing import exactly_timed, with_rivals
from ptmess._process.process import Process
from ptmess._process.split import per_subject
from ptmess._process.stays import Stays, make_stays
from ptmess._process.terminal import find_process, refuse_records_open_after_death
from ptmess._report.observed.regression import CoxModels, EventModel

_TITLES = {
    "cause-specific": "Cox regression",
    "fine-gray": "Fine-Gray regression",
    "transition": "Cox regression per transition",
}


def coxph(
    formula: str,
    data: Any,
    *,
    type: str = "cause-specific",
    ties: str | None = None,
    terminal: Any = None,
    weights: Any = None,
    id: Any = None,
    conf_level: float = 0.95,
) -> CoxModels:
    """Hazard ratios for every event of the formula, as R's ``coxph`` and ``cmprsk::crr``.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. On the right, covariates and interactions, and optionally ``strata()``,
        ``offset()`` and ``cluster()``. Each level of a factor is compared with the first, except in ``ordered()``.
        ``Recur()`` gives rate ratios with robust errors (Andersen and Gill). For ``First()``, subjects who had the
        event by time 0 are not at risk. As in R, rows with a missing value are left out and counted.
        An event seen only at visits, ``Surv(left, right, type = "interval2")``, gets proportional hazards on a smooth
        baseline, by the likelihood of the intervals. Beside a death, its ratios are of the hazard among the living.
    data : DataFrame or Longitudinal
        One row per subject, or several with `id`. polars and pyarrow tables work too. With :func:`longitudinal`
        data, each marker's last value is carried forward, as by R's ``tmerge``, and the time before its first value
        is left out. Markers need the type "transition", or "cause-specific" without `terminal`.
    type : {"cause-specific", "fine-gray", "transition"}
        "cause-specific" models each event's hazard, with the other events as censoring. "fine-gray" models its
        cumulative incidence, with the terminal events competing. "transition" fits one model for each move between
        states, on the time since the origin.
    ties : {"efron", "breslow"}, optional
        The default is Efron's method, as in ``coxph``; for Fine-Gray it is Breslow's, as in ``crr``.
    terminal : "auto", list or dict, optional
        The events that rule out others; see :func:`fit`. By default a cause-specific model takes each ``Surv()`` as
        recorded, and the others use ``"auto"``.
    weights : str or array of shape (rows,), optional
        Sampling weights. Standard errors are then robust, and the counts remain counts of rows.
    id : str, optional
        The column that names the subject, where each has several ``Surv(start, stop, status)`` rows. As in R, errors
        are robust if a subject has the event more than once. ``cluster(id)`` serves too, and is always robust.
    conf_level : float
        The coverage of the intervals.

    Returns
    -------
    CoxModels
        With ``tidy()``, ``journal()``, ``plot()``, ``anova()``, ``zph()``, ``glance()``, ``vcov()``, ``baseline()``,
        ``subgroups()`` and ``predict()``. A pickle of it holds the formula's columns, and no others.

    Examples
    --------
    >>> import ptmess
    >>> colon = ptmess.datasets.load_colon()
    >>> models = ptmess.coxph("Surv(rtime, recur) + Surv(dtime, death) ~ rx", colon)
    >>> models.tidy()["hazard_ratio"].round(2).tolist()
    [0.98, 0.6, 0.97, 0.69]
    """
    require_choice("type", type, _TITLES)
    is_fine_gray = type == "fine-gray"
    has_ties, ties = ties is not None, ("breslow" if is_fine_gray else "efron") if ties is None else ties
    require_choice("ties", ties, ("efron", "breslow"))
    require_level(conf_level)
    study, markers = _read(formula, data, weights, id, type, terminal)
    if at_visits := study.cohort.interval_censored:
        if is_fine_gray or has_ties:
            raise PtmessError(
                f"{'Fine-Gray regression' if is_fine_gray else 'ties='} needs exact times, and {listing(at_visits)} is "
                "seen only at visits. Leave it out. predict(type='incidence') gives the incidence."
            )
        require_plain_model(study.cohort)
    changing: tuple[str, ...] = ()
    if is_fine_gray or (type == "cause-specific" and terminal is not None):
        if markers:
            raise PtmessError(
                f"{'Fine-Gray regression' if is_fine_gray else 'A cause-specific model with terminal='} cannot use a "
                f"marker, and the formula takes in {listing(markers)}. Use type='cause-specific' without terminal=, "
                "or type='transition'; or name only the subjects' own columns."
            )
        changing, study = _changing_columns(study), study.per_subject()
    terms = study.terms(allow_offset=True)
    covariates = terms.without_strata()
    if not covariates.terms:
        raise PtmessError("The formula has no covariate, so there is no hazard ratio. For curves, use survfit().")
    design, values = study.learn_variables(covariates.without_splines())
    variables = read_variables(terms, design, values, study.frame)
    is_complete = _complete_rows(variables, study)
    process = find_process("auto" if terminal is None else terminal, study.events, study.cohort) if at_visits else None
    if process is None:
        responses, notes = _responses(study, type, terminal)
    else:
        study = study.under(process)
        for event in (name for name, x in study.events.items() if not x.status[is_complete].any()):
            raise _no_events_left(event, variables)
        responses, notes = _responses_at_visits(study, process, type, terminal), []
    # Predictions need only the columns in use, and the guards on `.` have run.
    used = [x.columns() for x in study.formula.survs] + [x.columns() for x in terms.variables + study.formula.offsets]
    frame = study.frame.only(dict.fromkeys(name for names in used for name in names))
    kept = replace(study, frame=frame, subject_names=None, measurements=None)
    # Subgroups may use any column, as it stands at this moment.
    table, efron = study.frame.only(study.frame.names), ties == "efron"
    fitter = CoxFitter(kept, design, variables, is_complete, responses, process, type, efron, changing, table)
    models, own_notes = fitter.fit()
    for name in (x.name for x in responses if x.name not in models and not at_visits):
        if type != "transition":
            raise _no_events_left(name, variables)
        notes.append(f"{name}: no model, as all its events are in rows with a missing value.")
    if not models:
        raise _no_events_left("any transition", variables)
    ratio = "Subdistribution HR" if is_fine_gray else "HR"
    title = f"{_TITLES[type]}, with " + ("events seen at visits" if at_visits else f"{ties.title()}'s method for ties")
    models = models if type == "transition" else {event: models[event] for event in study.events}
    structure = "auto" if terminal is None else terminal
    named = replace(terms, unnamed=frozenset())
    predict = CoxPredictor(kept, named, is_complete, models, type, structure, efron, tuple(markers))
    notes = [*_missing_notes(variables, is_complete, study), *_model_notes(models, study), *own_notes, *notes]
    subgroups = partial(subgroup_table, fitter, models)
    return CoxModels(models, title, ratio, notes, conf_level, study.cohort.stratum_labels, predict, subgroups)


def _read(formula: str, data: Any, weights: Any, id: Any, type: str, terminal: Any) -> tuple[Study, list[str]]:
    """The study, and the markers whose last values are among its columns."""
    if isinstance(data, Longitudinal):
        study = read_study(formula, data, weights, id=id, is_split_later=True, takes_intervals=True)
        if type != "cause-specific" or terminal is not None:
            refuse_recur(study.cohort, "terminal=" if type == "cause-specific" else f"type={type!r}")
        refuse_records_open_after_death(study.cohort)
        split = split_at_visits(study)
        return split if type == "transition" else _without_prevalent(split), study.used_markers()
    read = partial(read_study, id=id, cluster_may_be_id=True, takes_intervals=True)
    return read(formula, data, weights, is_stratified=type == "cause-specific"), []


def _without_prevalent(study: Study) -> Study:
    """Those who had a First() by time 0 are not at risk of it."""
    follow_up = dict(study.cohort.follow_up)
    for event, had in prevalent(study).items():
        own = follow_up[event]
        entry = None if own.entry is None else np.where(had, np.nan, own.entry)
        follow_up[event] = replace(own, time=np.where(had, np.nan, own.time), status=own.status * ~had, entry=entry)
        study = study.with_notes(f"Subjects not at risk of {event}, as they had it by time 0: {had.sum():,}.")
    return replace(study, cohort=replace(study.cohort, follow_up=follow_up))


def _complete_rows(variables: Variables, study: Study) -> Array:
    is_complete = ~np.isnan(variables.values).any(axis=0)
    if study.cohort.stratum is not None:
        is_complete &= study.cohort.stratum >= 0
    return is_complete if study.cohort.offset is None else is_complete & ~np.isnan(study.cohort.offset)


def _changing_columns(study: Study) -> tuple[str, ...]:
    if (subject := study.cohort.subject) is None:
        return ()
    # An unused column may hold anything, such as lists, which only compare as text.
    columns = {name: x.astype(str) if x.dtype == object else x for name, x in study.frame.data.items()}
    return tuple(str(name) for name, x in columns.items() if varies_within(x.factorize()[0], subject).any())


def _count_missing(variables: Variables) -> dict[str, int]:
    return {x.name: int(np.isnan(variables.values[x.positions[0]]).sum()) for x in variables.by_node.values()}


def _missing_notes(variables: Variables, is_complete: Array, study: Study) -> list[str]:
    if is_complete.all():
        return []
    n_missing, cohort = _count_missing(variables), study.cohort
    n_missing["the stratum"] = 0 if cohort.stratum is None else int(np.sum(cohort.stratum < 0))
    n_missing["the offset"] = 0 if cohort.offset is None else int(np.isnan(cohort.offset).sum())
    causes = ", ".join(f"{name} in {n:,}" for name, n in n_missing.items() if n)
    return [f"{np.sum(~is_complete):,} of {len(is_complete):,} rows were dropped for missing values: {causes}."]


def _no_events_left(name: str, variables: Variables) -> PtmessError:
    n_missing = _count_missing(variables)
    worst = max(n_missing, key=n_missing.__getitem__)
    return PtmessError(
        f"No event of {name} is left once the rows with a missing value are out. {worst} is missing most often, "
        f"in {n_missing[worst]:,} rows. Leave it out, or impute it."
    )


def _responses(study: Study, type: str, terminal: Any) -> tuple[list[Response], list[str]]:
    events, rows = study.events, np.arange(len(study.frame))
    if type == "cause-specific" and terminal is None:
        # Recur() has robust errors even if nobody has it twice.
        recurrent = [x.name for x in study.formula.survs if x.recurs]
        events = events | {name: replace(events[name], cluster=study.cohort.unit) for name in recurrent}
        return [Response(name, outcomes, rows) for name, outcomes in events.items()], []
    if recurrent := [event for event, outcomes in events.items() if outcomes.recurs]:
        raise PtmessError(f"{recurrent[0]!r} recurs, so it leads to no state. Use type='cause-specific'.")
    subjects = per_subject(study.cohort)
    process = find_process("auto" if terminal is None else terminal, subjects.events)
    notes = [f"Structure: {process.describe()}."]
    if type == "transition":
        process.require_within_limit("type='transition'")
        stays = make_stays(study.cohort, process).in_known_state()
        if n_unknown := len(subjects) - len(np.unique(stays.subject)):
            notes.append(f"Rows left out as their state is never known while at risk: {n_unknown:,}.")
        for had in prevalent(study).values():
            # These subjects start in the later state, and make no move to it.
            stays = stays.take(~(had[stays.row] & (stays.stop == 0)))
        return list(_transitions(stays, process)), notes
    if type == "fine-gray" and not process.rules_out:
        raise PtmessError(
            "Fine-Gray regression needs a competing event. Add it to the formula, as another Surv() or as a level of "
            "the status; if it is there, name it in terminal=."
        )
    return [Response(name, with_rivals(name, events, process), rows) for name in events], notes


def _responses_at_visits(study: Study, process: Process, type: str, terminal: Any) -> list[Response]:
    if type == "transition":
        return list(_transitions(make_stays(study.cohort.as_seen(process), process), process))
    rivalled = [] if terminal is None else exactly_timed(study.cohort, process)
    events = study.events | {x: with_rivals(x, study.events, process) for x in rivalled}
    return [Response(name, x, np.arange(len(study.frame))) for name, x in events.items()]


def _transitions(stays: Stays, process: Process) -> Iterator[Response]:
    for origin in process.states:
        here = stays.take(stays.state == origin)
        for target in filter(set(here.target.tolist()).__contains__, process.states):
            if target != origin:
                status = np.select([here.target == target, here.target != origin], [1, 2])
                yield Response(f"{process.name(origin)} -> {process.name(target)}", here.outcomes(status), here.row)


def _model_notes(models: dict[str, EventModel], study: Study) -> list[str]:
    notes = []
    if study.formula.strata:
        names = ", ".join(str(x) for call in study.formula.strata for x in call.children)
        notes.append(f"Stratified by {names}: each stratum has its own baseline hazard.")
    if robust := [name for name, x in models.items() if x.regression.is_robust]:
        notes.append("Standard errors are robust" + f" for {', '.join(robust)}" * (len(robust) < len(models)) + ".")
    if recurrent := [x.name for x in study.formula.survs if x.recurs]:
        notes.append(f"For {', '.join(recurrent)}, the ratios are of rates among those still followed (Andersen-Gill).")
    return notes + study.notes()
