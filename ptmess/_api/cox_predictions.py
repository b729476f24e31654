"""CoxModels.predict(): the model of fit(method="cox"), on the rows that coxph() used."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.fitted.predictor import output_index
from ptmess._api.fitted.reading.request import read_origin, read_request
from ptmess._api.fitted.reading.units import require_recorded_unit
from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design
from ptmess._data.design.specials import read_offset
from ptmess._data.study import Study, without_late_markers
from ptmess._data.table.frame import Frame
from ptmess._data.visits.events import with_event_columns
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._errors import PtmessError, listing
from ptmess._formula.terms import Terms
from ptmess._hazards.panel.cox import fit_panel_cox
from ptmess._learners.cox import Cox, CoxRows
from ptmess._model import Model, cox_hazards
from ptmess._process.process import Process
from ptmess._process.split import first_rows, per_subject
from ptmess._process.stays import stays_per_model
from ptmess._process.terminal import find_process
from ptmess._process.time_scales import is_later, known_from
from ptmess._report.fitted.predictions import output_labels
from ptmess._report.observed.regression import EventModel
from ptmess._workers import ONE_THREAD, start_workers


def prevalent(study: Study) -> dict[str, Array]:
    """For each First() that some had by time 0, whether each row is theirs."""
    firsts = (x.name for x in study.formula.survs if x.table_event and not x.recurs)
    return {event: had for event in firsts if (had := study.events[event].is_at_time_zero).any()}


@dataclass(frozen=True)
class CoxPredictor:
    """Nothing is computed until a prediction is asked for. `type` and `terminal` are the arguments of coxph().

    The `markers` are those whose last values were carried forward.
    """

    study: Study
    terms: Terms
    is_complete: Array
    models: dict[str, EventModel]
    type: str
    terminal: Any
    efron: bool
    markers: tuple[str, ...] = ()

    @cached_property
    def design(self) -> Design:
        return self.study.for_regression(self.terms)[0]

    @cached_property
    def _rows(self) -> CoxRows:
        covariates = self.design.apply(self.study.frame).take(self.is_complete)
        return CoxRows(covariates, self.study.cohort.take(self.is_complete), None, efron=self.efron, may_shrink=False)

    @cached_property
    def _learner(self) -> Cox:
        return self._rows.fit(ONE_THREAD)

    @cached_property
    def process(self) -> Process:
        subjects = per_subject(self.study.cohort)
        return find_process(self.terminal, subjects.events, subjects if subjects.interval_censored else None)

    @cached_property
    def model(self) -> Model:
        if had := prevalent(self.study):
            raise PtmessError(f"Some subjects start with {listing(had)}. To predict from each one's state, use fit.")
        if recurrent := [x.name for x in self.study.formula.survs if x.recurs or self.study.events[x.name].recurs]:
            raise PtmessError(f"{recurrent[0]!r} recurs, so it has no one probability. Use type='risk', or baseline().")
        if self.study.cohort.interval_censored:
            with start_workers(-1) as workers:
                learner, hazards, _ = fit_panel_cox(self._rows, self.process, workers)
            return Model(learner, hazards)
        stays, may_pool = stays_per_model(self._rows.cohort, self.process), self.type != "transition"
        with start_workers(-1) as workers:
            hazards, *_ = cox_hazards(self.process, stays, self._learner, self._rows, workers, may_pool=may_pool)
        return Model(self._learner, hazards)

    def __call__(self, new: Any, kind: str, times: Any, landmark: Any, history: Any) -> pd.DataFrame:
        at, frame = read_request(kind, times), self.study.frame if new is None else Frame(new)
        if kind == "count":
            raise PtmessError("coxph predicts no counts. For type='count', use fit.")
        survs, subject = self.study.formula.survs, self.study.cohort.subject
        if isinstance(new, Longitudinal) and new._ends is not None:
            frame = with_event_columns(frame, new, survs, as_history=True)
        elif new is None and subject is not None and any(x.recurs for x in survs):
            frame = Frame(frame.data.iloc[first_rows(self.study.cohort)])
        if self.markers:
            self._require_current_values(new, kind, landmark, history)
        baseline = without_late_markers(frame, new, self.study.formula)
        covariates, events = self.design.apply_with_warning(baseline), list(self.study.events)
        is_from_start = landmark is None and history is None
        if kind == "risk" and is_from_start and self.type != "transition":
            means = np.average(self._predictors(self.study.frame.take(self.is_complete)), 1, self._rows.cohort.weight)
            values, labels = self._predictors(frame).T - means, pd.Index(events)
        elif self.type != "fine-gray":
            hazards, formula = self.model.hazards, self.study.formula.source
            check = partial(require_recorded_unit, self, frame, -1) if history is None else None
            origin = read_origin(hazards, formula, self.study.codings, frame, landmark, history, kind, at, check=check)
            with start_workers(-1) as workers:
                values = self.model.outputs(covariates, kind, at, workers, origin)
            labels = output_index(hazards, events, kind, at)
        elif kind == "incidence" and is_from_start and at is not None:
            values, labels = self._subdistribution(frame, covariates, at), output_labels(events, at)
        else:
            raise PtmessError(
                "Fine and Gray's model gives only type='risk' and type='incidence', from time 0. For other types or a "
                "landmark, fit coxph(type='cause-specific')."
            )
        if at is not None:
            values = np.where(np.resize(at < self._known_from(), values.shape[1]), np.nan, values)
        if is_from_start and kind != "risk":
            values = np.where(self._starts_with_event(frame)[:, None], np.nan, values)
        values = np.where(self._is_predictable(frame)[:, None], values, np.nan)
        return pd.DataFrame(values, index=frame.data.index, columns=labels)

    def _starts_with_event(self, frame: Frame) -> Array:
        """Whether a row is known to have had a First() by time 0. Probabilities from then are for those without."""
        had = np.zeros(len(frame), bool)
        for time, status in (x.columns() for x in self.study.formula.survs if x.table_event):
            if time in frame.position:
                had |= ((frame.series(time) == 0) & frame.series(status)).to_numpy()
        return had

    def _known_from(self) -> float:
        if self.type != "fine-gray":
            return self.model.hazards.known_from
        spans = [(x.entry, x.time) for x in self._rows.cohort.follow_up.values() if x.entry is not None]
        return min((known_from(np.nanmin(entry), np.nanmax(time)) for entry, time in spans), default=0.0)

    def _require_current_values(self, new: Any, kind: str, landmark: Any, history: Any) -> None:
        is_score = kind == "risk" and landmark is None and history is None and self.type != "transition"
        if not is_score or new is None or isinstance(new, Longitudinal):
            raise PtmessError(
                f"This model's hazards depend on the current value of {listing(self.markers)}, whose future is "
                "unknown. To predict from the measurements so far, use fit. A cause-specific model gives only "
                "type='risk', for a plain table of current values."
            )

    def _is_predictable(self, frame: Frame) -> Array:
        """Whether a row has all its values, and only levels that the model's complete rows had."""
        design = self.design
        factors = [i for i, levels in enumerate(design.levels) if levels is not None]
        values = design.variable_values(frame, range(len(design.variables)))
        seen = design.variable_values(self.study.frame, factors)[:, self.is_complete]
        return np.all([*~np.isnan(values), *map(np.isin, values[factors], seen)], axis=0)

    def _predictors(self, frame: Frame) -> Array:
        """The linear predictors of the table's own models, (events, rows)."""
        offset = read_offset(self.study.formula, frame)
        predictors = np.array([x.linear_predictor(x.design.apply(frame).values) for x in self.models.values()])
        return predictors if offset is None else predictors + offset

    def _subdistribution(self, frame: Frame, covariates: Covariates, times: Array) -> Array:
        """1 - exp(-baseline * exp(linear predictor)), of shape (rows, events * times)."""
        stratum = np.zeros(len(frame), np.intp)
        if self._rows.cohort.stratum is not None:
            known = pd.Series(self._rows.cohort.stratum, self._rows.covariates.values[-1]).groupby(level=0).first()
            stratum = known.reindex(covariates.values[-1], fill_value=-1).to_numpy()
        incidence = np.full((len(frame), len(self.models), len(times)), np.nan)
        for k, (model, predictor) in enumerate(zip(self.models.values(), self._predictors(frame), strict=True)):
            for code, baseline in model.baselines().items():
                hazard = np.append(0, baseline.cumulative)[np.searchsorted(baseline.times, times, side="right")]
                hazard[is_later(times, baseline.times[-1])] = np.nan
                rows = stratum == code
                incidence[rows, k] = -np.expm1(-np.outer(np.exp(predictor[rows] - baseline.centre), hazard))
        return incidence.reshape(len(frame), len(self.models) * len(times))
