"""recalibrate(), the median time, and what a fit without signal says."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from tests.benchmarks.probabilities import FORMULA, TIMES, covariates
from tests.benchmarks.states import course, true_states


@pytest.fixture(scope="module")
def fit():
    return ptmess.fit(FORMULA, course(6000, 0.5, np.random.default_rng(0)))


def error(model, new, truth, times=TIMES):
    return np.abs(model.predict(new, type="state", times=times).to_numpy().reshape(truth.shape) - truth).mean()


def test_a_new_cohorts_baselines_are_learned_and_saved(fit, tmp_path):
    rng = np.random.default_rng(1)
    faster, new = course(4000, 0.5, rng), covariates(1000, rng)
    faster[["t1", "t2"]] /= 2
    truth, updated = true_states(new, 0.5, 2 * TIMES[:3]), fit.recalibrate(faster)
    assert error(updated, new, truth, TIMES[:3]) < 0.02 < 0.05 < error(fit, new, truth, TIMES[:3])
    assert updated.predict(new).equals(fit.predict(new)) and "4,000" in str(updated.summary())
    updated.save(tmp_path / "model")
    options = {"type": "state", "times": 20, "landmark": 5, "history": {"d1": 2}}
    assert ptmess.load(tmp_path / "model").predict(new, **options).equals(updated.predict(new, **options))


def test_slopes_mend_effects_that_are_too_strong(fit):
    rng = np.random.default_rng(2)
    cohort, new = course(5000, 0.5, rng), covariates(1000, rng)
    truth = true_states(new, 0.5, TIMES)
    # Measured on a scale that is 60% too wide, the numbers seem to matter more than they do.
    cohort, new = (x.assign(a=1.6 * x["a"], c=1.6 * x["c"]) for x in (cohort, new))
    assert error(fit.recalibrate(cohort, slopes=True), new, truth) < 0.6 * error(fit.recalibrate(cohort), new, truth)


def test_weights_and_follow_up_of_the_new_cohort_count(fit):
    rng = np.random.default_rng(3)
    cohort, new = course(8000, 0.5, rng), covariates(1000, rng)
    for time, status in (("t1", "d1"), ("t2", "d2")):
        cohort[status], cohort[time] = cohort[status] * (cohort[time] <= 30), cohort[time].clip(upper=30)
    sample = cohort[(cohort["d2"] == 1) | (rng.random(len(cohort)) < 0.25)]
    updated = fit.recalibrate(sample, weights=np.where(sample["d2"], 1, 4))
    assert error(updated, new, true_states(new, 0.5, TIMES[:3]), TIMES[:3]) < 0.02
    assert updated.predict(new, type="incidence", times=31).isna().all().all()


def test_without_covariates_it_is_a_fit_to_the_new_cohort(colon):
    formula, half = "Surv(rtime, recur) + Surv(dtime, death) ~ 1", colon[::2]
    fits = ptmess.fit(formula, colon).recalibrate(half), ptmess.fit(formula, half)
    assert_allclose(*(x.predict(half[:1], type="state", times=[400, 2000]) for x in fits))


def test_every_outcome_is_needed(fit):
    with pytest.raises(PtmessError, match="do not record 'd1'"):
        fit.recalibrate(course(300, 1, np.random.default_rng(0)).drop(columns=["t1", "d1"]))


@pytest.mark.parametrize("options", [{}, {"landmark": 7.5, "history": {}}])
def test_the_median_is_where_survival_is_a_half(fit, options):
    new = covariates(6, np.random.default_rng(0))
    for row, medians in fit.predict(new, type="median", **options).iterrows():
        survival = fit.predict(new.loc[[row]], type="survival", times=medians, **options).to_numpy().reshape(2, 2)
        assert_allclose(np.diag(survival), 0.5, atol=1e-7)


def test_no_median_for_an_event_that_has_happened(fit):
    medians = fit.predict(covariates(3, np.random.default_rng(0)), type="median", landmark=5, history={"d1": 2})
    assert medians["d1"].isna().all() and (medians["d2"] > 5).all()


@pytest.mark.parametrize(("status", "median"), [([1, 1, 1, 1], 3), ([0, 1, 1, 0], 4), ([1, 0, 0, 0], np.nan)])
def test_without_covariates_the_median_is_rs(status, median):
    data = pd.DataFrame({"t": [1, 2, 4, 8], "d": status})
    assert_allclose(ptmess.fit("Surv(t, d) ~ 1", data).predict(data, type="median"), median)


def test_a_fit_without_signal_says_so(fit):
    n_flat = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        data = covariates(2000, rng).assign(t=rng.exponential(size=2000))
        noise = ptmess.fit("Surv(t) ~ .", data, n_trees=20, method="forest" if seed % 2 else "paper")
        is_flat = np.ptp(noise.predict(data, type="incidence", times=1)) == 0
        assert ("everyone gets the same" in str(noise)) == is_flat
        n_flat += is_flat
    assert n_flat and "signal" not in str(fit.summary())


@pytest.mark.parametrize("slopes", [False, True])
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_cox_model_recalibrated_to_a_twin_of_its_data_is_unchanged(colon, slopes, weights):
    data = colon.assign(w=1 + colon.index % 3)
    cox = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes + rx", data, method="cox", weights=weights)
    # Under other covariates the rows are new to the model, and the baseline takes up the shift.
    twin = data.assign(age=data["age"] + 1)
    before = cox.predict(data, type="state", times=[365, 1826])
    after = cox.recalibrate(twin, slopes=slopes).predict(twin, type="state", times=[365, 1826])
    assert_allclose(after, before, atol=2e-3 if slopes else 1e-6)


@pytest.mark.filterwarnings("ignore:Rows in which age is far outside")
def test_a_cox_models_slope_undoes_a_wider_scale(colon):
    cox = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes", colon.dropna(), method="cox")
    wide = colon.dropna().assign(age=2 * colon["age"], nodes=2 * colon["nodes"])
    options = {"type": "state", "times": 1826}
    expected = cox.predict(colon.dropna(), **options)
    assert_allclose(cox.recalibrate(wide, slopes=True).predict(wide, **options), expected, atol=2e-3)


def test_a_cohort_in_another_unit_of_time_is_refused(fit):
    cohort = course(500, 0.5, np.random.default_rng(0))
    cohort[["t1", "t2"]] /= 365
    with pytest.raises(PtmessError, match="another unit"):
        fit.recalibrate(cohort)


def test_partial_dependence_gives_the_median_of_the_mean_curve(cohort):
    fit = ptmess.fit("Surv(t1, d1) + Surv(t2, d2) ~ age + arm", cohort, method="cox").with_intervals()
    table = fit.partial_dependence("age", type="median", values=[20, 65]).tidy()
    assert table.query("value == 20")["estimate"].isna().all()
    for _, row in table.query("value == 65").iterrows():
        for column in ("estimate", "conf_low", "conf_high"):
            # A Cox model's curves are steps.
            times = [row[column] - 1e-4, row[column]]
            curve = fit.partial_dependence("age", type="survival", times=times, values=65).tidy()
            before, at = curve.set_index("event").loc[row["event"], column]
            assert before > 0.5 >= at


def test_one_event_borrows_from_no_others(cohort):
    assert "other_events" not in str(ptmess.fit("Surv(t2, d2) ~ age + arm", cohort, n_trees=5).summary())
