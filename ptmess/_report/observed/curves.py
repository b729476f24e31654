"""Observed curves, and the tables that come from them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.arguments import read_time, read_times
from ptmess._errors import PtmessError
from ptmess._inference.curves import curves
from ptmess._inference.curves.interval_curves import IntervalCurve
from ptmess._inference.estimate import estimate_columns, normal_quantile
from ptmess._inference.groups import Grouped
from ptmess._plots import curves as curve_plots
from ptmess._plots import estimates as plots
from ptmess._plots.time_axis import TimeAxis
from ptmess._report.journal import Layout, journal_table, p_phrase, with_p_values
from ptmess._report.observed.contrasts import table_of_contrasts
from ptmess._report.observed.group_tests import GRAY, LOG_RANK, table_of_tests
from ptmess._report.observed.mean_count import MeanCount, mean_count_table, mean_counts
from ptmess._report.render import Block, Result, Table, paragraph

AnyCurve = curves.Curve | IntervalCurve

# With more groups than this, printing would wait for the test.
_MOST_GROUPS_PRINTED_WITH_TEST = 20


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
        censored_rivals: Callable[[], dict[str, str]] | None = None,
        late_notes: Callable[[], list[str]] = list,
    ) -> None:
        self._title = title or ("Aalen-Johansen incidence" if is_incidence else "Kaplan-Meier survival")
        usual = "Cumulative incidence" if is_incidence else "Survival"
        self._given_labels = dict.fromkeys(events, usual) | (axis_labels or {})
        self._events, self._is_incidence, self._given_notes = events, is_incidence, notes
        self._conf_type, self._conf_level = conf_type, conf_level
        self._find_rivals, self._find_notes = censored_rivals, late_notes

    @cached_property
    def _censored_rivals(self) -> dict[str, str]:
        """Found late, since that takes longer than the curves, and only notes and axes need it."""
        return self._find_rivals() if self._find_rivals else {}

    @cached_property
    def _notes(self) -> list[str]:
        overstated = [
            f"The curve of {event} censors {names}, so 1 minus it overstates the risk. "
            "See type='incidence' or 'event-free'."
            for event, names in self._censored_rivals.items()
        ]
        return [*self._given_notes, *overstated, *self._find_notes()]

    @property
    def _axis_labels(self) -> dict[str, str]:
        rivals = self._censored_rivals
        return self._given_labels | {event: f"Survival, with {names} censored" for event, names in rivals.items()}

    @cached_property
    def _curves(self) -> dict[tuple[str, str], AnyCurve]:
        estimator = curves.aalen_johansen if self._is_incidence else curves.kaplan_meier
        return {(event, group): estimator(y) for event, x in self._events.items() for group, y in x.split().items()}

    @property
    def _has_groups(self) -> bool:
        return any(len(x.labels) > 1 for x in self._events.values())

    @property
    def _prints_gray(self) -> bool:
        n_groups = max(len(x.labels) for x in self._events.values())
        return self._is_incidence and 1 < n_groups <= _MOST_GROUPS_PRINTED_WITH_TEST

    def _stack(self, columns: Callable[[str, AnyCurve], dict[str, Any]]) -> pd.DataFrame:
        parts = [columns(event, curve) for (event, _), curve in self._curves.items()]
        sizes = [np.size(part["estimate"]) for part in parts]
        labels = pd.DataFrame(list(self._curves), columns=["event", "group"])
        labels = labels.take(np.repeat(np.arange(len(parts)), sizes)).reset_index(drop=True)
        return labels.assign(**{name: np.hstack([part[name] for part in parts]) for name in parts[0]})

    def _estimates(self, estimate: Array, std_error: Array) -> dict[str, Array]:
        return curves.probability_columns(estimate, std_error, self._conf_type, self._conf_level)

    def tidy(self) -> pd.DataFrame:
        """A row per event, group and observed time.

        The columns are event, group, time, n_risk, n_event, n_censor, estimate, std_error, conf_low and conf_high.
        """

        def columns(_: str, curve: AnyCurve) -> dict[str, Array]:
            sets = curve.outcomes.risk_sets
            at = np.flatnonzero(sets.at_exit(sets.weight))
            if isinstance(curve, IntervalCurve):
                times = np.union1d(sets.times[at], curve.shown)
                return self._columns_at(curve, times[times <= curve.known_until])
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

        def columns(_: str, curve: AnyCurve) -> dict[str, Array]:
            return {name: values[asked] for name, values in self._columns_at(curve, distinct).items()}

        plot = partial(plots.lines, x="time", series="group", y_label=self._title)
        layout, scale = Layout(conf_level=self._conf_level), "incidence" if self._is_incidence else "survival"
        return Table(self._title, self._stack(columns), self._notes, plot, layout=layout, scale=scale)

    def _columns_at(self, curve: AnyCurve, times: Array) -> dict[str, Array]:
        """At ascending times, with events and censorings counted from the one before."""
        sets = curve.outcomes.risk_sets
        at, counts = sets.position(times), {"n_risk": sets.n_risk_at(times)}
        for name, status in (("n_event", 1), ("n_censor", 0)):
            counts[name] = np.diff(np.cumsum(sets.at_exit(sets.status == status))[at], prepend=0)
        estimates = self._estimates(*curve.at(times))
        return {"time": times, **{name: n.astype(int) for name, n in counts.items()}, **estimates}

    def mean_count(self, times: Any) -> Table:
        """The mean number of each recurrent event by the given times, with a robust interval on the log scale.

        It is R's ``cumhaz``. If the formula also has a terminal event, the dead have no more events (Ghosh and Lin).
        """
        if not self._recurrent:
            raise PtmessError(
                "mean_count() needs an event that some subject has twice, as in survfit('Surv(start, stop, status) ~ "
                "1', data, id='id'). For an event that happens once, the mean number is its incidence: use "
                "type='incidence'."
            )
        counts, notes = self._counts
        return mean_count_table(counts, read_times(times), self._conf_level, [*self._notes, *notes])

    @cached_property
    def _recurrent(self) -> list[str]:
        return [event for event, x in self._events.items() if x.outcomes.recurs]

    @cached_property
    def _counts(self) -> tuple[list[MeanCount], list[str]]:
        return mean_counts(self._events, self._recurrent)

    def median(self) -> Table:
        """The time at which each curve reaches one half, with its interval, as R prints it."""

        def columns(_: str, curve: AnyCurve) -> dict[str, Any]:
            band = self._estimates(curve.estimate, curve.std_error)
            falling = [band[name] for name in ("estimate", "conf_low", "conf_high")]
            if self._is_incidence:
                falling = [1 - band[name] for name in ("estimate", "conf_high", "conf_low")]
            times = [curves.median(curve.times, values) for values in falling]
            counts = {"n": curve.outcomes.n_subjects, "n_event": np.sum(curve.outcomes.status == 1)}
            return counts | dict(zip(("estimate", "conf_low", "conf_high"), times, strict=True))

        return Table(
            "Time to an incidence of one half" if self._is_incidence else "Median survival time",
            self._stack(columns),
            self._notes,
            layout=Layout("Median", self._conf_level, missing="NR"),
        )

    def rmst(self, time: Any = None) -> Table:
        """The area under each curve up to `time`, as R's ``rmean``.

        Under survival this is the restricted mean survival time, and under incidence the mean time lost to the event.
        The default is the last time at which all of an event's curves are known. Up to a later `time`, a curve is
        held level after its follow-up, as in R, and the table says so.
        """
        ends = self._shared_ends() if time is None else dict.fromkeys(self._events, read_time(time, "time"))

        def columns(event: str, curve: AnyCurve) -> dict[str, Any]:
            end = ends[event]
            if isinstance(curve, IntervalCurve):
                return {"time": end, **curve.area(end).columns(normal_quantile(self._conf_level), (0, end))}
            area, error = curves.area(curve, end)
            return {"time": end, **estimate_columns(area, error, normal_quantile(self._conf_level), (0, end))}

        extended = [
            f"Follow-up for {event} in {group} ends at {curve.known_until:g}. The mean assumes no event after that."
            for (event, group), curve in self._curves.items()
            if curve.known_until < ends[event]
        ]
        layout = Layout(conf_level=self._conf_level)
        return Table(self._mean_title, self._stack(columns), [*extended, *self._notes], layout=layout, scale="area")

    @property
    def _mean_title(self) -> str:
        return "Restricted mean time lost" if self._is_incidence else "Restricted mean survival time"

    def _shared_ends(self) -> dict[str, float]:
        ends = {event: float(x.outcomes.risk_sets.times[-1]) for event, x in self._events.items()}
        for (event, _), curve in self._curves.items():
            ends[event] = min(ends[event], curve.known_until)
        return ends

    def logrank(self, *, rho: float = 0, trend: Any = False, pairwise: bool = False, adjust: str = "holm") -> Table:
        """Per event, a test that the groups share one cause-specific hazard, as R's ``survdiff``.

        With ``strata()`` in the formula, groups are compared within strata. Under weights or clusters it is the robust
        score test of ``coxph``, with Breslow ties.

        Parameters
        ----------
        rho : float
            An event at t counts S(t-) ** rho, with the pooled Kaplan-Meier curve. 1 stresses early differences.
        trend : bool or array of shape (groups,)
            Test for a trend along these numbers, on one degree of freedom. True takes the values of a numeric
            variable, or 1, 2, ... for the levels of a factor.
        pairwise : bool
            Test each pair of groups on its own rows, as survminer's ``pairwise_survdiff``.
        adjust : str
            How to adjust the p-values of an event's pairs: a method of R's ``p.adjust``, or one of "sidak",
            "holm-sidak", "simes-hochberg", "fdr_bh" and "fdr_by" from statsmodels' ``multipletests``.

        Returns
        -------
        Table
            event, statistic, df and p_value. Pairs add group, reference and p_adjusted.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [1, 2, 3, 4], "status": 1, "arm": ["a", "b", "a", "b"]})
        >>> ptmess.survfit("Surv(time, status) ~ arm", data).logrank().tidy()["statistic"].round(3).tolist()
        [0.615]
        """
        return table_of_tests(LOG_RANK, self._events, self._notes, rho, trend, pairwise, adjust)

    def gray(self, *, rho: float = 0, trend: Any = False, pairwise: bool = False, adjust: str = "holm") -> Table:
        """Per event, Gray's test that the groups share one cumulative incidence, as R's ``cmprsk::cuminc``.

        The arguments, the columns and ``strata()`` are those of :meth:`logrank`, but an event at t counts
        (1 - F(t-)) ** rho, with the pooled incidence. Under weights or clusters the variance is the infinitesimal
        jackknife's. Under delayed entry every group must have someone at risk from the first event on; otherwise the
        test is NA, and the table says why.

        Examples
        --------
        >>> import ptmess
        >>> formula = "Surv(ptime, pstat) + Surv(futime, death) ~ sex"
        >>> curves = ptmess.survfit(formula, ptmess.datasets.load_mgus2(), type="incidence")
        >>> curves.gray().tidy()["df"].tolist()
        [1, 1]
        """
        if not self._is_incidence:
            raise PtmessError(
                "Gray's test compares cumulative incidences. Use survfit(..., type='incidence'), or else logrank()."
            )
        return table_of_tests(GRAY, self._events, self._notes, rho, trend, pairwise, adjust)

    def contrast(self, *, at: Any = None, rmst: Any = None) -> Table:
        """Each group against the first, as a difference and as a ratio. Give one of `at` and `rmst`.

        Limits and p-values are Wald's, on the log scale for a ratio, as in R's ``survRM2::rmst2``. They allow for
        clusters that span groups. Past a group's follow-up the contrast is NA.

        Parameters
        ----------
        at : float or array of shape (times,)
            Compare the survival or incidence at these times.
        rmst : float or array of shape (times,)
            Compare the areas under the curves up to these times; see :meth:`rmst`.

        Returns
        -------
        Table
            event, group, reference, time, contrast ("difference" or "ratio"), estimate, std_error, conf_low,
            conf_high and p_value. Its plot shows the differences.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [1, 5, 2, 6, 7, 8], "status": 1, "arm": list("aabbbb")})
        >>> ptmess.survfit("Surv(time, status) ~ arm", data).contrast(at=3).tidy()["estimate"].tolist()
        [0.25, 1.5]
        """
        if (at is None) == (rmst is None):
            raise PtmessError("Give either at=, to compare the curves at a time, or rmst=, for their areas up to it.")
        if not self._has_groups:
            raise PtmessError("A contrast needs two or more groups, as in Surv(time, status) ~ treatment.")
        is_area = at is None
        return table_of_contrasts(
            f"{self._mean_title if is_area else self._title}: each group against the first",
            self._events,
            self._curves,
            read_times(rmst, "rmst") if is_area else read_times(at, "at"),
            self._notes,
            is_area=is_area,
            level=self._conf_level,
        )

    def _usual_test(self) -> Table:
        """The test of whether these curves differ, with its own remarks alone."""
        return table_of_tests(GRAY if self._is_incidence else LOG_RANK, self._events, [])

    def _journal(self, digits: int | None) -> Sequence[Block]:
        medians = self.median()
        cells = journal_table(medians.tidy(), medians._layout, digits)
        notes = ["NR: not reached."] if medians.tidy().isna().any(axis=None) else []
        return self._journal_with_test(medians._title, cells, notes)

    def _journal_with_test(self, title: str, cells: pd.DataFrame, notes: list[str]) -> Sequence[Block]:
        if 1 < max(len(x.labels) for x in self._events.values()) <= _MOST_GROUPS_PRINTED_WITH_TEST:
            test = self._usual_test()
            cells, notes = with_p_values(cells, test.tidy()), [*notes, f"P values: {test._title}.", *test._notes]
        return [title, cells, *paragraph([*notes, *self._notes])]

    def plot(
        self,
        *,
        ax: Any = None,
        at_risk: bool = True,
        xlim: Any = None,
        times: Any = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        labels: Any = None,
        p_value: bool = False,
    ) -> Any:
        """A panel per event, with confidence bands and censoring marks, as survminer's ``ggsurvplot``.

        Parameters
        ----------
        ax : Axes or array of shape (events,), optional
            Where to draw. The default is a new figure.
        at_risk : bool
            Write the numbers at risk of up to ten groups under the ticks. They follow later changes to the axis.
        xlim : (float, float), optional
            The first and last time to show.
        times : array of shape (times,), optional
            Where the ticks and the numbers at risk stand.
        xlabel, ylabel : str, optional
            The titles of the axes.
        labels : list or dict, optional
            A name for each group, or new names for some groups and events, as in ``{"sex=F": "Women"}``.
        p_value : bool
            Write the P value of :meth:`gray` on incidence curves, and of :meth:`logrank` on others. The test uses all
            follow-up, whatever `xlim` is.

        Returns
        -------
        Axes or array of shape (events,)
        """
        if not isinstance(p_value, bool | np.bool_):
            raise PtmessError(f"p_value must be True or False, not {p_value!r}. For other text, use the axes' text().")
        tests = {}
        if p_value:
            test = self._usual_test()
            tests = {x["event"]: f"{test._title}: {p_phrase(x['p_value'])}" for _, x in test.tidy().iterrows()}
        at, axis = self.at if at_risk else None, TimeAxis(xlim, times, xlabel, ylabel)
        return curve_plots.observed(self.tidy(), at, self._rising, self._axis_labels, tests, axis, labels, ax)

    @property
    def _rising(self) -> dict[str, float]:
        """The events whose curves rise from 0, each with the most that it can reach."""
        return dict.fromkeys(self._events, 1.0) if self._is_incidence else {}

    def _blocks(self) -> Sequence[Block]:
        medians, means = self.median().tidy(), self.rmst().tidy()
        table = medians.rename(columns={"estimate": "median"})
        table = table.assign(rmean=means["estimate"], rmean_std_error=means["std_error"])
        if table["median"].isna().all():
            table = table.drop(columns=["conf_low", "conf_high"])
        table = table.dropna(axis="columns", how="all")
        meaning = "the mean time lost to the event" if self._is_incidence else "the mean survival time"
        ends = ", ".join(f"{end:g} for {event}" for event, end in self._shared_ends().items())
        notes = [f"rmean is {meaning} while every curve is known: up to {ends}."]
        if "median" not in table:
            notes.append("No curve reaches one half, so there is no median.")
        test = table_of_tests(GRAY, self._events, [])._blocks() if self._prints_gray else []
        return [self._title, table, *test, *paragraph([*notes, *self._notes])]
