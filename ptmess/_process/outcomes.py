"""Time at risk in one state, and how it ended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, dense_rank, take
from ptmess._process.risk_sets import RiskSets, merge_ties


class Rounding(NamedTuple):
    """How far a column's times may lie from another's on the same day: a fixed amount, and a share of the time."""

    absolute: float = 0.0
    relative: float = 0.0


EXACT = Rounding()


@dataclass(frozen=True)
class Outcomes:
    """One value per subject, or per stay, in each array: a view of a `Cohort` or its `Stays`.

    `time` is NaN where the outcome is missing. `status` is 0 for censored or missing, 1 for the event, and 2 or
    more for a competing event. `weight` has mean 1, and `cluster` counts from 0. `subject` is given where several
    rows may be one subject's. `evidence_share` is below 1 where several rows end with the same event.
    With `left`, the event is seen only at visits: a case had it after `left`, and by `time`.
    """

    time: Array
    status: Array
    entry: Array | None = None
    weight: Array | None = None
    cluster: Array | None = None
    subject: Array | None = None
    rounding: Rounding = EXACT
    evidence_share: float = 1.0
    left: Array | None = None

    @cached_property
    def known(self) -> Array:
        return ~np.isnan(self.time)

    @cached_property
    def mass(self) -> Array:
        """The weight, or 1; and 0 for a missing outcome."""
        return self.known * (1.0 if self.weight is None else self.weight)

    @cached_property
    def by_time(self) -> Array:
        """The rows in order of time."""
        return np.argsort(self.time, kind="stable")

    @property
    def duration(self) -> Array:
        return self.time if self.entry is None else self.time - self.entry

    @cached_property
    def median_duration(self) -> float:
        return float(np.nanmedian(self.duration)) if self.known.any() else np.nan

    @property
    def n_subjects(self) -> int:
        return int(self.known.sum()) if self.subject is None else len(np.unique(self.subject[self.known]))

    @property
    def recurs(self) -> bool:
        """Whether some subject has the event twice."""
        return self.subject is not None and bool(np.bincount(self.subject, self.status == 1).max(initial=0) > 1)

    @cached_property
    def evidence_weight(self) -> Array:
        """`mass`, scaled so that a likelihood shows the evidence that unequal weights or repeats really carry."""
        return self.mass * self.evidence_share * (1 if self.weight is None else self.risk_sets.information_scale())

    @property
    def needs_robust_variance(self) -> bool:
        return self.weight is not None or self.cluster is not None

    @cached_property
    def risk_sets(self) -> "RiskSets":
        n = len(self.time)
        times, positions = merge_ties(self.time if self.entry is None else np.concatenate([self.time, self.entry]))
        enter = np.zeros(n, np.intp) if self.entry is None else positions[n:]
        return RiskSets(times, enter, positions[:n], self.status, self.mass)

    def take(self, rows: Array) -> "Outcomes":
        entry, weight, cluster = (take(x, rows) for x in (self.entry, self.weight, self.cluster))
        cluster = None if cluster is None else dense_rank(cluster)
        design = weight, cluster, take(self.subject, rows)
        left = take(self.left, rows)
        return Outcomes(self.time[rows], self.status[rows], entry, *design, self.rounding, self.evidence_share, left)

    def with_ties_merged(self) -> "Outcomes":
        sets = self.risk_sets
        time, entry = (np.where(self.known, sets.times[at], np.nan) for at in (sets.exit, sets.enter))
        return replace(self, time=time, entry=None if self.entry is None else entry)

    @property
    def is_at_time_zero(self) -> Array:
        """The cases that were there from the start, such as disease before entry."""
        return (self.status == 1) & (self.time == 0)

    def after_time_zero(self) -> "Outcomes":
        """With the cases at time 0 missing: to tell them from the rest is diagnosis, not prognosis."""
        if not (is_prevalent := self.is_at_time_zero).any():
            return self
        return replace(self, time=np.where(is_prevalent, np.nan, self.time), status=self.status * ~is_prevalent)

    def without_lone_events(self) -> "Outcomes":
        """Events in thin risk sets become censorings, so that follow-up in effect starts once enough have entered."""
        if self.entry is None:
            return self
        is_lone = (self.status > 0) & self.risk_sets.is_thin[self.risk_sets.exit]
        return replace(self, status=self.status * ~is_lone) if is_lone.any() else self

    def per_unit(self, values: Array) -> Array:
        """Sum the subjects' values within clusters, the independent units."""
        return values if self.cluster is None else np.bincount(self.cluster, values)


Events = dict[str, Outcomes]
