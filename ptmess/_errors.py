"""The package's exception, and helpers for its messages."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np


class PtmessError(ValueError):
    """Bad input. The message names the cause and the fix."""

    __module__ = "ptmess"


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, with text in quotes."""
    first = [item.item() if isinstance(item, np.generic) else item for item in islice(items, most + 1)]
    shown = [f"{x:.10g}" if isinstance(x, float) else repr(x) if isinstance(x, str) else str(x) for x in first[:most]]
    return ", ".join(shown + ["..."] * (len(first) > most)) or "none"


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or nothing."""
    folded = {other.strip().casefold(): other for other in known}
    matches = get_close_matches(name.strip().casefold(), folded, n=1)
    return f" Did you mean {folded[matches[0]]!r}?" if matches else ""


def require_choice(argument: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise PtmessError(f"{argument} must be one of {listing(choices, 20)}, not {value!r}.")


def is_whole(value: object) -> bool:
    """100.0 counts, since that is how R, JSON and a column with gaps hold 100."""
    return isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())


def require_count(argument: str, value: Any, least: int) -> int:
    """The count as an int."""
    if isinstance(value, bool) or not is_whole(value) or value < least:
        raise PtmessError(f"{argument} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
