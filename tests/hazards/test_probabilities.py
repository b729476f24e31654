import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import ptmess
from ptmess import PtmessError
from tests.benchmarks.probabilities import crossing_hazards, illness_death, known_curves
from tests.reference.cases import tied_data

LEFT = "Surv(t1, d1) + Surv(t2, d2)"


@pytest.mark.parametrize("times", [[6], [0, 2, 6, 7], [6.5, 6, 6, 1]])
def test_competing_incidences_by_hand_on_any_grid(times):
    data = pd.DataFrame({"t": [2, 2, 3, 5, 7], "s": [1, 2, 0, 1, 0]})
    predicted = ptmess.fit("Surv(t, s == 1) + Surv(t, s == 2) ~ 1", data).predict(data, type="incidence", times=times)
    assert predicted.columns.tolist() == [(event, time) for event in ("s == 1", "s == 2") for time in times]
    assert_allclose(predicted.iloc[0, [times.index(6), len(times) + times.index(6)]], [0.5, 0.2])


@pytest.mark.parametrize("method", ["hybrid", "paper", Ridge()])
@pytest.mark.parametrize(("left", "weights"), [(LEFT, None), ("Surv(entry, t1, d1) + Surv(entry, t2, d2)", "w")])
def test_without_covariates_curves_are_aalen_johansen(method, left, weights):
    data, times = tied_data(2, 300), np.linspace(0, 1.2, 30)
    fit = ptmess.fit(f"{left} ~ 1", data, method=method, weights=weights, n_trees=5)

    def agree(predicted, observed):
        # Death is a sum over states, which under censoring differs a little from its Kaplan-Meier curve.
        expected = observed.tidy()["estimate"].to_numpy().reshape(2, -1)
        assert_allclose(predicted["d1"].iloc[0], expected[0], atol=1e-10)
        assert_allclose(predicted["d2"].iloc[0], expected[1], atol=0.015)

    curves = ptmess.survfit(f"{left} ~ 1", data, type="incidence", weights=weights)
    agree(fit.predict(data[:1], type="incidence", times=times), curves.at(times))
    either = ptmess.survfit(f"{left.replace('d1', 'd1 | d2')} ~ 1", data, weights=weights)
    agree(fit.predict(type="survival", times=times), either.at(times))
    agree(fit.predict(type="rmst", times=0.75), either.rmst(0.75))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(12, 300), st.sampled_from(["hybrid", "forest", Ridge()]))
def test_curves_are_coherent(seed, n, method):
    data = tied_data(seed, n).assign(third=lambda d: (d["d1"] == 0) & (d["d2"] == 1))
    data.loc[0, ["t1", "t2", "d1", "d2", "third"]] = 1, 1, 0, 1, True
    data.loc[1, ["t1", "t2", "d1", "d2", "third"]] = 1, 1, 1, 0, False
    terminal = {"d2": ["d1"], "d1": ["third"], "third": ["d1"]}
    fit = ptmess.fit(f"{LEFT} + Surv(t1, third) ~ risk + arm", data, method=method, terminal=terminal, n_trees=20)
    times = np.linspace(0, 1, 21)
    incidence, survival = (
        fit.predict(data, type=x, times=times).to_numpy().reshape(n, 3, -1) for x in ("incidence", "survival")
    )
    assert (np.diff(incidence) >= 0).all() and (np.diff(survival) <= 0).all()
    assert incidence.min() >= 0 and survival.min() >= 0 and (incidence + survival).max() <= 1 + 1e-12
    assert (survival[:, 0] <= survival[:, 1]).all()
    assert (incidence[:, 0] + incidence[:, 2]).max() <= 1 + 1e-12


def test_rmst_is_the_area_under_survival(cohort):
    fit, grid = ptmess.fit(f"{LEFT} ~ .", cohort), np.arange(0, 5, 0.001) + 0.0005
    survival = fit.predict(cohort[:5], type="survival", times=grid).to_numpy().reshape(5, 2, -1)
    assert_allclose(fit.predict(cohort[:5], type="rmst", times=[5]), survival.sum(axis=2) * 0.001, atol=1e-6)


