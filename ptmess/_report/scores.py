"""The accuracy of predicted probabilities, as tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import require_count
from ptmess._estimates import curves, integrals
from ptmess._estimates.accuracy import Horizon
from ptmess._estimates.groups import quantile_groups
from ptmess._estimates.limits import critical_value, n_units
from ptmess._history.competing import with_rivals
from ptmess._history.outcomes import Events, Outcomes
from ptmess._history.states import StateSpace
from ptmess._plots import estimates as plots
from ptmess._report.render import Block, Result, Table, estimate_columns, missing_limits, paragraph

_BOUNDS = {"auc": (0, 1), "brier": (0, 1), "ipa": (-np.inf, 1)}


@dataclass(frozen=True)
class _Predictions:
    """One event's known outcomes, and the incidences (rows, times) predicted for them at ascending times."""

    outcomes: Outcomes
    known: Array
    times: Array
    incidence: Array


class Scores(Result):
    """The accuracy of predicted incidences. Made by :func:`score` and :meth:`Fit.evaluate`."""

    def __init__(
        self,
        events: Events,
        space: StateSpace,
        incidence: dict[str, tuple[Array, Array]],
        notes: Sequence[str],
        concordance: pd.DataFrame | None = None,
        predict: Callable[[Array], dict[str, Array]] | None = None,
    ) -> None:
        self._notes = [f"Structure: {space.describe()}.", *notes]
        self._predictions, self._predict, rows = {}, predict, []
        for event, (asked, values) in incidence.items():
            recorded = with_rivals(event, events, space)
            outcomes, known = recorded.without_lone_events(), recorded.known
            if n_lone := np.count_nonzero(outcomes.status != recorded.status):
                self._notes.append(f"Events set aside for {event}, from before enough had entered: {n_lone:,}.")
            if not known.all():
                self._notes.append(f"Rows left out of {event} for a missing outcome: {np.sum(~known):,}.")
                outcomes, values = outcomes.take(known), values[known]
            times, columns = np.unique(asked, return_index=True)
            self._predictions[event] = _Predictions(outcomes, known, times, values[:, columns])
            for time, column in zip(times, columns, strict=True):
                measured = _accuracy(Horizon(outcomes, time), np.ascontiguousarray(values[:, column]))
                rows += [{"event": event, "time": time, **row} for row in measured]
        self._table, self._concordance = pd.DataFrame(rows), concordance
        if self._table["estimate"].isna().any():
            self._notes.append("NA marks a time with no events before it, or past the last follow-up.")
        self._notes += missing_limits(self.tidy())

    def tidy(self) -> pd.DataFrame:
        """A row per event, time and metric, with estimate, std_error, conf_low and conf_high.

        The metrics are "auc", "brier" and "ipa". :meth:`Fit.evaluate` adds "concordance", which has no time.
        """
        if self._concordance is None:
            return self._table.copy()
        return pd.concat([self._concordance.assign(time=np.nan, metric="concordance"), self._table], ignore_index=True)[
            self._table.columns
        ]

    def integrated_brier(self) -> Table:
        """The mean Brier score from the start of follow-up to each time.

        :meth:`Fit.evaluate` integrates on a fine grid of its own. :func:`score` has only the times given, and holds
        each score until the next, as riskRegression's ``summary = "ibs"``. That needs about 20 times, evenly
        spread; the result is missing for the first few, and with too few in all it is an error.
        """
        rows = []
        for event, x in self._predictions.items():
            if self._predict is None:
                means = integrals.on_given_times(x.outcomes, x.times, x.incidence)
            else:
                means = integrals.on_fine_grid(x.outcomes, x.times, partial(self._incidence, event))
            for time, mean in zip(x.times, means, strict=True):
                critical = critical_value(n_units(x.outcomes, (x.outcomes.status == 1) & (x.outcomes.time <= time)))
                rows.append(
                    {"event": event, "time": time, **estimate_columns(mean.estimate, mean.std_error, critical, (0, 1))}
                )
        title = "Integrated Brier score"
        return Table(title, pd.DataFrame(rows), self._notes, partial(plots.lines, x="time", y_label=title))

    def _incidence(self, event: str, times: Array) -> Array:
        assert self._predict is not None
        return self._predict(times)[event][self._predictions[event].known]

    def calibration(self, groups: int = 10) -> Table:
        """Predicted against observed incidence, in groups of equal size by prediction.

        ``tidy()`` has event, time, group, n, predicted (the group's mean), and the group's Aalen-Johansen estimate
        as observed, with std_error, conf_low and conf_high.
        """
        require_count("groups", groups, 1)
        rows = [
            {"event": event, "time": time, **row}
            for event, x in self._predictions.items()
            for time, predicted in zip(x.times, x.incidence.T, strict=True)
            for row in _calibration(x.outcomes, predicted, time, groups)
        ]
        return Table("Calibration", pd.DataFrame(rows), self._notes, plots.calibration)

    def plot(self, *, ax: Any = None) -> Any:
        """Each metric against time, with a line per event. Returns the axes."""
        return plots.metrics(self._table, ax=ax)

    def _blocks(self) -> Sequence[Block]:
        first = [] if self._concordance is None else ["Harrell's C for the cause-specific hazard", self._concordance]
        wide = self._table.loc[self._table["metric"] == "auc", ["event", "time"]]
        for metric, rows in self._table.groupby("metric"):
            wide[[metric, f"{metric}_se"]] = rows[["estimate", "std_error"]].to_numpy()
        return [*first, "Accuracy of the predicted incidence", wide, *paragraph(self._notes)]


def _accuracy(horizon: Horizon, predicted: Array) -> list[dict[str, Any]]:
    brier, critical = horizon.brier(predicted), critical_value(n_units(horizon.outcomes, horizon.happened))
    measures = {"auc": horizon.auc(predicted), "brier": brier, "ipa": horizon.ipa(brier)}
    return [
        {"metric": name, **estimate_columns(x.estimate, x.std_error, critical, _BOUNDS[name])}
        for name, x in measures.items()
    ]


def _calibration(outcomes: Outcomes, predicted: Array, time: float, n_groups: int) -> list[dict[str, float]]:
    group, rows = quantile_groups(predicted, outcomes.mass, n_groups), []
    for number in range(group.max() + 1):
        members = outcomes.take(group == number)
        observed, std_error = curves.aalen_johansen(members).at(np.array([time]))
        low, high = curves.interval(observed, std_error, "log-log", 0.95)
        mean = np.average(predicted[group == number], weights=members.mass)
        values = {"observed": observed, "std_error": std_error, "conf_low": low, "conf_high": high}
        rows.append(
            {"group": number + 1, "n": len(members.time), "predicted": mean} | {k: x[0] for k, x in values.items()}
        )
    return rows
