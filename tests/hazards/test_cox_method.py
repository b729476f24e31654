import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import ptmess
import r_bridge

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
    in_r = r("""function(d, times) {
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
    # R's curves are steps, and ours are straight between the ends of intervals.
    edges = fit._record.model.hazards.systems[0].clock.edges
    times = edges[np.searchsorted(edges, [2, 5, 8])]
    ours = fit.predict(illness[:20], type="incidence", times=times)["death"]
    theirs = r_bridge.from_r(in_r(r_bridge.to_r(illness), r.c(*times.tolist())))
    assert_allclose(ours.to_numpy().ravel(), theirs, atol=0.01)


def test_training_rows_are_scored_out_of_sample(illness):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(300, 40))).add_prefix("z")
    data = illness[:300].drop(columns=["x", "arm"]).join(noise)
    fit = ptmess.fit(f"{BOTH} ~ .", data, method="cox")
    assert (fit.tidy()["concordance"] < 0.56).all()
    held_out, in_sample = (fit.evaluate(new, times=5).tidy().query("metric == 'auc'") for new in (None, data))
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
