"""Harrell's and Uno's C with each subject's influence, in O(n log n)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, dense_rank, dot
from ptmess._compile import compiled_in_place
from ptmess._inference.estimate import Estimate
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import merge_ties

# About how many degrees of freedom a tuned model spends on noise.
_NOISE_DEGREES = 20


@dataclass(frozen=True, kw_only=True)
class Concordance(Estimate):
    """With the weights of the pairs of each kind."""

    concordant: float = 0.0
    discordant: float = 0.0
    tied_risk: float = 0.0


def widening(signal: float, std_error: float) -> float:
    """How much wider than R's an interval must be, if the scores are out-of-sample ones of the training rows.

    R's standard error takes the scores as fixed, but each row also helped to score the others. That doubles the
    variance where a model has learned only noise, and matters less as the signal outgrows the noise.
    """
    z = max(signal, 0) / std_error if std_error > 0 else 0
    return float(np.sqrt(1 + _NOISE_DEGREES / (_NOISE_DEGREES + z**2)))


class _Pass(NamedTuple):
    """Adds, or takes off, each pair of these in which the case has the smaller key. Both keys ascend."""

    sign: float
    cases: Array | slice
    case_key: Array
    controls: Array | slice
    control_key: Array


class Pairs:
    """The comparable pairs of an outcome, sorted once to serve many risk scores.

    A case is compared with everyone still at risk after it, or censored at its time. One that is known only to lie in
    an interval is compared with those known to outlast it, if they had entered by its middle. To ask for entry by
    either end would make the time of entry look like a risk.
    """

    def __init__(self, outcomes: Outcomes, *, uno: bool = False, horizon: float = np.inf) -> None:
        self.outcomes = outcomes
        times, enter, left, right = _positions(outcomes)
        time_weight = (times <= horizon).astype(float)
        if uno and outcomes.status.sum() > 1:
            # G(t-) = at risk / (n S(t-)), when events leave the censoring risk set first.
            time_weight *= (outcomes.mass.sum() * outcomes.risk_sets.mass_per_weight) ** 2
        is_exact = (outcomes.status > 0) & (left == right)
        exit_key = 2 * left + ~is_exact
        self.order = np.argsort(exit_key)
        self.weight = outcomes.mass[self.order]
        enter, left, right = enter[self.order], left[self.order], right[self.order]
        cases = np.flatnonzero(outcomes.status[self.order])
        self.cases = cases[np.argsort(right[cases], kind="stable")]
        self.case_key, self.is_exact = 2 * right[self.cases], is_exact[self.order[self.cases]]
        self.time_weight = time_weight[right[self.cases]]
        self.case_weight = self.weight[self.cases] * self.time_weight
        exit_key, everyone = exit_key[self.order], slice(None)
        self.passes = [_Pass(1.0, everyone, self.case_key, everyone, exit_key)]
        if enter.any() and self.is_exact.all():
            # Each subject counts from its exit backwards; a delayed one is taken off again from its entry backwards.
            by_entry = np.argsort(enter)
            self.passes.append(_Pass(-1.0, everyone, self.case_key, by_entry, 2 * enter[by_entry] + 1))
        elif enter.any():
            middle = np.searchsorted(times, (times[left] + times[right])[self.cases] / 2)
            self.passes = list(_entered_before(middle, self.case_key, enter, exit_key))

    def concordance(self, risk: Array) -> Concordance:
        rank = dense_rank(risk[self.order])
        as_case, as_control = np.zeros((3, len(self.cases))), np.zeros((3, len(rank)))
        for sign, cases, case_key, controls, key in self.passes:
            case_rank, control_rank = rank[self.cases[cases]], rank[controls]
            later = [x[::-1].copy() for x in (-key, control_rank, self.weight[controls], -case_key, case_rank)]
            as_case[:, cases] += sign * _weight_by_rank(len(rank), *later)[:, ::-1]
            earlier = _weight_by_rank(len(rank), case_key, case_rank, self.case_weight[cases], key, control_rank)
            as_control[:, controls] += sign * earlier
        concordant, tied, discordant = (dot(part, self.case_weight) for part in as_case)
        total = concordant + tied + discordant
        if total <= 1e-9:
            return Concordance(np.nan, self.outcomes.per_unit(np.full(len(rank), np.nan)))
        estimate = (concordant + tied / 2) / total
        credit = np.array([1, 0.5, 0]) - estimate
        gain = np.einsum("k,ki", credit[::-1], as_control) * self.weight
        gain[self.cases] += np.einsum("k,ki", credit, as_case) * self.case_weight
        influence = np.empty(len(rank))
        influence[self.order] = gain / total
        per_unit = self.outcomes.per_unit(influence)
        return Concordance(estimate, per_unit, concordant=concordant, discordant=discordant, tied_risk=tied)

    def tied_times(self, risk: Array) -> tuple[float, float]:
        """The weight of the pairs of events at one time: with different risks, and with equal risks."""
        shared = np.flatnonzero(np.bincount(self.case_key, minlength=1)[self.case_key] > 1)
        shared = shared[self.is_exact[shared]]
        cases, key = self.cases[shared], self.case_key[shared]
        weight = self.weight[cases] * np.sqrt(self.time_weight[shared])

        def pairs_within(group: Array) -> float:
            return float(np.sum(np.bincount(group, weight) ** 2) - np.sum(weight**2)) / 2

        both = pairs_within(dense_rank(key * len(cases) + dense_rank(risk[self.order[cases]])))
        return pairs_within(key) - both, both


def _positions(outcomes: Outcomes) -> tuple[Array, Array, Array, Array]:
    """The distinct times, and each subject's entry, left end and right end among them; 0 for a missing outcome."""
    if outcomes.left is None:
        sets = outcomes.risk_sets
        return sets.times, sets.enter, sets.exit, sets.exit
    entry = np.full(len(outcomes.time), -np.inf) if outcomes.entry is None else outcomes.entry
    ends = np.where(outcomes.known, [entry, outcomes.left, outcomes.time], np.nan)
    times, positions = merge_ties(ends.ravel())
    enter, left, right = positions.reshape(ends.shape)
    return times, enter, left, right


