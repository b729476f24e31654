import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError

DEATH, BOTH = "Surv(dtime, death) ~ ", "Surv(rtime, recur) + Surv(dtime, death) ~ "
NUMBERS = ["estimate", "std_error", "hazard_ratio", "conf_low", "conf_high"]


@pytest.fixture
def trial(colon):
    rows = np.arange(len(colon))
    left = colon["rtime"] // 180 * 180.0
    visits = {"left": left.where(colon["recur"] == 1, colon["rtime"]), "right": np.minimum(left + 180, colon["dtime"])}
    visits["right"] = visits["right"].where(colon["recur"] == 1)
    return colon.assign(w=1.0 + rows % 3, site=rows % 40, grade=colon["differ"].astype(float), **visits)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (BOTH + "rx + sex + nodes", {}),
        (BOTH + "rx + ns(age, 3) + strata(node4)", {"ties": "breslow"}),
        (BOTH + "rx + age + cluster(site)", {"weights": "w"}),
        (BOTH + "rx + age", {"type": "fine-gray"}),
        (BOTH + "rx + age", {"type": "transition"}),
        ("Surv(left, right, type = 'interval2') ~ rx", {}),
    ],
)
def test_each_ratio_is_that_of_coxph_on_its_rows(trial, formula, options):
    table = ptmess.coxph(formula, trial, **options).subgroups("rx", by=["sex", "age > 60", "grade"]).tidy()
    rows = {("Overall", ""): "age > 0", ("sex", "1"): "sex == 1", ("age > 60", "No"): "age <= 60"}
    for (by, level), query in (rows | {("grade", "2"): "grade == 2"}).items():
        own = ptmess.coxph(formula, trial.query(query), **options).tidy().query("term.str.startswith('rx')")
        ours = table[(table["by"] == by) & (table["level"] == level)]
        has_model = ours["event"].isin(own["event"])
        assert_allclose(ours.loc[has_model, NUMBERS], own[NUMBERS], rtol=1e-6)
        assert ours.loc[~has_model, NUMBERS].isna().all(axis=None)


@pytest.mark.parametrize("cluster", ["", " + cluster(site)"])
def test_the_interaction_is_walds_in_the_fully_stratified_model(r, trial, cluster):
    test = r("""function(d, cluster) {
      library(survival)
      fit <- coxph(as.formula(paste("Surv(dtime, death) ~ (rx + age) * strata(grade)", cluster)), d, eps = 1e-11)
      k <- grepl("^rx.*:", names(coef(fit)))
      pchisq(coef(fit)[k] %*% solve(vcov(fit)[k, k], coef(fit)[k]), sum(k), lower.tail = FALSE)
    }""")
    expected = test(r_bridge.to_r(trial[["dtime", "death", "rx", "age", "grade", "site"]].dropna()), cluster)[0]
    result = ptmess.coxph(DEATH + "rx + age" + cluster, trial).subgroups("rx", by="grade")
    assert_allclose(result.tidy().query("by == 'grade'")["p_interaction"], expected, rtol=1e-6)
    assert "Rows in no subgroup of grade, as it is missing: 23." in str(result)


def test_counts_are_of_subjects_and_the_result_keeps_its_data(trial):
    halves = [trial.assign(start=0, stop=trial["dtime"] / 2, died=0), trial.eval("start = dtime / 2\nstop = dtime")]
    split = pd.concat(halves).fillna({"died": trial["death"]}).rename_axis("patient").reset_index()
    models = ptmess.coxph("Surv(start, stop, died) ~ sex", split, id="patient")
    split.loc[:, "node4"] = 0
    row = models.subgroups("sex", by="node4").tidy().iloc[-1]
    counts = trial.query("node4 == 1").groupby("sex")["death"].agg(["size", "sum"]).to_numpy().ravel()
    assert row[["n_reference", "n_event_reference", "n", "n_event"]].tolist() == counts.tolist()
    with pytest.raises(PtmessError, match="changes within a subject"):
        models.subgroups("sex", by="start > 0")


@pytest.mark.parametrize("type", ["cause-specific", "fine-gray", "transition"])
def test_a_pickle_holds_only_the_columns_of_the_formula(trial, type):
    named = trial.assign(name="Jane Doe", patient=[f"record {i}" for i in range(len(trial))])
    models = ptmess.coxph(BOTH + "rx + ns(age, 2)", named, type=type, id="patient")
    saved = pickle.dumps(models)
    assert b"Jane Doe" not in saved
    assert b"record 1" not in saved
    loaded = pickle.loads(saved)
    pd.testing.assert_frame_equal(*(x.subgroups("rx", by="age > 60").tidy() for x in (loaded, models)))
    with pytest.raises(PtmessError, match="only the columns of its formula"):
        loaded.subgroups("rx", by="sex")


def test_a_subgroup_without_the_reference_has_no_ratio(trial):
    result = ptmess.coxph(DEATH + "rx", trial.query("rx != 'Obs' or sex == 0")).subgroups("rx", by="sex")
    assert result.tidy()["hazard_ratio"].isna().tolist() == [False, False, True] * 2
    assert result.tidy()["p_interaction"].isna().all()
    assert "Not estimable" in [x.get_text() for x in result.plot()[0].texts]


@pytest.mark.parametrize(
    ("treatment", "by", "message"),
    [
        ("arm", "sex", "one term of the model"),
        ("age", "sex", "not 0 or 1"),
        ("sex", "node4", "within an interaction"),
        ("rx", "age", "2 to 50 levels"),
        ("rx", "death", "part of an outcome"),
        ("rx", "rx", "only one arm"),
        ("rx", "sx", "no column"),
        ("rx", [], "by takes"),
    ],
)
def test_errors(trial, treatment, by, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.coxph(DEATH + "rx + age + sex * obstruct", trial).subgroups(treatment, by=by)


def test_coxph_says_what_it_dropped(colon):
    models = ptmess.coxph(DEATH + "nodes + differ", colon)
    for shown in (models, models.journal()):
        assert "41 of 929 rows were dropped for missing values: nodes in 18, differ in 23." in str(shown)
