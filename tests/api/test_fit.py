import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge
from ptmess import PtmessError, _workers
from tests.benchmarks.honesty import reported_against_fresh, shift_by_nuisance

LEFT = "Surv(t1, d1) + Surv(t2, d2)"
ALL = f"{LEFT} ~ ."
METHODS = ["hybrid", "forest", "paper"]


def test_summary_matches_the_other_functions(cohort):
    fit = ptmess.fit(ALL, cohort)
    table = fit.tidy()
    assert table["n_event"].tolist() == [cohort["d1"].sum(), cohort["d2"].sum()]
    assert_allclose(
        table[["concordance", "std_error"]],
        ptmess.concordance(ALL, cohort, fit.predict()).tidy()[["estimate", "std_error"]],
    )
    assert_allclose(table["median"], ptmess.survfit(f"{LEFT} ~ 1", cohort).median().tidy()["estimate"])
    reverse = ptmess.survfit("Surv(t1, 1 - d1) + Surv(t2, 1 - d2) ~ 1", cohort)
    assert_allclose(table["median_follow_up"], reverse.median().tidy()["estimate"])
    assert_allclose(table.filter(like="weight_").sum(axis=1), 1)
    assert len(str(fit).splitlines()) <= 5 and "weight_joint_forest" in fit.summary().tidy()


@pytest.mark.parametrize("method", METHODS)
def test_predict_keeps_the_index_and_ranks_risk(cohort, method):
    fit = ptmess.fit(ALL, cohort, method=method, n_trees=30)
    new = pd.DataFrame({"smoker": 0, "nodes": 3, "arm": "a", "age": [45, 75]}, index=["young", "old"])
    risk = fit.predict(new)
    assert risk.columns.tolist() == ["d1", "d2"] and (risk.loc["old"] > risk.loc["young"]).all()
    assert_frame_equal(fit.predict(new[1:]), risk[1:], check_exact=True)
    assert fit.predict(new[:0]).shape == (0, 2)


@pytest.mark.parametrize("method", METHODS)
def test_only_random_state_changes_the_result(method):
    data = ptmess.datasets.load_rotterdam()[::3]
    formula = "Surv(rtime, recur) + Surv(dtime, death) ~ ."
    one, three, other = (
        ptmess.fit(formula, data, method=method, n_trees=30, **x)
        for x in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    )
    assert_frame_equal(one.predict(), three.predict(), check_exact=True)
    assert_frame_equal(one.predict(data), three.predict(data), check_exact=True)
    assert not one.predict().equals(other.predict())


@settings(max_examples=12)
@given(st.sampled_from(METHODS), st.floats(1e-3, 1e3), st.permutations(range(8)))
def test_time_unit_column_order_and_names_change_nothing(cohort, method, unit, order):
    other = cohort.assign(t1=cohort["t1"] * unit, t2=cohort["t2"] * unit, arm=cohort["arm"].replace("a", "z"))
    other = other.iloc[:, order].rename(columns={"age": "years"})
    first, second = (ptmess.fit(ALL, x, method=method, n_trees=20).predict(x) for x in (cohort, other))
    assert_allclose(first, second, atol=1e-6)


def test_scores_recover_log_hazard_ratios():
    rng = np.random.default_rng(0)
    x, site, hidden = rng.normal(size=6000), rng.integers(300, size=6000), rng.random(6000) < 0.2
    truth = 0.6 * x + rng.normal(0, 0.6, 300)[site] + hidden
    time = rng.exponential(np.exp(-truth))
    data = pd.DataFrame(
        {"t": np.minimum(time, 2), "d": time < 2, "x": x, "site": site, "z": np.where(hidden, np.nan, 1)}
    )
    score = ptmess.fit("Surv(t, d) ~ x + z + factor(site)", data).predict(data)["d"]
    assert np.corrcoef(score, truth)[0, 1] > 0.95
    assert_allclose(np.polyfit(score, truth, 1)[0], 1, atol=0.12)


def test_interactions_are_found():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 6))).add_prefix("x")
    data["t"] = rng.exponential(np.exp(-data["x0"] * data["x1"]))
    assert ptmess.fit("Surv(t) ~ .", data).tidy()["concordance"].item() > 0.65


@pytest.mark.parametrize("method", ["hybrid", "forest"])
def test_noise_scores_one_half(method):
    assert_allclose(reported_against_fresh(method, 200, 40, signal=0, levels=100)["reported"], 0.5, atol=0.015)


@pytest.mark.parametrize("nuisance", ["censoring", "missing", "entry"])
def test_a_covariate_of_follow_up_alone_carries_no_risk(nuisance):
    shift = shift_by_nuisance("hybrid", nuisance, repeats=4)
    assert max(abs(shift["low risk"]), abs(shift["high risk"])) < 0.04 * shift["high - low"]


def test_built_in_learners_take_the_papers_encoding(cohort):
    assert ptmess.fit(ALL, cohort, encoding="paper").tidy()["concordance"].min() > 0.65


def test_scrdata_with_cluster_as_a_factor(semicomprisks):
    data = r_bridge.load_dataset("scrData", package="SemiCompRisks")
    fit = ptmess.fit("Surv(time1, event1) + Surv(time2, event2) ~ x1 + x2 + x3 + factor(cluster)", data)
    assert fit.tidy()["concordance"].mean() >= 0.82


@pytest.mark.parametrize(
    "options", [{"n_trees": 0}, {"n_trees": 2.5}, {"encoding": "km"}, {"n_jobs": 0}, {"random_state": "a"}]
)
def test_bad_options(cohort, options):
    with pytest.raises(PtmessError, match=next(iter(options))):
        ptmess.fit(ALL, cohort, **options)


def test_only_long_fits_show_progress(cohort, capsys, monkeypatch):
    ptmess.fit(ALL, cohort, progress=False)
    capsys.readouterr()
    monkeypatch.setattr(_workers, "_QUIET_SECONDS", 1e9)
    ptmess.fit(ALL, cohort)
    monkeypatch.setattr(_workers, "_QUIET_SECONDS", 0)
    ptmess.fit(ALL, cohort, progress=False)
    assert capsys.readouterr().err == ""
    ptmess.fit(ALL, cohort)
    assert "%|" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit(cohort):
    ptmess.fit(ALL, cohort)
    code = f"""if True:
        import ptmess, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        data = ptmess.datasets.simulate_synthetic(50_000)
        print(flush=True)
        ptmess.fit({ALL!r}, data, n_trees=100_000)
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("method", ["hybrid", "forest"])
@pytest.mark.parametrize("noise", [0.2, 0.05, 0])
def test_a_very_strong_signal(method, noise):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=2000), "z": rng.normal(size=2000)})
    data["t"] = np.exp(-data["x"] + noise * rng.normal(size=2000))
    best = ptmess.concordance("Surv(t) ~ 1", data, "x").tidy()["estimate"].item()
    fit = ptmess.fit("Surv(t) ~ x + z", data, method=method)
    assert fit.tidy()["concordance"].item() > best - 0.025
    assert fit.evaluate(data, times=1).tidy().query("metric == 'brier'")["estimate"].item() < 0.02 + noise / 4
