"""Tests and contrasts between the groups of observed curves."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError, survfit
from ptmess._inference.group_tests.gray import gray
from ptmess._inference.groups import Grouped
from ptmess._process.outcomes import Outcomes
from tests.conftest import need_r_package
from tests.reference.cases import BOTH, tied_data

CAUSES = "Surv(t1, cause) ~ arm"


@pytest.fixture
def data():
    return tied_data(4, 150).assign(centre=lambda d: d["id"] % 3, dose=lambda d: d["arm"].map({"a": 0, "b": 1, "c": 5}))


def statistic(table):
    return table.tidy()["statistic"].to_numpy()


def test_gray_score_by_hand():
    # At time 2 the subject who had the rival still counts, so the first group expects 2 of 4. It has ended by time 3.
    outcomes = Outcomes(np.array([1.0, 2, 3, 4]), np.array([2, 1, 1, 0]))
    assert_allclose(gray(Grouped(outcomes, np.array([0, 0, 1, 1]), "ab")).score, [0.5, -0.5])


def test_weighted_log_rank_by_hand():
    # The first group is 1/2, 1/3 and 1/2 of those at risk, and the curve before each event is 1, 3/4 and 1/2.
    data = pd.DataFrame({"time": [1, 2, 3, 4], "status": 1, "arm": list("abab")})
    score, variance = 1 / 2 - 3 / 4 / 3 + 1 / 4, 1 / 4 + 9 / 16 * 2 / 9 + 1 / 16
    assert_allclose(statistic(survfit("Surv(time, status) ~ arm", data).logrank(rho=1)), score**2 / variance)


def test_contrast_by_hand():
    data = pd.DataFrame({"time": [1, 5, 2, 6, 7, 8], "status": [1, 0, 1, 0, 0, 0], "arm": list("aabbbb")})
    curves = survfit("Surv(time, status) ~ arm", data)
    at = curves.contrast(at=3).tidy()
    assert_allclose(at["estimate"], [0.25, 1.5])
    assert_allclose(at["std_error"], [np.sqrt(1 / 8 + 3 / 64), 1.5 * np.sqrt(1 / 2 + 1 / 12)])
    assert_allclose(curves.contrast(rmst=3).tidy()["estimate"], [2.75 - 2, 2.75 / 2])
    for late in (curves.contrast(at=6), curves.contrast(rmst=6)):
        assert late.tidy()["estimate"].isna().all() and "arm=a ends at 5" in str(late)


def test_default_tables_stop_with_the_shortest_follow_up():
    data = pd.DataFrame({"time": [1, 4, 5, 2, 6, 8], "status": [1, 0, 0, 1, 0, 0], "arm": list("aaabbb")})
    curves = survfit("Surv(time, status) ~ arm", data)
    assert_allclose(curves.rmst().tidy()[["time", "estimate"]], [[5, 1 + 4 * 2 / 3], [5, 2 + 3 * 2 / 3]])
    assert "NA" not in str(curves) and "conf_low" not in str(curves)
    assert "arm=a ends at 5" in str(curves.rmst(8))
    assert set(survfit("Surv(time, status) ~ arm", data, type="state").rmst().tidy()["time"]) == {5}
    ended = survfit("Surv(time, status) ~ arm", data.assign(status=[1, 0, 1, 1, 0, 0]))
    assert set(ended.rmst().tidy()["time"]) == {8}


@pytest.mark.parametrize(
    "formula, weights",
    [
        (f"{BOTH} ~ arm + strata(centre)", None),
        (f"{BOTH} ~ strata(centre)", None),
        (f"{BOTH} ~ arm + strata(centre) + cluster(id)", "w"),
        ("Surv(entry, t1, d1) ~ arm + strata(id)", None),
    ],
)
def test_strata_against_r(r, data, formula, weights):
    need_r_package("cmprsk")
    data.loc[:3, "centre"] = np.nan
    table = r_bridge.validate(formula, data, risk="risk", weights=weights).tidy()
    assert table["passed"].all(), table[~table["passed"]]
    assert {"log-rank for trend", "log-rank by pairs", "restricted mean contrast"} <= set(table["quantity"])
    assert ("Gray's test, rho = 1" in set(table["quantity"])) == (weights is None and "entry" not in formula)


def test_gray_on_ebmt4(r):
    need_r_package("cmprsk")
    need_r_package("mstate")
    ebmt4 = r_bridge.load_dataset("ebmt4", package="mstate")
    formula = "Surv(rel, rel.s) + Surv(srv, srv.s) ~ proph"
    table = r_bridge.validate(formula, ebmt4, risk="id").tidy()
    assert table["passed"].all() and "Gray's test" in set(table["quantity"])
    assert survfit(formula, ebmt4, type="incidence").gray().tidy()["p_value"][0] == pytest.approx(0.082, abs=5e-4)


@pytest.mark.parametrize("is_delayed", [False, True])
def test_robust_variance_of_gray_is_the_jackknife(is_delayed):
    d = tied_data(5, 60)
    group, entry = (d["arm"] == "a").to_numpy(int), d["entry"].to_numpy() * (d["t1"] < 0.7).to_numpy()

    def scores(weight):
        times, causes = d["t1"].to_numpy(), d["cause"].to_numpy(int)
        return gray(
            Grouped(Outcomes(times, causes, entry if is_delayed else None, weight, d["id"].to_numpy()), group, "ab")
        )

    w = d["w"].to_numpy()
    slopes = [(scores(w * (1 + 1e-6 * (d["id"] == k).to_numpy())).score - scores(w).score) / 1e-6 for k in set(d["id"])]
    assert_allclose(scores(w).variance, np.transpose(slopes) @ slopes, rtol=1e-4)


def test_without_rivals_robust_gray_is_the_robust_log_rank_test(data):
    curves = survfit("Surv(t2, d2) ~ arm + strata(centre) + cluster(id)", data, weights="w", type="incidence")
    assert_allclose(statistic(curves.gray()), statistic(curves.logrank()))


def test_contrasts_allow_for_clusters_that_span_groups(data):
    def contrasts(weight):
        curves = survfit(f"{CAUSES} + cluster(centre)", data, weights=weight)
        return pd.concat([curves.contrast(at=0.45).tidy(), curves.contrast(rmst=0.45).tidy()])

    found = contrasts(data["w"])
    moved = [contrasts(data["w"] * (1 + 1e-6 * (data["centre"] == k)))["estimate"] for k in range(3)]
    slopes = (np.array(moved) - found["estimate"].to_numpy()) / 1e-6
    assert_allclose(found["std_error"], np.linalg.norm(slopes, axis=0), rtol=1e-4)


def test_splitting_rows_changes_no_test(data):
    whole = data.assign(start=0.0, subject=data.index)
    early, late = whole.assign(t2=whole["t2"] / 2, d2=0), whole.assign(start=whole["t2"] / 2)
    formula = "Surv(start, t2, d2) ~ arm + strata(centre)"
    split = survfit(formula, pd.concat([early, late]), id="subject", type="incidence")
    unsplit = survfit("Surv(t2, d2) ~ arm + strata(centre)", whole, type="incidence")
    for test in ("gray", "logrank"):
        assert_allclose(statistic(getattr(split, test)(rho=1)), statistic(getattr(unsplit, test)(rho=1)))


def test_no_gray_test_if_a_group_enters_after_the_events_began(data):
    data["entry"] = np.where(data["arm"] == "a", 0.35, 0)
    curves = survfit("Surv(entry, t1, cause) ~ arm", data.query("entry < t1"))
    assert curves.gray().tidy()["p_value"].isna().all()
    assert "one origin" in " ".join(str(curves).split())
    assert curves.logrank().tidy()["p_value"].notna().all()


def test_incidence_curves_print_gray(data):
    assert "Gray's test" in str(survfit(CAUSES, data))
    assert "Gray" not in str(survfit("Surv(t1, cause) ~ 1", data))
    with pytest.raises(PtmessError, match="type='incidence'"):
        survfit("Surv(t1, d1) ~ arm", data).gray()


def test_trend_takes_numbers_or_a_factor_but_not_text(data):
    by_arm = survfit(CAUSES, data)
    by_dose, by_level = (survfit(f"Surv(t1, cause) ~ {x}", data).gray(trend=True) for x in ("dose", "factor(dose)"))
    assert_allclose(statistic(by_dose), statistic(by_arm.gray(trend={"arm=c": 5, "arm=a": 0, "arm=b": 1})))
    assert_allclose(statistic(by_level), statistic(by_arm.gray(trend=[10, 20, 30])))
    with pytest.raises(PtmessError, match="no order"):
        by_arm.logrank(trend=True)


def test_pairs_use_their_own_rows_and_are_adjusted_per_event(data):
    pairs = survfit(CAUSES, data).gray(pairwise=True, adjust="bonferroni").tidy()
    alone = survfit(CAUSES, data.query("arm != 'b'")).gray()
    assert_allclose(pairs.query("group == 'arm=c' and reference == 'arm=a'")["statistic"], statistic(alone))
    assert_allclose(pairs["p_adjusted"], np.minimum(3 * pairs["p_value"], 1))


def test_pairs_are_adjusted_by_holms_method_as_in_r(data, r):
    for _, pairs in survfit(CAUSES, data).logrank(pairwise=True).tidy().groupby("event"):
        assert_allclose(pairs["p_adjusted"], r(f"p.adjust(c({', '.join(map(str, pairs['p_value']))}), 'holm')"))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"rho": "1"}, "rho must"),
        ({"trend": [1, 2]}, "a number for each"),
        ({"trend": [1, 1, 1]}, "not all equal"),
        ({"trend": True, "pairwise": True}, "one at a time"),
        ({"pairwise": "BH"}, "adjust="),
        ({"pairwise": True, "adjust": "tukey"}, "must be one of"),
        ({"adjust": "BH"}, "pairwise=True"),
    ],
)
def test_bad_options(data, options, message):
    with pytest.raises(ptmess.PtmessError, match=message):
        survfit(CAUSES, data).logrank(**options)
