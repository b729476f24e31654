"""Accuracy at a time, under censoring and competing events, as riskRegression::Score defines it."""

from functools import cached_property
from itertools import accumulate

import numpy as np

from ptmess._arrays import Array, dense_rank, divide, dot, sum_from
from ptmess._inference.curves.influence import through_risk_sets
from ptmess._inference.estimate import Estimate, n_units
from ptmess._process.outcomes import Outcomes
from ptmess._process.time_scales import is_later
from ptmess._validation.censoring import Periods, last_censoring

# Probabilities that are equal in theory differ by about 1e-15 of their size, once summed over different paths.
ROUNDING = 1e-13


class Horizon:
    """Who is known to have had the event by a time, and each one's `mass`: the share of all subjects it stands for.

    A subject's state is settled when follow-up has `ended` in an event, or at the horizon if still `free` of all.
    Under a model of censoring, `sets` are the weighted risk sets of its `periods`, and a subject's `weight` is that at
    the time of settling. Standard errors take those weights as known.

    If `is_staggered`, each subject is predicted from a landmark of its own, `outcomes.entry`, once that has passed.
    """

    def __init__(
        self, outcomes: Outcomes, time: float, periods: Periods | None = None, *, is_staggered: bool = False
    ) -> None:
        self.outcomes = outcomes if is_staggered else outcomes.without_lone_events()
        self.periods, self.is_staggered = periods, is_staggered
        own = self.outcomes.risk_sets
        self.at = int(own.position(time))
        self.ended = (own.exit <= self.at) & (own.status > 0)
        self.happened = self.ended & (own.status == 1)
        self.last_censoring = last_censoring(own, time)
        is_unsettled = (own.exit > self.last_censoring) & ~self.ended
        self.sets = periods.sets if periods else own
        self.weight = periods.weight_when_settled(self.ended, self.last_censoring) if periods else own.weight
        if is_staggered:
            assert outcomes.entry is not None
            self.free = is_later(np.array(time), outcomes.entry) & is_unsettled
            has_run_out = self.ended.any() and own.hazard[own.exit[own.exit <= self.at].max()] == 1
            self.is_followed = bool(self.free.any() or has_run_out)
            self.mass = self._mass_from_landmarks()
        else:
            self.free = (own.enter <= self.last_censoring) & is_unsettled
            self.free_weight = dot(self.weight, self.free)
            self.is_followed = bool(self.free_weight > 0 or own.survival[self.at] == 0)
            self.mass = self._mass_from_start()

    def _mass_from_start(self) -> Array:
        """S(s-) / Y(s) for a subject settled at s, with S the Kaplan-Meier curve and Y the weight at risk.

        That is the inverse probability of censoring weight, in a form that holds with delayed entry too. The masses
        add up to 1 even where some kinds of subject, such as the last recruits, are never followed so long.
        """
        if_ended = self.sets.mass_per_weight[self.outcomes.risk_sets.exit]
        if_free = divide(self.sets.survival[self.at], self.free_weight)
        return self.weight * (self.ended * if_ended + self.free * if_free)

    def _through_survival(self, direct: Array) -> Array:
        """What each subject adds to a measure through the S and Y of `_mass_from_start`."""
        own, sets = self.outcomes.risk_sets, self.sets
        of_free = dot(direct, self.free)
        is_past = np.arange(len(sets.times)) <= self.at
        if_at_risk, if_event = through_risk_sets(sets, own.at_exit(direct * self.ended), of_free * is_past)
        while_at_risk = sets.weight * sets.over_follow_up(if_at_risk)
        if self.periods:
            while_at_risk = np.add.reduceat(while_at_risk, self.periods.first)
        when_settled = self.ended * if_event[own.exit] + self.free * divide(of_free, self.free_weight)
        return while_at_risk - self.weight * when_settled

    def _mass_from_landmarks(self) -> Array:
        """In proportion to G(L) / G(s-) for the landmark L, with G the Kaplan-Meier curve of censoring.

        Under a model of censoring, G is the common factor that keeps the weight at risk whole.
        """
        own = self.outcomes.risk_sets
        staying = self.periods.staying * (own.staying > 0) if self.periods else own.staying
        minus_log_g = np.cumsum(np.log(divide(self.sets.event_free, staying, otherwise=1)))
        last = np.where(self.ended, own.exit - 1, self.last_censoring)
        log_inverse = np.where(self.ended | self.free, minus_log_g[last] - minus_log_g[own.enter], -np.inf)
        mass = self.weight * np.exp(log_inverse)
        return divide(mass, mass.sum())

    def _through_censoring(self, direct: Array) -> Array:
        """What each subject adds to a measure through the G and the total of `_mass_from_landmarks`."""
        own = self.outcomes.risk_sets
        through_total = -self.mass * direct.sum()
        terms = direct + through_total
        is_past = np.arange(len(own.times)) <= self.last_censoring
        settled_later = (own.over_risk_set(terms) - own.at_exit(terms)) * is_past
        if_censored = divide(settled_later, own.event_free) * (own.staying > 0)
        if_staying = if_censored - divide(settled_later, own.staying)
        through_g = own.over_follow_up(if_staying) - if_staying[own.exit] + (own.status == 0) * if_censored[own.exit]
        return through_total + own.weight * through_g

    def measure(self, estimate: float, direct: Array) -> Estimate:
        """`direct` is the derivative by the log of each mass. Subjects also move each other's mass."""
        indirect = self._through_censoring(direct) if self.is_staggered else self._through_survival(direct)
        measured = Estimate(float(estimate), self.outcomes.per_unit(direct + indirect), ddof=1)
        return measured if self.is_followed else measured * np.nan

    @cached_property
    def n_informative(self) -> int:
        """The fewest units among the cases, the controls and, if they mostly stand in for the censored, the free."""
        outcomes, free, mass = self.outcomes, self.free, self.mass
        groups = [self.happened, (mass > 0) & ~self.happened]
        if dot(mass, free) * outcomes.mass.sum() > 2 * dot(outcomes.mass, free) * mass.sum():
            groups.append(free)
        return min(n_units(outcomes, group) for group in groups)

    def mean(self, values: Array) -> Estimate:
        """Of values that are known once a subject is settled. That of `happened` is the observed incidence."""
        terms = self.mass * values
        return self.measure(terms.sum(), terms)

    def brier(self, predicted: Array | float) -> Estimate:
        return self.mean((self.happened - predicted) ** 2)

    def null_prediction(self) -> Array | float:
        """The Aalen-Johansen estimate. From each subject's landmark, it is built backwards from the horizon."""
        if not self.is_staggered:
            return dot(self.mass, self.happened)
        steps = zip(self.sets.cause_hazard(1)[self.at : 0 : -1], self.sets.hazard[self.at : 0 : -1], strict=True)
        backwards = accumulate(steps, lambda later, step: step[0] + (1 - step[1]) * later, initial=0.0)
        return np.fromiter(backwards, float)[np.maximum(self.at - self.outcomes.risk_sets.enter, 0)]

    def ipa(self, brier: Estimate) -> Estimate:
        """One minus the ratio of the Brier score to that of the null prediction."""
        null = self.brier(self.null_prediction())
        return (null - brier) / null if null.estimate > ROUNDING else null * np.nan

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

    def net_benefit(self, predicted: Array, thresholds: Array) -> Array:
        """Of treating those predicted at or above each threshold (Vickers and Elkin, 2006)."""
        if not self.is_followed or np.isnan(predicted).any():
            return np.full(len(thresholds), np.nan)
        order, share = np.argsort(predicted), divide(self.mass, self.mass.sum())
        first_treated = np.searchsorted(predicted[order], thresholds * (1 - ROUNDING))
        true_positive, false_positive = (
            np.append(sum_from((share * rows)[order]), 0)[first_treated] for rows in (self.happened, ~self.happened)
        )
        return true_positive - false_positive * thresholds / (1 - thresholds)
