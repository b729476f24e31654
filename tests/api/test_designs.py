"""Weights, clusters and delayed entry. test_against_r.py checks their curves and concordance against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import ptmess
from ptmess import PtmessError
from tests.everything import every_table

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."


@pytest.mark.parametrize("method", ["hybrid", "paper", Ridge()])
def test_the_scale_of_weights_and_rows_of_weight_zero_change_nothing(cohort, method):
    weight = np.random.default_rng(0).integers(0, 4, len(cohort))
    cohort.loc[weight == 0, "arm"] = "only at weight 0"
    whole = every_table(cohort.assign(w=weight * 1000.1), method=method, weights="w")
    for name, table in every_table(cohort.assign(w=weight)[weight > 0], method=method, weights="w").items():
        pd.testing.assert_frame_equal(whole[name], table, atol=1e-6, obj=name)


def test_weights_decide_what_is_learned():
    rng = np.random.default_rng(0)
    x, sign = rng.normal(size=2000), rng.choice([-1, 1], 2000)
    data = pd.DataFrame({"x": x, "t": rng.exponential(np.exp(-sign * x))})
    for direction in (1, -1):
        fit = ptmess.fit("Surv(t) ~ x", data, weights=np.where(sign == direction, 20, 1))
        assert np.corrcoef(fit.predict(data)["t"], direction * x)[0, 1] > 0.9


@pytest.mark.parametrize("method", ["hybrid", "forest", "paper", KNeighborsRegressor(2)])
def test_duplicated_subjects_in_clusters_gain_nothing(colon, method):
    formula, options = "Surv(rtime, recur) + Surv(dtime, death) ~ .", {"method": method, "n_trees": 60}
    once = ptmess.fit(formula, colon, **options).tidy()
    twice = ptmess.fit(f"{formula} + cluster(id)", pd.concat([colon, colon]).reset_index(names="id"), **options).tidy()
    assert twice["concordance"].mean() < once["concordance"].mean() + 0.01
    assert_allclose(twice["std_error"], once["std_error"], rtol=0.15)


def test_clusters_make_scores_robust(cohort):
    incidence = ptmess.fit(ALL, cohort).predict(type="incidence", times=[3])
    twice = pd.concat([cohort, cohort]).reset_index(names="id")
    doubled = ptmess.score(f"{ALL} + cluster(id)", twice, pd.concat([incidence, incidence], ignore_index=True))
    pd.testing.assert_frame_equal(doubled.tidy(), ptmess.score(ALL, cohort, incidence).tidy())


def test_entry_at_zero_changes_nothing(cohort, clean_tables):
    delayed = every_table(cohort.assign(e=0), left="Surv(e, t1, d1) + Surv(e, t2, d2)")
    for name, table in clean_tables.items():
        if name != "encode":
            pd.testing.assert_frame_equal(delayed[name], table, atol=1e-6, obj=name)


def test_age_can_be_the_time_scale_and_a_covariate():
    formula = "Surv(age, age + futime / 12, death) ~ age + sex + hgb"
    assert (
        ptmess.compare(formula, ptmess.datasets.load_mgus2(), methods=["hybrid", "cox", "ipcw"], n_trees=20).tidy()[
            "estimate"
        ][0]
        > 0.55
    )


@pytest.mark.parametrize("right", ["age", "age + cluster(id)"])
def test_several_intervals_per_subject_are_refused(cohort, right):
    halves = pd.concat([cohort.assign(e=0, t1=cohort["t1"] / 2, d1=0), cohort.assign(e=cohort["t1"] / 2)])
    with pytest.raises(PtmessError, match="Several intervals per subject are not supported"):
        ptmess.fit(f"Surv(e, t1, d1) ~ {right}", halves.sort_index(kind="stable").reset_index(names="id"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: ptmess.fit("Surv(t2, t1, d1) ~ age", d), "not after the entry"),
        (lambda d: ptmess.fit(ALL, d, weights=-d["age"]), "negative"),
        (lambda d: ptmess.fit(ALL, d, weights=d["age"].mask(d.index == 3)), "row 3"),
        (lambda d: ptmess.fit(ALL, d, weights="age", method=KNeighborsRegressor()), "sample_weight"),
        (lambda d: ptmess.fit(f"{ALL} + cluster(id)", d.assign(id=d["arm"].mask(d.index == 3))), "missing in row 3"),
        (lambda d: ptmess.compare(f"{ALL} + cluster(arm)", d, folds="smoker"), "split a cluster"),
        (lambda d: ptmess.compare("Surv(e, t1, d1) ~ age", d.assign(e=0), methods="rsf"), "scikit-survival"),
        (lambda d: ptmess.concordance("Surv(e, t1, d1) ~ 1", d.assign(e=0), "age", method="uno"), "not supported"),
    ],
)
def test_errors(cohort, call, message):
    with pytest.raises(PtmessError, match=message):
        call(cohort)


@pytest.mark.parametrize("method", ["hybrid", Ridge()])
def test_short_follow_up_on_a_long_time_scale_keeps_its_events(method):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.uniform(40, 80, 1000), "x": rng.normal(size=1000), "z": rng.normal(size=1000)})
    data["end"] = data["age"] + rng.exponential(np.exp(-data["x"]))
    fit = ptmess.fit("Surv(age, end, end > 0) ~ x + z", data, method=method)
    assert np.corrcoef(fit.predict(data).iloc[:, 0], data["x"])[0, 1] > 0.97


def test_split_follow_up_is_refused_in_any_row_order(r):
    import r_bridge

    heart = r_bridge.load_dataset("heart").sample(frac=1, random_state=0)
    with pytest.raises(PtmessError, match="Several intervals"):
        ptmess.fit("Surv(start, stop, event) ~ age", heart)
