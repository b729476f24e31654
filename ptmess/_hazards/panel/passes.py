"""The forward and backward pass over each subject's follow-up, under a Markov model with hazards constant on a grid.

Follow-up is cut at the grid's edges and at the subject's own bounds. Within a piece, some events are known to have
happened and some not to have. Probabilities move by exp(Q) among the states that agree with that, where Q holds the
piece's cumulative hazards. With c the largest of their totals, exp(Q) = exp(-c) sum (Q + cI)^m / m!, in which no term
is negative. The expected events and time at risk are the derivatives of that series.
"""

import math
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled_in_place
from ptmess._hazards.panel.observations import Panel
from ptmess._process.process import NO_EVENT

# Nobody outlasts an event's share of this hazard in one interval. Holding it there bounds the length of the series.
_LARGEST_HAZARD = 150.0
_MOST_TERMS = 290


class Chain(NamedTuple):
    """Transition e leads from states[origin[e]] to states[target[e]] by `event`. `order` lists the events on one day.

    In interval g it has the cumulative hazard hazard[g, e] * risk[predictor[g, e], subject].
    """

    states: Array
    origin: Array
    target: Array
    event: Array
    order: Array
    hazard: Array
    predictor: Array
    risk: Array


class Posterior(NamedTuple):
    """Per subject, given all that was observed of it.

    `residual` (subjects, intervals, transitions) is the expected events less the expected cumulative hazard: the score
    of each log hazard. `observed` is the expected events per transition, and `last` the chance of each state at the
    end. `drawn` (events, subjects) has the readings of one course, drawn at random, with inf for no event.
    """

    log_likelihood: Array
    residual: Array
    observed: Array
    last: Array
    drawn: Array


class _Pieces(NamedTuple):
    """One subject's. A piece with an `event` is an exact time. `before` and `after` hold the two passes.

    `hazard` (pieces, transitions) is cumulative, but at an exact time it is per interval of the grid.
    """

    start: Array
    stop: Array
    event: Array
    has: Array
    lacks: Array
    hazard: Array
    before: Array
    after: Array


class _Series(NamedTuple):
    """A piece's `rate` per transition, the `diagonal` of Q + cI, and which states are `allowed`."""

    rate: Array
    diagonal: Array
    allowed: Array
    terms: Array
    total: Array
    partial: Array


def posterior(
    panel: Panel,
    hazard: Array,
    predictor: Array,
    risk: Array,
    uniform: Array | None = None,
    *,
    forward_only: bool = False,
) -> Posterior:
    """A course is drawn only with a `uniform` number per subject. `forward_only` gives the likelihood and `last`."""
    process, n = panel.process, len(panel)
    origin, event, target, _ = np.array(process.transitions).T.copy()
    states, order = np.array(process.states), np.argsort(process.tie_rank)
    hazards = (np.ascontiguousarray(x) for x in (hazard, predictor, risk))
    chain = Chain(states, process.index(origin), process.index(target), event, order, *hazards)
    n_states, n_pieces = len(states), len(panel.grid) + 3 * len(order) + 1
    start, stop = np.zeros((2, n_pieces))
    exact, has, lacks = np.zeros((3, n_pieces), np.int64)
    before, after = np.zeros((2, n_pieces + 1, n_states))
    pieces = _Pieces(start, stop, exact, has, lacks, np.zeros((n_pieces, len(event))), before, after)
    diagonal, allowed, total, partial = np.zeros((4, n_states))
    series = _Series(np.zeros(len(event)), diagonal, allowed, np.zeros((_MOST_TERMS, n_states)), total, partial)
    n_back = 0 if forward_only else n
    per_subject = (
        np.zeros(n),
        np.zeros((n_back, *hazard.shape)),
        np.zeros((n_back, len(event))),
        np.zeros((n, n_states)),
    )
    result = Posterior(*per_subject, np.full(panel.lower.shape, np.inf))
    uniform = np.empty(0) if uniform is None else uniform
    _follow(chain, panel.entry, panel.end, panel.lower, panel.upper, uniform, pieces, series, result)
    return result


