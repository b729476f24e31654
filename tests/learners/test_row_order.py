import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LassoCV

import ptmess

BOTH = "Surv(t1, d1) + Surv(t2, d2) ~ "
TERMS = "age + dose + sex + site"


@pytest.fixture(scope="module")
def tied():
    """Few distinct times, gaps, an outlier, and many rows that differ only in their cluster or weight."""
    rng, n = np.random.default_rng(0), 400
    age, site = rng.integers(5, 8, n) * 10.0, rng.choice(list("abcd"), n)
    relapse, death = (np.ceil(rng.exponential(3 * np.exp((60 - age) / 20 + (site == "a")))) for _ in range(2))
    data = pd.DataFrame({"age": age, "dose": rng.choice([0, 1, 2, np.nan], n), "sex": rng.choice(["f", "m"], n)})
    data.loc[:1, "dose"] = 1e9
    t2 = np.minimum(death, 4)
    outcomes = {"t1": np.minimum(relapse, t2), "d1": relapse <= t2, "t2": t2, "d2": death <= 4}
    return data.assign(site=site, id=rng.integers(0, 250, n), w=rng.choice([0.3, 1.1, 2.7], n), **outcomes)


def shuffled(data):
    return data.sample(frac=1, random_state=1)


@pytest.mark.parametrize("method", ["hybrid", "forest", "paper", "paper-independent", LassoCV(cv=3)], ids=str)
@pytest.mark.parametrize(("extra", "weights"), [("", None), (" + cluster(id)", "w")])
def test_the_order_of_the_rows_changes_no_fit(tied, method, extra, weights):
    options = {"method": method, "weights": weights, "n_trees": 10}
    one, other = (ptmess.fit(BOTH + TERMS + extra, data, n_jobs=1, **options) for data in (tied, shuffled(tied)))
    assert_array_equal(one.predict(tied), other.predict(tied))
    assert_array_equal(*(x.predict(tied, type="incidence", times=[2, 3]) for x in (one, other)))
    assert_allclose(one.tidy()["concordance"], other.tidy()["concordance"], rtol=1e-12)
    assert_allclose(one.importance().tidy()["estimate"], other.importance().tidy()["estimate"], atol=1e-12)


def test_nor_do_labels_units_and_columns_along_with_it(tied):
    site = tied["site"].map(dict(zip("abcd", "zxwy", strict=True)))
    changed = tied.assign(age=tied["age"] / 7.3 + 1, site=site, id=-tied["id"], t1=tied["t1"] / 12, t2=tied["t2"] / 12)
    one = ptmess.fit(f"{BOTH}{TERMS} + cluster(id)", tied, n_trees=10)
    other = ptmess.fit(f"{BOTH}site + sex + dose + age + cluster(id)", shuffled(changed), n_trees=10)
    assert_allclose(one.predict(tied), other.predict(changed), atol=1e-5)


def test_held_out_scores_return_to_their_rows():
    data = ptmess.datasets.simulate_synthetic(300)
    one, other = (ptmess.fit(BOTH + ".", x, n_trees=10).predict() for x in (data, shuffled(data)))
    pd.testing.assert_frame_equal(one, other.sort_index(), check_exact=True, check_index_type=False)


@pytest.mark.parametrize("extra", ["", " + cluster(id)"])
def test_the_order_of_the_rows_changes_no_comparison(tied, extra):
    options = {"methods": ["hybrid", "cox", "ipcw", "rsf"], "folds": 2, "n_trees": 5}
    one, other = (ptmess.compare(BOTH + TERMS + extra, x, **options).folds() for x in (tied, shuffled(tied)))
    assert_allclose(one["estimate"], other["estimate"], rtol=1e-12)
