"""scikit-learn's `y` as the left side of a formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._data.outcomes.advice import MAX_CAUSES
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.syntax import quote_name


@dataclass(frozen=True)
class Pair:
    """The columns of one Surv(). `causes` are the codes of scikit-survival's competing risks; 0 is censored."""

    time: str
    status: str
    causes: tuple[int, ...] = ()


def left_side(pairs: list[Pair]) -> str:
    return " + ".join(f"Surv({quote_name(pair.time)}, {quote_name(pair.status)})" for pair in pairs)


def read_outcomes(y: Any, fitted: list[Pair] | None = None) -> tuple[list[Pair], pd.DataFrame]:
    """The pairs of `y`, and the table that they name. The `fitted` pairs hold for a `y` with the same names."""
    is_structured = isinstance(y, np.ndarray) and y.dtype.names is not None
    table = _table(pd.DataFrame(y) if is_structured else y)
    if fitted and {name for pair in fitted for name in (pair.time, pair.status)} == set(table.columns):
        pairs = fitted
    else:
        read_pair = _pair_of_fields if is_structured else _pair_of_columns
        names = zip(table.columns[::2], table.columns[1::2], strict=True)
        pairs = [read_pair(table[first], table[second]) for first, second in names]
    for pair in pairs:
        if pair.causes and table[pair.status].dtype.kind in "iuf":
            codes = table[pair.status].astype("Int64")
            levels = sorted({0, *pair.causes, *codes.dropna()})
            table = table.assign(**{pair.status: pd.Categorical(codes, levels)})
    return pairs, table


def _table(y: Any) -> pd.DataFrame:
    if hasattr(y, "columns"):
        frame = Frame(y)
        table = frame.data.set_axis(frame.names, axis=1)
    else:
        table = pd.DataFrame(np.asarray(y)) if np.ndim(y) == 2 else pd.DataFrame()
        table.columns = [f"{('time', 'event')[j % 2]}{j // 2 + 1}" for j in range(table.shape[1])]
    if table.shape[1] % 2 or not table.shape[1]:
        raise PtmessError(
            "y must be a scikit-survival outcome array, or have the columns time, status, time, status, ..."
        )
    return table


def _pair_of_columns(first: pd.Series, second: pd.Series) -> Pair:
    return Pair(second.name, first.name) if first.dtype.kind == "b" else Pair(first.name, second.name)


def _pair_of_fields(first: pd.Series, second: pd.Series) -> Pair:
    """scikit-survival puts the status first. Records that plainly start with the time are read as a table is."""
    if first.dtype.kind not in "iuf" or second.dtype.kind == "b":
        return _pair_of_columns(first, second)
    codes = set(first.dropna())
    if not codes <= set(range(MAX_CAUSES + 1)) or _is_status_beside(second, first):
        return _pair_of_columns(first, second)
    if codes <= {0, 1}:
        return Pair(second.name, first.name)
    if codes <= {1, 2}:
        raise PtmessError(
            f"The status {first.name!r} has no 0, so 1 may mean censored, as in R, or a first cause. Make it boolean, "
            "or give y as a DataFrame of the time and pandas.Categorical(status, categories=[0, 1, 2])."
        )
    return Pair(second.name, first.name, tuple(sorted(int(code) for code in codes - {0})))


def _is_status_beside(column: pd.Series, other: pd.Series) -> bool:
    """Whether `column` is coded 0/1 or 1/2, and `other` has more values."""
    values = set(column.dropna())
    return (values <= {0, 1} or values <= {1, 2}) and other.nunique() > max(len(values), 2)
