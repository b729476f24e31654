"""Origins to learn from: a row is a subject at one time, and its outcome is what followed, on a clock from there."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array, dense_rank, take
from ptmess._process.cohort import Cohort, FollowUp, Stack
from ptmess._process.time_scales import is_later

# A subject has an origin in each band between these quantiles of the event times. Half as many do worse in small
# studies, and twice as many no better.
_BANDS = np.linspace(0, 0.9, 17)
# The sick are seen more often, so a visit is no typical moment. This many per subject are origins too.
_VISITS_PER_SUBJECT = 3
# Past this many times the mean number, a subject's visits are no origins: each would count its later events once more.
_MOST_VISITS = 3
# Events with fewer distinct times than this, and many to a time, are on a coarse clock, such as whole years.
_COARSE_TIMES, _CASES_PER_TIME = 30, 10
# Beyond this many rows, a few origins per subject do as well as all.
_MOST_ROWS, _FEWEST_PER_SUBJECT = 12_000, 4
# Learners see this share of the time scale after an origin. A measurement says less as it ages.
_REACH = 1 / 3


def time_scale(cohort: Cohort) -> float:
    """The upper quartile of the times to events: about how far ahead a measurement is asked to tell."""
    once = [x.duration[x.status == 1] for event, x in cohort.events.items() if event not in cohort.recurrent]
    durations = np.concatenate([*once, *(cohort.follow_up[event].case_times for event in cohort.recurrent)])
    return float(np.quantile(durations[durations > 0], 0.75)) if (durations > 0).any() else 1.0


def draw_origins(cohort: Cohort, visit_subject: Array, visit_time: Array, rng: np.random.Generator) -> Stack:
    """Entry, a random time in each band, and some visits. Whether a time is drawn never depends on what follows it."""
    n, entry = len(cohort), cohort.entry
    cases = np.concatenate([x.case_times for x in cohort.follow_up.values()])
    edges = np.append(entry.min(), np.quantile(cases, _BANDS[1:]))
    in_bands = edges[:-1] + np.diff(edges) * rng.random((n, len(edges) - 1))
    visits = np.flatnonzero(rng.random(len(visit_time)) * len(visit_time) < _VISITS_PER_SUBJECT * n)
    if cohort.recurrent:
        n_earlier = visits - np.searchsorted(visit_subject, visit_subject[visits])
        visits = visits[n_earlier < _MOST_VISITS * max(len(visit_time) / n, 1)]
        in_bands = _on_the_clock(in_bands, cases)
    subject = np.concatenate([np.repeat(np.arange(n), in_bands.shape[1]), visit_subject[visits]])
    time = np.concatenate([in_bands.ravel(), visit_time[visits]])
    is_late = is_later(time, entry[subject])
    subject, time = np.append(np.arange(n), subject[is_late]), np.append(entry, time[is_late])

    rows = np.flatnonzero(is_later(cohort.end[subject], time))
    # More predictions start at entry than at any other time, so all of those origins stay.
    rows = rows[(rows < n) | (rng.random(len(rows)) * len(rows) < max(_MOST_ROWS, _FEWEST_PER_SUBJECT * n))]
    rows = rows[np.lexsort([time[rows], subject[rows]])]
    return Stack(cohort, subject[rows], time[rows])


def _on_the_clock(times: Array, cases: Array) -> Array:
    """On a coarse clock, the last tick by each time. From between ticks, the tied events would seem spread out."""
    ticks = np.unique(np.append(cases, 0))
    if len(ticks) >= min(_COARSE_TIMES, len(cases) / _CASES_PER_TIME):
        return times
    return ticks[np.searchsorted(ticks, times, side="right") - 1]


def since_origins(stack: Stack) -> Cohort:
    """A row per origin. Learners see the first part of its follow-up, and the hazards all of it, from the `stack`."""
    reach = _REACH * time_scale(stack.subjects)

    def shifted(own: FollowUp) -> FollowUp:
        ahead = np.where(is_later(own.time, stack.time), own.time - stack.time, np.nan)
        entry = None if own.entry is None else np.maximum(own.entry - stack.time, 0)
        if entry is not None:
            ahead[entry >= reach] = np.nan
            entry = np.where(np.isnan(ahead), np.nan, entry) if (entry > 0).any() else None
        return FollowUp(np.minimum(ahead, reach), own.status * (ahead <= reach), entry)

    rows = _rows_of(stack)
    return replace(rows, follow_up={event: shifted(x) for event, x in rows.follow_up.items()}, stack=stack)


def until_next_origins(stack: Stack) -> Cohort:
    """On the data's own clock, with each row at risk until its subject's next: all are ranked by their latest score."""
    is_last = np.diff(stack.subject, append=-1) != 0
    following = np.where(is_last, np.inf, np.roll(stack.time, -1))

    def piece(own: FollowUp) -> FollowUp:
        entry = stack.time if own.entry is None else np.maximum(own.entry, stack.time)
        ends_here = ~is_later(own.time, following)
        time = np.where(ends_here, own.time, following)
        is_at_risk = is_later(time, entry)
        time, entry = (np.where(is_at_risk, x, np.nan) for x in (time, entry))
        return FollowUp(time, own.status * (ends_here & is_at_risk), entry)

    rows = _rows_of(stack)
    return replace(rows, follow_up={event: piece(x) for event, x in rows.follow_up.items()})


def _rows_of(stack: Stack) -> Cohort:
    """Each subject's row once per origin. They form a cluster, or stay in the subject's. A gap ends it."""
    subjects = stack.subjects
    rows = stack.rows()
    if rows.gaps is not None:
        start, stop = rows.gaps.next_stretch(stack.time)
        rows = replace(rows, follow_up={event: _within(x, start, stop) for event, x in rows.follow_up.items()})
    weight = take(subjects.weight, stack.subject)
    weight = None if weight is None else weight / np.sort(weight).mean()
    return replace(rows, weight=weight, cluster=dense_rank(subjects.unit[stack.subject]))


def _within(follow_up: FollowUp, start: Array, stop: Array) -> FollowUp:
    time = np.where(is_later(follow_up.time, start), np.minimum(follow_up.time, stop), np.nan)
    return FollowUp(time, follow_up.status * (time == follow_up.time), start)
