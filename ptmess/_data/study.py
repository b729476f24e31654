"""The one way in: a formula and a table become outcomes and covariates."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.checks.independence import has_transition_rows, refuse_pooled_endpoints, require_independent_rows
from ptmess._data.checks.refusal import refuse_leaks
from ptmess._data.checks.repeats import repeated_rows
from ptmess._data.checks.scan import scan_columns
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import NO_LEVEL, Design, learn_design
from ptmess._data.design.dot import dot_columns
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.model_matrix import read_variables
from ptmess._data.design.specials import read_offset, read_strata
from ptmess._data.outcomes.possible_visits import require_one_scale, with_possible_visits
from ptmess._data.outcomes.response import Coding, read_outcomes, require_events
from ptmess._data.subjects import (
    clusters_are_subjects,
    count_name,
    first_of_each,
    read_keys,
    require_one_course,
    strata_part_rows,
    with_subjects,
)
from ptmess._data.table import columns
from ptmess._data.table.frame import Frame
from ptmess._data.table.polars_tables import to_pandas
from ptmess._data.visits.clocks import require_one_clock
from ptmess._data.visits.events import require_kinds, with_event_columns, with_recurrences
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements
from ptmess._data.visits.visit_rows import check_text_marker
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import Formula, parse, with_truths_spelled_out
from ptmess._formula.syntax import parse_expression
from ptmess._formula.terms import Terms, expand
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Events
from ptmess._process.process import Process
from ptmess._process.split import per_subject
from ptmess._process.time_scales import with_rounding

ROW_NOTES = {
    "repeated_events": "Rows of the events that repeat another, and count once",
    "empty": "Empty rows ignored",
    "weightless": "Rows of weight 0 left out",
    "repeated": "Rows that repeat another, and share its bag and fold",
    "late_visits": "Visits after the end of follow-up left out",
}


@dataclass(frozen=True)
class Study:
    """`frame` holds the rows in use: those of `index` that are `kept`, being neither empty nor of weight 0.

    `reserved` names the columns that arguments such as weights= use, which `.` leaves out. `n_repeats` counts the rows
    that were put in a cluster with the row that they repeat. `subject_names` has the value of id= for each subject.
    `measurements` has the markers of longitudinal data, with a subject for each row of `frame`.
    """

    formula: Formula
    frame: Frame
    index: pd.Index
    kept: Array
    n_empty: int
    n_weightless: int
    cohort: Cohort
    codings: tuple[Coding, ...]
    reserved: tuple[str, ...]
    n_repeats: int = 0
    subject_names: pd.Index | None = None
    subject_notes: tuple[str, ...] = ()
    measurements: Measurements | None = None
    n_late_visits: int = 0
    n_repeated_events: int = 0

    @property
    def events(self) -> Events:
        return self.cohort.events

    @property
    def markers(self) -> list[str]:
        """The columns that change within a subject, and so are not in `frame`."""
        return (
            [] if self.measurements is None else [x for x in self.measurements.values if x not in self.frame.position]
        )

    def terms(self, *, allow_offset: bool = False) -> Terms:
        """With each strata() as a factor: a caller that stratifies by `cohort.stratum` takes `.without_strata()`.

        Only a caller that uses `cohort.offset` may allow one.
        """
        if self.formula.offsets and not allow_offset:
            raise PtmessError(
                f"offset() works only in coxph and with method='cox'. "
                f"Leave it out, or use {self.formula.offsets[0]} as a covariate."
            )
        markers, outcomes = self.markers, {x.table_event for x in self.formula.survs}
        outcomes.update(map(count_name, self.cohort.recurrent))
        dot = [*dot_columns(self.formula, self.frame, self.reserved), *(x for x in markers if x not in outcomes)]
        terms = expand(self.formula.right, self.formula.source, dot)
        self.frame.require(name for name in self.formula.right.columns() if name not in markers)
        return terms

    def used_markers(self) -> list[str]:
        """The markers that the formula names, or that `.` takes in."""
        if not (markers := self.markers):
            return []
        variables = (*self.terms(allow_offset=True).variables, *self.formula.offsets)
        used = {name for variable in variables for name in variable.columns()}
        return [name for name in markers if name in used]

    def without_markers(self, function: str) -> "Study":
        """For a function that reads only the subjects' table."""
        if used := self.used_markers():
            raise PtmessError(
                f"{function} cannot use a marker, and the formula takes in {listing(used)}. Name only the subjects' "
                "own columns, or pass data.subjects. For repeated measurements, use fit or coxph."
            )
        # The markers stay known by name, as the formula may subtract one from `.`.
        return replace(self, n_late_visits=0)

    def per_subject(self, names: Iterable[str] | None = None) -> "Study":
        """With split rows made one, and indexed by id. The named columns, or the formula's, must hold still."""
        if self.cohort.subject is None or self.subject_names is None:
            return self
        require_one_course(self.cohort, self.frame)
        if names is None:
            variables = (*self.terms(allow_offset=True).variables, *self.formula.offsets)
            names = [name for variable in variables for name in variable.columns()]
        if len(self.subject_names) == len(self.frame):
            return replace(self, cohort=replace(self.cohort, subject=None), subject_notes=())
        frame = first_of_each(self.frame, self.cohort.subject, self.subject_names, names)
        cohort, kept = per_subject(self.cohort), np.ones(len(frame), bool)
        return replace(
            self, frame=frame, index=frame.data.index, kept=kept, cohort=cohort, subject_notes=self.subject_notes[:1]
        )

    def for_learning(self, terms: Terms | None = None) -> tuple[Design, Covariates]:
        design, values = self.learn_variables((terms or self.terms()).without_splines())
        return design, design.combine(values)

    def for_regression(self, terms: Terms | None = None) -> tuple[Design, Covariates]:
        """The formula as it is written: R's model matrix, then any offset, then any stratum."""
        terms, offsets = terms or self.terms(allow_offset=True), self.formula.offsets
        plain = terms.without_splines()
        offset = [parse_expression(f"I({' + '.join(f'({x})' for x in offsets)})")] if offsets else []
        design, values = self.learn_variables(replace(plain, variables=(*plain.variables, *offset)))
        variables = read_variables(terms, design, values, self.frame)
        design = variables.model_matrix(slice(None)).design
        special = [tuple(map(design.variables.index, nodes)) for nodes in (offset, self.formula.strata) if nodes]
        indicators = design.indicators + tuple((NO_LEVEL,) * len(term) for term in special)
        design = replace(design, terms=(*design.terms, *special), indicators=indicators)
        return design, design.combine(variables.values)

    def learn_variables(self, terms: Terms) -> tuple[Design, Array]:
        """The design and the values of its variables, after the checks that only a model needs."""
        require_events(self.formula.survs, self.codings, self.events, self.frame)
        used = {name for variable in terms.variables for name in variable.columns()}
        for surv in self.formula.survs:
            # Age may serve as entry and as covariate, but nothing known only at the end may.
            for name in used.intersection(surv.late_columns()):
                raise PtmessError(f"{name!r} is part of an outcome, so it cannot be a covariate too. Leave it out.")
        design, values = learn_design(terms, self.frame)
        if terms.unnamed:
            dot = dot_columns(self.formula, self.frame, self.reserved)
            scan = scan_columns(self.formula, terms, values, design.levels, dot, self.frame)
            refuse_leaks(self.formula, self.events, scan)
        return design, values

    def with_repeats_clustered(self, covariates: Covariates) -> "Study":
        """Make a cluster of each row and its copies, if there are far more than chance gives and no cluster()."""
        cluster = None if self.formula.cluster else repeated_rows(covariates.values, self.events)
        if cluster is None:
            return self
        n_repeats = len(cluster) - int(cluster.max()) - 1
        return replace(self, cohort=replace(self.cohort, cluster=cluster), n_repeats=n_repeats)

    def under(self, process: Process) -> "Study":
        """With the events that are seen only at visits checked against those that rule them out."""
        if not self.cohort.interval_censored:
            return self
        return replace(self, cohort=with_possible_visits(self.cohort, process, self.frame))

    def with_notes(self, *notes: str) -> "Study":
        return replace(self, subject_notes=(*self.subject_notes, *notes))

    def in_order(self, order: Array) -> "Study":
        """With its frame and cohort in another order."""
        return replace(self, frame=Frame(self.frame.data.iloc[order]), cohort=self.cohort.take(order))

    def aligned(self, given: Any, argument: str) -> Any:
        """A table or array with a row per subject, reduced to the rows in use."""
        return _align(given, self.index, self.kept, argument)

    def row_counts(self) -> dict[str, int]:
        rows = {"empty": self.n_empty, "weightless": self.n_weightless, "repeated": self.n_repeats}
        return rows | {"late_visits": self.n_late_visits, "repeated_events": self.n_repeated_events}

    def notes(self) -> list[str]:
        return [f"{ROW_NOTES[kind]}: {count:,}." for kind, count in self.row_counts().items() if count] + list(
            self.subject_notes
        )


