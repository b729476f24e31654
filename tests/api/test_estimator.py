import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostRegressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ptmess
from ptmess import PTMESS, PtmessError

ALL = "Surv(t1, d1) + Surv(t2, d2) ~ ."
OUTCOMES = ["t1", "d1", "t2", "d2"]


@pytest.mark.parametrize("method", ["hybrid", "paper"])
def test_the_same_as_fit(cohort, method):
    x, y, options = cohort.drop(columns=OUTCOMES), cohort[OUTCOMES], {"method": method, "n_trees": 20}
    risk = ptmess.fit(ALL, cohort, **options).predict(cohort)
    structured = y[["d1", "t1", "d2", "t2"]].astype({"d1": bool, "d2": bool}).to_records(index=False)
    for covariates, outcomes in ((x, y), (x.to_numpy(), y.to_numpy()), (x, structured)):
        model = PTMESS(**options).fit(covariates, outcomes)
        assert_array_equal(model.predict(covariates), risk)
        assert_allclose(
            model.score(covariates, outcomes), ptmess.concordance(ALL, cohort, risk).tidy()["estimate"].mean()
        )


def test_one_event_as_in_scikit_survival(cohort):
    y = pytest.importorskip("sksurv.util").Surv.from_arrays(cohort["d1"], cohort["t1"])
    model = PTMESS().fit(cohort[["age"]], y)
    assert_array_equal(model.predict(cohort[["age"]]), ptmess.fit("Surv(t1, d1) ~ age", cohort).predict(cohort)["d1"])


def test_weights_and_groups(cohort):
    model = PTMESS().fit(cohort[["age"]], cohort[OUTCOMES], sample_weight=cohort["smoker"] + 1, groups=cohort["nodes"])
    fit = ptmess.fit(ALL[:-1] + "age + cluster(nodes)", cohort, weights=cohort["smoker"] + 1)
    assert_array_equal(model.predict(cohort), fit.predict(cohort))


def test_scikit_learns_tools(cohort):
    x, y = cohort.drop(columns=OUTCOMES), cohort[OUTCOMES]
    pipeline = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["arm"]), remainder="passthrough"), PTMESS(n_trees=20)
    )
    assert cross_val_score(pipeline, x, y, cv=3).mean() > 0.65
    search = GridSearchCV(PTMESS(Ridge()), {"method__alpha": [1, 10]}, cv=3).fit(x, y)
    assert search.best_score_ > 0.65 and search.predict(x).shape == (150, 2)
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(x)


def test_bad_input(cohort):
    with pytest.raises(PtmessError, match="drop it from X"):
        PTMESS().fit(cohort, cohort[OUTCOMES])
    with pytest.raises(PtmessError, match="time, status"):
        PTMESS().fit(cohort[["age"]], np.ones(150))
    with pytest.raises(PtmessError, match="as many"):
        PTMESS().fit(cohort[["age"]], cohort[OUTCOMES][:9])


def test_score_matches_events_by_name(cohort):
    x, model = cohort[["age"]], PTMESS().fit(cohort[["age"]], cohort[OUTCOMES])
    assert_allclose(model.score(x, cohort[["t2", "d2", "t1", "d1"]]), model.score(x, cohort[OUTCOMES]))


@pytest.mark.parametrize("dtype", ["category", object])
def test_a_level_that_a_training_fold_lacks(cohort, dtype):
    cohort.loc[[0, 60, 149], "arm"] = ["x", "y", "z"]
    x, y = cohort.drop(columns=OUTCOMES).astype({"arm": dtype}), cohort[OUTCOMES]
    search = GridSearchCV(PTMESS(), {"n_trees": [5, 10]}, cv=3, error_score="raise").fit(x, y)
    assert (search.cv_results_["mean_test_score"] > 0.6).all()
    for arm in (["other"] * 150, ["A", *x["arm"][1:]]):
        with pytest.raises(PtmessError, match="has not seen"):
            search.score(x.assign(arm=arm), y)


@pytest.mark.parametrize("method", ["hybrid", "cox"])
@pytest.mark.parametrize("whole_years", [False, True])
def test_curve_functions_give_what_predict_gives(cohort, method, whole_years):
    y = np.ceil(cohort[OUTCOMES]) if whole_years else cohort[OUTCOMES]
    x = cohort[["age", "arm"]]
    model = PTMESS(method, n_trees=10).fit(x, y)
    times = np.unique([0, *model.unique_times_, *np.random.default_rng(0).uniform(0, 14, 200)])
    expected = model.fit_.predict(x[:5], type="survival", times=times)
    for event in ("d1", "d2"):
        curves = model.predict_survival_function(x[:5], event=event)
        assert_allclose([curve(times) for curve in curves], expected[event], atol=1e-9)
    at_observed = expected["d2"][model.unique_times_]
    assert_allclose(model.predict_survival_function(x[:5], return_array=True, event="d2"), at_observed, atol=1e-9)
    hazards = model.predict_cumulative_hazard_function(x[:5], event="d2")
    assert_allclose([np.exp(-hazard(hazard.x)) for hazard in hazards], at_observed, atol=1e-9)
    assert np.isnan(hazards[0](-1))
    with pytest.raises(PtmessError, match="event="):
        model.predict_survival_function(x)
    with pytest.raises(PtmessError, match="ruled out by 'd2'"):
        model.predict_cumulative_hazard_function(x, event="d1")


