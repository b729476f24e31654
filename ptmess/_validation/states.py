"""Weights for when entry or censoring depends on the state: the other events that a subject has had so far."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._inference.estimate import normal_quantile
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.process import EVENT_FREE
from ptmess._process.risk_sets import RiskSets, merge_ties
from ptmess._process.time_scales import is_later, rounding_margin
from ptmess._validation.censoring_terms import FEWEST_CENSORED, LEVEL, Term, model_censoring
from ptmess._validation.horizon import Horizon

_SETTLED = -1


@dataclass(frozen=True)
class Paths:
    """One event's time at risk, cut where the state changes. A `subject` is in a `state` during (start, stop].

    It then goes to `target`: another state, the same if the piece just ends, or _SETTLED by the event or a rival.
    All start event-free, unless `is_from_landmark`.
    """

    subject: Array
    start: Array
    stop: Array
    state: Array
    target: Array
    weight: Array
    is_from_landmark: bool

    def take(self, rows: Array) -> "Paths":
        return replace(self, **{x.name: getattr(self, x.name)[rows] for x in fields(self)[:-1]})

    def among(self, subjects: Array) -> "Paths":
        kept = self.take(subjects[self.subject])
        return replace(kept, subject=(np.cumsum(subjects) - 1)[kept.subject])

    @cached_property
    def sets(self) -> RiskSets:
        """Of all states together, with a move of any kind as the event."""
        times, positions = merge_ties(np.concatenate([self.start, self.stop]))
        enter, leave = positions.reshape(2, -1)
        return RiskSets(times, enter, leave, self.target != self.state, self.weight)

    @cached_property
    def rows_in(self) -> dict[int, Array]:
        """In ascending order, so that every move leads to a later state."""
        return {state: np.flatnonzero(self.state == state) for state in np.union1d(self.state, EVENT_FREE).tolist()}

    @cached_property
    def sets_in(self) -> dict[int, RiskSets]:
        return {state: self.sets.take(rows) for state, rows in self.rows_in.items()}

    @cached_property
    def aalen_johansen(self) -> tuple[dict[int, Array], Array]:
        """Each state's probability over time, and the probability p(t-) / Y(t) * weight that each piece ends with."""
        probability, carried = {}, np.zeros(len(self.state))
        for state, rows in self.rows_in.items():
            sets = self.sets_in[state]
            arriving = self.sets.at_exit(carried * (self.target == state))
            arriving[0] = self.first_share[rows].sum() if self.is_from_landmark else state == EVENT_FREE
            probability[state] = _accumulated(1 - sets.hazard, arriving)
            carried[rows] = sets.weight * divide(probability[state][sets.exit - 1], sets.at_risk[sets.exit])
        return probability, carried

    @cached_property
    def first_share(self) -> Array:
        """Each piece's share of the weight at the landmark."""
        weight = self.weight * (self.sets.enter == self.sets.enter.min())
        return weight / weight.sum()


def _accumulated(kept: Array, added: Array) -> Array:
    """x[j] = x[j - 1] * kept[j] + added[j]."""
    steps = zip(kept.tolist(), added.tolist(), strict=True)
    return np.fromiter(accumulate(steps, lambda x, step: x * step[0] + step[1], initial=0.0), float)[1:]


def earlier_events(outcomes: Outcomes, events: Events) -> dict[str, Array]:
    """The times of the events that anyone has while still at risk of the outcome; inf for those who do not."""
    found = {}
    for name, other in events.items():
        is_earlier = (other.status == 1) & (other.time + rounding_margin(other, outcomes) < outcomes.time)
        if is_earlier.any():
            found[name] = np.where(is_earlier, other.time, np.inf)
    return found


def _state_at(earlier: Array, time: Array) -> Array:
    return 2 ** np.arange(len(earlier)) @ (earlier <= time)


def without_stand_ins(outcomes: Outcomes, earlier: Sequence[Array], until: float) -> Array:
    """Who is in a state at the landmark whose follow-up stops before a time, with most outcomes still to come."""
    assert outcomes.entry is not None
    state, found = _state_at(np.array(earlier), outcomes.entry), np.zeros(len(outcomes.time), bool)
    for own in np.setdiff1d(state, state[outcomes.time.argmax()]):
        sets = outcomes.take(state == own).risk_sets
        found[state == own] = sets.times[-1] < min(until, outcomes.time.max()) and sets.survival[-1] > 0.5
    return found


