"""What readers and spreadsheets leave in a frame: the clean result, or an error that names the cause."""

import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from ptmess._data.table.frame import Frame
from tests.everything import LEFT, every_table

ALL = f"{LEFT} ~ ."
SAS_ZERO = 16.0**-65
R_NA = -(2**31)


def as_from_sas(data):
    numbers = data.drop(columns="arm").astype(float).replace(0, SAS_ZERO)
    return numbers.assign(arm=[text.encode() for text in data["arm"].fillna("")])[data.columns]


def lines_of(data):
    return data.to_csv(index=False).splitlines()


def read_lines(lines, **options):
    return pd.read_csv(io.StringIO("\n".join(lines)), **options)


def curves(formula, data, **options):
    return ptmess.survfit(formula, data, **options).tidy()


def assert_refused(data, message):
    for read in (ptmess.fit, ptmess.encode, lambda _, d: ptmess.survfit('Surv(t2, d2 == 1) ~ arm == "a"', d)):
        with pytest.raises(PtmessError, match=message):
            read(ALL, data)


def test_a_sas_transport_table_gives_the_clean_result(cohort):
    cohort.loc[3, "arm"] = None
    tables = every_table(as_from_sas(cohort))
    for name, clean in every_table(cohort).items():
        assert_frame_equal(tables[name], clean, obj=name)


@pytest.mark.parametrize("dtype", [float, object, "category", "string", "Float64"])
def test_sas_zeros_and_bytes_in_comparisons(cohort, dtype):
    formula = 'Surv(t2, d2 == 0) ~ I(arm == "a") + smoker'
    data = as_from_sas(cohort).astype({"d2": dtype, "smoker": dtype})
    assert_frame_equal(curves(formula, data), curves(formula, cohort))


def test_sas_zeros_in_plain_columns(cohort):
    data = as_from_sas(cohort)
    assert (Frame(data).numbers(["smoker"]) == cohort["smoker"].to_numpy()).all()
    assert (data["smoker"] > 0).all()


def test_bytes_in_another_encoding(cohort):
    with pytest.raises(PtmessError, match=r"'arm' holds bytes.*encoding="):
        ptmess.fit(ALL, cohort.assign(arm=[b"caf\xe9", b"tea"] * 75))


@pytest.mark.parametrize("dtype", ["int32", "Int64", "int32[pyarrow]", float, object, "category", str])
@pytest.mark.parametrize("column", ["t2", "d2", "smoker"])
def test_rs_integer_na_is_missing(cohort, column, dtype):
    data, formula = cohort.assign(t2=np.ceil(cohort["t2"]).astype(int)), "Surv(t2, d2) ~ smoker"
    marked = data.assign(**{column: data[column].mask(data.index == 3, R_NA).astype(dtype)})
    assert_frame_equal(
        curves(formula, marked), curves(formula, data.assign(**{column: data[column].mask(data.index == 3)}))
    )


def test_rs_integer_na_as_a_covariate_a_cluster_and_a_weight(cohort):
    marked, blank = (cohort.assign(nodes=cohort["nodes"].mask(cohort.index < 9, x)) for x in (R_NA, np.nan))
    assert_frame_equal(ptmess.fit(ALL, marked).predict(marked), ptmess.fit(ALL, blank).predict(blank))
    with pytest.raises(PtmessError, match=r"cluster\(nodes\) is missing"):
        ptmess.survfit("Surv(t2, d2) ~ cluster(nodes)", marked)
    with pytest.raises(PtmessError, match=r"missing, negative or infinite.*\(nan"):
        ptmess.survfit("Surv(t2, d2) ~ 1", marked, weights="nodes")


DATE_FORMS = {
    "text": list,
    "objects": lambda days: [date.fromisoformat(day) for day in days],
    "seconds": lambda days: np.array(days, "M8[s]"),
    "zoned": lambda days: pd.Series(np.array(days, "M8[us]")).dt.tz_localize("UTC"),
    "arrow": lambda days: pd.array([date.fromisoformat(day) for day in days], "date32[pyarrow]"),
}


