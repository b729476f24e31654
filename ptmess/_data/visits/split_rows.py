"""R's (start, stop] rows as a row per subject, with measurements at the start of each row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import Study
from ptmess._data.subjects import count_name, first_of_each, read_keys
from ptmess._data.table.columns import read_numbers
from ptmess._data.table.frame import Frame
from ptmess._data.visits.events import with_counts, with_kinds
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.visit_rows import VisitRows, check_text_marker, read_marker
from ptmess._errors import PtmessError, listing
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.occurrences import Gaps, Occurrences
from ptmess._process.split import Pieces


def with_measurements(
    study: Study, markers: Iterable[str] | None = None, constant: Iterable[str] = (), recurrent: Iterable[str] = ()
) -> Study:
    """`study.per_subject()`, with the `markers` moved from the frame to the measurements.

    By default they are the formula's columns that change within a subject. Its other columns must hold still, and so
    must those in `constant`. An event that some subject has twice is `recurrent` too, unless the markers are given.
    """
    if markers is None:
        recurrent = [event for event, outcomes in study.events.items() if outcomes.recurs]
    if study.cohort.subject is None or not (recurrent := list(recurrent)):
        return _one_course(study, markers, constant)
    cohort, counts = study.cohort, [count_name(event) for event in recurrent]
    assert cohort.subject is not None and study.subject_names is not None
    # With a start in every row and no occurrence in any, the rows join up as any others do.
    follow_up = {x: replace(own, entry=_starts(own)) for x, own in cohort.follow_up.items()}
    follow_up |= {x: replace(follow_up[x], status=np.zeros(len(cohort), np.int8)) for x in recurrent}
    pieces = Pieces.of(follow_up[recurrent[0]], cohort.subject)
    follow_up = {x: _across_gaps(own, pieces) for x, own in follow_up.items()}
    markers = None if markers is None else [name for name in markers if name not in counts]
    constant = [name for name in constant if name not in counts]
    whole = _one_course(replace(study, cohort=replace(cohort, follow_up=follow_up)), markers, constant)
    ids = study.subject_names
    whole = replace(whole, frame=Frame(whole.frame.data.set_axis(ids.rename(None))))
    if len(resumes := np.flatnonzero(pieces.follows_gap)):
        count = np.bincount(cohort.subject[pieces.rows[resumes]], minlength=len(ids))
        gaps = Gaps(count, pieces.stop[resumes - 1], pieces.start[resumes])
        whole = replace(whole, cohort=replace(whole.cohort, gaps=gaps))
    return _with_occurrences(whole, ids, {x: _occurrences(cohort, x, whole.cohort) for x in recurrent})


def _starts(follow_up: FollowUp) -> Array:
    return np.where(np.isnan(follow_up.time), np.nan, 0.0) if follow_up.entry is None else follow_up.entry


def _across_gaps(follow_up: FollowUp, pieces: Pieces) -> FollowUp:
    """A row that ends without the event runs on to the start of the next."""
    resumes, time = np.flatnonzero(pieces.follows_gap), follow_up.time.copy()
    rows = pieces.rows[resumes - 1]
    runs_on = (follow_up.status[rows] == 0) & ~np.isnan(time[rows])
    time[rows[runs_on]] = pieces.start[resumes[runs_on]]
    return replace(follow_up, time=time)


def _occurrences(rows: Cohort, event: str, subjects: Cohort) -> Occurrences:
    assert rows.subject is not None
    pieces = Pieces.of(rows.follow_up[event], rows.subject)
    cases = pieces.status == 1
    count = np.bincount(rows.subject[pieces.rows[cases]], minlength=len(subjects))
    return Occurrences(count, pieces.stop[cases], subjects.follow_up[event].time)


def _with_occurrences(study: Study, ids: pd.Index, recurrent: dict[str, Occurrences]) -> Study:
    """As Recur() has them: in the follow-up, and as a marker that counts them."""
    for own in study.cohort.follow_up.values():
        if (is_late := _starts(own) > 0).any():
            raise PtmessError(
                f"{listing(recurrent)} recurs, so each subject's first row must start at 0, and it does not for "
                f"{ids.name} {listing(ids[is_late])}. Count all times from each one's entry, or use survfit or coxph."
            )
    follow_up = {event: replace(own, entry=None) for event, own in study.cohort.follow_up.items()}
    for event, occurrences in recurrent.items():
        follow_up[event] = replace(follow_up[event], occurrences=occurrences).after(np.zeros(len(ids)))
    tables = [
        pd.DataFrame({"subject": x.subject, "time": x.times, "kind": count_name(event)})
        for event, x in recurrent.items()
    ]
    visits = study.measurements or Measurements(ids, np.empty(0, np.intp), np.empty(0), {})
    measurements = with_kinds(with_counts(visits, pd.concat(tables)), map(count_name, recurrent))
    return replace(study, cohort=replace(study.cohort, follow_up=follow_up), measurements=measurements)


def _one_course(study: Study, markers: Iterable[str] | None, constant: Iterable[str]) -> Study:
    subject, ids, frame = study.cohort.subject, study.subject_names, study.frame
    if subject is None or ids is None or not study.cohort.has_delayed_entry:
        return study.per_subject()
    start = np.fmin.reduce([x.entry for x in study.cohort.follow_up.values() if x.entry is not None])
    first_rows, formula = _earliest_rows(subject, start), study.formula
    variables = study.terms(allow_offset=True).variables
    used = dict.fromkeys(name for node in (*variables, *formula.offsets) for name in node.columns())
    is_learning = markers is None
    if markers is None:
        # The cohort holds one value of each of these for a subject.
        fixed = {name for surv in formula.survs for name in surv.columns()}
        fixed.update(name for node in (*formula.strata, *formula.offsets) for name in node.columns())
        markers = [name for name in used if name not in fixed and _changes(frame, name, subject, first_rows)]
    markers = list(markers)
    _require_constant(frame, [name for name in (*used, *constant) if name not in markers], subject, ids, first_rows)
    whole = study.per_subject([])
    baseline = _baseline(frame, markers, first_rows, whole.frame.data.index)
    if not markers:
        return replace(whole, frame=baseline)
    measurements = _measurements(frame, ids, subject, start, markers)
    for node in variables if is_learning else ():
        if node.kind == "name" and node.text in markers and frame.column(node.text).kind == "text":
            check_text_marker(measurements.values[node.text], node.text)
    return replace(whole, frame=baseline, measurements=measurements)


def split_measurements(
    frame: Frame, id: str, start: str | Array, markers: Iterable[str], constant: Iterable[str] = ()
) -> tuple[Frame, Measurements]:
    """For rows without outcomes: each subject's earliest row, indexed by id, and the measurements of the `markers`.

    `start` is a column's name, or a time for each row. The `constant` columns must hold still.
    """
    markers, (subject, ids) = list(markers), read_keys(frame, id, "id")
    times = read_numbers(frame.series(start), start) if isinstance(start, str) else np.asarray(start, float)
    if (is_undated := ~np.isfinite(times)).any():
        raise PtmessError(f"The start is missing or infinite in {frame.where(is_undated)}. Fill it in, or drop them.")
    first_rows = _earliest_rows(subject, times)
    _require_constant(frame, [name for name in constant if name not in markers], subject, ids, first_rows)
    baseline = _baseline(frame, markers, first_rows, ids.rename(None))
    return baseline, _measurements(frame, ids, subject, times, markers)


def _earliest_rows(subject: Array, start: Array) -> Array:
    order = np.lexsort([start, subject])
    return order[np.diff(subject[order], prepend=-1) != 0]


def _changes(frame: Frame, name: str, subject: Array, first_rows: Array) -> bool:
    """A value that goes missing does not change, but one that becomes known does."""
    values = read_marker(frame.series(name), name).values
    return bool((~np.isnan(values) & (values != values[first_rows][subject])).any())


def _require_constant(frame: Frame, names: list[str], subject: Array, ids: pd.Index, first_rows: Array) -> None:
    if changing := [name for name in names if _changes(frame, name, subject, first_rows)]:
        first_of_each(frame, subject, ids, changing)


def _baseline(frame: Frame, markers: list[str], first_rows: Array, index: pd.Index) -> Frame:
    others = [frame.position[name] for name in frame.names if name not in markers]
    return Frame(frame.data.iloc[first_rows, others].set_axis(index))


def _measurements(frame: Frame, ids: pd.Index, subject: Array, start: Array, markers: list[str]) -> Measurements:
    rows = VisitRows.of(frame, ids, subject, start)
    return rows.measurements({name: rows.series(name, read_marker(frame.series(name), name)) for name in markers})