def make_paths(outcomes: Outcomes, earlier: Sequence[Array], *, is_from_landmark: bool = False) -> Paths:
    """No outcome may be missing."""
    n, times = len(outcomes.time), np.array(earlier)
    entry = np.full(n, -np.inf) if outcomes.entry is None else outcomes.entry
    edges = np.vstack([entry, np.sort(times, axis=0).clip(entry, outcomes.time), outcomes.time])
    piece, subject = np.nonzero(edges[1:] > edges[:-1])
    start, stop = edges[piece, subject], edges[piece + 1, subject]
    state, target = (_state_at(times[:, subject], at) for at in (start, stop))
    target[(stop == outcomes.time[subject]) & (outcomes.status[subject] > 0)] = _SETTLED
    if is_from_landmark:
        # A prediction depends on the state at the landmark, so only those who shared it stand for each other.
        first = _state_at(times, entry)[subject] << len(times)
        state, target = state + first, np.where(target == _SETTLED, target, target + first)
    elif outcomes.entry is not None:
        # A move among the first few to enter would decide the state of the many still to come.
        sets = outcomes.risk_sets
        is_lone = sets.is_thin[np.searchsorted(sets.times, stop).clip(max=len(sets.times) - 1)]
        target = np.where(is_lone & (target != _SETTLED), state, target)
    return Paths(subject, start, stop, state, target, outcomes.mass[subject], is_from_landmark)


def telling_events(
    outcomes: Outcomes, earlier: dict[str, Array], until: float, *, is_from_landmark: bool = False
) -> list[str]:
    """The earlier events on which entry or censoring depends, up to a time.

    Late entry does by design, as all enter event-free. For censoring there is a log-rank test, with robust variance.
    """
    critical, found = normal_quantile(1 - LEVEL / max(len(earlier), 1)) ** 2, []
    for name, times in earlier.items():
        if times.min() >= until:
            continue
        paths = make_paths(outcomes, [times])
        sets, has_had = paths.sets, paths.state != EVENT_FREE
        is_last = paths.stop == outcomes.time[paths.subject]
        is_censored = is_last & (paths.target != _SETTLED) & is_later(np.array(until), paths.stop)
        share = divide(sets.over_risk_set(sets.weight * has_had), sets.at_risk)
        hazard = divide(sets.at_exit(sets.weight * is_censored), sets.at_risk)
        expected = has_had * sets.over_follow_up(hazard) - sets.over_follow_up(hazard * share)
        residual = sets.weight * (is_censored * (has_had - share[sets.exit]) - expected)
        scores = outcomes.per_unit(np.bincount(paths.subject, residual, len(times)))
        variance = max(dot(scores, scores), dot(sets.weight**2 * is_censored, (share * (1 - share))[sets.exit]))
        enters_late = outcomes.entry is not None and (outcomes.entry > max(times.min(), outcomes.entry.min())).any()
        leaves_unevenly = is_censored.sum() >= FEWEST_CENSORED and scores.sum() ** 2 > critical * variance
        if leaves_unevenly or (enters_late and not is_from_landmark):
            found.append(name)
    return found


def with_censoring(paths: Paths, until: float, terms: Sequence[Term], *, keep_all: bool) -> tuple[Paths, list[str]]:
    """With the weights of a model of censoring in each state, and the names of its terms."""
    weight, parts, names = np.zeros(paths.subject.max() + 1), [], []
    weight[paths.subject] = paths.weight
    for rows in filter(len, paths.rows_in.values()):
        own = paths.take(rows)
        outcomes = Outcomes(own.stop, (own.target != own.state).astype(np.int8), own.start, weight[own.subject])
        model, chosen = model_censoring(outcomes, until, [x.take(own.subject) for x in terms], keep_all=keep_all)
        own = replace(own, weight=outcomes.mass)
        if model is not None:
            periods = model.periods(outcomes, is_staggered=False)
            sets, split = periods.sets, own.take(periods.subject)
            weight[own.subject] = sets.weight[periods.last]
            start, stop = sets.times[sets.enter], sets.times[sets.exit]
            target = np.where(sets.status > 0, split.target, split.state)
            own = replace(split, start=start, stop=stop, target=target, weight=sets.weight)
        parts.append(own)
        names += chosen
    columns: dict[str, Any] = {
        x.name: np.concatenate([getattr(part, x.name) for part in parts]) for x in fields(paths)[:-1]
    }
    return replace(paths, **columns), list(dict.fromkeys(names))


