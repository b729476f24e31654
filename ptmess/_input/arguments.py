"""Arguments that several public functions take."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._input import columns
from ptmess._input.study import Study


def read_numbers(given: Any, argument: str) -> Array:
    return columns.as_numbers(columns.read(pd.Series(given), argument), argument).values


def read_times(times: Any, argument: str = "times") -> Array:
    """Time points as floats, in the order given. Timedeltas count in days."""
    if times is None or np.ndim(times) > 1 or np.size(times) == 0:
        raise PtmessError(f"{argument} must be one or more time points, such as {argument}=[12, 24], not {times!r}.")
    column = columns.as_numbers(columns.read(pd.Series(list(times) if np.ndim(times) else [times]), argument), argument)
    if column.kind != "number" or not (np.isfinite(column.values) & (column.values >= 0)).all():
        raise PtmessError(f"{argument} must be finite numbers from 0, in the outcome's unit, not {times!r}.")
    return column.values


def read_time(time: Any, argument: str) -> float:
    if np.ndim(time):
        raise PtmessError(f"{argument} must be one time point, not {time!r}.")
    return float(read_times(time, argument)[0])


def require_level(conf_level: Any) -> None:
    if not isinstance(conf_level, Real) or not 0 < float(conf_level) < 1:
        raise PtmessError(f"conf_level must be between 0 and 1, such as 0.95, not {conf_level!r}.")


def read_risk(risk: Any, study: Study) -> list[Array]:
    """One risk score per subject, for each event."""
    names: Sequence[str] = list(study.events)
    risk = study.frame.series(risk) if isinstance(risk, str) else study.aligned(risk, "risk")
    if risk.ndim == 1:
        return [read_numbers(risk, "risk")] * len(names)
    if isinstance(risk, pd.DataFrame) and not isinstance(risk.columns, pd.RangeIndex):
        if set(names) <= set(risk.columns) and risk.columns.is_unique:
            return [read_numbers(risk[name], "risk") for name in names]
        if not len(names) == risk.shape[1] == 1:
            raise PtmessError(f"risk has the columns {listing(risk.columns)}, but the events are {listing(names, 20)}.")
    if risk.shape[1:] != (len(names),):
        raise PtmessError(f"risk has shape {risk.shape}, but needs a column for each of {listing(names, 20)}.")
    return [read_numbers(column, "risk") for column in np.asarray(risk).T]
