"""One event's penalised likelihood (formulas 3 and 4), and the baseline that goes with its maximum (formula 5)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
from ptmess._hazards.grid import Grid
from ptmess._hazards.terms import Effect, Term, prior_basis, total_effect
from ptmess._inference.cox.likelihood import ROUGH, CoxData, PartialLikelihood, relative_risk
from ptmess._inference.newton import Maximum, maximise
from ptmess._learners.likelihood import within_range
from ptmess._process.process import NO_EVENT
from ptmess._process.risk_sets import RiskSets
from ptmess._process.stays import Stays

# So many stays of one kind fix a coefficient to about 0.005. The baseline hazard still comes from all.
_ENOUGH_STAYS = 50_000
# Optional terms are kept if they raise the log of the marginal likelihood by this much: a Bayes factor of 20.
_EVIDENCE = 3.0


class Segments(NamedTuple):
    """Parts of stays, in each of which the hazard ratio is constant. `state` is a position among the states.

    The status in `sets` is 1 for the event, and 2 for a rival that shares its instants.
    """

    sets: RiskSets
    row: Array
    state: Array
    phase: Array

    def log_ratio(self, effect: Effect, features: Array, period: int) -> Array:
        return effect.log_ratio(features, period, self.row, self.state, self.phase)


@dataclass(frozen=True)
class Layout:
    """How the time at risk of one `event` is divided.

    Each interval of the `grid` has a `period`. The `cuts` part the time since the last event into phases. `stratum`
    (states, phases) says which baseline hazard applies. `efron` is Efron's method for ties, or else Breslow's.
    """

    event: int
    grid: Grid
    period: Array
    cuts: Array
    stratum: Array
    efron: bool = True

    def segments(self, stays: Stays, cuts: Array) -> Segments:
        """The stays, cut at these durations."""
        later = np.flatnonzero(stays.state) if len(cuts) else np.empty(0, np.intp)
        start, stop = stays.start[later], stays.stop[later]
        bounds = np.clip([start, *(self.grid.tick(stays.arrival[later] + cut) for cut in cuts), stop], start, stop)
        phase, part = np.nonzero(np.diff(bounds, axis=0))
        whole = np.delete(np.arange(len(stays)), later)
        stay, phase_of = np.append(whole, later[part]), np.append(np.zeros_like(whole), phase)
        enter = np.append(stays.start[whole], bounds[phase, part])
        leave = np.append(stays.stop[whole], bounds[phase + 1, part])
        instant_of = np.append(stays.process.instant_of, NO_EVENT)
        status = 2 * (instant_of[stays.event] == instant_of[self.event]) - (stays.event == self.event)
        sets = self.grid.risk_sets(enter, leave, status[stay] * (leave == stays.stop[stay]), stays.weight[stay])
        return Segments(sets, stays.row[stay], stays.process.index(stays.state)[stay], phase_of)

    def by_period(self, segments: Segments) -> Iterator[tuple[Segments, Array]]:
        """For each period, the segments' parts in it, and which segments those are."""
        for period in range(self.period.max(initial=0) + 1):
            first, last = np.searchsorted(self.period, [period, period + 1]) * self.grid.ticks_per_interval
            sets, rows = segments.sets.between(first + 1, last + 1)
            yield Segments(sets, segments.row[rows], segments.state[rows], segments.phase[rows]), rows


