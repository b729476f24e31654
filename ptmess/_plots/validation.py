"""Accuracy, calibration in groups and as a curve, the decision curve, and differences between two models."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import (
    FEW_POINTS,
    GREY,
    METRIC_NAMES,
    UNNAMED,
    draw_line,
    legend,
    panels,
    result,
    split,
    style,
)
from ptmess._plots.estimates import lines, metrics

STRATEGIES = {"model": "Model", "all": "Treat all", "none": "Treat none"}
# The share of a panel's height that the histogram takes, below the curve.
_HISTOGRAM = 0.14


def _keys(table: pd.DataFrame) -> list[str]:
    return [name for name in ("event", "landmark", "time") if name in table]


def _title(rows: pd.DataFrame, *, with_time: bool = True, quantity: str = "Risk") -> str:
    first = rows.iloc[0]
    event = "the event" if first["event"] in UNNAMED else first["event"]
    until = f" from time {first['landmark']:g} to" if "landmark" in rows else " by time"
    return f"{quantity} of {event}" + f"{until} {first['time']:g}" * with_time


def _by_horizon(table: pd.DataFrame, ax: Any, size: tuple[float, float]) -> tuple[list[Any], list[pd.DataFrame]]:
    parts = list(split(table, _keys(table)).values())
    return panels([_title(rows) for rows in parts], ax, size), parts


def _has_landmarks(table: pd.DataFrame) -> bool:
    return "landmark" in table and table["landmark"].nunique() > 1


def _against_landmarks(table: pd.DataFrame, panel: str, y_label: str, ax: Any) -> Any:
    """A line per event and horizon; or per event and time, if it is the times that the landmarks share."""
    horizon = (table["time"] - table["landmark"]).map("horizon {:g}".format)
    time = table["time"].map("time {:g}".format)
    reach = horizon if horizon.nunique() <= time.nunique() else time
    line = table["event"] + ", " + reach if panel != "event" else reach
    return lines(
        table.assign(line=line), x="landmark", x_label="Landmark", y_label=y_label, panel=panel, series="line", ax=ax
    )


def accuracy(table: pd.DataFrame, *, y_label: str = "", ax: Any = None) -> Any:
    if not _has_landmarks(table):
        return metrics(table, y_label=y_label, ax=ax)
    return _against_landmarks(table.assign(metric=table["metric"].map(METRIC_NAMES)), "metric", y_label, ax)


def integrated_brier(table: pd.DataFrame, *, ax: Any = None) -> Any:
    label = "Integrated Brier score"
    if not _has_landmarks(table):
        return lines(table, x="time", y_label=label, ax=ax)
    return _against_landmarks(table, "event", label, ax)


def _draw_diagonal(ax: Any, highest: float, quantity: str = "incidence") -> float:
    """Square axes of observed against predicted, with room for `highest`. Returns their upper limit."""
    top = min(1.08 * max(highest, 0.001), 1.02 if quantity == "incidence" else np.inf)
    ax.plot([0, max(top, 1)], [0, max(top, 1)], color=GREY, linewidth=0.8)
    ax.set(xlim=(0, top), ylim=(0, top), aspect="equal", xlabel=f"Predicted {quantity}", ylabel=f"Observed {quantity}")
    return top


def calibration(table: pd.DataFrame, *, quantity: str = "incidence", ax: Any = None) -> Any:
    table = table.assign(estimate=table["observed"])
    # Each landmark may have times of its own, so there a time gets a panel and not a line.
    parts = split(table, _keys(table) if "landmark" in table else "event").values()
    has_one_time = all(rows["time"].nunique() == 1 for rows in parts)
    name = "Risk" if quantity == "incidence" else "Count"
    axes = panels([_title(rows, with_time=has_one_time, quantity=name) for rows in parts], ax, (3.5, 3.6))
    for each, rows in zip(axes, parts, strict=True):
        times = rows["time"].unique() if "landmark" in table else table["time"].unique()
        _draw_diagonal(each, np.nanmax(rows[["predicted", "observed", "conf_high"]].to_numpy(), initial=0), quantity)
        for i, time in enumerate(times):
            line = rows[rows["time"] == time]
            draw_line(each, line["predicted"], line, i, most_dots=len(line), linewidth=1)
    legend(axes, [f"{time:g}" for time in times], "time", own_figure=ax is None)
    return result(axes)


def calibration_curve(table: pd.DataFrame, *, measures: pd.DataFrame | None = None, ax: Any = None) -> Any:
    axes, parts = _by_horizon(table, ax, (3.4, 3.7))
    methods = table["method"].unique().tolist() if "method" in table else []
    for each, rows in zip(axes, parts, strict=True):
        top = _draw_diagonal(each, max(rows["predicted"].max(), rows["estimate"].max()))
        floor = -_HISTOGRAM * top
        for i, line in enumerate([rows[rows["method"] == name] for name in methods] or [rows]):
            x, look = line["predicted"], {"color": style(i)["color"], "alpha": 0.4} if methods else {"color": GREY}
            draw_line(each, x, line, i)
            width = (x.max() - x.min()) / max(len(x), 1) or top / 50
            each.bar(x, -0.9 * floor * line["share"] / line["share"].max(), width, bottom=floor, **look)
        each.axhline(0, color="0.85", linewidth=0.8)
        ticks = [tick for tick in each.xaxis.get_major_locator().tick_values(0, top) if 0 <= tick <= top]
        each.set(xticks=ticks, yticks=ticks, ylim=(floor, top))
        if measures is not None:
            own = measures.merge(rows[_keys(rows)].head(1)).set_index("metric")["estimate"].dropna()
            text = "\n".join(f"{METRIC_NAMES[name]} {own[name]:.3f}" for name in ("oe", "slope", "ici") if name in own)
            each.text(0.04, 0.98, text, transform=each.transAxes, va="top", fontsize="small")
    legend(axes, methods, own_figure=ax is None)
    return result(axes)


def decision_curve(table: pd.DataFrame, *, ax: Any = None) -> Any:
    axes, parts = _by_horizon(table, ax, (3.7, 3.2))
    strategies = table["strategy"].unique().tolist()
    for each, rows in zip(axes, parts, strict=True):
        for i, strategy in enumerate(strategies):
            line = rows[rows["strategy"] == strategy]
            draw_line(each, line["threshold"], line, i, zorder=2 + len(strategies) - i)
        # Treating all falls without limit, and would flatten the part that matters.
        top = rows["estimate"].max() if rows["estimate"].max() > 0 else 0.01
        each.set(ylim=(-0.2 * top, 1.08 * top), xlabel="Threshold probability", ylabel="Net benefit")
        # Past the highest prediction the model treats nobody, so there is nothing more to see.
        treating = rows["threshold"][~rows["strategy"].isin(["all", "none"]) & (rows["estimate"].abs() > 0)]
        if len(line) > FEW_POINTS and len(treating):
            each.set_xlim(0, min(1.15 * treating.max() + 0.02, rows["threshold"].max()))
    legend(axes, [STRATEGIES.get(x, x) for x in strategies], own_figure=ax is None)
    return result(axes)


def differences(table: pd.DataFrame, *, ax: Any = None) -> Any:
    axes = accuracy(table, y_label="This model less the other", ax=ax)
    for each in np.ravel(axes):
        each.axhline(0, color=GREY, linewidth=0.8)
    return axes
