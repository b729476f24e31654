import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptmess
import r_bridge
from ptmess._inference.curves import curves
from r_bridge._case import largest_difference
from r_bridge._quantities import in_ptmess
from tests.conftest import need_r_package
from tests.reference.cases import designs, stored_cases, tied_data
from tests.reference.regenerate import STORED, thinned


def failures(validation):
    return validation.tidy().query("not passed").to_dict("records")


@pytest.mark.parametrize("name", stored_cases())
def test_stored_r_values(name):
    ours = in_ptmess(stored_cases()[name])
    stored = {(event, what): rest for case, event, what, *rest in json.loads(STORED.read_text()) if case == name}
    assert stored.keys() == ours.keys()
    for key, (length, values) in stored.items():
        assert len(ours[key]) == length
        assert largest_difference(thinned(ours[key]), np.array(values, float)) < 1e-9, key


@pytest.mark.parametrize("name", stored_cases())
def test_live(r, name):
    assert not failures(r_bridge.validate(**vars(stored_cases()[name])))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(30, 150), st.sampled_from(list(designs(None))))
def test_generated_data_with_ties(r, seed, n, design):
    assert not failures(r_bridge.validate(**vars(designs(tied_data(seed, n))[design])))


def test_lung(r):
    lung = r_bridge.load_dataset("lung")
    assert not failures(r_bridge.validate("Surv(time, status) ~ .", lung))
    assert not failures(r_bridge.validate("Surv(time / 365.25, status == 2) ~ ph.ecog", lung))


def test_scrdata(semicomprisks):
    data = r_bridge.load_dataset("scrData", package="SemiCompRisks")
    validation = r_bridge.validate("Surv(time1, event1) + Surv(time2, event2) ~ .", data)
    assert not failures(validation)
    assert "R version" in str(validation) and "survival 3" in str(validation)


def test_perturbed_numbers_fail(r, toy, monkeypatch):
    true_area, true_encode = curves.area, ptmess.encode
    monkeypatch.setattr(curves, "area", lambda *args, **options: np.add(true_area(*args, **options), 1e-8))
    monkeypatch.setattr(ptmess, "encode", lambda **options: true_encode(**options) + 1e-8)
    validation = r_bridge.validate("Surv(time, status) ~ 1", toy, risk="risk")
    assert {row["quantity"] for row in failures(validation)} == {
        "restricted mean",
        "paper encoding",
        "expected encoding",
    }
    assert not validation.passed and "FAILED" in str(validation)


@pytest.mark.parametrize("right", ["rx + sex", "rx + sex + cluster(litter)"])
def test_a_group_without_events(r, right):
    assert not failures(r_bridge.validate(f"Surv(time, status) ~ {right}", r_bridge.load_dataset("rats")))


def test_wrong_competing_outcomes_fail(r, monkeypatch):
    monkeypatch.setattr("ptmess._process.process.Process.rivals", lambda self, event: [])
    validation = r_bridge.validate("Surv(t1, d1) + Surv(t2, d2) ~ 1", tied_data(1), risk="risk", terminal=["d2"])
    failed = {(row["event"], row["quantity"].split()[0]) for row in failures(validation) if row["event"] != "(states)"}
    assert failed == {("d1", "incidence"), ("d1", "event-free")}


@pytest.mark.parametrize("design", ["ties", "all designs"])
def test_gaps_early_last_visits_and_rows_left_out(r, design):
    data = tied_data(2, 120)
    data.loc[(data["d1"] == 0) & (data.index % 3 == 0), "t1"] -= 0.05
    data.loc[:5, ["t2", "d2"]] = np.nan
    data.loc[6:8, ["t1", "d1"]] = np.nan
    data.loc[9, "w"] = 0
    data.loc[10, "arm"] = None
    arguments = vars(designs(data.set_axis(data.index[::-1]))[design]) | {"terminal": ["d2"]}
    assert not failures(r_bridge.validate(**arguments))


def test_risk_in_another_order_or_for_the_rows_in_use_only(r):
    data = tied_data(3)
    data.loc[4, "w"] = 0
    for risk in (data["risk"][::-1], data["risk"].drop(4).to_numpy()):
        assert not failures(r_bridge.validate("Surv(t1, d1) ~ 1", data, risk=risk, weights="w"))


def test_scores_after_an_empty_row(r, cohort):
    need_r_package("riskRegression")
    data = cohort.reindex([-1, *cohort.index])
    assert not failures(r_bridge.validate("Surv(t1, d1) + Surv(t2, d2) ~ .", data, times=[2]))


def test_scores_of_a_model_that_finds_no_effect(r, colon):
    need_r_package("riskRegression")
    assert not failures(r_bridge.validate("Surv(rtime, recur) + Surv(dtime, death) ~ I(age > 60)", colon, times=[365]))
