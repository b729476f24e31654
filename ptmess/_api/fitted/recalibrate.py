"""Fit.recalibrate(): the same risk scores, with another cohort's baseline hazards."""

from dataclasses import replace

import numpy as np

from ptmess._api.fitted.units import require_model_unit
from ptmess._data.design.covariates import Covariates
from ptmess._data.outcomes.response import require_events
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing
from ptmess._hazards.cox import LinearFeatures, fit_without_covariates
from ptmess._hazards.exposure import make_exposure
from ptmess._hazards.hazards import Hazards
from ptmess._hazards.recalibration import with_new_baseline
from ptmess._model import Model
from ptmess._process.cohort import Cohort
from ptmess._process.stays import stays_per_model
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
    require_model_unit(record, study.events, covariates, workers)
    model = _recalibrate_model(record.model, study.cohort, covariates, workers, slopes)
    notes = [note for note in record.findings.notes if note.kind not in RECALIBRATED.values()]
    notes.append(RowCount(RECALIBRATED[slopes], len(study.cohort)))
    return replace(record, model=model, findings=replace(record.findings, notes=tuple(notes)))


def _recalibrate_model(model: Model, cohort: Cohort, covariates: Covariates, workers: Workers, slopes: bool) -> Model:
    hazards = model.hazards
    if not isinstance(hazards, Hazards):
        hazards.whole("fit.recalibrate()")
    assert isinstance(hazards, Hazards)
    features, stays = model.features(covariates, workers), stays_per_model(cohort, hazards.process)
    if not len(features):
        models = [fit_without_covariates(make_exposure(x, every_time=True), workers)[0] for x in stays]
    else:
        group = features[-1].astype(np.intp) + 1 if hazards.strata else None
        options = {"is_plain": isinstance(hazards.made_from, LinearFeatures), "free_slopes": slopes}
        pairs = zip(hazards.models, stays, strict=True)
        models = [with_new_baseline(old, x, features, workers, group=group, **options) for old, x in pairs]
    # Any refits are dropped: their limits belong to the old hazards.
    return Model(model.learner, replace(hazards, models=tuple(models)).with_strata(stays, features, workers))
