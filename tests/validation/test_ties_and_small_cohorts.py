"""Measures of accuracy where predictions tie or are certain, and where few subjects are left."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess


def scores(data, predicted, time=1.0):
    return ptmess.score("Surv(t, d) ~ 1", data, predicted, times=[time], censoring="marginal")


def estimates(result):
    return result.tidy().set_index("metric")["estimate"]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    rate, end = np.exp(rng.normal(-0.5, 0.7, 400)), rng.uniform(0, 3, 400)
    time = rng.exponential(1 / rate)
    return pd.DataFrame({"t": np.minimum(time, end), "d": (time <= end).astype(int), "p": -np.expm1(-rate)})


def test_predictions_that_differ_by_rounding_are_ties(data):
    result = scores(data, np.where(data["d"], 0.1 + 0.2, 0.3))
    assert estimates(result)["auc"] == pytest.approx(0.5) and len(result.calibration().tidy()) == 1
    model, everyone, _ = result.net_benefit([0.1 + 0.2]).tidy()["estimate"]
    assert model == everyone


def test_tiny_predictions_keep_their_order(data):
    assert estimates(scores(data, data["p"] * 1e-30))["auc"] == estimates(scores(data, data["p"]))["auc"]


@pytest.mark.parametrize("cut", [-1, 0.5, 2])
def test_predictions_of_0_and_1_have_no_intercept_or_slope(data, cut):
    measures = scores(data, (data["p"] > cut) * 1.0).calibration_measures()
    assert estimates(measures)[["intercept", "slope"]].isna().all() and "exactly 0 or 1" in str(measures)


def test_a_few_certain_predictions_do_not_decide_a_weak_slope(data):
    data["d"] = 1
    predicted = np.random.default_rng(1).uniform(0.2, 0.8, len(data))
    predicted[:20] = 0
    mixed, without = scores(data, predicted), scores(data[20:], predicted[20:])
    assert_allclose(*(estimates(x.calibration_measures())[["intercept", "slope"]] for x in (mixed, without)), atol=1e-6)


@pytest.mark.parametrize("is_censored", [True, False])
def test_limits_need_fifteen_without_the_event(data, is_censored):
    data["d"] = data["d"] if is_censored else 1
    for n_left in (14, 15):
        time = np.sort(data["t"])[-n_left - 1]
        this, other = scores(data, data["p"], time), scores(data, data["p"].round(1), time)
        for result in (this, this.versus(other), this.calibration_curve()):
            assert (result.tidy()["conf_high"].isna() == (n_left < 15)).all()
            assert ("fewer than 15" in " ".join(str(result).split())) == (n_left < 15)
