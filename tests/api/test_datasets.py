import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import r_bridge
from ptmess import PtmessError, datasets


def test_synthetic_has_the_papers_censoring():
    assert_allclose(1 - datasets.simulate_synthetic()[["d1", "d2"]].mean(), [0.70, 0.71], atol=0.02)


def test_cibmtr_has_the_papers_censoring(semicomprisks):
    assert_allclose(1 - r_bridge.load_cibmtr()[["event1", "event2"]].mean(), [0.82, 0.62], atol=0.02)


def test_illness_death_follows_its_gamma_frailty_curve():
    x = pd.DataFrame({"x": np.ones(50_000)})
    data = datasets.simulate_illness_death(x, beta=[[0.5], [0], [0]], alpha=(1, 2, 1), kappa=(0.1, 0.02, 1), theta=2)
    assert_allclose((data["time1"] > 4).mean(), (1 + 2 * (0.4 * np.exp(0.5) + 0.32)) ** -0.5, atol=0.01)
    assert (data["time1"] <= data["time2"]).all() and data["time2"].max() == 10


def test_covariates_need_coefficients():
    with pytest.raises(PtmessError, match="beta"):
        datasets.simulate_illness_death(pd.DataFrame({"x": [1, 2]}))
