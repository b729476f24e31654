"""Whether new outcomes are in the unit of time that a model learned."""

import warnings
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._model import Model
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.competing import with_rivals
from ptmess._process.outcomes import Events
from ptmess._process.process import Process
from ptmess._validation.expected import observed_and_expected
from ptmess._workers import Workers, start_workers

# A cohort is often followed much less long than the training data, and seldom much longer.
_SHORTER, _LONGER = 8, 2
# Months and years differ by 12, but the counts of events by about half that where the hazard falls.
_EVENT_RATIO = 4
# These keep a handful of events, where next to none were due, from counting as a large ratio.
_SPARE_EVENTS = 8
# The expected number of events need only be right to a few percent.
_N_STEPS, _N_SAMPLED = 50, 2000


class Fitted(Protocol):
    """A fit's record, or the predictor of coxph()."""

    @property
    def design(self) -> Design: ...
    @property
    def model(self) -> Model: ...
    @property
    def process(self) -> Process: ...


def _reaches(fitted: Fitted, events: Events) -> tuple[float, float]:
    """The longest follow-up in training, and here."""
    return fitted.model.hazards.knots.max(initial=0), max(x.time[x.known].max(initial=0) for x in events.values())


def require_recorded_unit(fitted: Fitted, frame: Frame, n_jobs: int | None, follow_up: Mapping[str, FollowUp]) -> None:
    """For histories. Short ones tell nothing of the unit, as patients may be chosen for their events."""
    events = Cohort(follow_up).events
    trained, followed = _reaches(fitted, events)
    if followed >= _LONGER * trained:
        with start_workers(n_jobs) as workers:
            require_model_unit(fitted, events, fitted.design.apply(frame), workers)


def warn_of_late_visits(fitted: Fitted, times: Array) -> None:
    """No error, as a model of the first weeks may be given the records of years."""
    trained, times = fitted.model.hazards.knots.max(initial=0), times[times > 0]
    if len(times) and np.median(times) > _LONGER * trained:
        warnings.warn(
            f"Half of the visits come after time {np.median(times):.5g}, and follow-up in training ends at "
            f"{trained:.5g}. If they are in another unit than the model's, convert them: those after the landmark are "
            "not used.",
            stacklevel=5,
        )


def require_model_unit(fitted: Fitted, events: Events, covariates: Covariates, workers: Workers) -> None:
    """A cohort with short follow-up has few events. One in a larger unit has all its events in that short time."""
    trained, followed = _reaches(fitted, events)
    shorter = min(trained, followed)
    if not shorter or trained / _SHORTER < followed < trained * _LONGER:
        return
    grid = np.linspace(0, shorter, _N_STEPS + 1)
    sample = covariates.take(slice(None, None, covariates.n_rows // _N_SAMPLED + 1))
    incidence, survival = (fitted.model.curves(sample, kind, grid, workers) for kind in ("incidence", "survival"))
    counts = [
        observed_and_expected(with_rivals(event, events, fitted.process), grid, incidence[:, k], survival[:, k])
        for k, event in enumerate(fitted.process.events)
        if event in events
    ]
    observed, expected = np.sum(counts, axis=0)
    many, few = (observed, expected) if followed < trained else (expected, observed)
    if many >= _EVENT_RATIO * few + _SPARE_EVENTS:
        raise PtmessError(
            f"The times of these data seem to be in another unit than the model's. Follow-up reaches {followed:.5g} "
            f"here and {trained:.5g} in training, and by time {shorter:.5g} there are {observed:,.0f} events where "
            f"the model expects {expected:,.1f}. Convert the times to the unit of the training data."
            + f" If they are in it, censor follow-up at {trained:.5g}, where the model ends."
            * bool(followed > trained)
        )
