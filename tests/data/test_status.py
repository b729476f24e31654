"""Statuses and comparisons: the one reading that the data allow, or an error."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.design.expressions import evaluate
from ptmess._data.study import read_study
from ptmess._data.table.frame import Frame
from ptmess._formula.syntax import parse_expression

READERS = [
    ptmess.fit,
    ptmess.compare,
    ptmess.encode,
    ptmess.survfit,
    lambda formula, data: ptmess.concordance(formula, data, np.zeros(len(data))),
    lambda formula, data: ptmess.score(formula, data, np.zeros(len(data)), times=1),
]


def assert_refused(left, data, message):
    for read in READERS:
        with pytest.raises(PtmessError, match=message):
            read(f"{left} ~ 1", data)


def four(status):
    return pd.DataFrame({"t": [2, 4, 6, 8], "s": status})


def values(text, data):
    return evaluate(parse_expression(text), Frame(data)).values


@pytest.mark.parametrize("dtype", ["string", "category"])
@pytest.mark.parametrize(
    "test",
    [
        *('== "dead"', '!= "alive"', "== 1", "!= 0", "== TRUE", '== "Deceased"', '!= "Living"'),
        *('%in% c("Died", "Yes")', "%in% c(1, 2)", '== "Dead" & s == "Alive"', '!= "Dead" | s != "Alive"'),
    ],
)
def test_labels_that_can_never_match(test, dtype):
    assert_refused(f"Surv(t, s {test})", four(pd.Series(["Alive", "Dead"] * 2, dtype=dtype)), "'Alive', 'Dead'")


@pytest.mark.parametrize("test", ["== 0", "!= 0", "> 0", "> 2", '== "Dead"', "%in% c(3, 4)"])
def test_codes_that_can_never_match(test):
    assert_refused(f"Surv(t, s {test})", four([1, 2, 1, 2]), "holds 1, 2")


@pytest.mark.parametrize("status", [["Alive"] * 4, pd.Categorical(["Alive", "Ill"] * 2, ["Alive", "Ill", "Dead"])])
def test_one_value_or_a_declared_level_may_match_nothing(status):
    assert (ptmess.survfit('Surv(t, s == "Dead") ~ 1', four(status)).tidy()["estimate"] == 1).all()


@pytest.mark.parametrize("levels", [("Alive", "Dead"), ("No", "Yes"), ("Censored", "Event"), ("No relapse", "Relapse")])
def test_two_labels_are_an_ordinary_status(cohort, levels):
    data = cohort.assign(**{x: pd.Categorical.from_codes(cohort[x], levels, ordered=True) for x in ("d1", "d2")})
    formula = "Surv(t1, d1) + Surv(t2, d2) ~ arm"
    pd.testing.assert_frame_equal(ptmess.survfit(formula, data).tidy(), ptmess.survfit(formula, cohort).tidy())
    found, expected = (ptmess.fit(formula, x, n_trees=10).evaluate(x).tidy() for x in (data, cohort))
    pd.testing.assert_frame_equal(found, expected)


def test_declared_levels_decide():
    curves = ptmess.survfit("Surv(t, s) ~ 1", four(pd.Categorical([1, 0, 1, 0], [0, 1, 2]))).at(6).tidy()
    assert dict(zip(curves["event"], curves["estimate"], strict=True)) == {"1": 0.625, "2": 0}


def test_only_cnsr_is_a_censoring_flag():
    data = four([0, 0, 1, 0])
    assert_refused("Surv(t, CNSR)", data.rename(columns={"s": "CNSR"}), "CNSR == 0")
    assert read_study("Surv(t, cens) ~ 1", data.rename(columns={"s": "cens"})).events["cens"].status.sum() == 1


@pytest.mark.parametrize("rows", [8, 40, 929])
@pytest.mark.parametrize("blanked", [["rtime"], ["recur"], ["rtime", "recur"]])
def test_gaps_among_the_censored(colon, rows, blanked):
    data = colon[:rows].assign(**{x: colon[x].where(colon["recur"] == 1) for x in blanked})
    assert_refused("Surv(rtime, recur)", data, "gaps .*follow the status")


@pytest.mark.parametrize(("column", "side", "share"), [("rtime", 1, 1), ("recur", 1, 1), ("rtime", 0, 0.3)])
def test_other_gaps_that_follow_the_status(colon, column, side, share):
    blank = (colon["recur"] == side) & (np.random.default_rng(0).random(len(colon)) < share)
    data = colon.assign(**{column: colon[column].mask(blank)})
    assert_refused("Surv(rtime, recur)", data, "gaps .*follow the status")


@pytest.mark.parametrize("rows", [30, 929])
@pytest.mark.parametrize("column", ["rtime", "recur"])
def test_gaps_at_random_are_left_out(colon, rows, column):
    rng = np.random.default_rng(1)
    for rate in (0.02, 0.2, 0.5, np.where(colon["nodes"][:rows] > 4, 0.6, 0.05)):
        blank = rng.random(rows) < rate
        data = colon[:rows].assign(**{column: colon[column][:rows].mask(blank)})
        assert_array_equal(read_study("Surv(rtime, recur) ~ 1", data).events["recur"].known, ~blank)


@pytest.mark.parametrize(
    ("status", "trained", "new"),
    [
        ('s == "Dead"', ("Alive", "Dead"), ("Living", "Deceased")),
        ('s != "Alive"', ("Alive", "Dead"), ("Living", "Living")),
        ("s == 1", (0, 1), (1, 2)),
        ("s == 2", (1, 2), (0, 1)),
    ],
)
def test_a_new_cohort_coded_in_another_way(cohort, status, trained, new):
    fit = ptmess.fit(f"Surv(t2, {status}) ~ age", cohort.assign(s=np.array(trained)[cohort["d2"]]), n_trees=10)
    with pytest.raises(PtmessError, match=r"same way|as an event|can never be"):
        fit.evaluate(cohort.assign(s=np.array(new)[cohort["d2"]]))


@pytest.mark.parametrize(
    "term",
    [
        *('arm == "z"', "arm != 1", 'arm %in% c("y", "z")', "smoker == 2", 'smoker == "Yes"', "flag == 2", "flag > 2"),
        *("day > 2010", "day == 2020", 'age > "2020-01-01"', "day > age", "arm == site", "smoker == 0 | 1"),
        *('site %in% c("north", "soutth")', "factor(arm) == 1", 'ifelse(arm == "z", 1, 0)'),
    ],
)
def test_covariates_that_can_never_be_true(cohort, term):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(cohort["nodes"], unit="D")
    data = cohort.assign(flag=cohort["smoker"] == 1, day=day, site=["north", "south"] * 75)
    for read in (ptmess.fit, ptmess.survfit, ptmess.compare):
        with pytest.raises(PtmessError, match=r"can never be|date against a number|stands alone"):
            read(f"Surv(t2, d2) ~ I({term})", data)


def test_new_rows_may_lack_the_value(cohort):
    fit = ptmess.fit('Surv(t2, d2) ~ I(arm == "b") + I(nodes == 2) + ifelse(smoker == 9, NA, smoker)', cohort)
    lacking = (cohort["arm"] != "b") & (cohort["nodes"] != 2)
    assert_allclose(fit.predict(cohort[lacking][:5]), fit.predict(cohort)[lacking][:5])


def test_an_ordered_factor_is_compared_by_its_levels():
    data = pd.DataFrame({"g": pd.Categorical([1, 2, 3], [3, 2, 1], ordered=True)})
    data["h"] = pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True)
    assert_array_equal(values("g > 2", data), [1, 0, 0])
    assert_array_equal(values("2 >= g", data), [0, 1, 1])
    assert_array_equal(values('"mid" <= h', data), [0, 1, 1])
    with pytest.raises(PtmessError, match="no level"):
        values("g > 2.5", data)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize("form", [lambda x: x, lambda x: x.astype(str), lambda x: x.astype(object)])
def test_a_typed_date_is_in_the_zone_of_the_column(zone, form):
    local = pd.to_datetime(["2020-01-01 12:00", "2020-06-30 23:30", "2020-07-01 00:00", "2020-07-01 00:30"])
    data = pd.DataFrame({"day": form(pd.Series(local.tz_localize(zone)))})
    assert_array_equal(values('day >= "2020-07-01"', data), [0, 0, 1, 1])
    assert_array_equal(values('"2020-07-01" == day', data), [0, 0, 1, 0])
    assert_allclose(values('pmin(day, "2020-07-01") - day', data)[1:], [0, 0, -1 / 48])
