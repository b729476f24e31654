"""Follow-up split at the visits, with each marker's last value carried forward: what R's tmerge() makes."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.specials import read_offset, read_strata
from ptmess._data.study import Study
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import listing
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.risk_sets import merge_ties


def split_at_visits(study: Study) -> Study:
    """A (start, stop] row from each visit to the next, for the markers in use. Strata and offsets may use them too.

    A value counts from just after its visit, so one measured on the day of an event is not used for that event.
    Each occurrence of a Recur() ends a row too.
    """
    markers = study.used_markers()
    kinds = {x.name: str(x.table_event) for x in study.formula.survs if x.recurs}
    if study.measurements is None or not (markers or kinds):
        return _with_specials(replace(study, n_late_visits=0))
    measurements = _snapped(study.measurements.only([*markers, *kinds.values()]), study.cohort)
    subject, start, stop = _intervals(measurements, study.cohort)
    # Without delayed entry a subject's first row starts at -inf, so that an event at time 0 counts.
    visits = measurements.last_visit(subject, np.maximum(start, 0))
    table = study.frame.data.iloc[subject].assign(**{name: measurements.carried(name, visits) for name in markers})
    to_ends = {event: replace(x, time=x.end, occurrences=None) for event, x in study.cohort.follow_up.items()}
    cohort = replace(study.cohort, follow_up=to_ends).take(subject)
    follow_up = {event: _within(x, start, stop) for event, x in cohort.follow_up.items()}
    for event, kind in kinds.items():
        rows = follow_up[event]
        at_stop = measurements.last_visit(subject, np.nan_to_num(rows.time))
        happens = np.asarray(measurements.carried(kind, at_stop) > measurements.carried(kind, visits), bool)
        follow_up[event] = replace(rows, status=happens.astype(rows.status.dtype))
    notes = [
        f"Subjects: {len(study.frame):,}, in {len(subject):,} rows between {'events' if not markers else 'visits'}.",
    ]
    if markers:
        notes.append(f"The last value is carried forward for {listing(markers, 20)}.")
    for event, whole in to_ends.items():
        if n_missing := np.count_nonzero(np.isnan(whole.time)):
            notes.append(f"Subjects without an outcome for {event}: {n_missing:,}.")
    split = replace(
        study,
        frame=Frame(table),
        index=table.index,
        kept=np.ones(len(table), bool),
        cohort=replace(cohort, follow_up=follow_up, subject=subject),
        subject_names=measurements.ids,
        subject_notes=(*notes, *study.subject_notes),
        # The other markers stay known by name, as the formula may subtract them from `.`.
        measurements=study.measurements.where(np.zeros(len(study.measurements), bool)),
    )
    return _with_specials(split)


def _with_specials(study: Study) -> Study:
    stratum, labels = read_strata(study.formula, study.frame)
    offset = read_offset(study.formula, study.frame)
    return replace(study, cohort=replace(study.cohort, stratum=stratum, stratum_labels=labels, offset=offset))


def _intervals(measurements: Measurements, cohort: Cohort) -> tuple[Array, Array, Array]:
    """The subject, start and stop of each row. Every subject has at least one, and its last does not stop."""
    entries = [np.full(len(cohort), -np.inf) if x.entry is None else x.entry for x in cohort.follow_up.values()]
    entry, end = np.fmin.reduce(entries), cohort.end
    owner, time = measurements.subject, measurements.time
    is_cut = (time > np.maximum(entry, 0)[owner]) & (time < end[owner])
    subject, start = np.r_[np.arange(len(cohort)), owner[is_cut]], np.r_[entry, time[is_cut]]
    order = np.argsort(subject, kind="stable")
    subject, start = subject[order], start[order]
    is_last = np.diff(subject, append=-1) != 0
    return subject, start, np.where(is_last, np.inf, np.roll(start, -1))


def _snapped(measurements: Measurements, cohort: Cohort) -> Measurements:
    """A visit within rounding error of its subject's entry or end gets that time, or the row between would be empty."""
    owner, time = measurements.subject, measurements.time
    outcome_times = [times for x in cohort.follow_up.values() for times in (x.entry, x.end) if times is not None]
    distinct, positions = merge_ties(np.concatenate([time, *outcome_times]))
    of_visits, of_outcomes = positions[: len(time)], positions[len(time) :].reshape(len(outcome_times), -1)
    if cohort.recurrent:
        # So does a visit within rounding error of an occurrence.
        time = distinct[of_visits]
    for own, position in zip(outcome_times, of_outcomes, strict=True):
        time = np.where(of_visits == position[owner], own[owner], time)
    return replace(measurements, time=time)


def _within(follow_up: FollowUp, start: Array, stop: Array) -> FollowUp:
    """The part of each row in which the subject is watched for the event; missing if there is none."""
    entry = start if follow_up.entry is None else np.maximum(start, follow_up.entry)
    time = np.minimum(stop, follow_up.time)
    is_watched = time > entry
    status = follow_up.status * (is_watched & (follow_up.time <= stop))
    entry, time = np.where(is_watched, [entry, time], np.nan)
    return replace(follow_up, time=time, status=status, entry=entry)
