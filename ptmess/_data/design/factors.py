"""Factors made from other columns, with R's labels and order of levels."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.columns import Column, as_factor

# Where R gives up telling breaks apart.
_MOST_DIGITS = 12


def crossed(parts: Sequence[Column]) -> Column:
    """R's strata(): the combinations that occur, with the first part varying slowest."""
    factors = [as_factor(part) for part in parts]
    codes = np.array([factor.values for factor in factors])
    known = ~np.isnan(codes).any(axis=0)
    values = np.where(known, 0.0, np.nan)
    for factor in factors:
        cell = values[known] * len(factor.levels) + factor.values[known]
        _, first, values[known] = np.unique(cell, return_index=True, return_inverse=True)
    labels = (
        ", ".join(factor.levels[code] for factor, code in zip(factors, cell, strict=True))
        for cell in codes[:, known][:, first].T.astype(int).tolist()
    )
    return Column(values, "factor", tuple(labels))


def interaction(factors: Sequence[Column], separator: str, *, first_is_slowest: bool) -> Column:
    """R's interaction(): every combination of levels, whether it occurs or not."""
    step = 1 if first_is_slowest else -1
    values = np.zeros(len(factors[0].values))
    for factor in factors[::step]:
        values = values * len(factor.levels) + factor.values
    cells = product(*(factor.levels for factor in factors[::step]))
    return Column(values, "factor", tuple(separator.join(cell[::step]) for cell in cells))


def relabelled(factor: Column, labels: Sequence[str], order: Sequence[str] = ()) -> Column:
    """The factor with a new label for each level. Levels with the same label merge."""
    levels = tuple(dict.fromkeys(order or labels))
    position = {level: i for i, level in enumerate(levels)}
    return Column(factor.per_level([position[label] for label in labels]), "factor", levels, factor.ordered)


def polynomial_contrasts(codes: Array, n_levels: int) -> Array:
    """R's contr.poly at each row's level, shape (n_levels - 1, rows): orthonormal polynomials in the positions."""
    positions = np.arange(n_levels) - (n_levels - 1) / 2
    basis = np.full((1, n_levels), n_levels**-0.5)
    for _ in range(n_levels - 1):
        higher = positions * basis[-1]
        higher -= basis.T @ (basis @ higher)
        basis = np.vstack([basis, higher / np.linalg.norm(higher)])
    return np.where(np.isnan(codes), np.nan, basis[1:, np.nan_to_num(codes).astype(np.intp)])


def even_breaks(low: float, high: float, n_bands: int) -> Array:
    """Bands of equal width. As in R, the ends move out by a thousandth of the range."""
    breaks = np.linspace(low, high, n_bands + 1)
    breaks[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    return breaks


def band_codes(x: Array, breaks: Array, *, right: bool, include_lowest: bool) -> Array:
    """Each value's band, from 0. It is -1 below the first band, and the number of bands above the last."""
    codes = np.searchsorted(breaks, x, side="left" if right else "right") - 1.0
    if include_lowest:
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    return np.where(np.isnan(x), np.nan, codes)


def band_labels(breaks: Array, digits: int, *, right: bool, include_lowest: bool) -> list[str]:
    """R's labels, such as (40,60], with as many digits as it takes to tell the breaks apart."""
    for shown in range(digits, max(digits, _MOST_DIGITS) + 1):
        ends = [f"{value + 0.0:.{shown}g}".replace("inf", "Inf") for value in breaks]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{k}" for k in range(1, len(breaks))]
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads the two to one width
    labels = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if include_lowest:
        outer = 0 if right else -1
        labels[outer] = f"[{labels[outer][1:-1]}]"
    return labels
