"""The multi-state model on awkward data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess

FORMULA = "Surv(t1, relapse) + Surv(t2, death)"


def illness_death(n, *, fatal=0.0, step=2.0**-20, seed=0):
    """A share `fatal` of relapses kill that day; after the others the hazard is 0.4. Times round up to `step`."""
    rng = np.random.default_rng(seed)
    relapse, death, after = rng.exponential([[5], [12], [2.5]], (3, n))
    death = np.where(relapse < death, relapse + after * (rng.random(n) >= fatal), death)
    relapse[relapse > death] = np.inf
    relapse, death, end = np.ceil(np.array([relapse, death, rng.uniform(3, 12, n)]) / step) * step
    t2 = np.minimum(death, end)
    columns = {"t1": np.minimum(relapse, t2), "relapse": 1 * (relapse <= t2), "t2": t2, "death": 1 * (death <= end)}
    return pd.DataFrame(columns).assign(x=rng.normal(size=n), entry=0.0, w=1.0)


def aalen_johansen(data, start, landmark, horizon):
    """The textbook product of one transition matrix per day. A state's number is relapse + 2 * death."""
    probability = np.eye(4)[start]
    for day in np.unique([data.t1, data.t2]):
        if landmark < day <= horizon:
            seen = data[(data.entry < day) & (data.t2 >= day)]
            origin = seen.relapse * (seen.t1 < day)
            target = seen.relapse * (seen.t1 <= day) + 2 * seen.death * (seen.t2 == day)
            moves = np.bincount(4 * origin + target, seen.w, minlength=16).reshape(4, 4)
            moves += np.diag(moves.sum(axis=1) == 0)
            probability = probability @ (moves / moves.sum(axis=1, keepdims=True))
    return probability


@pytest.mark.parametrize("design", [{"fatal": 0.3}, {"step": 1.0}, {"fatal": 0.3, "step": 0.25}])
def test_deaths_on_the_day_of_relapse_are_not_charged_to_earlier_relapses(design, tmp_path):
    data = illness_death(200, **design)
    ptmess.fit(f"{FORMULA} ~ 1", data, terminal=["death"]).save(tmp_path / "model.ptmess")
    fit = ptmess.load(tmp_path / "model.ptmess")
    for start, history in enumerate([{}, {"relapse": 1}]):
        result = fit.predict(data[:1], type="state", times=5, landmark=2, history=history)
        assert_allclose(result.iloc[0], aalen_johansen(data, start, 2, 5), rtol=0, atol=1e-9)


def test_tied_days_stay_exact_with_weights_and_delayed_entry():
    data = illness_death(300, fatal=0.3, step=0.5).assign(entry=np.arange(300) % 4 / 2, w=1 + np.arange(300) % 3)
    data = data[data.entry < data.t1]
    fit = ptmess.fit("Surv(entry, t1, relapse) + Surv(entry, t2, death) ~ 1", data, terminal=["death"], weights="w")
    assert_allclose(fit.predict(data[:1], type="state", times=5).iloc[0], aalen_johansen(data, 0, 0, 5), atol=1e-9)


@pytest.mark.parametrize("step", [1.0, 0.25])
def test_a_small_study_with_covariates_tells_the_day_of_relapse_from_later_days(step):
    risks = []
    for seed in range(12):
        data = illness_death(150, fatal=0.4, step=step, seed=seed)
        fit = ptmess.fit(f"{FORMULA} ~ x", data, terminal=["death"], n_trees=10, progress=False)
        risks.append(fit.predict(data, type="incidence", times=4, landmark=2, history={"relapse": 1})["death"])
    assert np.mean(risks) == pytest.approx(1 - np.exp(-0.4 * 2), abs=0.05)


def test_a_status_column_is_not_read_as_the_time_of_an_event():
    data = illness_death(50)
    fit = ptmess.fit(f"{FORMULA} ~ 1", data)
    with pytest.raises(ptmess.PtmessError, match="'relapse' is its status"):
        fit.predict(data, type="state", times=4, landmark=2, history={"relapse": "relapse"})


@pytest.mark.parametrize("step", [2.0**-20, 1.0])
def test_independent_events_with_their_own_censoring(step):
    rng = np.random.default_rng(0)
    time = np.ceil(rng.exponential(5, (2, 3000)) / step) * step
    end = np.ceil(rng.uniform(1, [[5], [12]], time.shape) / step) * step
    data = pd.DataFrame(np.vstack([np.minimum(time, end), time <= end]).T, columns=["t1", "t2", "a", "b"])
    result = ptmess.fit("Surv(t1, a) + Surv(t2, b) ~ 1", data).predict(data[:1], type="incidence", times=[4, 8])
    truth = 1 - np.exp(-np.array([4, np.nan, 4, 8]) / 5)
    assert_allclose(result.iloc[0], truth, atol=0.03)


def test_a_follow_up_time_without_its_status_is_no_history(colon):
    fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age", colon)
    with pytest.raises(ptmess.PtmessError, match="last follow-up of those without"):
        fit.predict(colon[["age", "rtime"]], type="state", times=900, landmark=800, history={"recur": "rtime"})
