"""The multi-state model: what holds for any data, and its two numerical parts against outside references."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm

import ptmess
from ptmess._hazards.grid import ANY_EVENT, Grid
from ptmess._hazards.model import HazardModel
from ptmess._hazards.product_integral import Request, Start, make_rates, occupy
from ptmess._inference.cox.likelihood import CoxData, fit_cox, robust_variance
from ptmess._process.origins import Origin
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._workers import Workers

EVENTS = ("relapse", "toxicity", "death")
FORMULA = " + ".join(f"Surv({event}_time, {event})" for event in EVENTS)


def courses(step, n=400):
    """Death is likeliest soon after a relapse, and may come on its day. Times are rounded up to `step`."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=n)
    relapse, toxicity, death = rng.exponential([[3], [5], [12]], (3, n)) / np.exp(x / 2)
    death = np.where(relapse < death, relapse + 2 * rng.weibull(0.5, n) * (rng.random(n) > 0.1), death)
    *times, end = np.ceil(np.array([relapse, toxicity, death, rng.uniform(3, 12, n)]) / step) * step
    data = pd.DataFrame({"x": x})
    for event, time in zip(EVENTS, times, strict=True):
        data[f"{event}_time"] = np.minimum(time, np.minimum(times[-1], end))
        data[event] = (time == data[f"{event}_time"]).astype(int)
    return data


@cache
def fitted(step, covariates):
    data = courses(step)
    return ptmess.fit(f"{FORMULA} ~ {covariates}", data, terminal=["death"], n_trees=10, progress=False), data[:40]


designs = st.tuples(st.sampled_from([2.0**-10, 1.0]), st.sampled_from(["x", "1"]))
moments = st.one_of(st.integers(0, 3).map(float), st.floats(0, 3).map(lambda x: round(x, 4)))
landmarks = st.one_of(st.none(), moments)
delays = st.lists(moments, min_size=1, max_size=4, unique=True).map(np.array)
types = st.sampled_from(["state", "state-time", "incidence", "survival", "rmst"])


def predict(fit, new, type, times, landmark):
    """Shape (rows, events or states, times)."""
    table = fit.predict(new, type=type, times=times, landmark=landmark)
    return table.to_numpy().reshape(len(new), -1, len(times))


@settings(max_examples=40)
@given(designs, landmarks, delays)
def test_states_sum_to_one_and_give_every_other_type(design, landmark, delay):
    fit, new = fitted(*design)
    times = delay + (landmark or 0)
    state, spent = (predict(fit, new, type, times, landmark) for type in ("state", "state-time"))
    assert state.min() >= 0
    assert_allclose(state.sum(axis=1), 1, rtol=0, atol=1e-9)
    assert_allclose(spent.sum(axis=1) - delay, 0, atol=1e-9)
    has = np.array([[event in name.split(" + ") for name in fit.states] for event in EVENTS])
    is_free = ~has & ~has[-1]
    for type, expected in {"incidence": has @ state, "survival": is_free @ state, "rmst": is_free @ spent}.items():
        assert_allclose(predict(fit, new, type, times, landmark), expected, rtol=0, atol=1e-9)


@settings(max_examples=40)
@given(designs, moments, delays, types, st.booleans())
def test_nothing_after_the_landmark_changes_a_prediction(design, landmark, delay, type, all_happen):
    fit, new = fitted(*design)
    other = new.copy()
    for event in EVENTS:
        is_ahead = new[f"{event}_time"] > landmark
        other.loc[is_ahead, [f"{event}_time", event]] = landmark + all_happen, int(all_happen)
    expected, result = (predict(fit, data, type, landmark + delay, landmark) for data in (new, other))
    assert_allclose(result, expected, rtol=0, atol=1e-12, equal_nan=False)


@settings(max_examples=40)
@given(designs, delays, types, st.integers(0, 39), st.sampled_from([None, "seen"]))
def test_results_do_not_depend_on_the_other_rows_and_times(design, delay, type, row, landmark):
    fit, new = fitted(*design)
    new = new.assign(seen=np.arange(len(new)) % 7 / 2)
    times = delay + new.seen[row]
    together = predict(fit, new, type, times, landmark)[row, :, 0]
    alone = predict(fit, new[row : row + 1], type, times[:1], landmark)[0, :, 0]
    assert_allclose(alone, together, rtol=0, atol=1e-9, equal_nan=False)


