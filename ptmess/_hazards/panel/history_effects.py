"""How much each earlier event raises another's hazard, in a model fitted to a panel."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._hazards.history_effects import HistoryEffects
from ptmess._hazards.panel.fitting import PanelFit
from ptmess._hazards.panel.likelihood import per_block
from ptmess._process.cohort import Cohort
from ptmess._process.process import EVENT_FREE
from ptmess._workers import Workers


def panel_history_effects(fitted: PanelFit, cohort: Cohort, workers: Workers) -> list[HistoryEffects]:
    """After that one event against after none, at average scores, and averaged over the times of the cases after it."""
    panel, parameters, model = fitted.panel, fitted.parameters, fitted.model
    process, n_events = panel.process, len(panel.process.events)
    origin, event, _, _ = np.array(process.transitions).T
    cases = np.sum(per_block(model, panel, fitted.features, workers, lambda x, _: x.observed.sum(axis=0)), axis=0)
    cells = parameters.design[: parameters.offset.size].reshape(*parameters.offset.shape, -1)
    variance = fitted.variance
    if cohort.weight is not None or cohort.cluster is not None:
        influence = pd.DataFrame(fitted.influence(workers)).groupby(cohort.unit).sum().to_numpy()
        variance = influence.T @ influence
    log_ratio, std_error = np.full((2, n_events, n_events), np.nan)
    effects = list(map(HistoryEffects, log_ratio, std_error, np.zeros((n_events, n_events), np.int64)))
    for e in np.flatnonzero(np.isin(origin, process.brings)):
        k, j = event[e], process.brings.index(origin[e])
        effects[k].n_event[j] = round(cases[(event == k) & process.holds(origin, j)].sum())
        (first,) = np.flatnonzero((event == k) & (origin == EVENT_FREE))
        contrast = np.average(cells[:, e] - cells[:, first], axis=0, weights=_cases_per_interval(fitted, k, j))
        if effects[k].n_event[j]:
            effects[k].log_ratio[j] = contrast @ fitted.beta
            effects[k].std_error[j] = np.sqrt(contrast @ variance @ contrast)
    return effects


def _cases_per_interval(fitted: PanelFit, k: int, j: int) -> Array:
    """Of event k in those who were seen to have event j, by when k was seen. Half a case is spread over all."""
    upper, n_intervals = fitted.panel.upper, len(fitted.panel.grid)
    seen = upper[k, np.isfinite(upper[k]) & (upper[j] <= upper[k])]
    return np.bincount(np.maximum(np.ceil(seen).astype(np.intp) - 1, 0), minlength=n_intervals) + 0.5 / n_intervals
