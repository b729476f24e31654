"""What the methods of a fit share: the rows to predict for, out of sample, and their predictions as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.reading.first_event import FirstEvent
from ptmess._api.fitted.reading.measured import (
    known_at,
    refuse_recurrent_history,
    rows_at,
    with_table_events,
)
from ptmess._api.fitted.reading.new_data import read_cohort, split_follow_up
from ptmess._api.fitted.reading.request import landmark_times, read_origin
from ptmess._api.fitted.reading.units import require_recorded_unit
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.study import Study
from ptmess._data.table.frame import Frame
from ptmess._data.table.typical import MOST_FIELDS, typical_of
from ptmess._data.visits.clocks import require_one_clock
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.origins import stack_origins
from ptmess._errors import PtmessError
from ptmess._hazards.hazards import STATE_TYPES, Probabilities
from ptmess._learners.known_rows import NEW, Keys, row_keys, training_rows
from ptmess._model import HeldOut
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.origins import Origin
from ptmess._process.stack import since_origins
from ptmess._report.fitted.predictions import output_labels
from ptmess._storage.record import Record
from ptmess._workers import start_workers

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
            study, source = self._out_of_sample(read_cohort(self.record, new, weights, id, self.first))
        elif weights is not None or id is not None:
            raise PtmessError("weights= and id= go with new data. The training rows keep those of the fit.")
        else:
            training = self.needs_training(call)
            study, source = training.study, training.held_out
            if isinstance(landmark, str) and landmark not in study.frame.position:
                raise PtmessError(f"A fit keeps only the columns that it uses, not {landmark!r}. Give it the data.")
        if self.record.markers is None:
            return study, source
        time = study.cohort.entry if landmark is None else landmark_times(landmark, study.frame)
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
            recorded = split_follow_up(record, new, frame)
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