class SumOverPeriods:
    """Formula 3 at `beta`, the standard normal values of formula 4: period p has  mean + basis[p] @ beta."""

    def __init__(self, data: list[CoxData], mean: Array, basis: Array, beta: Array) -> None:
        self.beta, self._data, self._mean, self._basis = beta, data, mean, basis
        self._periods = [PartialLikelihood(x, theta) for x, theta in zip(data, mean + basis @ beta, strict=True)]
        self.value = sum(x.value for x in self._periods)

    @property
    def score(self) -> Array:
        return np.sum([basis.T @ x.score for basis, x in zip(self._basis, self._periods, strict=True)], axis=0)

    @property
    def information(self) -> Array:
        pairs = zip(self._basis, self._periods, strict=True)
        return np.sum([basis.T @ x.information @ basis for basis, x in pairs], axis=0)

    def mode(self, tolerance: float) -> Maximum["SumOverPeriods"]:
        """The maximum of the posterior, starting from here."""
        evaluate, zeros = partial(SumOverPeriods, self._data, self._mean, self._basis), np.zeros(len(self.beta))
        return maximise(evaluate, self, zeros, zeros + 1, tolerance, self._step)

    def _step(self, beta: Array, curvature: Array, slope: Array) -> Array:
        """As much of Newton's step as keeps every period's hazard ratios within what floats can hold."""
        step = np.linalg.solve(curvature, slope)
        moves = zip(self._data, self._mean + self._basis @ beta, self._basis @ step, strict=True)
        shares = [divide(abs(within_range(x, at, move)).sum(), abs(move).sum(), 1) for x, at, move in moves if len(x.x)]
        return step * np.min(shares)


def fit_effect(
    stays: Stays, features: Array, layout: Layout, terms: list[Term], optional: list[Term], group: Array | None = None
) -> Effect:
    """The posterior mode. The `optional` terms come in together if the evidence favours them.

    `group` has a number per row, and stratifies the likelihood further.
    """
    n_periods, stays = layout.period.max(initial=0) + 1, _thinned(stays, layout.event)

    def effect(chosen: list[Term], beta: Array) -> Effect:
        mean, basis = prior_basis(chosen, n_periods)
        return total_effect(chosen, mean + basis @ beta)

    def likelihood(chosen: list[Term], beta: Array) -> SumOverPeriods:
        # Stays need cutting only where some term, or the stratum, changes.
        changes = np.diff(layout.stratum).any(axis=0)
        for shift in (term.effect.shift for term in chosen if term.effect.shift.shape[2] > 1):
            changes |= np.diff(shift).any(axis=(0, 1))
        segments = layout.segments(stays, layout.cuts[: np.flatnonzero(changes).max(initial=-1) + 1])
        data = list(_cox_data(segments, chosen, features, layout, group))
        return SumOverPeriods(data, *prior_basis(chosen, n_periods), beta)

    n_free, n_all = (prior_basis(x, n_periods)[1].shape[2] for x in (terms, terms + optional))
    if not n_free or not (stays.event == layout.event).any():
        return effect(terms, np.zeros(n_free))
    beta = likelihood(terms, np.zeros(n_free)).mode(ROUGH).beta
    if optional:
        without = likelihood(terms + optional, np.pad(beta, (0, n_all - n_free)))
        if _log_bayes_factor(without.mode(np.inf), n_free) >= _EVIDENCE:
            return effect(terms + optional, without.mode(ROUGH).beta)
    return effect(terms, beta)


def _log_bayes_factor(step: Maximum[SumOverPeriods], n_kept: int) -> float:
    """Laplace's approximation, from one Newton step: the gain, less the price of narrowing the added values' prior."""
    return step.gain + np.linalg.slogdet(step.variance[n_kept:, n_kept:])[1] / 2


def _cox_data(
    whole: Segments, terms: list[Term], features: Array, layout: Layout, group: Array | None
) -> Iterator[CoxData]:
    """Each period's part of formula 3: a column z for each term."""
    columns = np.column_stack([whole.log_ratio(term.effect, features, 0) for term in terms])
    for period, (segments, rows) in enumerate(layout.by_period(whole)):
        x = columns.take(rows, axis=0)
        for j in (j for j, term in enumerate(terms) if len(term.effect.slopes) > 1):
            x[:, j] = segments.log_ratio(terms[j].effect, features, period)
        stratum = layout.stratum[segments.state, segments.phase]
        if group is not None:
            stratum = stratum + group[segments.row] * (layout.stratum.max() + 1)
        sets, _ = segments.sets.by_stratum(stratum if stratum.any() else None)
        yield CoxData(sets, sets.status == 1, x, efron=layout.efron)