def test_nothing_is_extrapolated():
    data = pd.DataFrame({"t": [5, 7, 10, 20], "open": [1, 1, 1, 0], "ended": 1, "x": [4, 2, 3, 1]})
    for status, right, beyond in (
        ("open", "x", np.nan),
        ("ended", "x", np.nan),
        ("open", "1", np.nan),
        ("ended", "1", 0),
    ):
        fit = ptmess.fit(f"Surv(t, {status}) ~ {right}", data)
        survival = fit.predict(data, type="survival", times=[0, 10, 20, 21])[status]
        assert (survival[0] == 1).all() and (survival[20] == survival[10]).all() == (status == "open")
        assert_allclose(survival[21], beyond, atol=1e-12)


def test_noise_shrinks_to_the_curve_without_covariates():
    data = ptmess.datasets.simulate_illness_death(1000, beta=np.zeros((3, 3)))
    left = "Surv(time1, event1) + Surv(time2, event2)"
    noise, null = (ptmess.fit(f"{left} ~ {x}", data).predict(data, type="incidence", times=[2, 5]) for x in (".", "1"))
    assert np.abs(noise - null).to_numpy().mean() < 0.01


def test_a_lone_early_entrant_does_not_decide_everyones_curve():
    data = tied_data(0, 400).assign(entry=1, t1=lambda d: d["t1"] + 1)
    data.loc[0, ["entry", "t1", "d1"]] = 0, 0.5, 1
    assert ptmess.fit("Surv(entry, t1, d1) ~ arm", data).predict(type="incidence", times=1).max().item() == 0
    assert "before everyone has entered" in str(ptmess.survfit("Surv(entry, t1, d1) ~ 1", data))


@pytest.mark.parametrize("design", ["plain", "dependent censoring", "monthly visits"])
def test_known_curves_are_recovered(design):
    errors = known_curves(design)
    assert max(errors["relapse"], errors["death"]) < 0.02


def test_crossing_hazards():
    assert crossing_hazards(4000, with_peer=False)["hybrid"] < 0.04


@pytest.mark.parametrize(
    "options",
    [
        {"times": [1]},
        {"type": "incidence"},
        {"type": "hazard"},
        *({"type": "rmst", "times": x} for x in ([-1], [np.nan], [], "soon")),
    ],
)
def test_bad_requests(cohort, options):
    with pytest.raises(PtmessError, match=r"type|times"):
        ptmess.fit(f"{LEFT} ~ 1", cohort).predict(cohort, **options)


def test_a_composite_event_is_at_least_as_likely_as_its_part(colon):
    fit = ptmess.fit("Surv(rtime, recur | death) + Surv(dtime, death) ~ .", colon)
    composite, part = fit.predict(colon, type="incidence", times=3000).to_numpy().T
    assert (composite >= part).all()


@pytest.mark.parametrize("among", ["recur == 1", "recur >= 0"])
def test_missing_deaths_do_not_bias_the_incidence_of_relapse(among):
    data = ptmess.datasets.simulate_illness_death(8000).rename(columns={"event1": "recur"})
    holed = data.assign(event2=data["event2"].mask(data.eval(among) & (data.index % 2 == 0)))
    fits = (ptmess.fit("Surv(time1, recur) + Surv(time2, event2) ~ 1", x, terminal=["event2"]) for x in (data, holed))
    assert_allclose(*(fit.predict(type="incidence", times=9).iloc[0, 0] for fit in fits), atol=0.005)


def test_hazards_from_a_sample_of_the_stays_agree_with_those_from_all(monkeypatch):
    data = illness_death(6000, "independent censoring", np.random.default_rng(0))

    def incidence():
        fit = ptmess.fit("Surv(t1, d1) + Surv(t2, d2) ~ .", data, n_trees=10)
        return fit.predict(data[:500], type="incidence", times=[12, 36]).to_numpy()

    from_all = incidence()
    monkeypatch.setattr("ptmess._hazards.likelihood._ENOUGH_STAYS", 1500)
    difference = incidence() - from_all
    assert 0 < np.abs(difference).mean() < 0.01
    assert np.abs(difference.mean(axis=0)).max() < 0.003
