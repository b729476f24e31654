"""The risk at each visit, and what is known at one."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError
from tests.api.test_markers import FORMULA, KEYS, simulate

pytestmark = pytest.mark.filterwarnings("ignore:Rows in which lab is far outside")
OUTCOMES = ["t1", "ill", "t2", "dead"]


def joined(*tables):
    return ptmess.longitudinal(*tables, **KEYS)


@pytest.fixture(scope="module")
def fit():
    return ptmess.fit(FORMULA, joined(*simulate(200, 0)), n_trees=5)


@pytest.fixture(scope="module")
def death():
    return ptmess.fit("Surv(t2, dead) ~ age + log(lab)", joined(*simulate(200, 0)), method="cox")


@pytest.fixture
def few():
    subjects, visits = simulate(8, 5)
    assert subjects["ill"].any() and subjects["dead"].any() and not subjects["dead"].all()
    return subjects.eval("id = id + 100"), visits.eval("id = id + 100")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_each_estimate_is_the_prediction_from_its_visit(fit, few):
    subjects, visits = few
    table = fit.track(joined(*few), horizon=[1, 4]).tidy()
    assert table.columns.tolist() == ["subject", "time", "event", "horizon", "estimate"]
    assert_allclose(table[["subject", "time"]][::4], visits[["id", "day"]])
    for (id, day), rows in table.groupby(["subject", "time"]):
        expected = fit.predict(joined(*few), type="incidence", landmark=day, horizon=[1, 4])[subjects["id"] == id]
        assert_allclose(rows["estimate"], expected.iloc[0], atol=1e-12)


def test_visits_outside_the_time_at_risk_are_left_out_and_counted(fit, few):
    subjects, visits = few
    others = pd.concat([subjects[["id"]].assign(day=day) for day in (-1.0, subjects["t2"] + 0.1)]).assign(lab=1.0)
    at_the_end = subjects[["id"]].assign(day=subjects["t2"], lab=1.0)
    track = fit.track(joined(subjects, pd.concat([visits, others, at_the_end])), horizon=1)
    assert track.tidy().columns.tolist() == ["subject", "time", "event", "estimate"]
    assert len(track.tidy()) == 2 * (len(visits) + (~subjects["dead"]).sum())
    assert f"time at risk: {16 + subjects['dead'].sum()}." in str(track)
    assert "passes the follow-up in training" in str(fit.track(joined(*few), horizon=8))
    assert fit.track(joined(subjects, visits[:0]), horizon=1).tidy().empty


def test_a_history_takes_the_place_of_the_outcomes(fit, few):
    subjects, visits = few
    bare = joined(subjects.assign(fell_ill=subjects["t1"].where(subjects["ill"])).drop(columns=OUTCOMES), visits)
    stated = fit.track(bare, horizon=1, history={"ill": "fell_ill"}).tidy()
    assert_frame_equal(stated, fit.track(joined(*few), horizon=1).tidy())
    ill = fit.track(bare, horizon=1, history={"ill": 2}).tidy().query("event == 'ill'").dropna()
    assert (np.isclose(ill["estimate"], 1) == (ill["time"] >= 2)).all()
    with pytest.raises(PtmessError, match="needs each subject's history"):
        fit.track(bare, horizon=1)


def test_with_one_event_a_visit_shows_that_it_has_not_happened(death, few):
    subjects, visits = few
    expected = death.track(joined(*few), horizon=1).tidy()
    for table in (subjects.drop(columns=OUTCOMES), subjects.assign(t2=np.nan, dead=np.nan)):
        assert_frame_equal(death.track(joined(table, visits), horizon=1).tidy(), expected)


def test_split_rows_and_delayed_entry():
    subjects, visits = simulate(150, 0, entry=50)
    rows = visits.merge(subjects)
    rows["stop"] = rows.groupby("id")["day"].shift(-1).fillna(rows["t2"])
    rows["dead"] &= rows["stop"] == rows["t2"]
    fit = ptmess.fit("Surv(day, stop, dead) ~ age + log(lab)", rows, id="id", method="cox")
    table = fit.track(rows, horizon=1).tidy()
    assert_allclose(table[["subject", "time"]], rows[["id", "day"]])
    assert_frame_equal(fit.track(rows.drop(columns=["stop", "dead"]), horizon=1).tidy(), table)
    fit = ptmess.fit("Surv(t0, t2, dead) ~ lab", joined(subjects.assign(t0=50.0), visits), method="cox")
    later = joined(subjects.query("t2 > 53").assign(t0=52.0), rows.query("t2 > 53")[["id", "day", "lab"]])
    assert 52 <= fit.track(later, horizon=1).tidy()["time"].min() < 52.5


def test_limits_are_those_of_the_curves(death, few):
    fit, columns = death.with_intervals(), ["estimate", "conf_low", "conf_high"]
    track = fit.track(joined(*few), horizon=2)
    curves = fit.curves(joined(*few), landmark=0, horizon=2).tidy()
    assert_allclose(track.tidy().query("time == 0")[columns], curves[columns])
    assert len(track.plot()[-1].collections) == 1


def test_the_plot_shows_one_subject(fit, few):
    subjects, visits = few
    track, own = fit.track(joined(*few), horizon=1), subjects.query("ill").iloc[0]
    assert track.plot()[0].get_title() == "Subject 100, the first of 8"
    lab, stage, risk = track.plot(subject=own["id"])
    assert_allclose(lab.lines[0].get_xydata(), visits[visits["id"] == own["id"]][["day", "lab"]])
    assert stage.lines[0].get_drawstyle() == "steps-post"
    assert_allclose(risk.lines[1].get_ydata(), track.tidy().query(f"subject == {own['id']}")["estimate"][1::2])
    assert [x.get_xdata()[0] for x in lab.lines[1:]] == [own["t1"], own["t2"]]
    assert [x.get_ylabel() for x in track.plot(markers="stage")] == ["stage", "Risk within 1"]
    assert track.plot(markers=[]).get_ylabel() == "Risk within 1"
    for options, message in [({"subject": 0}, "one tracked subject"), ({"markers": ["labs"]}, "no marker 'labs'")]:
        with pytest.raises(PtmessError, match=message):
            track.plot(**options)


def test_a_track_needs_markers_and_their_times(fit, few):
    with pytest.raises(PtmessError, match="fitted to baseline values"):
        ptmess.fit("Surv(t2, dead) ~ age", simulate(50, 0)[0], method="cox").track(joined(*few), horizon=1)
    with pytest.raises(PtmessError, match="times of the visits"):
        fit.track(few[0].assign(lab=1, stage="a"), horizon=1)
    with pytest.raises(PtmessError, match="another time unit"):
        fit.track(joined(few[0], few[1].eval("day = 30 * day")), horizon=1)


def test_late_baseline_values_may_be_logical_or_text():
    subjects, visits = simulate(100, 0)
    table = visits.merge(subjects.assign(old=subjects["age"] > 0, arm=np.where(subjects["id"] % 2, "a", "b")))
    fit = ptmess.fit("Surv(t2, dead) ~ old + arm + lab", joined(table), method="cox")
    late = table.astype({"old": object})
    late.loc[(late["day"] == 0) & (late["id"] < 50) & (late["t2"] > 3), ["old", "arm"]] = None
    first, second = (fit.track(joined(x), horizon=1).tidy().query("time > 0") for x in (table, late))
    assert_frame_equal(first, second)


@pytest.mark.parametrize("n_tables", [1, 2])
def test_a_baseline_value_is_missing_until_it_is_recorded(death, few, n_tables):
    def risk(age, landmark):
        table = visits.assign(age=age)
        data = joined(table) if n_tables == 1 else joined(table[["id"]].drop_duplicates(), table)
        predicted = death.predict(data, type="incidence", landmark=landmark, horizon=1, history={}).iloc[0, 0]
        tracked = death.track(data, horizon=1).tidy().query(f"subject == 1 and time == {landmark}")
        assert tracked["estimate"].item() == pytest.approx(predicted)
        return predicted

    visits = pd.DataFrame({"id": [1, 1, 1, 2, 2], "day": [0, 1, 2, 0, 1], "lab": 1.0})
    never, late, early = [None, None, None, 0, 0], [None, None, 2, 0, 0], [2, None, None, 0, 0]
    assert risk(late, 1) == risk(never, 1) != risk(early, 1)
    assert risk(late, 2) == risk(early, 2)
    # Neither the subject's own later visits matter, nor another's.
    for age in ([2, None, -1, 0, 0], [2, 2, 2, None, 1], [2, 2, 2, 0, 1]):
        assert risk(age, 1) == risk(early, 1)
    assert risk([None, None, 2, 0, 1], 1) == risk(never, 1)


def test_a_value_that_appears_late_is_learned_from_then_on():
    subjects, visits = simulate(150, 0)
    is_last = ~visits["id"].duplicated(keep="last")
    visits = visits[["id", "day"]].assign(biopsy=visits["lab"].where(is_last), lab=visits["lab"])
    subjects = subjects.assign(t2=subjects["t2"].clip(upper=6), dead=subjects["dead"] & (subjects["t2"] < 6))
    one, two = joined(visits.merge(subjects)), joined(subjects, visits)
    fits = [ptmess.fit("Surv(t2, dead) ~ age + biopsy", x, n_trees=5) for x in (one, two)]
    assert_allclose(*(x.track(y, horizon=1).tidy()["estimate"] for x, y in zip(fits, (one, two), strict=True)))
    for fit in fits:
        assert f"after the end of follow-up left out: {(visits['day'] > 6).sum()}." in str(fit.summary())
    plain = subjects.assign(biopsy=subjects["age"])
    for model in (ptmess.coxph("Surv(t2, dead) ~ biopsy", plain), ptmess.fit("Surv(t2, dead) ~ biopsy", plain)):
        with pytest.raises(PtmessError, match="'biopsy'"):
            model.predict(one)
