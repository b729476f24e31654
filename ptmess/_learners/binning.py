"""Covariates as small whole numbers, for the built-in learners."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from ptmess._arrays import Array
from ptmess._compile import compiled_in_place
from ptmess._data.design.covariates import Covariates, content_order, levels_by_appearance
from ptmess._learners.trees.matrix import TOP_CODE
from ptmess._stored import Stored, are_offsets, is_array, require
from ptmess._workers import ONE_THREAD, Workers

# Bins finer than a few rows add time and no accuracy, but even small data should keep a number's shape.
_FEWEST_BINS = 64
_ROWS_PER_BIN = 8
# An edge lies just off the middle, so that rounding never decides the side of a value that lies halfway.
_MIDDLE = 0.500001


@dataclass(frozen=True)
class Binning:
    """Covariate j owns entries[starts[j]:starts[j + 1]]. Code 0 is missing, or a level that training did not see.

    A number's entries are the edges between its bins, which count from 1. A factor's are its levels' codes.
    """

    entries: Array
    starts: Array
    has_levels: Array
    n_codes: Array

    def apply(self, covariates: Covariates, workers: Workers = ONE_THREAD) -> Array:
        codes = np.empty(covariates.values.shape, np.uint16)

        def encode(part: slice) -> None:
            starts, has_levels = self.starts[part.start :], self.has_levels[part]
            _encode(covariates.values[part], self.entries, starts, has_levels, codes[part])

        workers.map(encode, workers.shares(len(codes)))
        return codes

    def overwrite(self, inputs: Array, covariate: int, values: Array) -> None:
        _encode(values[None], self.entries, self.starts[covariate:], self.has_levels[covariate:], inputs[covariate:])

    def store(self) -> Stored:
        return {"entries": self.entries, "starts": self.starts, "has_levels": self.has_levels, "n_codes": self.n_codes}

    @classmethod
    def restore(cls, stored: Stored, n_levels: Array) -> "Binning":
        entries, starts = stored["entries"], stored["starts"]
        has_levels, n_codes = stored["has_levels"], stored["n_codes"]
        require(is_array(entries, float, None) and are_offsets(starts, len(n_levels), len(entries)), "bins")
        require(is_array(has_levels, bool, len(n_levels)) and (has_levels == (n_levels > 0)).all(), "bins")
        require(is_array(n_codes, np.intp, len(n_levels)) and ((n_codes > 0) & (n_codes <= 2**16)).all(), "bins")
        sizes = np.diff(starts)
        # A number has one bin more than it has edges, and a code for missing.
        require(np.where(has_levels, sizes == n_levels, sizes + 2 == n_codes).all(), "bins")
        in_range = (entries >= 0) & (entries < np.repeat(n_codes, sizes))
        require(in_range[np.repeat(has_levels, sizes)].all(), "levels")
        return cls(entries, starts, has_levels, n_codes)


@dataclass(frozen=True)
class Binned:
    """Training covariates as codes.

    `columns` are the covariates that vary, in an order that depends on their codes alone. `centres` holds each
    number's median per bin, and `is_discrete` says whether each of its values has a bin to itself.
    """

    binning: Binning
    codes: Array
    columns: Array
    centres: list[Array]
    is_discrete: Array

    @property
    def is_factor(self) -> Array:
        """Two levels need no ordering, and count as a number."""
        return self.binning.has_levels & (self.binning.n_codes > 3)


def learn_bins(covariates: Covariates, workers: Workers = ONE_THREAD) -> Binned:
    n_bins = int(np.clip(covariates.n_rows // _ROWS_PER_BIN, _FEWEST_BINS, TOP_CODE))

    def learn(part: slice) -> list[tuple[Array, Array, bool]]:
        pairs = zip(covariates.values[part], covariates.n_levels[part], strict=True)
        return [_levels(values, n_levels) if n_levels else _bins(values, n_bins) for values, n_levels in pairs]

    entries, centres, is_discrete = [np.empty(0)], [], []
    for own, centre, discrete in chain.from_iterable(workers.map(learn, workers.shares(len(covariates.values)))):
        entries.append(own)
        centres.append(centre)
        is_discrete.append(discrete)
    n_codes = np.array([max(len(centre), 1) + 1 for centre in centres], np.intp)
    binning = Binning(np.concatenate(entries), np.cumsum([len(x) for x in entries]), covariates.n_levels > 0, n_codes)
    codes = binning.apply(covariates, workers)
    order = content_order(codes)
    varies = codes.min(axis=1) < codes.max(axis=1)
    return Binned(binning, codes, order[varies[order]], centres, np.array(is_discrete, bool))


def _levels(values: Array, n_levels: int) -> tuple[Array, Array, bool]:
    seen, codes = levels_by_appearance(values), np.zeros(n_levels)
    centres = np.arange(len(seen), dtype=float)
    codes[seen] = centres + 1
    return codes, centres, False


def _bins(values: Array, n_bins: int) -> tuple[Array, Array, bool]:
    """Edges halfway between neighbouring values, at equal counts if there are too many values for a bin each."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    firsts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    own_bins = len(firsts) < n_bins
    if not own_bins:
        # Both ends of a run of ties are edges, so that a spike such as 0 keeps to itself.
        after = np.searchsorted(firsts, np.arange(1, n_bins) * len(ordered) / n_bins)
        repeated = after[1:][after[1:] == after[:-1]]
        firsts = firsts[np.unique(np.clip(np.concatenate([after, repeated - 1]), 0, len(firsts) - 1))]
    bounds = np.concatenate([[0], firsts, [len(ordered)]])
    centres = ordered[(bounds[:-1] + bounds[1:]) // 2] if len(ordered) else ordered
    below, above = ordered[firsts - 1], ordered[firsts]
    edges = np.maximum(below * (1 - _MIDDLE) + above * _MIDDLE, np.nextafter(below, np.inf))
    return edges, centres, own_bins


@compiled_in_place
def _encode(values: Array, entries: Array, starts: Array, has_levels: Array, codes: Array) -> None:
    for j in range(len(values)):
        own = entries[starts[j] : starts[j + 1]]
        for i in range(values.shape[1]):
            value, code = values[j, i], 1
            if np.isnan(value):
                code = 0
            elif has_levels[j]:
                code = int(own[int(value)])
            else:
                # Edges are few, so a vectorised count is faster than a binary search.
                for edge in range(np.uint64(len(own))):
                    code += own[edge] <= value
            codes[j, i] = code
