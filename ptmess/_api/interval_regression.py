"""coxph(), where some event is seen only at visits."""

from functools import cache
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.model_matrix import ModelMatrix
from ptmess._hazards.panel.regression import PanelRegression, first_transition, regress_panel, with_own_rivals
from ptmess._process.cohort import Cohort
from ptmess._process.competing import exactly_timed
from ptmess._process.process import Process
from ptmess._process.stays import make_stays
from ptmess._report.observed.regression import Baseline, EventModel
from ptmess._workers import start_workers


def interval_models(
    cohort: Cohort, process: Process, is_complete: Array, matrix: ModelMatrix, columns: Array, type: str
) -> tuple[dict[str, EventModel], list[str]]:
    """The models of all transitions, or of the events whose time at risk is not known exactly; and their notes."""
    n_dropped, cohort = int(np.sum(~is_complete)), cohort.take(np.flatnonzero(is_complete))

    @cache
    def regression(own: Process) -> PanelRegression:
        with start_workers(-1) as workers:
            return regress_panel(cohort, own, columns, workers)

    def model(own: Process, transition: int, n: int, n_event: int, n_unknown: int = 0) -> EventModel:
        fit = regression(own)
        hazards, centre = fit.fitted.model, float(fit.slopes[transition] @ fit.centre)
        baseline = Baseline(hazards.edges[1:], np.cumsum(hazards.baseline[:, 0, transition]), centre)
        counts: dict[str, Any] = {"n": n, "n_event": n_event, "n_dropped": n_dropped + n_unknown}
        return EventModel(**vars(matrix), **counts, regression=fit.coefficients(transition), smooth_baseline=baseline)

    models, notes = {}, [f"Structure: {process.describe()}."] * (len(process.events) > 1)
    if type == "transition":
        seen = make_stays(cohort.as_seen(process), process)
        for e, x in enumerate(process.transitions):
            here = seen.take(seen.state == x.origin)
            if (n_event := int(np.sum(here.event == x.event))) and not x.same_day_only:
                name = f"{process.name(x.origin)} -> {process.name(x.target)}"
                models[name] = model(process, e, len(np.unique(here.subject)), n_event)
        notes.append("The counts are of the moves as they were seen. The ratios allow for unseen ones between visits.")
    else:
        for event in (x for x in process.events if x not in exactly_timed(cohort, process)):
            own, seen_at = with_own_rivals(event, process), cohort.events[event]
            counts = (int(np.sum(x)) for x in (seen_at.known, seen_at.status, ~seen_at.known))
            models[event] = model(own, first_transition(event, own), *counts)
            if rivals := " or ".join(process.rivals(event)):
                notes.append(f"The ratios of {event} are of its hazard before {rivals}, which may have hidden it.")
        if exact := [x for x in process.events if x not in models]:
            notes.append(f"For {', '.join(exact)}, the model is Cox's on the exact times, whatever came before.")
    return models, ["Events seen at visits have smooth baselines, and errors that allow for the intervals.", *notes]
