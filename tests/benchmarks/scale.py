"""Large fits, start-up, importance and compare's overhead: python -m tests.benchmarks.scale

Given a number of rows, it fits only 200 covariates and 10 events: python -m tests.benchmarks.scale ROWS
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import ptmess
import r_bridge
from tests.benchmarks.timing import seconds, show

TWO = "Surv(t1, d1) + Surv(t2, d2) ~ ."
THREE = "Surv(t1, d1) + Surv(t2, d2) + Surv(t3, d3) ~ ."


def with_noise(n, n_covariates):
    noise = np.random.default_rng(1).normal(size=(n, n_covariates - 15))
    return pd.concat([ptmess.datasets.simulate_synthetic(n), pd.DataFrame(noise).add_prefix("noise")], axis=1)


def of_mimics_shape():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(13_801, 3822))).add_prefix("x")
    for k in (1, 2, 3):
        event = rng.exponential(15 * np.exp(-0.3 * data.iloc[:, k : k + 10].sum(axis=1)))
        data = data.assign(**{f"t{k}": np.minimum(event, 1), f"d{k}": event < 1})
    return data


def large_fit(n, method):
    """Run in a process of its own, whose peak memory includes the data."""
    ptmess.fit(TWO, with_noise(200, 15))
    formula, data = (TWO, with_noise(n, 15)) if n else (THREE, of_mimics_shape())
    if method == "paper, at least":
        # Two trees cut off at depth 8, as whole ones take many minutes each.
        forest, scores = RandomForestRegressor(2, max_depth=8, n_jobs=2), ptmess.encode(formula, data, encoding="paper")
        took = 100 * seconds(lambda: forest.fit(data.filter(regex="^x"), scores))
    else:
        took = seconds(lambda: ptmess.fit(formula, data, method=method, progress=False), 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"data": n or "13,801 x 3,822", "method": method, "seconds": took, "peak GB": peak}


def many_events(n):
    """200 covariates and 10 events. Each event has five linear effects, and all share one interaction."""
    rng = np.random.default_rng(0)
    x, end, outcomes = pd.DataFrame(rng.normal(size=(n, 200))).add_prefix("x"), rng.exponential(2, n), {}
    for k in range(10):
        event = rng.exponential(3 * np.exp(-0.3 * x.iloc[:, k : k + 5].sum(axis=1) - 0.5 * x["x20"] * x["x21"]))
        outcomes |= {f"t{k}": np.minimum(event, end), f"d{k}": event < end}
    return " + ".join(f"Surv(t{k}, d{k})" for k in range(10)) + " ~ .", pd.concat([x, pd.DataFrame(outcomes)], axis=1)


def many_events_fit(n):
    formula, data = many_events(n)
    ptmess.fit(formula, data[:500], progress=False)
    start, cpu_start = time.perf_counter(), time.process_time()
    fit = ptmess.fit(formula, data, progress=False)
    took = {"seconds": time.perf_counter() - start, "CPU seconds": time.process_time() - cpu_start}
    return {"200 covariates, 10 events: rows": n, **took, "mean C": fit.tidy()["concordance"].mean()}


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model")
        r_bridge.load_dataset("scrData", "SemiCompRisks").to_csv(data, index=False)
        code = f"""import pandas, ptmess
ptmess.fit("Surv(time1, event1) + Surv(time2, event2) ~ .", pandas.read_csv({str(data)!r})).save({str(model)!r})"""
        for run in ("first ever", "later"):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)
            yield {
                "scrData, new process": run,
                "seconds": time.perf_counter() - start,
                "MB": model.stat().st_size / 1e6,
            }


def importance(n, n_covariates, method):
    data = with_noise(n, n_covariates)
    fit = ptmess.fit(TWO, data, method=method, progress=False)
    fits = seconds(lambda: fit.importance(progress=False)) / seconds(
        lambda: ptmess.fit(TWO, data, method=method, progress=False)
    )
    return {"rows": n, "covariates": n_covariates, "method": method, "importance, in fits": fits}


def overhead(method):
    data = with_noise(5000, 15)
    fold = np.arange(len(data)) % 5
    options = {"progress": False, "n_trees": 20 if method == "paper" else 200}
    fits = seconds(lambda: [ptmess.fit(TWO, data[fold != k], method=method, **options) for k in range(5)])
    start = time.perf_counter()
    own = (
        ptmess.compare(TWO, data, methods=[method], folds=fold, **options)
        .folds()
        .query("event == 'd1'")["fit_time"]
        .sum()
    )
    whole = time.perf_counter() - start
    return {"method": method, "compare / five fit calls": whole / fits, "compare / its own fit_time": whole / own}


def main():
    cases = [(n, method) for n in (100_000, 1_000_000, None) for method in ("forest", "hybrid")] + [
        (None, "paper, at least")
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        show(pool.map(large_fit, *zip(*cases, strict=True)))
    show(start_up())
    show(
        importance(*size, method)
        for size in ((10_000, 15), (1000, 1000), (10_000, 1000))
        for method in ("forest", "hybrid")
    )
    show(overhead(method) for method in ("forest", "hybrid", "paper"))


if __name__ == "__main__":
    if sys.argv[1:]:
        show([many_events_fit(int(sys.argv[1]))])
    else:
        main()
