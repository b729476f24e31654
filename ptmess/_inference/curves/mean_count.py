"""The mean cumulative number of a recurrent event."""

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._process.outcomes import Outcomes
from ptmess._process.time_scales import is_later


def ending_rows(own: Outcomes, other: Outcomes) -> Array | None:
    """The rows of `own` that stop at the event `other`, if that is terminal: nobody is followed past it."""
    assert own.subject is not None and other.subject is not None
    happened = other.status == 1
    ended = np.full(own.subject.max() + 1, np.inf)
    np.minimum.at(ended, other.subject[happened], other.time[happened])
    end = ended[own.subject]
    if not happened.any() or is_later(own.time, end).any():
        return None
    return own.known & ~is_later(end, own.time)


def mean_count(outcomes: Outcomes, ends: Array, times: Array) -> tuple[Array, Array]:
    """The mean number of events by each time, and its infinitesimal jackknife standard error; NaN past follow-up.

    The mean is the sum of S(u-) dA(u), where A is the Nelson-Aalen estimate, and S is Kaplan-Meier for the terminal
    event, which `ends` some rows. This is Ghosh and Lin's estimate. Without a terminal event it is A.
    """
    sets = outcomes.risk_sets
    rate = sets.cause_hazard(1)
    death_rate = divide(sets.at_exit(sets.weight * ends), sets.at_risk)
    alive_before = np.concatenate([[1.0], np.cumprod(1 - death_rate)[:-1]])
    mean = np.cumsum(alive_before * rate)
    positions, errors = sets.position(times), []
    for at in positions:
        is_past = np.arange(len(mean)) <= at
        per_event = is_past * divide(alive_before, sets.at_risk)
        per_death = is_past * divide(mean - mean[at], sets.at_risk * (1 - death_rate))
        jumps = (sets.status == 1) * per_event[sets.exit] + ends * per_death[sets.exit]
        influence = sets.weight * (jumps - sets.over_follow_up(per_event * rate + per_death * death_rate))
        errors.append(np.sqrt(np.sum(outcomes.per_unit(influence) ** 2)))
    unknown = times > sets.times[-1]
    return np.where(unknown, np.nan, mean[positions]), np.where(unknown, np.nan, errors)
