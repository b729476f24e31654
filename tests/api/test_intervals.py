import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._inference.half_samples import Range, draw_halves, half_sample_limits, unlearned_variance
from tests.benchmarks.patient_intervals import coverage_and_width

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ age + arm"
TYPES = ["incidence", "survival", "rmst", "state", "state-time"]
LIMITS = ["conf_low", "conf_high"]


def fitted(formula, data, **options):
    return ptmess.fit(formula, data, **{"method": "forest", "n_trees": 10} | options).with_intervals()


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def fit(cohort, made):
    """Made once, as every test's cohort is the same."""
    if not made:
        made["fit"] = fitted(BOTH, cohort, method="hybrid")
    return made["fit"]


def assert_ordered(table):
    assert table[LIMITS].isna().eq(table["estimate"].isna(), axis=0).all(axis=None)
    table = table.dropna()
    assert len(table) and table["estimate"].between(table["conf_low"], table["conf_high"]).all()


def test_limits_by_hand():
    # The halves have 1.5 times the cumulative hazard, and two thirds of it: the limits have 1.5 squared.
    survival, falling = np.array([0.8]), Range(np.ones(1), np.zeros(1))
    limits = half_sample_limits(survival, [survival**1.5, survival ** (1 / 1.5)], 10**9, falling)
    assert_allclose(np.ravel(limits), [0.8**2.25, 0.8 ** (1 / 2.25)])
    # A spread of 3 and a gap of 4 make 5. Five clusters widen that by Student's 2.776 over 1.960.
    limits = half_sample_limits(np.zeros(1), [np.array([1.0]), np.array([7.0])], 5, None)
    assert_allclose(np.ravel(limits), [-14.166, 14.166], atol=1e-3)


def test_the_allowance_for_the_unlearned_by_hand():
    # For the first event the noise is 2 and the signal 4. On the second the halves agree.
    log_risk = np.array([[[-3, 1], [-2, 2]], [[-1, 3], [-2, 2]]], float)
    assert_allclose(unlearned_variance(log_risk), [25 * 2 * 2 / 6, 0])


def test_halves_are_complementary_and_keep_clusters_whole(cohort):
    study = read_study("Surv(t1, d1) ~ cluster(site)", cohort.assign(site=cohort.index % 10))
    halves = draw_halves(study.cohort, [np.ones(len(cohort), bool)], 10, np.random.default_rng(0))
    assert len(halves) == 20 and all((a != b).all() for a, b in zip(halves[::2], halves[1::2], strict=True))
    for half in halves:
        assert sorted(pd.Series(half).groupby(study.cohort.cluster).mean()) == [0] * 5 + [1] * 5


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("start", [{}, {"landmark": 1}, {"landmark": 1, "history": {"d1": 0.5}}])
def test_every_curve_has_limits_and_bands(fit, cohort, kind, start):
    curves = fit.curves(cohort[:4], type=kind, **start)
    table = curves.tidy()
    assert_ordered(table)
    most = table["time"] - start.get("landmark", 0) if kind in ("rmst", "state-time") else 1
    assert not (table["conf_low"] < 0).any() and not (table["conf_high"] > most + 1e-9).any()
    assert (table["conf_high"] - table["conf_low"]).max() > 0.05
    if not start:
        assert all(len(axes.collections) == 4 for axes in np.ravel(curves.plot()))


def test_types_agree_and_the_past_is_certain(fit, cohort):
    dead, alive, free = (fit.curves(cohort[:3], type=x, times=3).tidy() for x in ("incidence", "survival", "state"))
    assert_allclose(dead.query("event == 'd2'")[LIMITS], 1 - alive.query("event == 'd2'")[LIMITS[::-1]])
    assert_allclose(free.query("state == 'event-free'")[LIMITS], alive.query("event == 'd1'")[LIMITS])
    after = fit.curves(cohort[:3], times=3, landmark=1, history={"d1": 0.5}).tidy()
    assert (after.query("event == 'd1'")[LIMITS] == 1).all(axis=None)
    assert (fit.curves(cohort[:3], times=0).tidy()[LIMITS] == 0).all(axis=None)


def test_the_first_fit_and_its_estimates_are_unchanged(cohort):
    plain = ptmess.fit(BOTH, cohort, method=Ridge())
    table = plain.with_intervals().curves(cohort[:3]).tidy()
    pd.testing.assert_frame_equal(table.drop(columns=LIMITS), plain.curves(cohort[:3]).tidy())


@pytest.mark.parametrize("options", [{}, {"type": "rmst", "times": [2, 4]}, {"type": "state", "times": 3}])
@pytest.mark.parametrize("name", ["age", "arm"])
def test_partial_dependence(fit, cohort, name, options):
    result = fit.partial_dependence(name, values=cohort[name].dropna().unique()[:2], **options)
    assert_ordered(result.tidy())
    assert all(axes.collections for axes in np.ravel(result.plot()))


def test_partial_dependence_of_one_row_lies_within_its_curve(fit, cohort):
    one, options = cohort[:1].assign(age=60), {"type": "rmst", "times": [2, 4]}
    table = fit.partial_dependence("age", one, values=[60, 70], **options).tidy().query("value == 60")
    curve = fit.curves(one, **options).tidy()
    assert_allclose(table["estimate"], curve["estimate"])
    assert (np.diff(table[LIMITS]) > 0).all()
    assert ((table[LIMITS].to_numpy() - curve[LIMITS].to_numpy()) * [1, -1] > 0).all()


