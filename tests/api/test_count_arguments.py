"""A whole number held as a float counts as that integer, in every argument that takes a count."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ age + arm"


def tables(cohort, k, path):
    fit = ptmess.fit(FORMULA, cohort, n_trees=k(10), random_state=k(3), n_jobs=k(-1))
    fit.save(path)
    counts = {"folds": k(2), "repeats": k(2), "n_trees": k(5), "random_state": k(1), "n_jobs": k(1)}
    return [
        ptmess.load(path, n_jobs=k(2)).predict(cohort),
        fit.importance(repeats=k(2), random_state=k(1)).tidy(),
        fit.explain(cohort[:1], random_state=k(1)).tidy(),
        fit.risk_groups(groups=k(2)).tidy(),
        fit.evaluate(times=3).calibration(k(3)).tidy(),
        fit.journal(digits=k(3)).tidy(),
        ptmess.compare(FORMULA, cohort, methods=["cox"], **counts).folds().drop(columns="fit_time"),
        ptmess.datasets.simulate_synthetic(k(20), random_state=k(1)),
        ptmess.datasets.simulate_illness_death(k(20), random_state=k(1)),
    ]


def test_floats_give_what_integers_give(cohort, tmp_path):
    for ours, expected in zip(*(tables(cohort, k, tmp_path / "model") for k in (float, int)), strict=True):
        assert_frame_equal(ours, expected)


@pytest.mark.parametrize("argument", ["n_trees", "random_state", "n_jobs", "folds", "repeats"])
@pytest.mark.parametrize("value", [2.5, np.inf, np.nan])
def test_other_floats_are_refused(cohort, argument, value):
    with pytest.raises(PtmessError, match=f"{argument} must be .*whole number"):
        ptmess.compare(FORMULA, cohort, methods=["cox"], **{argument: value})
