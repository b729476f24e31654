"""Events that are seen only at visits, against known hazards: python -m tests.benchmarks.visits accuracy|speed"""

import sys

import numpy as np

import ptmess
from tests.benchmarks.timing import seconds, show
from tests.visit_cohorts import ILLNESS_DEATH, simulate, true_states

EXACT = "Surv(onset, ill) + Surv(time, death)"


def fit(outcomes, data):
    return ptmess.fit(f"{outcomes} ~ x1 + x2 + x3 + x4 + x5", data, progress=False)


def with_times(data, onset):
    return data.assign(onset=np.minimum(onset, data.time), ill=onset < data.time)


def accuracy():
    """The error of the five-year incidence of illness, over five cohorts of 10,000; and C on noise."""
    new, rows = simulate(5000, 99)[0].filter(like="x"), []
    for bent in (False, True):
        truth = true_states(new, 5, bent)[["ill", "ill + death"]].sum(axis=1)
        errors = {"intervals": [], "midpoints": [], "exact times": []}
        for seed in range(5):
            data, onset = simulate(10_000, seed, bent=bent)
            middle = ((data.left + data.right) / 2).fillna(np.inf)
            fits = fit(ILLNESS_DEATH, data), fit(EXACT, with_times(data, middle)), fit(EXACT, with_times(data, onset))
            for own, model in zip(errors.values(), fits, strict=True):
                own.append(model.predict(new, type="incidence", times=5)["ill", 5] - truth)
        rows += [{"bent": bent, "from": k, "bias": np.mean(x), "error": np.abs(x).mean()} for k, x in errors.items()]
    show(rows)
    noise = [fit(ILLNESS_DEATH, simulate(10_000, seed, noise=True)[0]).tidy().concordance[0] for seed in range(5)]
    print("C on noise:", np.round(noise, 3))


def speed():
    for n in (1000, 100_000):
        data = with_times(*simulate(n, 0, bent=True))
        at_visits, exact = (seconds(lambda x=x, data=data: fit(x, data), 8) for x in (ILLNESS_DEATH, EXACT))
        show([{"subjects": n, "intervals": at_visits, "exact times": exact, "ratio": at_visits / exact}])


if __name__ == "__main__":
    {"accuracy": accuracy, "speed": speed}[sys.argv[1]]()
