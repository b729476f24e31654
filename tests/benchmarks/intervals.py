"""The coverage of compare's and importance's intervals: python -m tests.benchmarks.intervals"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import ptmess
from tests.benchmarks.timing import show


def simulate(rng, n=500):
    """Four covariates that matter equally."""
    data = pd.DataFrame(rng.normal(size=(n, 4))).add_prefix("x")
    time, end = rng.exponential(np.exp(-0.4 * data.sum(axis=1))), rng.exponential(2, n)
    return data.assign(t=np.minimum(time, end), d=time < end)


def covers_zero(table):
    return (table["conf_low"] <= 0) & (table["conf_high"] >= 0)


def equally_good_models(rng):
    """Each model sees two of the four covariates."""
    halves = {str(x): make_pipeline(make_column_transformer(("passthrough", x)), Ridge()) for x in ([0, 1], [2, 3])}
    return covers_zero(ptmess.compare("Surv(t, d) ~ .", simulate(rng), methods=halves).tidy()).iloc[-1]


def censoring_covariate(rng):
    data = simulate(rng, 1000).assign(z=rng.normal(size=1000))
    end = rng.exponential(2 * np.exp(data["z"]))
    data = data.assign(t=np.minimum(data["t"], end), d=data["d"] & (data["t"] < end))
    return covers_zero(ptmess.fit("Surv(t, d) ~ .", data).importance().tidy().query("term == 'z'")).item()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    cases = {equally_good_models: 1000, censoring_covariate: 300}
    show({"case": x.__name__, "repeats": n, "covers 0": np.mean([x(rng) for _ in range(n)])} for x, n in cases.items())
    print(ptmess.compare("Surv(t1, d1) + Surv(t2, d2) ~ .", ptmess.datasets.simulate_synthetic()))
