"""What the model asks of a fitted learner."""

from typing import Protocol

from ptmess._arrays import Array
from ptmess._input.covariates import Covariates
from ptmess._members.sampling import Sampling
from ptmess._workers import Workers


class Encoder(Protocol):
    """Turns covariates into a learner's inputs, of shape (inputs, rows)."""

    def apply(self, covariates: Covariates) -> Array: ...

    def overwrite(self, inputs: Array, covariate: int, values: Array) -> None:
        """Give one covariate new values, in place."""


class Learner(Protocol):
    @property
    def encoder(self) -> Encoder: ...

    @property
    def held_out_by(self) -> str:
        """How its out-of-sample scores come about, for the summary."""

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        """Risk scores of shape (events, rows).

        With `held_out`, the rows are the training rows, and each is scored without having been learned from.
        """
