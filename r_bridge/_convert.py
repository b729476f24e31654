"""Tables between pandas and R. rpy2's own converter loses NAs and dates, so values travel with a mask."""

import re
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import ptmess
from r_bridge._session import RBridgeError, call, session

_in_r = partial(call, "data.R")
_SECONDS_PER_DAY = 86_400
_LARGEST_INTEGER = 2**31 - 1
_LARGEST_EXACT_DOUBLE = 2**53
# pandas has no infinite dates, so R's become the usual placeholders, 0001-01-01 and 9999-12-31.
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
# R ends a text at a NUL, and half of a surrogate pair has no form in UTF-8.
_NOT_TEXT_IN_R = re.compile("[\0\ud800-\udfff]")


def doubles(values: Any) -> Any:
    """An R double vector, copied in one go."""
    with session():
        from rpy2.rinterface import FloatSexpVector

        array = np.ascontiguousarray(values, float).ravel()
        return FloatSexpVector.from_memoryview(array.data) if len(array) else FloatSexpVector([])


def numbers(vector: Any) -> NDArray[Any]:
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
    try:
        data = ptmess.as_pandas(data)
    except UnicodeError as error:
        raise RBridgeError(f"R cannot hold the text {error.args[1]!a}. Read the file in its own encoding.") from error
    has_row_names = pd.api.types.infer_dtype(data.index) == "string" and data.index.is_unique
    with session() as robjects:
        columns = robjects.baseenv["list"](*(_column_to_r(series, robjects) for _, series in data.items()))
        row_names = _texts(data.index if has_row_names else [], robjects)
        return _in_r("make_frame", columns, _texts(data.columns, robjects), len(data), row_names)


def _texts(values: Any, robjects: Any) -> Any:
    texts = [str(value) for value in values]
    if broken := next(filter(_NOT_TEXT_IN_R.search, texts), None):
        raise RBridgeError(f"R cannot hold the text {broken!a}. Remove its NUL, or read the file in its own encoding.")
    return robjects.StrVector(texts)


def _column_to_r(series: pd.Series, robjects: Any) -> Any:
    kind, values = _kind_and_values(series)
    vector = _texts(values, robjects) if kind == "character" else doubles(values)
    levels = series.cat.categories.tolist() if kind in ("factor", "ordered") else []
    zone = getattr(series.dtype, "tz", None)
    zone_name = getattr(zone, "key", None) or getattr(zone, "zone", "UTC")  # zoneinfo's name, or pytz's
    return _in_r("pack", vector, doubles(series.isna()), kind, _texts(levels, robjects), zone_name)


def _kind_and_values(series: pd.Series) -> tuple[str, Any]:
    """The column's kind, as data.R names it, and the numbers or texts that R stores for it."""
    held = pd.api.types.infer_dtype(series)
    if held == "categorical":
        return "ordered" if series.cat.ordered else "factor", series.cat.codes.to_numpy(float) + 1
    if series.dtype.kind == "M":
        has_zone = series.dt.tz is not None
        moments = (series.dt.tz_convert(None) if has_zone else series).to_numpy()
        seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        has_time_of_day = np.any(seconds % _SECONDS_PER_DAY > 0)
        return ("datetime", seconds) if has_zone or has_time_of_day else ("date", seconds / _SECONDS_PER_DAY)
    if series.dtype.kind == "m":
        return "duration", series.to_numpy() / np.timedelta64(1, "D")
    if held not in ("boolean", "integer", "floating"):
        return "character", series
    values = series.to_numpy(float, na_value=np.nan)
    if held == "boolean":
        return "logical", values
    largest = np.nanmax(np.abs(values), initial=0)
    # As a double, 2^53 + 1 is 2^53, so the limit is checked on the integers themselves.
    if held == "integer" and not series.dropna().between(-_LARGEST_EXACT_DOUBLE, _LARGEST_EXACT_DOUBLE).all():
        raise RBridgeError(f"Column {series.name!r} has integers that R cannot hold exactly. Use astype(str).")
    return "integer" if held == "integer" and largest <= _LARGEST_INTEGER else "double", values


