"""The member that is a linear Cox model with a ridge penalty. Unlike the others, it weighs all events alike."""

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.members.additive_effects import AdditiveEffects
from ptmess._learners.protocol import Candidate
from ptmess._learners.training import Training


class Linear(AdditiveEffects):
    """A straight line is one kind of additive effect, and is stored and predicted as such."""

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        columns, ridges = training.columns, training.ridges
        overall = np.column_stack([ridge.overall for ridge in ridges])
        without = np.stack([ridge.without for ridge in ridges], axis=2)

        def weighted(weights: Array) -> Linear:
            per_fold = tuple(columns.as_additive(fold * weights[:, 0]) for fold in without)
            return cls(per_fold, columns.as_additive(overall * weights[:, 0]))

        return Candidate(training.held_out_scores(weighted(np.ones((len(ridges), 1)))), weighted)