def read_study(
    formula: str,
    data: Any,
    weights: Any = None,
    codings: tuple[Coding, ...] | None = None,
    *,
    id: Any = None,
    cluster_may_be_id: bool = False,
    is_stratified: bool = False,
    is_split_later: bool = False,
    recurrent: Collection[str] = (),
    takes_intervals: bool = False,
) -> Study:
    """With `id`, the name of a column, a subject may have several (entry, time] rows: see `Cohort.subject`.

    With `cluster_may_be_id`, the column in cluster() serves for that too, as it does in R. If the model
    `is_stratified`, a subject may be at risk in several strata at once, as in a row per transition. Longitudinal
    data that `is_split_later` at their visits get their strata and offsets then, as these may use markers.
    Split rows stay at risk of the `recurrent` events, even if nobody in them has one twice.
    Only a caller that `takes_intervals` gets events that are seen only at visits, whose times are not exact.
    """
    whole = Frame(data)
    if isinstance(data, Longitudinal):
        _require_own_id(data, id)
        id = None
    parsed = parse(with_truths_spelled_out(formula, whole.position))
    _refuse_intervals(parsed, data, id, takes_intervals=takes_intervals)
    whole = with_event_columns(whole, data, parsed.survs)
    if isinstance(data, Longitudinal) and codings is None:
        require_kinds(data, parsed.survs)
    whole.require(name for surv in parsed.survs for name in surv.columns())
    kept = ~whole.empty_rows()
    n_empty = int(np.count_nonzero(~kept))
    weight = None
    if weights is not None:
        weight = read_weights(weights, whole, kept)
        kept[kept.nonzero()] = weight > 0
        weight = weight[weight > 0]
    if not kept.any():
        raise PtmessError("The data have no rows to use: there are none, or all are empty or of weight 0.")
    frame = whole.take(kept)
    # Sorted, the weights sum to the same last digit in any order of the rows.
    weight = None if weight is None else weight / np.sort(weight).mean()
    refuse_pooled_endpoints(parsed, frame)
    cluster = _clusters(parsed, frame)
    subject = cluster if id is None else read_keys(frame, id, "id")[0]
    is_learning = codings is None
    follow_up, codings = read_outcomes(parsed.survs, frame, cluster, codings, subject=subject)
    reserved = tuple(name for name in (weights, id) if isinstance(name, str))
    cohort = Cohort(follow_up, weight, cluster)
    if not is_split_later:
        stratum, labels = read_strata(parsed, frame)
        cohort = replace(cohort, stratum=stratum, stratum_labels=labels, offset=read_offset(parsed, frame))
    n_weightless = int(np.count_nonzero(~kept)) - n_empty
    study = Study(
        parsed, frame, whole.data.index, kept, n_empty, n_weightless, with_rounding(cohort), codings, reserved
    )
    if cohort.interval_censored:
        require_one_scale(parsed.survs, cohort, frame)
        cluster_may_be_id = False
    if isinstance(data, Longitudinal):
        return _with_visits(study, data, is_learning=is_learning)
    has_transitions = has_transition_rows(parsed, frame)
    are_apart = is_stratified and parsed.strata and (has_transitions or strata_part_rows(cohort, subject))
    if are_apart or (has_transitions and cluster is not None and id is None):
        # As in R, id= makes the errors robust where a subject has several events.
        return replace(study, cohort=replace(study.cohort, cluster=subject if cluster is None else cluster))
    return _with_subjects(study, id, cluster_may_be_id, recurrent)


