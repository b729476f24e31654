"""Which events rule out which, and each event's outcome once its rivals are counted."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._survival.outcomes import TIE_TOLERANCE, Events, Outcomes

Terminal = dict[str, list[str]]

# A terminal event may leave this share of the expected subjects under follow-up: real data have exceptions.
_EXCEPTIONS = 0.1
# The chance, at most, that follow-up ended so often for other reasons.
_COINCIDENCE = 0.01


def resolve_terminal(terminal: object, events: Events) -> Terminal:
    """Each terminal event with the events that it rules out, from "auto", a list or a mapping."""
    if isinstance(terminal, str) and terminal == "auto":
        pairs = [(j, k) for j, k in permutations(events, 2) if _rules_out(events[j], events[k])]
    else:
        named = terminal if isinstance(terminal, Mapping) else dict.fromkeys(_names(terminal, events))
        pairs = [
            (j, k)
            for j in _names(list(named), events)
            for k in (_names(named[j], events) if isinstance(terminal, Mapping) else events)
        ]
    found = {j: [k for k in events if k != j and (j, k) in pairs] for j in events}
    return {j: ruled_out for j, ruled_out in found.items() if ruled_out}


def _names(given: object, events: Events) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if unknown := [name for name in names if not isinstance(name, str) or name not in events]:
        raise PtmessError(
            f"terminal names {listing(unknown)}, but the events are {listing(events, 20)}. "
            "Give 'auto', a list of events ([] for none), or a mapping from each to those that it rules out."
        )
    return [str(name) for name in names]


def _later(first: Array, second: Array) -> Array:
    return first > second + TIE_TOLERANCE * np.maximum(second, 1)


def _rules_out(ending: Outcomes, other: Outcomes) -> bool:
    """Whether next to nobody is followed for `other` after the event `ending`, though many would be otherwise."""
    happened = (ending.status == 1) & other.known
    still_open = happened & ((other.status == 0) | _later(other.time, ending.time))
    if not still_open.any():
        return False
    if np.array_equal(ending.time, other.time, equal_nan=True):
        return True
    at, last_seen = ending.time[still_open], other.time[still_open]
    n_followed = np.count_nonzero(_later(last_seen, at))
    if n_followed > _EXCEPTIONS * len(at):
        return False
    # How long follow-up for `other` lasts when `ending` does not interfere.
    sets = other.risk_sets
    lost = replace(sets, status=other.known & (other.status == 0) & ~happened, weight=sets.weight * ~happened)
    would_be_followed = np.minimum(lost.survival[sets.position(at)], 0.95)
    # Stopping on the very day is telling in itself, unless others stop on that day anyway.
    same_day = ~_later(last_seen, at) & ~_later(at, last_seen)
    would_be_followed[same_day] = np.minimum(1 - lost.hazard[sets.exit[still_open][same_day]], 0.99)
    coincidence = np.log1p(-would_be_followed).sum()
    return bool(n_followed <= _EXCEPTIONS * would_be_followed.sum() and coincidence < np.log(_COINCIDENCE * 1.001))


def rivals(event: str, terminal: Terminal) -> list[str]:
    return [other for other, ruled_out in terminal.items() if event in ruled_out]


def with_rivals(event: str, events: Events, terminal: Terminal) -> Outcomes:
    """Cause 1 is the event, whenever it is recorded. Cause 2 is its first rival happening without it, and so on.

    A rival competes at its own time, even if follow-up for the event stopped earlier. A subject without the event
    whose rival outcome is missing may have been censored or ruled out, so the others without the event stand in.
    """
    own = events[event]
    if not rivals(event, terminal):
        return own
    time, status = own.time.copy(), own.status.astype(np.intp)
    unclear = np.zeros(len(time), bool)
    for cause, name in enumerate(rivals(event, terminal), 2):
        rival = events[name]
        first = (rival.status == 1) & (status != 1) & ((status == 0) | (rival.time < time))
        time[first], status[first] = rival.time[first], cause
        unclear |= ~rival.known
    usable = own.known if own.entry is None else own.known & _later(time, own.entry)
    unclear &= usable & (status != 1)
    weight, stand_ins = own.weight, usable & (status != 1) & ~unclear
    if unclear.any() and stand_ins.any():
        weight = own.mass * (1 + stand_ins * own.mass[unclear].sum() / own.mass[stand_ins].sum())
        usable = usable & ~unclear
    entry = None if own.entry is None else np.where(usable, own.entry, np.nan)
    return replace(own, time=np.where(usable, time, np.nan), status=status * usable, entry=entry, weight=weight)


def includes(composite: Outcomes, part: Outcomes) -> bool:
    """Whether an event is a composite with the other as a part, as "progression or death" has death."""
    happened = (part.status == 1) & composite.known
    no_later = (composite.status == 1) & ~_later(composite.time, part.time)
    return bool(no_later[happened].all() and np.sum(happened & ~_later(part.time, composite.time)) >= 5)


def n_stopped_early(event: str, events: Events, terminal: Terminal) -> int:
    """The rows in which follow-up for the event stopped before the rival that rules it out."""
    return int(np.count_nonzero(_later(with_rivals(event, events, terminal).time, events[event].time)))


def describe(terminal: Terminal, n_events: int) -> str:
    if not terminal:
        return "independent: no event rules out another" if n_events > 1 else "one event"
    all_compete = sum(map(len, terminal.values())) == n_events * (n_events - 1)
    if all_compete:
        return "competing: each event rules out the others"
    return "semi-competing: " + "; ".join(f"{j} rules out {', '.join(ks)}" for j, ks in terminal.items())
