"""model_frame() and as_pandas(): the data as ptmess reads them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.study import read_study
from ptmess._data.subjects import refuse_recur
from ptmess._data.table import columns
from ptmess._data.table.dates import SECONDS_PER_DAY, duration_in_days, moments
from ptmess._data.table.frame import Frame
from ptmess._data.table.placeholders import restore
from ptmess._process.competing import first_cause
from ptmess._process.terminal import find_process


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """What a formula reads from a table. Made by :func:`model_frame`.

    Every table has the rows and index of the data. A row that is left out, being empty or of weight 0, is all missing.

    Attributes
    ----------
    outcomes : dict of DataFrame
        Per event: time, status (0 or 1), and entry if it is delayed. An unknown outcome is missing in all of them.
        An event seen only at visits has left too: the last time without it. If it was seen, time is the right end.
    covariates : DataFrame
        A column per variable on the right side: categorical, or numbers, with dates as days since 1970.
    design : DataFrame
        weight (scaled to mean 1) and cluster (numbered from 0), each only if the study has it.
    used : array of shape (rows,)
        False for the rows that are left out.
    terminal : dict
        Each terminal event, with the events that it rules out.
    null_formula : str
        The formula without its covariates.
    composites : dict
        Each event that includes others, as "progression or death" does, with those parts.
    window : dict
        Per event, how long after the last check for it a terminal event still competes. It is infinite unless
        subjects get lost to that event while the terminal one is still recorded.
    rounding : dict
        Per event, (0, 0) unless its times are on another grid than an earlier event's. Then two records of one day
        may differ by the first number, plus the second times the time.
    """

    outcomes: dict[str, pd.DataFrame]
    covariates: pd.DataFrame
    design: pd.DataFrame
    used: Array
    terminal: dict[str, list[str]]
    null_formula: str
    composites: dict[str, list[str]]
    window: dict[str, float]
    rounding: dict[str, tuple[float, float]]


def model_frame(
    formula: str, data: Any, *, weights: Any = None, id: str | None = None, terminal: Any = "auto"
) -> ModelFrame:
    """The outcomes and covariates that a formula reads, as R's ``model.frame`` with ``na.action = na.pass``.

    Parameters
    ----------
    formula, data, weights, id, terminal
        As for :func:`fit`.

    Returns
    -------
    ModelFrame

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6], "status": [2, 1, 2], "age": [50, 60, 70]})
    >>> frame = ptmess.model_frame("Surv(time, status) ~ I(age / 10)", data)
    >>> frame.outcomes["status"]["status"].tolist(), frame.covariates.iloc[:, 0].tolist()
    ([1.0, 0.0, 1.0], [5.0, 6.0, 7.0])
    """
    study = read_study(formula, data, weights, id=id, takes_intervals=True).without_markers("model_frame").per_subject()
    refuse_recur(study.cohort, "model_frame")

    def table(**values: Any) -> pd.DataFrame:
        given = {name: column for name, column in values.items() if column is not None}
        rows_in_use = pd.DataFrame(given, index=np.flatnonzero(study.kept))
        return rows_in_use.reindex(range(len(study.index))).set_axis(study.index)

    outcomes = {}
    for event, follow_up in study.cohort.follow_up.items():
        recorded = table(entry=follow_up.entry, left=follow_up.left, time=follow_up.time, status=follow_up.status)
        recorded = recorded.astype(float)
        recorded.loc[recorded["time"].isna().to_numpy()] = np.nan
        outcomes[event] = recorded
    variables = {
        node.text if node.kind == "name" else str(node): _values(evaluate(node, study.frame))
        for node in study.terms().without_splines().variables
    }
    cluster = study.formula.cluster
    process = find_process(terminal, study.events, study.cohort)
    parts = {k: [j for j in process.events if (j, k) in process.implies] for k in process.events}
    exact = [event for event in process.events if event not in study.cohort.interval_censored]
    windows = dict.fromkeys(process.events, np.inf) | {x: first_cause(x, study.events, process).window for x in exact}
    return ModelFrame(
        outcomes=outcomes,
        covariates=table(**variables),
        design=table(weight=study.cohort.weight, cluster=study.cohort.cluster),
        used=study.kept,
        terminal=process.terminal,
        null_formula=f"{study.formula.left} ~ {f'cluster({cluster})' if cluster else 1}",
        composites={event: names for event, names in parts.items() if names},
        window=windows,
        rounding={event: (x.rounding.absolute, x.rounding.relative) for event, x in study.events.items()},
    )


def as_pandas(data: Any) -> pd.DataFrame:
    """A table in plain pandas types, without the traces of the program that wrote it.

    Column names and levels become text, and bytes are decoded. Date and duration objects get pandas' own types.
    R's integer NA becomes missing, and the zero of a SAS transport file becomes 0. Every function of ptmess reads its
    data in this way, so this is for looking at them, or passing them on.

    Parameters
    ----------
    data : DataFrame
        A pandas, polars or pyarrow table. It is not changed. Of longitudinal data, it is the subjects' table.

    Returns
    -------
    DataFrame of the same shape

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> ptmess.as_pandas(pd.DataFrame({"sex": [b"F", b"M"]}))["sex"].tolist()
    ['F', 'M']
    """
    frame = Frame(data)
    plain = {name: _plain(frame.series(name).reset_index(drop=True), name) for name in frame.names}
    return pd.DataFrame(plain, index=range(len(frame))).set_axis(frame.data.index)


def _values(column: columns.Column) -> Any:
    if not column.has_levels:
        return column.values
    codes = np.nan_to_num(column.values, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, list(column.levels), column.ordered)


def _plain(series: pd.Series, name: str) -> Any:
    held = pd.api.types.infer_dtype(series)
    if held == "categorical":
        return _values(columns.read(series, name))
    if series.dtype.kind == "M" or held.startswith("date"):
        return _plain_dates(series)
    if series.dtype.kind == "m" or held.startswith("timedelta"):
        microseconds = duration_in_days(series) * SECONDS_PER_DAY * 1e6
        return microseconds.round().astype("m8[us]")
    if series.dtype.kind == "f" or held in ("floating", "mixed-integer-float", "decimal"):
        return restore(series.to_numpy(float, na_value=np.nan))
    if held == "integer":
        return series.convert_dtypes().mask(np.isnan(restore(series.to_numpy(float, na_value=np.nan))))
    if held in ("bytes", "mixed"):
        return series.map(lambda cell: columns.label(cell) if isinstance(cell, bytes) else cell)
    return series


def _plain_dates(series: pd.Series) -> pd.Series:
    """Dates with a time zone all get that of the first."""
    first = next(iter(series.dropna()), None)
    zone = getattr(series.dtype, "tz", getattr(first, "tzinfo", None))
    dates = pd.Series(moments(series))
    return dates if zone is None else dates.dt.tz_localize("UTC").dt.tz_convert(zone)
