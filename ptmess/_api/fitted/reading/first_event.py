"""A cohort that records only the first of a model's events, as relapse-free survival does."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._formula.formula import parse
from ptmess._hazards.hazards import Probabilities
from ptmess._process.origins import UNKNOWN, Origin
from ptmess._process.outcomes import Events
from ptmess._process.process import EVENT_FREE
from ptmess._storage.record import Record
from ptmess._workers import Workers


@dataclass(frozen=True)
class FirstEvent:
    """`outcome` is the Surv() that records the first of the model's events `parts`."""

    outcome: str
    name: str
    parts: tuple[str, ...]

    def under(self, study: Study, names: tuple[str, ...]) -> Study:
        """The study with its one outcome under each of these names."""
        if len(study.events) != 1 or study.cohort.interval_censored or study.cohort.recurrent:
            raise PtmessError(f"outcome= must be one event with exact times, that happens once, not {self.outcome}.")
        (follow_up,) = study.cohort.follow_up.values()
        return replace(study, cohort=replace(study.cohort, follow_up=dict.fromkeys(names, follow_up)))

    def counted_once(self, study: Study) -> Events:
        """The parts, with all cases given to one: enough to compare their total with what the model expects."""
        outcomes = study.events[self.name]
        censored = replace(outcomes, status=np.zeros_like(outcomes.status))
        return dict.fromkeys(self.parts, censored) | {self.parts[0]: outcomes}

    def incidence(
        self,
        hazards: Probabilities,
        features: Array,
        times: Array,
        workers: Workers,
        start: float | None,
        landmark: Origin | None,
    ) -> Array:
        """Shape (rows, times): one less the chance of the states without any part, for those event-free so far."""
        process, origin = hazards.whole("outcome=").process, None
        if landmark is not None:
            origin = replace(landmark, state=np.where(landmark.state == EVENT_FREE, EVENT_FREE, UNKNOWN))
        elif start:
            origin = replace(Origin.at_start(features.shape[1]), time=np.full(features.shape[1], start))
        if origin is not None and origin.time.any() and len(self.parts) < len(process.events):
            raise PtmessError(
                "A landmark or delayed entry needs each subject's state, and the first of only some events does not "
                "tell it. Score from time 0, or give an outcome that is the first of all the model's events."
            )
        is_free = np.array(process.states) & process.state_of(self.parts) == 0
        states = hazards.predict(features, "state", times, workers, origin)
        return np.clip(1 - states[:, is_free].sum(axis=1), 0, 1)


def read_first_event(record: Record, outcome: Any, first_of: Any, new: Any, history: Any) -> FirstEvent | None:
    if outcome is None:
        if first_of is not None:
            raise PtmessError("first_of= says what an outcome stands for. Add it, as in outcome='Surv(time, status)'.")
        return None
    if not isinstance(outcome, str) or "~" in outcome:
        raise PtmessError(f"outcome= is the left side of a formula, such as 'Surv(time, status)', not {outcome!r}.")
    if new is None:
        raise PtmessError("outcome= names columns of a cohort. Give that too: fit.evaluate(new, outcome=...).")
    if history is not None:
        raise PtmessError("With outcome=, those scored have had no event by the landmark. Leave out history=.")
    if record.recurrent:
        raise PtmessError("outcome= is not for a model of events that recur. Give the cohort's table of events.")
    first_of = record.events if first_of is None else first_of
    parts = tuple(dict.fromkeys(first_of if np.ndim(first_of) else [first_of]))
    for part in parts or [first_of]:
        require_choice("first_of", part, record.events)
    if rivals := sorted({rival for part in parts for rival in record.process.rivals(part)} - set(parts)):
        raise PtmessError(
            f"first_of= leaves out {listing(rivals)}, which can rule out the outcome, and could not be told from "
            "censoring. Give an outcome that includes it."
        )
    surv = parse(f"{outcome} ~ 1").survs[0]
    return FirstEvent(outcome, surv.name if surv.is_named else " or ".join(parts), parts)
