import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge
from tests.conftest import need_r_package

BOTH = "Surv(rtime, recur) + Surv(dtime, death)"


@pytest.fixture(scope="module")
def illness():
    """Covariates act differently on each transition, and death after illness has a baseline of another shape."""
    rng, n = np.random.default_rng(0), 1500
    x, arm = rng.normal(size=n), rng.choice(["a", "b", "c"], n)
    ill = rng.exponential(5 / np.exp(0.7 * x))
    dead = 9 * rng.weibull(3, n) / np.exp(0.3 * (arm == "b"))
    dead = np.where(ill < dead, ill + rng.exponential(3 * np.exp(0.5 * x)), dead)
    dtime = np.minimum(dead, rng.uniform(2, 15, n))
    outcomes = {"rtime": np.minimum(ill, dtime), "recur": ill < dtime, "dtime": dtime, "death": dead == dtime}
    return pd.DataFrame({**outcomes, "x": x, "arm": arm}).astype({"recur": int, "death": int})


def test_scores_are_those_of_coxph(r, illness):
    rng = np.random.default_rng(1)
    data = illness.assign(dtime=np.ceil(illness["dtime"]), w=rng.uniform(1, 9, len(illness)))
    data["entry"] = np.floor(data["dtime"] * rng.uniform(0, 0.6, len(data)))
    ours = ptmess.fit("Surv(entry, dtime, death) ~ x * arm", data, weights="w", method="cox").predict(data)["death"]
    coxph = r("function(d) predict(survival::coxph(survival::Surv(entry, dtime, death) ~ x * arm, d, w))")
    theirs = r_bridge.from_r(coxph(r_bridge.to_r(data)))
    assert_allclose(ours, theirs - np.average(theirs, weights=data["w"]), atol=1e-4)


def test_probabilities_are_those_of_a_cox_model_per_transition(r, illness):
    reference = r("""function(d, times) {
        library(survival)
        d$id <- seq_len(nrow(d))
        first <- transform(d, start = 0, stop = rtime, to = ifelse(recur == 1, 1, 2 * death))
        after <- transform(d[d$recur == 1, ], start = rtime, stop = dtime, to = 3 * death)
        long <- transform(rbind(first, after), to = factor(to, 0:3))
        fit <- coxph(Surv(start, stop, to) ~ x + arm, long, id = id)
        p <- summary(survfit(fit, newdata = d[1:20, c("x", "arm")]), times = times)$pstate
        as.vector(p[, , 3] + p[, , 4])
    }""")
    fit = ptmess.fit(f"{BOTH} ~ x + arm", illness, method="cox")
    times = np.array([2.0, 5, 8])
    ours = fit.predict(illness[:20], type="incidence", times=times)["death"]
    theirs = r_bridge.from_r(reference(r_bridge.to_r(illness), r.c(*times.tolist())))
    assert_allclose(ours.to_numpy().ravel(), theirs, atol=0.01)


def test_training_rows_are_scored_out_of_sample(illness):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(300, 40))).add_prefix("z")
    data = illness[:300].drop(columns=["x", "arm"]).join(noise)
    fit = ptmess.fit(f"{BOTH} ~ .", data, method="cox")
    assert (fit.tidy()["concordance"] < 0.56).all()
    held_out = fit.evaluate(times=5).tidy().query("metric == 'auc'")
    in_sample = ptmess.score(f"{BOTH} ~ 1", data, fit.predict(data, type="incidence", times=5))
    in_sample = in_sample.tidy().query("metric == 'auc'")
    assert held_out["estimate"].mean() < 0.53 and in_sample["estimate"].mean() > 0.6


@pytest.mark.parametrize("right", [".", "1"])
def test_a_saved_model_predicts_the_same(tmp_path, right):
    colon = ptmess.datasets.load_colon()
    fit = ptmess.fit(f"{BOTH} ~ {right}", colon, method="cox")
    fit.save(tmp_path / "cox.ptmess")
    loaded = ptmess.load(tmp_path / "cox.ptmess")
    assert str(loaded.summary()) == str(fit.summary())
    for request in ({}, {"type": "state", "times": [900, 1826], "landmark": 365}):
        assert_frame_equal(loaded.predict(colon, **request), fit.predict(colon, **request), check_exact=True)


