"""Checks on loaded arrays. Compiled loops trust their indices, so a file must prove each one in range first."""

import numpy as np

from ptmess._arrays import Array


def require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} are inconsistent")


def is_array(array: Array, dtype: object, *shape: int | None) -> bool:
    """None in `shape` stands for any size."""
    sizes_match = array.ndim == len(shape) and all(
        size in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
    )
    return sizes_match and array.dtype == dtype and array.flags.c_contiguous


def are_offsets(offsets: Array, count: int, total: int) -> bool:
    """Whether they cut range(total) into `count` pieces."""
    if not is_array(offsets, np.intp, count + 1):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == total and (offsets[1:] >= offsets[:-1]).all())
