"""Repeated measurements against known truths: python -m tests.benchmarks.repeated calibration|noise|speed|scale"""

import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd

import ptmess

KEYS = {"id": "id", "time": "day"}
FORMULA = "Surv(time, dead) ~ ."
DESIGNS = ("trend", "fall", "sick visits")
END, STEP, HORIZON = 10, 0.02, 2
LANDMARKS = (0, 1, 2, 4, 6)


def simulate(design, n, seed):
    """Everyone is followed to the END, so that observed risks are plain shares."""
    rng, grid = np.random.default_rng(seed), np.arange(0, END, STEP)
    level, slope, age = rng.normal(size=(3, n, 1))
    marker, noise = level + 0.3 * slope * grid, 0.8
    log_risk = 0.7 * marker
    if design == "fall":
        marker, noise = 2 * level + np.cumsum(rng.normal(0, STEP**0.5, (n, len(grid))), axis=1), 0.2
        log_risk = marker[:, np.maximum(np.arange(len(grid)) - int(1.5 / STEP), 0)] - marker
    if design == "noise":
        log_risk, age = 0 * marker, 0 * age
    hazard = 0.04 * (1 + grid / 4) * np.exp(log_risk + 0.3 * age)
    death = ((np.cumsum(hazard, axis=1) * STEP < rng.exponential(size=(n, 1))).sum(axis=1) + rng.random(n)) * STEP
    rate = np.exp(0.6 * marker.clip(-2, 3)) if design == "sick visits" else np.full(marker.shape, 1.5)
    who, when = np.nonzero(((rng.random(marker.shape) < rate * STEP) | (grid == 0)) & (grid < death[:, None]))
    subjects = pd.DataFrame({"id": np.arange(n), "time": death.clip(0, END), "dead": death < END})
    subjects["age"] = rng.normal(size=n) if design == "noise" else age
    visits = pd.DataFrame({"id": who, "day": grid[when], "lab": marker[who, when] + rng.normal(0, noise, len(who))})
    return subjects, visits.assign(other=rng.normal(size=len(who)))


def censored(subjects, seed):
    lost = np.random.default_rng([seed, 1]).uniform(3, 2 * END, len(subjects))
    return subjects.assign(time=np.minimum(subjects["time"], lost), dead=subjects["dead"] & (subjects["time"] < lost))


def calibration(n=2000, n_seeds=10):
    """Observed over expected deaths within the horizon, and the share of the Brier score that is removed."""
    rows = []
    for design in DESIGNS:
        test, seen = simulate(design, 30_000, 100)
        # One visit of each subject would favour those who are seldom seen, so each chosen visit is a subject.
        chosen = seen[(seen["day"] > 0) & (seen["day"] < END - HORIZON)].sample(30_000, random_state=0)
        chosen = test.iloc[chosen["id"]].assign(at=chosen["day"].to_numpy(), copy=range(len(chosen)))
        copies = seen.merge(chosen[["id", "copy"]]).drop(columns="id").rename(columns={"copy": "id"})
        cohorts = {at: (test.assign(at=at), seen) for at in LANDMARKS}
        cohorts["visits"] = chosen.assign(id=chosen["copy"]), copies
        for seed in range(n_seeds):
            subjects, visits = simulate(design, n, seed)
            fit = ptmess.fit(FORMULA, ptmess.longitudinal(censored(subjects, seed), visits, **KEYS), progress=False)
            for name, (new, own) in cohorts.items():
                data = ptmess.longitudinal(new, own, **KEYS)
                risk = fit.predict(data, type="incidence", landmark="at", horizon=HORIZON, history={}).to_numpy()[:, 0]
                is_alive = (new["time"] > new["at"]).to_numpy()
                died, risk = (new["time"] <= new["at"] + HORIZON).to_numpy()[is_alive], risk[is_alive]
                gain = 1 - np.mean((died - risk) ** 2) / died.var()
                rows.append({"design": design, "at": name, "ratio": died.mean() / risk.mean(), "gain": gain})
    table = pd.DataFrame(rows)
    print(table.pivot_table("ratio", "design", "at", sort=False).round(2))
    print("single fits:", table["ratio"].agg(["min", "max"]).round(2).tolist())
    print("gain:", table.groupby("design")["gain"].mean().round(4).to_dict())


def noise(n=500, n_seeds=100):
    fits = []
    for seed in range(n_seeds):
        subjects, visits = simulate("noise", n, seed)
        fits.append(ptmess.fit(FORMULA, ptmess.longitudinal(censored(subjects, seed), visits, **KEYS), progress=False))
    table = pd.concat([fit.tidy() for fit in fits])
    covers = (table["conf_low"] <= 0.5) & (table["conf_high"] >= 0.5)
    print(f"mean C {table['concordance'].mean():.3f}; the limits cover 0.5 in {covers.mean():.0%}")


def registry(n, n_visits, n_markers=5):
    rng = np.random.default_rng(0)
    level, slope = rng.normal(size=(2, n, n_markers))
    subjects = pd.DataFrame(rng.normal(size=(n, 5))).add_prefix("x").assign(id=np.arange(n))
    death, lost = (
        rng.exponential(15 / np.exp(level[:, 0] / 2 + slope[:, 1] / 2 + subjects["x0"] / 3)),
        rng.uniform(3, 12, n),
    )
    subjects = subjects.assign(time=np.minimum(death, lost), dead=death < lost)
    who = rng.choice(n, n * n_visits, p=subjects["time"] / subjects["time"].sum())
    day = rng.random(len(who)) * subjects["time"].to_numpy()[who]
    values = level[who] + slope[who] * day[:, None] / 5 + rng.normal(0, 0.5, (len(who), n_markers))
    return subjects, pd.DataFrame(values).add_prefix("lab").assign(id=who, day=day)


def timed_fit(subjects, visits):
    start = time.perf_counter()
    ptmess.fit(FORMULA, ptmess.longitudinal(subjects, visits, **KEYS), progress=False)
    return time.perf_counter() - start


def speed():
    """Against five-fold xgb.cv with early stopping, on the table of origins that the fit builds for itself."""
    import xgboost

    from ptmess._data.study import read_study
    from ptmess._data.visits.origins import learning_rows
    from tests.benchmarks.speed import ROUNDS, XGBOOST

    timed_fit(*registry(100, 5))
    for n in (300, 2000, 20_000):
        tables = registry(n, 10)
        rows = learning_rows(read_study(FORMULA, ptmess.longitudinal(*tables, **KEYS)), 0, as_regression=False)
        outcomes, fold = rows.cohort.events["dead"], rows.cohort.unit % 5
        matrix = xgboost.DMatrix(rows.covariates.values.T, np.where(outcomes.status, outcomes.time, -outcomes.time))
        folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]
        start = time.perf_counter()
        xgboost.cv(XGBOOST, matrix, ROUNDS, folds=folds, early_stopping_rounds=20)
        theirs, ours = time.perf_counter() - start, timed_fit(*tables)
        print(f"{n:,} subjects, {len(fold):,} origins: {ours:.2f} s, xgb.cv {theirs:.2f} s, {theirs / ours:.1f} times")


def scale():
    timed_fit(*registry(100, 5))
    for n, n_visits in [(50_000, 10), (50_000, 40), (200_000, 10)]:
        seconds = timed_fit(*registry(n, n_visits))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{n:,} subjects, {5 * n * n_visits:,} measurements: {seconds:.1f} s; peak so far {peak:.1f} GB")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Rows in which")
    {"calibration": calibration, "noise": noise, "speed": speed, "scale": scale}[sys.argv[1]]()
