"""Dates and durations as days. Nothing passes through nanoseconds, which cannot hold the placeholder 9999-12-31."""

import re

import numpy as np
import pandas as pd

from ptmess._arrays import Array

SECONDS_PER_DAY = 86_400
YEAR = 365.25
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]*(?P<offset>Z|[-+]\d\d:?\d\d)?)?")
OTHER_DATE = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{1,4}( .*)?|\d\d?[-. ]?[A-Za-z]{3,9}[-. ]?\d{2,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)
# A number in this range may be a calendar year.
_YEARS = (1800, 2200)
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


def may_be_years(lowest: Array, highest: Array) -> Array:
    return (lowest >= _YEARS[0]) & (highest <= _YEARS[1])


def digits_as_years(digits: Array) -> Array:
    """20201231 as 2020.999, and NaN for a number that is no date."""
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    is_date = may_be_years(year, year) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    return np.where(is_date, year + (month - 1) / 12 + (day - 1) / YEAR, np.nan)
