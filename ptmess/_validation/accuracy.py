"""Time-dependent AUC and Brier score under censoring and competing events, as riskRegression::Score defines them."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ptmess._arrays import Array, dense_rank, divide, dot, sum_from
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets
from ptmess._process.time_scales import is_later


@dataclass(frozen=True)
class Estimate:
    """`influence` has one value per independent unit."""

    estimate: float
    influence: Array

    @property
    def std_error(self) -> float:
        n = len(self.influence)
        return float(np.sqrt(dot(self.influence, self.influence) * n / (n - 1))) if n > 1 else np.nan


class Horizon:
    """Who is known to have had the event by a time, and each one's `mass`: the share of all subjects it stands for.

    A subject whose state is settled at time s has mass S(s-) / Y(s), with S the Kaplan-Meier curve and Y the weight at
    risk. That is the inverse probability of censoring weight, in a form that holds with delayed entry too.
    """

    def __init__(self, outcomes: Outcomes, time: float) -> None:
        self.outcomes = outcomes = outcomes.without_lone_events()
        sets = outcomes.risk_sets
        self.at = int(sets.position(time))
        self.ended = (sets.exit <= self.at) & (sets.status > 0)
        self.happened = self.ended & (sets.status == 1)
        self.free = (sets.enter <= self.at) & (sets.exit > self.at)
        self.free_weight = dot(sets.weight, self.free)
        self.is_followed = self.free_weight > 0 or sets.survival[self.at] == 0
        if_ended = divide(sets.survival_before, sets.at_risk)[sets.exit]
        self.mass = sets.weight * (self.ended * if_ended + self.free * divide(sets.survival[self.at], self.free_weight))

    def brier(self, predicted: Array | float) -> Estimate:
        loss = self.mass * (self.happened - predicted) ** 2
        return self.measure(loss.sum(), loss)

    def observed(self) -> Estimate:
        """The share who have had the event."""
        cases = self.mass * self.happened
        return self.measure(cases.sum(), cases)

    def null_prediction(self) -> Array | float:
        """The Aalen-Johansen estimate."""
        return dot(self.mass, self.happened)

    def ipa(self, brier: Estimate) -> Estimate:
        """One minus the ratio of the Brier score to that of the null prediction."""
        null = self.brier(self.null_prediction())
        if not null.estimate > 1e-14:
            return Estimate(np.nan, np.nan * null.influence)
        ratio = brier.estimate / null.estimate
        return Estimate(1 - ratio, (ratio * null.influence - brier.influence) / null.estimate)

    def auc(self, predicted: Array) -> Estimate:
        """Controls are those still free of events, and those who had a competing one."""
        cases, controls = self.mass * self.happened, self.mass * ~self.happened
        if not (cases.any() and controls.any()) or np.isnan(predicted).any():
            return self.measure(np.nan, np.nan * cases)
        cases, controls = cases / cases.sum(), controls / controls.sum()
        rank = dense_rank(predicted)
        cases_at, controls_at = np.bincount(rank, cases), np.bincount(rank, controls)
        outranks = (np.cumsum(controls_at) - controls_at / 2)[rank]
        outranked = (sum_from(cases_at) - cases_at / 2)[rank]
        auc = dot(cases, outranks)
        return self.measure(auc, cases * (outranks - auc) + controls * (outranked - auc))

    def measure(self, estimate: float, direct: Array) -> Estimate:
        """`direct` is the derivative by the log of each mass. Subjects also move each other's mass, through S and Y."""
        sets = self.outcomes.risk_sets
        of_ended, of_free = sets.at_exit(direct * self.ended), dot(direct, self.free)
        if_at_risk, if_event = through_risk_sets(sets, of_ended, of_free, self.at)
        while_at_risk = sets.over_follow_up(if_at_risk)
        own = (sets.status > 0) * if_event[sets.exit] + self.free * divide(of_free, self.free_weight)
        influence = self.outcomes.per_unit(direct + sets.weight * (while_at_risk - own))
        return Estimate(float(estimate), influence) if self.is_followed else Estimate(np.nan, np.nan * influence)


def through_risk_sets(sets: RiskSets, of_ended: Array, of_free: float, at: int) -> tuple[Array, Array]:
    """Per time, what a unit of weight adds to a measure by being at risk, and takes from it by having an event."""
    settled_later = sum_from(of_ended) - of_ended + of_free * (np.arange(len(of_ended)) <= at)
    through_survival = divide(settled_later, sets.at_risk * (1 - sets.hazard))
    return through_survival * sets.hazard - divide(of_ended, sets.at_risk), through_survival


class StaggeredHorizon(Horizon):
    """Each subject is predicted from a landmark L of its own, `outcomes.entry`, and counts once if that has passed.

    A subject settled at s has a mass in proportion to G(L) / G(s-), with G the Kaplan-Meier curve of censoring.
    """

    def __init__(self, outcomes: Outcomes, time: float) -> None:
        assert outcomes.entry is not None
        self.outcomes = outcomes
        self.hazard_sets = sets = outcomes.risk_sets
        self.at = int(sets.position(time))
        self.ended = (sets.exit <= self.at) & (sets.status > 0)
        self.happened = self.ended & (sets.status == 1)
        self.free = is_later(np.array(time), outcomes.entry) & (sets.exit > self.at)
        self.is_followed = bool(
            self.free.any() or (self.ended.any() and sets.hazard[sets.exit[sets.exit <= self.at].max()] == 1)
        )
        # Per time, the weight that could be censored, as events come first; and the weight that goes on.
        goes_on = sets.n_risk > sets.at_exit(np.ones(len(sets.exit)))
        self.staying = goes_on * (sets.at_risk - sets.at_exit(sets.weight))
        self.exposed = self.staying + sets.at_exit(sets.weight * (sets.status == 0))
        minus_log_g = np.cumsum(np.log(divide(self.exposed, self.staying, otherwise=1)))
        last = np.where(self.ended, sets.exit - 1, self.at)
        mass = sets.weight * np.exp(
            np.where(self.ended | self.free, minus_log_g[last] - minus_log_g[sets.enter], -np.inf)
        )
        self.mass = divide(mass, mass.sum())

    def null_prediction(self) -> Array:
        """The Aalen-Johansen estimate from each subject's landmark, built backwards from the horizon."""
        sets = self.hazard_sets
        steps = zip(sets.cause_hazard(1)[self.at : 0 : -1], sets.hazard[self.at : 0 : -1], strict=True)
        backwards = accumulate(steps, lambda later, step: step[0] + (1 - step[1]) * later, initial=0.0)
        return np.fromiter(backwards, float)[np.maximum(self.at - self.outcomes.risk_sets.enter, 0)]

    def measure(self, estimate: float, direct: Array) -> Estimate:
        """Subjects move each other's mass through its sum, and through G."""
        sets = self.outcomes.risk_sets
        direct = direct - self.mass * direct.sum()
        settled_later = (sets.over_risk_set(direct) - sets.at_exit(direct)) * (np.arange(len(sets.times)) <= self.at)
        if_censored = divide(settled_later, self.exposed) * (self.staying > 0)
        if_staying = if_censored - divide(settled_later, self.staying)
        through_g = (
            sets.over_follow_up(if_staying) - if_staying[sets.exit] + (sets.status == 0) * if_censored[sets.exit]
        )
        influence = self.outcomes.per_unit(direct + sets.weight * through_g)
        return Estimate(float(estimate), influence) if self.is_followed else Estimate(np.nan, np.nan * influence)
