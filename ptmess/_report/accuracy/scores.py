"""The accuracy of predicted probabilities, as tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, require_choice, require_count
from ptmess._inference.estimate import critical_value, n_units
from ptmess._plots.validation import accuracy, integrated_brier
from ptmess._process.process import Process
from ptmess._report.accuracy.calibration import curve_table, groups_table, measures_table
from ptmess._report.accuracy.counts import count_groups_table, counts_frame
from ptmess._report.accuracy.net_benefit import net_benefit_table
from ptmess._report.accuracy.targets import Target
from ptmess._report.accuracy.versus import versus_table
from ptmess._report.accuracy.visits import VisitScores
from ptmess._report.journal import Layout, captioned, journal_table
from ptmess._report.render import Block, Result, Table, missing_limits, paragraph
from ptmess._validation import integrals
from ptmess._validation.calibration import pseudo_values
from ptmess._validation.counts import ScoredCounts
from ptmess._validation.horizon import Horizon
from ptmess._validation.scored import ScoredEvent

_COUNTS_TITLE = "Accuracy of the expected count"
_VISITS_TITLE = "Observed over expected incidence, and the gain in log score over a model without covariates"


class Scores(Result):
    """The accuracy of predicted incidences. Made by :func:`score` and :meth:`Fit.evaluate`.

    From a list of landmarks, or with a horizon, every table has a column landmark after event. An event that is
    seen only at visits has C, observed over expected and :meth:`calibration`. The other measures need exact times.
    """

    def __init__(
        self,
        scored: dict[Target, ScoredEvent],
        process: Process,
        notes: Sequence[str],
        concordance: pd.DataFrame | None = None,
        predict: Mapping[Target, Callable[[Array], Array]] | None = None,
        counts: Mapping[Target, ScoredCounts] | None = None,
        at_visits: VisitScores | None = None,
    ) -> None:
        """`predict` gives the incidences (rows scored, times) at any times."""
        self._notes = [f"Structure: {process.describe()}.", *notes]
        self._scored, self._predict = scored, predict
        rows = [
            {**target.columns, "time": time, **row}
            for target, x in scored.items()
            for column, time in enumerate(x.times)
            for row in accuracy_rows(x.horizon(time), x.predicted(column))
        ]
        self._table, self._concordance = pd.DataFrame(rows), concordance
        self._counts = counts or {}
        self._count_table = counts_frame(self._counts)
        self._at_visits = at_visits
        self._visit_table = pd.DataFrame() if at_visits is None else at_visits.measures()
        if pd.concat([self._table, self._visit_table])["estimate"].isna().any():
            self._notes.append("NA marks a time with no events before it, or outside the follow-up.")
        self._notes += missing_limits(self.tidy())

    def tidy(self) -> pd.DataFrame:
        """A row per event, time and metric, with estimate, std_error, conf_low and conf_high.

        The metrics are "auc", "brier" and "ipa". :meth:`Fit.evaluate` adds "concordance", which has a time only
        from a landmark or with ``outcome=``.
        For a ``Recur()`` these are about the next event. Its expected count has "count_mse" (the
        mean squared error), "count_r2" (the share of the mean count's squared error that the model removes) and
        "count_oe" (observed over expected). An event that is seen only at visits has "concordance" and "oe". Its model
        has one "log_score", under the event "(all)": the gain per subject in the log-likelihood of all that was
        observed, over a model without covariates.
        """
        table = self._incidence_table()
        return pd.concat([table, self._count_table], ignore_index=True) if self._counts else table

    def _estimates_table(self) -> Table:
        return Table("Accuracy of the predictions", self.tidy(), self._notes, _plot_by_time, scale="metric")

    def _incidence_table(self) -> pd.DataFrame:
        table = pd.concat([self._table, self._visit_table], ignore_index=True)
        if self._concordance is None:
            return table
        concordance = self._concordance.assign(metric="concordance").reindex(columns=table.columns)
        return pd.concat([concordance, table], ignore_index=True)

    def _exact(self, request: str) -> dict[Target, ScoredEvent]:
        """The events with exact times, of which there must be one."""
        if self._at_visits is not None and not self._scored:
            raise PtmessError(
                f"{request} needs exact times at risk, and visits leave those of "
                f"{listing(list(self._at_visits.incidence))} unknown. Use tidy() for C, observed over expected and the "
                "log score, or calibration()."
            )
        return self._scored

    def integrated_brier(self) -> Table:
        """The mean Brier score from the start of follow-up, or the landmark, to each time.

        :meth:`Fit.evaluate` integrates on a fine grid of its own. :func:`score` has only the times given, and holds
        each score until the next, as riskRegression's ``summary = "ibs"``. That needs about 20 times, evenly
        spread; the result is missing for the first few, and with too few in all it is an error.
        """
        rows = []
        for target, x in self._exact("The integrated Brier score").items():
            if x.is_staggered:
                raise PtmessError("The integrated Brier score needs one start for all. Give landmark= as a number.")
            if self._predict is None:
                means = integrals.on_given_times(x)
            else:
                means = integrals.on_fine_grid(x, self._predict[target])
            for time, mean in zip(x.times, means, strict=True):
                critical = critical_value(n_units(x.outcomes, (x.outcomes.status == 1) & (x.outcomes.time <= time)))
                rows.append({**target.columns, "time": time, **mean.columns(critical, (0, 1))})
        return Table("Integrated Brier score", pd.DataFrame(rows), self._notes, integrated_brier, scale="logit")

    def calibration(self, groups: int = 10, *, type: str = "incidence") -> Table:
        """Predicted against observed incidence, in groups of equal size by prediction.

        ``tidy()`` has event, time, group, n, predicted (the group's mean), and the group's Aalen-Johansen estimate
        as observed, with std_error, conf_low and conf_high. Where censoring is modelled, observed uses that model's
        weights. :meth:`calibration_curve` needs no groups. For an event that is seen only at visits, observed
        comes from a model of the group's visits without covariates.

        With ``type="count"``, it is the expected against the observed mean count of each ``Recur()``.
        """
        require_choice("type", type, ("incidence", "count"))
        groups = require_count("groups", groups, 1)
        if type == "incidence":
            return groups_table(self._scored, self._at_visits, groups, self._notes)
        if not self._counts:
            raise PtmessError("type='count' is for events that recur. Evaluate a fit with Recur(event) in its formula.")
        return count_groups_table(self._counts, groups, self._notes)

    def calibration_measures(self) -> Table:
        """Observed over expected, calibration intercept and slope, and the integrated calibration index.

        The intercept and slope come from least squares of pseudo-values on the predictions, with a cloglog link and
        robust standard errors, as ``geepack::geese`` in van Geloven et al. (BMJ 2022). The intercept is that with the
        slope held at 1. Both leave out predictions of exactly 0 or 1, which are infinite on that scale. Pseudo-values
        are biased under delayed entry, landmarks that differ between rows, or censoring that depends on covariates;
        there the known outcomes are used, with the weights of the Brier score.

        The index is the mean distance of :meth:`calibration_curve` from the diagonal. Noise alone makes it positive,
        which its lower limit allows for.

        Returns
        -------
        Table
            ``tidy()`` has event, time, metric ("oe", "intercept", "slope" or "ici"), estimate, std_error, conf_low and
            conf_high. ``plot()`` draws the smooth curve.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
        >>> scores = ptmess.score("Surv(time, status) ~ 1", data, [0.8, 0.4, 0.4, 0.4], times=[5])
        >>> scores.calibration_measures().tidy().loc[0, ["metric", "estimate"]].tolist()
        ['oe', np.float64(0.5)]
        """
        return measures_table(self._exact("calibration_measures()"), self._notes)

    def calibration_curve(self) -> Table:
        """The observed incidence as a smooth function of the predicted one, with pointwise 95% limits.

        The smoother is a restricted cubic spline, fitted by least squares to the responses of
        :meth:`calibration_measures`. It has 3 knots, 4 from 100 events, and 5 from 1,000.

        Returns
        -------
        Table
            ``tidy()`` has event, time, predicted (a grid), share (of the predictions nearest to that point), estimate,
            std_error, conf_low and conf_high. ``plot()`` draws a panel per event and time, with the band and a
            histogram of the predictions.
        """
        return curve_table(self._exact("calibration_curve()"), self._notes)

    def pseudo_values(self) -> pd.DataFrame:
        """The jackknife pseudo-values of the observed incidence, as R's ``survival::pseudo``.

        Like R's, they assume censoring that is alike for all.

        Returns
        -------
        DataFrame
            A row per event, time and subject scored: event, time, row (its position among the rows in use), estimate.
        """
        tables = [
            pd.DataFrame(
                {
                    **target.columns,
                    "time": time,
                    "row": x.rows.nonzero()[0],
                    "estimate": pseudo_values(x.outcomes, time),
                }
            )
            for target, x in self._exact("A pseudo-value").items()
            for time in x.times
        ]
        return pd.concat(tables, ignore_index=True)

    def net_benefit(self, thresholds: Any = None) -> Table:
        """The net benefit of treating those predicted at or above each threshold, of treating all, and of none.

        It is the share of true positives, less that of false positives times the odds of the threshold. Those with a
        competing event count as false positives. The shares use the weights of the Brier score; R's ``dcurves::dca``
        estimates the same from a curve among the treated.

        Parameters
        ----------
        thresholds : array of shape (thresholds,), optional
            Probabilities. The default is 0.01 to 0.99, of which twelve are printed.

        Returns
        -------
        Table
            ``tidy()`` has event, time, threshold, strategy ("model", "all" or "none") and estimate. ``plot()`` draws
            the decision curve.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
        >>> scores = ptmess.score("Surv(time, status) ~ 1", data, [0.8, 0.4, 0.4, 0.4], times=[5])
        >>> scores.net_benefit([0.5]).tidy()["estimate"].round(4).tolist()
        [0.25, -0.5, 0.0]
        """
        return net_benefit_table({"model": self._exact("Net benefit")}, thresholds, self._notes)

    def versus(self, other: "Scores") -> Table:
        """Paired differences in AUC and Brier score, as the contrasts of ``riskRegression::Score``.

        Both models get the same weights for censoring. If it was modelled for only one, that model serves both; if
        in different ways, the result is the mean of the differences under each.

        Parameters
        ----------
        other : Scores
            Of another model, on the same rows in the same order. The events, landmarks and times that both have are
            compared.

        Returns
        -------
        Table
            ``tidy()`` has event, time, metric, estimate (this less the other), std_error, conf_low, conf_high and
            p_value.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
        >>> this = ptmess.score("Surv(time, status) ~ 1", data, [0.8, 0.4, 0.4, 0.4], times=[5])
        >>> other = ptmess.score("Surv(time, status) ~ 1", data, [0.5, 0.5, 0.5, 0.5], times=[5])
        >>> this.versus(other).tidy()["estimate"].round(4).tolist()
        [0.5, -0.12]
        """
        if not isinstance(other, Scores):
            raise PtmessError(f"versus needs the result of evaluate() or score(), not a {type(other).__name__}.")
        return versus_table(self._exact("versus()"), other._exact("versus()"), self._notes)

    def plot(self, *, ax: Any = None) -> Any:
        """Each metric against time, or against the landmark if there are several, with a line per event.

        If no event has exact times, it is the plot of :meth:`calibration`. Returns the axes.
        """
        if not self._scored:
            return self.calibration().plot(ax=ax)
        return accuracy(self._table, ax=ax)

    def _journal(self, digits: int | None) -> Sequence[Block]:
        table = self._incidence_table()
        order = [name for name in ("landmark", "time") if name in table]
        parts = table.groupby("event", sort=False)
        by_event = pd.concat([rows.sort_values(order, kind="stable", na_position="first") for _, rows in parts])
        cells = journal_table(by_event, Layout(), digits)
        blocks = captioned("Accuracy of the predictions", cells)
        if self._counts:
            blocks += captioned(_COUNTS_TITLE, journal_table(self._count_table, Layout(), digits))
        return [*blocks, *paragraph(self._notes)]

    def _blocks(self) -> Sequence[Block]:
        first: list[Block] = []
        if self._concordance is not None:
            updated = "the incidence predicted for this time, on the events between the start or landmark and then"
            ranked = updated if "time" in self._concordance else "the cause-specific hazard"
            first = [f"Harrell's C for {ranked}", self._concordance]
        counts: list[Block] = [_COUNTS_TITLE, _wide(self._count_table)] if self._counts else []
        exact: list[Block] = ["Accuracy of the predicted incidence", _wide(self._table)] if self._scored else []
        at_visits: list[Block] = [_VISITS_TITLE, self._visit_table] if self._at_visits else []
        return [*first, *exact, *at_visits, *counts, *paragraph(self._notes)]


def _plot_by_time(table: pd.DataFrame, ax: Any) -> Any:
    return accuracy(table.dropna(subset="time"), ax=ax)


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    wide = table.loc[table["metric"] == table["metric"].iloc[0], :"time"].copy()
    for metric, rows in table.groupby("metric", sort=False):
        wide[[metric, f"{metric}_se"]] = rows[["estimate", "std_error"]].to_numpy()
    return wide


def accuracy_rows(horizon: Horizon, predicted: Array) -> list[dict[str, Any]]:
    brier, critical = horizon.brier(predicted), critical_value(horizon.n_informative)
    return [
        {"metric": "auc", **horizon.auc(predicted).columns(critical, (0, 1))},
        {"metric": "brier", **brier.columns(critical, (0, 1))},
        {"metric": "ipa", **horizon.ipa(brier).columns(critical, (-np.inf, 1))},
    ]
