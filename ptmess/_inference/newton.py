"""Newton's method, for every likelihood in the package."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError

# Halvings count too. A coefficient that runs off to infinity gains a factor of e per step, and settles within 30.
_MOST_STEPS = 60


class Likelihood(Protocol):
    """A log-likelihood at the coefficients `beta`. Its `value` is -inf where rounding has made it meaningless."""

    @property
    def beta(self) -> Array: ...

    @property
    def value(self) -> float: ...

    @property
    def score(self) -> Array: ...

    @property
    def information(self) -> Array: ...


Evaluated = TypeVar("Evaluated", bound=Likelihood)


class NoMaximum(PtmessError):
    """Newton's method did not converge. `beta` is as far as it got."""

    def __init__(self, beta: Array) -> None:
        super().__init__(
            "A regression did not converge: some covariate or weight all but decides the outcome. Check for extreme "
            "values and weights, and for a column that is only known at the end of follow-up."
        )
        self.beta = beta

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return NoMaximum, (self.beta,)


@dataclass(frozen=True)
class Maximum(Generic[Evaluated]):
    """The coefficients at the maximum. `likelihood` stands at the start of the last step, which was a short one.

    `curvature` is the information plus the prior's precision, and `gain` the rise of the log posterior from the start.
    """

    beta: Array
    likelihood: Evaluated
    curvature: Array
    gain: float

    @property
    def variance(self) -> Array:
        return np.linalg.inv(self.curvature)


def maximise(
    evaluate: Callable[[Array], Evaluated],
    start: Evaluated,
    prior_mean: Array,
    prior_precision: Array,
    tolerance: float,
    solve: Callable[[Array, Array, Array], Array] | None = None,
) -> Maximum[Evaluated]:
    """The maximum of  l(beta) - sum(prior_precision * (beta - prior_mean)^2) / 2,  or else NoMaximum.

    A step that loses is halved. One that promises less than `tolerance` is the last. `solve` gives the step from the
    coefficients, the curvature and the slope, where there are constraints.
    """

    def posterior(at: Evaluated) -> float:
        return at.value - prior_precision @ (at.beta - prior_mean) ** 2 / 2

    current, step = start, None
    for _ in range(_MOST_STEPS):
        if step is None:
            slope = current.score - prior_precision * (current.beta - prior_mean)
            curvature = current.information + np.diag(prior_precision)
            try:
                step = solve(current.beta, curvature, slope) if solve else np.linalg.solve(curvature, slope)
            except np.linalg.LinAlgError:  # rounding has swallowed the prior, far out towards an infinite estimate
                break
            promise = step @ slope - step @ curvature @ step / 2
            if abs(promise) < tolerance:
                return Maximum(current.beta + step, current, curvature, posterior(current) + promise - posterior(start))
        trial = evaluate(current.beta + step)
        if posterior(trial) >= posterior(current):
            current, step = trial, None
        else:
            step = step / 2
    raise NoMaximum(current.beta)
