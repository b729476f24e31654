"""polars tables are read without polars' `to_pandas`, which needs pyarrow."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import ptmess
from ptmess._data.table.polars_tables import to_pandas

COLUMNS = {
    "integers": pl.Series([1, None, 3]),
    "floats": pl.Series([1.5, None, float("nan")]),
    "booleans": pl.Series([True, None, False]),
    "text": pl.Series(["b", None, "a"]),
    "enum": pl.Series(["b", None, "a"], dtype=pl.Enum(["c", "b", "a"])),
    "dates": pl.Series([date(2020, 1, 2), None, date(1960, 5, 6)]),
    "zoned": pl.Series([datetime(2020, 1, 2), None]).dt.replace_time_zone("Asia/Tokyo"),
    "durations": pl.Series([timedelta(days=1.5), None]),
    "decimals": pl.Series([Decimal("1.5"), None]),
    "structs": pl.Series([{"a": 1}, {"a": 2}]),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_same_values_as_through_pyarrow(kind):
    ours, theirs = to_pandas(COLUMNS[kind]), COLUMNS[kind].to_pandas()
    assert ours.dtype.kind == theirs.dtype.kind and ours.isna().tolist() == theirs.isna().tolist()
    assert list(map(str, ours.dropna())) == list(map(str, theirs.dropna()))


def test_an_enum_keeps_its_order_and_a_categorical_is_sorted():
    assert to_pandas(COLUMNS["enum"]).dtype == pd.CategoricalDtype(["c", "b", "a"], ordered=True)
    assert to_pandas(COLUMNS["text"].cast(pl.Categorical)).cat.categories.tolist() == ["a", "b"]


def test_a_fit_needs_no_pyarrow(cohort, monkeypatch):
    for kind in (pl.DataFrame, pl.Series):
        monkeypatch.setattr(kind, "to_pandas", lambda self: pytest.fail("to_pandas needs pyarrow"))
    fits = [
        ptmess.fit("Surv(t2, d2) ~ age + arm", data, weights=data["nodes"] + 1, method="cox").predict(data)
        for data in (cohort, pl.DataFrame(cohort.to_dict("list")))
    ]
    pd.testing.assert_frame_equal(*fits)
