"""Accuracy within each subgroup or centre, for evaluate(by=) and the folds of compare()."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._api.censoring import Censoring, is_outcome
from ptmess._arrays import Array
from ptmess._data.design.expressions import evaluate
from ptmess._data.study import Study
from ptmess._data.table.columns import as_factor
from ptmess._errors import PtmessError
from ptmess._formula.syntax import parse_expression, quote_name
from ptmess._process.outcomes import Events, Outcomes
from ptmess._report.accuracy.calibration import Calibration
from ptmess._report.accuracy.counts import counts_frame
from ptmess._report.accuracy.scores import accuracy_rows
from ptmess._report.accuracy.targets import Target
from ptmess._report.fitted.summary import concordance_table
from ptmess._validation.calibration import responses
from ptmess._validation.counts import ScoredCounts
from ptmess._validation.scored import ScoredEvent

# With fewer rows to a group on average, the column is a measurement or an identifier.
_FEWEST_ROWS = 5


class Groups(NamedTuple):
    """`code` is each row's position in `labels`, or -1 if it has no group."""

    name: str
    code: Array
    labels: list[Any]

    def notes(self) -> list[str]:
        n_missing = np.sum(self.code < 0)
        missing = [f"Rows left out, as {self.name} is missing: {n_missing:,}."] if n_missing else []
        return ["Each group has its own weights for censoring.", *missing]


def read_groups(by: Any, study: Study, *, is_training: bool) -> Groups:
    if not isinstance(by, str):
        raise PtmessError(f"by must be one column or expression, as 'centre' or 'age > 60', not a {type(by).__name__}.")
    node = parse_expression(quote_name(by) if by in study.frame.position else by)
    if is_outcome(node, study):
        raise PtmessError(f"by={by!r} is part of an outcome. Group by what is known when the prediction is made.")
    if is_training and (absent := [name for name in node.columns() if name not in study.frame.position]):
        raise PtmessError(
            f"A fit keeps only the columns that it uses, not {absent[0]!r}. Give it the data, as in "
            "fit.evaluate(data, by=...): rows that it learned from are still scored out of sample."
        )
    factor = as_factor(evaluate(node, study.frame, keep_text=True))
    code, seen = pd.factorize(factor.values, sort=True)
    if not 2 <= len(seen) <= max(2, len(code) / _FEWEST_ROWS):
        raise PtmessError(
            f"by={by!r} has {len(seen):,} distinct value{'s' * (len(seen) != 1)} in {len(code):,} rows. It needs two "
            "or more groups of several rows each. Cut a number, as in 'age > 60' or 'cut(age, c(0, 50, 70, Inf))'."
        )
    return Groups(by, code, [factor.levels[int(k)] for k in seen])


@dataclass(frozen=True)
class Predicted:
    """A model's predictions from one landmark, or none, before any weights for censoring.

    C is for the `risk` scores (events, rows), or for the incidences if there are none.
    """

    events: Events
    risk: Array | None
    scored: Mapping[str, ScoredEvent]
    weighting: Censoring
    landmark: float | None
    held_out: bool = False
    counts: Mapping[Target, ScoredCounts] = field(default_factory=dict)

    def by(self, groups: Groups) -> pd.DataFrame:
        """Each group is scored as a cohort of its own, with its own weights for censoring."""
        members = {label: groups.code == k for k, label in enumerate(groups.labels)}
        return pd.DataFrame({"group": label} | row for label, rows in members.items() for row in self._measures(rows))

    def _measures(self, members: Array) -> Iterator[dict[str, Any]]:
        for k, (event, outcomes) in enumerate(self.events.items()):
            target, x = Target(event, self.landmark), self.scored.get(event)
            x = _among(x, members) if x is not None and (x.rows & members).any() else None
            if self.risk is not None and (rows := members & outcomes.known).any():
                yield self._concordance(target, np.nan, _unclustered(outcomes.take(rows)), self.risk[k][rows])
            elif x is not None:
                yield self._concordance(target, *x.ranking())
            if x is not None:
                yield from _at_times(target, self.weighting.apply({event: x})[0][event])
            if target in self.counts and (counts := self.counts[target].among(members)).followed.rows.any():
                counts = replace(counts, followed=_among(counts.followed, members))
                yield from counts_frame({target: counts}).assign(n=counts.followed.rows.sum()).to_dict("records")

    def _concordance(self, target: Target, time: float, outcomes: Outcomes, risk: Array) -> dict[str, Any]:
        c = concordance_table({target.event: outcomes}, risk[None], held_out=self.held_out).iloc[0].to_dict()
        size = {"n": len(risk), "n_event": np.sum(outcomes.status == 1)}
        return {**target.columns, "time": time, "metric": "concordance", **size, **c}


def _among(scored: ScoredEvent, members: Array) -> ScoredEvent:
    own, whole = scored.among(members), scored.from_start
    if whole is not None:
        whole = _unclustered(replace(whole, time=np.where(members, whole.time, np.nan)))
    return replace(own, outcomes=_unclustered(own.outcomes), from_start=whole)


def _unclustered(outcomes: Outcomes) -> Outcomes:
    """Within one cluster, such as a centre, the subjects are the units."""
    is_one = outcomes.cluster is not None and len(np.unique(outcomes.cluster[outcomes.known])) < 2
    return replace(outcomes, cluster=None) if is_one else outcomes


def _at_times(target: Target, scored: ScoredEvent) -> Iterator[dict[str, Any]]:
    for column, time in enumerate(scored.times):
        horizon, predicted = scored.horizon(time), scored.predicted(column)
        keys = {**target.columns, "time": time, "n": len(predicted), "n_event": horizon.happened.sum()}
        yield from (keys | row for row in accuracy_rows(horizon, predicted))
        measures: dict[str, dict[str, float]] = {"oe": {}, "intercept": {}, "slope": {}}
        if horizon.is_followed and horizon.mass.any() and not np.isnan(predicted).any():
            measures = Calibration(responses(scored, horizon, time), predicted, horizon.n_informative).coefficients()
        yield from (keys | {"metric": name} | columns for name, columns in measures.items())
