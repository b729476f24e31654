"""Predicted incidence against known curves, and score() against R: python -m tests.benchmarks.probabilities"""

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.timing import r_function, seconds, show

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ ."
TIMES = np.array([6.0, 12, 24, 48])


def rates(x):
    """Per month: relapse, death without relapse, and death after it."""
    return (
        0.02 * np.exp(0.7 * x["a"] + 0.5 * x["b"]),
        0.01 * np.exp(0.5 * x["c"] - 0.3 * x["a"]),
        0.05 * np.exp(0.4 * x["c"]),
    )


def covariates(n, rng):
    return pd.DataFrame(
        {"a": rng.normal(size=n), "b": rng.integers(2, size=n), "c": rng.normal(size=n), "z": rng.normal(size=n)}
    )


def illness_death(n, design, rng):
    x = covariates(n, rng)
    relapse, direct, after = (rng.exponential(1 / rate) for rate in rates(x))
    death = np.where(relapse < direct, relapse + after, direct)
    end = rng.exponential(80 * np.exp(-(0.7 * x["z"] + 0.5 * x["a"]) * (design == "dependent censoring")))
    t2, relapsed = np.minimum(death, end), relapse < np.minimum(direct, end)
    last_seen = np.where((design == "monthly visits") & (death < end), np.floor(t2), t2)
    return x.assign(t1=np.where(relapsed, relapse, last_seen), d1=relapsed, t2=t2, d2=death < end)


def true_incidence(x):
    relapse, direct, after = (rate.to_numpy()[:, None] for rate in rates(x))
    healthy = np.exp(-(relapse + direct) * TIMES)
    ill = relapse * (np.exp(-after * TIMES) - healthy) / (relapse + direct - after)
    return np.hstack([relapse / (relapse + direct) * (1 - healthy), 1 - healthy - ill])


def known_curves(design, method="hybrid", n=20_000):
    rng = np.random.default_rng(0)
    fit, new = ptmess.fit(FORMULA, illness_death(n, design, rng), method=method, progress=False), covariates(2000, rng)
    error = np.abs(fit.predict(new, type="incidence", times=TIMES) - true_incidence(new))
    return {
        "design": design,
        "method": method,
        "relapse": error["d1"].mean().mean(),
        "death": error["d2"].mean().mean(),
    }


def crossing(n, rng):
    """Weibull hazards that fall with b = 0 and rise with b = 1, beside a proportional effect of a."""
    x = covariates(n, rng)
    shape, risk = np.where(x["b"], 2.5, 0.7), np.exp(0.6 * x["a"].to_numpy())
    time, end = 24 * (rng.exponential(size=n) / risk) ** (1 / shape), rng.uniform(0, 120, n)
    truth = 1 - np.exp(-risk[:, None] * (TIMES / 24) ** shape[:, None])
    return x.assign(t=np.minimum(time, end), d=1 * (time < end)), truth


def crossing_hazards(n, with_peer=True):
    rng = np.random.default_rng(0)
    (data, _), (new, truth) = crossing(n, rng), crossing(2000, rng)
    row = {"crossing hazards, rows": n}
    for method in ("hybrid", "forest"):
        predicted = ptmess.fit("Surv(t, d) ~ .", data, method=method, progress=False).predict(
            new, type="incidence", times=TIMES
        )
        row[method] = np.abs(predicted.to_numpy() - truth).mean()
    if with_peer:
        forest = r_function("""library(survival); function(data, new, times) {
            forest <- randomForestSRC::rfsrc(Surv(t, d) ~ ., data, ntree = 200, perf.type = "none")
            p <- predict(forest, new, perf.type = "none")
            1 - p$survival[, findInterval(times$t, p$time.interest)] }""")
        predicted = forest(*map(r_bridge.to_r, (data, new, pd.DataFrame({"t": TIMES}))))
        row["randomForestSRC"] = np.abs(r_bridge.from_r(predicted) - truth).mean()
    return row


def scoring_speed(n):
    data = illness_death(n, "plain", np.random.default_rng(0))
    risk = true_incidence(data)[:, : len(TIMES)]
    first = pd.DataFrame({"time": data["t1"], "cause": np.where(data["d1"], 1, 2 * data["d2"])})
    theirs = r_function("""library(prodlim); function(d, risk, at) { riskRegression::Score(list(as.matrix(risk)),
        Hist(time, cause) ~ 1, data = d, times = at$t, summary = "ipa", contrasts = FALSE); NULL }""")
    in_r = [r_bridge.to_r(x) for x in (first, pd.DataFrame(risk), pd.DataFrame({"t": TIMES}))]
    incidence = pd.DataFrame(risk, columns=pd.MultiIndex.from_product([["d1"], TIMES]))
    ours, r = seconds(lambda: ptmess.score(FORMULA, data, incidence)), seconds(lambda: theirs(*in_r))
    return {"score, rows": n, "ptmess": ours, "riskRegression": r, "ratio": r / ours}


if __name__ == "__main__":
    show(
        [
            known_curves(x, method)
            for method in ("hybrid", "forest")
            for x in ("plain", "dependent censoring", "monthly visits")
        ]
    )
    show([crossing_hazards(n) for n in (2000, 10_000)])
    show([scoring_speed(n) for n in (10_000, 100_000)])
