import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._process.terminal import find_process
from tests.benchmarks.probabilities import illness_death
from tests.conftest import SHARED, need_r_package

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ 1"


def found(formula, data, terminal="auto"):
    return find_process(terminal, read_study(formula, data).events).terminal


def test_the_three_structures(cohort, toy):
    assert found(BOTH, cohort) == {"d2": ["d1"]}
    assert found(BOTH, ptmess.datasets.simulate_synthetic(300)) == {}
    assert found("Surv(time, cause) ~ 1", toy) == {"1": ["2"], "2": ["1"]}


def test_exceptions_and_earlier_last_visits_are_allowed(cohort):
    after_death = cohort.index.isin(cohort.query("d2 == 1 and d1 == 0").index[:1])
    assert found(BOTH, cohort.assign(t1=cohort["t1"] + after_death)) == {"d2": ["d1"]}
    assert found(BOTH, illness_death(500, "monthly visits", np.random.default_rng(0))) == {"d2": ["d1"]}


def test_weak_evidence_is_not_enough(cohort):
    last = cohort["t2"] == cohort["t2"].max()
    rare = cohort.assign(t1=cohort["t2"].mask(last, 0.5), d1=0, d2=last)
    assert found(BOTH, rare) == {}


def test_short_follow_up_by_design_is_not_a_terminal_event():
    rng = np.random.default_rng(0)
    acute, chronic = rng.exponential(200, 500), 100 + rng.exponential(300, 500)
    data = pd.DataFrame(
        {"t1": np.minimum(acute, 100), "d1": acute < 100, "t2": np.minimum(chronic, 700), "d2": chronic < 700}
    )
    assert found(BOTH, data) == {}


@pytest.mark.skipif(not (SHARED / "suite").exists(), reason="the accuracy suite is not beside this checkout")
def test_the_suites_terminal_events():
    for name, spec in json.loads((SHARED / "suite" / "suite.json").read_text())["data"].items():
        events = [status for _, status in spec["events"]]
        expected = {j: [k for k in events if k != j] for j in spec["terminal"]}
        assert found(spec["formula"], pd.read_csv(SHARED / "suite" / f"{name}.csv.gz")) == expected, name


def test_overrides(cohort):
    assert found(BOTH, cohort, []) == {}
    assert found(BOTH, cohort, ["d1"]) == found(BOTH, cohort, {"d1": ["d2"]}) == {"d1": ["d2"]}
    with pytest.raises(PtmessError, match="'death', but the events are 'd1', 'd2'"):
        found(BOTH, cohort, ["death"])


def test_a_terminal_event_competes_at_its_own_time_and_loses_ties():
    # Relapse and death on one day; last seen at 1 and dead at 3; relapse at 4; censored at 5.
    data = pd.DataFrame({"t1": [2, 1, 4, 5], "d1": [1, 0, 1, 0], "t2": [2, 3, 6, 5], "d2": [1, 1, 0, 0]})
    table = ptmess.survfit(BOTH, data, terminal=["d2"]).at([2, 4]).tidy()
    assert_allclose(table["estimate"], [0.25, 0.5, 0.25, 0.5])
    assert "still competes: 1." in str(ptmess.fit(BOTH, data, terminal=["d2"]).summary())


MGUS = "Surv(ptime, pstat) + Surv(futime, death) ~ "
RECORDINGS = {
    "2 decimals": lambda x: x.round(2),
    "6 decimals": lambda x: x.round(6),
    "a day later": lambda x: x + 1 / 365.25,
    "30-day months": lambda x: x * 30.4375 / 30,
}


@pytest.fixture(scope="module")
def mgus_years():
    data = ptmess.datasets.load_mgus2()
    return data.assign(ptime=data["ptime"] / 12, futime=data["futime"] / 12)


@pytest.mark.parametrize("column", ["ptime", "futime"])
@pytest.mark.parametrize("recording", RECORDINGS)
def test_rounding_changes_neither_the_structure_nor_the_numbers(mgus_years, column, recording):
    data = mgus_years.assign(**{column: RECORDINGS[recording](mgus_years[column])})
    assert found(MGUS + "1", data) == {"death": ["pstat"]}
    incidence = ptmess.survfit(MGUS + "1", data, type="incidence").at(20.04).tidy()["estimate"][0]
    assert_allclose(incidence, 0.0998, atol=0.004)


def test_a_time_that_counts_the_first_day(colon):
    data = colon.assign(rtime=colon["rtime"] + 1)
    assert found("Surv(rtime, recur) + Surv(dtime, death) ~ 1", data) == {"death": ["recur"]}


def test_censored_times_that_run_past_an_event_which_nothing_follows(r):
    need_r_package("mstate")
    ebmt3 = r_bridge.load_dataset("ebmt3", "mstate")
    assert found("Surv(prtime, prstat) + Surv(rfstime, rfsstat) ~ 1", ebmt3) == {"rfsstat": ["prstat"]}


def test_the_dead_censored_at_the_end_of_the_study():
    data = ptmess.datasets.simulate_illness_death(600)
    data["time1"] = data["time1"].where(data["event1"] == 1, 10)
    assert found("Surv(time1, event1) + Surv(time2, event2) ~ 1", data) == {"event2": ["event1"]}


@pytest.mark.parametrize(("factor", "ratio"), [(12, "12"), (365.25, "365.25"), (1 / 12, "12")])
def test_two_units_are_refused(mgus_years, factor, ratio):
    data = mgus_years.assign(ptime=(mgus_years["ptime"] * factor).round(2))
    for call in (
        lambda: ptmess.fit(MGUS + "age", data, terminal=["death"]),
        lambda: ptmess.survfit(MGUS + "1", data),
        lambda: ptmess.fit(MGUS + "age", mgus_years).evaluate(data),
    ):
        with pytest.raises(PtmessError, match=f"are {ratio} times those of"):
            call()


@pytest.mark.parametrize(("death_rate", "matters"), [(0.2, True), (0.002, False)])
def test_evidence_that_points_both_ways(death_rate, matters):
    rng = np.random.default_rng(0)
    first, death, end = rng.exponential(4, 4000), rng.exponential(1 / death_rate, 4000), rng.uniform(3, 8, 4000)
    stop = np.where(rng.random(4000) < 0.6, np.minimum(death, end), end)
    data = pd.DataFrame(
        {"t1": np.minimum(first, stop), "d1": first < stop, "t2": np.minimum(death, end), "d2": death < end}
    )
    assert found(BOTH, data, ["d2"]) == {"d2": ["d1"]}
    if matters:
        with pytest.raises(PtmessError, match=r"terminal=\{'d2': \['d1'\]\}; if not, terminal=\[\]"):
            found(BOTH, data)
    else:
        assert found(BOTH, data) == {}


def test_too_many_causes():
    data = pd.DataFrame({"t": np.arange(1, 1001), "cause": pd.Categorical(np.arange(1000) % 251)})
    with pytest.raises(PtmessError, match="250 events; the limit is 50"):
        ptmess.fit("Surv(t, cause) ~ 1", data)
