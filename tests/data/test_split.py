from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge
from ptmess import PtmessError

ONE = "Surv(start, stop, status) ~ 1"
BOTH = "Surv(start, stop, d1) + Surv(start, stop, d2) ~ "


def rows(*records):
    return pd.DataFrame(records, columns=["id", "start", "stop", "status"])


def split(cohort):
    """Each subject's follow-up cut at its relapse and at two random times, with the rows shuffled."""
    rng, records = np.random.default_rng(0), []
    for i, x in enumerate(cohort.itertuples()):
        cuts = np.unique([0, x.t1, x.t2, *rng.uniform(0, x.t2, 2)])
        for start, stop in pairwise(cuts):
            records.append((i, start, stop, x.d1 * (stop == x.t1), x.d2 * (stop == x.t2), x.arm, x.age))
    return pd.DataFrame(records, columns=["id", "start", "stop", "d1", "d2", "arm", "age"]).sample(
        frac=1, random_state=0
    )


def test_a_split_is_no_censoring_but_a_gap_is():
    data = rows((1, 0, 1, 0), (1, 1, 4, 1), (2, 0, 2, 0), (2, 4, 6, 0), (3, 0, 3, 1), (4, 0, 5, 0))
    curves = ptmess.survfit(ONE, data, id="id")
    expected = [[2, 4, 0, 1, 1], [3, 3, 1, 0, 2 / 3], [4, 2, 1, 0, 1 / 3], [5, 2, 0, 1, 1 / 3], [6, 1, 0, 1, 1 / 3]]
    assert_allclose(curves.tidy()[["time", "n_risk", "n_event", "n_censor", "estimate"]], expected)
    assert curves.median().tidy()["n"].tolist() == [4]


@pytest.mark.parametrize("weights", [None, "age"])
@pytest.mark.parametrize("type", ["survival", "incidence", "event-free", "state"])
def test_split_rows_give_what_one_row_gives(cohort, type, weights):
    whole = ptmess.survfit("Surv(t1, d1) + Surv(t2, d2) ~ arm", cohort, type=type, weights=weights)
    pieces = ptmess.survfit(BOTH + "arm", split(cohort), id="id", type=type, weights=weights)
    assert_frame_equal(pieces.tidy(), whole.tidy())
    if type != "state":
        assert_frame_equal(pieces.logrank().tidy(), whole.logrank().tidy())


def test_split_rows_give_the_hazard_ratios_of_one_row(cohort):
    whole = ptmess.coxph("Surv(t1, d1) + Surv(t2, d2) ~ arm + age", cohort)
    pieces = ptmess.coxph(BOTH + "arm + age", split(cohort), id="id")
    assert_frame_equal(pieces.tidy(), whole.tidy())
    assert "missing" not in str(pieces)


def test_a_factor_of_states(cohort):
    cohort = cohort.query("d1 == 0 or t1 < t2")
    data = split(cohort).eval("state = d1 + 2 * d2")
    pieces = ptmess.survfit("Surv(start, stop, factor(state)) ~ 1", data, id="id")
    whole = ptmess.survfit("Surv(t1, d1) + Surv(t2, d2) ~ 1", cohort, type="incidence")
    assert_frame_equal(pieces.tidy().drop(columns="event"), whole.tidy().drop(columns="event"))


