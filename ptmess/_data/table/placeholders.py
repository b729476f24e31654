"""Numbers that other programs' readers leave in place of a zero or of a missing value."""

import numpy as np

from ptmess._arrays import Array

# R stores an integer NA as the lowest 32-bit number, and reticulate passes it on as that.
R_MISSING = -(2**31)
# pandas.read_sas reads a transport file's 0 as 16^-65. These bounds also hold it once saved with three digits.
_SAS_ZERO = (5.39e-79, 5.41e-79)


def restore(values: Array) -> Array:
    """The floats with each placeholder replaced by what it stands for. The array given is not changed."""
    low, high = _SAS_ZERO
    is_zero = (values >= low) & (values <= high)
    is_missing = values == R_MISSING
    if is_zero.any():
        values = np.where(is_zero, 0.0, values)
    if is_missing.any():
        values = np.where(is_missing, np.nan, values)
    return values