@compiled_in_place
def _follow(
    chain: Chain,
    entry: Array,
    end: Array,
    lower: Array,
    upper: Array,
    uniform: Array,
    pieces: _Pieces,
    series: _Series,
    result: Posterior,
) -> None:
    for i in range(len(entry)):
        n_pieces = _cut(chain, entry[i], end[i], lower[:, i], upper[:, i], pieces)
        for p in range(n_pieces):
            g = math.ceil(pieces.stop[p]) - 1
            length = pieces.stop[p] - pieces.start[p] if pieces.event[p] == NO_EVENT else 1.0
            for e in range(len(chain.event)):
                hazard = chain.hazard[g, e] * chain.risk[chain.predictor[g, e], i]
                pieces.hazard[p, e] = length * min(hazard, _LARGEST_HAZARD / len(chain.order))
        result.log_likelihood[i] = _forward(chain, n_pieces, pieces, series)
        if not math.isfinite(result.log_likelihood[i]):
            continue
        for s in range(len(chain.states)):
            result.last[i, s] = pieces.before[n_pieces, s]
        if len(result.residual):
            _backward(chain, i, n_pieces, pieces, series, result)
        if len(uniform):
            _draw(chain, n_pieces, uniform[i], pieces, series, result.drawn[:, i])


@compiled_in_place
def _cut(chain: Chain, entry: float, end: float, lower: Array, upper: Array, pieces: _Pieces) -> int:
    """Fill in the pieces, and count them. What is known at the end stands after the last."""
    now, p = entry, 0
    while True:
        has, lacks, stop = 0, 0, min(math.floor(now) + 1.0, end)
        for k in range(len(lower)):
            if upper[k] <= now:
                has |= 1 << k
            elif lower[k] > now:
                lacks |= 1 << k
                stop = min(stop, lower[k])
            else:
                stop = min(stop, upper[k])
        pieces.has[p], pieces.lacks[p] = has, lacks
        if now >= end:
            return p
        pieces.start[p], pieces.stop[p], pieces.event[p] = now, stop, NO_EVENT
        p += 1
        for k in chain.order:
            if lower[k] == upper[k] == stop:
                pieces.start[p], pieces.stop[p], pieces.event[p] = stop, stop, k
                p += 1
        now = stop


@compiled_in_place
def _forward(chain: Chain, n_pieces: int, pieces: _Pieces, series: _Series) -> float:
    """The log-likelihood. before[p] gets the chances of the states given all that precedes piece p."""
    states, before, log_likelihood = chain.states, pieces.before, 0.0
    for s in range(len(states)):
        before[0, s] = states[s] == pieces.has[0]
    everything = (1 << len(chain.order)) - 1
    for p in range(n_pieces):
        here, there, k = before[p], before[p + 1], pieces.event[p]
        if k != NO_EVENT:
            for s in range(len(states)):
                there[s] = here[s] * (states[s] >> k & 1)  # a composite, which its part has brought
            for e in range(len(chain.event)):
                if chain.event[e] == k:
                    there[chain.target[e]] += here[chain.origin[e]] * pieces.hazard[p, e]
        elif pieces.has[p] | pieces.lacks[p] == everything:
            for s in range(len(states)):
                there[s] = here[s] * (states[s] == pieces.has[p])
            for e in range(len(chain.event)):
                if states[chain.origin[e]] == pieces.has[p]:
                    log_likelihood -= pieces.hazard[p, e]
        else:
            log_likelihood -= _expand(chain, pieces, p, here, series)[0]
            for s in range(len(states)):
                there[s] = series.total[s]
        if p == n_pieces - 1:
            for s in range(len(states)):
                there[s] *= states[s] & pieces.has[p + 1] == pieces.has[p + 1]
        total = _normalise(there)
        if total != 1:
            log_likelihood += math.log(total)
    return log_likelihood


@compiled_in_place
def _backward(chain: Chain, i: int, n_pieces: int, pieces: _Pieces, series: _Series, result: Posterior) -> None:
    """after[p] gets the chance of all that follows the start of piece p, from each state, up to a factor."""
    states, after, observed = chain.states, pieces.after, result.observed[i]
    for s in range(len(states)):
        after[n_pieces, s] = states[s] & pieces.has[n_pieces] == pieces.has[n_pieces]
    everything = (1 << len(chain.order)) - 1
    for p in range(n_pieces - 1, -1, -1):
        before, here, there, k = pieces.before[p], after[p], after[p + 1], pieces.event[p]
        residual = result.residual[i, math.ceil(pieces.stop[p]) - 1]
        if k != NO_EVENT:
            for s in range(len(states)):
                here[s] = there[s] * (states[s] >> k & 1)
            for e in range(len(chain.event)):
                series.rate[e] = (chain.event[e] == k) * pieces.hazard[p, e] * there[chain.target[e]]
                here[chain.origin[e]] += series.rate[e]
            total = _inner(before, here)
            for e in range(len(chain.event)):
                share = before[chain.origin[e]] * series.rate[e] / total
                residual[e] += share
                observed[e] += share
            _normalise(here)
        elif pieces.has[p] | pieces.lacks[p] == everything:
            for s in range(len(states)):
                here[s] = states[s] == pieces.has[p]
            for e in range(len(chain.event)):
                if states[chain.origin[e]] == pieces.has[p]:
                    residual[e] -= pieces.hazard[p, e]
        else:
            n_terms = _expand(chain, pieces, p, before, series)[1]
            _differentiate(chain, n_terms, there, here, series, residual, observed)
            _normalise(here)


