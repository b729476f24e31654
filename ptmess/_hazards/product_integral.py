"""Formula 6, the product integral: from hazards to the probabilities of the states, for a block of subjects.

In each interval, those already in a state leave by the competing hazards. The states then receive their arrivals in
order. Some of these go on that very day, and the others are at risk for the rest of the interval. Where a transition
leads back to the same or an earlier state, further sweeps receive those arrivals too. Probabilities are linear between
the ends of intervals. Subjects are the innermost loop, so that it is vectorised.
"""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index, divide
from ptmess._compile import compiled_in_place
from ptmess._exponential import growth

# With loops, an interval allows this many returns. At a hazard of 1 per interval, more befall one subject in 100,000.
_MOST_SWEEPS = 8


class Rates(NamedTuple):
    """The transitions first_exit[s] to first_exit[s + 1] - 1 lead from state s, each to its `target`.

    In interval g and phase q, transition e has the cumulative hazard hazard[g, q, e] * risk[predictor[g, e]].
    The phase q covers the times since arrival from phase_bounds[q] to phase_bounds[q + 1], and so the cohorts that
    arrived from the interval phase_start[g, q] on. Only a state that `is_timed` has hazards that differ by phase.
    on_arrival[sweep, g, e] is the hazard that arrivals meet in the rest of their interval.
    """

    edges: Array
    first_exit: Array
    target: Array
    hazard: Array
    predictor: Array
    same_day: Array
    on_arrival: Array
    is_timed: Array
    phase_bounds: Array
    phase_start: Array


def make_rates(
    edges: Array, origin: Array, target: Array, hazard: Array, predictor: Array, cuts: Array, same_day: Array
) -> Rates:
    """The hazards of formula 6. `origin` and `target` number the states of each transition, and `origin` ascends."""
    n_states, bounds = max(origin.max(), target.max()) + 1, np.concatenate([[-np.inf], cuts, [np.inf]])
    # Arrivals are spread evenly, so a share 1 - x of them lives to a duration of x interval lengths.
    reached = np.clip(divide(bounds, np.diff(edges)[:, None]), 0, 1)
    on_arrival = np.einsum("gq,gqe->ge", np.diff(reached - reached**2 / 2, axis=1), hazard)
    # The n-th arrival in one interval has 1 / (n + 1) of it left. Those of the last sweep stay, so that none is lost.
    left = np.append(2 / np.arange(2, _MOST_SWEEPS + 1), 0) if (target <= origin).any() else np.ones(1)
    middle = (edges[1:] + edges[:-1]) / 2
    return Rates(
        edges=edges,
        first_exit=np.searchsorted(origin, np.arange(n_states + 1)),
        target=np.ascontiguousarray(target),
        hazard=np.ascontiguousarray(hazard),
        predictor=np.ascontiguousarray(predictor),
        same_day=same_day,
        on_arrival=left[:, None, None] * on_arrival,
        is_timed=np.bincount(origin, np.diff(hazard, axis=1).any(axis=(0, 1)), n_states) > 0,
        phase_bounds=bounds,
        phase_start=np.searchsorted(middle, middle[:, None] - cuts),
    )


class Start(NamedTuple):
    """Per subject: the state, the grid's reading and the time at the start, and the time of arrival in that state."""

    state: Array
    reading: Array
    time: Array
    arrival: Array


class Request(NamedTuple):
    """Sorted times and the grid's readings. Output o sums the states with counted[o, s], or the time spent in them.

    `trend` is 1 or -1 for sums that can only rise or fall, so that rounding error does not turn them; otherwise 0.
    """

    times: Array
    reading: Array
    counted: Array
    integrate: bool
    trend: int


class Occupancy(NamedTuple):
    """Probabilities by state and subject: `now`, `before` the interval, and integrated over time as `area`.

    `now` is the sum of the `settled`, whose time in the state no longer matters; the `cohorts`, by the interval of
    their arrival, in a ring; and the `starters`, who are still in their first state, with a duration of their own.
    """

    now: Array
    before: Array
    area: Array
    settled: Array
    cohorts: Array
    starters: Array
    arrivals: Array


class Scratch(NamedTuple):
    """A value per subject. `exposure` is the share of the interval that lies after the subject's start."""

    exposure: Array
    group: Array
    staying: Array
    share: Array


def occupy(rates: Rates, risk: Array, start: Start, request: Request) -> Array:
    """Shape (subjects, outputs, times), from `risk` of shape (predictors, subjects)."""
    n_states, n_rows = len(rates.first_exit) - 1, len(start.state)
    now = (np.arange(n_states)[:, None] == start.state).astype(float)
    starters = rates.is_timed[start.state].astype(float)
    # Nothing happens before the first interval.
    area = now * np.maximum(rates.edges[0] - start.time, 0)
    oldest = (np.arange(len(rates.hazard))[:, None] - rates.phase_start).max(initial=0)
    cohorts = np.empty((n_states, oldest + 2, n_rows))
    occupancy = Occupancy(now, now.copy(), area, now * (1 - starters), cohorts, starters, np.zeros_like(now))
    result = np.empty((n_rows, len(request.counted), len(request.times)))
    first = int(min(start.reading.min(initial=np.inf), request.reading[0]))
    _integrate(rates, risk, start, request, first, occupancy, Scratch(*np.zeros((4, n_rows))), result)
    return result


