"""id=: which rows are one subject's, and the checks on them."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.checks.independence import subject_advice
from ptmess._data.outcomes.intervals import continuing_rows, refuse_continuing, rows_in_turn
from ptmess._data.table.columns import label
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.split import Pieces

# In fewer subjects than this, follow-up may by chance always end with a recurrence.
_FEWEST_CARRIED = 10


def read_keys(frame: Frame, name: Any, argument: str) -> tuple[Array, pd.Index]:
    """Each row's position among the distinct values of a column, in order of appearance, and those values."""
    if not isinstance(name, str):
        raise PtmessError(f"{argument} must be the name of a column, not {type(name).__name__}.")
    codes, distinct = pd.factorize(unpadded(frame.series(name)))
    if (codes < 0).any():
        raise PtmessError(f"The {argument} {name!r} is missing in {frame.where(codes < 0)}. Fill it in, or drop them.")
    return codes, pd.Index(distinct, name=name)


def unpadded(cells: pd.Series) -> pd.Series:
    """SAS stores text as bytes, padded with blanks. This gives the text, and makes a blank cell missing."""
    if cells.dtype.kind not in "OSU":
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = unpadded(pd.Series(cells.cat.categories, name=cells.name)).dropna().unique()
        return unpadded(cells.astype(object)).astype(pd.CategoricalDtype(levels, cells.cat.ordered))
    codes, distinct = pd.factorize(cells)
    try:
        texts = [label(x).strip() or None if isinstance(x, str | bytes) else x for x in distinct]
    except UnicodeDecodeError as error:
        raise PtmessError(
            f"{cells.name!r} holds bytes that are not UTF-8 text: {error.object!r}. Read the file with its encoding, "
            "as in pandas.read_sas(path, encoding='latin-1')."
        ) from None
    if texts == list(distinct):
        return cells
    return pd.Series(np.array([*texts, None], object)[codes], cells.index, name=cells.name)


def with_subjects(
    cohort: Cohort, frame: Frame, subject: Array, names: pd.Index, recurrent: Collection[str] = ()
) -> tuple[Cohort, tuple[str, ...]]:
    """The cohort with its rows' subjects, and notes on how they were read.

    An event that nobody has twice is taken to happen once, so the rows after it are not at risk of it, unless a
    model has found it to be `recurrent`.
    """
    id = str(names.name)
    if cohort.cluster is not None and (strays := varies_within(cohort.cluster, subject)).any():
        raise PtmessError(
            f"cluster() changes within {id} {listing(names[np.unique(subject[strays])])}. "
            "Give all rows of a subject the same cluster."
        )
    follow_up, notes = dict(cohort.follow_up), [f"Subjects: {len(names):,}, in {len(subject):,} rows."]
    for event, own in cohort.follow_up.items():
        order = Pieces.of(own, subject)
        _refuse_overlaps(order, own, frame, id, names[subject])
        later = order.rows[order.follows_event]
        if event in recurrent:
            notes.append(f"Subjects stay at risk after {event}, which recurs.")
        elif own.status[later].any():
            _refuse_carried_status(event, own.status[later], subject[later])
            notes.append(f"Subjects stay at risk after {event}, which recurs in some.")
        elif len(later):
            follow_up[event] = _without(own, later)
            notes.append(f"Rows not at risk of {event}, as they come after it and nobody has it twice: {len(later):,}.")
        if n_missing := len(subject) - len(order.rows):
            notes.append(f"Rows without an outcome for {event}: {n_missing:,}.")
        if n_gaps := np.sum(order.follows_gap):
            notes.append(f"Gaps between a subject's rows, in which it is not at risk of {event}: {n_gaps:,}.")
    return replace(cohort, follow_up=follow_up, subject=subject), tuple(notes)


def count_name(event: str) -> str:
    """The marker that counts a recurrent event of split rows. The event's own name is that of its status."""
    return f"({event} so far)"


def refuse_recur(cohort: Cohort, what: str) -> None:
    if cohort.recurrent:
        raise PtmessError(
            f"{what} takes no Recur(), and {listing(cohort.recurrent)} recurs. Write First() for its first occurrence. "
            "For all of them, use fit, or survfit or coxph with their default type."
        )


