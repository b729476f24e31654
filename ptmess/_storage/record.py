"""Everything that a fit keeps, apart from its training rows."""

from dataclasses import dataclass

from ptmess._history.states import StateSpace
from ptmess._input.design import Design
from ptmess._input.response import Coding
from ptmess._model import Model
from ptmess._report.summary import Summary


@dataclass(frozen=True)
class Record:
    formula: str
    weights_column: str | None
    codings: tuple[Coding, ...]
    design: Design
    terminal: dict[str, tuple[str, ...]]
    model: Model
    summary: Summary

    @property
    def events(self) -> list[str]:
        return [event for coding in self.codings for event in coding.events]

    @property
    def space(self) -> StateSpace:
        return StateSpace.from_terminal(self.events, self.terminal)
