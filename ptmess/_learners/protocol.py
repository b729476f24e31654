"""What the model asks of a learner, and what the blend asks of a member."""

from typing import NamedTuple, Protocol, Self

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._stored import Stored
from ptmess._workers import Workers


class Encoder(Protocol):
    """Turns covariates into a learner's inputs."""

    def apply(self, covariates: Covariates) -> Array: ...

    def overwrite(self, inputs: Array, covariate: int, values: Array) -> None:
        """Give one covariate new values, in place."""


class Learner(Protocol):
    @property
    def encoder(self) -> Encoder: ...

    @property
    def held_out_by(self) -> str:
        """How its out-of-sample scores come about, for the summary."""

    @property
    def shares(self) -> dict[str, Array]:
        """Each member's share of each event's blend. Empty where nothing is blended."""

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        """Risk scores of shape (events, rows).

        With `held_out`, the rows are training rows, and each is scored without having been learned from.
        """


class Learned(NamedTuple):
    """A learner, with its out-of-sample scores (events, rows) if fitting gave them on the way."""

    learner: Learner
    scores: Array | None


class Member(Protocol):
    """One part of the blend. It must survive pickling, and several threads call `predict` at once.

    It gives each event a log hazard ratio, or several variants, such as a forest's strengths of smoothing. Each
    variant gets a weight, so the blend tunes them.
    """

    @property
    def held_out_by(self) -> str:
        """Either "out of bag" or "cross-fitted"."""

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """None if it has nothing to offer on these data."""

    def weighted(self, weights: Array) -> Self:
        """The member that predicts the sum of its variants, with `weights` of shape (events, variants)."""

    def predict(self, codes: Array, rows: Array, held_out: Sampling | None) -> Array:
        """Scores (rows, events * variants) for the ascending uint32 `rows`. `held_out` is as for a Learner.

        Scores are finite, even where every covariate is missing.
        """

    def store(self) -> Stored:
        """What new rows need. A restored member is never asked for held-out scores."""

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_events: int) -> Self:
        """The reverse of `store`. It raises ValueError for anything that `predict` could not safely use."""
