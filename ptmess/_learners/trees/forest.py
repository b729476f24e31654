"""Bagged deep trees, each smoothed at several strengths."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled_in_place
from ptmess._learners.trees.counts import TINY
from ptmess._learners.trees.grow import Rules, Workspace, grow, make_workspace
from ptmess._learners.trees.matrix import CodeMatrix
from ptmess._learners.trees.nodes import Trees, blank_trees, join
from ptmess._learners.trees.random_numbers import bag_share, select_rows
from ptmess._stored import Stored, require
from ptmess._workers import Workers

# Each is the observed count at which a node trusts its own ratio and its parent's equally. They step by 8
# from light smoothing to heavy, and the blend fills in between.
STRENGTHS = np.array([3.0, 24.0, 192.0])
# 1 - 1/e, the share of distinct rows in a bootstrap sample.
_BAG_SHARE = 0.632
# Large data get larger leaves, which bounds a tree's size.
_MOST_LEAVES = 500
# A node looks at a third of the columns, as is usual in regression forests, but at no more blocks than this.
_MOST_DRAWS = 32
# Enough tasks for threads to end together, for Ctrl-C and for the progress bar.
_TASKS_PER_THREAD, _MOST_TREES_PER_TASK = 8, 100


@dataclass(frozen=True)
class Forest:
    """The outputs are log ratios of observed to expected, against each tree's own bag."""

    trees: Trees
    bag_share: float

    def predict(self, codes: Array, rows: Array, unit: Array | None = None) -> Array:
        """Shape (rows, outputs). With `unit`, the rows are training rows, and are predicted out of bag."""
        totals, n_trees = self.trees.total(codes, rows, unit, self.bag_share)
        return totals / len(self.trees.seeds) if unit is None else divide(totals, n_trees)

    def store(self) -> Stored:
        return {"trees": self.trees.store(), "bag_share": self.bag_share}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_outputs: int) -> "Forest":
        trees = Trees.restore(stored["trees"], n_codes, n_outputs)
        require(len(trees.seeds) > 0, "trees")
        return cls(trees, float(stored["bag_share"]))

    def mixed(self, weights: Array) -> "Forest":
        """One output per target: the strengths summed with `weights` of shape (targets, strengths)."""
        values = np.einsum("nks,ks->nk", self.trees.values.reshape(-1, *weights.shape), weights.astype(np.float32))
        return replace(self, trees=self.trees._replace(values=np.ascontiguousarray(values)))


def grow_forest(matrix: CodeMatrix, counts: Array, unit: Array, seeds: Array, workers: Workers) -> Forest:
    """A tree per seed, with an output for each target and strength."""
    candidates = np.flatnonzero(counts["expected"].any(axis=0)).astype(np.uint32)
    share = bag_share(_BAG_SHARE, len(candidates))
    n_bag = share * len(candidates)
    smallest_leaf = 0.5 * share * float(counts["expected"].sum(dtype=float)) / _MOST_LEAVES
    rules = Rules(
        n_draws=min(-(-len(matrix.blocks) // 3), _MOST_DRAWS),
        min_rows=max(3, int(0.5 * n_bag / _MOST_LEAVES)),
        min_expected=max(1.0, smallest_leaf),
        max_depth=len(candidates),  # no limit: a tree runs out of rows first
    )
    max_nodes = min(2 * len(candidates) // rules.min_rows, 4 * _MOST_LEAVES) + 1

    def grow_some(chosen: slice) -> Trees:
        work = make_workspace(matrix, len(candidates), len(counts), max_nodes)
        trees = blank_trees(matrix, seeds[chosen], max_nodes, len(counts) * len(STRENGTHS))
        _grow_trees(matrix.private(), counts, candidates, unit, share, rules, STRENGTHS, work, trees)
        nodes, ratios = trees.nodes[: trees.roots[-1]].copy(), trees.values[: trees.roots[-1]]
        is_leaf = nodes["child"] == 0
        return trees._replace(nodes=nodes, values=np.log(ratios) * is_leaf[:, None])

    tasks = workers.shares(len(seeds), max(_TASKS_PER_THREAD, len(seeds) // _MOST_TREES_PER_TASK))
    return Forest(join(workers.map(grow_some, tasks, "Growing trees")), share)


@compiled_in_place
def _grow_trees(
    matrix: CodeMatrix,
    counts: Array,
    candidates: Array,
    unit: Array,
    share: float,
    rules: Rules,
    strengths: Array,
    work: Workspace,
    trees: Trees,
) -> None:
    """Fill the blank trees, end to end, with every node's ratios as its values."""
    nodes, ratios, roots, ranks, seeds, _ = trees
    for tree, seed in enumerate(seeds):
        n_rows = select_rows(candidates, unit, seed, share, np.bool_(True), work.rows)
        n_nodes, root = grow(matrix, counts, n_rows, rules, seed, ranks[tree], work), roots[tree]
        roots[tree + 1] = root + n_nodes
        for output in range(ratios.shape[1]):
            ratios[root, output] = 1
        for at in range(n_nodes):
            nodes[root + at] = work.nodes[at]
            first_child = np.int64(work.nodes[at]["child"])
            for child in range(first_child, first_child + 2 if first_child else 0):
                for target in range(len(counts)):
                    # Centring on the bag keeps its total from betraying the rows that it leaves out.
                    in_bag, in_child = work.sums[0, target], work.sums[child, target]
                    overall = in_bag["observed"] / (in_bag["expected"] + TINY)
                    observed, expected = in_child["observed"], in_child["expected"] * overall
                    for s, strength in enumerate(strengths):
                        output = target * len(strengths) + s
                        # The posterior mean under a gamma prior whose mean is the parent's ratio.
                        prior_expected = strength / ratios[root + at, output]
                        ratios[root + child, output] = (observed + strength) / (expected + prior_expected)
