"""Probabilities under designs that hide part of the history, or leave little to go on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from tests.benchmarks.probabilities import FORMULA, covariates
from tests.benchmarks.states import BOTH, SHAPES, course, known_states, seed_shifts, true_states

YEAR = 365.25


def checked_until(data, end, time="rtime", status="recur"):
    return data.assign(**{time: np.minimum(data[time], end), status: data[status] * (data[time] <= end)})


@pytest.fixture(scope="module")
def rotterdam():
    data = ptmess.datasets.load_rotterdam()
    return data, ptmess.fit(BOTH, data)


def mean(fit, data, years, kind="incidence"):
    return fit.predict(data, type=kind, times=years * YEAR).mean().to_numpy()


@pytest.mark.parametrize("design", SHAPES)
def test_known_states_are_recovered(design):
    errors = known_states(design)
    assert errors["from 0"] < 0.015
    assert max(errors["event-free at landmark"], errors["relapsed at landmark"]) < 0.02


def test_relapse_follow_up_lost_at_random(rotterdam):
    data, whole = rotterdam
    lost = checked_until(data, np.random.default_rng(0).exponential(10 * YEAR, len(data)))
    assert_allclose(mean(ptmess.fit(BOTH, lost), data, 10), mean(whole, data, 10), atol=0.02)


def test_relapse_follow_up_stopped_at_five_years(rotterdam):
    data, whole = rotterdam
    fit = ptmess.fit(BOTH, checked_until(data, 5 * YEAR))
    free, alive = mean(fit, data, 15, "survival")
    assert np.isnan(free) and np.isnan(mean(fit, data, 15, "state")).all()
    assert_allclose(alive, mean(whole, data, 15, "survival")[1], atol=0.02)
    assert_allclose(mean(fit, data, 4), mean(whole, data, 4), atol=0.01)


@pytest.mark.parametrize("right", [".", "1"])
@pytest.mark.parametrize("design", ["a tenth recorded", "blank for early deaths", "soon lost"])
def test_gaps_in_relapse_do_not_bias_death(design, right):
    rng = np.random.default_rng(0)
    data, new, times = course(6000, 1, rng), covariates(3000, rng), np.array([6.0, 24, 72])
    if design == "soon lost":
        data = checked_until(data, rng.exponential(8, len(data)), "t1", "d1")
    else:
        blank = rng.random(len(data)) < (0.9 if design == "a tenth recorded" else 0.6 * data["d2"] * (data["t2"] < 24))
        data.loc[blank, ["t1", "d1"]] = np.nan
    fit = ptmess.fit(FORMULA.replace(".", right), data, terminal=["d2"])
    death = fit.predict(new, type="incidence", times=times)["d2"].mean()
    assert_allclose(death, true_states(new, 1, times)[:, 2:].sum(axis=1).mean(axis=0), atol=0.02)


def case_cohort(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.integers(2, size=20_000), "a": rng.normal(size=20_000), "b": rng.normal(size=20_000)})
    wait = rng.exponential(900 / 8 ** data["x"])
    data = data.assign(t=np.minimum(wait, 1), d=1 * (wait < 1), w=np.where(wait < 1, 1, 50))
    return data[(wait < 1) | (rng.random(len(data)) < 0.02)]


def test_a_case_cohort_sample_keeps_its_evidence():
    new = pd.DataFrame({"x": [0, 1], "a": 0, "b": 0})
    fits = [ptmess.fit("Surv(t, d) ~ .", case_cohort(seed), weights="w") for seed in range(4)]
    risks = np.array([fit.predict(new, type="incidence", times=1).to_numpy().ravel() for fit in fits])
    assert np.diff(np.log(risks)).mean() > 0.75 * np.log(8)


def test_the_last_death_is_not_everyones():
    data = ptmess.datasets.load_mgus2()
    fit = ptmess.fit("Surv(ptime, pstat) + Surv(futime, death) ~ .", data)
    death = fit.predict(data.nsmallest(1, "age"), type="incidence", times=np.arange(426))["death"].iloc[0]
    assert death.diff().max() < 0.02 and death[424] < 0.8 and np.isnan(death[425])


def test_the_seed_moves_no_patient_far():
    assert seed_shifts(10)["largest shift"] < 0.08
