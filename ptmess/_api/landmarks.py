"""The landmark=, times= and horizon= of evaluate() and compare(): from where, and to when, predictions are scored."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ptmess._api.scoring import NothingToScoreError, round_quantiles
from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._errors import PtmessError, listing
from ptmess._process.outcomes import Events
from ptmess._process.time_scales import is_later

T = TypeVar("T")
# Quantiles of the event times: late enough for some measurements, and with half of the events still to come.
_DEFAULT_LANDMARKS = [0.1, 0.3, 0.5]


class Window(NamedTuple):
    """`landmark` is a number, a column's name or None. `times` are on the data's clock, or None for the default.

    `label` is the value in the tables' column landmark, if they have one.
    """

    landmark: Any
    times: Array | None
    label: float | None = None


def read_windows(landmark: Any, times: Any, horizon: Any) -> list[Window]:
    if horizon is not None and times is not None:
        raise PtmessError("Give either times=, which count from time 0, or horizon=, which counts from the landmark.")
    at = None if times is None else read_times(times)
    if horizon is None and not pd.api.types.is_list_like(landmark):
        return [Window(landmark, at)]
    if isinstance(landmark, str):
        raise PtmessError(
            f"With horizon=, each row would be scored at a time of its own, as its landmark is in {landmark!r}. "
            "Give times= with this column, or numbers as the landmarks."
        )
    if isinstance(landmark, pd.Series) and landmark.name is not None:
        raise PtmessError(f"For a landmark per row, give the column's name: landmark={landmark.name!r}.")
    landmarks = np.unique(read_times(0 if landmark is None else landmark, "landmark")).tolist()
    if horizon is None:
        return [Window(x, None if at is None else at[is_later(at, x)], x) for x in landmarks]
    horizons = np.unique(read_times(horizon, "horizon"))
    if horizons[0] == 0:
        raise PtmessError("horizon must be above 0: it is how far past the landmark to score.")
    return [Window(x, x + horizons, x) for x in landmarks]


def default_landmarks(events: Events) -> Array:
    return round_quantiles(_event_times(events), _DEFAULT_LANDMARKS)


def default_horizon(events: Events, landmarks: Array) -> float:
    """A round number near the median time from a landmark to the events after it."""
    times = _event_times(events)
    ahead = np.concatenate([times[is_later(times, x)] - x for x in landmarks])
    if not len(ahead):
        raise PtmessError(f"No event comes after the landmarks, {listing(landmarks)}. Choose earlier ones.")
    return float(round_quantiles(ahead, [0.5])[0])


def _event_times(events: Events) -> Array:
    return np.concatenate([x.time[x.status == 1] for x in events.values()])


def per_window(windows: list[Window], work: Callable[[Window], T]) -> tuple[dict[float | None, T], list[str]]:
    """The result for each label, and notes on the landmarks at which nothing can be scored."""
    results, notes = {}, []
    for window in windows:
        if window.times is not None and not len(window.times):
            notes.append(f"The landmark {window.label:g} is left out, as none of the times comes after it.")
            continue
        try:
            results[window.label] = work(window)
        except NothingToScoreError:
            if len(windows) == 1:
                raise
            notes.append(f"The landmark {window.label:g} is left out, as nothing is left to score after it.")
    if not results:
        raise PtmessError(f"{' '.join(notes)} Choose earlier landmarks, in the unit of the outcomes.")
    return results, notes
