"""What `.` takes in, and the columns that it must not take in quietly."""

import re

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._formula.formula import Formula, Surv
from ptmess._formula.syntax import quote_name
from ptmess._formula.terms import Terms
from ptmess._input.expressions import evaluate
from ptmess._input.frame import Frame

# The names that pandas, polars, readr and R give to a column without a header.
_NO_HEADER = re.compile(r"Unnamed: \d+(\.\d+)?|\s*|\.\.\.\d+")
_INDEX_NAMES = ("index", "level_0", "X", "__index_level_0__")


def dot_columns(formula: Formula, frame: Frame, reserved: tuple[str, ...]) -> list[str]:
    """Every column but those on the left, in cluster() and reserved, and blank spreadsheet columns."""
    taken = {name for surv in formula.survs for name in surv.columns()}
    taken.update(formula.cluster.columns() if formula.cluster else [], reserved)
    blank = {name for name in frame.names if _NO_HEADER.fullmatch(name) and frame.series(name).isna().all()}
    return [name for name in frame.names if name not in taken and name not in blank]


def refuse_leaks(formula: Formula, terms: Terms, values: Array, frame: Frame) -> None:
    """Refuse a saved index or another outcome's time. `values` holds the variables of `terms`."""
    unnamed = {i: x.text for i, x in enumerate(terms.variables) if x.kind == "name" and x.text in terms.unnamed}
    for i, name in unnamed.items():
        if _NO_HEADER.fullmatch(name) or (name in _INDEX_NAMES and _counts_rows(values[i])):
            raise PtmessError(
                f"`.` takes in {name!r}, which looks like a saved index. Add `- {quote_name(name)}` to the formula, "
                "or read the file with index_col=0."
            )
    for surv in formula.survs if unnamed else ():
        for time in _time_columns(surv, frame):
            matches = np.count_nonzero(values == time, axis=1)
            for i in np.flatnonzero(matches >= max(5, 0.02 * len(frame))).tolist():
                if i in unnamed and _beyond_chance(values[i], time, matches[i]):
                    raise _leak_error(unnamed[i], surv, matches[i], frame, terms)


def _counts_rows(values: Array) -> bool:
    return bool((values % 1 == 0).all() and len(np.unique(values)) == len(values))


def _time_columns(surv: Surv, frame: Frame) -> list[Array]:
    """The outcome's time, and the column that it is computed from, as in days / 365.25 or end - start."""
    times = [evaluate(surv.time, frame).values]
    own = [name for name in surv.time.columns() if not surv.entry or name not in surv.entry.columns()]
    if surv.time.kind != "name" and own:
        times.append(frame.column(own[0]).values)
    return times


def _beyond_chance(values: Array, time: Array, matches: int) -> bool:
    pairs = (pd.Series(values).value_counts() * pd.Series(time).value_counts()).sum()
    # Chance is high when many share the end of the study, so a match in nearly all other rows counts too.
    chance = pairs / len(time)
    return bool(matches > min(4 * chance, chance + 0.5 * (len(time) - chance)) + 4)


def _leak_error(name: str, surv: Surv, matches: int, frame: Frame, terms: Terms) -> PtmessError:
    at = frame.position[name]
    neighbours = [x for x in frame.names[at + 1 : at + 2] + frame.names[max(at - 1, 0) : at] if x in terms.unnamed]
    status = next((quote_name(x) for x in neighbours if frame.series(x).nunique() == 2), "its_status")
    time = quote_name(name)
    return PtmessError(
        f"`.` takes in {name!r}, which equals the time {surv.time} in {matches:,} of {len(frame):,} rows. It looks "
        f"like another outcome's time, which would leak the answer. Model it with a second Surv({time}, {status}), "
        f"or leave it out with `- {time} - {status}`. If it is known at baseline, keep it by naming it: `. + {time}`."
    )
