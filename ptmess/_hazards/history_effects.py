"""How much each earlier event raises one event's hazard, and so which of them its model must know of."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.terms import Prior, bits_seen, plain_terms, single_bits
from ptmess._inference.cox.likelihood import CoxData, fit_cox, robust_variance
from ptmess._process.timeline import Timeline

# Wide enough to move no estimate that the data support, and still to keep the others finite.
_VAGUE = 10.0
# An earlier event is always used if its unknown stretches hold no more than this share of the cases.
_AFFORDABLE_LOSS = 0.1
# With an effect of this many standard errors, it is worth up to this share.
_CLEAR_EFFECT, _LARGEST_LOSS = 3.0, 0.75


@dataclass(frozen=True)
class HistoryEffects:
    """Per earlier event: the log hazard ratio (NaN without cases both before and after it), and the cases after it."""

    log_ratio: Array
    std_error: Array
    n_event: Array


def fit_history_effects(timeline: Timeline, exposure: Exposure, features: Array, prior: Prior) -> HistoryEffects:
    """One Cox model on all follow-up. Where an earlier event is unknown, that has an indicator of its own."""
    # Two events on one day are a transition of their own: the data do not show their order.
    _, exposure = exposure.split_at_day_end()
    n_events = len(timeline.process.events)
    log_ratio, std_error = np.full((2, n_events), np.nan)
    seen, cases = bits_seen(exposure.state), exposure.take(np.flatnonzero(exposure.is_case))
    n_after = np.array([np.count_nonzero(cases.state >> j & 1) for j in range(n_events)])
    if not n_after.any():
        return HistoryEffects(log_ratio, std_error, n_after)

    terms = plain_terms(features, prior, seen, single_bits(seen), _VAGUE)
    unknown = (exposure.unknown[:, None] & np.array(single_bits(bits_seen(exposure.unknown) & seen), np.int64)) > 0
    data = CoxData(exposure.risk_sets, exposure.is_case, np.hstack([terms.columns(features, exposure), unknown]))
    spread = np.append(terms.spread, np.full(unknown.shape[1], _VAGUE))
    model = fit_cox(data, np.append(terms.mean, np.zeros(unknown.shape[1])), spread**-2.0, tolerance=1e-3)
    variance = model.variance
    if timeline.cluster is not None or np.ptp(exposure.weight) > 0:
        unit = exposure.subject if timeline.cluster is None else timeline.cluster[exposure.subject]
        variance = robust_variance(model, unit)

    for column, bit in enumerate(single_bits(seen), len(terms.feature)):
        j = bit.bit_length() - 1
        if n_after[j] and np.any((cases.state | cases.unknown) & bit == 0):
            log_ratio[j], std_error[j] = model.beta[column], np.sqrt(variance[column, column])
    return HistoryEffects(log_ratio, std_error, n_after)


def choose_parents(timeline: Timeline, k: int, exposure: Exposure, effects: HistoryEffects) -> int:
    """The bits of the events that event k's hazard depends on. Its model drops the time in which one is unknown.

    The events that it rules out are always among them, as their incidence needs its hazard before they happen.
    """
    process, seen = timeline.process, bits_seen(exposure.state)
    parents = seen & process.state_of(process.terminal.get(process.events[k], []))
    unknown = exposure.unknown[exposure.is_case]
    evidence = np.nan_to_num(np.abs(effects.log_ratio) / effects.std_error)
    for j in np.argsort(-evidence, kind="stable").tolist():
        share = _LARGEST_LOSS if evidence[j] > _CLEAR_EFFECT else _AFFORDABLE_LOSS
        allowed = max(share * len(unknown), int(np.count_nonzero(unknown & parents)))
        if seen >> j & 1 and np.count_nonzero(unknown & (parents | 1 << j)) <= allowed:
            parents |= 1 << j
    return parents
