"""Comparisons that can never be true. R answers FALSE in every row; here they are errors that list the values."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np

from ptmess._data.table.columns import Column, as_factor, fold, interpret, label, match_levels, parse_number
from ptmess._data.table.dates import may_be_years
from ptmess._errors import PtmessError, listing

# A column with more distinct numbers is a measurement, which may well miss any one value.
_MAX_CODES = 10
# One slip in a word of four letters or more scores above this.
_TYPO_SIMILARITY = 0.82
# Days to weeks is about the smallest step between two units.
_UNIT_RATIO = 7


@dataclass(frozen=True)
class Side:
    """One side of a comparison. It is `fixed` if it uses no column."""

    column: Column
    name: str
    fixed: bool = False

    def holds(self) -> str:
        column = self.column
        if column.kind == "factor":
            return listing(column.levels, 20)
        return listing(as_factor(column).levels if column.kind in ("date", "logical") else column.seen(), 20)


def never_true(side: Side, other: str, fix: str = "Compare it with one of those.") -> PtmessError:
    return PtmessError(f"{side.name!r} is compared with {other}, which it can never be: it holds {side.holds()}. {fix}")


def check_kinds(side: Side, other: Side, *, is_ordering: bool, is_learning: bool) -> None:
    """Refuse dates against numbers, and truth values against other numbers. Neither side has levels."""
    x, y = side.column, other.column
    if np.isnan(x.values).all() or np.isnan(y.values).all():
        return
    if (x.kind == "date") != (y.kind == "date"):
        dates, numbers = (x.values, y.values) if x.kind == "date" else (y.values, x.values)
        # R counts a date in days since 1970, so a number among the dates may be meant.
        are_days = np.nanmin(dates) <= np.nanmax(numbers) and np.nanmin(numbers) <= np.nanmax(dates)
        are_years = may_be_years(np.nanmin(numbers), np.nanmax(numbers))
        if (is_learning and (are_years or not are_days)) or (other.fixed and y.kind == "date"):
            raise PtmessError(
                f"{side.name!r} holds {side.holds()}, and is compared with {other.name}: a date against a number. "
                'Give dates on both sides, such as "2020-12-31", or numbers on both.'
            )
    if x.kind == "logical" and other.fixed:
        value = y.values[0]
        if not 0 <= value <= 1 or (not is_ordering and value not in (0, 1)):
            raise never_true(side, other.name, "It is logical: compare it with TRUE or FALSE.")


def check_labels(side: Side, wanted: list[str], others: list[str], *, is_learning: bool, is_found: bool) -> None:
    """Refuse a value that misses one of `others`, the values left unmatched, by its spelling or by its kind."""
    column = side.column
    declared = column.levels if column.kind == "factor" else ()
    folded = {fold(value) for value in wanted if value not in declared}
    misspelled = [value for value in others if fold(value) in folded]
    if misspelled:
        raise PtmessError(
            f"{side.name!r} is compared with {listing(wanted)}, but also holds {listing(misspelled)}, which differs "
            f"only by case or spaces. Its values are {side.holds()}. Spell them alike, or list each with %in%."
        )
    absent = [value for value in wanted if value not in column.levels]
    for value in absent if is_learning else ():
        if typos := [other for other in others if _is_typo(value, other)]:
            raise never_true(side, repr(value), f"Did you mean {typos[0]!r}?")
    are_numbers = not np.isnan([parse_number(value) for value in wanted]).any()
    has_numbers = not np.isnan([parse_number(level) for level in column.levels]).all()
    if others and wanted and are_numbers and not has_numbers and not is_found and column.kind == "factor":
        raise never_true(side, listing(wanted), "Compare it with one of those labels, in quotes.")


def _is_typo(value: str, other: str) -> bool:
    """Whether they differ by a slip in one word. "Stage II" and "Stage III" do not."""
    first, second = fold(value).split(), fold(other).split()
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return False
    a, b = differing[0]
    are_words = (a + b).isalpha() and min(len(a), len(b)) >= 4 and a[0] == b[0]
    return are_words and SequenceMatcher(None, a, b).ratio() > _TYPO_SIMILARITY


def check_no_match(side: Side, wanted: list[str]) -> None:
    """Refuse values that no row has, unless one is a declared level or the column has only one value."""
    column = side.column
    n_seen = len(column.seen())
    if n_seen < 2 or column.kind == "date" or (not column.has_levels and n_seen > _MAX_CODES):
        return
    declared = Column(np.arange(len(column.levels), dtype=float), "factor", column.levels)
    if column.kind == "factor" and not np.isnan(match_levels(declared, wanted)[0]).all():
        return
    shown = listing(wanted) if column.has_levels else ", ".join(map(label, wanted))
    raise never_true(side, shown, "Compare it with one of those, or declare the value as a level of a categorical.")


def check_shared_values(left: Side, right: Side) -> None:
    """Refuse two columns of labels that have no value in common."""
    if min(len(left.column.seen()), len(right.column.seen())) > 1:
        known = right.column.levels or as_factor(right.column).levels
        if np.isnan(match_levels(left.column, known)[0]).all():
            raise never_true(left, f"{right.name} ({right.holds()})", "Code them in the same way.")


def check_not_foregone(operator: str, test: Side, parts: list[Side]) -> None:
    """Refuse a test of one column whose answer would be the same in any such data, not just in a small sample."""
    answers = test.column.seen()
    if len(answers) != 1:
        return
    found = f"{test.name} is {'always' if answers[0] else 'never'} true"
    if operator in "&|":
        if all(len(part.column.seen()) == 2 for part in parts) and (operator == "&" or "!=" in test.name):
            raise PtmessError(f"{found}, though each of its parts varies. Check & against |, or list values with %in%.")
        return
    limit, side = sorted(parts, key=lambda part: len(part.column.seen()))
    values, limits = side.column.seen(), interpret(limit.column, limit.name)
    if side.column.has_levels or limits.has_levels or len(values) <= _MAX_CODES:
        return
    low, high, value = float(values[0]), float(values[-1]), limits.values[0]
    is_far = not low - (high - low) <= value <= high + (high - low)
    # A limit in another unit may be near 0, and so near the data on their own scale.
    if is_far or (side.column.kind == "number" and 0 < value < low / _UNIT_RATIO):
        ends = as_factor(replace(side.column, values=np.array([low, high]))).levels
        raise PtmessError(f"{found}: {side.name!r} runs from {ends[0]} to {ends[1]}. Check the limit and its unit.")
