"""Hazards and incidences against known truths, under designs in which time is coarse or follow-up is uneven."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from tests.conftest import need_r_package

BOTH = "Surv(t1, relapse) + Surv(t2, death)"


def illness_death(n, seed, ratio):
    """Relapse has the hazard 0.15, and death 0.05, or `ratio` times that after a relapse. x changes nothing."""
    rng = np.random.default_rng(seed)
    relapse, death, gap = rng.exponential([[1 / 0.15], [20], [20 / ratio]], (3, n))
    death, end = np.where(relapse < death, relapse + gap, death), rng.uniform(6, 15, n)
    t2 = np.minimum(death, end)
    outcomes = {"t1": np.minimum(relapse, t2), "relapse": 1 * (relapse < t2), "t2": t2, "death": 1 * (death < end)}
    return pd.DataFrame(outcomes).assign(x=rng.normal(size=n))


def test_a_death_some_days_after_a_late_relapse_is_no_death_without_relapse(r):
    need_r_package("mstate")
    ebmt4 = r_bridge.load_dataset("ebmt4", "mstate")
    formula, terminal = "Surv(rel, rel.s) + Surv(srv, srv.s) ~ 1", ["rel.s", "srv.s"]
    curves = ptmess.survfit(formula, ebmt4, terminal=terminal)
    assert curves.tidy().groupby("event")["n_event"].sum().to_dict() == {"rel.s": 370, "srv.s": 533}
    assert ptmess.fit(formula, ebmt4, terminal=terminal).transitions().tidy()["n_event"].tolist() == [370, 533]


@pytest.mark.parametrize("relapse_rate", [1 / 2000, 1 / 100_000])
def test_the_first_of_two_terminal_events_wins(relapse_rate):
    rng, n = np.random.default_rng(0), 6000
    relapse, death, end = np.ceil([*rng.exponential([[1 / relapse_rate], [4000]], (2, n)), rng.uniform(2000, 6000, n)])
    first = pd.DataFrame({"t": np.minimum(np.minimum(relapse, death), end)})
    first["cause"] = pd.Categorical(np.select([relapse == first["t"], death == first["t"]], [1, 2]))
    death = np.where(relapse <= death, relapse + rng.integers(3, 41, n), death)
    t2 = np.minimum(death, end)
    data = pd.DataFrame({"t1": np.minimum(relapse, t2), "relapse": relapse <= t2, "t2": t2, "death": death <= end})
    expected = ptmess.survfit("Surv(t, cause) ~ 1", first).at([1000, 5000]).tidy()["estimate"]
    options = {"formula": f"{BOTH} ~ 1", "data": data, "terminal": ["relapse", "death"]}
    assert_allclose(ptmess.survfit(**options).at([1000, 5000]).tidy()["estimate"], expected)
    assert_allclose(ptmess.fit(**options).predict(type="incidence", times=[1000, 5000]).iloc[0], expected, atol=1e-6)


@pytest.mark.parametrize("method", ["cox", "hybrid"])
def test_death_after_relapse_in_whole_years(method):
    data = illness_death(8000, 0, 3)
    fit = ptmess.fit(f"{BOTH} ~ x", data.assign(t1=np.ceil(data["t1"]), t2=np.ceil(data["t2"])), method=method)
    risk = fit.predict(data[:200], type="incidence", times=5, landmark=2, history={"relapse": 1})["death"]
    assert_allclose(risk.mean(), 1 - np.exp(-0.15 * 3), atol=0.02)


@pytest.mark.parametrize("right", ["x", "1"])
@pytest.mark.parametrize("last_check", [2, 5])
def test_the_effect_of_relapse_when_checks_for_it_end_early(last_check, right):
    data = illness_death(12_000, 1, 8)
    data = data.assign(t1=data["t1"].clip(upper=last_check), relapse=data["relapse"] * (data["t1"] <= last_check))
    effect = ptmess.fit(f"{BOTH} ~ {right}", data, n_trees=10).history_effects().tidy().iloc[0]
    assert 7 < effect["conf_low"] < 8 < effect["conf_high"] < 9.2
