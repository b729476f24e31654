"""evaluate(), score() and compare() at several landmarks and with a horizon; and scoring in partitions."""

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from tests.api.test_markers import FORMULA, KEYS, simulate

pytestmark = pytest.mark.filterwarnings("ignore:Rows in which lab is far outside")
WINDOWS = {"landmark": [1, 3], "horizon": 2}
QUICK = {"n_trees": 10, "folds": 2}


@pytest.fixture(scope="module")
def tables():
    return simulate(300, 0)


@pytest.fixture(scope="module")
def data(tables):
    return ptmess.longitudinal(*tables, **KEYS)


@pytest.fixture(scope="module")
def fit(data):
    return ptmess.fit(FORMULA, data, n_trees=10)


@pytest.fixture(scope="module")
def baseline(tables):
    return ptmess.fit(FORMULA.replace(".", "age"), tables[0], method="cox")


def at(table, landmark):
    return table[table["landmark"] == landmark].drop(columns="landmark").reset_index(drop=True)


@pytest.mark.parametrize("model", ["fit", "baseline"])
def test_each_landmark_is_scored_as_if_alone(model, request):
    model = request.getfixturevalue(model)
    together, alone = model.evaluate(**WINDOWS), model.evaluate(landmark=3, times=5)
    assert together.tidy().columns[:3].tolist() == ["event", "landmark", "time"]
    assert_frame_equal(at(together.tidy(), 3), alone.tidy())
    assert_frame_equal(at(model.evaluate(landmark=3, horizon=2).tidy(), 3), alone.tidy())
    assert_frame_equal(at(model.evaluate(landmark=[1, 3], times=[2, 5]).tidy(), 3), alone.tidy())
    assert_frame_equal(at(together.pseudo_values(), 3), alone.pseudo_values())
    for name in ("calibration", "calibration_measures", "calibration_curve", "net_benefit", "integrated_brier"):
        assert_frame_equal(at(getattr(together, name)().tidy(), 3), getattr(alone, name)().tidy())


def test_every_table_prints_and_plots_by_landmark(fit, baseline):
    scores = fit.evaluate(**WINDOWS)
    assert scores.plot()[0].lines[0].get_xdata().tolist() == [1, 3]
    panelled = [scores.calibration(), scores.calibration_measures(), scores.net_benefit([0.1, 0.2])]
    for table in panelled:
        assert table.plot()[-1].get_title() == "Risk of dead from time 3 to 5"
    for table in (scores.integrated_brier(), scores.versus(baseline.evaluate(**WINDOWS))):
        assert table.plot()[0].get_xlabel() == "Landmark"
    plt.close("all")
    for table in (scores, *panelled):
        assert set(table.journal().tidy()["Landmark"]) == {"1", "3"}
        assert "From 3: Rows used" in str(table)
    with pytest.raises(PtmessError, match="same landmark="):
        scores.versus(baseline.evaluate(landmark=2, horizon=3))


def test_a_landmark_with_nothing_to_score_spoils_no_other(fit, data, tables):
    last = tables[0]["t2"].max() - 1e-3
    scores = fit.evaluate(landmark=[3, last, 99], horizon=2)
    assert_frame_equal(at(scores.tidy(), 3), fit.evaluate(landmark=3, times=5).tidy())
    assert at(scores.tidy(), last)["estimate"].isna().all()
    assert "landmark 99 is left out" in " ".join(str(scores).split())
    assert set(scores.calibration_curve().tidy()["landmark"]) == {3}
    assert set(fit.evaluate(landmark=[1, 6], times=5).tidy()["landmark"]) == {1}
    compared = ptmess.compare(FORMULA, data, methods="cox", folds=2, landmark=[3, last, 99], horizon=2).tidy()
    assert compared.groupby("landmark")["brier"].count().to_dict() == {3: 3, last: 0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"landmark": 1, "times": 3, "horizon": 2}, "either times"),
        ({"landmark": "t1", "horizon": 2}, "Give times= with this column"),
        ({"landmark": 1, "horizon": 0}, "above 0"),
        ({"landmark": [], "horizon": 1}, "one or more"),
        ({"landmark": pd.Series([1, 2], name="seen"), "times": 3}, "landmark='seen'"),
        ({"landmark": [98, 99], "horizon": 1}, "Choose earlier"),
    ],
)
def test_impossible_requests_are_refused(fit, data, options, message):
    with pytest.raises(PtmessError, match=message):
        fit.evaluate(**options)
    with pytest.raises(PtmessError, match=message):
        ptmess.compare(FORMULA, data, **options)


def test_markers_as_of_a_landmark_do_not_explain_censoring_before_it(fit):
    subjects, visits = simulate(1000, 1)
    lost = np.random.default_rng(0).uniform(0, 8, 1000)
    for time, status in [("t1", "ill"), ("t2", "dead")]:
        subjects[status] &= subjects[time] < lost
        subjects[time] = np.minimum(subjects[time], lost)
    # The marker rises with time, so those lost early, though at random, have the lowest last values.
    new = ptmess.longitudinal(subjects, visits.assign(lab=visits["lab"] * np.exp(visits["day"])), **KEYS)
    for censoring in ("auto", "~ log(lab)"):
        assert "before the landmark" not in str(fit.evaluate(new, landmark=3, horizon=2, censoring=censoring))


