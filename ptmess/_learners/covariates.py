"""Covariates as learners receive them."""

from dataclasses import dataclass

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
        return Covariates(np.ascontiguousarray(self.values[:, rows]), self.n_levels)

    def content_order(self) -> Array:
        """An order of the covariates that depends on neither their names, their places nor their units.

        Randomised learners that work in this order give one result however the table is laid out.
        """
        salt = np.random.default_rng(0).integers(2**40, size=self.n_rows)
        keys = []
        for values, n_levels in zip(self.values, self.n_levels, strict=True):
            steps = np.diff(values)
            pattern = 2 * np.isnan(steps) + (np.abs(steps) > 0 if n_levels else (steps > 0) + 3 * (steps < 0))
            keys.append(pattern @ salt[1:])
        return np.argsort(keys, kind="stable")


def levels_by_appearance(codes: Array) -> Array:
    """A factor's codes in the order of their first rows, which does not depend on how levels are named or sorted."""
    distinct, first = np.unique(codes[~np.isnan(codes)].astype(np.intp), return_index=True)
    return distinct[np.argsort(first)]
