"""Every public function over sizes and shapes, and against R.

python -m tests.benchmarks.sweep [ROWS ...] [--narrow | --designs [NAME ...]] [--cpu]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.designs import DESIGNS, in_r, make_design
from tests.benchmarks.from_r import r_library, seconds_in_r
from tests.benchmarks.timing import r_function, seconds, show

SIZES = (200, 10_000, 100_000)
DESIGN_SIZES = (300, 20_000)
# A call is repeated for so many seconds, or so many times.
REPEATS = {"budget": 0.5, "most": 5}
# Covariates, events, and whether every other covariate is a factor.
SHAPES = {
    "10x1": (10, 1, False),
    "10x3 factors": (10, 3, True),
    "10x10 factors": (10, 10, True),
    "200x1 factors": (200, 1, True),
    "200x10": (200, 10, False),
}
NARROW = ("10x1", "10x3 factors")
TIMES = [0.2, 0.5, 1]
LANDMARK = 0.1
# States are listed for no more events than this.
MOST_EVENTS_WITH_STATES = 6
# The first fit in a process loads the compiled code.
WARM_UP_IN_R = "first <- ptmess(Surv(dtime, death) ~ rx + age, ptmess_load_colon())"
# R takes one event at a time, so these are for the shape 10x1.
IN_R = {
    "survfit": "survfit(Surv(t0, d0) ~ arm, d)",
    "survfit, weights": "survfit(Surv(t0, d0) ~ arm, d, weights = arm + 0.5, robust = TRUE)",
    "incidence": "survfit(Surv(t0, factor(d0)) ~ 1, d)",
    "logrank": "survdiff(Surv(t0, d0) ~ arm, d)",
    "concordance": "concordance(Surv(t0, d0) ~ x0, d, reverse = TRUE)",
    "score": "riskRegression::Score(list(matrix(plogis(d$x0), nrow(d), 3)), Surv(t0, d0) ~ 1, d, times = c(.2, .5, 1))",
    "coxph": "coxph(Surv(t0, d0) ~ ., d)",
    "gray": "cmprsk::cuminc(d$t0, d$d0, d$arm)",
    "contrast": "summary(survfit(Surv(t0, d0) ~ arm, d), rmean = 1)",
}


def simulate(n, n_covariates, n_events, factors):
    """The last event ends follow-up for the others."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_covariates, n))
    columns = {
        f"x{j}": pd.Categorical(rng.integers(12, size=n)) if factors and j % 2 else x[j] for j in range(n_covariates)
    }
    times = rng.exponential(np.exp(-0.5 * x[0] - 0.5 * rng.normal(size=(n_events, 1)) * x[2] * (x[4] > 0)))
    end = np.minimum(rng.exponential(2, n), times[-1])
    for k, onset in enumerate(times):
        columns |= {f"t{k}": np.minimum(onset, end), f"d{k}": 1 * (onset <= end)}
    return pd.DataFrame(columns | {"arm": rng.integers(3, size=n)}), " + ".join(
        f"Surv(t{k}, d{k})" for k in range(n_events)
    )


def model_jobs(data, left, folder):
    formula, fits = f"{left} ~ .", []
    yield "fit", lambda: fits.append(ptmess.fit(formula, data, progress=False))
    fit, path = fits[-1], Path(folder, "model")
    yield "predict", lambda: fit.predict(data)
    yield "predict incidence", lambda: fit.predict(data, type="incidence", times=TIMES)
    yield "predict rmst", lambda: fit.predict(data, type="rmst", times=TIMES)
    yield "predict median", lambda: fit.predict(data, type="median")
    if left.count("Surv") <= MOST_EVENTS_WITH_STATES:
        yield "predict state", lambda: fit.predict(data, type="state", times=TIMES)
        yield "predict state-time", lambda: fit.predict(data, type="state-time", times=TIMES)
    yield "predict, landmark", lambda: fit.predict(data, type="incidence", times=TIMES, landmark=LANDMARK)
    yield "evaluate", lambda: fit.evaluate(times=TIMES).calibration()
    yield "evaluate, landmark", lambda: fit.evaluate(times=TIMES, landmark=LANDMARK).tidy()
    yield "partial_dependence", lambda: fit.partial_dependence("x0")
    yield "risk_groups", lambda: str(fit.risk_groups())
    yield "explain one row", lambda: fit.explain(data[:1], background=data, progress=False)
    yield "recalibrate", lambda: fit.recalibrate(data, slopes=True)
    if data.size < 5e6:
        yield "importance", lambda: fit.importance(progress=False)
        yield "compare", lambda: ptmess.compare(formula, data, methods=["forest", "cox"], folds=2, progress=False)
        yield "with_intervals", lambda: fit.with_intervals(progress=False)
    yield "save and load", lambda: (fit.save(path), ptmess.load(path))
    yield from score_jobs(data, formula, fit.predict(type="incidence", times=TIMES))


