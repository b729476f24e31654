"""Mean numbers of recurrent events, per group."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.curves.mean_count import ending_rows, mean_count
from ptmess._inference.estimate import log_scale_columns, normal_quantile
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._plots import estimates as plots
from ptmess._process.risk_sets import RiskSets
from ptmess._report.journal import Layout
from ptmess._report.render import Table

MEAN_COUNT = "Mean number of events"


class MeanCount(NamedTuple):
    """One group's curve, with a value for each time of the `sets`."""

    event: str
    group: str
    sets: RiskSets
    estimate: Array
    std_error: Array

    def at(self, times: Array, level: float) -> pd.DataFrame:
        """Missing past the end of follow-up."""
        at, is_late = self.sets.position(times), times > self.sets.times[-1]
        estimate, std_error = np.where(is_late, np.nan, [self.estimate[at], self.std_error[at]])
        labels = {"event": self.event, "group": self.group, "time": times}
        columns = log_scale_columns(estimate, std_error, normal_quantile(level))
        return pd.DataFrame({**labels, "n_risk": self.sets.n_risk_at(times).astype(int), **columns})


def mean_counts(events: dict[str, Grouped], recurrent: Collection[str]) -> tuple[list[MeanCount], list[str]]:
    """The curves, and notes on what ends each event."""
    curves: list[MeanCount] = []
    notes = []
    for event in recurrent:
        x = events[event]
        found = {name: ending_rows(x.outcomes, y.outcomes) for name, y in events.items() if name not in recurrent}
        terminal = {name: rows for name, rows in found.items() if rows is not None}
        curves += _per_group(event, x, np.any([np.zeros(len(x.group), bool), *terminal.values()], axis=0))
        notes.append(
            f"Subjects count as having no more of {event} after {' or '.join(terminal)}."
            if terminal
            else f"No event of the formula ends {event}, so its mean is that of subjects who stay alive."
        )
    return curves, notes


def _per_group(event: str, x: Grouped, ends: Array) -> Iterator[MeanCount]:
    for group, rows in rows_by_group(x.group, x.labels).items():
        if len(rows := rows[x.outcomes.known[rows]]):
            outcomes = x.outcomes.take(rows)
            yield MeanCount(event, group, outcomes.risk_sets, *mean_count(outcomes, ends[rows]))


def mean_count_table(curves: Sequence[MeanCount], times: Array, level: float, notes: Sequence[str]) -> Table:
    table = pd.concat([curve.at(times, level) for curve in curves], ignore_index=True)
    plot = partial(plots.lines, x="time", series="group", y_label=MEAN_COUNT)
    return Table(MEAN_COUNT, table, notes, plot, layout=Layout(conf_level=level), scale="ratio")
