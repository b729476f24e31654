import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError

EXACT = {"rtol": 1e-6, "atol": 1e-8}
KEYS = {"id": "id", "time": "day"}
EVENTS = "Surv(futime, status == 1) + Surv(futime, status == 2)"
TMERGE = """function(right, subjects, visits, ties, weighted) {
  library(survival)
  d <- tmerge(subjects, subjects, id, cause = event(futime, status), tstart = entry, tstop = futime)
  d <- tmerge(d, visits, id, bili = tdc(day, bili), chol = tdc(day, chol), edema = tdc(day, edema))
  d$w <- if (weighted) d$w else 1
  lapply(1:2, function(k) {
    formula <- as.formula(paste("Surv(tstart, tstop, cause ==", k, ") ~", right))
    fit <- coxph(formula, d, weights = w, id = id, ties = ties, eps = 1e-11)
    c(coef(fit), sqrt(diag(vcov(fit))))
  })
}"""


@pytest.fixture(scope="module")
def tables():
    """pbcseq with some first visits before time 0 and some lost, and some visits at and after the end."""
    rng, visits = np.random.default_rng(0), ptmess.datasets.load_pbcseq()
    subjects = visits.drop_duplicates("id")[["id", "futime", "status", "age", "sex"]].reset_index(drop=True)
    subjects = subjects.assign(entry=0, w=rng.uniform(1, 3, len(subjects)), centre=subjects["id"] % 40)
    is_first, is_last = visits["day"] == 0, ~visits["id"].duplicated(keep="last")
    day = visits["day"] - 30 * (is_first & (visits["id"] % 3 == 0))
    day = day.mask(is_last & ~is_first & (visits["id"] % 4 == 0), visits["futime"] + 5 * (visits["id"] % 8))
    edema = pd.Categorical(visits["edema"].map({0: "none", 0.5: "mild", 1: "severe"}), ["none", "mild", "severe"])
    visits = visits.assign(day=day, edema=edema)[~is_first | (visits["id"] % 10 > 0)]
    return subjects, visits[["id", "day", "bili", "chol", "edema"]]


@pytest.fixture(scope="module")
def data(tables):
    return ptmess.longitudinal(*tables, **KEYS)


def estimates(models):
    return models.tidy()[["estimate", "std_error"]].to_numpy()


def from_r(r, right, subjects, visits, ties="efron", weighted=False):
    fits = r(TMERGE)(right, r_bridge.to_r(subjects), r_bridge.to_r(visits), ties, weighted)
    return np.vstack([np.reshape(fit, (2, -1)).T for fit in fits])


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("age + sex + log(bili) + chol + edema", {}),
        ("age * log(bili) + edema", {"ties": "breslow"}),
        ("age + log(bili) + edema", {"type": "transition"}),
        ("age + strata(edema) + offset(log(bili))", {}),
        ("log(bili) + strata(sex) + cluster(centre)", {}),
        ("age + log(bili)", {"weights": "w"}),
    ],
)
def test_agrees_with_tmerge(r, tables, data, right, options):
    expected = from_r(r, right, *tables, options.get("ties", "efron"), "weights" in options)
    assert_allclose(estimates(ptmess.coxph(f"{EVENTS} ~ {right}", data, **options)), expected, **EXACT)


def test_delayed_entry_agrees_with_tmerge(r, tables):
    subjects, visits = tables
    subjects = subjects.assign(entry=subjects["futime"] * (subjects["id"] % 3) // 4)
    formula = EVENTS.replace("futime", "entry, futime") + " ~ age + log(bili)"
    ours = ptmess.coxph(formula, ptmess.longitudinal(subjects, visits, **KEYS))
    assert_allclose(estimates(ours), from_r(r, "age + log(bili)", subjects, visits), **EXACT)


@pytest.mark.parametrize("type", ["cause-specific", "transition"])
def test_a_marker_that_holds_still_is_a_baseline_covariate(colon, type):
    """With events that end at different times, and some at time 0."""
    subjects = colon.assign(
        id=range(len(colon)), rtime=colon["rtime"].mask((colon["rtime"] < 60) & (colon["recur"] == 1), 0)
    )
    visits = subjects[["id", "nodes"]].merge(pd.DataFrame({"day": [0, 100, 365, 1000]}), how="cross")
    data = ptmess.longitudinal(subjects.drop(columns="nodes"), visits, **KEYS)
    formula = "Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes"
    ours, expected = (ptmess.coxph(formula, x, type=type) for x in (data, subjects))
    assert_allclose(estimates(ours), estimates(expected), **EXACT)
    for table in ("baseline", "zph", "anova"):
        assert np.isfinite(getattr(ours, table)().tidy().select_dtypes("number")).all(axis=None)


def test_the_unit_of_time_does_not_matter(tables, data):
    subjects, visits = tables
    in_years = ptmess.longitudinal(subjects, visits.assign(day=visits["day"] * (1 / 365.25)), **KEYS)
    ours = ptmess.coxph("Surv(futime / 365.25, status == 2) ~ log(bili)", in_years)
    assert_allclose(estimates(ours), estimates(ptmess.coxph("Surv(futime, status == 2) ~ log(bili)", data)), **EXACT)


def test_dot_takes_the_markers_and_notes_say_how(data):
    models = ptmess.coxph("Surv(futime, status == 2) ~ . - entry - w - centre - chol", data)
    assert models.tidy()["term"].tolist() == ["age", "sexf", "bili", "edemamild", "edemasevere"]
    assert "carried forward for 'bili', 'edema'" in str(models) and "Visits after the end" in str(models)


@pytest.mark.parametrize("options", [{"type": "fine-gray"}, {"terminal": "auto"}])
def test_types_that_take_no_marker(data, options):
    with pytest.raises(PtmessError, match="cannot use a marker"):
        ptmess.coxph(f"{EVENTS} ~ age + bili", data, **options)
    ours, expected = (ptmess.coxph(f"{EVENTS} ~ age + strata(sex)", x, **options) for x in (data, data.subjects))
    assert_allclose(estimates(ours), estimates(expected), **EXACT)
    assert_allclose(ours.predict(data, type="incidence", times=999), expected.predict(type="incidence", times=999))


def test_predicts_only_the_score_of_current_values(data):
    models, new = ptmess.coxph("Surv(futime, status == 2) ~ bili", data), pd.DataFrame({"bili": [1, 2]})
    assert_allclose(models.predict(new).diff().iloc[1], models.tidy()["estimate"])
    for arguments in ({}, {"new": data}, {"new": new, "type": "incidence", "times": 365}):
        with pytest.raises(PtmessError, match="whose future is unknown"):
            models.predict(**arguments)
