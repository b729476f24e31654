"""The columns under examination, and what a guard reports."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.terms import Terms

# Checks that go column by column, or pair by pair, take this many from each end of a wide table, and every date.
# Clinical columns stand before or after a block of assays.
_COLUMNS_PER_END = 60
# The odds against a coincidence, over all columns, at which a column is refused.
_ODDS = 1e4


@dataclass(frozen=True)
class SecondOutcome:
    """Two spellings of the Surv() that would model a leaking time."""

    as_recorded: str
    in_same_unit: str


@dataclass(frozen=True)
class Leak:
    """The columns to leave out, and why. `reason` continues "`.` takes in 'column', which"."""

    columns: tuple[str, ...]
    reason: str
    second_outcome: SecondOutcome | None = None


@dataclass(frozen=True)
class Scan:
    """`values` has a row for each of `names`: the formula's variables, then the columns taken out of `.`.

    Only a column that is `unnamed` can be refused. The others serve as evidence.
    """

    names: list[str]
    values: Array
    unnamed: Array
    removed: Array
    has_levels: Array
    is_date: Array
    has_interactions: bool
    frame: Frame

    @cached_property
    def shortlist(self) -> Array:
        """The positions of the columns that get the costly checks."""
        at = np.arange(len(self.names))
        from_end = np.minimum(at, at[::-1])
        is_early_date = self.is_date & (np.cumsum(self.is_date) <= _COLUMNS_PER_END)
        return np.flatnonzero((from_end < _COLUMNS_PER_END) | is_early_date)

    @cached_property
    def n_values(self) -> Array:
        """The number of distinct values in each column of the shortlist; 0 for the others."""
        ordered = np.sort(self.values[self.shortlist], axis=1)
        counts = np.zeros(len(self.names), np.intp)
        counts[self.shortlist] = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1
        return counts

    def suspects(self, wanted: Array) -> Array:
        """The positions of the wanted columns of the shortlist."""
        return self.shortlist[wanted[self.shortlist]]

    @property
    def evidence_needed(self) -> float:
        """As log odds. More columns give chance more tries."""
        return float(np.log(_ODDS * len(self.names)))


def scan_columns(
    terms: Terms, values: Array, levels: Sequence[tuple[str, ...] | None], dot: list[str], frame: Frame
) -> Scan:
    names = [x.text if x.kind == "name" else str(x) for x in terms.variables]
    has_levels = [x is not None for x in levels]
    in_use, n_variables, removed = set(names), len(names), []
    for name in [x for x in dot if x not in in_use][:_COLUMNS_PER_END]:
        # A column may have been left out because it cannot be read.
        with suppress(PtmessError):
            column = frame.column(name)
            removed.append(np.where(np.isinf(column.values), np.nan, column.values))
            names.append(name)
            has_levels.append(column.has_levels)
    numeric = frame.numeric_names()
    is_date = [
        not is_factor and name not in numeric and name in frame.position and frame.column(name).kind == "date"
        for name, is_factor in zip(names, has_levels, strict=True)
    ]
    return Scan(
        names=names,
        values=np.vstack([values, *removed]) if removed else values,
        unnamed=np.array([name in terms.unnamed for name in names]),
        removed=np.arange(len(names)) >= n_variables,
        has_levels=np.array(has_levels),
        is_date=np.array(is_date),
        has_interactions=any(len(term) > 1 for term in terms.terms),
        frame=frame,
    )
