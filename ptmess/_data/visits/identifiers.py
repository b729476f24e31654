"""Whose each row is."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.subjects import unpadded
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing

NO_SUBJECT = -1


def read_ids(frame: Frame, id: str, table: str) -> tuple[Array, pd.Index]:
    """Each row's position among the identifiers, in order of appearance, and those. A blank row has NO_SUBJECT."""
    written, cells = pd.factorize(frame.series(id))
    # Only the distinct cells are unpadded, as there may be millions of rows.
    position, distinct = pd.factorize(unpadded(pd.Series(cells.tolist(), dtype=object, name=id)))
    subject, ids = np.append(position, NO_SUBJECT)[written], pd.Index(distinct.tolist(), name=id)
    if (is_missing := subject == NO_SUBJECT).any():
        is_missing[is_missing.nonzero()] = ~frame.take(is_missing).blank_rows()
        if is_missing.any():
            raise missing_id_error(frame, id, table, is_missing)
    is_text = _is_text(ids)
    if is_text.any() and not is_text.all():
        is_odd = np.append(is_text if is_text.mean() < 0.5 else ~is_text, False)[subject]
        raise PtmessError(
            f"The id {id!r} is of two types in the {table}: {frame.where(is_odd, ids.to_numpy()[subject])} against "
            "the rest. Make all of them text, or all numbers."
        )
    return subject, ids


def missing_id_error(frame: Frame, id: str, table: str, is_missing: Array) -> PtmessError:
    return PtmessError(
        f"The id {id!r} is missing in {frame.where(is_missing)} of the {table}. Fill it in, or drop them."
    )


def distinct_ids(subjects: Frame, id: str) -> pd.Index:
    """The identifiers of a table that must have a row per subject."""
    subject, ids = read_ids(subjects, id, "subjects")
    if (subject == NO_SUBJECT).any():
        raise missing_id_error(subjects, id, "subjects", subject == NO_SUBJECT)
    if (is_repeated := np.bincount(subject) > 1).any():
        raise PtmessError(
            f"The subjects repeat {id} {listing(ids[is_repeated])}, in {subjects.where(is_repeated[subject])}. The "
            "first table needs one row per subject, and the second has the visits. A single table of visits goes alone."
        )
    return ids


def match_ids(visits: Frame, id: str, ids: pd.Index, table: str = "visits") -> Array:
    """Each visit's position among the subjects' `ids`. `table` is what messages call the visits."""
    own, own_ids = read_ids(visits, id, table)
    if len(ids) and len(own_ids) and _is_text(ids[:1]) != _is_text(own_ids[:1]):
        raise PtmessError(
            f"The id {id!r} is of two types: the subjects have {listing(ids, 3)}, and the {table} have "
            f"{listing(own_ids, 3)}, in {visits.where(own != NO_SUBJECT)}. Make both text, or both numbers."
        )
    # As objects, whole numbers too long for floats are still compared exactly.
    position = ids.astype(object).get_indexer(own_ids.astype(object))
    if (is_unknown := position < 0).any():
        raise PtmessError(
            f"The {table} have {id} {listing(own_ids[is_unknown])}, which the subjects lack, in "
            f"{visits.where(np.append(is_unknown, False)[own])}. Add these subjects, or drop their {table}."
        )
    return np.append(position, NO_SUBJECT)[own]


def _is_text(ids: pd.Index) -> Array:
    return np.array([isinstance(x, str) for x in ids.tolist()], bool)
