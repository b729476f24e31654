"""Columns that say when follow-up ended."""

from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.dates import date_leaks
from ptmess._data.checks.measures import (
    Sides,
    log_arrangements,
    sides,
    spearman,
)
from ptmess._data.checks.ordering import (
    ROWS_CHECKED,
    changes,
    most_promising,
    present,
    share_positive,
    tells_time,
)
from ptmess._data.checks.scan import Leak, Scan
from ptmess._process.outcomes import Outcomes

# Bounds the work on a table full of strong predictors.
_MOST_CHECKED = 50


def time_leaks(event: str, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    for time in _time_scales(outcomes):
        rows = sides(outcomes, time, ROWS_CHECKED)
        change = changes(scan.values, time, rows.events)
        rising, falling = share_positive(change), share_positive(-change)
        signs = np.sign(rising - falling)
        promising = most_promising(np.maximum(rising, falling), _MOST_CHECKED)
        copies = [i for i in promising if tells_time(scan.values[i] * signs[i], time, rows, scan.evidence_needed)]
        for i in copies:
            if scan.unnamed[i]:
                yield Leak((scan.names[i],), f"rises or falls in step with the time of {event}")
        yield from date_leaks(event, outcomes.entry, time, rows, scan, copies)
        if outcomes.entry is None:
            yield from _band_leaks(event, time, rows, scan)


def _time_scales(outcomes: Outcomes) -> list[Array]:
    """The length of follow-up and, where it is another thing, the time of exit."""
    if outcomes.entry is None or np.ptp(outcomes.entry[outcomes.known]) == 0:
        return [outcomes.time]
    length = outcomes.time - outcomes.entry
    # After short follow-up, the age at exit is nearly the age at entry, which is known at baseline.
    follows_entry = spearman(outcomes.entry[outcomes.known], outcomes.time[outcomes.known]) > 0.8
    return [length] if follows_entry else [length, outcomes.time]


def _band_leaks(event: str, time: Array, rows: Sides, scan: Scan) -> Iterator[Leak]:
    """Text or categories that are bands of the time, in whatever order their levels sort."""
    for i in np.flatnonzero(scan.unnamed & scan.has_levels):
        both = np.concatenate(present(scan.values[i], rows))
        _, level, counts = np.unique(scan.values[i, both], return_inverse=True, return_counts=True)
        # Rare levels would be in order with anything.
        if len(both) >= 3 * len(counts) > 0:
            mean_time = np.full(len(time), np.nan)
            mean_time[both] = (np.bincount(level, time[both]) / counts)[level]
            is_banded = mean_time[both].var() > 0.25 * time[both].var()
            if is_banded and tells_time(
                mean_time, time, rows, scan.evidence_needed + log_arrangements([1] * len(counts))
            ):
                yield Leak((scan.names[i],), f"holds bands of the time of {event}")
