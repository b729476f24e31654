import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.study import read_study
from ptmess._data.table.frame import Frame
from ptmess._data.visits.split_rows import split_measurements, with_measurements

KEYS = {"id": "id", "time": "day"}
TESTS = {"variable": "test", "value": "value"}
OUTCOME = "Surv(time, death)"


@pytest.fixture
def subjects():
    columns = {"id": [7, 3, 5], "time": [40.0, 90, 60], "death": [1, 0, 1], "sex": ["F", "M", "F"]}
    return pd.DataFrame(columns, index=["a", "b", "c"])


@pytest.fixture
def visits():
    return pd.DataFrame(
        {
            "id": [7, 3, 7, 3, 7],
            "day": [20, 0, -5, 30, 10],
            "bili": [3.0, 1, 2, np.nan, np.nan],
            "stage": ["late", "early", " ", "late", "early"],
            "smokes": [True, False, None, None, False],
        }
    )


def assert_same(first, second):
    assert first.ids.tolist() == second.ids.tolist() and set(first.values) == set(second.values)
    assert_array_equal(first.subject, second.subject)
    assert_array_equal(first.time, second.time)
    for name, values in first.values.items():
        assert_series_equal(values, second.values[name])


def test_two_tables(subjects, visits):
    data = ptmess.longitudinal(subjects, visits, **KEYS)
    found = data._measurements
    assert_frame_equal(data.subjects, subjects)
    assert data.markers == ["bili", "stage", "smokes"]
    assert found.subject.tolist() == [0, 0, 0, 1, 1] and found.time.tolist() == [-5, 10, 20, 0, 30]
    assert found.values["bili"].to_dict() == {0: 2, 2: 3, 3: 1}
    assert found.values["stage"].to_dict() == {1: "early", 2: "late", 3: "early", 4: "late"}
    assert found.values["stage"].cat.categories.tolist() == ["early", "late"]
    assert found.values["smokes"].dtype == float and found.values["smokes"].tolist() == [0, 1, 0]
    assert "3 subjects, 5 visits at times from -5 to 30" in repr(data) and "stage  factor" in repr(data)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_all_layouts_agree(subjects, visits, convert):
    subjects = subjects.reset_index(drop=True)
    expected = ptmess.longitudinal(subjects, visits, **KEYS)._measurements
    tests = visits.melt(["id", "day"], var_name="test").dropna().astype({"value": str})
    for table, layout in [(visits, {}), (tests, TESTS), (tests.astype({"value": "category"}), TESTS)]:
        assert_same(ptmess.longitudinal(convert(subjects), convert(table), **KEYS, **layout)._measurements, expected)
        one = ptmess.longitudinal(convert(subjects.merge(table, how="left")), **KEYS, **layout)
        assert_same(one._measurements.only(one.markers), expected)
        assert_frame_equal(one.subjects, subjects.set_axis([7, 3, 5]))
        assert {"time", "death", "sex"} < set(one._measurements.values)


def test_a_baseline_value_may_stand_in_any_row_of_the_first_visit():
    table = pd.DataFrame({"id": [1, 1, 1, 2], "day": [1, 0, 0, 0], "sex": ["", "", "F", None], "x": [1, 2, 2, 3]})
    assert ptmess.longitudinal(table, **KEYS).subjects["sex"].fillna("none").tolist() == ["F", "none"]


def test_a_value_from_a_later_visit_is_a_marker(subjects, visits):
    data = ptmess.longitudinal(subjects.merge(visits).assign(biopsy=lambda d: d["id"].where(d["day"] > 15)), **KEYS)
    assert "biopsy" in data.markers and "biopsy" not in data.subjects
    assert "only if used as covariates: 'biopsy'" in repr(data)
    study = read_study(f"{OUTCOME} ~ sex + biopsy", data)
    assert study.used_markers() == ["biopsy"] and study.notes() == []
    with pytest.raises(PtmessError, match="cannot use a marker"):
        ptmess.survfit(f"{OUTCOME} ~ biopsy", data)


def test_a_blank_first_visit_is_still_the_first():
    table = pd.DataFrame({"id": [1, 1, 2], "day": [0, 400, 0], "biopsy": [None, 2, 1]})
    assert ptmess.longitudinal(table, **KEYS).markers == ["biopsy"]


