"""Registry exports whose numbers are not what they seem, beside the clean data that resemble them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.study import read_study

DOT = "Surv(time, status) ~ ."


@pytest.fixture(scope="module")
def registry():
    rng, n = np.random.default_rng(0), 600
    event, end = rng.exponential(1500, n), rng.uniform(100, 3000, n)
    return pd.DataFrame(
        {
            "time": np.ceil(np.minimum(event, end)),
            "status": (event <= end).astype(int),
            "age": rng.normal(60, 10, n).round(),
            "sex": rng.choice(["F", "M"], n),
            "dose": rng.uniform(1, 9, n).round(1),
            "start": pd.Timestamp("2005-01-01") + pd.to_timedelta(rng.integers(0, 4000, n), unit="D"),
        }
    )


LEAKS = {
    "death within 90 days": lambda d: (d["time"] <= 90) & (d["status"] == 1),
    "death within a year": lambda d: np.where((d["time"] <= 365) & (d["status"] == 1), "yes", "no"),
    "five-year status": lambda d: np.where(d["time"] > 1826, 0, np.where(d["status"], 1, np.nan)),
    "death from one cause": lambda d: d["status"] * (d.index % 3 > 0),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_columns_derived_from_the_outcome_are_left_out_by_the_advice(registry, leak):
    data = registry.assign(x=LEAKS[leak])
    with pytest.raises(PtmessError, match="takes in 'x'") as refusal:
        read_study(DOT, data).for_learning()
    design, _ = read_study(str(refusal.value).splitlines()[-1], data).for_learning()
    assert list(design.columns) == ["age", "sex", "dose", "start"]


@pytest.mark.parametrize(
    "formula",
    [
        "Surv(time, status) ~ I(age > 200)",
        "Surv(time, status) ~ I(600 == age)",
        "Surv(time, status) ~ ifelse(age * 365 > 65, 1, 0)",
        "Surv(time, status) ~ I(start > '2050-01-01')",
        "Surv(time, status) ~ I(age > 70 & age < 50)",
        "Surv(time, status) ~ I(sex == 'F' & sex == 'M')",
        "Surv(time, status) ~ I(sex != 'F' | sex != 'M')",
        "Surv(time, status == 1 & age > 200) ~ sex",
    ],
)
@pytest.mark.parametrize("function", [ptmess.survfit, ptmess.fit])
def test_a_foregone_test_is_refused(registry, function, formula):
    with pytest.raises(PtmessError, match=r"(never|always) true"):
        function(formula, registry)


def test_idle_caps_and_limits_just_past_the_sample_are_accepted(registry):
    formula = "Surv(time, status == 1 & time < 36500) ~ ifelse(age > 200, 200, age) + I(age > 100)"
    _, covariates = read_study(formula, registry).for_learning()
    assert_array_equal(covariates.values, [registry["age"], np.zeros(len(registry))])


@pytest.mark.parametrize("code", [0, 9999])
def test_a_code_in_place_of_the_censored_times_is_refused(registry, code):
    data = registry.assign(time=registry["time"].where(registry["status"] == 1, code))
    with pytest.raises(PtmessError, match=f"The time time is {code} "):
        ptmess.survfit("Surv(time, status) ~ 1", data)


def test_a_study_that_ends_on_day_999_is_accepted(registry):
    study = read_study("Surv(pmin(time, 999), status) ~ 1", registry)
    assert study.events["status"].time.max() == 999


def test_dates_written_as_numbers_are_refused_until_converted(registry):
    dates = {"start": registry["start"], "end": registry["start"] + pd.to_timedelta(registry["time"], unit="D")}
    data = registry.assign(**{name: x.dt.strftime("%Y%m%d").astype(int) for name, x in dates.items()})
    formula = "Surv(end - start, status) ~ 1"
    with pytest.raises(PtmessError, match="dates written as numbers"):
        ptmess.survfit(formula, data)
    data = data.assign(**{name: pd.to_datetime(data[name].astype(str), format="%Y%m%d") for name in dates})
    assert_array_equal(read_study(formula, data).events["status"].time, registry["time"])
