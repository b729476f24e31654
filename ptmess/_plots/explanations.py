"""Shapley values: one subject's as a waterfall, and many subjects' as swarms of dots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._plots.canvas import GREY, name_rows, panels, plain, result, style

TERMS_SHOWN = 12
# Positions in the palette.
_DOWN, _UP, _BETWEEN = 0, 1, 3
# Dots that fall in one of this many bins across a panel are set above each other.
_N_BINS = 60


def cell_text(cell: Any) -> str:
    if pd.isna(cell):
        return "missing"
    return f"{cell:g}" if isinstance(cell, float | np.floating) else str(cell)


def waterfalls(titles: Sequence[str], values: Array, means: Array, data: pd.DataFrame, x_label: str, ax: Any) -> Any:
    """`values` is (panels, columns), and `data` has the subject's one row."""
    axes = panels(titles, ax, (4.8, 1.6 + 0.27 * min(values.shape[1], TERMS_SHOWN)))
    for each, own, mean in zip(axes, values, means, strict=True):
        each.set_xlabel(x_label)
        if np.isnan(own).any():
            each.text(0.5, 0.5, "No prediction", ha="center", transform=each.transAxes)
            continue
        order = np.argsort(-np.abs(own), kind="stable")
        shown, rest = np.split(order, [TERMS_SHOWN - (len(order) > TERMS_SHOWN)])
        names = [plain(f"{data.columns[j]} = {cell_text(data.iloc[0, j])}", 30, 2) for j in shown]
        steps = own[shown]
        if len(rest):
            names, steps = [*names, f"{len(rest):,} others"], np.append(steps, own[rest].sum())
        _waterfall(each, names, steps, mean)
    return result(axes)


def _waterfall(ax: Any, names: list[str], steps: Array, mean: float) -> None:
    y, ends = np.arange(len(steps)), mean + np.cumsum(steps)
    bars = ax.barh(y, steps, 0.65, ends - steps, color=[style(_UP if x > 0 else _DOWN)["color"] for x in steps])
    for bar in bars:
        bar.sticky_edges.x.clear()
    # Three digits of the largest step.
    decimals = max(2 - int(np.floor(np.log10(np.abs(steps).max() or 1))), 0)
    for row, step, right in zip(y, steps, np.maximum(ends, ends - steps), strict=True):
        text = f"{step:+z.{decimals}f}"
        ax.annotate(text, (right, row), (3, 0), textcoords="offset points", va="center", fontsize="small")
    levels = np.append(mean, ends)
    ax.vlines(levels, np.append(-1, y), np.append(y, len(y)), color=GREY, linewidth=0.8, zorder=0)
    ax.plot([mean, ends[-1]], [-1, len(y)], "o", color="black", markersize=4.5)
    labels = [f"Mean: {mean:z.{decimals}f}", *names, f"Prediction: {ends[-1]:z.{decimals}f}"]
    ax.set_yticks(np.arange(-1, len(y) + 1), labels)
    width = np.ptp(levels) or 1
    ax.set(ylim=(len(y) + 0.6, -1.6), xlim=(levels.min() - 0.05 * width, levels.max() + 0.25 * width))


def swarms(titles: Sequence[str], values: Array, data: pd.DataFrame, x_label: str, ax: Any) -> Any:
    """`values` is (subjects, panels, columns). Colour shows the rank of a number, or of an ordered factor's level."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    axes = panels(titles, ax, (4.4, 1.3 + 0.33 * min(data.shape[1], TERMS_SHOWN)))
    scale = [style(k)["color"] for k in (_DOWN, _BETWEEN, _UP)]
    colours = LinearSegmentedColormap.from_list("", scale).with_extremes(bad=GREY)
    for each, own in zip(axes, np.nan_to_num(values, nan=np.inf).transpose(1, 2, 0), strict=True):
        is_known = np.isfinite(own).all(axis=0)
        own = own[:, is_known]
        shown = np.argsort(-np.abs(own).sum(axis=1), kind="stable")[:TERMS_SHOWN]
        bin_width = (np.abs(own).max(initial=0) or 1) * 2 / _N_BINS
        for row, j in enumerate(shown):
            colour = colours(_ranks(data.iloc[:, j])[is_known])
            each.scatter(own[j], row + _offsets(own[j] / bin_width), 9, colour, linewidths=0)
        each.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        name_rows(each, [plain(name, 26, 2) for name in data.columns[shown]])
        each.set_xlabel(plain(x_label, 40))
    key = axes[-1].figure.colorbar(ScalarMappable(Normalize(0, 1), colours), ax=axes[-1], aspect=35)
    key.set_ticks([0, 1], labels=["low", "high"])
    key.set_label("Value (grey: unordered or missing)", fontsize="small")
    return result(axes)


def _ranks(cells: pd.Series) -> Array:
    """From 0 to 1, and NaN where there is no order."""
    if cells.dtype.kind not in "fiubMm" and not getattr(cells.dtype, "ordered", False):
        return np.full(len(cells), np.nan)
    ranks = cells.rank().astype(float)
    return ((ranks - ranks.min()) / (ranks.max() - ranks.min() or 1)).to_numpy()


def _offsets(position: Array) -> Array:
    """Dots in one bin go above and below their row in turn, within 0.4 of it."""
    place = pd.Series(position).groupby(np.round(position)).cumcount().to_numpy()
    layer = (place + 1) // 2
    return layer * (-1.0) ** place * 0.4 / max(layer.max(initial=0), 4)
