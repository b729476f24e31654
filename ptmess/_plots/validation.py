"""The smooth calibration curve, the decision curve, and differences between two models."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, legend, panels, result, style
from ptmess._plots.estimates import lines

_STRATEGIES = {"model": "Model", "all": "Treat all", "none": "Treat none"}
_MEASURES = {"oe": "O/E", "slope": "Slope", "ici": "ICI"}
# The share of a panel's height that the histogram takes, below the curve.
_HISTOGRAM = 0.14


def _by_horizon(table: pd.DataFrame, ax: Any, size: tuple[float, float]) -> tuple[list[Any], list[pd.DataFrame]]:
    parts = dict(list(table.groupby(["event", "time"], sort=False)))
    return panels([f"{event} by time {time:g}" for event, time in parts], ax, size), list(parts.values())


def calibration_curve(table: pd.DataFrame, *, measures: pd.DataFrame | None = None, ax: Any = None) -> Any:
    axes, parts = _by_horizon(table, ax, (3.4, 3.7))
    colour = style(0)["color"]
    for each, rows in zip(axes, parts, strict=True):
        x = rows["predicted"].to_numpy()
        top = min(1.08 * max(x.max(), rows["estimate"].max(), 0.001), 1.02)
        each.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        each.plot(x, rows["estimate"], marker="o" if len(x) == 1 else None, **style(0))
        if len(x) == 1:
            each.vlines(x, rows["conf_low"], rows["conf_high"], color=colour)
        else:
            each.fill_between(x, rows["conf_low"], rows["conf_high"], alpha=0.18, color=colour, linewidth=0)
        floor, width = -_HISTOGRAM * top, np.ptp(x) / len(x) or top / 50
        each.bar(x, -0.9 * floor * rows["share"] / rows["share"].max(), width, bottom=floor, color=GREY)
        each.axhline(0, color="0.85", linewidth=0.8)
        ticks = [tick for tick in each.xaxis.get_major_locator().tick_values(0, top) if 0 <= tick <= top]
        each.set(xticks=ticks, yticks=ticks, xlim=(0, top), ylim=(floor, top), aspect="equal")
        each.set(xlabel="Predicted incidence", ylabel="Observed incidence")
        if measures is not None:
            own = measures.merge(rows[["event", "time"]].head(1)).set_index("metric")["estimate"].dropna()
            text = "\n".join(f"{label} {own[name]:.3f}" for name, label in _MEASURES.items() if name in own)
            each.text(0.04, 0.98, text, transform=each.transAxes, va="top", fontsize="small")
    return result(axes)


def decision_curve(table: pd.DataFrame, *, ax: Any = None) -> Any:
    axes, parts = _by_horizon(table, ax, (3.7, 3.2))
    for each, rows in zip(axes, parts, strict=True):
        for i, strategy in enumerate(_STRATEGIES):
            line = rows[rows["strategy"] == strategy]
            marker = "o" if len(line) <= 12 else None
            each.plot(line["threshold"], line["estimate"], marker=marker, markersize=4, zorder=5 - i, **style(i))
        # Treating all falls without limit, and would flatten the part that matters.
        top = rows["estimate"].max() if rows["estimate"].max() > 0 else 0.01
        each.set(ylim=(-0.2 * top, 1.08 * top), xlabel="Threshold probability", ylabel="Net benefit")
        # Past the highest prediction the model treats nobody, so there is nothing more to see.
        treating = rows["threshold"][(rows["strategy"] == "model") & (rows["estimate"].abs() > 0)]
        if marker is None and len(treating):
            each.set_xlim(0, min(1.15 * treating.max() + 0.02, rows["threshold"].max()))
    legend(axes, list(_STRATEGIES.values()), own_figure=ax is None)
    return result(axes)


def differences(table: pd.DataFrame, *, ax: Any = None) -> Any:
    named = table.assign(metric=table["metric"].map({"auc": "AUC", "brier": "Brier score"}))
    axes = lines(named, x="time", y_label="This model less the other", panel="metric", series="event", ax=ax)
    for each in np.ravel(axes):
        each.axhline(0, color=GREY, linewidth=0.8)
    return axes
