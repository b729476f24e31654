"""Shapley values by sampled orders (Strumbelj and Kononenko 2014), against a weighted background.

A draw takes a background row and gives it the subject's values one column at a time, in a random order, and then again
in the reverse order. A column's contribution is the mean change when its turn comes. The reverse order makes a draw
exact for effects of single columns and of pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._workers import blocks

# A subject costs about this many predictions: two per draw and column, within the limits on the draws.
_N_PREDICTIONS = 10_000
_FEWEST_DRAWS, _MOST_DRAWS = 64, 256
# The invented rows of one call take about 16 MB.
_CELLS_PER_CALL = 2_000_000
# Balancing on more columns than this share of the draws would add more noise than it takes away.
_MOST_BALANCED = 0.5
# A direction in which the draws hardly vary is left unbalanced, as it would take huge weights.
_FLAT = 1e-3

# From marks of the columns that have the subject's value (columns, rows), and the rows' background rows, to
# predictions (rows, outputs).
Game = Callable[[Array, Array], Array]


class Draws(NamedTuple):
    """Per draw: its background `row`, its `weight`, and each column's `turn` (draws, columns)."""

    row: Array
    weight: Array
    turn: Array


def spread_sample(weight: Array, size: int) -> Array:
    """Rows at even steps of the cumulative weight."""
    cumulative = np.cumsum(weight)
    return np.searchsorted(cumulative, (np.arange(size) + 0.5) / size * cumulative[-1])


def make_draws(x: Array, risk: Array, weight: Array, n_columns: int, seed: int) -> Draws:
    """Draws spread over the background's `risk`, and weighted to have its means of `x` (rows, numeric columns)."""
    n_draws = int(np.clip(_N_PREDICTIONS // (2 * n_columns), _FEWEST_DRAWS, _MOST_DRAWS))
    order = np.argsort(risk, kind="stable")
    row = order[spread_sample(weight[order], n_draws)]
    turn = np.random.default_rng(seed).permuted(np.tile(np.arange(n_columns), (n_draws, 1)), axis=1)
    share = np.full(n_draws, 1 / n_draws)
    if x.shape[1] <= _MOST_BALANCED * n_draws:
        # The regression estimator of survey sampling, which is exact for a linear model.
        drawn_mean, spread = x[row].mean(axis=0), x.std(axis=0)
        gap = divide(np.average(x, axis=0, weights=weight) - drawn_mean, spread)
        share += np.linalg.lstsq(divide(x[row] - drawn_mean, spread).T, gap, rcond=_FLAT)[0]
    return Draws(row, share, turn)


def shapley_values(game: Game, draws: Draws, prediction: Array, background: Array, mean: Array) -> Array:
    """Shape (outputs, columns). They add up to the subject's `prediction` less the `mean`.

    `background` has the predictions of the background's rows, (rows, outputs).
    """
    n_draws, n_columns = draws.turn.shape
    changes = np.concatenate(
        [
            _changes(game, draws.row[block], draws.turn[block], prediction, background)
            for block in blocks(n_draws, max(_CELLS_PER_CALL // (2 * n_columns**2), 1))
        ]
    )
    values = np.einsum("d,dco->co", draws.weight, changes)
    # What is left is the draws' error in the mean. Each column takes a part in proportion to its sampling variance.
    variance = changes.var(axis=0)
    part = divide(variance, variance.sum(axis=0), otherwise=1 / n_columns)
    return (values + part * (prediction - mean - values.sum(axis=0))).T


def _changes(game: Game, row: Array, turn: Array, prediction: Array, background: Array) -> Array:
    """Each column's change in each draw, as the mean over both orders: (draws, columns, outputs)."""
    n_draws, n_columns = turn.shape
    turn, row = np.vstack([turn, n_columns - 1 - turn]), np.tile(row, 2)
    path = np.empty((len(turn), n_columns + 1, len(prediction)))
    path[:, 0], path[:, -1] = background[row], prediction
    if n_columns > 1:
        is_own = turn.T[:, :, None] < np.arange(1, n_columns)
        between = game(is_own.reshape(n_columns, -1), row.repeat(n_columns - 1))
        path[:, 1:-1] = between.reshape(len(turn), n_columns - 1, -1)
    changes = np.take_along_axis(np.diff(path, axis=1), turn[:, :, None], axis=1)
    return (changes[:n_draws] + changes[n_draws:]) / 2
