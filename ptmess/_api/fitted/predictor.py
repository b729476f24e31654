"""What the methods of a fit share: reading a request or a cohort, and predicting on arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.first_event import FirstEvent
from ptmess._api.fitted.measured import (
    NEEDS_EVENTS,
    as_in_training,
    known_at,
    refuse_measurements,
    refuse_recurrent_history,
    require_landmark,
    rows_at,
    with_table_events,
)
from ptmess._api.fitted.units import require_recorded_unit, warn_of_late_visits
from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.expressions import evaluate
from ptmess._data.history import read_history, read_landmark, require_history_unit
from ptmess._data.outcomes.recorded import recorded_part, with_recorded_cluster
from ptmess._data.outcomes.response import Coding, require_events
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import first_of_each, read_keys
from ptmess._data.table.frame import Frame
from ptmess._data.table.typical import MOST_FIELDS, typical_of
from ptmess._data.visits.clocks import require_one_clock
from ptmess._data.visits.events import with_event_columns
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.origins import stack_origins
from ptmess._data.visits.split_rows import split_measurements, with_measurements
from ptmess._errors import PtmessError, require_choice
from ptmess._formula.formula import parse
from ptmess._hazards.hazards import CURVE_TYPES, STATE_TYPES, Probabilities
from ptmess._learners.known_rows import NEW, Keys, row_keys, training_rows
from ptmess._model import HeldOut
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.origins import Origin, state_at
from ptmess._process.stack import since_origins
from ptmess._process.time_scales import require_one_unit
from ptmess._report.fitted.predictions import output_labels
from ptmess._storage.record import Record
from ptmess._workers import start_workers

_NO_END = np.array([np.inf])
_IN_SAMPLE = {
    "training": "In sample, and so too good: the model learned from many of these rows, and a loaded model cannot "
    "hold them out. Its summary has their out-of-sample C.",
    "recalibration": "Calibration is in sample: the model was recalibrated to many of these rows.",
}


@dataclass(frozen=True)
class Development:
    study: Study
    held_out: HeldOut
    keys: Keys


@dataclass(frozen=True)
class Predictor:
    """A loaded model has no `training`. A recalibrated one has it only to know those rows when it meets them.

    With `first`, the cohorts that it reads have that one outcome in place of the model's.
    """

    record: Record
    training: Development | None
    n_jobs: int | None
    first: FirstEvent | None = None

    @property
    def development(self) -> Development | None:
        """The training rows, if the model still describes them."""
        return None if "recalibration" in self.record.sketches else self.training

    def described(self) -> Record:
        """The record, with what is typical of each column. Only a file or a form needs that, so a fit does not."""
        sources = self.record.design.sources
        if self.training is None or len(sources) > MOST_FIELDS:
            return self.record
        frame, measurements = self.training.study.frame, self.training.study.measurements
        measured = {} if measurements is None else measurements.values
        columns = {x: Frame(measured[x].to_frame(x)).column(x) if x in measured else frame.column(x) for x in sources}
        return replace(self.record, typical={name: typical_of(column) for name, column in columns.items()})

    def needs_training(self, call: str) -> Development:
        if self.development is None:
            raise PtmessError(f"A loaded or recalibrated model has no training rows. Give it data: fit.{call}.")
        return self.development

    def cohort(
        self, new: Any, weights: Any, id: Any, call: str, landmark: Any = None
    ) -> tuple[Study, Covariates | HeldOut]:
        """The outcomes of `new` or of the training rows, and what to predict them from.

        Markers are as of the `landmark`, or else of entry.
        """
        if new is not None:
            study, source = self._out_of_sample(self._read_study(new, weights, id))
        elif weights is not None or id is not None:
            raise PtmessError("weights= and id= go with new data. The training rows keep those of the fit.")
        else:
            training = self.needs_training(call)
            study, source = training.study, training.held_out
            if isinstance(landmark, str) and landmark not in study.frame.position:
                raise PtmessError(f"A fit keeps only the columns that it uses, not {landmark!r}. Give it the data.")
        if self.record.markers is None:
            return study, source
        time = study.cohort.entry if landmark is None else read_landmark(landmark, study.frame, _NO_END)
        frame = known_at(self.record, study.frame, study.measurements, time)
        return replace(study, frame=frame, cohort=study.cohort.after(time)), self.rescored(source, frame)

    def stacked(self, study: Study, source: Covariates | HeldOut) -> tuple[Study, Covariates | HeldOut]:
        """What `cohort` gave, with a row per origin as in training."""
        record = self.record
        if record.markers is None:
            return study, source
        if study.measurements is None:
            raise PtmessError("This needs the measurements over time. Give it ptmess.longitudinal(...) data.")
        stack = stack_origins(study.cohort, study.measurements, record.settings.seed)
        frame = rows_at(record, study.frame, study.measurements, stack.subject, stack.time)
        source = self.rescored(source.take(stack.subject), frame)
        return replace(study, frame=frame, cohort=since_origins(stack), measurements=None), source

    def rescored(self, source: Covariates | HeldOut, frame: Frame) -> Covariates | HeldOut:
        covariates = self.record.design.apply(frame)
        if not isinstance(source, HeldOut):
            return covariates
        with start_workers(self.n_jobs) as workers:
            return source.rescored(self.record.model, covariates, workers)

    def _read_study(self, new: Any, weights: Any, id: Any) -> Study:
        record, frame = self.record, Frame(new)
        if weights is None and record.weights_column in frame.position:
            weights = record.weights_column
        if id is None and record.id_column in frame.position and not isinstance(new, Longitudinal):
            id = record.id_column
        if record.counts_split_rows:
            study = self._counted_rows(new, weights, id)
            return replace(study, frame=known_at(record, study.frame, study.measurements, study.cohort.entry))
        if record.markers is not None and record.markers.rates and getattr(new, "_ends", None) is None:
            raise PtmessError(NEEDS_EVENTS)
        if self.first is None:
            formula, codings = recorded_part(record.formula, record.codings, record.process, frame)
        else:
            formula, codings = with_recorded_cluster(self.first.outcome, parse(record.formula), frame), None
        data = new if isinstance(new, Longitudinal) else frame.data
        study = read_study(formula, data, weights, codings, id=id, takes_intervals=True)
        if record.markers is None:
            refuse_measurements(record, new)
            study = study.per_subject(record.design.columns)
        else:
            is_split = study.measurements is None and id is not None and self.start_column(frame) is not None
            study = (
                with_measurements(study, record.markers.names, record.design.sources)
                if is_split
                else study.per_subject(())
            )
            frame, measurements = study.frame, study.measurements
            if measurements is not None:
                frame, measurements = as_in_training(record, frame, measurements)
            frame = known_at(record, frame, measurements, study.cohort.entry)
            study = replace(study, frame=frame, measurements=measurements)
        require_one_unit(study.events)
        if not any(outcomes.status.any() for outcomes in study.events.values()):
            require_events(study.formula.survs, study.codings, study.events, study.frame)
        return study.under(record.process) if self.first is None else self.first.under(study, (self.first.name,))

    def _counted_rows(self, new: Any, weights: Any, id: Any) -> Study:
        """Split rows with their outcomes, which hold each subject's events so far."""
        record, frame = self.record, Frame(new)
        assert record.markers is not None
        if isinstance(new, Longitudinal) or id not in frame.position:
            raise PtmessError(
                f"This model counts each subject's events so far. Give it split rows like those it was fitted to, with "
                f"{record.id_column!r} and the outcomes; for a new subject, one short row without an event."
            )
        formula, codings = recorded_part(record.formula, record.codings, record.process, frame)
        study = read_study(formula, frame.data, weights, codings, id=id, recurrent=record.recurrent)
        if absent := [event for event in record.recurrent if event not in study.events]:
            raise PtmessError(f"This model counts {absent[0]!r} so far, and the rows do not record it. Add its status.")
        study = with_measurements(study, record.markers.names, record.design.sources, record.recurrent)
        assert study.measurements is not None
        require_one_unit(study.events)
        frame, measurements = as_in_training(record, study.frame, study.measurements)
        return replace(study, frame=frame, measurements=measurements)

    def _out_of_sample(self, study: Study) -> tuple[Study, Covariates | HeldOut]:
        """Rows that were learned from get the scores that they had when held out."""
        record, covariates = self.record, self.record.design.apply(study.frame)
        # A first event has the time and status of one of its parts, by which its row is known.
        as_trained = study if self.first is None else self.first.under(study, self.first.parts)
        keys = row_keys(covariates, as_trained.cohort)
        pairs = list(zip(self.positions(as_trained), keys.with_outcome.values(), strict=True))
        seen = [name for name, sketch in record.sketches.items() if any(sketch.overlaps(*x) for x in pairs)]
        study = study.with_notes(*(_IN_SAMPLE[x] for x in seen if self.training is None or x != "training"))
        if self.training is None or not len(covariates.values):
            return study, covariates
        rows = training_rows(self.training.keys, keys)
        if (is_new := rows == NEW).all():
            return study, covariates
        source = self.training.held_out.take(rows)
        if is_new.any():
            others = covariates.take(is_new)
            with start_workers(self.n_jobs) as workers:
                risk = record.model.risk(others, workers)
            source.position[is_new], source.risk[:, is_new] = NEW, risk
            source.features[:, is_new] = record.model.hazards.features(others, risk)
        return study.with_notes(f"Rows that the model learned from, scored out of sample: {np.sum(~is_new):,}."), source

    def read(self, new: Any) -> tuple[Frame, Measurements | None]:
        """A row per subject of `new`, which may have split rows if the training data had; and any measurements."""
        record, frame, id = self.record, Frame(new), self.record.id_column
        if record.markers is None:
            refuse_measurements(record, new)
        elif record.counts_split_rows:
            study = self._counted_rows(new, None, id)
            return study.frame, study.measurements
        elif isinstance(new, Longitudinal) and (new._ends is not None or not record.markers.rates):
            frame = with_event_columns(frame, new, parse(record.formula).survs, as_history=True)
            return as_in_training(record, frame, new._measurements)
        elif record.markers.rates or record.table_events:
            raise PtmessError(NEEDS_EVENTS)
        elif id in frame.position and (start := self.start_column(frame)) is not None:
            frame = frame.take(~frame.empty_rows())
            return as_in_training(
                record, *split_measurements(frame, id, start, record.markers.names, record.design.sources)
            )
        if id is None or id not in frame.position or not frame.series(id).dropna().duplicated().any():
            return frame, None
        frame = frame.take(~frame.empty_rows())
        return first_of_each(frame, *read_keys(frame, id, "id"), record.design.sources), None

    def start_column(self, frame: Frame) -> Array | None:
        """Each split row's start, if the formula has one and the table holds it."""
        starts = [x.entry for x in parse(self.record.formula).survs if x.entry is not None]
        if not starts or not set(starts[0].columns()) <= set(frame.position):
            return None
        return evaluate(starts[0], frame, is_learning=False).values

    def subjects(self, new: Any, landmark: Any = None) -> Frame:
        """A row per subject of `new`, with any markers as of the `landmark`."""
        frame, measurements = self.read(new)
        if measurements is not None:
            require_landmark(self.record, landmark)
            warn_of_late_visits(self.record, measurements.time)
        if self.record.markers is None:
            return frame
        return known_at(self.record, frame, measurements, landmark_times(landmark, frame))

    def at_entry(self, new: Any) -> Frame:
        """A row per subject of `new`, with any markers as of each one's entry."""
        frame, measurements = self.read(new)
        if measurements is None or not self.record.findings.has_delayed_entry:
            return known_at(self.record, frame, measurements)
        if (entry := self.start_column(frame)) is None:
            raise PtmessError("Markers are taken at each subject's entry. Add the column of entry times to the data.")
        return known_at(self.record, frame, measurements, entry)

    def positions(self, study: Study) -> list[int]:
        """Where the events of a cohort, which may record only some, stand among the model's."""
        return [self.record.events.index(event) for event in study.events]

    def labels(self, kind: str, times: Array | None, origin: Origin | None = None) -> pd.Index:
        events = self.record.recurrent if kind == "count" else self.record.events
        labels = output_index(self.record.model.hazards, events, kind, times)
        return labels.set_names("horizon", level="time") if origin is not None and origin.counts_times else labels

    def origin(
        self, new: Any, frame: Frame, landmark: Any, history: Any, kind: str, times: Array | None, horizon: Any = None
    ) -> Origin | None:
        """`frame` has the subjects of `new`, or else the training rows. With a `horizon`, `times` holds it."""
        record, recorded = self.record, None
        if kind == "risk" and record.markers is not None and history is None:
            return None
        if (record.table_events or record.recurrent) and landmark is None and history is None:
            # An event before time 0 is part of the starting state.
            landmark, history = 0, None if new is None else {}
        refuse_recurrent_history(record, history)
        if new is not None:
            history = with_table_events(record, history)
        elif history is not None and any(not x.recurs for x in record.table_events):
            raise PtmessError("With First(), history= adds to a table of events. Give the data, or leave history= out.")
        if landmark is not None and history is None and new is None:
            recorded = self.needs_training("predict(new)").study.cohort.after(np.full(len(frame), np.inf)).follow_up
        elif landmark is not None and history is None:
            recorded = self.split_follow_up(new, frame)
        model = record.model.hazards, record.formula, record.codings
        check = partial(self._require_units, new, frame) if history is None else None
        origin = read_origin(
            *model, frame, landmark, history, kind, times if horizon is None else None, recorded, check
        )
        return origin and replace(origin, counts_times=horizon is not None)

    def _require_units(self, new: Any, frame: Frame, follow_up: Mapping[str, FollowUp]) -> None:
        if self.record.markers is not None and isinstance(new, Longitudinal):
            require_one_clock(new._measurements, Cohort(follow_up), frame, is_learning=False)
        require_recorded_unit(self.record, frame, self.n_jobs, follow_up)

    def split_follow_up(self, new: Any, frame: Frame) -> Mapping[str, FollowUp] | None:
        """The outcomes per subject, if `new` has more rows than the `frame` of its subjects."""
        if self.record.counts_split_rows:
            cohort = self._counted_rows(new, None, self.record.id_column).cohort
            return cohort.after(np.full(len(frame), np.inf)).follow_up
        return self._read_study(new, None, None).cohort.follow_up if len(frame) < len(Frame(new)) else None

    def outputs(
        self, source: Covariates | HeldOut, kind: str, times: Array | None, origin: Origin | None = None
    ) -> Array:
        if kind == "count" and not self.record.recurrent:
            raise PtmessError("type='count' is for events that recur. Write Recur(event) in the formula.")
        with start_workers(self.n_jobs) as workers:
            values = self.record.model.outputs(source, kind, times, workers, origin)
        if origin is None and times is not None and (is_early := times < self.record.model.hazards.known_from).any():
            values[:, np.resize(is_early, values.shape[1])] = np.nan
        return values


def state_names(hazards: Probabilities, request: str) -> list[str]:
    process = hazards.whole(request).process
    return [process.name(state) for state in process.states]


def output_index(hazards: Probabilities, events: Sequence[str], kind: str, times: Array | None) -> pd.Index:
    if kind in STATE_TYPES:
        return output_labels(state_names(hazards, f"type={kind!r}"), times, "state")
    return output_labels(events, times)


def landmark_times(landmark: Any, frame: Frame) -> Array | None:
    return None if landmark is None else read_landmark(landmark, frame, _NO_END)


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
