"""Fit.evaluate(): a model's accuracy in a cohort."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.by_group import Groups, Predicted, read_groups
from ptmess._api.censoring import read_censoring
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import start_notes
from ptmess._api.fitted.reading.units import require_model_unit
from ptmess._api.fitted.start import common_start, incidence_from
from ptmess._api.fitted.visits import score_visits, scored_as_exact, visit_notes
from ptmess._api.landmarks import Window, per_window
from ptmess._api.scoring import (
    NO_LANDMARK,
    default_times,
    followed_for_counts,
    next_event_notes,
    row_notes,
    scored_events,
)
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.landmark_cohort import read_landmark_cohort
from ptmess._data.study import Study
from ptmess._data.subjects import refuse_gaps, refuse_intervals
from ptmess._errors import listing
from ptmess._model import HeldOut
from ptmess._process.process import Process
from ptmess._report.accuracy.groups import GroupScores
from ptmess._report.accuracy.scores import Scores
from ptmess._report.accuracy.targets import Target, merged_notes
from ptmess._report.accuracy.visits import VisitScores
from ptmess._report.fitted.summary import concordance_table, time_zero_counts
from ptmess._validation.counts import ScoredCounts
from ptmess._validation.scored import ScoredEvent
from ptmess._workers import start_workers


class _Evaluation(NamedTuple):
    """From one landmark, or none."""

    scored: dict[Target, ScoredEvent]
    predict: dict[Target, Callable[[Array], Array]]
    concordance: pd.DataFrame
    process: Process
    notes: list[str]
    counts: dict[Target, ScoredCounts]
    at_visits: VisitScores | None
    predicted: Predicted
    groups: Groups | None = None


def evaluate_model(
    predictor: Predictor, new: Any, windows: list[Window], history: Any, weights: Any, id: Any, censoring: Any, by: Any
) -> Scores | GroupScores:
    def evaluate(window: Window) -> _Evaluation:
        study, source = predictor.cohort(new, weights, id, "evaluate(new)", window.landmark)
        refuse_gaps(study.cohort)
        if window.landmark is not None:
            refuse_intervals(study.cohort, "Scoring from a landmark", NO_LANDMARK)
        if by is not None:
            refuse_intervals(study.cohort, "Scoring by group", "Leave out by=, and evaluate each group's rows.")
        groups = None if by is None else read_groups(by, study, is_training=new is None)
        return _evaluate(predictor, study, source, window, history, censoring)._replace(groups=groups)

    by_landmark, left_out = per_window(windows, evaluate)
    if by is not None:
        return _by_group(by_landmark, left_out)
    parts = list(by_landmark.values())
    scored = {target: x for part in parts for target, x in part.scored.items()}
    predict = {target: x for part in parts for target, x in part.predict.items()}
    concordance = pd.concat([part.concordance for part in parts], ignore_index=True)
    notes = merged_notes({landmark: part.notes for landmark, part in by_landmark.items()})
    counts = {target: x for part in parts for target, x in part.counts.items()}
    return Scores(scored, parts[0].process, [*notes, *left_out], concordance, predict, counts, parts[0].at_visits)


def _by_group(by_landmark: dict[float | None, _Evaluation], left_out: list[str]) -> GroupScores:
    tables, notes = [], {}
    labels: dict[str, None] = {}
    for landmark, part in by_landmark.items():
        assert part.groups is not None
        tables.append(part.predicted.by(part.groups))
        labels |= dict.fromkeys(part.groups.labels)
        # Those of the whole cohort's weights do not hold for the groups.
        notes[landmark] = [x for x in part.notes if not x.startswith("Censoring ")] + part.groups.notes()
        name = part.groups.name
    return GroupScores(pd.concat(tables), name, list(labels), [*merged_notes(notes), *left_out])


def _evaluate(
    predictor: Predictor,
    study: Study,
    source: Covariates | HeldOut,
    window: Window,
    history: Any,
    censoring: Any,
) -> _Evaluation:
    record, first, n_jobs = predictor.record, predictor.first, predictor.n_jobs
    landmark, at, label = window
    markers = () if record.markers is None else record.markers.names
    covariates = record.design.apply(study.frame) if isinstance(source, HeldOut) else source
    weighting = read_censoring(censoring, study, markers).offered_design(record.design, covariates, markers)
    hazards, process = record.model.hazards, record.process.only(study.events)
    if isinstance(source, HeldOut):
        risk, features = source.risk, source.features
    else:
        with start_workers(n_jobs) as workers:
            require_model_unit(record, study.events if first is None else first.counted_once(study), source, workers)
            risk = record.model.risk(source, workers)
        features = hazards.features(source, risk)

    is_held_out = isinstance(source, HeldOut)
    states = process if landmark is None or first else hazards.whole("A landmark").process
    cohort = read_landmark_cohort(landmark, history, study, states, at, (record.formula, record.codings))
    at = default_times(study.events, cohort) if at is None else at

    start = common_start(hazards, study.events)

    # Scores keeps this function, so it must not hold on to the user's table.
    positions = {event: record.events.index(event) for event in study.events if first is None}

    def predict(times: Array) -> dict[str, Array]:
        with start_workers(n_jobs) as workers:
            if first is not None:
                origin = None if cohort is None else cohort.start
                return {first.name: first.incidence(hazards, features, times, workers, start, origin)}
            if cohort is None:
                values = incidence_from(hazards, features, start, times, workers)
            else:
                values = hazards.predict(features, "incidence", times, workers, cohort.start)
        return {event: values[:, k] for event, k in positions.items()}

    def predict_scored(event: str, rows: Array, times: Array) -> Array:
        return predict(times)[event][rows]

    exact = {event: study.events[event] for event in scored_as_exact(study.cohort, process)}
    if not exact and censoring != "auto":
        refuse_intervals(study.cohort, "Weighting for censoring", "Leave out censoring=.")
    risks = predict(at)
    incidence = {event: (at, x) for event, x in risks.items() if event in exact}
    scored, notes = scored_events(exact, process, incidence, cohort, start)
    at_visits = None
    if study.cohort.interval_censored:
        times, columns = np.unique(at, return_index=True)
        others = {event: x[:, columns] for event, x in risks.items() if event not in exact}
        at_visits = score_visits(hazards, features, study.cohort, process, others, start, times, n_jobs)
        notes += visit_notes(at_visits, start)
    weighted, weighted_by = weighting.apply(scored)
    unusual = record.design.unusual_values(study.frame)
    notes = [*study.notes(), *unusual, *notes, *weighted_by, *next_event_notes(study.cohort)]
    counts = {}
    if cohort is not None and (recurrent := [event for event in study.cohort.recurrent if event in scored]):
        times = np.unique(at)
        with start_workers(n_jobs) as workers:
            all_expected = hazards.predict(features, "count", times, workers, cohort.start)
        for event in recurrent:
            expected, name = all_expected[:, record.recurrent.index(event)], f"count of {event}"
            followed = followed_for_counts(event, study.cohort, process, times, expected, cohort)
            with_weights, said = weighting.apply({name: followed})
            occurrences = study.cohort.follow_up[event].occurrences
            assert occurrences is not None
            counts[Target(event, label)] = ScoredCounts(with_weights[name], occurrences, expected)
            notes += [f"For the {name}: {note[0].lower()}{note[1:]}" for note in said if note not in weighted_by]
    if first is not None:
        notes.append(f"The outcome is the first of the model's events {listing(first.parts, 20)}.")
    elif unscored := [event for event in record.events if event not in study.events]:
        notes.append(f"Not scored, for want of the outcome or of one that rules it out: {listing(unscored, 20)}.")
    own_risk = None
    if cohort is None:
        notes = [*start_notes(record), *row_notes(scored), *notes]
        notes += [count.sentence() for count in time_zero_counts(study.events)]
    if cohort is None and first is None:
        own_risk = risk[[record.events.index(event) for event in study.events]]
        concordance = concordance_table(study.events, own_risk, held_out=is_held_out)
    else:
        tables = [_updated_concordance(Target(event, label), x, held_out=is_held_out) for event, x in scored.items()]
        concordance = pd.concat(tables, ignore_index=True)
    targets = {Target(event, label): x for event, x in weighted.items()}
    predictors = {target: partial(predict_scored, target.event, x.rows) for target, x in targets.items()}
    predicted = Predicted(study.events, own_risk, scored, weighting, label, is_held_out, counts)
    return _Evaluation(targets, dict(predictors), concordance, process, notes, counts, at_visits, predicted)


def _updated_concordance(target: Target, scored: ScoredEvent, *, held_out: bool) -> pd.DataFrame:
    time, outcomes, risk = scored.ranking()
    table = concordance_table({target.event: outcomes}, risk[None], held_out=held_out)
    table.insert(1, "time", time)
    if target.landmark is not None:
        table.insert(1, "landmark", target.landmark)
    return table
