"""The product integral: from transition hazards to the probabilities of the states, for a block of subjects.

States are numbered so that every transition leads onward. In each interval a state first passes on those who leave
on the day they arrive; then everyone else leaves by the competing hazards, the new arrivals for half the interval.
Probabilities are linear between the ends of intervals. Subjects are the innermost loop, so that it is vectorised.
"""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled
from ptmess._exponential import growth


class Rates(NamedTuple):
    """The transitions first_exit[s] to first_exit[s + 1] - 1 lead from state s, each to its `target`.

    In interval g, transition e has the cumulative hazard baseline[g, e] * risk[predictor[g, e]] * by_phase[q, e].
    The phase q covers the times since arrival from phase_bounds[q] to phase_bounds[q + 1], and so the cohorts that
    arrived from the interval phase_start[g, q] on. For new arrivals on_arrival[g, e] stands in for by_phase, and also
    holds the share of the interval for which they are at risk.

    Where `is_day_apart`, those who arrived earlier that day have the cumulative hazard day_of_arrival[g, e].
    """

    edges: Array
    first_exit: Array
    target: Array
    baseline: Array
    predictor: Array
    same_day: Array
    on_arrival: Array
    by_phase: Array
    phase_bounds: Array
    phase_start: Array
    is_day_apart: Array
    day_of_arrival: Array


class Start(NamedTuple):
    """Per subject: the state, the clock and the time at the start, and the time of the last event."""

    state: Array
    clock: Array
    time: Array
    since: Array


class Request(NamedTuple):
    """Sorted times and their clock readings. Output o sums the states with counted[o, s], or the time spent in them.

    `trend` is 1 or -1 for sums that can only rise or fall, so that rounding error does not turn them; otherwise 0.
    """

    times: Array
    clock: Array
    counted: Array
    integrate: bool
    trend: int


class Occupancy(NamedTuple):
    """Probabilities by state and subject: `now`, `before` the interval, and integrated over time as `area`.

    `now` is the sum of the `settled`, whose time in the state no longer matters; the `cohorts`, by the interval of
    their arrival; and the `starters`, who are still in the state that they started in, with a duration of their own.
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
    has_phases = len(rates.by_phase) > 1
    now = (np.arange(n_states)[:, None] == start.state).astype(float)
    starters = (has_phases & (start.state > 0)).astype(float)
    # Nothing happens before the first interval.
    area = now * np.maximum(rates.edges[0] - start.time, 0)
    cohorts = np.empty((n_states, len(rates.baseline) * has_phases, n_rows))
    occupancy = Occupancy(now, now.copy(), area, now * (1 - starters), cohorts, starters, np.zeros_like(now))
    result = np.empty((n_rows, len(request.counted), len(request.times)))
    first = int(min(start.clock.min(initial=np.inf), request.clock[0]))
    _integrate(rates, risk, start, request, first, occupancy, Scratch(*np.zeros((4, n_rows))), result)
    return result


@compiled
def _integrate(
    rates: Rates, risk: Array, start: Start, request: Request, first: int, p: Occupancy, scratch: Scratch, result: Array
) -> None:
    (n_states, n_rows), n_intervals = p.now.shape, len(rates.baseline)
    now, before, area, arrivals, exposure = p.now, p.before, p.area, p.arrivals, scratch.exposure
    next_time = np.int64(0)
    for g in range(first, n_intervals + 1):
        if next_time == len(request.times):
            break
        for s in range(n_states):
            for i in range(n_rows):
                before[s, i], arrivals[s, i] = now[s, i], 0
        for i in range(n_rows):
            exposure[i] = min(max(g + 1 - start.clock[i], 0.0), 1.0)
        if g < n_intervals:
            if len(rates.by_phase) > 1:
                _move_starters(rates, risk, start, g, p, exposure)
            for s in range(n_states):
                if rates.is_day_apart[g]:
                    _move_in_instant(rates, risk, g, s, p, scratch)
                else:
                    _move_state(rates, risk, g, s, first, p, scratch)
            if len(rates.by_phase) > 1:
                for i in range(n_rows):
                    now[start.state[i], i] += p.starters[i]
        while next_time < len(request.times) and request.clock[next_time] < g + 1:
            _report(start, request, next_time, g, rates.edges[g], p, scratch, result)
            next_time += 1
        if request.integrate and g < n_intervals:
            length = rates.edges[g + 1] - rates.edges[g]
            for s in range(n_states):
                for i in range(n_rows):
                    area[s, i] += (before[s, i] + now[s, i]) / 2 * exposure[i] * length


@compiled
def _move_state(rates: Rates, risk: Array, g: int, s: int, first: int, p: Occupancy, scratch: Scratch) -> None:
    now, settled, cohorts, arrivals = p.now, p.settled, p.cohorts, p.arrivals
    group, staying, n_rows = scratch.group, scratch.staying, len(scratch.group)
    if rates.first_exit[s] == rates.first_exit[s + 1]:
        for i in range(n_rows):
            settled[s, i] += arrivals[s, i]
            now[s, i] = settled[s, i]
        return

    stays_the_day = 1.0
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        share, target = rates.same_day[g, e], rates.target[e]
        if share:
            stays_the_day -= share
            for i in range(n_rows):
                arrivals[target, i] += share * arrivals[s, i]
    for i in range(n_rows):
        group[i] = arrivals[s, i] * stays_the_day
    _leave(rates, risk, g, s, rates.on_arrival[g], arrivals, scratch)
    for i in range(n_rows):
        now[s, i] = group[i] * staying[i]

    last_phase = len(rates.by_phase) - 1 if s else 0
    if last_phase:
        for i in range(n_rows):
            cohorts[s, g, i] = now[s, i]
        youngest = g
        for phase in range(last_phase):
            oldest = max(rates.phase_start[g, phase], first)
            if oldest >= youngest:
                continue
            for i in range(n_rows):
                group[i] = 0
            for arrived in range(oldest, youngest):
                for i in range(n_rows):
                    group[i] += cohorts[s, arrived, i]
            _leave(rates, risk, g, s, rates.by_phase[phase], arrivals, scratch)
            for arrived in range(oldest, youngest):
                for i in range(n_rows):
                    cohorts[s, arrived, i] *= staying[i]
            for i in range(n_rows):
                now[s, i] += group[i] * staying[i]
            youngest = oldest
        for arrived in range(max(rates.phase_start[max(g - 1, 0), last_phase - 1], first), youngest):
            for i in range(n_rows):
                settled[s, i] += cohorts[s, arrived, i]

    for i in range(n_rows):
        group[i] = settled[s, i]
    _leave(rates, risk, g, s, rates.by_phase[last_phase], arrivals, scratch)
    for i in range(n_rows):
        now[s, i] += group[i] * staying[i]
        settled[s, i] = group[i] * staying[i] if last_phase else now[s, i]


@compiled
def _move_in_instant(rates: Rates, risk: Array, g: int, s: int, p: Occupancy, scratch: Scratch) -> None:
    """The day's arrivals, who are the part of `now` that is not `settled`, settle when the day ends."""
    now, settled, arrivals, n_rows = p.now, p.settled, p.arrivals, len(scratch.group)
    for i in range(n_rows):
        scratch.group[i] = settled[s, i]
    _leave(rates, risk, g, s, rates.by_phase[0], arrivals, scratch)
    for i in range(n_rows):
        now[s, i] -= settled[s, i]
        settled[s, i] *= scratch.staying[i]
    stays_the_day = 1.0
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        of_earlier, of_new = -np.expm1(-rates.day_of_arrival[g, e]), rates.same_day[g, e]
        if of_earlier or of_new:
            stays_the_day -= of_new
            for i in range(n_rows):
                arrivals[rates.target[e], i] += of_earlier * now[s, i] + of_new * arrivals[s, i]
                now[s, i] *= 1 - of_earlier
    day_ends = g + 1 == len(rates.baseline) or rates.edges[g + 2] > rates.edges[g + 1]
    for i in range(n_rows):
        now[s, i] += settled[s, i] + stays_the_day * arrivals[s, i]
        if day_ends:
            settled[s, i] = now[s, i]


