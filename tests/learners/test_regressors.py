import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import ptmess
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._learners.row_order import canonical_order

LEFT = "Surv(t1, d1) + Surv(t2, d2)"


def as_fitted(formula, data):
    """The rows in the order from which a fit draws its bags."""
    study = read_study(formula, data)
    return data.iloc[canonical_order(study.for_learning()[1], study.cohort)]


def test_a_regressor_learns_the_scores(cohort):
    fit = ptmess.fit(f"{LEFT} ~ age + arm", cohort, method=LinearRegression())
    x = pd.get_dummies(cohort[["age", "arm"]])
    expected = LinearRegression().fit(x, ptmess.encode(f"{LEFT} ~ 1", cohort)).predict(x)
    assert_allclose(fit.predict(cohort), expected, atol=1e-6)
    assert "cross-fitted" in str(fit.summary())


def test_the_paper_method_is_one_forest_on_the_papers_scores(cohort):
    cohort = as_fitted(f"{LEFT} ~ age", cohort)
    scores = ptmess.encode(f"{LEFT} ~ 1", cohort, encoding="paper").astype("float32")
    forest = RandomForestRegressor(40, random_state=0, oob_score=True).fit(cohort[["age"]], scores)
    fit = ptmess.fit(f"{LEFT} ~ age", cohort, method="paper", n_trees=40)
    assert_allclose(fit.predict(cohort), forest.predict(cohort[["age"]]))
    assert_allclose(fit.predict(), forest.oob_prediction_, atol=0.03)


def test_paper_independent_fits_each_event_alone(cohort):
    cohort = as_fitted(f"{LEFT} ~ age", cohort)
    scores = ptmess.encode("Surv(t1, d1) ~ 1", cohort, encoding="paper").astype("float32").squeeze()
    alone = RandomForestRegressor(10, random_state=0).fit(cohort[["age"]], scores)
    both = ptmess.fit(f"{LEFT} ~ age", cohort, method="paper-independent", n_trees=10)
    assert_allclose(both.predict(cohort)["d1"], alone.predict(cohort[["age"]]))


def test_single_target_regressors_are_fitted_per_event_and_seeded(cohort):
    regressor = GradientBoostingRegressor(n_estimators=10, subsample=0.5)
    first, second = (ptmess.fit(f"{LEFT} ~ .", cohort, method=regressor) for _ in range(2))
    pd.testing.assert_frame_equal(first.predict(), second.predict(), check_exact=True)
    assert first.tidy()["concordance"].min() > 0.6
    assert regressor.random_state is None and not hasattr(regressor, "estimators_")


def test_scores_are_out_of_sample(cohort):
    noise = cohort.assign(age=np.random.default_rng(0).random(len(cohort)))
    assert ptmess.fit(f"{LEFT} ~ age", noise, method=KNeighborsRegressor(1)).tidy()["concordance"].max() < 0.6
    assert_allclose(ptmess.fit(f"{LEFT} ~ age", noise, method=DummyRegressor()).tidy()["concordance"], 0.5)


def test_missing_outcomes_are_never_filled_in(cohort):
    holed = cohort.assign(d1=cohort["d1"].mask(cohort.index < 40))
    fit = ptmess.fit(f"{LEFT} ~ age", holed, method=Ridge())
    assert_allclose(
        fit.predict(cohort)["d1"], ptmess.fit("Surv(t1, d1) ~ age", cohort[40:], method=Ridge()).predict(cohort)["d1"]
    )
    assert fit.tidy()["n"].tolist() == [110, 150]


@pytest.mark.parametrize("method", ["rsf", LogisticRegression(), Ridge, None])
def test_other_methods_are_refused(cohort, method):
    with pytest.raises(PtmessError, match="scikit-learn regressor"):
        ptmess.fit(f"{LEFT} ~ .", cohort, method=method)