def in_r(r, code, data):
    return np.ravel(r_bridge.from_r(r(f"function(d) {{ library(survival); {code} }}")(r_bridge.to_r(data))))


@pytest.mark.parametrize(
    "right",
    [
        "rcs(age, 4) + rcs(nodes, 4)",
        "ns(age, 3) * size + log(nodes + 1)",
        "age + nodes + strata(size)",
        "age + nodes:strata(meno) + strata(meno) + offset(0.3 * grade)",
    ],
)
def test_splines_strata_and_offsets_are_rs(r, right, tmp_path):
    need_r_package("rms")
    data, times, formula = ptmess.datasets.load_rotterdam(), [400, 1826], f"Surv(dtime, death) ~ {right}"
    new = data[::300]
    theirs = in_r(
        r,
        f"""rcs <- rms::rcs; ns <- splines::ns; fit <- coxph({formula}, d, model = TRUE)
        as.vector(summary(survfit(fit, d[seq(1, nrow(d), 300), ]), times = c(400, 1826))$surv)""",
        data,
    )
    ptmess.fit(formula, data, method="cox").save(tmp_path / "model")
    for model in (ptmess.coxph(formula, data), ptmess.load(tmp_path / "model")):
        assert_allclose(model.predict(new, type="survival", times=times).to_numpy().ravel(), theirs, atol=1e-6)


def test_compare_takes_the_formula_as_written():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=800)})
    data["t"] = rng.exponential(np.exp(-(data["x"] ** 2)))
    table = ptmess.compare("Surv(t) ~ ns(x, 4)", data, n_trees=20).tidy()
    assert (table["estimate"] > 0.65).all()


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_the_baseline_is_that_of_basehaz(r, colon, ties):
    formula = "Surv(dtime, death) ~ age + rx + offset(extent / 5) + strata(sex)"
    code = f"""fit <- coxph({formula}, d, ties = "{ties}", model = TRUE)
        zero <- data.frame(age = 0, rx = levels(factor(d$rx))[1], extent = 0, sex = 0:1)
        curve <- survfit(fit, zero); c(curve$time, curve$cumhaz)"""
    table = ptmess.coxph(formula, colon, ties=ties).baseline().tidy()
    assert_allclose(table[["time", "cumulative_hazard"]].T.to_numpy().ravel(), in_r(r, code, colon), rtol=1e-6)
    assert table["stratum"].unique().tolist() == ["sex=0", "sex=1"]


@pytest.mark.parametrize("type", ["cause-specific", "transition"])
@pytest.mark.parametrize(
    "options", [{}, {"type": "state", "times": [4, 9], "landmark": 2}, {"type": "rmst", "times": 5}, {"type": "median"}]
)
def test_coxph_predicts_what_the_cox_method_does(illness, type, options):
    formula = f"{BOTH} ~ ns(x, 2) + strata(arm)"
    expected = ptmess.fit(formula, illness, method="cox").predict(illness[:50], **options)
    assert_frame_equal(ptmess.coxph(formula, illness, type=type).predict(illness[:50], **options), expected, atol=1e-6)


def test_a_row_with_a_missing_covariate_has_no_prediction_from_coxph(colon):
    risk = ptmess.coxph("Surv(dtime, death) ~ nodes", colon).predict(type="incidence", times=1000)
    assert risk.iloc[:, 0].isna().equals(colon["nodes"].isna())


def test_fine_and_grays_incidence_is_that_of_crr(r):
    need_r_package("cmprsk")
    data = ptmess.datasets.load_mgus2().eval("cause = pstat + 2 * (1 - pstat) * death")
    code = """x <- cbind(d$age, d$sex == "M"); p <- predict(cmprsk::crr(d$ptime, d$cause, x, gtol = 1e-10), x[1:3, ])
        as.vector(p[findInterval(c(60, 200), p[, 1]), -1])"""
    models = ptmess.coxph("Surv(ptime, factor(cause)) ~ age + sex", data, type="fine-gray")
    ours = models.predict(data[:3], type="incidence", times=[60, 200])["1"]
    assert_allclose(ours.to_numpy().ravel(), in_r(r, code, data), atol=1e-6)
    with pytest.raises(ptmess.PtmessError, match="gives only"):
        models.predict(data, type="state", times=60)


