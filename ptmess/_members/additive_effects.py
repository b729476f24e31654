"""The members that come from the additive model: an event's own effects, and those of the other events."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._members.additive import Additive
from ptmess._members.inputs import Inputs
from ptmess._members.protocol import Candidate, Dimensions
from ptmess._members.sampling import Sampling
from ptmess._members.training import Training
from ptmess._stored import Stored


@dataclass(frozen=True)
class OwnEffects:
    """There is a model for each fold left out. New rows get `overall`."""

    models: tuple[Additive, ...]
    overall: Additive
    held_out_by = "cross-fitted"

    @staticmethod
    def sources(n_events: int) -> Array:
        """For each event and variant, the event whose effects it uses."""
        return np.arange(n_events)[:, None]

    @classmethod
    def fit(cls, training: Training) -> Candidate:
        models, scores = training.additive
        n_events = len(scores)
        sources = cls.sources(n_events)

        def weighted(weights: Array) -> OwnEffects:
            mixing = np.zeros((n_events, n_events))
            mixing[sources, np.arange(n_events)[:, None]] = weights
            mixed = tuple(replace(model, effects=model.effects @ mixing) for model in models)
            # Effects add up, so the mean of the folds' predictions is the prediction of their mean effects.
            return cls(mixed, replace(mixed[0], effects=np.mean([model.effects for model in mixed], axis=0)))

        return Candidate(scores[sources], weighted)

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        if held_out is None:
            return self.overall.predict(inputs.codes, rows)
        n_events = self.overall.effects.shape[1]
        return held_out.cross_fitted(rows, n_events, lambda model, own: self.models[model].predict(inputs.codes, own))

    def store(self) -> Stored:
        return self.overall.store()

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "OwnEffects":
        return cls((), Additive.restore(stored, dimensions.n_codes, dimensions.n_events))


class OtherEventsEffects(OwnEffects):
    """Each other event's additive score is a variant."""

    @staticmethod
    def sources(n_events: int) -> Array:
        return np.array([np.delete(np.arange(n_events), event) for event in range(n_events)])
