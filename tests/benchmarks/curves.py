"""Curves and concordance against R at 1,000,000 rows, and a wide formula: python -m tests.benchmarks.curves"""

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from ptmess._data.study import read_study
from tests.benchmarks.timing import r_function, seconds, show


def against_r(name, ours, theirs, in_r):
    function = r_function(f"library(survival); function(d) {{ {theirs}; NULL }}")
    ours, theirs = seconds(ours), seconds(lambda: function(in_r), budget=6)
    return {"job": name, "ptmess": ours, "R": theirs, "ratio": theirs / ours}


def main(n=1_000_000):
    rng = np.random.default_rng(0)
    risk = rng.normal(size=n)
    data = pd.DataFrame({"time": rng.exponential(1000 * np.exp(-risk)), "status": rng.integers(0, 2, n), "risk": risk})
    formula = "Surv(time, status) ~ 1"
    for times, d in {"distinct times": data, "whole days": data.assign(time=data["time"].round())}.items():
        jobs = {
            "survfit": (lambda d=d: ptmess.survfit(formula, d).tidy(), f"survfit({formula}, d)"),
            "concordance": (
                lambda d=d: ptmess.concordance(formula, d, "risk"),
                "concordance(Surv(time, status) ~ risk, d, reverse = TRUE)",
            ),
        }
        show([against_r(f"{name}, {times}", *job, r_bridge.to_r(d)) for name, job in jobs.items()])
    wide = pd.concat([data[:200], pd.DataFrame(rng.normal(size=(200, 14_000))).add_prefix("x")], axis=1)
    show([{"job": ". over 14,000 columns", "ptmess": seconds(read_study("Surv(time, status) ~ .", wide).for_learning)}])


if __name__ == "__main__":
    main()
