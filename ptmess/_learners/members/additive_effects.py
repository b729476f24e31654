"""The members that give each bin an effect: the additive model, and the linear one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ptmess._arrays import Array
from ptmess._learners.members.additive import Additive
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
    def fit(cls, training: Training) -> Self:
        models = training.additive
        # Effects add up, so the mean of the folds' predictions is the prediction of their mean effects.
        return cls(tuple(models), replace(models[0], effects=np.mean([model.effects for model in models], axis=0)))

    def weighted(self, weights: Array) -> Self:
        overall, *models = (replace(x, effects=x.effects * weights[:, 0]) for x in (self.overall, *self.models))
        return replace(self, models=tuple(models), overall=overall)

    def predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        if held_out is None:
            return self.overall.predict(codes, rows)
        n_events = self.overall.effects.shape[1]
        return held_out.cross_fitted(rows, n_events, lambda model, own: self.models[model].predict(codes, own))

    def store(self) -> Stored:
        return self.overall.store()

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_events: int) -> Self:
        return cls((), Additive.restore(stored, n_codes, n_events))


class Linear(AdditiveEffects):
    """A linear Cox model with a ridge penalty. Unlike the other members, it weighs all cases alike."""

    @classmethod
    def fit(cls, training: Training) -> Self:
        coefficients = np.stack([np.vstack(ridge) for ridge in training.ridges], axis=2)
        overall, *models = map(training.columns.as_additive, coefficients)
        return cls(tuple(models), overall)
