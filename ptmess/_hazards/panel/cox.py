"""The model of method="cox", and of the predictions of coxph(), where some event is seen only at visits."""

from dataclasses import replace
from functools import cache

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._hazards.cox import LinearFeatures
from ptmess._hazards.hazards import Hazards
from ptmess._hazards.panel.fitting import PanelFit
from ptmess._hazards.panel.observations import make_panel
from ptmess._hazards.panel.regression import PanelRegression, first_transition, regress_panel, with_own_rivals
from ptmess._inference.newton import NoMaximum
from ptmess._learners.cox import Cox, CoxRows
from ptmess._process.cohort import Cohort
from ptmess._process.competing import exactly_timed
from ptmess._process.process import Process
from ptmess._workers import Workers, one_blas_thread


def require_plain_model(cohort: Cohort) -> None:
    if cohort.stratum is not None or cohort.offset is not None:
        raise PtmessError(
            "A Cox model of an event seen only at visits takes neither strata() nor offset(). Make it a covariate, or "
            "fit each stratum on its own."
        )


def fit_panel_cox(rows: CoxRows, process: Process, workers: Workers) -> tuple[Cox, Hazards, PanelFit]:
    """Each event's linear predictor, as coxph() gives it, and the hazards of a model per transition.

    As with exact times, a ridge estimate may stand in where there is no other.
    """
    cohort, every = rows.cohort, np.arange(len(rows.cohort))
    require_plain_model(cohort)

    @cache
    def fits(own: Process) -> list[PanelRegression]:
        panel = make_panel(cohort, own)

        def with_prior(prior: str) -> list[PanelRegression]:
            kept = map(np.flatnonzero, rows.kept)
            return [regress_panel(cohort.take(x), own, rows.x[:, x], workers, panel.take(x), prior) for x in kept]

        try:
            return with_prior("flat")
        except NoMaximum:
            if not rows.may_shrink:
                raise
            return with_prior("ridge")

    def of_event(event: str) -> Array:
        if event in exactly_timed(cohort, process):
            return rows.estimates(cohort.events[event], every)
        own = with_own_rivals(event, process)
        return np.array([x.slopes[first_transition(event, own)] for x in fits(own)])

    with one_blas_thread():
        by_event = np.stack(list(map(of_event, process.events)), axis=1)
        by_transition = np.array([x.slopes for x in fits(process)])
    learner = Cox(rows.encoder, np.average(rows.x, axis=1, weights=cohort.weight), by_event[0], by_event[1:])
    made_from = LinearFeatures(replace(learner, coefficients=by_transition[0], without=by_transition[1:]))
    whole = fits(process)[0]
    return learner, Hazards(process, (whole.model_around(learner.centre),), made_from), whole.fitted
