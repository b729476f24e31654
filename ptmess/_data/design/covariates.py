"""Covariates as learners receive them."""

from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ptmess._arrays import Array


@dataclass(frozen=True)
class Covariates:
    """`values` is (covariates, rows), NaN for missing. A factor holds codes below its `n_levels`; a number's is 0."""

    values: Array
    n_levels: Array

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    def take(self, rows: Array | slice) -> "Covariates":
        # take() writes in C order at once, which indexing does not.
        return Covariates(self.values.take(np.arange(self.n_rows)[rows], axis=1), self.n_levels)


def content_order(columns: Iterable[Array]) -> Array:
    """An order of the columns that depends only on where each rises and falls, not on its name, place or unit.

    Randomised learners that work in this order give one result however the table is laid out.
    """
    keys = [(crc32(np.packbits([x[1:] > x[:-1], x[1:] < x[:-1]]).data), crc32(x.tobytes())) for x in columns]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def levels_by_appearance(codes: Array) -> Array:
    """A factor's codes in the order of their first rows, which does not depend on how levels are named or sorted."""
    distinct, first = np.unique(codes[~np.isnan(codes)].astype(np.intp), return_index=True)
    return distinct[np.argsort(first)]
