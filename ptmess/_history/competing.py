"""Each event's outcome once the events that rule it out are counted."""

from dataclasses import replace

import numpy as np

from ptmess._history.outcomes import Events, Outcomes
from ptmess._history.states import StateSpace
from ptmess._history.time_scales import is_later, rounding_margin


def with_rivals(event: str, events: Events, space: StateSpace) -> Outcomes:
    """Cause 1 is the event, whenever it is recorded. Cause 2 is its first rival happening without it, and so on.

    A rival competes at its own time, even if follow-up for the event stopped earlier. A subject without the event
    whose rival outcome is missing may have been censored or ruled out, so the others without the event stand in.
    """
    own = events[event]
    if not space.rivals(event):
        return own
    time, status = own.time.copy(), own.status.astype(np.intp)
    unclear = np.zeros(len(time), bool)
    for cause, name in enumerate(space.rivals(event), 2):
        rival = events[name]
        first = (rival.status == 1) & (status != 1) & ((status == 0) | (rival.time < time))
        time[first], status[first] = rival.time[first], cause
        unclear |= ~rival.known
    usable = own.known if own.entry is None else own.known & is_later(time, own.entry)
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
    margin = rounding_margin(part, composite)
    no_later = (composite.status == 1) & (composite.time <= part.time + margin)
    return bool(no_later[happened].all() and np.sum(happened & (part.time <= composite.time + margin)) >= 5)


def n_stopped_early(event: str, events: Events, space: StateSpace) -> int:
    """The rows in which follow-up for the event stopped before the rival that rules it out."""
    return int(np.count_nonzero(is_later(with_rivals(event, events, space).time, events[event].time)))
