"""Bagged deep trees, each smoothed at several strengths."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled
from ptmess._trees.chance import select_rows
from ptmess._trees.grow import Rules, Workspace, grow, make_workspace
from ptmess._trees.nodes import NODE, Trees, join
from ptmess._trees.table import Table
from ptmess._workers import Workers, blocks

# Each is the observed amount at which a node trusts its own ratio and its parent's equally.
STRENGTHS = np.array([3.0, 24.0, 192.0])
_BAG_SHARE = 0.632
# Large data get smaller bags and larger leaves, which bounds a tree's time and size.
_MOST_BAG_ROWS = 50_000
_MOST_LEAVES = 1500
_MOST_DRAWS = 32
_MAX_DEPTH = 60
_CELLS_PER_TASK = 2_000_000


@dataclass(frozen=True)
class Forest:
    """The outputs are log ratios of observed to expected, against each tree's own bag."""

    trees: Trees
    bag_share: float

    def predict(self, codes: Array, rows: Array, unit: Array | None = None) -> Array:
        """Shape (rows, outputs). With `unit`, the rows are training rows, and are predicted out of bag."""
        totals, counts = self.trees.total(codes, rows, unit, self.bag_share)
        return totals / len(self.trees) if unit is None else divide(totals, counts)

    def mixed(self, weights: Array) -> "Forest":
        """One output per target: the strengths summed with `weights` of shape (targets, strengths)."""
        values = np.einsum("nks,ks->nk", self.trees.values.reshape(-1, *weights.shape), weights.astype(np.float32))
        return replace(self, trees=replace(self.trees, values=np.ascontiguousarray(values)))


def grow_forest(table: Table, amounts: Array, unit: Array, seeds: Array, workers: Workers) -> Forest:
    """A tree per seed, with an output for each target and strength."""
    candidates = np.flatnonzero(amounts[:, :, 1].any(axis=0)).astype(np.uint32)
    share = min(_BAG_SHARE, _MOST_BAG_ROWS / max(len(candidates), 1))
    n_bag = share * len(candidates)
    smallest_leaf = 0.5 * share * float(amounts[:, :, 1].sum(dtype=float)) / _MOST_LEAVES
    rules = Rules(
        n_draws=min(-(-len(table.lanes) // 3), _MOST_DRAWS),
        min_rows=max(3, int(0.5 * n_bag / _MOST_LEAVES)),
        min_expected=max(1.0, smallest_leaf),
        max_depth=_MAX_DEPTH,
    )
    max_nodes = min(2 * len(candidates) // rules.min_rows, 4 * _MOST_LEAVES) + 1

    def grow_some(chosen: slice) -> Trees:
        some = seeds[chosen]
        work = make_workspace(table, len(candidates), len(amounts), max_nodes)
        nodes = np.empty(len(some) * max_nodes, NODE)
        ratios = np.empty((len(nodes), len(amounts) * len(STRENGTHS)), np.float32)
        roots, ranks = np.zeros(len(some) + 1, np.intp), np.empty((len(some), table.n_ranks), np.uint8)
        _grow_trees(
            table.private(), amounts, candidates, unit, share, rules, some, STRENGTHS, work, nodes, ratios, roots, ranks
        )
        nodes = nodes[: roots[-1]].copy()
        return Trees(
            nodes, np.log(ratios[: len(nodes)]) * (nodes["child"] == 0)[:, None], roots, ranks, some, table.rank_start
        )

    per_task = int(np.clip(_CELLS_PER_TASK // (n_bag * rules.n_draws * len(amounts) + 1), 1, 25))
    return Forest(join(workers.map(grow_some, blocks(len(seeds), per_task), "Growing trees")), share)


@compiled
def _grow_trees(
    table: Table,
    amounts: Array,
    candidates: Array,
    unit: Array,
    share: float,
    rules: Rules,
    seeds: Array,
    strengths: Array,
    work: Workspace,
    nodes: Array,
    ratios: Array,
    roots: Array,
    ranks: Array,
) -> None:
    for tree, seed in enumerate(seeds):
        n_rows = select_rows(candidates, unit, seed, share, np.bool_(True), work.rows)
        n_nodes, root = grow(table, amounts, n_rows, rules, seed, ranks[tree], work), roots[tree]
        roots[tree + 1] = root + n_nodes
        for output in range(ratios.shape[1]):
            ratios[root, output] = 1
        for at in range(n_nodes):
            nodes[root + at] = work.nodes[at]
            first_child = np.int64(work.nodes[at]["child"])
            for child in range(first_child, first_child + 2 if first_child else 0):
                for target in range(len(amounts)):
                    # Centring on the bag keeps its total from betraying the rows that it leaves out.
                    overall = work.sums[0, target, 0] / (work.sums[0, target, 1] + 1e-30)
                    observed, expected = work.sums[child, target, 0], work.sums[child, target, 1] * overall
                    for s, strength in enumerate(strengths):
                        output = target * len(strengths) + s
                        ratios[root + child, output] = (observed + strength) / (
                            expected + strength / ratios[root + at, output]
                        )
