"""The Cox models of a formula, on all complete rows or on some of them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ptmess._api.interval_regression import interval_models
from ptmess._arrays import Array, take
from ptmess._data.design.design import Design
from ptmess._data.design.model_matrix import Variables, read_variables
from ptmess._data.study import Study
from ptmess._data.table.frame import Frame
from ptmess._inference.cox.regression import make_problem, regress
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._report.observed.regression import EventModel
from ptmess._workers import one_blas_thread

# The information matrix grows with the square of this, and no table of hazard ratios is longer.
_MOST_COLUMNS = 2_000
# With events seen at visits, one matrix holds the coefficients of all transitions.
_MOST_COLUMNS_AT_VISITS = 200


class Response(NamedTuple):
    """What one model explains. `rows` has each outcome's row of the data."""

    name: str
    outcomes: Outcomes
    rows: Array

    def used(self, chosen: Array) -> Array:
        """Whether each outcome is known, and in a chosen row."""
        return self.outcomes.known & chosen[self.rows]


@dataclass(frozen=True)
class CoxFitter:
    """`design` is that of the `variables` without the bases of splines. `changing` columns vary within a subject.

    There is a `process` only if an event is seen at visits. The `responses` of such events serve only for counts.
    The study has only the formula's columns. `table` has them all, for subgroups, and stays out of pickles.
    """

    study: Study
    design: Design
    variables: Variables
    is_complete: Array
    responses: list[Response]
    process: Process | None
    type: str
    efron: bool
    changing: tuple[str, ...]
    table: Frame | None

    def __getstate__(self) -> dict[str, Any]:
        # Unused columns may identify people.
        return vars(self) | {"table": None}

    def fit(self) -> tuple[dict[str, EventModel], list[str]]:
        """The models that have an event in the complete rows, and their notes."""
        models: dict[str, EventModel] = {}
        notes: list[str] = []
        cohort, rows = self.study.cohort, self.is_complete
        if self.process is not None:
            if not all(x.status[rows].any() for x in cohort.events.values()):
                return models, notes
            matrix = self.variables.model_matrix(rows, _MOST_COLUMNS_AT_VISITS)
            columns = matrix.design.combine(self.variables.values[:, rows]).values
            models, notes = interval_models(cohort, self.process, rows, matrix, columns, self.type)
            if self.type == "transition":
                return models, notes
        with one_blas_thread():
            for response in self.responses:
                if response.name not in models and (response.outcomes.status[rows[response.rows]] == 1).any():
                    models[response.name] = self._fit_one(response)
        return models, notes

    def within(self, chosen: Array) -> dict[str, EventModel]:
        """The models of some of the complete rows, which place the knots of splines anew."""
        variables, n_plain = self.variables, len(self.design.variables)
        if len(variables.values) > n_plain:
            plain = variables.values[:n_plain, chosen]
            own = read_variables(variables.terms, self.design, plain, self.study.frame.take(chosen))
            variables = replace(own, values=np.full((len(own.values), len(chosen)), np.nan))
            variables.values[:, chosen] = own.values
        return replace(self, variables=variables, is_complete=chosen).fit()[0]

    def _fit_one(self, response: Response) -> EventModel:
        cohort, is_used = self.study.cohort, response.used(self.is_complete)
        outcomes, rows = response.outcomes.take(is_used), response.rows[is_used]
        # With id=, the study's notes tell the rows that lack an outcome from those that come after the event.
        n_missing = int(np.sum(~is_used & (response.outcomes.known | (cohort.subject is None))))
        chosen = slice(None) if is_used.all() and self.type != "transition" else rows
        matrix = self.variables.model_matrix(chosen, _MOST_COLUMNS)
        columns = matrix.design.combine(self.variables.values[:, chosen]).values
        stratum, offset = take(cohort.stratum, rows), take(cohort.offset, rows)
        problem = make_problem(outcomes, columns, stratum, offset, efron=self.efron, fine_gray=self.type == "fine-gray")
        counts: dict[str, Any] = {"n": len(rows), "n_event": len(problem.data.cases), "n_dropped": n_missing}
        return EventModel(**vars(matrix), **counts, regression=regress(problem), rows=rows[problem.order])
