import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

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
