import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ptmess
import r_bridge
from ptmess import PtmessError
from tests.conftest import need_r_package
from tests.visit_cohorts import ILL, ILLNESS_DEATH, WITH_ENTRY, simulate, true_states

ALONE = "Surv(left, right, type = 'interval2', name = 'ill', entry = entry)"


@pytest.fixture(scope="module")
def visits():
    return simulate(1500, 0)[0]


def estimates(curves, times, column="estimate"):
    return curves.at(times).tidy()[column].to_numpy()


def test_turnbull_by_hand():
    """With a mass p in (1, 2] and the rest in (3, 4], the likelihood is p^2 (1 - p)."""
    data = pd.DataFrame({"left": [0, 1, 1, 3], "right": [2, 2, 4, 4]})
    curves = ptmess.survfit(f"{ILL} ~ 1", data)
    assert_allclose(estimates(curves, [1.4, 1.5, 3.4, 3.5, 9]), [1, 1 / 3, 1 / 3, 0, 0], atol=1e-6)
    assert curves.median().tidy()["estimate"].item() == 1.5
    assert curves.rmst(4).tidy()["estimate"].item() == pytest.approx(1.5 + 2 / 3, abs=1e-5)
    assert curves.tidy()["n_event"].sum() == 4


def test_exact_times_give_kaplan_meier_with_entry_and_weights():
    data = simulate(400, 1, entry=True)[0].assign(w=lambda x: 1 + x.x2)
    data = data.assign(left=data.time, right=data.time.where(data.death == 1))
    ours, exact = (ptmess.survfit(f"{x} ~ x2", data, weights="w") for x in (ALONE, "Surv(entry, time, death)"))
    assert_allclose(estimates(ours, [3, 6, 9]), estimates(exact, [3, 6, 9]), atol=1e-5)
    assert_allclose(estimates(ours, [6, 9], "std_error"), estimates(exact, [6, 9], "std_error"), rtol=0.3)


def test_turnbull_is_the_maximum_under_delayed_entry():
    data = simulate(300, 2, entry=True)[0]
    table = ptmess.survfit(f"{ALONE} ~ 1", data).tidy()

    def survival(times):
        return np.append(1, table["estimate"])[np.searchsorted(table["time"], times, side="right")]

    seen = data[data.right.notna()]
    odds = survival(seen.right) / (survival(seen.left) - survival(seen.right))
    for time in np.linspace(0.01, 9, 200):
        gain = odds[(seen.left < time) & (time <= seen.right)].sum()
        assert gain <= np.sum((data.entry < time) & (time <= data.left)) * (1 + 1e-5)


def test_limits_span_what_scheduled_visits_leave_open():
    onset = np.random.default_rng(0).exponential(3, 5000)
    data = pd.DataFrame({"left": 2 * (onset // 2), "right": 2 * (onset // 2) + 2})
    times = np.array([0.5, 0.9, 1.1, 2, 2.9, 3.5])
    table = ptmess.survfit(f"{ILL} ~ 1", data).at(times).tidy()
    assert ((table.conf_low < np.exp(-times / 3)) & (np.exp(-times / 3) < table.conf_high)).all()
    assert table.std_error[3] < 0.01


def test_the_curve_is_not_certain_before_the_first_visit(visits):
    early = visits[~((visits.left == 0) & (visits.right < 1.05))]
    table = ptmess.survfit(f"{ILL} ~ 1", early).at(0.8).tidy()
    assert table.estimate[0] == 1 and table.conf_low[0] < 0.97


def test_the_order_of_rows_changes_nothing(visits):
    first, second = (ptmess.survfit(f"{ILL} ~ x2", x).tidy() for x in (visits, visits[::-1]))
    pd.testing.assert_frame_equal(first, second, atol=1e-6)


def test_turnbull_against_r(r):
    need_r_package("KMsurv")
    data = r_bridge.load_dataset("bcdeter", "KMsurv")
    for weights in (None, 1 + np.arange(len(data)) % 3):
        checks = r_bridge.validate("Surv(lower, upper, type = 'interval2') ~ treat", data, weights=weights)
        assert checks.passed
        assert checks.tidy()["max_abs_diff"].max() < 0.001
    with pytest.raises(PtmessError, match="R cannot check 'ill'"):
        r_bridge.validate(f"{ILLNESS_DEATH} ~ 1", simulate(300, 0)[0])


def test_states_count_the_illness_that_death_hid():
    data, onset = simulate(6000, 3, noise=True)
    truth = true_states(data[:1] * 0, 6).to_numpy()[0]
    states = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data, type="state").at(6).tidy()
    assert (abs(states.estimate - truth) < 3 * states.std_error).all()
    incidence = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data).at(6).tidy().iloc[0]
    assert incidence.estimate == pytest.approx(states.estimate[[1, 3]].sum(), abs=1e-6)
    assert abs(incidence.estimate - np.mean(onset <= 6)) < 0.015 < incidence.estimate - np.mean(data.right <= 6)
    free = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data, type="event-free")
    assert estimates(free, 6)[0] == pytest.approx(states.estimate[0], abs=1e-6)
    assert free.median().tidy()["estimate"][0] == pytest.approx(np.log(2) / 0.14, rel=0.05)
    assert free.rmst(6).tidy()["estimate"][0] == pytest.approx((1 - truth[0]) / 0.14, rel=0.02)


