"""No measure of accuracy is in sample by accident, and nothing is predicted where nothing is known."""

import io

import numpy as np
import pandas as pd
import pytest

import ptmess

FORMULA = "Surv(rtime, recur) + Surv(dtime, death) ~ ."
LEARNED = "Rows that the model learned from, scored out of sample"


@pytest.fixture(scope="module")
def data():
    return ptmess.datasets.load_colon()


@pytest.fixture(scope="module")
def model(data):
    return ptmess.fit(FORMULA, data[:600])


def simulate(n, seed, entry=0.0, ratio=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    start = entry + rng.uniform(0, 5, n) * (entry > 0)
    ill, dead = (start + rng.exponential(10 / np.exp(x / 2)) for _ in range(2))
    dead = np.where(ill < dead, ill + rng.exponential(10 / np.exp(x / 2) / ratio), dead)
    end = np.minimum(dead, start + 12)
    return pd.DataFrame(
        {"x": x, "t0": start, "t1": np.minimum(ill, end), "d1": ill < end, "t2": end, "d2": dead <= end}
    )


@pytest.mark.parametrize("method", ["hybrid", "cox", "paper"])
def test_training_rows_given_as_new_are_scored_out_of_sample(data, method):
    fit = ptmess.fit(FORMULA, data[:300], method=method, n_trees=30)
    given = pd.read_csv(io.StringIO(data[:300].sample(frac=1, random_state=0).to_csv(index=False)))
    pd.testing.assert_frame_equal(fit.evaluate(given, times=1000).tidy(), fit.evaluate(times=1000).tidy())
    pd.testing.assert_frame_equal(fit.importance(given).tidy(), fit.importance().tidy())
    assert f"{LEARNED}: 300." in str(fit.risk_groups(given))
    assert "out of sample" in str(fit.importance(data[290:400]))


def test_some_training_rows_among_new_ones(data, model):
    mixed = data[400:]
    risk = pd.concat([model.predict()[400:], model.predict(data[600:])])
    expected = ptmess.concordance("Surv(dtime, death) ~ 1", mixed, risk=risk[["death"]])
    scores = model.evaluate(mixed, times=1000)
    found = scores.tidy().query("event == 'death' and metric == 'concordance'")["estimate"]
    assert found.item() == pytest.approx(expected.tidy()["estimate"].item())
    assert f"{LEARNED}: 200." in str(scores)


def test_rows_are_known_with_their_follow_up_cut_short(data, model):
    cut = data[:600].assign(death=lambda d: d["death"] * (d["dtime"] < 1000), dtime=lambda d: d["dtime"].clip(0, 1000))
    assert f"{LEARNED}: 600." in str(model.evaluate(cut.drop(columns=["rtime", "recur"]), times=900))


def test_rows_that_are_equal_by_chance_are_new():
    def coarse(seed):
        return simulate(1500, seed).assign(x=lambda d: d["x"].round(), t2=lambda d: np.ceil(d["t2"] * 10))

    fit = ptmess.fit("Surv(t2, d2) ~ x", coarse(0), method="cox")
    assert not any("learned" in str(fit.evaluate(coarse(seed), times=50)) for seed in range(1, 6))


def test_a_loaded_model_says_that_it_is_in_sample(data, model, tmp_path):
    model.save(tmp_path / "m")
    loaded = ptmess.load(tmp_path / "m")
    assert "In sample" in str(loaded.evaluate(data[300:700], times=1000))
    assert "In sample" not in str(loaded.evaluate(data[600:], times=1000))


def test_recalibration_uses_held_out_scores(data, model):
    same = model.recalibrate(data[:600], slopes=True)
    before, after = (x.predict(data[600:], type="incidence", times=1500).std() for x in (model, same))
    np.testing.assert_allclose(after, before, rtol=0.12)
    assert "Calibration is in sample" in str(same.evaluate(data[:600], times=1000))


@pytest.mark.parametrize("method", ["hybrid", "cox"])
def test_recalibration_gives_the_new_cohorts_history(method):
    fit = ptmess.fit("Surv(t1, d1) + Surv(t2, d2) ~ x", simulate(1500, 0), method=method)
    new = simulate(3000, 1, ratio=4)
    moved = fit.recalibrate(new)
    assert moved.history_effects().tidy()["estimate"].item() == pytest.approx(4, rel=0.15)
    assert moved.transitions().tidy()["n_event"][0] == new["d1"].sum()


@pytest.mark.parametrize("right", ["x", "1"])
def test_nothing_is_known_before_the_first_entry(right):
    formula = f"Surv(t0, t1, d1) + Surv(t0, t2, d2) ~ {right}"
    old = simulate(600, 0, entry=70)
    for fit in ptmess.fit(formula, old), ptmess.fit(formula, simulate(600, 1, entry=45)).recalibrate(old):
        early, on_time = (fit.predict(old[:2], type="incidence", times=75, landmark=x, history={}) for x in (50, 70))
        assert early.isna().all(axis=None)
        assert (on_time > 0.1).all(axis=None)
        assert fit.predict(old[:2], type="survival", times=[60, 75]).isna().sum().tolist() == [2, 0, 2, 0]


def test_impossible_values_are_named(data, model):
    with pytest.warns(UserWarning, match="age .* such as 490.*nodes .* such as -3"):
        model.predict(data[:1].assign(age=490, nodes=-3))


def test_cases_at_time_zero_are_counted_and_left_out_of_c():
    data = simulate(2000, 0)
    is_prevalent = data["x"] > 0.6
    data.loc[is_prevalent, ["t1", "d1"]] = 0, True
    fit = ptmess.fit("Surv(t1, d1) ~ x", data)
    rest = data.assign(risk=fit.predict()["d1"])[~is_prevalent]
    expected = ptmess.concordance("Surv(t1, d1) ~ 1", rest, risk=rest["risk"]).tidy()["estimate"].item()
    assert fit.tidy()["concordance"].item() == pytest.approx(expected)
    assert f"at time 0, which its C leaves out: {is_prevalent.sum():,}" in str(fit.summary())


@pytest.mark.parametrize("decimals", [2, 4])
def test_rows_are_known_after_rounding(decimals):
    data = simulate(500, 0).join(pd.DataFrame(np.random.default_rng(1).normal(size=(500, 20))).add_prefix("z"))
    fit = ptmess.fit("Surv(t2, d2) ~ . - t0 - t1 - d1", data, n_trees=20)
    assert f"{LEARNED}: 500." in str(fit.evaluate(data.round(decimals), times=5))
