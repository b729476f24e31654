"""survfit(), and the curves that it returns."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, require_choice
from ptmess._input.arguments import read_time, read_times, require_level
from ptmess._input.columns import MAX_LEVELS, as_factor, check_text
from ptmess._input.expressions import evaluate
from ptmess._input.study import Study, read_study
from ptmess._results.report import Block, Result, Table, estimate_columns, paragraph
from ptmess._survival import curves
from ptmess._survival.logrank import log_rank
from ptmess._survival.outcomes import Outcomes
from ptmess._survival.structure import describe, resolve_terminal, with_rivals

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Grouped:
    """An event's outcomes, and each subject's position in `labels`."""

    outcomes: Outcomes
    group: Array
    labels: Sequence[str]

    def split(self) -> dict[str, Outcomes]:
        if len(self.labels) == 1:
            return {self.labels[0]: self.outcomes}
        merged, order = self.outcomes.with_ties_merged(), np.argsort(self.group, kind="stable")
        members = np.split(order, np.searchsorted(self.group[order], np.arange(1, len(self.labels))))
        return {x: merged.take(rows) for x, rows in zip(self.labels, members, strict=True) if merged.known[rows].any()}


def survfit(
    formula: str,
    data: Any,
    *,
    type: str | None = None,
    terminal: Any = None,
    weights: Any = None,
    conf_type: str = "log",
    conf_level: float = 0.95,
) -> "Curves":
    """Kaplan-Meier or Aalen-Johansen curves per event, as R's ``survfit``.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. On the right, ``1`` or the variables that form groups, and optionally
        ``cluster(id)``. Rows whose group is missing are left out and counted.
    data : DataFrame
        One row per subject. polars and pyarrow tables work too.
    type : {"survival", "incidence"}, optional
        Kaplan-Meier, which treats the other events as censoring, or Aalen-Johansen, which lets them compete.
        The default is incidence for a factor status or when `terminal` is given, and otherwise survival.
    terminal : "auto", list or dict, optional
        For incidence, the events that rule out others; see :func:`fit`. The default is ``"auto"``.
    weights : str or array of shape (rows,), optional
        Sampling weights. Standard errors are then robust, and the counts remain counts of rows.
    conf_type : {"log", "log-log", "plain"}
        The scale of the intervals.
    conf_level : float
        Their coverage.

    Returns
    -------
    Curves

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> ptmess.survfit("Surv(time, status) ~ 1", data).tidy()["estimate"].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    require_choice("conf_type", conf_type, curves.INTERVAL_TYPES)
    require_level(conf_level)
    study = read_study(formula, data, weights)
    if type is None:
        type = "incidence" if terminal is not None or any(x.is_factor for x in study.codings) else "survival"
    require_choice("type", type, ("survival", "incidence"))
    events, notes = study.events, study.notes()
    if type == "incidence":
        structure = resolve_terminal("auto" if terminal is None else terminal, events)
        events = {name: with_rivals(name, events, structure) for name in events}
        notes.append(f"Structure: {describe(structure, len(events))}.")
    elif terminal is not None:
        raise PtmessError("terminal= has no effect on Kaplan-Meier curves. Leave it out, or use type='incidence'.")
    group, labels = read_groups(study)
    if (missing := group < 0).any():
        notes.append(f"Rows left out for a missing group: {missing.sum():,}.")
        events, group = {name: outcomes.take(~missing) for name, outcomes in events.items()}, group[~missing]
    notes += [
        f"Rows left out of {x} for a missing outcome: {(~y.known).sum():,}."
        for x, y in events.items()
        if not y.known.all()
    ]
    grouped = {name: Grouped(outcomes, group, labels) for name, outcomes in events.items()}
    return Curves(grouped, type == "incidence", notes, conf_type, conf_level)


def read_groups(study: Study) -> tuple[Array, list[str]]:
    """Each row's group (-1 if missing), and the groups' names in R's style."""
    group, labels = np.zeros(len(study.frame), np.intp), [""]
    for node in study.terms().variables:
        column = evaluate(node, study.frame)
        name = node.text if node.kind == "name" else str(node)
        if column.kind == "text":
            check_text(column, name, str(node))
        factor = as_factor(column)
        known = (group >= 0) & ~np.isnan(factor.values)
        cells, group[known] = np.unique(group[known] * len(factor.levels) + factor.values[known], return_inverse=True)
        group[~known] = -1
        if not 0 < len(cells) <= MAX_LEVELS:
            raise PtmessError(
                f"{node} makes {len(cells):,} groups; the limit is 1 to {MAX_LEVELS:,}. For one, use ~ 1."
            )
        pairs = (divmod(int(cell), len(factor.levels)) for cell in cells)
        labels = [f"{labels[old]}{', ' * bool(labels[old])}{name}={factor.levels[new]}" for old, new in pairs]
    return group, [label or "all" for label in labels]


