from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._process.competing import with_rivals
from ptmess._process.terminal import find_process
from ptmess._validation.horizon import Horizon
from tests.conftest import need_r_package
from tests.reference.cases import tied_data

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."


def test_by_hand():
    # The subject censored at 2 passes its weight to the three after it: the weights are 3, 0, 4, 4 and 4 in 15.
    data = pd.DataFrame({"t": [1, 2, 3, 4, 9], "s": [1, 0, 2, 1, 0]})
    incidence = pd.DataFrame({("s == 1", 5): [0.8, 0.1, 0.5, 0.4, 0.2]})
    table = ptmess.score("Surv(t, s == 1) + Surv(t, s == 2) ~ 1", data, incidence).tidy()
    brier = (3 * 0.2**2 + 4 * (0.5**2 + 0.6**2 + 0.2**2)) / 15
    assert_allclose(table["estimate"], [5 / 7, brier, 1 - brier / (7 / 15 * 8 / 15)])


@pytest.mark.parametrize("name", ["rotterdam", "mgus2"])
def test_against_riskregression(r, name):
    need_r_package("riskRegression")
    data = getattr(ptmess.datasets, f"load_{name}")()
    t1, d1, t2, d2 = data.columns[:4]
    check = r_bridge.validate(
        f"Surv({t1}, {d1}) + Surv({t2}, {d2}) ~ .", data, times=data[t1].quantile([0.2, 0.5, 0.8])
    )
    assert check.passed and {"AUC", "Brier", "IPA", "integrated Brier"} <= set(check.tidy()["quantity"])


def test_influence_is_the_derivative_by_each_weight():
    data = tied_data(4, 40)
    events = read_study("Surv(entry, t1, d1) + Surv(entry, t2, d2) ~ 1", data, "w").events
    outcomes, predicted = (
        with_rivals("d1", events, find_process(["d2"], events)),
        data["risk"].rank(pct=True).to_numpy(),
    )

    def measures(weight):
        horizon = Horizon(replace(outcomes, weight=weight), 0.45)
        return horizon.auc(predicted), horizon.brier(predicted), horizon.ipa(horizon.brier(predicted))

    nudged = np.array([[x.estimate for x in measures(outcomes.weight * (1 + 1e-7 * row))] for row in np.eye(40)])
    for measure, moved in zip(measures(outcomes.weight), nudged.T, strict=True):
        assert_allclose(measure.influence, (moved - measure.estimate) / 1e-7, atol=1e-6)


def test_delayed_entry_leaves_the_brier_score_unbiased():
    rng = np.random.default_rng(0)
    rate = rng.lognormal(size=40_000)
    data = pd.DataFrame(
        {"e": rng.uniform(-0.5, 1.5, 40_000).clip(0), "t": rng.exponential(1 / rate), "d": 1, "p": 1 - np.exp(-rate)}
    )
    seen = data[data["t"] > data["e"] + 1e-6]
    whole = ptmess.score("Surv(t, d) ~ 1", data, data["p"], times=1).tidy()
    assert_allclose(
        ptmess.score("Surv(e, t, d) ~ 1", seen, seen["p"], times=1).tidy()["estimate"], whole["estimate"], atol=0.015
    )


def test_evaluate_is_concordance_and_score(cohort):
    fit, new = ptmess.fit(ALL, cohort[:100]), cohort[100:]
    table = fit.evaluate(new, times=[4, 2]).tidy()
    incidence = fit.predict(new, type="incidence", times=[2, 4])
    assert_allclose(table["estimate"][:2], ptmess.concordance(ALL, new, fit.predict(new)).tidy()["estimate"])
    assert_allclose(table["estimate"][2:], ptmess.score(ALL, new, incidence).tidy()["estimate"])
    as_array = ptmess.score(ALL, new, incidence.to_numpy().reshape(-1, 2, 2), times=[2, 4])
    assert_allclose(table["estimate"][2:], as_array.tidy()["estimate"])
    assert_allclose(fit.evaluate().tidy()["estimate"][:2], fit.tidy()["concordance"])


def test_a_cohort_may_be_followed_longer_than_the_training_data():
    train = pd.DataFrame({"t": [2, 4, 6, 8], "d": [1, 0, 1, 0], "x": [4, 3, 2, 1]})
    table = ptmess.fit("Surv(t, d) ~ x", train).evaluate(train.assign(t=[2, 4, 6, 12]), times=[5, 10]).tidy()
    assert np.isfinite(table.query("metric == 'brier'")["estimate"]).tolist() == [True, False]


def test_new_data_keep_the_training_coding(cohort):
    coded = cohort.assign(d1=cohort["d1"] + 1, d2=cohort["d2"] + 1)
    alive = coded[coded["d2"] == 1]
    fit = ptmess.fit(ALL, coded)
    assert fit.evaluate(alive, times=2).calibration(1).tidy()["observed"].iloc[1] == 0
    with pytest.raises(PtmessError, match="was fitted with"):
        fit.evaluate(cohort)


def test_calibration_is_aalen_johansen_per_group(cohort):
    fit = ptmess.fit(ALL, cohort)
    predicted = fit.predict(type="incidence", times=3)["d1"][3]
    table = fit.evaluate(times=3).calibration(2).tidy().query("event == 'd1'")
    halves = ptmess.survfit(ALL[:-1] + "high", cohort.assign(high=predicted > predicted.median()), type="incidence")
    assert_allclose(table["observed"], halves.at(3).tidy()["estimate"][:2])
    assert_allclose(table["predicted"].mean(), predicted.mean())


@pytest.mark.parametrize(
    ("incidence", "message"),
    [(np.full((150, 2), 40.0), "from 0 to 1"), (np.zeros((150, 3)), "shape"), (np.zeros((9, 2)), "150 rows")],
)
def test_bad_predictions(cohort, incidence, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.score(ALL, cohort, incidence, times=[3])
