"""Validating and describing a fit with First() and Recur()."""

import numpy as np
import pandas as pd
import pytest

import ptmess

FORMULA = "Recur(admission) + First(stroke) + Surv(end, death) ~ x"


def simulate(n, seed, *, is_censored=True):
    rng = np.random.default_rng(seed)
    x, frailty = rng.normal(size=n), rng.gamma(2, 0.5, n)
    death, lost = rng.exponential(8, n), rng.uniform(1, 9, n) if is_censored else np.full(n, 9.0)
    end = np.minimum(death, lost)
    subjects = pd.DataFrame({"id": range(n), "x": x, "end": end, "death": death < lost, "site": np.arange(n) % 40})
    who = np.repeat(np.arange(n), rng.poisson(0.6 * frailty * np.exp(0.5 * x) * (end + 1)))
    admissions = pd.DataFrame({"id": who, "time": rng.uniform(-1, end[who]), "what": "admission"})
    strokes = pd.DataFrame({"id": range(n), "time": rng.exponential(10, n) - 1, "what": "stroke"})
    return subjects, pd.concat([admissions, strokes[strokes["time"] < end]], ignore_index=True)


def joined(subjects, events):
    return ptmess.longitudinal(subjects, events=events, id="id", time="time", event="what", end="end")


@pytest.fixture(scope="module")
def tables():
    return simulate(600, 0)


@pytest.fixture(scope="module")
def fit(tables):
    return ptmess.fit(FORMULA, joined(*tables), n_trees=20, n_jobs=1)


def test_count_measures_without_censoring_are_plain_means(fit):
    subjects, events = simulate(300, 1, is_censored=False)
    new, alive = joined(subjects, events), subjects["end"] > 1
    expected = fit.predict(new, type="count", landmark=1, times=3).iloc[:, 0].to_numpy()[alive]
    observed = np.bincount(events.query("what == 'admission' and 1 < time <= 3")["id"], minlength=300)[alive]
    scores = fit.evaluate(new, landmark=1, times=3)
    table, errors = scores.tidy().query("event == 'admission'").set_index("metric"), (observed - expected) ** 2
    wanted = [errors.mean(), 1 - errors.mean() / observed.var(), observed.sum() / expected.sum()]
    np.testing.assert_allclose(table.loc[["count_mse", "count_r2", "count_oe"], "estimate"], wanted)
    assert table.loc["count_mse", "std_error"] == pytest.approx(errors.std(ddof=1) / np.sqrt(alive.sum()))
    groups = scores.calibration(3, type="count").tidy()
    assert groups["n"] @ groups["observed"] == pytest.approx(observed.sum())
    assert groups["n"] @ groups["predicted"] == pytest.approx(expected.sum())


def test_counts_are_calibrated_under_censoring(fit):
    table = fit.evaluate(joined(*simulate(3000, 2)), landmark=[0, 2], horizon=3).tidy()
    np.testing.assert_allclose(table.query("metric == 'count_oe'")["estimate"], [1, 1], atol=0.12)
    assert (table.query("metric == 'count_r2'")["conf_low"] > 0).all()


def test_an_event_before_time_0_is_no_case(fit):
    pd.testing.assert_frame_equal(fit.evaluate(times=3).tidy(), fit.evaluate(times=3, landmark=0).tidy())
    assert fit.risk_groups().at(0).tidy()["estimate"].max() == 0


def test_summary_counts_every_occurrence(fit, tables):
    n = len(tables[1].query("what == 'admission' and time > 0"))
    assert f"about the next one. Its occurrences in follow-up, in all: {n:,}." in " ".join(str(fit).split())


def test_counts_are_drawn_and_explained(fit, tables):
    new = joined(tables[0][:2], tables[1].query("id < 2"))
    expected = fit.predict(new, type="count", times=2).to_numpy().ravel()
    np.testing.assert_allclose(fit.curves(new, type="count", times=2).tidy()["estimate"], expected)
    explanation = fit.explain(new, type="count", times=2)
    moved = explanation.tidy().groupby("subject")["estimate"].sum()
    np.testing.assert_allclose(moved + explanation.mean.to_numpy().ravel(), expected)


def test_partial_dependence_keeps_each_record(fit, tables):
    subjects, events = tables[0].assign(x=1.0), tables[1].query("what == 'admission'")
    mean = fit.predict(joined(subjects, events), type="count", times=2).mean().item()
    table = fit.partial_dependence("x", joined(tables[0], events), type="count", times=2, values=[1.0]).tidy()
    assert table["estimate"].item() == pytest.approx(mean)


def test_refusals(fit, tables):
    data = joined(*tables)
    with pytest.raises(ptmess.PtmessError, match="history= cannot state it"):
        fit.predict(data, type="count", landmark=2, times=3, history={"admission": 1})
    with pytest.raises(ptmess.PtmessError, match="no one value to set"):
        fit.partial_dependence("admission")
    with pytest.raises(ptmess.PtmessError, match="one of the default methods"):
        ptmess.compare(FORMULA, data)


def test_compare_scores_the_next_event(fit, tables):
    options = {"landmark": 2, "times": 4}
    compared = ptmess.compare(FORMULA, joined(*tables), methods="hybrid", folds=2, n_trees=20, n_jobs=1, **options)
    own = fit.evaluate(**options).tidy().query("event == 'admission' and metric == 'concordance'")["estimate"].item()
    assert compared.tidy().query("event == 'admission'")["estimate"].item() == pytest.approx(own, abs=0.04)


@pytest.mark.parametrize("landmark", [None, 2])
def test_score_agrees_with_evaluate(tables, landmark):
    formula = "First(stroke) + Surv(end, death) ~ x"
    fit = ptmess.fit(formula, joined(*tables), method="cox")
    new, options = joined(*simulate(300, 3)), {"landmark": landmark, "times": 4}
    predicted = fit.predict(new, type="incidence", **options)
    scored = ptmess.score(formula, new, predicted, landmark=landmark, censoring="marginal").tidy()
    own = fit.evaluate(new, censoring="marginal", **options).tidy().query("metric in ['auc', 'brier', 'ipa']")
    np.testing.assert_allclose(scored["estimate"], own["estimate"])


def test_a_stated_history_keeps_the_table_of_events(fit, tables):
    with pytest.raises(ptmess.PtmessError, match="Give the data"):
        fit.predict(type="count", landmark=0.5, times=2, history={})
    stated, read = (fit.predict(joined(*tables), type="count", landmark=0.5, times=2, history=x) for x in ({}, None))
    is_alive = read.iloc[:, 0] > 0
    pd.testing.assert_frame_equal(stated[is_alive], read[is_alive])


def test_nafld_from_the_raw_tables(r):
    import r_bridge

    subjects, tests, events = (r_bridge.load_dataset(f"nafld{i}") for i in (1, 2, 3))

    def cohort(some):
        visits, dated = tests[tests["id"].isin(some["id"])], events[events["id"].isin(some["id"])].dropna()
        columns = {"variable": "test", "value": "value", "event": "event", "end": "futime"}
        return ptmess.longitudinal(some, visits, events=dated, id="id", time="days", **columns)

    formula = "First(stroke) + Recur(MI) + Surv(futime, status) ~ age + male + bmi + hdl + sbp + diabetes + htn"
    fit = ptmess.fit(formula, cohort(subjects[:2000]), n_trees=20)
    table = fit.evaluate(cohort(subjects[2000:6000]), landmark=365, horizon=1826).tidy().set_index("metric")
    assert (table.loc["auc", "conf_low"] > 0.6).all()
    assert 0.6 < table.loc["count_oe", "estimate"] < 1.6
