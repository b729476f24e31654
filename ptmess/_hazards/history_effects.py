"""How much each earlier event raises one event's hazard (formula 8), and so which of them its model must know of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ptmess._arrays import Array, dense_rank
from ptmess._hazards.exposure import Exposure
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood, robust_variance
from ptmess._inference.newton import maximise
from ptmess._learners.likelihood import newton_step
from ptmess._process.stays import Stays
from ptmess._workers import Workers

# A prior spread that moves no estimate that the data support, and still keeps the others finite.
_VAGUE = 10.0
# An earlier event whose unknown stretches hold over this share of the cases must earn its place by a clear effect.
_AFFORDABLE_LOSS, _CLEAR_EFFECT = 0.1, 3.0


@dataclass(frozen=True)
class HistoryEffects:
    """Per earlier event: the log hazard ratio (NaN without cases both before and after it), and the cases after it."""

    log_ratio: Array
    std_error: Array
    n_event: Array


def _cases(stays: Stays, k: int) -> Stays:
    """Two events on one day are a transition of their own: the data do not show their order."""
    return stays.take((stays.event == k) & (stays.stop > stays.start))


def cases_after(stays: Stays, k: int) -> Array:
    """Shape (cases of event k, events): which events had come first."""
    return stays.process.holds(_cases(stays, k).state[:, None], np.arange(len(stays.process.events)))


def _fit_history_effects(exposure: Exposure, k: int, scores: Array) -> HistoryEffects:
    """Formula 8: a Cox model on the `scores` (scores, rows) and an indicator of each earlier event.

    Time in which an earlier event is unknown is a stratum with slopes of its own, and so says nothing of that event.
    """
    process, events = exposure.stays.process, np.arange(len(exposure.stays.process.events))
    is_after, is_unknown = (
        cases_after(exposure.stays, k),
        process.holds(_cases(exposure.stays, k).unknown[:, None], events),
    )
    log_ratio, std_error = np.full((2, len(events)), np.nan)
    effects = HistoryEffects(log_ratio, std_error, is_after.sum(axis=0))
    if not is_after.any():
        return effects

    stays = exposure.at_risk_of(k)
    day_end = np.where(stays.state > 0, exposure.grid.tick(stays.arrival), 0)
    stays = replace(stays, start=np.clip(day_end, stays.start, stays.stop))
    earlier = np.flatnonzero(process.holds(np.bitwise_or.reduce(stays.state, initial=0), events))
    unknown, own = stays.unknown & np.bitwise_or.reduce(stays.state, initial=0), scores[:, stays.row].T
    columns = [process.holds(stays.state[:, None], earlier), own]
    if unknown.any():
        columns.append(own * (unknown > 0)[:, None])
    sets, _ = exposure.risk_sets(stays, k).by_stratum(dense_rank(unknown) if unknown.any() else None)
    x = np.hstack(columns, dtype=float)
    data, zeros = CoxData(sets, sets.status, x), np.zeros(x.shape[1])
    evaluate = partial(PartialLikelihood, data)
    fit = maximise(evaluate, evaluate(zeros), zeros, zeros + _VAGUE**-2, 1e-3, partial(newton_step, data))
    is_robust = stays.cohort.cluster is not None or (stays.weight != 1).any()
    variance = robust_variance(fit, stays.unit) if is_robust else fit.variance

    is_estimable = (is_after.any(axis=0) & (~is_after & ~is_unknown).any(axis=0))[earlier]
    log_ratio[earlier[is_estimable]] = fit.beta[: len(earlier)][is_estimable]
    std_error[earlier[is_estimable]] = np.sqrt(np.diag(variance))[: len(earlier)][is_estimable]
    return effects


def find_parents(
    exposure: Exposure, scores: Callable[[int], Array], workers: Workers
) -> tuple[list[int], list[HistoryEffects]]:
    """Per event, the set of the events that bear on it, and their effects given its `scores`."""
    events = range(len(exposure.stays.process.events))
    effects = workers.for_rows(len(exposure.stays)).map(
        lambda k: _fit_history_effects(exposure, k, scores(k)), events, "History"
    )
    stays = exposure.as_modelled().stays
    return [_choose_parents(stays, k, effects[k]) for k in events], effects


def _choose_parents(stays: Stays, k: int, effects: HistoryEffects) -> int:
    """A parent has a price: the coefficients of event k ignore the time in which it is unknown.

    The events that it rules out are always among them, as their incidence needs its hazard before they happen.
    """
    process, seen = stays.process, int(np.bitwise_or.reduce(stays.state, initial=0))
    parents = seen & process.state_of(process.terminal.get(process.events[k], []))
    unknown = stays.unknown[stays.event == k]
    evidence = np.nan_to_num(np.abs(effects.log_ratio) / effects.std_error)
    for j in np.argsort(-evidence, kind="stable").tolist():
        n_lost = np.count_nonzero(unknown & (parents | process.bits[j])) - np.count_nonzero(unknown & parents)
        if evidence[j] > _CLEAR_EFFECT or n_lost <= _AFFORDABLE_LOSS * len(unknown):
            parents |= seen & process.bits[j]
    return parents
