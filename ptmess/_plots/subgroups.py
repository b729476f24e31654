"""A trial's forest plot: counts on the left, and ratios and tests on the right."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, labelled, name_rows, panels, plain, result, split, style, text_width
from ptmess._plots.regression import draw_ratios, ratio_range, ratio_ticks

# In inches: the height of a line, the gap between columns of text, and the width of the axes.
_LINE, _GAP, _AXES = 0.22, 0.25, 3.0


def subgroup_forest(table: pd.DataFrame, *, heading: str, ax: Any = None) -> Any:
    """A panel per event and arm, one under another. Each variable has a line of its own above its levels."""
    parts, limits = split(table, ["event", "group"]), ratio_range(table)
    if is_own_figure := ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(len(parts), layout="constrained", squeeze=False, gridspec_kw={"hspace": 0.05})[1]
    axes, height, width = panels([event for event, _ in parts], ax), 0.0, 0.0
    test = "P for\ninteraction" + "\n(all arms)" * (table["group"].nunique() > 1)
    for each, ((_, arm), rows) in zip(axes, parts.items(), strict=True):
        has_title = (rows["is_first"] & ~rows["is_overall"]).to_numpy()
        y = 1 + np.arange(len(rows)) + np.cumsum(has_title)
        draw_ratios(each, rows.assign(is_reference=False), y, limits)
        each.plot(rows["hazard_ratio"].iloc[0], y[0], "D", color=style(0)["color"], markersize=7)
        each.axvline(rows["hazard_ratio"].iloc[0], color=GREY, linewidth=0.8, linestyle=":")
        name_rows(each, [""] * (y[-1] + 1))
        arm, control = plain(arm, 16, 2), plain(rows["reference"].iloc[0], 16, 2)
        each.set_xlabel(f"{arm} against {control}".replace("\n", " "), fontsize="small")
        ratio_ticks(each)

        names = ["    " + plain(labelled(x, by), 30, 1) for x, by in zip(rows["level"], rows["by"], strict=True)]
        titles = dict(zip([y[0], *y[has_title] - 1], rows["by"][rows["is_first"]].map(plain), strict=True))
        left = {
            f"{control}\nevents/N ": dict(zip(y, rows["control"], strict=True)),
            f"{arm}\nevents/N": dict(zip(y, rows["treated"], strict=True)),
            "Subgroup": dict(zip(y, names, strict=True)) | titles,
        }
        right = {
            heading.replace("Subdistribution ", "Subdistribution\n"): dict(zip(y, rows["text"], strict=True)),
            test: dict(zip(y - has_title, rows["p"], strict=True)),
        }
        width = max(width, _write(each, left, side=0) + _AXES + _write(each, right, side=1))
        height += _LINE * (y[-1] + 5)
    if is_own_figure:
        axes[0].figure.set_size_inches(width, height)
    return result(axes)


def _write(ax: Any, columns: dict[str, dict[int, str]], *, side: int) -> float:
    """Columns of text by line, outwards from the left (0) or right (1) edge of the axes. Returns their width."""
    used = 0.0
    for heading, cells in columns.items():
        width = text_width([heading, *cells.values()]) + _GAP
        points = 72 * (used + _GAP if side else -used - width)
        place = {"xycoords": ax.get_yaxis_transform(), "xytext": (points, 0), "textcoords": "offset points"}
        ax.annotate(heading, (side, 0.3), va="bottom", fontsize="small", fontweight="bold", **place)
        for y, text in cells.items():
            ax.annotate(text, (side, y), va="center", fontsize="small", **place)
        used += width
    return used
