"""Frames as people really have them: the clean result, or an error that names the cause."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError
from tests.conftest import make_cohort
from tests.everything import LEFT, every_table

ALL = f"{LEFT} ~ ."
NUMBERS = ["t1", "d1", "t2", "d2", "age", "nodes", "smoker"]


def through_csv(data, before="", **options):
    return pd.read_csv(io.StringIO(before + data.to_csv(**{"index": False} | options)))


def with_empty_rows(data):
    return data.set_axis(2 * data.index).reindex(range(2 * len(data) + 1)).fillna({"arm": " "})


def with_cell(data, column, value, row=3):
    return data.assign(**{column: data[column].astype(object).mask(data.index == row, value)})


SAME_AS_CLEAN = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda d: d.astype(object),
    "boolean": lambda d: d.astype({"d1": bool, "d2": "boolean", "smoker": bool}),
    "categorical": lambda d: d.astype({"d1": "category", "t2": "category", "arm": pd.CategoricalDtype(list("abcd"))}),
    "polars": pl.from_pandas,
    "pyarrow": pa.Table.from_pandas,
    "text": lambda d: d.astype("string"),
    "padded text": lambda d: d.assign(**{name: " " + d[name].astype(str) + " " for name in NUMBERS}),
    "TRUE and FALSE": lambda d: d.assign(d1=d["d1"].map({0: "FALSE", 1: "TRUE"})),
    "decimals": lambda d: d.assign(age=[Decimal(str(x)) for x in d["age"]]),
    "status 1/2": lambda d: d.assign(d1=d["d1"] + 1, d2=d["d2"] + 1),
    "timedeltas": lambda d: d.assign(t1=pd.to_timedelta(d["t1"], unit="D"), t2=pd.to_timedelta(d["t2"], unit="D")),
    "dates": lambda d: d.assign(nodes=pd.Timestamp(0) + pd.to_timedelta(d["nodes"], unit="D")),
    "dates as text": lambda d: d.assign(nodes=[f"1970-01-{x + 1:02}" for x in d["nodes"]]),
    "empty rows": with_empty_rows,
    "blank column": lambda d: d.assign(**{"Unnamed: 8": np.nan}),
    "repeated index": lambda d: d.set_axis([0] * len(d)),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_the_same_as_clean_data(cohort, clean_tables, form):
    data = SAME_AS_CLEAN[form](cohort)
    untouched = data.copy(deep=True) if isinstance(data, pd.DataFrame) else None
    tables = every_table(data)
    for name, clean in clean_tables.items():
        pd.testing.assert_frame_equal(tables[name], clean, obj=name)
    if untouched is not None:
        pd.testing.assert_frame_equal(data, untouched)


@pytest.fixture(scope="module")
def fit():
    return ptmess.fit(ALL, make_cohort(), n_trees=10)


@pytest.mark.parametrize("form", [form for form in SAME_AS_CLEAN if "dates" not in form])
def test_new_data_may_have_other_dtypes_than_the_training_data(cohort, fit, form):
    predicted = fit.predict(SAME_AS_CLEAN[form](cohort))
    assert_allclose(predicted[:-1:2] if form == "empty rows" else predicted, fit.predict(cohort))


BAD_OUTCOMES = {
    "status 0/1/2": (lambda d: d.assign(d1=d.index % 3), r"Surv\(t1, d1 == 1\) \+ Surv\(t1, d1 == 2\)"),
    "negative time": (lambda d: with_cell(d, "t1", -1), r"t1 is negative or infinite in row 3 \(-1\)"),
    "infinite time": (lambda d: with_cell(d, "t2", np.inf), r"t2 is negative or infinite in row 3"),
    "text in a time": (lambda d: with_cell(d, "t1", "n/a"), "'t1' holds text that is not a number: 'n/a'"),
    "decimal commas": (lambda d: d.assign(t1=d["t1"].astype(str).str.replace(".", ",")), "decimal=','"),
    "Dead/Alive": (lambda d: d.assign(d2=d["d2"].map({0: "Alive", 1: "Dead"})), 'd2 == "Dead"'),
    "Yes/No": (lambda d: d.assign(d2=d["d2"].map({0: "No", 1: "Yes"})), 'd2 == "Yes"'),
    "sorted causes": (
        lambda d: d.assign(d1=pd.Categorical(["none", "death", "relapse"] * 50)),
        r'Surv\(t1, d1 == "death"\) \+ Surv\(t1, d1 == "relapse"\)',
    ),
    "ones beside 1/2": (lambda d: d.assign(d1=1, d2=d["d2"] + 1), "1 in every row"),
    "wrong way round": (lambda d: d.rename(columns={"t1": "d1", "d1": "t1"}), r"wrong way round: write Surv\(d1, t1\)"),
    "date as time": (lambda d: d.assign(t1=pd.Timestamp("2020-01-01")), "is a date"),
    "semicolons": (lambda d: through_csv(d, sep=";"), "t1;d1;t2.*sep=';'"),
    "title row": (lambda d: through_csv(d, "Trial 12,,,,,,,\n"), "'Trial 12'.*title row"),
    "name in capitals": (lambda d: d.rename(columns={"t1": "T1 "}), "Did you mean 'T1 '"),
    "repeated name": (lambda d: d.rename(columns={"age": "nodes"}), "repeated column name: 'nodes'"),
    "no rows": (lambda d: d[:0], "no rows"),
    "no table": (lambda d: d.to_numpy(), "must be a pandas"),
}
READERS = {
    "fit": lambda d: ptmess.fit(ALL, d),
    "compare": lambda d: ptmess.compare(ALL, d),
    "encode": lambda d: ptmess.encode(ALL, d),
    "survfit": lambda d: ptmess.survfit(f"{LEFT} ~ 1", d),
    "concordance": lambda d: ptmess.concordance(ALL, d, np.zeros(150)),
    "score": lambda d: ptmess.score(ALL, d, np.zeros((150, 2)), times=1),
}


@pytest.mark.parametrize("fault", BAD_OUTCOMES)
def test_bad_outcomes_in_every_function(cohort, fault):
    spoil, message = BAD_OUTCOMES[fault]
    for read in READERS.values():
        with pytest.raises(PtmessError, match=message):
            read(spoil(cohort))


BAD_COVARIATES = {
    **{
        text: (lambda d, x=text: with_cell(d, "age", x), f"'age' holds text.*'{text}'")
        for text in ("1,5", "<5", ".", "n/a")
    },
    "dot in a 0/1 column": (lambda d: with_cell(d, "smoker", "."), "'smoker' holds text"),
    "decimal commas": (lambda d: d.assign(age=d["age"].astype(str).str.replace(".", ",")), "decimal=','"),
    "units": (lambda d: d.assign(age=d["age"].astype(str) + " y"), "'age' holds text"),
    "percentages": (lambda d: d.assign(nodes=d["nodes"].astype(str) + "%"), "'nodes' holds text"),
    "ambiguous dates": (lambda d: d.assign(nodes=[f"01/{x + 1:02}/2020" for x in d["nodes"]]), "to_datetime"),
    "case": (lambda d: with_cell(d, "arm", "A"), "'A', 'a'"),
    "spaces": (lambda d: with_cell(d, "arm", "b "), "'b', 'b '"),
    "invisible": (lambda d: with_cell(d, "arm", "b\u200b"), "case or spaces"),
    "infinite": (lambda d: with_cell(d, "age", np.inf), "age is infinite in row 3"),
    "lists": (lambda d: d.assign(age=[[1]] * 150), "Each cell"),
    "identifier": (lambda d: d.assign(id=[f"P{i}" for i in d.index]), "`- id`"),
    "categorical identifier": (lambda d: d.assign(id=pd.Categorical([f"P{i}" for i in d.index])), "`- id`"),
    "saved index": (lambda d: through_csv(d, index=True), "- `Unnamed: 0`"),
}


@pytest.mark.parametrize("fault", BAD_COVARIATES)
def test_bad_covariates(cohort, fault):
    spoil, message = BAD_COVARIATES[fault]
    for name in ("fit", "compare"):
        with pytest.raises(PtmessError, match=message):
            READERS[name](spoil(cohort))


def test_declared_factors_are_not_questioned(cohort):
    messy = with_cell(with_cell(cohort, "arm", "A"), "nodes", "<5")
    declared = ptmess.fit(f"{LEFT} ~ factor(arm) + factor(nodes)", messy)
    categorical = ptmess.fit(f"{LEFT} ~ arm + nodes", messy.astype({"arm": "category", "nodes": "category"}))
    assert_allclose(declared.predict(cohort), categorical.predict(cohort))
    with pytest.raises(PtmessError, match="case or spaces"):
        ptmess.survfit(f"{LEFT} ~ arm", messy)


def test_bands_are_levels(cohort):
    banded = cohort.assign(nodes=np.select([cohort["nodes"] < 4, cohort["nodes"] < 6], ["0", "1-3"], "4+"))
    assert set(ptmess.fit(ALL, banded).partial_dependence("nodes").tidy()["value"]) == {"0", "1-3", "4+"}


def test_a_text_status(cohort):
    data = cohort.assign(s=cohort["d2"].map({0: "Alive", 1: "Dead"}))
    assert ptmess.fit('Surv(t2, s == "Dead") ~ age', data).tidy()["n_event"].item() == cohort["d2"].sum()
    alive = data[data["s"] == "Alive"]
    assert (ptmess.survfit('Surv(t2, s == "Dead") ~ 1', alive).tidy()["estimate"] == 1).all()
    with pytest.raises(PtmessError, match="never happens: 's' holds 'Alive'"):
        ptmess.fit('Surv(t2, s == "Dead") ~ age', alive)
    with pytest.raises(PtmessError, match="also holds 'dead '"):
        ptmess.survfit('Surv(t2, s == "Dead") ~ 1', with_cell(data, "s", "dead "))


@pytest.mark.parametrize(
    "form",
    [lambda x: x, lambda x: x.dt.date, lambda x: x.dt.strftime("%Y-%m-%d"), lambda x: x.dt.tz_localize("UTC")],
)
def test_a_difference_of_dates_is_in_days(colon, form):
    start = pd.Timestamp("1985-01-01") + pd.to_timedelta(colon.index.to_series(), unit="D")
    dated = colon.assign(start=form(start), end=form(start + pd.to_timedelta(colon["dtime"], unit="D")))
    by_date, by_day = (ptmess.survfit(f"Surv({x}, death) ~ 1", dated).tidy() for x in ("end - start", "dtime"))
    pd.testing.assert_frame_equal(by_date, by_day)


@pytest.mark.parametrize("time", ["rtime", "rtime / 365.25"])
def test_dot_refuses_another_outcomes_time(time):
    rotterdam = ptmess.datasets.load_rotterdam()
    with pytest.raises(PtmessError, match=r"second Surv\(dtime, death\).*- dtime - death"):
        ptmess.fit(f"Surv({time}, recur) ~ .", rotterdam)
    without, named = (
        ptmess.fit(f"Surv({time}, recur) ~ . {x}", rotterdam).tidy() for x in ("- dtime - death", "+ dtime")
    )
    assert without["concordance"].item() < 0.7 and named["concordance"].item() > 0.8


def test_awkward_names(cohort):
    renamed = cohort.rename(columns={"age": "tumour size", "nodes": "ph.ecog", "smoker": "2nd", "t1": "os.time"})
    left = "Surv(`os.time`, d1) + Surv(t2, d2)"
    assert_allclose(ptmess.fit(f"{left} ~ .", renamed).predict(), ptmess.fit(ALL, cohort).predict())
    logged = ptmess.fit(f"{left} ~ log(`tumour size`) + log(ph.ecog + 1) + log(`2nd` + 1)", renamed)
    assert_allclose(
        logged.predict(), ptmess.fit(f"{LEFT} ~ log(age) + log(nodes + 1) + log(smoker + 1)", cohort).predict()
    )


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("aeg", "Did you mean 'age'"),
        (". - ID", "no column 'ID'"),
        ("log(nodes)", "log1p"),
        ("sqrt(age - 60)", "undefined in rows"),
        ("I(arm == 'A')", "case or spaces"),
        ("log(arm)", "not a number"),
        ("age + t2", "part of an outcome"),
    ],
)
def test_bad_terms(cohort, right, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.fit(f"{LEFT} ~ {right}", cohort)


def test_too_many_levels():
    data = pd.DataFrame({"t": np.arange(10_001) % 7, "id": np.arange(10_001)})
    with pytest.raises(PtmessError, match="10,001 levels; the limit is 10,000"):
        ptmess.fit("Surv(t) ~ factor(id)", data)


@pytest.mark.parametrize("method", ["hybrid", "paper"])
def test_predicting_with_holes_and_unknown_levels(cohort, method):
    fit = ptmess.fit(ALL, cohort, method=method, n_trees=10)
    new = with_cell(with_cell(with_cell(cohort[:4], "age", None, 0), "t1", None, 1), "arm", None, 2)
    assert np.isfinite(fit.predict(new, type="incidence", times=1).to_numpy()).sum() == 8
    with pytest.raises(PtmessError, match=r"'z'.*known levels are 'a', 'b', 'c'"):
        fit.predict(with_cell(new, "arm", "z"))
    with pytest.raises(PtmessError, match="no column 'age'"):
        fit.predict(new.drop(columns="age"))


DEGENERATE = {
    "constant": lambda d: d.assign(age=1, arm="a"),
    "all missing": lambda d: d.assign(age=np.nan, arm=None),
    "nothing varies": lambda d: d.assign(age=1, arm="a", nodes=np.nan, smoker=0),
    "one covariate": lambda d: d.drop(columns=["age", "arm", "nodes"]),
    "a single event": lambda d: d.assign(d1=d.index == 0),
    "a single event, last": lambda d: d.assign(d1=d["t1"] == d["t1"].max()),
    "one time": lambda d: d.assign(t1=0, t2=0),
    "ten rows": lambda d: d[:10],
    "three rows": lambda d: d[:3].assign(d1=1, d2=1),
    "huge values": lambda d: d.assign(age=d["age"] * 1e30, nodes=d["nodes"] * 1e-30),
}


@pytest.mark.parametrize("method", ["hybrid", "forest", "paper"])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_give_finite_predictions(cohort, case, method):
    data = DEGENERATE[case](cohort)
    fit = ptmess.fit(ALL, data, method=method, n_trees=10)
    early = data["t1"].min()
    for predicted in (fit.predict(), fit.predict(data), fit.predict(data, type="incidence", times=early)):
        assert np.isfinite(predicted.to_numpy()).all()
    for result in (fit.summary(), fit.evaluate(), fit.evaluate().calibration(), fit.importance(), fit.risk_groups()):
        assert "d1" in str(result)


def test_missing_outcomes_and_empty_rows_are_counted(cohort):
    fit = ptmess.fit(ALL, with_empty_rows(with_cell(cohort, "d1", None)))
    assert fit.tidy()["n"].tolist() == [149, 150] and fit.predict().notna().all(axis=None)
    assert "Empty rows ignored: 151" in str(fit.summary()) and "no outcome for d1: 1" in str(fit.summary())


def test_later_changes_to_the_frame_do_not_reach_the_fit(cohort):
    fit = ptmess.fit(ALL, cohort)
    before = fit.importance().tidy(), fit.evaluate().tidy()
    cohort.loc[:, ["age", "t1"]] = 1.0
    pd.testing.assert_frame_equal(fit.importance().tidy(), before[0])
    pd.testing.assert_frame_equal(fit.evaluate().tidy(), before[1])


def test_bmt_is_accepted(semicomprisks):
    import r_bridge

    bmt = r_bridge.load_dataset("BMT", package="SemiCompRisks")
    assert ptmess.fit("Surv(TC, deltaC) + Surv(T1, delta1) ~ g + Z1 + Z8", bmt).terminal == {"delta1": ["deltaC"]}


@pytest.mark.parametrize("level", ["None", "NA", "1.10"])
def test_a_comparison_with_text_does_not_depend_on_the_other_rows(cohort, level):
    data = cohort.assign(arm=cohort["arm"].replace({"b": level, "c": "1.1"}))
    fit = ptmess.fit(f"{LEFT} ~ I(arm == '{level}')", data)
    assert_allclose(fit.predict(), ptmess.fit(f"{LEFT} ~ I(arm == 'b')", cohort).predict())
    assert_allclose(fit.predict(data[data["arm"] == level]), fit.predict(data)[data["arm"] == level])


def test_dot_refuses_a_time_in_another_unit_and_a_copy_of_a_status(colon):
    with pytest.raises(PtmessError, match="takes in 'dtime'"):
        ptmess.fit("Surv(rtime, recur) ~ .", colon.assign(dtime=colon["dtime"] / 365.25))
    with pytest.raises(PtmessError, match="'vital', which says in every row whether death happened"):
        ptmess.fit(
            "Surv(dtime, death) ~ . - rtime - recur", colon.assign(vital=colon["death"].map({0: "Alive", 1: "Dead"}))
        )


def test_predictions_for_another_event_are_refused(cohort):
    risk = ptmess.fit(ALL, cohort).predict()
    with pytest.raises(PtmessError, match="but the events are 'd2'"):
        ptmess.concordance("Surv(t2, d2) ~ 1", cohort, risk[["d1"]])
    with pytest.raises(PtmessError, match="but the events are"):
        ptmess.score(ALL, cohort, risk.rank(pct=True).set_axis(["d2", "other"], axis=1), times=1)
