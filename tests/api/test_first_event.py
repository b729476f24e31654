import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
from ptmess import PtmessError

OUTCOME, TIMES = "Surv(rfstime, status)", [1000, 1800]
NAMED = "Surv(rfstime, status, name = 'recur or death') ~ 1"


@pytest.fixture(scope="module")
def rotterdam():
    return ptmess.datasets.load_rotterdam().query("nodes > 0")[::2]


@pytest.fixture(scope="module")
def fit(rotterdam):
    return ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age + nodes + pgr", rotterdam, method="cox")


@pytest.fixture(scope="module")
def gbsg():
    return ptmess.datasets.load_gbsg()


@pytest.mark.parametrize("landmark", [None, 500])
def test_all_measures_are_those_of_one_less_the_event_free_state(fit, gbsg, landmark):
    history = None if landmark is None else {}
    risk = 1 - fit.predict(gbsg, type="state", times=TIMES, landmark=landmark, history=history)["event-free"].to_numpy()
    options = {"times": TIMES, "landmark": landmark, "censoring": "marginal"}
    scores, by_hand = fit.evaluate(gbsg, outcome=OUTCOME, **options), ptmess.score(NAMED, gbsg, risk, **options)
    assert_frame_equal(scores.tidy()[1:].reset_index(drop=True), by_hand.tidy())
    for table in ("calibration", "calibration_measures", "calibration_curve", "net_benefit"):
        assert_frame_equal(getattr(scores, table)().tidy(), getattr(by_hand, table)().tidy())
    assert scores.integrated_brier().tidy()["estimate"].between(0.01, 0.25).all()

    cut = gbsg.assign(risk=risk[:, -1], status=gbsg["status"] * (gbsg["rfstime"] <= TIMES[-1]))
    cut = cut[cut["rfstime"] > (landmark or 0)]
    c = ptmess.concordance("Surv(rfstime, status) ~ 1", cut, cut["risk"].to_numpy()).tidy()["estimate"]
    assert_allclose(scores.tidy()["estimate"][0], c[0])


def test_the_first_of_some_events(fit, rotterdam):
    new = rotterdam.assign(age=rotterdam["age"] + 0.5)
    first = fit.evaluate(new, outcome="Surv(dtime, death)", first_of="death", times=TIMES, censoring="marginal")
    own = fit.evaluate(new.drop(columns="recur"), times=TIMES, censoring="marginal")
    assert_frame_equal(first.tidy()[1:], own.tidy()[1:])


def test_training_rows_are_scored_out_of_sample(fit, rotterdam):
    scores = fit.evaluate(rotterdam.eval("either = recur | death"), outcome="Surv(rtime, either)", times=TIMES)
    assert f"scored out of sample: {len(rotterdam)}." in str(scores)


def test_delayed_entry_starts_event_free(fit, gbsg):
    late = gbsg.query("rfstime > 500").assign(entry=500)
    entered = fit.evaluate(late, outcome="Surv(entry, rfstime, status)", times=TIMES, censoring="marginal")
    from_landmark = fit.evaluate(gbsg, outcome=OUTCOME, landmark=500, times=TIMES, censoring="marginal")
    assert_allclose(entered.tidy()["estimate"], from_landmark.tidy()["estimate"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "only the first of the events.*outcome="),
        ({"first_of": ["recur"]}, "Add it"),
        ({"outcome": OUTCOME, "first_of": ["recur"]}, "leaves out 'death'"),
        ({"outcome": OUTCOME, "first_of": ["relapse"]}, "first_of"),
        ({"outcome": OUTCOME, "first_of": []}, "first_of"),
        ({"outcome": OUTCOME, "first_of": ["death"], "landmark": 500}, "needs each subject's state"),
        ({"outcome": OUTCOME, "landmark": 500, "history": {}}, "Leave out history="),
        ({"outcome": f"{OUTCOME} ~ age"}, "left side"),
        ({"outcome": f"{OUTCOME} + Surv(rfstime, meno)"}, "one event"),
        ({"outcome": "Surv(rfstime / 365.25, status)"}, "another unit"),
    ],
)
def test_refusals(fit, gbsg, options, message):
    with pytest.raises(PtmessError, match=message):
        fit.evaluate(gbsg, **options)
