"""Transitions, the effects of earlier events, and their plots."""

from itertools import combinations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import ptmess

BOTH = "Surv(rtime, recur) + Surv(dtime, death)"
QUICK = {"method": "forest", "n_trees": 10, "n_jobs": 1}


def illness_death(n, ratio, seed):
    """x raises both hazards, so relapse would seem to raise that of death even if the `ratio` is 1."""
    rng = np.random.default_rng(seed)
    x, end = rng.normal(size=n), rng.uniform(1, 8, n)
    relapse, death, gap = rng.exponential(size=(3, n)) / np.exp(0.7 * x) / np.array([[0.25], [0.1], [0.1 * ratio]])
    death = np.where(relapse < death, relapse + gap, death)
    dtime = np.minimum(death, end)
    outcomes = {"rtime": np.minimum(relapse, dtime), "recur": relapse < dtime, "dtime": dtime, "death": death < end}
    return pd.DataFrame({**outcomes, "x": x, "noise": rng.normal(size=n)})


def independent(names, n=400):
    rng = np.random.default_rng(0)
    times, end = rng.exponential(size=(len(names), n)), rng.uniform(0.5, 2, n)
    data = {f"t{k}": np.minimum(time, end) for k, time in enumerate(times)}
    data |= {name: time < end for name, time in zip(names, times, strict=True)}
    formula = " + ".join(f"Surv(t{k}, `{name}`)" for k, name in enumerate(names))
    return ptmess.fit(formula + " ~ 1", pd.DataFrame(data), terminal=[])


@pytest.fixture(scope="module")
def colon_fit():
    return ptmess.fit(BOTH + " ~ age + rx + nodes", ptmess.datasets.load_colon(), **QUICK)


def test_transitions_are_counted_as_by_hand(colon_fit):
    relapsed = ptmess.datasets.load_colon().query("recur == 1")
    same_day = len(relapsed.query("death == 1 and rtime == dtime"))
    assert colon_fit.transitions().tidy().to_numpy().tolist() == [
        ["event-free", "recur", len(relapsed) - same_day],
        ["event-free", "death", 452 - relapsed["death"].sum()],
        ["event-free", "recur + death", same_day],
        ["recur", "recur + death", relapsed["death"].sum() - same_day],
    ]


@pytest.mark.parametrize("ratio", [1, 4])
def test_the_interval_covers_the_true_hazard_ratio(ratio):
    effect = ptmess.fit(BOTH + " ~ .", illness_death(3000, ratio, 0)).history_effects().tidy()
    assert effect[["event", "after"]].to_numpy().tolist() == [["death", "recur"]]
    assert 0.7 * ratio < effect["conf_low"][0] < ratio < effect["conf_high"][0] < 1.4 * ratio


def test_a_loaded_model_has_both_tables(colon_fit, tmp_path):
    colon_fit.save(tmp_path / "model")
    loaded = ptmess.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.transitions().tidy(), colon_fit.transitions().tidy())
    pd.testing.assert_frame_equal(loaded.history_effects().tidy(), colon_fit.history_effects().tidy())
    assert "Hazard ratios after" in str(loaded.summary())


def test_a_model_without_states_says_why():
    old = ptmess.load(Path(__file__).parents[1] / "saved" / "format-1.ptmess")
    for fit, reason in [(old, "Fit this model again"), (independent(list("abcdefg")), "at most 64")]:
        assert "Hazard ratios after" not in str(fit.summary())
        for method in (fit.transitions, fit.history_effects):
            with pytest.raises(ptmess.PtmessError, match=reason):
                method()


def test_the_summary_names_a_composite():
    data = illness_death(300, 4, 0).eval("pfs = recur | death")
    fit = ptmess.fit("Surv(rtime, pfs) + Surv(dtime, death) ~ 1", data)
    assert "pfs is a composite that includes death" in str(fit)
    assert fit.history_effects().tidy()[["event", "after"]].to_numpy().tolist() == [["death", "pfs"]]


def test_one_event_has_no_history():
    assert "No event can follow another" in str(independent(["a"]).history_effects())


@pytest.mark.parametrize("n_events", [1, 2, 4, 5])
def test_no_text_in_the_diagram_overlaps(n_events):
    table = independent([f"admission to $hospital$ for cause {k}" for k in range(n_events)]).transitions()
    ax = table.plot()
    ax.figure.draw_without_rendering()
    assert not any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in ax.texts], 2))
    counts = [int(text.get_text()) for text in ax.texts if text.get_text().isdigit()]
    assert counts == table.tidy()["n_event"].tolist()
    plt.close("all")


def test_the_forest_plot_shows_the_ratio_on_a_log_scale(colon_fit):
    ax = colon_fit.history_effects().plot()
    assert ax.get_xscale() == "log"
    assert ax.lines[-1].get_xdata()[0] == colon_fit.history_effects().tidy()["estimate"][0]
    plt.close("all")


@pytest.mark.parametrize("name", ["age", "rx"])
@pytest.mark.parametrize(("kind", "total"), [("state", 1), ("state-time", 1000)])
def test_partial_dependence_of_states(colon_fit, name, kind, total):
    table = colon_fit.partial_dependence(name, ptmess.datasets.load_colon()[:20], type=kind, times=1000)
    np.testing.assert_allclose(table.tidy().groupby("value")["estimate"].sum(), total)
    assert [ax.get_title() for ax in table.plot()] == colon_fit.states
    plt.close("all")


def test_state_curves_are_stacked_per_subject(colon_fit):
    new = ptmess.datasets.load_colon()[:2]
    axes = colon_fit.curves(new, type="state", landmark=365, history={}).plot()
    assert [(ax.get_title(), len(ax.collections)) for ax in axes] == [("subject 0", 4), ("subject 1", 4)]
    assert [ax.get_title() for ax in colon_fit.curves(new, type="state-time").plot()] == colon_fit.states
    assert colon_fit.curves(new).plot()[0].lines[0].get_drawstyle() == "default"
    plt.close("all")


def test_without_covariates_the_ratio_is_that_of_coxph():
    # R: coxph(Surv(tstart, tstop, death) ~ relapsed, ties = "breslow"), with deaths on the day of relapse censored.
    effect = ptmess.fit(BOTH + " ~ 1", ptmess.datasets.load_colon()).history_effects().tidy().iloc[0]
    assert effect["n_event"] == 409
    np.testing.assert_allclose(
        effect[["estimate", "conf_low", "conf_high"]].astype(float), [60.21, 42.56, 85.19], rtol=0.01
    )
