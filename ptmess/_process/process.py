"""States: the sets of events that can have happened, and the transitions between them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError

EVENT_FREE, NO_EVENT = 0, -1
# Six events that rule nothing out. The states double with each further one, and the time of a prediction with them.
MAX_STATES = 64


class Transition(NamedTuple):
    origin: int
    event: int
    target: int
    same_day_only: bool = False


@dataclass(frozen=True)
class Process:
    """A state is the set of events that have happened. A set is a whole number whose bit k stands for events[k].

    A pair (j, k) in `rules_out` says that the event k cannot follow the event j; in `coincide`, that it can still
    happen on the same day; and in `implies`, that k is a composite with j as a part.
    """

    events: tuple[str, ...]
    rules_out: frozenset[tuple[str, str]] = frozenset()
    implies: frozenset[tuple[str, str]] = frozenset()
    coincide: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def from_terminal(cls, events: Iterable[str], terminal: Mapping[str, Iterable[str]]) -> "Process":
        return cls(tuple(events), frozenset((j, k) for j, ruled_out in terminal.items() for k in ruled_out))

    @classmethod
    def competing(cls, events: tuple[str, ...]) -> "Process":
        return cls(events, frozenset((j, k) for j in events for k in events if j != k))

    @property
    def terminal(self) -> dict[str, list[str]]:
        """Each terminal event, with the events that it rules out."""
        ruled_out = {j: [k for k in self.events if (j, k) in self.rules_out] for j in self.events}
        return {j: names for j, names in ruled_out.items() if names}

    def rivals(self, event: str) -> list[str]:
        """The events that rule this one out."""
        return [other for other in self.events if (other, event) in self.rules_out]

    def leader(self, event: str) -> str:
        """The first event of the model that predicts this one. Past the limit on states, each has its own with its
        rivals, but events that all rule each other out, and never coincide, share one.
        """
        causes = {event, *self.rivals(event)}
        if self.is_within_limit:
            return self.events[0]
        if any(set(pair) <= causes for pair in self.coincide | self.implies):
            return event
        return next(other for other in self.events if other in causes and {other, *self.rivals(other)} == causes)

    def only(self, events: Iterable[str]) -> "Process":
        kept = tuple(events)
        relations = (self.rules_out, self.implies, self.coincide)
        return Process(kept, *(frozenset(x for x in pairs if set(x) <= set(kept)) for pairs in relations))

    def state_of(self, events: Iterable[str]) -> int:
        return sum(1 << self.events.index(event) for event in set(events))

    def positions(self, pairs: frozenset[tuple[str, str]]) -> list[tuple[int, int]]:
        return sorted((self.events.index(j), self.events.index(k)) for j, k in pairs)

    def holds(self, sets: Array, k: int | Array) -> Array:
        """Whether each set of events holds event k."""
        return sets >> k & 1 == 1

    def is_open(self, states: Array, k: int | Array) -> Array:
        """Whether event k can still happen in each state."""
        return states & np.array(self.closed_by)[k] == 0

    def open_events(self, states: Array) -> Array:
        """Per state, the set of events that can come next."""
        return np.sum([bit * self.is_open(states, k) for k, bit in enumerate(self.bits)], axis=0)

    def reached(self, happened: Array) -> Array:
        """The states that marks of shape (events, subjects) make."""
        return np.bitwise_or.reduce(np.array(self.brings)[:, None] * happened)

    def index(self, states: Array) -> Array:
        """Each state's position in `states`."""
        order = np.argsort(self.states)
        return order[np.searchsorted(self.states, states, sorter=order).clip(max=len(order) - 1)]

    def happened(self, state: int) -> list[str]:
        return [event for k, event in enumerate(self.events) if state >> k & 1]

    def name(self, state: int) -> str:
        return " + ".join(self.happened(state)) or "event-free"

    @cached_property
    def bits(self) -> tuple[int, ...]:
        """Per event, the set that holds it alone."""
        return tuple(1 << k for k in range(len(self.events)))

    @cached_property
    def closed_by(self) -> tuple[int, ...]:
        """Per event, the bits of which any one ends the risk of it: its own, and its rivals'."""
        return tuple(self.state_of([event, *self.rivals(event)]) for event in self.events)

    @cached_property
    def brings(self) -> tuple[int, ...]:
        """Per event, the bits that it sets: its own, and those of the composites that hold it."""
        return tuple(self.state_of([j, *(k for part, k in self.implies if part == j)]) for j in self.events)

    @cached_property
    def tie_rank(self) -> tuple[int, ...]:
        """Each event's place among events on one day: parts before composites, and otherwise terminal events last."""

        def lateness(k: int) -> tuple[int, int]:
            n_parts = sum(composite == self.events[k] for _, composite in self.implies)
            return n_parts, sum(j == self.events[k] for j, _ in self.rules_out)

        order = sorted(range(len(self.events)), key=lateness)
        return tuple(order.index(k) for k in range(len(order)))

    @cached_property
    def instant_of(self) -> tuple[int, ...]:
        """Per event, the first of those that compete with it as equals on one day, so that their order is no matter."""
        apart = {event for pair in self.coincide | self.implies for event in pair}
        kinds = [event if event in apart else bits for event, bits in zip(self.events, self.closed_by, strict=True)]
        return tuple(map(kinds.index, kinds))

    @cached_property
    def _closed_that_day_by(self) -> tuple[int, ...]:
        return tuple(
            bits & ~self.state_of(j for j, k in self.coincide if k == event)
            for event, bits in zip(self.events, self.closed_by, strict=True)
        )

    def exits(self, state: int) -> list[Transition]:
        return [
            Transition(state, k, state | self.brings[k], same_day_only=bool(state & self.closed_by[k]))
            for k, bits in enumerate(self._closed_that_day_by)
            if not state & bits
        ]

    def is_final(self, state: int) -> bool:
        """Whether nothing can happen on a later day."""
        return all(x.same_day_only for x in self.exits(state))

    @cached_property
    def _reachable(self) -> set[int]:
        """The search stops once it has passed the limit."""
        found, newest = {EVENT_FREE}, {EVENT_FREE}
        while newest and len(found) <= MAX_STATES:
            newest = {x.target for state in newest for x in self.exits(state)} - found
            found |= newest
        return found

    @property
    def is_within_limit(self) -> bool:
        return len(self._reachable) <= MAX_STATES

    def require_within_limit(self, request: str) -> None:
        if not self.is_within_limit:
            raise PtmessError(
                f"{request} needs all states in one system, which holds at most {MAX_STATES}: enough for any six "
                f"events. These {len(self.events)} events make more. Merge some, or leave some out of the formula."
            )

    @cached_property
    def states(self) -> tuple[int, ...]:
        """Those that can be reached, with fewer events first, so that every transition leads onward."""
        self.require_within_limit("This")
        return tuple(sorted(self._reachable, key=self._order))

    @cached_property
    def transitions(self) -> tuple[Transition, ...]:
        return tuple(x for state in self.states for x in self.exits(state))

    def _order(self, state: int) -> tuple[int, list[int]]:
        return state.bit_count(), [k for k in range(len(self.events)) if state >> k & 1]

    def describe(self) -> str:
        n_events = len(self.events)
        if not self.rules_out:
            return "independent: no event rules out another" if n_events > 1 else "one event"
        if len(self.rules_out) == n_events * (n_events - 1):
            return "competing: each event rules out the others"
        return "semi-competing: " + "; ".join(f"{j} rules out {', '.join(ks)}" for j, ks in self.terminal.items())
