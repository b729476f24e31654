"""Adjusted risks against the truth, and their time: python -m tests.benchmarks.standardize [cohorts]"""

import sys

import numpy as np

import ptmess
from tests.benchmarks.timing import seconds, show
from tests.treated_cohorts import FORMULA, HORIZON, simulate, true_risks


def accuracy(n_cohorts, lost_by_covariates):
    risks = true_risks()
    truth, tables, averaged = np.append(risks, np.diff(risks)), [], []
    for seed in range(n_cohorts):
        fit = ptmess.fit(FORMULA, simulate(800, seed, lost_by_covariates), progress=False)
        adjusted = fit.standardize("arm", times=HORIZON)
        both = adjusted.tidy(), adjusted.contrast().tidy().query("contrast == 'difference'")
        tables.append(np.vstack([x[["estimate", "conf_low", "conf_high"]] for x in both]))
        mean = fit.partial_dependence("arm", type="incidence", times=HORIZON).tidy()["estimate"].to_numpy()
        averaged.append(np.append(mean, np.diff(mean.reshape(2, 2))))
    estimate, low, high = np.transpose(tables, (2, 0, 1))
    names = [f"{x}, {y}" for x in ("relapse", "death") for y in ("control", "treated")]
    columns = {
        "risk": [*names, "relapse, difference", "death, difference"],
        "truth": truth,
        "bias": estimate.mean(axis=0) - truth,
        "coverage": np.mean((low <= truth) & (truth <= high), axis=0),
        "bias of the mean prediction": np.mean(averaged, axis=0) - truth,
    }
    show(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def speed():
    data = simulate(100_000, 0, lost_by_covariates=True)
    fit = ptmess.fit(FORMULA, data, progress=False)
    jobs = {"fit": lambda: ptmess.fit(FORMULA, data, progress=False)}
    jobs["standardize"] = lambda: fit.standardize("arm", times=HORIZON)
    show([{name: seconds(job, 6) for name, job in jobs.items()}])


if __name__ == "__main__":
    for lost_by_covariates in (False, True):
        accuracy(int(sys.argv[1]) if sys.argv[1:] else 300, lost_by_covariates)
    speed()
