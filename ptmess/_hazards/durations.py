"""The effect of the time since the last event, as a step function over phases."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._estimates.cox import CoxData, fit_cox
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.terms import Prior, plain_terms, single_bits
from ptmess._history.timeline import Timeline

# Each phase adds to the time of a prediction, and eight already follow a Weibull hazard to within 0.01 of risk.
_MOST_PHASES, _CASES_PER_PHASE = 8, 30
# The prior spread of the step from one phase to the next, as a log hazard ratio.
_STEP = 0.4
# The phases are kept if they raise the log of the marginal likelihood by this much: a Bayes factor of 20.
_EVIDENCE = 3.0


def choose_cuts(timeline: Timeline, exposures: list[Exposure], parents: list[int]) -> Array:
    """The durations that part the phases, so that they hold equal numbers of cases. All events share them."""
    durations = []
    for time, exposure, bits in zip(timeline.time, exposures, parents, strict=True):
        cases = exposure.is_case & (exposure.state & bits > 0)
        durations.append(time[exposure.subject[cases]] - exposure.since[cases])
    pooled = np.concatenate(durations)
    n_phases = min(max(map(len, durations)) // _CASES_PER_PHASE, _MOST_PHASES)
    if n_phases < 2:
        return np.empty(0)
    # Just past a duration, so that rounding cannot put equal durations in different phases.
    cuts = np.unique(np.quantile(pooled, np.arange(1, n_phases) / n_phases, method="lower")) + 1e-6 * pooled.mean()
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
    after = exposure.take(np.flatnonzero(exposure.state & parents))
    if not len(cuts) or np.count_nonzero(after.is_case) < 2 * _CASES_PER_PHASE:
        return effects
    parts, phase = split_at_phases(after, cuts)
    each = single_bits(parents)
    terms = plain_terms(features, prior, parents, each if len(each) > 1 else [], 2.0)
    x = terms.columns(features, parts)
    without = fit_cox(CoxData(parts.risk_sets, parts.is_case, x), terms.mean, terms.spread**-2.0)
    steps = phase[:, None] > np.arange(len(cuts))
    data = CoxData(parts.risk_sets, parts.is_case, np.hstack([x, steps]))
    spread = np.append(terms.spread, np.full(len(cuts), _STEP))
    model = fit_cox(data, np.append(without.coefficients, np.zeros(len(cuts))), spread**-2.0)
    # Laplace's approximation: the gain, less the price of narrowing the prior to the posterior.
    narrowing = np.linalg.slogdet(model.variance[x.shape[1] :, x.shape[1] :] / _STEP**2)[1]
    if model.gain + narrowing / 2 < _EVIDENCE:
        return effects
    effects[1:] = np.cumsum(model.coefficients[x.shape[1] :])
    return effects - effects[phase[parts.is_case]].mean()
