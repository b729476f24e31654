"""How much each earlier event raises another's hazard, in a model fitted to a panel."""

import numpy as np

from ptmess._hazards.history_effects import HistoryEffects
from ptmess._hazards.panel.fitting import PanelFit
from ptmess._process.cohort import Cohort
from ptmess._process.process import EVENT_FREE
from ptmess._workers import Workers


def panel_history_effects(fitted: PanelFit, cohort: Cohort, workers: Workers) -> list[HistoryEffects]:
    """After that one event against after none, at average scores, averaged over the cases known to be after it."""
    panel, parameters = fitted.panel, fitted.parameters
    process, n_events = panel.process, len(panel.process.events)
    origin, event, _, _ = np.array(process.transitions).T
    cells = parameters.design[: parameters.offset.size].reshape(*parameters.offset.shape, -1)
    root = fitted.error_root(cohort, workers)
    log_ratio, std_error = np.full((2, n_events, n_events), np.nan)
    effects = list(map(HistoryEffects, log_ratio, std_error, np.zeros((n_events, n_events), np.int64)))
    for e in np.flatnonzero(np.isin(origin, process.brings)):
        k, j = event[e], process.brings.index(origin[e])
        seen = panel.upper[k, np.isfinite(panel.upper[k]) & (panel.upper[j] <= panel.lower[k])]
        effects[k].n_event[j] = len(seen)
        cases = np.bincount(np.ceil(seen).astype(np.intp).clip(1) - 1, minlength=len(cells))
        (first,) = np.flatnonzero((event == k) & (origin == EVENT_FREE))
        if len(seen):
            contrast = np.average(cells[:, e] - cells[:, first], axis=0, weights=cases)
            effects[k].log_ratio[j] = contrast @ fitted.beta
            effects[k].std_error[j] = np.linalg.norm(contrast @ root)
    return effects
