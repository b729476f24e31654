"""A Cox model of censoring, and the weights that make those still followed stand for everyone."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood, fit_cox, relative_risk
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets
from ptmess._process.time_scales import is_later

# Early drop-out and the close of a study have different causes, so each stage of follow-up has its own coefficients.
_MOST_STAGES, _CENSORED_PER_STAGE = 4, 200
# Weights are held for a period. With a twentieth of the censoring in each, the error is far below the sampling error.
_N_PERIODS = 20
# A prior standard deviation of 2, on standardised columns, only keeps the coefficients finite.
_PRIOR_PRECISION = 2.0**-2

# Where a study closes, next to nobody goes on. In whole years, those censored in a late year are often just more.
_CLOSING = 10


@dataclass(frozen=True)
class Stage:
    """The risk sets of censoring in a stretch of follow-up, for the subjects in `rows`, and everyone's log risk."""

    sets: RiskSets
    rows: Array
    log_risk: Array

    def refit(self, columns: Array) -> "Stage":
        """With the effects of `columns` (subjects, columns) added to the log risks."""
        data = CoxData(self.sets, self.sets.status, columns[self.rows], self.log_risk[self.rows])
        n_columns = columns.shape[1]
        beta = fit_cox(data, np.zeros(n_columns), np.full(n_columns, _PRIOR_PRECISION)).beta
        return replace(self, log_risk=self.log_risk + columns @ beta)

    @cached_property
    def likelihood(self) -> PartialLikelihood:
        return PartialLikelihood(CoxData(self.sets, self.sets.status, self.log_risk[self.rows, None]), np.ones(1))


def last_censoring(sets: RiskSets, horizon: float) -> int:
    """The last position at which a censoring hides the outcome at the horizon.

    Those censored at the horizon itself are event-free then. As in riskRegression, those followed further stand for
    them, but not if they are a few stragglers, as where the study closes.
    """
    at = int(sets.position(horizon))
    n_censored = np.sum((sets.exit == at) & (sets.status == 0))
    closes = n_censored > _CLOSING * np.sum((sets.enter < at) & (sets.exit > at)) and not is_later(
        np.array(horizon), sets.times[at]
    )
    return at - int(closes)


