"""An illness that is seen only at visits, and an exact death, with known hazards."""

import numpy as np
import pandas as pd

STATES = ["event-free", "ill", "death", "ill + death"]
ILL = "Surv(left, right, type = 'interval2', name = 'ill')"
ILLNESS_DEATH = f"{ILL} + Surv(time, death)"
WITH_ENTRY = "Surv(left, right, type = 'interval2', name = 'ill', entry = entry) + Surv(entry, time, death)"


def true_hazards(x, bent=False):
    """Of illness, of death without it, and of death after it. All are constant in time."""
    effect = 0.8 * (np.abs(x.x1) - 0.8) + 0.6 * x.x2 * x.x3 if bent else 0.7 * x.x1 - 0.5 * x.x2
    death = 0.04 * np.exp(0.3 * x.x1 + 0.5 * x.x3)
    return np.array([0.1 * np.exp(effect), death, 3 * death])


def true_states(x, time, bent=False):
    """The chance of each of the STATES, `time` after being event-free."""
    falls_ill, dies, dies_ill = true_hazards(x, bent)
    leaves = falls_ill + dies
    free = np.exp(-leaves * time)
    ill = falls_ill * (np.exp(-dies_ill * time) - free) / (leaves - dies_ill)
    chances = [free, ill, dies / leaves * (1 - free), falls_ill / leaves * (1 - free) - ill]
    return pd.DataFrame(dict(zip(STATES, chances, strict=True)), index=x.index)


def simulate(n, seed, gap=(1, 3), bent=False, noise=False, entry=False):
    """The table, and the hidden time of illness, which is infinite for those who die without it.

    Visits lie a uniform `gap` apart, and follow-up lasts 6 to 12. With `noise`, the covariates tell nothing.
    With `entry`, subjects enter event-free between 0 and 4.
    """
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(n, 5)), columns=[f"x{j}" for j in range(1, 6)])
    x["x2"] = (x.x2 > 0).astype(float)
    start = rng.uniform(0, 4, n) * entry
    to_illness, to_death, to_death_if_ill = rng.exponential(size=(3, n)) / true_hazards(x * (not noise), bent)
    onset = np.where(to_illness < to_death, start + to_illness, np.inf)
    dies_at = np.where(to_illness < to_death, onset + to_death_if_ill, start + to_death)
    time = np.minimum(dies_at, start + rng.uniform(6, 12, n))
    visits = start + np.cumsum(rng.uniform(*gap, (int(12 / gap[0]) + 1, n)), axis=0)
    attended = visits < time
    left = np.where(attended & (visits < onset), visits, start).max(axis=0)
    right = np.where(attended & (visits >= onset), visits, np.inf).min(axis=0)
    outcomes = {"left": left, "right": np.where(np.isinf(right), np.nan, right), "time": time}
    table = pd.DataFrame(outcomes | {"death": (time == dies_at).astype(int)}).join(x)
    return table.assign(entry=start) if entry else table, onset
