"""Events that are seen only at visits, checked against the other events of the same subjects."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later, require_visits_in_unit, visit_margin


def require_one_scale(survs: Iterable[Surv], cohort: Cohort, frame: Frame) -> None:
    """One course is followed for all events, so they share its start and its unit."""
    entries = {name: np.zeros(len(cohort)) if x.entry is None else x.entry for name, x in cohort.follow_up.items()}
    for j, k in combinations(entries, 2):
        if (differs := is_later(entries[j], entries[k]) | is_later(entries[k], entries[j])).any():
            entry = next(surv.entry for surv in survs if surv.entry)
            raise PtmessError(
                f"{j!r} and {k!r} differ in their entry, in {frame.where(differs)}. Beside an event that is seen only "
                f"at visits, all need the same entry: Surv(left, right, type = 'interval2', entry = {entry}) "
                f"+ Surv({entry}, time, status)."
            )
    for event, other in product(cohort.interval_censored, cohort.exact_events):
        require_visits_in_unit(event, other, cohort.events)


def with_possible_visits(cohort: Cohort, process: Process, frame: Frame) -> Cohort:
    """Refuse what the process cannot give. A visit that only rounding puts after a death moves to its day."""
    at_visits, follow_up = cohort.interval_censored, dict(cohort.follow_up)
    for j, k in sorted(process.rules_out):
        if j in at_visits and k in follow_up:
            _refuse_both_seen(j, k, cohort, frame, is_mutual=(k, j) in process.rules_out)
        elif k in at_visits and j in follow_up:
            follow_up[k] = _until_rival(follow_up[k], j, k, cohort, frame)
    return replace(cohort, follow_up=follow_up)


def _until_rival(own: FollowUp, rival: str, event: str, cohort: Cohort, frame: Frame) -> FollowUp:
    assert own.left is not None
    ending = cohort.events[rival]
    stop = np.where(ending.status == 1, ending.time, np.inf)
    if (follows := own.time > stop + visit_margin(ending, cohort.events[event])).any():
        raise PtmessError(
            f"A visit for {event!r} comes after {rival!r}, which rules it out, in {frame.where(follows, own.time)}. "
            f"Mend the times. If visits can follow {rival!r}, say which events rule out others with terminal=."
        )
    return replace(own, time=np.minimum(own.time, stop), left=np.minimum(own.left, stop))


def _refuse_both_seen(rival: str, event: str, cohort: Cohort, frame: Frame, *, is_mutual: bool) -> None:
    """The `rival` is seen at visits. An event that it rules out can have come only before it."""
    first, second = cohort.follow_up[rival], cohort.follow_up[event]
    earliest = second.time if second.left is None else second.left
    is_impossible = (first.status == 1) & (second.status == 1) & (is_mutual | ~is_later(first.time, earliest))
    if is_impossible.any():
        raise PtmessError(
            f"{rival!r} rules out {event!r}, yet {event!r} {'happens too' if is_mutual else 'follows it'} in "
            f"{frame.where(is_impossible)}. Count only the first of them there, or say which events rule out others "
            "with terminal=."
        )
