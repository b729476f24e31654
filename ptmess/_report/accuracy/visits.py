"""Accuracy as tables, for events whose time at risk is known only from visits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
from ptmess._inference.curves.curves import probability_columns
from ptmess._inference.estimate import Estimate, critical_value, log_scale_columns, n_units
from ptmess._inference.groups import quantile_groups
from ptmess._process.cohort import Cohort
from ptmess._validation.scored import without_rounding

# The event of the log score, which is for all that was observed of a subject.
_ALL = "(all)"


@dataclass(frozen=True)
class VisitScores:
    """`incidence` has each event's predictions (rows, times).

    `observed` gives, for a part of the cohort, each event's incidence at the `times` and its standard error.
    `log_score` is None if the cohort lacks some of the model's events.
    """

    cohort: Cohort
    times: Array
    incidence: dict[str, Array]
    observed: Callable[[Cohort], dict[str, tuple[Array, Array]]]
    log_score: Estimate | None

    def measures(self) -> pd.DataFrame:
        rows, observed = [], self.observed(self.cohort)
        for event, predicted in self.incidence.items():
            outcomes = self.cohort.events[event]
            expected, critical = np.average(predicted, axis=0, weights=outcomes.mass), critical_value(n_units(outcomes))
            for time, ratio, std_error in zip(
                self.times, *(divide(x, expected, np.nan) for x in observed[event]), strict=True
            ):
                rows.append(
                    {"event": event, "time": time, "metric": "oe", **log_scale_columns(ratio, std_error, critical)}
                )
        if self.log_score is not None:
            columns = self.log_score.columns(critical_value(len(self.log_score.influence)))
            rows.append({"event": _ALL, "time": np.nan, "metric": "log_score", **columns})
        return pd.DataFrame(rows)

    def groups(self, n_groups: int) -> Iterator[dict[str, Any]]:
        for event, incidence in self.incidence.items():
            outcomes = self.cohort.events[event]
            known = np.flatnonzero(outcomes.known)
            for column, time in enumerate(self.times):
                predicted = without_rounding(incidence[:, column])
                group = quantile_groups(predicted[known], outcomes.mass[known], n_groups)
                for number in range(group.max() + 1):
                    rows = known[group == number]
                    estimate, std_error = self.observed(self.cohort.take(rows))[event]
                    columns = probability_columns(estimate[column], std_error[column], "log-log", 0.95)
                    mean = np.average(predicted[rows], weights=outcomes.mass[rows])
                    keys = {"event": event, "time": time, "group": number + 1, "n": len(rows), "predicted": mean}
                    yield keys | {name: float(x) for name, x in columns.items()}
