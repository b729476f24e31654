"""Shallow trees boosted on the Poisson loss of one target, once for each fold left out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled_in_place
from ptmess._learners.trees.grow import Rules, Workspace, grow, make_workspace
from ptmess._learners.trees.matrix import CodeMatrix
from ptmess._learners.trees.nodes import NODE, Trees, join
from ptmess._learners.trees.random_numbers import draw_seeds, select_rows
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
# These two bound the time on large data.
_MOST_ROUNDS = 150
_MOST_BAG_ROWS = 20_000


@dataclass
class _Run:
    """The state of boosting without one fold. losses[r] is the change in that fold's loss after r trees."""

    counts: Array
    candidates: Array
    held_out: Array
    parts: list[Trees]
    losses: list[float]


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
    share = min(_BAG_SHARE, _MOST_BAG_ROWS / max(len(all_rows), 1))
    runs = []
    for k, own in enumerate(counts):
        held_out = fold == k
        tested = all_rows[held_out[all_rows]]
        observed = own["observed"].sum(dtype=float, where=~held_out)
        expected = own["expected"].sum(dtype=float, where=~held_out)
        start = own.copy()
        start["expected"] *= np.float32(divide(observed, expected))
        runs.append(_Run(start[None], all_rows[~held_out[all_rows]], tested, [], [0.0]))

    def advance(job: tuple[_Run, Array]) -> None:
        run, seeds = job
        nodes, values = np.zeros((len(seeds), max_nodes), NODE), np.zeros((len(seeds), max_nodes), np.float32)
        ranks, losses = np.empty((len(seeds), matrix.n_ranks), np.uint8), np.zeros(len(seeds))
        work = make_workspace(matrix, len(all_rows), 1, max_nodes)
        _add_trees(
            matrix.private(),
            run.counts,
            run.candidates,
            run.held_out,
            unit,
            share,
            _RATE / patience,
            rules,
            seeds,
            work,
            np.empty(len(fold), np.uint8),
            np.zeros((2, max_nodes), np.float32),
            nodes,
            values,
            ranks,
            losses,
        )
        roots = np.arange(len(seeds) + 1) * max_nodes
        run.parts.append(Trees(nodes.ravel(), values.reshape(-1, 1), roots, ranks, seeds, matrix.rank_start))
        run.losses += (run.losses[-1] + np.cumsum(losses)).tolist()

    least_gain = _LEAST_GAIN / patience * counts[0]["observed"].sum(dtype=float)
    n_steps = patience * _MOST_ROUNDS // _ROUNDS_PER_STEP
    for _ in workers.shown(iter(range(n_steps)), n_steps, "Boosting"):
        seeds = draw_seeds(rng, (len(runs), _ROUNDS_PER_STEP))
        workers.map(advance, list(zip(runs, seeds, strict=True)))
        losses = np.array([run.losses for run in runs])
        best = (losses.sum(axis=0) - losses).argmin(axis=1)
        total = losses.sum(axis=0)
        if total[:-_ROUNDS_PER_STEP].min() - total.min() < least_gain:
            break
    return [join(run.parts).first(count) for run, count in zip(runs, best, strict=True)]


@compiled_in_place
def _add_trees(
    matrix: CodeMatrix,
    counts: Array,
    candidates: Array,
    held_out: Array,
    unit: Array,
    share: float,
    rate: float,
    rules: Rules,
    seeds: Array,
    work: Workspace,
    leaf: Array,
    per_node: Array,
    nodes: Array,
    values: Array,
    ranks: Array,
    losses: Array,
) -> None:
    """Add a tree per seed. Each multiplies the expected counts, in place, by its leaves' ratios."""
    ratio, log_ratio = per_node[0], per_node[1]
    for tree, seed in enumerate(seeds):
        n_rows = select_rows(candidates, unit, seed, share, np.bool_(True), work.rows)
        n_nodes = grow(matrix, counts, n_rows, rules, seed, ranks[tree], work)
        for at in range(n_nodes):
            nodes[tree, at] = work.nodes[at]
            observed, expected = work.sums[at, 0]["observed"], work.sums[at, 0]["expected"]
            overall = (work.sums[0, 0]["observed"] + _RIDGE) / (work.sums[0, 0]["expected"] + _RIDGE)
            values[tree, at] = log_ratio[at] = rate * math.log((observed + _RIDGE) / (expected * overall + _RIDGE))
            ratio[at] = math.exp(log_ratio[at])
        _mark_leaves(work.nodes, n_nodes, matrix.codes, ranks[tree], matrix.rank_start, leaf)
        loss = 0.0
        for row in held_out:
            count = counts[0, row]
            loss += count["expected"] * (ratio[leaf[row]] - 1.0) - count["observed"] * log_ratio[leaf[row]]
        losses[tree] = loss
        for row in range(len(leaf)):
            counts[0, row]["expected"] *= ratio[leaf[row]]


@compiled_in_place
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
