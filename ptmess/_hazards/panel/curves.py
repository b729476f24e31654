"""Curves and tests of groups from a panel's hazards, where death may hide an event between visits."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.fitting import fit_baselines
from ptmess._hazards.panel.observations import make_panel
from ptmess._hazards.panel.regression import first_transition, regress_panel
from ptmess._inference.curves.interval_curves import IntervalCurve
from ptmess._inference.group_tests.group_scores import GroupScores, NoTest
from ptmess._inference.group_tests.logrank import log_rank
from ptmess._inference.groups import Grouped
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._workers import ONE_THREAD

# Even times, beside the grid's. They place a median to within a two-thousandth of follow-up.
_N_TIMES = 2001
# Tables have a row at every so many of them, which a plot's steps follow closely enough.
_SHOWN_EVERY = 10


def panel_curves(
    cohort: Cohort, process: Process, counted: Array, origin: Origin, outcomes: Outcomes, clusters: Array | None
) -> list[IntervalCurve]:
    """The sums over the states marked in `counted` (curves, states), with errors by the delta method.

    `clusters` marks those of the study that this cohort has.
    """
    fitted = fit_baselines(make_panel(cohort, process))
    edges, known_until = fitted.model.edges, float(fitted.model.last_times.min())
    start = max(float(origin.time[0]), edges[0])
    even = np.linspace(start, max(known_until, start), _N_TIMES)
    jumps = edges[1:][fitted.model.grid.is_instant & (edges[1:] > start)]
    times = np.union1d(even, np.clip([*edges, *(jumps * (1 - 1e-6))], even[0], even[-1]))

    def curves(model: HazardModel) -> Array:
        return model.predict(np.empty((0, 1)), origin, counted, "state", times, ONE_THREAD)[0]

    values, gradients = fitted.with_gradients(curves)
    root, n_shared = fitted.error_root(cohort), 0 if clusters is None else len(clusters)
    if clusters is not None:
        # Groups share the clusters' columns. The prior's columns follow them.
        shared = np.zeros((len(root), n_shared))
        shared[:, clusters], own = np.split(root, [clusters.sum()], axis=1)
        root = np.hstack([shared, own])
    # Before its start, a curve is where the origin is.
    before = counted[:, process.index(origin.state)]
    values, gradients = np.hstack([before, values]), np.pad(gradients, ((0, 0), (1, 0), (0, 0)))
    times, shown = np.append(start, times), even[::_SHOWN_EVERY]
    return [
        IntervalCurve(outcomes, times, np.clip(estimate, 0, 1), gradient, root, n_shared, shown, known_until)
        for estimate, gradient in zip(values, gradients, strict=True)
    ]


@dataclass(frozen=True, kw_only=True)
class GroupedAtVisits(Grouped):
    """The `outcomes` hold the `event` when it was seen, and serve only for counts. The `process` has its rivals."""

    event: str
    cohort: Cohort
    process: Process

    def pair(self, first: int, second: int) -> "GroupedAtVisits":
        rows = np.flatnonzero((self.group == first) | (self.group == second))
        return replace(self, **vars(super().pair(first, second)), cohort=self.cohort.take(rows))


def wald_or_log_rank(grouped: Grouped, rho: float) -> GroupScores:
    """For an event seen at visits, the scores whose chi-squared statistic is Wald's for the log hazard ratios."""
    if not isinstance(grouped, GroupedAtVisits):
        return log_rank(grouped, rho)
    present = np.unique(grouped.group[grouped.outcomes.known])
    if len(present) < 2 or not np.isin(present, grouped.group[grouped.outcomes.status == 1]).all():
        raise NoTest("Wald's test needs two groups, and an event in each")
    model = regress_panel(grouped.cohort, grouped.process, 1.0 * (grouped.group == present[1:, None]), ONE_THREAD)
    ratios = model.coefficients(first_transition(grouped.event, grouped.process))
    if ratios.flaws.any():
        raise NoTest("the data do not bound some group's hazard ratio")
    each = np.eye(len(grouped.labels))
    contrasts = each[present[1:]] - each[present[0]]
    weighted = np.linalg.solve(ratios.variance, contrasts).T
    return GroupScores(weighted @ ratios.beta, weighted @ contrasts)
