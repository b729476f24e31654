import gc
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import ptmess
import r_bridge
from r_bridge._session import require_package
from tests.everything import every_table

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
# At Python's own 700, collecting takes a sixth of the time of tests that plot.
_OBJECTS_PER_COLLECTION = 50_000


def pytest_collection_finish():
    """The libraries and the tests last the whole run, so the garbage collector need not search them again and again."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def need_r_package(name, *, required=True):
    try:
        require_package(name)
    except r_bridge.RBridgeError as error:
        if required and os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def r():
    """Evaluates R code. Without R, tests skip; in CI they fail."""
    need_r_package("survival")
    import rpy2.robjects

    return rpy2.robjects.r


@pytest.fixture(scope="session")
def semicomprisks(r):
    need_r_package("SemiCompRisks", required=SHARED.exists())


@pytest.fixture(scope="session")
def colon():
    return ptmess.datasets.load_colon()


@pytest.fixture
def toy():
    return pd.DataFrame(
        {
            "time": [1, 2, 2, 3, 4, 5, 6, 7],
            "status": [1, 1, 0, 1, 0, 1, 0, 1],
            "risk": [5, 3, 4, 3, 1, 2, 3, 0],
            "weight": [1, 2, 1, 3, 1, 2, 1, 1],
            "cause": pd.Categorical([1, 2, 0, 1, 0, 2, 0, 1]),
        }
    )


@pytest.fixture
def cohort():
    return make_cohort()


@pytest.fixture(scope="session")
def clean_tables():
    """What each public function gives for the `cohort`."""
    return every_table(make_cohort())


def make_cohort():
    """Relapse and death for 150 subjects, with a covariate of each kind."""
    rng = np.random.default_rng(7)
    n = 150
    age, arm = rng.normal(60, 10, n).round(1), rng.choice(["a", "b", "c"], n)
    rate = np.exp((age - 60) / 10 + (arm == "b"))
    relapse, death, end = rng.exponential(5 / rate), rng.exponential(9 / rate), rng.uniform(2, 12, n)
    t2 = np.minimum(death, end)
    return pd.DataFrame(
        {
            "t1": np.minimum(relapse, t2).round(3),
            "d1": (relapse <= t2).astype(int),
            "t2": t2.round(3),
            "d2": (death <= end).astype(int),
            "age": age,
            "arm": arm,
            "nodes": rng.poisson(3, n),
            "smoker": rng.integers(0, 2, n),
        }
    )
