"""Checks on Surv(entry, time, status)."""

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._input.frame import Frame
from ptmess._survival.outcomes import Outcomes


def check_intervals(surv: Surv, outcomes: Outcomes, frame: Frame) -> None:
    sets = outcomes.risk_sets
    empty = outcomes.known & (sets.exit <= sets.enter)
    if empty.any():
        raise PtmessError(
            f"The time {surv.time} is not after the entry {surv.entry} in {frame.where(empty, outcomes.time)}. "
            "The order is Surv(entry, time, status). Mend these rows, or leave them out."
        )
    continuations = np.union1d(_continuing_a_neighbour(outcomes), _continuing_any_row(outcomes))
    if len(continuations):
        where = frame.where(np.isin(np.arange(len(frame)), continuations))
        raise PtmessError(
            f"Several intervals per subject are not supported: {where} start where another row ends. "
            "Give one row per subject, with the covariates known at entry."
        )


def _continuing_a_neighbour(outcomes: Outcomes) -> Array:
    """The rows that start where the row above, or the last of their cluster, ended; none if chance explains them."""
    sets, order = outcomes.risk_sets, np.flatnonzero(outcomes.known)
    if outcomes.cluster is not None:
        order = order[np.lexsort((sets.enter[order], outcomes.cluster[order]))]
    neighbours = np.ones(len(order) - 1, bool) if outcomes.cluster is None else np.diff(outcomes.cluster[order]) == 0
    continues = neighbours & (sets.enter[order[1:]] == sets.exit[order[:-1]])
    chance = np.bincount(sets.enter[order], minlength=len(sets.times))[sets.exit[order]].sum() / len(order)
    always = outcomes.cluster is not None and continues.sum() == neighbours.sum()
    return order[1:][continues & (always or continues.sum() > max(3 * chance + 3, 0.02 * neighbours.sum()))]


def _continuing_any_row(outcomes: Outcomes) -> Array:
    """The late entrants, if each has a row that ends at its entry, though the times next to it seldom would."""
    sets = outcomes.risk_sets
    late = np.flatnonzero(sets.enter > 1)
    at, n_entering = np.unique(sets.enter[late], return_counts=True)
    n_ending = sets.at_exit(outcomes.known)
    if not len(late) or (n_ending[at] < n_entering).any():
        return late[:0]
    step = np.diff(sets.times[1:]).min()
    beside = sets.position(sets.times[at] + 1.5 * step)
    chance = (np.sum((beside > at) & (n_ending[beside] >= n_entering)) + 1) / (len(at) + 2)
    return late if chance ** len(at) < 1e-5 else late[:0]
