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
from ptmess._survival.outcomes import Events, Outcomes

# The names that pandas, polars, readr and R give to a column without a header.
_NO_HEADER = re.compile(r"Unnamed: \d+(\.\d+)?|\s*|\.\.\.\d+")
_ROWS_SAMPLED = 200
# Times in two units agree to about this, relatively, once saved as text.
_SAME = 1e-5
_INDEX_NAMES = ("index", "level_0", "X", "__index_level_0__")


def dot_columns(formula: Formula, frame: Frame, reserved: tuple[str, ...]) -> list[str]:
    """Every column but those on the left, in cluster() and reserved, and blank spreadsheet columns."""
    taken = {name for surv in formula.survs for name in surv.columns()}
    taken.update(formula.cluster.columns() if formula.cluster else [], reserved)
    blank = {name for name in frame.names if _NO_HEADER.fullmatch(name) and frame.series(name).isna().all()}
    return [name for name in frame.names if name not in taken and name not in blank]


def refuse_leaks(formula: Formula, events: Events, terms: Terms, values: Array, frame: Frame) -> None:
    """Refuse a saved index, an outcome's time or a copy of its status. `values` holds the variables of `terms`."""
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
            suspects = dict.fromkeys(np.flatnonzero(matches >= max(5, 0.02 * len(frame))).tolist(), 1.0)
            for i, unit in (_multiples(values, time) | suspects).items():
                if i in unnamed and (count := _matches_beyond_chance(values[i] / unit, time)):
                    raise _leak_error(unnamed[i], surv, count, frame, terms)
    for event, outcomes in events.items():
        for i in _copies(values, outcomes):
            if i in unnamed:
                raise PtmessError(
                    f"`.` takes in {unnamed[i]!r}, which says in every row whether {event} happened, and so would leak "
                    f"the answer. Leave it out with `- {quote_name(unnamed[i])}`, or keep it by naming it."
                )


def _multiples(values: Array, time: Array) -> dict[int, float]:
    """The columns that may hold the time in another unit, each with that unit."""
    distinct, rows = np.unique(time, return_index=True)
    rows = rows[distinct > 0][:: len(rows) // _ROWS_SAMPLED + 1]
    run = max(5, len(rows) // 20)
    ratios = np.sort(values[:, rows] / time[rows], axis=1)
    repeated = (ratios[:, run:] - ratios[:, :-run] < _SAME * ratios[:, :-run]).nonzero()
    return dict(zip(repeated[0].tolist(), ratios[repeated], strict=True))


def _copies(values: Array, outcomes: Outcomes) -> list[int]:
    """The columns with one value for all events, and another for all who were censored."""
    sides = [np.flatnonzero(outcomes.known & (outcomes.status == status)) for status in (0, 1)]
    if min(map(len, sides)) < 10:
        return []
    first, second = (values[:, rows[:10]] for rows in sides)
    candidates = np.flatnonzero(
        (np.ptp(first, axis=1) == 0) & (np.ptp(second, axis=1) == 0) & (first[:, 0] != second[:, 0])
    )
    return [i for i in candidates.tolist() if all(np.ptp(values[i, rows]) == 0 for rows in sides)]


def _counts_rows(values: Array) -> bool:
    return bool((values % 1 == 0).all() and len(np.unique(values)) == len(values))


def _time_columns(surv: Surv, frame: Frame) -> list[Array]:
    """The outcome's time, and the column that it is computed from, as in days / 365.25 or end - start."""
    times = [evaluate(surv.time, frame).values]
    if surv.time.kind != "name" and (name := surv.exit_column()) is not None:
        times.append(frame.column(name).values)
    return times


def _matches_beyond_chance(values: Array, time: Array) -> int:
    """The number of rows in which the values equal the time, or 0 if chance could explain it."""
    same = np.isclose(values, time, rtol=_SAME, atol=0)
    values, matches = np.where(same, time, values), int(same.sum())
    pairs = (pd.Series(values).value_counts() * pd.Series(time).value_counts()).sum()
    # Chance is high when many share the end of the study, so a match in nearly all other rows counts too.
    chance = pairs / len(time)
    return matches if matches > min(4 * chance, chance + 0.5 * (len(time) - chance)) + 4 else 0


def _leak_error(name: str, surv: Surv, matches: int, frame: Frame, terms: Terms) -> PtmessError:
    at = frame.position[name]
    neighbours = [x for x in frame.names[at + 1 : at + 2] if x in terms.unnamed]
    status = next((quote_name(x) for x in neighbours if frame.series(x).nunique() == 2), "its_status")
    time = quote_name(name)
    return PtmessError(
        f"`.` takes in {name!r}, which matches the time {surv.time} in {matches:,} of {len(frame):,} rows. It looks "
        f"like another outcome's time, which would leak the answer. Model it with a second Surv({time}, {status}), "
        f"or leave it out with `- {time} - {status}`. If it is known at baseline, keep it by naming it: `. + {time}`."
    )
