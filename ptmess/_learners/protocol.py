"""What the model asks of a learner, and what the blend asks of a member."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._learners.members.inputs import Inputs
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._stored import Stored
from ptmess._workers import Workers


class Encoder(Protocol):
    """Turns covariates into a learner's inputs: an array, or something with an array's `copy` and `nbytes`."""

    def apply(self, covariates: Covariates) -> Any: ...

    def overwrite(self, inputs: Any, covariate: int, values: Array) -> None:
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

    def predict(self, inputs: Any, workers: Workers, held_out: Sampling | None = None) -> Array:
        """Risk scores of shape (events, rows).

        With `held_out`, the rows are the training rows, and each is scored without having been learned from.
        """


class Learned(NamedTuple):
    """A learner, with its out-of-sample scores (events, rows) if fitting gave them on the way."""

    learner: Learner
    scores: Array | None


class Dimensions(NamedTuple):
    """What a stored member must fit. Per covariate: its highest code plus 1, and its levels (0 for a number)."""

    n_events: int
    n_codes: Array
    n_levels: Array


@dataclass(frozen=True)
class Candidate:
    """A member that has been fitted and awaits its weights.

    `scores` are out-of-sample log hazard ratios, of shape (events, variants, rows). Variants, such as a forest's
    strengths of smoothing, each get a weight, so the blend tunes them; most members have one. `weighted` takes the
    weights (events, variants) and gives the member that predicts the weighted sum of its variants.
    """

    scores: Array
    weighted: Callable[[Array], "Member"]


class Member(Protocol):
    """One part of the blend. It must survive pickling, and several threads call `predict` at once."""

    @property
    def held_out_by(self) -> str:
        """Either "out of bag" or "cross-fitted"."""

    @classmethod
    def fit(cls, training: Training) -> Candidate: ...

    def predict(self, inputs: Inputs, rows: Array, held_out: Sampling | None) -> Array:
        """Its weighted scores (rows, events) for the ascending uint32 `rows`. `held_out` is as for a Learner.

        Scores are finite, even where every covariate is missing.
        """

    def store(self) -> Stored:
        """What new rows need. A restored member is never asked for held-out scores."""

    @classmethod
    def restore(cls, stored: Stored, dimensions: Dimensions) -> "Member":
        """The reverse of `store`. It raises ValueError for anything that `predict` could not safely use."""
