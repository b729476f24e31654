"""coxph against R, crr and PyPI's survival: python -m tests.benchmarks.coxph [FOLDER]

FOLDER holds PyPI's package, from: pip install --target FOLDER survival
"""

import sys

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.timing import r_function, seconds, show

COVARIATES = [f"x{j}" for j in range(15)]
RIGHT = " + ".join(COVARIATES)


def simulate(n):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, len(COVARIATES)))
    times = rng.exponential(1000, (3, n))
    times[1] *= np.exp(-x @ np.linspace(-0.3, 0.3, len(COVARIATES))) / 3
    first = times.argmin(axis=0)
    return pd.DataFrame(x, columns=COVARIATES).assign(
        time=times.min(axis=0), status=(first == 1).astype(int), cause=pd.Categorical(first)
    )


def cox(name, data, peer):
    formula = f"Surv(time, status) ~ {RIGHT}"
    in_r, r_data = r_function(f"library(survival); function(d) coef(coxph({formula}, d))"), r_bridge.to_r(data)
    jobs = {"ptmess": lambda: ptmess.coxph(formula, data).tidy()["estimate"], "R": lambda: in_r(r_data)}
    if peer:
        jobs["PyPI survival"] = lambda: peer.coef(peer.coxph(formula, data))
    for package, job in jobs.items():
        gap = np.abs(np.array(job()) - jobs["ptmess"]()).max()
        yield {"times": name, "package": package, "seconds": seconds(job), "largest difference": gap}


def fine_gray(n, with_crr):
    data = simulate(n)
    row = {"rows": n}
    row["ptmess, both causes"] = seconds(
        lambda: ptmess.coxph(f"Surv(time, cause) ~ {RIGHT}", data, type="fine-gray").tidy()
    )
    if with_crr:
        crr = r_function("function(d) cmprsk::crr(d$time, as.character(d$cause), d[startsWith(names(d), 'x')])$coef")
        r_data = r_bridge.to_r(data)
        row["crr, one cause"] = seconds(lambda: crr(r_data))
    return row


def main(folder=None):
    peer = None
    if folder:
        sys.path.append(folder)
        import survival as peer
    data = simulate(100_000)
    show([*cox("distinct", data, peer), *cox("whole days", data.assign(time=np.ceil(data["time"])), peer)])
    show(fine_gray(n, with_crr=n == 3_000) for n in (3_000, 30_000, 300_000))


if __name__ == "__main__":
    main(*sys.argv[1:])
