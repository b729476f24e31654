"""How often are terminal events found in small or sparse cohorts? python -m tests.benchmarks.terminal"""

import numpy as np
import pandas as pd

import ptmess
from tests.benchmarks.timing import show

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ 1"


def cohort(rng, is_terminal):
    """Either 30 to 100 rows, or up to 2,000 with about 5 deaths; in continuous time, days, months or quarters."""
    is_small = rng.random() < 0.5
    n = rng.integers(30, 100) if is_small else rng.integers(200, 2000)
    first, death = rng.exponential(rng.uniform(2, 20), n), rng.exponential(15 if is_small else n / 1.7, n)
    end = rng.uniform(1, 5, n) if rng.random() < 0.7 else np.full(n, 3.0)
    stop = np.minimum(end, death) if is_terminal else end
    data = pd.DataFrame({"t1": np.minimum(first, stop), "d1": first <= stop, "t2": np.minimum(death, end)})
    per_year = rng.choice([1e9, 365, 12, 4])
    data[["t1", "t2"]] = np.ceil(data[["t1", "t2"]] * per_year)
    return data.assign(d2=death <= end)


def findings(is_terminal, repeats=300):
    rng, found = np.random.default_rng(0), []
    while len(found) < repeats:
        if (data := cohort(rng, is_terminal))[["d1", "d2"]].any().all():
            try:
                found.append(str(ptmess.fit(FORMULA, data).terminal))
            except ptmess.PtmessError:
                found.append("refused")
    return {"death is terminal": is_terminal, **pd.Series(found).value_counts()}


if __name__ == "__main__":
    show([findings(True), findings(False)])
