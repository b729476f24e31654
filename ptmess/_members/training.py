"""Training the built-in learners."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._estimates.cox import calibrated
from ptmess._estimates.encoding import observed_and_expected
from ptmess._history.outcomes import Events
from ptmess._members.additive import Terms, cross_fit_additive, fit_additive, make_terms
from ptmess._members.binning import Binned
from ptmess._members.blend import blend
from ptmess._members.hybrid import Hybrid, row_blocks
from ptmess._members.sampling import Sampling
from ptmess._trees.boosting import boost
from ptmess._trees.forest import STRENGTHS, Forest, grow_forest
from ptmess._trees.nodes import Trees
from ptmess._trees.table import Table, make_table
from ptmess._workers import Workers

# The weights that the blend is pulled toward, in the order of MEMBERS.
_PRIOR = (0.25, 0.15, 0.4, 0.2, 0.05)
_PILOT_SPREAD = 1.5


@dataclass(frozen=True)
class Trainer:
    """The training data, and what the members share."""

    binned: Binned
    events: Events
    encoding: str
    sampling: Sampling
    rng: np.random.Generator
    workers: Workers

    @cached_property
    def terms(self) -> Terms:
        return make_terms(self.binned)

    @cached_property
    def table(self) -> Table:
        return make_table(self.binned.codes, self.binned.binning.n_codes, self.binned.is_factor, self.binned.columns)

    @cached_property
    def amounts(self) -> Array:
        """Observed and expected, float32 (events, rows, 2).

        As the frail fail first, the marginal hazard falls behind everyone's own, and a covariate that only shortens
        follow-up would seem to protect. So expected takes its baseline hazard from a pilot model.
        """
        outcomes = list(self.events.values())
        marginal = np.array([np.column_stack(observed_and_expected(x, self.encoding)) for x in outcomes], np.float32)
        pilot = fit_additive(self.terms, self.binned.codes, marginal, True, self.workers).predict(self.binned.codes).T

        def refined(k: int) -> Array:
            log_risk = calibrated(outcomes[k].risk_sets, outcomes[k].status, pilot[k])
            # The baseline under a very strong pilot spans so many orders of magnitude that a few rows hold all of it.
            log_risk = np.clip(log_risk / max(log_risk.std() / _PILOT_SPREAD, 1), -3 * _PILOT_SPREAD, 3 * _PILOT_SPREAD)
            return np.column_stack(observed_and_expected(outcomes[k], self.encoding, log_risk))

        return np.array(self.workers.map(refined, range(len(outcomes))), np.float32)

    def fit(self, method: str, n_trees: int) -> tuple[Hybrid, Array]:
        """The learner, and its out-of-sample scores of shape (events, rows)."""
        if not len(self.binned.columns):
            scores = np.zeros((len(self.events), len(self.sampling.unit)))
            return Hybrid(self.binned.binning, scores[:, :0], np.zeros(len(scores))), scores
        return self._fit_hybrid(n_trees) if method == "hybrid" else self._fit_forest(n_trees)

    def _fit_forest(self, n_trees: int) -> tuple[Hybrid, Array]:
        joint, out_of_bag = self._forest(self.amounts, n_trees)
        weights, offset, scores = self._blend([[member] for member in out_of_bag], (1.0,))
        return Hybrid(self.binned.binning, np.empty((len(scores), 0)), offset, joint.mixed(weights[0])), scores

    def _fit_hybrid(self, n_trees: int) -> tuple[Hybrid, Array]:
        events = range(len(self.events))
        joint, joint_scores = self._forest(self.amounts, n_trees)
        own = [self._forest(self.amounts[k : k + 1], -(-n_trees // 2)) for k in events]
        additive, additive_scores = cross_fit_additive(
            self.terms, self.binned.codes, self.amounts, self.sampling.fold, self.workers
        )
        boosted = [self._boosted(amounts) for amounts in self.amounts]
        members = [
            [joint_scores[k], own[k][1][0], additive_scores[k : k + 1], boosted[k][1], np.delete(additive_scores, k, 0)]
            for k in events
        ]
        weights, offset, scores = self._blend(members, _PRIOR)
        of_joint, of_own, of_additive, of_boosted, of_others = weights
        mixing = np.column_stack([np.insert(of_others[k], k, of_additive[k]) for k in events])
        totals = np.column_stack([member.sum(axis=1) for member in weights])
        hybrid = Hybrid(
            self.binned.binning,
            divide(totals, totals.sum(axis=1, keepdims=True)),
            offset,
            joint.mixed(of_joint),
            tuple(own[k][0].mixed(of_own[k : k + 1]) for k in events),
            tuple(replace(model, effects=model.effects @ mixing) for model in additive),
            tuple(tuple(trees.scaled(of_boosted[k, 0]) for trees in boosted[k][0]) for k in events),
        )
        return hybrid, scores

    def _forest(self, amounts: Array, n_trees: int) -> tuple[Forest, Array]:
        """A forest, and its out-of-bag predictions (targets, strengths, rows)."""
        codes, unit = self.binned.codes, self.sampling.unit
        forest = grow_forest(self.table, amounts, unit, self.rng.integers(2**62, size=n_trees), self.workers)
        parts = self.workers.map(
            lambda rows: forest.predict(codes, rows, unit).T.astype(np.float32),
            row_blocks(len(unit), self.workers),
            "Out of bag",
        )
        return forest, np.hstack(parts).reshape(len(amounts), len(STRENGTHS), -1)

    def _boosted(self, amounts: Array) -> tuple[list[Trees], Array]:
        """Trees for each fold, and their cross-fitted predictions (1, rows)."""
        fold = self.sampling.fold
        per_fold = boost(self.table, amounts, self.sampling.unit, fold, self.rng, self.workers)
        scores = np.empty((1, len(fold)))

        def predict(k: int) -> None:
            for block in row_blocks(len(fold), Workers()):
                rows = block[fold[block] == k]
                scores[:, rows] = per_fold[k].total(self.binned.codes, rows)[0].T

        self.workers.map(predict, range(len(per_fold)))
        return per_fold, scores

    def _blend(self, members: list[list[Array]], prior: tuple[float, ...]) -> tuple[list[Array], Array, Array]:
        """Each member's weights (events, variants), each event's offset, and the cross-fitted blends.

        members[event][member] is (variants, rows). A forest's variants are its strengths of smoothing, so the
        blend tunes the smoothing too.
        """
        sizes = [len(member) for member in members[0]]
        spread = np.repeat(divide(np.array(prior), np.array(sizes)), sizes)

        masses = [outcomes.mass for outcomes in self.events.values()]

        def for_event(k: int) -> tuple[Array, float, Array]:
            variants = np.vstack(members[k], dtype=float)
            means = divide(np.einsum("mi,i", variants, masses[k]), masses[k].sum())
            variants -= means[:, None]
            weights, scores = blend(variants, spread, self.amounts[k], self.sampling.fold)
            return weights, -float(weights @ means), scores

        weights, offset, scores = zip(*self.workers.map(for_event, range(len(members)), "Blending"), strict=True)
        return list(np.split(np.array(weights), np.cumsum(sizes)[:-1], axis=1)), np.array(offset), np.array(scores)
