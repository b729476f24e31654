"""longitudinal(): subjects and their repeated measurements, as one kind of data."""

from typing import Any

from ptmess._data.table.frame import Frame
from ptmess._data.visits.events import with_events
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.tables import Layout, from_one_table, from_two_tables
from ptmess._errors import PtmessError, listing


def longitudinal(
    subjects: Any,
    visits: Any = None,
    *,
    id: str,
    time: str,
    variable: str | None = None,
    value: str | None = None,
    origin: str | None = None,
    events: Any = None,
    event: str | None = None,
    end: str | None = None,
) -> Longitudinal:
    """Join subjects and their repeated measurements, to pass as the data of :func:`fit` or :func:`coxph`.

    A marker may be a number or a factor, and be measured at any times, also before time 0 or never. Rows of one
    subject at one time make one visit. Visits after the end of a subject's follow-up are left out and counted.

    Parameters
    ----------
    subjects : DataFrame
        A row per subject, with the outcomes and the baseline covariates. polars and pyarrow tables work too.
        Without `visits`, it is a table of visits that has those columns too. A column is then baseline if it holds
        still, and each subject who has a value has it at their first visit. The others are markers, known from when
        they appear. Outcomes, weights, clusters and strata may stand in any one row.
    visits : DataFrame, optional
        A row per visit and a column per marker, or a row per test with `variable` and `value`.
    id : str
        The column that names the subject, in both tables.
    time : str
        The column with the time of each visit, in the unit of the outcomes and from their time 0. Durations count
        in days.
    variable, value : str, optional
        For a row per test: the columns with its name and its result, which may mix numbers and levels.
    origin : str, optional
        The subjects' column with each one's time 0, which is subtracted from `time`. Dates need it, and give days.
        ``.`` leaves it out, as it does `id`.
    events : DataFrame, optional
        A row per dated event, with `id`, `time` and `event`. A formula's ``First(kind)`` is the first of a kind, and
        ``Recur(kind)`` all of them. Each kind is a marker too: its count so far. Equal rows count once.
    event, end : str, optional
        With `events`: their column that says what happened, and the subjects' column with the end of follow-up.

    Returns
    -------
    Longitudinal
        With ``subjects`` and ``markers``. From one table, the subjects are in order of appearance, indexed by id.

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> subjects = pd.DataFrame({"id": [1, 2], "time": [400, 900], "death": [1, 0], "age": [71, 58]})
    >>> visits = pd.DataFrame({"id": [1, 1, 2], "day": [0, 180, 0], "bili": [1.4, 3.2, 0.8]})
    >>> ptmess.longitudinal(subjects, visits, id="id", time="day")
    Longitudinal data: 2 subjects, 3 visits at times from 0 to 180
    Per subject: id, time, death, age
    <BLANKLINE>
    marker    kind  values  subjects
      bili  number       3         2
    """
    if (variable is None) != (value is None):
        raise PtmessError("variable= and value= go together: they name the columns with each test's name and result.")
    roles = {"id": id, "time": time} | ({} if variable is None else {"variable": variable, "value": value})
    for argument, name in (roles if origin is None else roles | {"origin": origin}).items():
        if not isinstance(name, str):
            raise PtmessError(f"{argument} must be the name of a column, not {type(name).__name__}.")
    if len(set(roles.values())) < len(roles):
        raise PtmessError(f"{', '.join(roles)} must be different columns, not {listing(roles.values())}.")
    if origin == id or (visits is None and origin in roles.values()):
        raise PtmessError(f"origin must be a column of its own, with each subject's time 0, not {origin!r}.")
    if isinstance(subjects, Longitudinal) or isinstance(visits, Longitudinal):
        raise PtmessError("The data are already longitudinal. Pass them as they are, or give the tables.")
    layout, first = Layout(id, time, variable, value, origin), Frame(subjects)
    if len({events is None, event is None, end is None}) > 1:
        raise PtmessError(
            "events=, event= and end= go together: the table, its column of kinds, and the subjects' end."
        )
    if events is not None and event is not None and end is not None:
        _require(first, [id, origin, end], "subjects")
        _require(Frame(events), [id, time, event], "events")
        visits = Frame(events).only([id, time]).data[:0] if visits is None else visits
        data = longitudinal(subjects, visits, id=id, time=time, variable=variable, value=value, origin=origin)
        return with_events(data, Frame(events), layout, event, end)
    second = first if visits is None else Frame(visits)
    _require(first, [id, origin], "subjects")
    _require(second, [id, time, variable, value], "visits")
    return from_one_table(first, layout) if visits is None else from_two_tables(first, second, layout)


def _require(frame: Frame, names: list[str | None], table: str) -> None:
    try:
        frame.require(name for name in names if name is not None)
    except PtmessError as error:
        raise PtmessError(f"In the table of {table}: {error}") from None
