"""Rows that were entered more than once."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.checks.measures import FEWEST, counts_rows
from ptmess._process.outcomes import Events

# A smaller share of repeats moves C by less than its standard error.
SMALLEST_SHARE = 0.05
# A table of frequencies has many outcomes for each pattern of covariates, so no copy gives away another.
_OUTCOMES_PER_PATTERN = 10


def repeated_rows(covariates: Array, events: Events) -> Array | None:
    """A number that each row shares with its copies, or None if chance explains those there are."""
    parts = [x for outcomes in events.values() for x in (outcomes.time, outcomes.status, outcomes.entry)]
    outcome = _patterns(np.array([x for x in parts if x is not None]))
    n = len(outcome)
    fewest = max(FEWEST, SMALLEST_SHARE * n)
    if n - outcome.max() - 1 < fewest or not len(covariates):
        return None
    # A record number differs even between copies.
    whole = np.flatnonzero((covariates[:, :5] % 1 == 0).all(axis=1))
    wide = whole[np.ptp(covariates[whole], axis=1) >= n - 1]
    pattern = _patterns(np.delete(covariates, [i for i in wide if counts_rows(covariates[i])], axis=0))
    cluster, distinct = pd.factorize(pattern * n + outcome)
    if n - len(distinct) < fewest:
        return None
    # Units installed on one day are censored together without being copies, so events must repeat too.
    has_event = np.any([outcomes.status > 0 for outcomes in events.values()], axis=0)
    repeats = all(_beyond_chance(pattern[rows], outcome[rows]) for rows in (np.arange(n), has_event))
    is_table = len(distinct) > _OUTCOMES_PER_PATTERN * (pattern.max() + 1)
    return cluster if repeats and not is_table else None


def _beyond_chance(pattern: Array, outcome: Array) -> bool:
    """Whether far more rows repeat than when the outcomes are shuffled."""
    shuffled = np.random.default_rng(0).permutation(outcome)
    found, chance = (len(x) - len(np.unique(pattern * (x.max() + 1) + x)) for x in (outcome, shuffled))
    return found >= 2 * chance + SMALLEST_SHARE / 2 * len(outcome)


def _patterns(values: Array) -> Array:
    """Number the distinct subjects of a matrix of shape (columns, rows)."""
    n = values.shape[1]
    pattern = np.zeros(n, np.intp)
    for column in values:
        # Adding 0 makes -0.0 into 0.0.
        pattern, distinct = pd.factorize(pattern * n + pd.factorize(column + 0.0, use_na_sentinel=False)[0])
        if len(distinct) == n:
            break
    return pattern
