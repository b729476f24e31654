"""The states as tables and plots show them: each on its own, or merged as the user asks with ``states=``."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, nearest
from ptmess._process.process import Process


@dataclass(frozen=True)
class MergedStates:
    """`parts` has the states under each name. Every state is under one, and the names are in the states' order."""

    process: Process
    parts: dict[str, list[int]]

    @property
    def names(self) -> list[str]:
        return list(self.parts)

    @property
    def final(self) -> list[str]:
        """The names under which nothing more can happen: the dead."""
        return [name for name, states in self.parts.items() if all(map(self.process.is_final, states))]

    def among(self, states: Sequence[int]) -> "MergedStates":
        """Without the names that have none of these states."""
        return MergedStates(self.process, {name: x for name, x in self.parts.items() if set(x) & set(states)})

    def index(self, states: Iterable[int]) -> Array:
        """The position in `names` of each state."""
        position = {state: k for k, parts in enumerate(self.parts.values()) for state in parts}
        return np.array([position[state] for state in states])


def sum_merged(values: Array, merged_into: Array) -> Array:
    """Sums along axis 1, which has the states. A missing value spoils only its own sum."""
    return np.stack([values[:, merged_into == k].sum(axis=1) for k in range(merged_into.max() + 1)], axis=1)


def merge_states(wanted: Any, process: Process) -> MergedStates:
    """`wanted` is the argument ``states=``. With None, each state is on its own."""
    new_names = {} if wanted is None else _new_names(wanted, process)
    parts: dict[str, list[int]] = {}
    for state in process.states:
        if state not in new_names and process.name(state) in new_names.values():
            raise PtmessError(
                f"states= makes a state {process.name(state)!r}, but another state keeps that name. "
                "Choose another name, or merge that state too."
            )
        parts.setdefault(new_names.get(state, process.name(state)), []).append(state)
    return MergedStates(process, parts)


def _new_names(wanted: Any, process: Process) -> dict[int, str]:
    """For each state that an entry takes."""
    if not isinstance(wanted, Mapping) or not all(isinstance(name, str) for name in wanted):
        raise PtmessError(
            "states must be a dict from each new name to an event or a list of states, as in "
            f"states={{'new name': {process.events[-1]!r}}}, not {wanted!r}."
        )
    events = {name: x for name, x in wanted.items() if isinstance(x, str) and x in process.events}
    new_names: dict[int, str] = {}
    for name in (name for name in wanted if name not in events):
        for state in _listed_states(name, wanted[name], process):
            if state in new_names:
                raise PtmessError(
                    f"states= lists {process.name(state)!r} twice, under {new_names[state]!r} and {name!r}. "
                    "List each state once."
                )
            new_names[state] = name
    # Events that leave fewer possible come first, so that the dead are dead whatever came before.
    for name in sorted(events, key=lambda name: _n_open_after(events[name], process)):
        holding = [state for state in process.states if events[name] in process.happened(state)]
        new_names = dict.fromkeys(holding, name) | new_names
        if name not in new_names.values():
            raise PtmessError(
                f"states= leaves nothing for {name!r}: every state with {events[name]!r} is under another name. "
                "Leave it out, or list its states."
            )
    return new_names


def _n_open_after(event: str, process: Process) -> int:
    """How many events can follow this one. Neither those that it rules out nor its composites can."""
    state = process.brings[process.events.index(event)]
    return sum(not x.same_day_only for x in process.exits(state))


def _listed_states(name: str, entry: Any, process: Process) -> list[int]:
    known = {process.name(state): state for state in process.states}
    listed = list(entry) if pd.api.types.is_list_like(entry) and not isinstance(entry, Mapping) else [entry]
    if not listed:
        raise PtmessError(f"states= lists no state under {name!r}. The states are {listing(known, 20)}.")
    for each in listed:
        if not isinstance(each, str) or each not in known:
            raise PtmessError(
                f"states= has {each!r} under {name!r}. Give one of the events {listing(process.events, 20)}, or a "
                f"list of the states {listing(known, 20)}.{nearest(str(each), known)}"
            )
    return [known[each] for each in listed]
