"""Confidence limits for a prediction, from the same prediction by models refitted on halves of the data.

An estimate from a random half varies about the whole data's as that varies about the truth. A half is also shrunk more,
which shows the bias. The mean square about the whole data's estimate holds both: variance plus squared gap.
Neither shows an effect that is too faint for the whole data as well; `unlearned_variance` allows for those.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._process.cohort import Cohort
from ptmess._process.risk_sets import RiskSets

# Two standard errors, where there are many clusters.
_REACH = 2.0
# A half without a case is infinitely far away on the log(-log) scale. It counts as a hazard e^2 = 7.4 times lower,
# which gives a lone case limits about as wide as the exact Poisson ones.
_FARTHEST = 2.0
# Each half is cross-fitted, which takes two units.
_FEWEST_UNITS = 2
_N_DRAWS = 2000
# More units go to the halves in this many blocks, which still gives a standard error to within about 2%.
_MOST_BLOCKS = 1000
# Set by simulation, so that limits cover an interaction that 300 rows barely show: see `patient_intervals`.
_UNLEARNED = 25.0


class Limits(NamedTuple):
    conf_low: Array
    conf_high: Array


class Range(NamedTuple):
    """A prediction equals `start` if nothing happens, and tends to `end` as the hazard grows."""

    start: Array
    end: Array

    def to_log_hazard(self, values: Array) -> Array:
        share = divide(np.abs(values - self.start), np.broadcast_to(np.abs(self.end - self.start), values.shape))
        return np.log(-np.log1p(-np.clip(share, np.finfo(float).tiny, 1 - np.finfo(float).eps)))

    def from_log_hazard(self, log_hazard: Array) -> Array:
        return self.start - (self.end - self.start) * np.expm1(-np.exp(log_hazard))


def draw_halves(cohort: Cohort, groups: Iterable[Array], n_pairs: int, rng: np.random.Generator) -> list[Array]:
    """Row masks, in complementary pairs of whole units; none if the cohort cannot be halved.

    They are not stratified, as the number of events is part of what varies. A half may lack an event, but it must
    have some follow-up for it. A few random pairs can by chance differ far less or more than is usual. So of many,
    those are kept that together differ as much as all do, in the excess events of each of the `groups` of rows.
    """
    block = cohort.unit % _MOST_BLOCKS
    n_blocks = int(block.max()) + 1
    if n_blocks < 2 * _FEWEST_UNITS:
        return []
    splits = rng.permuted(np.tile(np.arange(n_blocks) < n_blocks // 2, (_N_DRAWS, 1)), axis=1)
    for outcomes in cohort.events.values():
        is_followed = np.bincount(block, outcomes.known) > 0
        splits = splits[(splits & is_followed).any(axis=1) & (~splits & is_followed).any(axis=1)]
    if len(splits) < n_pairs:
        return []
    residuals = [_excess_events(outcomes.risk_sets) for outcomes in cohort.events.values()]
    totals = np.array([np.bincount(block, x * rows) for rows in groups for x in residuals])
    gaps = splits @ (totals.T - totals.mean(axis=1))
    return [half for split in splits[_typical(gaps, n_pairs)] for half in (split[block], ~split[block])]


def _excess_events(sets: RiskSets) -> Array:
    """Each row's weighted martingale residual, under the Nelson-Aalen hazard."""
    return sets.weight * ((sets.status == 1) - sets.over_follow_up(sets.cause_hazard(1)))


def _typical(gaps: Array, n_chosen: int) -> list[int]:
    """Rows whose mean square is near that of all rows, in every column. Each best offsets those before it."""
    surplus = divide(gaps**2, np.broadcast_to(np.mean(gaps**2, axis=0), gaps.shape)) - gaps.any(axis=0)
    chosen: list[int] = []
    for _ in range(n_chosen):
        misfit = np.sum((surplus + surplus[chosen].sum(axis=0)) ** 2, axis=1)
        misfit[chosen] = np.inf
        # Rounded, so that the order of the columns cannot break a tie.
        chosen.append(int(misfit.round(6).argmin()))
    return chosen


def unlearned_variance(log_risk: Array) -> Array:
    """Per event, an allowance for what the model has yet to learn of a subject's log hazard ratio.

    `log_risk` (pairs, events, rows) is from the half of each pair that lacks the row. The allowance is a multiple of
    the noise between halves, times the share of noise in their scores. So it fades once they agree on the signal.
    """
    noise = log_risk.var(axis=0, ddof=1).mean(axis=1)
    signal = log_risk.mean(axis=0).var(axis=1)
    return _UNLEARNED * noise * divide(noise, noise + signal)


def half_sample_limits(
    estimate: Array, halves: Iterable[Array], n_units: int, within: Range | None, unlearned: Array | float = 0.0
) -> Limits:
    """Pointwise 95% limits: on the log(-log) scale for a prediction `within` a range, and otherwise on its own."""
    if within is None:
        reach = _critical(n_units) * np.sqrt(_mean_square(half - estimate for half in halves) + unlearned)
        return Limits(estimate - reach, estimate + reach)
    centre = within.to_log_hazard(estimate)
    variance = _mean_square(np.clip(within.to_log_hazard(half) - centre, -_FARTHEST, _FARTHEST) for half in halves)
    # What all halves agree on, such as an event that has already happened, is certain.
    reach = _critical(n_units) * np.sqrt(variance + unlearned * (variance > 0))
    ends = np.array([within.from_log_hazard(centre - reach), within.from_log_hazard(centre + reach), estimate])
    ends = np.where((estimate == within.start) | (variance == 0), estimate, ends)
    return Limits(ends.min(axis=0), ends.max(axis=0))


def _mean_square(gaps: Iterable[Array]) -> Array:
    total, n_halves = np.zeros(()), 0
    for gap in gaps:
        total, n_halves = total + gap**2, n_halves + 1
    return total / n_halves


def _critical(n_units: int) -> float:
    """With few clusters, the spread between halves is itself uncertain."""
    from scipy.special import ndtri, stdtrit

    return float(_REACH * stdtrit(n_units - 1, 0.975) / ndtri(0.975))
