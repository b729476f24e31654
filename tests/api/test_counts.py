"""Tables of events: first events, recurrences, and the counts that a model expects."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from ptmess._hazards.context import STAGES
from tests.benchmarks.counts import FORMULA, KEYS, errors, simulate

pytestmark = pytest.mark.filterwarnings("ignore:Rows in which")
AHEAD = {"type": "count", "landmark": 2, "horizon": 3}


def joined(subjects, events, visits=None, **options):
    return ptmess.longitudinal(subjects, visits, events=events, **KEYS | options)


@pytest.fixture(scope="module")
def tables():
    return simulate(500, 0)


@pytest.fixture(scope="module")
def fit(tables):
    return ptmess.fit(FORMULA, joined(*tables), n_trees=20)


def test_counts_are_near_the_posterior_mean_of_a_gamma_frailty():
    fit, new = ptmess.fit(FORMULA, joined(*simulate(10_000, 5))), simulate(2000, 6)
    for landmark in (0, 2):
        error, total = errors(fit, *new, landmark, 3)
        assert error < 0.12 and total == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("unit", [1, 12])
def test_counts_are_right_in_whole_months_and_without_death(unit):
    subjects, events = simulate(3000, 1, rate=0.2)
    subjects = subjects.assign(end=np.ceil(subjects["end"] * 12) * unit)
    events = events.assign(day=np.ceil(events["day"] * 12) * unit).drop_duplicates()
    data = joined(subjects, events)
    expected = ptmess.fit("Recur(admission) ~ x + arm", data, n_trees=20).predict(data, type="count", times=36 * unit)
    rate = np.sum(events["day"] <= 36 * unit) / subjects["end"].clip(upper=36 * unit).sum()
    assert expected.mean().item() == pytest.approx(rate * 36 * unit, rel=0.05)


def test_death_ends_the_count_and_incidence_is_of_one_more(fit, tables):
    subjects, data = tables[0], joined(*tables)
    count, chance = (fit.predict(data, **AHEAD | {"type": x})["admission"][3] for x in ("count", "incidence"))
    is_alive = subjects["end"] > 2
    assert (count[~is_alive] == 0).all() and (chance[~is_alive] == 0).all()
    assert (chance[is_alive] < 1).all() and np.mean(chance[is_alive] < count[is_alive]) > 0.99


def test_later_events_change_nothing(fit, tables):
    subjects, events = tables
    alive = subjects[subjects["end"] > 2]
    events = events[events["id"].isin(alive["id"])]
    known = joined(alive.assign(end=2, dead=False), events[events["day"] <= 2])
    assert_frame_equal(fit.predict(known, **AHEAD), fit.predict(joined(alive, events), **AHEAD), check_exact=True)
    assert fit.predict(joined(alive[:2], events[:0]), **AHEAD).notna().all(axis=None)


def test_order_repeats_and_dates_change_nothing(fit, tables):
    subjects, events = tables
    shuffled = joined(subjects[::-1], pd.concat([events, events[:7]]).sample(frac=1, random_state=0))
    other = ptmess.fit(FORMULA, shuffled, n_trees=20)
    assert "repeat another, and count once: 7." in str(other.summary())
    assert_allclose(other.predict(shuffled, **AHEAD).sort_index(), fit.predict(joined(*tables), **AHEAD))
    start = pd.Timestamp("2010-01-01")
    dates = events.assign(day=start + pd.to_timedelta(events["day"], "D"))
    dated = joined(subjects.assign(start=start), dates, origin="start")
    assert_allclose(fit.predict(dated, **AHEAD), fit.predict(joined(*tables), **AHEAD), rtol=1e-6)


def test_a_first_event_before_entry_is_the_starting_state():
    rng, n = np.random.default_rng(0), 4000
    stroke = np.where(rng.random(n) < 0.25, -rng.exponential(3, n), rng.exponential(10, n))
    death = rng.exponential(20, n)
    death = np.where(stroke < death, stroke.clip(0) + rng.exponential(5, n), death)
    subjects = pd.DataFrame({"id": range(n), "end": death.clip(0, 8), "dead": death < 8, "x": rng.normal(size=n)})
    events = pd.DataFrame({"id": range(n), "day": stroke, "what": "stroke"})[stroke < subjects["end"]]
    data = joined(subjects, events)
    fit = ptmess.fit("First(stroke) + Surv(end, dead) ~ .", data, n_trees=20)
    risk = fit.predict(data, type="incidence", times=4).xs(4, axis=1, level="time")
    assert (risk["stroke"][stroke < 0] == 1).all()
    for rows in (stroke < 0, stroke > 0):
        assert risk["dead"][rows].mean() == pytest.approx(np.mean(death[rows] < 4), abs=0.03)


def test_other_kinds_and_measurements_inform_the_rate(tables):
    subjects, events = simulate(2000, 2)
    falls = subjects.loc[subjects["arm"] == 1, ["id"]].assign(day=-1.0, what="fall")
    visits = subjects[["id"]].assign(day=0.0, lab=subjects["x"].abs())
    data = joined(subjects.drop(columns=["x", "arm"]), pd.concat([events, falls]), visits)
    count = ptmess.fit(FORMULA, data, n_trees=20).predict(data, type="count", times=3).iloc[:, 0]
    assert count.groupby(subjects["arm"]).mean().pct_change().iloc[1] > 0.2
    assert count.corr(visits["lab"]) > 0.6


def test_saving_and_recalibration(fit, tables, tmp_path):
    busier = simulate(2000, 3, rate=0.8)
    moved = fit.recalibrate(joined(*busier))
    assert errors(moved, *busier, 2, 3, rate=0.8)[1] == pytest.approx(1, abs=0.1)
    moved.save(tmp_path / "model")
    data = joined(*tables)
    assert_frame_equal(ptmess.load(tmp_path / "model").predict(data, **AHEAD), moved.predict(data, **AHEAD))


def test_a_model_with_corrections_by_stage_loads(tmp_path):
    data = joined(*simulate(2000, 0, rate=1.35))
    fit = ptmess.fit(FORMULA, data)
    assert {x.part for x in fit._record.model.hazards.made_from.corrections.targets} & set(STAGES)
    fit.save(tmp_path / "model")
    assert_frame_equal(ptmess.load(tmp_path / "model").predict(data, **AHEAD), fit.predict(data, **AHEAD))


def test_bad_input_is_named(fit, tables):
    subjects, events = tables
    extra = pd.DataFrame({"id": [0], "day": [99.0], "what": "admission"}, ["odd"])
    with pytest.raises(PtmessError, match=r"after the end of follow-up.*'odd'"):
        joined(subjects, pd.concat([events, extra]))
    with pytest.raises(PtmessError, match="12345"):
        joined(subjects, pd.concat([events, extra.assign(id=12345)]))
    with pytest.raises(PtmessError, match=r"no 'admision'. Did you mean 'admission'"):
        ptmess.fit("Recur(admision) ~ x", joined(*tables))
    with pytest.raises(PtmessError, match="in a table of events"):
        ptmess.fit("Recur(admission) ~ x", subjects)
    with pytest.raises(PtmessError, match="events so far"):
        fit.predict(subjects, type="count", times=2)
    late = extra.assign(id=subjects.query("dead")["id"].iloc[0], day=10.0)
    data = joined(subjects.assign(close=10.0), pd.concat([events, late]), end="close")
    with pytest.raises(PtmessError, match="'admission' comes after 'dead'"):
        ptmess.fit(FORMULA, data, terminal=["dead"])


def test_time_in_a_gap_is_not_at_risk():
    subjects, events = simulate(3000, 4)
    cuts = [events[["id", "day"]].assign(admission=1), subjects[["id", "end"]].rename(columns={"end": "day"})]
    cuts += [subjects[["id"]].assign(day=float(day))[subjects["end"] > day] for day in (1, 2)]
    rows = pd.concat(cuts).fillna(0).sort_values(["id", "day"]).merge(subjects)
    rows = rows.assign(
        start=rows.groupby("id")["day"].shift(fill_value=0), dead=rows["dead"] & (rows["day"] == rows["end"])
    )
    seen = rows[(rows["id"] % 2 == 0) | (rows["start"] < 1) | (rows["start"] >= 2)]
    formula = "Surv(start, day, admission) + Surv(start, day, dead) ~ x + z + arm"
    whole, gapped = (ptmess.fit(formula, x, id="id", n_trees=20) for x in (rows, seen))
    for kind in ("count", "incidence"):
        expected, found = (x.predict(rows, type=kind, times=3).mean() for x in (whole, gapped))
        assert_allclose(found, expected, rtol=0.06)
    assert gapped.predict(seen, **AHEAD).shape == (3000, 1)
    with pytest.raises(PtmessError, match="has gaps"):
        gapped.evaluate()


def total_over_exact(subjects, events, **options):
    """The mean count expected by time 3, over that observed: nobody is lost before then."""
    data = joined(subjects, events, **options)
    fit = ptmess.fit("Recur(admission) + Surv(end, dead) ~ x + z", data, n_trees=10)
    return fit.predict(data, type="count", times=3).sum().item() / np.sum(events["day"] <= 3)


def test_death_ends_the_count_if_it_always_comes_in_hospital(tables):
    subjects, events = tables
    last = subjects.query("dead").assign(day=subjects["end"], what="admission")[events.columns]
    assert total_over_exact(subjects, pd.concat([events, last])) == pytest.approx(1, abs=0.06)


def test_records_that_stay_open_after_death_are_no_time_at_risk(tables):
    subjects, events = tables
    subjects = subjects.assign(close=subjects["end"].mask(subjects["dead"], 10))
    assert total_over_exact(subjects, events, end="close") == pytest.approx(1, abs=0.06)
    for estimate in (ptmess.coxph, ptmess.survfit):
        with pytest.raises(PtmessError, match="'admission' never follows 'dead'"):
            estimate("Recur(admission) + Surv(end, dead) ~ arm", joined(subjects, events, end="close"))


def test_counts_are_right_in_whole_years():
    subjects, events = simulate(1500, 2, rate=0.8)
    events = events.assign(day=np.ceil(events["day"])).drop_duplicates()
    assert total_over_exact(subjects.assign(end=np.ceil(subjects["end"])), events) == pytest.approx(1, abs=0.05)


def test_one_subject_with_hundreds_of_events_does_not_raise_all_counts(tables):
    subjects, events = tables
    busy = subjects.loc[subjects["end"].idxmax()]
    many = pd.DataFrame({"id": busy["id"], "day": np.linspace(0.01, busy["end"], 300), "what": "admission"})
    assert total_over_exact(subjects, pd.concat([events, many])) == pytest.approx(1, abs=0.3)


def test_a_kind_is_never_taken_for_another_thing(fit, tables):
    subjects, events = tables
    with pytest.raises(PtmessError, match="'Admission', where the model knows 'admission'"):
        fit.predict(joined(subjects, events.assign(what="Admission")), **AHEAD)
    for kind, formula in [("arm", "Surv(end, dead) ~ ."), ("z", "Recur(z) ~ x")]:
        with pytest.raises(PtmessError, match="both a kind of event and a column"):
            ptmess.fit(formula, joined(subjects, events.assign(what=kind)))
