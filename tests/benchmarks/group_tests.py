"""Gray's test: its speed against cmprsk, and its level in awkward designs. python -m tests.benchmarks.group_tests"""

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.timing import r_function, seconds, show


def equal_incidence(rng, n, n_groups=2, frailty=1.0):
    """The first cause has one incidence in all groups, while the rival's timing and the censoring differ."""
    arm = rng.integers(0, n_groups, n)
    cause = np.where(rng.random(n) < 0.4 * frailty, 1, 2)
    time = rng.exponential(np.where(cause == 1, 1, 0.4 + 2 * arm))
    end = rng.uniform(0.5, 4 + 2 * arm)
    status = pd.Categorical(cause * (time <= end), [0, 1, 2])
    return pd.DataFrame({"time": np.minimum(time, end), "cause": status, "arm": arm})


def designs(rng, n):
    """Per design, the arguments of a survfit in which the hypothesis holds."""
    formula = "Surv(time, cause) ~ arm"
    yield "plain", formula, equal_incidence(rng, n), None
    data = equal_incidence(rng, 2 * n)
    chance = np.where((data["cause"] == 1) & (data["arm"] == 1), 1, 0.4)
    yield "sampled by outcome", formula, data.assign(w=1 / chance)[rng.random(2 * n) < chance], "w"
    family = np.arange(n) // 5
    data = equal_incidence(rng, n, frailty=2 * rng.random(n)[family]).assign(family=family)
    yield "clusters across groups", f"{formula} + cluster(family)", data, None
    data = equal_incidence(rng, n // 2)
    twins = pd.concat([data, data]).reset_index(names="family")
    yield "clusters of twins", f"{formula} + cluster(family)", twins, None
    data = equal_incidence(rng, 2 * n)
    data["entry"] = rng.exponential(0.3 + 0.5 * data["arm"]) * (rng.random(2 * n) < 0.7)
    yield "delayed entry", "Surv(entry, time, cause) ~ arm", data.query("entry < time"), None
    data["entry"] = rng.exponential(0.1 + 0.2 * data["arm"])
    yield "nobody enters at 0", "Surv(entry, time, cause) ~ arm", data.query("entry < time"), None


def level(n_runs=1000, n=300):
    rng, rows = np.random.default_rng(0), []
    for _ in range(n_runs):
        for name, formula, data, weights in designs(rng, n):
            curves = ptmess.survfit(formula, data, weights=weights)
            tests = {"Gray": curves.gray(), "difference at 1": curves.contrast(at=1), "log-rank": curves.logrank()}
            rows += [(name, test, table.tidy()["p_value"][0]) for test, table in tests.items()]
    p_values = pd.DataFrame(rows, columns=["design", "test", "p"]).groupby(["design", "test"], sort=False)["p"]
    show(p_values.agg(tested="count", rejected=lambda p: (p.dropna() < 0.05).mean()).reset_index())


def speed(n=100_000):
    """From the data frame to the tests of both causes. cuminc also returns curves, so these are timed too."""
    cuminc = r_function("function(d) cmprsk::cuminc(d$time, d$cause, d$arm)$Tests")
    rows = []
    for n_groups in (2, 5):
        data = equal_incidence(np.random.default_rng(0), n, n_groups)
        for times, d in {"distinct": data, "whole days": data.assign(time=np.ceil(365 * data["time"]))}.items():
            in_r = r_bridge.to_r(d)

            def with_curves(d=d):
                curves = ptmess.survfit("Surv(time, cause) ~ arm", d)
                return curves.gray(), curves.tidy()

            ours = seconds(lambda d=d: ptmess.survfit("Surv(time, cause) ~ arm", d).gray())
            theirs = seconds(lambda in_r=in_r: cuminc(in_r))
            timed = {"ptmess": ours, "with curves": seconds(with_curves), "cuminc": theirs, "ratio": theirs / ours}
            rows.append({"groups": n_groups, "times": times, **timed})
    show(rows)


if __name__ == "__main__":
    speed()
    level()
