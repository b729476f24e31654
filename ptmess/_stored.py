"""Checks on the plain data that a part of a model is restored from.

Compiled loops trust their indices, so a file must prove each one in range first.
"""

from typing import Any

import numpy as np

from ptmess._arrays import Array

# JSON values, lists, dicts and arrays, under keys that are part of the file format.
Stored = dict[str, Any]


def require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} are inconsistent")


def is_array(array: Any, dtype: object, *shape: int | None) -> bool:
    """Whether it is C-contiguous, with this type and shape. None allows any length."""
    if not isinstance(array, np.ndarray) or array.ndim != len(shape):
        return False
    sizes_match = all(size in (None, actual) for size, actual in zip(shape, array.shape, strict=True))
    return sizes_match and array.dtype == dtype and array.flags.c_contiguous


def are_offsets(offsets: Array, count: int, total: int) -> bool:
    """Whether they cut range(total) into `count` pieces."""
    if not is_array(offsets, np.intp, count + 1):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == total and (offsets[1:] >= offsets[:-1]).all())
