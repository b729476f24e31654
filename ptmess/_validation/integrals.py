"""The Brier score averaged over time."""

from collections.abc import Callable

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._errors import PtmessError
from ptmess._inference.estimate import Estimate
from ptmess._process.outcomes import Outcomes
from ptmess._validation.scored import ScoredEvent

# The midpoint rule on this many steps errs by far less than the standard error.
_FINE_STEPS = 100
# Given times will do once there are this many, and joining their scores by lines would move the mean by this share.
_FEWEST_TIMES, _LARGEST_ERROR = 8, 0.08


def on_fine_grid(scored: ScoredEvent, predict: Callable[[Array], Array]) -> list[Estimate]:
    """The mean up to each of the ascending times. `predict` gives incidences (rows, times) at any times."""
    start = last = _origin(scored.outcomes)
    area, means = Estimate(0.0, np.zeros(1), ddof=1), []
    for end in np.maximum(scored.times, start):
        n_steps = int(np.ceil(_FINE_STEPS * divide(end - last, end - start)))
        width = (end - last) / max(n_steps, 1)
        midpoints = last + width * (np.arange(n_steps) + 0.5)
        for time, predicted in zip(midpoints, predict(midpoints).T if n_steps else [], strict=True):
            area += scored.horizon(time).brier(predicted) * width
        means.append(area * (1 / (end - start) if end > start else np.nan))
        last = end
    return means


def on_given_times(scored: ScoredEvent) -> list[Estimate]:
    """The mean up to each of the ascending times, of a step function that starts at 0; NaN where that is coarse."""
    start, times, incidence = _origin(scored.outcomes), scored.times, scored.incidence
    area = held = Estimate(0.0, np.zeros(1), ddof=1)
    error, means, is_fine = 0.0, [], []
    widths = np.diff(np.maximum(times, start), prepend=start)
    for count, (time, width, predicted) in enumerate(zip(times, widths, incidence.T, strict=True), 1):
        brier = scored.horizon(time).brier(predicted)
        area += held * width
        error += abs(brier.estimate - held.estimate) * width / 2
        is_fine.append(count >= _FEWEST_TIMES and error <= _LARGEST_ERROR * area.estimate)
        means.append(area * (1 / (time - start) if is_fine[-1] and time > start else np.nan))
        held = brier
    if not any(is_fine):
        raise PtmessError(
            f"Predictions at {len(times)} time{'s' * (len(times) > 1)} are too few, or too far apart, to integrate the "
            f"Brier score. Give about 50, evenly spread, such as numpy.linspace({start:g}, {times[-1]:g}, 50)."
        )
    return means


def _origin(outcomes: Outcomes) -> float:
    return 0.0 if outcomes.entry is None else float(np.nanmin(outcomes.entry))
