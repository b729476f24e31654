"""The main calls from R beside Python, at 200 and 100,000 rows: python -m tests.benchmarks.from_r [ROWS ...]

The R package is installed into a temporary library. Times are wall-clock seconds, after a first call.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import ptmess
from tests.benchmarks.timing import seconds, show

ROOT = Path(__file__).parents[2]
FORMULA = "Surv(time1, event1) + Surv(time2, event2) ~ "
# Each call in R, and in Python.
CALLS = {
    "fit": (f"ptmess({FORMULA}., data)", lambda data, fit: ptmess.fit(FORMULA + ".", data)),
    "predict": ("predict(fit, data)", lambda data, fit: fit.predict(data)),
    "incidence": (
        "predict(fit, data, 'incidence', 1:5)",
        lambda data, fit: fit.predict(data, type="incidence", times=range(1, 6)),
    ),
    "evaluate": ("tidy(fit$evaluate(data, times = 5))", lambda data, fit: fit.evaluate(data, times=5).tidy()),
    "survfit": (
        f"tidy(ptmess_survfit({FORMULA}arm, data))",
        lambda data, fit: ptmess.survfit(FORMULA + "arm", data).tidy(),
    ),
    "coxph": (f"tidy(ptmess_coxph({FORMULA}., data))", lambda data, fit: ptmess.coxph(FORMULA + ".", data).tidy()),
}
# The rule of timing.seconds, in R.
TIMER = """
library(ptmess, lib.loc = ".")
wall <- function() as.numeric(Sys.time())
cpu <- function() sum(proc.time()[1:2])
report <- function(call, budget, most, clock) {
  times <- c()
  while (sum(times) < budget && length(times) < most) {
    start <- clock()
    eval(call, globalenv())
    times <- c(times, clock() - start)
  }
  cat(median(if (length(times) > 1) times[-1] else times), "\\n")
}
"""


@contextmanager
def r_library():
    """A temporary folder with the R package in it."""
    with tempfile.TemporaryDirectory() as folder:
        install = ["R", "CMD", "INSTALL", "--library=.", str(ROOT / "r_bridge" / "ptmess")]
        subprocess.run(install, cwd=folder, check=True, capture_output=True)
        yield Path(folder)


def seconds_in_r(folder, tables, setup, calls, budget=2.0, most=25, clock="wall"):
    """The time of each of `calls`, in a new R process that has read the `tables` and run `setup`."""
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    read = [f"{name} <- read.csv('{name}.csv')" for name in tables]
    timed = [f"report(quote({{ {call} }}), {budget}, {most}, {clock})" for call in calls]
    (folder / "timing.R").write_text("\n".join([TIMER, *read, *setup, *timed]))
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(["Rscript", "timing.R"], cwd=folder, env=environment, text=True)
    return [float(x) for x in printed.split()]


def rows(n, folder):
    data = ptmess.datasets.simulate_illness_death(n).assign(arm=np.resize(["a", "b", "c"], n))
    setup = [f"fit <- ptmess({FORMULA}., data, progress = FALSE)"]
    from_r = seconds_in_r(folder, {"data": data}, setup, [code for code, _ in CALLS.values()])
    fit = ptmess.fit(FORMULA + ".", data, progress=False)
    for (name, (_, job)), r in zip(CALLS.items(), from_r, strict=True):
        python = seconds(lambda job=job: job(data, fit))
        yield {"call": name, "rows": n, "python": python, "r": r, "gap": r - python, "ratio": r / python}


if __name__ == "__main__":
    with r_library() as folder:
        for n in map(int, sys.argv[1:] or [200, 100_000]):
            show(rows(n, folder))
