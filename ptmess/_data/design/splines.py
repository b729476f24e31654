"""The columns of ns(), bs(), poly() and rcs(), with R's knots and names."""

from collections.abc import Callable

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.expressions import argument_reader
from ptmess._data.design.functions import Functions, quantiles
from ptmess._data.design.learned import Constants
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.calls import arguments
from ptmess._formula.syntax import Node

# Far more columns than any study gives one covariate.
_MOST_COLUMNS = 100
_MOST_DEGREE = 25
# The rms package keeps its outer knots off an end value that this share of the rows hold.
_TIED_SHARE = 0.05


def spline_columns(node: Node, frame: Frame, learned: Constants | None = None) -> tuple[list[str], Array]:
    """R's column names, and the values (columns, rows), of a variable for which `is_spline` holds.

    This is the one function for a model matrix, such as coxph's, to call. Give it the whole frame, before rows with
    other missing covariates are dropped: R places its knots so. A row is NaN where the covariate is missing. The
    knots are noted in `learned`, or taken from it if it has them.
    """
    if node.text == "pspline":
        raise PtmessError(
            f"{node} needs a penalty, which only fit's other methods have. Use ns({arguments(node)['x']}, df = 4)."
        )
    given, read = arguments(node), argument_reader(frame, learned or Constants())
    x = read.numbers(given["x"])
    if (infinite := np.isinf(x)).any():
        raise PtmessError(
            f"{given['x']} is infinite in {frame.where(infinite)}. Mend the values, or make them missing."
        )
    known = ~np.isnan(x)
    if not read.learned.is_closed and len(np.unique(x[known])) < 2:
        raise PtmessError(f"{node} needs a covariate that varies. Leave it out.")
    basis = _BASES[node.text](node, x[known], read)
    values = np.full((len(basis), len(x)), np.nan)
    values[:, known] = basis
    if node.text == "rcs":
        return [f"{node}{given['x'].columns()[0]}" + "'" * k for k in range(len(basis))], values
    return [f"{node}{k + 1}" for k in range(len(basis))] if len(basis) > 1 else [str(node)], values


def _knots(node: Node, x: Array, read: Functions, degree: int, fewest_df: int) -> Array:
    """The interior knots, between the boundary knots repeated degree + 1 times."""
    given = arguments(node)

    def learn() -> list[float]:
        ends = np.sort(read.vector(given["Boundary.knots"])) if "Boundary.knots" in given else np.sort(x)[[0, -1]]
        if len(ends) != 2 or not np.isfinite(ends).all() or not len(inside := x[(ends[0] <= x) & (x <= ends[1])]):
            raise PtmessError(f"{node} needs two finite boundary knots, with data between them.")
        if "knots" in given:
            interior = np.sort(read.vector(given["knots"]))
        else:
            count = read.whole_number(given, "df", fewest_df, fewest_df, _MOST_COLUMNS) - fewest_df
            interior = _off_the_ends(quantiles(inside, np.linspace(0, 1, count + 2)[1:-1]), ends)
        if ends[0] == ends[1] or ((interior <= ends[0]) | (interior >= ends[1])).any():
            raise PtmessError(
                f"The knots of {node}, {listing(interior, 10)}, must lie strictly between {ends[0]:g} and {ends[1]:g}. "
                "Give such knots with knots =, or use factor() for a covariate with few values."
            )
        return [float(knot) for knot in (ends[0], *interior, ends[1])]

    return np.pad(read.learned.recall(f"the knots of {node}", learn), degree, mode="edge")


def _off_the_ends(knots: Array, ends: Array) -> Array:
    """As in R, a knot that ties put on a boundary moves an eighth of the way to the next knot."""
    for end in ends:
        if len(others := knots[knots != end]):
            knots = np.where(knots == end, end + (others[np.abs(others - end).argmin()] - end) / 8, knots)
    return knots


def _b_splines(knots: Array, degree: int) -> Callable[..., Array]:
    """Gives (values, columns). The first B-spline is left out, since a model has no use for a constant."""
    from scipy.interpolate import BSpline

    return BSpline(knots, np.eye(len(knots) - degree - 1)[:, 1:], degree)


