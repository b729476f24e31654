"""Adjusted risks under each level of a treatment."""

import numpy as np
import pandas as pd
import pytest

import ptmess
from tests.treated_cohorts import FORMULA, HORIZON, simulate, true_risks

COLON = "Surv(rtime, recur) + Surv(dtime, death) ~ "


def fit(data, formula=FORMULA, **options):
    return ptmess.fit(formula, data, progress=False, **options)


@pytest.fixture(scope="module")
def trial(colon):
    return fit(colon, COLON + ".")


@pytest.mark.parametrize("lost_by_covariates", [False, True])
def test_confounding_is_removed(lost_by_covariates):
    data = simulate(20_000, 0, lost_by_covariates)
    table = fit(data).standardize("arm", times=HORIZON).tidy()
    assert list(table) == ["event", "group", "time", "estimate", "std_error", "conf_low", "conf_high"]
    assert (np.abs(table.estimate - true_risks().ravel()) < 3 * table.std_error).all()
    assert table.std_error.max() < 0.008


def test_a_wrong_outcome_model_is_made_up_for():
    adjusted = fit(simulate(20_000, 1), method="cox").standardize("arm", times=HORIZON).tidy()
    np.testing.assert_allclose(adjusted.estimate, true_risks().ravel(), atol=0.015)


def test_without_other_covariates_it_is_each_groups_own_curve(colon):
    ours = fit(colon, COLON + "rx").standardize("rx", times=[365, 1826], censoring="marginal").tidy()
    curves = ptmess.survfit(COLON + "rx", colon, type="incidence").at([365, 1826]).tidy()
    np.testing.assert_allclose(ours.estimate, curves.estimate, atol=0.002)
    np.testing.assert_allclose(ours.std_error, curves.std_error, rtol=0.03)


def test_a_trials_effect_is_not_shrunk(trial, colon):
    ours = trial.standardize("rx", times=1826).contrast().tidy()
    plain = ptmess.survfit(COLON + "rx", colon, type="incidence").contrast(at=1826).tidy()
    assert list(ours) == list(plain)
    assert (np.abs(ours.estimate - plain.estimate) < plain.std_error / 2).all()
    assert "standardize()" in str(trial.partial_dependence("rx"))


def test_it_agrees_with_ate(trial, r):

    theirs = r("""local({
        d <- na.omit(subset(survival::colon, etype == 2))
        m <- survival::coxph(survival::Surv(time, status) ~ rx + sex + age + obstruct + nodes + extent, d, x = TRUE)
        riskRegression::ate(m, treatment = "rx", data = d, times = 1826, verbose = FALSE)$meanRisk$estimate
    })""")
    ours = trial.standardize("rx", times=1826).tidy().query("event == 'death'")
    assert (np.abs(ours.estimate - np.array(theirs)) < ours.std_error).all()


def test_the_training_rows_count_alike_when_given_and_a_loaded_model_takes_data(trial, colon, tmp_path):
    own = trial.standardize("rx", times=1826).tidy()
    pd.testing.assert_frame_equal(trial.standardize("rx", colon[::-1], times=1826).tidy(), own, atol=1e-6)
    trial.save(tmp_path / "colon.ptmess")
    with pytest.raises(ptmess.PtmessError, match="no training rows"):
        ptmess.load(tmp_path / "colon.ptmess").standardize("rx", times=1826)


def test_clusters_of_copies_add_no_precision():
    data, new = simulate(600, 0), simulate(600, 1).assign(family=range(600))
    model = fit(data.assign(family=range(600)), FORMULA + " + cluster(family)")
    once, twice = (model.standardize("arm", x, times=HORIZON).tidy() for x in (new, pd.concat([new, new])))
    np.testing.assert_allclose(twice.std_error, once.std_error, rtol=0.05)


def test_sampling_weights_restore_the_population():
    data = simulate(30_000, 2)
    chance = np.where(data.x2 > 0, 1, 0.25)
    sample = data.assign(w=1 / chance)[np.random.default_rng(0).random(len(data)) < chance]
    table = fit(sample, weights="w").standardize("arm", times=HORIZON).tidy()
    assert (np.abs(table.estimate - true_risks().ravel()) < 3 * table.std_error).all()


@pytest.mark.parametrize("never", ["x2 > 1.2", "x3 == 1", "x4 + x5 > 0.3"])
def test_groups_that_do_not_overlap_are_refused(never):
    data = simulate(800, 0)
    data.loc[data.eval(never), "arm"] = "control"
    with pytest.raises(ptmess.PtmessError, match="do not overlap"):
        fit(data).standardize("arm", times=HORIZON)


@pytest.mark.parametrize(("name", "cause"), [("age", "2 to 10 levels"), ("arm", "uses no column")])
def test_what_is_no_treatment_is_refused(trial, name, cause):
    with pytest.raises(ptmess.PtmessError, match=cause):
        trial.standardize(name, times=1826)


def test_after_follow_up_there_is_no_risk(trial):
    result = trial.standardize("rx", times=[1826, 9000])
    assert result.tidy().query("time == 9000").estimate.isna().all()
    assert result.tidy().query("time == 1826").estimate.notna().all()
    assert "NA after" in str(result)
