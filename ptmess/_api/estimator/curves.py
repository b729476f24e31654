"""Predicted curves as functions of time, which is how scikit-survival's tools take them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.model import Fit
from ptmess._arrays import Array


@dataclass(frozen=True, eq=False)
class CurveFunction:
    """One subject's survival or cumulative hazard, with the `x`, `y` and `domain` of scikit-survival's StepFunction.

    It gives what `Fit.predict` gives at any time: survival is linear from each knot, and may jump at the next.
    """

    x: Array = field(repr=False)
    knots: Array = field(repr=False)
    survival: Array = field(repr=False)
    slopes: Array = field(repr=False)
    is_hazard: bool

    @property
    def y(self) -> Array:
        return self._at(self.x)

    @property
    def domain(self) -> tuple[float, float]:
        return 0.0, float(self.x[-1])

    def __call__(self, times: Any) -> Any:
        """The values at `times`; NaN outside the follow-up."""
        values = self._at(np.atleast_1d(np.asarray(times, float)))
        return values[0] if len(values) == 1 else values

    def _at(self, times: Array) -> Array:
        knot = np.searchsorted(self.knots, times, side="right") - 1
        elapsed = times - self.knots[knot]
        change = np.where(elapsed == 0, 0, elapsed * self.slopes[knot])
        survival = np.clip(self.survival[knot] + change, 0, 1)
        with np.errstate(divide="ignore"):
            return np.abs(np.log(survival)) if self.is_hazard else survival


def curve_functions(fit: Fit, covariates: pd.DataFrame, event: str, observed: Array, *, is_hazard: bool) -> Array:
    """A function for each row. `observed` has the training times."""
    hazards = fit._record.model.hazards
    # An event's curve ends with its own follow-up, or with that of an event that rules it out.
    events = fit._predictor.needs_training("predict(new)").study.events
    ends = [np.nanmax(outcomes.time) for outcomes in events.values()]
    knots = np.unique(np.concatenate([[0], hazards.knots, ends]))
    half_widths = np.diff(knots) / 2
    at_knots, midway = (
        fit.predict(covariates, type="survival", times=times)[event].to_numpy()
        for times in (knots, knots[:-1] + half_widths)
    )
    slopes = np.full_like(at_knots, np.nan)
    slopes[:, :-1] = (midway - at_knots[:, :-1]) / half_widths
    rows = zip(at_knots, slopes, strict=True)
    return np.array([CurveFunction(observed, knots, survival, slope, is_hazard) for survival, slope in rows], object)
