"""A model of repeated measurements: one fit from any layout, no look ahead, and every method on it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from tests.benchmarks import repeated

KEYS = {"id": "id", "time": "day"}
FORMULA = "Surv(t1, ill) + Surv(t2, dead) ~ ."
AHEAD = {"type": "incidence", "landmark": 2, "horizon": 3}


def simulate(n, seed, entry=0.0):
    """Illness and death follow a marker that drifts. It is measured with noise, about once a unit of time."""
    rng, grid = np.random.default_rng(seed), np.arange(0, 10, 0.02)
    level, slope, age = rng.normal(size=(3, n))
    risk = np.exp(0.8 * (level[:, None] + 0.25 * slope[:, None] * grid) + 0.3 * age[:, None])

    def time(hazard):
        return ((np.cumsum(hazard, axis=1) * 0.02 < rng.exponential(size=(n, 1))).sum(axis=1) + rng.random(n)) * 0.02

    ill = time(0.08 * risk)
    dead, lost = time(0.05 * risk * np.where(grid > ill[:, None], 3, 1)), rng.uniform(5, 10, n)
    end = np.minimum(dead, lost)
    subjects = pd.DataFrame({"id": np.arange(n), "age": age, "t1": np.minimum(ill, end) + entry, "ill": ill < end})
    subjects = subjects.assign(t2=end + entry, dead=dead < lost)
    day = np.cumsum(np.c_[np.zeros(n), rng.uniform(0.5, 1.5, (n, 12))], axis=1)
    who, which = np.nonzero(day < end[:, None])
    true = level[who] + 0.25 * slope[who] * day[who, which]
    visits = pd.DataFrame(
        {"id": who, "day": day[who, which] + entry, "lab": np.exp(true + rng.normal(0, 0.4, len(who)))}
    )
    return subjects, visits.assign(stage=rng.choice(["a", "b", "c"], len(who)))


@pytest.fixture(scope="module")
def tables():
    return simulate(400, 0)


@pytest.fixture(scope="module")
def data(tables):
    return ptmess.longitudinal(*tables, **KEYS)


@pytest.fixture(scope="module")
def fit(data):
    return ptmess.fit(FORMULA, data, n_trees=30)


@pytest.fixture(scope="module")
def new():
    return ptmess.longitudinal(*simulate(1500, 1), **KEYS)


pytestmark = pytest.mark.filterwarnings("ignore:Rows in which lab is far outside")


def test_every_layout_gives_the_same_fit(tables):
    subjects, visits = tables[0].drop(columns=["t1", "ill"]), tables[1]
    rows = visits.merge(subjects)
    rows["stop"] = rows.groupby("id")["day"].shift(-1).fillna(rows["t2"])
    split = rows.assign(dead=rows["dead"] & (rows["stop"] == rows["t2"])).drop(columns="t2")
    tests = visits.melt(["id", "day"], var_name="test")
    layouts = [
        ptmess.longitudinal(subjects, visits, **KEYS),
        ptmess.longitudinal(subjects[::-1], visits.sample(frac=1, random_state=0), **KEYS),
        ptmess.longitudinal(visits.merge(subjects), **KEYS),
        ptmess.longitudinal(subjects, tests, variable="test", value="value", **KEYS),
    ]
    fits = [ptmess.fit("Surv(t2, dead) ~ .", x, n_trees=10) for x in layouts]
    fits.append(ptmess.fit("Surv(day, stop, dead) ~ .", split, id="id", n_trees=10))
    first, *others = (x.predict(y, **AHEAD).sort_index() for x, y in zip(fits, [*layouts, split], strict=True))
    for other in others:
        assert_allclose(other, first, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_nothing_after_the_landmark_changes_a_prediction(fit, seed):
    rng, (subjects, visits) = np.random.default_rng(seed), simulate(60, seed + 10)
    subjects["seen"] = rng.uniform(0, 4, 60)
    is_later = visits["day"] > subjects["seen"].to_numpy()[visits["id"]]
    changed = visits.assign(lab=visits["lab"].mask(is_later, 1e9), stage=visits["stage"].mask(is_later, "unheard of"))
    changed = changed[~is_later | (rng.random(len(visits)) < 0.5)]
    other = subjects.copy()
    for time, status in [("t1", "ill"), ("t2", "dead")]:
        other.loc[other[time] > other["seen"], [time, status]] = 9.0, False
    first, second = (
        fit.predict(ptmess.longitudinal(*x, **KEYS), type="state", landmark="seen", horizon=[1, 2])
        for x in [(subjects, visits), (other, changed)]
    )
    assert_frame_equal(first, second, check_exact=True)
    assert_allclose(first.sum(axis=1), 2)


def test_later_measurements_improve_on_the_first(fit, tables, new):
    def first_values(data, visits):
        return data.merge(visits[visits["day"] == 0].drop(columns="day")).drop(columns="id")

    baseline, options = ptmess.fit(FORMULA, first_values(*tables), n_trees=30), {"landmark": 4, "times": 7}
    old = baseline.evaluate(first_values(*simulate(1500, 1)), **options)
    before, after = (x.tidy().query("metric == 'auc'")["estimate"].mean() for x in (old, fit.evaluate(new, **options)))
    assert after > before + 0.05
    with pytest.raises(PtmessError, match="cannot use repeated measurements of 'lab'"):
        baseline.predict(new)


@pytest.mark.parametrize("entry", [0, 50])
@pytest.mark.parametrize("method", ["hybrid", "cox"])
def test_probabilities_are_right_in_each_state(method, entry):
    def cohort(n, seed):
        start = entry * np.random.default_rng(seed).uniform(0.99, 1, n)
        subjects, visits = simulate(n, seed)
        subjects = subjects.assign(t0=start, t1=subjects["t1"] + start, t2=subjects["t2"] + start)
        return ptmess.longitudinal(subjects, visits.assign(day=visits["day"] + start[visits["id"]]), **KEYS)

    fit = ptmess.fit("Surv(t0, t1, ill) + Surv(t0, t2, dead) ~ age + log(lab)", cohort(2000, 2), method=method)
    new, landmark = cohort(8000, 3), entry + 1.5
    risk, seen = fit.predict(new, type="incidence", landmark=landmark, horizon=3)["dead"][3], new.subjects
    for is_ill in (False, True):
        rows = (seen["t2"] > landmark) & ((seen["t1"] <= landmark) == is_ill)
        assert (seen["t2"][rows] <= landmark + 3).mean() / risk[rows].mean() == pytest.approx(1, abs=0.12)


def test_horizons_count_from_each_landmark(fit, tables):
    subjects = tables[0].assign(seen=np.resize([1.0, 2.5], 400))
    baseline = ptmess.fit("Surv(t1, ill) + Surv(t2, dead) ~ age", subjects)
    for model, data in [(fit, ptmess.longitudinal(subjects, tables[1], **KEYS)), (baseline, subjects)]:
        for kind in ("incidence", "rmst"):
            each = model.predict(data, type=kind, landmark="seen", horizon=[2, 99])
            assert_allclose(each[1::2], model.predict(data, type=kind, landmark=2.5, times=[4.5, 101.5])[1::2])
            common = model.predict(data, type=kind, landmark="seen", times=3)
            assert_allclose(common[::2], each[::2].xs(2, axis=1, level="horizon"))
    with pytest.raises(PtmessError, match="either times"):
        fit.predict(data, type="incidence", landmark=1, times=3, horizon=2)


def test_the_median_is_where_survival_is_a_half(fit, data):
    median = fit.predict(data, type="median", landmark=2)["dead"].dropna()
    survival = fit.predict(data, type="survival", landmark=2, times=median.iloc[0])["dead"]
    assert survival.loc[median.index[0]].item() == pytest.approx(0.5, abs=0.002)


def test_a_subject_without_measurements_gets_a_prediction(fit, tables):
    nothing = ptmess.longitudinal(tables[0][:3], tables[1][:0], **KEYS)
    assert fit.predict(nothing, **AHEAD, history={}).notna().all(axis=None)
    with pytest.raises(PtmessError, match="when 'lab', 'stage' were measured"):
        fit.predict(tables[0].assign(lab=1, stage="a"), **AHEAD)


def test_training_subjects_are_scored_out_of_sample_at_any_landmark(fit, data):
    options = {"landmark": 3, "times": 6}
    held_out = fit.evaluate(**options).tidy()
    assert_frame_equal(fit.evaluate(data, **options).tidy(), held_out)
    in_sample = ptmess.score(
        FORMULA.replace(".", "1"), data, fit.predict(data, type="incidence", **options), landmark=3
    )
    better, worse = (x.query("metric == 'brier'")["estimate"].mean() for x in (in_sample.tidy(), held_out))
    assert better < worse


def test_training_subjects_given_as_new_are_scored_at_time_0_without_a_landmark(fit, data):
    assert_frame_equal(fit.evaluate(data).tidy(), fit.evaluate().tidy())
    assert_frame_equal(fit.risk_groups(data, cuts=0.2, times=3).tidy(), fit.risk_groups(cuts=0.2, times=3).tidy())


def test_notes_say_once_when_the_markers_are_taken(fit):
    for result in (fit.evaluate(), fit.risk_groups(), fit.partial_dependence("lab")):
        assert "Markers are taken at time 0" in str(result)
    text = str(fit.evaluate(landmark=[1, 3], horizon=2))
    assert "Markers are taken" not in text and "Landmark: 1" not in text and text.count("Times count") == 1


def test_under_delayed_entry_markers_can_be_taken_at_entry(tables):
    subjects, visits = tables
    start = np.random.default_rng(0).uniform(50, 55, len(subjects))
    subjects = subjects.assign(t0=start, t2=subjects["t2"] + start)
    data = ptmess.longitudinal(subjects, visits.assign(day=visits["day"] + start[visits["id"]]), **KEYS)
    fit, options = ptmess.fit("Surv(t0, t2, dead) ~ age + log(lab)", data, method="cox"), {"landmark": "t0"}
    assert_frame_equal(fit.evaluate(**options, times=57).tidy(), fit.evaluate(data, **options, times=57).tidy())
    assert_frame_equal(fit.partial_dependence("age", data).tidy(), fit.partial_dependence("age").tidy())
    assert fit.risk_groups(data).logrank().tidy()["p_value"].item() < 0.001
    with pytest.raises(PtmessError, match="Use groups="):
        fit.risk_groups(cuts=0.2, times=57)
    with pytest.raises(PtmessError, match="keeps only the columns that it uses, not 't1'"):
        fit.predict(landmark="t1")


def test_a_status_in_the_last_visit_is_refused(tables):
    subjects, visits = tables[0].drop(columns=["t1", "ill"]), tables[1]
    status = subjects["dead"].to_numpy()[visits["id"]] & ~visits["id"].duplicated(keep="last")
    with pytest.raises(PtmessError, match="'status', which says in every row whether dead happened"):
        ptmess.fit("Surv(t2, dead) ~ .", ptmess.longitudinal(subjects, visits.assign(status=status), **KEYS))
    # Recorded at the end itself, it tells nothing beforehand.
    at_end = pd.DataFrame({"id": subjects["id"], "day": subjects["t2"], "status": subjects["dead"] * 1})
    data = ptmess.longitudinal(subjects, pd.concat([visits.assign(status=0), at_end]), **KEYS)
    assert ptmess.fit("Surv(t2, dead) ~ .", data, n_trees=10).tidy()["concordance"].item() < 0.8


def test_new_visits_in_another_unit_are_noticed(fit, tables):
    subjects, visits = tables[0], tables[1].assign(day=tables[1]["day"] * 365)
    with pytest.warns(UserWarning, match="Half of the visits"), pytest.raises(PtmessError, match="another time unit"):
        fit.predict(ptmess.longitudinal(subjects, visits, **KEYS), **AHEAD)
    with pytest.warns(UserWarning, match="another unit than the model's"):
        fit.predict(ptmess.longitudinal(subjects[:1], visits.query("id == 0"), **KEYS), **AHEAD, history={})


def test_a_blank_landmark_gives_no_risk_score(fit, tables):
    data = ptmess.longitudinal(tables[0].assign(seen=np.resize([1, np.nan], 400)), tables[1], **KEYS)
    risk = fit.predict(data, landmark="seen")
    assert risk[1::2].isna().all(axis=None) and risk[::2].equals(fit.predict(data, landmark=1)[::2])


def test_an_impossible_value_names_its_subject_once(tables):
    subjects, visits = tables
    data = ptmess.longitudinal(subjects, visits.assign(lab=visits["lab"].mask(visits["id"] == 7, 0)), **KEYS)
    with pytest.raises(PtmessError, match=r"infinite in row 7 of the subjects\."):
        ptmess.fit("Surv(t2, dead) ~ log(lab)", data)


def test_dependence_on_a_marker_that_starts_late_asks_for_values(tables):
    data = ptmess.longitudinal(tables[0], tables[1].query("day > 0"), **KEYS)
    fit = ptmess.fit("Surv(t2, dead) ~ log(lab)", data, method="cox")
    with pytest.raises(PtmessError, match=r"taken at time 0.*values="):
        fit.partial_dependence("lab")
    assert fit.partial_dependence("lab", values=[1, 2]).tidy()["estimate"].diff().iloc[1] > 0


def test_importance_and_explanations_are_per_marker(fit, new, tables):
    for table in (fit.importance().tidy(), fit.importance(new).tidy()):
        assert sorted(set(table["term"])) == ["age", "lab", "stage"]
        assert table.groupby("event")["term"].first().tolist() == ["lab", "lab"]
    few = ptmess.longitudinal(tables[0][:2], tables[1].query("id < 2"), **KEYS)
    table = fit.explain(few, **AHEAD, history={}).tidy()
    assert table["term"].unique().tolist() == ["age", "lab", "stage"]
    assert fit.partial_dependence("lab").tidy().query("event == 'dead'")["estimate"].iloc[[0, -1]].diff().iloc[1] > 1


def test_intervals_recalibration_and_saving(fit, new, tables, tmp_path):
    few = ptmess.longitudinal(tables[0][:3], tables[1].query("id < 3"), **KEYS)
    for model in (fit.with_intervals(), fit.recalibrate(new, slopes=True)):
        model.save(tmp_path / "model")
        curves = model.curves(few, **AHEAD, history={}).tidy()
        assert_frame_equal(ptmess.load(tmp_path / "model").curves(few, **AHEAD, history={}).tidy(), curves)
        assert_allclose(curves["estimate"], fit.predict(few, **AHEAD, history={}).to_numpy().ravel(), atol=0.12)
    assert model.transitions().tidy()["n_event"][0] == new.subjects["ill"].sum()


def test_the_summary_counts_subjects_and_not_origins(fit, tables):
    assert fit.tidy()["n_event"].tolist() == tables[0][["ill", "dead"]].sum().tolist()
    assert "400 subjects, 3 terms" in str(fit.summary())
    assert fit.history_effects().tidy()["n_event"].item() == (tables[0]["ill"] & tables[0]["dead"]).sum()


def test_noise_gives_a_c_of_a_half():
    cohorts = (repeated.simulate("noise", 200, seed) for seed in range(30))
    fits = (ptmess.fit(repeated.FORMULA, ptmess.longitudinal(*x, **KEYS), n_trees=50) for x in cohorts)
    assert np.mean([x.tidy()["concordance"] for x in fits]) == pytest.approx(0.5, abs=0.015)


def test_columns_from_later_visits_are_refused(tables):
    subjects, visits = tables
    following = visits.groupby("id")["day"].shift(-1)
    stop = following.fillna(visits["id"].map(subjects["t2"]))
    for leak in (following, stop, stop - visits["day"], following + 7 * visits["id"]):
        with pytest.raises(PtmessError, match="takes in 'later'"):
            ptmess.fit(FORMULA, ptmess.longitudinal(subjects, visits.assign(later=leak), **KEYS))
    with pytest.raises(PtmessError, match="takes in 'n'"):
        ptmess.fit(FORMULA, ptmess.longitudinal(subjects.assign(n=visits.groupby("id").size()), visits, **KEYS))
    known = visits.assign(now=visits["day"] + 50, planned=following.fillna(visits["day"] + 1))
    assert "5 terms" in str(ptmess.fit(FORMULA, ptmess.longitudinal(subjects, known, **KEYS), n_trees=5))