def test_each_transition_has_a_model_of_its_own(r):
    need_r_package("mstate")
    data = r_bridge.load_dataset("ebmt4", "mstate")
    formula = "Surv(rec, rec.s) + Surv(ae, ae.s) + Surv(srv, srv.s) ~ proph + agecl"
    fit = ptmess.fit(formula, data, method="cox")
    ours = fit.predict(data[:1], type="incidence", times=1826, landmark=100, history={"rec.s": 30, "ae.s": 50})
    code = """both <- d[d$rec.s == 1 & d$ae.s == 1 & d$srv > pmax(d$rec, d$ae), ]
        fit <- coxph(Surv(pmax(rec, ae), srv, srv.s) ~ proph + agecl, both)
        s <- summary(survfit(fit, d[1, ]), times = c(100, 1826))$surv; 1 - s[2] / s[1]"""
    assert_allclose(ours["srv.s"].iloc[0], in_r(r, code, data), atol=1e-6)
    assert "for want of cases" not in str(fit.summary())


def test_the_summary_names_a_transition_with_too_few_cases(illness):
    data = illness[(illness["recur"] == 1) | (illness["death"] == 0) | (illness.index < 12)]
    assert "event-free -> death takes the coefficients" in str(ptmess.fit(f"{BOTH} ~ .", data, method="cox").summary())


@pytest.mark.parametrize("right", ["x + arm", "x + strata(arm)"])
def test_a_level_without_complete_rows_has_no_prediction(illness, right):
    models = ptmess.coxph(f"Surv(dtime, death) ~ {right}", illness.assign(x=illness["x"].mask(illness["arm"] == "b")))
    assert models.predict(illness, type="incidence", times=8).iloc[:, 0].isna().equals(illness["arm"] == "b")


def test_a_state_that_a_stratum_never_saw_takes_the_pooled_hazard(illness):
    data = illness[(illness["arm"] != "a") | (illness["recur"] == 0)]
    fit, new = ptmess.fit(f"{BOTH} ~ x + strata(arm)", data, method="cox"), pd.DataFrame({"x": 0, "arm": list("abc")})
    risk = fit.predict(new, type="incidence", times=5, landmark=1, history={"recur": 1})["death"]
    assert_allclose(risk, 1 - np.exp(-4 / 3), atol=0.08)


@pytest.mark.parametrize("method", ["cox", "hybrid"])
def test_tied_rivals_compete_as_equals(method):
    rng, n = np.random.default_rng(0), 20_000
    x = rng.integers(2, size=n)
    a, b = rng.exponential(10 / np.exp(x), (2, n))
    data = pd.DataFrame({"x": x, "t": np.ceil(np.minimum(a, b)), "a": a < b, "b": b < a})
    first, second = (
        ptmess.fit(f"{left} ~ x", data, method=method, n_trees=10).predict(data[x == 1][:1], type="incidence", times=2)
        for left in ("Surv(t, a) + Surv(t, b)", "Surv(t, b) + Surv(t, a)")
    )
    assert_allclose(first, second[first.columns], atol=0.003)
    assert_allclose(first, (1 - np.exp(-0.4 * np.e)) / 2, atol=0.015)


def test_coxph_predicts_from_the_coefficients_that_it_shows(illness):
    models = ptmess.coxph(f"{BOTH} ~ x", illness, terminal=["recur", "death"])
    assert_allclose(models.predict(pd.DataFrame({"x": [0, 1]})).diff().iloc[1], models.tidy()["estimate"])
    spared = illness.assign(death=illness["death"] * (illness["arm"] != "c"))
    risk = ptmess.coxph("Surv(dtime, death) ~ arm", spared).predict(spared, type="incidence", times=8)
    assert risk[spared["arm"] == "c"].max().item() < 1e-6