def _entered_before(middle: Array, case_key: Array, enter: Array, exit_key: Array) -> Iterator[_Pass]:
    """The pairs in order whose control entered before the `middle` of the case's interval.

    Of two numbers, the smaller has a 0 at the highest bit where they differ, so each bit settles some of the pairs.
    That takes a further factor of log n.
    """
    entries, enter = np.unique(enter, return_inverse=True)
    middle = np.searchsorted(entries, middle)
    n_keys = max(case_key.max(), exit_key.max()) + 1
    for bit in range(len(entries).bit_length()):
        cases, controls = np.flatnonzero(middle >> bit & 1), np.flatnonzero(~enter >> bit & 1)
        case_block, block = middle >> (bit + 1), enter >> (bit + 1)
        cases = cases[np.argsort(case_block[cases], kind="stable")]
        controls = controls[np.argsort(block[controls], kind="stable")]
        # The pairs within a block of equal higher bits: those in order by block and key, less those by block alone.
        yield _Pass(
            1.0, cases, (n_keys * case_block + case_key)[cases], controls, (n_keys * block + exit_key)[controls]
        )
        yield _Pass(-1.0, cases, case_block[cases], controls, block[controls])


def _weight_by_rank(n_ranks: int, key: Array, rank: Array, weight: Array, query_key: Array, query_rank: Array) -> Array:
    """For each query, the weight of the items with a smaller key whose rank is lower, equal and higher.

    Both keys ascend. The running weights per rank are held in a Fenwick tree.
    """
    tree, at_rank = np.zeros((2, n_ranks + 1))
    sums = np.empty((3, len(query_key)))
    _sum_by_rank(key, rank, weight, query_key, query_rank, tree, at_rank, sums)
    return sums


@compiled_in_place
def _sum_by_rank(
    key: Array,
    rank: Array,
    weight: Array,
    query_key: Array,
    query_rank: Array,
    tree: Array,
    at_rank: Array,
    sums: Array,
) -> None:
    total, item = 0.0, 0
    for query in range(len(query_key)):
        while item < len(key) and key[item] < query_key[query]:
            total += weight[item]
            at_rank[rank[item]] += weight[item]
            node = rank[item] + 1
            while node < len(tree):
                tree[node] += weight[item]
                node += node & -node
            item += 1
        lower, node = 0.0, query_rank[query]
        while node > 0:
            lower += tree[node]
            node &= node - 1
        equal = at_rank[query_rank[query]]
        sums[0, query], sums[1, query], sums[2, query] = lower, equal, total - lower - equal
