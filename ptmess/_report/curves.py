"""Observed curves, and the tables that come from them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._estimates import curves
from ptmess._estimates.groups import Grouped
from ptmess._estimates.logrank import log_rank
from ptmess._input.arguments import read_time, read_times
from ptmess._plots import curves as curve_plots
from ptmess._plots import estimates as plots
from ptmess._report.journal import Layout
from ptmess._report.render import Block, Result, Table, estimate_columns, paragraph

_MOST_GROUPS_TESTED = 1000


class Curves(Result):
    """Curves per event and group. Made by :func:`survfit` and :meth:`Fit.risk_groups`."""

    def __init__(
        self,
        events: dict[str, Grouped],
        is_incidence: bool,
        notes: Sequence[str],
        conf_type: str = "log",
        conf_level: float = 0.95,
        *,
        title: str | None = None,
        axis_labels: dict[str, str] | None = None,
    ) -> None:
        self._title = title or ("Aalen-Johansen incidence" if is_incidence else "Kaplan-Meier survival")
        usual = "Cumulative incidence" if is_incidence else "Survival"
        self._axis_labels = dict.fromkeys(events, usual) | (axis_labels or {})
        self._events, self._is_incidence, self._notes = events, is_incidence, notes
        self._conf_type, self._conf_level = conf_type, conf_level
        estimator = curves.aalen_johansen if is_incidence else curves.kaplan_meier
        self._curves = {
            (event, group): estimator(outcomes) for event, x in events.items() for group, outcomes in x.split().items()
        }

    @property
    def _has_groups(self) -> bool:
        return any(len(x.labels) > 1 for x in self._events.values())

    def _stack(self, columns: Callable[[str, curves.Curve], dict[str, Any]]) -> pd.DataFrame:
        parts = [columns(event, curve) for (event, _), curve in self._curves.items()]
        sizes = [np.size(part["estimate"]) for part in parts]
        labels = pd.DataFrame(list(self._curves), columns=["event", "group"])
        labels = labels.take(np.repeat(np.arange(len(parts)), sizes)).reset_index(drop=True)
        return labels.assign(**{name: np.hstack([part[name] for part in parts]) for name in parts[0]})

    def _estimates(self, estimate: Array, std_error: Array) -> dict[str, Array]:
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
                **self._estimates(curve.estimate[at], curve.std_error[at]),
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
            counts = {"n_risk": sets.n_risk_at(distinct)}
            for name, status in (("n_event", 1), ("n_censor", 0)):
                counts[name] = np.diff(np.cumsum(sets.at_exit(sets.status == status))[at], prepend=0)
            estimates = self._estimates(*curve.at(distinct))
            table = {"time": distinct, **{name: n.astype(int) for name, n in counts.items()}, **estimates}
            return {name: values[asked] for name, values in table.items()}

        plot = partial(plots.lines, x="time", series="group", y_label=self._title)
        return Table(self._title, self._stack(columns), self._notes, plot, layout=Layout(conf_level=self._conf_level))

    def median(self) -> Table:
        """The time at which each curve reaches one half, with its interval, as R prints it."""

        def columns(_: str, curve: curves.Curve) -> dict[str, Any]:
            band = self._estimates(curve.estimate, curve.std_error)
            falling = [band[name] for name in ("estimate", "conf_low", "conf_high")]
            if self._is_incidence:
                falling = [1 - band[name] for name in ("estimate", "conf_high", "conf_low")]
            times = [curves.median(curve.outcomes.risk_sets.times, values) for values in falling]
            counts = {"n": curve.outcomes.n_subjects, "n_event": np.sum(curve.outcomes.status == 1)}
            return counts | dict(zip(("estimate", "conf_low", "conf_high"), times, strict=True))

        return Table(
            "Time to an incidence of one half" if self._is_incidence else "Median survival time",
            self._stack(columns),
            self._notes,
            layout=Layout("Median", self._conf_level, missing="NR"),
        )

    def rmst(self, time: Any = None) -> Table:
        """The area under each curve up to `time`, as R's ``rmean``; by default up to the event's last time.

        Under survival this is the restricted mean survival time, and under incidence the mean time lost to the event.
        """
        horizon = None if time is None else read_time(time, "time")

        def columns(event: str, curve: curves.Curve) -> dict[str, Any]:
            end = self._events[event].outcomes.risk_sets.times[-1] if horizon is None else horizon
            area, error = curves.area(curve, end, of_incidence=self._is_incidence)
            return {"time": end, **estimate_columns(area, error, curves.normal_quantile(self._conf_level), (0, end))}

        title = "Restricted mean time lost" if self._is_incidence else "Restricted mean survival time"
        return Table(title, self._stack(columns), self._notes, layout=Layout(conf_level=self._conf_level))

    def logrank(self) -> Table:
        """Per event, a test that the groups share one cause-specific hazard, as R's ``survdiff``.

        Under weights or clusters it is the robust score test of ``coxph``, with Breslow ties.
        """
        if not self._has_groups:
            raise PtmessError("A log-rank test needs two or more groups, as in Surv(time, status) ~ treatment.")
        if (n_groups := max(len(x.labels) for x in self._events.values())) > _MOST_GROUPS_TESTED:
            raise PtmessError(f"There are {n_groups:,} groups; the limit for a test is {_MOST_GROUPS_TESTED:,}.")
        rows = [{"event": event, **asdict(log_rank(x.outcomes, x.group))} for event, x in self._events.items()]
        robust = any(x.outcomes.needs_robust_variance for x in self._events.values())
        return Table(
            "Robust score test" if robust else "Log-rank test",
            pd.DataFrame(rows),
            self._notes,
            partial(plots.dots, x="statistic", x_label="Chi-squared statistic", reference=0),
        )

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return self.median()._journal(digits)

    def plot(self, *, ax: Any = None, at_risk: bool = True) -> Any:
        """A panel per event, with confidence bands, censoring marks and numbers at risk. Returns the axes."""
        return curve_plots.observed(self.tidy(), self.at, self._is_incidence, self._axis_labels, ax=ax, at_risk=at_risk)

    def _blocks(self) -> Sequence[Block]:
        medians, means = self.median().tidy(), self.rmst().tidy()
        table = medians.rename(columns={"estimate": "median"})
        table = table.assign(rmean=means["estimate"], rmean_std_error=means["std_error"])
        meaning = "the mean time lost to the event" if self._is_incidence else "the mean survival time"
        notes = [f"rmean is {meaning}, up to the event's last observed time.", *self._notes]
        return [self._title, table, *paragraph(notes)]
