"""Fit.predict() and Fit.curves(): predictions as tables."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.intervals import refitted, subject_limits
from ptmess._api.fitted.predictor import Predictor, read_request
from ptmess._data.arguments import read_times
from ptmess._data.design.covariates import Covariates
from ptmess._data.history import read_landmark
from ptmess._data.table.frame import Frame
from ptmess._errors import require_choice
from ptmess._hazards.multi_state import CURVE_TYPES
from ptmess._model import HeldOut
from ptmess._report.fitted.predictions import curves_table
from ptmess._report.render import Table

# Enough for a smooth line across a page.
_N_CURVE_TIMES = 200


def predict_table(predictor: Predictor, new: Any, kind: str, times: Any, landmark: Any, history: Any) -> pd.DataFrame:
    at = read_request(kind, times)
    source: Covariates | HeldOut
    if new is None:
        training = predictor.needs_training("predict(new)")
        frame, source = training.study.frame, training.held_out
    else:
        frame = Frame(new)
        source = predictor.record.design.apply(frame)
    latest = np.array([np.inf]) if kind == "median" else at
    start = predictor.landmark(landmark, history, frame, latest, is_training=new is None)
    values = predictor.outputs(source, kind, at, start)
    return pd.DataFrame(values, index=frame.data.index, columns=predictor.labels(kind, at), copy=False)


def subject_curves(predictor: Predictor, new: Any, kind: str, times: Any, landmark: Any, history: Any) -> Table:
    require_choice("type", kind, CURVE_TYPES)
    if times is None:
        last = predictor.record.model.hazards.last_step
        start = [0.0] if landmark is None else read_landmark(landmark, Frame(new), np.array([np.inf]))
        first = np.fmin.reduce(start, initial=last)
        times = np.linspace(first, last, _N_CURVE_TIMES)
    predicted = predict_table(predictor, new, kind, times, landmark, history)
    refits = refitted(predictor)
    if not refits:
        return curves_table(predicted, kind)
    frame = predictor.needs_training("curves(new)").study.frame if new is None else Frame(new)
    at, covariates = read_times(times), predictor.record.design.apply(frame)
    known = predictor.landmark(landmark, history, frame, at, is_training=new is None)
    halves = (refit.outputs(covariates, kind, at, known) for refit in refits)
    limits = subject_limits(predictor.record, kind, at, known, predicted.to_numpy(), halves)
    return curves_table(predicted, kind, limits)