def test_outcomes_weights_clusters_and_strata_may_stand_in_any_one_row(cohort):
    table = cohort.assign(w=1 + cohort["id"] % 3, site=cohort["id"] % 20, arm=cohort["id"] % 2)
    once = table.astype({"death": float})
    once.loc[once["id"].duplicated(keep="last"), ["time", "death", "w", "site", "arm"]] = np.nan
    formula = f"{OUTCOME} ~ . + strata(arm) + cluster(site)"
    first, second = (ptmess.coxph(formula, ptmess.longitudinal(x, **KEYS), weights="w") for x in (table, once))
    assert_frame_equal(first.tidy(), second.tidy())
    assert second.tidy()["term"].tolist() == ["age", "x"]


def test_little_or_nothing_measured(subjects, visits):
    none = ptmess.longitudinal(subjects, visits[:0], **KEYS)
    assert len(none._measurements) == 0 and none.markers == ["bili", "stage", "smokes"] and "0 visits" in repr(none)
    assert read_study(f"{OUTCOME} ~ .", none).n_late_visits == 0
    no_tests = pd.DataFrame(columns=["id", "day", "test", "value"])
    assert "No markers" in repr(ptmess.longitudinal(subjects, no_tests, **KEYS, **TESTS))
    assert ptmess.longitudinal(subjects, visits.assign(bili=None), **KEYS)._measurements.values["bili"].empty
    assert ptmess.longitudinal(visits[:1], **KEYS)._measurements.values["bili"].tolist() == [3]
    assert ptmess.longitudinal(visits[:0], **KEYS).subjects.empty


def test_dates_durations_and_ages(subjects, visits):
    expected = ptmess.longitudinal(subjects, visits, **KEYS)._measurements
    start = pd.Series(pd.to_datetime(["2020-01-01", "2021-03-04", "2019-05-06"]), subjects["id"])
    elapsed = pd.to_timedelta(visits["day"], "D")
    dated = subjects.assign(start=start.array), visits.assign(day=visits["id"].map(start) + elapsed)
    data = ptmess.longitudinal(*dated, **KEYS, origin="start")
    assert_same(data._measurements, expected)
    assert read_study(f"{OUTCOME} ~ .", data).terms().labels() == ["sex", "bili", "stage", "smokes"]
    assert_same(ptmess.longitudinal(subjects, visits.assign(day=elapsed), **KEYS)._measurements, expected)
    aged = subjects.assign(age=50), visits.assign(day=visits["day"] + 50)
    assert_same(ptmess.longitudinal(*aged, **KEYS, origin="age")._measurements, expected)
    with pytest.raises(PtmessError, match="Pass origin="):
        ptmess.longitudinal(*dated, **KEYS)
    with pytest.raises(PtmessError, match="only one is a date"):
        ptmess.longitudinal(dated[0], visits, **KEYS, origin="start")


