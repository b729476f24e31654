"""What the values of a status say, read as words. They shape refusals and advice, and never overrule a formula."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ptmess._data.table.columns import fold, parse_number

_DEATH = r"dead|deaths?|died|deceased|expired"
_EVENT = re.compile(rf"\b({_DEATH}|mortality|yes|events?|fail\w*|relaps\w*|recur\w*|progress\w*)\b")
_CENSORING = re.compile(
    rf"""(right\ |admin\w*\ )?cens\w*(\ .*)? | none | no | n | false | non\ ?event | ned | awd
    | (still\ )?(alive|living)(?!\ (donor|related))(\ .*)? | surviv(ed|or|ing) | ongoing
    | lost(\ to\ f.*)? | ltfu | withdr[ae]w\w*(\ .*)? | end\ of\ (study|follow\ ?up)
    | (no|not|never|without|did\ not)\ ({_DEATH})
    | (?!.*\b({_DEATH}|mortality)\b) ((no|not|never|without|did\ not|free\ of)\ .* | .*free | no(event|relapse))""",
    re.VERBOSE,
)
_GAP = re.compile(
    r"|n ?a|nan|null|missing|unk|unknown|blanks?|pending|discrepancy|no (data|information)"
    r"|not (available|applicable|reported|recorded|known|evaluated|evaluable|assessed|stated|specified)"
)
_YES_OR_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
# A code before its label, as in "0:LIVING" or "1 = Dead".
_CODE = re.compile(r"(\d+) ?[:=.)-] ?(?=[^\W\d])")
# The customary codes for a missing value.
_GAP_CODES = (-999, -99, -9, -1, 9, 99, 999)
_CENSORING_NAME = re.compile(r"(is )?(censored|censor|alive|survived)|.*cnsr.*")


@dataclass(frozen=True)
class Reading:
    """A status's values, sorted by what they read like. `causes` holds all the rest."""

    censoring: list[str]
    gaps: list[str]
    causes: list[str]


def read_labels(values: Sequence[str], name: str = "") -> Reading:
    """`name` is the column's: under a heading such as "censored", Yes and No change sides."""
    numbers = [parse_number(value) for value in values]
    codes = [number for number in numbers if number not in _GAP_CODES]
    # Beside a cause 8, a 9 is one more cause.
    has_gap_codes = len(codes) > 1 and all(0 <= code < 8 for code in codes)
    is_reversed = bool(_CENSORING_NAME.fullmatch(_words(name)))
    reading = Reading([], [], [])
    for value, number in zip(values, numbers, strict=True):
        if _GAP.fullmatch(_words(value)) or (has_gap_codes and number in _GAP_CODES):
            reading.gaps.append(value)
        elif is_reversed and _words(value) in _YES_OR_NO:
            (reading.censoring if _YES_OR_NO[_words(value)] else reading.causes).append(value)
        elif number == 0 or _is_coded_zero(value) or _CENSORING.fullmatch(_words(value)):
            reading.censoring.append(value)
        else:
            reading.causes.append(value)
    return reading


def reads_like_an_event(value: str) -> bool:
    return bool(read_labels([value]).causes and _EVENT.search(_words(value)))


def meaning(value: str) -> str:
    """The same text for values that differ only by case or spaces, and for the plain words for death."""
    return "dead" if re.fullmatch(_DEATH, _words(value)) else fold(value)


def _is_coded_zero(value: str) -> bool:
    code = _CODE.match(fold(value))
    return bool(code and int(code[1]) == 0 and not re.fullmatch(_DEATH, _words(value)))


def _words(value: str) -> str:
    text = fold(value)
    if code := _CODE.match(text):
        text = text[code.end() :]
    return " ".join(re.findall(r"[^\W_]+", text))
