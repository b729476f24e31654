"""A study with measurements, as the rows that a model learns from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array, ranges
from ptmess._data.checks.refusal import refuse_last_values
from ptmess._data.checks.scan import scan_columns
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design
from ptmess._data.study import Study
from ptmess._data.subjects import count_name
from ptmess._data.table.frame import Frame
from ptmess._data.visits.look_ahead import refuse_look_ahead
from ptmess._data.visits.markers import ORIGIN, SINCE_VISIT, Markers, last_values, learn_markers
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import PtmessError
from ptmess._formula.syntax import Node
from ptmess._formula.terms import Terms
from ptmess._process.cohort import Cohort, Stack
from ptmess._process.stack import draw_origins, since_origins, time_scale
from ptmess._process.time_scales import is_later

# A marker with no more values than this may be used as a factor.
_MOST_VALUES = 50


class Rows(NamedTuple):
    """What a model learns from: a row per subject or, with `markers`, per origin."""

    design: Design
    covariates: Covariates
    cohort: Cohort
    markers: Markers | None = None

    @property
    def origin_covariate(self) -> int:
        """Where the origin's time stands among the covariates."""
        design = self.design
        term = design.terms.index((design.variables.index(Node("name", ORIGIN)),))
        return sum(len(design.term_shape(t)) for t in range(term))


def learning_rows(study: Study, seed: int, *, as_regression: bool) -> Rows:
    """A regression takes the last values as the formula has them. Other learners get summaries of the history too."""
    table_events = [x for x in study.formula.survs if x.table_event]
    _refuse_kinds_named_as_columns(study)
    if not (names := study.used_markers()) and not table_events and not study.cohort.recurrent:
        return Rows(*(study.for_regression() if as_regression else study.for_learning()), study.cohort)
    assert study.measurements is not None
    if as_regression and study.cohort.recurrent:
        raise PtmessError(
            "method='cox' takes no Recur(), nor any event that recurs. Use the default method, or coxph for rate "
            "ratios."
        )
    # A subject's own record always informs its rate.
    own = [str(x.table_event) for x in table_events if x.recurs and x.table_event not in names]
    own += [x for x in map(count_name, study.cohort.recurrent) if x in study.measurements.counted]
    names, terms = [*names, *own], study.terms(allow_offset=as_regression)
    terms, measurements = replace(_with_columns(terms, own), unnamed=terms.unnamed), study.measurements.only(names)
    plain = terms.without_splines()
    _check_subjects(study, plain, measurements)
    if plain.unnamed and len(study.measurements):
        refuse_look_ahead(plain.unnamed, study.frame, study.measurements, study.cohort.end)
    _check_last_values(study, plain, measurements)
    stack = stack_origins(study.cohort, measurements, seed)
    columns = list(dict.fromkeys(name for x in (*terms.variables, *study.formula.offsets) for name in x.columns()))
    baseline = study.frame.only(name for name in columns if name not in names)

    # Rows for the rarest levels teach the design that they exist, and are then dropped.
    rare = _visits_with_other_values(measurements, measurements.last_visit(stack.subject, stack.time))
    subject, time = np.append(stack.subject, measurements.subject[rare]), np.append(stack.time, measurements.time[rare])
    known = last_values(columns, names, baseline, measurements, subject, measurements.last_visit(subject, time))
    markers = learn_markers(
        plain.variables,
        names,
        known,
        time_scale(study.cohort),
        _rates(measurements, study.cohort),
        with_trends=not as_regression,
    )
    stacked = replace(study, frame=markers.at(baseline, measurements, subject, time), measurements=None)
    derived = [x for x in markers.owners if not (as_regression and x == SINCE_VISIT)]
    terms = _with_columns(terms, derived)
    design, covariates = stacked.for_regression(terms) if as_regression else stacked.for_learning(terms)
    design = replace(design, owners=tuple((x, markers.owners[x]) for x in derived))
    return Rows(design, covariates.take(slice(len(stack.time))), since_origins(stack), markers)


def _refuse_kinds_named_as_columns(study: Study) -> None:
    """Where the name only serves a Surv(), as death often does, it can mean only the column."""
    if study.measurements is None or not (both := study.measurements.counted.intersection(study.frame.position)):
        return
    used = {name for variable in study.terms(allow_offset=True).variables for name in variable.columns()}
    if unclear := both & (used | {x.table_event for x in study.formula.survs if x.recurs}):
        raise PtmessError(f"{min(unclear)!r} is both a kind of event and a column of the subjects. Rename one.")