def test_one_identifier_in_two_spellings(subjects, visits):
    expected = ptmess.longitudinal(subjects, visits, **KEYS)._measurements
    assert_same(ptmess.longitudinal(subjects, visits.astype({"id": float}), **KEYS)._measurements, expected)
    padded = visits.assign(id=[f"{x}  ".encode() for x in visits["id"]])
    found = ptmess.longitudinal(subjects.astype({"id": str}), padded, **KEYS)._measurements
    assert_array_equal(found.subject, expected.subject)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": [7, 3, 8, 3, 7]}, "id 8, which the subjects lack, in row 2"),
        ({"id": [7, 3, None, 3, 7]}, "'id' is missing in row 2 of the visits"),
        ({"id": list("73737")}, "two types: the subjects have 7, 3, 5, and the visits have '7', '3'"),
        ({"id": [7, 3, "7", 3, 7]}, "two types in the visits: row 2"),
        ({"day": [20, 0, None, 30, 10]}, "'day' is missing in row 2"),
        ({"day": [20, 0, np.inf, 30, 10]}, "'day' is infinite in row 2"),
        (
            {"day": [20, 0, 20, 30, 10]},
            "'bili' has two different values at one time, in rows 0, 2: id 7 has 3, 2 at 20",
        ),
        ({"sex": list("FMFMM")}, "'sex' is in both tables.* row 4"),
    ],
)
def test_bad_visits_are_named(subjects, visits, change, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.longitudinal(subjects, visits.assign(**change), **KEYS)


def test_repeated_subjects_are_named(subjects, visits):
    with pytest.raises(PtmessError, match="repeat id 7, in rows 'a', 'c'"):
        ptmess.longitudinal(subjects.assign(id=[7, 3, 7]), visits, **KEYS)


def test_rows_at_one_time_merge_and_blank_rows_go(subjects, visits):
    parts = pd.concat([visits.assign(bili=np.nan), visits.assign(stage=None), visits, visits.reindex([99])])
    expected = ptmess.longitudinal(subjects, visits, **KEYS)._measurements
    assert_same(ptmess.longitudinal(subjects, parts, **KEYS)._measurements, expected)


def test_columns_in_both_tables(subjects, visits):
    data = ptmess.longitudinal(
        subjects, visits.assign(sex=list("FMFMF")).rename(columns={"day": "time"}), id="id", time="time"
    )
    assert data.markers == ["bili", "stage", "smokes"]
    assert read_study(f"{OUTCOME} ~ .", data).events["death"].time.tolist() == [40, 90, 60]


def test_an_outcome_must_hold_still(subjects, visits):
    data = ptmess.longitudinal(subjects.merge(visits).assign(death=[0, 0, 1, 0, 0]), **KEYS)
    with pytest.raises(PtmessError, match="'death' is a marker, which changes within a subject"):
        read_study(f"{OUTCOME} ~ bili", data)


def test_broken_numbers_are_refused_where_they_are_used(subjects, visits):
    data = ptmess.longitudinal(subjects, visits.assign(bili=["1.5", "<0.5", "2", "3", "4"]), **KEYS)
    assert read_study(f"{OUTCOME} ~ stage + factor(bili)", data).used_markers() == ["bili", "stage"]
    with pytest.raises(PtmessError, match=r"'bili' holds text that is not a number: '<0\.5'"):
        read_study(f"{OUTCOME} ~ .", data)


def test_late_visits_are_left_out_and_counted(subjects, visits):
    data = ptmess.longitudinal(subjects.assign(time=[10, 20, 60]), visits, **KEYS)
    study = read_study(f"{OUTCOME} ~ .", data, id="id")
    assert study.measurements.time.tolist() == [-5, 10, 0] and study.row_counts()["late_visits"] == 2
    assert study.notes() == ["Visits after the end of follow-up left out: 2."]
    with pytest.raises(PtmessError, match="have their subjects in 'id'"):
        read_study(f"{OUTCOME} ~ .", data, id="sex")


@pytest.fixture(scope="module")
def cohort():
    """Subjects followed for up to ten years, in days, with a visit about twice a year."""
    rng, n = np.random.default_rng(0), 200
    death, censoring = rng.exponential(3000, n), rng.uniform(500, 3650, n)
    subjects = pd.DataFrame({"id": range(n), "time": np.minimum(death, censoring), "death": death < censoring})
    subjects["age"] = rng.uniform(40, 80, n)
    visits = subjects.merge(pd.DataFrame({"day": np.arange(0, 3650, 180.0)}), how="cross")
    visits["day"] += rng.uniform(0, 60, len(visits)) * (visits["day"] > 0)
    return visits.assign(x=rng.normal(size=len(visits))).query("day < time")


@pytest.mark.parametrize(
    ("outcome", "day"),
    [
        ("Surv(time / 365.25, death)", "day"),
        ("Surv(time / 7, death)", "day"),
        (OUTCOME, "day / 365.25"),
        (OUTCOME, "day / 7"),
        (OUTCOME, "age + day / 365.25"),
        ("Surv(time / 365.25, death)", "age + day / 365.25"),
        ("Surv(age, age + time / 365.25, death)", "day / 365.25"),
    ],
)
def test_another_clock_is_refused(cohort, outcome, day):
    with pytest.raises(PtmessError, match=r"another time unit.* In rows"):
        read_study(f"{outcome} ~ x", ptmess.longitudinal(cohort.assign(day=cohort.eval(day)), **KEYS))


@pytest.mark.parametrize("landmark", [0, 100, 250, 730, 4000])
@pytest.mark.parametrize("outcome", [OUTCOME, "Surv(pmin(time, 400), death & time < 400)"])
def test_cut_visits_and_cut_follow_up_are_accepted(cohort, outcome, landmark):
    table = cohort[cohort["day"] <= landmark]
    study = read_study(f"{outcome} ~ x", ptmess.longitudinal(table, **KEYS))
    assert len(study.measurements) + study.n_late_visits == len(table)


def test_short_visits_are_refused_only_in_training(cohort):
    codings = read_study(f"{OUTCOME} ~ x", ptmess.longitudinal(cohort, **KEYS)).codings
    short = ptmess.longitudinal(cohort.assign(day=cohort["day"] / 365.25), **KEYS)
    assert len(read_study(f"{OUTCOME} ~ x", short, None, codings).measurements) == len(cohort)


@pytest.fixture
def split():
    return pd.DataFrame(
        {
            "id": ["b", "a", "b", "a", "c"],
            "start": [4, 0, 0, 3, 0],
            "stop": [9, 3, 4, 7, 5],
            "death": [1, 0, 0, 0, 1],
            "x": [2.0, 5, 1, 6, 8],
            "age": [np.nan, 50, 60, 50, 70],
            "grade": ["high", "low", None, "low", "low"],
        }
    )


def test_split_rows_become_measurements(split):
    study = with_measurements(read_study("Surv(start, stop, death) ~ .", split, id="id"))
    assert study.markers == ["x", "grade"] and study.terms().labels() == ["age", "x", "grade"]
    assert study.frame.data["age"].to_dict() == {"b": 60, "a": 50, "c": 70}
    assert study.events["death"].time.tolist() == [9, 7, 5]
    visits = split[["id", "start", "x", "grade"]]
    expected = ptmess.longitudinal(study.frame.data, visits, id="id", time="start")._measurements
    assert_same(study.measurements, expected)
    frame, measurements = split_measurements(
        Frame(split.drop(columns=["stop", "death"])), "id", "start", ["x", "grade"]
    )
    assert_same(measurements, expected)
    assert_series_equal(frame.data["age"], study.frame.data["age"])


def test_split_rows_with_given_markers(split):
    study = read_study("Surv(start, stop, death) ~ age", split, id="id")
    assert with_measurements(study).measurements is None
    assert with_measurements(study, ["age"]).markers == ["age"]
    with pytest.raises(PtmessError, match="'x' changes within a subject"):
        with_measurements(study, ["age"], constant=["x"])
    with pytest.raises(PtmessError, match="'stop' changes within a subject"):
        with_measurements(read_study("Surv(start, stop, death) ~ stop", split, id="id"))


FUNCTIONS = {
    "survfit": lambda formula, data: ptmess.survfit(formula, data).tidy(),
    "concordance": lambda formula, data: ptmess.concordance(formula, data, np.arange(200)).tidy(),
    "score": lambda formula, data: ptmess.score(formula, data, np.linspace(0.1, 0.9, 200), times=[1000]).tidy(),
    "encode": ptmess.encode,
    "model_frame": lambda formula, data: ptmess.model_frame(formula, data).covariates,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_other_functions_take_the_subjects_and_refuse_markers(cohort, name):
    data = ptmess.longitudinal(cohort.assign(age=cohort["age"] > 60), **KEYS)
    expected = FUNCTIONS[name](f"{OUTCOME} ~ age", data.subjects)
    assert_frame_equal(FUNCTIONS[name](f"{OUTCOME} ~ age", data), expected)
    assert_frame_equal(FUNCTIONS[name](f"{OUTCOME} ~ . - x", data), expected)
    for right in (".", "I(x > 0)"):
        with pytest.raises(PtmessError, match=f"{name} cannot use a marker, and the formula takes in 'x'"):
            FUNCTIONS[name](f"{OUTCOME} ~ {right}", data)
    with pytest.raises(PtmessError, match="'x' is a marker"):
        FUNCTIONS[name](f"{OUTCOME} ~ strata(x > 0)", data)


def test_the_estimator_and_as_pandas(cohort):
    data = ptmess.longitudinal(cohort, **KEYS)
    assert_frame_equal(ptmess.as_pandas(data), ptmess.as_pandas(data.subjects))
    y = data.subjects[["time", "death"]]
    with pytest.raises(PtmessError, match="cannot use the markers 'x'"):
        ptmess.PTMESS().fit(data, y)
    model = ptmess.PTMESS(method="cox").fit(data.subjects[["age"]], y)
    assert_array_equal(model.predict(data), model.predict(data.subjects[["age"]]))


def test_a_table_of_visits_is_pointed_to_longitudinal():
    with pytest.raises(PtmessError, match=r"longitudinal\(data, id='id'"):
        ptmess.survfit("Surv(futime, status == 2) ~ trt", ptmess.datasets.load_pbcseq())
