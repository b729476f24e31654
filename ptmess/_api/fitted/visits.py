"""Fit.evaluate() where events are seen only at visits: from the likelihood of what was observed."""

from dataclasses import replace
from functools import partial

import numpy as np

from ptmess._api.fitted.start import incidence_from
from ptmess._arrays import Array, dot
from ptmess._errors import listing
from ptmess._hazards.grid import ANY_EVENT, Grid
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.fitting import fit_baselines
from ptmess._hazards.panel.likelihood import log_likelihoods
from ptmess._hazards.panel.observations import make_panel
from ptmess._inference.estimate import Estimate
from ptmess._process.cohort import Cohort
from ptmess._process.competing import exactly_timed
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later
from ptmess._report.accuracy.visits import VisitScores
from ptmess._workers import ONE_THREAD, Workers, start_workers


def scored_as_exact(cohort: Cohort, process: Process) -> list[str]:
    """Late entrants are free of an event that others have had unseen, so a curve of all would miss its consequences."""
    if cohort.interval_censored and np.ptp(cohort.entry) > 0:
        return []
    return exactly_timed(cohort, process)


def score_visits(
    hazards: Probabilities,
    features: Array,
    cohort: Cohort,
    process: Process,
    incidence: dict[str, Array],
    start: float | None,
    times: Array,
    n_jobs: int | None,
) -> VisitScores:
    """`process` has the events that the cohort records."""
    model = hazards.whole("An event that is seen only at visits")
    has_log_score = process.events == model.process.events
    with start_workers(n_jobs) as workers:
        log_score = _log_score(model, features, cohort, workers) if has_log_score else None
    return VisitScores(cohort, times, incidence, partial(_observed, process, start, times), log_score)


def visit_notes(scores: VisitScores, start: float | None) -> list[str]:
    notes = [
        f"Visits leave the time at risk of {listing(list(scores.incidence))} unknown. Observed incidence comes from a "
        "model of the visits without covariates, and measures that need exact times, such as AUC and the Brier score, "
        "are left out. Visits are assumed not to be prompted by the event."
    ]
    if start:
        notes.append(f"Risks are for someone event-free at {start:.4g}, where the observed curves start.")
    if scores.log_score is None:
        notes.append("There is no log score, which needs all of the model's events.")
    return notes


def _observed(process: Process, start: float | None, times: Array, cohort: Cohort) -> dict[str, tuple[Array, Array]]:
    """Each event's incidence, with a standard error by the delta method."""
    fitted = fit_baselines(make_panel(cohort, process))

    def incidence(model: HazardModel) -> Array:
        return incidence_from(Hazards(process, (model,), None), np.empty((0, 1)), start, times, ONE_THREAD)[0]

    estimate, gradients = fitted.with_gradients(incidence)
    std_error = np.linalg.norm(gradients @ fitted.error_root(cohort), axis=-1)
    return dict(zip(process.events, zip(estimate, std_error, strict=True), strict=True))


def _log_score(model: HazardModel, features: Array, cohort: Cohort, workers: Workers) -> Estimate:
    """The mean gain in log-likelihood over a model without covariates that is fitted to this cohort."""
    last = max(x.time[x.known].max(initial=0) for x in cohort.events.values())
    model = _continued(model, cohort.entry.min(), last)
    panel = make_panel(cohort, model.process, model.grid)
    null = fit_baselines(panel, workers).model
    gain = log_likelihoods(model, panel, features, workers) - log_likelihoods(null, panel, features[:0], workers)
    share = cohort.mass * np.any([x.known for x in cohort.events.values()], axis=0)
    share /= share.sum()
    mean = dot(share, gain)
    return Estimate(mean, np.bincount(cohort.unit, share * (gain - mean)), ddof=1)


def _continued(model: HazardModel, first: float, last: float) -> HazardModel:
    """With its first and last hazards held as far as these times.

    To cut follow-up instead would keep a later visit that found nothing, and lose one that found the event.
    """
    grid = model.grid
    is_added = is_later(np.array([grid.edges[0], last]), np.array([first, grid.edges[-1]]))
    is_kept = np.insert(is_added, 1, np.ones(len(grid), bool))
    edges, spans = np.r_[first, grid.edges, last], np.flatnonzero(~grid.is_instant)
    source = np.r_[spans[0], : len(grid), spans[-1]]
    baseline = model.baseline[source]
    baseline[[0, -1]] *= (np.diff(edges)[[0, -1]] / np.diff(grid.edges)[source[[0, -1]]])[:, None, None]
    grid = Grid(edges[np.insert(is_kept, 1, True)], np.r_[ANY_EVENT, grid.event, ANY_EVENT][is_kept])
    return replace(model, grid=grid, baseline=baseline[is_kept], predictor=model.predictor[source][is_kept])
