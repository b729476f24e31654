"""The member that is a forest, for all events together."""

from dataclasses import dataclass, replace
from typing import Self

from ptmess._arrays import Array
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._learners.trees.forest import Forest, grow_forest
from ptmess._learners.trees.random_numbers import draw_seeds
from ptmess._stored import Stored


@dataclass(frozen=True)
class JointForest:
    """Its splits serve all events at once. Its variants are its strengths of smoothing."""

    forest: Forest
    held_out_by = "out of bag"

    @classmethod
    def fit(cls, training: Training) -> Self:
        seeds = draw_seeds(training.rng, training.n_trees * len(training.sampling.repeats))
        return cls(grow_forest(training.matrix, training.counts, training.sampling.unit, seeds, training.workers))

    def weighted(self, weights: Array) -> Self:
        return replace(self, forest=self.forest.mixed(weights))

    def predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        return self.forest.predict(codes, rows, held_out.unit if held_out else None)

    def store(self) -> Stored:
        return {"forest": self.forest.store()}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_events: int) -> Self:
        return cls(Forest.restore(stored["forest"], n_codes, n_events))
