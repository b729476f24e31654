"""The mean cumulative number of a recurrent event."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.curves.influence import sum_influence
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
    sets = replace(outcomes.risk_sets, status=ends)
    steps = sets.weight * (outcomes.status == 1) * sets.mass_per_weight[sets.exit]
    positions = sets.position(times)
    mean = np.cumsum(sets.at_exit(steps))[positions]
    errors = [np.linalg.norm(outcomes.per_unit(sum_influence(sets, steps * (sets.exit <= at)))) for at in positions]
    unknown = times > sets.times[-1]
    return np.where(unknown, np.nan, mean), np.where(unknown, np.nan, errors)
