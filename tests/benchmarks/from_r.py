"""The main calls from R beside Python, at 200 and 100,000 rows: python -m tests.benchmarks.from_r [ROWS ...]

The R package is installed into a temporary library. Times are wall-clock seconds, after a first call.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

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
SCRIPT = f"""
library(ptmess, lib.loc = ".")
data <- read.csv("data.csv")
fit <- ptmess({FORMULA}., data, progress = FALSE)
for (code in readLines("calls.txt")) {{
  times <- c()
  while (sum(times) < 2 && length(times) < 25) {{
    start <- Sys.time()
    eval(str2lang(code))
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }}
  cat(median(if (length(times) > 1) times[-1] else times), "\\n")
}}
"""


def rows(n, folder):
    data = ptmess.datasets.simulate_illness_death(n).assign(arm=np.resize(["a", "b", "c"], n))
    data.to_csv(folder / "data.csv", index=False)
    data = pd.read_csv(folder / "data.csv")
    environment = os.environ | {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    from_r = subprocess.check_output(["Rscript", "timing.R"], cwd=folder, env=environment, text=True).split()
    fit = ptmess.fit(FORMULA + ".", data, progress=False)
    for (name, (_, job)), r in zip(CALLS.items(), map(float, from_r), strict=True):
        python = seconds(lambda job=job: job(data, fit))
        yield {"call": name, "rows": n, "python": python, "r": r, "gap": r - python, "ratio": r / python}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install = ["R", "CMD", "INSTALL", "--library=.", str(ROOT / "r_bridge" / "ptmess")]
        subprocess.run(install, cwd=folder, check=True, capture_output=True)
        (folder / "timing.R").write_text(SCRIPT)
        (folder / "calls.txt").write_text("".join(code + "\n" for code, _ in CALLS.values()))
        for n in map(int, sys.argv[1:] or [200, 100_000]):
            show(rows(n, folder))
