"""Times for the learners, which need exact ones: a course drawn for each subject, given what was observed of it.

Drawn times carry the opinion of the model that drew them. They only shape the scores: the hazards, and every measure of
accuracy, come from the observed bounds.
"""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.fitting import FINE, PanelFit, fit_panel
from ptmess._hazards.panel.likelihood import per_block
from ptmess._hazards.panel.observations import Panel, make_panel
from ptmess._hazards.panel.passes import Posterior
from ptmess._learners.binning import Binned
from ptmess._learners.members.additive import fit_additive, make_basis
from ptmess._learners.training import Training
from ptmess._learners.trees.counts import PRECISE_COUNTS, make_counts
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import Process
from ptmess._workers import Workers

# Each round of EM takes about half off the pilot's bias towards no effect.
_N_ROUNDS = 3


def with_drawn_times(training: Training, process: Process) -> tuple[Training, PanelFit]:
    """Also returns the hazards without covariates."""
    cohort, workers = training.cohort, training.workers
    panel, nothing = make_panel(cohort, process), np.empty((0, len(cohort)))
    has_covariates = len(training.binned.columns) > 0
    overall = fit_panel(panel, nothing, lambda k, maker: [], workers, tolerance=np.inf if has_covariates else FINE)
    model, features = _pilot(overall, training.binned, workers) if has_covariates else (overall.model, nothing)
    return replace(training, cohort=_completed(cohort, panel, model, features, training.seed, workers)), overall


def _pilot(overall: PanelFit, binned: Binned, workers: Workers) -> tuple[HazardModel, Array]:
    """An additive model per transition, by EM from the hazards without covariates. Its features are its log ratios."""
    panel, n_transitions = overall.panel, len(overall.panel.process.transitions)
    predictor = np.tile(np.arange(n_transitions), (len(panel.grid), 1))
    model = replace(overall.model, predictor=predictor, coefficients=np.eye(n_transitions))
    log_ratio, basis = np.zeros((n_transitions, len(panel))), make_basis(binned)

    def totals(block: Posterior, rows: slice) -> Array:
        return np.array([block.observed, block.observed - block.residual.sum(axis=1)]) * panel.weight[rows, None]

    for _ in range(_N_ROUNDS):
        observed, expected = np.hstack(per_block(model, panel, log_ratio, workers, totals)).transpose(0, 2, 1)
        expected = np.maximum(expected, 0) * np.exp(-log_ratio)
        counts = make_counts(observed, expected, PRECISE_COUNTS)
        log_ratio = fit_additive(basis, binned.codes, counts, True, workers).predict(binned.codes).T
        level = (observed.sum(axis=1) + 0.5) / (np.sum(expected * np.exp(log_ratio), axis=1) + 0.5)
        log_ratio = log_ratio + np.log(level)[:, None]
    return model, log_ratio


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
