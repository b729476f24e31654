"""How trees are stored, and how rows find their leaves."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled_in_place, compiled_into_callers
from ptmess._learners.trees.matrix import CodeMatrix
from ptmess._learners.trees.random_numbers import select_rows
from ptmess._stored import Stored, are_offsets, is_array, require

# A row goes to `child` if uint8(code - low) <= width, and otherwise to child + 1. The wrap-around sends missing
# values, coded 0, left when low is 0 and right when it is 1. A leaf has child 0. Children count from their root.
NODE = np.dtype([("child", "<u4"), ("column", "<u2"), ("low", "u1"), ("width", "u1")])
# The rows from `start` to `stop` are in `node`. Only growing uses `depth`.
SPAN = np.dtype([("node", np.intp), ("depth", np.intp), ("start", np.intp), ("stop", np.intp)], align=True)


@compiled_into_callers
def partition(
    rows: Array, spare: Array, start: Index, stop: Index, node: np.void, codes: Array, ranks: Array, rank_start: Array
) -> int:
    """Move the rows that go left to the front of rows[start:stop], in order, and return where the others start."""
    column, low, width = node["column"], node["low"], node["width"]
    first_rank = rank_start[column]
    left, right = np.uint64(start), np.uint64(0)
    # No branch depends on the row: each is written to both sides, and one side moves on.
    for i in range(np.uint64(start), np.uint64(stop)):
        row = rows[i]
        code = codes[column, row]
        if first_rank >= 0:
            code = ranks[np.uint64(first_rank) + code]
        goes_left = np.uint64(np.uint8(code - low) <= width)
        rows[left] = row
        spare[right] = row
        left += goes_left
        right += np.uint64(1) - goes_left
    for i in range(right):
        rows[left + i] = spare[i]
    return int(np.int64(left))


@compiled_into_callers
def find_leaves(
    nodes: Array,
    root: Index,
    codes: Array,
    ranks: Array,
    rank_start: Array,
    rows: Array,
    n_rows: int,
    spare: Array,
    spans: Array,
) -> int:
    """Sort rows[:n_rows] by leaf. Each leaf reached gets one of the first `spans`; return their number.

    The far end of `spans` serves as the stack of nodes still to visit.
    """
    n_leaves, top = 0, len(spans)
    at, start, stop = root, np.int64(0), n_rows
    while True:
        child = np.int64(nodes[at]["child"])
        if child and start < stop:
            middle = partition(rows, spare, start, stop, nodes[at], codes, ranks, rank_start)
            if start < middle < stop:
                top -= 1
                spans[top]["node"], spans[top]["start"], spans[top]["stop"] = root + child + 1, middle, stop
                stop = middle
            at = root + child + (start == middle)
            continue
        spans[n_leaves]["node"], spans[n_leaves]["start"], spans[n_leaves]["stop"] = at, start, stop
        n_leaves += 1
        if top == len(spans):
            return n_leaves
        at, start, stop = spans[top]["node"], spans[top]["start"], spans[top]["stop"]
        top += 1


class Totals(NamedTuple):
    """The sum of the leaf values (rows, outputs) and how many trees gave one (rows, 1)."""

    values: Array
    n_trees: Array


class Trees(NamedTuple):
    """Tree t is nodes[roots[t]:roots[t + 1]]. It has a row of `ranks`, and the seed that drew its bag.

    `values` is float32 (nodes, outputs). `rank_start` is as in CodeMatrix. The names are the keys in a model file.
    """

    nodes: Array
    values: Array
    roots: Array
    ranks: Array
    seeds: Array
    rank_start: Array

    def total(self, codes: Array, rows: Array, unit: Array | None = None, share: float = 0.0) -> Totals:
        """For the ascending uint32 `rows`, the sums over the trees.

        With `unit`, a tree skips the rows in its bag, which took that `share` of the units.
        """
        unit = np.empty(0, np.intp) if unit is None else unit
        totals = np.zeros((rows[-1] - rows[0] + 1 if len(rows) else 0, self.values.shape[1] + 1))
        if len(rows):
            sorted_rows, spare = np.empty((2, len(rows) + 1), np.uint32)
            spans = np.empty(len(rows) + 1, SPAN)
            _add_leaf_values(self, codes, rows, unit, share, sorted_rows, spare, spans, totals)
        totals = totals if len(totals) == len(rows) else totals[rows - rows[0]]
        return Totals(totals[:, 1:], totals[:, :1])

    def store(self) -> Stored:
        return self._asdict()

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_outputs: int) -> "Trees":
        nodes, values, roots = stored["nodes"], stored["values"], stored["roots"]
        ranks, seeds, rank_start = stored["ranks"], stored["seeds"], stored["rank_start"]
        require(is_array(nodes, NODE, None) and (nodes["column"] < len(n_codes)).all(), "trees")
        require(is_array(values, np.float32, len(nodes), n_outputs) and np.isfinite(values).all(), "trees")
        require(is_array(seeds, np.int64, None) and are_offsets(roots, len(seeds), len(nodes)), "trees")
        require(is_array(ranks, np.uint8, len(seeds), None) and is_array(rank_start, np.intp, len(n_codes)), "trees")
        require(((rank_start < 0) | (rank_start <= ranks.shape[1] - n_codes)).all(), "trees")
        sizes, child = np.diff(roots), nodes["child"].astype(np.intp)
        own_place = np.arange(len(nodes)) - np.repeat(roots[:-1], sizes)
        # Children that come after their parent also rule out endless loops.
        in_range = (child > own_place) & (child + 1 < np.repeat(sizes, sizes))
        require((sizes > 0).all() and (in_range | (child == 0)).all(), "trees")
        return cls(nodes, values, roots, ranks, seeds, rank_start)

    def scaled(self, factor: float) -> "Trees":
        return self._replace(values=self.values * np.float32(factor)).first(len(self.seeds) if factor else 0)

    def first(self, count: int) -> "Trees":
        end = self.roots[count]
        nodes, values, roots = self.nodes[:end], self.values[:end], self.roots[: count + 1]
        return Trees(nodes, values, roots, self.ranks[:count], self.seeds[:count], self.rank_start)


def blank_trees(matrix: CodeMatrix, seeds: Array, max_nodes: int, n_outputs: int) -> Trees:
    """Room for a tree per seed."""
    roots = np.arange(len(seeds) + 1) * max_nodes
    nodes, values = np.zeros(roots[-1], NODE), np.zeros((roots[-1], n_outputs), np.float32)
    return Trees(nodes, values, roots, np.empty((len(seeds), matrix.n_ranks), np.uint8), seeds, matrix.rank_start)


def join(parts: list[Trees]) -> Trees:
    sizes = np.concatenate([[0], *(np.diff(part.roots) for part in parts)])
    nodes, values, ranks, seeds = (
        np.concatenate([getattr(x, name) for x in parts]) for name in ("nodes", "values", "ranks", "seeds")
    )
    return Trees(nodes, values, np.cumsum(sizes), ranks, seeds, parts[0].rank_start)


@compiled_in_place
def _add_leaf_values(
    trees: Trees,
    codes: Array,
    candidates: Array,
    unit: Array,
    share: float,
    rows: Array,
    spare: Array,
    spans: Array,
    totals: Array,
) -> None:
    nodes, values, roots, ranks, seeds, rank_start = trees
    first = np.uint64(candidates[0])
    for tree in range(len(seeds)):
        n_rows = len(candidates)
        if len(unit):
            n_rows = select_rows(candidates, unit, seeds[tree], share, np.bool_(False), rows)
        else:
            for i in range(n_rows):
                rows[i] = candidates[i]
        for leaf in range(find_leaves(nodes, roots[tree], codes, ranks[tree], rank_start, rows, n_rows, spare, spans)):
            start, stop = np.uint64(spans[leaf]["start"]), np.uint64(spans[leaf]["stop"])
            value = values[spans[leaf]["node"]]
            for i in range(start, stop):
                total = totals[rows[i] - first]
                total[0] += 1
                for output in range(len(value)):
                    total[output + 1] += value[output]
