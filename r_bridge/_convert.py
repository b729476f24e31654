"""Tables between pandas and R. rpy2's own converter loses NAs and dates, so values travel with a mask."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._input.columns import label
from ptmess._input.frame import Frame
from r_bridge._session import RBridgeError, call, session

_in_r = partial(call, "data.R")
_LARGEST_INTEGER = 2**31 - 1
_LARGEST_EXACT_DOUBLE = 2**53


def doubles(values: Any) -> Any:
    """An R double vector, copied in one go."""
    with session():
        from rpy2.rinterface import FloatSexpVector

        array = np.ascontiguousarray(values, float).ravel()
        return FloatSexpVector.from_memoryview(array.data) if len(array) else FloatSexpVector([])


def numbers(vector: Any) -> Array:
    return np.array(vector.memoryview()) if len(vector) else np.empty(0)


def to_r(data: Any) -> Any:
    """A table as an R data frame, with its NAs, factors, dates and durations.

    Parameters
    ----------
    data : DataFrame
        A text index becomes the row names. Whole numbers too large for R's integers become doubles.

    Returns
    -------
    rpy2.robjects.DataFrame
    """
    frame = Frame(data)
    index = frame.data.index
    with session() as robjects:
        columns = robjects.baseenv["list"](*(_column_to_r(frame.series(name), robjects) for name in frame.names))
        named = pd.api.types.infer_dtype(index) == "string" and index.is_unique
        row_names = robjects.StrVector(index.tolist() if named else [])
        return _in_r("make_frame", columns, robjects.StrVector(frame.names), len(frame), row_names)


def _column_to_r(series: pd.Series, robjects: Any) -> Any:
    missing, held = series.isna().to_numpy(bool), pd.api.types.infer_dtype(series)
    levels, zone = [], "UTC"
    if held == "categorical":
        kind, values = "ordered" if series.cat.ordered else "factor", series.cat.codes.to_numpy(float) + 1
        levels = [label(level) for level in series.cat.categories]
    elif series.dtype.kind == "M" or held.startswith("date"):
        moments = pd.DatetimeIndex(series.astype(object))
        values = ((moments - pd.Timestamp(0, tz=moments.tz)) / pd.Timedelta(seconds=1)).to_numpy(float)
        whole_days = moments.tz is None and not np.any(values[~missing] % 86400)
        kind, values = ("date", values / 86400) if whole_days else ("datetime", values)
        zone = getattr(moments.tz, "key", None) or getattr(moments.tz, "zone", zone)
    elif series.dtype.kind == "m" or held.startswith("timedelta"):
        kind, values = "duration", (pd.to_timedelta(series.astype(object)) / pd.Timedelta(days=1)).to_numpy(float)
    elif held in ("boolean", "integer", "floating", "mixed-integer-float", "decimal") or series.dtype.kind in "fiub":
        values = series.to_numpy(float, na_value=np.nan)
        largest = np.abs(values[~missing]).max(initial=0)
        if held == "integer" and largest > _LARGEST_EXACT_DOUBLE:
            raise RBridgeError(f"Column {series.name!r} has integers that R cannot hold exactly. Use astype(str).")
        kind = (
            "logical"
            if held == "boolean"
            else "integer"
            if held == "integer" and largest <= _LARGEST_INTEGER
            else "double"
        )
    else:
        kind, values = "character", [str(value) for value in series]
    vector = robjects.StrVector(values) if kind == "character" else doubles(values)
    return _in_r("pack", vector, doubles(missing), kind, robjects.StrVector(levels), zone)


def from_r(value: Any) -> Any:
    """An R object as pandas, with its NAs, factors, dates and durations.

    Parameters
    ----------
    value : rpy2 object
        A data frame becomes a DataFrame, a vector a Series, a matrix an array, and a list a dict or a list.
        Integer and logical columns with NAs get pandas' nullable dtypes.
    """
    with session() as robjects:
        if not isinstance(value, robjects.rinterface.Sexp):
            raise RBridgeError(f"from_r takes an R object, not {type(value).__name__}.")
        kind = _in_r("kind_of", value)[0]
        if kind == "null":
            return None
        if kind == "array":
            shape = tuple(robjects.baseenv["dim"](value))
            return from_r(robjects.baseenv["as.vector"](value)).to_numpy().reshape(shape, order="F")
        value = _in_r("flatten", value) if kind == "frame" else value
        names = list(_in_r("element_names", value))
        if kind not in ("frame", "list"):
            series = _vector_from_r(value, kind)
            return series.set_axis(names) if names else series
        items = [from_r(item) for item in value]
        if kind == "list":
            return (
                dict(zip(names, items, strict=True))
                if names and all(names) and len(set(names)) == len(names)
                else items
            )
        table = pd.DataFrame({i: pd.Series(item).reset_index(drop=True) for i, item in enumerate(items)})
        row_names = list(_in_r("row_names", value))
        return table.set_axis(names, axis=1).set_axis(row_names or table.index)


def _vector_from_r(vector: Any, kind: str) -> pd.Series:
    if kind not in ("double", "integer", "integer64", "logical", "character", "factor", "date", "datetime", "duration"):
        raise RBridgeError(f"An R object of type {kind!r} has no counterpart in pandas.")
    values, mask, levels, ordered, zone = _in_r("unpack", vector, kind)
    missing = numbers(mask) == 1
    if kind in ("character", "integer64"):
        text = pd.Series([None if absent else item for item, absent in zip(values, missing, strict=True)])
        return text if kind == "character" else text.astype("string").astype("Int64")
    series = pd.Series(np.where(missing, np.nan, numbers(values)))
    match kind:
        case "integer":
            return series.astype("Int64" if missing.any() else "int64")
        case "logical":
            return series.astype("boolean" if missing.any() else "bool")
        case "factor":
            return pd.Series(pd.Categorical.from_codes(series.fillna(0).astype(int) - 1, list(levels), ordered[0]))
        case "date":
            return pd.to_datetime(series, unit="D")
        case "datetime":
            return pd.to_datetime(series, unit="s", utc=True).dt.round("us").dt.tz_convert(zone[0] or "UTC")
        case "duration":
            return pd.to_timedelta(series, unit="s").dt.round("us")
    return series
