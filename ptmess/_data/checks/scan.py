"""The columns under examination, and what a guard reports."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Formula
from ptmess._formula.terms import Terms

# The odds against a coincidence, over all columns, at which a column is refused.
_ODDS = 1e4


class Leak(NamedTuple):
    """The columns to leave out, and why. `reason` continues "`.` takes in 'column', which".

    `second_outcome` is the Surv() that would model a leaking time: as it is recorded, and in the unit of the first.
    """

    columns: tuple[str, ...]
    reason: str
    second_outcome: tuple[str, str] | None = None


@dataclass(frozen=True)
class Scan:
    """`values` has a row for each of `names`: the formula's variables, the columns `removed` from `.`, and the entries.

    Only a column that is `unnamed` can be refused. The others serve as evidence.
    """

    names: list[str]
    values: Array
    lowest: Array
    highest: Array
    n_values: Array
    unnamed: Array
    removed: Array
    has_levels: Array
    is_date: Array
    has_interactions: bool
    frame: Frame

    @property
    def evidence_needed(self) -> float:
        """As log odds. More columns give chance more tries."""
        return float(np.log(_ODDS * len(self.names)))


def scan_columns(
    formula: Formula,
    terms: Terms,
    values: Array,
    levels: Sequence[tuple[str, ...] | None],
    dot: list[str],
    frame: Frame,
) -> Scan:
    names = [x.text if x.kind == "name" else str(x) for x in terms.variables]
    has_levels = [x is not None for x in levels]
    in_use, evidence = set(names), []
    removed = dict.fromkeys(name for name in dot if name not in in_use)
    entries = {name: None for surv in formula.survs for name in surv.entry_columns() if name not in in_use}
    for name in removed | entries:
        # A column may have been left out because it cannot be read.
        with suppress(PtmessError):
            column = frame.column(name)
            evidence.append(np.where(np.isinf(column.values), np.nan, column.values))
            names.append(name)
            has_levels.append(column.has_levels)
    numeric = frame.numeric_names()
    is_date = [
        not is_factor and name not in numeric and name in frame.position and frame.column(name).kind == "date"
        for name, is_factor in zip(names, has_levels, strict=True)
    ]
    values = np.vstack([values, *evidence]) if evidence else values
    ordered = np.sort(values, axis=1)
    return Scan(
        names=names,
        values=values,
        lowest=ordered[:, 0].copy(),
        highest=np.fmax.reduce(ordered, axis=1),
        n_values=(ordered[:, 1:] > ordered[:, :-1]).sum(axis=1, dtype=np.int32) + 1,
        unnamed=np.array([name in terms.unnamed for name in names]),
        removed=np.array([name in removed for name in names]),
        has_levels=np.array(has_levels),
        is_date=np.array(is_date),
        has_interactions=any(len(term) > 1 for term in terms.terms),
        frame=frame,
    )
