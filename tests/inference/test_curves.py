import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

import ptmess
from ptmess import PtmessError

ONE = "Surv(time, status) ~ 1"


def curve(time, status, **options):
    return ptmess.survfit(ONE, pd.DataFrame({"time": time, "status": status}), **options)


def test_kaplan_meier_has_rs_values(toy):
    table = ptmess.survfit(ONE, toy).tidy().set_index("time").loc[[1, 3, 5, 7]]
    assert_allclose(table["estimate"], [0.875, 0.6, 0.4, 0])
    assert_allclose(table["std_error"], [0.1169267933, 0.1816590212, 0.2033060091, np.nan])
    assert_allclose(table["conf_low"], [0.6733819365, 0.3314646243, 0.1477148030, np.nan])
    assert table["n_risk"].tolist() == [8, 5, 3, 1]


@pytest.mark.parametrize(
    ("time", "status", "at", "expected"),
    [
        ([2, 4, 6, 8], [2, 1, 2, 1], 6, 0.375),
        ([2, 4, 6, 8], [True, False, True, False], 6, 0.375),
        ([2, 4, 6, 8], pd.Categorical([1, 0, 1, 0], [0, 1]), 6, 0.375),
        ([2, 4, 6, 8], [1, 1, 1, 1], 6, 0.25),
        ([2, 4, 6, 8], [2, 2, 2, 2], 6, 0.25),
        ([2, 4, 6, 8], [0, 0, 0, 0], 8, 1),
        ([0, 0, 3, 5], [1, 0, 1, 0], 0, 0.75),
        ([0.1 + 0.2, 0.3, 1, 2], [1, 0, 1, 0], 0.5, 0.75),
        ([5, 10, 20], [1, 1, 0], 0, 1),
        ([5, 10, 20], [1, 1, 0], 15, 1 / 3),
        ([5, 10, 20], [1, 1, 0], 21, np.nan),
        ([5, 10, 20], [1, 1, 1], 21, 0),
    ],
)
def test_survival_at_a_time(time, status, at, expected):
    assert_allclose(curve(time, status).at(at).tidy()["estimate"], expected)


@pytest.mark.parametrize(("status", "median"), [([1, 1, 1, 1], 2.5), ([1, 1, 0, 1], 3), ([1, 1, 0, 0], 2)])
def test_median_is_a_midpoint_where_the_curve_rests(status, median):
    assert curve([1, 2, 3, 4], status).median().tidy()["estimate"].item() == median


def test_restricted_mean(toy):
    def mean(curves, time=None):
        return curves.rmst(time).tidy().loc[0, ["estimate", "std_error"]].tolist()

    assert_allclose(mean(ptmess.survfit(ONE, toy)), [4.625, 0.8493410436])
    assert_allclose(mean(ptmess.survfit(ONE, toy), 5), [3.825, 0.5523104879])
    assert_allclose(mean(curve([2, 4, 6, 8], [1, 0, 1, 0]), 7), [5.375, 1.0097], atol=5e-5)


def test_factor_status_gives_aalen_johansen(toy):
    table = ptmess.survfit("Surv(time, cause) ~ 1", toy).at([7, 1, 3]).tidy().query("event == '1'")
    assert_allclose(table["estimate"], [0.675, 0.125, 0.275])
    assert_allclose(table["std_error"], [0.1943069951, 0.1169267933, 0.1670983992])


def test_factor_levels_can_be_given_in_the_formula():
    data = pd.DataFrame({"t": [2, 2, 3, 5, 7], "s": ["relapse", "death", "none", "relapse", "none"]})
    table = ptmess.survfit("Surv(t, factor(s, c('none', 'relapse', 'death'))) ~ 1", data).at(6).tidy()
    assert table["event"].tolist() == ["relapse", "death"]
    assert_allclose(table["estimate"], [0.5, 0.2])


def test_counts_at_chosen_times(toy):
    table = ptmess.survfit(ONE, toy).at([2, 4.5]).tidy()
    assert table[["n_risk", "n_event", "n_censor"]].to_numpy().tolist() == [[7, 2, 1], [3, 1, 1]]


def test_groups_agree_with_statsmodels(colon):
    curves = ptmess.survfit("Surv(dtime, death) ~ rx", colon)
    arm = colon[colon["rx"] == "Lev"]
    theirs = SurvfuncRight(arm["dtime"], arm["death"])
    ours = curves.tidy().query("group == 'rx=Lev' and n_event > 0")
    assert_allclose(ours[["estimate", "std_error"]].T, [theirs.surv_prob, theirs.surv_prob_se])
    test = curves.logrank().tidy().iloc[0]
    assert_allclose(
        [test["statistic"], test["p_value"]], survdiff(colon["dtime"], colon["death"], colon["rx"].cat.codes)
    )


def test_groups_are_named_as_in_r_and_missing_ones_counted(colon):
    curves = ptmess.survfit("Surv(dtime, death) ~ sex + I(differ > 2)", colon)
    assert curves.median().tidy()["group"].tolist()[:2] == ["sex=0, I(differ > 2)=FALSE", "sex=0, I(differ > 2)=TRUE"]
    assert "missing group: 23" in str(curves)


def test_row_order_changes_nothing(colon):
    formula = "Surv(rtime, recur) + Surv(dtime, death) ~ sex"
    shuffled = colon.sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(*(ptmess.survfit(formula, x, type="incidence").tidy() for x in (colon, shuffled)))


@pytest.mark.parametrize(
    "options", [{"conf_type": "logit"}, {"conf_level": 95}, {"type": "hazard"}, {"terminal": ["x"]}]
)
def test_bad_options(toy, options):
    with pytest.raises(PtmessError, match=next(iter(options))):
        ptmess.survfit(ONE, toy, **options)


def test_no_row_with_both_a_group_and_an_outcome():
    data = pd.DataFrame({"time": [1, None], "status": 1, "arm": [None, "a"]})
    with pytest.raises(PtmessError, match="both a group and an outcome"):
        ptmess.survfit("Surv(time, status) ~ arm", data)
