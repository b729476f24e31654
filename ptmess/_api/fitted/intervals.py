"""Refitting a model on halves of its training rows, and the limits that those refits give its predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import joblib
import numpy as np

from ptmess._api.fitted.predictor import Predictor
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates, content_order
from ptmess._errors import PtmessError
from ptmess._hazards.hazards import STATE_TYPES, Hazards
from ptmess._inference.half_samples import Limits, Range, draw_halves, half_sample_limits, unlearned_variance
from ptmess._learners.row_order import in_canonical_order
from ptmess._model import Model, Refits, Settings, train
from ptmess._process.cohort import Cohort
from ptmess._process.merged_states import MergedStates, merge_states
from ptmess._process.origins import Origin
from ptmess._process.process import EVENT_FREE, Process
from ptmess._storage.record import Record
from ptmess._workers import Workers, one_blas_thread, progress_bar, run_jobs, start_workers

# A small cohort has wide limits, so their own noise shows; and its refits are quick.
_N_PAIRS, _N_PAIRS_IF_SMALL, _SMALL = 10, 20, 2000
# The forest is one member of a blend, so this few add little noise; and noise only widens the limits.
_MOST_TREES = 50
# Enough to measure how far the halves agree. The canonical order is shuffled, so the first rows are a random sample.
_MOST_ROWS = 2000
# A factor with more levels would crowd out the other covariates in the choice of halves.
_MOST_LEVELS = 20
# So few pairs cannot be typical in more respects than this.
_MOST_COVARIATES = 100


def with_refits(predictor: Predictor, *, progress: bool) -> Record:
    record = predictor.record
    if record.model.refits is not None:
        return record
    if predictor.development is None:
        raise PtmessError(
            "Intervals need the training rows, which a loaded or recalibrated model does not hold. "
            "Call with_intervals() on the result of fit(), and save that."
        )
    study = predictor.development.study
    study = predictor.stacked(study, predictor.development.held_out)[0]
    _, covariates, cohort = in_canonical_order(record.design.apply(study.frame), study.cohort)
    rng = np.random.default_rng(record.settings.seed)
    n_pairs = _N_PAIRS_IF_SMALL if len(cohort) <= _SMALL else _N_PAIRS
    halves = draw_halves(cohort, _groups(covariates), n_pairs, rng)
    if not halves:
        raise PtmessError(
            "Intervals come from halves of the data. They need at least four rows or clusters, "
            "and each outcome known in at least two."
        )
    settings = replace(record.settings, n_trees=min(record.settings.n_trees, _MOST_TREES))
    # Refits that run side by side keep to one thread each.
    n_jobs = 1 if joblib.effective_n_jobs(None) > 1 else predictor.n_jobs
    jobs = [
        joblib.delayed(_refit)(covariates, cohort, half, record.process, replace(settings, seed=seed), n_jobs)
        for half, seed in zip(halves, rng.integers(2**32, size=len(halves)).tolist(), strict=True)
    ]
    models = tuple(progress_bar(iterable=run_jobs(jobs), total=len(jobs), desc="Refits", disable=not progress))
    # A model that does not shrink leaves nothing of its own terms unlearned, so its limits stay near R's.
    unlearned = np.zeros(len(record.events))
    if settings.entry.shrinks:
        with one_blas_thread(), start_workers(predictor.n_jobs) as workers:
            unlearned = _unlearned(models, halves, covariates.take(slice(_MOST_ROWS)), len(record.events), workers)
    return replace(record, model=replace(record.model, refits=Refits(models, int(cohort.unit.max()) + 1, unlearned)))


def _groups(covariates: Covariates) -> Iterator[Array]:
    """Row masks: everyone, each level of a factor, and each side of a number's mean."""
    yield np.ones(covariates.n_rows, bool)
    for j in content_order(covariates.values)[:_MOST_COVARIATES]:
        values, n_levels = covariates.values[j], covariates.n_levels[j]
        if n_levels:
            yield from (values == level for level in range(n_levels) if n_levels <= _MOST_LEVELS)
        elif np.isfinite(values).any():
            mean = np.nanmean(values)
            yield from (values <= mean, values > mean)


def _unlearned(
    models: tuple[Model, ...], halves: list[Array], sample: Covariates, n_events: int, workers: Workers
) -> Array:
    # The first features are the events' log hazard ratios. A model that found no covariate to use has none.
    features = (model.features(sample, workers)[:n_events] for model in models)
    log_risk = np.array([x if len(x) else np.zeros((n_events, sample.n_rows)) for x in features])
    in_first = np.array(halves)[::2, None, : sample.n_rows]
    return unlearned_variance(np.where(in_first, log_risk[1::2], log_risk[::2]))


