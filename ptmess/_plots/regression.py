"""The forest plot of hazard ratios, and the residuals behind the test of proportional hazards."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, name_rows, panels, plain, result, split, style, text_width

# A residual plot shows its means in this many stretches of time, which is enough to see a bend.
_STRETCHES = 8
# An interval whose ends differ by more than this factor would squeeze the others flat, so it runs off the axis.
_WIDEST = 200


def forest(table: pd.DataFrame, *, x_label: str, ax: Any = None) -> Any:
    """A panel per event, and a line per `label`, with its `text` on the right."""
    parts, labels = split(table, "event"), table["label"].unique().tolist()
    names = [plain(label, 40, 2) for label in labels]
    # Only the first panel of a row has the names.
    width = 4.4 + text_width(names) / min(len(parts) or 1, 3)
    axes = panels(list(parts), ax, (width, 1.2 + 0.27 * len(labels)), sharex=True)
    limits = ratio_range(table)
    for each, rows in zip(axes, parts.values(), strict=True):
        y = np.array([labels.index(label) for label in rows["label"]])
        draw_ratios(each, rows, y, limits)
        each.set_xlabel(x_label)
        is_first = ax is not None or each.get_subplotspec().is_first_col()
        name_rows(each, [name * is_first for name in names], fontsize="small")
        for height, text in zip(y, rows["text"], strict=True):
            each.text(1.04, height, text, transform=each.get_yaxis_transform(), va="center", fontsize="small")
    for each in axes:
        ratio_ticks(each)
    return result(axes)


def draw_ratios(ax: Any, rows: pd.DataFrame, y: Any, limits: tuple[float, float]) -> None:
    """Each ratio with its interval, on a log axis."""
    low, high = limits
    colour, is_reference = style(0)["color"], rows["is_reference"].to_numpy()
    ax.axvline(1, color=GREY, linewidth=0.8)
    ax.hlines(y, rows["conf_low"].clip(low, high), rows["conf_high"].clip(low, high), color=colour)
    for end, runs_off, arrow in ((low, rows["conf_low"] < low, "<"), (high, rows["conf_high"] > high, ">")):
        if runs_off.any():
            ax.plot(np.full(runs_off.sum(), end), y[runs_off], arrow, color=colour, markersize=4, clip_on=False)
    ax.plot(np.ones(is_reference.sum()), y[is_reference], "s", color=GREY, markerfacecolor="white", markersize=5)
    ax.plot(rows["hazard_ratio"].mask(is_reference), y, "s", color=colour, markersize=5)
    ax.set(xscale="log", xlim=limits)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def ratio_range(table: pd.DataFrame) -> tuple[float, float]:
    """Room for 1, for each interval that is not too wide, and for part of each that is."""
    is_wide = table["conf_high"] > _WIDEST * table["conf_low"]
    ends = table[["conf_low", "conf_high"]].to_numpy(float, copy=True)
    ends[is_wide] = ends[is_wide].clip(_WIDEST**-0.5, _WIDEST**0.5)
    logs = np.log(np.append(ends[(ends > 0) & np.isfinite(ends)], 1))
    margin = 0.06 * (np.ptp(logs) or 10)
    return np.exp(logs.min() - margin), np.exp(logs.max() + margin)


def ratio_ticks(ax: Any) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    low, high = ax.get_xlim()
    decades = np.log10(high / low)
    steps = (1,) if decades > 3 else (1, 3) if decades > 2 else (1, 2, 5)
    ax.xaxis.set_major_locator(MaxNLocator(4) if decades < 0.8 else LogLocator(subs=steps, numticks=5))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")


def effects_over_time(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Per event and coefficient, the mean scaled residual in stretches of time, beside the constant `estimate`."""
    parts = split(table, ["event", "term"])
    axes = panels([f"{event}: {term}" for event, term in parts], ax, (3.3, 2.4))
    for each, rows in zip(axes, parts.values(), strict=True):
        stretches = rows.groupby(np.ceil(rows["time"].rank(pct=True) * min(_STRETCHES, max(len(rows) // 5, 1))))
        residual = stretches["residual"]
        each.axhline(rows["estimate"].iloc[0], color=GREY, linewidth=0.8)
        each.errorbar(
            stretches["time"].median(), residual.mean(), 2 * residual.sem(), marker="o", markersize=4, **style(0)
        )
        each.set(xlabel="Time", ylabel="Log hazard ratio")
    return result(axes)
