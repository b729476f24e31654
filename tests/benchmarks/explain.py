"""The error and the time of fit.explain(). Run: python -m tests.benchmarks.explain"""

import time

import numpy as np
import pandas as pd

import ptmess
from tests.api.test_explain import estimates, exact_values

FORMULA = "Surv(time, status) ~ ."
REQUESTS = {"risk": {}, "incidence": {"type": "incidence", "times": [1]}}


def cohort(n_rows, n_columns):
    """Bent effects, a skewed column, and interactions of two and of three."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_columns))
    log_risk = x[:, 0] + np.abs(x[:, 1]) + x[:, 2] * x[:, 3] + (x[:, 3:6] > 0).all(axis=1) + 0.3 * x[:, 6]
    x[:, 6] = np.exp(x[:, 6])
    event, censoring = rng.exponential(3 * np.exp(-log_risk)), rng.uniform(0, 4, n_rows)
    return pd.DataFrame(x).add_prefix("x").assign(time=np.minimum(event, censoring), status=1 * (event < censoring))


def errors(n_subjects=4):
    data = cohort(600, 8)
    for method in ("hybrid", "paper"):
        fit = ptmess.fit(FORMULA, data, method=method, n_trees=50, progress=False)
        for name, asked in REQUESTS.items():
            exact = [exact_values(fit, data[i : i + 1], data, list(data)[:8], **asked) for i in range(n_subjects)]
            error = np.abs(estimates(fit.explain(data[:n_subjects], **asked)) - exact).max()
            share = error / np.ptp(fit.predict(data, **asked).to_numpy())
            print(f"{method}, {name}: largest error {share:.2%} of the range")


def times():
    for n_columns in (20, 300):
        data = cohort(1000, n_columns)
        fit = ptmess.fit(FORMULA, data, n_jobs=1, progress=False)
        fit.explain(data[:1], **REQUESTS["incidence"])
        for n_subjects in (1, 4):
            start = time.process_time()
            fit.explain(data[:n_subjects], **REQUESTS["incidence"], progress=False)
            print(f"{n_columns} columns, {n_subjects} subjects: {time.process_time() - start:.2f} s of CPU")


if __name__ == "__main__":
    times()
    errors()
