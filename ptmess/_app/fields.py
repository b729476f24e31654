"""The form's fields, which follow from the columns that a model was fitted to."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._data.design.design import Design
from ptmess._data.table.columns import label
from ptmess._data.table.dates import date_label
from ptmess._data.table.profiles import Profile
from ptmess._data.table.typical import Typical
from ptmess._errors import PtmessError

Value = float | str | None

_EPOCH = datetime.date(1970, 1, 1)
# Calls whose levels are those of their column.
_AS_FACTOR = ("factor", "as.factor", "ordered", "relevel", "strata")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", re.IGNORECASE)
# 1,500 is one and a half in some countries, and fifteen hundred in others.
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Field:
    """One column of the data. Dates and durations are in days."""

    name: str
    label: str
    profile: Profile
    typical: Typical

    @property
    def is_text(self) -> bool:
        return self.profile.kind in ("text", "mixed")

    def show(self, value: Value) -> str:
        if value is None or isinstance(value, str):
            return "unknown" if value is None else value
        if self.profile.kind == "logical":
            return "yes" if value else "no"
        if self.profile.kind == "date":
            return date_label(value)
        rounded = f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
        return (label(value) if self.typical.choices else rounded) + " days" * (self.profile.kind == "duration")

    @property
    def training_range(self) -> str:
        """Empty where there is none to show."""
        if self.typical.choices or not self.profile.low < self.profile.high:
            return ""
        return f"{self.show(self.profile.low)} to {self.show(self.profile.high)}"

    def is_far(self, value: Value) -> bool:
        if not (self.training_range and isinstance(value, float)):
            return False
        lowest, highest = self.profile.plausible
        return not lowest <= value <= highest

    def read(self, entered: str) -> Value:
        """What the browser sent: a choice's position, or the text in a box."""
        if not entered:
            return None
        if self.typical.choices:
            return self.typical.choices[int(entered)]
        if self.profile.kind == "date":
            try:
                return float((datetime.date.fromisoformat(entered) - _EPOCH).days)
            except ValueError:
                raise PtmessError(f"{self.label}: write the date as year-month-day, as in 2020-03-25.") from None
        return entered if self.is_text else read_number(entered, self.label)

    def column(self, values: Sequence[Value]) -> Any:
        """As the model's data held it."""
        if any(isinstance(x, str) for x in values):
            return np.array(values, object)
        numbers = np.array(values, float)
        converters = {"date": pd.to_datetime, "duration": pd.to_timedelta}
        return converters[self.profile.kind](numbers, unit="D") if self.profile.kind in converters else numbers


def read_number(entered: str, what: str) -> float | None:
    """With a decimal point or comma. None for an empty box."""
    if not entered:
        return None
    if not _NUMBER.fullmatch(entered) or _MAYBE_THOUSANDS.fullmatch(entered):
        raise PtmessError(f"{what}: write a plain number, as in 1500 or 1.5.")
    return float(entered.replace(",", "."))


def make_field(name: str, text: str, design: Design, typical: Typical | None) -> Field:
    """A file from before `typical` was kept still has the levels of its factors."""
    profile = design.profiles.get(name)
    if profile is None:
        raise PtmessError(f"This model's file does not say what {name!r} held. Fit the model again for a calculator.")
    if typical is None:
        pairs = zip(design.variables, design.levels, strict=True)
        own = (levels for x, levels in pairs if x.columns() == [name] and (x.kind == "name" or x.text in _AS_FACTOR))
        levels = next(filter(None, own), None) or dict([*design.orders, *design.labels]).get(name, ())
        typical = Typical(None, (0.0, 1.0) if profile.kind == "logical" else levels)
    return Field(name, text, profile, typical)