def censoring_stages(outcomes: Outcomes, until: float) -> list[Stage]:
    """Stretches with equal numbers censored, up to a time. Where an event and a censoring tie, the event is first."""
    sets = outcomes.risk_sets
    # Those censored at the very end have nobody to stand for them.
    last = min(last_censoring(sets, until), int(sets.exit.max()) - 1)
    is_censored = (sets.status == 0) & (sets.exit <= last) & (sets.exit > sets.enter)
    if not is_censored.any():
        return []
    leave = np.maximum(sets.exit - (sets.status > 0), sets.enter)
    weight = sets.weight / sets.weight.mean()
    of_censoring = RiskSets(sets.times, sets.enter, leave, is_censored.astype(np.int8), weight)
    n_stages = int(np.clip(is_censored.sum() // _CENSORED_PER_STAGE, 1, _MOST_STAGES))
    ends = [0, *_quantile_positions(sets.exit[is_censored], n_stages)]
    no_effect = np.zeros(len(weight))
    return [Stage(*of_censoring.between(start + 1, end + 1), no_effect) for start, end in pairwise(ends)]


def _quantile_positions(positions: Array, count: int) -> Array:
    return np.unique(np.quantile(positions, np.arange(1, count + 1) / count, method="lower"))


@dataclass(frozen=True)
class Periods:
    """Follow-up split into periods. Each row of `sets` is a part of one `subject`'s, and has that period's weight."""

    sets: RiskSets
    subject: Array
    first: Array
    last: Array
    ends: Array

    def weight_when_settled(self, ended: Array, at: int) -> Array:
        """Per subject, the last weight if follow-up has `ended`, and else the nearest to that just after `at`."""
        periods_on = np.searchsorted(self.ends, at + 1) - np.searchsorted(self.ends, self.sets.enter[self.first] + 1)
        return self.sets.weight[np.where(ended, self.last, np.clip(self.first + periods_on, self.first, self.last))]

    @cached_property
    def staying(self) -> Array:
        """Per time, the weight that those whose follow-up goes on have at the next."""
        entering = np.bincount(self.sets.enter[self.first], self.sets.weight[self.first], len(self.sets.times))
        return np.append(self.sets.at_risk[1:], 0) - entering


@dataclass(frozen=True)
class CensoringModel:
    """Per stage: the baseline's `times` and `cumulative` hazard, and a row of `risk`, which is (stages, subjects)."""

    times: tuple[Array, ...]
    cumulative: tuple[Array, ...]
    risk: Array
    period_ends: Array

    def take(self, rows: Array) -> "CensoringModel":
        return replace(self, risk=self.risk[:, rows])

    def _baseline(self, times: Array, *, before: bool = False) -> Array:
        """Shape (stages, times)."""
        positions = (np.searchsorted(own, times, "left" if before else "right") - 1 for own in self.times)
        return np.array([total[np.maximum(at, 0)] for total, at in zip(self.cumulative, positions, strict=True)])

    def inverse_probability(self, entry: Array | None, until: Array) -> Array:
        """One over each subject's probability of staying uncensored between two times of its own."""
        baseline = self._baseline(until) - (0 if entry is None else self._baseline(entry))
        return _capped_weights((self.risk * baseline).sum(axis=0), np.zeros(len(until), np.intp))

    def periods(self, outcomes: Outcomes, *, is_staggered: bool) -> Periods:
        """Each weight is the subject's own, over the probability of staying uncensored from entry to mid-period."""
        sets = outcomes.risk_sets
        ends = np.unique(np.append(sets.position(self.period_ends), len(sets.times) - 1))
        starts = np.append(0, ends[:-1])
        first_period = np.searchsorted(ends, np.minimum(sets.enter + 1, ends[-1]))
        n_parts = np.maximum(np.searchsorted(ends, sets.exit) - first_period, 0) + 1
        subject, last = np.repeat(np.arange(len(n_parts)), n_parts), np.cumsum(n_parts) - 1
        first = last - n_parts + 1
        period = np.arange(len(subject)) + (first_period - first)[subject]

        middle = (self._baseline(sets.times[starts]) + self._baseline(sets.times[ends], before=True)) / 2
        at_entry = middle[:, first_period] if is_staggered else self._baseline(sets.times[sets.enter])
        hazard = np.einsum("si,sk->ik", self.risk, middle)[subject, period]
        hazard -= (self.risk * at_entry).sum(axis=0)[subject]
        weight = sets.weight[subject] * _capped_weights(hazard, period)

        enter, leave = np.maximum(starts[period], sets.enter[subject]), np.minimum(ends[period], sets.exit[subject])
        status = np.zeros(len(subject), sets.status.dtype)
        status[last] = sets.status
        return Periods(RiskSets(sets.times, enter, leave, status, weight), subject, first, last, ends)


def _capped_weights(hazard: Array, period: Array) -> Array:
    """exp(cumulative hazard), up to sqrt(n) times the period's typical weight: the cap's bias fades as n grows."""
    inverse, count = relative_risk(np.maximum(hazard, 0)), np.bincount(period)
    typical = np.exp(divide(np.bincount(period, np.log(inverse)), count))
    return np.minimum(inverse, (typical * np.sqrt(count))[period])


def censoring_model(stages: list[Stage]) -> CensoringModel:
    """The baselines have Efron's steps, which stay right where many are censored at one visit."""
    times = tuple(np.append(-np.inf, x.sets.times[x.likelihood.data.event_positions]) for x in stages)
    cumulative = tuple(np.append(0, np.cumsum(x.likelihood.hazard)) for x in stages)
    censored = np.concatenate([x.sets.times[x.sets.exit[x.likelihood.data.cases]] for x in stages])
    risk = relative_risk(np.array([x.log_risk for x in stages]))
    return CensoringModel(times, cumulative, risk, _quantile_positions(censored, _N_PERIODS))


class Residuals:
    """Martingale residuals of censoring over some stages, for score tests of what a model lacks."""

    def __init__(self, outcomes: Outcomes, stages: list[Stage]) -> None:
        observed, expected = np.zeros((2, len(outcomes.time)))
        for stage in stages:
            observed[stage.rows] += stage.sets.weight * stage.sets.status
            expected[stage.rows] += stage.likelihood.expected
        self.outcomes, self.residual, self.expected = outcomes, observed - expected, expected
        self.variance = expected * outcomes.mass / outcomes.mass.mean()

    def chi_squared(self, column: Array) -> float:
        """The robust variance allows for weights and clusters, and the model's keeps rare values from misleading."""
        centred = column - dot(self.expected, column) / self.expected.sum()
        scores = self.outcomes.per_unit(centred * self.residual)
        variance = max(dot(scores, scores), dot(self.variance, centred**2))
        return float(scores.sum() ** 2 / variance) if variance > 1e-12 else 0.0
