"""The Aalen-Johansen recursion, with the infinitesimal jackknife carried along.

A unit (a subject or a cluster) has a row z: its influence on each state's probability, then its weight at risk in each
state. At every time, all rows are multiplied by one matrix, and only the units with a stay that starts or ends then
change in any other way. So the sum of z'z follows without visiting the others.
"""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled


class Changes(NamedTuple):
    """The starts and ends of stays, in order of time. Those at position j are first[j] to first[j + 1] - 1.

    `weight` is what the change adds to the weight at risk in `origin`. Only a transition has another `target`.
    """

    first: Array
    unit: Array
    origin: Array
    target: Array
    weight: Array


@compiled
def probabilities(changes: Changes, at_risk: Array, staying: Array) -> Array:
    """(times, states), from the first state. `staying` is the share of those at risk in a state who do not leave it."""
    p = np.zeros(at_risk.shape)
    p[0, 0] = 1
    for j in range(1, len(p)):
        for state in range(p.shape[1]):
            p[j, state] = p[j - 1, state] * staying[j, state]
        for i in range(changes.first[j], changes.first[j + 1]):
            origin, target = changes.origin[i], changes.target[i]
            if target != origin:
                p[j, target] -= p[j - 1, origin] * changes.weight[i] / at_risk[j, origin]
    return p


@compiled
def _fill_step(step: Array, changes: Changes, j: int, p: Array, at_risk: Array) -> None:
    """The matrix of time j: I + dA for the influences, and -p dA / Y for each unit of weight at risk."""
    n_states = p.shape[1]
    step.fill(0)
    for k in range(len(step)):
        step[k, k] = 1
    for i in range(changes.first[j], changes.first[j + 1]):
        origin, target = changes.origin[i], changes.target[i]
        if target != origin:
            hazard = -changes.weight[i] / at_risk[j, origin]
            expected = hazard * p[j - 1, origin] / at_risk[j, origin]
            step[origin, origin] -= hazard
            step[origin, target] += hazard
            step[n_states + origin, origin] += expected
            step[n_states + origin, target] -= expected


@compiled
def _moved(changes: Changes, i: int, j: int, p: Array, at_risk: Array) -> float:
    """The probability that change i, at time j, carries from its origin to its target."""
    origin = changes.origin[i]
    return 0.0 if changes.target[i] == origin else -changes.weight[i] * p[j - 1, origin] / at_risk[j, origin]


@compiled
def _multiply(left: Array, right: Array, out: Array) -> None:
    """Most of `left` is 0, which a library's product would not use."""
    out.fill(0)
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            if left[i, k] != 0:
                for m in range(right.shape[1]):
                    out[i, m] += left[i, k] * right[k, m]


@compiled
def _advance(z: Array, unit: int, products: Array, block: int, work: Array) -> None:
    for k in range(len(work)):
        work[k], z[unit, k] = z[unit, k], 0
    for k in range(len(work)):
        if work[k] != 0:
            for m in range(len(work)):
                z[unit, m] += work[k] * products[block, k, m]


@compiled
def variances(changes: Changes, p: Array, at_risk: Array, n_left: Array, merged_into: Array) -> Array:
    """(times, merged states), of the sums of states that `merged_into` makes. `n_left` counts each unit's changes,
    and is used up.

    The past is held as blocks of 1, 2, 4, ... times, each with the product of its matrices, and a unit's row stands at
    the end of the block of its latest change. So it is a logarithmic number of products from the present, and no matrix
    is inverted, which would fail once a state empties.
    """
    n_states, size = p.shape[1], 2 * p.shape[1]
    z, latest = np.zeros((len(n_left), size)), np.zeros(len(n_left), np.int64)
    products, starts, n_blocks = np.zeros((64, size, size)), np.zeros(64, np.int64), 0
    squares, work, row = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    variance = np.zeros((len(p), merged_into.max() + 1))
    for j in range(len(p)):
        step = products[n_blocks]
        _fill_step(step, changes, j, p, at_risk)
        _multiply(step.T, squares, work)
        _multiply(step.T, work.T, squares)
        starts[n_blocks] = j
        n_blocks += 1
        for i in range(changes.first[j], changes.first[j + 1]):
            unit, origin = changes.unit[i], changes.origin[i]
            for block in range(n_blocks):
                if changes.first[starts[block]] >= latest[unit] > 0:
                    _advance(z, unit, products, block, row)
            latest[unit] = i + 1
            n_left[unit] -= 1
            moved = _moved(changes, i, j, p, at_risk)
            for k, amount in ((origin, -moved), (changes.target[i], moved), (n_states + origin, changes.weight[i])):
                for m in range(size):
                    squares[k, m] += amount * z[unit, m]
                z[unit, k] += amount
                for m in range(size):
                    squares[m, k] += amount * z[unit, m]
        for state in range(n_states):
            for other in range(n_states):
                if merged_into[other] == merged_into[state]:
                    variance[j, merged_into[state]] += squares[state, other]
        while n_blocks > 1 and j + 1 - starts[n_blocks - 1] == starts[n_blocks - 1] - starts[n_blocks - 2]:
            n_blocks -= 1
            for i in range(changes.first[starts[n_blocks - 1]], changes.first[starts[n_blocks]]):
                if latest[changes.unit[i]] == i + 1 and n_left[changes.unit[i]] > 0:
                    _advance(z, changes.unit[i], products, n_blocks, row)
            _multiply(products[n_blocks - 1], products[n_blocks], work)
            for k in range(size):
                for m in range(size):
                    products[n_blocks - 1, k, m] = work[k, m]
    return variance


@compiled
def area_influences(changes: Changes, p: Array, at_risk: Array, widths: Array, n_units: int) -> Array:
    """(units, states): the influence on the sum of widths times probabilities, by one pass back through time."""
    n_states, size = p.shape[1], 2 * p.shape[1]
    # What each element of z adds to the areas from now on.
    worth, earlier, step = np.zeros((size, n_states)), np.zeros((size, n_states)), np.zeros((size, size))
    influence = np.zeros((n_units, n_states))
    for j in range(len(p) - 1, -1, -1):
        for state in range(n_states):
            worth[state, state] += widths[j]
        for i in range(changes.first[j], changes.first[j + 1]):
            origin, target, moved = changes.origin[i], changes.target[i], _moved(changes, i, j, p, at_risk)
            for state in range(n_states):
                jump = moved * (worth[target, state] - worth[origin, state])
                influence[changes.unit[i], state] += jump + changes.weight[i] * worth[n_states + origin, state]
        _fill_step(step, changes, j, p, at_risk)
        _multiply(step, worth, earlier)
        worth, earlier = earlier, worth
    return influence