def _refuse_intervals(formula: Formula, data: Any, id: Any, *, takes_intervals: bool) -> None:
    """Refuse what is not supported for an event that is seen only at visits."""
    if not (names := [surv.name for surv in formula.survs if surv.interval_type]):
        return
    found = f"{names[0]!r} is seen only at visits"
    if not takes_intervals:
        raise PtmessError(
            f"This function needs exact times, and {found}. For such an event, use fit, survfit or coxph."
        )
    if isinstance(data, Longitudinal):
        raise PtmessError(f"{found}, which is not supported with longitudinal data. Pass data.subjects.")
    if id is not None:
        raise PtmessError(
            f"{found}, which is not supported with id=. Give each subject one row, with its two ends, and leave id= "
            "out. For rows with outcomes of their own, as two teeth have, add cluster() to the formula."
        )


def _require_own_id(data: Longitudinal, id: Any) -> None:
    if id is not None and not (isinstance(id, str) and id == data._keys[0]):
        raise PtmessError(
            f"These longitudinal data have their subjects in {data._keys[0]!r}. Leave id= out; for groups of "
            "subjects, add cluster() to the formula."
        )


def _with_visits(study: Study, data: Longitudinal, *, is_learning: bool) -> Study:
    """Add the measurements made up to the end of each subject's follow-up."""
    measurements = data._measurements.of(np.flatnonzero(study.kept))
    study = replace(study, cohort=with_recurrences(study.cohort, data, study.formula.survs, study.kept))
    study = replace(study, n_repeated_events=data._n_repeats)
    require_one_clock(
        measurements.only(set(measurements.values) - measurements.counted),
        study.cohort,
        study.frame,
        is_learning=is_learning,
    )
    # A subject without an outcome keeps all its visits.
    in_time = measurements.until(np.nan_to_num(study.cohort.end, nan=measurements.time.max(initial=0)))
    n_late, reserved = len(measurements) - len(in_time), (*study.reserved, *data._keys)
    study = replace(study, measurements=in_time, n_late_visits=n_late, reserved=reserved)
    if not is_learning:
        return study
    study = replace(study, frame=without_late_markers(study.frame, data, study.formula, reserved))
    variables, texts = study.terms(allow_offset=True).variables, data._texts.intersection(study.markers)
    for node in variables:
        if node.kind == "name" and node.text in texts:
            check_text_marker(in_time.values[node.text], node.text)
    return study


