"""Is the reported C honest, and do scores ignore censoring? python -m tests.benchmarks.honesty"""

import numpy as np
import pandas as pd

import ptmess
from tests.benchmarks.timing import show

LEFT = "Surv(t1, d1) + Surv(t2, d2)"


def simulate(n, rng, *, signal=1.0, levels=0):
    x = rng.normal(size=(n, 8))
    data = pd.DataFrame(x).add_prefix("x")
    if levels:
        data["site"] = pd.Categorical(rng.integers(levels, size=n))
    end = rng.exponential(2, n)
    for k, risk in enumerate(
        [0.7 * x[:, 0] + 0.5 * x[:, 1] * (x[:, 2] > 0), 0.4 * x[:, 0] + 0.5 * abs(x[:, 3]) - 1], 1
    ):
        time = rng.exponential(np.exp(-signal * risk))
        data[f"t{k}"], data[f"d{k}"] = np.minimum(time, end), time <= end
    return data


def reported_against_fresh(method, n, repeats, **design):
    rng, rows = np.random.default_rng(n), []
    for _ in range(repeats):
        fit = ptmess.fit(f"{LEFT} ~ .", simulate(n, rng, **design), method=method, progress=False)
        truth = 0.5
        if design.get("signal", 1):
            fresh = simulate(5000, rng, **design)
            truth = ptmess.concordance(f"{LEFT} ~ 1", fresh, fit.predict(fresh)).tidy()["estimate"]
        rows.append(fit.tidy().assign(fresh=truth))
    table = pd.concat(rows)
    covered = table["fresh"].between(table["conf_low"], table["conf_high"]).mean()
    means = {"reported": table["concordance"].mean(), "fresh": table["fresh"].mean(), "coverage": covered}
    return {"method": method, "rows": n, "signal": 1, "levels": 0, **design, **means}


def shift_by_nuisance(method, nuisance, n=4000, repeats=10):
    """The change in score when z, which moves only the nuisance, goes from 0 to 1."""
    rng, shifts = np.random.default_rng(1), []
    for _ in range(repeats):
        x, z = rng.normal(size=n), rng.integers(2, size=n)
        time = rng.exponential(np.exp(-x))
        end = rng.exponential(np.where(z * (nuisance == "censoring"), 0.3, 3))
        missing = (nuisance == "missing") * z * (rng.random(n) < 0.7)
        entry = rng.uniform(0, 1, n) * z * (nuisance == "entry")
        data = pd.DataFrame(
            {"x": x, "z": z, "e": entry, "t": np.minimum(time, end), "d": np.where(missing, np.nan, time <= end)}
        )
        fit = ptmess.fit("Surv(e, t, d) ~ x + z", data[data.t > data.e], method=method, progress=False)
        shifts.append(np.diff(fit.predict(pd.DataFrame({"x": [-1.5, -1.5, 1.5, 1.5], "z": [0, 1, 0, 1]}))["d"]))
    (low, gap, high), (low_sd, _, high_sd) = np.mean(shifts, axis=0), np.std(shifts, axis=0)
    return {
        "method": method,
        "z moves": nuisance,
        "low risk": low,
        "sd": low_sd,
        "high risk": high,
        "sd ": high_sd,
        "high - low": gap,
    }


def coverage_with_little_data(n_events=None, n_clusters=None, repeats=300):
    """How often the limits of C cover 0.5 on noise, among the fits that give limits."""
    rng, tables = np.random.default_rng(2), []
    for _ in range(repeats):
        data = pd.DataFrame(rng.normal(size=(200, 5))).add_prefix("x").assign(t=rng.exponential(size=200))
        data = data.assign(d=rng.permutation(200) < (n_events or 140), id=np.arange(200) % (n_clusters or 200))
        tables.append(ptmess.fit("Surv(t, d) ~ . + cluster(id)", data, progress=False).tidy())
    table = pd.concat(tables).dropna(subset="conf_low")
    covered = ((table["conf_low"] <= 0.5) & (table["conf_high"] >= 0.5)).mean()
    return {"events": n_events, "clusters": n_clusters, "with limits": len(table) / repeats, "coverage": covered}


def main(methods=("hybrid", "forest")):
    designs = [
        (200, 300, {"signal": 0}),
        (200, 300, {"signal": 0, "levels": 100}),
        (1000, 100, {"signal": 0}),
        (200, 300, {}),
        (1000, 200, {}),
    ]
    show([reported_against_fresh(method, n, repeats, **design) for method in methods for n, repeats, design in designs])
    show(coverage_with_little_data(**{what: n}) for what in ("n_events", "n_clusters") for n in (10, 15, 20, 30))
    show([shift_by_nuisance(method, nuisance) for method in methods for nuisance in ("censoring", "missing", "entry")])


if __name__ == "__main__":
    main()
