"""How often the guards refuse a clean cohort: python -m tests.benchmarks.false_alarms [cohorts]"""

import sys

import numpy as np
import pandas as pd

from ptmess import PtmessError
from ptmess._data.study import read_study


def clean_cohort(seed):
    """A formula and a cohort in which every covariate is known at baseline."""
    rng = np.random.default_rng(seed)
    n = round(np.exp(rng.uniform(np.log(30), np.log(20_000))))
    accrual = rng.choice([2, 5, 15])
    entered = rng.uniform(0, accrual, n)
    data = pd.DataFrame(
        {
            "id": np.arange(n),
            "age": rng.normal(62, 10, n).round(),
            "sex": rng.choice(["F", "M"], n),
            "stage": rng.integers(1, 5, n),
            "treated": rng.integers(0, 2, n),
            "nodes": rng.poisson(3, n),
            "marker": rng.normal(size=n),
            "lab": np.where(rng.random(n) < rng.uniform(0, 0.6), np.nan, rng.lognormal(size=n).round(1)),
            "year": 2000 + np.floor(entered),
        }
    )
    if rng.random() < 0.5:
        data["diagnosed"] = pd.Timestamp("2000-01-01") + pd.to_timedelta((entered * 365.25).round(), unit="D")
        data["born"] = data["year"] - data["age"]
    # Hazard ratios reach 20 for each standard deviation or for treatment, and 4.5 for each stage.
    effects = rng.choice([0, 0.3, 1, 3], 4, p=[0.3, 0.3, 0.25, 0.15])
    risk = effects @ [data["marker"], data["treated"] - 0.5, (data["stage"] - 2.5) / 2, (data["age"] - 62) / 20]
    event = rng.choice([2, 6, 30]) * (rng.exponential(size=n) / np.exp(risk)) ** (1 / rng.choice([0.8, 1, 2]))
    close = accrual + rng.choice([0.5, 3]) - entered
    ends = [close, np.minimum(close, rng.exponential(10, n)), np.full(n, 5.0), rng.uniform(0, 12, n)]
    end = ends[rng.integers(len(ends))]
    steps = rng.choice([365.25, 12, 1])
    years = np.ceil(np.minimum(event, end) * steps) / steps
    data["status"] = (event <= end).astype(int)
    if data["status"].sum() == 0:
        return clean_cohort(seed + 10**6)
    if rng.random() < 0.2:
        return "Surv(entry, exit, status) ~ .", data.assign(entry=data["age"], exit=data["age"] + years)
    return "Surv(time, status) ~ .", data.assign(time=(years * steps).round())


def false_alarm(seed):
    """What went wrong for this cohort, or None."""
    study = None
    try:
        study = read_study(*clean_cohort(seed))
        _, covariates = study.for_learning()
    except PtmessError as error:
        return f"{len(study.frame) if study else '?'} rows: {str(error).splitlines()[0]}"
    return "rows taken for repeats" if study.with_repeats_clustered(covariates).n_repeats else None


if __name__ == "__main__":
    n_cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    alarms = {seed: alarm for seed in range(n_cohorts) if (alarm := false_alarm(seed))}
    for seed, alarm in alarms.items():
        print(f"cohort {seed}, {alarm}")
    print(f"{len(alarms)} false alarms in {n_cohorts:,} clean cohorts; the limit is 1%.")
    sys.exit(len(alarms) > 0.01 * n_cohorts)
