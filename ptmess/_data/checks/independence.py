"""Whether the rows are independent subjects, and what to do if they are not."""

import numpy as np
import pandas as pd

from ptmess._data.checks.measures import ENOUGH_ROWS
from ptmess._data.checks.subject_column import n_distinct_rows, subject_column
from ptmess._data.outcomes.intervals import continuing_rows, refuse_continuing
from ptmess._data.table.columns import as_factor, fold
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Formula
from ptmess._formula.syntax import quote_name
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Outcomes

# The columns in which mstate's msprep() says which transition a row is at risk of.
_TRANSITION_COLUMNS = {"from", "to", "trans"}
# Two rows may share each time by design, as matched pairs can. Imputations come in more copies.
_FEWEST_COPIES = 3
_IMPUTATION_ADVICE = "For stacked imputations, analyse each copy alone, and pool the results by Rubin's rules."


def subject_advice(name: str) -> str:
    """How to declare a subject that has several rows, for each kind of table."""
    return (
        f"Declare the subject:\n"
        f"- For a row per visit, pass longitudinal(data, id={name!r}, time=...) as the data. Or keep each subject's "
        f"first: sort by date, then data.drop_duplicates({name!r}).\n"
        f"- For stretches of follow-up, write Surv(start, stop, status) and pass id={name!r}.\n"
        f"- For a row per kind of event, reshape with pivot_events(), and write a Surv() for each kind.\n"
        f"- {_IMPUTATION_ADVICE}\n"
        f"- Only if each row has an outcome of its own, as two eyes have, add cluster({quote_name(name)}) to the "
        "formula, without id=. It counts every row's event."
    )


def require_independent_rows(formula: Formula, frame: Frame, cohort: Cohort) -> None:
    """For rows that neither id= nor cluster() describes. The evidence is in the whole table."""
    for outcomes in cohort.exact_events.values():
        if outcomes.entry is not None:
            refuse_continuing(continuing_rows(outcomes), frame)
    event = max(cohort.follow_up, key=lambda name: np.count_nonzero(cohort.follow_up[name].status))
    # With `.`, an identifier could itself become a covariate, and give away its other rows.
    has_dot = any(node.kind == "dot" for node in formula.right.walk())
    table = _with_index(frame)
    name = subject_column(table, cohort.follow_up[event], name_suffices=has_dot)
    # Many subjects share a visit, and with it the other end of their interval.
    if name is not None and not any(name in surv.late_columns() for surv in formula.survs if surv.interval_type):
        raise _repeats_error(formula, frame, table.series(name), cohort.events[event])
    _refuse_stacked_copies(frame, cohort.events[event])


def _with_index(frame: Frame) -> Frame:
    """pandas' users often keep the identifier in a named index."""
    data = frame.data.copy(deep=False) if any(frame.data.index.names) else frame.data
    for level, name in enumerate(data.index.names):
        if name and str(name) not in map(str, data.columns):
            data.insert(0, name, data.index.get_level_values(level))
    return frame if data is frame.data else Frame(data)


def _repeats_error(formula: Formula, frame: Frame, cells: pd.Series, outcomes: Outcomes) -> PtmessError:
    name, (subject, names) = str(cells.name), pd.factorize(cells)
    found = (
        f"The data have {len(frame):,} rows for {len(names):,} values of {name!r}, and each would count as a subject."
    )
    if name not in frame.position:
        found += " It is in the index: use data.reset_index()."
    events = pd.DataFrame({"subject": subject, "time": outcomes.time})[outcomes.status > 0]
    n_events = len(events.drop_duplicates())
    # Where most events are copies, cluster() would mend the limits but not the estimates, so no formula is offered.
    if 2 * n_events <= len(events):
        return PtmessError(f"{found} {n_events:,} events would count as {len(events):,}. {subject_advice(name)}")
    return PtmessError(f"{found} {subject_advice(name)}\n  {formula.source} + cluster({quote_name(name)})")


def _refuse_stacked_copies(frame: Frame, outcomes: Outcomes) -> None:
    """In k copies of a table, the number of rows that end at each time is a multiple of k."""
    n_ending = np.bincount(outcomes.risk_sets.exit[outcomes.known])
    n_copies = int(np.gcd.reduce(n_ending))
    if n_copies < _FEWEST_COPIES or np.count_nonzero(n_ending) < ENOUGH_ROWS:
        return
    if n_distinct_rows(frame, frame.names) > len(frame) / n_copies:
        raise PtmessError(
            f"Every time occurs in a multiple of {n_copies} rows, so each subject would count {n_copies} times. "
            f"{_IMPUTATION_ADVICE} Otherwise keep a row per subject. Only if each row has an outcome of its own, "
            "name the subject's column in cluster()."
        )


def has_transition_rows(formula: Formula, frame: Frame) -> bool:
    """Whether the table is from msprep(), and the formula tells its transitions apart."""
    return _TRANSITION_COLUMNS.issubset(frame.position) and not {"to", "trans"}.isdisjoint(formula.right.columns())


def refuse_pooled_endpoints(formula: Formula, frame: Frame) -> None:
    """CDISC's ADTTE and msprep() have a row per subject and endpoint, and a column that says which."""
    names = {name.upper(): name for name in frame.names}
    # Any table may have a column called param.
    parameter = names.get("PARAMCD") or (names.get("PARAM") if "AVAL" in names else None)
    if formula.cluster and parameter in formula.right.columns():
        return
    if parameter and len(endpoints := _spellings(frame, parameter)) > 1:
        raise PtmessError(
            f"The rows are of several endpoints, which would be pooled: {parameter!r} holds {listing(endpoints)}. "
            f"Keep the rows of one, or reshape with pivot_events(data, id='USUBJID', event={parameter!r}, "
            "time='AVAL', status='CNSR'), and write a Surv_CNSR() for each."
        )
    if "AVALU" in names and any(surv.time.columns() == [names.get("AVAL")] for surv in formula.survs):
        refuse_mixed_units(frame, names["AVALU"])
    is_pooled = _TRANSITION_COLUMNS.issubset(frame.position) and not has_transition_rows(formula, frame)
    if is_pooled and frame.series("trans").nunique() > 1:
        raise PtmessError(
            "The rows are of several transitions, which would be pooled. Keep those of one value of 'trans', or use "
            "coxph with strata(trans)."
        )


def refuse_mixed_units(frame: Frame, name: str) -> None:
    """`frame` has the rows of one endpoint."""
    units = _spellings(frame, name)
    if len({fold(unit).removesuffix("s") for unit in units}) > 1:
        raise PtmessError(f"The times of one endpoint differ in unit: {name!r} holds {listing(units)}. Convert them.")


def _spellings(frame: Frame, name: str) -> list[str]:
    return list(dict.fromkeys(level.strip() for level in as_factor(frame.column(name, keep_text=True)).levels))
