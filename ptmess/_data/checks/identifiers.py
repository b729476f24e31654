"""Columns that number the rows, or that name subjects who have several."""

import re
from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import FEWEST, MOST_CHECKED, counts_rows, is_whole, spread_out
from ptmess._data.checks.repeats import SMALLEST_SHARE
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.design.dot import NO_HEADER
from ptmess._process.outcomes import Events

_INDEX_NAMES = ("index", "level_0", "X", "__index_level_0__")
_SUBJECT_NAME = re.compile(
    r"(u?subj(ect)?|pat(ient)?|pt|person|participant|case|record)[ ._]?(id|no|nr|num|number)"
    r"|p?id|mrn|patient|subject|participant",
    re.IGNORECASE,
)
# With more rows for each value, a column is a centre or a measurement.
_MOST_ROWS_EACH = 20


def saved_indexes(scan: Scan) -> Iterator[Leak]:
    for i, name in enumerate(scan.names):
        is_counter = name in _INDEX_NAMES and counts_rows(scan.values[i])
        if (is_counter or NO_HEADER.fullmatch(name)) and scan.unnamed[i]:
            yield Leak((name,), "looks like a saved index (reading the file with index_col=0 avoids it)")


def repeated_subject(events: Events, scan: Scan) -> int | None:
    """The position of a column that names subjects with several different rows."""
    n = len(scan.frame)
    fewest_repeats = max(FEWEST, SMALLEST_SHARE * n)
    has_repeats = (scan.n_values >= max(2 * FEWEST, n / _MOST_ROWS_EACH)) & (scan.n_values <= n - fewest_repeats)
    has_whole_ends = (scan.lowest % 1 == 0) & (scan.highest % 1 == 0)
    suspects = np.flatnonzero((scan.unnamed | scan.removed) & has_repeats & has_whole_ends & ~scan.is_date)
    if not len(suspects):
        return None
    # The likeliest come first: by their name, as text, and with most values.
    named = _named_subjects(scan)
    suspects = suspects[
        np.lexsort([scan.n_values[suspects], scan.has_levels[suspects], np.isin(suspects, named)])[::-1]
    ]
    witnesses = spread_out(np.arange(len(scan.names)), 2 * MOST_CHECKED)
    values = np.nan_to_num(scan.values[witnesses], nan=np.inf)
    times = np.nan_to_num([outcomes.time for outcomes in events.values()], nan=np.inf)
    for i in suspects[:MOST_CHECKED]:
        ids = scan.values[i]
        n_present = np.count_nonzero(~np.isnan(ids))
        if n_present - scan.n_values[i] < fewest_repeats or not is_whole(ids):
            continue
        order = np.argsort(ids, kind="stable")[:n_present]
        same_id = np.diff(ids[order]) == 0
        same_time = (times[:, order[1:]] == times[:, order[:-1]]).all(axis=0)
        agree = (values[:, order[1:]] == values[:, order[:-1]])[witnesses != i]
        # Exact copies of rows are no error: they are held out together.
        is_copy = same_time & agree.all(axis=0) if i in named else same_time
        if is_copy[same_id].mean() < 0.9 and (i in named or _fixes_covariates(agree, same_id)):
            return int(i)
    return None


def _named_subjects(scan: Scan) -> list[int]:
    """The columns named like a subject's number. Beside one without repeats, a case's number is a matched set."""
    named = [i for i, name in enumerate(scan.names) if _SUBJECT_NAME.fullmatch(name)]
    if any(scan.n_values[i] == len(scan.frame) for i in named):
        return [i for i in named if not scan.names[i].casefold().startswith("case")]
    return named


def _fixes_covariates(agree: Array, same_id: Array) -> bool:
    """Whether most columns hold still within a value, yet jump between neighbouring values, unlike bands of it."""
    within, between = agree[:, same_id].mean(axis=1), agree[:, ~same_id].mean(axis=1)
    varying = between < 0.9
    fixed = varying & (within >= 0.98)
    # Together they must all but identify a subject.
    return bool(fixed.sum() >= max(3, 0.6 * varying.sum()) and np.prod(between[fixed]) < 0.05)
