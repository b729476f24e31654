"""Telling which rows of a cohort a model has learned from, by what they hold."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._learners.row_order import mixed
from ptmess._process.cohort import Cohort

NEW = -1
# So many covariates tell rows apart as well as all do.
_MOST_COVARIATES = 64
# A tree finds neighbours fast in this many dimensions. Rounding moves a value by less than this share of its spread.
_MOST_DIMENSIONS, _ROUNDING, _FAR = 8, 0.006, 1e12
# The chance that an independent cohort is taken to share rows.
_LEVEL = 1e-6
# A count that four rows share says next to nothing of any one, and still shows an overlap of a hundred.
_ROWS_PER_COUNT, _MOST_COUNTS = 4, 4096


class Keys(NamedTuple):
    """Per row, a hash of the covariates; and per event, one of those with its outcome.

    `points` has, per event, the outcome and a few covariates as they are, a value per row in each.
    """

    covariates: Array
    with_outcome: dict[str, Array]
    points: dict[str, list[Array]]


def row_keys(covariates: Covariates, cohort: Cohort) -> Keys:
    keys = np.zeros(len(cohort), np.uint64)
    for values in covariates.values[:: len(covariates.values) // _MOST_COVARIATES + 1]:
        keys = _with(keys, values)
    few = covariates.values[:: len(covariates.values) // _MOST_DIMENSIONS + 1].copy()
    with_outcome = {event: _with(_with(keys, x.time), x.status) for event, x in cohort.follow_up.items()}
    return Keys(keys, with_outcome, {event: [x.time, x.status, *few] for event, x in cohort.follow_up.items()})


def _with(keys: Array, values: Array) -> Array:
    """In single precision, which a round trip through a file of text leaves as it is."""
    with np.errstate(over="ignore"):
        single = np.where(np.isnan(values), np.inf, values + 0.0).astype(np.float32)
    return mixed(keys + single.view(np.uint32) + np.uint64(1))


def training_rows(trained: Keys, given: Keys) -> Array:
    """For each given row, the training row that it is, or NEW.

    Once the cohort is known to hold training rows, covariates alone find those whose follow-up was since changed.
    """
    rows = np.full(len(given.covariates), NEW)
    for event, keys in given.with_outcome.items():
        rows = _match_rest(rows, trained.with_outcome[event], keys)
    if (rows == NEW).any():
        event = next(iter(given.points))
        rows = _match_near(rows, trained.points[event], given.points[event])
    return rows if (rows == NEW).all() else _match_rest(rows, trained.covariates, given.covariates)


def _match_rest(rows: Array, trained: Array, given: Array) -> Array:
    """Equal keys count only where there are more than chance gives, as it does with few values of the covariates."""
    rest, free = np.flatnonzero(rows == NEW), np.setdiff1d(np.arange(len(trained)), rows)
    trained, given = trained[free], given[rest]
    lone, chance = _lone_keys(trained)
    n_shared = int(pd.Index(lone).isin(given).sum())
    is_same = np.array_equal(np.sort(trained), np.sort(given))
    if not (is_same or _is_beyond_chance(n_shared, chance * len(given))):
        return rows
    # Equal rows pair off in their order, and any copies beyond those go to the last.
    order = np.argsort(trained, kind="stable")
    first, end = (np.searchsorted(trained[order], given, side) for side in ("left", "right"))
    nth, found = pd.Series(given).groupby(given).cumcount().to_numpy(), first < end
    rows = rows.copy()
    rows[rest[found]] = free[order[np.minimum(first + nth, end - 1)[found]]]
    return rows


def _match_near(rows: Array, trained: list[Array], given: list[Array]) -> Array:
    """Rows that a file or a report has rounded, if more are near a training row than training rows are to another."""
    from scipy.spatial import KDTree

    rest, own = np.flatnonzero(rows == NEW), np.array(trained, float).T
    spread = pd.DataFrame(own).std().fillna(1).replace(0, 1).to_numpy()
    own, others = (
        np.nan_to_num(x / spread, nan=-_FAR, posinf=_FAR, neginf=-_FAR) for x in (own, np.array(given).T[rest])
    )
    # Repeated rows would make the tree's leaves large, and its search slow.
    distinct = np.flatnonzero(~pd.DataFrame(own).duplicated(keep=False))
    tree, options = KDTree(own[distinct], balanced_tree=False), {"p": np.inf, "distance_upper_bound": _ROUNDING}
    distance, nearest = tree.query(others, **options)
    if not (is_near := np.isfinite(distance)).any():
        return rows
    n_close = np.isfinite(tree.query(own[distinct], [2], **options)[0]).sum()
    chance = _high_estimate(n_close / 2 + (len(own) - len(distinct)) / 2) / len(own)
    if not _is_beyond_chance(len(np.unique(nearest[is_near])), chance * len(rest)):
        return rows
    rows = rows.copy()
    rows[rest[is_near]] = distinct[nearest[is_near]]
    return rows


def _is_beyond_chance(count: int, expected: float) -> bool:
    from scipy.special import pdtrc

    return count > 0 and pdtrc(count - 1, expected) < _LEVEL


def _high_estimate(n_pairs: float) -> float:
    """Of how many rows have an equal by chance, from the pairs that were seen."""
    return 2 * (n_pairs + 2 * np.sqrt(n_pairs) + 0.5)


def _lone_keys(keys: Array) -> tuple[Array, float]:
    """The keys that occur once, and a high estimate of the chance that a new row has one of them (Good-Turing)."""
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[counts == 1], _high_estimate(np.sum(counts == 2)) / max(len(keys), 1)


@dataclass(frozen=True)
class Sketch:
    """What a file keeps of a cohort's keys: per event, sums of random signs. No one row can be told from them.

    `chance` is, per event, that of an independent row having one of the keys.
    """

    sums: Array
    chance: Array

    @classmethod
    def of(cls, keys: Keys) -> "Sketch":
        size = int(np.clip(len(keys.covariates) // _ROWS_PER_COUNT, 1, _MOST_COUNTS))
        lone, chance = zip(*map(_lone_keys, keys.with_outcome.values()), strict=True)
        return cls(np.array([_signed_sums(x, size) for x in lone]), np.array(chance))

    def overlaps(self, event: int, keys: Array) -> bool:
        own, given = self.sums[event], _signed_sums(np.unique(keys), self.sums.shape[1])
        error = np.sqrt((own @ own) * (given @ given) / len(own))
        return bool(own @ given > self.chance[event] * len(keys) - NormalDist().inv_cdf(_LEVEL) * error)


def _signed_sums(keys: Array, size: int) -> Array:
    return np.bincount((keys % np.uint64(size)).astype(np.intp), 1 - 2.0 * (keys >> np.uint64(63)), size)
