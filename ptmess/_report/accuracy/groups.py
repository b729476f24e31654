"""Accuracy per subgroup or centre, with a random-effects summary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError, listing, require_choice
from ptmess._inference.random_effects import random_effects
from ptmess._plots.canvas import METRIC_NAMES
from ptmess._plots.groups import POOLED, PREDICTION, group_forest
from ptmess._report.journal import estimate_text
from ptmess._report.render import Block, Result, missing_limits, paragraph

_KEYS = ("method", "event", "landmark", "time", "metric")
_NUMBERS = ("n", "n_event", "estimate", "std_error", "conf_low", "conf_high", "pred_low", "pred_high")
# Discrimination, calibration in the large, and the spread of the predictions.
_MAIN_METRICS = ("concordance", "oe", "slope")
_METHOD = (
    "Pooled: the random-effects mean (Paule-Mandel, t limits), on the logit scale for C, AUC and the Brier score, and "
    "the log scale for O/E. The prediction interval is for the true value in a new group, and needs three groups. "
    "Events are all those that C counts."
)


class GroupScores(Result):
    """Accuracy per subgroup or centre. Made by :meth:`Fit.evaluate` with `by`, and :meth:`Comparison.by_fold`."""

    def __init__(self, table: pd.DataFrame, name: str, labels: Sequence[Any], notes: Sequence[str]) -> None:
        """`table` has a row for each measure of each group that has someone to score."""
        if POOLED in labels:
            raise PtmessError(f"A group is named {POOLED!r}, as the summary is. Rename it.")
        self._name, self._keys = name, [key for key in _KEYS if key in table]
        parts, left_out = [], []
        for key, rows in table.groupby(self._keys, sort=False, dropna=False):
            rows = rows.set_index("group").reindex(index=labels, columns=_NUMBERS)
            rows.loc[rows["n"].isna(), ["n", "n_event"]] = 0
            summary, is_used = _pooled(rows, key[-1])
            left_out += rows.index[~is_used].tolist()
            part = pd.concat([rows, pd.DataFrame(summary, [POOLED])]).rename_axis("group").reset_index()
            parts.append(part.assign(**dict(zip(self._keys, key, strict=True))))
        self._table = pd.concat(parts, ignore_index=True)[[*self._keys, "group", *_NUMBERS]].astype({"n": int})
        self._notes = [_METHOD, *missing_limits(self._table), *notes]
        if left_out:
            lacks_events = ((table["metric"] == "oe") & (table["estimate"] == 0)).any()
            self._notes.insert(
                1,
                "Left out of a pooled measure that is NA or at its bound there, as without events or follow-up to the "
                f"time: {listing(list(dict.fromkeys(left_out)), 20)}."
                + " Without the groups that have no events, the pooled O/E is too high."
                * bool(lacks_events),
            )

    def tidy(self) -> pd.DataFrame:
        """A row per event, time, metric and group, with n, n_event, estimate, std_error, conf_low and conf_high.

        The metrics are those of :meth:`Scores.tidy`, and "oe", "intercept" and "slope". The last group is "pooled": it
        has the prediction interval, pred_low and pred_high, and counts the groups that went into it.
        """
        return self._table.copy()

    def plot(self, *, metrics: Any = None, time: float | None = None, ax: Any = None) -> Any:
        """A forest plot for each of the `metrics`: by default "concordance", "oe" and "slope". Returns the axes.

        It is for one `time`: by default the last, or the last from each landmark.
        """
        known = self._table["metric"].unique().tolist()
        metrics = [x for x in _MAIN_METRICS if x in known] if metrics is None else np.ravel(metrics).tolist()
        for metric in metrics:
            require_choice("Each metric", metric, known)
        table, times = self._table, self._table["time"]
        if time is None:
            time = times.groupby(table["landmark"]).transform("max") if "landmark" in table else times.max()
        elif time not in times.dropna().tolist():
            raise PtmessError(f"time must be one of those scored, {listing(times.dropna().unique().tolist())}.")
        is_shown = table["metric"].isin(metrics) & (times.isna() | (times == time))
        return group_forest(table[is_shown], self._name, ax=ax)

    def _cells(self, metrics: Sequence[str], digits: int | None) -> pd.DataFrame:
        """A row per time and group, and a column per measure. A C without a time stands beside each."""
        keys, parts = [key for key in self._keys if key not in ("time", "metric")], []
        for key, rows in self._table.groupby(keys, sort=False):
            # C comes first, so the size is that of all the follow-up that C counts.
            size = rows.drop_duplicates("group")[:-1]
            for time in sorted(rows["time"].dropna().unique()) or [np.nan]:
                named = zip([*keys, "time"], [*key, time], strict=True)
                columns: dict[str, Any] = {
                    name.capitalize(): x if isinstance(x, str) else f"{x:g}" for name, x in named if pd.notna(x)
                }
                columns["Group"] = [*size["group"].astype(str), POOLED.capitalize(), PREDICTION]
                for heading, name in (("N", "n"), ("Events", "n_event")):
                    columns[heading] = [*(f"{x:,.0f}" for x in size[name]), "", ""]
                for metric in metrics:
                    if len(own := rows[(rows["metric"] == metric) & (rows["time"].isna() | (rows["time"] == time))]):
                        columns[METRIC_NAMES[metric]] = _texts(own, 2 if digits is None else digits)
                parts.append(pd.DataFrame(columns))
        cells = pd.concat(parts, ignore_index=True).fillna("")
        # A method without probabilities has fewer columns, and must not set their order.
        cells = cells[max(parts, key=lambda x: x.shape[1]).columns.union(cells.columns, sort=False)]
        return cells[(cells["Group"] != PREDICTION) | self._table["pred_low"].notna().any()]

    def _journal(self, digits: int | None) -> Sequence[Block]:
        cells = self._cells(["concordance", "auc", "oe", "slope", "count_oe"], digits)
        return [f"Accuracy by {self._name}: estimate (95% CI)", cells, *paragraph(self._notes)]

    def _blocks(self) -> Sequence[Block]:
        notes = ["tidy() has every measure, and plot() draws them.", *self._notes]
        return [f"Accuracy by {self._name}: estimate (95% CI)", self._cells(_MAIN_METRICS, None), *paragraph(notes)]


def _texts(rows: pd.DataFrame, digits: int) -> list[str]:
    cells = [estimate_text(x.estimate, (x.conf_low, x.conf_high), digits) for x in rows.itertuples()]
    prediction = rows[["pred_low", "pred_high"]].iloc[-1].dropna()
    return [*cells, " to ".join(estimate_text(x, (), digits) for x in prediction) or "NA"]


def _pooled(rows: pd.DataFrame, metric: str) -> tuple[dict[str, float], Any]:
    """One measure's summary, and which groups are in it."""
    from scipy.special import expit, logit

    # The scale on which the measure is nearest to normal: the link, its inverse, and the inverse's slope at a value.
    link, inverse, slope = np.asarray, np.asarray, np.ones_like
    if metric in ("concordance", "auc", "brier"):
        link, inverse, slope = logit, expit, lambda p: p * (1 - p)  # type: ignore[assignment]
    elif metric in ("oe", "count_oe", "count_mse"):
        link, inverse, slope = np.log, np.exp, np.asarray  # type: ignore[assignment]
    estimate, std_error, n = rows[["estimate", "std_error", "n"]].to_numpy(float).T
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        value, variance = link(estimate), (std_error / slope(estimate)) ** 2
        is_used = np.isfinite(value) & np.isfinite(variance) & (variance > 0)
        value, variance, n = value[is_used], variance[is_used], n[is_used]
        # To drop groups with too few events for limits would select on the outcome. Their standard errors can be far
        # too small, so they weigh no more than is usual for their size.
        usual = pd.Series(variance * n).median() / n
        pooled = random_effects(value, np.where(rows["conf_low"].isna()[is_used], np.fmax(variance, usual), variance))
        mean, *limits = inverse([pooled.mean, *pooled.limits, *pooled.prediction])
    counts = rows.loc[is_used, ["n", "n_event"]].sum(skipna=False)
    return dict(zip(_NUMBERS, [*counts, mean, pooled.std_error * slope(mean), *limits], strict=True)), is_used
