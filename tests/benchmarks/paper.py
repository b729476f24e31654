"""The paper's comparison in full, for the vignette. Needs R and SemiCompRisks: python -m tests.benchmarks.paper"""

from pathlib import Path

import pandas as pd

import ptmess
import r_bridge

RESULTS = Path(__file__).parents[2] / "vignettes" / "paper-results.csv"
METHODS = {
    "PT-MESS": "paper",
    "PT-MESSi": "paper-independent",
    "RSFi": "rsf",
    "IPCWi": "ipcw",
    "Cox": "cox",
    "ptmess default": "hybrid",
}
SEMI_COMPETING = "Surv(time1, event1) + Surv(time2, event2) ~ ."


def studies():
    yield "scrData", SEMI_COMPETING, r_bridge.load_dataset("scrData", "SemiCompRisks")
    yield "CIBMTR", SEMI_COMPETING, r_bridge.load_cibmtr()
    yield "Synthetic", "Surv(t1, d1) + Surv(t2, d2) ~ .", ptmess.datasets.simulate_synthetic()


if __name__ == "__main__":
    tables = {}
    for name, formula, data in studies():
        comparison = ptmess.compare(formula, data, methods=METHODS)
        print(name, comparison, sep="\n", flush=True)
        tables[name] = comparison.tidy().drop(columns="fit_time")
    pd.concat(tables, names=["data"]).droplevel(1).round(4).to_csv(RESULTS)
