import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess._data.study import read_study
from ptmess._learners.encoding import observed_and_expected
from tests.reference.cases import tied_data


@pytest.mark.parametrize(("encoding", "expected"), [("paper", [15, 9, 3, 0]), ("expected", [15, 1.5, 3, 0])])
def test_scores_by_hand(encoding, expected):
    data = pd.DataFrame({"time": [2, 4, 6, 8, np.nan], "status": [1, 0, 1, 0, 1]}, index=list("vwxyz"))
    scores = ptmess.encode("Surv(time, status) ~ 1", data, encoding=encoding)
    assert scores.index.equals(data.index)
    assert_allclose(scores["status"] * 23, [*expected, np.nan], atol=1e-12)


@pytest.mark.parametrize("formula", ["Surv(t1, d1) ~ 1", "Surv(entry, t1, d1) ~ 1"])
def test_observed_less_expected_is_the_centred_score(formula):
    data = tied_data(3)
    observed, expected = observed_and_expected(read_study(formula, data).events["d1"], "expected")
    score = ptmess.encode(formula, data)["d1"]
    score -= score.mean()
    assert_allclose((observed - expected) / np.std(observed - expected), score / np.std(score), atol=1e-12)
    assert_allclose(observed.sum(), observed @ observed)


def test_an_early_empty_risk_set_does_not_flatten_the_scores():
    data = pd.DataFrame({"entry": [0, 2, 2, 2], "time": [1, 3, 4, 5], "status": [1, 1, 1, 0]})
    scores = ptmess.encode("Surv(entry, time, status) ~ 1", data)["status"]
    assert scores[1] > scores[2] > scores[3]
