"""R objects, texts and settings that a plain conversion gets wrong."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import r_bridge
from r_bridge import RBridgeError, from_r, to_r
from tests.conftest import need_r_package

# Where R keeps text, and where it is then found in pandas.
PLACES = {
    "x": lambda x: x[0],
    "structure(1L, levels = x, class = 'factor')": lambda x: x[0],
    "structure(1L, levels = c(x, NA), class = 'factor')": lambda x: x[0],
    "matrix(x)": lambda x: x[0, 0],
    "setNames(1, x)": lambda x: x.index[0],
    "setNames(list(1), x)": lambda x: next(iter(x)),
    "setNames(data.frame(1), x)": lambda x: x.columns[0],
    "structure(data.frame(a = 1), row.names = x)": lambda x: x.index[0],
}


def with_text(r, place, codes, mark):
    return r(f"local({{ x <- rawToChar(as.raw(c({codes}))); Encoding(x) <- '{mark}'; {place} }})")


@pytest.mark.parametrize("place", PLACES)
def test_text_in_any_encoding(r, place):
    for codes, mark in [("195, 169", "bytes"), ("195, 169", "unknown"), ("195, 169", "UTF-8"), ("233", "latin1")]:
        assert PLACES[place](from_r(with_text(r, place, codes, mark))) == "\u00e9"
    for mark in ("bytes", "UTF-8"):
        with pytest.raises(RBridgeError, match="'a<e9>' is not UTF-8"):
            from_r(with_text(r, place, "97, 233", mark))


@pytest.mark.parametrize("text", ["a\0b", "a\udce9", b"a\xe9"])
def test_text_that_r_cannot_hold(r, text):
    held = pd.Index([text], dtype=object)
    as_names = [pd.DataFrame([1], index=held), pd.DataFrame([1], columns=held)] if isinstance(text, str) else []
    for data in (pd.DataFrame({"a": held}), *as_names):
        with pytest.raises(RBridgeError, match="cannot hold the text"):
            to_r(data)


def test_a_home_that_is_not_rs():
    done = subprocess.run(
        [sys.executable, "-c", "import r_bridge; r_bridge.load_dataset('lung')"],
        env=os.environ | {"R_HOME": sys.prefix},
        capture_output=True,
        text=True,
    )
    assert done.stderr.splitlines()[-1].startswith("r_bridge.RBridgeError: R_HOME is")


def test_columns_with_columns_leave_the_rest_alone(r):
    data = from_r(
        r("""local({
          d <- data.frame(a = c(1, 3), row.names = c("p", "q"))
          d$y <- survival::Surv(c(4, 5), c(1, 0))
          d$visits <- list(1:2, 3:4)
          d$scaled <- scale(d$a, scale = FALSE)
          d$inner <- data.frame(f = factor(c("u", "v")), g = 1:2)
          d$days <- structure(0:3, dim = c(2, 2), class = "Date")
          d
        })""")
    )
    assert list(data) == ["a", "y.time", "y.status", "visits", "scaled", "inner.f", "inner.g", "days.1", "days.2"]
    assert list(data.index) == ["p", "q"]
    assert [list(x) for x in data["visits"]] == [[1, 2], [3, 4]]
    assert data.drop(columns="visits").loc["q"].tolist() == [3, 5, 0, 1, "v", 2, *pd.to_datetime([1, 3], unit="D")]
    assert from_r(r("data.frame(row.names = c('p', 'q'))")).shape == (2, 0)
    assert from_r(r("data.frame(y = survival::Surv(1, 1))[0, , drop = FALSE]")).shape == (0, 2)


@pytest.mark.parametrize(
    ("span", "days"),
    [
        ("years(c(2, NA))", 730.5),
        ("period(month = c(6, NA), day = c(1, NA))", 183.625),
        ("ddays(c(3, NA))", 3),
        ("interval(as.Date('2020-01-01'), as.Date(c('2021-01-01', NA)))", 366),
    ],
)
def test_lubridates_spans_are_durations(r, span, days):
    need_r_package("lubridate", required=False)
    for spans in (from_r(r(f"lubridate::{span}")), from_r(r(f"data.frame(a = lubridate::{span})"))["a"]):
        np.testing.assert_array_equal(spans / pd.Timedelta(days=1), [days, np.nan])


def test_values_whose_meaning_is_elsewhere_are_refused(r):
    made = "methods::setClass('Dose', contains = 'numeric', slots = c(unit = 'character'))(1, unit = 'g')"
    for code in (made, "structure(list(year = 1:2, month = 3:4), class = c('Dose', 'vctrs_rcrd'))"):
        with pytest.raises(RBridgeError, match="'Dose' has no counterpart"):
            from_r(r(code))


@pytest.mark.parametrize("dtype", ["int64", "Int64", object])
def test_integers_arrive_exactly_or_not_at_all(r, dtype):
    for sign in (1, -1):
        assert from_r(to_r(pd.DataFrame({"a": [sign * 2**53, 1]}, dtype=dtype)))["a"][0] == sign * 2**53
        with pytest.raises(RBridgeError, match="cannot hold exactly"):
            to_r(pd.DataFrame({"a": [sign * (2**53 + 1), 1]}, dtype=dtype))


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo", "Pacific/Auckland", "EST5"])
def test_infinite_dates_in_any_zone(r, zone):
    data = from_r(r(f"data.frame(day = .Date(c(Inf, -Inf, NA)), at = .POSIXct(c(Inf, -Inf, 0), '{zone}'))"))
    for column in data:
        assert [str(x)[:10] for x in data[column][:2]] == ["9999-12-31", "0001-01-01"]
    assert data["at"][2] == pd.Timestamp("1970-01-01", tz="UTC")


def test_validate_neither_heeds_nor_changes_rs_options(r, cohort):
    r("before <- options(OutDec = ',', digits = 3, scipen = -9, warn = 2, contrasts = c('contr.sum', 'contr.sum'))")
    try:
        assert r_bridge.validate("Surv(t1, d1) + Surv(t2, d2) ~ arm", cohort, risk="age").passed
        assert r("getOption('OutDec')")[0] == ","
    finally:
        r("options(before); rm(before)")


def test_scores_are_validated_with_times_in_whole_years(r, colon):
    need_r_package("riskRegression")
    years = colon.assign(rtime=np.ceil(colon["rtime"] / 365.25), dtime=np.ceil(colon["dtime"] / 365.25))
    table = r_bridge.validate("Surv(rtime, recur) + Surv(dtime, death) ~ nodes", years, times=[1, 5, 5.5, 7]).tidy()
    assert "Brier std_error, relative" in set(table["quantity"])
    assert table["passed"].all(), table[~table["passed"]].to_string()
