"""Recur() and First() outside fit, against split rows and against R."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge

TABLE = "Recur(admission) + Surv(end, death) ~ "
SPLIT = "Surv(start, stop, admission) + Surv(start, stop, death) ~ "


def simulate(n=80):
    """Subjects, their events, and the admissions as split rows."""
    rng, subjects, events, rows = np.random.default_rng(0), [], [], []
    for i in range(n):
        arm, death, censoring = i % 2, rng.exponential(4), rng.uniform(2, 5)
        end = min(death, censoring)
        times = np.sort(rng.uniform(0, end, rng.poisson(rng.gamma(2, 0.4) * (1 + arm) * end)))
        stroke = rng.uniform(-1, 6)
        subjects.append((i, arm, end, int(death == end), min(stroke, end), int(stroke < end)))
        events += [(i, t, "admission") for t in times] + [(i, stroke, "stroke")] * (stroke < end)
        rows += [
            (i, arm, a, b, int(b < end), int(b == death), k) for k, (a, b) in enumerate(pairwise([0, *times, end]))
        ]
    subjects = pd.DataFrame(subjects, columns=["id", "arm", "end", "death", "t_stroke", "d_stroke"])
    events = pd.DataFrame(events, columns=["id", "day", "what"])
    return subjects, events, pd.DataFrame(rows, columns=["id", "arm", "start", "stop", "admission", "death", "before"])


SUBJECTS, EVENTS, ROWS = simulate()


def joined(subjects=SUBJECTS, events=EVENTS):
    events = events[events["id"].isin(subjects["id"])]
    return ptmess.longitudinal(subjects, events=events, id="id", time="day", event="what", end="end")


def test_the_mean_count_is_that_of_split_rows():
    table, split = ptmess.survfit(TABLE + "arm", joined()), ptmess.survfit(SPLIT + "arm", ROWS, id="id")
    assert_frame_equal(table.tidy(), split.tidy(), atol=1e-7)
    assert_frame_equal(table.at([2, 1]).tidy(), split.at([2, 1]).tidy())
    assert_frame_equal(table.logrank().tidy(), split.logrank().tidy())
    assert table.median().tidy()["event"].unique().tolist() == ["death"]
    assert "no more of admission after death" in str(table)
    counts, survival = table.plot()
    assert counts.get_ylabel() == "Mean number of events" and counts.get_ylim()[1] > 2
    assert counts.lines[0].get_drawstyle() == "steps-post" and counts.lines[0].get_ydata()[0] == 0
    assert survival.get_ylabel() == "Survival"


def test_the_mean_count_without_death_agrees_with_survival(r):
    r.assign("rows", r_bridge.to_r(ROWS))
    r("library(survival); f <- survfit(Surv(start, stop, admission) ~ 1, rows, id = id)")
    table = ptmess.survfit("Recur(admission) ~ 1", joined()).tidy()
    assert_allclose(table[["estimate", "std_error"]].T, [r("f$cumhaz"), r("f$std.chaz")], atol=1e-6)


def test_the_mean_count_with_death_agrees_with_mets(r):
    if not r("nzchar(system.file(package = 'mets'))")[0]:
        pytest.skip("R has no mets")
    r.assign("rows", r_bridge.to_r(ROWS))
    r("""library(survival)
    f <- mets::recurrentMarginalPhreg(
      mets::phreg(Surv(start, stop, admission) ~ cluster(id), rows),
      mets::phreg(Surv(start, stop, death) ~ cluster(id), rows))""")
    table = ptmess.survfit(TABLE + "1", joined()).mean_count(np.array(r("f$times"))).tidy()
    assert_allclose(table["estimate"], np.ravel(r("f$mu")), atol=1e-6)


def test_the_mean_count_with_death_agrees_with_the_jackknife_of_survival(r):
    r.assign("rows", r_bridge.to_r(ROWS))
    r("""library(survival)
    a <- survfit(Surv(start, stop, admission) ~ 1, rows, id = id, influence = TRUE)
    s <- survfit(Surv(start, stop, death) ~ 1, rows, id = id, influence = TRUE, robust = TRUE)
    k <- findInterval(a$time, s$time, left.open = TRUE) + 1; alive <- c(1, s$surv)[k]
    rate <- diff(c(0, a$cumhaz))
    of_rate <- diff(rbind(0, t(a$influence.chaz))); of_alive <- rbind(0, t(s$influence.surv))[k, ]
    influence <- apply(alive * of_rate + rate * of_alive, 2, cumsum)""")
    table = ptmess.survfit(TABLE + "1", joined()).mean_count(np.array(r("a$time"))).tidy()
    assert_allclose(table["estimate"], r("cumsum(alive * rate)"), atol=1e-6)
    assert_allclose(table["std_error"], r("sqrt(rowSums(influence^2))"), atol=1e-6)


@pytest.mark.parametrize(("right", "of_rows"), [("arm", "arm"), ("arm + admission", "arm + before")])
def test_rate_ratios_are_those_of_split_rows(right, of_rows):
    table, split = ptmess.coxph(TABLE + right, joined()), ptmess.coxph(SPLIT + of_rows, ROWS, id="id")
    assert_frame_equal(table.tidy().drop(columns="term"), split.tidy().drop(columns="term"))
    assert "robust for admission" in str(table)


def test_another_kind_of_event_is_a_covariate_from_its_time_on():
    rows = ROWS.merge(SUBJECTS[["id", "t_stroke"]])
    early = rows.query("start < t_stroke").assign(stroke=0)
    early = early.assign(
        admission=early.eval("admission * (stop <= t_stroke)"), stop=early[["stop", "t_stroke"]].min(axis=1)
    )
    late = rows.query("stop > t_stroke").assign(stroke=1, start=lambda x: x[["start", "t_stroke"]].max(axis=1))
    split = ptmess.coxph("Surv(start, stop, admission) ~ arm + stroke", pd.concat([early, late]), id="id")
    assert_frame_equal(ptmess.coxph("Recur(admission) ~ arm + stroke", joined()).tidy(), split.tidy())


def test_those_with_a_first_event_before_time_0_are_not_at_risk():
    free = SUBJECTS.query("t_stroke > 0")
    plain = "Surv(t_stroke, d_stroke, name = 'stroke') + Surv(end, death) ~ arm"
    for type in ("cause-specific", "fine-gray", "transition"):
        table = ptmess.coxph("First(stroke) + Surv(end, death) ~ arm", joined(), type=type).tidy()
        assert_frame_equal(table[:1], ptmess.coxph(plain, free, type=type).tidy()[:1])
    assert_frame_equal(
        ptmess.survfit("First(stroke) + Surv(end, death) ~ arm", joined(free), type="incidence").tidy(),
        ptmess.survfit(plain, free, type="incidence").tidy(),
    )


@pytest.mark.parametrize(
    "call",
    [
        ptmess.encode,
        ptmess.model_frame,
        lambda *x: ptmess.concordance(*x, SUBJECTS["arm"]),
        lambda *x: ptmess.score(*x, SUBJECTS["arm"] / 2, times=[1]),
        lambda *x: ptmess.survfit(*x, type="incidence"),
        lambda *x: ptmess.coxph(*x, type="transition"),
    ],
)
def test_what_cannot_count_takes_only_the_first(call):
    with pytest.raises(ptmess.PtmessError, match="takes no Recur"):
        call("Recur(admission) ~ arm", joined())
    assert len(str(call("First(admission) ~ arm", joined())))


def test_fit_reads_split_rows_as_it_does_a_table_of_events(tmp_path):
    table = ptmess.fit(TABLE + "arm", joined(), n_trees=3, n_jobs=1)
    split = ptmess.fit(SPLIT + "arm", ROWS.drop(columns="before"), id="id", n_trees=3, n_jobs=1)
    split.save(tmp_path / "model")
    loaded, n_events = ptmess.load(tmp_path / "model"), ROWS.groupby("id")["admission"].sum()
    requests = [{"type": "count", "times": 2}, {"type": "count", "landmark": 1, "horizon": 1}]
    for request in [*requests, {"type": "incidence", "landmark": 1, "horizon": 1}, {}]:
        assert_frame_equal(split.predict(**request), table.predict(**request))
    # In the last two sets nobody has the event twice.
    for chosen in (n_events >= 0, n_events == 1, n_events == 0):
        rows, data = ROWS[ROWS["id"].map(chosen)], joined(SUBJECTS[chosen])
        for request in requests:
            expected = table.predict(data, **request)
            assert expected.notna().any(axis=None)
            assert_frame_equal(loaded.predict(rows, **request), expected, check_index_type=False)
    scores = {"landmark": 1, "horizon": 1}
    assert_frame_equal(split.evaluate(ROWS, **scores).tidy(), table.evaluate(joined(), **scores).tidy())
    with pytest.raises(ptmess.PtmessError, match="split rows like those"):
        split.predict(SUBJECTS[["arm"]])


def test_cox_predictions_are_per_subject_and_heed_earlier_events():
    rates = ptmess.coxph(TABLE + "arm", joined())
    assert_frame_equal(rates.predict(), rates.predict(joined()))
    with pytest.raises(ptmess.PtmessError, match="predicts no counts"):
        rates.predict(type="count", times=1)
    first = ptmess.coxph("First(stroke) + Surv(end, death) ~ arm", joined())
    for new in (None, joined()):
        is_missing = first.predict(new, type="incidence", times=1).isna().any(axis=1)
        assert is_missing.tolist() == (SUBJECTS["t_stroke"] < 0).tolist()
    later = first.predict(joined(), type="incidence", landmark=1, times=2)["stroke"]
    assert (later[SUBJECTS.eval("t_stroke < 1 and d_stroke == 1 and end > 1")] == 1).all(axis=None)


def test_compare_reads_split_rows_as_it_does_a_table_of_events():
    options = {"methods": "hybrid", "folds": 2, "n_trees": 3, "landmark": 1, "horizon": 1}
    split = ptmess.compare(SPLIT + "arm", ROWS.drop(columns="before"), id="id", **options)
    table = ptmess.compare(TABLE + "arm", joined(), **options)
    np.testing.assert_allclose(split.tidy()["estimate"], table.tidy()["estimate"])