def test_score_reads_horizons_from_the_landmark(baseline, tables):
    subjects, formula = tables[0].assign(seen=1.0), FORMULA.replace(".", "1")
    by_horizon = baseline.predict(subjects, type="incidence", landmark=1, horizon=[2, 3])
    by_time = baseline.predict(subjects, type="incidence", landmark=1, times=[3, 4])
    expected = ptmess.score(formula, subjects, by_time, landmark=1).tidy()
    assert_frame_equal(ptmess.score(formula, subjects, by_horizon, landmark=1).tidy(), expected)
    one = ptmess.score(formula, subjects, by_horizon["ill"], cause="ill", landmark=1).tidy()
    assert_frame_equal(one, expected.query("event == 'ill'"))
    for landmark in (None, "seen"):
        with pytest.raises(PtmessError, match="predicted with horizon="):
            ptmess.score(formula, subjects, by_horizon, landmark=landmark)


def test_a_fold_of_compare_is_a_fit_without_it(tables):
    subjects, visits = tables
    is_first = subjects["id"] % 2 == 0
    data = ptmess.longitudinal(subjects.assign(half=is_first), visits, **KEYS)
    result = ptmess.compare(FORMULA, data, methods=["cox", "hybrid"], folds="half", n_trees=10, **WINDOWS)
    train, test = (
        ptmess.longitudinal(x, visits[visits["id"].isin(x["id"])], **KEYS)
        for x in (subjects[is_first], subjects[~is_first])
    )
    for method in ("cox", "hybrid"):
        alone = ptmess.fit(FORMULA, train, method=method, n_trees=10).evaluate(test, **WINDOWS).tidy()
        ours = result.folds().query("fold == False and method == @method")
        assert_allclose(ours["estimate"], alone.query("metric == 'concordance'")["estimate"])
    table = result.tidy().set_index(["method", "landmark", "event"])
    assert_allclose(table["difference"]["hybrid"], table["estimate"]["hybrid"] - table["estimate"]["cox"])
    assert [each.get_title() for each in result.plot()] == ["From 1", "From 3"]
    plt.close("all")
    assert result.journal().tidy().iloc[0, [0, 1, 4]].tolist() == ["1", "cox", "Reference"]


def test_compare_scores_baseline_data_at_each_landmark_as_if_alone(tables):
    together, alone = (
        ptmess.compare(FORMULA.replace(".", "age"), tables[0], methods="cox", **x).tidy().drop(columns="fit_time")
        for x in (WINDOWS, {"landmark": 3, "times": 5})
    )
    assert_frame_equal(at(together, 3), alone)


def test_split_rows_compare_as_longitudinal_data_at_default_landmarks(tables):
    subjects, visits = tables[0].drop(columns=["t1", "ill"]), tables[1]
    rows = visits.merge(subjects)
    rows["stop"] = rows.groupby("id")["day"].shift(-1).fillna(rows["t2"])
    split = rows.assign(dead=rows["dead"] & (rows["stop"] == rows["t2"])).drop(columns="t2")
    data = ptmess.longitudinal(subjects, visits, **KEYS)
    first = ptmess.compare("Surv(t2, dead) ~ .", data, methods="cox")
    second = ptmess.compare("Surv(day, stop, dead) ~ .", split, id="id", methods="cox")
    assert_frame_equal(*(x.tidy().drop(columns="fit_time") for x in (first, second)))
    assert first.tidy()["landmark"].nunique() == 3
    assert "Landmarks, chosen from the event times" in str(first)
    for method in ("rsf", "ipcw"):
        with pytest.raises(PtmessError, match="gives no probabilities"):
            ptmess.compare("Surv(t2, dead) ~ .", data, methods=method)


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_compares_measurements_alike(data):
    from dask.distributed import Client, get_task_stream

    here = ptmess.compare(FORMULA, data, n_jobs=1, **QUICK, **WINDOWS).tidy()
    cluster = Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        there = ptmess.compare(FORMULA, data, n_jobs=1, **QUICK, **WINDOWS).tidy()
    assert tasks.data
    assert_frame_equal(here.drop(columns="fit_time"), there.drop(columns="fit_time"), check_exact=True)


def test_scoring_in_partitions_equals_scoring_at_once(fit, tables):
    import dask.dataframe as dd

    # One partition is empty, one has a single subject, and one has subjects without a visit.
    divisions, options = (-9, 0, 1, 150, 290, 299), {"type": "incidence", "landmark": 2, "horizon": 3}
    tables = tables[0], tables[1].query("id < 290")
    subjects, visits = (dd.from_pandas(x, npartitions=3).set_index("id", divisions=divisions) for x in tables)

    def predict(subjects, visits):
        data = ptmess.longitudinal(subjects.reset_index(), visits.reset_index(), **KEYS)
        risk = fit.predict(data, **options)
        return risk.xs(3, axis=1, level="horizon").set_axis(subjects.index)

    meta = dict.fromkeys(["ill", "dead"], float)
    risk = dd.map_partitions(predict, subjects, visits, meta=meta).compute(scheduler="synchronous")
    whole = fit.predict(ptmess.longitudinal(*tables, **KEYS), **options)
    assert risk.index.tolist() == tables[0]["id"].tolist()
    assert_allclose(risk, whole, rtol=1e-12)
