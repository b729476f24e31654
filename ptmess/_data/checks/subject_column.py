"""Find the column that names subjects with several rows: by its name, or by what holds still within its values."""

import math
import re
from contextlib import suppress
from functools import partial
from itertools import filterfalse

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.checks.measures import ENOUGH_ROWS, FEWEST, is_whole
from ptmess._data.checks.repeats import SMALLEST_SHARE
from ptmess._data.table import columns
from ptmess._data.table.dates import OTHER_DATE
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._process.cohort import FollowUp

_NUMBER = r"[ ._]?(id|no|nr|num|number)"
_PERSON_NAME = re.compile(rf"(u?subj(ect)?|pat(ient)?|pt|person|participant){_NUMBER}|mrn", re.IGNORECASE)
# The others may also number rows, or matched sets.
_SUBJECT_NAME = re.compile(
    rf"{_PERSON_NAME.pattern}|(case|record){_NUMBER}|[p.]?id|patient|subject|participant", re.IGNORECASE
)
_CENTRE_NAME = re.compile(r"(site|cent(er|re)|hospital|clinic|inst|study|trial|cohort)[ ._]?(id|no)?", re.IGNORECASE)
_GROUP_NAME = re.compile(r"set|pair|match|strat|subclass|fam|house|couple|twin|litter|site|cent(er|re)", re.IGNORECASE)
# With more rows for each value, a column is a centre or a measurement.
_MOST_ROWS_EACH = 20
# A sample of this many times sqrt(n) rows holds about 32 pairs if each subject has two rows, whatever n is.
_SAMPLE_FACTOR = 8
# An identifier and the baseline values stand near one end of a wide table.
_COLUMNS_AT_EACH_END = 15
# Shares of pairs of rows that agree: in a column that holds still, and at most in one that tells subjects apart.
_STILL, _VARYING = 0.98, 0.9
# Beside a telling name, a coincidence this rare is evidence enough.
_RARE = 0.01


def subject_column(frame: Frame, follow_up: FollowUp, *, name_suffices: bool) -> str | None:
    """None if each row is a subject of its own, or an exact copy of one.

    Unless its `name_suffices`, a column named like an identifier needs some sign that its rows belong together.
    """
    named = [name for name in frame.names if _SUBJECT_NAME.fullmatch(name)]
    repeating = [name for name in named if not _is_unique(frame.series(name))]
    # Beside a number without repeats, one that repeats may be a matched set's, so its name is no proof.
    has_own_number = len(repeating) < len(named)
    persons = list(filter(_PERSON_NAME.fullmatch, named))
    if has_own_number:
        # Unless the name is a person's, and that number only a row's.
        repeating = persons if set(persons) <= set(repeating) else []
    for name in filter(partial(_repeats_within_centres, frame), repeating):
        if (name_suffices and not has_own_number) or _belong_together(frame, name, follow_up):
            return name
    found = _column_by_evidence(frame, follow_up, has_own_number)
    return found if found is not None and _rows_differ(frame, [found]) else None


def _is_unique(cells: pd.Series) -> bool:
    values = np.asarray(cells.array)
    is_rising = values.dtype.kind in "iuf" and (values[1:] > values[:-1]).all()
    return bool(is_rising) or cells.dropna().is_unique


def _repeats_within_centres(frame: Frame, name: str) -> bool:
    """Each centre may number its subjects from 1."""
    key = [name, *(x for x in frame.names if _CENTRE_NAME.fullmatch(x))]
    rows = frame.only(key).data.dropna(subset=name)
    return rows.duplicated().sum() >= max(FEWEST, SMALLEST_SHARE * len(frame)) and _rows_differ(frame, key)


def _belong_together(frame: Frame, name: str, follow_up: FollowUp) -> bool:
    """Whether the rows of one value follow each other in time, or some column holds still in them beyond chance."""
    subject = _codes(frame.series(name))
    order = np.lexsort([follow_up.time, subject])[np.count_nonzero(subject < 0) :]
    same = np.diff(subject[order]) == 0
    # A family lies within one centre just as a subject does.
    for other in filterfalse(_GROUP_NAME.search, _outer_columns(frame)):
        codes = _codes(frame.series(other))[order]
        chance = np.sum((np.bincount(codes + 1) / len(codes)) ** 2)
        is_still = (np.diff(codes)[same] == 0).mean() >= _STILL
        if other != name and is_still and chance < _VARYING and chance ** same.sum() < _RARE:
            return True
    return _follow_in_turn(follow_up.take(order), same)


def _outer_columns(frame: Frame) -> list[str]:
    return list(dict.fromkeys(frame.names[:_COLUMNS_AT_EACH_END] + frame.names[-_COLUMNS_AT_EACH_END:]))


def _rows_differ(frame: Frame, key: list[str]) -> bool:
    """Whether rows with one key are more than exact copies, which stand for frequencies or a bootstrap sample."""
    return n_distinct_rows(frame, frame.names) > n_distinct_rows(frame, key)


