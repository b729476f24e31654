"""The baseline hazard of each interval: its cases over its time at risk."""

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.exposure import Exposure

# exp(-50) is 0 in every sum of probabilities.
_CERTAIN = 50.0
# Each round takes at least a third off the error.
_N_ROUNDS = 12
# With five at risk, one event takes less than a fifth off the curve of a subject like them.
FEWEST_AT_RISK = 5


def baseline_hazard(exposure: Exposure, risk: Array, fewest_at_risk: float = 0) -> Array:
    """The cumulative hazard of each interval, at a relative `risk` of 1.

    Where fewer than `fewest_at_risk` were at risk, it is taken as if that many had been, so that one subject's fate
    does not become everyone's.
    """
    weighted_risk = exposure.weight * risk
    n_events, at_risk = exposure.events(exposure.weight), exposure.time_at_risk(weighted_risk)
    hazard = divide(n_events, at_risk)
    is_instant = exposure.clock.is_instant
    if is_instant.any():
        tied = exposure.take(cases := np.flatnonzero(exposure.is_case & is_instant[exposure.interval]))
        hazard[is_instant] = _of_instants(tied, risk[cases], at_risk, fewest_at_risk > 0)[is_instant]
    if fewest_at_risk:
        hazard *= np.minimum(exposure.time_at_risk(np.ones(len(risk))) / fewest_at_risk, 1)
    return np.minimum(hazard, np.finfo(np.float32).max)


def _of_instants(cases: Exposure, risk: Array, at_risk: Array, never_certain: bool) -> Array:
    """The maximum likelihood estimate for grouped times (Prentice and Gloeckler 1978), by the EM algorithm."""
    n_events, risk_of_cases = cases.events(cases.weight), cases.events(cases.weight * risk)
    survivors = np.maximum(at_risk - risk_of_cases, 0)
    survivors[survivors < 1e-12 * at_risk] = 0
    if never_certain:
        survivors = np.maximum(survivors, divide(risk_of_cases, 2 * cases.events(np.ones(len(cases)))))
    # This start is exact if all have the same risk.
    cumulative = np.minimum(np.log1p(divide(risk_of_cases, survivors, otherwise=np.inf)), _CERTAIN)
    hazard = divide(n_events, risk_of_cases) * cumulative
    if not len(risk) or np.ptp(risk) == 0:
        return hazard
    for _ in range(_N_ROUNDS):
        own = np.clip(hazard[cases.interval] * risk, 1e-6, _CERTAIN)
        # The share of the instant that a case is expected to have lived through.
        lived = 1 / own - 1 / np.expm1(own)
        hazard = divide(n_events, survivors + cases.events(cases.weight * risk * lived))
    return hazard
