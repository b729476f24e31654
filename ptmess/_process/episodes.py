"""Follow-up as stays in states."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, take
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import EVENT_FREE, Process
from ptmess._process.risk_sets import RiskSets, merge_ties
from ptmess._process.time_scales import is_later
from ptmess._process.timeline import make_timeline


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

    def take(self, rows: Array) -> "Episodes":
        return Episodes(self.cohort, *(x[rows] for x in self._columns()))

    def _columns(self) -> tuple[Array, ...]:
        return self.subject, self.start, self.stop, self.origin, self.target

    def with_ties_merged(self) -> "Episodes":
        times, positions = merge_ties(np.concatenate([self.start, self.stop]))
        start, stop = np.split(times[positions], 2)
        return replace(self, start=start, stop=stop).take(stop > start)

    def from_landmark(self, landmark: float, state: int | None = None) -> "Episodes":
        """The later stays of those at risk at the landmark, in any state or in the one given.

        A first stay takes each from event-free to its state at the landmark, so that a curve starts from their shares.
        Those who enter later, still event-free, were so at the landmark too, and join when they enter.
        """
        later = self.take(is_later(self.stop, np.array(landmark)))
        in_time = later.take(np.argsort(later.start, kind="stable"))
        first = in_time.take(np.unique(in_time.subject, return_index=True)[1])
        first = first.take(~is_later(first.start, np.array(landmark)) | (first.origin == EVENT_FREE))
        if state is not None:
            first = first.take(first.origin == state)
        later = later.take(np.isin(later.subject, first.subject))
        later = replace(later, start=np.where(is_later(later.start, np.array(landmark)), later.start, landmark))
        present = first.take(~is_later(first.start, np.array(landmark)))
        lead_in = np.broadcast_arrays(present.subject, -np.inf, landmark, EVENT_FREE, present.origin)
        return Episodes(self.cohort, *map(np.concatenate, zip(lead_in, later._columns(), strict=True)))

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


def make_episodes(cohort: Cohort, process: Process) -> Episodes:
    """Events on one day make one jump. A subject is censored once any event that could come next is not followed."""
    timeline = make_timeline(cohort, process)
    time, happened = timeline.time, timeline.happened
    bits, closed_by = np.array(process.brings)[:, None], np.array(process.closed_by)[:, None]
    if (timeline.weight != 1).any():
        cohort = replace(cohort, weight=timeline.weight.max(axis=0))

    subject, state = np.arange(len(cohort)), np.zeros(len(cohort), np.int64)
    start = timeline.entry.max(axis=0)
    stays = []
    while len(subject):
        is_open = (state & closed_by) == 0
        stop = np.where(is_open, time[:, subject], np.inf).min(axis=0)
        jump = np.bitwise_or.reduce(bits * (is_open & happened[:, subject] & (time[:, subject] == stop)))
        is_stay = np.isfinite(stop) & (stop > start)
        stays.append([x[is_stay] for x in (subject, start, stop, state, state | jump)])
        goes_on = jump > 0
        subject, start, state = subject[goes_on], np.maximum(start, stop)[goes_on], (state | jump)[goes_on]
    return Episodes(cohort, *map(np.concatenate, zip(*stays, strict=True)))
