"""Harrell's and Uno's C with each subject's influence, in O(n log n)."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, dense_rank, dot
from ptmess._compile import compiled
from ptmess._inference.estimate import Estimate
from ptmess._process.outcomes import Outcomes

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


class Pairs:
    """The comparable pairs of an outcome, sorted once to serve many risk scores.

    A case is compared with everyone still at risk after it, or censored at its time.
    """

    def __init__(self, outcomes: Outcomes, *, uno: bool = False, horizon: float = np.inf) -> None:
        self.outcomes = outcomes
        sets = outcomes.risk_sets
        time_weight = (sets.times <= horizon).astype(float)
        if uno and sets.status.sum() > 1:
            # G(t-) = at risk / (n S(t-)), when events leave the censoring risk set first.
            time_weight *= (sets.weight.sum() * sets.mass_per_weight) ** 2
        exit_key = 2 * sets.exit + (sets.status == 0)
        self.order = np.argsort(exit_key)
        self.exit_key, self.weight = exit_key[self.order], sets.weight[self.order]
        self.cases = np.flatnonzero(sets.status[self.order])
        self.case_key = self.exit_key[self.cases]
        self.time_weight = time_weight[self.case_key // 2]
        self.case_weight = self.weight[self.cases] * self.time_weight
        # Each subject counts from its exit backwards; a delayed one is taken off again from its entry backwards.
        self.passes: list[tuple[float, Array | slice, Array]] = [(1.0, slice(None), self.exit_key)]
        if sets.delayed:
            entry_key = 2 * sets.enter[self.order] + 1
            by_entry = np.argsort(entry_key)
            self.passes.append((-1.0, by_entry, entry_key[by_entry]))

    def concordance(self, risk: Array) -> Concordance:
        rank = dense_rank(risk[self.order])
        case_rank = rank[self.cases]
        as_case, as_control = np.zeros((3, len(self.cases))), np.zeros((3, len(rank)))
        for sign, rows, key in self.passes:
            later = [x[::-1].copy() for x in (-key, rank[rows], self.weight[rows], -self.case_key, case_rank)]
            as_case += sign * _weight_by_rank(*later)[:, ::-1]
            earlier = _weight_by_rank(self.case_key, case_rank, self.case_weight, key, np.ascontiguousarray(rank[rows]))
            as_control[:, rows] += sign * earlier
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
        cases, key = self.cases[shared], self.case_key[shared]
        weight = self.weight[cases] * np.sqrt(self.time_weight[shared])

        def pairs_within(group: Array) -> float:
            return float(np.sum(np.bincount(group, weight) ** 2) - np.sum(weight**2)) / 2

        both = pairs_within(dense_rank(key * len(cases) + dense_rank(risk[self.order[cases]])))
        return pairs_within(key) - both, both


@compiled
def _weight_by_rank(key: Array, rank: Array, weight: Array, query_key: Array, query_rank: Array) -> Array:
    """For each query, the weight of the items with a smaller key whose rank is lower, equal and higher.

    Both keys ascend. The running weights per rank are held in a Fenwick tree.
    """
    size = max(len(key), len(query_key)) + 1
    tree, at_rank = np.zeros(size), np.zeros(size)
    sums = np.empty((3, len(query_key)))
    total, item = 0.0, 0
    for query in range(len(query_key)):
        while item < len(key) and key[item] < query_key[query]:
            total += weight[item]
            at_rank[rank[item]] += weight[item]
            node = rank[item] + 1
            while node < size:
                tree[node] += weight[item]
                node += node & -node
            item += 1
        lower, node = 0.0, query_rank[query]
        while node > 0:
            lower += tree[node]
            node &= node - 1
        equal = at_rank[query_rank[query]]
        sums[0, query], sums[1, query], sums[2, query] = lower, equal, total - lower - equal
    return sums
