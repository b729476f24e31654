"""A treatment that is given by indication, with known risks under each level."""

import numpy as np
import pandas as pd

FORMULA = "Surv(time, status == 1, name = 'relapse') + Surv(time, status == 2, name = 'death') ~ ."
HORIZON = 5


def _hazards(x, treated):
    relapse = 0.1 * np.exp(0.8 * (np.abs(x.x1) - 0.8) + 0.5 * x.x2 + 0.4 * x.x3 - 0.6 * treated)
    return relapse, 0.04 * np.exp(0.4 * x.x2 + 0.3 * x.x4)


def _covariates(n, rng):
    x = pd.DataFrame(rng.normal(size=(n, 6)), columns=[f"x{j}" for j in range(1, 7)])
    return x.assign(x3=(x.x3 > 0) * 1.0)


def simulate(n, seed, lost_by_covariates=False):
    """Both the chance of treatment and the hazard of relapse are V-shaped in x1."""
    rng = np.random.default_rng(seed)
    x = _covariates(n, rng)
    treated = rng.logistic(size=n) < 0.7 * (np.abs(x.x1) - 0.8) + 0.6 * x.x2 + 0.5 * (x.x3 - 0.5) + 0.3 * x.x5
    lost = 0.06 * np.exp((0.6 * x.x2 + 0.5 * treated) * lost_by_covariates)
    times = rng.exponential(size=(3, n)) / np.array([lost, *_hazards(x, treated)])
    times[0] = np.minimum(times[0], 10)
    return x.assign(arm=np.where(treated, "treated", "control"), time=times.min(axis=0), status=times.argmin(axis=0))


def true_risks():
    """Of relapse and of death by the HORIZON, under control and under treatment: (events, levels)."""
    x = _covariates(400_000, np.random.default_rng(0))
    hazards = np.array([_hazards(x, treated) for treated in (0, 1)])
    total = hazards.sum(axis=1, keepdims=True)
    return np.mean(hazards / total * -np.expm1(-HORIZON * total), axis=2).T
