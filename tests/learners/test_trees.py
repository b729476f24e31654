"""The compiled engine against a slow, plain one that draws the same random numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ptmess._compile import compiled
from ptmess._learners.trees import random_numbers
from ptmess._learners.trees.boosting import boost
from ptmess._learners.trees.counts import make_counts
from ptmess._learners.trees.forest import STRENGTHS, grow_forest
from ptmess._learners.trees.grow import NUMBERS_PER_NODE, SPARE_DRAWS, TIE_MARGIN
from ptmess._learners.trees.matrix import make_matrix
from ptmess._workers import Workers

N = 160
ROWS = np.arange(N, dtype=np.uint32)
uniform = compiled(random_numbers.uniform)


def example(seed, n_columns, n_targets):
    """Counts are multiples of 1/64, so that sums are exact in any order. The last column is a factor."""
    rng = np.random.default_rng(seed)
    n_codes = np.array([*rng.integers(3, 257, n_columns - 1), 13])
    codes = np.array([rng.integers(size, size=N) for size in n_codes], np.uint16)
    expected = rng.integers(1, 64, (n_targets, N)) / 64
    observed = rng.poisson(expected * np.exp(codes[0] / n_codes[0] + codes[-1] % 2 - 1))
    matrix = make_matrix(codes, n_codes, np.arange(n_columns) == n_columns - 1, np.arange(n_columns))
    return matrix, make_counts(observed, expected)


def plain_tree(matrix, counts, seed, ranks, share):
    """Each row's log ratios (rows, targets, strengths), and whether it is in the bag."""
    x = matrix.codes.astype(int)
    x[-1] = ranks[x[-1]]
    observed, expected = counts["observed"].astype(float), counts["expected"].astype(float)
    in_bag = np.array([uniform(~seed, row) < share for row in range(N)])
    overall = observed[:, in_bag].sum(axis=1) / expected[:, in_bag].sum(axis=1)
    queue, result = [(np.ones(N, bool), np.ones((len(counts), len(STRENGTHS))))], np.empty((N, len(counts), 3))
    for number, (inside, ratio) in enumerate(queue, 1):
        result[inside] = np.log(ratio)
        left = plain_split(matrix, x, observed, expected, np.flatnonzero(inside & in_bag), seed, number)
        for side in () if left is None else (inside & left, inside & ~left):
            o, e = observed[:, side & in_bag].sum(axis=1), expected[:, side & in_bag].sum(axis=1) * overall
            queue.append((side, (o[:, None] + STRENGTHS) / (e[:, None] + STRENGTHS / ratio)))
    return result, in_bag