def _thinned(stays: Stays, event: int) -> Stays:
    """A weighted sample of many stays. The cases and the others of each state are sampled apart, to keep a rare kind.

    Unequal weights could rest on a few rows, which a sample might miss.
    """
    if len(stays) <= _ENOUGH_STAYS or np.ptp(stays.weight) > 0:
        return stays
    kind, weight = 2 * stays.state + (stays.event == event), np.zeros(len(stays))
    for each in pd.unique(kind):
        rows = np.flatnonzero(kind == each)
        kept = rows[:: -(-len(rows) // _ENOUGH_STAYS)]
        weight[kept] = stays.weight[kept] * (len(rows) / len(kept))
    return replace(stays, weight=weight).take(weight > 0)


def fit_baseline(stays: Stays, features: Array, layout: Layout, effect: Effect, fewest_at_risk: float) -> Array:
    """Formula 5: each interval's cumulative hazard at features of 0, of shape (intervals, states, phases)."""
    is_timed = effect.shift.shape[2] > 1 or np.diff(layout.stratum).any()
    baseline = np.zeros((len(layout.grid), layout.stratum.max() + 1))
    whole = layout.segments(stays, layout.cuts if is_timed else layout.cuts[:0])
    for period, (segments, _) in enumerate(layout.by_period(whole)):
        log_ratio, stratum = (
            segments.log_ratio(effect, features, period),
            layout.stratum[segments.state, segments.phase],
        )
        intervals = layout.period == period
        for code in np.unique(stratum[segments.sets.status == 1]):
            rows = np.flatnonzero(stratum == code)
            sets, own = segments.sets.take(rows), log_ratio[rows]
            hazard = _of_intervals(sets, own, intervals.sum())
            if (is_instant := layout.grid.is_instant[intervals]).any():
                is_product_limit = not (len(features) or own.any())
                hazard[is_instant] = _of_instants(sets, own, len(hazard), layout.efron, is_product_limit)[is_instant]
            if fewest_at_risk:
                # Taken as if that many had been at risk, so that one subject's fate does not become everyone's.
                hazard *= np.minimum(sets.n_risk[1:].reshape(len(hazard), -1).mean(axis=1) / fewest_at_risk, 1)
            baseline[intervals, code] = hazard
    return baseline[:, layout.stratum] * np.exp(effect.shift[np.minimum(layout.period, len(effect.shift) - 1)])


def _of_intervals(sets: RiskSets, log_ratio: Array, n_intervals: int) -> Array:
    """The cases of each interval, over its mean sum of hazard ratios."""
    cases, at_risk = (
        sets.at_exit(sets.weight * (sets.status == 1)),
        sets.over_risk_set(sets.weight * relative_risk(log_ratio)),
    )
    return divide(cases[1:].reshape(n_intervals, -1).sum(axis=1), at_risk[1:].reshape(n_intervals, -1).mean(axis=1))


def _of_instants(sets: RiskSets, log_ratio: Array, n_intervals: int, efron: bool, is_product_limit: bool) -> Array:
    """The steps of R's survfit: Efron's or Breslow's for a Cox model, and Kaplan-Meier's without covariates.

    Rivals that share the instant leave together with the cases, which get their share of the step.
    """
    if is_product_limit:  # exp(-36) stands for 0
        steps = -np.log1p(-np.minimum(sets.hazard, 1 - np.finfo(float).eps))
    else:
        data = CoxData(sets, sets.status, log_ratio[:, None], efron=efron)
        steps = np.bincount(data.event_positions, PartialLikelihood(data, np.ones(1)).hazard, len(sets.times))
    steps *= divide(sets.cause_hazard(1), sets.hazard)
    return steps[1:].reshape(n_intervals, -1).sum(axis=1)
