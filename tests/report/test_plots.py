import pickle

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.text import Text
from numpy.testing import assert_allclose

import ptmess
from ptmess import PtmessError

mpl.use("agg")
HOSTILE = "_$\\bad{$ <b>&%|"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def every_result(data, left, factor="arm", number="age"):
    fit = ptmess.fit(f"{left} ~ .", data, n_trees=20)
    curves, scores = ptmess.survfit(f"{left} ~ `{factor}`", data), fit.evaluate(times=[1, 3])
    return {
        "fit": fit,
        "survfit": curves,
        "at": curves.at([1, 3]),
        "median": curves.median(),
        "logrank": curves.logrank(),
        "concordance": ptmess.concordance(f"{left} ~ 1", data, fit.predict()),
        "predicted": fit.curves(data[:2]),
        "scores": scores,
        "integrated": scores.integrated_brier(),
        "calibration": scores.calibration(4),
        "importance": fit.importance(),
        "dependence": fit.partial_dependence(number, type="incidence", times=[1, 3]),
        "dependence on a factor": fit.partial_dependence(factor),
        "risk groups": fit.risk_groups(),
        "compare": ptmess.compare(f"{left} ~ .", data, folds=2, n_trees=5),
    }


def test_many_events_get_a_row_each_in_the_forest_plot():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"time": rng.exponential(size=400), "arm": rng.choice(["a", "b"], 400), "x": rng.random(400)})
    data["cause"] = pd.Categorical(rng.choice(["censored", *"stuvwyz"], 400))
    axes = ptmess.coxph("Surv(time, cause) ~ arm + x", data).plot()
    assert [ax.get_title() for ax in axes] == ["arm: b against a", "x"]
    assert [x.get_text() for x in axes[0].get_yticklabels()] == list("stuvwyz")


def test_an_event_called_status_is_not_a_title():
    data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    scores = ptmess.score("Surv(time, status) ~ 1", data, [0.8, 0.4, 0.4, 0.4], times=[5])
    assert scores.net_benefit().plot().get_title() == "Risk of the event by time 5"
    assert ptmess.survfit("Surv(time, status) ~ 1", data).plot().get_title() == ""


def test_every_result_draws_and_prints_any_text_without_touching_the_style(cohort):
    data = cohort.assign(arm=cohort["arm"].replace("a", HOSTILE)).rename(columns={"d1": HOSTILE, "arm": "_$a$"})
    quoted = HOSTILE.replace("\\", "\\\\")
    plt.figure()
    before = dict(mpl.rcParams)
    for name, result in every_result(data, f"Surv(t1, `{quoted}`) + Surv(t2, d2)", "_$a$").items():
        axes = np.ravel(result.plot())
        assert all(isinstance(each, Axes) for each in axes)
        axes[0].figure.canvas.draw()
        assert any("bad{" in text.get_text() for text in axes[0].figure.findobj(Text)), name
        assert HOSTILE in str(result) and "<b>" not in result.to_html() + result.to_markdown() + result.to_latex()
        assert "\\bad" not in result.to_latex()
    assert dict(mpl.rcParams) == before


def test_curves_show_the_estimates_the_censored_and_those_at_risk(toy):
    curves = ptmess.survfit("Surv(time, status) ~ 1", toy)
    ax = curves.plot()
    steps, marks = ax.lines
    assert_allclose(steps.get_ydata(), [1, 0.875, 0.75, 0.6, 0.4, 0, 0])
    assert marks.get_xdata().tolist() == [2, 4, 6]
    assert [text.get_text() for text in ax.texts[1:]] == curves.at(ax.get_xticks()).tidy()["n_risk"].astype(
        str
    ).tolist()


def test_users_axes(cohort):
    curves, (_, axes) = ptmess.survfit("Surv(t1, d1) + Surv(t2, d2) ~ arm", cohort), plt.subplots(1, 2)
    assert curves.plot(ax=axes).tolist() == axes.tolist()
    with pytest.raises(PtmessError, match="2 panels"):
        curves.plot(ax=axes[0])


def counts_drawn(ax):
    ax.figure.canvas.draw()
    return {text.xy[0]: int(text.get_text()) for text in ax.texts if text.get_text().isdigit()}


def test_the_numbers_at_risk_follow_the_axis():
    time = np.arange(1, 101)
    ax = ptmess.survfit("Surv(time, status) ~ 1", pd.DataFrame({"time": time, "status": time % 2})).plot()
    ax.set_xlim(30, 42)
    zoomed = counts_drawn(ax)
    assert len(zoomed) > 3 and zoomed == {t: np.sum(time >= t) for t in ax.get_xticks()}
    ax.figure.set_figwidth(2.5)
    assert len(counts_drawn(ax)) < len(zoomed) and list(counts_drawn(ax)) == list(ax.get_xticks())
    ax.set_xticks([-10, 0, 25, 90, 120])
    assert counts_drawn(ax) == {0: 100, 25: 76, 90: 11, 120: 0}
    copy = pickle.loads(pickle.dumps(ax))
    copy.set_xlim(10, 95)
    assert counts_drawn(copy) == {25: 76, 90: 11}


@pytest.mark.parametrize("kind", ["survival", "incidence", "state"])
def test_range_ticks_and_labels(cohort, kind):
    curves = ptmess.survfit("Surv(t1, d1) + Surv(t2, d2) ~ arm", cohort, type=kind)
    labels = {"arm=a": "Control $1$", "d1": "Relapse"}
    ax = curves.plot(xlim=(0, 3), times=[0, 1, 2, 9], xlabel="Years", ylabel="Share", labels=labels)[0]
    assert (ax.get_xlim(), ax.get_xlabel(), ax.get_ylabel()) == ((0, 3), "Years", "Share")
    assert list(ax.get_xticks()) == [0, 1, 2, 9]
    assert {r"Control \$1\$", "Relapse"} <= {text.get_text() for text in ax.figure.findobj(Text)}
    for bad in ({"xlim": 3}, {"xlim": (3, 1)}, {"times": "soon"}, {"labels": ["one"]}, {"labels": {"arm=z": "Z"}}):
        with pytest.raises(PtmessError, match=next(iter(bad))):
            curves.plot(**bad)


@pytest.mark.parametrize(("kind", "test", "name"), [("survival", "logrank", "Log-rank"), ("incidence", "gray", "Gray")])
def test_the_p_value_is_of_the_test_that_suits_the_curves(cohort, kind, test, name):
    curves = ptmess.survfit("Surv(t1, d1) + Surv(t2, d2) ~ arm", cohort, type=kind)
    for ax, p in zip(curves.plot(p_value=True), getattr(curves, test)().tidy()["p_value"], strict=True):
        (text,) = [x.get_text() for x in ax.texts if x.get_text().startswith(name)]
        assert float(text.split()[-1]) == pytest.approx(p, abs=0.005)