@pytest.mark.parametrize(
    ("name", "surv", "group"),
    [
        ("heart", "Surv(start, stop, event)", "surgery"),
        ("heart", "Surv(start, stop, event)", "transplant"),
        ("cgd", "Surv(tstart, tstop, status)", "treat"),
    ],
)
def test_against_r(r, name, surv, group):
    curves = ptmess.survfit(f"{surv} ~ {group}", r_bridge.load_dataset(name), id="id", type="survival")
    for k, (label, table) in enumerate(curves.tidy().groupby("group", sort=False)):
        # One group at a time: given both id and groups, survival 3.8 loses some recurrences.
        r(f"library(survival); f <- survfit({surv} ~ 1, split({name}, {name}${group})[[{k + 1}]], id = id)")
        r("s <- summary(f, censored = TRUE)")
        expected = np.array([r(f"s${x}") for x in ("time", "n.risk", "n.event", "surv", "std.err", "lower")]).T
        assert_allclose(table[["time", "n_risk", "n_event", "estimate", "std_error", "conf_low"]], expected, atol=1e-9)
        assert_allclose(table["n_censor"], r("f$n.censor"))
        assert curves.median().tidy()["n"][k] == r("f$n.id")[0]
        if name == "cgd":
            counts = curves.mean_count(table["time"]).tidy().set_index("group").loc[label]
            assert_allclose(counts[["estimate", "std_error"]].T, [r("f$cumhaz"), r("f$std.chaz")], atol=1e-9)


def recurrences(n, rng):
    """Events at each subject's own rate, of mean 1, until death at rate 0.5 or censoring."""
    records = []
    for i in range(n):
        death, end = rng.exponential(2), rng.uniform(1, 5)
        last = min(death, end)
        cuts = [0, *np.sort(rng.uniform(0, last, rng.poisson(rng.gamma(2, 0.5) * last))), last]
        records += [(i, a, b, b < last, b == death) for a, b in pairwise(cuts)]
    return pd.DataFrame(records, columns=["id", "start", "stop", "d1", "d2"])


def test_the_dead_have_no_more_events():
    data = recurrences(3000, np.random.default_rng(0))
    table = ptmess.survfit(BOTH + "1", data, id="id").mean_count([1, 3]).tidy()
    assert (abs(table["estimate"] - 2 * (1 - np.exp(-table["time"] / 2))) < 3 * table["std_error"]).all()
    assert (table["std_error"] < 0.04).all()


def test_a_mean_count_states_its_confidence_level():
    curves = ptmess.survfit(BOTH + "1", recurrences(25, np.random.default_rng(1)), id="id", conf_level=0.9)
    assert "90% CI" in str(curves.mean_count(1).journal())


def test_the_error_of_a_mean_count_is_the_infinitesimal_jackknife():
    data = recurrences(25, np.random.default_rng(1))

    def mean(weights=None):
        return ptmess.survfit(BOTH + "1", data, id="id", weights=weights).mean_count(2).tidy().iloc[0]

    influence = [(mean(1 + 1e-6 * (data["id"] == i))["estimate"] - mean()["estimate"]) / 1e-6 for i in range(25)]
    assert_allclose(mean()["std_error"], np.linalg.norm(influence), rtol=1e-4)


