"""States: the sets of events that can have happened, and the transitions between them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

EVENT_FREE = 0


class Transition(NamedTuple):
    origin: int
    event: int
    target: int


@dataclass(frozen=True)
class StateSpace:
    """A state is a whole number whose bit k says whether events[k] has happened.

    Each pair (j, k) in `rules_out` says that the event k cannot follow the event j.
    """

    events: tuple[str, ...]
    rules_out: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def from_terminal(cls, events: Iterable[str], terminal: Mapping[str, Iterable[str]]) -> "StateSpace":
        return cls(tuple(events), frozenset((j, k) for j, ruled_out in terminal.items() for k in ruled_out))

    @property
    def terminal(self) -> dict[str, list[str]]:
        """Each terminal event, with the events that it rules out."""
        ruled_out = {j: [k for k in self.events if (j, k) in self.rules_out] for j in self.events}
        return {j: names for j, names in ruled_out.items() if names}

    def rivals(self, event: str) -> list[str]:
        """The events that rule this one out."""
        return [other for other in self.events if (other, event) in self.rules_out]

    def only(self, events: Iterable[str]) -> "StateSpace":
        kept = tuple(events)
        return StateSpace(kept, frozenset(pair for pair in self.rules_out if set(pair) <= set(kept)))

    def state_of(self, events: Iterable[str]) -> int:
        return sum(1 << self.events.index(event) for event in set(events))

    def name(self, state: int) -> str:
        return " + ".join(event for k, event in enumerate(self.events) if state >> k & 1) or "event-free"

    @cached_property
    def closed_by(self) -> tuple[int, ...]:
        """Per event, the bits of which any one ends the risk of it: its own, and its rivals'."""
        return tuple(self.state_of([event, *self.rivals(event)]) for event in self.events)

    def exits(self, state: int) -> list[Transition]:
        return [Transition(state, k, state | 1 << k) for k, bits in enumerate(self.closed_by) if not state & bits]

    @cached_property
    def states(self) -> tuple[int, ...]:
        """Those that can be reached, with fewer events first, so that every transition leads onward."""
        found, newest = {EVENT_FREE}, {EVENT_FREE}
        while newest := {x.target for state in newest for x in self.exits(state)} - found:
            found |= newest
        return tuple(sorted(found, key=self._order))

    def _order(self, state: int) -> tuple[int, list[int]]:
        return state.bit_count(), [k for k in range(len(self.events)) if state >> k & 1]

    def describe(self) -> str:
        n_events = len(self.events)
        if not self.rules_out:
            return "independent: no event rules out another" if n_events > 1 else "one event"
        if len(self.rules_out) == n_events * (n_events - 1):
            return "competing: each event rules out the others"
        return "semi-competing: " + "; ".join(f"{j} rules out {', '.join(ks)}" for j, ks in self.terminal.items())
