"""One column, whatever its dtype, as numbers or as level codes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table.dates import ISO_DATE, OTHER_DATE, date_label, days_since_1970, duration_in_days
from ptmess._data.table.placeholders import restore
from ptmess._errors import PtmessError, listing

MAX_LEVELS = 10_000

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[Ii]nf)")
_SPELLED_VALUES = {"true": 1.0, "false": 0.0}
_SPELLED_MISSING = {"NA", "NaN", "nan", "<NA>", "NaT"}
# What other programs write for a gap. "None" is not among them, as it is a common level.
_GAP_MARKS = {*_SPELLED_MISSING, "N/A", "n/a", "#N/A", "NULL", "null", "."}
_ZERO_PADDED = re.compile(r"0[0-9]+")
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(?:\+|- ?\d+|to \d+|or more)")
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*\d,[\d.,]*\d")
_DRESSED_NUMBER = re.compile(r"[^\w]{0,3}\d[\d.,'\s]*\)?\s*(?:[%$€£]|[^\W\d][\w/]{0,7})?")


@dataclass(frozen=True)
class Column:
    """Floats with NaN for missing. `kind` is "number", "logical", "date" (in days), "text" or "factor".

    The last two hold positions in `levels`. A factor was declared as one, and so is never questioned.
    A duration is a number of days.
    """

    values: Array
    kind: str = "number"
    levels: tuple[str, ...] = ()
    ordered: bool = False
    is_duration: bool = False

    @property
    def has_levels(self) -> bool:
        return self.kind in ("text", "factor")

    def per_level(self, values: Sequence[float] | Array) -> Array:
        """Give each row the value of its level."""
        return np.append(np.asarray(values, float), np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.intp)]

    def seen(self) -> list[str] | list[float]:
        """The distinct values that occur."""
        distinct = np.unique(self.values[~np.isnan(self.values)])
        return [self.levels[int(code)] for code in distinct] if self.has_levels else distinct.tolist()


def label(value: object) -> str:
    """A value as the name of a level: 1 and 1.0 are both "1". Fractions keep 15 digits, as in R."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return value.decode() if isinstance(value, bytes) else str(value)


def _cell_labels(cells: pd.Index, name: str) -> list[str | None]:
    """The label of each distinct cell, or None for one that stands for a missing value."""
    values = cells.tolist()
    numbers = np.array([value if isinstance(value, int | float | np.number) else 0 for value in values], float)
    restored = restore(numbers)
    for i in np.flatnonzero(restored != numbers):
        values[i] = None if np.isnan(restored[i]) else restored[i]
    try:
        return [None if value is None else label(value) for value in values]
    except UnicodeDecodeError as error:
        raise PtmessError(
            f"{name!r} holds bytes that are not UTF-8 text: {error.object!r}. Read the file with its encoding, "
            "as in pandas.read_sas(path, encoding='latin-1')."
        ) from None


def _factor(codes: Array, labels: Sequence[str | None], ordered: bool) -> Column:
    """Levels in the order given, with equal labels as one. A negative code and the label None are missing."""
    levels = tuple(dict.fromkeys(text for text in labels if text is not None))
    position: dict[str | None, int] = {text: i for i, text in enumerate(levels)}
    values = np.array([*(position.get(text, np.nan) for text in labels), np.nan])[codes]
    return Column(values, "factor", levels, ordered)


def parse_number(text: str) -> float:
    """The number or truth value that the text spells, or NaN."""
    text = text.strip()
    return float(text) if _NUMBER.fullmatch(text) else _SPELLED_VALUES.get(text.lower(), np.nan)


def fold(text: str) -> str:
    """The text without what a reader overlooks: case, spacing, invisible characters and how accents are encoded."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return " ".join("".join(filter(str.isprintable, word)) for word in words).strip()


def read(series: pd.Series, name: str, *, keep_text: bool = False) -> Column:
    """Text that spells numbers, truth values or ISO dates becomes those, unless `keep_text`."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _factor(series.cat.codes.to_numpy(), _cell_labels(series.cat.categories, name), bool(series.cat.ordered))
    kind = series.dtype.kind
    if kind in "fiub":
        return Column(restore(series.to_numpy(float, na_value=np.nan)), "logical" if kind == "b" else "number")
    held = {"M": "date", "m": "timedelta"}.get(kind) or pd.api.types.infer_dtype(series)
    if held.startswith("date"):
        return Column(days_since_1970(series), "date")
    if held.startswith("timedelta"):
        return Column(duration_in_days(series), is_duration=True)
    if kind == "c" or (held == "mixed" and not series.map(pd.api.types.is_scalar).all()):
        raise PtmessError(f"Column {name!r} holds {listing(series, 2)}. Each cell must be one number, date or text.")
    codes, distinct = pd.factorize(series)
    if held in ("floating", "integer", "mixed-integer-float"):
        return Column(restore(np.append(distinct.to_numpy(float), np.nan))[codes])
    text = from_labels(codes, [text or "" for text in _cell_labels(distinct, name)])
    return text if keep_text and held in ("string", "bytes") else interpret(text, name)


def from_labels(codes: Array, labels: Sequence[str]) -> Column:
    """Text with sorted levels. A negative code and a blank label are missing."""
    levels = tuple(sorted({text for text in labels if text.strip()}, key=lambda text: (text.casefold(), text)))
    position = {text: i for i, text in enumerate(levels)}
    return Column(np.array([*(position.get(text, np.nan) for text in labels), np.nan])[codes], "text", levels)


