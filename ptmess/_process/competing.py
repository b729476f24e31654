"""Each event's outcome once the events that rule it out are counted."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later, rounding_margin
from ptmess._process.window import find_window

# A composite must share its day with the part this often, or chance alone could have put it first every time.
_FEWEST_SHARED_DAYS = 5


@dataclass(frozen=True)
class FirstCause:
    """Per subject, when the risk of an event ended. Cause 1 is the event, 2 its first rival, and so on; 0 is none.

    `is_unclear` marks those without the event whose rival outcome is missing.
    """

    time: Array
    cause: Array
    is_unclear: Array
    window: float


def exactly_timed(cohort: Cohort, process: Process) -> list[str]:
    """The events whose time at risk is known: neither they nor their rivals are seen only at visits."""
    at_visits = set(cohort.interval_censored)
    return [event for event in cohort.follow_up if at_visits.isdisjoint([event, *process.rivals(event)])]


def first_cause(event: str, events: Events, process: Process) -> FirstCause:
    """The first event wins. A rival competes at its own time, if that is within the window after the last check."""
    own, rivals = events[event], [events[name] for name in process.rivals(event)]
    if not rivals:
        return FirstCause(own.time, own.status, np.zeros(len(own.time), bool), np.inf)
    rival = _first_of(rivals)
    has_rival = rival.status > 0
    happened = own.status == 1
    for other in rivals:
        happened &= ~((other.status == 1) & (own.time > other.time + rounding_margin(other, own)))
    window = find_window(own, rival)
    # Past the last check on anyone, nothing shows how often the event happens.
    reach = own.time + window if np.isinf(window) else np.minimum(own.time + window, np.nanmax(own.time))
    is_ruled_out = ~happened & has_rival & own.known & ~is_later(rival.time, reach)
    extended = own.time if np.isinf(window) else np.fmax(own.time, np.minimum(reach, rival.time))
    time = np.select([happened, is_ruled_out], [own.time, rival.time], extended)
    cause = np.select([happened, is_ruled_out], [1, 1 + rival.status])
    is_unclear = own.known & ~happened & ~np.all([x.known for x in rivals], axis=0)
    return FirstCause(time, cause, is_unclear, window)


def _first_of(rivals: list[Outcomes]) -> Outcomes:
    """The first of several events, with its number from 1 as the status."""
    if len(rivals) == 1:
        return rivals[0]
    times = np.array([np.where(x.status == 1, x.time, np.inf) for x in rivals])
    first, followed = times.min(axis=0), np.fmin.reduce([x.time for x in rivals])
    happened = np.isfinite(first)
    entry = None if rivals[0].entry is None else np.where(np.isnan(followed), np.nan, rivals[0].entry)
    status = happened * (1 + times.argmin(axis=0))
    return replace(rivals[0], time=np.where(happened, first, followed), status=status, entry=entry)


def with_rivals(event: str, events: Events, process: Process) -> Outcomes:
    """The outcome for a competing-risks estimate, with the causes of `first_cause`."""
    own = events[event]
    if not process.rivals(event):
        return own
    first = first_cause(event, events, process)
    usable = own.known if own.entry is None else own.known & is_later(first.time, own.entry)
    weight = own.weight
    if (stand_in := stand_in_weights(own, first, usable)) is not None:
        weight, usable = own.mass * stand_in, usable & ~first.is_unclear
    entry = None if own.entry is None else np.where(usable, own.entry, np.nan)
    time = np.where(usable, first.time, np.nan)
    return replace(own, time=time, status=first.cause * usable, entry=entry, weight=weight)


def stand_in_weights(own: Outcomes, first: FirstCause, usable: Array) -> Array | None:
    """An unclear subject may have been censored or ruled out, so the others without the event stand in for it.

    This gives the factors of their weights.
    """
    unclear, stand_ins = usable & first.is_unclear, usable & (first.cause != 1) & ~first.is_unclear
    if not (unclear.any() and stand_ins.any()):
        return None
    return 1 + stand_ins * own.mass[unclear].sum() / own.mass[stand_ins].sum()


def with_overlaps(process: Process, events: Events) -> Process:
    """Add the composites that the data show, and the rivals that they show on one day."""
    pairs = permutations(events, 2)
    implies = {(j, k) for j, k in pairs if _includes(events[k], events[j])}
    process = replace(process, implies=frozenset(implies))
    rank = dict(zip(process.events, process.tie_rank, strict=True))
    coincide = {
        (j, k)
        for j, k in process.rules_out - process.implies
        if rank[j] < rank[k] and np.any((events[j].status == 1) & (events[k].status == 1))
        if np.any((first_cause(j, events, process).cause == 1) & (first_cause(k, events, process).cause == 1))
    }
    return replace(process, coincide=frozenset(coincide))


def _includes(composite: Outcomes, part: Outcomes) -> bool:
    """Whether an event is a composite with the other as a part, as "progression or death" has death."""
    happened = (part.status == 1) & composite.known
    if not composite.status[happened].all():
        return False
    margin = rounding_margin(part, composite)[happened]
    delay = composite.time[happened] - part.time[happened]
    return bool((delay <= margin).all() and np.sum(delay >= -margin) >= _FEWEST_SHARED_DAYS)


class EarlyStops(NamedTuple):
    """Of the rows last checked for an event before its rival happened: those within the window, and those past it."""

    n_competing: int
    n_censored: int


def early_stops(event: str, events: Events, process: Process) -> EarlyStops:
    own, first = events[event], first_cause(event, events, process)
    has_rival = np.any([events[name].status == 1 for name in process.rivals(event)], axis=0)
    competes = (first.cause > 1) & is_later(first.time, own.time)
    return EarlyStops(int(competes.sum()), int(np.sum(own.known & has_rival & (first.cause == 0))))
