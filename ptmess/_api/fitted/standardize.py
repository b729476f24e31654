"""Fit.standardize(): the risk if everyone had each level of a treatment, by augmented inverse probability weighting."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.censoring import design_terms, read_censoring
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import start_notes
from ptmess._api.fitted.reading.units import require_model_unit
from ptmess._api.fitted.start import common_start, incidence_from
from ptmess._api.scoring import next_event_notes, scored_events
from ptmess._arrays import Array, divide
from ptmess._data.arguments import read_times, require_level
from ptmess._data.design.covariates import Covariates
from ptmess._data.study import Study
from ptmess._data.subjects import refuse_gaps, refuse_intervals
from ptmess._data.table.columns import as_factor
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._inference.estimate import Estimate
from ptmess._inference.propensity import propensities
from ptmess._model import HeldOut
from ptmess._report.fitted.standardized import Standardized
from ptmess._storage.record import Record
from ptmess._validation.censoring_terms import Term
from ptmess._validation.scored import ScoredEvent
from ptmess._workers import one_blas_thread, start_workers

# More values than this are a dose or a measurement.
_MOST_LEVELS = 10
# Among more covariates, the data cannot tell which of them bend.
_MOST_THAT_BEND, _KNOTS = 50, (0.15, 0.5, 0.85)
# A level lacks overlap if it has nobody in a range of one covariate that holds 2% of subjects, where its overall share
# would put 30.
_WIDE_RANGE, _EXPECTED_IN_RANGE = 0.02, 30
# Or if 7% of subjects are unlike its own: they would need 25 times the usual weight, or are less likely to have it than
# anyone who does. In a small group the latter happens by chance, so there the share must be that of 15 of its subjects.
_MOST_UNLIKE, _LARGEST_WEIGHT, _EXPECTED_UNLIKE = 0.07, 25, 15
# A predicted risk of exactly 0 or 1 needs a finite log hazard.
_SMALLEST_RISK = 1e-4


def standardize_risks(
    predictor: Predictor, name: str, new: Any, times: Any, weights: Any, id: Any, censoring: Any, conf_level: float
) -> Standardized:
    record, at = predictor.record, np.unique(read_times(times))
    require_level(conf_level)
    _require_treatment(record, name)
    study, source = predictor.cohort(new, weights, id, "standardize(name, new)")
    refuse_gaps(study.cohort)
    refuse_intervals(study.cohort, "standardize()", "Use coxph() for adjusted hazard ratios.")
    labels, treated = _read_levels(study.frame, name)
    start = common_start(record.model.hazards, study.events)
    risks = _risks_under_each(predictor, study, source, name, treated, start, at)

    covariates = record.design.apply(study.frame) if isinstance(source, HeldOut) else source
    confounders = design_terms(record.design, covariates, without=[name])
    chances = _chances(treated, study.cohort.mass, confounders, risks)
    for label, is_treated, chance in zip(labels, treated, chances, strict=True):
        _require_overlap(f"{name} = {label}", is_treated, chance, confounders)

    markers = () if record.markers is None else record.markers.names
    weighting = read_censoring(censoring, study, markers).offered(confounders)
    process, notes = record.process.only(study.events), list[str]()
    estimates: dict[tuple[str, str, float], Estimate] = {}

    def of_level(level: int) -> tuple[dict[tuple[str, str, float], Estimate], list[str]]:
        label, incidence = labels[level], {event: (at, risks[level, :, k]) for k, event in enumerate(study.events)}
        scored, said = scored_events(study.events, process, incidence, None, start)
        if empty := [event for event, x in scored.items() if not treated[level, x.rows].any()]:
            raise PtmessError(f"Nobody with {name} = {label} has an outcome for {empty[0]!r}.")
        scored = {event: _standing_for_all(x, treated[level], chances[level]) for event, x in scored.items()}
        scored, weighted_by = weighting.apply(scored)
        own = {
            (event, label, float(time)): _augmented(x, t, incidence[event][1][:, t], study)
            for event, x in scored.items()
            for t, time in enumerate(at)
        }
        return own, [*said, *(f"With {label}: {note[0].lower()}{note[1:]}" for note in weighted_by if "Cox" in note)]

    with start_workers(predictor.n_jobs) as workers, one_blas_thread():
        for own, said in workers.for_rows(len(study.cohort)).map(of_level, range(len(labels))):
            estimates |= own
            notes += said
    adjusted_for = [x for x in record.design.sources if x != name]
    notes = [*study.notes(), *start_notes(record), *next_event_notes(study.cohort), *dict.fromkeys(notes)]
    return Standardized(name, adjusted_for, estimates, conf_level, notes)


def _require_treatment(record: Record, name: str) -> None:
    record.design.require_source(name)
    if record.markers is not None and name in record.markers.names:
        raise PtmessError(f"{name!r} changes during follow-up. standardize() takes a treatment that is set at entry.")


def _read_levels(frame: Frame, name: str) -> tuple[list[str], Array]:
    """The levels that occur, and who has each: (levels, rows)."""
    column = frame.column(name, keep_text=True)
    if not 2 <= (n_levels := len(pd.unique(column.values[~np.isnan(column.values)]))) <= _MOST_LEVELS:
        raise PtmessError(
            f"standardize() takes a treatment with 2 to {_MOST_LEVELS} levels, and {name!r} has {n_levels:,}. "
            "For a number, put its groups in a column of their own."
        )
    factor = as_factor(column)
    codes = np.unique(factor.values[~np.isnan(factor.values)]).astype(np.intp)
    return [factor.levels[code] for code in codes], factor.values == codes[:, None]


def _risks_under_each(
    predictor: Predictor,
    study: Study,
    source: Covariates | HeldOut,
    name: str,
    treated: Array,
    start: float | None,
    times: Array,
) -> Array:
    """Shape (levels, rows, events, times), out of sample."""
    model, data, risks = predictor.record.model, study.frame.data, []
    with start_workers(predictor.n_jobs) as workers:

        def features(rows: Covariates | HeldOut) -> Array:
            return rows.features if isinstance(rows, HeldOut) else model.features(rows, workers)

        if not isinstance(source, HeldOut):
            require_model_unit(predictor.record, study.events, source, workers)
        as_treated = features(source)
        for is_treated in treated:
            others, own = np.flatnonzero(~is_treated), as_treated.copy()
            switched = data.iloc[others].copy()
            switched[name] = study.frame.series(name).array[np.full(len(others), is_treated.argmax())]
            own[:, others] = features(predictor.rescored(source.take(others), Frame(switched, is_invented=True)))
            risks.append(incidence_from(model.hazards, own, start, times, workers)[:, predictor.positions(study)])
    return np.array(risks)


def _chances(treated: Array, weight: Array, confounders: list[Term], risks: Array) -> Array:
    """The predicted risks are among the predictors, as to balance them matters most."""
    n_predicted = np.count_nonzero(~np.isnan(risks), axis=(0, 1, 2))
    risk = risks[..., np.flatnonzero(n_predicted == n_predicted.max())[-1]].mean(axis=0)
    log_hazard = np.log(-np.log1p(-risk.clip(_SMALLEST_RISK, 1 - _SMALLEST_RISK)))
    prognostic = [column for x in log_hazard.T for column in Term("", x).columns([])] if confounders else []
    knots = _KNOTS if len(confounders) <= _MOST_THAT_BEND else ()
    with one_blas_thread():
        return propensities(treated, weight, prognostic, [x for term in confounders for x in term.columns(knots)])


def _require_overlap(level: str, is_treated: Array, chance: Array, confounders: list[Term]) -> None:
    overall, advice = is_treated.mean(), "Restrict the data to those who could have had any of the treatments."
    for term in confounders:
        own = term.values[is_treated]
        lowest, highest = np.fmin.reduce(own), np.fmax.reduce(own)
        outside = [~np.isin(term.values, own)] if term.is_factor else [term.values < lowest, term.values > highest]
        n_outside = max(np.count_nonzero(x & ~np.isnan(term.values)) for x in outside)
        if n_outside * overall >= _EXPECTED_IN_RANGE and n_outside >= _WIDE_RANGE * len(chance):
            raise PtmessError(
                f"The groups do not overlap: {n_outside:,} subjects have values of {term.label} that nobody with "
                f"{level} has. {advice}"
            )
    too_heavy, below_all = np.mean(chance * _LARGEST_WEIGHT < overall), np.mean(chance < chance[is_treated].min())
    share = max(too_heavy, below_all * (below_all * is_treated.sum() >= _EXPECTED_UNLIKE))
    if share > _MOST_UNLIKE:
        raise PtmessError(
            f"The groups do not overlap: by their covariates, {share:.0%} of subjects have next to no chance of "
            f"{level}. {advice}"
        )


def _standing_for_all(scored: ScoredEvent, is_treated: Array, chance: Array) -> ScoredEvent:
    """One level's subjects, weighted to resemble everyone. Their influences stay per row."""
    own = scored.among(is_treated)
    weight = own.outcomes.mass / chance[own.rows]
    return replace(own, outcomes=replace(own.outcomes, weight=weight / weight.mean(), cluster=None))


def _augmented(treated: ScoredEvent, column: int, predicted: Array, study: Study) -> Estimate:
    """The mean prediction for everyone, plus the weighted mean error of the predictions in those who were `treated`."""
    share, horizon = divide(study.cohort.mass, study.cohort.mass.sum()), treated.horizon(treated.times[column])
    mean, error = share @ predicted, horizon.mean(horizon.happened - treated.incidence[:, column])
    influence = share * (predicted - mean)
    influence[treated.rows] += error.influence
    return Estimate(float(np.clip(mean + error.estimate, 0, 1)), np.bincount(study.cohort.unit, influence), ddof=1)
