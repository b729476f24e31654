import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError

BOTH = "Surv(rtime, recur) + Surv(dtime, death)"
MERGED = {"relapsed": "recur", "dead": "death"}
TIMES = [400, 1500]
LIMITS = ["estimate", "conf_low", "conf_high"]


@pytest.fixture(scope="module")
def colon():
    return ptmess.datasets.load_colon()[:200]


@pytest.fixture(scope="module")
def fit(colon):
    return ptmess.fit(BOTH + " ~ age", colon, method="cox")


@pytest.fixture(scope="module")
def uncensored():
    rng = np.random.default_rng(0)
    a, b, end = rng.exponential(1, (3, 80))
    return pd.DataFrame({"ta": np.minimum(a, end), "a": a < end, "tb": np.minimum(b, end), "b": b < end, "end": end})


def three_events(data, **options):
    formula = "Surv(end, death) + Surv(ta, a) + Surv(tb, b) ~ 1"
    return ptmess.survfit(formula, data.assign(death=1), type="state", terminal=["death"], **options)


def legend(ax):
    box = ax.figure.legends[0]
    colours = {x.get_text(): y.get_facecolor() for x, y in zip(box.get_texts(), box.get_patches(), strict=True)}
    plt.close(ax.figure)
    return colours


@pytest.mark.parametrize("kind", ["state", "state-time"])
@pytest.mark.parametrize("states", [MERGED, {"dead": ["death", "recur + death"], "relapsed": ["recur"]}])
def test_the_dead_are_dead_whatever_came_before(fit, colon, kind, states):
    apart = fit.predict(colon[:3], type=kind, times=TIMES)
    merged = fit.predict(colon[:3], type=kind, times=TIMES, states=states)
    assert merged.columns.unique("state").tolist() == ["event-free", "relapsed", "dead"]
    assert_allclose(merged["dead"], apart["death"] + apart["recur + death"])
    assert_allclose(merged[["event-free", "relapsed"]], apart[["event-free", "recur"]])


def test_a_list_comes_before_an_event(fit, colon):
    request = {"type": "state", "landmark": 100, "history": {}, "horizon": TIMES}
    merged = fit.predict(colon[:1], states={"dead": "death", "both": ["recur + death"]}, **request)
    assert merged.columns.names == ["state", "horizon"]
    assert merged.columns.unique("state").tolist() == ["event-free", "recur", "dead", "both"]
    assert_allclose(merged, fit.predict(colon[:1], **request))


def test_a_death_is_not_taken_for_its_composite(colon):
    data = colon.assign(pfs=colon["recur"] | colon["death"])
    states = {"progressed": "pfs", "dead": "death"}
    curves = ptmess.survfit("Surv(rtime, pfs) + Surv(dtime, death) ~ 1", data, type="state", states=states)
    assert curves.tidy()["state"].unique().tolist() == ["event-free", "progressed", "dead"]


def test_limits_of_the_dead_are_those_of_the_incidence_of_death(fit, colon):
    refitted = fit.with_intervals(progress=False)
    for start in ({}, {"landmark": 300, "history": {"recur": 200}}):
        merged = refitted.curves(colon[:2], type="state", times=TIMES, states=MERGED, **start).tidy()
        incidence = refitted.curves(colon[:2], times=TIMES, **start).tidy()
        assert_allclose(merged.query("state == 'dead'")[LIMITS], incidence.query("event == 'death'")[LIMITS])


def test_without_censoring_merged_states_have_binomial_errors(uncensored):
    curves = three_events(uncensored, states={"ill": ["a", "b", "a + b"], "dead": "death"})
    onset, end = uncensored[["ta", "tb"]].min(axis=1), uncensored["end"]
    is_in = np.array([onset > 0.7, end <= 0.7, (onset <= 0.7) & (end > 0.7)])
    table, shares = curves.at(0.7).tidy(), is_in.mean(axis=1)
    assert table["state"].tolist() == ["event-free", "dead", "ill"]
    assert_allclose(table[["estimate", "std_error"]].T, [shares, np.sqrt(shares * (1 - shares) / 80)])
    assert table["n_event"].tolist() == [0, is_in[1].sum(), np.sum((onset <= 0.7) & (onset < end))]
    assert table["n_risk"].tolist() == [is_in[0].sum(), 0, is_in[2].sum()]
    ill = np.minimum(end, 2) - np.minimum(onset, 2)
    means = curves.rmst(2).tidy().set_index("state")
    assert_allclose(means.loc["ill", ["estimate", "std_error"]].tolist(), [ill.mean(), ill.std(ddof=0) / np.sqrt(80)])


def test_with_censoring_all_other_states_mirror_the_first(colon):
    states = {"any": ["recur", "death", "recur + death"]}
    table = ptmess.survfit(BOTH + " ~ 1", colon, type="state", states=states).at(2500).tidy()
    assert_allclose(table["estimate"].sum(), 1)
    assert_allclose(table["std_error"][1], table["std_error"][0])


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ({"dead": "deth"}, "'deth' under 'dead'.*Did you mean 'death'"),
        ({"dead": ["death", "death + recur"]}, r"'death \+ recur' under 'dead'"),
        ({"x": ["recur"], "y": ["recur"]}, "'recur' twice, under 'x' and 'y'"),
        ({"x": "death", "y": "death"}, "nothing for 'y'"),
        ({"recur": "death"}, "'recur', but another state keeps that name"),
        ({"x": []}, "no state under 'x'"),
        (["death"], "must be a dict"),
    ],
)
def test_bad_states_are_named(fit, colon, states, message):
    with pytest.raises(PtmessError, match=message):
        fit.predict(colon[:1], type="state", times=400, states=states)
    with pytest.raises(PtmessError, match=message):
        ptmess.survfit(BOTH + " ~ 1", colon, type="state", states=states)


def test_other_types_refuse_states(fit, colon):
    for call in (fit.predict, fit.curves, lambda data, states: ptmess.survfit(BOTH + " ~ 1", data, states=states)):
        with pytest.raises(PtmessError, match="states= needs type='state'"):
            call(colon, states=MERGED)


def test_plots_put_the_living_above_the_dead(uncensored):
    shown = list(legend(three_events(uncensored).plot()))
    assert shown == ["event-free", "a", "b", "a + b", "death", "death + a", "death + b", "death + a + b"]


def test_plots_leave_out_what_cannot_be_reached_and_keep_the_colours(fit, colon):
    at_entry = legend(fit.curves(colon[:1], type="state").plot())
    relapsed = legend(fit.curves(colon[:1], type="state", landmark=300, history={"recur": 200}).plot())
    assert relapsed == {state: at_entry[state] for state in ("recur", "recur + death")}
    two = colon[:2].assign(relapse=[200, np.nan])
    axes = fit.curves(two, type="state", landmark=300, history={"recur": "relapse"}).plot()
    for ax in axes:
        assert [tuple(x.get_facecolor()[0]) for x in ax.collections] == list(at_entry.values())
    assert legend(axes[0]) == at_entry
