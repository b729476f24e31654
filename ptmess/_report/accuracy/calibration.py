"""Calibration as tables: in groups, as measures, and as a smooth curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.curves.curves import aalen_johansen, probability_columns
from ptmess._inference.estimate import critical_value, estimate_columns, log_scale_columns
from ptmess._inference.groups import quantile_groups
from ptmess._plots import validation as plots
from ptmess._report.accuracy.targets import Target
from ptmess._report.accuracy.visits import VisitScores
from ptmess._report.journal import Layout
from ptmess._report.render import Table, missing_limits
from ptmess._validation import calibration
from ptmess._validation.scored import ScoredEvent

# Enough for a smooth line, and few enough to serve as the bins of the histogram.
_N_POINTS = 50


@dataclass(frozen=True)
class Calibration:
    """Of one event at one time."""

    y: calibration.Responses
    predicted: Array
    n_units: int

    @cached_property
    def smooth(self) -> calibration.SmoothCurve:
        return calibration.smooth_curve(self.y, self.predicted, self.n_units)

    def coefficients(self) -> dict[str, dict[str, float]]:
        critical = critical_value(self.n_units)
        ratio = calibration.observed_over_expected(self.y, self.predicted)
        return {
            "oe": log_scale_columns(ratio.estimate, ratio.std_error, critical),
            "intercept": calibration.intercept(self.y, self.predicted).columns(critical),
            "slope": calibration.slope(self.y, self.predicted).columns(critical),
        }

    def measures(self) -> dict[str, dict[str, float]]:
        critical, index = critical_value(self.n_units), self.smooth.ici(self.y, self.predicted)
        columns = self.coefficients() | {"ici": index.columns(critical, (0, 1))}
        without_noise = index.estimate * self.smooth.least_real_share(critical)
        columns["ici"]["conf_low"] = min(columns["ici"]["conf_low"], without_noise)
        return columns

    def curve(self) -> Iterator[dict[str, float]]:
        predicted, weight = self.predicted[self.y.weight > 0], self.y.weight[self.y.weight > 0]
        grid = np.linspace(predicted.min(), predicted.max(), _N_POINTS if len(self.smooth.knots) > 1 else 1)
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, predicted)
        shares, critical = np.bincount(nearest, weight, len(grid)), critical_value(self.n_units)
        for x, share, estimate, std_error in zip(grid, shares, *self.smooth.at(grid), strict=True):
            yield {"predicted": x, "share": share, **estimate_columns(estimate, std_error, critical, (0, 1))}


_Calibrations = dict[tuple[Target, float], Calibration | None]


def measures_table(scored: dict[Target, ScoredEvent], notes: Sequence[str]) -> Table:
    parts, rows = _calibrations(scored), []
    unknown = dict.fromkeys(["oe", "intercept", "slope", "ici"], estimate_columns(np.nan, np.nan, np.nan))
    for (target, time), part in parts.items():
        measures = part.measures() if part else unknown
        rows += [{**target.columns, "time": time, "metric": name, **columns} for name, columns in measures.items()]
    frame = pd.DataFrame(rows)
    said = [
        "Ideal: observed over expected (oe) 1, intercept 0, slope 1, and integrated calibration index (ici) 0. "
        "Intercept and slope are on the cloglog scale."
    ]
    if any(np.isin(x.predicted[x.y.weight > 0], [0, 1]).any() for x in parts.values() if x):
        said.append(
            "The intercept and slope leave out predictions of exactly 0 or 1, which are infinite on their scale."
        )
    said += notes
    if frame["estimate"].isna().any():
        said.append(
            "An intercept or slope is NA where it has no finite estimate, as with equal predictions for all or no "
            "events."
        )
    return Table(
        "Calibration",
        frame,
        [*said, *missing_limits(frame)],
        partial(_plot_measures, _curve_frame(parts)),
        scale="metric",
    )


def _plot_measures(curve: pd.DataFrame, measures: pd.DataFrame, *, ax: Any = None) -> Any:
    """The measures are drawn as the curve that they sum up."""
    return plots.calibration_curve(curve, measures=measures, ax=ax)


def curve_table(scored: dict[Target, ScoredEvent], notes: Sequence[str]) -> Table:
    frame = _curve_frame(_calibrations(scored))
    return Table("Smooth calibration curve", frame, [*notes, *missing_limits(frame)], plots.calibration_curve)


def _curve_frame(parts: _Calibrations) -> pd.DataFrame:
    rows = [{**target.columns, "time": time, **row} for (target, time), x in parts.items() if x for row in x.curve()]
    columns = [
        *next(iter(parts))[0].columns,
        "time",
        "predicted",
        "share",
        "estimate",
        "std_error",
        "conf_low",
        "conf_high",
    ]
    return pd.DataFrame(rows, columns=columns, dtype=None if rows else float)


def _calibrations(scored: dict[Target, ScoredEvent]) -> _Calibrations:
    """None where follow-up or the predictions do not reach the time."""
    parts: _Calibrations = {}
    for target, x in scored.items():
        for column, time in enumerate(x.times):
            horizon, predicted = x.horizon(time), x.predicted(column)
            parts[target, time] = None
            if horizon.is_followed and horizon.mass.any() and not np.isnan(predicted).any():
                parts[target, time] = Calibration(
                    calibration.responses(x, horizon, time), predicted, horizon.n_informative
                )
    return parts


def groups_table(
    scored: dict[Target, ScoredEvent], at_visits: VisitScores | None, n_groups: int, notes: Sequence[str]
) -> Table:
    rows = [
        {**target.columns, "time": time, **row}
        for target, x in scored.items()
        for column, time in enumerate(x.times)
        for row in _groups(x, column, n_groups)
    ]
    if at_visits is not None:
        rows = [*at_visits.groups(n_groups), *rows]
    frame = pd.DataFrame(rows).rename(columns={"estimate": "observed"})
    return Table(
        "Calibration", frame, notes, plots.calibration, layout=Layout("Observed", estimate="observed", across=())
    )


def _groups(scored: ScoredEvent, column: int, n_groups: int) -> Iterator[dict[str, Any]]:
    time, predicted = scored.times[column], scored.predicted(column)
    started = np.flatnonzero(scored.has_started(time))
    if not len(started):
        return
    group = quantile_groups(predicted[started], scored.outcomes.mass[started], n_groups)
    for number in range(group.max() + 1):
        rows = started[group == number]
        members = scored.outcomes.take(rows)
        if scored.is_staggered or scored.is_censoring_modelled:
            in_group = np.zeros(len(scored.rows), bool)
            in_group[np.flatnonzero(scored.rows)[rows]] = True
            horizon = scored.among(in_group).horizon(time)
            share = horizon.mean(horizon.happened)
            observed, std_error = np.array(share.estimate), np.array(share.std_error)
        else:
            observed, std_error = aalen_johansen(members).at(time)
        mean = np.average(predicted[rows], weights=members.mass)
        columns = probability_columns(observed, std_error, "log-log", 0.95)
        yield {"group": number + 1, "n": len(rows), "predicted": mean} | {k: float(x) for k, x in columns.items()}
