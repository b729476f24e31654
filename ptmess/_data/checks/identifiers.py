"""Columns that number the rows, or that name subjects who have several."""

import re
from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import is_whole, n_distinct
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.design.dot import NO_HEADER
from ptmess._process.outcomes import Events

_INDEX_NAMES = ("index", "level_0", "X", "__index_level_0__")
_SUBJECT_NAME = re.compile(
    r"(u?subj(ect)?|pat(ient)?|pt|person|participant|case|record)[ ._]?(id|no|nr|num|number)"
    r"|p?id|mrn|patient|subject|participant",
    re.IGNORECASE,
)
# With more rows for each value, or fewer values, a column is a centre or a measurement.
_MOST_ROWS_EACH = 20
_FEWEST_SUBJECTS = 10


def saved_indexes(scan: Scan) -> Iterator[Leak]:
    for i, name in enumerate(scan.names):
        if (NO_HEADER.fullmatch(name) or (name in _INDEX_NAMES and counts_rows(scan.values[i]))) and scan.unnamed[i]:
            yield Leak((name,), "looks like a saved index (reading the file with index_col=0 avoids it)")


def counts_rows(values: Array) -> bool:
    return is_whole(values) and n_distinct(values) == len(values)


def repeated_subject(events: Events, scan: Scan) -> int | None:
    """The position of a column that names subjects with several different rows."""
    values = np.nan_to_num(scan.values[scan.shortlist], nan=np.inf)
    times = np.nan_to_num([outcomes.time for outcomes in events.values()], nan=np.inf)
    fewest, found = max(_FEWEST_SUBJECTS, len(scan.frame) / _MOST_ROWS_EACH), {}
    for i in scan.suspects((scan.unnamed | scan.removed) & (scan.n_values >= fewest)):
        ids = scan.values[i]
        count, n_present = scan.n_values[i], np.count_nonzero(~np.isnan(ids))
        n_repeats = n_present - count
        if n_repeats < max(5, 0.05 * len(ids)):
            continue
        if not is_whole(ids) or scan.is_date[i]:
            continue
        order = np.argsort(ids, kind="stable")[:n_present]
        same_id = np.diff(ids[order]) == 0
        same_time = (times[:, order[1:]] == times[:, order[:-1]]).all(axis=0)
        agree = values[:, order[1:]] == values[:, order[:-1]]
        is_named = bool(_SUBJECT_NAME.fullmatch(scan.names[i]))
        # Exact copies of rows are no error: they are held out together.
        is_copy = same_time & agree.all(axis=0) if is_named else same_time
        if is_copy[same_id].mean() < 0.9 and (is_named or _fixes_covariates(agree, same_id)):
            found[int(i)] = (is_named, count)
    return max(found, key=found.__getitem__, default=None)


def _fixes_covariates(agree: Array, same_id: Array) -> bool:
    """Whether most columns hold still within a value, yet jump between neighbouring values, unlike bands of it."""
    within, between = agree[:, same_id].mean(axis=1), agree[:, ~same_id].mean(axis=1)
    varying = between < 0.9
    fixed = varying & (within >= 0.98)
    # The column itself is among them. Together the others must all but identify a subject.
    return bool(fixed.sum() > max(3, 0.6 * varying.sum()) and np.prod(np.sort(between[fixed])[1:]) < 0.05)