@compiled_in_place
def _expand(chain: Chain, pieces: _Pieces, p: int, start: Array, series: _Series) -> tuple[float, int]:
    """The terms start (Q + cI)^m / m! of piece p, and their `total`. Returns c and the number of terms."""
    rate, diagonal, allowed, terms, total, _ = series
    has, lacks, largest = pieces.has[p], pieces.lacks[p], 0.0
    for s, state in enumerate(chain.states):
        allowed[s], diagonal[s] = state & has == has and state & lacks == 0, 0
    for e in range(len(rate)):
        s = chain.origin[e]
        rate[e] = allowed[s] * pieces.hazard[p, e]
        diagonal[s] += rate[e]
        largest = max(largest, diagonal[s])
    for s in range(len(total)):
        diagonal[s] = largest - diagonal[s]
        terms[0, s] = total[s] = start[s] * allowed[s]
    # A term for each event, and then enough for a Poisson count of mean c.
    n_terms = min(len(chain.order) + 4 + int(largest + 6 * math.sqrt(largest)), _MOST_TERMS)
    for m in range(1, n_terms):
        for s in range(len(total)):
            terms[m, s] = terms[m - 1, s] * diagonal[s]
        for e in range(len(rate)):
            terms[m, chain.target[e]] += terms[m - 1, chain.origin[e]] * rate[e]
        for s in range(len(total)):
            terms[m, s] *= allowed[s] / m
            total[s] += terms[m, s]
    return largest, n_terms


@compiled_in_place
def _differentiate(
    chain: Chain, n_terms: int, there: Array, here: Array, series: _Series, residual: Array, observed: Array
) -> None:
    """Horner's rule for here = sum (Q + cI)^m there / m!. Each partial sum, with a term, adds to the derivatives."""
    rate, diagonal, allowed, terms, total, partial = series
    scale = 1 / _inner(total, there)
    for s in range(len(here)):
        here[s] = there[s] * allowed[s]
    for m in range(n_terms - 1, 0, -1):
        for s in range(len(here)):
            partial[s] = here[s] / m
            here[s] = (there[s] + partial[s] * diagonal[s]) * allowed[s]
        for e in range(len(rate)):
            s, t = chain.origin[e], chain.target[e]
            here[s] += rate[e] * partial[t]
            flow = terms[m - 1, s] * rate[e] * scale
            observed[e] += flow * partial[t]
            residual[e] += flow * (partial[t] - partial[s])


@compiled_in_place
def _draw(chain: Chain, n_pieces: int, uniform: float, pieces: _Pieces, series: _Series, drawn: Array) -> None:
    """Where `uniform` fell within its choice is uniform too, and so serves for the next."""
    states, start, chance = chain.states, series.partial, series.total
    state, everything = pieces.has[0], (1 << len(chain.order)) - 1
    for p in range(n_pieces):
        k, reached = pieces.event[p], state
        if k != NO_EVENT:
            for e in range(len(chain.event)):
                if chain.event[e] == k and states[chain.origin[e]] == state:
                    reached = states[chain.target[e]]
        elif pieces.has[p] | pieces.lacks[p] != everything:
            for s in range(len(states)):
                start[s] = states[s] == state
            _expand(chain, pieces, p, start, series)
            for s in range(len(states)):
                chance[s] *= pieces.after[p + 1, s]
            _normalise(chance)
            for s in range(len(states)):
                if chance[s] > 0:
                    reached = states[s]
                    if uniform < chance[s]:
                        uniform /= chance[s]
                        break
                    uniform -= chance[s]
        for k in range(len(drawn)):
            if (reached & ~state) >> k & 1:
                drawn[k] = pieces.stop[p] - uniform * (pieces.stop[p] - pieces.start[p])
                uniform = uniform * 256 % 1  # its later digits are still unused
        state = reached


@compiled_in_place
def _inner(first: Array, second: Array) -> float:
    total = 0.0
    for s in range(len(first)):
        total += first[s] * second[s]
    return total


@compiled_in_place
def _normalise(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value
    if total != 1:
        for s in range(len(values)):
            values[s] /= total
    return total
