import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from ptmess._input.study import read_study
from ptmess._survival.structure import resolve_terminal
from tests.benchmarks.probabilities import illness_death
from tests.conftest import SHARED

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ 1"


def found(formula, data, terminal="auto"):
    return resolve_terminal(terminal, read_study(formula, data).events)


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