@pytest.mark.parametrize(("start", "landmark"), [(0, 0.0), (0, 1.234), (1, 1.234), (3, 2.0)])
def test_the_product_integral_is_the_matrix_exponential(start, landmark):
    space, edges = Process.from_terminal(EVENTS, {"death": EVENTS[:2]}), np.linspace(0, 5, 201)
    rate = np.random.default_rng(0).uniform(0.1, 0.6, len(space.transitions))
    slope, x = np.array([0.5, -0.3, 0.2]), np.array([-1.0, 0.0, 1.5])
    system = HazardModel(
        process=space,
        grid=Grid(edges, np.full(200, ANY_EVENT)),
        baseline=np.outer(np.diff(edges), rate)[:, None],
        predictor=np.tile([move.event for move in space.transitions], (200, 1)),
        coefficients=slope[:, None],
        cuts=np.empty(0),
        duration_effects=np.zeros((1, len(rate))),
        same_day=np.zeros((2, len(rate))),
        parents=np.zeros(3, np.int64),
        last_times=np.full(3, 5.0),
        windows=np.zeros(3),
    )
    size, position, times = len(space.states), space.states.index, np.array([2.51, 5.0])
    seen = Origin(np.full(3, landmark), np.full(3, start), np.zeros(3))
    state, spent = (
        system.predict(x[None], seen, np.eye(size, dtype=bool), kind, times, Workers(1))
        for kind in ("state", "state-time")
    )
    for row, value in enumerate(x):
        generator = np.zeros((size, size))
        for move, baseline in zip(space.transitions, rate, strict=True):
            generator[position(move.origin), position(move.target)] = baseline * np.exp(slope[move.event] * value)
        generator -= np.diag(generator.sum(axis=1))
        # The upper right block of this matrix's exponential is the integral of the upper left one.
        augmented = np.block([[generator, np.eye(size)], [np.zeros((size, 2 * size))]])
        exact = np.array([expm(augmented * (time - landmark))[position(start)] for time in times]).T
        assert_allclose(np.vstack([state[row], spent[row]]), exact, rtol=0, atol=3e-4)


@pytest.mark.parametrize("start", [0, 1])
def test_the_product_integral_allows_loops(start):
    # Well and ill lead to each other and to death, and the ill can fall ill again.
    origin, target, rate = np.array([0, 0, 1, 1, 1]), np.array([1, 2, 0, 1, 2]), np.array([0.6, 0.1, 0.9, 0.5, 0.3])
    edges, times = np.linspace(0, 5, 101), np.array([1.0, 5.0])
    hazard, zeros = np.outer(np.diff(edges), rate)[:, None], np.zeros((100, 5))
    rates = make_rates(edges, origin, target, hazard, zeros.astype(np.intp), np.empty(0), zeros)
    request = Request(times, 20 * times, np.eye(3, dtype=bool), False, 0)
    result = occupy(rates, np.ones((1, 1)), Start(np.array([start]), *np.zeros((3, 1))), request)[0]
    generator = np.zeros((3, 3))
    generator[origin, target] = rate
    generator -= np.diag(generator.sum(axis=1))
    assert_allclose(result.sum(axis=0), 1, rtol=0, atol=1e-10)
    assert_allclose(result.T, [expm(generator * time)[start] for time in times], rtol=0, atol=2e-4)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("delayed", [False, True])
def test_the_cox_solver_agrees_with_r(r, tmp_path, ties, weighted, delayed):
    rng, n = np.random.default_rng(3), 200
    x = np.column_stack([rng.normal(size=n), rng.integers(0, 2, n)])
    entry = rng.integers(0, 4, n) * float(delayed)
    time = entry + np.ceil(rng.exponential(5 / np.exp(x @ [0.7, -0.5])))
    status, unit, offset = (rng.random(n) < 0.7).astype(int), rng.integers(0, 60, n), rng.normal(0, 0.3, n)
    weight = rng.uniform(0.2, 3, n) if weighted else np.ones(n)
    columns = {"a": x[:, 0], "b": x[:, 1], "entry": entry, "time": time, "status": status}
    pd.DataFrame(columns).assign(unit=unit, known=offset, w=weight).to_csv(tmp_path / "data.csv")
    reference = r(
        """function(path, ties) {
            model <- survival::coxph(survival::Surv(entry, time, status) ~ a + b + offset(known), read.csv(path),
                                     weights = w, cluster = unit, ties = ties, eps = 1e-11)
            c(coef(model), model$naive.var, model$var, diff(model$loglik))
        }"""
    )(str(tmp_path / "data.csv"), ties)

    sets = Outcomes(time, status, entry if delayed else None, weight).risk_sets
    model = fit_cox(CoxData(sets, status, x, offset, efron=ties == "efron"), np.zeros(2), np.zeros(2), tolerance=1e-13)
    result = [*model.beta, *model.variance.ravel(), *robust_variance(model, unit).ravel(), model.gain]
    assert_allclose(result, np.array(reference), rtol=1e-6)
