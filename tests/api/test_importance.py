import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import ptmess
from ptmess import PtmessError

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=2000), "site": rng.choice(list("abcde"), 2000), "year": rng.random(2000)})
    time, end = rng.exponential(np.exp(-data["x"] - (data["site"] == "c"))), rng.exponential(0.2 + 3 * data["year"])
    return data.assign(t=np.minimum(time, end), d=time < end)


@pytest.mark.parametrize("method", ["hybrid", "forest", LinearRegression()])
def test_importance_finds_risk_and_ignores_censoring(trial, method):
    fit = ptmess.fit("Surv(t, d) ~ .", trial[:1400], method=method)
    for table in (fit.importance().tidy(), fit.importance(trial[1400:], repeats=2).tidy()):
        assert table["term"].tolist() == ["x", "site", "year"]
        assert (table["conf_low"] > 0).tolist() == [True, True, False] and table["conf_high"].iloc[2] > 0


def test_importance_shuffles_the_column_behind_all_its_terms(trial):
    fit = ptmess.fit("Surv(t, d) ~ x * site + I(x^2) + I(x * year)", trial)
    trial = trial.assign(x=trial["x"] + 0.05)  # new to the model, by more than rounding
    shuffled = trial.assign(x=trial["x"].to_numpy()[np.random.default_rng([0, 0]).permutation(len(trial))])
    whole, broken = (
        ptmess.concordance("Surv(t, d) ~ 1", trial, fit.predict(x)).tidy()["estimate"] for x in (trial, shuffled)
    )
    table = fit.importance(trial).tidy()
    assert sorted(table["term"]) == ["site", "x", "year"]
    assert_allclose(table["estimate"][0], whole - broken)


def test_partial_dependence_is_the_mean_prediction(cohort):
    fit = ptmess.fit("Surv(t1, d1) + Surv(t2, d2) ~ log(age) + arm + factor(smoker)", cohort)
    risk = fit.partial_dependence("age", values=[50, 70]).tidy().query("value == 70")
    assert_allclose(risk["estimate"], fit.predict(cohort.assign(age=70)).mean())
    incidence = fit.partial_dependence("arm", type="incidence", times=[2, 4]).tidy()
    assert incidence.columns.tolist() == ["event", "time", "value", "estimate"]
    assert_allclose(
        incidence.query("value == 'b'")["estimate"],
        fit.predict(cohort.assign(arm="b"), type="incidence", times=[2, 4]).mean(),
    )
    with pytest.raises(PtmessError, match="Did you mean 'age'"):
        fit.partial_dependence("Age")


def test_risk_groups_are_curves_by_out_of_sample_score(cohort):
    fit = ptmess.fit(ALL, cohort)
    by_hand = ptmess.survfit(ALL[:-1] + "third", cohort.assign(third=pd.qcut(fit.predict()["d1"], 3)), type="incidence")
    groups = fit.risk_groups()
    table = groups.at(2).tidy()[:3]
    assert table["group"].tolist() == ["low", "medium", "high"] and table["estimate"].is_monotonic_increasing
    assert_allclose(table["estimate"], by_hand.at(2).tidy()["estimate"][:3])
    assert_allclose(groups.logrank().tidy()["statistic"][0], by_hand.logrank().tidy()["statistic"][0])
    assert "robust variance" in str(ptmess.fit(ALL, cohort, weights="age").risk_groups())


def test_shuffling_may_make_a_term_impossible(trial):
    fit = ptmess.fit("Surv(t, d) ~ log(a - x) + x", trial.assign(a=trial["x"] + trial["year"]))
    assert (
        fit.importance().tidy()["estimate"].notna().all()
        and fit.partial_dependence("a").tidy()["estimate"].notna().all()
    )


@pytest.mark.parametrize("method", ["hybrid", LinearRegression()])
def test_importance_does_not_depend_on_threads(trial, method):
    wide = trial[:300].join(pd.DataFrame(np.random.default_rng(0).normal(size=(300, 30))).add_prefix("z"))
    one, two = (ptmess.fit("Surv(t, d) ~ .", wide, method=method, n_jobs=n).importance().tidy() for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)
