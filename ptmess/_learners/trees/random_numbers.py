"""Random numbers as pure functions of a seed, so that neither threads nor order change a tree."""

import numpy as np

from ptmess._arrays import Array, Index
from ptmess._compile import compiled_into_callers

# Large data get smaller bags, which bounds a tree's time.
_MOST_BAG_ROWS = 20_000


def bag_share(usual: float, n_rows: int) -> float:
    return min(usual, _MOST_BAG_ROWS / max(n_rows, 1))


def draw_seeds(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Array:
    """A seed per tree. None is negative, so the complements that draw the bags are no other tree's seed."""
    return rng.integers(2**62, size=shape)


@compiled_into_callers
def uniform(seed: int, counter: Index) -> float:
    """The seed's counter-th number in [0, 1), by the SplitMix64 generator."""
    z = np.uint64(seed) + np.uint64(np.int64(counter + 1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@compiled_into_callers
def select_rows(candidates: Array, unit: Array, seed: int, share: float, in_bag: np.bool_, rows: Array) -> int:
    """Write to `rows` the candidates in the seed's bag, or those outside it, and count them.

    Each unit is in the bag with probability `share`, so a bag can be recomputed and need not be stored.
    """
    # In a loop of its own, the drawing is vectorised.
    for i in range(len(candidates)):
        rows[i] = (uniform(~seed, unit[candidates[i]]) < share) == in_bag
    count = np.uint64(0)
    for i in range(len(candidates)):
        is_chosen = np.uint64(rows[i])
        rows[count] = candidates[i]
        count += is_chosen
    return int(np.int64(count))
