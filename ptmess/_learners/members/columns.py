"""Binned covariates as centred numeric columns, for the members that are Cox regressions."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.binning import Binned
from ptmess._learners.members.additive import Additive, standard_scores
from ptmess._stored import Stored, are_offsets, is_array, require
from ptmess._workers import blocks

# Two levels lie as far apart as two standard deviations of a number (Gelman 2008).
_LEVELS_APART = 2.0
# A factor's rarer levels share one effect here. The additive model gives each its own.
_MOST_LEVELS = 40
# The time of a fit grows with the square of the first number, and that of finding the axes with the cube of the second.
_MOST_COMPONENTS, _ROWS_FOR_AXES = 300, 600
# Directions with less than this share of the largest eigenvalue are rounding error.
_NEGLIGIBLE = 1e-7


@dataclass(frozen=True)
class Columns:
    """Column c has the value values[start[c] + code] for a row with that code in the covariate source[c]."""

    source: Array
    start: Array
    values: Array

    def __len__(self) -> int:
        return len(self.source)

    def apply(self, codes: Array, rows: Array) -> Array:
        """Shape (rows, columns)."""
        return np.ascontiguousarray(self.values[codes[np.ix_(self.source, rows)] + self.start[:-1, None]].T)

    def as_additive(self, coefficients: Array) -> Additive:
        """The same linear predictors, from `coefficients` of shape (columns, outputs), as an effect for each bin."""
        sizes = np.diff(self.start)
        is_first = np.diff(self.source, prepend=-1) != 0
        bin_start = np.concatenate([[0], np.cumsum(sizes[is_first])])
        bins = np.arange(len(self.values)) + np.repeat(bin_start[np.cumsum(is_first) - 1] - self.start[:-1], sizes)
        effects = [np.bincount(bins, self.values * np.repeat(output, sizes)) for output in coefficients.T]
        return Additive(self.source[is_first], bin_start, np.column_stack(effects))

    def store(self) -> Stored:
        return {"source": self.source, "start": self.start, "values": self.values}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array) -> "Columns":
        source, start, values = stored["source"], stored["start"], stored["values"]
        require(is_array(source, np.intp, None) and is_array(values, float, None), "columns")
        require(are_offsets(start, len(source), len(values)) and (np.diff(start) == n_codes[source]).all(), "columns")
        return cls(source, start, values)


def make_columns(binned: Binned, *, normal_scores: bool = False) -> Columns:
    """Numbers are standardised, or replaced by the normal scores of their ranks. A missing one is at the mean."""
    source, tables, is_factor = [], [], binned.is_factor
    for covariate in binned.columns:
        count = np.bincount(binned.codes[covariate], minlength=binned.binning.n_codes[covariate])
        share = count / count.sum()
        if is_factor[covariate]:
            own, marked = [], np.argsort(-share, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(share))]
        else:
            own = [_of_number(binned.centres[covariate], share[1:], normal_scores)] if len(share) > 2 else []
            marked = np.flatnonzero(share[:1])
        indicators = (np.arange(len(share)) == marked[:, None]) - share[marked, None]
        # Two rows of different levels differ in two indicators.
        own += list(indicators * _LEVELS_APART / np.sqrt(2))
        tables += own
        source += [covariate] * len(own)
    return Columns(np.array(source, np.intp), np.cumsum([0, *map(len, tables)]), np.concatenate(tables))


def _of_number(centres: Array, share: Array, normal_scores: bool) -> Array:
    share = share / share.sum()
    if len(centres) == 2:
        return np.append(0, _LEVELS_APART * (np.arange(2) - share[1]))
    if normal_scores:
        from scipy.special import ndtri

        centres = ndtri(np.cumsum(share) - share / 2)
    return np.append(0, standard_scores(centres, share))


def whitening(products: Array) -> Array:
    """The W with W' products W = I. Its columns are the eigenvectors, scaled, in order of rising eigenvalue."""
    size, axes = np.linalg.eigh(products)
    is_kept = size > _NEGLIGIBLE * size[-1]
    return axes[:, is_kept] / np.sqrt(size[is_kept])


def leading_components(columns: Columns, codes: Array, rows: Array) -> tuple[Array, Array | None]:
    """The rows' values (rows, columns); or, if those are many, their principal components and the axes of these.

    A ridge fit lies in the span of its rows, so small data lose nothing.
    """
    if len(columns) <= _MOST_COMPONENTS:
        return columns.apply(codes, rows), None
    sample = columns.apply(codes, rows[:: -(-len(rows) // _ROWS_FOR_AXES)])
    axes = whitening(sample @ sample.T)[:, -_MOST_COMPONENTS:].T @ sample
    return np.vstack([columns.apply(codes, rows[block]) @ axes.T for block in blocks(len(rows), _ROWS_FOR_AXES)]), axes
