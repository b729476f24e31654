"""The follow-up of one system of states, ready for its hazards to be fitted."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.clock import Clock, make_clock
from ptmess._hazards.exposure import Exposure, make_exposures
from ptmess._process.cohort import Cohort
from ptmess._process.process import Process
from ptmess._process.timeline import Timeline, first_event_timeline, make_timeline

# If all at risk have had an event or its rival, and this little of the curve was left, the curve has ended.
_NEARLY_NOBODY = 0.05


@dataclass(frozen=True)
class Course:
    """Per event: its time at risk, and the time after which nothing is known of it."""

    timeline: Timeline
    clock: Clock
    exposures: list[Exposure]
    last_times: Array


def make_courses(cohort: Cohort, process: Process, *, has_covariates: bool) -> list[Course]:
    """One for all events; or, past the limit on states, one for each event with its rivals."""
    if process.is_within_limit:
        return [_course(make_timeline(cohort, process), has_covariates)]
    leaders = [event for event in process.events if leader_of(process, event) == event]
    return [_course(first_event_timeline(cohort, process, event), has_covariates) for event in leaders]


def leader_of(process: Process, event: str) -> str:
    """Events that all rule each other out, and never coincide, share the system of the first of them."""
    causes = {event, *process.rivals(event)}
    if any(set(pair) <= causes for pair in process.coincide | process.implies):
        return event
    return next(other for other in process.events if other in causes and {other, *process.rivals(other)} == causes)


def _course(timeline: Timeline, has_covariates: bool) -> Course:
    followed = np.fmax.reduce(timeline.time, axis=1, initial=0)
    clock = make_clock(timeline, followed, every_time=not has_covariates)
    ended = [_has_ended(timeline, k, followed[k], has_covariates) for k in range(len(followed))]
    last_times = np.where(ended, followed.max() if has_covariates else np.inf, followed)
    exposures = [exposure.lasting() for exposure in make_exposures(timeline, clock)]
    return Course(timeline, clock, exposures, last_times)


def _has_ended(timeline: Timeline, k: int, last: float, has_covariates: bool) -> bool:
    """Whether the risk of event k is over for everyone, so that the state stays known after its last follow-up."""
    time, censored = timeline.time[k], timeline.censored[k]
    if censored[time == last].any():
        return False
    if not has_covariates:
        return True
    known = np.flatnonzero(~np.isnan(time))
    in_order = known[np.lexsort([censored[known], time[known]])]
    return bool(np.exp(-np.sum(~censored[in_order] / np.arange(len(known), 0, -1))) < _NEARLY_NOBODY)