@pytest.mark.parametrize("form", DATE_FORMS)
def test_the_placeholder_date(form):
    dates = DATE_FORMS[form]
    died = ["2020-01-03", "9999-12-31", "2020-01-07", "9999-12-31"]
    data = pd.DataFrame({"start": dates(["2020-01-01"] * 4), "died": dates(died), "end": dates(["2020-01-09"] * 4)})
    left = "Surv(pmin(died, end) - start, died <= end)"
    assert curves(f"{left} ~ 1", data)["estimate"].tolist() == pytest.approx([0.75, 0.5, 0.5])
    assert "died=9999-12-31" in str(ptmess.survfit(f"{left} ~ died", data))


@pytest.mark.parametrize("dtype", [float, object, "category"])
@pytest.mark.parametrize("term", ["dose", "factor(dose)"])
def test_groups_that_agree_in_15_digits_are_one(cohort, term, dtype):
    formula = f"Surv(t2, d2) ~ {term}"
    computed, typed = (cohort.assign(dose=pd.Series([x, 0.3, 1] * 50, dtype=dtype)) for x in (0.1 + 0.2, 0.3))
    assert_frame_equal(curves(formula, computed), curves(formula, typed))
    fit = ptmess.fit("Surv(t2, d2) ~ factor(dose)", typed, n_trees=5)
    assert_frame_equal(fit.predict(computed), fit.predict(typed))


@pytest.mark.parametrize(
    "units", ["years,,years,,years,,count,", "y,0/1,y,0/1,y,,n,1", "-,-,-,-,-,,-,-", ",,,,years,,,"]
)
def test_a_units_row(cohort, units):
    header, *rows = lines_of(cohort)
    data = read_lines([header, units, *rows])
    assert_refused(data, r"row of units.*skiprows=\[1\].*data.iloc\[1:\]")
    fit = ptmess.fit(ALL, cohort, n_trees=5)
    with pytest.raises(PtmessError, match="row of units"):
        fit.predict(data)
    assert_frame_equal(ptmess.fit(ALL, data.iloc[1:], n_trees=5).tidy(), fit.tidy())


def test_a_repeated_header(cohort):
    assert_refused(read_lines(lines_of(cohort[:70]) + lines_of(cohort[70:])), "Row 70 repeats the header")


@pytest.mark.parametrize(("label", "statistic"), [("Total", "sum"), (None, "sum"), ("Mean", "mean"), ("All", "median")])
@pytest.mark.parametrize("dtype", [None, str])
def test_a_totals_row(cohort, label, statistic, dtype):
    summary = pd.DataFrame([{**cohort.drop(columns="arm").agg(statistic).round(2), "arm": label}])
    lines = [*lines_of(cohort), lines_of(summary[cohort.columns])[1], "Source: the registry"]
    assert_refused(read_lines(lines, dtype=dtype), "Row 150 .* totals")


def test_footnotes_are_ignored(cohort):
    data = read_lines([*lines_of(cohort), ",,,,,,,", "* Times are in years", "Exported on 3 May"])
    assert_frame_equal(ptmess.fit(ALL, data, n_trees=5).tidy(), ptmess.fit(ALL, cohort, n_trees=5).tidy())


def test_rows_that_end_in_a_separator(cohort):
    header, *rows = lines_of(cohort)
    assert_refused(read_lines([header, *(f"{row}," for row in rows)]), "shifted.*index_col=False")


def test_a_level_with_a_final_stop(cohort):
    cohort.loc[3, "arm"] = "a."
    with pytest.raises(PtmessError, match=r"final stop: 'a', 'a\.'"):
        ptmess.survfit("Surv(t2, d2) ~ arm", cohort)


def test_subjects_are_not_taken_for_stray_rows():
    rng = np.random.default_rng(0)
    for n in rng.integers(3, 30, 200):
        data = pd.DataFrame({"time": rng.geometric(0.3, n), "cause": rng.poisson(0.7, n), "age": rng.normal(60, 9, n)})
        data["surgery"] = [*rng.choice(["Partial", "None"], n - 1), "Total"]
        data["marker"] = ["unknown", *rng.poisson(5, n - 1)]
        assert not Frame(data).empty_rows().any()