@compiled_in_place
def _integrate(
    rates: Rates, risk: Array, start: Start, request: Request, first: int, p: Occupancy, scratch: Scratch, result: Array
) -> None:
    """Formula 6: one factor of the product for each interval from `first` on, until the last time asked for."""
    (n_states, n_rows), n_intervals = p.now.shape, len(rates.hazard)
    now, before, area, exposure = p.now, p.before, p.area, scratch.exposure
    next_time, has_starters = np.int64(0), p.starters.any()
    for g in range(first, n_intervals + 1):
        if next_time == len(request.times):
            break
        for s in range(n_states if request.integrate or request.reading[next_time] < g + 1 else 0):
            for i in range(n_rows):
                before[s, i] = now[s, i]
        for i in range(n_rows):
            exposure[i] = min(max(g + 1 - start.reading[i], 0.0), 1.0)
        if g < n_intervals and (rates.is_timed.any() or rates.hazard[g].any()):
            for s in range(n_states):
                _move_residents(rates, risk, g, s, first, p, scratch)
            if has_starters:
                _move_starters(rates, risk, start, g, p, exposure)
            for sweep in range(len(rates.on_arrival)):
                for s in range(n_states):
                    _move_arrivals(rates, risk, g, s, rates.on_arrival[sweep, g], p, scratch)
        while next_time < len(request.times) and request.reading[next_time] < g + 1:
            _report(start, request, next_time, g, rates.edges[g], p, scratch, result)
            next_time += 1
        if request.integrate and g < n_intervals:
            length = rates.edges[g + 1] - rates.edges[g]
            for s in range(n_states):
                for i in range(n_rows):
                    area[s, i] += (before[s, i] + now[s, i]) / 2 * exposure[i] * length


@compiled_in_place
def _move_residents(rates: Rates, risk: Array, g: int, s: int, first: int, p: Occupancy, scratch: Scratch) -> None:
    """Those who were in state s before interval g leave, phase by phase."""
    if not (rates.is_timed[s] or rates.hazard[g, 0, rates.first_exit[s] : rates.first_exit[s + 1]].any()):
        return
    now, settled, cohorts, ring = p.now[s], p.settled[s], p.cohorts[s], p.cohorts.shape[1]
    group, staying, n_rows = scratch.group, scratch.staying, len(scratch.group)
    last_phase = rates.hazard.shape[1] - 1 if rates.is_timed[s] else 0
    for i in range(n_rows):
        now[i] = 0
    youngest = g
    for phase in range(last_phase):
        oldest = max(rates.phase_start[g, phase], first)
        if oldest >= youngest:
            continue
        for i in range(n_rows):
            group[i] = 0
        for arrived in range(oldest, youngest):
            cohort = cohorts[arrived % ring]
            for i in range(n_rows):
                group[i] += cohort[i]
        _leave(rates, risk, g, s, rates.hazard[g, phase], p.arrivals, scratch)
        for arrived in range(oldest, youngest):
            cohort = cohorts[arrived % ring]
            for i in range(n_rows):
                cohort[i] *= staying[i]
        for i in range(n_rows):
            now[i] += group[i] * staying[i]
        youngest = oldest
    if last_phase:
        for arrived in range(max(rates.phase_start[max(g - 1, 0), last_phase - 1], first), youngest):
            cohort = cohorts[arrived % ring]
            for i in range(n_rows):
                settled[i] += cohort[i]
        cohorts[g % ring].fill(0)

    for i in range(n_rows):
        group[i] = settled[i]
    _leave(rates, risk, g, s, rates.hazard[g, last_phase], p.arrivals, scratch)
    for i in range(n_rows):
        settled[i] *= staying[i]
        now[i] += settled[i]


@compiled_in_place
def _move_arrivals(rates: Rates, risk: Array, g: int, s: int, hazard: Array, p: Occupancy, scratch: Scratch) -> None:
    """Those who reach state s in interval g go on that day, leave by `hazard`, or stay."""
    now, arrivals, group, staying, n_rows = p.now[s], p.arrivals, scratch.group, scratch.staying, len(scratch.group)
    if rates.first_exit[s] == rates.first_exit[s + 1]:
        for i in range(n_rows):
            now[i] += arrivals[s, i]
            arrivals[s, i] = 0
        return
    for i in range(n_rows):
        group[i] = arrivals[s, i]
        arrivals[s, i] = 0
    if not group.any():
        return
    stays_the_day = 1.0
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        share, target = rates.same_day[g, e], rates.target[e]
        if share:
            stays_the_day -= share
            for i in range(n_rows):
                arrivals[target, i] += share * group[i]
    for i in range(n_rows):
        group[i] *= stays_the_day
    _leave(rates, risk, g, s, hazard, arrivals, scratch)
    residents = p.cohorts[s, g % p.cohorts.shape[1]] if rates.is_timed[s] else p.settled[s]
    for i in range(n_rows):
        group[i] *= staying[i]
        now[i] += group[i]
        residents[i] += group[i]


