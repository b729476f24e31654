"""The member that boosts shallow trees, for each event."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.cox.likelihood import relative_risk
from ptmess._learners.members.additive_effects import AdditiveEffects
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._learners.trees.boosting import boost
from ptmess._learners.trees.counts import make_counts
from ptmess._learners.trees.nodes import Trees, join
from ptmess._stored import Stored, require

# With this many cases the additive model is precise, and trees are spent only on what it misses.
_MANY_CASES = 2000


@dataclass(frozen=True)
class Boosted:
    """trees[event][fold] never saw that fold. New rows get the mean over the folds. The trees add to `start`."""

    trees: tuple[tuple[Trees, ...], ...]
    start: AdditiveEffects | None
    held_out_by = "cross-fitted"

    @classmethod
    def fit(cls, training: Training) -> Self:
        has_start = np.array([np.count_nonzero(x.status) >= _MANY_CASES for x in training.outcomes])
        trees = tuple(tuple(_boost_event(training, event, has_start[event])) for event in range(len(has_start)))
        return cls(trees, AdditiveEffects.fit(training).weighted(has_start[:, None]) if has_start.any() else None)

    def weighted(self, weights: Array) -> Self:
        pairs = zip(self.trees, weights[:, 0], strict=True)
        trees = tuple(tuple(x.scaled(weight) for x in per_fold) for per_fold, weight in pairs)
        return replace(self, trees=trees, start=self.start and self.start.weighted(weights))

    def _without(self, fold: int, codes: Array, rows: Array) -> Array:
        return np.hstack([per_fold[fold].total(codes, rows).values for per_fold in self.trees])

    def predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        if held_out:
            scores = held_out.cross_fitted(rows, len(self.trees), lambda k, own: self._without(k, codes, own))
        else:
            scores = np.hstack([trees.total(codes, rows).values for trees in self._all_folds])
            scores /= len(self.trees[0])
        return scores if self.start is None else scores + self.start.predict(codes, rows, held_out)

    @cached_property
    def _all_folds(self) -> list[Trees]:
        return [join(list(per_fold)) for per_fold in self.trees]

    def store(self) -> Stored:
        trees = [[x.store() for x in per_fold] for per_fold in self.trees]
        return {"trees": trees, "start": self.start and self.start.store()}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_events: int) -> Self:
        per_event = stored["trees"]
        require(len(per_event) == n_events, "boosted trees")
        require(all(0 < len(per_fold) == len(per_event[0]) for per_fold in per_event), "boosted trees")
        trees = tuple(tuple(Trees.restore(x, n_codes, 1) for x in per_fold) for per_fold in per_event)
        # The folds are joined for prediction, so each one's ranks must be valid under the first one's layout.
        require(all(np.array_equal(x.rank_start, own[0].rank_start) for own in trees for x in own), "boosted trees")
        return cls(trees, stored["start"] and AdditiveEffects.restore(stored["start"], n_codes, n_events))


def _boost_event(training: Training, event: int, has_start: bool) -> list[Trees]:
    sampling, counts = training.sampling, training.counts[event]

    def start(model: int) -> Array:
        if not has_start:
            return counts
        additive = training.additive[model]
        own = replace(additive, effects=additive.effects[:, event, None].copy())
        log_risk = own.predict(training.binned.codes)[:, 0]
        return make_counts(counts["observed"], counts["expected"] * relative_risk(log_risk))

    # Small data have time for smaller steps too.
    patience, trees = min(len(sampling.repeats), 2), list[Trees]()
    for fold in sampling.repeats:
        starts = training.workers.map(start, range(len(trees), len(trees) + sampling.n_folds))
        trees += boost(training.matrix, starts, sampling.unit, fold, training.rng, training.workers, patience)
    return trees