def plain_split(matrix, x, observed, expected, rows, seed, number):
    counter, n_blocks = number * NUMBERS_PER_NODE, len(matrix.blocks)
    first_block, n_draws = int(uniform(seed, counter) * n_blocks), -(-n_blocks // 3)
    best, best_left = 0, None
    for draw in range(n_draws + SPARE_DRAWS):
        if draw >= n_draws and best:
            break
        block = (first_block + draw) % n_blocks
        pivot, companion = (rows[int(uniform(seed, counter + 2 * draw + i) * len(rows))] for i in (2, 3))
        for column, highest in zip(matrix.slot_column[block], matrix.highest_cut[block], strict=True):
            cut = min(x[column, pivot], highest)
            left = np.where(x[column] == 0, x[column, companion] <= cut or cut == 0, x[column] <= cut)
            sides = rows[left[rows]], rows[~left[rows]]
            if all(len(side) >= 3 and expected[:, side].sum() >= 1 for side in sides):
                total, q = (
                    observed[:, rows].sum(axis=1),
                    expected[:, sides[0]].sum(axis=1) / expected[:, rows].sum(axis=1),
                )
                gain = np.sum((observed[:, sides[0]].sum(axis=1) - total * q) ** 2 / (q * (1 - q) * (total + 1)))
                if gain > best * TIE_MARGIN:
                    best, best_left = gain, left
    return best_left


@pytest.mark.parametrize(("n_columns", "n_targets"), [(2, 1), (5, 3), (70, 2)])
def test_forest_equals_the_plain_one(n_columns, n_targets):
    matrix, counts = example(n_columns, n_columns, n_targets)
    seeds, unit = np.array([11, 22, 33]), np.arange(N)
    forest = grow_forest(matrix, counts, unit, seeds, Workers())
    plain = [
        plain_tree(matrix, counts, *tree, forest.bag_share) for tree in zip(seeds, forest.trees.ranks, strict=True)
    ]
    values, out = np.array([tree.reshape(N, -1) for tree, _ in plain]), ~np.array([bag for _, bag in plain])[:, :, None]
    assert len(forest.trees.nodes) > 60
    assert_allclose(forest.predict(matrix.codes, ROWS), values.mean(axis=0), atol=1e-5)
    assert_allclose(
        forest.predict(matrix.codes, ROWS, unit), (values * out).sum(axis=0) / np.maximum(out.sum(axis=0), 1), atol=1e-5
    )


def test_a_rows_outcome_does_not_reach_its_out_of_bag_prediction():
    matrix, counts = example(0, 3, 2)
    changed, unit = counts.copy(), np.arange(N) // 2
    changed["observed"][:, :2] += 9
    before, after = (
        grow_forest(matrix, x, unit, np.arange(30), Workers()).predict(matrix.codes, ROWS, unit)
        for x in (counts, changed)
    )
    assert (before[:2] == after[:2]).all() and (before[2:] != after[2:]).any()


def test_a_folds_outcomes_do_not_reach_its_boosted_trees():
    matrix, (counts,) = example(1, 3, 1)
    changed, fold = counts.copy(), np.arange(N) % 4
    changed["observed"][fold == 0] *= 2
    before, after = (
        boost(matrix, [x] * 4, np.arange(N), fold, np.random.default_rng(0), Workers())[0].first(2)
        for x in (counts, changed)
    )
    assert before.values.any() and (before.values == after.values).all()


def test_boosting_follows_up_an_interaction_among_many_columns():
    rng, n_rows, n_columns = np.random.default_rng(0), 6000, 150
    codes, rows = rng.integers(1, 41, (n_columns, n_rows), np.uint16), np.arange(n_rows, dtype=np.uint32)
    matrix = make_matrix(codes, np.full(n_columns, 41), np.zeros(n_columns, bool), np.arange(n_columns))
    # Neither column has an effect of its own.
    truth = 1.5 * np.prod((codes[:2] - 20.5) / 20, axis=0)
    counts = make_counts(rng.poisson(0.5 * np.exp(truth)), np.ones(n_rows))
    per_fold = boost(matrix, [counts] * 5, rows, rows % 5, rng, Workers())
    scores = sum(trees.total(codes, rows).values[:, 0] for trees in per_fold) / 5
    # Without a head start at the root, 0.41 of the variance is left.
    assert np.mean((scores - truth) ** 2) < 0.3 * truth.var()


def level_ranks(effects):
    """Each of 200 trees' ranks (trees, levels), for a factor whose levels have these log ratios."""
    codes = (1 + np.arange(1200) % len(effects)).astype(np.uint16)[None]
    matrix = make_matrix(codes, np.array([len(effects) + 1]), np.array([True]), np.arange(1))
    counts = make_counts(np.exp(effects)[codes - 1], np.ones(codes.shape))
    ranks = grow_forest(matrix, counts, np.arange(1200), np.arange(200), Workers()).trees.ranks
    assert (ranks[:, 0] == 0).all()
    return ranks[:, 1:].astype(int)


def test_levels_are_ordered_by_their_effects():
    effects = np.array([0.5, -1, 1, 0])
    assert (np.argsort(level_ranks(effects)) == np.argsort(effects)).all()


def test_levels_without_effects_get_a_random_order():
    first = level_ranks(np.zeros(4)).argmin(axis=1)
    assert_allclose(np.bincount(first) / len(first), 0.25, atol=0.1)