def require_one_course(cohort: Cohort, frame: Frame) -> None:
    """Refuse split rows that one row per subject cannot hold."""
    assert cohort.subject is not None
    for event, outcomes in cohort.events.items():
        if outcomes.recurs:
            raise PtmessError(f"{event!r} recurs. Keep each subject's first, or use fit, survfit or coxph.")
        pieces = Pieces.of(cohort.follow_up[event], cohort.subject)
        if pieces.follows_gap.any():
            resumes = np.isin(np.arange(len(frame)), pieces.rows[pieces.follows_gap])
            raise PtmessError(
                f"Follow-up for {event!r} has a gap before {frame.where(resumes)}. Fill it in, drop the subject's "
                "later rows, or use survfit or coxph, which allow gaps."
            )
    if (changes := varies_within(cohort.mass, cohort.subject)).any():
        raise PtmessError(f"The weight changes within a subject, in {frame.where(changes)}. Give each subject one.")


def first_of_each(frame: Frame, subject: Array, names: pd.Index, constant: Iterable[str]) -> Frame:
    """Each subject's first row, indexed by its name. The `constant` columns must not change within a subject."""
    for name in constant:
        if (changes := varies_within(pd.factorize(unpadded(frame.series(name)))[0], subject)).any():
            raise PtmessError(
                f"{name!r} changes within a subject, in {frame.where(changes)}. Here it must be the value known at "
                "entry: give that in all of a subject's rows, or leave it out. To use its changes, give fit or coxph "
                "(start, stop] rows in which it changes, or longitudinal data."
            )
    return Frame(frame.data.iloc[np.unique(subject, return_index=True)[1]].set_axis(names.rename(None)))


def clusters_are_subjects(cohort: Cohort, frame: Frame, *, may_be_id: bool) -> bool:
    """Whether follow-up is split and cluster() names the subject. Unless it `may_be_id`, that is an error."""
    assert cohort.cluster is not None
    split = [x for x in cohort.exact_events.values() if x.entry is not None]
    continuing = [rows for x in split for rows in (continuing_rows(x), rows_in_turn(x))]
    if not any(map(len, continuing)):
        return False
    if not may_be_id or _overlap(cohort, cohort.cluster):
        refuse_continuing(np.concatenate(continuing), frame)
    return True


def strata_part_rows(cohort: Cohort, subject: Array | None) -> bool:
    """Whether a subject's (start, stop] rows are at risk side by side, but never two in one stratum."""
    if subject is None or cohort.stratum is None or not cohort.has_delayed_entry:
        return False
    within_strata = subject * (len(cohort.stratum_labels) + 1) + cohort.stratum + 1
    return _overlap(cohort, subject) and not _overlap(cohort, within_strata)


def _overlap(cohort: Cohort, subject: Array) -> bool:
    return any(Pieces.of(x, subject).overlaps.any() for x in cohort.follow_up.values())


def varies_within(values: Array, subject: Array) -> Array:
    """Whether each row's value differs from that in its subject's first row."""
    _, first, position = np.unique(subject, return_index=True, return_inverse=True)
    return values != values[first][position]


def _without(follow_up: FollowUp, rows: Array) -> FollowUp:
    assert follow_up.entry is not None
    time, entry = follow_up.time.copy(), follow_up.entry.copy()
    time[rows] = entry[rows] = np.nan
    return replace(follow_up, time=time, entry=entry)


def _refuse_overlaps(order: Pieces, follow_up: FollowUp, frame: Frame, id: str, names: pd.Index) -> None:
    overlaps = order.overlaps if follow_up.entry is not None else ~order.is_first
    if not overlaps.any():
        return
    offending = np.isin(np.arange(len(frame)), order.rows[overlaps | np.roll(overlaps, -1)])
    fix = "Each must start no earlier than the one before it stops."
    if follow_up.entry is None:
        fix = "Without a start, each runs from time 0."
    raise PtmessError(
        f"The rows of one subject overlap in time: {frame.where(offending)}, of {id} "
        f"{listing(names[offending].unique())}. {fix} {subject_advice(id)}"
    )


def _refuse_carried_status(event: str, later_status: Array, later_subject: Array) -> None:
    n_subjects = len(np.unique(later_subject))
    if later_status.all() and n_subjects >= _FEWEST_CARRIED:
        raise PtmessError(
            f"Once {event!r} has happened, it happens again in every later row, in all {n_subjects:,} subjects who "
            "have such rows. If the status was copied to several rows, keep it only in the row that ends with the "
            "event. If the event recurs, add each subject's time from the last event to the end of follow-up."
        )


def refuse_intervals(cohort: Cohort, request: str, advice: str) -> None:
    if events := cohort.interval_censored:
        raise PtmessError(f"{request} needs exact times, and {events[0]!r} is seen only at visits. {advice}")


def refuse_gaps(cohort: Cohort) -> None:
    if cohort.gaps is not None:
        raise PtmessError(
            "Follow-up has gaps, in which events were not counted, so predictions cannot be scored against it. End "
            "each subject's rows at its first gap or, if nothing happened in the gaps, fill them in."
        )
