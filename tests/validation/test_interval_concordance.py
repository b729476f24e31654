"""C for an event that is seen only at visits."""

import numpy as np
import pytest

from ptmess._process.outcomes import Outcomes
from ptmess._validation.concordance import Pairs
from tests.visit_cohorts import simulate


def test_only_pairs_in_a_known_order_count():
    # A (0, 2], B (1, 3], C (2, 4], D free at 3, E exactly at 5. Known: A < C, D, E; B < D, E; C < E.
    outcomes = Outcomes(np.array([2.0, 3, 4, 3, 5]), np.array([1, 1, 1, 0, 1]), left=np.array([0.0, 1, 2, 3, 5]))
    c = Pairs(outcomes).concordance(np.array([3.0, 1, 4, 1, 0]))
    assert (c.concordant, c.discordant, c.tied_risk) == (4, 1, 1)
    assert c.estimate == 0.75


@pytest.mark.parametrize("is_delayed", [False, True])
def test_equal_ends_give_the_exact_c(is_delayed):
    rng = np.random.default_rng(0)
    entry = rng.integers(0, 5, 200).astype(float)
    time, status, risk = entry + rng.integers(1, 9, 200), rng.integers(0, 2, 200), rng.integers(0, 9, 200)
    design = entry if is_delayed else None, rng.uniform(0.5, 1.5, 200)
    exact, narrow = (Pairs(Outcomes(time, status, *design, left=x)).concordance(risk) for x in (None, time))
    assert narrow.estimate == pytest.approx(exact.estimate)
    np.testing.assert_allclose(narrow.influence, exact.influence, atol=1e-14)


@pytest.mark.parametrize("n_entries", [0, 1, 2, 8, 13])
def test_c_and_its_influences_match_a_count_of_all_pairs(n_entries):
    rng, n = np.random.default_rng(n_entries), 150
    entry = rng.integers(0, max(n_entries, 1), n).astype(float)
    status, width = rng.integers(0, 2, n), rng.integers(0, 4, n)
    left = entry + rng.integers(0, 9, n) + (status * width == 0)
    right = left + status * width
    left[:5] = right[:5] = np.nan
    status[:5] = 0
    weight, risk = rng.uniform(0.5, 1.5, n), rng.integers(0, 20, n)
    is_exact = (status == 1) & (left == right)
    is_later = np.where(is_exact, left > right[:, None], left >= right[:, None])
    has_entered = entry < (left + right)[:, None] / 2
    pairs = (status[:, None] == 1) * is_later * has_entered * np.outer(weight, weight)
    credit = (np.sign(risk[:, None] - risk) + 1) / 2
    expected = np.sum(pairs * credit) / pairs.sum()
    gain = pairs * (credit - expected) / pairs.sum()

    c = Pairs(Outcomes(right, status, entry if n_entries else None, weight, left=left)).concordance(risk)
    assert c.estimate == pytest.approx(expected)
    np.testing.assert_allclose(c.influence, gain.sum(axis=0) + gain.sum(axis=1), atol=1e-12)


def test_a_late_entry_is_not_taken_for_a_risk():
    # To ask for entry by the left end gives 0.6 here, and by the right end 0.42.
    left, right, entry = simulate(20_000, 0, noise=True, entry=True)[0][["left", "right", "entry"]].to_numpy().T
    outcomes = Outcomes(np.fmax(left, right), np.isfinite(right).astype(np.int8), entry, left=left)
    assert Pairs(outcomes).concordance(entry).estimate == pytest.approx(0.5, abs=0.04)