def without_late_markers(frame: Frame, data: Any, formula: Formula, reserved: Iterable[str] = ()) -> Frame:
    """A value that first stands at a later visit would tell the future, were it a baseline covariate."""
    markers, kept = data.markers if isinstance(data, Longitudinal) else [], {*structural_columns(formula), *reserved}
    if not (late := [name for name in markers if name in frame.position and name not in kept]):
        return frame
    baseline = Frame(frame.data.drop(columns=late))
    baseline.markers = [*frame.markers, *late]
    return baseline


def structural_columns(formula: Formula) -> set[str]:
    """Those of the outcomes, the cluster and the strata, which may stand in any one of a subject's rows."""
    nodes = (*formula.strata, *([formula.cluster] if formula.cluster else []))
    return {name for surv in formula.survs for name in surv.columns()}.union(*(node.columns() for node in nodes))


def _with_subjects(study: Study, id: Any, cluster_may_be_id: bool, recurrent: Collection[str]) -> Study:
    """Ask who is a subject: whom id= or cluster() names, or else each row."""
    frame, cluster = study.frame, study.formula.cluster
    if id is None and cluster is None:
        require_independent_rows(study.formula, frame, study.cohort)
    elif id is None and cluster is not None:
        may_be_id = cluster_may_be_id and cluster.kind == "name"
        id = cluster.text if clusters_are_subjects(study.cohort, frame, may_be_id=may_be_id) else None
    if id is None:
        return study
    subject, names = read_keys(frame, id, "id")
    cohort, notes = with_subjects(study.cohort, frame, subject, names, recurrent)
    return replace(study, cohort=cohort, subject_names=names, subject_notes=notes)


def read_weights(weights: Any, whole: Frame, kept: Array) -> Array:
    name = weights if isinstance(weights, str) else "weights"
    given = _align(whole.series(name) if isinstance(weights, str) else weights, whole.data.index, kept, "weights")
    if given.ndim != 1:
        raise PtmessError(f"weights must be a column name or one number per row, not of shape {given.shape}.")
    values = columns.read_numbers(given, name)
    impossible = ~np.isfinite(values) | (values < 0)
    if impossible.any():
        raise PtmessError(
            f"The weight {name!r} is missing, negative or infinite in {whole.take(kept).where(impossible, values)}. "
            "Give each row a weight; 0 leaves it out."
        )
    return values


def _clusters(formula: Formula, frame: Frame) -> Array | None:
    node = formula.cluster
    if node is None:
        return None
    # Whole-number identifiers can be too long for floats.
    exact = node.kind == "name" and frame.series(node.text).dtype.kind in "iu"
    ids = frame.series(node.text) if exact else evaluate(node, frame, keep_text=True, is_learning=False).values
    codes, distinct = pd.factorize(ids)
    if (codes < 0).any():
        raise PtmessError(f"cluster({node}) is missing in {frame.where(codes < 0)}. Give each row a cluster.")
    if len(distinct) < 2:
        raise PtmessError(f"cluster({node}) has only one value. It needs at least two clusters.")
    return codes


def _align(given: Any, index: pd.Index, kept: Array, argument: str) -> Any:
    """pandas objects match by index. Arrays, and pandas objects that only number their rows, match by position."""
    if hasattr(given, "to_pandas"):
        given = to_pandas(given).set_axis(index if len(given) == len(index) else range(len(given)))
    labelled = isinstance(given, pd.Series | pd.DataFrame)
    if labelled and not (given.index.equals(index) or given.index.equals(index[kept])):
        if given.index.is_unique and index[kept].isin(given.index).all():
            return given.loc[index[kept]]
        if not given.index.equals(pd.RangeIndex(len(given))):
            raise PtmessError(f"{argument} has another index than the data. Align them, or pass an array.")
    given = given if labelled else np.asarray(given)
    if given.ndim == 0 or len(given) not in (len(kept), kept.sum()):
        found = f"{len(given):,}" if given.ndim else "a single value"
        raise PtmessError(f"{argument} must have one row for each of the {len(kept):,} rows of data, not {found}.")
    return given[kept] if len(given) == len(kept) and not kept.all() else given
