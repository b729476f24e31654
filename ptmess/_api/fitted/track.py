"""Fit.track(): a prediction from each visit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.intervals import refitted, subject_limits
from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import known_at, rows_at, with_table_events
from ptmess._api.fitted.reading.new_data import read_subjects, split_follow_up, start_column
from ptmess._api.fitted.reading.units import require_recorded_unit
from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._data.history import read_history, require_history_unit
from ptmess._data.table.frame import Frame
from ptmess._data.visits.clocks import require_one_clock
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import PtmessError
from ptmess._formula.formula import parse
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.origins import UNKNOWN, Origin, state_at
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later
from ptmess._report.fitted.track import Track


def track_subjects(predictor: Predictor, new: Any, horizon: Any, history: Any) -> Track:
    record = predictor.record
    if record.markers is None:
        raise PtmessError(
            "This model was fitted to baseline values, so it has no visits to track. Fit it to markers in "
            "ptmess.longitudinal(...) data, or update it for events alone with predict(landmark=)."
        )
    frame, measurements = read_subjects(predictor.record, new)
    if measurements is None:
        raise PtmessError("A track needs the times of the visits. Give it ptmess.longitudinal(subjects, visits, ...).")
    if horizon is None:
        raise PtmessError("Say how far past each visit to predict, as in horizon=365.")
    horizons, model = read_times(horizon, "horizon"), record.model.hazards.whole("A track")
    # Also the visits at which none of this model's markers was measured.
    visits = new._measurements if isinstance(new, Longitudinal) else measurements
    follow_up = _follow_up(predictor, new, frame, measurements, history, model.process)
    at_visits = {event: x.take(visits.subject) for event, x in follow_up.items()}
    origin = replace(state_at(visits.time, at_visits, model.process, model.windows), counts_times=True)
    is_open = (origin.state != UNKNOWN) & (model.process.open_events(origin.state) != 0)
    is_told = is_open & ~is_later(_entry(predictor, frame)[visits.subject], visits.time)
    subject, origin = visits.subject[is_told], origin.take(is_told)

    rows = rows_at(record, frame, measurements, subject, origin.time)
    estimates = _estimates(predictor, rows, horizons, origin)
    labels = predictor.labels("incidence", horizons, origin).to_frame(index=False)
    visit, output = np.divmod(np.arange(len(subject) * len(labels)), len(labels))
    keys = {"subject": visits.ids[subject[visit]], "time": origin.time[visit]}
    table = pd.DataFrame(keys | {name: labels[name].array[output] for name in labels} | estimates)
    if len(horizons) == 1:
        table = table.drop(columns="horizon")
    markers = measurements.only(record.markers.names)
    return Track(table, horizons, markers, follow_up, int(np.sum(~is_told)), model.last_times.min())


def _estimates(predictor: Predictor, rows: Frame, horizons: Array, origin: Origin) -> dict[str, Array]:
    """The incidence, and its limits if the model has refits. Each runs by visit, then event, then horizon."""
    covariates = predictor.record.design.apply_with_warning(rows)
    estimate = predictor.outputs(covariates, "incidence", horizons, origin)
    if not (refits := refitted(predictor)):
        return {"estimate": estimate.ravel()}
    halves = (refit.outputs(covariates, "incidence", horizons, origin) for refit in refits)
    limits = subject_limits(predictor.record, "incidence", horizons, origin, estimate, halves)
    return {"estimate": estimate.ravel(), "conf_low": limits.conf_low.ravel(), "conf_high": limits.conf_high.ravel()}


def _entry(predictor: Predictor, frame: Frame) -> Array:
    """Each subject's entry, or else the earliest in training."""
    first, entry = predictor.record.model.hazards.first_origin or 0.0, start_column(predictor.record, frame)
    return np.full(len(frame), first) if entry is None else np.nan_to_num(entry, nan=first)


def _follow_up(
    predictor: Predictor, new: Any, frame: Frame, measurements: Measurements, history: Any, process: Process
) -> Mapping[str, FollowUp]:
    """Per subject. Follow-up whose end is not recorded goes on for ever."""
    record, forever = predictor.record, np.full(len(frame), np.inf)
    has_outcomes = all(name in frame.position for surv in parse(record.formula).survs for name in surv.columns())
    first_event_ends_all = not process.open_events(np.array(process.brings)).any()
    if history is None and not has_outcomes and first_event_ends_all:
        history = {}
    if history is not None or not has_outcomes:
        return read_history(with_table_events(record, history), forever, frame, record.formula, record.codings, process)
    follow_up = split_follow_up(predictor.record, new, frame) or read_history(
        None, forever, frame, record.formula, record.codings, process
    )
    require_one_clock(measurements, Cohort(follow_up), frame, is_learning=False)
    last_visit = np.full(len(frame), measurements.time.max(initial=0))
    require_history_unit(follow_up, last_visit, record.model.hazards.knots.max(initial=0))
    at_entry = known_at(record, frame, measurements, _entry(predictor, frame))
    require_recorded_unit(record, at_entry, predictor.n_jobs, follow_up)
    if not first_event_ends_all:
        return follow_up
    is_blank = np.all([np.isnan(x.time) for x in follow_up.values()], axis=0)
    return {event: replace(x, time=np.where(is_blank, np.inf, x.time)) for event, x in follow_up.items()}
