"""Fit.evaluate(): a model's accuracy in a cohort."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.censoring import design_terms, read_censoring
from ptmess._api.scoring import default_times, scored_events
from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._data.design.covariates import Covariates
from ptmess._data.landmark_cohort import read_landmark_cohort
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing
from ptmess._model import HeldOut
from ptmess._process.competing import with_rivals
from ptmess._report.accuracy.scores import Scores
from ptmess._report.fitted.summary import concordance_table
from ptmess._storage.record import Record
from ptmess._validation.expected import observed_and_expected
from ptmess._validation.scored import ScoredEvent
from ptmess._workers import Workers, start_workers

# Months and years differ by 12. This leaves room for chance, and for a follow-up of another length.
_OUT_OF_SCALE = 8
# The expected number of events need only be right to a few percent.
_N_STEPS, _N_SAMPLED = 50, 2000


def evaluate_model(
    record: Record,
    study: Study,
    source: Covariates | HeldOut,
    times: Any,
    landmark: Any,
    history: Any,
    censoring: Any,
    n_jobs: int | None,
) -> Scores:
    covariates = record.design.apply(study.frame) if isinstance(source, HeldOut) else source
    weighting = read_censoring(censoring, study).offered(design_terms(record.design, covariates))
    hazards, process = record.model.hazards, record.process.only(study.events)
    if isinstance(source, HeldOut):
        risk, features = source.risk, source.features
    else:
        with start_workers(n_jobs) as workers:
            require_model_unit(record, study, source, workers)
            risk = record.model.risk(source, workers)
        features = hazards.features(source, risk)

    is_held_out = isinstance(source, HeldOut)
    at = None if times is None else read_times(times)
    states = record.process if landmark is None else hazards.whole("A landmark").process
    cohort = read_landmark_cohort(landmark, history, study, states, at, (record.formula, record.codings))
    at = default_times(study.events, cohort) if at is None else at

    # Scores keeps this function, so it must not hold on to the user's table.
    positions = {event: record.events.index(event) for event in study.events}

    def predict(times: Array) -> dict[str, Array]:
        with start_workers(n_jobs) as workers:
            values = hazards.predict(features, "incidence", times, workers, None if cohort is None else cohort.start)
        return {event: values[:, k] for event, k in positions.items()}

    scored, notes = scored_events(study.events, process, {event: (at, x) for event, x in predict(at).items()}, cohort)
    weighted, weighted_by = weighting.apply(scored)
    unusual = [] if is_held_out else record.design.unusual_values(study.frame)
    notes = [*map(_rows_and_events, scored.items()), *study.notes(), *unusual, *notes, *weighted_by]
    if unscored := [event for event in record.events if event not in study.events]:
        notes.append(f"Not scored, for want of the outcome or of one that rules it out: {listing(unscored, 20)}.")
    if cohort is None:
        own_risk = risk[[record.events.index(event) for event in study.events]]
        concordance = concordance_table(study.events, own_risk, held_out=is_held_out)
    else:
        tables = [_updated_concordance(event, x, held_out=is_held_out) for event, x in scored.items()]
        concordance = pd.concat(tables, ignore_index=True)
    return Scores(weighted, process, notes, concordance, predict)


def _rows_and_events(named: tuple[str, ScoredEvent]) -> str:
    event, scored = named
    status = scored.outcomes.status
    competing = f" and {np.sum(status > 1):,} competing" * bool((status > 1).any())
    return f"Rows used for {event}: {len(status):,}, with {np.sum(status == 1):,} events{competing}."


def _updated_concordance(event: str, scored: ScoredEvent, *, held_out: bool) -> pd.DataFrame:
    time, outcomes, risk = scored.ranking()
    table = concordance_table({event: outcomes}, risk[None], held_out=held_out)
    table.insert(1, "time", time)
    return table


def require_model_unit(record: Record, study: Study, covariates: Covariates, workers: Workers) -> None:
    """A cohort with short follow-up has few events. One in a larger unit has all its events in that short time."""
    trained = record.model.hazards.knots.max(initial=0)
    followed = max(np.nanmax(x.time) for x in study.events.values())
    shorter, longer = sorted([trained, followed])
    if not 0 < _OUT_OF_SCALE * shorter <= longer:
        return
    grid = np.linspace(0, shorter, _N_STEPS + 1)
    sample = covariates.take(slice(None, None, len(study.cohort) // _N_SAMPLED + 1))
    incidence, survival = (record.model.curves(sample, kind, grid, workers) for kind in ("incidence", "survival"))
    counts = [
        observed_and_expected(with_rivals(event, study.events, record.process), grid, incidence[:, k], survival[:, k])
        for k, event in enumerate(record.events)
        if event in study.events
    ]
    observed, expected = np.sum(counts, axis=0)
    many, few = (observed, expected) if followed < trained else (expected, observed)
    # The added event keeps a handful, where next to none were due, from counting as a large ratio.
    if many >= _OUT_OF_SCALE * (few + 1):
        raise PtmessError(
            f"The times of these data seem to be in another unit than the model's. Follow-up reaches {followed:.5g} "
            f"here and {trained:.5g} in training, and by time {shorter:.5g} there are {observed:,.0f} events where "
            f"the model expects {expected:,.1f}. Convert the times to the unit of the training data."
        )
