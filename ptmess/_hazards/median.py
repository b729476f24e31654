"""The time by which a subject's event-free survival has fallen to one half."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.hazards import Probabilities
from ptmess._process.origins import Origin
from ptmess._process.risk_sets import TIE_TOLERANCE
from ptmess._workers import Workers, blocks

# Whole curves are held for this many subjects times knots at once.
_CELLS_PER_BLOCK = 2_000_000
# A jump is seen from just far enough before it to count as another time.
_JUST_BEFORE = 1 - 10 * TIE_TOLERANCE


def median_times(hazards: Probabilities, features: Array, workers: Workers, origin: Origin | None) -> Array:
    """Shape (rows, events); NaN where the curve does not get there, or the event's risk has ended at the landmark."""
    n_rows = features.shape[1]
    if not len(features) and origin is None and n_rows > 1:
        return np.repeat(median_times(hazards, features[:, :1], workers, None), n_rows, axis=0)
    times = turning_times(hazards)
    if origin is not None and hazards.first_origin is not None:
        times, origin = np.unique(np.maximum(times - hazards.first_origin, 0)), replace(origin, counts_times=True)
    medians = []
    for rows in blocks(n_rows, _CELLS_PER_BLOCK // len(times) + 1):
        start = None if origin is None else origin.take(rows)
        survival = hazards.predict(features[:, rows], "survival", times, workers, start)
        if start is not None and start.counts_times:
            median = start.time[:, None] + crossing(survival, times, 0.0, hazards.jumps - (hazards.first_origin or 0))
        else:
            median = crossing(survival, times, 0.0 if start is None else start.time[:, None], hazards.jumps)
        if start is not None:
            is_open = hazards.whole("A landmark").process.is_open(start.state[:, None], np.arange(median.shape[1]))
            median[~is_open] = np.nan
        medians.append(median)
    return np.vstack(medians)


def turning_times(hazards: Probabilities) -> Array:
    """Curves at these times are whole: they are linear in between."""
    return np.unique([0, *hazards.knots, *(hazards.jumps * _JUST_BEFORE)])


def crossing(survival: Array, times: Array, start: Array | float, jumps: Array) -> Array:
    """Curves are linear between the times. As in R, one that rests at exactly a half has the middle of that stretch."""

    def first_below(level: float) -> Array:
        is_below = survival <= level
        after = is_below.argmax(axis=2)
        before = np.maximum(after - 1, 0)
        high, low = (np.take_along_axis(survival, at[:, :, None], 2)[:, :, 0] for at in (before, after))
        # Before the landmark the curve is missing, and at it 1.
        high, begins = np.nan_to_num(high, nan=1), np.maximum(times[before], start)
        time = begins + divide(high - 0.5, high - low).clip(0, 1) * (times[after] - begins)
        is_jump = np.isin(times[after], jumps)
        return np.where(is_below.any(axis=2), np.where(is_jump, times[after], time), np.nan)

    reaches, passes = first_below(0.5 + TIE_TOLERANCE), first_below(0.5 - TIE_TOLERANCE)
    return np.where(np.isnan(passes), reaches, (reaches + passes) / 2)
