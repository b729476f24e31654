"""Checks on Surv(entry, time, status)."""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._process.outcomes import Outcomes

# The next interval starts at the last one's end, or a day later on a scale of days, weeks, months or years.
_GAPS = (0, 1, 1 / 7, 12 / 365.25, 1 / 365.25)
# A coincidence this rare is not put down to chance.
_RARE = 1e-5


def check_intervals(surv: Surv, outcomes: Outcomes, frame: Frame) -> None:
    sets = outcomes.risk_sets
    empty = outcomes.known & (sets.exit <= sets.enter)
    if empty.any():
        raise PtmessError(
            f"The time {surv.time} is not after the entry {surv.entry} in {frame.where(empty, outcomes.time)}. "
            "The order is Surv(entry, time, status). Mend these rows, or leave them out."
        )


def continuing_rows(outcomes: Outcomes) -> Array:
    """The rows that start where another ends, if there are more than chance gives."""
    sets = outcomes.risk_sets
    for gap in _GAPS:
        resumes = _positions_after(sets.times, gap)[sets.exit]
        rows = np.union1d(_continuing_a_neighbour(outcomes, resumes), _continuing_any_row(outcomes, resumes))
        if len(rows):
            break
    return rows


def rows_in_turn(outcomes: Outcomes) -> Array:
    """The later rows of each cluster, if none starts before the last has stopped, and chance does not explain it."""
    assert outcomes.cluster is not None
    sets, order = outcomes.risk_sets, np.flatnonzero(outcomes.known)
    order = order[np.lexsort((sets.enter[order], outcomes.cluster[order]))]
    neighbours = np.diff(outcomes.cluster[order]) == 0
    earlier, later = order[:-1][neighbours], order[1:][neighbours]
    if not len(later) or (sets.enter[later] < sets.exit[earlier]).any():
        return later[:0]
    # Two rows drawn at random are apart if either stops before the other starts.
    chance = 2 * np.searchsorted(np.sort(sets.exit[order]), sets.enter[order], side="right").mean() / len(order)
    n_late = np.count_nonzero(sets.enter[order] > sets.enter[order].min())
    return later if len(later) == n_late or chance ** len(later) < _RARE else later[:0]


def refuse_continuing(rows: Array, frame: Frame) -> None:
    if len(rows):
        where = frame.where(np.isin(np.arange(len(frame)), rows))
        raise PtmessError(
            f"Several intervals per subject are not supported without id=: {where} carry on from another row. "
            "If they are one subject's, name the subject's column in id=. To predict from what happens later, make it "
            "an event, and use landmark=."
        )


def _positions_after(times: Array, gap: float) -> Array:
    """For each time, the position of the one that is `gap` later; len(times) if there is none."""
    # Generous enough for times that were saved with a few decimals.
    tolerance = gap * (1e-6 if gap == 1 else 0.05)
    found = np.searchsorted(times, times + gap - tolerance)
    return np.where(np.append(times, np.inf)[found] <= times + gap + tolerance, found, len(times))


def _continuing_a_neighbour(outcomes: Outcomes, resumes: Array) -> Array:
    """The rows that start where the row above, or the last of their cluster, resumes; none if chance explains them."""
    sets, order = outcomes.risk_sets, np.flatnonzero(outcomes.known)
    if outcomes.cluster is not None:
        order = order[np.lexsort((sets.enter[order], outcomes.cluster[order]))]
    neighbours = np.ones(len(order) - 1, bool) if outcomes.cluster is None else np.diff(outcomes.cluster[order]) == 0
    continues = neighbours & (sets.enter[order[1:]] == resumes[order[:-1]])
    count = continues.sum()
    chance = np.bincount(sets.enter[order], minlength=len(sets.times) + 1)[resumes[order]].sum() / len(order)
    beyond_chance = count > max(3 * chance + 6, 0.02 * neighbours.sum())
    if outcomes.cluster is not None and count == neighbours.sum():
        # One pair of relatives may meet by accident, but not if nobody else enters late.
        n_late = np.count_nonzero(sets.enter[order] > sets.enter[order].min())
        beyond_chance = count == n_late or (count > 2 and (chance / len(order)) ** count < _RARE)
    return order[1:][continues & beyond_chance]


def _continuing_any_row(outcomes: Outcomes, resumes: Array) -> Array:
    """The late entrants, if each has a row that resumes at its entry, though the times next to it seldom would."""
    sets = outcomes.risk_sets
    late = np.flatnonzero(outcomes.known & (sets.enter > sets.enter[outcomes.known].min()))
    at, n_entering = np.unique(sets.enter[late], return_counts=True)
    n_resuming = np.bincount(resumes[outcomes.known], minlength=len(sets.times) + 1)
    if not len(late) or (n_resuming[at] < n_entering).any():
        return late[:0]
    step = np.diff(sets.times[1:]).min()
    beside = sets.position(sets.times[at] + 1.5 * step)
    n_ending = sets.at_exit(outcomes.known)
    chance = (np.sum((beside > at) & (n_ending[beside] >= n_entering)) + 1) / (len(at) + 2)
    return late if chance ** len(at) < _RARE else late[:0]