@compiled_in_place
def _leave(rates: Rates, risk: Array, g: int, s: int, hazard: Array, arrivals: Array, scratch: Scratch) -> None:
    """Of `scratch.group`, a share (1 - exp(-H)) H_e / H takes transition e. `scratch.staying` gets exp(-H)."""
    exposure, group, staying, share = scratch
    n_rows, has_hazard = len(group), False
    for i in range(n_rows):
        share[i], staying[i] = 0, 1
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        baseline, row = hazard[e], rates.predictor[g, e]
        if baseline:
            has_hazard = True
            for i in range(n_rows):
                share[i] += baseline * risk[row, i]
    if not has_hazard:
        return
    for i in range(n_rows):
        grown = growth(share[i] * exposure[i])
        # One division gives both 1 / grown and 1 / total hazard.
        total = share[i] + 1e-200
        inverse = 1 / (grown * total)
        staying[i] = min(inverse * total, 1.0)
        share[i] = group[i] * (grown - 1) * inverse
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        baseline, row, target = hazard[e], rates.predictor[g, e], rates.target[e]
        if baseline:
            for i in range(n_rows):
                arrivals[target, i] += share[i] * baseline * risk[row, i]


@compiled_in_place
def _move_starters(rates: Rates, risk: Array, start: Start, g: int, p: Occupancy, exposure: Array) -> None:
    """As `_leave`, for those whose phase follows from their own time of arrival."""
    starters, arrivals, end = p.starters, p.arrivals, rates.edges[g + 1]
    bounds, hazard, predictor = rates.phase_bounds, rates.hazard[g], rates.predictor[g]
    for i in range(len(starters)):
        if starters[i] == 0:
            continue
        s = start.state[i]
        shortest, longest = max(rates.edges[g], start.time[i]) - start.arrival[i], end - start.arrival[i]
        total = 0.0
        for e in range(rates.first_exit[s], rates.first_exit[s + 1] if exposure[i] else 0):
            total += risk[predictor[e], i] * _mean_hazard(bounds, hazard, e, shortest, longest)
        if total:
            leaving = starters[i] * (1 - 1 / growth(total * exposure[i]))
            starters[i] -= leaving
            for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
                own = risk[predictor[e], i] * _mean_hazard(bounds, hazard, e, shortest, longest)
                arrivals[rates.target[e], i] += leaving * own / total
        p.now[s, i] += starters[i]


@compiled_in_place
def _mean_hazard(bounds: Array, hazard: Array, e: int, shortest: float, longest: float) -> float:
    """The mean of transition e's hazards (phases, transitions) over a range of durations."""
    total = 0.0
    for phase in range(len(hazard)):
        if bounds[phase] <= shortest and longest <= bounds[phase + 1]:
            return hazard[phase, e]
        total += hazard[phase, e] * max(min(longest, bounds[phase + 1]) - max(shortest, bounds[phase]), 0.0)
    return total / (longest - shortest)


@compiled_in_place
def _report(
    start: Start, request: Request, t: Index, g: int, edge: float, p: Occupancy, scratch: Scratch, result: Array
) -> None:
    """Write the outputs at request.times[t], which lies in interval g."""
    exposure, total, elapsed, progress = scratch
    now, before, area, n_rows = p.now, p.before, p.area, len(total)
    time, reading = request.times[t], request.reading[t]
    for i in range(n_rows):
        progress[i] = max(reading - max(g, start.reading[i]), 0.0) / (exposure[i] + 1e-200)
        elapsed[i] = time - max(edge, start.time[i])
    for output in range(len(request.counted)):
        for i in range(n_rows):
            total[i] = 0
        for s in range(len(now)):
            if not request.counted[output, s]:
                continue
            if request.integrate:
                for i in range(n_rows):
                    total[i] += area[s, i] + elapsed[i] * (before[s, i] + progress[i] / 2 * (now[s, i] - before[s, i]))
            else:
                for i in range(n_rows):
                    total[i] += before[s, i] + progress[i] * (now[s, i] - before[s, i])
        for i in range(n_rows):
            result[i, output, t] = max(total[i], 0.0) if request.integrate else min(total[i], 1.0)
            if t and request.trend * (result[i, output, t] - result[i, output, t - 1]) < 0:
                result[i, output, t] = result[i, output, t - 1]
