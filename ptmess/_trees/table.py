"""The engine's view of the training data."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._trees.lanes import LANES

TOP_CODE = 255


class Table(NamedTuple):
    """Columns as small whole numbers, with 0 for missing.

    codes: uint16 (columns, rows). An ordered column runs up to at most TOP_CODE; a factor may have more levels.
    n_codes: per column, its highest code plus 1.
    rank_start: per column, where a factor's levels start in a tree's table of ranks; -1 for an ordered column.
    n_ranks: the length of that table.
    lanes: uint8 (blocks, rows, LANES), the columns again, side by side. Each tree rewrites the factors' lanes.
    lane_column: (blocks, LANES), the column in each lane.
    highest_cut: (blocks, LANES), the highest cut that leaves something on the right.
    factors: the factor columns, in a fixed order.
    """

    codes: Array
    n_codes: Array
    rank_start: Array
    n_ranks: int
    lanes: Array
    lane_column: Array
    highest_cut: Array
    factors: Array

    def private(self) -> "Table":
        """A table that one thread may grow trees on."""
        return self._replace(lanes=self.lanes.copy()) if len(self.factors) else self


def make_table(codes: Array, n_codes: Array, is_factor: Array, columns: Array) -> Table:
    """Lay out the given columns, in that order. Spare lanes repeat columns, which then get further cuts."""
    n_blocks = -(-len(columns) // LANES)
    lane_column = np.resize(columns, (n_blocks, LANES))
    lanes = np.empty((n_blocks, codes.shape[1], LANES), np.uint8)
    for block, chosen in enumerate(lane_column):
        lanes[block] = codes[chosen].T
    factors = columns[is_factor[columns]]
    rank_start = np.full(len(codes), -1)
    rank_start[factors] = np.cumsum(n_codes[factors]) - n_codes[factors]
    highest_cut = (np.where(is_factor, TOP_CODE, n_codes - 1) - 1).astype(np.uint8)[lane_column]
    return Table(codes, n_codes, rank_start, int(n_codes[factors].sum()), lanes, lane_column, highest_cut, factors)
