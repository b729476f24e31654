"""A prediction and what it is scored against begin at one time and in one state."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from ptmess._process.outcomes import Outcomes
from ptmess._validation.states import StateHorizon, make_paths

BOTH = "Surv(entry, rtime, relapse) + Surv(entry, dtime, death)"
FROM_0 = "Surv(rtime, relapse) + Surv(dtime, death)"
RELAPSE, DEATH, DEATH_AFTER = 0.12, 0.03, 0.5


def illness_death(n, entries=(0, 0), seed=0, off_study=np.inf, leaving=0.0):
    """Constant hazards from the first entry on. Only those still event-free enter."""
    rng = np.random.default_rng(seed)
    x, entry = rng.integers(0, 2, n), rng.uniform(*entries, n)
    relapse, death = (entries[0] + rng.exponential(1 / rate, n) for rate in (RELAPSE * (0.5 + x), DEATH))
    death = np.where(relapse < death, relapse + rng.exponential(1 / DEATH_AFTER, n), death)
    end = np.minimum(entry + rng.uniform(4, 30, n), relapse + off_study)
    end = np.minimum(end, entry + rng.exponential(1 / (1e-9 + leaving * x)))
    dtime = np.minimum(death, end)
    columns = {"x": x, "entry": entry, "rtime": np.minimum(relapse, dtime), "dtime": dtime}
    data = pd.DataFrame(columns | {"relapse": 1 * (relapse < dtime), "death": 1 * (death <= end)})
    return data[data["rtime"] > entry].reset_index(drop=True)


def true_death(x, elapsed):
    relapse = RELAPSE * (0.5 + np.asarray(x))
    free = np.exp(-(relapse + DEATH) * elapsed)
    return 1 - free - relapse / (DEATH_AFTER - relapse - DEATH) * (free - np.exp(-DEATH_AFTER * elapsed))


def oe(scores):
    return scores.calibration_measures().tidy().query("metric == 'oe'")["estimate"].to_numpy()


def text(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(("developed", "validated"), [((60, 72), (68, 72)), ((68, 72), (60, 72))])
def test_both_begin_at_the_later_start(developed, validated):
    fit = ptmess.fit(BOTH + " ~ x", illness_death(8000, developed), method="cox")
    new = illness_death(16_000, validated, seed=1)
    scores = fit.evaluate(new, times=73)
    assert_allclose(oe(scores), 1, atol=0.1)
    assert "event-free at 68" in text(scores)
    groups = fit.risk_groups(new, cuts=[0.4], times=73).at(73).tidy().query("event == 'relapse'")
    rate = RELAPSE * np.array([0.5, 1.5])
    assert_allclose(groups["estimate"], rate / (rate + DEATH) * (1 - np.exp(-5 * (rate + DEATH))), atol=0.06)


DESIGNS = {
    "late entry": (BOTH, {"entries": (0, 4)}),
    "off study": (FROM_0, {"off_study": 0.25}),
    "off study, and the high risks leave": (FROM_0, {"off_study": 0.5, "leaving": 0.2}),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_weights_allow_for_the_state(design):
    left, options = DESIGNS[design]
    data = illness_death(20_000, **options)
    arguments = (left + " ~ x", data, true_death(data["x"], 5))
    scores = ptmess.score(*arguments, times=[5], cause="death")
    risk = true_death([0, 1], 5)
    assert_allclose(oe(scores), 1, atol=0.05)
    assert_allclose(scores.tidy()["estimate"][1], np.mean(risk * (1 - risk)), atol=0.01)
    assert_allclose(scores.calibration(2).tidy()["observed"], risk, atol=0.04)
    assert oe(ptmess.score(*arguments, times=[5], cause="death", censoring="marginal")) < 0.9
    assert "the sum over states is" in text(ptmess.survfit(left + " ~ 1", data))


@pytest.mark.parametrize("is_all", [True, False])
def test_so_they_do_from_a_landmark_and_in_compare(is_all):
    data = illness_death(8000, off_study=0.5 if is_all else np.random.default_rng(2).exponential(2, 8000))
    fit = ptmess.fit(FROM_0 + " ~ x", illness_death(8000, seed=1), method="cox")
    assert_allclose(oe(fit.evaluate(data, times=6, landmark=2)), 1, atol=0.1)
    assert "by state" in text(
        ptmess.compare(FROM_0 + " ~ x", data[:1500], methods="cox", times=5, landmark=2, progress=False)
    )


def test_own_landmarks_say_when_censoring_depends_on_the_state():
    for off_study in (0.5, np.inf):
        data = illness_death(2000, off_study=off_study).assign(visit=np.linspace(0, 2, 2000))
        scores = ptmess.score(FROM_0 + " ~ 1", data, np.full(2000, 0.3), times=[4], cause="death", landmark="visit")
        assert ("scores are biased" in text(scores)) == (off_study < 1)


def test_censoring_that_ignores_the_state_changes_nothing():
    data = illness_death(3000)
    arguments = (FROM_0 + " ~ 1", data, true_death(data["x"], 8))
    auto, marginal = (ptmess.score(*arguments, times=[8], cause="death", censoring=x) for x in ("auto", "marginal"))
    assert auto.tidy().equals(marginal.tidy())
    assert "sum over states" not in text(ptmess.survfit(FROM_0 + " ~ x", data))


def test_the_observed_risk_is_the_sum_over_states():
    data = illness_death(2000, off_study=1)
    scores = ptmess.score(FROM_0 + " ~ 1", data, np.full(2000, 0.5), times=[5], cause="death")
    states = ptmess.survfit(FROM_0 + " ~ 1", data, type="state").at(5).tidy()
    assert_allclose(oe(scores) / 2, states.loc[states["state"].str.contains("death"), "estimate"].sum())


@pytest.mark.parametrize("is_from_landmark", [False, True])
def test_influence_is_the_derivative_by_a_subjects_weight(is_from_landmark):
    data = illness_death(300, (0, 0 if is_from_landmark else 2), off_study=np.tile([2, 9], 150)).query("dtime > 1.5")
    entry = np.full(len(data), 1.5) if is_from_landmark else data["entry"].to_numpy()
    outcomes = Outcomes(data["dtime"].to_numpy(), data["death"].to_numpy(), entry)
    earlier, predicted = [np.where(data["relapse"], data["rtime"], np.inf)], np.linspace(0, 1, len(data))

    def auc(weight):
        weighted = replace(outcomes, weight=weight)
        return StateHorizon(weighted, 6, make_paths(weighted, earlier, is_from_landmark=is_from_landmark)).auc(
            predicted
        )

    exact = auc(None)
    slopes = [(auc(1 + 1e-6 * row).estimate - exact.estimate) / 1e-6 for row in np.eye(len(data))[:40]]
    assert_allclose(exact.influence[:40], slopes, atol=1e-7)


@pytest.mark.parametrize("landmark", [None, 1, "visit"])
@pytest.mark.parametrize("censoring", ["marginal", "~ x"])
@pytest.mark.parametrize("n_beyond", [0, 2])
def test_those_censored_at_the_horizon_are_event_free_then(landmark, censoring, n_beyond):
    data = illness_death(600, leaving=0.05)
    data = data.assign(death=data["death"] * (data["dtime"] <= 5), visit=np.arange(600) % 2)
    survivors = data["dtime"] > 5
    beyond = survivors & (survivors.cumsum() <= n_beyond)
    tables = []
    for end in (5, 5.5):
        closed = data.assign(dtime=np.where(beyond, 6, data["dtime"].clip(upper=end).where(~survivors, end)))
        options = {"times": [5], "landmark": landmark, "censoring": censoring}
        scores = ptmess.score("Surv(dtime, death) ~ 1", closed, true_death(data["x"], 5), **options)
        tables.append(pd.concat([scores.tidy(), scores.calibration_measures().tidy()])[["estimate", "std_error"]])
    assert tables[0].notna().all(axis=None)
    assert_allclose(*tables, atol=1e-9)


@pytest.mark.parametrize("per_year", [12, 52.18, 365.25])
def test_outcomes_in_another_unit_are_refused(per_year):
    data = ptmess.datasets.load_rotterdam()
    years, other = (data.assign(rtime=data["rtime"] / x, dtime=data["dtime"] / x) for x in (365.25, 365.25 / per_year))
    fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes", years[::2], method="cox")
    new = other[1::2]
    calls = [
        lambda: fit.evaluate(new),
        lambda: fit.recalibrate(new),
        lambda: fit.risk_groups(new, cuts=[0.3], times=5),
        lambda: fit.predict(new, type="incidence", times=5, landmark=2),
        lambda: fit.predict(new[: 1 if per_year > 100 else 30], type="incidence", times=5, landmark=2),
    ]
    for call in calls:
        with pytest.raises(PtmessError, match="another unit"):
            call()


@pytest.mark.parametrize("maker", [partial(ptmess.fit, method="cox"), ptmess.coxph], ids=["fit", "coxph"])
@pytest.mark.parametrize("factor", [12, 1 / 12, 1 / 365])
def test_histories_in_a_smaller_or_larger_unit_are_refused(maker, factor):
    model, new = maker(FROM_0 + " ~ x", illness_death(500)), illness_death(200, seed=1)
    assert model.predict(new, type="incidence", times=8, landmark=4).notna().all(axis=None)
    with pytest.raises(PtmessError, match="another unit"):
        model.predict(new.assign(**new[["rtime", "dtime"]] * factor), type="incidence", times=8, landmark=4)


@pytest.mark.parametrize("type", ["cause-specific", "fine-gray", "transition"])
def test_coxph_predicts_nothing_before_the_first_entry(type):
    data = illness_death(500, entries=(60, 65))
    values = ptmess.coxph(BOTH + " ~ x", data, type=type).predict(data[:1], type="incidence", times=[50, 60, 70])
    assert values.isna().to_numpy().ravel().tolist() == [True, False, False] * 2


def test_observed_states_have_no_landmark_before_the_first_entry():
    data = illness_death(500, entries=(60, 65))
    with pytest.raises(PtmessError, match="Nobody has entered by the landmark 50"):
        ptmess.survfit(BOTH + " ~ 1", data, type="state", landmark=50)
    from_60, whole = (ptmess.survfit(BOTH + " ~ 1", data, type="state", landmark=x).at(70) for x in (60, None))
    assert_allclose(from_60.tidy()["estimate"], whole.tidy()["estimate"])


def test_a_much_healthier_and_longer_cohort_has_a_way_out():
    fit, new = ptmess.fit(FROM_0 + " ~ x", illness_death(500), method="cox"), illness_death(500, seed=1)
    new[["rtime", "dtime"]] *= 10
    with pytest.raises(PtmessError, match="censor follow-up at") as error:
        fit.evaluate(new, times=10)
    end = float(re.findall(r"censor follow-up at ([\d.]+)", str(error.value))[0])
    new["relapse"], new["death"] = new["relapse"] * (new["rtime"] < end), new["death"] * (new["dtime"] < end)
    assert max(oe(fit.evaluate(new.assign(**new[["rtime", "dtime"]].clip(upper=end)), times=10))) < 0.5


def test_a_longer_follow_up_is_no_other_unit():
    data = illness_death(2000)
    short = data.assign(relapse=data["relapse"] * (data["rtime"] < 2), death=data["death"] * (data["dtime"] < 2))
    fit = ptmess.fit(FROM_0 + " ~ x", short.assign(**short[["rtime", "dtime"]].clip(upper=2)), method="cox")
    new = illness_death(2000, seed=1)
    assert_allclose(oe(fit.evaluate(new, times=2)), 1, atol=0.25)
    assert fit.predict(new, type="incidence", times=2, landmark=1).notna().all(axis=None)
