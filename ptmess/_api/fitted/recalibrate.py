"""Fit.recalibrate(): the same risk scores, with another cohort's baseline hazards."""

from dataclasses import replace

import numpy as np

from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.units import require_model_unit
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.outcomes.response import require_events
from ptmess._data.study import Study
from ptmess._data.subjects import refuse_intervals
from ptmess._errors import PtmessError, listing
from ptmess._hazards.counts import states_at_origins, with_state
from ptmess._hazards.cox import LinearFeatures, fit_without_covariates
from ptmess._hazards.exposure import make_exposure
from ptmess._hazards.features import ScoreFeatures
from ptmess._hazards.hazards import Hazards
from ptmess._hazards.history_effects import find_parents
from ptmess._hazards.recalibration import with_new_baseline
from ptmess._learners.known_rows import Sketch, row_keys
from ptmess._model import HeldOut, Model
from ptmess._process.stays import Stays, recurrent_stays, stays_per_model
from ptmess._report.fitted.history import HistoryFindings, summarise_history
from ptmess._report.fitted.summary import RECALIBRATED, RowCount
from ptmess._storage.record import Record
from ptmess._workers import Workers, start_workers


def recalibrate_record(predictor: Predictor, study: Study, source: Covariates | HeldOut, *, slopes: bool) -> Record:
    record = predictor.record
    if absent := [event for event in record.events if event not in study.events]:
        raise PtmessError(
            f"The data do not record {listing(absent)}. Each hazard depends on the others, so all are recalibrated "
            "together. Add these outcomes, or fit a model of the events that this cohort records."
        )
    refuse_intervals(study.cohort, "recalibrate()", "Fit a model to this cohort, with the risk scores as covariates.")
    covariates = record.design.apply_with_warning(study.frame)
    require_events(study.formula.survs, study.codings, study.events, study.frame)
    hazards = record.model.hazards
    if not isinstance(hazards, Hazards):
        hazards.whole("fit.recalibrate()")
    assert isinstance(hazards, Hazards)
    rows, source = predictor.stacked(study, source)
    with start_workers(predictor.n_jobs) as workers:
        require_model_unit(record, study.events, covariates, workers)
        risk = source.risk if isinstance(source, HeldOut) else record.model.risk(source, workers)
        features = source.features if isinstance(source, HeldOut) else hazards.features(source, risk)
        stays = stays_per_model(rows.cohort, hazards.process)
        # Any refits are dropped: their limits belong to the old hazards.
        model = Model(record.model.learner, _new_hazards(hazards, stays, features, workers, slopes))
        history = record.findings.history and _history(hazards, stays[0], risk, features, workers)
    notes = [note for note in record.findings.notes if note.kind not in (*RECALIBRATED.values(), "new_history")]
    notes.append(RowCount(RECALIBRATED[slopes], len(study.cohort)))
    if history and history.n_after.any():
        notes.append(RowCount("new_history", len(study.cohort)))
    findings = replace(record.findings, notes=tuple(notes), history=history)
    sketches = record.sketches | {"recalibration": Sketch.of(row_keys(covariates, study.cohort))}
    return replace(record, model=model, findings=findings, sketches=sketches)


def _new_hazards(hazards: Hazards, stays: list[Stays], features: Array, workers: Workers, slopes: bool) -> Hazards:
    if not len(features):
        models = [fit_without_covariates(make_exposure(x, every_time=True), workers)[0] for x in stays]
    else:
        group = features[-1].astype(np.intp) + 1 if hazards.strata else None
        options = {"is_plain": isinstance(hazards.made_from, LinearFeatures), "free_slopes": slopes}
        pairs = zip(hazards.models, stays, strict=True)
        models = [with_new_baseline(old, x, features, workers, group=group, **options) for old, x in pairs]
    if hazards.rates:
        own = with_state(features, states_at_origins(stays[0]), hazards.process)
        by_event = {old.process.events[0]: old for old in hazards.rates}
        waits = ((old, recurrent_stays(stays[0].cohort, x, hazards.process.rivals(x))) for x, old in by_event.items())
        rates = [with_new_baseline(old, x, own, workers, is_plain=False, free_slopes=slopes) for old, x in waits]
        hazards = replace(hazards, rates=tuple(rates))
    return replace(hazards, models=tuple(models)).with_strata(stays, features, workers)


def _history(hazards: Hazards, stays: Stays, risk: Array, features: Array, workers: Workers) -> HistoryFindings | None:
    made_from, events = hazards.made_from, hazards.process.events

    def scores(k: int) -> Array:
        if isinstance(made_from, ScoreFeatures):
            return features[list(made_from.roles(k, events[k]))]
        return risk if len(features) else features

    exposure = make_exposure(stays, every_time=not isinstance(made_from, ScoreFeatures))
    return summarise_history(stays, hazards.process, find_parents(exposure, scores, workers)[1])