@pytest.mark.parametrize(
    ("data", "formula", "type", "message"),
    [
        (rows((7, 0, 3, 0), (8, 0, 1, 1), (7, 2, 5, 1)), ONE, None, "overlap in time: rows 0, 2, of id 7"),
        (rows((7, 0, 3, 0), (7, 3, 5, 1)), "Surv(stop, status) ~ 1", None, "each runs from time 0"),
        (rows((7, 0, 3, 0), (None, 3, 5, 1)), ONE, None, "'id' is missing in row 1"),
        (rows((7, 0, 3, 0), (7, 3, 5, 1)), ONE + " + cluster(stop)", None, "changes within id 7"),
        (rows(*[(i, t, t + 1, 1) for i in range(10) for t in (0, 1)]), ONE, None, "copied to several rows"),
        (rows((7, 0, 3, 1), (7, 3, 5, 1)), ONE, "incidence", "'status' recurs"),
        (rows((7, 0, 3, 0), (7, 4, 5, 1)), ONE, "state", "a gap before row 1"),
        (rows((7, 0, 3, 0), (7, 3, 5, 1)), ONE + " + start", "incidence", "group or weight changes in row 1"),
    ],
)
def test_refusals(data, formula, type, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.survfit(formula, data, id="id", type=type)


@pytest.mark.parametrize("function", [ptmess.fit, ptmess.compare, ptmess.survfit])
def test_split_rows_without_id_are_refused(cohort, function):
    with pytest.raises(PtmessError, match=r"id=.*landmark="):
        function(BOTH + "arm", split(cohort))


def by_subject(cohort):
    """The split rows, with the subjects in the order of the cohort."""
    return split(cohort).sort_values("id", kind="stable")


@pytest.mark.parametrize("method", ["hybrid", "cox"])
def test_a_fit_to_split_rows_is_the_fit_to_their_subjects(cohort, method, tmp_path):
    whole = ptmess.fit("Surv(t1, d1) + Surv(t2, d2) ~ arm + age", cohort, method=method, n_trees=10)
    pieces = ptmess.fit(BOTH + ".", by_subject(cohort), id="id", method=method, n_trees=10)
    assert_frame_equal(pieces.tidy(), whole.tidy())
    assert_frame_equal(pieces.predict(), whole.predict())
    pieces.save(tmp_path / "model")
    loaded, new = ptmess.load(tmp_path / "model"), cohort.assign(age=cohort["age"] + 1)
    for options in ({}, {"type": "state", "times": 4, "landmark": 2}):
        assert_frame_equal(loaded.predict(by_subject(new), **options), whole.predict(new, **options))
    assert_frame_equal(loaded.evaluate(by_subject(new), times=3).tidy(), whole.evaluate(new, times=3).tidy())


def test_every_function_takes_id(cohort):
    whole, pieces, risk = "Surv(t1, d1) + Surv(t2, d2) ~ age", by_subject(cohort), cohort["age"] / 100
    calls = [
        lambda *x, **id: ptmess.compare(*x, methods="cox", **id).tidy().drop(columns="fit_time"),
        lambda *x, **id: ptmess.concordance(*x, "age", **id).tidy(),
        lambda *x, **id: ptmess.score(*x, risk.to_numpy(), times=[3], cause="d1", **id).tidy(),
        lambda *x, **id: ptmess.coxph(*x, type="fine-gray", **id).tidy(),
        lambda *x, **id: ptmess.coxph(*x, type="transition", **id).tidy(),
        lambda *x, **id: ptmess.coxph(*x, **id).predict(cohort, type="state", times=3),
        lambda *x, **id: ptmess.model_frame(*x, **id).outcomes["d1"],
        ptmess.encode,
    ]
    for call in calls:
        assert_frame_equal(call(BOTH + "age", pieces, id="id"), call(whole, cohort))


def test_a_covariate_may_change_between_the_rows_of_a_transition(cohort):
    data = split(cohort).eval("late = start > 1 + id % 3")
    data["relapsed"] = data["start"] >= np.where(cohort["d1"], cohort["t1"], np.inf)[data["id"]]
    models = ptmess.coxph(BOTH + "late", data, id="id", type="transition").tidy().set_index("event")
    after = ptmess.coxph("Surv(start, stop, d2) ~ late", data[data["relapsed"]], id="id").tidy()
    assert_allclose(models.loc["d1 -> d1 + d2", "estimate"], after["estimate"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (rows((7, 1, 3, 1), (7, 3, 5, 1)), "'status' recurs, so each subject's first row must start at 0"),
        (rows((7, 0, 3, 0), (7, 4, 5, 1)), "a gap before row 1"),
    ],
)
def test_what_a_row_per_subject_cannot_hold_is_refused(data, message):
    with pytest.raises(PtmessError, match=message):
        ptmess.fit("Surv(start, stop, status) ~ x", data.assign(x=[1, 2]), id="id")


def test_a_model_of_baseline_values_refuses_one_that_changes():
    steady = rows(*((i, 0, i + 1, 1) for i in range(10))).eval("x = id % 3")
    fit = ptmess.fit("Surv(start, stop, status) ~ x", steady, id="id", method="cox")
    with pytest.raises(PtmessError, match="'x' changes within a subject, in row 1"):
        fit.predict(rows((7, 0, 3, 0), (7, 3, 5, 1)).assign(x=[1, 2]))
