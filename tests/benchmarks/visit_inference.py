"""Coverage of coxph and survfit for an illness seen at visits: python -m tests.benchmarks.visit_inference [n] [runs]"""

import sys

import numpy as np
import pandas as pd

import ptmess
from tests.visit_cohorts import ILL, ILLNESS_DEATH, simulate, true_states

TIMES = [2, 5, 8]
LOG_RATIOS = [0.7, -0.5, 0, 0.3, 0, 0.5, 0.3, 0, 0.5]


def covers(table, truth):
    return ((table["conf_low"] <= truth) & (truth <= table["conf_high"])).to_numpy()


def one_event(n, seed):
    """A Weibull time with a median of 8 * log(2) ** (2 / 3), and five visits one to three years apart."""
    rng = np.random.default_rng(seed)
    onset, visits = 8 * rng.weibull(1.5, n), np.cumsum(rng.uniform(1, 3, (5, n)), axis=0)
    left, right = np.where(visits < onset, visits, 0).max(axis=0), np.where(visits < onset, np.inf, visits).min(axis=0)
    return pd.DataFrame({"left": left, "right": right})


def run(n, seed, states, area):
    data, _ = simulate(n, seed)
    ratios = ptmess.coxph(f"{ILLNESS_DEATH} ~ x1 + x2 + x3", data, type="transition").tidy()
    curves = ptmess.survfit(f"{ILLNESS_DEATH} ~ 1", data, type="state")
    turnbull = ptmess.survfit(f"{ILL} ~ 1", one_event(n, seed))
    return {
        "hazard ratios": covers(ratios, np.exp(LOG_RATIOS)),
        "states": covers(curves.at(TIMES).tidy(), states),
        "Turnbull's curve": covers(turnbull.at(TIMES).tidy(), np.exp(-((np.array(TIMES) / 8) ** 1.5))),
        "its median": covers(turnbull.median().tidy(), 8 * np.log(2) ** (2 / 3)),
        "its area to 8": covers(turnbull.rmst(8).tidy(), area),
    }


def main(n=1000, n_runs=200):
    population, _ = simulate(400_000, 10**6)
    states = np.array([true_states(population, time).mean() for time in TIMES]).ravel("F")
    area = 8 * np.exp(-(((np.arange(1000) + 0.5) / 1000) ** 1.5)).mean()
    runs = [run(n, seed, states, area) for seed in range(n_runs)]
    for name in runs[0]:
        coverage = np.mean([x[name] for x in runs], axis=0)
        print(f"{name}: {coverage.mean():.3f}, from {coverage.round(3)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
