"""Keeping an event's overall hazard right where part of its history is unknown.

Its coefficients come from the time in which the history is known. That time may be little, or not typical, as when
relapse is blank for those who died early. So its baseline is scaled, in all states alike, until the model expects
as many cases in each interval as all follow-up shows.
"""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.baseline import FEWEST_AT_RISK, baseline_hazard
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.product_integral import Request, Start
from ptmess._hazards.system import System
from ptmess._workers import Workers

# Leaving out a smaller share of the cases cannot move a probability by more than this.
_HARMLESS = 0.01
# A scaled hazard changes who is left in which state. Each round takes about nine tenths off the remaining error.
_N_ROUNDS = 3
# The mean hazard of those at risk comes from a sample of this many subjects times intervals.
_N_CELLS = 100_000


def needs_anchor(exposure: Exposure, parents: int) -> bool:
    is_unknown = exposure.unknown[exposure.is_case] & parents > 0
    return bool(is_unknown.sum() > _HARMLESS * len(is_unknown))


def anchored(system: System, k: int, exposure: Exposure, features: Array, workers: Workers) -> System:
    observed = baseline_hazard(exposure, np.ones(len(exposure)), FEWEST_AT_RISK * (len(features) > 0))
    sample = _sample(exposure)
    is_own = np.array([x.event == k for x in system.process.transitions])
    for _ in range(_N_ROUNDS):
        ratio = divide(observed, _expected(system, k, sample, features[:, sample.subject], workers), otherwise=1)
        system = replace(system, baseline=system.baseline * np.where(is_own, ratio[:, None], 1))
    return system


def _sample(exposure: Exposure) -> Exposure:
    """A stay per subject, over all its time at risk, for subjects spread evenly over the ends of follow-up."""
    _, first, n_stays = np.unique(exposure.subject, return_index=True, return_counts=True)
    whole = replace(exposure.take(first), stop=exposure.stop[first + n_stays - 1])
    step = -(-len(whole) * len(whole.clock) // _N_CELLS)
    return whole.take(np.argsort(whole.stop, kind="stable")[::-step])


def _expected(system: System, k: int, sample: Exposure, features: Array, workers: Workers) -> Array:
    """Per interval, the hazard that the model gives those at risk, knowing only that they were event-free at entry."""
    edges, states = system.clock.edges, np.array(system.process.states)
    readings = np.arange(len(edges), dtype=float)
    counted = np.array([states >> k & 1 == 1, states & system.process.closed_by[k] == 0])
    entry = np.interp(sample.start, readings, edges)
    start = Start(np.zeros(len(sample), np.intp), sample.start, entry, np.zeros(len(sample)))
    curves = system.occupy(features, start, Request(edges, readings, counted, False, 0), workers)
    incidence, survival = curves[:, 0], curves[:, 1]
    happens, leaves = np.diff(incidence), -np.diff(survival)
    # Those whom a rival takes are at risk for half the interval.
    probability = divide(happens, survival[:, :-1] - (leaves - happens) / 2)
    entered = np.clip(readings[1:] - sample.start[:, None], 0, 1)
    at_risk = entered - np.clip(readings[1:] - sample.stop[:, None], 0, 1)
    weight = sample.weight[:, None] * at_risk
    mean = divide(np.sum(weight * divide(probability, entered), axis=0), weight.sum(axis=0))
    return -np.log1p(-np.minimum(mean, 1 - 1e-12))
