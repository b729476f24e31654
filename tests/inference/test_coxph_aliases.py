"""coxph with terms that determine one another, split rows in clusters, and tables that must fit a page."""

import numpy as np
import pandas as pd
import pytest

import ptmess
from ptmess import PtmessError
from tests.benchmarks.sweep import simulate


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 200
    packs = pd.Categorical(rng.choice(["none", "light", "heavy"], n), ["none", "light", "heavy"])
    data = pd.DataFrame({"id": range(n), "x": rng.normal(size=n), "packs": packs, "smokes": packs != "none"})
    return data.assign(t=1 + rng.exponential(np.exp(-0.5 * data["x"])), d=rng.random(n) < 0.7, one=0.1)


def cells(models):
    table = models.journal().tidy()
    return dict(zip(table["Level"], table["HR (95% CI)"], strict=True))


@pytest.mark.parametrize("right", ["smokes + packs", "packs + strata(smokes)"])
def test_a_level_that_cannot_be_set_against_the_first_names_its_true_reference(data, right):
    same = "relevel(packs, ref = 'heavy')" + " + strata(smokes)" * ("strata" in right)
    expected = cells(ptmess.coxph(f"Surv(t, d) ~ {same}", data))["light"]
    assert cells(ptmess.coxph(f"Surv(t, d) ~ {right}", data))["light"] == f"{expected} against heavy"


def test_the_estimates_that_absorb_an_aliased_term_are_named(data):
    assert "is part of the estimate for 'x'." in str(ptmess.coxph("Surv(t, d) ~ x + I(2 * x) + packs", data))
    assert "is part of" not in str(ptmess.coxph("Surv(t, d) ~ x + one + packs", data))
    assert "against" not in cells(ptmess.coxph("Surv(t, d) ~ I(packs == 'heavy') + packs", data))["light"]


@pytest.mark.parametrize("test", ["wald", "lr"])
def test_a_term_is_tested_for_what_it_adds_to_all_others(data, test):
    def tested(right):
        return ptmess.coxph(f"Surv(t, d) ~ {right}", data).anova(test=test).tidy()

    assert tested("x + I(1e6 * x) + packs")["df"].tolist() == [0, 0, 2, 3]
    expected = tested("smokes + I(packs == 'light')")["statistic"][1]
    for right in ("smokes + packs", "packs + smokes"):
        table = tested(right).set_index("term")
        assert table["df"].to_dict() == {"smokes": 0, "packs": 1, "GLOBAL": 2}
        assert table["statistic"]["packs"] == pytest.approx(expected, abs=1e-6)


def test_cluster_names_the_subject_of_split_rows(data):
    cut = data["t"] / 2
    rows = pd.concat([data.assign(start=0, t=cut, d=False), data.assign(start=cut)], ignore_index=True)
    split, whole = "Surv(start, t, d) ~ packs + cluster(id)", "Surv(t, d) ~ packs + cluster(id)"
    for function in (ptmess.coxph, ptmess.survfit):
        pd.testing.assert_frame_equal(function(split, rows).tidy(), function(whole, data).tidy())
        with pytest.raises(PtmessError, match="name the subject's column in id="):
            function(split, rows.sort_values(["id", "t"]).assign(id=lambda x: x["id"] // 2))


def test_recurrent_events_in_clusters_agree_with_r(r):
    import r_bridge

    table = ptmess.coxph("Surv(tstart, tstop, status) ~ treat + cluster(id)", r_bridge.load_dataset("cgd")).tidy()
    np.testing.assert_allclose(table.loc[0, ["estimate", "std_error"]].astype(float), [-1.0953, 0.3119], atol=1e-4)


def test_numbers_in_terms_are_spelled_as_in_r(data):
    models = ptmess.coxph("Surv(t, d) ~ I(x > .50) + I(x/1e1) + I(x^2/100000) + I(x^3 * .00012)", data)
    assert models.tidy()["term"].tolist() == ["I(x > 0.5)TRUE", "I(x/10)", "I(x^2/1e+05)", "I(x^3 * 0.00012)"]
    spline = ptmess.coxph("Surv(t, d) ~ ns(x, knots = .5)", data)
    assert spline.tidy()["term"].tolist() == ["ns(x, knots = 0.5)1", "ns(x, knots = 0.5)2"]


def test_many_models_are_set_one_below_another():
    colon = ptmess.datasets.load_colon()
    table = ptmess.coxph("Surv(rtime, recur) + Surv(dtime, death) ~ rx", colon, type="transition").journal().tidy()
    assert table.columns.tolist() == ["Event", "Variable", "Level", "HR (95% CI)", "P value"]
    assert len(table) == 4 * 3


def test_a_wild_interval_leaves_the_others_legible(data):
    models = ptmess.coxph("Surv(t, d) ~ x + I(id / 1e5)", data)
    low, high = models.plot().get_xlim()
    assert low > 0.01 and models.tidy()["conf_high"][0] < high < 100
    assert models.journal().tidy()["HR (95% CI)"].str.len().max() < 35


def test_far_more_columns_than_a_transition_has_cases():
    data, left = simulate(200, 10, 3, factors=True)
    estimates = ptmess.coxph(f"{left} ~ .", data, type="transition").tidy()["estimate"]
    assert estimates.isna().any() and np.isfinite(estimates.dropna()).all()
