"""Follow-up as stays in states."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, take
from ptmess._history.cohort import Cohort
from ptmess._history.competing import with_rivals
from ptmess._history.outcomes import Outcomes
from ptmess._history.risk_sets import RiskSets, merge_ties
from ptmess._history.states import StateSpace


@dataclass(frozen=True)
class Episodes:
    """A row per stay: `subject` is in the state `origin` during (start, stop], and in `target` after it.

    A stay that ends in censoring has its origin as its target. A start of -inf means from before time 0.
    """

    cohort: Cohort
    subject: Array
    start: Array
    stop: Array
    origin: Array
    target: Array

    def outcomes(self, origin: int, target: int, stratum: int | None = None) -> Outcomes:
        """A row per stay in `origin`, with status 1 for a move to `target` and 2 for any other."""
        rows = self.origin == origin
        if stratum is not None and self.cohort.stratum is not None:
            rows &= self.cohort.stratum[self.subject] == stratum
        subject, start, reached = self.subject[rows], self.start[rows], self.target[rows]
        status = np.select([reached == target, reached != origin], [1, 2])
        entry = start if np.isfinite(start).any() else None
        design = (take(x, subject) for x in (self.cohort.weight, self.cohort.cluster))
        return Outcomes(self.stop[rows], status, entry, *design)

    def risk_sets(self, origin: int, target: int, stratum: int | None = None) -> RiskSets:
        return self.outcomes(origin, target, stratum).risk_sets


def make_episodes(cohort: Cohort, space: StateSpace) -> Episodes:
    """Events on one day make one jump. A subject is censored once any event that could come next is not followed."""
    follow_up = [cohort.follow_up[event] for event in space.events]
    last_seen = [with_rivals(event, cohort.events, space).time for event in space.events]
    distinct, positions = merge_ties(np.concatenate(last_seen))
    time = distinct[positions].reshape(len(follow_up), -1)
    happened = np.array([x.status == 1 for x in follow_up])
    bits, closed_by = 1 << np.arange(len(follow_up))[:, None], np.array(space.closed_by)[:, None]

    subject, state = np.arange(len(cohort)), np.zeros(len(cohort), np.int64)
    start = np.max([np.full(len(cohort), -np.inf), *(x.entry for x in follow_up if x.entry is not None)], axis=0)
    stays = []
    while len(subject):
        is_open = (state & closed_by) == 0
        stop = np.where(is_open, time[:, subject], np.inf).min(axis=0)
        jump = (bits * (is_open & happened[:, subject] & (time[:, subject] == stop))).sum(axis=0)
        is_stay = np.isfinite(stop) & (stop > start)
        stays.append([x[is_stay] for x in (subject, start, stop, state, state | jump)])
        goes_on = is_stay & (jump > 0)
        subject, start, state = subject[goes_on], stop[goes_on], (state | jump)[goes_on]
    return Episodes(cohort, *map(np.concatenate, zip(*stays, strict=True)))
