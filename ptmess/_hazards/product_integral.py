"""Formula 6, the product integral: from hazards to the probabilities of the states, for a block of subjects.

In each interval, those already in a state leave by the competing hazards. The states then receive their arrivals in
order. Some of these go on that very day, and the others are at risk for the rest of the interval. Where a transition
leads back to the same or an earlier state, further sweeps receive those arrivals too. Probabilities are linear between
the ends of intervals. Subjects are the innermost loop, so that it is vectorised.
"""

import math
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index, divide
from ptmess._compile import compiled_in_place, compiled_into_callers
from ptmess._exponential import growth

# With loops, an interval allows this many returns. At a hazard of 1 per interval, more befall one subject in 100,000.
_MOST_SWEEPS = 8
# Two rows of the scratch array hold, per subject, the share of the interval that lies after the subject's start, and
# those who have just arrived. Any function may overwrite the rows between them.
_EXPOSURE, _ARRIVED = 0, 4
# In bytes, which is also the width of the widest vectors.
_CACHE_LINE = 64


class Rates(NamedTuple):
    """The transitions first_exit[s] to first_exit[s + 1] - 1 lead from state s, each to its `target`.

    In interval g and phase q, transition e has the cumulative hazard hazard[g, q, e] * risk[predictor[g, e]].
    The phase q covers the times since arrival from phase_bounds[q] to phase_bounds[q + 1], and so the cohorts that
    arrived from the interval phase_start[g, q] on. Only a state that `is_timed` has hazards that differ by phase.
    on_arrival[sweep, g, e] is the hazard that arrivals meet in the rest of their interval.
    The work is skipped unless anybody `moves[g]`, and for the residents of state s unless they `can_leave[g, s]`.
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
    can_leave: Array
    moves: Array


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
    is_timed = np.bincount(origin, np.diff(hazard, axis=1).any(axis=(0, 1)), n_states) > 0
    can_leave = is_timed | (hazard.any(axis=1) @ (origin[:, None] == np.arange(n_states)))
    return Rates(
        edges=edges,
        first_exit=np.searchsorted(origin, np.arange(n_states + 1)),
        target=np.ascontiguousarray(target),
        hazard=np.ascontiguousarray(hazard),
        predictor=np.ascontiguousarray(predictor),
        same_day=same_day,
        on_arrival=left[:, None, None] * on_arrival,
        is_timed=is_timed,
        phase_bounds=bounds,
        phase_start=np.searchsorted(middle, middle[:, None] - cuts),
        can_leave=can_leave,
        moves=can_leave.any(axis=1),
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


class Exits(NamedTuple):
    """The transitions in one interval, as in `Rates`. Those who take one are added to the `arrivals` of its target."""

    first: Array
    target: Array
    predictor: Array
    risk: Array
    arrivals: Array


def occupy(rates: Rates, risk: Array, start: Start, request: Request) -> Array:
    """Shape (subjects, outputs, times), from `risk` of shape (predictors, subjects)."""
    n_states, n_rows = len(rates.first_exit) - 1, len(start.state)
    now, before, area, settled, arrivals = _aligned_empty(5, n_states, n_rows)
    now[:] = before[:] = np.arange(n_states)[:, None] == start.state
    starters = rates.is_timed[start.state].astype(float)
    settled[:], arrivals[:] = now * (1 - starters), 0
    # Nothing happens before the first interval.
    area[:] = now * np.maximum(rates.edges[0] - start.time, 0)
    oldest = int((np.arange(len(rates.hazard))[:, None] - rates.phase_start).max(initial=0))
    cohorts = _aligned_empty(n_states, oldest + 2, n_rows)
    occupancy = Occupancy(now, before, area, settled, cohorts, starters, arrivals)
    aligned_risk, scratch = _aligned_empty(*risk.shape), _aligned_empty(_ARRIVED + 1, n_rows)
    aligned_risk[:] = risk
    result = np.empty((n_rows, len(request.counted), len(request.times)))
    first = int(min(start.reading.min(initial=np.inf), request.reading[0]))
    _integrate(rates, aligned_risk, start, request, first, bool(starters.any()), occupancy, scratch, result)
    return result


def _aligned_empty(*shape: int) -> Array:
    """Floats that start on a cache line. Vectors that straddle two lines make the integral a third slower."""
    size = math.prod(shape) * np.dtype(float).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    skipped = -memory.ctypes.data % _CACHE_LINE
    return memory[skipped : skipped + size].view(float).reshape(shape)


@compiled_in_place
def _integrate(
    rates: Rates,
    risk: Array,
    start: Start,
    request: Request,
    first: int,
    has_starters: bool,
    p: Occupancy,
    scratch: Array,
    result: Array,
) -> None:
    """Formula 6: one factor of the product for each interval from `first` on, until the last time asked for."""
    (
        edges,
        first_exit,
        target,
        hazard,
        predictor,
        same_day,
        on_arrival,
        is_timed,
        bounds,
        phase_start,
        can_leave,
        moves,
    ) = rates
    now, before, area, settled, cohorts, starters, arrivals = p
    (n_states, n_rows), n_intervals, reading, integrate = now.shape, len(hazard), request.reading, request.integrate
    exposure, start_reading, next_time = scratch[_EXPOSURE], start.reading, np.int64(0)
    for g in range(first, n_intervals + 1):
        if next_time == len(reading):
            break
        for s in range(n_states if integrate or reading[next_time] < g + 1 else 0):
            for i in range(n_rows):
                before[s, i] = now[s, i]
        for i in range(n_rows):
            exposure[i] = min(max(g + 1 - start_reading[i], 0.0), 1.0)
        if g < n_intervals and moves[g]:
            exits = Exits(first_exit, target, predictor[g], risk, arrivals)
            for s in range(n_states):
                if can_leave[g, s]:
                    n_phases = hazard.shape[1] if is_timed[s] else 1
                    own = hazard[g, :n_phases]
                    _move_residents(exits, s, own, phase_start, g, first, now[s], settled, cohorts[s], scratch)
            if has_starters:
                _move_starters(exits, hazard[g], bounds, edges[g], edges[g + 1], start, starters, now, exposure)
            for sweep in range(len(on_arrival)):
                for s in range(n_states):
                    residents = cohorts[s, g % cohorts.shape[1]] if is_timed[s] else settled[s]
                    _move_arrivals(exits, s, on_arrival[sweep, g], same_day[g], now[s], residents, scratch)
        while next_time < len(reading) and reading[next_time] < g + 1:
            _report(start, request, next_time, g, edges[g], now, before, area, scratch, result)
            next_time += 1
        if integrate and g < n_intervals:
            length = edges[g + 1] - edges[g]
            for s in range(n_states):
                for i in range(n_rows):
                    area[s, i] += (before[s, i] + now[s, i]) / 2 * exposure[i] * length


@compiled_into_callers
def _move_residents(
    exits: Exits,
    s: int,
    hazard: Array,
    phase_start: Array,
    g: int,
    first: int,
    now: Array,
    settled: Array,
    cohorts: Array,
    scratch: Array,
) -> None:
    """Those who were in state s before interval g leave, phase by phase."""
    last_phase, youngest = len(hazard) - 1, g
    for i in range(len(now)):
        now[i] = 0
    for phase in range(last_phase):
        oldest = max(phase_start[g, phase], first)
        if oldest < youngest:
            _leave(exits, s, hazard[phase], cohorts, oldest, youngest, now, scratch)
            youngest = oldest
    if last_phase:
        for arrived in range(max(phase_start[max(g - 1, 0), last_phase - 1], first), youngest):
            place = arrived % len(cohorts)
            for i in range(len(now)):
                settled[s, i] += cohorts[place, i]
        place = g % len(cohorts)
        for i in range(len(now)):
            cohorts[place, i] = 0
    _leave(exits, s, hazard[last_phase], settled, s, s + 1, now, scratch)


@compiled_into_callers
def _move_arrivals(
    exits: Exits, s: int, hazard: Array, same_day: Array, now: Array, residents: Array, scratch: Array
) -> None:
    """Those who reach state s in an interval go on that day, leave by `hazard`, or stay."""
    first_exit, target, _, _, arrivals = exits
    n_rows, has_arrivals = len(now), False
    if first_exit[s] == first_exit[s + 1]:
        for i in range(n_rows):
            now[i] += arrivals[s, i]
            arrivals[s, i] = 0
        return
    arrived = scratch[_ARRIVED]
    for i in range(n_rows):
        arrived[i] = arrivals[s, i]
        arrivals[s, i] = 0
        has_arrivals |= arrived[i] != 0
    if not has_arrivals:
        return
    stays_the_day = 1.0
    for e in range(first_exit[s], first_exit[s + 1]):
        share, to = same_day[e], target[e]
        if share:
            stays_the_day -= share
            for i in range(n_rows):
                arrivals[to, i] += share * arrived[i]
    for i in range(n_rows):
        arrived[i] *= stays_the_day
    _leave(exits, s, hazard, scratch, np.int64(_ARRIVED), np.int64(_ARRIVED + 1), now, scratch)
    for i in range(n_rows):
        residents[i] += arrived[i]


@compiled_into_callers
def _leave(
    exits: Exits, s: int, hazard: Array, groups: Array, first: Index, stop: Index, now: Array, scratch: Array
) -> None:
    """Of the `groups` from `first` to `stop`, in a ring, a share (1 - exp(-H)) H_e / H takes transition e.

    The rest stay in their group, and are added to `now`.
    """
    first_exit, target, predictor, risk, arrivals = exits
    exposure, size, staying, share = scratch[_EXPOSURE], scratch[1], scratch[2], scratch[3]
    n_rows, has_hazard = len(now), False
    for i in range(n_rows):
        share[i], size[i], staying[i] = 0, 0, 1
    for e in range(first_exit[s], first_exit[s + 1]):
        baseline, row = hazard[e], predictor[e]
        if baseline:
            has_hazard = True
            for i in range(n_rows):
                share[i] += baseline * risk[row, i]
    for i in range(n_rows if has_hazard else 0):
        grown = growth(share[i] * exposure[i])
        # One division gives both 1 / grown and 1 / total hazard.
        total = share[i] + 1e-200
        inverse = 1 / (grown * total)
        staying[i] = min(inverse * total, 1.0)
        share[i] = (grown - 1) * inverse
    for group in range(first, stop):
        place = group % len(groups)
        for i in range(n_rows):
            size[i] += groups[place, i]
            groups[place, i] *= staying[i]
    for i in range(n_rows):
        now[i] += size[i] * staying[i]
        share[i] *= size[i]
    for e in range(first_exit[s], first_exit[s + 1]):
        baseline, row, to = hazard[e], predictor[e], target[e]
        for i in range(n_rows if baseline else 0):
            arrivals[to, i] += share[i] * baseline * risk[row, i]


@compiled_into_callers
def _move_starters(
    exits: Exits,
    hazard: Array,
    bounds: Array,
    begin: float,
    end: float,
    start: Start,
    starters: Array,
    now: Array,
    exposure: Array,
) -> None:
    """As `_leave`, from `begin` to `end`, for those whose phase follows from their own time of arrival."""
    first_exit, target, predictor, risk, arrivals = exits
    state, _, time, arrival = start
    for i in range(len(starters)):
        if starters[i] == 0:
            continue
        s = state[i]
        shortest, longest = max(begin, time[i]) - arrival[i], end - arrival[i]
        total = 0.0
        for e in range(first_exit[s], first_exit[s + 1] if exposure[i] else 0):
            total += risk[predictor[e], i] * _mean_hazard(bounds, hazard, e, shortest, longest)
        if total:
            leaving = starters[i] * (1 - 1 / growth(total * exposure[i]))
            starters[i] -= leaving
            for e in range(first_exit[s], first_exit[s + 1]):
                own = risk[predictor[e], i] * _mean_hazard(bounds, hazard, e, shortest, longest)
                arrivals[target[e], i] += leaving * own / total
        now[s, i] += starters[i]


@compiled_into_callers
def _mean_hazard(bounds: Array, hazard: Array, e: int, shortest: float, longest: float) -> float:
    """The mean of transition e's hazards (phases, transitions) over a range of durations."""
    total = 0.0
    for phase in range(len(hazard)):
        if bounds[phase] <= shortest and longest <= bounds[phase + 1]:
            return hazard[phase, e]
        total += hazard[phase, e] * max(min(longest, bounds[phase + 1]) - max(shortest, bounds[phase]), 0.0)
    return total / (longest - shortest)


@compiled_into_callers
def _report(
    start: Start,
    request: Request,
    t: Index,
    g: int,
    edge: float,
    now: Array,
    before: Array,
    area: Array,
    scratch: Array,
    result: Array,
) -> None:
    """Write the outputs at request.times[t], which lies in interval g."""
    exposure, total, elapsed, progress = scratch[_EXPOSURE], scratch[1], scratch[2], scratch[3]
    n_rows = len(total)
    time, reading = request.times[t], request.reading[t]
    for i in range(n_rows):
        progress[i] = max(reading - max(float(g), start.reading[i]), 0.0) / (exposure[i] + 1e-200)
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