def interpret(column: Column, name: str) -> Column:
    """The numbers, truth values or dates that the levels spell, or the column unchanged."""
    if not column.has_levels:
        return column
    texts = [None if level.strip() in _SPELLED_MISSING else level.strip() for level in column.levels]
    present = [text for text in texts if text is not None]
    if all(_NUMBER.fullmatch(text) for text in present):
        return Column(column.per_level(restore(np.array([np.nan if text is None else float(text) for text in texts]))))
    if all(text.lower() in _SPELLED_VALUES for text in present):
        return Column(column.per_level([parse_number(level) for level in column.levels]), "logical")
    if all(ISO_DATE.fullmatch(text) for text in present):
        try:
            return Column(column.per_level(days_since_1970(pd.Series(texts, dtype=object))), "date")
        except ValueError as error:
            raise PtmessError(f"{name!r} holds an impossible date: {error}") from None
    return column


def as_numbers(column: Column, name: str) -> Column:
    """The column without levels, or an error that shows what is not a number."""
    if (column := interpret(column, name)).has_levels:
        raise _not_numbers(column, name)
    return column


def read_numbers(given: object, name: str) -> Array:
    return as_numbers(read(pd.Series(given), name), name).values


def _not_numbers(column: Column, name: str, otherwise: str = "") -> PtmessError:
    odd = [level for level in column.levels if not _NUMBER.fullmatch(level.strip())]
    fix = "Mend these values, or make them missing."
    if any(_DECIMAL_COMMA.fullmatch(level.strip()) for level in odd):
        fix = "Read the file with decimal=',' or thousands=',', whichever the commas mean."
    elif any(OTHER_DATE.fullmatch(level.strip()) for level in odd):
        fix = "If they are dates, convert them with pandas.to_datetime and their format."
    return PtmessError(f"{name!r} holds text that is not a number: {listing(odd)}. {fix}{otherwise}")


def is_zero_padded(column: Column) -> bool:
    """Whether text holds codes such as "001", which are labels though they spell numbers."""
    codes = [level.strip() for level in column.levels if level.strip() not in _GAP_MARKS]
    return any(map(_ZERO_PADDED.fullmatch, codes)) and all(map(str.isdecimal, codes))


def refuse_gap_marks(levels: Sequence[str], name: str, spelled: str) -> None:
    """The text "NA" may be a gap, or North America."""
    if marks := [level for level in levels if level.strip() in _GAP_MARKS]:
        raise PtmessError(
            f"{name!r} holds the text {listing(marks)} among its levels. If that marks a gap, make it missing, as "
            f"na_values= does in pandas.read_csv. If it is a level, write factor({spelled})."
        )


def check_text(column: Column, name: str, spelled: str) -> None:
    """Refuse text that is more likely broken numbers, or one level spelled in two ways, than a factor."""
    levels = [level.strip() for level in column.levels]
    numeric = np.array([bool(_NUMBER.fullmatch(level)) for level in levels])
    banded = all(_BAND.fullmatch(level) for level, number in zip(levels, numeric, strict=True) if not number)
    mostly_numbers = np.nanmean(column.per_level(numeric)) >= 0.5 and (numeric.sum() > 2 or not banded)
    commas = sum(bool(_DECIMAL_COMMA.fullmatch(level)) for level in levels)
    dressed = sum(bool(_DRESSED_NUMBER.fullmatch(x) or OTHER_DATE.fullmatch(x)) for x in levels)
    # A few doses or stages, such as "10 mg" or "2a", are fair levels; many are measurements with their units.
    measurements = dressed > max(12, len(levels) / 2) or (
        len(levels) > 4
        and all(OTHER_DATE.fullmatch(x) or (x[-1] == "%" and _NUMBER.fullmatch(x[:-1].strip())) for x in levels)
    )
    if (mostly_numbers or commas + numeric.sum() == len(levels) or measurements) and not is_zero_padded(column):
        raise _not_numbers(column, name, f" If they are levels, write factor({spelled}).")
    refuse_gap_marks(column.levels, name, spelled)
    spellings = defaultdict(list)
    for level in column.levels:
        spellings[fold(level).rstrip(".,;")].append(level)
    if variants := [level for group in spellings.values() if len(group) > 1 for level in group]:
        raise PtmessError(
            f"{name!r} has levels that differ only by case or spaces, or by a final stop: {listing(variants, 8)}. "
            f"Spell them alike, or write factor({spelled}) to keep them apart."
        )


def as_factor(column: Column) -> Column:
    """R's factor(): the values that occur become the levels."""
    codes, distinct = pd.factorize(column.values, sort=True)
    if column.has_levels:
        levels = [column.levels[int(code)] for code in distinct]
    elif column.kind == "date":
        levels = [date_label(day) if np.isfinite(day) else label(day) for day in distinct]
    else:
        levels = [label(bool(value) if column.kind == "logical" else value) for value in distinct]
    return _factor(codes, levels, column.ordered)


def _meaning(level: str) -> str:
    """One spelling for each number, and one encoding for each accent."""
    number = parse_number(level)
    return unicodedata.normalize("NFC", level) if np.isnan(number) else label(number)


def match_levels(column: Column, known: Sequence[str], *, as_spelled: bool = False) -> tuple[Array, list[str]]:
    """Each row's position in `known`, and the values that have none. By default 1 matches "1.0"."""
    factor = as_factor(column)
    position = {level: i for i, level in enumerate(known)}
    if not as_spelled and any(level not in position for level in factor.levels):
        by_meaning = {_meaning(level): i for level, i in position.items()}
        meanings = {level: _meaning(level) for level in factor.levels}
        position = {level: by_meaning[x] for level, x in meanings.items() if x in by_meaning} | position
    codes = factor.per_level([position.get(level, np.nan) for level in factor.levels])
    return codes, [level for level in factor.levels if level not in position]
