"""Expected counts against the exact posterior mean: python -m tests.benchmarks.counts accuracy|scale"""

import sys
import time
import warnings

import numpy as np
import pandas as pd

import ptmess

KEYS = {"id": "id", "time": "day", "event": "what", "end": "end"}
FORMULA = "Recur(admission) + Surv(end, dead) ~ ."
# The frailty has mean 1 and variance 1 / SHAPE.
SHAPE = 2.0


def hazards(subjects, rate):
    """Of admission, at a frailty of 1, and of death."""
    return rate * np.exp(0.8 * (subjects["x"].abs() - 0.8) + 0.4 * subjects["arm"]), 0.08 * np.exp(0.5 * subjects["z"])


def simulate(n, seed, rate=0.4):
    rng = np.random.default_rng(seed)
    subjects = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "noise"]).assign(arm=rng.integers(2, size=n))
    admission, death = hazards(subjects, rate)
    death, lost = rng.exponential(1 / death), rng.uniform(4, 10, n)
    subjects = subjects.assign(id=np.arange(n), end=np.minimum(death, lost), dead=death < lost)
    who = np.repeat(np.arange(n), rng.poisson(rng.gamma(SHAPE, 1 / SHAPE, n) * admission * subjects["end"]))
    day = rng.random(len(who)) * subjects["end"].to_numpy()[who]
    return subjects, pd.DataFrame({"id": who, "day": day, "what": "admission"})


def errors(fit, subjects, events, landmark, horizon, rate=0.4):
    """The mean relative error, and the ratio of the totals, among those followed at the landmark."""
    data = ptmess.longitudinal(subjects, events=events, **KEYS)
    predicted = fit.predict(data, type="count", landmark=landmark, horizon=horizon).iloc[:, 0]
    admission, death = hazards(subjects, rate)
    so_far = np.bincount(events["id"][events["day"] <= landmark], minlength=len(subjects))
    exact = (SHAPE + so_far) / (SHAPE + admission * landmark) * admission * -np.expm1(-death * horizon) / death
    predicted, exact = (x[subjects["end"] > landmark] for x in (predicted, exact))
    return (predicted / exact - 1).abs().mean(skipna=False), predicted.sum() / exact.sum()


def accuracy():
    new = simulate(5000, 100)
    for seed in range(3):
        subjects, events = simulate(10_000, seed)
        fit = ptmess.fit(FORMULA, ptmess.longitudinal(subjects, events=events, **KEYS), progress=False)
        found = {landmark: errors(fit, *new, landmark, 3) for landmark in (0, 1, 3, 5)}
        print(*(f"from {at}: error {error:.1%}, total {total:.3f};" for at, (error, total) in found.items()))


def scale():
    for n in (100, 25_000, 100_000):
        subjects, events = simulate(n, 0, rate=1.35)
        start = time.perf_counter()
        ptmess.fit(FORMULA, ptmess.longitudinal(subjects, events=events, **KEYS), progress=False)
        print(f"{n:,} subjects, {len(events):,} events: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Rows in which")
    {"accuracy": accuracy, "scale": scale}[sys.argv[1]]()
