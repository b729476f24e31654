"""The multi-state model against known truths, and its speed: python -m tests.benchmarks.states"""

import numpy as np
import pandas as pd

import ptmess
import r_bridge
from tests.benchmarks.probabilities import FORMULA, TIMES, covariates, rates
from tests.benchmarks.timing import r_function, seconds, show

BOTH = "Surv(rtime, recur) + Surv(dtime, death) ~ ."
LANDMARK = 12.0
# Death after relapse is Weibull in the time since the relapse, with this shape. At 1 that time does not matter.
SHAPES = {"Markov": 1.0, "falling after relapse": 0.5, "rising after relapse": 2.0}


def course(n, shape, rng):
    x = covariates(n, rng)
    relapse, direct, after = rates(x)
    relapse, direct = rng.exponential(1 / relapse), rng.exponential(1 / direct)
    death = np.where(relapse < direct, relapse + rng.exponential(size=n) ** (1 / shape) / after, direct)
    end = rng.exponential(80, n)
    t2, relapsed = np.minimum(death, end), relapse < np.minimum(direct, end)
    return x.assign(t1=np.where(relapsed, relapse, t2), d1=1 * relapsed, t2=t2, d2=1 * (death < end))


def true_states(x, shape, times, start=0.0):
    """For those event-free at `start`: (rows, states, times), by the midpoint rule over the time of relapse."""
    relapse, direct, after = (rate.to_numpy()[:, None] for rate in rates(x))
    free = np.exp(-(relapse + direct) * (times - start))
    ever, ill = relapse / (relapse + direct) * (1 - free), np.zeros_like(free)
    for share in (np.arange(200) + 0.5) / 200:
        wait = share * (times - start)
        survives = np.exp(-((after * (times - start - wait)) ** shape))
        ill += relapse * np.exp(-(relapse + direct) * wait) * survives * (times - start) / 200
    return np.stack([free, ill, 1 - free - ever, ever - ill], axis=1)


def known_states(design, n=20_000):
    """Mean absolute errors. After a relapse, only the two states that can follow are counted."""
    rng, shape, later = np.random.default_rng(0), SHAPES[design], TIMES[TIMES > LANDMARK]
    fit, new = ptmess.fit(FORMULA, course(n, shape, rng), progress=False), covariates(2000, rng)
    new["relapse"] = rng.uniform(0, LANDMARK, len(new))

    def predicted(times, **options):
        return fit.predict(new, type="state", times=times, **options).to_numpy().reshape(len(new), 4, -1)

    after, since = rates(new)[2].to_numpy()[:, None], new[["relapse"]].to_numpy()
    alive = np.exp((after * (LANDMARK - since)) ** shape - (after * (later - since)) ** shape)
    free = predicted(later, landmark=LANDMARK, history={}) - true_states(new, shape, later, LANDMARK)
    return {
        "design": design,
        "from 0": np.abs(predicted(TIMES) - true_states(new, shape, TIMES)).mean(),
        "event-free at landmark": np.abs(free).mean(),
        "relapsed at landmark": np.abs(
            predicted(later, landmark=LANDMARK, history={"d1": "relapse"})[:, 1] - alive
        ).mean(),
    }


def seed_shifts(n_seeds=40):
    """How far the seed moves a patient's five-year risks on colon."""
    colon = ptmess.datasets.load_colon()
    fits = (ptmess.fit(BOTH, colon, random_state=seed) for seed in range(n_seeds))
    risks = np.array([fit.predict(colon, type="incidence", times=1826) for fit in fits])
    largest = np.abs(risks - np.median(risks, axis=0)).max()
    return {"seeds": n_seeds, "largest shift": largest, "median patient's sd": np.median(risks.std(axis=0, ddof=1))}


def five_events(n, rng):
    """Four events and death, whose hazard each of them raises, most of all at first."""
    x = pd.DataFrame(rng.normal(size=(n, 15)), columns=[f"x{j}" for j in range(15)])
    times = rng.exponential(30 * np.exp(-0.5 * x.to_numpy()[:, :5] - 0.3 * x[["x5"]].to_numpy()))
    death = np.minimum(times[:, 4], (times[:, :4] + 30 * rng.weibull(0.6, (n, 4))).min(axis=1))
    end = np.minimum(death, rng.uniform(5, 30, n))
    for k in range(4):
        x[f"t{k}"], x[f"d{k}"] = np.minimum(times[:, k], end), 1 * (times[:, k] < end)
    return x.assign(t4=end, d4=1 * (death == end)), " + ".join(f"Surv(t{k}, d{k})" for k in range(5)) + " ~ ."


def speed(name, formula, data, new):
    fit, times = ptmess.fit(formula, data, progress=False), np.linspace(2, 24, 10)
    jobs = {
        "state": {"type": "state", "times": times},
        "state from landmark": {"type": "state", "times": times, "landmark": 2},
        "rmst": {"type": "rmst", "times": 24},
    }
    risk = seconds(lambda: fit.predict(new))
    ratios = {job: seconds(lambda x=x: fit.predict(new, **x)) / risk for job, x in jobs.items()}
    return {"data": name, "risk, seconds": risk, **ratios, "state, per row": ratios["state"] * risk / len(new)}


def mstate_seconds(data):
    """What msfit and probtrans take for one patient."""
    prepare = r_function("""library(mstate); function(d) {
        moves <- trans.illdeath(); names <- c("a", "b", "c", "z")
        long <- expand.covs(msprep(c(NA, "t1", "t2"), c(NA, "d1", "d2"), d, moves, keep = names), names)
        terms <- paste0(rep(names, each = 3), ".", 1:3)
        model <- coxph(reformulate(c(terms, "strata(trans)"), "Surv(Tstart, Tstop, status)"), long, method = "breslow")
        one <- data.frame(trans = 1:3, strata = 1:3); one[terms] <- diag(3)[, rep(1:3, 4)]
        function() { probtrans(msfit(model, one, variance = FALSE, trans = moves), 0, variance = FALSE); NULL } }""")
    return {"mstate, rows": len(data), "seconds per patient": seconds(prepare(r_bridge.to_r(data)))}


if __name__ == "__main__":
    show([known_states(design) for design in SHAPES])
    show([seed_shifts()])
    rng = np.random.default_rng(0)
    five, formula = five_events(110_000, rng)
    rows = [
        speed(x, FORMULA, course(10_000, SHAPES[x], rng), course(100_000, SHAPES[x], rng)) for x in list(SHAPES)[:2]
    ]
    show([*rows, speed("five events", formula, five[:10_000], five[10_000:])])
    show([mstate_seconds(course(2000, 1, rng))])
