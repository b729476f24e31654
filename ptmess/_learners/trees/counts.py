"""What the trees learn from: an observed and an expected count, whose ratio is the rate to explain."""

import numpy as np

from ptmess._arrays import Array

# A row's pair is in single precision and side by side, so that the innermost loop fetches both in one read.
COUNTS = np.dtype([("observed", np.float32), ("expected", np.float32)], align=True)
PRECISE_COUNTS = np.dtype([("observed", np.float64), ("expected", np.float64)], align=True)
# Added to a denominator that may be 0. It is far too small to change any other.
TINY = 1e-30


def make_counts(observed: Array, expected: Array, dtype: np.dtype = COUNTS) -> Array:
    counts = np.empty(observed.shape, dtype)
    counts["observed"] = observed
    counts["expected"] = expected
    return counts
