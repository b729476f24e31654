"""The member that is a forest, for all events together."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.members.inputs import Inputs, row_blocks
from ptmess._learners.protocol import Candidate, Dimensions
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._learners.trees.forest import STRENGTHS, Forest, grow_forest
from ptmess._learners.trees.random_numbers import draw_seeds
from ptmess._stored import Stored


@dataclass(frozen=True)
class JointForest:
    """Its splits serve all events at once. Its variants are its strengths of smoothing."""

    forest: Forest
    held_out_by = "out of bag"

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        forest, scores = _grow(training)
        return Candidate(scores, lambda weights: cls(forest.mixed(weights)))

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        return self.forest.predict(inputs.codes, rows, held_out.unit if held_out else None)

    def store(self) -> Stored:
        return {"forest": self.forest.store()}

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "JointForest":
        return cls(Forest.restore(stored["forest"], dimensions.n_codes, dimensions.n_events))


def _grow(training: Training) -> tuple[Forest, Array]:
    """A forest, and its out-of-bag predictions (targets, strengths, rows)."""
    codes, unit, workers = training.binned.codes, training.sampling.unit, training.workers
    counts, n_trees = training.counts, training.n_trees * len(training.sampling.repeats)
    forest = grow_forest(training.matrix, counts, unit, draw_seeds(training.rng, n_trees), workers)

    def out_of_bag(rows: Array) -> Array:
        return forest.predict(codes, rows, unit).T.astype(np.float32)

    scores = np.hstack(workers.map(out_of_bag, row_blocks(len(unit), workers), "Out of bag"))
    return forest, scores.reshape(len(counts), len(STRENGTHS), -1)
