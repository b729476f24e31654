"""Measures of calibration and the smooth curve, as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.estimate import critical_value, estimate_columns, log_scale_columns
from ptmess._plots import validation as plots
from ptmess._report.render import Table, missing_limits
from ptmess._validation import calibration
from ptmess._validation.scored import ScoredEvent

_METRICS = ("oe", "intercept", "slope", "ici")
_VALUES = ["estimate", "std_error", "conf_low", "conf_high"]
# Enough for a smooth line, and few enough to serve as the bins of the histogram.
_N_POINTS = 50
_IDEAL = (
    "Ideal: observed over expected (oe) 1, intercept 0, slope 1, and integrated calibration index (ici) 0. "
    "Intercept and slope are on the cloglog scale."
)
_CERTAIN = "The intercept and slope leave out predictions of exactly 0 or 1, which are infinite on their scale."
_NO_FIT = "An intercept or slope is NA where it has no finite estimate, as with equal predictions for all or no events."


@dataclass(frozen=True)
class _Calibration:
    """Of one event at one time."""

    y: calibration.Responses
    predicted: Array
    n_units: int

    @cached_property
    def smooth(self) -> calibration.SmoothCurve:
        return calibration.smooth_curve(self.y, self.predicted, self.n_units)

    def measures(self) -> dict[str, dict[str, float]]:
        critical = critical_value(self.n_units)
        ratio = calibration.observed_over_expected(self.y, self.predicted)
        index = self.smooth.ici(self.y, self.predicted)
        columns = {
            "oe": log_scale_columns(ratio.estimate, ratio.std_error, critical),
            "intercept": calibration.intercept(self.y, self.predicted).columns(critical),
            "slope": calibration.slope(self.y, self.predicted).columns(critical),
            "ici": index.columns(critical, (0, 1)),
        }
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


_Calibrations = dict[tuple[str, float], _Calibration | None]


def measures_table(scored: dict[str, ScoredEvent], notes: Sequence[str]) -> Table:
    parts, rows = _calibrations(scored), []
    for (event, time), part in parts.items():
        measures = {} if part is None else part.measures()
        rows += [{"event": event, "time": time, "metric": name, **measures.get(name, {})} for name in _METRICS]
    frame = pd.DataFrame(rows, columns=["event", "time", "metric", *_VALUES])
    has_certain = any(np.isin(x.predicted[x.y.weight > 0], [0, 1]).any() for x in parts.values() if x)
    notes = [
        _IDEAL,
        *[_CERTAIN] * has_certain,
        *notes,
        *[_NO_FIT] * bool(frame["estimate"].isna().any()),
        *missing_limits(frame),
    ]
    return Table("Calibration", frame, notes, _PlotOf(_curve_frame(parts)))


@dataclass(frozen=True)
class _PlotOf:
    """The measures are drawn as the curve that they sum up."""

    curve: pd.DataFrame

    def __call__(self, measures: pd.DataFrame, *, ax: Any = None) -> Any:
        return plots.calibration_curve(self.curve, measures=measures, ax=ax)


def curve_table(scored: dict[str, ScoredEvent], notes: Sequence[str]) -> Table:
    frame = _curve_frame(_calibrations(scored))
    return Table("Smooth calibration curve", frame, [*notes, *missing_limits(frame)], plots.calibration_curve)


def _curve_frame(parts: _Calibrations) -> pd.DataFrame:
    rows = [{"event": event, "time": time, **row} for (event, time), x in parts.items() if x for row in x.curve()]
    return pd.DataFrame(rows, columns=["event", "time", "predicted", "share", *_VALUES], dtype=None if rows else float)


def _calibrations(scored: dict[str, ScoredEvent]) -> _Calibrations:
    """None where follow-up or the predictions do not reach the time."""
    parts: _Calibrations = {}
    for event, x in scored.items():
        for column, time in enumerate(x.times):
            horizon, predicted = x.horizon(time), x.predicted(column)
            parts[event, time] = None
            if horizon.is_followed and horizon.mass.any() and not np.isnan(predicted).any():
                parts[event, time] = _Calibration(
                    calibration.responses(x, horizon, time), predicted, horizon.n_informative
                )
    return parts
