"""Estimates where the design leaves little to go on, and validation cohorts that differ from the training data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import ptmess
from ptmess import PtmessError

LEFT = "Surv(t1, d1) + Surv(t2, d2)"


@pytest.mark.parametrize("start", [0, 50])
def test_those_who_enter_at_the_start_are_at_risk_there(start):
    data = pd.DataFrame({"e": start, "t": start + np.array([2, 4, 6, 8]), "d": [1, 0, 1, 0]})
    table = ptmess.survfit("Surv(e, t, d) ~ 1", data).at([start, start + 2, start + 3, start + 9]).tidy()
    assert table["n_risk"].tolist() == [4, 4, 3, 0]


@pytest.mark.parametrize("method", ["hybrid", "forest", Ridge()])
@pytest.mark.parametrize(("visits", "jitter"), [([12], 0), ([1, 12], 0), ([11, 12], 0), ([1, 12], 0.01)])
def test_events_found_at_the_last_visit_count(method, visits, jitter):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(1500, 3)), columns=["x", "a", "b"])
    wait = rng.exponential(np.exp(-1.5 * data["x"]))
    data["d"] = wait < 0.7
    data["t"] = np.where(wait < 0.02, visits[0], visits[-1]) + jitter * rng.random(1500)
    alone = ptmess.concordance("Surv(t, d) ~ 1", data, "x").tidy()["estimate"].item()
    assert ptmess.fit("Surv(t, d) ~ .", data, method=method).tidy()["concordance"].item() > alone - 0.02


@pytest.mark.parametrize(("n_events", "n_clusters"), [(3, 150), (10, 150), (100, 2), (100, 5)])
def test_no_limits_from_few_events_or_clusters(cohort, n_events, n_clusters):
    data = cohort.assign(d2=cohort.index < n_events, id=cohort.index % n_clusters)
    formula = "Surv(t2, d2) ~ age + cluster(id)"
    fit = ptmess.fit(formula, data)
    for result in (fit.summary(), fit.evaluate(), fit.importance(), ptmess.concordance(formula, data, "age")):
        assert result.tidy()["conf_low"].isna().all() and "fewer than 15" in " ".join(str(result).split())


@pytest.mark.parametrize("early", [[(45, 46, 1)], [(45, 46, 1), (44, 49, 0)]])
def test_lone_early_entrants_do_not_decide_the_scores(early):
    rng = np.random.default_rng(0)
    clean = pd.DataFrame({"e": rng.uniform(50, 70, 1000), "x": rng.normal(size=1000)})
    wait = rng.exponential(30 * np.exp(-clean["x"]))
    clean = clean.assign(t=clean["e"] + np.minimum(wait, 15), d=1 * (wait < 15))
    spoiled = pd.concat([clean, pd.DataFrame(early, columns=["e", "t", "d"]).assign(x=0.0)], ignore_index=True)
    tables = [
        ptmess.score("Surv(e, t, d) ~ 1", x, 1 - np.exp(-np.exp(x["x"]) / 2), times=65).tidy() for x in (clean, spoiled)
    ]
    assert_allclose(*(table[["estimate", "std_error"]] for table in tables), rtol=1e-4)


def test_the_integrated_brier_score_does_not_depend_on_the_times_asked_for(cohort):
    fit, grid = ptmess.fit(f"{LEFT} ~ .", cohort), np.linspace(0, 5, 1001)
    given = ptmess.score(f"{LEFT} ~ 1", cohort, fit.predict(type="incidence", times=grid)).integrated_brier().tidy()
    assert given.query("time < 0.03")["estimate"].isna().all()
    for times in (5, [1, 3, 5]):
        own = fit.evaluate(times=times).integrated_brier().tidy()
        assert_allclose(*(x.query("time == 5")[["estimate", "std_error"]] for x in (own, given)), atol=0.001)
    for times in ([1, 3, 5], np.linspace(4, 5, 30)):
        with pytest.raises(PtmessError, match="too few, or too far apart"):
            ptmess.score(f"{LEFT} ~ 1", cohort, fit.predict(type="incidence", times=times)).integrated_brier()


def test_a_clustered_model_at_one_centre(cohort):
    fit = ptmess.fit(f"{LEFT} ~ . + cluster(centre)", cohort.assign(centre=cohort.index % 20))
    pd.testing.assert_frame_equal(fit.evaluate(cohort.assign(centre=1)).tidy(), fit.evaluate(cohort).tidy())
    assert fit.evaluate(cohort).tidy()["conf_low"].notna().any()


def test_a_cohort_that_records_one_event(cohort):
    fit = ptmess.fit(f"{LEFT} ~ .", cohort)
    for deaths in (cohort.drop(columns=["t1", "d1"]), cohort.assign(t1=np.nan, d1=np.nan)):
        for call in (lambda x: fit.evaluate(x, times=3), fit.importance, fit.risk_groups):
            whole = call(cohort).tidy().query("event == 'd2'").reset_index(drop=True)
            pd.testing.assert_frame_equal(call(deaths).tidy(), whole)
    with pytest.raises(PtmessError, match="do not record 'd2', which rules out 'd1'"):
        fit.evaluate(cohort.drop(columns=["t2", "d2"]))


def test_plotting_no_rows(cohort):
    with pytest.raises(PtmessError, match="no rows"):
        ptmess.fit(f"{LEFT} ~ age", cohort).curves(cohort[:0]).plot()
