"""Every public function over sizes and shapes, and against R: python -m tests.benchmarks.sweep"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.timing import r_function, seconds, show

SIZES = (200, 10_000, 100_000)
# Covariates, events, and whether every other covariate is a factor.
SHAPES = {
    "10x1": (10, 1, False),
    "10x10 factors": (10, 10, True),
    "200x1 factors": (200, 1, True),
    "200x10": (200, 10, False),
}
TIMES = [0.2, 0.5, 1]
# R takes one event at a time, so these are for the shape 10x1.
IN_R = {
    "survfit": "survfit(Surv(t0, d0) ~ arm, d)",
    "survfit, weights": "survfit(Surv(t0, d0) ~ arm, d, weights = arm + 0.5, robust = TRUE)",
    "incidence": "survfit(Surv(t0, factor(d0)) ~ 1, d)",
    "logrank": "survdiff(Surv(t0, d0) ~ arm, d)",
    "concordance": "concordance(Surv(t0, d0) ~ x0, d, reverse = TRUE)",
    "score": "riskRegression::Score(list(matrix(plogis(d$x0), nrow(d), 3)), Surv(t0, d0) ~ 1, d, times = c(.2, .5, 1))",
}


def simulate(n, n_covariates, n_events, factors):
    """The last event ends follow-up for the others."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_covariates, n))
    columns = {
        f"x{j}": pd.Categorical(rng.integers(12, size=n)) if factors and j % 2 else x[j] for j in range(n_covariates)
    }
    times = rng.exponential(np.exp(-0.5 * x[0] - 0.5 * rng.normal(size=(n_events, 1)) * x[2] * (x[4] > 0)))
    end = np.minimum(rng.exponential(2, n), times[-1])
    for k, time in enumerate(times):
        columns |= {f"t{k}": np.minimum(time, end), f"d{k}": 1 * (time <= end)}
    return pd.DataFrame(columns | {"arm": rng.integers(3, size=n)}), " + ".join(
        f"Surv(t{k}, d{k})" for k in range(n_events)
    )


def jobs(data, left, folder):
    formula, fits = f"{left} ~ .", []
    yield "fit", lambda: fits.append(ptmess.fit(formula, data, progress=False))
    fit, path = fits[-1], Path(folder, "model")
    incidence = fit.predict(type="incidence", times=TIMES)
    yield "predict", lambda: fit.predict(data)
    yield "predict incidence", lambda: fit.predict(data, type="incidence", times=TIMES)
    yield "predict rmst", lambda: fit.predict(data, type="rmst", times=TIMES)
    yield "evaluate", lambda: fit.evaluate(times=TIMES).calibration()
    yield "partial_dependence", lambda: fit.partial_dependence("x0")
    yield "risk_groups", lambda: str(fit.risk_groups())
    if data.size < 5e6:
        yield "importance", lambda: fit.importance(progress=False)
        yield "compare", lambda: ptmess.compare(formula, data, methods=["forest", "cox"], folds=2, progress=False)
    yield "save and load", lambda: (fit.save(path), ptmess.load(path))
    yield "encode", lambda: ptmess.encode(formula, data)
    yield "survfit", lambda: ptmess.survfit(f"{left} ~ arm", data).tidy()
    yield "survfit, weights", lambda: ptmess.survfit(f"{left} ~ arm", data, weights=data["arm"] + 0.5).tidy()
    yield "incidence", lambda: ptmess.survfit(f"{left} ~ 1", data, type="incidence").tidy()
    yield "logrank", lambda: ptmess.survfit(f"{left} ~ arm", data).logrank()
    yield "concordance", lambda: ptmess.concordance(formula, data, "x0")
    yield "score", lambda: ptmess.score(formula, data, incidence)


def main():
    ptmess.fit("Surv(t0, d0) ~ .", simulate(200, 10, 1, True)[0])
    for shape, design in SHAPES.items():
        table = {}
        for n in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                table[n] = {name: seconds(job, 0.5, 5) for name, job in jobs(*simulate(n, *design), folder)}
        if shape == "10x1":
            for n in SIZES[1:]:
                in_r = r_bridge.to_r(simulate(n, *design)[0])
                functions = {
                    x: r_function(f"library(survival); function(d) {{ {call}; NULL }}") for x, call in IN_R.items()
                }
                table[f"R {n}"] = {x: seconds(lambda f=f, d=in_r: f(d), 0.5, 5) for x, f in functions.items()}
        show(pd.DataFrame(table).reset_index(names=shape))


if __name__ == "__main__":
    main()
