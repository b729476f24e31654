"""Shallow trees boosted on the Poisson loss of one target, once for each fold left out."""

import math
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled
from ptmess._trees.grow import Rules, Workspace, grow, make_workspace
from ptmess._trees.matrix import CodeMatrix
from ptmess._trees.nodes import NODE, Trees, find_leaves, join
from ptmess._trees.random_numbers import draw_seeds, select_rows
from ptmess._workers import Workers

# A high rate keeps the trees few; averaging over the folds smooths what it leaves rough.
_RATE = 0.2
# Interactions of up to three covariates. Deeper ones are left to the forests.
_DEPTH = 3
# The observed count with which a leaf's ratio is pulled toward 1.
_RIDGE = 10.0
# The cuts are random already, so a bag leaves out little.
_BAG_SHARE = 0.9
# Boosting stops once about this many rounds have brought no fold a gain.
_ROUNDS_PER_STEP = 25
# These two bound the time on large data.
_MOST_ROUNDS = 150
_MOST_BAG_ROWS = 30_000


@dataclass
class _Run:
    """The state of boosting without one fold. losses[r] is the change in that fold's loss after r trees."""

    counts: Array
    candidates: Array
    held_out: Array
    parts: list[Trees]
    losses: list[float]


def boost(
    matrix: CodeMatrix, counts: Array, unit: Array, fold: Array, rng: np.random.Generator, workers: Workers
) -> list[Trees]:
    """For each fold, trees that never saw it. `counts` is COUNTS (rows,).

    A fold's number of trees is the best one for the other folds, so that its own rows choose nothing.
    """
    # Every column gets a cut at every node, and the columns of a narrow matrix get several.
    rules = Rules(
        n_draws=len(matrix.blocks) + int(np.clip(len(matrix.blocks), 3, 16)),
        min_rows=5,
        min_expected=0.5,
        max_depth=_DEPTH,
    )
    max_nodes = 2 ** (_DEPTH + 1) - 1
    all_rows = np.flatnonzero(counts["expected"]).astype(np.uint32)
    share = min(_BAG_SHARE, _MOST_BAG_ROWS / max(len(all_rows), 1))
    runs = []
    for held_out in (fold == k for k in range(fold.max() + 1)):
        observed = counts["observed"].sum(dtype=float, where=~held_out)
        expected = counts["expected"].sum(dtype=float, where=~held_out)
        start = counts.copy()
        start["expected"] *= np.float32(divide(observed, expected))
        runs.append(_Run(start[None], all_rows[~held_out[all_rows]], held_out, [], [0.0]))

    def advance(job: tuple[_Run, Array]) -> None:
        run, seeds = job
        nodes, values = np.zeros((len(seeds), max_nodes), NODE), np.zeros((len(seeds), max_nodes), np.float32)
        ranks, losses = np.empty((len(seeds), matrix.n_ranks), np.uint8), np.zeros(len(seeds))
        work = make_workspace(matrix, len(all_rows), 1, max_nodes)
        _add_trees(
            matrix.private(),
            run.counts,
            all_rows,
            run.candidates,
            run.held_out,
            unit,
            share,
            rules,
            seeds,
            work,
            nodes,
            values,
            ranks,
            losses,
        )
        roots = np.arange(len(seeds) + 1) * max_nodes
        run.parts.append(Trees(nodes.ravel(), values.reshape(-1, 1), roots, ranks, seeds, matrix.rank_start))
        run.losses += (run.losses[-1] + np.cumsum(losses)).tolist()

    n_steps = _MOST_ROUNDS // _ROUNDS_PER_STEP
    for _ in workers.shown(iter(range(n_steps)), n_steps, "Boosting"):
        seeds = draw_seeds(rng, (len(runs), _ROUNDS_PER_STEP))
        workers.map(advance, list(zip(runs, seeds, strict=True)))
        losses = np.array([run.losses for run in runs])
        best = (losses.sum(axis=0) - losses).argmin(axis=1)
        if best.max() <= losses.shape[1] - _ROUNDS_PER_STEP:
            break
    return [join(run.parts).first(count) for run, count in zip(runs, best, strict=True)]


@compiled
def _add_trees(
    matrix: CodeMatrix,
    counts: Array,
    all_rows: Array,
    candidates: Array,
    held_out: Array,
    unit: Array,
    share: float,
    rules: Rules,
    seeds: Array,
    work: Workspace,
    nodes: Array,
    values: Array,
    ranks: Array,
    losses: Array,
) -> None:
    """Add a tree per seed. Each multiplies the expected counts, in place, by its leaves' ratios."""
    rows, spans = work.rows, work.spans
    for tree, seed in enumerate(seeds):
        n_rows = select_rows(candidates, unit, seed, share, np.bool_(True), rows)
        for at in range(grow(matrix, counts, n_rows, rules, seed, ranks[tree], work)):
            nodes[tree, at] = work.nodes[at]
            observed, expected = work.sums[at, 0]["observed"], work.sums[at, 0]["expected"]
            overall = (work.sums[0, 0]["observed"] + _RIDGE) / (work.sums[0, 0]["expected"] + _RIDGE)
            values[tree, at] = _RATE * math.log((observed + _RIDGE) / (expected * overall + _RIDGE))
        for i in range(len(all_rows)):
            rows[i] = all_rows[i]
        n_leaves = find_leaves(
            work.nodes,
            np.int64(0),
            matrix.codes,
            ranks[tree],
            matrix.rank_start,
            rows,
            len(all_rows),
            work.spare,
            spans,
        )
        for leaf in range(n_leaves):
            value = values[tree, spans[leaf]["node"]]
            ratio = math.exp(value)
            observed = expected = 0.0
            for i in range(np.uint64(spans[leaf]["start"]), np.uint64(spans[leaf]["stop"])):
                row = rows[i]
                observed += held_out[row] * counts[0, row]["observed"]
                expected += held_out[row] * counts[0, row]["expected"]
                counts[0, row]["expected"] *= ratio
            losses[tree] += expected * (ratio - 1) - observed * value
