"""The effect of the time since the last event, as a step function over phases."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.terms import Prior, plain_terms, single_bits
from ptmess._inference.cox.likelihood import CoxData, fit_cox
from ptmess._process.timeline import Timeline

# Each phase adds to the time of a prediction, and eight already follow a Weibull hazard to within 0.01 of risk.
_MOST_PHASES, _CASES_PER_PHASE = 8, 30
# The prior spread of the step from one phase to the next, as a log hazard ratio.
_STEP = 0.4
# The phases are kept if they raise the log of the marginal likelihood by this much: a Bayes factor of 20.
_EVIDENCE = 3.0
# So many cases fix each phase's effect to 0.02. Larger data are sampled, as phases multiply the stays.
_ENOUGH_CASES = 20_000
# The day of an event is a phase of its own once it has this many cases. Its hazard is rarely that of later days: it
# has half the time at risk between two visits, and all the events that are fatal at once.
_FEWEST_ON_THE_DAY, _STEP_FROM_THE_DAY = 3, 1.5


def choose_cuts(timeline: Timeline, exposures: list[Exposure], parents: list[int]) -> Array:
    """The durations that part the phases, so that they hold equal numbers of cases. All events share them."""
    durations = []
    for time, exposure, bits in zip(timeline.time, exposures, parents, strict=True):
        cases = exposure.is_case & (exposure.state & bits > 0)
        durations.append(time[exposure.subject[cases]] - exposure.since[cases])
    pooled = np.concatenate(durations)
    n_phases = min(max(map(len, durations)) // _CASES_PER_PHASE, _MOST_PHASES)
    ends = np.quantile(pooled, np.arange(1, n_phases) / n_phases, method="lower") if n_phases > 1 else np.empty(0)
    if np.count_nonzero(pooled == 0) >= _FEWEST_ON_THE_DAY:
        ends = np.append(ends, 0)
    if not len(ends):
        return ends
    # Just past a duration, so that rounding cannot put equal durations in different phases.
    cuts = np.unique(ends) + 1e-6 * pooled.mean()
    return cuts[cuts < pooled.max()]


def split_at_phases(exposure: Exposure, cuts: Array) -> tuple[Exposure, Array]:
    """The stays cut into phases, and each one's phase."""
    bounds = [exposure.start, *(exposure.clock.read(exposure.since + cut) for cut in cuts), exposure.stop]
    bounds_in_stay = np.clip(bounds, exposure.start, exposure.stop)
    phase, row = np.nonzero(np.diff(bounds_in_stay, axis=0) > 0)
    parts, stop = exposure.take(row), bounds_in_stay[phase + 1, row]
    parts = replace(parts, start=bounds_in_stay[phase, row], stop=stop, is_case=parts.is_case & (stop == parts.stop))
    return parts, phase


def fit_duration_effects(exposure: Exposure, features: Array, prior: Prior, parents: int, cuts: Array) -> Array:
    """Each phase's log hazard ratio; all 0 without evidence.

    The stays after an event have a baseline hazard of their own here, so that time itself is not taken for duration.
    """
    effects = np.zeros(len(cuts) + 1)
    rows = np.flatnonzero(exposure.state & parents)
    after = exposure.take(rows[:: np.count_nonzero(exposure.is_case[rows]) // _ENOUGH_CASES + 1])
    has_day = np.count_nonzero(after.split_at_day_end()[0].is_case) >= _FEWEST_ON_THE_DAY
    has_phases = np.count_nonzero(after.is_case) >= 2 * _CASES_PER_PHASE
    if not len(cuts) or not (has_day or has_phases):
        return effects
    parts, phase = split_at_phases(after, cuts)
    # Outside instants, the day of the event is a sliver of time that would count as a whole tick at risk.
    is_sliver = has_day & (phase == 0) & ~np.append(after.clock.is_instant, False)[parts.start.astype(np.intp)]
    lasts = np.flatnonzero(~is_sliver)
    parts, phase = parts.take(lasts), phase[lasts]
    each = single_bits(parents)
    terms = plain_terms(features, prior, parents, each if len(each) > 1 else [], 2.0)
    x = terms.columns(features, parts)
    steps = phase[:, None] > np.arange(len(cuts))
    # The step from the day of the event needs no evidence.
    n_sure = int(has_day)
    x, steps = np.hstack([x, steps[:, :n_sure]]), steps[:, n_sure:]
    spread = np.append(terms.spread, [_STEP_FROM_THE_DAY] * n_sure)
    chosen = fit_cox(CoxData(parts.risk_sets, parts.is_case, x), np.append(terms.mean, np.zeros(n_sure)), spread**-2.0)
    if has_phases:
        data = CoxData(parts.risk_sets, parts.is_case, np.hstack([x, steps]))
        spread = np.append(spread, np.full(steps.shape[1], _STEP))
        model = fit_cox(data, np.append(chosen.beta, np.zeros(steps.shape[1])), spread**-2.0)
        # Laplace's approximation: the gain, less the price of narrowing the prior to the posterior.
        narrowing = np.linalg.slogdet(model.variance[x.shape[1] :, x.shape[1] :] / _STEP**2)[1]
        if model.gain + narrowing / 2 >= _EVIDENCE:
            chosen = model
    sizes = chosen.beta[len(terms.mean) :]
    effects[1:] = np.cumsum(np.pad(sizes, (0, len(cuts) - len(sizes))))
    return effects - effects[phase[parts.is_case]].mean()
