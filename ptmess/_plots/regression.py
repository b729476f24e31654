"""The forest plot of hazard ratios, and the residuals behind the test of proportional hazards."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, panels, plain, result, style

# A residual plot shows its means in this many stretches of time, which is enough to see a bend.
_STRETCHES = 8


def forest(table: pd.DataFrame, *, x_label: str, ax: Any = None) -> Any:
    """A panel per event, and a line per `label`, with its `text` on the right."""
    events, labels = table["event"].unique(), table["label"].unique().tolist()
    widest = min(max(map(len, labels), default=0), 34)
    axes = panels(
        list(events), ax, (4.4 + 0.06 * widest / min(len(events) or 1, 3), 1.2 + 0.27 * len(labels)), sharex=True
    )
    for each, event in zip(axes, events, strict=True):
        rows = table[table["event"] == event]
        y = np.array([labels.index(label) for label in rows["label"]])
        colour, is_reference = style(0)["color"], rows["is_reference"].to_numpy()
        each.axvline(1, color=GREY, linewidth=0.8)
        each.hlines(y, rows["conf_low"], rows["conf_high"], color=colour)
        each.plot(rows["hazard_ratio"], y, "s", color=colour, markersize=5)
        each.plot(np.ones(is_reference.sum()), y[is_reference], "s", color=GREY, markerfacecolor="white", markersize=5)
        each.set(xscale="log", xlabel=x_label, ylim=(len(labels) - 0.5, -0.5))
        is_first = ax is not None or each.get_subplotspec().is_first_col()
        each.set_yticks(range(len(labels)), [plain(label, lines=2) * is_first for label in labels], fontsize="small")
        each.tick_params(axis="y", length=0)
        each.spines["left"].set_visible(False)
        for height, text in zip(y, rows["text"], strict=True):
            each.text(1.02, height, text, transform=each.get_yaxis_transform(), va="center", fontsize="small")
    for each in axes:
        _ratio_ticks(each)
    return result(axes)


def _ratio_ticks(ax: Any) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    low, high = ax.get_xlim()
    decades = np.log10(high / low)
    steps = (1,) if decades > 2 else (1, 2, 5)
    ax.xaxis.set_major_locator(MaxNLocator(4) if decades < 0.8 else LogLocator(subs=steps, numticks=5))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")


def effects_over_time(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Per event and coefficient, the mean scaled residual in stretches of time, beside the constant `estimate`."""
    parts = list(table.groupby(["event", "term"], sort=False))
    axes = panels([f"{event}: {term}" for (event, term), _ in parts], ax, (3.3, 2.4))
    for each, (_, rows) in zip(axes, parts, strict=True):
        stretches = rows.groupby(np.ceil(rows["time"].rank(pct=True) * min(_STRETCHES, max(len(rows) // 5, 1))))
        residual = stretches["residual"]
        each.axhline(rows["estimate"].iloc[0], color=GREY, linewidth=0.8)
        each.errorbar(
            stretches["time"].median(), residual.mean(), 2 * residual.sem(), marker="o", markersize=4, **style(0)
        )
        each.set(xlabel="Time", ylabel="Log hazard ratio")
    return result(axes)
