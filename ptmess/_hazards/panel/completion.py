"""Times for the learners, which need exact ones: a course drawn for each subject, given what was observed of it.

Drawn times carry the opinion of the model that drew them. They only shape the scores: the hazards, and every measure of
accuracy, come from the observed bounds.
"""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.fitting import PanelFit, fit_baselines
from ptmess._hazards.panel.likelihood import per_block
from ptmess._hazards.panel.observations import Panel, make_panel
from ptmess._hazards.panel.passes import Posterior
from ptmess._learners.members.additive import fit_additive
from ptmess._learners.training import Training
from ptmess._learners.trees.boosting import boost
from ptmess._learners.trees.counts import PRECISE_COUNTS, make_counts
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import Process
from ptmess._workers import Workers

# Each round of EM takes about half off the pilot's bias towards no effect.
_N_ROUNDS = 2


def with_drawn_times(training: Training, process: Process) -> tuple[Training, PanelFit]:
    """Also returns the hazards without covariates."""
    cohort, workers = training.cohort, training.workers
    panel, nothing = make_panel(cohort, process), np.empty((0, len(cohort)))
    has_covariates = len(training.binned.columns) > 0
    overall = fit_baselines(panel, workers, is_pilot=has_covariates)
    model, features = _pilot(overall, training) if has_covariates else (overall.model, nothing)
    return replace(training, cohort=_completed(cohort, panel, model, features, training.seed, workers)), overall


def _pilot(overall: PanelFit, training: Training) -> tuple[HazardModel, Array]:
    """A model per transition, by EM from the hazards without covariates. Its features are its log hazard ratios."""
    panel, process, workers = overall.panel, overall.panel.process, training.workers
    n_transitions, codes = len(process.transitions), training.binned.codes
    predictor = np.tile(np.arange(n_transitions), (len(panel.grid), 1))
    model = replace(overall.model, predictor=predictor, coefficients=np.eye(n_transitions))
    log_ratio = np.zeros((n_transitions, len(panel)))

    def totals(block: Posterior, rows: slice) -> Array:
        expected = np.maximum(block.observed - block.residual.sum(axis=1), 0)
        return np.array([block.observed, expected]) * panel.weight[rows, None]

    def counts() -> Array:
        return np.hstack(per_block(model, panel, log_ratio, workers, totals)).transpose(0, 2, 1)

    for _ in range(_N_ROUNDS):
        observed, expected = counts()
        expected = expected * np.exp(-log_ratio)
        additive = fit_additive(training.basis, codes, make_counts(observed, expected, PRECISE_COUNTS), True, workers)
        log_ratio = _levelled(additive.predict(codes).T, observed, expected)
    observed, expected = counts()
    for event in training.cohort.interval_censored:
        is_own = np.array([process.events[x.event] == event for x in process.transitions])
        own = observed[is_own].sum(axis=0), expected[is_own].sum(axis=0)
        log_ratio[is_own] += _levelled(_interactions(training, make_counts(*own)), *own)
    return model, log_ratio


def _interactions(training: Training, counts: Array) -> Array:
    """What boosting adds to the additive model, from each half of the rows in turn."""
    half, rows = training.sampling.fold % 2, np.arange(len(counts), dtype=np.uint32)
    trees = boost(training.matrix, [counts, counts], training.sampling.unit, half, training.rng, training.workers)
    return np.mean(training.workers.map(lambda x: x.total(training.binned.codes, rows).values[:, 0], trees), axis=0)


def _levelled(log_ratio: Array, observed: Array, expected: Array) -> Array:
    """With the constant that makes it expect as many cases as there are. Half a case keeps that finite."""
    cases, fitted = (x.sum(axis=-1, keepdims=True) + 0.5 for x in (observed, expected * np.exp(log_ratio)))
    return log_ratio + np.log(cases / fitted)


def _completed(
    cohort: Cohort, panel: Panel, model: HazardModel, features: Array, seed: int, workers: Workers
) -> Cohort:
    """With a drawn time, or none, for each event that is seen only at visits."""
    process, edges = panel.process, panel.grid.edges
    uniform = np.random.default_rng([seed, len(panel)]).random(len(panel))
    readings = np.hstack(per_block(model, panel, features, workers, lambda block, _: block.drawn, uniform))
    happened, time = np.isfinite(readings), np.interp(readings, np.arange(len(edges)), edges)
    for k, own in enumerate(cohort.follow_up[event] for event in process.events):
        is_exact = (own.status == 1) & (own.left is None or own.left == own.time)
        time[k] = np.where(is_exact, own.time, time[k])
    end = np.fmax.reduce([x.time for x in cohort.follow_up.values()])
    follow_up = dict(cohort.follow_up)
    for event in cohort.interval_censored:
        k, own = process.events.index(event), follow_up[event]
        ends_risk = [process.events.index(x) for x in (event, *process.rivals(event))]
        stop = np.minimum(np.where(happened, time, np.inf)[ends_risk].min(axis=0), end)
        is_known = ~np.isnan(own.time) & (own.entry is None or stop > own.entry)
        entry = None if own.entry is None else np.where(is_known, own.entry, np.nan)
        follow_up[event] = FollowUp(np.where(is_known, stop, np.nan), (happened[k] & is_known).astype(np.int8), entry)
    return replace(cohort, follow_up=follow_up)