class StateHorizon(Horizon):
    """A subject stands only for others in its own state: its mass is p(s-) / Y(s) of the state in which it is settled.

    So the observed incidence is the sum over states of the multi-state Aalen-Johansen estimate.
    """

    def __init__(self, outcomes: Outcomes, time: float, paths: Paths) -> None:
        super().__init__(outcomes, time)
        self.paths, sets = paths, paths.sets
        self.position = int(sets.position(time))
        is_last = ~is_later(outcomes.time[paths.subject], paths.stop)
        self.is_free = (
            self.free[paths.subject] & (sets.enter <= self.position) & (is_last | (sets.exit > self.position))
        )
        self.is_ended = self.ended[paths.subject] & (paths.target == _SETTLED)
        probability, carried = paths.aalen_johansen
        free = np.zeros(len(carried))
        for state, rows in paths.rows_in.items():
            weight = paths.weight[rows] * self.is_free[rows]
            free[rows] = probability[state][self.position] * divide(weight, weight.sum())
        # The free in other states stand for a state in which nobody is followed just then.
        free *= divide(max(1 - dot(carried, self.is_ended), 0), free.sum())
        self.mass = self._per_subject(carried * self.is_ended + free)

    @cached_property
    def n_informative(self) -> int:
        """Where few are followed in a state, a handful of cases carry the estimate: count Kish's effective number."""
        cases = self.outcomes.per_unit(self.mass * self.happened)
        return min(super().n_informative, round(float(divide(cases.sum() ** 2, dot(cases, cases)))))

    def _per_subject(self, values: Array) -> Array:
        return np.bincount(self.paths.subject, values, len(self.free))

    def _through_survival(self, direct: Array) -> Array:
        """A measure is linear in the states' probabilities, so each state has a value, built back from the horizon."""
        paths, (probability, carried) = self.paths, self.paths.aalen_johansen
        is_past = np.arange(len(paths.sets.times)) <= self.position
        moves = (paths.sets.status > 0) & is_past[paths.sets.exit]
        # What a unit of mass adds to the measure once the piece has ended.
        after = divide(direct, self.mass)[paths.subject] * (self.is_ended | self.is_free)
        mass, of_all_free = self.mass[paths.subject] * self.is_free, divide(direct @ self.free, self.mass @ self.free)
        influence = np.zeros(len(after))
        for state, rows in reversed(paths.rows_in.items()):
            sets = paths.sets_in[state]
            at_horizon = float(divide(dot(mass[rows], after[rows]), mass[rows].sum(), otherwise=float(of_all_free)))
            hazard = sets.hazard * is_past
            flow = divide(sets.at_exit(sets.weight * (after * moves)[rows]), sets.at_risk)
            value = _accumulated(np.append(0, 1 - hazard[:0:-1]), np.append(at_horizon, flow[:0:-1]))[::-1]
            per_weight = divide(np.append(0, probability[state][:-1]), sets.at_risk)
            influence[rows] = (carried * moves)[rows] * (after[rows] - value[sets.exit])
            influence[rows] -= sets.weight * sets.over_follow_up(per_weight * (flow - hazard * value))
            influence[rows] += mass[rows] * (after[rows] - at_horizon)
            if paths.is_from_landmark:
                influence[rows] += paths.first_share[rows] * (value[0] - direct.sum())
            arrives = moves & (paths.target == state)
            after[arrives] = value[paths.sets.exit[arrives]]
        return self._per_subject(influence) - direct


def state_notes(shown: Events, recorded: Events, groups: dict[str, Array]) -> list[str]:
    """On the curves of the events `shown`. A group of -1 is left out."""
    return [note for event, x in shown.items() for note in _disagreement(event, x, recorded, groups[event])]


def _disagreement(event: str, outcomes: Outcomes, events: Events, group: Array) -> list[str]:
    """Say so if, in some group, an event's own curve lies over a standard error from the sum over states."""
    known = outcomes.known & (group >= 0)
    earlier = {name: times[known] for name, times in earlier_events(outcomes, events).items()}
    outcomes, group = outcomes.take(known).without_lone_events(), group[known]
    if not earlier or not (cases := outcomes.time[outcomes.status == 1]).size:
        return []
    times = np.quantile(cases, [0.25, 0.5, 0.75, 0.9], method="lower")
    if not (names := telling_events(outcomes, earlier, times[-1])):
        return []
    for rows in [np.ones(len(group), bool), *(group == k for k in np.unique(group) if group.any())]:
        part = outcomes.take(rows).without_lone_events()
        paths = make_paths(part, [earlier[name][rows] for name in names])
        for time in times[::-1]:
            alone, by_state = Horizon(part, time), StateHorizon(part, time, paths)
            own, summed = alone.mean(alone.happened), dot(by_state.mass, by_state.happened)
            if abs(summed - own.estimate) > own.std_error > 0:
                return [
                    f"Entry or censoring depends on {' and '.join(names)}, which the curve of {event} ignores. By "
                    f"{time:.4g} it gives a risk of {own.estimate:.2f} {'overall' if rows.all() else 'in one group'}, "
                    f"but the sum over states is {summed:.2f}. Use survfit(type='state')."
                ]
    return []
