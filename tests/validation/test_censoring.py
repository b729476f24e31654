from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from ptmess._report.accuracy.targets import Target
from ptmess._validation.horizon import Horizon
from tests.benchmarks.censoring import DESIGNS, cohorts, errors


@pytest.fixture(scope="module")
def dependent():
    return next(cohorts(2000, "low risk leaves", "plain", 0))


@pytest.mark.parametrize(
    ("dependence", "design"),
    [(x, "plain") for x in ("U shape", "product", "yearly visits")] + [("low risk leaves", x) for x in DESIGNS],
)
def test_scores_are_those_without_censoring(dependence, design):
    assert np.abs(np.mean([errors(20_000, dependence, design, seed) for seed in range(2)], axis=0)).max() < 0.015


def test_kaplan_meier_weights_are_biased_there():
    assert errors(20_000, "low risk leaves", "plain", 0, "marginal").max() < -0.03


def test_weights_by_hand():
    # Half of group a leaves at 1, so its one event of two stands for two of four. Group b has none of four.
    rows = {"time": [1, 1, 2, 5, 5, 5, 5, 5], "status": [0, 0, 1, 0, 0, 0, 0, 0], "g": list("aaaabbbb")}
    data = pd.concat([pd.DataFrame(rows)] * 100, ignore_index=True)
    for censoring, risk in (("auto", 2 / 8), ("~ g", 2 / 8), ("marginal", 1 / 6), ("~ 1", 1 / 6)):
        scores = ptmess.score("Surv(time, status) ~ g", data, np.zeros(800), times=[3], censoring=censoring)
        assert_allclose(scores.tidy()["estimate"][1:], [risk, 1 - risk / (risk * (1 - risk))], atol=0.005)


def test_independent_censoring_keeps_kaplan_meier_weights():
    arguments = next(cohorts(2000, "none", "clusters", 0))
    scores = ptmess.score(**arguments)
    assert "Kaplan-Meier, as no dependence" in " ".join(str(scores).split())
    assert scores.tidy().equals(ptmess.score(**arguments, censoring="marginal").tidy())


@pytest.mark.parametrize(("dependence", "design"), [("late recruits", "plain"), ("low risk leaves", "own landmarks")])
def test_the_null_model_is_that_without_censoring(dependence, design):
    ours, truth = (ptmess.score(**x)._scored[Target("status")] for x in cohorts(20_000, dependence, design, 1))
    assert ours.is_censoring_modelled and not truth.is_censoring_modelled
    means = [np.mean(x.horizon(1).null_prediction() * x.outcomes.mass) for x in (ours, truth)]
    assert_allclose(*means, atol=0.01)


def test_influence_is_the_derivative_by_a_subjects_weight(dependent):
    scored = ptmess.score(**dependent)._scored[Target("status")]
    periods, predicted = scored._periods, scored.predicted(0)
    exact = scored.horizon(1).auc(predicted)
    for subject in range(12):
        sets = replace(periods.sets, weight=periods.sets.weight * (1 + 1e-5 * (periods.subject == subject)))
        nudged = Horizon(scored.outcomes, 1, replace(periods, sets=sets)).auc(predicted)
        assert_allclose((nudged.estimate - exact.estimate) / 1e-5, exact.influence[subject], atol=1e-8)


def test_outcomes_and_unreadable_columns_are_never_covariates(dependent):
    data = (
        dependent["data"]
        .drop(columns="id")
        .assign(seen=lambda x: x["time"], when=pd.Timestamp("2020-01-01"), far=np.inf)
    )
    tables = [
        ptmess.score(f"Surv(time, status) ~ {right}", data, dependent["incidence"]).tidy()
        for right in ("1", ".", ". - a", "log(time) + status + when + far")
    ]
    assert all(table.equals(tables[0]) for table in tables)


@pytest.mark.parametrize("censoring", ["cox", None, "~ time", "~ .", "~ absent", "status ~ a"])
def test_bad_censoring(dependent, censoring):
    with pytest.raises(PtmessError):
        ptmess.score(**dependent, censoring=censoring)


def test_evaluate_and_compare_name_the_model(dependent):
    formula, data = "Surv(time, status) ~ a + b", dependent["data"]
    fit = ptmess.fit(formula, data, method="forest", n_trees=20)
    compared = ptmess.compare(formula, data, methods=["cox"], folds=2, times=1)
    for result in (fit.evaluate(times=1), fit.evaluate(data, censoring="~ c"), compared):
        assert "Censoring weights: a Cox model on" in " ".join(str(result).split())
    assert f"2,000, with {data['status'].sum():,} events" in " ".join(str(fit.evaluate()).split())


@pytest.mark.parametrize("censoring", ["auto", "~ period"])
def test_a_variable_of_several_columns_is_named_once(censoring):
    rng = np.random.default_rng(0)
    period = rng.integers(3, size=1500)
    event, end = rng.exponential(size=1500), rng.exponential(3.0**-period)
    data = pd.DataFrame({"time": np.minimum(event, end), "status": event < end, "period": np.array([*"abc"])[period]})
    fit = ptmess.fit("Surv(time, status) ~ period", data, method="cox")
    note = " ".join(str(fit.evaluate(data, times=0.3, censoring=censoring)).split()).partition("a Cox model on")[2]
    assert note.count("'period'") == 1
    assert "period (" not in note


def test_the_integrated_brier_score_has_the_same_weights():
    times, means = np.linspace(0, 1, 30), []
    for x in cohorts(10_000, "low risk leaves", "plain", 0):
        incidence = 1 - (1 - x["incidence"].to_numpy()) ** times
        means.append(
            ptmess.score(x["formula"], x["data"], incidence, times=times).integrated_brier().tidy()["estimate"]
        )
    assert_allclose(*means, atol=0.003)


def test_scores_weighted_differently_before_a_landmark_can_be_paired():
    arguments = next(cohorts(3000, "low risk leaves", "landmark", 0))
    modelled, marginal = (ptmess.score(**arguments, censoring=x) for x in ("auto", "marginal"))
    assert "Censoring before the landmark" in " ".join(str(modelled).split())
    assert not marginal.versus(modelled).tidy()["estimate"].any()
