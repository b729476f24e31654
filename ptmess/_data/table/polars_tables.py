"""Tables of other libraries as pandas objects. polars' own `to_pandas` needs pyarrow, which many of its users lack."""

from typing import Any

import pandas as pd


def to_pandas(given: Any) -> Any:
    """A DataFrame or Series, from anything with a `to_pandas` method."""
    if hasattr(given, "get_columns"):
        return pd.DataFrame({column.name: _from_polars(column) for column in given.get_columns()})
    return _from_polars(given) if hasattr(given, "is_not_null") else given.to_pandas()


def _from_polars(column: Any) -> pd.Series:
    import polars as pl

    dtype = column.dtype
    if dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object, name=column.name)
    series = pd.Series(column.to_numpy(), name=column.name)
    if dtype == pl.Enum:
        return series.astype(pd.CategoricalDtype(list(dtype.categories), ordered=True))
    if dtype == pl.Categorical:
        return series.astype("category")
    if dtype == pl.Datetime and dtype.time_zone:
        return series.dt.tz_localize("UTC").dt.tz_convert(dtype.time_zone)
    return series
