"""Fit.recalibrate(): the same risk scores, with another cohort's baseline hazards."""

from dataclasses import replace

from ptmess._api.fitted.evaluation import require_model_unit
from ptmess._data.design.covariates import Covariates
from ptmess._data.outcomes.response import require_events
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing
from ptmess._hazards.course import make_courses
from ptmess._hazards.fitting import fit_systems
from ptmess._hazards.hazards import Hazards
from ptmess._hazards.recalibration import recalibrated
from ptmess._hazards.terms import Prior
from ptmess._hazards.transition_cox import LinearFeatures
from ptmess._model import Model
from ptmess._process.cohort import Cohort
from ptmess._report.fitted.summary import RECALIBRATED, RowCount
from ptmess._storage.record import Record
from ptmess._workers import Workers


def recalibrate_record(
    record: Record, study: Study, covariates: Covariates, workers: Workers, *, slopes: bool
) -> Record:
    if absent := [event for event in record.events if event not in study.events]:
        raise PtmessError(
            f"The data do not record {listing(absent)}. Each hazard depends on the others, so all are recalibrated "
            "together. Add these outcomes, or fit a model of the events that this cohort records."
        )
    require_events(study.formula.survs, study.codings, study.events, study.frame)
    require_model_unit(record, study, covariates, workers)
    model = _recalibrate_model(record.model, study.cohort, covariates, workers, slopes)
    notes = [note for note in record.findings.notes if note.kind not in RECALIBRATED.values()]
    notes.append(RowCount(RECALIBRATED[slopes], len(study.cohort)))
    return replace(record, model=model, findings=replace(record.findings, notes=tuple(notes)))


def _recalibrate_model(model: Model, cohort: Cohort, covariates: Covariates, workers: Workers, slopes: bool) -> Model:
    hazards = model.hazards
    if not isinstance(hazards, Hazards):
        hazards.whole("fit.recalibrate()")
    assert isinstance(hazards, Hazards)
    features = model.features(covariates, workers)
    courses = make_courses(cohort, hazards.process, has_covariates=len(features) > 0)
    if len(features):
        pairs = zip(hazards.systems, courses, strict=True)
        options = {"slopes": slopes, "is_stratified": isinstance(hazards.made_from, LinearFeatures)}
        systems = tuple(recalibrated(system, course, features, workers, **options) for system, course in pairs)
    else:
        systems, _ = fit_systems(courses, features, dict.fromkeys(hazards.process.events, Prior.vague(0, 1)), workers)
    # Any refits are dropped: their limits belong to the old hazards.
    return Model(model.learner, replace(hazards, systems=systems))