def test_rows_with_a_missing_death_are_not_chosen_by_their_illness():
    data, onset = simulate(4000, 3, noise=True, gap=(0.2, 0.4))
    data.loc[::2, ["time", "death"]] = np.nan
    curves = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data, terminal=["death"])
    states = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data, terminal=["death"], type="state")
    assert estimates(curves, 6)[0] == pytest.approx(estimates(states, 6)[[1, 3]].sum(), abs=1e-6)
    assert estimates(curves, 6)[0] == pytest.approx(np.mean(onset <= 6), abs=0.05)


def test_states_from_a_landmark_under_delayed_entry():
    data, _ = simulate(3000, 4, noise=True, entry=True)
    formula = f"{WITH_ENTRY} ~ 1"
    curves = ptmess.survfit(formula, data, type="state", landmark=4, history=[], states={"dead": "death"})
    free, ill, *dead = true_states(data[:1] * 0, 5).to_numpy()[0]
    assert_allclose(estimates(curves, 9), [free, ill, sum(dead)], atol=0.03)
    assert curves.rmst(9).tidy()["estimate"].sum() == pytest.approx(5)
    assert np.isnan(estimates(curves, 30)).all()
    with pytest.raises(PtmessError, match="which to start from"):
        ptmess.survfit(formula, data, type="state", landmark=4)


@pytest.mark.parametrize("left", [ILL, ILLNESS_DEATH])
def test_copies_in_a_cluster_add_no_information(visits, left):
    twice = pd.concat([visits, visits]).assign(family=np.tile(np.arange(len(visits)), 2), copy=np.repeat([0, 1], 1500))
    once, clustered = ptmess.survfit(f"{left} ~ x2", visits), ptmess.survfit(f"{left} ~ x2 + cluster(family)", twice)
    errors = [x.contrast(rmst=6).tidy()["std_error"] for x in (once, clustered)]
    assert_allclose(*errors, rtol=0.25)
    paired = ptmess.survfit(f"{left} ~ copy + cluster(family)", twice).contrast(at=6).tidy()
    assert not paired["std_error"][0] > 0.5 * once.contrast(at=6).tidy()["std_error"][0]


def test_groups_get_the_wald_test_of_coxph(visits):
    data = visits.assign(g=pd.cut(visits.x1, [-9, -0.5, 0.5, 9], labels=["a", "b", "c"]))
    curves = ptmess.survfit(f"{ILLNESS_DEATH} ~ g", data)
    wald = ptmess.coxph(f"{ILLNESS_DEATH} ~ g", data).anova().tidy()["statistic"][0]
    log_rank = ptmess.survfit("Surv(time, death) ~ g", data).logrank().tidy()["statistic"][0]
    assert_allclose(curves.logrank().tidy()["statistic"], [wald, log_rank], rtol=1e-6)
    assert "Wald test" in str(curves.logrank()) and "Wald test" in str(curves.journal())
    assert curves.logrank(trend=True).tidy()["statistic"][0] == pytest.approx(wald, rel=0.1)
    assert (curves.logrank(pairwise=True).tidy()["p_adjusted"][:3] < 0.01).all()
    assert len(curves.plot(p_value=True)) == 2


@pytest.mark.parametrize("left", [ILL, ILLNESS_DEATH])
def test_a_group_without_events(visits, left):
    data = visits.assign(g=visits.right.isna() & (visits.x4 > 1.5))
    curves = ptmess.survfit(f"{left} ~ g", data, type="incidence")
    assert estimates(curves, 2)[1] < 0.05
    assert np.isnan(curves.logrank().tidy()["p_value"][0])


def test_what_needs_exact_times_is_refused(visits):
    curves = ptmess.survfit(f"{ILLNESS_DEATH} ~ x2", visits)
    with pytest.raises(PtmessError, match="Gray's test needs exact times"):
        curves.gray()
    with pytest.raises(PtmessError, match="takes no rho"):
        curves.logrank(rho=1)
    with pytest.raises(PtmessError, match="death can hide ill"):
        ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", visits, type="survival")
    with pytest.raises(PtmessError, match="no strata"):
        ptmess.survfit(f"{ILL} ~ x2 + strata(x3 > 0)", visits)


def test_incidence_of_death_allows_for_entry_free_of_illness():
    formula, data = f"{WITH_ENTRY} ~ x2", simulate(12000, 5, noise=True, entry=True)[0]
    curves = ptmess.survfit(formula, data, type="incidence")
    dead = true_states(data[:1] * 0, 8)[["death", "ill + death"]].sum(axis=1)[0]
    assert curves.at(8).tidy().query("event == 'death'").estimate.mean() == pytest.approx(dead, abs=0.015)
    assert "log-rank for death" in str(curves.logrank())
