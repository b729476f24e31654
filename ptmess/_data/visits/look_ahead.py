"""Columns that were computed from later visits, and so tell the future."""

from collections.abc import Collection

import numpy as np

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import PtmessError
from ptmess._formula.syntax import quote_name

# A copy agrees in nearly all rows. With fewer distinct values, a dose or a flag may agree with a regular schedule.
_AGREEING, _FEWEST_VALUES = 0.95, 5
# So many visits show a copy as well as all do.
_MOST_VISITS = 20_000


def refuse_look_ahead(unnamed: Collection[str], frame: Frame, measurements: Measurements, end: Array) -> None:
    """`unnamed` are the columns that only `.` takes in, and `end` is that of each subject's follow-up."""
    numeric = sorted(frame.numeric_names().intersection(unnamed))
    for name in (x for x in numeric if _agree(frame.numbers([x])[0], np.diff(measurements.bounds))):
        raise _error(name, "each subject's number of visits")
    sample = measurements.where(measurements.bounds[measurements.subject] < _MOST_VISITS)
    is_last = np.diff(sample.subject, append=-1) != 0
    wait = np.where(is_last, end[sample.subject], np.roll(sample.time, -1)) - sample.time
    for name, own in sample.values.items():
        if name not in unnamed or name in frame.position or own.dtype.kind != "f":
            continue
        values = own.reindex(range(len(sample))).to_numpy()
        # Counted from the subject's first visit, the next visit's date gives the same as its time.
        offset = (values - sample.time - wait)[sample.bounds[sample.subject]]
        is_later = np.diff(sample.subject, prepend=-1) == 0
        for told, rows in [(values, ~is_last), (values - sample.time - offset, is_later & ~is_last)]:
            # An appointment is known ahead, but is then made at the last visit too.
            is_unplanned = np.mean((np.isnan(told) | np.isclose(told, wait))[is_last]) > _AGREEING
            if is_unplanned and _agree(told[rows], wait[rows]):
                raise _error(name, "the time of the next visit")


def _agree(values: Array, truth: Array) -> bool:
    return len(np.unique(truth.astype(np.float32))) >= _FEWEST_VALUES and np.isclose(values, truth).mean() > _AGREEING


def _error(name: str, what: str) -> PtmessError:
    return PtmessError(
        f"`.` takes in {name!r}, which holds {what}. That is not known when a prediction is made. "
        f"Add `- {quote_name(name)}` to the formula."
    )
