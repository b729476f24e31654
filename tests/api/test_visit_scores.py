"""What scores a model of events that are seen only at visits uses what was observed, or refuses."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess import PtmessError
from tests.visit_cohorts import ILL, ILLNESS_DEATH, WITH_ENTRY, simulate, true_states

FORMULA = f"{ILLNESS_DEATH} ~ x1 + x2 + x3"
NEED_EXACT_TIMES = ["integrated_brier", "calibration_measures", "calibration_curve", "pseudo_values", "net_benefit"]


def small_fit(formula, data):
    return ptmess.fit(formula, data, n_trees=20, n_jobs=1, progress=False)


def measure(scores, event, metric):
    return scores.tidy().query("event == @event and metric == @metric").iloc[0]


@pytest.fixture(scope="module")
def data():
    return simulate(1500, 0)[0]


@pytest.fixture(scope="module")
def new():
    return simulate(4000, 1)[0]


@pytest.fixture(scope="module")
def fit(data):
    return small_fit(FORMULA, data)


@pytest.fixture(scope="module")
def scores(fit, new):
    return fit.evaluate(new, times=5)


def test_concordance_counts_the_pairs_in_a_known_order():
    # (0, 2] comes before the last two, and (1, 3] before the last alone.
    data = pd.DataFrame({"left": [np.nan, 1, 2, 3], "right": [2, 3, 4, np.nan]})
    found = ptmess.concordance(f"{ILL} ~ 1", data, [3, 2, 4, 1]).tidy().iloc[0]
    assert found[["concordant", "discordant", "tied_time"]].tolist() == [2, 1, 0]


def test_the_summary_has_the_c_of_known_orders_and_no_median(fit, data):
    row = fit.tidy().iloc[0]
    assert row["n_event"] == data["right"].notna().sum()
    assert row["concordance"] == pytest.approx(ptmess.concordance(FORMULA, data, fit.predict()).tidy()["estimate"][0])
    assert np.isnan(row["median"])
    assert "pairs whose order is known" in str(fit)
    assert "last seen" not in str(fit.summary())


def test_c_is_a_half_on_noise():
    fit = small_fit(f"{ILLNESS_DEATH} ~ .", simulate(5000, 2, noise=True)[0])
    np.testing.assert_allclose(fit.tidy()["concordance"], 0.5, atol=0.02)


def test_observed_incidence_counts_the_illness_that_death_hid(fit, new, scores):
    truth = true_states(new, 5)[["ill", "ill + death"]].sum(axis=1)
    predicted = fit.predict(new, type="incidence", times=5)["ill"].iloc[:, 0]
    assert measure(scores, "ill", "oe")["estimate"] * predicted.mean() == pytest.approx(truth.mean(), abs=0.02)
    groups = scores.calibration(4).tidy().query("event == 'ill'")
    by_group = truth.groupby(pd.qcut(predicted, 4, labels=False)).mean().to_numpy()
    assert (np.abs(groups["observed"] - by_group) < 3 * groups["std_error"]).all()
    assert groups["std_error"].max() < 0.025


def test_death_keeps_its_usual_measures(fit, new, scores):
    alone = ptmess.score("Surv(time, death) ~ 1", new, fit.predict(new, type="incidence", times=5)[["death"]])
    for metric in ("auc", "brier", "ipa"):
        assert measure(scores, "death", metric)["estimate"] == pytest.approx(
            measure(alone, "death", metric)["estimate"]
        )
    assert scores.tidy().query("event == 'ill'")["metric"].tolist() == ["concordance", "oe"]
    for name in NEED_EXACT_TIMES:
        table = getattr(scores, name)()
        assert set((table if name == "pseudo_values" else table.tidy())["event"]) == {"death"}


def test_the_log_score_rewards_only_the_right_covariates(fit, data, new, scores):
    shuffled = new.assign(**{x: np.roll(new[x], 1) for x in ("x1", "x2", "x3")})
    assert measure(scores, "(all)", "log_score")["conf_low"] > 0.1
    assert measure(fit.evaluate(shuffled, times=5), "(all)", "log_score")["conf_high"] < 0
    assert measure(small_fit(f"{ILLNESS_DEATH} ~ 1", data).evaluate(times=5), "(all)", "log_score")[
        "estimate"
    ] == pytest.approx(0, abs=1e-3)


def test_the_log_score_takes_follow_up_beyond_the_models():
    data = simulate(3000, 3, entry=True)[0]
    fit = small_fit(f"{WITH_ENTRY} ~ x1 + x2 + x3", data.query("1 < entry < 3"))
    assert (
        0.1 < measure(fit.evaluate(simulate(2000, 4, entry=True)[0], times=6), "(all)", "log_score")["estimate"] < 0.4
    )


def test_late_entry_does_not_lower_the_observed_deaths():
    fit = small_fit(f"{WITH_ENTRY} ~ x1 + x2 + x3", simulate(4000, 5, entry=True)[0])
    scores = fit.evaluate(times=6)
    assert set(scores.tidy()["metric"]) == {"concordance", "oe", "log_score"}
    assert measure(scores, "death", "oe")["estimate"] == pytest.approx(1, abs=0.08)


def test_copies_in_a_cluster_add_no_precision(data):
    data = data.assign(site=data.index)
    fit, new = small_fit(f"{FORMULA} + cluster(site)", data), simulate(1000, 6)[0].assign(site=np.arange(1000))
    once, twice = (fit.evaluate(x, times=5).tidy() for x in (new, pd.concat([new, new], ignore_index=True)))
    np.testing.assert_allclose(twice["std_error"], once["std_error"], rtol=0.1)


def test_without_exact_times_the_other_measures_refuse(data):
    fit = small_fit(f"{ILL} ~ x1", data)
    with pytest.raises(PtmessError, match="Leave out censoring="):
        fit.evaluate(censoring="marginal")
    scores = fit.evaluate(times=5)
    for name in NEED_EXACT_TIMES:
        with pytest.raises(PtmessError, match="needs exact times"):
            getattr(scores, name)()
    with pytest.raises(PtmessError, match="needs exact times"):
        scores.versus(scores)
    assert scores.plot().get_ylabel() == "Observed incidence"
    plt.close("all")


def test_every_method_and_function_is_right_or_refuses(fit, data, tmp_path):
    at, small = {"type": "incidence", "times": 5}, data[:300]
    compare = {"folds": 2, "n_trees": 5, "progress": False}
    answers = {
        "summary": fit.summary,
        "tidy": fit.tidy,
        "plot": fit.plot,
        "history_effects": fit.history_effects,
        "journal": fit.journal,
        "predict": lambda: fit.predict(data[:2], **at),
        "curves": lambda: fit.curves(data[:2]).plot(),
        "evaluate": lambda: fit.evaluate().journal(),
        "importance": lambda: fit.importance().plot(),
        "partial_dependence": lambda: fit.partial_dependence("x2", **at),
        "explain": lambda: fit.explain(data[:1], background=small, **at),
        "with_intervals": lambda: small_fit(FORMULA, small).with_intervals(progress=False).curves(data[:1]),
        "app": fit.app,
        "save": lambda: fit.save(tmp_path / "model"),
        "load": lambda: ptmess.load(tmp_path / "model").evaluate(small, times=5),
        "concordance": lambda: ptmess.concordance(FORMULA, data, "x1"),
        "compare": lambda: ptmess.compare(FORMULA, small, methods=["hybrid", "ipcw"], **compare),
        "model_frame": lambda: ptmess.model_frame(FORMULA, data).outcomes["ill"]["left"],
    }
    refusals = [
        ("evaluate", lambda: fit.evaluate(landmark=2, times=5)),
        ("transitions", fit.transitions),
        ("track", lambda: fit.track(data, horizon=1)),
        ("risk_groups", fit.risk_groups),
        ("standardize", lambda: fit.standardize("x2", times=5)),
        ("recalibrate", lambda: fit.recalibrate(data)),
        ("concordance", lambda: ptmess.concordance(FORMULA, data, "x1", method="uno")),
        ("compare", lambda: ptmess.compare(FORMULA, data, times=5)),
        ("compare", lambda: ptmess.compare(FORMULA, data, landmark=2)),
        ("score", lambda: ptmess.score(FORMULA, data, fit.predict(**at))),
        ("encode", lambda: ptmess.encode(FORMULA, data)),
    ]
    for call in answers.values():
        str(call())
    plt.close("all")
    for _, call in refusals:
        with pytest.raises(PtmessError, match="visits"):
            call()
    estimators = {"fit", "survfit", "coxph"}
    read_no_outcomes = {
        "as_pandas",
        "pool",
        "datasets",
        "longitudinal",
        "pivot_events",
        "states",
        "terminal",
        "to_bytes",
    }
    public = {x for x in (*dir(fit), *ptmess.__all__) if x[0].islower() and not x.startswith("to_")}
    assert public <= {*answers, *dict(refusals), *estimators, *read_no_outcomes}
