"""The R package, installed and run in an R of its own: its page, the checks of r_package.R, and Python's numbers."""

import re
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from tests.bridge.r_session import run_with_package
from tests.conftest import need_r_package

ROOT = Path(__file__).parents[2]
OUTCOMES = "Surv(rtime, recur) + Surv(dtime, death) ~ "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where R has run, and left its tables."""
    for package in ("reticulate", "generics", "riskRegression", "bit64"):
        need_r_package(package)
    folder = tmp_path_factory.mktemp("from-r")
    page = re.findall(r"```r\n(.*?)```", (ROOT / "vignettes" / "from-r.md").read_text(), re.DOTALL)
    checks = [(ROOT / "tests" / name).read_text() for name in ("r_package.R", "r_names.R")]
    run_with_package("\n".join([*page, *checks]), folder)
    return folder


def test_r_gets_the_numbers_that_python_gets(folder, colon):
    fit, test = ptmess.fit(OUTCOMES + ".", colon[:600]), colon[600:]
    expected = {
        "incidence": fit.predict(test, type="incidence", times=[365, 1826]),
        "state": fit.predict(test, type="state", times=1826, landmark=730, history={"recur": 600}),
        "survival": fit.predict(test, type="survival", times=[1000, 1826], landmark=730, history={}),
        "scores": fit.evaluate(test, times=1826).tidy(),
        "curves": ptmess.survfit(OUTCOMES + "rx", colon, type="incidence").tidy(),
    }
    for name, table in expected.items():
        from_r = pd.read_csv(folder / f"{name}.csv")
        assert_allclose(from_r.select_dtypes("number"), table.select_dtypes("number"), rtol=1e-12, err_msg=name)
    assert_allclose(ptmess.load(folder / "colon.ptmess").predict(test), fit.predict(test), rtol=0, atol=1e-12)


def test_predictions_have_plain_names(folder):
    assert list(pd.read_csv(folder / "incidence.csv")) == ["recur_365", "recur_1826", "death_365", "death_1826"]
