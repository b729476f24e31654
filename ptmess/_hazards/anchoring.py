"""Formula 7: keeping an event's overall hazard right where part of its history is unknown.

Its coefficients come from the time in which the history is known. That time may be little, or not typical, as when
relapse is blank for those who died early. So its baseline is scaled, in all states alike, until the model expects
as many cases in each interval as all follow-up shows.
"""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.model import HazardModel
from ptmess._hazards.product_integral import Request, Start
from ptmess._process.stays import Stays
from ptmess._workers import Workers

# Leaving out a smaller share of the cases cannot move a probability by more than this.
_HARMLESS = 0.01
# The mean hazard of those at risk comes from a sample of this many subjects times intervals.
_N_CELLS = 100_000


def needs_anchor(stays: Stays, k: int, parents: int) -> bool:
    is_unknown = stays.unknown[stays.event == k] & parents > 0
    return bool(is_unknown.sum() > _HARMLESS * len(is_unknown))


def anchored(
    model: HazardModel, k: int, stays: Stays, observed: Array, features: Array, workers: Workers
) -> HazardModel:
    """Formula 7. `stays` are in ticks, and `observed` is their hazard in each interval, whatever the state."""
    sample = _sample(stays, len(model.grid))
    is_own = np.array([x.event == k for x in model.process.transitions])
    # A scaled hazard changes who is left in which state. Each round takes about nine tenths off the remaining error.
    for _ in range(3):
        ratio = divide(observed, _expected(model, k, sample, features[:, sample.row], workers), otherwise=1)
        model = replace(model, baseline=model.baseline * np.where(is_own, ratio[:, None, None], 1))
    return model


def _sample(stays: Stays, n_intervals: int) -> Stays:
    """A weighted sample of the rows, each as one stay. It is denser among the longest followed, who are few."""
    stays = stays.take(np.lexsort([stays.start, stays.row]))
    _, first, n_stays = np.unique(stays.row, return_index=True, return_counts=True)
    whole = replace(stays.take(first), stop=stays.stop[first + n_stays - 1])
    ranks = np.unique(
        (len(whole) * np.linspace(0, 1, _N_CELLS // n_intervals + 1, endpoint=False) ** 2).astype(np.intp)
    )
    sample = whole.take(np.argsort(-whole.stop, kind="stable")[ranks])
    return replace(sample, weight=sample.weight * np.diff(ranks, append=len(whole)))


def _expected(model: HazardModel, k: int, sample: Stays, features: Array, workers: Workers) -> Array:
    """Per interval, the hazard that the model gives those at risk, knowing only that they were event-free at entry."""
    process, edges, states = model.process, model.grid.edges, np.array(model.process.states)
    readings = np.arange(len(edges), dtype=float)
    first, last = (x[:, None] / model.grid.ticks_per_interval for x in (sample.start, sample.stop))
    counted = np.array([process.holds(states, k), process.is_open(states, k)])
    entry = np.interp(first[:, 0], readings, edges)
    # At an origin the state is known.
    state, arrival = (x * (model.first_origin is not None) for x in (sample.state, sample.arrival))
    start = Start(process.index(state), first[:, 0], entry, arrival)
    curves = model.occupy(features, start, Request(edges, readings, counted, False, 0), workers)
    incidence, survival = curves[:, 0], curves[:, 1]
    happens, leaves = np.diff(incidence), -np.diff(survival)
    # Those whom a rival takes are at risk for half the interval.
    probability = divide(happens, survival[:, :-1] - (leaves - happens) / 2)
    entered = np.clip(readings[1:] - first, 0, 1)
    weight = sample.weight[:, None] * (entered - np.clip(readings[1:] - last, 0, 1))
    mean = divide(np.sum(weight * divide(probability, entered), axis=0), weight.sum(axis=0))
    return -np.log1p(-np.minimum(mean, 1 - 1e-12))
