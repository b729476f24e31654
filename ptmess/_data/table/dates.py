"""Dates and durations as days. Nothing passes through nanoseconds, which cannot hold the placeholder 9999-12-31."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array

SECONDS_PER_DAY = 86_400
_EPOCH = np.datetime64(0, "s")
_DAY = np.timedelta64(1, "D")


def moments(dates: pd.Series) -> Array:
    """As NumPy datetimes in UTC."""
    if isinstance(dates.dtype, pd.DatetimeTZDtype):
        dates = dates.dt.tz_convert(None)
    if isinstance(dates.dtype, np.dtype) and dates.dtype.kind == "M":
        return dates.to_numpy()
    codes, distinct = pd.factorize(dates)
    instants = [pd.Timestamp(date).asm8.astype("M8[us]") for date in distinct.tolist()]
    return np.array([*instants, "NaT"], "M8[us]")[codes]


def days_since_1970(dates: pd.Series) -> Array:
    """Datetimes, date objects or ISO text as floats, with NaN for missing."""
    return (moments(dates) - _EPOCH) / _DAY


def duration_in_days(durations: pd.Series) -> Array:
    if isinstance(durations.dtype, np.dtype) and durations.dtype.kind == "m":
        return durations.to_numpy() / _DAY
    codes, distinct = pd.factorize(durations)
    return np.array([*(pd.Timedelta(duration).asm8 / _DAY for duration in distinct.tolist()), np.nan])[codes]


def date_label(days: float) -> str:
    """The date in ISO form, with its time of day unless that is midnight."""
    moment = np.datetime64(round(days * SECONDS_PER_DAY * 1000), "ms")
    return str(moment).replace("T", " ").removesuffix(".000").removesuffix(" 00:00:00")
