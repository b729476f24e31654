"""Shallow trees boosted on the Poisson loss of one target, once for each fold left out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled_in_place, compiled_into_callers
from ptmess._learners.trees.grow import Rules, Workspace, grow, make_workspace
from ptmess._learners.trees.matrix import CodeMatrix
from ptmess._learners.trees.nodes import Trees, blank_trees, join
from ptmess._learners.trees.random_numbers import bag_share, draw_seeds, select_rows
from ptmess._workers import Workers

# A high rate keeps the trees few; averaging over the folds smooths what it leaves rough.
_RATE = 0.2
# Interactions of up to three covariates. Deeper ones are left to the forests.
_DEPTH = 3
# The observed count with which a leaf's ratio is pulled toward 1.
_RIDGE = 10.0
# The cuts are random already, so a bag leaves out little.
_BAG_SHARE = 0.9
# Boosting stops once this many rounds have gained less log-likelihood per case than would move C by 0.0005.
_ROUNDS_PER_STEP, _LEAST_GAIN = 25, 0.001
# This bounds the time on large data.
_MOST_ROUNDS = 150
# Covariates that matter only together gain nothing at the root, so among many they are found by luck. To follow up a
# find, a split below the root lends its column this share of its gain at the next root, and so on, tree after tree.
_CARRIED = 0.5


class _Run(NamedTuple):
    """Boosting without one fold: all rows' counts so far, the rows to learn from and to test on, and their leaves.

    `head_start` is what each column has earned for the next root.
    """

    counts: Array
    candidates: Array
    held_out: Array
    leaf: Array
    head_start: Array


def boost(
    matrix: CodeMatrix,
    counts: Sequence[Array],
    unit: Array,
    fold: Array,
    rng: np.random.Generator,
    workers: Workers,
    patience: int = 1,
) -> list[Trees]:
    """For each fold, trees that never saw it. `counts` has each fold's start, as COUNTS (rows,).

    A fold's number of trees is the best one for the other folds, so that its own rows choose nothing.
    With more `patience`, the trees are that many times more and their steps that many times smaller.
    """
    # Every column gets a cut at every node, and the columns of a narrow matrix get several.
    rules = Rules(
        n_draws=len(matrix.blocks) + int(np.clip(len(matrix.blocks), 3, 16)),
        min_rows=5,
        min_expected=0.5,
        max_depth=_DEPTH,
    )
    max_nodes = 2 ** (_DEPTH + 1) - 1
    all_rows = np.flatnonzero(counts[0]["expected"]).astype(np.uint32)
    share = bag_share(_BAG_SHARE, len(all_rows))
    runs = []
    for k, own in enumerate(counts):
        held_out = fold == k
        tested = all_rows[held_out[all_rows]]
        observed = own["observed"].sum(dtype=float, where=~held_out)
        expected = own["expected"].sum(dtype=float, where=~held_out)
        start = own.copy()
        start["expected"] *= np.float32(divide(observed, expected))
        leaf, head_start = np.empty(len(fold), np.uint8), np.zeros(len(matrix.codes))
        runs.append(_Run(start[None], all_rows[~held_out[all_rows]], tested, leaf, head_start))

    def advance(job: tuple[_Run, Array]) -> tuple[Trees, Array]:
        run, seeds = job
        trees, losses = blank_trees(matrix, seeds, max_nodes, 1), np.zeros(len(seeds))
        work, ratio = make_workspace(matrix, len(all_rows), 1, max_nodes), np.zeros(max_nodes, np.float32)
        work = work._replace(head_start=run.head_start)
        _add_trees(matrix.private(), run, unit, share, _RATE / patience, rules, work, ratio, trees, losses)
        return trees, losses

    # losses[k, r] is the change in fold k's loss after r trees.
    parts, losses = [], np.zeros((len(runs), 1))
    least_gain = _LEAST_GAIN / patience * counts[0]["observed"].sum(dtype=float)
    n_steps = patience * _MOST_ROUNDS // _ROUNDS_PER_STEP
    for _ in workers.shown(iter(range(n_steps)), n_steps, "Boosting"):
        seeds = draw_seeds(rng, (len(runs), _ROUNDS_PER_STEP))
        trees, changes = zip(*workers.map(advance, list(zip(runs, seeds, strict=True))), strict=True)
        parts.append(trees)
        losses = np.hstack([losses, losses[:, -1:] + np.cumsum(changes, axis=1)])
        total = losses.sum(axis=0)
        if total[:-_ROUNDS_PER_STEP].min() - total.min() < least_gain:
            break
    best = (total - losses).argmin(axis=1)
    return [join([part[k] for part in parts]).first(count) for k, count in enumerate(best)]


@compiled_in_place
def _add_trees(
    matrix: CodeMatrix,
    run: _Run,
    unit: Array,
    share: float,
    rate: float,
    rules: Rules,
    work: Workspace,
    ratio: Array,
    trees: Trees,
    losses: Array,
) -> None:
    """Fill the blank trees. Each multiplies the expected counts, in place, by its leaves' ratios."""
    counts, candidates, held_out, leaf, head_start = run
    nodes, values, roots, ranks, seeds, _ = trees
    for tree, seed in enumerate(seeds):
        log_ratio = values[roots[tree] :, 0]
        n_rows = select_rows(candidates, unit, seed, share, np.bool_(True), work.rows)
        n_nodes = grow(matrix, counts, n_rows, rules, seed, ranks[tree], work)
        for at in range(n_nodes):
            nodes[roots[tree] + at] = work.nodes[at]
            observed, expected = work.sums[at, 0]["observed"], work.sums[at, 0]["expected"]
            overall = (work.sums[0, 0]["observed"] + _RIDGE) / (work.sums[0, 0]["expected"] + _RIDGE)
            log_ratio[at] = rate * math.log((observed + _RIDGE) / (expected * overall + _RIDGE))
            ratio[at] = math.exp(log_ratio[at])
        for at in range(1, n_nodes):
            if work.nodes[at]["child"]:
                column = work.nodes[at]["column"]
                head_start[column] = max(head_start[column], work.split_gains[at])
        for column in range(len(head_start)):
            head_start[column] *= _CARRIED
        _mark_leaves(work.nodes, n_nodes, matrix.codes, ranks[tree], matrix.rank_start, leaf)
        loss = 0.0
        for row in held_out:
            count = counts[0, row]
            loss += count["expected"] * (ratio[leaf[row]] - 1.0) - count["observed"] * log_ratio[leaf[row]]
        losses[tree] = loss
        for row in range(len(leaf)):
            counts[0, row]["expected"] *= ratio[leaf[row]]


@compiled_into_callers
def _mark_leaves(nodes: Array, n_nodes: int, codes: Array, ranks: Array, rank_start: Array, leaf: Array) -> None:
    """Write every row's leaf. With so few nodes, a vectorised pass over all rows for each beats sorting the rows."""
    for row in range(len(leaf)):
        leaf[row] = 0
    for at in range(n_nodes):
        node, child = nodes[at], np.uint8(nodes[at]["child"])
        column, first_rank = codes[node["column"]], rank_start[node["column"]]
        low, width, here = node["low"], node["width"], np.uint8(at)
        if child and first_rank < 0:
            for row in range(len(leaf)):
                below = np.uint8(child + (np.uint8(column[row] - low) > width))
                leaf[row] = below if leaf[row] == here else leaf[row]
        elif child:
            for row in range(len(leaf)):
                below = np.uint8(child + (np.uint8(ranks[np.uint64(first_rank) + column[row]] - low) > width))
                leaf[row] = below if leaf[row] == here else leaf[row]
