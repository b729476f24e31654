"""What the methods of a fit share: reading a request or a cohort, and predicting on arrays."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ptmess._arrays import Array
from ptmess._data.arguments import read_times
from ptmess._data.design.covariates import Covariates
from ptmess._data.history import read_history, read_landmark
from ptmess._data.outcomes.recorded import recorded_part
from ptmess._data.outcomes.response import require_events
from ptmess._data.study import Study, read_study
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_choice
from ptmess._hazards.median import median_times
from ptmess._hazards.multi_state import CURVE_TYPES, STATE_TYPES
from ptmess._model import HeldOut
from ptmess._process.origins import Origin, state_at
from ptmess._process.time_scales import require_one_unit
from ptmess._report.fitted.predictions import output_labels
from ptmess._storage.record import Record
from ptmess._workers import start_workers


@dataclass(frozen=True)
class Development:
    study: Study
    held_out: HeldOut


@dataclass(frozen=True)
class Predictor:
    """A loaded or recalibrated model has no `training`."""

    record: Record
    training: Development | None
    n_jobs: int | None

    @property
    def states(self) -> list[str]:
        process = self.record.model.hazards.whole("fit.states").process
        return [process.name(state) for state in process.states]

    def needs_training(self, call: str) -> Development:
        if self.training is None:
            raise PtmessError(f"A loaded or recalibrated model has no training rows. Give it data: fit.{call}.")
        return self.training

    def cohort(self, new: Any, weights: Any, call: str) -> tuple[Study, Covariates | HeldOut]:
        """The outcomes of `new` or of the training rows, and what to predict them from."""
        record = self.record
        if new is None:
            if weights is not None:
                raise PtmessError("weights= goes with new data. The training rows keep the weights of the fit.")
            training = self.needs_training(call)
            return training.study, training.held_out
        frame = Frame(new)
        if weights is None and record.weights_column in frame.position:
            weights = record.weights_column
        formula, codings = recorded_part(record.formula, record.codings, record.process, frame)
        study = read_study(formula, frame.data, weights, codings)
        require_one_unit(study.events)
        if not any(outcomes.status.any() for outcomes in study.events.values()):
            require_events(study.formula.survs, study.codings, study.events, study.frame)
        return study, record.design.apply(study.frame)

    def positions(self, study: Study) -> list[int]:
        """Where the events of a cohort, which may record only some, stand among the model's."""
        return [self.record.events.index(event) for event in study.events]

    def labels(self, kind: str, times: Array | None) -> pd.Index:
        if kind in STATE_TYPES:
            return output_labels(self.states, times, "state")
        return output_labels(self.record.events, times)

    def landmark(
        self, landmark: Any, history: Any, frame: Frame, times: Array | None, *, is_training: bool
    ) -> Origin | None:
        if landmark is None:
            if history is not None:
                raise PtmessError("A history needs the time up to which it is known. Add landmark=.")
            return None
        if times is None:
            raise PtmessError(
                "A risk score has no landmark. For probabilities from it, add type='incidence' and times=."
            )
        record = self.record
        system = record.model.hazards.whole("A landmark")
        at = read_landmark(landmark, frame, times)
        if is_training and history is None:
            follow_up = self.needs_training("predict(new)").study.cohort.follow_up
        else:
            follow_up = read_history(history, at, frame, record.formula, record.codings, system.process)
        return state_at(at, follow_up, system.process, system.windows)

    def outputs(
        self, source: Covariates | HeldOut, kind: str, times: Array | None, landmark: Origin | None = None
    ) -> Array:
        """Shape (rows, events), or (rows, events or states * times)."""
        model = self.record.model
        with start_workers(self.n_jobs) as workers:
            if kind == "median":
                features = source.features if isinstance(source, HeldOut) else model.features(source, workers)
                return median_times(model.hazards, features, workers, landmark)
            if times is None:
                return (source.risk if isinstance(source, HeldOut) else model.risk(source, workers)).T.copy()
            if isinstance(source, HeldOut):
                values = model.hazards.predict(source.features, kind, times, workers, landmark)
            else:
                values = model.curves(source, kind, times, workers, landmark)
        return values.reshape(len(values), values.shape[1] * len(times))


def read_request(kind: str, times: Any) -> Array | None:
    require_choice("type", kind, ("risk", *CURVE_TYPES, "median"))
    if kind == "median":
        if times is not None:
            raise PtmessError("A median is a time itself. Leave out times=.")
        return None
    if kind == "risk" and times is not None:
        raise PtmessError("A risk score has no time. For probabilities at these times, add type='incidence'.")
    return None if kind == "risk" else read_times(times)
