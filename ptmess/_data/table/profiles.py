"""Each data column's kind and range in training, and how new data depart from them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.columns import Column, interpret, parse_number
from ptmess._data.table.dates import date_label
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing

EMPTY = "empty"
# Levels of which some spell numbers, such as 0, 1-3 and 4+, may come back as text or as numbers.
_MIXED = "mixed"
# For each kind: its noun, how to give it, and the dtypes that are of it for certain, so that it need not be read.
_KINDS = {
    "number": ("numbers", "Give it as numbers, in the unit and coding of the training data.", "fiu"),
    "logical": ("logicals", "Give it as True and False, or as 1 and 0.", "b"),
    "date": ("dates", "Convert it with pandas.to_datetime and its format, or its unit and origin.", "M"),
    "duration": ("durations", "Convert it with pandas.to_timedelta and its unit.", "m"),
    "text": ("text", "Give it the labels of the training data.", "OUS"),
}
# Half the range's width beyond either end passes a somewhat older cohort, and catches a 2 among 0s and 1s.
_FAR = 0.5
# Amounts whose largest is ten times their least, as of an enzyme, often exceed it by far.
_SKEWED, _FAR_IF_SKEWED = 10, 4


class Profile(NamedTuple):
    """The kind is "number", "logical", "date", "duration", "text", "mixed" or "empty". Text has NaN for a range."""

    kind: str
    low: float
    high: float

    @property
    def plausible(self) -> tuple[float, float]:
        """The bounds beyond which a value is far from those of training."""
        is_skewed = self.low >= 0 and self.high > _SKEWED * self.low and self.kind == "number"
        is_score = self.low == 0 and float(self.high).is_integer() and self.high <= _SKEWED
        margin = (_FAR_IF_SKEWED if is_skewed and not is_score else _FAR) * (self.high - self.low)
        # What was never negative is a count or an amount.
        return max(self.low - margin, 0 if self.low >= 0 else -np.inf), self.high + margin


def profile_columns(names: Sequence[str], frame: Frame) -> Iterator[Profile]:
    numeric = [name for name in names if frame.dtype_kinds[name] in "fiub"]
    profiles = {}
    for block, values in frame.number_blocks(numeric):
        for name, low, high in zip(numeric[block], *_extremes(values), strict=True):
            kind = "logical" if frame.dtype_kinds[name] == "b" else "number"
            profiles[name] = Profile(kind if low <= high else EMPTY, low, high)
    return (profiles.get(name) or _profile(frame.column(name), name) for name in names)


def _extremes(values: Array) -> tuple[list[float], list[float]]:
    """Each row's lowest and highest value, or NaN if it has none."""
    low, high = (extreme.reduce(values, axis=1, initial=np.nan) for extreme in (np.fmin, np.fmax))
    return low.tolist(), high.tolist()


def _profile(column: Column, name: str) -> Profile:
    column = interpret(column, name)
    (low,), (high,) = _extremes(column.values[None])
    if np.isnan(low):
        return Profile(EMPTY, low, high)
    if column.has_levels:
        has_numbers = any(not np.isnan(parse_number(level)) for level in column.levels)
        return Profile(_MIXED if has_numbers else "text", np.nan, np.nan)
    return Profile("duration" if column.is_duration else column.kind, low, high)


def require_same_kinds(trained: Mapping[str, Profile], frame: Frame) -> None:
    """Refuse a column whose numbers would mean something else than in training, as years do in place of dates."""
    for name, before in trained.items():
        if before.kind not in _KINDS:
            continue
        held, fix, dtypes = _KINDS[before.kind]
        if frame.dtype_kinds[name] in dtypes:
            continue
        column = interpret(frame.column(name), name)
        now = _profile(column, name)
        if not _is_same_kind(before, now, column, frame):
            found = listing(frame.series(name).dropna().drop_duplicates(), 3)
            holds, *_ = _KINDS[now.kind]
            raise PtmessError(f"{name!r} held {held} in training, but here it holds {holds}: {found}. {fix}")


def _is_same_kind(before: Profile, now: Profile, column: Column, frame: Frame) -> bool:
    match before.kind, now.kind:
        case "logical", "number":
            return set(column.seen()) <= {0, 1}
        case "number", "logical":
            return {before.low, before.high} <= {0, 1}
        case "duration", "number":
            return frame.is_invented  # partial dependence shows durations in days, and takes them so
    # Text where numbers belong is refused, with its cause, by the term that reads it.
    return now.kind in (before.kind, EMPTY, _MIXED, "text")


def describe_departures(names: Sequence[str], trained: Mapping[str, Profile], frame: Frame) -> Iterator[str]:
    """A sentence for each column that is wholly missing, or has values far outside its training range."""
    for name, now in zip(names, profile_columns(names, frame), strict=True):
        if now.kind == EMPTY and (name not in trained or trained[name].kind != EMPTY):
            yield f"Rows in which {name} is missing: all {len(frame):,}."
    yield from describe_far_values(names, trained, frame)


def describe_far_values(names: Sequence[str], trained: Mapping[str, Profile], frame: Frame) -> Iterator[str]:
    names = [name for name in names if name in trained and trained[name].low < trained[name].high]
    for name, now in zip(names, profile_columns(names, frame), strict=True):
        before = trained[name]
        lowest, highest = before.plausible
        if now.low < lowest or now.high > highest:
            values = interpret(frame.column(name), name).values
            far = values[(values < lowest) | (values > highest)]
            show = date_label if before.kind == "date" else "{:.6g}".format
            yield (
                f"Rows in which {name} is far outside its training range of {show(before.low)} to "
                f"{show(before.high)}: {len(far):,}, such as {show(far[0])}."
            )
