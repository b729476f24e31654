"""What turns a learner's scores into probabilities: every kind of them is a sum over states."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.counts import expected_counts
from ptmess._hazards.cox import LinearFeatures
from ptmess._hazards.features import ScoreFeatures
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.likelihood import state_chances
from ptmess._hazards.recalibration import with_new_baseline
from ptmess._inference.groups import rows_by_code
from ptmess._learners.sampling import Sampling
from ptmess._process.origins import UNKNOWN, Origin
from ptmess._process.process import Process
from ptmess._process.stays import Stays
from ptmess._process.time_scales import is_later, known_from
from ptmess._workers import Workers

EVENT_TYPES = ("incidence", "survival", "rmst")
STATE_TYPES = ("state", "state-time")
CURVE_TYPES = (*EVENT_TYPES, *STATE_TYPES)


class Probabilities(Protocol):
    """`Hazards`, or what stands for them in a model from a file of format 1."""

    @property
    def knots(self) -> Array:
        """The times between which all curves are linear. None moves after the last."""

    @property
    def first_origin(self) -> float | None:
        """For a model of repeated measurements, whose knots move with a prediction's origin: where they start."""

    @property
    def known_from(self) -> float:
        """Before this time too few had entered for anything to be known."""

    @property
    def jumps(self) -> Array:
        """The knots at which a curve may jump."""

    def features(self, covariates: Covariates, risk: Array) -> Array:
        """Shape (features, rows), from the learner's scores (events, rows)."""

    def whole(self, request: str) -> HazardModel:
        """The model that holds all states. If there is none, the error names the `request`."""

    def predict(
        self, features: Array, kind: str, times: Array, workers: Workers, origin: Origin | None = None
    ) -> Array:
        """Shape (rows, events or states, times); NaN where the data cannot tell."""


@dataclass(frozen=True)
class Hazards:
    """One model for all events; or, past the limit on states, one for each event with its rivals.

    Without covariates, `made_from` is None. A stratified Cox model has such `models` for each of its `strata` too, and
    those of all rows serve a subject whose stratum is missing, or starts in a state that nobody in it has left.
    Each recurrent event has one of the `rates`, and stands in the process for its next occurrence.
    """

    process: Process
    models: tuple[HazardModel, ...]
    made_from: ScoreFeatures | LinearFeatures | None
    strata: tuple[tuple[HazardModel, ...], ...] = ()
    rates: tuple[HazardModel, ...] = ()

    @property
    def knots(self) -> Array:
        return np.unique(np.concatenate([x.edges for models in (self.models, *self.strata) for x in models]))

    @property
    def known_from(self) -> float:
        return known_from(*self.knots[[0, -1]])

    @property
    def jumps(self) -> Array:
        models = [x for each in (self.models, *self.strata) for x in each]
        return np.unique(np.concatenate([x.edges[1:][x.grid.is_instant] for x in models]))

    @property
    def first_origin(self) -> float | None:
        return self.models[0].first_origin

    def features(self, covariates: Covariates, risk: Array, held_out: Sampling | None = None) -> Array:
        return risk[:0] if self.made_from is None else self.made_from.apply(covariates, risk, held_out)

    def whole(self, request: str) -> HazardModel:
        self.process.require_within_limit(request)
        return self.models[0]

    def with_strata(self, stays: list[Stays], features: Array, workers: Workers, *, efron: bool = True) -> "Hazards":
        """With baselines for each stratum, from the `stays` of each model. A stratum without rows takes the pooled."""
        if not (isinstance(self.made_from, LinearFeatures) and self.made_from.is_stratified):
            return self
        codes, per_model = features[-1].astype(np.intp), []
        for model, own in zip(self.models, stays, strict=True):
            parts = (own.take(rows) for rows in rows_by_code(codes[own.row] + 1, codes.max() + 2)[1:])
            refit = partial(with_new_baseline, is_plain=True, efron=efron, fills_gaps=False)
            per_model.append([refit(model, x, features, workers) if len(x) else model for x in parts])
        return replace(self, strata=tuple(zip(*per_model, strict=True)))

    def predict(
        self, features: Array, kind: str, times: Array, workers: Workers, origin: Origin | None = None
    ) -> Array:
        if origin is not None or kind in STATE_TYPES:
            self.whole(f"type={kind!r}" if origin is None else "A landmark")
        origin = origin or Origin.at_start(features.shape[1])
        if origin.seen is not None:
            return self._from_uncertain_state(features, kind, times, workers, origin)
        if kind == "count":
            return np.stack(
                [expected_counts(x, self.models[0], features, times, workers, origin) for x in self.rates], 1
            )
        n_outputs = len(self.process.states if kind in STATE_TYPES else self.process.events)
        if not self.strata and len(self.models) == 1:
            return _predict(self.models[0], self.process.events, features, kind, times, workers, origin)
        result = np.empty((features.shape[1], n_outputs, len(times)))
        codes = features[-1].astype(np.intp) if self.strata else np.full(len(result), -1)
        for code, models in enumerate(self.strata if origin.state.any() else ()):
            codes[(codes == code) & (origin.state > 0) & ~np.isin(origin.state, models[0].states_left)] = -1
        for code in np.unique(codes):
            rows = np.flatnonzero(codes == code)
            for model in self.strata[code] if 0 <= code < len(self.strata) else self.models:
                events = tuple(x for x in self.process.events if self.process.leader(x) == model.process.events[0])
                outputs = range(n_outputs) if kind in STATE_TYPES else list(map(self.process.events.index, events))
                values = _predict(model, events, features[:, rows], kind, times, workers, origin.take(rows))
                result[np.ix_(rows, outputs)] = values
        return result

    def _from_uncertain_state(
        self, features: Array, kind: str, times: Array, workers: Workers, origin: Origin
    ) -> Array:
        """The predictions from each state, weighted by its chance given what was seen."""
        assert origin.seen is not None
        chances = state_chances(self.models[0], origin.seen, np.nan_to_num(origin.time), features, workers)
        origin = replace(origin, seen=None)
        result = self.predict(features, kind, times, workers, origin)
        is_uncertain = (origin.state != UNKNOWN) & (np.count_nonzero(chances, axis=1) > 1)
        result[is_uncertain] = 0
        for state, chance in zip(self.process.states, chances.T, strict=True):
            if len(rows := np.flatnonzero(is_uncertain & (chance > 0))):
                own = replace(origin.take(rows), state=np.full(len(rows), state))
                result[rows] += chance[rows, None, None] * self.predict(features[:, rows], kind, times, workers, own)
        return result if kind in ("rmst", "state-time") else np.minimum(result, 1)