class Curves(Result):
    """Curves per event and group. Made by :func:`survfit` and :meth:`Fit.risk_groups`."""

    def __init__(
        self,
        events: dict[str, Grouped],
        is_incidence: bool,
        notes: Sequence[str],
        conf_type: str = "log",
        conf_level: float = 0.95,
    ) -> None:
        self._events, self._is_incidence, self._notes = events, is_incidence, notes
        self._conf_type, self._conf_level = conf_type, conf_level
        estimator = curves.aalen_johansen if is_incidence else curves.kaplan_meier
        self._curves = {
            (event, group): estimator(outcomes) for event, x in events.items() for group, outcomes in x.split().items()
        }

    @property
    def _title(self) -> str:
        return "Aalen-Johansen incidence" if self._is_incidence else "Kaplan-Meier survival"

    def _stack(self, columns: Callable[[str, curves.Curve], dict[str, Any]]) -> pd.DataFrame:
        parts = [columns(event, curve) for (event, _), curve in self._curves.items()]
        sizes = [np.size(part["estimate"]) for part in parts]
        labels = pd.DataFrame(list(self._curves), columns=["event", "group"])
        labels = labels.take(np.repeat(np.arange(len(parts)), sizes)).reset_index(drop=True)
        return labels.assign(**{name: np.hstack([part[name] for part in parts]) for name in parts[0]})

    def _estimates(self, curve: curves.Curve, at: Array | slice) -> dict[str, Array]:
        estimate, std_error = curve.estimate[at], curve.std_error[at]
        low, high = curves.interval(estimate, std_error, self._conf_type, self._conf_level)
        return {"estimate": estimate, "std_error": std_error, "conf_low": low, "conf_high": high}

    def tidy(self) -> pd.DataFrame:
        """A row per event, group and observed time.

        The columns are event, group, time, n_risk, n_event, n_censor, estimate, std_error, conf_low and conf_high.
        """

        def columns(_: str, curve: curves.Curve) -> dict[str, Array]:
            sets = curve.outcomes.risk_sets
            at = np.flatnonzero(sets.at_exit(sets.weight))
            counts = {
                "n_risk": sets.n_risk,
                "n_event": sets.at_exit(sets.status == 1),
                "n_censor": sets.at_exit(sets.status == 0),
            }
            return {
                "time": sets.times[at],
                **{x: n[at].astype(int) for x, n in counts.items()},
                **self._estimates(curve, at),
            }

        return self._stack(columns)

    def at(self, times: Any) -> Table:
        """The curves at chosen times, as R's ``summary(fit, times=)``.

        n_event and n_censor count from the next earlier time asked for. Past the last follow-up the estimate is
        missing, unless the curve has reached its end.
        """
        distinct, asked = np.unique(read_times(times), return_inverse=True)

        def columns(_: str, curve: curves.Curve) -> dict[str, Array]:
            sets = curve.outcomes.risk_sets
            at = sets.position(distinct)
            unknown = (distinct > sets.times[-1]) & (sets.survival[-1] > 0)
            counts = {"n_risk": np.append(sets.n_risk, 0)[np.searchsorted(sets.times, distinct)]}
            for name, status in (("n_event", 1), ("n_censor", 0)):
                counts[name] = np.diff(np.cumsum(sets.at_exit(sets.status == status))[at], prepend=0)
            estimates = {name: np.where(unknown, np.nan, x) for name, x in self._estimates(curve, at).items()}
            table = {"time": distinct, **{name: n.astype(int) for name, n in counts.items()}, **estimates}
            return {name: values[asked] for name, values in table.items()}

        return Table(self._title, self._stack(columns), self._notes)

    def median(self) -> Table:
        """The time at which each curve reaches one half, with its interval, as R prints it."""

        def columns(_: str, curve: curves.Curve) -> dict[str, Any]:
            band = self._estimates(curve, slice(None))
            falling = [band[name] for name in ("estimate", "conf_low", "conf_high")]
            if self._is_incidence:
                falling = [1 - band[name] for name in ("estimate", "conf_high", "conf_low")]
            times = [curves.median(curve.outcomes.risk_sets.times, values) for values in falling]
            counts = {"n": curve.outcomes.known.sum(), "n_event": np.sum(curve.outcomes.status == 1)}
            return counts | dict(zip(("estimate", "conf_low", "conf_high"), times, strict=True))

        return Table(f"Median time, from the {self._title}", self._stack(columns), self._notes)

    def rmst(self, time: Any = None) -> Table:
        """The area under each curve up to `time`, as R's ``rmean``; by default up to the event's last time.

        Under survival this is the restricted mean survival time, and under incidence the mean time lost to the event.
        """
        horizon = None if time is None else read_time(time, "time")

        def columns(event: str, curve: curves.Curve) -> dict[str, Any]:
            end = self._events[event].outcomes.risk_sets.times[-1] if horizon is None else horizon
            area, error = curves.area(curve, end, of_incidence=self._is_incidence)
            return {"time": end, **estimate_columns(area, error, (0, end), self._conf_level)}

        title = "Restricted mean time lost" if self._is_incidence else "Restricted mean survival time"
        return Table(title, self._stack(columns), self._notes)

    def logrank(self) -> Table:
        """Per event, a test that the groups share one cause-specific hazard, as R's ``survdiff``.

        Under weights or clusters it is the robust score test of ``coxph``, with Breslow ties.
        """
        if all(len(x.labels) < 2 for x in self._events.values()):
            raise PtmessError("A log-rank test needs two or more groups, as in Surv(time, status) ~ treatment.")
        rows = [{"event": event, **asdict(log_rank(x.outcomes, x.group))} for event, x in self._events.items()]
        robust = any(x.outcomes.needs_robust_variance for x in self._events.values())
        return Table("Robust score test" if robust else "Log-rank test", pd.DataFrame(rows), self._notes)

    def _blocks(self) -> Sequence[Block]:
        medians, means = self.median().tidy(), self.rmst().tidy()
        table = medians.rename(columns={"estimate": "median"})
        table = table.assign(rmean=means["estimate"], rmean_std_error=means["std_error"])
        meaning = "the mean time lost to the event" if self._is_incidence else "the mean survival time"
        notes = [f"rmean is {meaning}, up to the event's last observed time.", *self._notes]
        return [self._title, table, *paragraph(notes)]
