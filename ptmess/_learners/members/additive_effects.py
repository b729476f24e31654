"""The member that is an additive model of each event."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.members.additive import Additive
from ptmess._learners.members.inputs import Inputs
from ptmess._learners.protocol import Candidate, Dimensions
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._stored import Stored


@dataclass(frozen=True)
class AdditiveEffects:
    """There is a model for each fold left out. New rows get `overall`."""

    models: tuple[Additive, ...]
    overall: Additive
    held_out_by = "cross-fitted"

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        return Candidate(training.additive.scores[:, None], partial(cls.weighted, training))

    @classmethod
    def weighted(cls, training: Training, weights: Array) -> "AdditiveEffects":
        models = tuple(replace(model, effects=model.effects * weights[:, 0]) for model in training.additive.models)
        # Effects add up, so the mean of the folds' predictions is the prediction of their mean effects.
        return cls(models, replace(models[0], effects=np.mean([model.effects for model in models], axis=0)))

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        if held_out is None:
            return self.overall.predict(inputs.codes, rows)
        n_events = self.overall.effects.shape[1]
        return held_out.cross_fitted(rows, n_events, lambda model, own: self.models[model].predict(inputs.codes, own))

    def store(self) -> Stored:
        return self.overall.store()

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "AdditiveEffects":
        return cls((), Additive.restore(stored, dimensions.n_codes, dimensions.n_events))
