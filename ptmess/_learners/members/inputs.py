"""The rows that members predict for, both as bins and as they came."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._learners.binning import Binning
from ptmess._workers import Workers, blocks

# A block's row numbers and sums stay in the processor's cache. A much smaller one is not worth a task of its own.
_MOST_BLOCK_ROWS = 16_384
_FEWEST_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Inputs:
    """`codes` is (covariates, rows). `columns` is a list, so that one can be replaced without copying the others."""

    codes: Array
    columns: list[Array]
    n_levels: Array

    @property
    def nbytes(self) -> int:
        """The size of a copy."""
        return self.codes.nbytes

    def copy(self, order: Literal["K"] = "K") -> "Inputs":
        """One that can be overwritten on its own. The columns are shared, as they are only ever replaced."""
        return Inputs(self.codes.copy(order), list(self.columns), self.n_levels)

    def covariates(self, rows: Array) -> Covariates:
        """These rows, unbinned."""
        values = np.array([column[rows] for column in self.columns])
        return Covariates(values.reshape(len(self.columns), len(rows)), self.n_levels)


@dataclass(frozen=True)
class InputEncoder:
    binning: Binning

    def apply(self, covariates: Covariates) -> Inputs:
        return Inputs(self.binning.apply(covariates), list(covariates.values), covariates.n_levels)

    def overwrite(self, inputs: Inputs, covariate: int, values: Array) -> None:
        self.binning.overwrite(inputs.codes, covariate, values)
        inputs.columns[covariate] = values


def row_blocks(n_rows: int, workers: Workers) -> list[Array]:
    """Blocks that fit the cache, and share evenly among the threads."""
    n_rounds = math.ceil(n_rows / (_MOST_BLOCK_ROWS * workers.n_threads))
    n_blocks = max(n_rounds * workers.n_threads, 1)
    size = max(math.ceil(n_rows / n_blocks), _FEWEST_BLOCK_ROWS)
    return [np.arange(block.start, block.stop, dtype=np.uint32) for block in blocks(n_rows, size)]
