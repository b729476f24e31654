"""Array types, and small operations that several layers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Compiled code passes constants as NumPy scalars, or Numba would compile the callee again for each literal.
Index = int | np.int64


def divide(top: Array | float, bottom: Array | float, otherwise: float = 0.0) -> Array:
    """top / bottom, or `otherwise` where bottom is not positive."""
    result = np.full(np.broadcast(top, bottom).shape, otherwise, float)
    return np.divide(top, bottom, out=result, where=np.greater(bottom, 0))


def sum_from(values: Array) -> Array:
    """For each position on the last axis, the sum from there to the end."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def dense_rank(values: Array) -> Array:
    """Each value's position among the sorted distinct values."""
    return np.unique(values, return_inverse=True)[1]


def dot(left: Array, right: Array) -> float:
    """A dot product that avoids BLAS, whose rounding depends on its number of threads."""
    return float(np.einsum("i,i", left, right))


def take(values: Array | None, rows: Array) -> Array | None:
    """The rows of an array that may be absent."""
    return None if values is None else values[rows]


def ranges(first: Array, count: Array) -> Array:
    """Runs of `count` whole numbers from each `first`, end to end."""
    return np.repeat(first - np.cumsum(count) + count, count) + np.arange(count.sum())
