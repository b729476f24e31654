"""The mean cumulative number of a recurrent event."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
from ptmess._process.occurrences import Occurrences
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets
from ptmess._process.time_scales import is_later


def between_occurrences(subjects: Outcomes, own: Occurrences) -> Outcomes:
    """A (start, stop] row up to each occurrence, and one from the last to the end. `subject` is a row of `subjects`."""
    last = np.where(own.count > 0, np.append(own.times, np.nan)[own.first + own.count - 1], np.nan)
    goes_on = np.flatnonzero((own.count == 0) | is_later(own.end, last))
    subject, time = np.append(own.subject, goes_on), np.append(own.times, own.end[goes_on])
    order = np.argsort(subject, kind="stable")
    subject, time, status = subject[order], time[order], order < len(own.times)
    entry = np.where(np.diff(subject, prepend=-1) != 0, -np.inf, np.roll(time, 1))
    rows, is_known = subjects.take(subject), ~np.isnan(own.end[subject])
    entry, time = np.where(is_known, [entry, time], np.nan)
    cluster = subject if rows.cluster is None else rows.cluster
    return replace(
        rows, time=time, status=(status & is_known).astype(np.int8), entry=entry, subject=subject, cluster=cluster
    )


def ending_rows(own: Outcomes, other: Outcomes) -> Array | None:
    """The rows of `own` that stop at the event `other`, if that is terminal: nobody is followed past it."""
    assert own.subject is not None
    subject = np.arange(len(other.time)) if other.subject is None else other.subject
    happened = other.status == 1
    ended = np.full(own.subject.max() + 1, np.inf)
    np.minimum.at(ended, subject[happened], other.time[happened])
    end = ended[own.subject]
    if not happened.any() or is_later(own.time, end).any():
        return None
    return own.known & ~is_later(end, own.time)


def mean_count(outcomes: Outcomes, ends: Array) -> tuple[Array, Array]:
    """The mean number of events by each time of the risk sets, and its infinitesimal jackknife standard error.

    The mean is the sum of S(u-) dA(u), where A is the Nelson-Aalen estimate, and S is Kaplan-Meier for the terminal
    event, which `ends` some rows. This is Ghosh and Lin's estimate. Without a terminal event it is A.
    """
    sets = replace(outcomes.risk_sets, status=ends)
    steps = sets.weight * (outcomes.status == 1) * sets.mass_per_weight[sets.exit]
    mean = np.cumsum(sets.at_exit(steps))
    unit = np.arange(len(steps)) if outcomes.cluster is None else outcomes.cluster
    return mean, np.sqrt(np.maximum(_variance(sets, steps, mean, unit), 0))


def _variance(sets: RiskSets, steps: Array, mean: Array, unit: Array) -> Array:
    """The units' squared `sum_influence`, summed at all times in one pass.

    At t, a unit's influence is a + b mean(t) + r (G(t) + mean(t) H(t)), where r is its weight at risk. (a, b, r)
    changes only when one of its rows enters or leaves, so the sums of their products are running sums.
    """
    per_survivor = divide(1.0, sets.event_free)
    h = np.cumsum(per_survivor * sets.hazard)
    g = -np.cumsum(mean * per_survivor * sets.hazard + divide(sets.at_exit(steps), sets.at_risk))
    weight, enter, exit = sets.weight, sets.enter, sets.exit
    of_death = weight * (sets.status > 0) * per_survivor[exit]
    on_entry = [-weight * g[enter], -weight * h[enter], weight]
    on_exit = [weight * g[exit] + steps + of_death * mean[exit], weight * h[exit] - of_death, -weight]

    at, owner = np.append(enter, exit), np.tile(unit, 2)
    order = np.lexsort([at, owner])
    change = np.hstack([on_entry, on_exit])[:, order]
    after = pd.DataFrame(change.T).groupby(owner[order]).cumsum().to_numpy().T
    before = after - change
    factors, variance = [np.ones(len(mean)), mean, g + mean * h], np.zeros(len(mean))
    for j, k in product(range(len(factors)), repeat=2):
        gains = np.bincount(at[order], after[j] * after[k] - before[j] * before[k], len(mean))
        variance += factors[j] * factors[k] * np.cumsum(gains)
    return variance