def _rates(measurements: Measurements, cohort: Cohort) -> dict[str, float]:
    time_at_risk = np.nansum(np.sort(cohort.end))
    counted = {name: x for name, x in measurements.values.items() if name in measurements.counted}
    return {name: float(np.sum(measurements.time[x.index] > 0) / time_at_risk) for name, x in counted.items()}


def stack_origins(cohort: Cohort, measurements: Measurements, seed: int) -> Stack:
    """The draws follow an order of the subjects that the order of the table does not change."""
    outcomes = [values for x in cohort.follow_up.values() for values in (x.status, x.time, x.end)]
    order = np.lexsort([_id_ranks(measurements), np.diff(measurements.bounds), *outcomes])
    count = np.diff(measurements.bounds)[order]
    visits = ranges(measurements.bounds[order], count)
    visit_subject = np.repeat(np.arange(len(order)), count)
    stack = draw_origins(cohort.take(order), visit_subject, measurements.time[visits], np.random.default_rng(seed))
    return Stack(cohort, order[stack.subject], stack.time)


def first_values(measurements: Measurements, name: str) -> pd.Series:
    """Per subject."""
    values = measurements.values[name]
    by_subject = values.set_axis(measurements.subject[values.index])
    return by_subject[~by_subject.index.duplicated()].reindex(range(len(measurements.ids)))


def _check_subjects(study: Study, terms: Terms, measurements: Measurements) -> None:
    """The checks of any model, such as those for leaks, on each subject's first values."""
    first = {name: first_values(measurements, name).array for name in measurements.values}
    # Whether a count ever starts is the future. What is known of it at first is its value at time 0.
    start = measurements.last_visit(np.arange(len(study.frame)), np.zeros(len(study.frame)))
    first |= {name: measurements.carried(name, start) for name in first if name in measurements.counted}
    study = replace(study, frame=Frame(study.frame.data.assign(**first)), measurements=None)
    plain = tuple(x for x in terms.variables if x.kind == "name")
    study.learn_variables(Terms(plain, tuple((i,) for i in range(len(plain))), terms.unnamed))


def _check_last_values(study: Study, terms: Terms, measurements: Measurements) -> None:
    """Split rows hold the status in each subject's last row, where the first values do not show it."""
    if not (names := [name for name in measurements.values if name in terms.unnamed]):
        return
    own = Terms(tuple(Node("name", x) for x in names), tuple((i,) for i in range(len(names))), terms.unnamed)
    subjects = np.arange(len(study.frame))
    for event, outcomes in study.events.items():
        # A visit at the event itself may record it, and nothing is predicted from there.
        is_before = is_later(outcomes.time[measurements.subject], measurements.time)
        n_before = np.bincount(measurements.subject[is_before], minlength=len(subjects))
        visit = np.where(n_before > 0, measurements.bounds[:-1] + n_before - 1, -1)
        last = last_values(names, names, study.frame, measurements, subjects, visit)
        values = np.array([last.column(name).values for name in names], float)
        scan = scan_columns(study.formula, own, values, [None] * len(names), [], last)
        refuse_last_values(study.formula, event, outcomes, scan)


def _id_ranks(measurements: Measurements) -> Array:
    return pd.factorize(measurements.ids.astype(str), sort=True)[0]


def _visits_with_other_values(measurements: Measurements, visits: Array) -> Array:
    """For each level of a marker that none of these `visits` has, the earliest visit that does."""
    others = [np.empty(0, np.intp)]
    for name, values in measurements.values.items():
        seen = pd.unique(measurements.carried(name, visits))
        if len(seen) <= _MOST_VALUES and len(unseen := values[~values.isin(seen)]):
            at = unseen.index
            order = np.lexsort([_id_ranks(measurements)[measurements.subject[at]], measurements.time[at]])
            others.append(unseen.iloc[order].drop_duplicates().index[:_MOST_VALUES].to_numpy())
    return np.concatenate(others)


def _with_columns(terms: Terms, names: list[str]) -> Terms:
    added = tuple((len(terms.variables) + i,) for i in range(len(names)))
    return Terms((*terms.variables, *(Node("name", x) for x in names)), (*terms.terms, *added), frozenset())
