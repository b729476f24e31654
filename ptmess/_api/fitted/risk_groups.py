"""Fit.risk_groups(): where to cut a cohort by predicted risk."""

from typing import Any

import numpy as np

from ptmess._api.fitted.predictor import Predictor
from ptmess._api.fitted.reading.measured import start_notes
from ptmess._api.fitted.reading.units import require_model_unit
from ptmess._api.fitted.start import common_start, incidence_from
from ptmess._api.scoring import next_event_notes
from ptmess._data.arguments import read_times
from ptmess._data.subjects import refuse_gaps, refuse_intervals
from ptmess._errors import PtmessError, require_count
from ptmess._model import HeldOut
from ptmess._report.fitted.risk_groups import (
    development_risk_groups,
    probability_risk_groups,
    quantile_risk_groups,
    read_cuts,
)
from ptmess._report.observed.curves import Curves
from ptmess._workers import start_workers


def risk_group_curves(
    predictor: Predictor, new: Any, groups: int | None, cuts: Any, times: Any, weights: Any, id: Any
) -> Curves:
    if (cuts is None) != (times is None) or (cuts is not None and groups is not None):
        raise PtmessError("Give either groups=, or cuts= with the time that they are for: cuts=[0.1, 0.3], times=5.")
    groups = 3 if groups is None else groups
    groups = require_count("groups", groups, 2)
    if cuts is not None and predictor.record.markers is not None and predictor.record.findings.has_delayed_entry:
        raise PtmessError(
            "Subjects enter at different times, so their measurements have no common start to predict from. "
            "Use groups=, which cuts the risk score at entry."
        )
    study, source = predictor.cohort(new, weights, id, "risk_groups(new)")
    refuse_gaps(study.cohort)
    refuse_intervals(study.cohort, "risk_groups()", "Use evaluate().calibration(), or survfit() by groups of your own.")
    study = study.with_notes(*start_notes(predictor.record), *next_event_notes(study.cohort))
    firsts = [study.events[x.name] for x in predictor.record.table_events if x.name in study.events]
    if (has_had := np.any([x.is_at_time_zero for x in firsts], axis=0)).any():
        free = np.flatnonzero(~has_had)
        study = study.in_order(free).with_notes(f"Subjects left out, for a First() by time 0: {has_had.sum():,}.")
        source = source.take(free)
    process, positions = predictor.record.process.only(study.events), predictor.positions(study)
    if cuts is not None:
        at = read_times(times)
        if len(at) > 1:
            raise PtmessError(f"cuts= are probabilities at one time, but times= has {len(at)}. Choose one.")
        model = predictor.record.model
        start = common_start(model.hazards, study.events)
        with start_workers(predictor.n_jobs) as workers:
            if not isinstance(source, HeldOut):
                require_model_unit(predictor.record, study.events, source, workers)
            features = source.features if isinstance(source, HeldOut) else model.features(source, workers)
            incidence = incidence_from(model.hazards, features, start, at, workers)[:, positions, 0].T
        return probability_risk_groups(study, process, incidence, read_cuts(cuts), at[0], start)
    risk, stored = predictor.outputs(source, "risk", None).T[positions], predictor.record.findings.risk_cuts
    if new is None:
        return quantile_risk_groups(study, process, risk, groups, [])
    if stored is None:
        recut = "A model saved by 0.1.0 has no cuts, so these are the new data's own quantiles. Refit, or give cuts=."
        return quantile_risk_groups(study, process, risk, groups, [recut])
    return development_risk_groups(study, process, risk, groups, stored[positions])
