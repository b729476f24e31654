"""The subjects of a study: how they were sampled, and their follow-up for each event."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, dense_rank, take
from ptmess._process.occurrences import Gaps, Occurrences
from ptmess._process.outcomes import EXACT, Events, Outcomes, Rounding
from ptmess._process.process import Process


@dataclass(frozen=True)
class FollowUp:
    """For one event, a value per subject. A missing outcome has `time` NaN and `status` 0.

    An event that recurs has all its `occurrences`. Its time and status are those of the first.

    An event that is seen only at visits has a `left` end: the last time at which it had not happened. If it was seen,
    that was at `time`; otherwise, and for an exact time, the two are equal. Its `time` is then no time of an event.
    """

    time: Array
    status: Array
    entry: Array | None = None
    rounding: Rounding = EXACT
    occurrences: Occurrences | None = None
    left: Array | None = None

    @property
    def end(self) -> Array:
        return self.time if self.occurrences is None else self.occurrences.end

    @property
    def case_times(self) -> Array:
        return self.time[self.status == 1] if self.occurrences is None else self.occurrences.times

    def after(self, time: Array) -> "FollowUp":
        """For an event that recurs, only what comes later than each subject's `time`."""
        if self.occurrences is None:
            return self
        later = self.occurrences.after(time)
        return replace(self, time=later.first_times(), status=(later.count > 0).astype(np.int8), occurrences=later)

    def take(self, rows: Array) -> "FollowUp":
        occurrences = self.occurrences and self.occurrences.take(rows)
        entry, left = take(self.entry, rows), take(self.left, rows)
        return FollowUp(self.time[rows], self.status[rows], entry, self.rounding, occurrences, left)


@dataclass(frozen=True)
class Stack:
    """Rows that are origins: each is one `subject` among the `subjects`, at a `time`."""

    subjects: "Cohort"
    subject: Array
    time: Array

    def take(self, rows: Array) -> "Stack":
        return Stack(self.subjects, self.subject[rows], self.time[rows])

    def rows(self) -> "Cohort":
        """Each origin's subject, on the data's own clock."""
        return self.subjects.take(self.subject).after(self.time)

    def evidence_share(self, cases: Array) -> float:
        """An event that follows k origins is k of the `cases`, but the evidence of one. Scale by sum k / sum k^2."""
        k = np.bincount(self.subject[cases])
        return float(k.sum() / (k @ k)) if k.any() else 1.0


@dataclass(frozen=True)
class Cohort:
    """`weight` has mean 1, and `cluster` and `stratum` count from 0. Each is None if the study has none.

    With `subject`, which counts from 0 too, each row is one (entry, time] of that subject's follow-up.
    `stratum_labels` names the strata. A missing stratum is -1, and a missing `offset` NaN.
    With a `stack`, each row is an origin, from which its follow-up counts. Subjects with a recurrent event may
    have `gaps`, which are on the data's own clock.
    """

    follow_up: Mapping[str, FollowUp]
    weight: Array | None = None
    cluster: Array | None = None
    stratum: Array | None = None
    subject: Array | None = None
    stratum_labels: tuple[str, ...] = ()
    offset: Array | None = None
    stack: Stack | None = None
    gaps: Gaps | None = None

    def __len__(self) -> int:
        return len(next(iter(self.follow_up.values())).time)

    @cached_property
    def events(self) -> Events:
        """Each event taken alone, with the others as censoring."""
        return {name: self._outcomes(x) for name, x in self.follow_up.items()}

    def _outcomes(self, follow_up: FollowUp) -> Outcomes:
        design = self.weight, self.cluster, self.subject
        outcomes = Outcomes(
            follow_up.time, follow_up.status, follow_up.entry, *design, follow_up.rounding, left=follow_up.left
        )
        if self.stack is not None:
            return replace(outcomes, evidence_share=self.stack.evidence_share(follow_up.status == 1))
        # As in R, a subject's rows need a robust variance only under weights, or if it can have several events.
        if self.subject is not None and self.cluster is None and (self.weight is not None or outcomes.recurs):
            return replace(outcomes, cluster=dense_rank(self.subject))
        return outcomes

    @cached_property
    def mass(self) -> Array:
        """The weight, or 1."""
        return np.ones(len(self)) if self.weight is None else self.weight

    @cached_property
    def unit(self) -> Array:
        """Each row's independent unit: its cluster, or else its subject. Folds, bags and influences go by it."""
        if self.cluster is not None:
            return self.cluster
        return np.arange(len(self)) if self.subject is None else self.subject

    @property
    def entry(self) -> Array:
        """Each row's earliest entry, or 0."""
        entries = [np.zeros(len(self)) if x.entry is None else x.entry for x in self.follow_up.values()]
        return np.nan_to_num(np.fmin.reduce(entries))

    @property
    def end(self) -> Array:
        """Each row's latest outcome time, or NaN if it has no outcome."""
        return np.fmax.reduce([x.end for x in self.follow_up.values()])

    @property
    def needs_robust_variance(self) -> bool:
        return self.weight is not None or self.cluster is not None

    @property
    def recurrent(self) -> list[str]:
        return [event for event, x in self.follow_up.items() if x.occurrences is not None]

    @property
    def interval_censored(self) -> list[str]:
        return [event for event, x in self.follow_up.items() if x.left is not None]

    @property
    def exact_events(self) -> Events:
        return {event: x for event, x in self.events.items() if self.follow_up[event].left is None}

    def as_seen(self, process: Process) -> "Cohort":
        """Only for counts: each event at the visit that found it, or else absent while a rival is followed."""
        follow_up = dict(self.follow_up)
        for event in self.interval_censored:
            own = follow_up[event]
            end = np.fmax.reduce([self.follow_up[x].time for x in (event, *process.rivals(event))])
            time = np.where((own.status == 1) | np.isnan(own.time), own.time, end)
            follow_up[event] = replace(own, time=time, left=None)
        return replace(self, follow_up=follow_up)

    def after(self, time: Array) -> "Cohort":
        """With each recurrent event standing for the next one after each subject's `time`."""
        return replace(self, follow_up={event: x.after(time) for event, x in self.follow_up.items()})

    @property
    def has_delayed_entry(self) -> bool:
        return any(x.entry is not None for x in self.follow_up.values())

    def take(self, rows: Array) -> "Cohort":
        follow_up = {name: x.take(rows) for name, x in self.follow_up.items()}
        cluster, subject = (None if x is None else dense_rank(x[rows]) for x in (self.cluster, self.subject))
        weight, stratum, offset = (take(values, rows) for values in (self.weight, self.stratum, self.offset))
        stack = self.stack and self.stack.take(rows)
        return Cohort(
            follow_up,
            weight,
            cluster,
            stratum,
            subject,
            self.stratum_labels,
            offset,
            stack,
            self.gaps and self.gaps.take(rows),
        )