def _bs(node: Node, x: Array, read: Functions) -> Array:
    degree = read.whole_number(arguments(node), "degree", 3, 1, _MOST_DEGREE)
    return _b_splines(_knots(node, x, read, degree, fewest_df=degree), degree)(x).T


def _ns(node: Node, x: Array, read: Functions) -> Array:
    """The cubic B-splines' combinations that have no curvature at the boundary, continued as straight lines."""
    knots = _knots(node, x, read, 3, fewest_df=1)
    splines, ends = _b_splines(knots, 3), knots[[0, -1]]
    nearest = np.clip(x, *ends)
    basis = splines(nearest) + (x - nearest)[:, None] * splines(nearest, nu=1)
    rotation, _ = np.linalg.qr(splines(ends, nu=2).T + 0.0, mode="complete")  # a -0.0 would flip R's signs
    return (basis @ rotation[:, 2:]).T


def _poly(node: Node, x: Array, read: Functions) -> Array:
    """Orthonormal in the training data: each is (x - centre) times the last, less a share of the one before."""
    given = arguments(node)
    degree = read.whole_number(given, "degree", 1, 1, _MOST_DEGREE)
    if read.flag(given, "raw"):
        return x ** np.arange(1, degree + 1)[:, None]
    if not read.learned.is_closed and len(np.unique(x)) <= degree:
        raise PtmessError(f"{node} needs more than {degree} distinct values. Lower the degree.")
    columns = [np.zeros(len(x))]
    current, previous_norm = np.ones(len(x)), 1.0
    for k in range(degree + 1):
        moments = [float(np.sum(current**2)), float(np.sum(x * current**2))]
        squares, moment = read.learned.recall(f"the moments of degree {k} in {node}", moments.copy)
        norm = np.sqrt(squares)
        columns.append(current / norm)
        current = (x - moment / squares) * current - squares / previous_norm * columns[-2]
        previous_norm = norm
    return np.array(columns[2:])


def _rcs(node: Node, x: Array, read: Functions) -> Array:
    """The covariate, and Harrell's truncated cubes over the squared distance between the outer knots."""
    given = arguments(node)

    def learn() -> list[float]:
        knots = read.vector(given["parms"]) if "parms" in given else np.empty(1)
        if len(knots) == 1:
            knots = _harrell_knots(x, read.whole_number(given, "parms", 5, 3, _MOST_COLUMNS))
        if len(knots := np.unique(knots)) < 3 or np.isinf(knots).any():
            raise PtmessError(
                f"{node} needs three or more distinct knots. List them, as in rcs({given['x']}, c(1, 2, 5)), "
                "or use factor() for a covariate with few values."
            )
        return [float(knot) for knot in knots]

    knots = np.array(read.learned.recall(f"the knots of {node}", learn))
    cubes = np.maximum(x - knots[:, None], 0) ** 3
    share = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
    restricted = cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]
    return np.vstack([x, restricted / (knots[-1] - knots[0]) ** 2])


def _harrell_knots(x: Array, count: int) -> Array:
    """Evenly spaced quantiles, with the rms package's allowances for ties and for small samples."""
    distinct, frequency = np.unique(x, return_counts=True)
    if len(distinct) - 2 <= count:
        return distinct[1:-1]
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    is_heap = frequency / len(x) >= _TIED_SHARE
    low_heap, high_heap = is_heap[[0, -1]] & ~is_heap[1:-1].any()
    # Next to a heap at an end stands a knot, and the others are placed among the values that remain.
    fixed = distinct[[1, -2]][[low_heap, high_heap]]
    x = np.sort(x[(x > (distinct[1] if low_heap else -np.inf)) & (x < (distinct[-2] if high_heap else np.inf))])
    count -= len(fixed)
    if count == 1:
        return np.append(fixed, np.median(x))
    knots = quantiles(x, np.linspace(0.5 if count == 2 else outer, 1 - outer, count))
    if len(np.unique(knots)) < min(count, 3):
        knots = quantiles(x, np.linspace(outer, 1 - outer, 2 * count))
    if len(x) < 100 and not low_heap:
        knots[0] = x[4]
    if len(x) < 100 and not high_heap:
        knots[count - 1] = x[-5]
    return np.append(fixed, knots)


_BASES = {"ns": _ns, "bs": _bs, "poly": _poly, "rcs": _rcs}
