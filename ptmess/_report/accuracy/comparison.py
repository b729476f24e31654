"""The table of a cross-validated comparison."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._plots import estimates as plots
from ptmess._plots import validation
from ptmess._report.accuracy.calibration import curve_table
from ptmess._report.accuracy.groups import GroupScores
from ptmess._report.accuracy.net_benefit import net_benefit_table
from ptmess._report.accuracy.targets import Target
from ptmess._report.journal import Layout, estimate_text, journal_table
from ptmess._report.render import Block, Result, Table, paragraph
from ptmess._validation.scored import ScoredEvent


class Comparison(Result):
    """Each method's cross-validated accuracy. Made by :func:`compare`."""

    def __init__(
        self,
        folds: pd.DataFrame,
        reference: str,
        brier: Mapping[float | None, dict[str, Array]],
        notes: Sequence[str],
        scored: Mapping[str, dict[Target, ScoredEvent]],
        by_fold: Callable[[], GroupScores],
        sizes: Array,
    ) -> None:
        """`brier` has, for each landmark with times or else for None, each method's score per event.

        `scored` has each method's out-of-fold incidences in the first repeat. Each fold counts by its entry in `sizes`.
        """
        self._folds, self._reference, self._brier, self._notes = folds, reference, brier, notes
        self._scored, self._by_fold, self._sizes = scored, by_fold, sizes

    def folds(self) -> pd.DataFrame:
        """Each fold's result: method, repeat, fold, event, estimate (Harrell's C) and fit_time; and any landmark."""
        return self._folds.copy()

    def by_fold(self) -> GroupScores:
        """Each method's accuracy and calibration in each fold, as from :meth:`Fit.evaluate` with `by`.

        With ``folds="centre"`` this is internal-external validation. Without times there is C alone.
        """
        if self._folds["repeat"].max() > 1:
            raise PtmessError("by_fold() needs one set of folds. Compare with repeats=1.")
        return self._by_fold()

    def calibration_curve(self) -> Table:
        """:meth:`Scores.calibration_curve` of the out-of-fold predictions, with a column method and a colour each."""
        tables = {name: curve_table(x, []).tidy() for name, x in self._with_probabilities().items()}
        frame = pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)
        return Table("Smooth calibration curve", frame, self._curve_notes(), validation.calibration_curve)

    def net_benefit(self, thresholds: Any = None) -> Table:
        """:meth:`Scores.net_benefit` of the out-of-fold predictions, with each method as a strategy."""
        if {"all", "none"} & set(self._scored):
            raise PtmessError("'all' and 'none' stand for treating all and none. Give the methods other names.")
        return net_benefit_table(self._with_probabilities(), thresholds, self._curve_notes())

    def _with_probabilities(self) -> dict[str, dict[Target, ScoredEvent]]:
        if not any(self._scored.values()):
            raise PtmessError("This needs probabilities. Give compare() times=, and a method that predicts them.")
        return {name: x for name, x in self._scored.items() if x}

    def _curve_notes(self) -> list[str]:
        notes = [
            "The predictions are out of fold" + ", from the first repeat" * int(self._folds["repeat"].max() > 1) + "."
        ]
        return notes + [f"{name} gives no probabilities." for name, x in self._scored.items() if not x]

    def tidy(self) -> pd.DataFrame:
        """A row per method and event, and one for the ``"mean"`` over events.

        estimate and std_dev are the mean and the standard deviation of Harrell's C over the folds, in which
        folds of your own count by their rows. difference is the method's C less the reference's, and conf_low,
        conf_high and p_value belong to it. fit_time is in seconds per fold. With `times` there is also brier. From a
        list of landmarks, or with a horizon, these rows come once for each value of a first column, landmark.
        """
        if "landmark" not in self._folds:
            return self._table(self._folds, self._brier.get(None))
        tables = {at: self._table(folds, self._brier[at]) for at, folds in self._folds.groupby("landmark")}
        return pd.concat(tables, names=["landmark"]).reset_index("landmark").reset_index(drop=True)

    def _table(self, results: pd.DataFrame, brier: dict[str, Array] | None) -> pd.DataFrame:
        events = self._folds["event"].unique().tolist()
        mean = "mean" if "mean" not in events else "(mean over events)"
        per_fold, rows = {}, []
        for method, folds in results.groupby("method", sort=False):
            per_fold[method] = pd.DataFrame(folds["estimate"].to_numpy().reshape(-1, len(events)), columns=events)
            # An event with no comparable pairs in a fold stands in with its own mean, and so keeps its weight.
            own_mean = per_fold[method].apply(lambda x: _moments(x, self._sizes)[0])
            per_fold[method][mean] = per_fold[method].fillna(own_mean).mean(axis=1)
        fit_time = results.groupby("method")["fit_time"].mean()
        for method, table in per_fold.items():
            for k, (event, values) in enumerate(table.items()):
                estimate, variance, _ = _moments(values, self._sizes)
                differences = (values - per_fold[self._reference][event]) * (np.nan if method == self._reference else 1)
                row = {"method": method, "event": event, "estimate": estimate, "std_dev": np.sqrt(variance)}
                row |= _corrected_t(*_moments(differences, self._sizes), self._folds["fold"].nunique())
                if brier is not None:
                    row["brier"] = np.append(brier[method], brier[method].mean())[k]
                rows.append(row | {"fit_time": fit_time[method]})
        return pd.DataFrame(rows)

    def plot(self, *, ax: Any = None) -> Any:
        """C per event and method, with its standard deviation over the folds. Returns the axes."""
        return plots.comparison(self.tidy(), ax=ax)

    def _title(self) -> str:
        n_folds, repeats = self._folds["fold"].nunique(), self._folds["repeat"].max()
        return f"Harrell's C in {n_folds}-fold cross-validation" + f", repeated {repeats} times" * int(repeats > 1)

    def _journal(self, digits: int | None) -> Sequence[Block]:
        table = self.tidy()
        # Methods differ in the third decimal.
        digits = 3 if digits is None else digits
        columns = table.drop(columns=["estimate", "std_dev", "fit_time"])
        cells = journal_table(columns, Layout("Difference", estimate="difference"), digits)
        pairs = zip(table["estimate"], table["std_dev"], strict=True)
        n_keys = table.columns.tolist().index("estimate")
        cells.insert(
            n_keys, "C (SD)", [f"{estimate_text(c, (), digits)} ({estimate_text(s, (), digits)})" for c, s in pairs]
        )
        cells.iloc[np.flatnonzero(table["method"] == self._reference), n_keys + 1 : n_keys + 3] = ["Reference", ""]
        note = f"Differences are from {self._reference}, with corrected resampled t intervals. SD is over the folds."
        return [self._title(), cells, *paragraph([note, *self._notes])]

    def _blocks(self) -> Sequence[Block]:
        note = (
            f"difference is from {self._reference}, with a corrected resampled 95% t interval. fit_time is in seconds."
        )
        return [self._title(), self.tidy().drop(columns="p_value").round(4), *paragraph([note, *self._notes])]


def _moments(values: pd.Series, sizes: Array) -> tuple[float, float, float]:
    """The weighted mean and variance of the known values, and how many equal folds they are worth."""
    known, weight = values.dropna(), np.resize(sizes, len(values))[values.notna()]
    if len(known) < 2:
        return known.mean(), np.nan, len(known)
    variance = float(np.cov(known, aweights=weight))
    return float(np.average(known, weights=weight)), variance, weight.sum() ** 2 / (weight @ weight)


def _corrected_t(mean: float, variance: float, count: float, n_folds: int) -> dict[str, float]:
    """Nadeau and Bengio's interval, which allows for the overlap of the training sets."""
    from scipy.special import stdtr, stdtrit

    if np.isnan(variance):
        return dict.fromkeys(["difference", "conf_low", "conf_high", "p_value"], np.nan)
    error = np.sqrt(variance * (1 / count + 1 / (n_folds - 1)))
    reach = stdtrit(count - 1, 0.975) * error
    p_value = 2 * stdtr(count - 1, -abs(mean) / error) if error else float(mean == 0)
    return {"difference": mean, "conf_low": mean - reach, "conf_high": mean + reach, "p_value": p_value}
