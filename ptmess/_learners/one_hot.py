"""Covariates as a complete numeric matrix, for learners that know neither factors nor missing values."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates, content_order, levels_by_appearance
from ptmess._stored import Stored, is_array, require


@dataclass(frozen=True)
class OneHot:
    """A factor becomes a column per level seen in training, and a missing number the training median.

    A covariate that had missing values gains a column that marks them, and a constant one has no columns. Covariate
    j owns the columns from starts[j] to stops[j].
    """

    levels: tuple[Array | None, ...]
    medians: Array
    starts: Array
    stops: Array

    @property
    def n_columns(self) -> int:
        # Learners need at least one column, even for ~ 1.
        return int(self.stops.max(initial=1))

    def apply(self, covariates: Covariates) -> Array:
        inputs = np.zeros((covariates.n_rows, self.n_columns)).T
        for covariate, values in enumerate(covariates.values):
            self.overwrite(inputs, covariate, values)
        return inputs

    def overwrite(self, inputs: Array, covariate: int, values: Array) -> None:
        levels, missing = self.levels[covariate], np.isnan(values)
        columns = np.where(missing, self.medians[covariate], values) if levels is None else values == levels[:, None]
        start, stop = self.starts[covariate], self.stops[covariate]
        inputs[start:stop] = np.vstack([columns, missing])[: stop - start]

    def store(self) -> Stored:
        return {"levels": list(self.levels), "medians": self.medians, "starts": self.starts, "stops": self.stops}

    @classmethod
    def restore(cls, stored: Stored, n_levels: Array) -> "OneHot":
        levels, medians, starts, stops = (stored[key] for key in ("levels", "medians", "starts", "stops"))
        require([x is not None for x in levels] == list(n_levels > 0), "columns")
        require(all(x is None or is_array(x, np.intp, None) for x in levels), "columns")
        require(is_array(medians, float, len(levels)) and np.isfinite(medians).all(), "columns")
        require(is_array(starts, np.intp, len(levels)) and is_array(stops, np.intp, len(levels)), "columns")
        require(((starts >= 0) & (starts <= stops)).all(), "columns")
        return cls(tuple(levels), medians, starts, stops)


def learn_one_hot(covariates: Covariates) -> OneHot:
    all_levels, medians, widths = [], [], []
    for values, n_levels in zip(covariates.values, covariates.n_levels, strict=True):
        present = values[~np.isnan(values)]
        levels = levels_by_appearance(present) if n_levels else None
        has_missing = 0 < len(present) < len(values)
        varies = has_missing or (present != present[:1]).any()
        all_levels.append(levels)
        medians.append(np.median(present) if len(present) else 0.0)
        widths.append(varies * ((1 if levels is None else len(levels)) + has_missing))
    # A factor's codes depend on its levels' names, but the order in which they appear does not.
    order = content_order(
        x if levels is None else np.isin(x, levels[::2])
        for x, levels in zip(covariates.values, all_levels, strict=True)
    )
    width = np.array(widths, np.intp)
    stops = np.empty_like(width)
    stops[order] = np.cumsum(width[order])
    return OneHot(tuple(all_levels), np.array(medians), stops - width, stops)
