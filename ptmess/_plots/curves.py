"""Observed curves, with bands, censoring marks and numbers at risk."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import labelled, legend, panels, result, split, style
from ptmess._plots.time_axis import TimeAxis, read_labels, thinned

# More marks than this would hide the curve.
_MOST_MARKS = 150
_MOST_GROUPS_COUNTED = 10
# In letters, about two thirds of a panel's width.
_LONGEST_TEST = 28


def observed(
    table: pd.DataFrame,
    at: Callable[..., Any] | None,
    rising: dict[str, float],
    y_labels: dict[str, str],
    tests: dict[str, str],
    axis: TimeAxis,
    labels: Any,
    ax: Any,
) -> Any:
    """`table` is the curves' tidy frame, and `at` gives their table at chosen times, for the numbers at risk.

    `y_labels` and `tests` have each event's text. `rising` has the events whose curves rise from 0, with their bounds.
    """
    from ptmess._plots.at_risk import AtRisk, TimeLocator, wrapped

    groups, parts = table["group"].unique().tolist(), split(table, "event")
    renamed = read_labels(labels, groups, list(parts))
    variable, names = _without_shared_variable(groups)
    names = [labelled(name, variable) for name in names]
    variable = None if renamed.keys() >= set(groups) else variable
    names = [renamed.get(group, name) for group, name in zip(groups, names, strict=True)]
    spans = [axis.span(0, rows["time"].max() or 1) for rows in parts.values()]
    at = at if len(groups) <= _MOST_GROUPS_COUNTED else None
    # In inches: long names beside the counts would otherwise take their room from the curves.
    name_lines = [line for name in names for line in wrapped(name).split("\n")]
    margin = 0.07 * max(max(map(len, name_lines)) - 6, 0)
    size = (4.1 + margin, 3.2 + 0.18 * (len(name_lines) + 1)) if at else (4.1, 3.2)
    axes = panels([renamed.get(event, event) for event in parts], ax, size)
    for each, (event, rows), (start, end) in zip(axes, parts.items(), spans, strict=True):
        is_incidence = event in rising
        looks = {group: style(groups.index(group)) for group in rows["group"].unique()}
        for group, curve in rows.groupby("group", sort=False):
            _draw_curve(each, curve, float(not is_incidence), end, looks[group])
        each.xaxis.set_major_locator(TimeLocator())
        room = (end - start) * (axis.xlim is None)
        axis.apply(each, (start - 0.06 * room, end + 0.04 * room), y_labels[event])
        highest = np.fmax(rows["conf_high"], rows["estimate"])[rows["time"] <= end].max()
        # A test needs room above rising curves.
        top = min((1.2 if tests else 1.05) * highest, 1.02 * rising[event]) if is_incidence and highest > 0 else 1.02
        each.set_ylim(0, top)
        if event in tests:
            _write_test(each, tests[event], rows[rows["time"] <= start + 0.7 * (end - start)], is_incidence)
        if at:
            colours = {group: look["color"] if len(groups) > 1 else "black" for group, look in looks.items()}
            lines = {group: (name, colours[group]) for group, name in zip(groups, names, strict=True) if group in looks}
            AtRisk(each, at, str(event), lines).write(rows["n_risk"].max())
    legend(axes, names, variable, own_figure=ax is None)
    return result(axes)


def _write_test(ax: Any, text: str, early: pd.DataFrame, is_incidence: bool) -> None:
    """In the left corner that the curves head away from or, if they get there `early`, in the opposite one."""
    is_reached = ((early["estimate"] if is_incidence else 1 - early["estimate"]) > 0.8).any()
    x, across = (0.98, "right") if is_reached else (0.04, "left")
    y, down = (0.98, "top") if is_incidence != is_reached else (0.03, "bottom")
    text = text.replace(": ", ":\n") if len(text) > _LONGEST_TEST else text
    ax.text(x, y, text, transform=ax.transAxes, ha=across, va=down, fontsize="small")


def _without_shared_variable(groups: list[str]) -> tuple[str | None, list[str]]:
    """Groups such as "sex=F" and "sex=M" read better as F and M, under the heading sex."""
    variable, sign, _ = groups[0].partition("=")
    names = [group.removeprefix(variable + sign) for group in groups]
    # A second sign means a second variable, or a comparison in this one.
    is_one_variable = all(
        name != group and not re.search(r"[^<>]=", name) for name, group in zip(names, groups, strict=True)
    )
    return (variable, names) if sign and is_one_variable and variable[-1:] not in "<>! " else (None, groups)


def _draw_curve(ax: Any, curve: pd.DataFrame, start: float, end: float, look: dict[str, str]) -> None:
    marks = thinned(curve[curve["n_censor"] > 0], end, _MOST_MARKS)
    moves = (curve["n_event"] > 0) | (np.diff(curve["estimate"], prepend=start) != 0)
    curve = pd.concat([thinned(curve[moves], end), curve.tail(1)])
    time = np.r_[0, curve["time"]]
    estimate, low, high = (np.r_[start, curve[name]] for name in ("estimate", "conf_low", "conf_high"))
    ax.fill_between(time, low, high, step="post", alpha=0.15, color=look["color"], linewidth=0)
    ax.step(time, estimate, where="post", linewidth=1.3, **look)
    ax.plot(marks["time"], marks["estimate"], "|", markersize=5, markeredgewidth=0.6, color=look["color"])