def from_r(value: Any) -> Any:
    """An R object as pandas, with its NAs, factors, dates and durations.

    Parameters
    ----------
    value : rpy2 object
        A data frame becomes a DataFrame, a vector a Series, a matrix an array, and a list a dict or a list.
        Integer and logical columns with NAs get pandas' nullable dtypes. The infinite dates become
        9999-12-31 and 0001-01-01, and lubridate's spans become durations, with 365.25 days in a year.
        A matrix column, such as ``Surv()``, becomes a column for each of its own.
    """
    with session() as robjects:
        if not isinstance(value, robjects.rinterface.Sexp):
            raise RBridgeError(f"from_r takes an R object, not {type(value).__name__}.")
        kind = _in_r("kind_of", value)[0]
        if kind == "null":
            return None
        if kind == "array":
            shape = tuple(robjects.baseenv["dim"](value))
            return from_r(_in_r("cells_of", value)).to_numpy().reshape(shape, order="F")
        if kind == "frame":
            return _table_from_r(value, robjects.baseenv["nrow"](value)[0])
        names = list(_in_r("element_names", value))
        if kind != "list":
            series = _vector_from_r(value, kind)
            return series.set_axis(names) if names else series
        items = [from_r(item) for item in value]
        has_keys = names and all(names) and len(set(names)) == len(names)
        return dict(zip(names, items, strict=True)) if has_keys else items


def _table_from_r(table: Any, n_rows: int) -> pd.DataFrame:
    columns = _in_r("columns_of", table)
    frame = pd.DataFrame(dict(enumerate(map(_column_from_r, columns))), index=pd.RangeIndex(n_rows))
    row_names = list(_in_r("row_names", table))
    return frame.set_axis(list(_in_r("element_names", columns)), axis=1).set_axis(row_names or frame.index)


def _column_from_r(column: Any) -> pd.Series:
    if (kind := _in_r("kind_of", column)[0]) != "list":
        return _vector_from_r(column, kind)
    return pd.Series(np.fromiter(map(from_r, column), object))


def _vector_from_r(vector: Any, kind: str) -> pd.Series:
    if kind not in ("double", "integer", "integer64", "logical", "character", "factor", "date", "datetime", "duration"):
        raise RBridgeError(f"An R object of type {kind!r} has no counterpart in pandas. Convert it in R.")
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
            return _dates(series * _SECONDS_PER_DAY)
        case "datetime":
            return _moments(series, zone[0])
        case "duration":
            return _durations(series)
    return series


def _moments(seconds: pd.Series, zone_name: str) -> pd.Series:
    try:
        zone = ZoneInfo(zone_name or "UTC")
    except (ZoneInfoNotFoundError, ValueError):  # R also takes rules such as "EST5". The moments stay the same.
        zone = ZoneInfo("UTC")
    # West of Greenwich, midnight in UTC falls on the day before the placeholder.
    for infinite, day, local in ((-np.inf, _FIRST_DAY, datetime.min), (np.inf, _LAST_DAY, datetime.max)):
        behind = -pd.Timedelta(zone.utcoffset(local)).total_seconds()
        seconds = seconds.replace(infinite, day * _SECONDS_PER_DAY + max(behind, 0))
    return _dates(seconds).dt.tz_localize("UTC").dt.tz_convert(zone.key)


def _dates(seconds: pd.Series) -> pd.Series:
    finite = seconds.replace({-np.inf: _FIRST_DAY * _SECONDS_PER_DAY, np.inf: _LAST_DAY * _SECONDS_PER_DAY})
    return _durations(finite) + np.datetime64(0, "us")


def _durations(seconds: pd.Series) -> pd.Series:
    """In microseconds, because nanoseconds span only 292 years."""
    microseconds = (seconds * 1e6).round()
    if (too_long := microseconds.abs() >= np.iinfo(np.int64).max).any():
        raise RBridgeError(f"pandas cannot hold a time of {seconds[too_long].iloc[0]:g} seconds. Make it NA in R.")
    return pd.Series(microseconds.to_numpy().astype("m8[us]"))
