"""pivot_events(): a row per subject and event becomes a row per subject."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.checks.independence import refuse_mixed_units
from ptmess._data.subjects import read_keys, unpadded, varies_within
from ptmess._data.table import columns
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing

# Where these columns of CDISC's ADTTE vary, the events' times are not on one clock.
_CLOCK_COLUMNS = {"STARTDT": "start on different days", "AVALU": "are in different units"}


def pivot_events(data: Any, *, id: str, event: str, time: str, status: str) -> pd.DataFrame:
    """One row per subject, from a row per subject and event, as R's ``tidyr::pivot_wider``.

    This is for CDISC's ADTTE, and for tables like ``colon`` of R's survival package. Columns that are constant within
    each subject are kept. The others are dropped, and a warning names them. Text from SAS is decoded and trimmed.

    Parameters
    ----------
    data : DataFrame
        At most one row for each pair of subject and event. polars and pyarrow tables work too.
    id, event : str
        The columns that name the subject and the kind of event, such as USUBJID and PARAMCD.
    time, status : str
        The columns to spread, such as AVAL and CNSR. Their values stay as they are: read CNSR with ``Surv_CNSR``.

    Returns
    -------
    DataFrame of shape (subjects, constant columns + 2 * events)
        The subjects in order of appearance. Each event has the columns ``{time}_{event}`` and ``{status}_{event}``,
        which are missing for a subject without a row for it.

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> long = pd.DataFrame({"id": [1, 1, 2], "kind": ["OS", "PFS", "OS"], "days": [9, 4, 7], "CNSR": [0, 0, 1]})
    >>> ptmess.pivot_events(long, id="id", event="kind", time="days", status="CNSR")
       id  days_OS  CNSR_OS  days_PFS  CNSR_PFS
    0   1        9        0       4.0       0.0
    1   2        7        1       NaN       NaN
    """
    frame = _read_long(data, {"id": id, "event": event, "time": time, "status": status})
    subject, _ = read_keys(frame, id, "id")
    read_keys(frame, event, "event")
    kind = columns.as_factor(frame.column(event, keep_text=True))
    _refuse_repeats(frame, subject * len(kind.levels) + kind.values, id, event)

    others = [name for name in frame.names if name not in (id, event, time, status)]
    dropped = [name for name in others if varies_within(pd.factorize(frame.series(name))[0], subject).any()]
    kept = [id, *(name for name in others if name not in dropped)]
    first_rows = np.unique(subject, return_index=True)[1]
    wide = {name: frame.series(name).iloc[first_rows].reset_index(drop=True) for name in kept}
    for code, level in enumerate(kind.levels):
        rows = kind.values == code
        for unit in (name for name in others if name.upper() == "AVALU" and time.upper() == "AVAL"):
            refuse_mixed_units(frame.take(rows), unit)
        for name in (time, status):
            if (spread := f"{name}_{level}") in wide:
                raise PtmessError(f"The data already have a column {spread!r}. Rename or drop it.")
            wide[spread] = frame.series(name)[rows].set_axis(subject[rows]).reindex(range(len(first_rows)))
    if dropped:
        warnings.warn(_dropped_message(dropped), stacklevel=2)
    return pd.DataFrame(wide)


def _read_long(data: Any, roles: dict[str, str]) -> Frame:
    for argument, name in roles.items():
        if not isinstance(name, str):
            raise PtmessError(f"{argument} must be the name of a column, not {type(name).__name__}.")
    if len(set(roles.values())) < len(roles):
        raise PtmessError(f"id, event, time and status must be four different columns, not {listing(roles.values())}.")
    whole = Frame(data)
    whole.require(roles.values())
    frame = whole.take(~whole.empty_rows())
    if not len(frame):
        raise PtmessError("The data have no rows to use: there are none, or all are empty.")
    return Frame(pd.DataFrame({name: unpadded(frame.series(name)) for name in frame.names}))


def _refuse_repeats(frame: Frame, pair: Array, id: str, event: str) -> None:
    repeated = pd.Series(pair).duplicated(keep=False).to_numpy()
    if not repeated.any():
        return
    first = frame.data[pair == pair[repeated][0]]
    differing = [name for name in frame.names if first[name].nunique(dropna=False) > 1]
    raise PtmessError(
        f"A subject has several rows for one event, in {frame.where(repeated)}. Those of {id} "
        f"{listing(first[id][:1])} and {event} {listing(first[event][:1])} "
        f"{f'differ in {listing(differing, 8)}' if differing else 'are copies'}. Keep one of each, such as those of "
        f"one assessor or analysis flag, or give them different values of {event}. If the event recurs, pass "
        "(start, stop] rows to survfit or coxph with id=."
    )


def _dropped_message(dropped: list[str]) -> str:
    message = f"Columns dropped, as they vary within a subject: {', '.join(dropped)}."
    for name, problem in _CLOCK_COLUMNS.items():
        if name in dropped:
            message += f" By {name}, some events' times {problem}: do not put those in one formula."
    return message
