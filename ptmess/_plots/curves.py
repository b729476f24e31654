"""Observed curves, with bands, censoring marks and numbers at risk."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import legend, panels, plain, result, style

_MOST_STEPS_DRAWN = 2000
# More marks than this would hide the curve.
_MOST_MARKS = 150
_MOST_GROUPS_COUNTED = 10
_POINTS_PER_LINE = 12


def observed(
    table: pd.DataFrame, at: Callable[..., Any], is_incidence: bool, labels: dict[str, str], *, ax: Any, at_risk: bool
) -> Any:
    """`table` is the curves' tidy frame, `at` gives their table at chosen times, and `labels` each event's axis."""
    from matplotlib.ticker import MaxNLocator

    groups, parts = table["group"].unique().tolist(), dict(list(table.groupby("event", sort=False)))
    variable, names = _without_shared_variable(groups)
    at_risk = at_risk and len(groups) <= _MOST_GROUPS_COUNTED
    axes = panels(list(parts), ax, (4.1, 3.2 + at_risk * 0.18 * (len(groups) + 1)))
    for each, (event, rows) in zip(axes, parts.items(), strict=True):
        for group, curve in rows.groupby("group", sort=False):
            _draw_curve(each, curve, float(not is_incidence), style(groups.index(group)))
        end = rows["time"].max() or 1
        ticks = [tick for tick in MaxNLocator(5).tick_values(0, end) if 0 <= tick <= end]
        each.set(xlim=(-0.06 * end, 1.04 * end), xticks=ticks, xlabel="Time")
        each.set(ylabel=plain(labels[event]))
        each.set_ylim(0, min(each.get_ylim()[1], 1.02) if is_incidence else 1.02)
        if at_risk:
            counts = at(ticks).tidy()
            _write_counts(each, counts[counts["event"] == event], groups, names)
    legend(axes, names, variable, own_figure=ax is None)
    return result(axes)


def _without_shared_variable(groups: list[str]) -> tuple[str | None, list[str]]:
    """Groups such as "sex=F" and "sex=M" read better as F and M, under the heading sex."""
    variable, sign, _ = groups[0].partition("=")
    names = [group.removeprefix(variable + sign) for group in groups]
    # A second sign means a second variable, or a comparison in this one.
    is_one_variable = all(
        name != group and not re.search(r"[^<>]=", name) for name, group in zip(names, groups, strict=True)
    )
    return (variable, names) if sign and is_one_variable and variable[-1:] not in "<>! " else (None, groups)


def _draw_curve(ax: Any, curve: pd.DataFrame, start: float, look: dict[str, str]) -> None:
    marks = _thinned(curve[curve["n_censor"] > 0], _MOST_MARKS)
    curve = pd.concat([_thinned(curve[curve["n_event"] > 0], _MOST_STEPS_DRAWN), curve.tail(1)])
    time = np.r_[0, curve["time"]]
    estimate, low, high = (np.r_[start, curve[name]] for name in ("estimate", "conf_low", "conf_high"))
    ax.fill_between(time, low, high, step="post", alpha=0.15, color=look["color"], linewidth=0)
    ax.step(time, estimate, where="post", linewidth=1.3, **look)
    ax.plot(marks["time"], marks["estimate"], "|", markersize=5, markeredgewidth=0.6, color=look["color"])


def _thinned(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """All rows if they are few, and otherwise the last in each of `most` equal spans of time."""
    if len(rows) <= most:
        return rows
    return rows[~(rows["time"] * most // rows["time"].max()).duplicated(keep="last")]


def _write_counts(ax: Any, counts: pd.DataFrame, groups: list[str], names: list[str]) -> None:
    def write(text: str, x: float, line: int, of: Any, **options: Any) -> None:
        offset = (options.pop("dx", 0), -44 - _POINTS_PER_LINE * line)
        ax.annotate(text, (x, 0), offset, of, "offset points", fontsize="small", annotation_clip=False, **options)

    write("At risk", 0, 0, "axes fraction", ha="right", dx=-10, fontweight="bold")
    for line, (group, rows) in enumerate(counts.groupby("group", sort=False), int(len(groups) > 1)):
        colour = style(groups.index(group))["color"] if len(groups) > 1 else "black"
        if len(groups) > 1:
            name = names[groups.index(group)]
            name = name if len(name) <= 16 else f"{name[:7]}...{name[-7:]}"
            write(plain(name), 0, line, "axes fraction", ha="right", dx=-10, color=colour)
        for time, count in zip(rows["time"], rows["n_risk"], strict=True):
            write(str(count), time, line, ("data", "axes fraction"), ha="center", color=colour)
