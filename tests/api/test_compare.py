import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info

import ptmess
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._learners.sampling import draw_folds
from tests.reference.cases import tied_data

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."
EVERY_METHOD = ["hybrid", "forest", "paper", "paper-independent", "cox", "rsf", "ipcw", ("ridge", Ridge())]


@pytest.mark.parametrize("method", ["hybrid", "paper"])
def test_each_fold_equals_a_fit_on_the_other_rows(cohort, method):
    data = cohort.assign(part=np.arange(150) % 3)
    result = ptmess.compare(ALL, data, methods=[method], folds="part", times=[2, 4], n_trees=20)
    tests = [cohort[data["part"] == k] for k in range(3)]
    fits = [ptmess.fit(ALL, cohort.drop(index=test.index), method=method, n_trees=20) for test in tests]
    by_hand = [
        ptmess.concordance(ALL, test, fit.predict(test)).tidy()["estimate"]
        for fit, test in zip(fits, tests, strict=True)
    ]
    assert_allclose(result.folds()["estimate"], np.ravel(by_hand))
    pooled = pd.concat(
        [fit.predict(test, type="incidence", times=[2, 4]) for fit, test in zip(fits, tests, strict=True)]
    )
    brier = ptmess.score(ALL, cohort, pooled).tidy().query("metric == 'brier'")["estimate"].mean()
    assert_allclose(result.tidy()["brier"].iloc[-1], brier)


def test_every_method_finds_the_signal_and_none_finds_one_in_noise(cohort):
    pytest.importorskip("sksurv")
    means = ptmess.compare(ALL, cohort, methods=EVERY_METHOD, n_trees=20, times=3).tidy().query("event == 'mean'")
    assert (means["estimate"] > 0.62).all()
    assert means.loc[means["brier"].isna(), "method"].tolist() == ["rsf", "ipcw"]
    noise = ptmess.datasets.simulate_illness_death(800, beta=np.zeros((3, 3)))
    result = ptmess.compare("Surv(time1, event1) + Surv(time2, event2) ~ .", noise, methods=EVERY_METHOD, n_trees=10)
    assert_allclose(result.tidy().query("event == 'mean'")["estimate"], 0.5, atol=0.04)
    assert "median event time" in str(result)


def test_the_interval_is_the_corrected_resampled_t(cohort):
    result = ptmess.compare(ALL, cohort, methods={"a": Ridge(), "b": "cox"}, reference="b", folds=4, repeats=2)
    c = result.folds().query("event == 'd1'").pivot(index=["repeat", "fold"], columns="method", values="estimate")
    difference = c["a"] - c["b"]
    expected = stats.t.interval(0.95, 7, difference.mean(), difference.std() * np.sqrt(1 / 8 + 1 / 3))
    assert_allclose(result.tidy().loc[0, ["conf_low", "conf_high"]].tolist(), expected)


def test_folds_are_stratified_and_keep_clusters_whole():
    data = tied_data(0, 200).assign(d2=np.arange(200) < 10)
    fold = draw_folds(read_study(ALL, data.drop(columns="id")).cohort, 5, np.random.default_rng(0)).fold
    assert np.bincount(fold[:10]).tolist() == [2] * 5 and np.bincount(fold).tolist() == [40] * 5
    fold = draw_folds(read_study(f"{ALL} + cluster(id)", data).cohort, 5, np.random.default_rng(0)).fold
    assert pd.Series(fold).groupby(data["id"]).nunique().max() == 1


def test_a_level_seen_in_one_fold_only_is_no_error(cohort):
    cohort.loc[0, "arm"] = "rare"
    assert ptmess.compare(ALL, cohort).tidy()["estimate"].notna().all()


class OneThreadOnly(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        self.ridge_ = Ridge().fit(x, y)
        return self

    def predict(self, x):
        return self.ridge_.predict(x)


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_gives_identical_results(cohort):
    from dask.distributed import Client, get_task_stream

    options = {"methods": ["hybrid", "cox", "ipcw"], "times": [3], "n_trees": 10}
    here = ptmess.compare(ALL, cohort, **options).tidy()
    environment = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=environment)
    with cluster, joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        there = ptmess.compare(ALL, cohort, **options).tidy()
        ptmess.compare(ALL, cohort, methods=[OneThreadOnly()])
    assert tasks.data
    pd.testing.assert_frame_equal(here.drop(columns="fit_time"), there.drop(columns="fit_time"), check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["xgboost"]}, "one of"),
        ({"methods": [Ridge(), Ridge(2)]}, "Two methods"),
        ({"methods": []}, "empty"),
        ({"reference": "rsf"}, "reference"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 500}, "only 150"),
        ({"folds": np.zeros(150)}, "two or more"),
    ],
)
def test_bad_options(cohort, options, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.compare(ALL, cohort, **options)


def test_an_event_known_in_one_fold_only(cohort):
    data = cohort.assign(d1=cohort["d1"].mask(cohort["smoker"] == 1))
    with pytest.raises(PtmessError, match="known in one fold only"):
        ptmess.compare(ALL, data, folds="smoker")


def test_a_tiny_centre_hardly_moves_the_mean(cohort):
    data = cohort.assign(centre=["tiny"] * 3 + ["a", "b", "c"] * 49)
    result = ptmess.compare("Surv(t2, d2) ~ age", data, methods=["cox"], folds="centre", progress=False)
    per_fold = result.folds().set_index("fold")["estimate"]
    assert result.tidy()["estimate"][0] == pytest.approx(np.average(per_fold, weights=[49, 49, 49, 3]))
    assert abs(result.tidy()["estimate"][0] - per_fold.drop("tiny").mean()) < 0.015