def score_jobs(data, formula, incidence):
    """Each includes the call to score, since a result keeps what it has computed."""
    scores, other = partial(ptmess.score, formula, data, incidence), ptmess.score(formula, data, incidence**2)
    yield "score", lambda: scores().tidy()
    yield "calibration_measures", lambda: scores().calibration_measures()
    yield "calibration_curve", lambda: scores().calibration_curve()
    yield "net_benefit", lambda: scores().net_benefit()
    yield "versus", lambda: scores().versus(other)


def data_jobs(data, left):
    formula, n_events = f"{left} ~ .", left.count("Surv")
    by_arm = partial(ptmess.survfit, f"{left} ~ arm", data)
    yield "encode", lambda: ptmess.encode(formula, data)
    yield "survfit", lambda: by_arm().tidy()
    yield "survfit, weights", lambda: by_arm(weights=data["arm"] + 0.5).tidy()
    yield "incidence", lambda: ptmess.survfit(f"{left} ~ 1", data, type="incidence").tidy()
    yield "logrank", lambda: by_arm().logrank()
    yield "gray", lambda: by_arm(type="incidence").gray()
    yield "contrast", lambda: by_arm().contrast(rmst=1)
    yield "journal", lambda: by_arm().journal().to_html()
    yield "concordance", lambda: ptmess.concordance(formula, data, "x0")
    yield "coxph", lambda: ptmess.coxph(formula, data).tidy()
    if n_events > 1:
        yield "coxph fine-gray", lambda: ptmess.coxph(formula, data, type="fine-gray").tidy()
    if n_events <= MOST_EVENTS_WITH_STATES:
        yield "coxph transition", lambda: ptmess.coxph(formula, data, type="transition").tidy()
        yield "states", lambda: by_arm(type="state").tidy()
        yield "states, landmark", lambda: by_arm(type="state", landmark=LANDMARK).tidy()
    long = pd.wide_to_long(data.reset_index(names="id"), ["t", "d"], "id", "event").reset_index()
    yield "pivot_events", lambda: ptmess.pivot_events(long, id="id", event="event", time="t", status="d")


def sweep_shapes(shapes, sizes, timed):
    for shape in shapes:
        table = {}
        for n in sizes:
            data, left = simulate(n, *SHAPES[shape])
            with tempfile.TemporaryDirectory() as folder:
                table[n] = {name: timed(job) for name, job in model_jobs(data, left, folder)}
            table[n] |= {name: timed(job) for name, job in data_jobs(data, left)}
            if shape == "10x1":
                r_data = r_bridge.to_r(data)
                functions = {
                    x: r_function(f"library(survival); function(d) {{ {call}; NULL }}") for x, call in IN_R.items()
                }
                table[f"R {n}"] = {name: timed(partial(function, r_data)) for name, function in functions.items()}
        show(pd.DataFrame(table).reset_index(names=shape))


def sweep_designs(names, sizes, timed, r_clock):
    """Each call from Python, and then through our R package."""
    with r_library() as folder:
        for name in names:
            table = {}
            for n in sizes:
                tables, setup, calls = make_design(name, n)
                setup = [*setup, f"path = {str(folder / 'model')!r}"]
                scope = {"ptmess": ptmess, **tables}
                exec("\n".join(setup), scope)
                table[n] = {call: timed(partial(exec, statement, scope)) for call, statement in calls.items()}
                r_setup, r_calls = [WARM_UP_IN_R, *map(in_r, setup)], map(in_r, calls.values())
                from_r = seconds_in_r(folder, tables, r_setup, r_calls, clock=r_clock, **REPEATS)
                table[f"from R {n}"] = dict(zip(calls, from_r, strict=True))
            show(pd.DataFrame(table).reset_index(names=name))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, metavar="ROWS")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--narrow", action="store_true", help=f"only the shapes {NARROW}")
    kinds.add_argument("--designs", nargs="*", choices=DESIGNS, help="these kinds of data, or all, in place of shapes")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is busy")
    options = parser.parse_args()
    timed = partial(seconds, clock=time.process_time if options.cpu else time.perf_counter, **REPEATS)

    ptmess.fit("Surv(t0, d0) ~ .", simulate(200, 10, 1, True)[0])
    if options.designs is None:
        sweep_shapes(NARROW if options.narrow else SHAPES, options.sizes or SIZES, timed)
    else:
        sweep_designs(
            options.designs or DESIGNS, options.sizes or DESIGN_SIZES, timed, "cpu" if options.cpu else "wall"
        )


if __name__ == "__main__":
    main()
