"""The members that are forests: one for all events together, and one for each event."""

import math
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._members.inputs import Inputs, row_blocks
from ptmess._members.protocol import Candidate, Dimensions
from ptmess._members.sampling import Sampling
from ptmess._members.training import Training
from ptmess._stored import Stored, require
from ptmess._trees.forest import STRENGTHS, Forest, grow_forest
from ptmess._trees.random_numbers import draw_seeds


@dataclass(frozen=True)
class JointForest:
    """Its splits serve all events at once. Its variants are its strengths of smoothing."""

    forest: Forest
    held_out_by = "out of bag"

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        forest, scores = _grow(training, training.counts, training.n_trees)
        return Candidate(scores, lambda weights: cls(forest.mixed(weights)))

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        return self.forest.predict(inputs.codes, rows, held_out.unit if held_out else None)

    def store(self) -> Stored:
        return {"forest": self.forest.store()}

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "JointForest":
        return cls(Forest.restore(stored["forest"], dimensions.n_codes, dimensions.n_events))


@dataclass(frozen=True)
class EventForests:
    """A forest per event, each with half the trees of the joint one."""

    forests: tuple[Forest, ...]
    held_out_by = "out of bag"

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        n_trees = math.ceil(training.n_trees / 2)
        forests, scores = zip(*(_grow(training, counts[None], n_trees) for counts in training.counts), strict=True)

        def weighted(weights: Array) -> EventForests:
            return cls(tuple(forest.mixed(own[None]) for forest, own in zip(forests, weights, strict=True)))

        return Candidate(np.concatenate(scores), weighted)

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        unit = held_out.unit if held_out else None
        return np.hstack([forest.predict(inputs.codes, rows, unit) for forest in self.forests])

    def store(self) -> Stored:
        return {"forests": [forest.store() for forest in self.forests]}

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "EventForests":
        require(len(stored["forests"]) == dimensions.n_events, "forests")
        return cls(tuple(Forest.restore(forest, dimensions.n_codes, 1) for forest in stored["forests"]))


def _grow(training: Training, counts: Array, n_trees: int) -> tuple[Forest, Array]:
    """A forest, and its out-of-bag predictions (targets, strengths, rows)."""
    codes, unit, workers = training.binned.codes, training.sampling.unit, training.workers
    forest = grow_forest(training.matrix, counts, unit, draw_seeds(training.rng, n_trees), workers)

    def out_of_bag(rows: Array) -> Array:
        return forest.predict(codes, rows, unit).T.astype(np.float32)

    scores = np.hstack(workers.map(out_of_bag, row_blocks(len(unit), workers), "Out of bag"))
    return forest, scores.reshape(len(counts), len(STRENGTHS), -1)
