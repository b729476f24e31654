"""How trees are stored, and how rows find their leaves."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled
from ptmess._trees.chance import select_rows

# A row goes to `child` if uint8(code - low) <= width, and otherwise to child + 1. The wrap-around sends missing
# values, coded 0, left when low is 0 and right when it is 1. A leaf has child 0. Children count from their root.
NODE = np.dtype([("child", "<u4"), ("column", "<u2"), ("low", "u1"), ("width", "u1")])


@compiled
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


@compiled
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
    """Sort rows[:n_rows] by leaf. spans[i] becomes (node, start, stop) for each leaf reached; return their number.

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
                spans[top, 0], spans[top, 1], spans[top, 2] = root + child + 1, middle, stop
                stop = middle
            at = root + child + (start == middle)
            continue
        spans[n_leaves, 0], spans[n_leaves, 1], spans[n_leaves, 2] = at, start, stop
        n_leaves += 1
        if top == len(spans):
            return n_leaves
        at, start, stop = spans[top, 0], spans[top, 1], spans[top, 2]
        top += 1


@dataclass(frozen=True)
class Trees:
    """Tree t is nodes[roots[t]:roots[t + 1]]. It has a row of `ranks`, and the seed that drew its bag.

    `values` is float32 (nodes, outputs). `rank_start` is as in Table.
    """

    nodes: Array
    values: Array
    roots: Array
    ranks: Array
    seeds: Array
    rank_start: Array

    def __len__(self) -> int:
        return len(self.seeds)

    def total(self, codes: Array, rows: Array, unit: Array | None = None, share: float = 0.0) -> tuple[Array, Array]:
        """For the ascending uint32 `rows`, the sum of the leaf values (rows, outputs), and how many trees gave one.

        With `unit`, a tree skips the rows in its bag, which took that `share` of the units.
        """
        unit = np.empty(0, np.intp) if unit is None else unit
        totals = np.zeros((rows[-1] - rows[0] + 1 if len(rows) else 0, self.values.shape[1] + 1))
        if len(rows):
            tables = (self.nodes, self.values, self.roots, self.ranks, self.seeds, self.rank_start)
            work = np.empty((2, len(rows) + 1), np.uint32)
            _add_leaf_values(
                *tables, codes, rows, unit, share, work[0], work[1], np.empty((len(rows) + 1, 3), np.intp), totals
            )
        totals = totals if len(totals) == len(rows) else totals[rows - rows[0]]
        return totals[:, 1:], totals[:, :1]

    def scaled(self, factor: float) -> "Trees":
        return replace(self, values=self.values * np.float32(factor)).first(len(self) if factor else 0)

    def first(self, count: int) -> "Trees":
        end = self.roots[count]
        return Trees(
            self.nodes[:end],
            self.values[:end],
            self.roots[: count + 1],
            self.ranks[:count],
            self.seeds[:count],
            self.rank_start,
        )


def join(parts: list[Trees]) -> Trees:
    sizes = np.concatenate([[0], *(np.diff(part.roots) for part in parts)])
    nodes, values, ranks, seeds = (
        np.concatenate([getattr(x, name) for x in parts]) for name in ("nodes", "values", "ranks", "seeds")
    )
    return Trees(nodes, values, np.cumsum(sizes), ranks, seeds, parts[0].rank_start)


@compiled
def _add_leaf_values(
    nodes: Array,
    values: Array,
    roots: Array,
    ranks: Array,
    seeds: Array,
    rank_start: Array,
    codes: Array,
    candidates: Array,
    unit: Array,
    share: float,
    rows: Array,
    spare: Array,
    spans: Array,
    totals: Array,
) -> None:
    first = np.uint64(candidates[0])
    for tree in range(len(seeds)):
        n_rows = len(candidates)
        if len(unit):
            n_rows = select_rows(candidates, unit, seeds[tree], share, np.bool_(False), rows)
        else:
            for i in range(n_rows):
                rows[i] = candidates[i]
        for leaf in range(find_leaves(nodes, roots[tree], codes, ranks[tree], rank_start, rows, n_rows, spare, spans)):
            start, stop = np.uint64(spans[leaf, 1]), np.uint64(spans[leaf, 2])
            for output in range(values.shape[1]):
                value = values[spans[leaf, 0], output]
                for i in range(start, stop):
                    totals[rows[i] - first, output + 1] += value
            if len(unit):
                for i in range(start, stop):
                    totals[rows[i] - first, 0] += 1
