"""What turns a learner's scores into probabilities."""

from dataclasses import dataclass
from typing import Protocol

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.features import Features
from ptmess._hazards.multi_state import MultiState
from ptmess._hazards.system import System
from ptmess._hazards.transition_cox import LinearFeatures
from ptmess._process.origins import Origin
from ptmess._workers import Workers


class Probabilities(Protocol):
    """`Hazards`, or what stands for them in a model from an older file."""

    @property
    def last_step(self) -> float:
        """The time after which no curve moves."""

    @property
    def knots(self) -> Array:
        """The times between which all curves are linear."""

    @property
    def jumps(self) -> Array:
        """The knots at which a curve may jump."""

    def features(self, covariates: Covariates, risk: Array) -> Array:
        """Shape (features, rows), from the learner's scores (events, rows)."""

    def whole(self, request: str) -> System:
        """The system that holds all states. If there is none, the error names the `request`."""

    def predict(
        self, features: Array, kind: str, times: Array, workers: Workers, landmark: Origin | None = None
    ) -> Array:
        """Shape (rows, events or states, times); NaN where the data cannot tell."""


@dataclass(frozen=True)
class Hazards(MultiState):
    """Without covariates, `made_from` is None."""

    made_from: Features | LinearFeatures | None

    def features(self, covariates: Covariates, risk: Array) -> Array:
        return risk[:0] if self.made_from is None else self.made_from.apply(covariates, risk)
