"""Everything that a fit keeps, apart from its training rows, and its section of the file."""

from dataclasses import dataclass, field
from functools import cached_property

from ptmess._data.design.design import Design
from ptmess._data.outcomes.response import Coding
from ptmess._data.table.typical import Typical
from ptmess._data.visits.markers import Markers
from ptmess._formula.formula import Surv, parse
from ptmess._hazards.hazards import Hazards
from ptmess._learners.known_rows import Sketch
from ptmess._model import Model, Settings
from ptmess._process.process import Process
from ptmess._report.fitted.history import HistoryFindings
from ptmess._report.fitted.summary import Findings, Summary
from ptmess._storage.design import restore_design, restore_markers, store_design, store_markers
from ptmess._storage.model import restore_model, store_model
from ptmess._storage.summary import restore_findings, store_findings
from ptmess._stored import Stored, is_array, require


@dataclass(frozen=True)
class Record:
    """`settings.seed` is None if the file that this was read from did not keep it.

    `sketches` stand for the cohorts that the model has seen: "training", and "recalibration" if there was one.
    `typical` describes the columns for a calculator's form.
    """

    formula: str
    weights_column: str | None
    id_column: str | None
    settings: Settings
    codings: tuple[Coding, ...]
    design: Design
    terminal: dict[str, tuple[str, ...]]
    model: Model
    findings: Findings
    sketches: dict[str, Sketch] = field(default_factory=dict)
    markers: Markers | None = None
    typical: dict[str, Typical] = field(default_factory=dict)

    @property
    def events(self) -> list[str]:
        return [event for coding in self.codings for event in coding.events]

    @property
    def recurrent(self) -> list[str]:
        hazards = self.model.hazards
        return [x.process.events[0] for x in hazards.rates] if isinstance(hazards, Hazards) else []

    @property
    def counts_split_rows(self) -> bool:
        """Whether the events that recur were read from split rows, not from a table of events."""
        return bool(self.recurrent) and not self.table_events

    @cached_property
    def table_events(self) -> list[Surv]:
        """The formula's First() and Recur()."""
        return [x for x in parse(self.formula).survs if x.table_event]

    @property
    def process(self) -> Process:
        """A model from format 1 knows of no composites."""
        hazards = self.model.hazards
        return hazards.process if isinstance(hazards, Hazards) else Process.from_terminal(self.events, self.terminal)

    def history(self, request: str) -> HistoryFindings:
        """If the model has no states, the error names the `request`."""
        self.model.hazards.whole(request)
        assert self.findings.history is not None
        return self.findings.history

    @property
    def summary(self) -> Summary:
        return Summary(self.formula, self.settings, self.process, self.findings)


def store_record(record: Record) -> Stored:
    return {
        "formula": record.formula,
        "weights_column": record.weights_column,
        "id_column": record.id_column,
        "settings": _store_settings(record.settings),
        "codings": [_store_coding(coding) for coding in record.codings],
        "design": store_design(record.design),
        "terminal": [{"event": event, "rules_out": others} for event, others in record.terminal.items()],
        "model": store_model(record.model),
        "summary": store_findings(record.findings),
        "markers": record.markers and store_markers(record.markers),
        "sketches": {name: {"sums": x.sums, "chance": x.chance} for name, x in record.sketches.items()},
        "typical": [{"column": name, "value": x.value, "choices": x.choices} for name, x in record.typical.items()],
    }


def restore_record(section: Stored) -> Record:
    codings = tuple(_restore_coding(coding) for coding in section["codings"])
    design = restore_design(section["design"])
    n_events = sum(len(coding.events) for coding in codings)
    record = Record(
        formula=section["formula"],
        weights_column=section["weights_column"],
        id_column=section["id_column"],
        settings=_restore_settings(section["settings"]),
        codings=codings,
        design=design,
        terminal={x["event"]: tuple(x["rules_out"]) for x in section["terminal"]},
        model=restore_model(section["model"], design.n_levels, n_events),
        findings=restore_findings(section["summary"]),
        markers=section["markers"] and restore_markers(section["markers"]),
        sketches={name: _restore_sketch(x, n_events) for name, x in section["sketches"].items()},
        typical={x["column"]: Typical(x["value"], tuple(x["choices"])) for x in section["typical"]},
    )
    has_states = isinstance(record.model.hazards, Hazards) and record.process.is_within_limit
    require(has_states == (record.findings.history is not None), "transitions")
    require((record.markers is None) == (record.model.hazards.first_origin is None), "markers")
    require(str(record.summary), "summary's figures")
    return record


def _restore_sketch(section: Stored, n_events: int) -> Sketch:
    sums, chance = section["sums"], section["chance"]
    require(is_array(sums, float, n_events, sums.shape[-1]) and sums.size, "sketch of the cohort")
    require(is_array(chance, float, n_events), "sketch of the cohort")
    return Sketch(sums, chance)


def _store_settings(settings: Settings) -> Stored:
    return {
        "method": settings.method_name,
        "encoding": settings.encoding,
        "n_trees": settings.n_trees,
        "seed": settings.seed,
    }


def _restore_settings(section: Stored) -> Settings:
    return Settings(
        method=section["method"], encoding=section["encoding"], n_trees=section["n_trees"], seed=section["seed"]
    )


def _store_coding(coding: Coding) -> Stored:
    return {
        "values": coding.values,
        "events": coding.events,
        "is_factor": coding.is_factor,
        "compared": coding.compared,
    }


def _restore_coding(section: Stored) -> Coding:
    return Coding(
        values=tuple(section["values"]),
        events=tuple(section["events"]),
        is_factor=section["is_factor"],
        compared=tuple(section["compared"]),
    )
