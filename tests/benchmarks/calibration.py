"""Bias, coverage and speed of the measures of calibration: python -m tests.benchmarks.calibration [speed]"""

import sys
import time

import numpy as np
import pandas as pd

import ptmess

HORIZON = 1.0
DESIGNS = ("one event", "competing", "weights", "clusters", "delayed entry", "landmarks", "dependent censoring")


def cohort(design, n, rng):
    """The arguments of ptmess.score, and each row's true incidence of d by the horizon."""
    n_drawn = 3 * n
    family = np.arange(n_drawn) // (4 if design == "clusters" else 1)
    x = rng.normal(size=n_drawn)[family]
    rate, rival = 0.4 * np.exp(0.8 * x), 0.0 if design == "one event" else 0.3
    # Most members of a family share a draw, which leaves each one's own risk as it is.
    draw = np.where(rng.random(n_drawn) < 0.7, rng.exponential(size=n_drawn)[family], rng.exponential(size=n_drawn))
    first, is_own = draw / (rate + rival), rng.random(n_drawn) < rate / (rate + rival)
    end = rng.exponential(2.5 * np.exp(-0.8 * x * (design == "dependent censoring")))
    data = pd.DataFrame({"t": np.minimum(first, end), "d": (first < end) & is_own, "r": (first < end) & ~is_own})
    data = data.assign(x=x, family=family, start=0.0)
    options, left = {}, "Surv(t, d)" if design == "one event" else "Surv(t, d) + Surv(t, r)"
    if design in ("delayed entry", "landmarks"):
        data["start"] = rng.uniform(-0.3 * (design == "delayed entry"), 0.6, n_drawn).clip(0)
    if design == "delayed entry":
        left = "Surv(start, t, d) + Surv(start, t, r)"
    if design == "landmarks":
        options["landmark"] = "start"
    span = HORIZON - data["start"] * (design == "landmarks")
    data["truth"] = rate / (rate + rival) * -np.expm1(-(rate + rival) * span)
    data = data[data["t"] > data["start"] + 1e-4]
    if design == "weights":
        data = data.assign(w=np.where(data["d"], 1, 2))[data["d"] | (rng.random(len(data)) < 0.5)]
        options["weights"] = "w"
    if design != "one event":
        options["terminal"] = ["d", "r"]
    right = "x + cluster(family)" if design == "clusters" else "x"
    data = data.head(n)
    return {"formula": f"{left} ~ {right}", "data": data, **options}, data["truth"]


def doubled(risk):
    """The predictions of a model whose log cumulative hazards are twice as far from their mean."""
    hazard = -np.log1p(-risk.clip(upper=1 - 1e-12))
    return -np.expm1(-(hazard**2) / 0.4)


def scores(arguments, risk):
    return ptmess.score(incidence=pd.DataFrame({("d", HORIZON): risk}), **arguments)


def measures(arguments, risk):
    return scores(arguments, risk).calibration_measures().tidy().set_index("metric")


def coverage(n_cohorts=200, n=1000):
    rows = []
    for number, design in enumerate(DESIGNS):
        rng = np.random.default_rng(number)
        for _ in range(n_cohorts):
            arguments, risk = cohort(design, n, rng)
            true, overfitted = measures(arguments, risk), measures(arguments, doubled(risk))
            cases = {name: (true.loc[name], x) for name, x in {"oe": 1, "intercept": 0, "slope": 1, "ici": 0}.items()}
            for name, (row, truth) in (cases | {"slope, doubled": (overfitted.loc["slope"], 0.5)}).items():
                rows.append((design, name, row["estimate"], row["conf_low"] <= truth <= row["conf_high"]))
    table = pd.DataFrame(rows, columns=["design", "measure", "mean", "coverage"])
    return table.groupby(["design", "measure"], sort=False).mean()


def speed():
    rows = []
    for design in ("competing", "dependent censoring"):
        for n in (1000, 100_000, 400_000):
            arguments, risk = cohort(design, n, np.random.default_rng(0))
            this, other = scores(arguments, risk), scores(arguments, doubled(risk))
            for name, given in {"calibration_measures": (), "net_benefit": (), "versus": (other,)}.items():
                start = time.process_time()
                getattr(this, name)(*given)
                rows.append((design, name, n, time.process_time() - start))
    table = pd.DataFrame(rows, columns=["design", "method", "rows", "seconds"])
    # The smallest size only loads the libraries.
    return table[table["rows"] > 1000].pivot(index=["design", "method"], columns="rows", values="seconds")


if __name__ == "__main__":
    print((speed() if "speed" in sys.argv else coverage()).round(3).to_string())
