"""A censored outcome as a response that a weighted regression can take."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ptmess._arrays import Array, divide
from ptmess._process.outcomes import Outcomes
from ptmess._validation.accuracy import Estimate, Horizon
from ptmess._validation.scored import ScoredEvent


@dataclass(frozen=True)
class Responses:
    """Among any subjects chosen by their covariates, the weighted mean of `value` estimates their incidence.

    `weight` sums to 1. `influence` turns an estimate's derivatives by the log weights into its influence per unit.
    """

    value: Array
    weight: Array
    influence: Callable[[Array], Array]

    def measure(self, estimate: float, direct: Array) -> Estimate:
        return Estimate(float(estimate), self.influence(direct))


def responses(scored: ScoredEvent, horizon: Horizon, time: float) -> Responses:
    """Pseudo-values where they are unbiased; otherwise the known outcomes, with inverse-probability weights.

    Pseudo-values need everyone to be followed from one start, and censoring that is alike for all.
    """
    outcomes = horizon.outcomes
    sets = outcomes.risk_sets
    if scored.is_staggered or scored.is_censoring_modelled or sets.enter.max() >= sets.exit.min():
        weight = divide(horizon.mass, horizon.mass.sum())
        return Responses(horizon.happened.astype(float), weight, lambda direct: horizon.measure(0, direct).influence)
    return Responses(pseudo_values(outcomes, time), outcomes.mass / outcomes.mass.sum(), outcomes.per_unit)


def pseudo_values(outcomes: Outcomes, time: float) -> Array:
    """Of the Aalen-Johansen estimate, by the infinitesimal jackknife, as R's survival::pseudo."""
    incidence = Horizon(replace(outcomes, cluster=None), time).observed()
    return incidence.estimate + divide(incidence.influence, outcomes.mass / outcomes.mass.sum())
