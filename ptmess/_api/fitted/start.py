"""Where a model's predictions meet a cohort with delayed entry: event-free, at the later of their two starts."""

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._process.origins import Origin
from ptmess._process.outcomes import Events
from ptmess._process.time_scales import is_later
from ptmess._validation.scored import observed_from
from ptmess._workers import Workers


def common_start(hazards: Probabilities, events: Events) -> float | None:
    """None without delayed entry."""
    starts = [observed_from(x) for x in events.values() if x.entry is not None and x.known.any()]
    return float(max(hazards.knots[0], *starts)) if starts else None


def incidence_from(
    hazards: Probabilities, features: Array, start: float | None, times: Array, workers: Workers
) -> Array:
    """Shape (rows, events, times), for those who are event-free at the start."""
    if start is None or not is_later(np.array(start), hazards.knots[0]):
        return hazards.predict(features, "incidence", times, workers)
    if isinstance(hazards, Hazards) and hazards.process.is_within_limit:
        event_free = Origin.at_start(features.shape[1])
        origin = Origin(np.full(features.shape[1], start), event_free.state, event_free.arrival)
        return hazards.predict(features, "incidence", times, workers, origin)
    # Without one system of states, each event has only its rivals.
    incidence = hazards.predict(features, "incidence", np.append(start, times), workers)
    at_risk = hazards.predict(features, "survival", np.array([start]), workers)
    gained = incidence[:, :, 1:] - incidence[:, :, :1]
    return np.where(times < start, np.nan, gained / np.where(at_risk > 0, at_risk, np.nan))
