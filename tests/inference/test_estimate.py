"""Estimates with influences, and what follows from them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ptmess import survfit
from ptmess._inference.curves.influence import sum_influence
from ptmess._inference.estimate import Estimate, critical_value, log_scale_columns, p_value
from ptmess._process.outcomes import Outcomes


def mean(values):
    return Estimate(values.mean(), (values - values.mean()) / len(values), ddof=1)


def test_arithmetic_is_the_delta_method():
    x, y = np.array([1.0, 4, 2, 9]), np.array([2.0, 3, 3, 8])
    difference, ratio = mean(x) - mean(y) * 2, mean(x) / mean(y)
    assert_allclose([difference.estimate, difference.std_error], [-4, np.std(x - 2 * y, ddof=1) / 2])
    assert_allclose([ratio.estimate, ratio.std_error], [1, np.std(x - y, ddof=1) / 2 / y.mean()])
    assert np.isnan((mean(x) / mean(0 * y)).estimate) and np.isnan(mean(x[:1]).std_error)


def test_limits_on_the_log_scale():
    columns = log_scale_columns(np.array([2.0, 0]), np.array([1.0, 0]), 2)
    assert_allclose([columns["conf_low"], columns["conf_high"]], [[2 / np.e, 0], [2 * np.e, 0]])


@pytest.mark.parametrize("units", [15, 99, 100])
def test_the_test_agrees_with_the_limits(units):
    assert_allclose(p_value(critical_value(units), 1, units), 0.05)


def test_the_influence_on_a_sum_of_masses_is_the_derivative_by_each_weight():
    rng = np.random.default_rng(0)
    entry, marks = rng.integers(0, 4, 40).astype(float), rng.normal(size=40)
    sets = Outcomes(entry + rng.integers(1, 6, 40), rng.integers(0, 3, 40), entry, rng.uniform(0.5, 2, 40)).risk_sets

    def terms(weight):
        return weight * replace(sets, weight=weight).mass_per_weight[sets.exit] * marks

    slopes = [(terms(sets.weight * (1 + 1e-7 * row)).sum() - terms(sets.weight).sum()) / 1e-7 for row in np.eye(40)]
    assert_allclose(sum_influence(sets, terms(sets.weight)), slopes, atol=1e-6)


def test_clustered_curves_that_have_both_ended_differ_without_limits():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"time": rng.random(60), "status": 1, "arm": list("ab") * 30, "id": np.arange(60) // 3})
    table = survfit("Surv(time, status) ~ arm + cluster(id)", data).contrast(at=2).tidy()
    assert table["estimate"][0] == 0 and table[["std_error", "conf_low", "p_value"]].isna().all(axis=None)
