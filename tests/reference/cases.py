"""The cases on which ptmess is compared with R."""

import numpy as np
import pandas as pd

from ptmess import datasets
from r_bridge._case import Case

BOTH = "Surv(t1, d1) + Surv(t2, d2)"


def tied_data(seed, n=80):
    """Illness-death data with many ties, some of them only up to rounding, and a column for each study design."""
    rng = np.random.default_rng(seed)
    illness, death, end = rng.integers(1, 14, (3, n))
    t2 = np.minimum(death, end)
    t1 = np.minimum(illness, t2)
    return pd.DataFrame(
        {
            "t1": np.where(rng.random(n) < 0.5, t1 * 0.1, t1 / 10),
            "d1": (illness <= t2).astype(int),
            "t2": t2 / 10,
            "d2": (death <= end).astype(int),
            "cause": pd.Categorical(np.where(illness <= t2, 1, 2 * (death <= end)), [0, 1, 2]),
            "entry": rng.integers(0, t1) * rng.integers(0, 2, n) / 10,
            "arm": rng.choice(["a", "b", "c"], n),
            "risk": rng.integers(0, 6, n) - t1 // 3,
            "w": rng.uniform(0.2, 3, n),
            "id": rng.integers(0, max(n // 4, 2), n),
        }
    )


def designs(data):
    delayed = "Surv(entry, t1, d1) + Surv(entry, t2, d2)"
    return {
        "ties": Case(f"{BOTH} ~ arm", data, "risk"),
        "factor status": Case("Surv(t1, cause) ~ 1", data, "risk"),
        "weights": Case(f"{BOTH} ~ arm", data, "risk", weights="w"),
        "clusters": Case(f"{BOTH} ~ arm + cluster(id)", data, "risk"),
        "entry": Case(f"{delayed} ~ arm", data, "risk"),
        "all designs": Case(f"{delayed} ~ arm + cluster(id)", data, "risk", weights="w"),
    }


def stored_cases():
    relapse = "Surv(rtime, recur) + Surv(dtime, death)"
    return {
        "colon": Case(f"{relapse} ~ rx", datasets.load_colon(), "nodes"),
        "rotterdam": Case(f"{relapse} ~ 1", datasets.load_rotterdam(), "nodes"),
        "mgus2": Case("Surv(ptime, pstat) + Surv(futime, death) ~ sex", datasets.load_mgus2(), "age"),
        **designs(tied_data(1)),
    }
