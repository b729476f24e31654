import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from tests.benchmarks.calibration import DESIGNS, cohort, doubled, measures, scores
from tests.conftest import need_r_package


def simulated(design="competing", n=600):
    return cohort(design, n, np.random.default_rng(0))


def cloglog(p):
    return np.log(-np.log1p(-p))


def test_two_groups_by_hand():
    # Without censoring, 1 in 4 has the event where 0.1 was predicted, and 3 in 4 where 0.5 was.
    data = pd.DataFrame({"t": [1, 9, 9, 9, 2, 3, 4, 9], "d": 1})
    result = ptmess.score("Surv(t, d) ~ 1", data, [0.1] * 4 + [0.5] * 4, times=5)
    estimate = result.calibration_measures().tidy().set_index("metric")["estimate"]
    slope = (cloglog(0.75) - cloglog(0.25)) / (cloglog(0.5) - cloglog(0.1))
    assert_allclose(estimate[["oe", "slope", "ici"]], [0.5 / 0.3, slope, 0.2])
    curve = result.calibration_curve().tidy().iloc[[0, -1]]
    assert_allclose(curve[["predicted", "share", "estimate"]], [[0.1, 0.5, 0.25], [0.5, 0.5, 0.75]])


def test_net_benefit_by_hand():
    # The weights are 3, 0, 4, 4 and 4 in 15. At 0.5 the first is a true positive, and the third a false one.
    data = pd.DataFrame({"t": [1, 2, 3, 4, 9], "s": [1, 0, 2, 1, 0]})
    incidence = pd.DataFrame({("s == 1", 5): [0.8, 0.1, 0.5, 0.4, 0.2]})
    table = ptmess.score("Surv(t, s == 1) + Surv(t, s == 2) ~ 1", data, incidence).net_benefit([0.5, 0.25]).tidy()
    assert table["strategy"].tolist() == ["model", "all", "none"] * 2
    assert_allclose(15 * table["estimate"], [7 - 4 / 3, 7 - 8 / 3, 0, 3 - 4, 7 - 8, 0])


def test_against_r(r):
    need_r_package("riskRegression")
    check = r_bridge.validate(
        "Surv(ptime, pstat) + Surv(futime, death) ~ age + mspike", ptmess.datasets.load_mgus2(), times=[60, 120]
    )
    assert not check.tidy().query("not passed").to_dict("records")
    assert {"AUC difference", "Brier difference", "pseudo-values"} <= set(check.tidy()["quantity"])


@pytest.mark.parametrize("design", DESIGNS)
def test_the_truth_is_recovered(design):
    arguments, risk = simulated(design, 60_000)
    true = scores(arguments, risk)
    assert_allclose(true.calibration_measures().tidy()["estimate"], [1, 0, 1, 0], atol=0.03)
    assert_allclose(measures(arguments, doubled(risk)).loc["slope", "estimate"], 0.5, atol=0.03)
    if design != "delayed entry":
        benefit = np.average((risk - 0.3).clip(0) / 0.7, weights=arguments["data"].get("w"))
        assert_allclose(true.net_benefit(0.3).tidy()["estimate"][0], benefit, atol=0.01)


def test_dependent_censoring_needs_its_model():
    arguments, risk = simulated("dependent censoring", 30_000)
    assert measures(arguments | {"censoring": "marginal"}, risk).loc["slope", "estimate"] < 0.9
    modelled, marginal = scores(arguments, risk), scores(arguments | {"censoring": "marginal"}, risk)
    groups = modelled.calibration(2).tidy()
    assert_allclose(groups["observed"], groups["predicted"], atol=0.015)
    assert_allclose(marginal.versus(modelled).tidy()["estimate"], 0, atol=1e-12)


def test_a_horizon_that_few_reach_has_no_limits():
    arguments, risk = simulated("dependent censoring")
    data = arguments["data"]
    stops = (data["t"] > 0.9) & ~data.index.isin(data.query("t > 1").nsmallest(3, "x").index)
    data = data.assign(t=data["t"].mask(stops, 0.9), d=data["d"] & ~stops, r=data["r"] & ~stops)
    result = scores(arguments | {"data": data, "censoring": "~ x"}, risk)
    assert result.calibration_measures().tidy()["conf_low"].isna().all()
    assert result.calibration(2).tidy()["observed"].isna().tolist() == [False, True]


