"""survfit(id=): the rows that curves are drawn from, when follow-up is split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ptmess._arrays import Array, dense_rank
from ptmess._data.study import Study
from ptmess._data.subjects import varies_within
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._process.outcomes import Outcomes
from ptmess._process.split import Pieces, join


def joined(study: Study, group: Array, type: str) -> Study:
    """The study without the splits at which nothing happens, so that none of them counts as a censoring.

    It has no subjects any more if that leaves one row for each. Kaplan-Meier curves and counts can do with more.
    """
    cohort, subject = study.cohort, study.cohort.subject
    assert subject is not None
    kind = dense_rank(group)
    for values in (cohort.weight, cohort.stratum):
        if values is not None:
            kind = dense_rank(kind * len(kind) + dense_rank(values))
    follow_up = {event: join(x, subject, kind) for event, x in cohort.follow_up.items()}
    rows = np.flatnonzero(np.any([~np.isnan(x.time) for x in follow_up.values()], axis=0))
    cohort = replace(cohort, follow_up=follow_up).take(rows)
    if len(np.unique(subject[rows])) == len(rows):
        cohort = replace(cohort, subject=None)
    elif type not in ("survival", "count"):
        raise PtmessError(
            f"type={type!r} needs each subject's follow-up in one piece, but {_why_in_pieces(study, kind)}"
        )
    notes = list(study.subject_notes)
    if varies_within(group[group >= 0], subject[group >= 0]).any():
        notes.append("Subjects change group: each counts in the one that it is in, and is censored on leaving it.")
    if type == "survival" and (recurrent := [event for event, outcomes in study.events.items() if outcomes.recurs]):
        notes.append(f"Kaplan-Meier is no probability for {', '.join(recurrent)}; mean_count() allows for recurrence.")
    if cohort.subject is not None and len(follow_up) > 1 and type == "survival":
        notes.append("Kaplan-Meier censors any other event that ends follow-up, so 1 minus it overstates the risk.")
    return replace(study, frame=Frame(study.frame.data.iloc[rows]), cohort=cohort, subject_notes=tuple(notes))


def ends_before_an_entry(outcomes: Outcomes) -> bool:
    """Whether the curve falls to 0 while a subject is still to enter. A subject's later rows are no entries."""
    sets, ends = outcomes.risk_sets, np.flatnonzero(outcomes.risk_sets.ends_early)
    if outcomes.subject is None or not len(ends):
        return bool(len(ends))
    entries = pd.Series(sets.enter[outcomes.known]).groupby(outcomes.subject[outcomes.known]).min()
    return bool(entries.max() >= ends[0])


def _why_in_pieces(study: Study, kind: Array) -> str:
    subject = study.cohort.subject
    assert subject is not None
    for event, outcomes in study.events.items():
        if outcomes.recurs:
            return f"{event!r} recurs. Use type='count', or keep each subject's first event."
    if (changes := varies_within(kind, subject)).any():
        return (
            f"the group or weight changes in {study.frame.where(changes)}. Group by a value known at entry, or use "
            "type='survival'."
        )
    resumes = np.zeros(len(subject), bool)
    for follow_up in study.cohort.follow_up.values():
        order = Pieces.of(follow_up, subject)
        resumes[order.rows[order.follows_gap]] = True
    where = f"there is a gap before {study.frame.where(resumes)}" if resumes.any() else "a first row lacks an outcome"
    return f"{where}. Fill it in, drop the subject's later rows, or use type='survival'."
