"""Save a small model of each kind, with new rows, its predictions for them and its summary.

Run it once per format version, with the release that writes that version on PYTHONPATH:
`python tests/saved/write_examples.py tests/saved/format-3`. It refuses a folder that exists. Keep enough of the files
to hold every key of the schema.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import ptmess

TIMES = [5, 20, 40]
BOTH = "Surv(t1, relapse) + Surv(t2, death) ~ "


def simulate(n):
    rng = np.random.default_rng(n)
    a, b = rng.normal(size=n).round(2), rng.integers(2, size=n)
    data = pd.DataFrame({"a": a, "b": b, "g": rng.choice(["x", "y", "z"], n)})
    latent = np.ceil(rng.exponential(40, (4, n)) * np.exp([-a, -b + a / 2, b - 0.5, a]))
    censor = rng.integers(10, 90, n)
    end = np.minimum(latent[1], censor)
    data["t2"], data["death"] = end, (latent[1] <= censor).astype(int)
    for time, event, k in (("t1", "relapse", 0), ("t3", "acute", 2), ("t4", "chronic", 3)):
        data[time], data[event] = np.minimum(latent[k], end), (latent[k] <= end).astype(int)
    data["cause"] = pd.Categorical(np.where(data["relapse"], 1, 2 * data["death"]))
    data["crossing"] = np.ceil(20 * rng.weibull(np.where(b, 4, 0.6)))
    data["entry"] = np.floor(data["t1"] * rng.uniform(0, 0.6, n))
    data["w"], data["centre"] = rng.integers(0, 5, n), rng.integers(25, size=n)
    data["start"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D")
    data["stop"] = data["start"] + pd.to_timedelta(data["t2"], "D")
    data.loc[::17, "a"] = np.nan
    return data


def examples():
    data = simulate(200)
    untidy = data.copy()
    untidy.loc[:4, ["t1", "relapse"]] = np.nan
    untidy.loc[untidy.query("death == 1 and relapse == 0 and t1 > 2").index[:2], "t1"] -= 1
    return {
        "competing": ("Surv(t1, cause) ~ a + b + g", data, {}),
        "four-events": ("Surv(t3, acute) + Surv(t4, chronic) + " + BOTH + "a + b", data, {}),
        "late-effects": ("Surv(crossing) ~ a + b", simulate(400), {}),
        "delayed-entry": ("Surv(entry, t1, relapse) + Surv(entry, t2, death) ~ a * g", data, {}),
        "weights-and-clusters": (BOTH + "a + g + cluster(centre)", data, {"weights": "w"}),
        "dates": ("Surv(stop - start, death) ~ a + start", data, {}),
        "composite": ("Surv(t1, relapse | death) + Surv(t2, death) ~ a + factor(b)", data, {}),
        "no-covariates": (BOTH + "1", data, {}),
        "forest": (BOTH + "a + b + g", data, {"method": "forest", "encoding": "paper", "random_state": 7}),
        "untidy": (BOTH + "a + g", untidy.reindex(range(203)), {"terminal": ["death"]}),
    }


def fits():
    for name, (formula, data, options) in examples().items():
        yield name, data, ptmess.fit(formula, data, n_trees=4, **options)
    data = simulate(300)
    cox = ptmess.fit(BOTH + "scale(a) + cut(a, 3) + b + g", data, method="cox")
    yield "cox-with-intervals", data, cox.with_intervals()
    yield "recalibrated", data, cox.recalibrate(simulate(200), slopes=True)
    yield "strata", data, ptmess.fit(BOTH + "ns(a, df = 2) + offset(b / 2) + strata(g)", data.dropna(), method="cox")
    left = (data["t1"] - data["relapse"]) // 6 * 6
    at_visits = data.assign(left=left, right=(left + 6).where(data["relapse"] & (left + 6 <= data["t2"])))
    outcomes = "Surv(left, right, type = 'interval2', name = 'relapse') + Surv(t2, death)"
    yield "visits", data, ptmess.fit(f"{outcomes} ~ a + b", at_visits, n_trees=4)
    formula = "Surv(t1, relapse) + Recur(admission) + Surv(t2, death) ~ b + marker"
    yield "measurements", data, ptmess.fit(formula, with_records(data[:120]), n_trees=2)


def with_records(subjects):
    """A marker at times 0 and 4, and an admission at every ninth time for some."""
    subjects = subjects.assign(id=range(len(subjects)), end=subjects.get("t2", TIMES[0]))
    visits = pd.concat([subjects[["id"]].assign(day=day, marker=subjects["a"] + day * subjects["b"]) for day in (0, 4)])
    days = [(x.id, day) for x in subjects.itertuples() for day in range(1 + x.id % 9, int(x.end), 9) if x.id % 3]
    events = pd.DataFrame(days, columns=["id", "day"]).assign(what="admission")
    return ptmess.longitudinal(subjects, visits, id="id", time="day", events=events, event="what", end="end")


def write_examples(folder):
    folder.mkdir()
    for name, data, fit in fits():
        fit.save(folder / f"{name}.ptmess")
        new = data.loc[:5, ["a", "b", "g", "start"]]
        expected = {
            "new": new.astype({"start": str}).replace(np.nan, None).to_dict("list"),
            "times": TIMES,
            "has_records": name == "measurements",
            "summary": str(fit.summary()),
            "brief": str(fit),
            "shares": fit.tidy().filter(regex="^weight_").round(2).to_numpy().ravel().tolist(),
        }
        if expected["has_records"]:
            new = with_records(new)
            expected["count"] = fit.predict(new, type="count", times=TIMES).to_numpy().tolist()
        expected["risk"] = fit.predict(new).to_numpy().tolist()
        for kind in ("incidence", "survival", "rmst"):
            expected[kind] = fit.predict(new, type=kind, times=TIMES).to_numpy().tolist()
        curves = fit.curves(new, type="state", times=TIMES, landmark=TIMES[0], history={fit.tidy()["event"][0]: 2})
        expected["updated"] = curves.tidy().select_dtypes("number").to_dict("list")
        (folder / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write_examples(Path(sys.argv[1]))
