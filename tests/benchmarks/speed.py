"""fit against XGBoost and predict against the paper's forest: python -m tests.benchmarks.speed [ROWS ...]

All use every core; `taskset` limits them. XGBoost comes from `pip install xgboost`.
"""

import sys

import joblib
import numpy as np
import pandas as pd
import xgboost
from sklearn.ensemble import RandomForestRegressor

import ptmess
from tests.benchmarks.probabilities import illness_death
from tests.benchmarks.timing import seconds, show

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ ."
THREADS = joblib.cpu_count()
XGBOOST = {"objective": "survival:cox", "max_depth": 3, "learning_rate": 0.1, "nthread": THREADS}
ROUNDS = 200


def simple_illness_death(n):
    """20 covariates, of which three have linear effects. XGBoost stops early here."""
    rng = np.random.default_rng(0)
    data = illness_death(n, "independent censoring", rng)
    return pd.concat([data, pd.DataFrame(rng.normal(size=(n, 16))).add_prefix("x")], axis=1)


def matrices(data):
    """One per event. XGBoost takes a negative time as censored."""
    x = data.drop(columns=["t1", "d1", "t2", "d2"])
    labels = (np.where(data[f"d{k}"], data[f"t{k}"], -data[f"t{k}"]) for k in (1, 2))
    return [xgboost.DMatrix(x, label, nthread=THREADS) for label in labels]


def cross_validated(data):
    """The rounds that each event keeps."""
    return [len(xgboost.cv(XGBOOST, x, ROUNDS, nfold=5, early_stopping_rounds=20)) for x in matrices(data)]


def fitting(name, data):
    rounds = []
    ours = seconds(lambda: ptmess.fit(FORMULA, data, progress=False), 8)
    tuned = seconds(lambda: rounds.append(cross_validated(data)), 8)
    single = seconds(lambda: [xgboost.train(XGBOOST, x, ROUNDS) for x in matrices(data)], 4)
    return {
        "data": name,
        "rows": len(data),
        "seconds": ours,
        "xgb.cv": tuned,
        "its rounds": rounds[0],
        "xgb.cv / ours": tuned / ours,
        "one fit per event": single,
        "one fit / ours": single / ours,
    }


def predicting():
    data, new = (ptmess.datasets.simulate_synthetic(n, random_state=n) for n in (10_000, 100_000))
    x = data.filter(regex="^x").columns
    forest = RandomForestRegressor(200, n_jobs=THREADS).fit(data[x], ptmess.encode(FORMULA, data, encoding="paper"))
    rows = []
    for method in ("forest", "hybrid"):
        fit = ptmess.fit(FORMULA, data, method=method, progress=False)
        for part in (new[x][:1], new[x]):
            # One row is faster without threads, so the peer gets whichever suits it.
            forest.set_params(n_jobs=1 if len(part) == 1 else THREADS)
            ours, theirs = (seconds(lambda m=model, part=part: m.predict(part)) for model in (fit, forest))
            incidence, rmst = (
                seconds(lambda f=fit, p=part, kind=kind: f.predict(p, type=kind, times=np.linspace(50, 500, 10)))
                for kind in ("incidence", "rmst")
            )
            rows.append(
                {
                    "predict rows": len(part),
                    "ours": method,
                    "seconds": ours,
                    "paper's forest": theirs,
                    "ratio": theirs / ours,
                    "incidence / risk": incidence / ours,
                    "rmst / risk": rmst / ours,
                }
            )
    show(rows)


if __name__ == "__main__":
    ptmess.fit(FORMULA, ptmess.datasets.simulate_synthetic(500))
    predicting()
    sizes = [int(n) for n in sys.argv[1:]] or [2000, 10_000, 100_000]
    for name, simulate in (("synthetic", ptmess.datasets.simulate_synthetic), ("illness-death", simple_illness_death)):
        show(fitting(name, simulate(n)) for n in sizes)