def test_saving_keeps_the_limits(fit, cohort, tmp_path):
    fit.save(tmp_path / "model")
    loaded = ptmess.load(tmp_path / "model")
    for call in (lambda x: x.curves(cohort[:3], landmark=1), lambda x: x.partial_dependence("arm", cohort)):
        pd.testing.assert_frame_equal(call(loaded).tidy(), call(fit).tidy(), check_exact=True)
    ptmess.fit(BOTH, cohort, method="forest", n_trees=2).save(tmp_path / "model")
    with pytest.raises(PtmessError, match="need the training rows"):
        ptmess.load(tmp_path / "model").with_intervals()


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_and_another_row_order_give_identical_limits(fit, cohort):
    from dask.distributed import Client, get_task_stream

    plain = ptmess.fit(BOTH, cohort[::-1], n_trees=10)
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        there = plain.with_intervals()
    assert tasks.data
    pd.testing.assert_frame_equal(there.curves(cohort[:3]).tidy(), fit.curves(cohort[:3]).tidy(), check_exact=True)


@pytest.mark.parametrize(("right", "method"), [("1", "hybrid"), ("age", "hybrid"), ("age", Ridge())])
def test_halves_that_lack_an_event_or_end_early(cohort, right, method):
    data = cohort.assign(d1=(cohort["t1"] == cohort["t1"].min()).astype(int))
    data.loc[data["t2"].idxmax(), ["t1", "t2", "d2"]] = [50, 50, 0]
    fit = fitted(f"Surv(t1, d1) + Surv(t2, d2) ~ {right}", data, method=method, terminal=["d2"])
    table = fit.curves(data[:2], times=[3, 49, 51]).tidy()
    assert_ordered(table)
    assert table["conf_low"].isna().tolist() == [False, False, True] * 4
    lone = table.query("event == 'd1' and time == 3")
    assert (lone["conf_high"] / lone["estimate"]).gt(4).all()


def test_without_covariates_the_limits_are_near_greenwoods(colon):
    ours = fitted("Surv(dtime, death) ~ 1", colon).curves(colon[:1], type="survival", times=[730, 1826, 2500]).tidy()
    theirs = ptmess.survfit("Surv(dtime, death) ~ 1", colon).at([730, 1826, 2500]).tidy()
    # Ten pairs estimate a standard error to within about a quarter.
    assert_allclose(np.diff(ours[LIMITS]), np.diff(theirs[LIMITS]), rtol=0.5)


def test_copies_in_a_cluster_add_no_precision(cohort):
    copies = pd.concat([cohort.assign(id=cohort.index)] * 9, ignore_index=True)
    once, nine = (
        np.diff(fitted(formula, data).curves(cohort[:1], times=[1, 2, 3, 4]).tidy()[LIMITS]).mean()
        for formula, data in (("Surv(t2, d2) ~ 1", cohort), ("Surv(t2, d2) ~ cluster(id)", copies))
    )
    assert 0.6 < nine / once < 1.6


def test_too_few_clusters(cohort):
    with pytest.raises(PtmessError, match="at least four rows or clusters"):
        fitted(BOTH + " + cluster(site)", cohort.assign(site=cohort.index % 3))


def test_the_true_risk_is_covered():
    covered, width = coverage_and_width("linear", 300, np.random.default_rng(1))
    assert covered > 0.85 and width < 0.5


def test_a_recalibrated_fit_has_no_stale_limits(fit, cohort, tmp_path):
    moved = fit.recalibrate(cohort.assign(t1=cohort["t1"] / 2, t2=cohort["t2"] / 2))
    moved.save(tmp_path / "model")
    for each in (moved, ptmess.load(tmp_path / "model")):
        assert "conf_low" not in each.curves(cohort[:1]).tidy()
        assert "conf_low" not in each.partial_dependence("arm", cohort).tidy()
        with pytest.raises(PtmessError, match="recalibrated"):
            each.with_intervals()


def test_a_cox_model_has_limits_near_those_of_r(r, colon):
    fit = fitted("Surv(dtime, death) ~ age + sex + obstruct", colon, method="cox")
    ours = fit.curves(colon[:30], type="survival", times=1826).tidy()
    widths = r("""function(data) {
      model <- survival::coxph(survival::Surv(dtime, death) ~ age + sex + obstruct, data)
      curves <- summary(survival::survfit(model, data[1:30, ], conf.type = "log-log"), times = 1826)
      as.vector(curves$upper - curves$lower)
    }""")(r_bridge.to_r(colon))
    assert_allclose(np.diff(ours[LIMITS]).mean(), np.mean(widths), rtol=0.3)


def test_the_chosen_halves_differ_as_much_as_all_do(colon):
    cohort = read_study("Surv(dtime, death) ~ 1", colon).cohort
    arms = [(colon["rx"] == arm).to_numpy() for arm in colon["rx"].unique()]
    sets = cohort.events["death"].risk_sets
    residuals = np.transpose(arms) * (sets.status - sets.over_follow_up(sets.hazard))[:, None]
    for seed in range(5):
        halves = np.array(draw_halves(cohort, arms, 10, np.random.default_rng(seed)), float)
        gaps = (halves[::2] - halves[1::2]) @ residuals
        assert_allclose(np.mean(gaps**2, axis=0), len(colon) * residuals.var(axis=0), rtol=0.1)


def test_the_limits_of_partial_dependence_hardly_move_with_the_seed(colon):
    formula = "Surv(rtime, recur) + Surv(dtime, death) ~ ."
    fits = (ptmess.fit(formula, colon, random_state=seed).with_intervals() for seed in (0, 2))
    one, other = (x.partial_dependence("rx", type="incidence", times=1826).tidy()[LIMITS] for x in fits)
    assert_allclose(one, other, atol=0.015)
    # An arm's own Aalen-Johansen limits are 0.11 apart.
    assert_allclose(np.diff(one), 0.11, rtol=0.35)
