"""Fit.predict() and Fit.curves(): predictions as tables."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.intervals import refitted, subject_limits
from ptmess._api.fitted.predictor import Predictor, read_request
from ptmess._data.arguments import read_times
from ptmess._data.history import read_landmark
from ptmess._data.table.frame import Frame
from ptmess._errors import require_choice
from ptmess._hazards.hazards import CURVE_TYPES
from ptmess._report.fitted.predictions import curves_table
from ptmess._report.render import Table

# Enough for a smooth line across a page.
_N_CURVE_TIMES = 200


def predict_table(predictor: Predictor, new: Any, kind: str, times: Any, landmark: Any, history: Any) -> pd.DataFrame:
    at, frame = read_request(kind, times), _subjects(predictor, new)
    source = (
        predictor.needs_training("predict(new)").held_out
        if new is None
        else predictor.record.design.apply_with_warning(frame)
    )
    values = predictor.outputs(source, kind, at, predictor.origin(new, frame, landmark, history, kind, at))
    return pd.DataFrame(values, index=frame.data.index, columns=predictor.labels(kind, at), copy=False)


def subject_curves(predictor: Predictor, new: Any, kind: str, times: Any, landmark: Any, history: Any) -> Table:
    require_choice("type", kind, CURVE_TYPES)
    frame = _subjects(predictor, new)
    if times is None:
        hazards = predictor.record.model.hazards
        last = hazards.knots.max(initial=0)
        start = (
            [hazards.knots[0] if hazards.known_from > 0 else 0.0]
            if landmark is None
            else read_landmark(landmark, frame, np.array([np.inf]))
        )
        times = np.linspace(np.fmin.reduce(start, initial=last), last, _N_CURVE_TIMES)
    predicted = predict_table(predictor, new, kind, times, landmark, history)
    refits = refitted(predictor)
    if not refits:
        return curves_table(predicted, kind)
    at, covariates = read_times(times), predictor.record.design.apply(frame)
    origin = predictor.origin(new, frame, landmark, history, kind, at)
    halves = (refit.outputs(covariates, kind, at, origin) for refit in refits)
    return curves_table(
        predicted, kind, subject_limits(predictor.record, kind, at, origin, predicted.to_numpy(), halves)
    )


def _subjects(predictor: Predictor, new: Any) -> Frame:
    return predictor.needs_training("predict(new)").study.frame if new is None else predictor.subjects(new)
