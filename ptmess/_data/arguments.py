"""Arguments that several public functions take."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import Study
from ptmess._data.table import columns
from ptmess._data.table.columns import read_numbers
from ptmess._errors import PtmessError, listing


def read_times(times: Any, argument: str = "times") -> Array:
    """Time points as floats, in the order given. Timedeltas count in days."""
    listed = list(times) if pd.api.types.is_list_like(times) else [times]
    if times is None or not listed or not all(map(pd.api.types.is_scalar, listed)):
        raise PtmessError(f"{argument} must be one or more time points, such as {argument}=[12, 24], not {times!r}.")
    column = columns.as_numbers(columns.read(pd.Series(listed), argument), argument)
    if column.kind != "number" or not (np.isfinite(column.values) & (column.values >= 0)).all():
        raise PtmessError(f"{argument} must be finite numbers from 0, in the outcome's unit, not {times!r}.")
    return column.values


def read_time(time: Any, argument: str) -> float:
    if pd.api.types.is_list_like(time):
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
        label = str(risk.columns[0])
        is_another_status = label in study.frame.position and study.frame.series(label).nunique() == 2
        if not len(names) == risk.shape[1] == 1 or is_another_status:
            raise PtmessError(f"risk has the columns {listing(risk.columns)}, but the events are {listing(names, 20)}.")
    if risk.shape[1:] != (len(names),):
        raise PtmessError(f"risk has shape {risk.shape}, but needs a column for each of {listing(names, 20)}.")
    return [read_numbers(column, "risk") for column in np.asarray(risk).T]


def read_incidence(
    incidence: Any, times: Any, study: Study, *, cause: Any = None, allow_missing: bool = False
) -> dict[str, tuple[Array, Array]]:
    """Per event, its times and its incidences (rows, times). With `cause`, for that event alone."""
    names, given = list(study.events), study.aligned(incidence, "incidence")
    if cause is not None:
        cause = _read_cause(cause, names)
        names, given = [cause], _of_cause(given, cause, names)
    if isinstance(given, pd.DataFrame) and given.columns.nlevels == 2:
        scored = given.columns.unique(0)
        if unknown := [name for name in scored if name not in names]:
            raise PtmessError(f"incidence has columns for {listing(unknown)}, but the events are {listing(names, 20)}.")
        parts = {name: (read_times(given[name].columns), given[name].to_numpy()) for name in scored}
    else:
        hint = " If it is for one event, name that with cause=." * (len(names) > 1)
        labelled = isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex)
        if times is None and not (labelled and len(names) == 1):
            raise PtmessError("incidence needs the columns (event, time), as predict() gives them, or else times=.")
        at = read_times(given.columns if times is None else times)
        by_event = labelled and len(at) == 1 and set(names) <= set(given.columns)
        if labelled and not by_event and len(names) > 1:
            raise PtmessError(
                f"incidence has the columns {listing(given.columns)}, but the events are {listing(names, 20)}.{hint}"
            )
        values = np.asarray(given[names] if by_event else given)
        shapes = [(len(names), len(at)), tuple(size for size in (len(names), len(at)) if size > 1)]
        if values.shape[1:] not in [*shapes, *([(1,)] if shapes[0] == (1, 1) else [])]:
            raise PtmessError(
                f"incidence has shape {values.shape}, but needs (rows, {len(names)} events, {len(at)} times).{hint}"
            )
        parts = {name: (at, values.reshape(len(values), len(names), -1)[:, k]) for k, name in enumerate(names)}
        if (
            labelled
            and times is not None
            and given.columns.dtype.kind in "fi"
            and not np.array_equal(given.columns, at)
        ):
            raise PtmessError(f"incidence has columns for the times {listing(given.columns)}, not {listing(at)}.")
    return {name: _probabilities(*part, times, study, allow_missing) for name, part in parts.items()}


def _read_cause(cause: Any, names: list[str]) -> str:
    """A number stands for the level of a factor status that reads the same, never for a position."""
    name = f"{cause:.15g}" if isinstance(cause, float) else str(cause)
    if name not in names:
        raise PtmessError(f"cause must be one of the events, {listing(names, 20)}, not {cause!r}.")
    return name


def _of_cause(given: Any, cause: str, names: list[str]) -> Any:
    """The part that is about `cause`, if the predictions tell their events apart."""
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        labels = given.columns.get_level_values(0)
        if cause in labels:
            return given.loc[:, labels == cause]
        if given.columns.nlevels == 2 or labels.isin(names).all():
            raise PtmessError(f"incidence has columns for {listing(labels.unique())}, but not for the cause {cause!r}.")
    return given[:, [names.index(cause)]] if given.ndim == 3 and given.shape[1] == len(names) else given


def _probabilities(at: Array, values: Array, times: Any, study: Study, allow_missing: bool) -> tuple[Array, Array]:
    if times is not None:
        if not np.isin(wanted := read_times(times), at).all():
            raise PtmessError(f"incidence has columns for the times {listing(at)}, not {listing(wanted)}.")
        at, values = at[np.isin(at, wanted)], values[:, np.isin(at, wanted)]
    values = np.column_stack([read_numbers(column, "incidence") for column in values.T])
    # A time past the model's follow-up is missing for everyone, and scores as missing.
    impossible = ~((values >= -1e-9) & (values <= 1 + 1e-9)) & ~np.isnan(values).all(axis=0)
    if allow_missing:
        impossible &= ~np.isnan(values)
    if impossible.any():
        column = impossible.any(axis=0).argmax()
        where = study.frame.where(impossible[:, column], values[:, column])
        raise PtmessError(f"incidence must hold probabilities from 0 to 1, which it does not in {where}.")
    return at, values
