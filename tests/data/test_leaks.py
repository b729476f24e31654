"""What `.` must not take in, what it may, and that the advice in each refusal works."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ptmess
import r_bridge
from ptmess import PtmessError
from ptmess._data.study import read_study
from tests.benchmarks.false_alarms import false_alarm
from tests.conftest import SHARED, need_r_package

DEATH = "Surv(dtime, death) ~ ."


def days(values):
    return pd.to_timedelta(values, unit="D")


@pytest.fixture(scope="module")
def trial(colon):
    start = pd.Timestamp("1984-03-01") + days(np.random.default_rng(0).integers(0, 1300, len(colon)))
    return colon.drop(columns=["rtime", "recur"]).assign(start=start)


def taken_in(formula, data):
    return read_study(formula, data).for_learning()[0].columns


def advice(formula, data):
    """The formulas that the refusal suggests."""
    with pytest.raises(PtmessError) as refusal:
        taken_in(formula, data)
    formulas = [line.strip() for line in str(refusal.value).splitlines() if line.startswith("  ")]
    assert formulas
    return formulas


def end(d):
    return d["start"] + days(d["dtime"])


def cause(d):
    return pd.Series(np.array(["cancer", "heart", "other"])[d.index % 3], d.index)


LEAKS = {
    "months": lambda d: (d["dtime"] / 30.44).round(),
    "years": lambda d: (d["dtime"] / 365.25).round(),
    "plus one": lambda d: d["dtime"] + 1,
    "log": lambda d: np.log(d["dtime"]),
    "falling rank": lambda d: d["dtime"].rank(ascending=False),
    "noisy": lambda d: d["dtime"] + np.random.default_rng(0).normal(0, 20, len(d)),
    "time with gaps": lambda d: (d["dtime"] // 30).mask(d.index % 4 == 0),
    "time as text": lambda d: (d["dtime"] // 30).astype(str),
    "bands": lambda d: pd.cut(d["dtime"], [0, 365, 730, 1826, 9999], labels=["short", "mid", "long", "end"]).astype(
        str
    ),
    "two-year flag": lambda d: d["dtime"] > 730,
    "end date": end,
    "end date as text": lambda d: end(d).dt.strftime("%Y-%m-%d"),
    "end date as a serial": lambda d: (end(d) - pd.Timestamp("1899-12-30")).dt.days,
    "end date as digits": lambda d: end(d).dt.strftime("%Y%m%d").astype(int),
    "year of last contact": lambda d: end(d).dt.year,
    "date of death": lambda d: end(d).where(d["death"] == 1),
    "year of death or 0": lambda d: end(d).dt.year * d["death"],
    "age at exit": lambda d: d["age"] + d["dtime"] / 365.25,
    "whole age at exit": lambda d: np.floor(d["age"] + d["dtime"] / 365.25 + d.index % 10 / 10),
    "status with a blank": lambda d: d["death"].mask(d.index == 3),
    "status with many blanks": lambda d: d["death"].mask(d.index % 7 == 0),
    "status with slips": lambda d: d["death"].mask(d.index % 100 == 0, 1 - d["death"]),
    "categorical status": lambda d: d["death"].map({0: "Alive", 1: "Dead"}).astype("category"),
    "cause or blank": lambda d: cause(d).where((d["death"] == 1) & (d.index % 5 > 0)),
    "cause or none": lambda d: cause(d).where(d["death"] == 1, "none"),
    "four states": lambda d: d["death"] * 2 + d.index % 2,
}


@pytest.mark.parametrize("n", [150, 929])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_refused_and_the_advice_gives_the_honest_model(trial, kind, n):
    trial = trial[:n]
    data = trial.assign(**{"the leak": LEAKS[kind](trial)})
    if kind == "two-year flag" and n == 150:
        data = pd.concat([data, trial.assign(**{"the leak": data["the leak"], "age": data["age"] + 0.5})])
    assert taken_in(advice(DEATH, data)[-1], data) == taken_in(DEATH, trial)
    assert "the leak" in taken_in(f"{DEATH} + `the leak`", data)


@pytest.mark.parametrize("right", [".", ".^2", ". - start"])
def test_one_piece_of_advice_mends_every_leak(trial, right):
    data = trial.assign(a=LEAKS["log"], b=end, c=LEAKS["cause or none"])
    formula = f"Surv(dtime, death) ~ {right}"
    assert taken_in(advice(formula, data)[-1], data) == taken_in(formula, trial)


def test_a_date_of_last_contact_needs_no_start_beside_it(trial):
    data = trial.assign(seen=end).drop(columns="start")
    assert advice(DEATH, data) == [f"{DEATH} - seen"]


@pytest.mark.parametrize("name", ["colon", "rotterdam"])
@pytest.mark.parametrize("layout", ["as bundled", "sorted", "rounded months"])
@pytest.mark.parametrize(("own", "other"), [("rtime, recur", "dtime, death"), ("dtime, death", "rtime, recur")])
def test_another_outcome_goes_with_its_status(name, layout, own, other):
    data, (time, status) = getattr(ptmess.datasets, f"load_{name}")(), other.split(", ")
    if layout == "sorted":
        data = data.sort_index(axis=1)
    elif layout == "rounded months":
        data[time] = (data[time] / 30.4375).round(1)
    honest = taken_in(f"Surv({own}) ~ .", data.drop(columns=[time, status]))
    for right in (".", f". - {time}"):
        for formula in advice(f"Surv({own}) ~ {right}", data):
            assert taken_in(formula, data) == honest


def test_a_second_outcome_is_offered_in_the_unit_of_the_first(colon):
    second, _ = advice("Surv(rtime / 365.25, recur) ~ .", colon)
    assert second == "Surv(rtime / 365.25, recur) + Surv(dtime / 365.25, death) ~ ."


def test_advice_names_no_status_that_is_not_there(colon):
    assert advice("Surv(rtime, recur) ~ .", colon.drop(columns="death")) == ["Surv(rtime, recur) ~ . - dtime"]


def test_a_competing_status_is_refused_but_a_group_without_risk_is_not():
    rng = np.random.default_rng(0)
    times = np.array([rng.exponential(8, 900), rng.exponential(8, 900), rng.uniform(3, 9, 900)])
    immune = rng.random(900) < 0.3
    times[0, immune] = np.inf
    first = times.argmin(axis=0)
    data = pd.DataFrame({"t": times.min(axis=0), "relapse": first == 0, "death": first == 1, "immune": immune})
    assert advice("Surv(t, relapse) ~ .", data) == ["Surv(t, relapse) ~ . - death"]


@pytest.mark.parametrize("seed", range(40))
def test_clean_cohorts_pass(seed):
    assert false_alarm(seed) is None


@pytest.mark.parametrize("name", ["id", "code"])
@pytest.mark.parametrize("as_text", [False, True])
def test_two_rows_per_subject_need_a_cluster(colon, name, as_text):
    wide = colon.assign(**{name: [f"P{i}" if as_text else i for i in colon.index]})
    kinds = [("rtime", "recur"), ("dtime", "death")]
    long = pd.concat([wide.assign(time=wide[t], status=wide[s], etype=k) for k, (t, s) in enumerate(kinds)])
    long = long.drop(columns=[*kinds[0], *kinds[1]]).sample(frac=1, random_state=0)
    (formula,) = advice("Surv(time, status) ~ .", long)
    assert formula == f"Surv(time, status) ~ . + cluster({name})"
    assert name not in taken_in(formula, long)


def test_repeated_rows_share_bags_and_folds(trial):
    twice = pd.concat([trial, trial[:600]]).reset_index(names="id")
    options = {"n_trees": 30, "method": "forest"}
    fit, clustered = (ptmess.fit(f"{DEATH} {x}", twice, **options) for x in ("- id", "+ cluster(id)"))
    pd.testing.assert_frame_equal(fit.tidy(), clustered.tidy())
    assert "share its bag and fold: 600." in str(fit.summary())
    for folds, whole in ((3, 3), (twice.index % 3, twice["id"] % 3)):
        found = ptmess.compare(f"{DEATH} - id", twice, methods="cox", folds=folds)
        expected = ptmess.compare(f"{DEATH} + cluster(id)", twice, methods="cox", folds=whole)
        assert_allclose(found.tidy()["estimate"], expected.tidy()["estimate"])


def test_units_censored_in_batches_are_not_repeats():
    rng = np.random.default_rng(0)
    batch, failure = rng.integers(0, 200, 2000), rng.exponential(900, 2000)
    data = pd.DataFrame({"batch": batch / 7, "t": np.minimum(failure, batch + 1), "d": failure < batch + 1})
    study = read_study("Surv(t, d) ~ batch", data)
    assert study.with_repeats_clustered(study.for_learning()[1]).n_repeats == 0


def test_an_expanded_frequency_table_is_left_alone():
    cells = pd.MultiIndex.from_product([range(1, 7), [0, 1], ["a", "b"], range(4)], names=["t", "d", "arm", "stage"])
    data = cells.repeat(np.random.default_rng(0).integers(0, 30, len(cells))).to_frame(index=False)
    study = read_study("Surv(t, d) ~ .", data)
    assert study.with_repeats_clustered(study.for_learning()[1]).events["d"].cluster is None


@pytest.mark.parametrize("right", ["age", "age + cluster(id)"])
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("unit", [1, 365.25])
def test_intervals_that_resume_a_day_later_are_refused(trial, right, shuffled, unit):
    cut = trial["dtime"] // 2
    split = pd.concat([trial.assign(e=0, dtime=cut, death=0), trial.assign(e=cut + 1)]).reset_index(names="id")
    split = split.sample(frac=1, random_state=0) if shuffled else split.sort_values(["id", "e"])
    with pytest.raises(PtmessError, match="Several intervals"):
        read_study(f"Surv(e / {unit}, dtime / {unit}, death) ~ {right}", split)


def test_siblings_whose_ages_meet_are_accepted(trial):
    data = trial.assign(exit=trial["age"] + trial["dtime"] // 365 + 1, family=np.maximum(trial.index, 1))
    data.loc[1, ["age", "exit"]] = data.loc[0, "exit"] + np.array([0, 4])
    study = read_study("Surv(age, exit, death) ~ sex + cluster(family)", data)
    assert_array_equal(study.events["death"].cluster[:3], [0, 0, 1])


@pytest.mark.parametrize("folder", ["suite", "neutral"])
def test_benchmark_data_pass(folder):
    if not (SHARED / folder).exists():
        pytest.skip("The benchmark data sets are not here.")
    for name, spec in json.loads((SHARED / folder / "suite.json").read_text())["data"].items():
        data = pd.read_csv(SHARED / folder / f"{name}.csv.gz").filter(regex="^(?!fold)")
        data = data.astype(dict.fromkeys(spec.get("factors", []), "category"))
        assert taken_in(spec.get("formula", "Surv(time, status) ~ ."), data)


def test_a_factor_known_only_where_the_outcome_is_not_passes():
    data = pd.DataFrame({"t": [1, 2, np.nan], "d": [1, 0, 1], "arm": pd.Categorical([None, None, "a"])})
    assert taken_in("Surv(t, d) ~ .", data) == ["arm"]


WIDE_LEAKS = {
    "days in and out": lambda d: {"start": d.index * 37 % 9000, "leak": d.index * 37 % 9000 + d["dtime"]},
    "whole age at exit": lambda d: {"entered": d["age"], "leak": LEAKS["whole age at exit"](d)},
    "death within a year": lambda d: {"leak": d["death"] * (d["dtime"] < 365)},
    "competing status": lambda d: {"leak": (1 - d["death"]) * (d["dtime"] < 2300)},
}


def among_assays(data, columns, position, n_assays):
    assays = pd.DataFrame(np.random.default_rng(0).normal(size=(len(data), n_assays))).add_prefix("assay")
    parts = [assays.iloc[:, :position], pd.DataFrame(columns, index=data.index), assays.iloc[:, position:]]
    return pd.concat([*parts, data[["dtime", "death"]]], axis=1)


@pytest.mark.parametrize(("position", "n_assays"), [(0, 140), (70, 140), (140, 140), (1500, 3000)])
@pytest.mark.parametrize("kind", WIDE_LEAKS)
def test_a_leak_is_refused_wherever_it_stands(trial, kind, position, n_assays):
    data = among_assays(trial, WIDE_LEAKS[kind](trial), position, n_assays)
    assert advice(DEATH, data) == [f"{DEATH} - leak"]


def test_a_rounded_outcome_and_a_repeated_subject_are_found_among_assays(colon):
    other = {"months": (colon["rtime"] / 30.4375).round(1), "recur": colon["recur"]}
    assert advice(DEATH, among_assays(colon, other, 200, 400))[-1] == f"{DEATH} - months - recur"
    assert advice(DEATH, among_assays(colon, {"id": colon.index // 2}, 200, 400)) == [f"{DEATH} + cluster(id)"]


def test_a_date_of_last_contact_is_refused_beside_a_birth_and_an_age(trial):
    start = trial["start"] + days(trial.index * 37 % 20_000)
    data = trial.assign(born=start - days(trial["age"] * 365.25), seen=start + days(trial["dtime"]))
    assert advice(DEATH, data.drop(columns="start")) == [f"{DEATH} - seen"]


@pytest.mark.parametrize("left", ["Surv(agein, ageout, icd > 0)", "Surv(ageout - agein, icd > 0)"])
def test_a_date_of_birth_is_no_end_of_follow_up(r, left):
    need_r_package("Epi")
    assert "dob" in taken_in(f"{left} ~ .", r_bridge.load_dataset("nickel", "Epi"))


def test_matched_sets_are_no_repeated_subjects(r):
    data = r_bridge.load_dataset("nafld1")
    assert taken_in("Surv(futime, status) ~ . - id - case.id", data) == ["age", "male", "weight", "height", "bmi"]


def test_a_strong_predictor_does_not_hide_days_in_and_out(trial):
    strong = -100 * trial["dtime"].where(trial["death"] == 1, trial.index % 100) + trial.index * 37 % 20_000
    columns = {"strong": strong, **WIDE_LEAKS["days in and out"](trial)}
    assert advice(DEATH, among_assays(trial, columns, 90, 90)) == [f"{DEATH} - leak"]


@pytest.mark.parametrize("seed", range(10))
def test_many_assays_of_one_strong_factor_pass(seed):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=40)
    assays = 8 + np.outer(factor, rng.normal(size=3000)) + rng.normal(0, 0.2, (40, 3000))
    event, end = rng.exponential(np.exp(-2 * factor)), rng.uniform(0, 5, 40)
    data = pd.DataFrame(assays).add_prefix("g").assign(t=np.ceil(30 * np.minimum(event, end)), d=event < end)
    assert len(taken_in("Surv(t, d) ~ .", data)) == 3000
