"""The member that boosts shallow trees, for each event."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._members.inputs import Inputs
from ptmess._members.protocol import Candidate, Dimensions
from ptmess._members.sampling import Sampling
from ptmess._members.training import Training
from ptmess._stored import Stored, require
from ptmess._trees.boosting import boost
from ptmess._trees.nodes import Trees


@dataclass(frozen=True)
class Boosted:
    """trees[event][fold] never saw that fold. New rows get the mean over the folds."""

    trees: tuple[tuple[Trees, ...], ...]
    held_out_by = "cross-fitted"

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        sampling, workers = training.sampling, training.workers

        def for_event(counts: Array) -> tuple[Trees, ...]:
            runs = (boost(training.matrix, counts, sampling.unit, x, training.rng, workers) for x in sampling.repeats)
            return tuple(trees for run in runs for trees in run)

        unweighted = cls(tuple(map(for_event, training.counts)))
        return Candidate(training.held_out_scores(unweighted), unweighted._scaled)

    def _scaled(self, weights: Array) -> "Boosted":
        per_event = zip(self.trees, weights[:, 0], strict=True)
        return Boosted(tuple(tuple(trees.scaled(weight) for trees in per_fold) for per_fold, weight in per_event))

    def _without(self, fold: int, codes: Array, rows: Array) -> Array:
        return np.hstack([per_fold[fold].total(codes, rows).values for per_fold in self.trees])

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        if held_out:
            return held_out.cross_fitted(
                rows, len(self.trees), lambda fold, own: self._without(fold, inputs.codes, own)
            )
        return np.mean([self._without(fold, inputs.codes, rows) for fold in range(len(self.trees[0]))], axis=0)

    def store(self) -> Stored:
        return {"trees": [[trees.store() for trees in per_fold] for per_fold in self.trees]}

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "Boosted":
        per_event = stored["trees"]
        require(len(per_event) == dimensions.n_events, "boosted trees")
        require(all(0 < len(per_fold) == len(per_event[0]) for per_fold in per_event), "boosted trees")
        return cls(tuple(tuple(Trees.restore(x, dimensions.n_codes, 1) for x in per_fold) for per_fold in per_event))
