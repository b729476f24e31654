"""Fit.predict() and Fit.curves(): predictions as tables."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.fitted.intervals import refitted, subject_limits
from ptmess._api.fitted.measured import require_landmark
from ptmess._api.fitted.predictor import Predictor, landmark_times, read_request
from ptmess._data.history import read_landmark
from ptmess._data.table.frame import Frame
from ptmess._errors import require_choice
from ptmess._hazards.hazards import CURVE_TYPES
from ptmess._process.origins import Origin
from ptmess._report.fitted.predictions import curves_table
from ptmess._report.render import Table

# Enough for a smooth line across a page.
_N_CURVE_TIMES = 200


class Request(NamedTuple):
    """The arguments of `Fit.predict`, as the user gave them."""

    kind: str
    times: Any
    landmark: Any
    history: Any
    horizon: Any


def predict_table(predictor: Predictor, new: Any, request: Request) -> pd.DataFrame:
    return _predict(predictor, new, request)[0]


def _predict(predictor: Predictor, new: Any, request: Request) -> tuple[pd.DataFrame, Frame, Origin | None]:
    kind, times, landmark, history, horizon = request
    at = read_request(kind, times, horizon)
    if new is None:
        require_landmark(predictor.record, landmark)
        study, source = predictor.cohort(None, None, None, "predict(new)", landmark)
        frame = study.frame
    else:
        frame = predictor.subjects(new, landmark)
        source = predictor.record.design.apply_with_warning(frame)
    origin = predictor.origin(new, frame, landmark, history, kind, at, horizon)
    values = predictor.outputs(source, kind, at, origin)
    if origin is None and (start := landmark_times(landmark, frame)) is not None:
        values = np.where(np.isnan(start)[:, None], np.nan, values)
    return pd.DataFrame(values, frame.data.index, predictor.labels(kind, at, origin), copy=False), frame, origin


def subject_curves(predictor: Predictor, new: Any, request: Request) -> Table:
    kind, landmark = request.kind, request.landmark
    require_choice("type", kind, CURVE_TYPES)
    if request.times is None and request.horizon is None:
        hazards = predictor.record.model.hazards
        frame = predictor.needs_training("predict(new)").study.frame if new is None else predictor.read(new)[0]
        first, last = hazards.knots[0] if hazards.known_from > 0 else 0.0, hazards.knots.max(initial=0)
        start = [first] if landmark is None else read_landmark(landmark, frame, np.array([np.inf]))
        request = request._replace(times=np.linspace(np.fmin.reduce(start, initial=last), last, _N_CURVE_TIMES))
    predicted, frame, origin = _predict(predictor, new, request)
    refits, at = refitted(predictor), read_request(kind, request.times, request.horizon)
    if not refits or at is None:
        return curves_table(predicted, kind)
    covariates = predictor.record.design.apply(frame)
    halves = (refit.outputs(covariates, kind, at, origin) for refit in refits)
    limits = subject_limits(predictor.record, kind, at, origin, predicted.to_numpy(), halves)
    return curves_table(predicted, kind, limits)
