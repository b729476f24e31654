"""The likelihood of events that are seen only at visits, and the fit that rests on it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

import ptmess
from ptmess._data.study import read_study
from ptmess._hazards.panel.likelihood import evaluate, log_likelihoods, per_block
from ptmess._hazards.panel.observations import make_panel
from ptmess._hazards.panel.parameters import make_parameters
from ptmess._process.process import Process
from ptmess._workers import ONE_THREAD
from tests.visit_cohorts import ILL, ILLNESS_DEATH, WITH_ENTRY, simulate, true_hazards, true_states

PROCESS = Process.from_terminal(["ill", "death"], {"death": ["ill"]})
FALLS_ILL, DIES, DIES_ILL = 0.3, 0.1, 0.8


def fit(data, outcomes=ILLNESS_DEATH, right=".", **options):
    return ptmess.fit(f"{outcomes} ~ {right}", data, progress=False, **options)


def constant_hazards(data):
    panel = make_panel(read_study(f"{ILLNESS_DEATH} ~ 1", data, takes_intervals=True).cohort, PROCESS)
    baseline = np.outer(np.diff(panel.grid.edges), [FALLS_ILL, DIES, DIES_ILL])[:, None]
    return replace(make_parameters(panel, 0, lambda k, maker: []).template, baseline=baseline), panel


def true_incidence(x, time, **options):
    states = true_states(x, time, **options)
    return np.column_stack([states["ill"], states["death"]]) + states[["ill + death"]].to_numpy()


def at_visits(onset, visits):
    """The ends of each interval, from visits of shape (visits, subjects) that are NaN if missed."""
    left = np.where(visits < onset, visits, 0).max(axis=0)
    right = np.where(visits >= onset, visits, np.inf).min(axis=0)
    return left, right


@pytest.fixture(scope="module")
def cohort():
    return simulate(4000, 1)[0]


@pytest.fixture(scope="module")
def fitted(cohort):
    return fit(cohort)


def test_the_likelihood_is_that_of_the_matrix_exponential():
    data = simulate(60, 0)[0]
    model, panel = constant_hazards(data)
    generator = np.array([[-FALLS_ILL - DIES, FALLS_ILL], [0, -DIES_ILL]])

    def by_hand(row):
        alive = np.array([np.exp(generator[0, 0] * row.left), 0])
        if np.isnan(row.right):
            alive = alive @ expm(generator * (row.time - row.left))
        else:
            alive = alive @ expm(generator * (row.right - row.left)) * [0, np.exp(-DIES_ILL * (row.time - row.right))]
        length = np.diff(panel.grid.edges)[np.searchsorted(panel.grid.edges, row.time) - 1]
        return np.log(alive @ [DIES, DIES_ILL] * length if row.death else alive.sum())

    ours = log_likelihoods(model, panel, np.empty((0, len(data))), ONE_THREAD)
    np.testing.assert_allclose(ours, data.apply(by_hand, axis=1), atol=1e-7)


def test_the_score_is_the_derivative_of_the_likelihood():
    data, rng = simulate(400, 0)[0], np.random.default_rng(0)
    panel, features = constant_hazards(data)[1], data[["x1"]].to_numpy().T
    parameters = make_parameters(panel, 1, lambda k, maker: [maker.of_feature(0, "own score")])
    beta, step = rng.normal(size=(2, len(parameters.fixed))) * [[0.1], [1e-6]]
    at, above, below = (evaluate(parameters, panel, features, ONE_THREAD, x) for x in (beta, beta + step, beta - step))
    assert at.score @ step == pytest.approx((above.value - below.value) / 2, rel=1e-5)


def test_drawn_courses_agree_with_the_bounds_and_with_the_expected_counts():
    data = simulate(5000, 0)[0]
    model, panel = constant_hazards(data)
    uniform = np.random.default_rng(0).random(len(data))
    parts = per_block(model, panel, np.empty((0, len(data))), ONE_THREAD, lambda x, _: x, uniform)
    drawn, expected = np.hstack([x.drawn for x in parts]), np.vstack([x.observed for x in parts])
    assert ((panel.lower <= drawn) & (drawn <= panel.upper)).all()
    assert np.isfinite(drawn[0]).mean() == pytest.approx(expected[:, 0].mean(), abs=0.015)


def test_incidence_counts_the_illness_that_death_hid(fitted, cohort):
    error = fitted.predict(cohort.filter(like="x"), type="incidence", times=6).to_numpy() - true_incidence(cohort, 6)
    assert np.abs(error.mean(axis=0)).max() < 0.015
    assert np.abs(error).mean(axis=0).max() < 0.025


def test_the_effect_of_illness_on_death_is_recovered(fitted):
    row = fitted.history_effects().tidy().iloc[0]
    assert (row.event, row.after) == ("death", "ill")
    assert row.conf_low < 3 < row.conf_high < 4.5


def test_from_a_landmark_the_state_since_the_last_visit_is_uncertain(fitted):
    x = pd.DataFrame({"x1": 0.5, "x2": 0.0, "x3": 0.0, "x4": 0.0, "x5": 0.0}, range(4))
    new = x.assign(left=[1, 4, 1, 1], right=[np.nan, np.nan, 3, 5], time=[4, 4, 4, 9], death=0)
    states = fitted.predict(new, type="state", landmark=4, times=4).to_numpy()
    alive = true_states(x, 3)[["event-free", "ill"]].iloc[0]
    np.testing.assert_allclose(states[0, :2], alive / alive.sum(), atol=0.03)
    np.testing.assert_allclose(states[1:3, :2], np.eye(2))
    # What a visit after the landmark found is not used.
    np.testing.assert_allclose(states[3], states[0])
    later = fitted.predict(new, type="incidence", landmark=4, horizon=2).to_numpy()
    np.testing.assert_allclose(later[0], states[0, :2] @ later[1:3])
    assert later[2, 1] == pytest.approx(1 - np.exp(-2 * true_hazards(x)[2, 0]), abs=0.03)
    stated = fitted.predict(x[:1], type="incidence", landmark=4, horizon=2, history={})
    np.testing.assert_allclose(stated.iloc[0], later[1])


@pytest.mark.parametrize("kind", ["incidence", "survival", "rmst", "state", "state-time", "median", "risk"])
def test_every_type_of_prediction_survives_saving(fitted, cohort, kind, tmp_path):
    fitted.save(tmp_path / "visits.ptmess")
    options = {"type": kind} | ({} if kind in ("median", "risk") else {"times": 5})
    options |= {} if kind == "risk" else {"landmark": 2}
    ours = fitted.predict(cohort[:50], **options)
    assert ours.notna().any(axis=None)
    pd.testing.assert_frame_equal(ptmess.load(tmp_path / "visits.ptmess").predict(cohort[:50], **options), ours)


def test_the_order_of_rows_the_unit_of_time_and_threads_change_nothing():
    data = simulate(500, 2)[0]
    other = data[::-1].assign(left=data.left * 12, right=data.right * 12, time=data.time * 12)
    first = fit(data).predict(data[:20].filter(like="x") + 0.01, type="incidence", times=5)
    second = fit(other, n_jobs=1).predict(data[:20].filter(like="x") + 0.01, type="incidence", times=60)
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_delayed_entry():
    data = simulate(4000, 3, entry=True)[0]
    x = data.filter(like="x")
    predicted = fit(data, WITH_ENTRY).predict(x, type="incidence", landmark=2, horizon=5, history={})
    assert np.abs((predicted - true_incidence(x, 5)).mean()).max() < 0.02


@pytest.mark.parametrize("shape", [0.6, 2.5])
@pytest.mark.parametrize("design", ["one visit", "the same visits"])
def test_a_weibull_curve_is_recovered_from_few_visits(design, shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    onset = 5 * (rng.exponential(size=20_000) / np.exp(0.6 * x)) ** (1 / shape)
    visits = rng.uniform(0, 9, (1, 20_000)) if design == "one visit" else np.outer([3, 6, 9], np.ones(20_000))
    left, right = at_visits(onset, visits)
    data, times = pd.DataFrame({"left": left, "right": right, "x": x}), np.array([2, 4.5, 8])
    error = fit(data, ILL).predict(data[["x"]], type="survival", times=times) - np.exp(
        -np.outer(np.exp(0.6 * x), (times / 5) ** shape)
    )
    assert error.mean().abs().max() < 0.025


def test_two_events_at_visits_beside_exact_ones():
    n, rng = 4000, np.random.default_rng(0)
    x = rng.normal(size=n)
    first, second, stroke, dies = rng.exponential(size=(4, n)) / [[0.12], [0.08], [0.05], [0.06]]
    first /= np.exp(0.6 * x)
    dies = np.where(first < dies, first + (dies - first) / 3, dies)
    time = np.minimum(dies, rng.uniform(6, 10, n))
    visits = np.cumsum(rng.uniform(1, 3, (10, n)), axis=0)
    visits[visits > time] = np.nan
    data = pd.DataFrame({"x": x, "time": time, "death": time == dies, "t": np.minimum(stroke, time)})
    data["stroke"], (data["l1"], data["r1"]) = stroke < time, at_visits(first, visits)
    data["l2"], data["r2"] = at_visits(second, visits)
    outcomes = (
        "Surv(l1, r1, type = 'interval2', name = 'a') + Surv(l2, r2, type = 'interval2', name = 'b') + "
        "Surv(t, stroke) + Surv(time, death)"
    )
    truth = [np.mean((own < 5) & (own <= dies)) for own in (first, second, stroke, dies)]
    predicted = fit(data, outcomes).predict(data[["x"]], type="incidence", times=5)
    np.testing.assert_allclose(predicted.mean(), truth, atol=0.015)


def test_cases_at_time_zero_and_deaths_in_whole_years_are_jumps():
    data = simulate(3000, 4)[0]
    data.loc[:599, ["left", "right"]] = 0
    data["time"] = np.ceil(data.time)
    predicted = fit(data).predict(data.filter(like="x"), type="incidence", times=[0, 1.9, 2]).mean()
    assert predicted["ill", 0] == pytest.approx(0.2, abs=0.01)
    for time in (1.9, 2):
        assert predicted["death", time] == pytest.approx(np.mean(data.death * (data.time <= time)), abs=0.01)


def test_equal_ends_give_the_curve_of_exact_times():
    data, onset = simulate(3000, 5)
    data = data.assign(left=np.minimum(onset, data.time), right=np.where(onset < data.time, onset, np.nan))
    exact = fit(data.assign(ill=data.right.notna()), "Surv(left, ill) + Surv(time, death)", "1")
    pair = (x.predict(data[:1], type="state", times=[2, 5, 8]) for x in (fit(data, right="1"), exact))
    np.testing.assert_allclose(*pair, atol=0.012)


@pytest.mark.parametrize("n", [12, 40])
@pytest.mark.parametrize("method", ["hybrid", "forest", "paper"])
def test_tiny_cohorts_give_probabilities(n, method):
    data = simulate(n, 6)[0]
    states = fit(data, method=method, terminal=["death"], n_trees=20).predict(data, type="state", times=4)
    np.testing.assert_allclose(states.sum(axis=1), 1)


def test_events_with_different_entries_are_refused():
    with pytest.raises(ptmess.PtmessError, match="same entry"):
        fit(simulate(300, 0, entry=True)[0], f"{ILL} + Surv(entry, time, death)")
