"""One event's outcomes beside the predictions for them: what every measure of accuracy starts from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.time_scales import is_later
from ptmess._validation.censoring import CensoringModel, Periods
from ptmess._validation.horizon import ROUNDING, Horizon
from ptmess._validation.states import Paths, StateHorizon


def without_rounding(predicted: Array) -> Array:
    """Predictions that differ only by rounding are made equal, so that they rank as ties."""
    distinct, position = np.unique(predicted, return_inverse=True)
    is_same = np.diff(distinct, prepend=-np.inf) <= ROUNDING * distinct
    return distinct[~is_same][np.cumsum(~is_same) - 1][position]


@dataclass(frozen=True)
class ScoredEvent:
    """`rows` marks the subjects scored, among the study's. `outcomes` and `incidence` (rows, times) hold only those.

    The `times` ascend. From a landmark, `outcomes.entry` is that landmark; `is_staggered` if it differs between rows.
    Without a model in `censoring`, the weights are those of Kaplan-Meier. From a landmark, `from_start` has the
    outcomes of all the study's subjects from their own entry; with `is_weighted_from_start`, the weights in `outcomes`
    allow for censoring before the landmark. `earlier` has the times of the events that can come first, for all the
    study's subjects; with `paths`, the weights allow for them.
    """

    rows: Array
    outcomes: Outcomes
    times: Array
    incidence: Array
    is_staggered: bool = False
    censoring: CensoringModel | None = None
    from_start: Outcomes | None = None
    is_weighted_from_start: bool = False
    earlier: dict[str, Array] = field(default_factory=dict)
    paths: Paths | None = None

    @property
    def is_censoring_modelled(self) -> bool:
        return self.censoring is not None or self.paths is not None or self.is_weighted_from_start

    def horizon(self, time: float) -> Horizon:
        if self.paths is not None:
            return StateHorizon(self.outcomes, time, self.paths)
        return Horizon(self.outcomes, time, self._periods, is_staggered=self.is_staggered)

    @cached_property
    def _periods(self) -> Periods | None:
        if self.censoring is None:
            return None
        outcomes = self.outcomes if self.is_staggered else self.outcomes.without_lone_events()
        return self.censoring.periods(outcomes, is_staggered=self.is_staggered)

    def has_started(self, time: float) -> Array:
        """Per subject scored, whether there is anything to predict by this time."""
        if self.is_staggered and self.outcomes.entry is not None:
            return is_later(np.array(time), self.outcomes.entry)
        return np.ones(len(self.incidence), bool)

    def predicted(self, column: int) -> Array:
        return np.where(self.has_started(self.times[column]), without_rounding(self.incidence[:, column]), 0.0)

    def among(self, subjects: Array) -> "ScoredEvent":
        """Only those that are marked among the study's."""
        kept = subjects[self.rows]
        outcomes, incidence = self.outcomes.take(kept), self.incidence[kept]
        censoring = self.censoring and self.censoring.take(kept)
        rows, paths = self.rows & subjects, self.paths and self.paths.among(kept)
        return replace(self, rows=rows, outcomes=outcomes, incidence=incidence, censoring=censoring, paths=paths)

    def ranking(self) -> tuple[float, Outcomes, Array]:
        """For C without a risk score: the last time with predictions, the outcomes up to it, and a risk score.

        The score is the constant hazard that gives the predicted incidence. With one landmark it ranks as the
        incidence does, and with several it does not favour those who have longer to go.
        """
        complete = [k for k in range(len(self.times)) if not np.isnan(self.predicted(k)).any()]
        column = complete[-1] if complete else len(self.times) - 1
        time, outcomes = self.times[column], self.outcomes
        entry = np.zeros(len(outcomes.time)) if outcomes.entry is None else outcomes.entry
        counts = is_later(time, entry) & bool(complete)
        to_go = time - entry if self.is_staggered else 1
        with np.errstate(divide="ignore"):
            hazard = -np.log1p(-self.predicted(column).clip(0, 1)) / np.where(counts, to_go, 1)
        status = counts & (outcomes.status == 1) & ~is_later(outcomes.time, time)
        return float(time), replace(outcomes, status=status.astype(np.int8)), np.where(counts, hazard, 0.0)


def observed_from(outcomes: Outcomes) -> float:
    """Where the observed curves start: once enough have entered for an event to count."""
    sets = outcomes.risk_sets
    return float(sets.times[np.argmax((sets.n_risk > 0) & ~sets.is_thin) - 1])


def event_free_at(start: float | None, outcomes: Outcomes, events: Events) -> Outcomes:
    """If events would count before the start: the follow-up after it, of those who have had none by then."""
    if start is None or outcomes.entry is None or start <= observed_from(outcomes):
        return outcomes
    has_had = np.any([(x.status == 1) & (x.time <= start) for x in events.values()], axis=0)
    if not has_had.any():
        return outcomes
    kept = ~has_had & is_later(outcomes.time, np.array(start))
    time, entry = (np.where(kept, x, np.nan) for x in (outcomes.time, np.maximum(outcomes.entry, start)))
    return replace(outcomes, time=time, status=outcomes.status * kept, entry=entry)


def from_origin(outcomes: Outcomes, times: Array, incidence: Array) -> ScoredEvent:
    """Everyone whose outcome is known. The times may come in any order."""
    rows = outcomes.known
    distinct, columns = np.unique(times, return_index=True)
    return ScoredEvent(rows, outcomes if rows.all() else outcomes.take(rows), distinct, incidence[rows][:, columns])


def from_landmark(outcomes: Outcomes, times: Array, incidence: Array, landmark: Array, is_open: Array) -> ScoredEvent:
    """Those under observation and at risk just after the landmark."""
    rows = is_open & is_later(outcomes.time, landmark)
    if outcomes.entry is not None:
        rows &= ~is_later(outcomes.entry, landmark)
    at_risk = replace(outcomes, time=np.where(rows, outcomes.time, np.nan), entry=landmark)
    is_staggered = len(np.unique(landmark[rows])) > 1
    return replace(from_origin(at_risk, times, incidence), is_staggered=is_staggered, from_start=outcomes)


def with_stand_ins(scored: ScoredEvent, unpredicted: Array, state: Array) -> ScoredEvent:
    """Leave out the `unpredicted`, and pass their weight to others in their `state` who ended alike and as early.

    They are mostly those who died before their next visit, so that to drop them would lower the observed risk.
    """
    outcomes, missing, state = scored.outcomes, unpredicted[scored.rows], state[scored.rows]
    # Stand-ins from between the same two times leave the share with the event at each time as it was.
    period, weight = np.searchsorted(scored.times, outcomes.time), outcomes.mass.copy()
    for own_state, status, own_period in np.unique(np.column_stack([state, outcomes.status, period])[missing], axis=0):
        alike = (state == own_state) & (outcomes.status == status) & (period >= own_period)
        gone, others = alike & missing & (period == own_period), np.flatnonzero(alike & ~missing)
        if not len(others):
            continue
        others = others[period[others] == period[others].min()]
        n_as_early = np.sum(outcomes.time[others] <= outcomes.time[gone].max())
        stand_ins = others[np.argsort(outcomes.time[others], kind="stable")[: max(n_as_early, gone.sum())]]
        weight[stand_ins] += outcomes.mass[stand_ins] * outcomes.mass[gone].sum() / outcomes.mass[stand_ins].sum()
    return replace(scored, outcomes=replace(outcomes, weight=weight)).among(~unpredicted)
