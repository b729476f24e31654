"""Factors made from other columns, with R's labels and order of levels."""

from collections.abc import Sequence

import numpy as np

from ptmess._input.columns import Column, as_factor


def crossed(parts: Sequence[Column], names: Sequence[str] | None = None) -> Column:
    """R's strata(): the combinations that occur, with the first part varying slowest."""
    factors = [as_factor(part) for part in parts]
    codes = np.array([factor.values for factor in factors])
    known = ~np.isnan(codes).any(axis=0)
    values = np.where(known, 0.0, np.nan)
    for factor in factors:
        cell = values[known] * len(factor.levels) + factor.values[known]
        _, first, values[known] = np.unique(cell, return_index=True, return_inverse=True)
    prefixes = [f"{name}=" for name in names] if names else [""] * len(parts)
    labels = (
        ", ".join(prefix + factor.levels[code] for prefix, factor, code in zip(prefixes, factors, cell, strict=True))
        for cell in codes[:, known][:, first].T.astype(int).tolist()
    )
    return Column(values, "factor", tuple(labels))
