from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from ptmess._process.outcomes import Outcomes
from ptmess._validation.horizon import Horizon
from r_bridge._case import from_reference
from tests.conftest import need_r_package

LEFT = "Surv(rtime, recur) + Surv(dtime, death) ~ "
FORMULA = LEFT + "age + nodes + rx"


@pytest.fixture(scope="module")
def fit(colon):
    return ptmess.fit(FORMULA, colon, n_trees=20)


def estimates(scores, event):
    return scores.tidy().query("event == @event and metric != 'concordance'")["estimate"].to_numpy()


def test_against_riskregression_on_those_at_risk(r, fit, colon):
    need_r_package("riskRegression")
    predicted = fit.predict(type="incidence", times=1500, landmark=365)
    scores = fit.evaluate(colon, times=1500, landmark=365)
    causes = {"recur": np.where(colon["recur"], 1, 2 * colon["death"]), "death": colon["death"]}
    for event, time in [("recur", "rtime"), ("death", "dtime")]:
        rows = colon[time] > 365
        seen = pd.DataFrame({"time": colon[time], "status": colon[event], "cause": causes[event]})[rows]
        tables = seen, predicted[event][rows].set_axis(["p"], axis=1), pd.DataFrame({"time": [1500.0]})
        theirs = {name: x[0] for _, name, x in from_reference(event, "score", *tables)}
        assert_allclose(estimates(scores, event), [theirs["AUC"], theirs["Brier"], theirs["IPA"]], atol=1e-8)
        c = ptmess.concordance(f"Surv({time}, {event}) ~ 1", colon[rows], predicted[event][1500][rows], horizon=1500)
        assert_allclose(scores.tidy().query("event == @event")["estimate"].iloc[0], c.tidy()["estimate"].item())
        assert f"Rows used for {event}: {rows.sum()}," in str(scores)


@pytest.mark.parametrize("landmark", [365, "seen"])
def test_score_and_a_loaded_model_agree_with_evaluate(fit, colon, landmark, tmp_path):
    data = colon.assign(seen=np.resize([100, 400, 900, np.nan], len(colon)), age=colon["age"] + 0.5)
    options = {"times": [800, 1500], "landmark": landmark}
    scores = fit.evaluate(data, **options)
    theirs = ptmess.score(FORMULA, data, fit.predict(data, type="incidence", **options), landmark=landmark)
    assert_frame_equal(scores.calibration(3).tidy(), theirs.calibration(3).tidy())
    assert_allclose(scores.tidy()["estimate"][2:], theirs.tidy()["estimate"], equal_nan=False)
    fit.save(tmp_path / "model")
    assert_frame_equal(ptmess.load(tmp_path / "model").evaluate(data, **options).tidy(), scores.tidy())


def test_a_history_selects_and_is_never_counterfactual(fit, colon):
    relapsed = (colon["recur"] == 1) & (colon["rtime"] <= 365)
    data = colon.assign(when=colon["rtime"].where(colon["recur"] == 1), wrong=100)

    def death(rows, history=None):
        return estimates(fit.evaluate(rows, times=900, landmark=365, history=history), "death")

    assert_allclose(death(data, {}), death(data[~relapsed]))
    assert_allclose(death(data, {"recur": 1}), death(data[relapsed]))
    assert_allclose(death(data, {"recur": "when"}), death(data))
    assert_allclose(death(data, {"recur": "rtime"}), death(data))
    assert_allclose(death(data.drop(columns=["rtime", "recur"]), {"recur": "when"}), death(data))
    with pytest.raises(PtmessError, match="disagree"):
        death(data, {"recur": "wrong"})
    with pytest.raises(PtmessError, match="do not record 'recur'"):
        death(data.drop(columns=["rtime", "recur"]), {})
    with pytest.raises(PtmessError, match="Nothing is left"):
        fit.evaluate(landmark=9000)


def test_staggered_horizons_reduce_to_one_landmark_and_have_exact_influences():
    rng = np.random.default_rng(0)
    entry, predicted = rng.integers(0, 9, 60).astype(float), rng.random(60)
    outcomes = Outcomes(entry + rng.integers(1, 9, 60), rng.integers(0, 3, 60), entry, rng.uniform(0.5, 2, 60))
    common = replace(outcomes, entry=0 * entry)
    ours, plain = (x.ipa(x.brier(predicted)) for x in (Horizon(common, 7, is_staggered=True), Horizon(common, 7)))
    assert_allclose([ours.estimate, *ours.influence], [plain.estimate, *plain.influence], atol=1e-12)
    for name in ("auc", "brier"):
        weights = outcomes.weight * (1 + 1e-7 * np.eye(61, 60))
        horizons = (Horizon(replace(outcomes, weight=w), 7, is_staggered=True) for w in weights)
        *nudged, exact = (getattr(x, name)(predicted) for x in horizons)
        assert_allclose(exact.influence, [(x.estimate - exact.estimate) / 1e-7 for x in nudged], atol=1e-6)


