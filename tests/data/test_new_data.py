"""New data are read as the training data were, or refused."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.table.frame import Frame

KINDS = {
    "dates": lambda x: pd.Timestamp("2010-01-01") + pd.to_timedelta(x * 200, unit="D"),
    "durations": lambda x: pd.to_timedelta(x, unit="D"),
    "logicals": lambda x: x > 2,
    "numbers": lambda x: x + 1,
}


def fit_on(data, right):
    return ptmess.fit(f"Surv(t2, d2) ~ {right}", data, n_trees=5)


def reloaded(fit, folder):
    fit.save(folder / "model.ptmess")
    return ptmess.load(folder / "model.ptmess")


@pytest.mark.parametrize("right", ["x", "age:x", "I(x - age)"])
@pytest.mark.parametrize("trained", KINDS)
def test_a_column_keeps_its_kind(cohort, tmp_path, trained, right):
    data = cohort.assign(x=KINDS[trained](cohort["nodes"]))
    fit = reloaded(fit_on(data, right), tmp_path)
    for given in KINDS.keys() - {trained}:
        new = cohort.assign(x=KINDS[given](cohort["nodes"]))
        for use in (fit.predict, fit.evaluate, fit.importance, fit.risk_groups):
            with pytest.raises(PtmessError, match=f"'x' held {trained} in training, but here it holds {given}"):
                use(new)
    assert_frame_equal(fit.predict(data.astype({"x": object})), fit.predict(data))
    assert np.isfinite(fit.predict(data.assign(x=None))).all(axis=None)


def test_logicals_and_0_1_are_interchangeable(cohort):
    logical = cohort.astype({"smoker": bool})
    for fit in (fit_on(cohort, "smoker"), fit_on(logical, "smoker")):
        assert_frame_equal(fit.predict(cohort), fit.predict(logical))


def test_an_ordered_column_keeps_its_order(cohort, tmp_path):
    grade = np.digitize(cohort["age"], [55, 65]) + 1
    data = cohort.assign(g=pd.Categorical(grade, [3, 2, 1], ordered=True))
    fit = reloaded(fit_on(data, 'I(g > "2")'), tmp_path)
    for given in (grade, grade.astype(str), pd.Categorical(grade, ordered=True)):
        assert_frame_equal(fit.predict(data.assign(g=given)), fit.predict(data))


@pytest.mark.parametrize("right", ["arm", "factor(arm)", "age:arm", 'factor(arm, levels = c("a", "b", "c", "d"))'])
def test_a_declared_level_without_rows_is_missing(cohort, tmp_path, right):
    fit = reloaded(fit_on(cohort.astype({"arm": pd.CategoricalDtype(list("abcd"))}), right), tmp_path)
    assert_frame_equal(fit.predict(cohort.assign(arm="d")), fit.predict(cohort.assign(arm=None)))
    with pytest.raises(PtmessError, match="'z'"):
        fit.predict(cohort.assign(arm="z"))


def test_a_column_that_was_empty_in_training_is_ignored(cohort):
    fit = fit_on(cohort.assign(arm=None), "age + arm")
    assert_frame_equal(fit.predict(cohort), fit.predict(cohort.assign(arm=None)))


def test_accents_match_in_either_encoding(cohort):
    composed, decomposed = (cohort.replace({"arm": {"a": accent}}) for accent in ("\u00e9", "e\u0301"))
    fit = fit_on(composed, "arm")
    assert_frame_equal(fit.predict(decomposed), fit.predict(composed))


def test_unusual_values_are_counted(cohort):
    data = cohort.astype({"arm": pd.CategoricalDtype(list("abcd"))}).assign(seen=KINDS["dates"](cohort["smoker"]))
    design = fit_on(data, "log(age) + arm + nodes + smoker + seen")._record.design
    assert design.unusual_values(Frame(data)) == []
    new = data.assign(nodes=np.nan, smoker=data["smoker"] + 1)
    new.loc[:2, ["age", "arm"]] = [600, "d"]
    new.loc[0, "seen"] = pd.Timestamp("1900-01-01")
    missing = "Rows in which nodes is missing: all 150."
    ages = f"{data['age'].min():g} to {data['age'].max():g}"
    assert design.unusual_values(Frame(new)) == [
        missing,
        f"Rows in which age is far outside its training range of {ages}: 3, such as 600.",
        f"Rows in which smoker is far outside its training range of 0 to 1: {data['smoker'].sum()}, such as 2.",
        "Rows in which seen is far outside its training range of 2010-01-01 to 2010-07-20: 1, such as 1900-01-01.",
        "Rows in which arm has a level without training rows, taken as missing: 3.",
    ]
    assert replace(design, empty_levels=(), kinds=(), ranges=None).unusual_values(Frame(new)) == [missing]


def test_a_compared_column_keeps_its_labels(cohort):
    fit = ptmess.fit('Surv(t2, d2) ~ I(arm == "a")', cohort)
    assert fit.predict(cohort.query("arm == 'b'")).nunique().item() == 1
    with pytest.raises(PtmessError, match="in training it held 'a', 'b', 'c'"):
        fit.predict(cohort.assign(arm="arm " + cohort["arm"]))


def test_evaluate_counts_unusual_values(cohort):
    text = str(ptmess.fit("Surv(t2, d2) ~ age + nodes", cohort).evaluate(cohort.assign(age=600, nodes=np.nan)))
    assert "age is far outside" in text and "nodes is missing: all 150" in text


def test_a_time_is_not_computed_from_a_placeholder_date():
    data = pd.DataFrame(
        {"start": "2020-01-01", "died": ["2020-01-11", "9999-12-31"], "seen": "2020-02-01", "d": [1, 0]}
    )
    assert ptmess.survfit("Surv(pmin(died, seen) - start, d) ~ 1", data).tidy()["time"].tolist() == [10, 31]
    with pytest.raises(PtmessError, match="placeholder date in 'died', in row 1"):
        ptmess.survfit("Surv(died - start, d) ~ 1", data)
