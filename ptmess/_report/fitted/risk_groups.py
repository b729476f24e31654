"""Risk groups: scores cut at quantiles, or probabilities at given values, with what happened in each group."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import Study
from ptmess._errors import PtmessError
from ptmess._inference.groups import Grouped, cuts_for, quantile_groups
from ptmess._process.competing import with_rivals
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._report.journal import Layout, journal_table
from ptmess._report.observed.curves import Curves
from ptmess._report.render import Block, paragraph
from ptmess._validation.scored import event_free_at
from ptmess._validation.states import state_notes


class _RiskGroups(Curves):
    def __init__(
        self, study: Study, grouped: dict[str, Grouped], notes: Sequence[str], time: float | None = None
    ) -> None:
        outcomes, groups = {k: x.outcomes for k, x in grouped.items()}, {k: x.group for k, x in grouped.items()}
        by_state = partial(state_notes, outcomes, study.events, groups)
        super().__init__(grouped, True, [*study.notes(), *notes], late_notes=by_state)
        self._time = time

    def _journal(self, digits: int | None) -> Sequence[Block]:
        title, table = self._observed()
        cells = journal_table(table, Layout("Incidence"), digits)
        return self._journal_with_test(title, cells, ["Events are counted over all follow-up."])

    def _observed(self) -> tuple[str, pd.DataFrame]:
        parts = []
        for event, grouped in self._events.items():
            outcomes = grouped.outcomes
            times = outcomes.time[outcomes.status == 1]
            usual = np.quantile(times, 0.75, method="lower") if len(times) else 0
            at = self.at(usual if self._time is None else self._time).tidy()
            parts.append(at[at["event"] == event][["event", "group", "time", "estimate", "conf_low", "conf_high"]])
        table = pd.concat(parts, ignore_index=True)
        table[["n", "n_event"]] = self.median().tidy()[["n", "n_event"]]
        when = ", at the time when three quarters of the events have happened" * (self._time is None)
        title = f"Observed incidence by risk group{when}"
        return title, table[["event", "group", "n", "n_event", "time", "estimate", "conf_low", "conf_high"]]

    def _blocks(self) -> Sequence[Block]:
        title, table = self._observed()
        tests = self.gray()._blocks() if self._prints_gray else paragraph(self._notes)
        return [title, table.dropna(axis="columns", how="all"), *tests]


def quantile_risk_groups(study: Study, process: Process, risks: Array, n_groups: int, notes: list[str]) -> Curves:
    """Cut at the cohort's own quantiles. `risks` is (events, rows)."""
    grouped = {}
    for event, risk in zip(study.events, risks, strict=True):
        outcomes = _outcomes(event, study, process)
        group = quantile_groups(risk, outcomes.mass, n_groups)
        grouped[event] = Grouped(outcomes, group, _ranks(int(group.max()) + 1), doses=np.unique(group) + 1.0)
    return _RiskGroups(study, grouped, notes)


def development_risk_groups(study: Study, process: Process, risks: Array, n_groups: int, stored: Array) -> Curves:
    """Cut at the quantiles of the development data, which `stored` has for each event."""
    grouped = {}
    for event, risk, quantiles in zip(study.events, risks, stored, strict=True):
        cuts = cuts_for(quantiles, n_groups)
        grouped[event] = _cut(_outcomes(event, study, process), risk, cuts, _ranks(len(cuts) + 1))
    return _RiskGroups(study, grouped, ["The cuts are those of the development data."])


def probability_risk_groups(
    study: Study, process: Process, incidence: Array, cuts: Array, time: float, start: float | None
) -> Curves:
    """Cut the incidence (events, rows) predicted by a time, from the `start` of delayed entry."""
    if np.isnan(incidence).any():
        raise PtmessError(f"The model predicts nothing at {time:g}, outside the follow-up. Give another time.")
    shown = [f"{100 * cut:g}%" for cut in cuts]
    labels = [f"under {shown[0]}", *(f"{low} to {high}" for low, high in pairwise(shown)), f"{shown[-1]} or more"]
    grouped = {
        event: _cut(_outcomes(event, study, process, start), predicted, cuts, labels)
        for event, predicted in zip(study.events, incidence, strict=True)
    }
    whose = f", for someone event-free at {start:.4g}" if start else ""
    return _RiskGroups(study, grouped, [f"The groups are by the incidence predicted at {time:g}{whose}."], time)


def read_cuts(cuts: Any) -> Array:
    given = np.atleast_1d(np.asarray(cuts, object))
    values = pd.to_numeric(given.ravel(), errors="coerce").astype(float)
    if given.ndim > 1 or not len(values) or not ((values > 0) & (values < 1)).all():
        raise PtmessError(f"cuts must be probabilities between 0 and 1, such as cuts=[0.1, 0.3], not {cuts!r}.")
    return np.unique(values)


def _outcomes(event: str, study: Study, process: Process, start: float | None = None) -> Outcomes:
    return event_free_at(start, with_rivals(event, study.events, process), study.events).without_lone_events()


def _cut(outcomes: Outcomes, values: Array, cuts: Array, labels: list[str]) -> Grouped:
    """A value on a cut goes above it. Empty groups are dropped, and the others keep their names."""
    present, group = np.unique(np.searchsorted(cuts, values, side="right"), return_inverse=True)
    return Grouped(outcomes, group, [labels[k] for k in present], doses=present + 1.0)


def _ranks(count: int) -> list[str]:
    named = {1: ["all"], 2: ["low", "high"], 3: ["low", "medium", "high"]}
    return named.get(count, ["1 (lowest)", *map(str, range(2, count)), f"{count} (highest)"])