def test_scikit_survivals_brier_scorer(cohort):
    metrics = pytest.importorskip("sksurv.metrics")
    x, y, times = cohort[["age"]], cohort[["d2", "t2"]].astype({"d2": bool}).to_records(index=False), [1, 2, 4]
    scorer = metrics.as_integrated_brier_score_scorer(PTMESS(n_trees=10), times).fit(x, y)
    survival = scorer.estimator_.fit_.predict(x, type="survival", times=times)
    assert_allclose(-scorer.score(x, y), metrics.integrated_brier_score(y, y, survival, times))


def test_partial_dependence(cohort):
    x = cohort[["age", "arm"]]
    model = PTMESS(n_trees=10).fit(x, cohort[OUTCOMES])
    for name, options in (("age", {"grid_resolution": 3}), ("arm", {"categorical_features": ["arm"]})):
        found = partial_dependence(model, x, [name], **options)
        by_hand = [model.predict(x.assign(**{name: value})).mean(axis=0) for value in found["grid_values"][0]]
        assert_allclose(found["average"].T, by_hand)


@pytest.mark.parametrize("name", ["load_cgvhd", "load_bmt"])
def test_scikit_survivals_competing_risks(name):
    x, y = getattr(pytest.importorskip("sksurv.datasets"), name)()
    data = x.assign(time=y["ftime"], cause=pd.Categorical(y["status"]))
    fit, model = ptmess.fit("Surv(time, cause) ~ .", data, n_trees=10), PTMESS(n_trees=10).fit(x, y)
    assert_array_equal(model.predict(x), fit.predict(x))
    # The second test set lacks a cause.
    for rows in (y["status"] >= 0, y["status"] != 2):
        expected = ptmess.concordance("Surv(time, cause) ~ 1", data[rows], fit.predict(x[rows])).tidy()
        assert_allclose(model.score(x[rows], y[rows]), expected["estimate"].mean())


@pytest.mark.parametrize("fields", [["d2", "t2"], ["t2", "d2"]])
@pytest.mark.parametrize("whole_years", [False, True])
def test_an_integer_status_in_a_structured_array(cohort, fields, whole_years):
    x, y = cohort[["age"]], np.ceil(cohort[fields] / 2).astype(int) if whole_years else cohort[fields]
    expected = PTMESS("cox").fit(x, y[["t2", "d2"]]).predict(x)
    assert_array_equal(PTMESS("cox").fit(x, y.to_records(index=False)).predict(x), expected)


def test_a_status_of_one_and_two_is_ambiguous_in_a_structured_array(cohort):
    with pytest.raises(PtmessError, match="has no 0"):
        PTMESS().fit(cohort[["age"]], (cohort[["d2", "t2"]] + 1).to_records(index=False))


def test_keeping_a_suspected_column(cohort):
    x, y = cohort[["age"]].assign(stay=cohort["t2"]), cohort[["t2", "d2"]]
    with pytest.raises(PtmessError, match=r"keep=\["):
        PTMESS().fit(x, y)
    expected = ptmess.fit("Surv(t2, d2) ~ age + stay", x.join(y), n_trees=10).predict(x)["d2"]
    for keep, covariates in ((["stay"], x), (["x2"], x.to_numpy()), (True, x)):
        assert_array_equal(clone(PTMESS(n_trees=10, keep=keep)).fit(covariates, y).predict(covariates), expected)
    with pytest.raises(PtmessError, match="no column 'd2'"):
        PTMESS(keep=["d2"]).fit(x, y)


def test_weights_reach_a_pipeline_under_metadata_routing(cohort):
    x, y, weights = cohort[["age", "nodes"]], cohort[OUTCOMES], 1 + 5 * cohort["smoker"]

    def risk(*steps):
        return PTMESS(make_pipeline(*steps)).fit(x, y, sample_weight=weights).predict(x)

    plain, boosted = risk(StandardScaler(), Ridge(100)), risk(AdaBoostRegressor(n_estimators=2))
    with config_context(enable_metadata_routing=True):
        assert_array_equal(risk(StandardScaler(), Ridge(100)), plain)
        assert_array_equal(risk(AdaBoostRegressor(n_estimators=2)), boosted)
        ridge = Ridge(100).set_fit_request(sample_weight=True)
        assert_array_equal(risk(StandardScaler().set_fit_request(sample_weight=False), ridge), plain)
        assert not np.allclose(risk(StandardScaler().set_fit_request(sample_weight=True), ridge), plain)
        outer = make_pipeline(PTMESS(make_pipeline(StandardScaler(), Ridge(100))).set_fit_request(sample_weight=True))
        assert_array_equal(outer.fit(x, y, sample_weight=weights).predict(x), plain)


def test_feature_names_do_not_outlive_a_refit(cohort):
    model = PTMESS("cox").fit(cohort[["age"]], cohort[OUTCOMES])
    assert model.feature_names_in_.tolist() == ["age"]
    assert not hasattr(model.fit(cohort[["age"]].to_numpy(), cohort[OUTCOMES]), "feature_names_in_")
