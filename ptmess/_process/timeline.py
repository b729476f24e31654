"""Every subject's events on one time line, made consistent with the states."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort
from ptmess._process.competing import first_cause, stand_in_weights, with_rivals
from ptmess._process.process import Process
from ptmess._process.risk_sets import merge_ties


@dataclass(frozen=True)
class Timeline:
    """The arrays are (events, subjects).

    The risk of an event runs from `entry` (-inf without delayed entry) to `time` (NaN if the outcome is missing).
    Then it has `happened`, or been ruled out, or is `censored`. `window` has a value per event.
    """

    process: Process
    entry: Array
    time: Array
    happened: Array
    censored: Array
    weight: Array
    cluster: Array | None
    window: Array


def make_timeline(cohort: Cohort, process: Process) -> Timeline:
    events = cohort.events
    firsts = [first_cause(event, events, process) for event in process.events]
    time, cause = np.array([x.time for x in firsts]), np.array([x.cause for x in firsts])
    happened = cause == 1
    entry = _entries(cohort, process.events)
    weight = np.tile(np.ones(len(cohort)) if cohort.weight is None else cohort.weight, (len(time), 1))
    for j, k in _positions(process, process.rules_out):
        both = happened[j] & happened[k]
        time[k, both] = np.minimum(time[j, both], time[k, both])
        # Where the rival's outcome is missing, the event still shows that it had not happened by then.
        own = events[process.events[k]]
        if firsts[k].is_unclear.any() and (stand_in := stand_in_weights(own, firsts[k], own.known)) is not None:
            weight[j] = np.maximum(weight[j], stand_in)
        shown = happened[k] & ~events[process.events[j]].known
        time[j, shown] = np.fmax(time[j, shown], time[k, shown])
        entry[j, shown] = entry[k, shown]
    for part, composite in _positions(process, process.implies):
        both = happened[part] & happened[composite]
        time[composite, both] = np.minimum(time[part, both], time[composite, both])
    window = np.array([x.window for x in firsts])
    return Timeline(process, entry, _ties_merged(time), happened, cause == 0, weight, cohort.cluster, window)


def first_event_timeline(cohort: Cohort, process: Process, event: str) -> Timeline:
    """The event and its rivals alone, as competing causes."""
    causes = (event, *process.rivals(event))
    reduced = Process(causes, frozenset((j, k) for j in causes for k in causes if j != k))
    outcomes = with_rivals(event, cohort.events, process)
    happened = outcomes.status == 1 + np.arange(len(causes))[:, None]
    shared = _entries(cohort, (event,))[0], _ties_merged(outcomes.time), outcomes.status == 0, outcomes.mass
    entry, time, censored, weight = (np.broadcast_to(x, happened.shape) for x in shared)
    return Timeline(reduced, entry, time, happened, censored, weight, cohort.cluster, np.zeros(len(causes)))


def _entries(cohort: Cohort, events: tuple[str, ...]) -> Array:
    entries = (cohort.follow_up[event].entry for event in events)
    return np.array([np.full(len(cohort), -np.inf) if x is None else x for x in entries])


def _positions(process: Process, pairs: frozenset[tuple[str, str]]) -> list[tuple[int, int]]:
    return sorted((process.events.index(j), process.events.index(k)) for j, k in pairs)


def _ties_merged(time: Array) -> Array:
    distinct, positions = merge_ties(time.ravel())
    return np.where(np.isnan(time), np.nan, distinct[positions].reshape(time.shape))
