"""What a form needs to know of a column in training: its usual value, and its few choices."""

from typing import NamedTuple

import numpy as np

from ptmess._data.table.columns import Column

# Nobody fills in a longer form.
MOST_FIELDS = 100
# A number with no more values than this is a code or a grade, and is chosen, not typed.
_MOST_CODES = 6
# With more levels, a column is nearer to an identifier than to a choice, and a file must not list those.
_MOST_LEVELS = 200


class Typical(NamedTuple):
    """The median or the commonest level. Dates and durations are in days. A number that is typed has no `choices`."""

    value: float | str | None
    choices: tuple[float | str, ...]


def typical_of(column: Column) -> Typical:
    distinct, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if not len(distinct):
        return Typical(None, ())
    if column.has_levels:
        levels = [column.levels[int(code)] for code in distinct]
        return Typical(levels[counts.argmax()], tuple(levels) if len(levels) <= _MOST_LEVELS else ())
    median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    is_code = len(distinct) <= _MOST_CODES and column.kind != "date"
    return Typical(float(median), tuple(distinct.tolist()) if is_code else ())