def n_distinct_rows(frame: Frame, names: list[str]) -> int:
    """A record number differs even between copies, so a column without repeats does not count."""
    pattern = np.zeros(len(frame), np.intp)
    for name in names:
        codes = _codes(frame.series(name))
        if codes.max() < len(frame) - 1:
            pattern = pd.factorize(pattern * (len(frame) + 1) + codes)[0]
    return int(pattern.max()) + 1


def _codes(cells: pd.Series) -> Array:
    try:
        return pd.factorize(cells)[0]
    except (TypeError, NotImplementedError):  # cells such as lists, in a column that no formula uses
        return np.zeros(len(cells), np.intp)


def _column_by_evidence(frame: Frame, follow_up: FollowUp, has_own_number: bool) -> str | None:
    n, names = len(frame), _outer_columns(frame)
    rows = np.sort(np.random.default_rng(0).choice(n, min(n, _SAMPLE_FACTOR * math.isqrt(n)), replace=False))
    values = np.array([_sampled(frame, name, rows) for name in names])
    ordered = np.sort(values, axis=1)
    n_pairs = (ordered[:, 1:] == ordered[:, :-1]).sum(axis=1)
    n_values = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1
    has_enough_pairs = n_pairs >= max(FEWEST, SMALLEST_SHARE * len(rows) ** 2 / n)
    most_sampled_each = 1 + (_MOST_ROWS_EACH - 1) * len(rows) / n
    has_many_values = n_values >= np.maximum(2 * FEWEST, (n_values + n_pairs) / most_sampled_each)
    suspects = np.flatnonzero(has_enough_pairs & has_many_values)
    sample, filled = follow_up.take(rows), np.where(np.isnan(values), np.inf, values)
    # Whole numbers and labels come before measurements, and then the column with most values.
    for i in sorted(suspects, key=lambda i: (not is_whole(values[i]), -n_values[i])):
        if (in_order := _dates_or(values[i], frame.series(names[i]).iloc[rows])) is None:
            continue
        order = np.lexsort([sample.time, in_order])[: n_pairs[i] + n_values[i]]
        same = values[i, order[1:]] == values[i, order[:-1]]
        if _shares_outcome(sample.take(order), same):
            return names[i]
        may_be_group = has_own_number and not _SUBJECT_NAME.fullmatch(names[i])
        if may_be_group or _GROUP_NAME.search(names[i]) or not is_whole(values[i]):
            continue
        if _follow_in_turn(sample.take(order), same) or _fixes_covariates(np.delete(filled, i, 0)[:, order], same):
            return names[i]
    return None


def _sampled(frame: Frame, name: str, rows: Array) -> Array:
    """Some of a column's cells, as floats that are equal where the cells are."""
    cells = frame.data[name] if name in frame.data else frame.series(name)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub":
        return cells.to_numpy()[rows].astype(float)
    codes = _codes(cells.array[rows])
    return np.where(codes < 0, np.nan, codes)


def _dates_or(codes: Array, cells: pd.Series) -> Array | None:
    """Dates keep their order, which shows that a date of death is a measure of the time, and no subject's name.

    None for dates in text whose order is unknown.
    """
    with suppress(PtmessError):  # a column that no formula uses may hold anything
        column = columns.interpret(columns.read(cells, str(cells.name)), str(cells.name))
        if column.kind == "date" or column.is_duration:
            return column.values
        if sum(bool(OTHER_DATE.fullmatch(level.strip())) for level in column.levels) > len(column.levels) / 2:
            return None
    return codes


def _shares_outcome(follow_up: FollowUp, same: Array) -> bool:
    """Whether rows with one value have the same event at the same time, though the value is no measure of the time."""
    step, is_event = np.diff(follow_up.time), follow_up.status > 0
    pairs = same & (is_event[1:] | is_event[:-1])
    is_copied = (step == 0) & is_event[1:] & is_event[:-1]
    if pairs.sum() < 2 * FEWEST or is_copied[pairs].mean() < _STILL:
        return False
    # From one subject to the next, the time rises about half of the time, and falls in the rest.
    return bool(min((step[~same] > 0).mean(), (step[~same] < 0).mean()) > 0.25)


def _follow_in_turn(follow_up: FollowUp, same: Array) -> bool:
    """Whether the intervals of one value never overlap, though most of those of neighbouring values do."""
    if follow_up.entry is None or same.sum() < ENOUGH_ROWS:
        return False
    overlaps = (follow_up.entry[1:] < follow_up.time[:-1]) & (follow_up.entry[:-1] < follow_up.time[1:])
    return bool(not overlaps[same].any() and overlaps[~same].mean() > 0.25)


def _fixes_covariates(values: Array, same: Array) -> bool:
    """Whether most columns hold still within a value, yet jump between neighbouring values, unlike bands of it."""
    agree = values[:, 1:] == values[:, :-1]
    within, between = agree[:, same].mean(axis=1), agree[:, ~same].mean(axis=1)
    varying = between < _VARYING
    fixed = varying & (within >= _STILL)
    # Together they must all but identify a subject.
    return bool(fixed.sum() >= max(3, 0.6 * varying.sum()) and np.prod(between[fixed]) < 0.05)