def _refit(
    covariates: Covariates, cohort: Cohort, half: Array, process: Process, settings: Settings, n_jobs: int | None
) -> Model:
    with one_blas_thread(), start_workers(n_jobs) as workers:
        model = train(covariates.take(half), cohort.take(half), process, settings, workers, repeats_folds=False).model
    assert isinstance(model.hazards, Hazards)
    # A half's curves stay level once its follow-up ends. Leaving it out there would narrow the limits where data thin.
    models, *strata = (
        tuple(replace(x, last_times=np.full_like(x.last_times, np.inf)) for x in models)
        for models in (model.hazards.models, *model.hazards.strata)
    )
    return replace(model, hazards=replace(model.hazards, models=models, strata=tuple(strata)))


def refitted(predictor: Predictor) -> list[Predictor]:
    """A predictor for each half; none for a fit without intervals."""
    record, refits = predictor.record, predictor.record.model.refits
    return [Predictor(replace(record, model=x), None, predictor.n_jobs) for x in (refits.models if refits else ())]


def subject_limits(
    record: Record,
    kind: str,
    times: Array,
    landmark: Origin | None,
    estimate: Array,
    halves: Iterable[Array],
    merged: MergedStates | None = None,
) -> Limits:
    """`estimate` and each of `halves` are laid out as by `Predictor.outputs`, with any states `merged`."""
    refits = record.model.refits
    assert refits is not None
    unlearned = _per_output(refits.unlearned, record.process, kind, times, merged)
    within = _range(record, kind, times, landmark, merged)
    return half_sample_limits(estimate, halves, refits.n_units, within, unlearned)


def mean_limits(
    record: Record, kind: str, times: Array | None, estimate: Array, halves: Iterable[Array]
) -> Limits | None:
    """For a mean over subjects who share the value of one column. None for a fit without intervals.

    What is unlearned of the other columns averages out, but that column's share of it does not.
    """
    refits = record.model.refits
    if refits is None:
        return None
    unlearned = _per_output(refits.unlearned, record.process, kind, times) / len(record.design.columns)
    if kind == "risk" and not record.settings.entry.gives_log_ratios:
        # The allowance is on the scale of log hazard ratios.
        unlearned = np.zeros_like(unlearned)
    within = None if times is None else _range(record, kind, times, None)
    return half_sample_limits(estimate, halves, refits.n_units, within, unlearned)


def _per_output(
    per_event: Array, process: Process, kind: str, times: Array | None, merged: MergedStates | None = None
) -> Array:
    """The mean over the events that drive each output."""
    if times is None:
        return per_event
    drivers = _driving_events(process, kind, merged)
    return np.repeat(drivers @ per_event / drivers.sum(axis=1), len(times))


def _driving_events(process: Process, kind: str, merged: MergedStates | None) -> Array:
    """Shape (events or states, events): 1 for the events whose hazards chiefly set each output."""
    events = np.arange(len(process.events))
    if kind in STATE_TYPES:
        # A merged state is driven by the events that all its parts hold.
        states = np.array([np.bitwise_and.reduce(x) for x in _parts(process, merged)])[:, None]
        return process.holds(states, events) | (states == EVENT_FREE)
    return np.eye(len(events)) if kind == "incidence" else process.holds(np.array(process.closed_by)[:, None], events)


def _parts(process: Process, merged: MergedStates | None) -> Iterable[list[int]]:
    return (merged or merge_states(None, process)).parts.values()


def _range(
    record: Record, kind: str, times: Array, landmark: Origin | None, merged: MergedStates | None = None
) -> Range:
    """Of shape (rows or 1, events or states * times)."""
    landmark = landmark or Origin(np.zeros(1), np.full(1, EVENT_FREE), np.zeros(1))
    if kind in STATE_TYPES:
        falls = np.column_stack([np.isin(landmark.state, x) for x in _parts(record.process, merged)])
    else:
        falls = np.full((len(landmark.state), len(record.events)), kind != "incidence")
    is_time = kind in ("rmst", "state-time")
    most = (landmark.ends(times) - np.maximum(landmark.time, 0)[:, None])[:, None] if is_time else np.ones(len(times))
    shape = (len(falls), falls.shape[1] * len(times))
    return Range((falls[:, :, None] * most).reshape(shape), (~falls[:, :, None] * most).reshape(shape))
