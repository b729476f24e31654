"""fit and predict against the peers, on every core: python -m tests.benchmarks.speed [ROWS ...]

The R peers are r-ranger and r-randomforestsrc from conda-forge.
"""

import sys

import joblib
import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

import ptmess
import r_bridge
from tests.benchmarks.timing import r_function, seconds, show

FORMULA = "Surv(t1, d1) + Surv(t2, d2) ~ ."
THREADS = joblib.cpu_count()
PATIENCE = 300
R_PEERS = {
    "ranger": f"""ranger::ranger(Surv(t, d) ~ ., x, num.trees = 200, splitrule = "extratrees", time.interest = 50,
        num.threads = {THREADS}, verbose = FALSE)""",
    "randomForestSRC": f"options(rf.cores = {THREADS}); randomForestSRC::rfsrc(Surv(t, d) ~ ., x, ntree = 200)",
}


def peers(data):
    """Each peer's job, and which of our methods it is set against."""
    x, scores = data.filter(regex="^x"), ptmess.encode(FORMULA, data)
    events = [x.assign(t=data[f"t{k}"], d=data[f"d{k}"]) for k in (1, 2)]
    in_r = [r_bridge.to_r(event) for event in events]
    extra = ExtraTreesRegressor(
        200, min_samples_leaf=3, bootstrap=True, max_samples=0.632, oob_score=True, n_jobs=THREADS
    )
    survival = RandomSurvivalForest(200, n_jobs=THREADS, low_memory=True)
    yield "extra trees", "forest", lambda: extra.fit(x, scores)
    yield "paper", "hybrid", lambda: ptmess.fit(FORMULA, data, method="paper", progress=False)
    for name, call in R_PEERS.items():
        function = r_function(f"library(survival); function(x) {{ {call}; NULL }}")
        yield name, "hybrid", lambda function=function: [function(event) for event in in_r]
    yield "scikit-survival", "hybrid", lambda: [survival.fit(x, Surv.from_arrays(e["d"], e["t"])) for e in events]


def fitting(sizes):
    last = {}
    for n in sizes:
        data, rows = ptmess.datasets.simulate_synthetic(n), []
        ours = {
            m: seconds(lambda m=m, d=data: ptmess.fit(FORMULA, d, method=m, progress=False), 8)
            for m in ("forest", "hybrid")
        }
        for peer, method, job in peers(data):
            # Skip a peer that would pass five minutes. scikit-survival's time grows with the square of the rows.
            size = n**2 if peer == "scikit-survival" else n
            theirs = np.nan if last.get(peer, 0) * size > PATIENCE else seconds(job, 4)
            last[peer] = np.inf if np.isnan(theirs) else theirs / size
            rows.append(
                {
                    "rows": n,
                    "ours": method,
                    "seconds": ours[method],
                    "peer": peer,
                    "its seconds": theirs,
                    "ratio": theirs / ours[method],
                }
            )
        show(rows)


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
            incidence = seconds(lambda f=fit, p=part: f.predict(p, type="incidence", times=np.linspace(50, 500, 10)))
            rows.append(
                {
                    "predict rows": len(part),
                    "ours": method,
                    "seconds": ours,
                    "paper's forest": theirs,
                    "ratio": theirs / ours,
                    "incidence / risk": incidence / ours,
                }
            )
    show(rows)


if __name__ == "__main__":
    ptmess.fit(FORMULA, ptmess.datasets.simulate_synthetic(500))
    predicting()
    fitting([int(n) for n in sys.argv[1:]] or [2000, 10_000, 100_000])
