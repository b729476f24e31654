"""The engine's view of the training data."""

from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.trees.split_sums import BLOCK_WIDTH

# Splits compare single bytes.
TOP_CODE = 255


class CodeMatrix(NamedTuple):
    """Columns as small whole numbers, with 0 for missing.

    codes: uint16 (columns, rows). An ordered column runs up to at most TOP_CODE; a factor may have more levels.
    n_codes: per column, its highest code plus 1.
    rank_start: per column, where a factor's levels start in a tree's list of ranks; -1 for an ordered column.
    n_ranks: the length of that list.
    blocks: uint8 (blocks, rows, BLOCK_WIDTH), the columns again, side by side. Each tree rewrites the factors' slots.
    slot_column: (blocks, BLOCK_WIDTH), the column in each slot.
    highest_cut: (blocks, BLOCK_WIDTH), the highest cut that leaves something on the right.
    factors: the factor columns, in a fixed order.
    """

    codes: Array
    n_codes: Array
    rank_start: Array
    n_ranks: int
    blocks: Array
    slot_column: Array
    highest_cut: Array
    factors: Array

    def private(self) -> "CodeMatrix":
        """A matrix that one thread may grow trees on."""
        return self._replace(blocks=self.blocks.copy()) if len(self.factors) else self


def make_matrix(codes: Array, n_codes: Array, is_factor: Array, columns: Array) -> CodeMatrix:
    """Lay out the given columns, in that order. Spare slots repeat columns, which then get further cuts."""
    n_blocks = -(-len(columns) // BLOCK_WIDTH)
    slot_column = np.resize(columns, (n_blocks, BLOCK_WIDTH))
    blocks = np.empty((n_blocks, codes.shape[1], BLOCK_WIDTH), np.uint8)
    for block, chosen in enumerate(slot_column):
        blocks[block] = codes[chosen].T
    factors = columns[is_factor[columns]]
    rank_start = np.full(len(codes), -1)
    rank_start[factors] = np.cumsum(n_codes[factors]) - n_codes[factors]
    highest_cut = (np.where(is_factor, TOP_CODE, n_codes - 1) - 1).astype(np.uint8)[slot_column]
    return CodeMatrix(
        codes, n_codes, rank_start, int(n_codes[factors].sum()), blocks, slot_column, highest_cut, factors
    )