def test_the_curve_and_its_index_find_a_miscalibration():
    arguments, risk = simulated(n=30_000)
    halved = scores(arguments, risk / 2)
    curve = halved.calibration_curve().tidy().query("share > 0.005")
    assert_allclose(curve["estimate"], 2 * curve["predicted"], atol=0.03)
    index = halved.calibration_measures().tidy().iloc[3]
    assert risk.mean() / 2 - 0.02 < index["conf_low"] < risk.mean() / 2 < index["conf_high"]


@pytest.mark.parametrize("design", ["competing", "delayed entry"])
def test_copies_in_a_cluster_add_nothing(design):
    arguments, risk = simulated(design)
    twice = pd.concat([arguments["data"]] * 2, ignore_index=True)
    copies = arguments | {"data": twice, "formula": arguments["formula"] + " + cluster(family)"}
    columns = ["estimate", "std_error", "conf_low", "conf_high"]
    assert_allclose(measures(copies, twice["truth"])[columns], measures(arguments, risk)[columns], atol=1e-7)


@pytest.mark.parametrize("distort", [lambda p: 1 - p, lambda p: p / 1000, lambda p: 0.3 + p / 1000, np.round])
def test_poor_predictions_still_have_measures(distort):
    arguments, risk = simulated()
    found = np.isfinite(measures(arguments, distort(risk))["estimate"])
    assert found["oe"] and found["ici"] and found["slope"] == (distort is not np.round)


def test_equal_predictions_no_events_and_no_follow_up():
    data = simulated("one event")[0]["data"]
    data = data.assign(d=data["d"] & (data["t"] < 2))
    result = ptmess.score("Surv(t, d) ~ 1", data, np.full((600, 3), 0.3), times=[1e-9, 1, 99])
    table = result.calibration_measures().tidy()
    assert table["estimate"].notna().tolist() == [True, False, False, True, True, True, False, True] + [False] * 4
    assert result.net_benefit(0.1).tidy().query("time == 99")["estimate"].isna().tolist() == [True, True, False]
    assert len(result.calibration_measures().plot()) == 2
    plt.close("all")


@pytest.mark.parametrize("design", DESIGNS)
def test_versus_is_antisymmetric_and_paired(design):
    arguments, risk = simulated(design)
    this, other = scores(arguments, risk), scores(arguments, doubled(risk))
    forth, back = this.versus(other).tidy(), other.versus(this).tidy()
    assert_allclose(forth["estimate"], -back["estimate"])
    assert_allclose(forth["std_error"], back["std_error"])
    assert abs(forth["estimate"][0]) < 1e-4 and forth["estimate"][1] < 0
    assert (forth["p_value"][1] < 0.05) == (forth["conf_high"][1] < 0)


def test_what_cannot_be_paired_is_refused():
    arguments, risk = simulated()
    this, data = scores(arguments, risk), arguments["data"]
    for change, message in [
        ({"data": data[::-1]}, "differ in the times"),
        ({"data": data[1:]}, "differ in the rows"),
        ({"weights": np.arange(1, 601)}, "differ in the weights"),
    ]:
        with pytest.raises(PtmessError, match=message):
            this.versus(scores(arguments | change, (arguments | change)["data"]["truth"]))
    with pytest.raises(PtmessError, match="share no time"):
        this.versus(ptmess.score(incidence=pd.DataFrame({("d", 2): risk}), **arguments))
    with pytest.raises(PtmessError, match="result of evaluate"):
        this.versus(risk)


@pytest.mark.parametrize("thresholds", [[10, 20], 1, [], "0.1", [np.nan], -0.1])
def test_bad_thresholds(thresholds):
    with pytest.raises(PtmessError, match="thresholds must be probabilities"):
        scores(*simulated()).net_benefit(thresholds)


def test_plots_have_a_panel_per_horizon_and_tables_pickle():
    arguments, risk = simulated("one event")
    result = ptmess.score(incidence=np.column_stack([risk / 2, risk]), times=[0.5, 1], **arguments)
    for table in (result.calibration_measures(), result.calibration_curve(), result.net_benefit()):
        assert [x.get_title() for x in pickle.loads(pickle.dumps(table)).plot()] == [
            "Risk of d by time 0.5",
            "Risk of d by time 1",
        ]
    assert len(result.versus(result).plot()) == 2
    plt.close("all")


def test_import_does_not_load_statsmodels():
    subprocess.run([sys.executable, "-c", "import sys, ptmess; assert 'statsmodels' not in sys.modules"], check=True)