def test_a_landmark_per_row_recovers_the_uncensored_scores():
    rng, n = np.random.default_rng(1), 30_000
    rate, start, lost = rng.choice([0.1, 0.6], n), rng.uniform(0, 3, n), rng.exponential(4, n)
    time, predicted = rng.exponential(1 / rate), 1 - np.exp(-rate * (4 - start))
    data = pd.DataFrame({"t": np.minimum(time, lost), "d": time < lost, "start": start})
    scores = ptmess.score("Surv(t, d) ~ 1", data, predicted, times=4, landmark="start")
    rows = data["t"] > start
    null = 1 - (np.exp(-0.4) + np.exp(-2.4)) / (np.exp(-0.1 * start) + np.exp(-0.6 * start))
    brier, worst = (np.mean(((time <= 4) - p)[rows] ** 2) for p in (predicted, null))
    assert_allclose(estimates(scores, "d")[1:], [brier, 1 - brier / worst], atol=0.012)
    assert_allclose(scores.calibration(1).tidy()["observed"], np.mean(time[rows] <= 4), atol=0.01)


def test_those_who_die_before_their_next_visit_still_count():
    rng, n = np.random.default_rng(2), 6000
    relapse, death = np.ceil(rng.exponential(8, n)), rng.exponential(3, n)
    end = np.minimum(death, 6)
    data = pd.DataFrame({"rtime": np.minimum(relapse, end // 1), "recur": relapse <= end, "dtime": end})
    data["death"] = death < 6
    fit, truth = ptmess.fit(LEFT + "1", data), np.mean(death[death > 1.2] <= 3)
    predicted = fit.predict(data, type="incidence", times=3, landmark=1.2)
    assert predicted[death > 1.2].isna().any(axis=None)
    for scores in (fit.evaluate(times=3, landmark=1.2), ptmess.score(LEFT + "1", data, predicted, landmark=1.2)):
        assert_allclose(scores.calibration(1).tidy()["observed"].iloc[1], truth, atol=0.01)
    predicted.iloc[np.argmax(death)] = np.nan
    with pytest.raises(PtmessError, match="incidence is missing"):
        ptmess.score(LEFT + "1", data, predicted, landmark=1.2)


def test_relapse_follow_up_lost_at_random_leaves_the_scores_right():
    data = ptmess.datasets.load_rotterdam()
    lost = np.random.default_rng(0).uniform(0, 7000, len(data))
    thinned = data.assign(rtime=np.minimum(data["rtime"], lost), recur=data["recur"] * (data["rtime"] <= lost))
    predicted = pd.DataFrame({("recur", 3652): 0.42 + 0.04 * data["nodes"].clip(upper=12)})
    whole, part = (ptmess.score(LEFT + "1", x, predicted, terminal=["death"]) for x in (data, thinned))
    assert_allclose(*(x.calibration(1).tidy()["observed"] for x in (part, whole)), atol=0.02)
    assert_allclose(estimates(part, "recur"), estimates(whole, "recur"), atol=0.02)


def test_compare_scores_each_fold_as_evaluate_does(colon):
    fold, options = np.arange(len(colon)) % 2, {"times": 1500, "landmark": 365}
    result = ptmess.compare(FORMULA, colon, folds=fold, n_trees=20, progress=False, **options)
    alone = ptmess.fit(FORMULA, colon[fold == 1], n_trees=20).evaluate(colon[fold == 0], **options)
    assert_allclose(result.folds()["estimate"][:2], alone.tidy()["estimate"][:2], atol=1e-6)
    assert result.tidy()["brier"].between(0.1, 0.25).all() and "Landmark: 365" in str(result)
    with pytest.raises(PtmessError, match="no probabilities"):
        ptmess.compare(FORMULA, colon, methods="ipcw", landmark=365)


@pytest.mark.parametrize("factor", [1 / 365.25, 1 / 30.44, 1 / 12, 30.44, 365.25])
def test_times_in_another_unit_are_refused(fit, colon, factor):
    with pytest.raises(PtmessError, match="another unit"):
        fit.evaluate(colon.assign(rtime=colon["rtime"] * factor, dtime=colon["dtime"] * factor))


@pytest.mark.parametrize("end", [30, 90, 250])
def test_short_follow_up_is_not_another_unit(fit, colon, end):
    short = colon.assign(recur=colon["recur"] * (colon["rtime"] <= end), rtime=colon["rtime"].clip(upper=end))
    short = short.assign(death=colon["death"] * (colon["dtime"] <= end), dtime=colon["dtime"].clip(upper=end))
    assert abs(estimates(fit.evaluate(short, times=end - 1), "recur")[2]) < 0.2
