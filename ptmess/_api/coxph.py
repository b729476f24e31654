"""coxph(): hazard ratios from a formula."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ptmess._arrays import Array, take
from ptmess._data.arguments import require_level
from ptmess._data.design.model_matrix import Variable, model_matrix, read_variables
from ptmess._data.study import Study, read_study
from ptmess._errors import PtmessError, require_choice
from ptmess._inference.cox.regression import make_problem, regress
from ptmess._process.competing import with_rivals
from ptmess._process.episodes import Episodes, make_episodes
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._process.terminal import find_process
from ptmess._process.time_scales import require_one_unit
from ptmess._report.observed.regression import CoxModels, EventModel
from ptmess._workers import one_blas_thread

_TITLES = {
    "cause-specific": "Cox regression",
    "fine-gray": "Fine-Gray regression",
    "transition": "Cox regression per transition",
}


class _Response(NamedTuple):
    """What one model explains. `rows` has each outcome's row of the data."""

    name: str
    outcomes: Outcomes
    rows: Array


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
        ``offset()`` and ``cluster()``. As in R, a factor is compared with its first level, an ordered factor gets
        polynomial contrasts, and rows with a missing value are left out and counted.
    data : DataFrame
        One row per subject, or several with `id`. polars and pyarrow tables work too.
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
        With ``tidy()``, ``journal()``, ``plot()``, ``anova()``, ``zph()``, ``glance()`` and ``vcov()``.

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
    ties = ("breslow" if is_fine_gray else "efron") if ties is None else ties
    require_choice("ties", ties, ("efron", "breslow"))
    require_level(conf_level)
    takes_split_rows = type == "cause-specific" and terminal is None
    if id is not None and not takes_split_rows:
        raise PtmessError(
            "id= goes with type='cause-specific' and no terminal=. Otherwise, give one row per subject and no id=."
        )
    study = read_study(formula, data, weights, id=id, cluster_may_be_id=takes_split_rows)
    terms = study.terms(allow_offset=True)
    covariates = terms.without_strata()
    if not covariates.terms:
        raise PtmessError("The formula has no covariate, so there is no hazard ratio. For curves, use survfit().")
    design, values = study.learn_variables(covariates.without_splines())
    by_node = read_variables(covariates, design, values, study.frame)
    variables = list(by_node.values())
    is_complete = _complete_rows(variables, study)
    responses, notes = _responses(study, type, terminal)

    def fit_one(response: _Response) -> EventModel:
        is_used = response.outcomes.known & is_complete[response.rows]
        outcomes, rows = response.outcomes.take(is_used), response.rows[is_used]
        # With id=, the study's notes tell the rows that lack an outcome from those that come after the event.
        n_missing = int(np.sum(~is_used & (response.outcomes.known | (study.cohort.subject is None))))
        matrix = model_matrix(terms, by_node, slice(None) if is_used.all() and type != "transition" else rows)
        stratum, offset = take(study.cohort.stratum, rows), take(study.cohort.offset, rows)
        problem = make_problem(outcomes, matrix.columns, stratum, offset, efron=ties == "efron", fine_gray=is_fine_gray)
        return EventModel(regress(problem), matrix.names, matrix.terms, matrix.lines, len(rows), n_missing)

    models = {}
    for response in responses:
        if (is_complete[response.rows] & (response.outcomes.status == 1)).any():
            with one_blas_thread():
                models[response.name] = fit_one(response)
        elif type == "transition":
            notes.append(f"{response.name}: no model, as all its events are in rows with a missing value.")
        else:
            raise _no_events_left(response.name, variables)
    if not models:
        raise _no_events_left("any transition", variables)
    ratio = "Subdistribution HR" if is_fine_gray else "HR"
    title = f"{_TITLES[type]}, with {ties.title()}'s method for ties"
    return CoxModels(models, title, ratio, [*_model_notes(models, variables, study), *notes], conf_level)


def _complete_rows(variables: list[Variable], study: Study) -> Array:
    stratum = study.cohort.stratum
    is_complete = np.ones(len(study.frame), bool) if stratum is None else stratum >= 0
    for variable in variables:
        is_complete &= ~np.isnan(variable.values).any(axis=0)
    return is_complete if study.cohort.offset is None else is_complete & ~np.isnan(study.cohort.offset)


def _no_events_left(name: str, variables: list[Variable]) -> PtmessError:
    worst = max(variables, key=lambda x: np.isnan(x.values[0]).sum())
    return PtmessError(
        f"No event of {name} is left once the rows with a missing value are out. {worst.name} is missing most often, "
        f"in {np.isnan(worst.values[0]).sum():,} rows. Leave it out, or impute it."
    )


def _responses(study: Study, type: str, terminal: Any) -> tuple[list[_Response], list[str]]:
    events, rows = study.events, np.arange(len(study.frame))
    if type == "cause-specific" and terminal is None:
        return [_Response(name, outcomes, rows) for name, outcomes in events.items()], []
    require_one_unit(events)
    process = find_process("auto" if terminal is None else terminal, events)
    notes = [f"Structure: {process.describe()}."]
    if type == "transition":
        process.require_within_limit("type='transition'")
        stays = make_episodes(study.cohort, process).with_ties_merged()
        if n_unknown := len(rows) - len(np.unique(stays.subject)):
            notes.append(f"Rows left out as their state is never known while at risk: {n_unknown:,}.")
        return list(_transitions(stays, process)), notes
    if type == "fine-gray" and not process.rules_out:
        raise PtmessError(
            "Fine-Gray regression needs a competing event. Add it to the formula, as another Surv() or as a level of "
            "the status; if it is there, name it in terminal=."
        )
    return [_Response(name, with_rivals(name, events, process), rows) for name in events], notes


def _transitions(stays: Episodes, process: Process) -> Iterator[_Response]:
    for origin in process.states:
        is_here = stays.origin == origin
        reached = set(stays.target[is_here].tolist()) - {origin}
        for target in filter(reached.__contains__, process.states):
            name = f"{process.name(origin)} -> {process.name(target)}"
            yield _Response(name, stays.outcomes(origin, target), stays.subject[is_here])


def _model_notes(models: dict[str, EventModel], variables: list[Variable], study: Study) -> list[str]:
    notes = []
    if study.formula.strata:
        names = ", ".join(str(x) for call in study.formula.strata for x in call.children)
        notes.append(f"Stratified by {names}: each stratum has its own baseline hazard.")
    if robust := [name for name, x in models.items() if x.regression.problem.is_robust]:
        notes.append("Standard errors are robust" + f" for {', '.join(robust)}" * (len(robust) < len(models)) + ".")
    if ordered := [x.name for x in variables if x.is_ordered]:
        notes.append(
            f"As in R, ordered factors have linear (.L), quadratic (.Q) and further trends: {', '.join(ordered)}. "
            "For a ratio per level, make the column unordered with .cat.as_unordered()."
        )
    return notes + study.notes()
