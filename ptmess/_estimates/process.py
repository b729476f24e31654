"""One competing-risks process: cause-specific Cox models on a few features, combined as Aalen-Johansen does.

Follow-up is cut into intervals. A subject's hazards give each cause's probability per interval, and within an
interval that probability accrues as the marginal curve does. So the curves do not depend on the times asked for,
and without covariates they are exactly Aalen-Johansen's.
"""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._estimates.cox import breslow, fit_cox, relative_risk
from ptmess._history.risk_sets import RiskSets

_N_INTERVALS = 32
# With covariates, a curve keeps about this many of its steps, however many the data have.
_MOST_STEPS = 512
_MOST_PERIODS = 6
_EVENTS_PER_PERIOD = 50
_CERTAIN = 1e20


@dataclass(frozen=True)
class Prior:
    """One cause's coefficients: each one's prior mean and spread, and how far it may drift between periods.

    A feature that has neither spread nor drift is left out.
    """

    mean: Array
    spread: Array
    drift: Array


@dataclass(frozen=True)
class Process:
    """At times[j], in interval[j], cause c has accrued progress[c, j] of that interval's probability.

    In interval g, cause c has the baseline hazard[c, g] and the coefficients[c, period[c, g]]. Nothing is known
    after `last_time`, which is infinite if the curve has reached its end.
    """

    times: Array
    interval: Array
    progress: Array
    hazard: Array
    period: Array
    coefficients: Array
    last_time: float

    def chances(self, features: Array) -> Array:
        """The probability of each cause in each interval, (causes, intervals, rows), from (features, rows)."""
        risk = relative_risk(np.einsum("cpm,mi->cpi", self.coefficients, features))
        rate = self.hazard[:, :, None] * risk[np.arange(len(risk))[:, None], self.period]
        total = rate.sum(axis=0)
        staying = np.exp(-total)
        leaving = 1 - staying
        leaving[1:] *= np.cumprod(staying[:-1], axis=0)
        rate *= leaving / (total + 1e-300)
        return rate

    def incidences(self, chances: Array, times: Array) -> Array:
        """Shape (causes, times, rows). The curves stay level after the last time."""
        at = np.searchsorted(self.times, times, side="right") - 1
        before = np.zeros_like(chances)
        np.cumsum(chances[:, :-1], axis=1, out=before[:, 1:])
        return before[:, self.interval[at]] + chances[:, self.interval[at]] * self.progress[:, at, None]


def fit_process(sets: RiskSets, features: Array, priors: list[Prior]) -> Process:
    """`priors` has one entry per cause. `features` is (features, rows)."""
    causes = range(1, len(priors) + 1)
    steps = np.array([sets.cause_hazard(cause) for cause in causes])
    damping = _damping(sets) if len(features) else np.ones(len(sets.times))
    hazard = sets.hazard * damping
    interval = _intervals(sets.n_event, hazard)
    starts = np.flatnonzero(np.diff(interval, prepend=-1))

    # Within an interval, everything is conditional on being event-free at its start.
    log_staying = np.log1p(-np.where(hazard < 1, hazard, 0))
    stayed = np.cumsum(log_staying) - log_staying
    accrued = steps * damping * np.exp(stayed - stayed[starts][interval])
    accrued = np.hstack([np.cumsum(part, axis=1) for part in np.split(accrued, starts[1:], axis=1)])
    ends = np.append(starts[1:], len(interval)) - 1
    chance = accrued[:, ends]
    total = np.where(hazard[ends] == 1, _CERTAIN, -np.add.reduceat(log_staying, starts))
    baseline = total * divide(chance, chance.sum(axis=0))

    period = np.zeros(baseline.shape, np.intp)
    coefficients = np.zeros((len(priors), _MOST_PERIODS, len(features)))
    for c, prior in enumerate(priors if len(features) else []):
        happened = sets.status == c + 1
        period[c] = _periods(np.add.reduceat(sets.at_exit(happened), starts), prior)
        adjusted = _fit_cause(sets, happened, period[c][interval], features, prior, coefficients[c])
        baseline[c] *= divide(np.add.reduceat(adjusted * damping, starts), np.add.reduceat(steps[c] * damping, starts))

    kept = np.flatnonzero(sets.n_event)
    if len(features) and len(kept) > _MOST_STEPS:
        mass = np.cumsum(steps * damping * np.exp(stayed), axis=1)
        reached = divide(mass, mass[:, -1:]).mean(axis=0)
        kept = np.union1d(np.flatnonzero(np.diff(np.floor(reached * _MOST_STEPS))) + 1, ends)
    kept = np.union1d([0], kept)
    progress = divide(accrued[:, kept], chance[:, interval[kept]])
    last_time = np.inf if (hazard == 1).any() else float(sets.times[sets.exit.max()])
    return Process(
        sets.times[kept], interval[kept], progress, baseline, period, coefficients[:, : period.max() + 1], last_time
    )


def _damping(sets: RiskSets) -> Array:
    """Below 1 while few have entered, when one event would move everyone's curve by a large step."""
    not_yet_gone = sum_from(sets.at_exit(sets.weight > 0))
    return divide(sets.n_risk, np.maximum(sets.n_risk, np.minimum(np.sqrt(sets.n_risk.max()), not_yet_gone)))


def _intervals(n_event: Array, hazard: Array) -> Array:
    """Each position's interval. They hold equal numbers of events; a step to zero stands alone."""
    share_before = divide(np.cumsum(n_event) - n_event, n_event.sum())
    is_start = np.diff(np.minimum(np.floor(share_before * _N_INTERVALS), _N_INTERVALS - 1), prepend=0) > 0
    is_start[1:] |= (hazard[1:] == 1) | (hazard[:-1] == 1)
    return np.cumsum(is_start)


def _periods(n_event: Array, prior: Prior) -> Array:
    """Each interval's period. They hold about equal numbers of the cause's events."""
    n_periods = int(np.clip(n_event.sum() // _EVENTS_PER_PERIOD, 1, _MOST_PERIODS)) if prior.drift.any() else 1
    midpoint = divide(np.cumsum(n_event) - n_event / 2, n_event.sum())
    return np.minimum(midpoint * n_periods, n_periods - 1).astype(np.intp)


def _fit_cause(
    sets: RiskSets, happened: Array, period: Array, features: Array, prior: Prior, coefficients: Array
) -> Array:
    """Write each period's coefficients, pulled toward the overall ones, and return the baseline hazard's steps."""
    used = ((prior.spread > 0) | (prior.drift > 0)) & features.any(axis=1)
    if not used.any():
        return breslow(sets, happened, np.zeros(len(happened)))
    x = features[used]
    precision, drift_precision = (np.maximum(spread[used], 1e-3) ** -2 for spread in (prior.spread, prior.drift))
    overall = fit_cox(sets, happened, x, prior.mean[used], precision)
    steps = np.zeros(len(period))
    for p in np.unique(period[1:]):
        first, stop = (1 + np.searchsorted(period[1:], [p, p + 1])).tolist()
        part, rows = sets.between(first, stop)
        cases = happened[rows] & (part.status > 0)
        beta = fit_cox(part, cases, x[:, rows], overall, drift_precision) if period.any() else overall
        coefficients[p, used] = beta
        steps[first:stop] = breslow(part, cases, np.einsum("m,mi", beta, x[:, rows]))[1:]
    return steps
