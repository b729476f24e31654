"""The compiled engine against a slow, plain one that draws the same random numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ptmess._trees.boosting import boost
from ptmess._trees.chance import uniform
from ptmess._trees.forest import STRENGTHS, grow_forest
from ptmess._trees.grow import NUMBERS_PER_NODE, SPARE_DRAWS, TIE_MARGIN
from ptmess._trees.table import make_table
from ptmess._workers import Workers

N = 160
ROWS = np.arange(N, dtype=np.uint32)


def example(seed, n_columns, n_targets):
    """Amounts are multiples of 1/64, so that sums are exact in any order. The last column is a factor."""
    rng = np.random.default_rng(seed)
    n_codes = np.array([*rng.integers(3, 257, n_columns - 1), 13])
    codes = np.array([rng.integers(size, size=N) for size in n_codes], np.uint16)
    expected = rng.integers(1, 64, (n_targets, N)) / 64
    observed = rng.poisson(expected * np.exp(codes[0] / n_codes[0] + codes[-1] % 2 - 1))
    table = make_table(codes, n_codes, np.arange(n_columns) == n_columns - 1, np.arange(n_columns))
    return table, np.stack([observed, expected], axis=2).astype(np.float32)


def plain_tree(table, amounts, seed, ranks, share):
    """Each row's log ratios (rows, targets, strengths), and whether it is in the bag."""
    x = table.codes.astype(int)
    x[-1] = ranks[x[-1]]
    observed, expected = amounts.astype(float).transpose(2, 0, 1)
    in_bag = np.array([uniform(~seed, row) < share for row in range(N)])
    overall = observed[:, in_bag].sum(axis=1) / expected[:, in_bag].sum(axis=1)
    queue, result = [(np.ones(N, bool), np.ones((len(amounts), len(STRENGTHS))))], np.empty((N, len(amounts), 3))
    for number, (inside, ratio) in enumerate(queue, 1):
        result[inside] = np.log(ratio)
        left = plain_split(table, x, observed, expected, np.flatnonzero(inside & in_bag), seed, number)
        for side in () if left is None else (inside & left, inside & ~left):
            o, e = observed[:, side & in_bag].sum(axis=1), expected[:, side & in_bag].sum(axis=1) * overall
            queue.append((side, (o[:, None] + STRENGTHS) / (e[:, None] + STRENGTHS / ratio)))
    return result, in_bag


def plain_split(table, x, observed, expected, rows, seed, number):
    counter, n_blocks = number * NUMBERS_PER_NODE, len(table.lanes)
    first_block, n_draws = int(uniform(seed, counter) * n_blocks), -(-n_blocks // 3)
    best, best_left = 0, None
    for draw in range(n_draws + SPARE_DRAWS):
        if draw >= n_draws and best:
            break
        block = (first_block + draw) % n_blocks
        pivot, companion = (rows[int(uniform(seed, counter + 2 * draw + i) * len(rows))] for i in (2, 3))
        for column, highest in zip(table.lane_column[block], table.highest_cut[block], strict=True):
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
    table, amounts = example(n_columns, n_columns, n_targets)
    seeds, unit = np.array([11, 22, 33]), np.arange(N)
    forest = grow_forest(table, amounts, unit, seeds, Workers())
    plain = [
        plain_tree(table, amounts, *tree, forest.bag_share) for tree in zip(seeds, forest.trees.ranks, strict=True)
    ]
    values, out = np.array([tree.reshape(N, -1) for tree, _ in plain]), ~np.array([bag for _, bag in plain])[:, :, None]
    assert len(forest.trees.nodes) > 60
    assert_allclose(forest.predict(table.codes, ROWS), values.mean(axis=0), atol=1e-5)
    assert_allclose(
        forest.predict(table.codes, ROWS, unit), (values * out).sum(axis=0) / np.maximum(out.sum(axis=0), 1), atol=1e-5
    )


def test_a_rows_outcome_does_not_reach_its_out_of_bag_prediction():
    table, amounts = example(0, 3, 2)
    changed, unit = amounts.copy(), np.arange(N) // 2
    changed[:, :2, 0] += 9
    before, after = (
        grow_forest(table, x, unit, np.arange(30), Workers()).predict(table.codes, ROWS, unit)
        for x in (amounts, changed)
    )
    assert (before[:2] == after[:2]).all() and (before[2:] != after[2:]).any()


def test_a_folds_outcomes_do_not_reach_its_boosted_trees():
    table, (amounts,) = example(1, 3, 1)
    changed, fold = amounts.copy(), np.arange(N) % 4
    changed[fold == 0, 0] *= 2
    before, after = (
        boost(table, x, np.arange(N), fold, np.random.default_rng(0), Workers())[0].first(2) for x in (amounts, changed)
    )
    assert before.values.any() and (before.values == after.values).all()
