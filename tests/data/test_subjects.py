"""Who is a subject: rows that are none are refused by every function, and groups of subjects are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge
from ptmess import PtmessError
from tests.conftest import need_r_package

DEATH = "Surv(dtime, death) ~ age"
SPLIT = "Surv(start, stop, status) ~ "
FUNCTIONS = {
    "fit": ptmess.fit,
    "survfit": ptmess.survfit,
    "coxph": ptmess.coxph,
    "compare": ptmess.compare,
    "encode": ptmess.encode,
    "model_frame": ptmess.model_frame,
    "concordance": lambda formula, data: ptmess.concordance(formula, data, "age"),
    "score": lambda formula, data: ptmess.score(formula, data, np.full(len(data), 0.5), times=[900]),
}


def visits(colon, name="id"):
    rng = np.random.default_rng(0)
    rows = colon.loc[colon.index.repeat(1 + colon["dtime"] // 700)].reset_index(names=name)
    return rows[[name, "age", "dtime", "death"]].assign(marker=rng.normal(size=len(rows)).round(1))


def imputations(colon):
    rng = np.random.default_rng(0)
    return pd.concat([colon.fillna({"nodes": rng.integers(20)}) for _ in range(5)], ignore_index=True)


def recurrences():
    """Infections, each followed by 10 to 28 days off risk."""
    rng, records = np.random.default_rng(0), []
    for subject in range(150):
        start, end = 0.0, rng.uniform(200, 700)
        while start < end:
            stop = min(start + rng.exponential(300), end)
            records.append((subject, start, stop, stop < end, subject % 2))
            start = stop + rng.uniform(10, 28)
    return pd.DataFrame(records, columns=["id", "start", "stop", "status", "arm"])


@pytest.fixture(scope="module")
def adtte(colon):
    parts = [
        pd.DataFrame({"PARAMCD": code, "AVAL": colon[time], "CNSR": 1 - colon[status], "age": colon["age"]})
        for code, time, status in [("OS", "dtime", "death"), ("TTR", "rtime", "recur")]
    ]
    return pd.concat(parts).reset_index(names="USUBJID").assign(AVALU="DAYS")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_function_refuses_rows_that_are_no_subjects(colon, adtte, function):
    for formula, data, message in [
        (DEATH, visits(colon), "929 values of 'id'"),
        (DEATH, visits(colon, "code").sample(frac=1, random_state=0), "929 values of 'code'"),
        (DEATH, imputations(colon), "stacked imputations"),
        ("Surv_CNSR() ~ age", adtte, "'PARAMCD'.*pivot_events"),
    ]:
        with pytest.raises(PtmessError, match=message):
            FUNCTIONS[function](formula, data)


def test_new_data_with_a_row_per_visit_are_refused(colon):
    with pytest.raises(PtmessError, match="929 values of 'id'"):
        ptmess.fit(DEATH, colon, method="cox").evaluate(visits(colon), times=900)


def test_the_advice_for_visits_counts_each_death_once(r):
    data, formula = r_bridge.load_dataset("pbcseq"), "Surv(futime, status == 2) ~ 1"
    for id in (None, "id"):
        with pytest.raises(PtmessError, match=r"drop_duplicates\('id'\)"):
            ptmess.survfit(formula, data, id=id)
    with pytest.raises(PtmessError, match="events would count as 725"):
        ptmess.survfit(formula, data.drop(columns="id"))
    assert ptmess.survfit(formula, data.drop_duplicates("id")).tidy()["n_event"].sum() == 140


def test_groups_of_subjects_are_no_repeats(colon):
    matched = colon.loc[colon.index // 3 * 3, ["age", "sex", "extent", "nodes", "rx"]].reset_index(names="set")
    tables = [
        colon.assign(family=colon.index // 3),
        colon.assign(id=colon.index % 100, centre=colon.index // 100),
        colon.assign(USUBJID=colon.index, SUBJID=colon.index % 100),
        matched.join(colon[["dtime", "death"]]),
        colon.reset_index(names="id").sample(frac=1, replace=True, random_state=0),
    ]
    for data in tables:
        assert ptmess.survfit("Surv(dtime, death) ~ 1", data).tidy()["n_event"].sum() == data["death"].sum()


@pytest.mark.parametrize("index", ["id", ["id", "marker"]])
def test_the_subject_may_be_named_in_the_index(colon, index):
    data = visits(colon).set_index(index)
    columns = data.columns.tolist()
    with pytest.raises(PtmessError, match=r"929 values of 'id'.*reset_index"):
        ptmess.coxph(DEATH, data)
    assert data.columns.tolist() == columns
    assert_frame_equal(ptmess.coxph(DEATH, colon.set_index("rx")).tidy(), ptmess.coxph(DEATH, colon).tidy())


def test_a_row_number_does_not_hide_the_patient(colon):
    data = visits(colon, "patient_id").reset_index(names="id")
    data["dtime"] -= 600 * data.groupby("patient_id").cumcount()
    with pytest.raises(PtmessError, match="929 values of 'patient_id'"):
        ptmess.coxph(DEATH, data)


@pytest.mark.parametrize(
    "written",
    [lambda x: x, lambda x: x.dt.date, lambda x: x.dt.strftime("%d%b%Y"), lambda x: x - x.min()],
    ids=["datetime", "date", "text", "duration"],
)
def test_a_date_of_death_names_no_subject_in_a_closed_cohort(written):
    days = np.random.default_rng(0).exponential(2000, 5000).round().clip(1, 1826)
    died = pd.Series(pd.Timestamp("2011-03-27") + pd.to_timedelta(days, "D")).where(days < 1826)
    data = pd.DataFrame({"days": days, "death": days < 1826, "died": written(died), "age": np.arange(5000) % 70})
    assert ptmess.survfit("Surv(days, death) ~ 1", data).tidy()["n_event"].sum() == data["death"].sum()


def test_a_column_called_param_is_no_endpoint(colon):
    assert_frame_equal(ptmess.coxph(DEATH, colon.assign(param=colon["rx"])).tidy(), ptmess.coxph(DEATH, colon).tidy())


def test_a_cluster_alone_does_not_pool_endpoints(adtte):
    with pytest.raises(PtmessError, match=r"'PARAMCD'.*pivot_events"):
        ptmess.survfit("Surv_CNSR() ~ cluster(USUBJID)", adtte)


def test_withdrawal_may_be_a_declared_outcome(r):
    curves = ptmess.survfit("Surv(futime, event) ~ 1", r_bridge.load_dataset("transplant"))
    assert curves.tidy()["event"].unique().tolist() == ["death", "ltx", "withdraw"]


def test_mixed_units_within_an_endpoint(adtte):
    mixed = adtte.assign(AVALU=np.where(adtte.index % 7, "DAYS", "MONTHS"))
    with pytest.raises(PtmessError, match="'AVALU' holds 'DAYS', 'MONTHS'"):
        ptmess.survfit("Surv_CNSR() ~ 1", mixed.query("PARAMCD == 'OS'"))
    with pytest.raises(PtmessError, match="'AVALU' holds 'DAYS', 'MONTHS'"):
        ptmess.pivot_events(mixed, id="USUBJID", event="PARAMCD", time="AVAL", status="CNSR")
    assert ptmess.survfit("Surv_CNSR() ~ 1", adtte.query("PARAMCD == 'OS'")).tidy()["n_event"].sum() == 452


def test_rows_with_gaps_are_one_subject():
    data = recurrences()
    with pytest.raises(PtmessError, match="id="):
        ptmess.fit(SPLIT + "arm + cluster(id)", data)
    with pytest.raises(PtmessError, match="id='code'"):
        ptmess.fit(SPLIT + "arm", data.rename(columns={"id": "code"}))
    declared = ptmess.survfit(SPLIT + "arm", data, id="id")
    assert_frame_equal(ptmess.survfit(SPLIT + "arm + cluster(id)", data).tidy(), declared.tidy())


@pytest.mark.parametrize(("right", "id"), [("1", "id"), ("cluster(id)", None)])
def test_a_later_row_shows_that_the_subject_was_alive(right, id):
    data = pd.DataFrame(
        {
            "id": [1, 2, 2, 3, 3, 4, 4],
            "start": [0, 0, 5, 0, 6, 0, 7],
            "stop": [4, 5, 9, 6, 9, 7, 9],
            "status": [1, None, 0, None, 0, None, 1],
        }
    )
    assert_allclose(ptmess.survfit(SPLIT + right, data, id=id).tidy()["estimate"], [0.75, 0.5])


def test_a_later_row_is_no_late_entry():
    data = pd.DataFrame({"id": [1, 1, 2, 2, 3, 3], "start": [0, 2] * 3, "stop": [2, 5, 2, 6, 2, 7]})
    data["status"] = [1, 1, 1, 0, 1, 0]
    assert "has entered" not in str(ptmess.survfit(SPLIT + "1", data, id="id"))
    assert "has entered" in str(ptmess.survfit(SPLIT + "1", data.drop(index=4), id="id"))


def test_a_row_per_transition(r):
    need_r_package("mstate")
    r("""library(survival); data(ebmt3, package = "mstate")
      long <- mstate::msprep(c(NA, "prtime", "rfstime"), c(NA, "prstat", "rfsstat"), ebmt3, mstate::trans.illdeath(),
        keep = "tcd")""")
    long, formula = r_bridge.from_r(r("as.data.frame(long)")), "Surv(Tstart, Tstop, status) ~ tcd:strata(trans)"
    long["tcd"] = long["tcd"] == "TCD"
    r("long$tcd <- as.numeric(long$tcd == 'TCD')")
    for extra, id in [("", None), (" + cluster(id)", None), ("", "id")]:
        r(f"f <- coxph({formula}{extra}, long{', id = id' * bool(id)})")
        table = ptmess.coxph(formula + extra, long.astype({"tcd": int}), id=id).tidy()
        assert_allclose(table[["estimate", "std_error"]].T, [r("coef(f)"), r("sqrt(diag(vcov(f)))")], rtol=1e-6)
    wide = r_bridge.load_dataset("ebmt3", "mstate")
    moves = ptmess.coxph("Surv(prtime, prstat) + Surv(rfstime, rfsstat) ~ tcd", wide, type="transition")
    assert_allclose(moves.tidy()["estimate"], table["estimate"], rtol=1e-6)
    with pytest.raises(PtmessError, match=r"strata\(trans\)"):
        ptmess.fit("Surv(Tstart, Tstop, status) ~ tcd", long, id="id")
