"""The coverage, width and cost of with_intervals(): python -m tests.benchmarks.patient_intervals [data sets]"""

import sys
import time

import numpy as np
import pandas as pd

import ptmess
from tests.benchmarks.timing import show

FORMULA = "Surv(t, d) ~ ."
TIMES = np.array([2.0, 5.0])
TRUTHS = {
    "linear": lambda x: 0.7 * x["x0"] - 0.5 * x["x1"] + 0.3 * x["x2"],
    "bent": lambda x: 0.8 * (x["x0"].abs() - 0.8) + 0.8 * (x["x1"] > 0) - 0.4 + 0.5 * x["x2"] * x["x3"],
}


def simulate(truth, n, rng):
    """Six normal covariates, with about half of the times censored. Also returns the true risks (rows, times)."""
    data = pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x")
    rate = 0.12 * np.exp(TRUTHS[truth](data).to_numpy())
    event, end = rng.exponential(1 / rate), rng.uniform(2, 10, n)
    return data.assign(t=np.minimum(event, end), d=event < end), -np.expm1(-np.outer(rate, TIMES))


def coverage_and_width(truth, n, rng):
    fit = ptmess.fit(FORMULA, simulate(truth, n, rng)[0], n_jobs=1, progress=False).with_intervals(progress=False)
    new, risk = simulate(truth, 500, rng)
    table = fit.curves(new, times=TIMES).tidy()
    low, high = table["conf_low"], table["conf_high"]
    return np.mean((low <= risk.ravel()) & (risk.ravel() <= high)), np.mean(high - low)


def dependence_coverage(effect, n, rng):
    """Per arm, whether the limits of partial dependence cover the mean risk at 5. The third arm has the effect."""
    data, effects = pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("x"), np.array([0, 0, effect])
    arm, rate = rng.integers(3, size=n), 0.12 * np.exp(TRUTHS["linear"](data).to_numpy())
    event, end = rng.exponential(1 / (rate * np.exp(effects[arm]))), rng.uniform(2, 10, n)
    data = data.assign(arm=pd.Categorical(arm), t=np.minimum(event, end), d=event < end)
    fit = ptmess.fit(FORMULA, data, n_jobs=1, progress=False).with_intervals(progress=False)
    table = fit.partial_dependence("arm", type="incidence", times=5).tidy()
    risk = -np.expm1(-5 * np.outer(np.exp(effects), rate)).mean(axis=1)
    return (table["conf_low"] <= risk) & (risk <= table["conf_high"])


def cost_in_fits(rng):
    data = simulate("linear", 10_000, rng)[0]
    start = time.process_time()
    fit = ptmess.fit(FORMULA, data, n_jobs=1, progress=False)
    fitted = time.process_time()
    fit.with_intervals(progress=False)
    return (time.process_time() - fitted) / (fitted - start)


if __name__ == "__main__":
    rng, n_sets, rows = np.random.default_rng(0), int(sys.argv[1]) if len(sys.argv) > 1 else 50, []
    for truth in TRUTHS:
        for n in (300, 1500):
            covered, width = np.transpose([coverage_and_width(truth, n, rng) for _ in range(n_sets)])
            error = covered.std(ddof=1) / np.sqrt(n_sets)
            rows.append({"truth": truth, "rows": n, "coverage": covered.mean(), "SE": error, "width": width.mean()})
    show(rows)
    for effect in (-0.25, -0.5):
        covered = np.mean([dependence_coverage(effect, 600, rng) for _ in range(n_sets)], axis=0)
        print(f"Partial dependence, with a log hazard ratio of {effect}: the arms are covered in {covered.round(2)}.")
    print(f"At 10,000 rows the refits take the CPU time of {cost_in_fits(rng):.1f} fits.")
