"""AUC and IPA under censoring that depends on covariates, less those of the same subjects without censoring.

Run with `python -m tests.benchmarks.censoring [rows] [cohorts]`.
"""

import sys
import time

import numpy as np
import pandas as pd

import ptmess

HORIZON = 1.0
# The log hazard of censoring.
DEPENDENCE = {
    "none": lambda x: 0 * x["a"],
    "high risk leaves": lambda x: 0.8 * x["a"],
    "low risk leaves": lambda x: -0.8 * x["a"],
    "U shape": lambda x: 1.2 * np.abs(x["a"]) - 1,
    "step": lambda x: 1.5 * (x["a"] > 0.5) - 0.7,
    "product": lambda x: 0.7 * x["a"] * x["b"],
    "unmodelled covariate": lambda x: 0.8 * x["c"],
    "yearly visits": lambda x: 0.8 * x["a"],
    "late recruits": lambda x: 0 * x["a"] - 2,
}
DESIGNS = ["plain", "competing", "weights", "clusters", "landmark", "own landmarks", "delayed entry"]


def cohorts(n, dependence, design, seed):
    """The arguments of score(), with censoring and without."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"]).assign(
        year=rng.random(n), id=np.arange(n) // 4
    )
    if design == "clusters":
        data["a"] = data["a"].to_numpy()[data["id"]]
    known = 0.5 * np.exp(data["a"] + 0.5 * data["b"])
    event = rng.exponential(1 / (known * np.exp(0.5 * data["c"])))
    rival = rng.exponential(3 * np.exp(-0.5 * data["b"])) if design == "competing" else np.inf
    end, cause = np.minimum(event, rival), np.where(event < rival, 1, 2)
    start = {"landmark": 0.4, "own landmarks": 0.5 * rng.random(n)}.get(design, 0)
    entry = rng.uniform(-0.3, 0.6, n).clip(0) if design == "delayed entry" else 0
    lost = entry + rng.exponential(np.exp(-DEPENDENCE[dependence](data)) / 0.6)
    if dependence == "yearly visits":
        end, lost = np.ceil(end * 5) / 5, np.ceil(lost * 5) / 5
    lost = np.minimum(lost, 2 - 1.5 * data["year"] if dependence == "late recruits" else 2)
    data = data.assign(entry=entry, start=start, risk=-np.expm1(-known * (HORIZON - start)))
    right = "a + b + c + year" + " + cluster(id)" * (design == "clusters")
    arguments = {"formula": f"Surv({'entry, ' * (design == 'delayed entry')}time, status) ~ {right}"}
    if design == "weights":
        data["w"] = rng.uniform(0.5, 1.5, n) * np.where(data["b"] > 0, 2, 1)
        arguments["weights"] = "w"
    if "landmark" in design:
        arguments["landmark"] = "start"
    for stop in (lost, np.full(n, 2.0)):
        seen = data.assign(time=np.minimum(end, stop), status=cause * (end <= stop))
        seen = seen[seen["time"] > seen["entry"]]
        name = "status"
        if design == "competing":
            seen, name = seen.assign(status=pd.Categorical(seen["status"])), "1"
        yield arguments | {"data": seen, "incidence": pd.DataFrame({(name, HORIZON): seen["risk"]})}


def errors(n, dependence, design, seed, censoring="auto"):
    """The errors of AUC and IPA."""
    censored, whole = cohorts(n, dependence, design, seed)
    ours, truth = ptmess.score(**censored, censoring=censoring), ptmess.score(**whole, censoring="marginal")
    return (ours.tidy()["estimate"] - truth.tidy()["estimate"]).to_numpy()[[0, 2]]


if __name__ == "__main__":
    n, n_cohorts = (int(x) for x in sys.argv[1:] or (20_000, 5))
    cases = [(x, "plain") for x in DEPENDENCE] + [
        (y, x) for x in DESIGNS[1:] for y in ("high risk leaves", "low risk leaves")
    ]
    for case in cases:
        means = [
            np.mean([errors(n, *case, seed, x) for seed in range(n_cohorts)], axis=0) for x in ("auto", "marginal")
        ]
        print(f"{', '.join(case):36} auto {means[0].round(3)}  marginal {means[1].round(3)}")
    large, _ = cohorts(100_000, "high risk leaves", "plain", 0)
    began = time.process_time()
    ptmess.score(**large)
    print(f"100,000 rows: {time.process_time() - began:.1f} s")
