"""An order of the rows that depends on what they hold, so that the order of a table never changes a fit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array, dense_rank
from ptmess._data.design.covariates import Covariates
from ptmess._process.cohort import Cohort
from ptmess._process.risk_sets import merge_ties

# A number is hashed by its step between the column's extremes. The steps are coarse, and start at an irrational
# offset, so that the rounding error of a change of unit moves no value to another.
_N_STEPS = 4096
_STEP_OFFSET = (3 - 5**0.5) / 2


class Ordered(NamedTuple):
    """Row i here is row order[i] of the table."""

    order: Array
    covariates: Covariates
    cohort: Cohort


def in_canonical_order(covariates: Covariates, cohort: Cohort) -> Ordered:
    order = canonical_order(covariates, cohort)
    return Ordered(order, covariates.take(order), reordered(cohort, order))


def reordered(cohort: Cohort, order: Array) -> Cohort:
    """With the clusters numbered by their first rows."""
    cluster = None if cohort.cluster is None else pd.factorize(cohort.cluster[order])[0]
    return replace(cohort.take(order), cluster=cluster)


def restored(values: Array, order: Array) -> Array:
    """Values with the ordered rows on their last axis, back in the order of the table."""
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return values.take(position, axis=-1)


def canonical_order(covariates: Covariates, cohort: Cohort) -> Array:
    """Sort by hashes of the outcomes, then of the covariates, which no name, unit or column order changes.

    A fixed shuffle follows, as a learner may take neighbouring rows for a random sample.
    """
    outcome = _outcome_hashes(cohort)
    order = np.argsort(outcome)
    if len(tied := _tied(outcome[order])):
        # A cluster is told apart by all its rows, and so needs them all hashed.
        rows = np.sort(order[tied]) if cohort.cluster is None else np.arange(len(order))
        content = np.zeros_like(outcome)
        content[rows], salts = _covariate_hashes(covariates, rows, outcome[rows])
        # The outcomes keep the high bits, so that a covariate moves a row only among those with its outcomes.
        outcome_rank = np.cumsum(np.diff(outcome[order], prepend=outcome[order[0]]) != 0, dtype=np.uint64)
        key = (outcome_rank << np.uint64(32)) | (content[order] >> np.uint64(32))
        by_key = np.argsort(key)
        order = order[by_key]
        _settle_ties(order, key[by_key], covariates.values, np.argsort(salts, kind="stable"), cohort.cluster)
    return order[np.random.default_rng(0).permutation(len(order))]


def _covariate_hashes(covariates: Covariates, rows: Array, outcome: Array) -> tuple[Array, Array]:
    """A hash per row, and per column the salt that tells it from the others by how it goes with the outcomes."""
    hashes, salts = np.zeros_like(outcome), np.zeros(len(covariates.values), np.uint64)
    for j, (values, n_levels) in enumerate(zip(covariates.values, covariates.n_levels, strict=True)):
        label = _labels(values[rows], n_levels, outcome)
        if label.min() < label.max():
            salts[j] = (label * outcome).sum()
            hashes += mixed(label + salts[j])
    return hashes, salts


def _settle_ties(order: Array, key: Array, values: Array, columns: Array, cluster: Array | None) -> None:
    """Where the hashes agree, sort in place by the exact values, and then by what else is in the cluster."""
    tied = _tied(key)
    if not len(tied):
        return
    rows, last_resort = order[tied], []
    if cluster is not None:
        last_resort = [cluster[rows], _sum_per_group(mixed(key), cluster[order])[tied]]
    order[tied] = rows[np.lexsort([*last_resort, *(values[j, rows] for j in columns), key[tied]])]


def _tied(ascending: Array) -> Array:
    """The positions of the values that occur more than once."""
    same = ascending[1:] == ascending[:-1]
    return np.flatnonzero(np.append(same, False) | np.append(False, same))


def _outcome_hashes(cohort: Cohort) -> Array:
    hashes = np.zeros(len(cohort), np.uint64) if cohort.weight is None else dense_rank(cohort.weight).astype(np.uint64)
    for outcomes in cohort.events.values():
        sets = outcomes.risk_sets
        exit_rank, entry_rank = (np.cumsum(np.bincount(at) > 0)[at] for at in (sets.exit, sets.enter))
        hashes = mixed(mixed(hashes) + ((entry_rank << 32) + 2 * exit_rank + (sets.status > 0)).astype(np.uint64))
        if outcomes.left is not None:
            hashes = mixed(hashes + merge_ties(outcomes.left)[1].astype(np.uint64))
    return hashes


def _labels(values: Array, n_levels: int, outcome: Array) -> Array:
    """A whole number per row: a number's step, or the sum of the outcomes' hashes in a level. 0 is missing."""
    is_known = ~np.isnan(values)
    if n_levels:
        return _sum_per_group(outcome, np.where(is_known, values, n_levels).astype(np.intp)) * is_known
    lowest, highest = np.fmin.reduce(values) / 2, np.fmax.reduce(values) / 2
    if not lowest < highest:
        return is_known.astype(np.uint64)
    steps = (values / 2 - lowest) / (highest - lowest) * _N_STEPS + (1 + _STEP_OFFSET)
    return np.fmax(steps, 0).astype(np.int64).view(np.uint64)


def _sum_per_group(hashes: Array, group: Array) -> Array:
    """Per row, its group's sum. Whole numbers wrap around, so the sum is exact in any order."""
    sums = np.zeros(group.max() + 1, np.uint64)
    np.add.at(sums, group, hashes)
    return sums[group]


def mixed(values: Array) -> Array:
    """Scrambled one to one, with the multipliers of SplitMix64."""
    values = values * np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(31)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(29)
    return values
