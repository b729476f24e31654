"""Horizons under a model of censoring. Standard errors take the model's weights as known."""

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._process.outcomes import Outcomes
from ptmess._validation.accuracy import Estimate, Horizon, StaggeredHorizon, through_risk_sets
from ptmess._validation.censoring import Periods


class ModelledHorizon(Horizon):
    """S and Y are those of the weighted risk sets, and a subject's weight is that at the time its state is settled.

    The masses so add up to 1 even where some kinds of subject, such as the last recruits, are never followed so long.
    """

    def __init__(self, outcomes: Outcomes, time: float, periods: Periods) -> None:
        super().__init__(outcomes, time)
        self.periods, sets = periods, periods.sets
        self.weight = np.where(self.ended, sets.weight[periods.last], periods.weight_at(self.at + 1))
        self.free_weight = dot(self.weight, self.free)
        if_ended = divide(sets.survival_before, sets.at_risk)[self.outcomes.risk_sets.exit]
        self.mass = self.weight * (self.ended * if_ended + self.free * divide(sets.survival[self.at], self.free_weight))

    def measure(self, estimate: float, direct: Array) -> Estimate:
        own_sets, periods = self.outcomes.risk_sets, self.periods
        of_ended, of_free = own_sets.at_exit(direct * self.ended), dot(direct, self.free)
        if_at_risk, if_event = through_risk_sets(periods.sets, of_ended, of_free, self.at)
        while_at_risk = np.add.reduceat(periods.sets.weight * periods.sets.over_follow_up(if_at_risk), periods.first)
        own = self.ended * if_event[own_sets.exit] + self.free * divide(of_free, self.free_weight)
        influence = self.outcomes.per_unit(direct + while_at_risk - self.weight * own)
        return Estimate(float(estimate), influence) if self.is_followed else Estimate(np.nan, np.nan * influence)


class ModelledStaggeredHorizon(StaggeredHorizon):
    """G is the subject's own, times a common factor that keeps the weight at risk whole as subjects are censored."""

    def __init__(self, outcomes: Outcomes, time: float, periods: Periods) -> None:
        super().__init__(outcomes, time)
        own_sets = outcomes.risk_sets
        self.hazard_sets = sets = periods.sets
        exposed = sets.at_risk * (1 - sets.hazard)
        entering = np.bincount(own_sets.enter, sets.weight[periods.first], len(sets.times))
        staying = (np.append(sets.at_risk[1:], 0) - entering) * (self.staying > 0)
        log_factor = np.cumsum(np.log(divide(exposed, staying, otherwise=1)))
        last = np.where(self.ended, own_sets.exit - 1, self.at)
        weight = np.where(self.ended, sets.weight[periods.last], periods.weight_at(self.at + 1))
        mass = weight * np.exp(np.where(self.ended | self.free, log_factor[last] - log_factor[own_sets.enter], -np.inf))
        self.mass = divide(mass, mass.sum())
