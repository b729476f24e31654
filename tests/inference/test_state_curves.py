import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from tests.conftest import need_r_package

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ 1"
RELAPSE = "Surv(rtime, recur) + Surv(dtime, death) ~ 1"
YEAR = 365.25
# Both on day 2; death at 3; relapse at 1 and death at 4; censored at 5.
FOUR = pd.DataFrame({"t1": [2, 3, 1, 5], "d1": [1, 0, 1, 0], "t2": [2, 3, 4, 5], "d2": [1, 1, 1, 0]})


def states(data=FOUR, **options):
    return ptmess.survfit(BOTH, data, type="state", terminal=["d2"], **options)


def test_without_censoring_states_are_shares_with_binomial_errors():
    table = states().at([0, 2, 4, 6]).tidy()
    assert table["state"].unique().tolist() == ["event-free", "d1", "d2", "d1 + d2"]
    shares = np.array([4, 2, 1, np.nan, 0, 1, 0, np.nan, 0, 0, 1, np.nan, 0, 1, 2, np.nan]) / 4
    assert_allclose(table["estimate"], shares)
    assert_allclose(table["std_error"], np.sqrt(shares * (1 - shares) / 4))
    assert table["n_risk"].tolist()[:8] == [4, 3, 1, 0, 0, 1, 1, 0]
    times = np.array([[2, 3, 1, 5], [0, 0, 3, 0], [0, 2, 0, 0], [3, 0, 1, 0]])
    assert_allclose(states().rmst().tidy()[["estimate", "std_error"]].T, [times.mean(axis=1), times.std(axis=1) / 2])


def test_a_landmark_starts_from_those_still_at_risk():
    start = states(landmark=2).at(2).tidy()
    assert_allclose(start["estimate"], [2 / 3, 1 / 3, 0, 0])
    assert start["n_risk"].tolist() == [2, 1, 0, 0] and not start[["n_event", "n_censor"]].any(axis=None)
    assert_allclose(states(landmark=2, history=["d1"]).rmst(5).tidy()["estimate"], [0, 2, 1])
    assert_allclose(states(landmark=2, history=[]).at(3).tidy()["estimate"], [0.5, 0.5])


def test_requests_that_have_no_answer():
    for message, call in {
        "before the landmark": lambda: states(landmark=2).at(1),
        "no row is still at risk": lambda: states(landmark=5),
        "needs landmark": lambda: states(history=[]),
        "without times": lambda: states(landmark=2, history={"d1": 1}),
        "need type='state'": lambda: ptmess.survfit(BOTH, FOUR, landmark=2),
    }.items():
        with pytest.raises(PtmessError, match=message):
            call()


def test_plots():
    assert len(states().plot().collections) == len(states().at([1, 3]).plot().collections) == 4
    assert len(states().at([1, 2]).plot().collections) == 3  # nobody has died without a relapse by then
    names = [label.get_text() for label in states().rmst().plot().get_yticklabels()]
    assert names == ["event-free", "d1", "d2", "d1 + d2"]


def test_unknown_states_are_counted():
    data = pd.concat([FOUR, pd.DataFrame({"t2": [3], "d2": [1]})], ignore_index=True)
    assert "never known while at risk: 1." in " ".join(str(states(data)).split())


def test_event_free_and_the_label_of_a_censored_death(colon):
    free = ptmess.survfit(RELAPSE, colon, type="event-free").at(1000).tidy()["estimate"][0]
    assert_allclose(free, ptmess.survfit(RELAPSE, colon, type="state").at(1000).tidy()["estimate"][0])
    curves = ptmess.survfit(RELAPSE, colon)
    assert "recur censors death" in str(curves)
    assert [ax.get_ylabel() for ax in curves.plot()] == ["Survival, with death censored", "Survival"]


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("colon", "Surv(rtime, recur) + Surv(dtime, death) ~ rx"),
        ("mgus2", "Surv(ptime, pstat) + Surv(futime, death) ~ sex"),
        ("ebmt3", "Surv(prtime, prstat) + Surv(rfstime, rfsstat) ~ 1"),
        ("ebmt4", "Surv(rec, rec.s) + Surv(ae, ae.s) + Surv(rel, rel.s) + Surv(srv, srv.s) ~ 1"),
    ],
)
def test_public_data_agree_with_r(r, name, formula):
    if name.startswith("ebmt"):
        need_r_package("mstate")
    data = r_bridge.load_dataset(name, "mstate") if "ebmt" in name else getattr(ptmess.datasets, f"load_{name}")()
    table = r_bridge.validate(formula, data, risk=np.arange(len(data))).tidy()
    assert "landmark probability std_error" in set(table["quantity"])
    assert not table.query("not passed").to_dict("records")
    assert ptmess.survfit(formula, data, type="state").tidy()["estimate"].notna().all()


def checked_until(data, end):
    return data.assign(rtime=np.minimum(data["rtime"], end), recur=data["recur"] * (data["rtime"] <= end))


def relapse(data, years):
    incidence = ptmess.survfit(RELAPSE, data, type="incidence").at(years * YEAR).tidy()["estimate"][0]
    table = ptmess.survfit(RELAPSE, data, type="state").at(years * YEAR).tidy()
    return [incidence, table.loc[table["state"].str.contains("recur"), "estimate"].sum(skipna=False)]


@pytest.fixture(scope="module")
def rotterdam():
    return ptmess.datasets.load_rotterdam()


@pytest.mark.parametrize("seed", range(3))
def test_relapse_follow_up_lost_at_random(rotterdam, seed):
    lost = checked_until(rotterdam, np.random.default_rng(seed).exponential(12 * YEAR, len(rotterdam)))
    assert_allclose(relapse(lost, 10), relapse(rotterdam, 10), atol=0.02)
    assert "Rows censored for recur" in str(ptmess.survfit(RELAPSE, lost, type="state"))


def test_relapse_follow_up_stopped_for_all(rotterdam):
    stopped = checked_until(rotterdam, 5 * YEAR)
    assert_allclose(relapse(stopped, 4), relapse(rotterdam, 4), atol=0.005)
    assert np.isnan(relapse(stopped, 15)).all()
    free = ptmess.survfit(RELAPSE, stopped, type="event-free").at(15 * YEAR).tidy()["estimate"]
    assert_allclose(free, [np.nan, ptmess.survfit(RELAPSE, rotterdam).at(15 * YEAR).tidy()["estimate"][1]])


def test_a_last_visit_before_death(rotterdam):
    died = (rotterdam["recur"] == 0) & (rotterdam["death"] == 1)
    visits = rotterdam.assign(rtime=rotterdam["rtime"].mask(died, rotterdam["rtime"] // 182 * 182))
    assert_allclose(relapse(visits, 10), relapse(rotterdam, 10), atol=0.005)
