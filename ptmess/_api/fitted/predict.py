"""Fit.predict() and Fit.curves(): predictions as tables."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.fitted.intervals import refitted, subject_limits
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import require_landmark
from ptmess._api.fitted.reading.new_data import read_subjects, subjects_at
from ptmess._api.fitted.reading.request import landmark_times, read_request
from ptmess._arrays import Array
from ptmess._data.history import read_landmark
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_choice
from ptmess._hazards.hazards import CURVE_TYPES, STATE_TYPES
from ptmess._process.merged_states import MergedStates, merge_states, sum_merged
from ptmess._process.origins import Origin
from ptmess._report.fitted.predictions import curves_table, output_labels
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
    states: Any


def predict_table(predictor: Predictor, new: Any, request: Request) -> pd.DataFrame:
    return _predict(predictor, new, request, _read_states(predictor, request))[0]


def _read_states(predictor: Predictor, request: Request) -> MergedStates | None:
    """None for a type that is not about states."""
    if request.kind in STATE_TYPES:
        return merge_states(request.states, predictor.record.model.hazards.whole(f"type={request.kind!r}").process)
    if request.states is not None:
        raise PtmessError(f"states= needs type='state' or type='state-time', not {request.kind!r}.")
    return None


def _summed(values: Array, merged: MergedStates | None, kind: str) -> Array:
    """From (rows, states * times) to (rows, merged states * times)."""
    if merged is None or len(merged.names) == len(merged.process.states):
        return values
    merged_into = merged.index(merged.process.states)
    n_times = values.shape[1] // len(merged_into)
    sums = sum_merged(values.reshape(len(values), len(merged_into), n_times), merged_into)
    if kind == "state":
        sums = np.minimum(sums, 1)  # rounding can take a sum past 1
    return sums.reshape(len(values), len(merged.names) * n_times)


def _predict(
    predictor: Predictor, new: Any, request: Request, merged: MergedStates | None
) -> tuple[pd.DataFrame, Frame, Origin | None]:
    kind, times, landmark, history, horizon, _ = request
    at = read_request(kind, times, horizon)
    if new is None:
        require_landmark(predictor.record, landmark)
        study, source = predictor.cohort(None, None, None, "predict(new)", landmark)
        frame = study.frame
    else:
        frame = subjects_at(predictor.record, new, landmark)
        source = predictor.record.design.apply_with_warning(frame)
    origin = predictor.origin(new, frame, landmark, history, kind, at, horizon)
    values = _summed(predictor.outputs(source, kind, at, origin), merged, kind)
    if origin is None and landmark is not None:
        values = np.where(np.isnan(landmark_times(landmark, frame))[:, None], np.nan, values)
    labels = predictor.labels(kind, at, origin)
    if merged is not None:
        labels = output_labels(merged.names, at).set_names(labels.names)
    return pd.DataFrame(values, frame.data.index, labels, copy=False), frame, origin


def subject_curves(predictor: Predictor, new: Any, request: Request) -> Table:
    kind, landmark = request.kind, request.landmark
    require_choice("type", kind, (*CURVE_TYPES, "count"))
    if request.times is None and request.horizon is None:
        hazards = predictor.record.model.hazards
        frame = (
            predictor.needs_training("predict(new)").study.frame
            if new is None
            else read_subjects(predictor.record, new)[0]
        )
        first, last = hazards.knots[0] if hazards.known_from > 0 else 0.0, hazards.knots.max(initial=0)
        start = [first] if landmark is None else read_landmark(landmark, frame, np.array([np.inf]))
        request = request._replace(times=np.linspace(np.fmin.reduce(start, initial=last), last, _N_CURVE_TIMES))
    merged = _read_states(predictor, request)
    predicted, frame, origin = _predict(predictor, new, request, merged)
    refits, at = refitted(predictor), read_request(kind, request.times, request.horizon)
    if not refits or at is None or kind == "count":
        return curves_table(predicted, kind, final=merged.final if merged else ())
    covariates = predictor.record.design.apply(frame)
    halves = (_summed(refit.outputs(covariates, kind, at, origin), merged, kind) for refit in refits)
    limits = subject_limits(predictor.record, kind, at, origin, predicted.to_numpy(), halves, merged)
    return curves_table(predicted, kind, limits)
