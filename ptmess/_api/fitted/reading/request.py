"""What a prediction is asked for: its type, its times, and where it starts."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._data.history import read_history, read_landmark, require_history_unit
from ptmess._data.outcomes.response import Coding
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_choice
from ptmess._hazards.hazards import CURVE_TYPES, Probabilities
from ptmess._process.cohort import FollowUp
from ptmess._process.origins import Origin, state_at

_NO_END = np.array([np.inf])


def landmark_times(landmark: Any, frame: Frame) -> Array:
    return read_landmark(landmark, frame, _NO_END)


def read_request(kind: str, times: Any, horizon: Any = None) -> Array | None:
    """The times, or else the horizons."""
    if horizon is not None and times is not None:
        raise PtmessError("Give either times=, which count from time 0, or horizon=, which counts from the landmark.")
    times = horizon if times is None else times
    require_choice("type", kind, ("risk", *CURVE_TYPES, "median", "count"))
    if kind == "median" and times is not None:
        raise PtmessError("A median is a time itself. Leave out times= and horizon=.")
    if kind == "risk" and times is not None:
        raise PtmessError("A risk score has no time. For probabilities at these times, add type='incidence'.")
    return read_times(times) if kind in (*CURVE_TYPES, "count") else None


def read_origin(
    hazards: Probabilities,
    formula: str,
    codings: tuple[Coding, ...],
    frame: Frame,
    landmark: Any,
    history: Any,
    kind: str,
    times: Array | None,
    recorded: Mapping[str, FollowUp] | None = None,
    check: Callable[[Mapping[str, FollowUp]], None] | None = None,
) -> Origin | None:
    """Where each row's prediction starts; None for time 0. `recorded` takes the place of the outcome columns.

    `check` may refuse the follow-up before states are read from it.
    """
    if landmark is None:
        if history is not None:
            raise PtmessError("A history needs the time up to which it is known. Add landmark=.")
        return None
    if kind == "risk":
        raise PtmessError("A risk score has no landmark. For probabilities from it, add type='incidence' and times=.")
    model = hazards.whole("A landmark")
    at = read_landmark(landmark, frame, _NO_END if times is None else times)
    follow_up = recorded or read_history(history, at, frame, formula, codings, model.process)
    require_history_unit(follow_up, at, hazards.knots.max(initial=0))
    if check is not None:
        check(follow_up)
    return state_at(at, follow_up, model.process, model.windows)