@compiled
def _leave(rates: Rates, risk: Array, g: int, s: int, factor: Array, arrivals: Array, scratch: Scratch) -> None:
    """Send on those of `scratch.group` who leave state s, and write the share that stays to `scratch.staying`."""
    exposure, group, staying, share = scratch
    n_rows, has_hazard = len(group), False
    for i in range(n_rows):
        share[i], staying[i] = 0, 1
    for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
        hazard, row = rates.baseline[g, e] * factor[e], rates.predictor[g, e]
        if hazard:
            has_hazard = True
            for i in range(n_rows):
                share[i] += hazard * risk[row, i]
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
        hazard, row, target = rates.baseline[g, e] * factor[e], rates.predictor[g, e], rates.target[e]
        if hazard:
            for i in range(n_rows):
                arrivals[target, i] += share[i] * hazard * risk[row, i]


@compiled
def _move_starters(rates: Rates, risk: Array, start: Start, g: int, p: Occupancy, exposure: Array) -> None:
    starters, arrivals, end = p.starters, p.arrivals, rates.edges[g + 1]
    bounds, by_phase, baseline, predictor = rates.phase_bounds, rates.by_phase, rates.baseline, rates.predictor
    for i in range(len(starters)):
        if starters[i] == 0 or exposure[i] == 0:
            continue
        s = start.state[i]
        shortest, longest = max(rates.edges[g], start.time[i]) - start.since[i], end - start.since[i]
        total = 0.0
        for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
            total += baseline[g, e] * risk[predictor[g, e], i] * _mean_factor(bounds, by_phase, e, shortest, longest)
        if total == 0:
            continue
        leaving = starters[i] * (1 - 1 / growth(total * exposure[i]))
        starters[i] -= leaving
        for e in range(rates.first_exit[s], rates.first_exit[s + 1]):
            hazard = baseline[g, e] * risk[predictor[g, e], i] * _mean_factor(bounds, by_phase, e, shortest, longest)
            arrivals[rates.target[e], i] += leaving * hazard / total


@compiled
def _mean_factor(bounds: Array, by_phase: Array, e: int, shortest: float, longest: float) -> float:
    """The mean of transition e's factors over a range of durations."""
    total = 0.0
    for phase in range(len(by_phase)):
        if bounds[phase] <= shortest and longest <= bounds[phase + 1]:
            return by_phase[phase, e]
        total += by_phase[phase, e] * max(min(longest, bounds[phase + 1]) - max(shortest, bounds[phase]), 0.0)
    return total / (longest - shortest)


@compiled
def _report(
    start: Start, request: Request, t: Index, g: int, edge: float, p: Occupancy, scratch: Scratch, result: Array
) -> None:
    """Write the outputs at request.times[t], which lies in interval g."""
    exposure, total, elapsed, progress = scratch
    now, before, area, n_rows = p.now, p.before, p.area, len(total)
    time, clock = request.times[t], request.clock[t]
    for i in range(n_rows):
        progress[i] = max(clock - max(g, start.clock[i]), 0.0) / (exposure[i] + 1e-200)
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