def _predict(
    model: HazardModel,
    events: tuple[str, ...],
    features: Array,
    kind: str,
    times: Array,
    workers: Workers,
    origin: Origin,
) -> Array:
    """The estimand: a sum of the states' probabilities for each of the `events`, or each state alone."""
    process = model.process
    states, everything = np.array(process.states), np.arange(len(process.events))
    # Per output: the states that it sums, and the events whose follow-up it needs while they are still open.
    if kind in STATE_TYPES:
        counted, needs = np.eye(len(states), dtype=bool), np.ones((len(states), len(everything)), bool)
    else:
        own = np.array([process.events.index(event) for event in events])[:, None]
        counted = process.holds(states, own) if kind == "incidence" else process.is_open(states, own)
        needs = process.holds(np.array(process.closed_by)[own], everything)
    is_unknown = (origin.state == UNKNOWN) | (
        np.isfinite(origin.time) & (origin.time < known_from(*model.edges[[0, -1]]))
    )
    time, state, arrival = (np.where(is_unknown, 0, x) for x in (origin.time, origin.state, origin.arrival))
    origin = replace(origin, time=time, state=state, arrival=arrival)
    ends = origin.ends(times)

    if len(features):
        result = model.predict(features, origin, counted, kind, times, workers)
    else:
        _, rows, copies = np.unique(origin.time + 1j * origin.state, return_index=True, return_inverse=True)
        result = model.predict(features[:, rows], origin.take(rows), counted, kind, times, workers)[copies]

    for state in np.unique(origin.state):
        last_time = np.where(needs & process.is_open(state, everything), model.last_times, np.inf).min(axis=1)
        is_late = is_later(ends[:, None], last_time[:, None]) & _can_change(counted, states, state)
        here = np.flatnonzero(origin.state == state)[:, None]
        if is_late.any():
            result[is_late & (origin.state == state)[:, None, None]] = np.nan
        if kind == "incidence":
            result[here, np.flatnonzero(process.holds(state, own))] = 1
    result[is_unknown] = np.nan
    if np.any(origin.time[:, None] > ends):
        result = np.where(is_later(origin.time[:, None, None], ends[:, None]), np.nan, result)
    return result


def _can_change(counted: Array, states: Array, start: int) -> Array:
    """Per output, as a column: False if it is the same in every state that can follow the start."""
    ahead = counted[:, states & start == start]
    return (ahead.any(axis=1) & ~ahead.all(axis=1))[:, None]
