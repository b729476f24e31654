"""The forest plot of accuracy per subgroup or centre."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, METRIC_NAMES, legend, name_rows, panels, plain, result, split, style

POOLED, PREDICTION = "pooled", "Prediction interval"
_IDEAL = {"oe": 1, "count_oe": 1, "slope": 1, "intercept": 0}


def group_forest(table: pd.DataFrame, name: str, *, ax: Any = None) -> Any:
    """A panel per event, time and measure, with a row per group and a colour per method."""
    start = table["landmark"].map(" from {:g}".format) if "landmark" in table else ""
    when = table["time"].map(" at {:g}".format).where(table["time"].notna(), "")
    table = table.assign(title=table["event"] + start, label=table["metric"].map(METRIC_NAMES) + when)
    methods = table["method"].unique().tolist() if "method" in table else [""]
    parts, n_rows = split(table, ["title", "label"]), table["group"].nunique() + 1
    height = 1.1 + n_rows * (0.16 + 0.08 * len(methods))
    axes = panels([title for title, _ in parts], ax, (3.9, height))
    for each, ((_, label), part) in zip(axes, parts.items(), strict=True):
        if (ideal := _IDEAL.get(part["metric"].iloc[0])) is not None:
            each.axvline(ideal, color=GREY, linewidth=0.8)
        for i, method in enumerate(methods):
            rows = part[part["method"] == method] if "method" in part else part
            if len(rows):
                _draw(each, rows, np.arange(n_rows) + 0.7 * ((i + 0.5) / len(methods) - 0.5), style(i)["color"])
        each.set_xlim(_range(part, ideal))
        groups = part.drop_duplicates("group")[:-1]
        names = [f"{plain(x.group, 24, 1)} (n = {x.n:,})" for x in groups.itertuples()]
        name_rows(each, [*names, POOLED.capitalize(), PREDICTION], fontsize="small")
        each.axhline(n_rows - 2.5, color="0.85", linewidth=0.8)
        each.tick_params(axis="y", length=0)
        is_first = ax is not None or each.get_subplotspec().is_first_col()
        each.set(xlabel=label, ylabel=plain(name) * is_first)
    legend(axes, methods, own_figure=ax is None)
    return result(axes)


def _draw(ax: Any, rows: pd.DataFrame, y: Any, colour: str) -> None:
    """A group with too few events for limits has an open mark."""
    groups, pooled, has_limits = rows[:-1], rows.iloc[-1], rows["conf_low"].notna()[:-1]
    ax.hlines(y[:-1], rows["conf_low"], rows["conf_high"], color=colour)
    ax.plot(groups["estimate"].where(has_limits), y[:-2], "s", markersize=4.5, color=colour)
    ax.plot(groups["estimate"].mask(has_limits), y[:-2], "s", markersize=4.5, color=colour, markerfacecolor="white")
    ax.plot(pooled["estimate"], y[-2], "D", markersize=6, color=colour)
    ax.hlines(y[-1], pooled["pred_low"], pooled["pred_high"], color=colour, linewidth=3, alpha=0.6)


def _range(rows: pd.DataFrame, ideal: float | None) -> tuple[float | None, float | None]:
    """Room for the groups. From two or three of them the summary's limits can be far wider, and then run off."""
    own = rows.loc[rows["group"] != POOLED, ["estimate", "conf_low", "conf_high"]].to_numpy(float).ravel()
    own = pd.Series([*own, ideal], dtype=float)
    if not (span := own.max() - own.min()) > 0:
        return None, None
    ends = pd.concat([own, *(rows[x] for x in ("conf_low", "conf_high", "pred_low", "pred_high"))])
    ends = ends.clip(own.min() - span, own.max() + span)
    return ends.min() - 0.05 * span, ends.max() + 0.05 * span
