"""One subject's markers above the predicted risks, on one time axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, panels, plain, result, split, style

# In inches.
_WIDTH, _MARKER_HEIGHT, _RISK_HEIGHT, _MARGINS = 7.5, 0.95, 2.4, 0.8
# Of the horizons, in turn.
_DASHES = ("-", "--", "-.", ":")
_INK = "0.25"


def markers_and_risks(
    markers: Mapping[str, pd.Series],
    risks: pd.DataFrame,
    events: Mapping[str, float],
    end: float,
    title: str,
    y_label: str,
    ax: Any,
) -> Any:
    """Each of the `markers` is indexed by time. `events` has the times of those that happened."""
    axes = _stacked(len(markers), ax)
    axes[0].set_title(plain(title, 70), fontsize="medium", fontweight="bold")
    for each, (name, values) in zip(axes[:-1], markers.items(), strict=True):
        _draw_marker(each, name, values)
    handles, labels = _draw_risks(axes[-1], risks)
    colours = {event: style(k)["color"] for k, event in enumerate(risks["event"].unique())}
    marks = [(f"{event} at {time:.5g}", time, colours[event]) for event, time in events.items()]
    if np.isfinite(end) and end not in events.values():
        marks.append((f"follow-up ends at {end:.5g}", end, GREY))
    for label, time, colour in marks:
        lines = [each.axvline(time, color=colour, linestyle=":", linewidth=1.5) for each in axes]
        handles.append(lines[-1])
        labels.append(label)
    axes[-1].set(xlabel="Time", ylabel=plain(y_label))
    place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False} if ax is None else {}
    box = axes[-1].legend(handles, ["-"] * len(labels), fontsize="small", **place)
    # Set afterwards, because matplotlib drops labels that start with an underscore.
    for entry, label in zip(box.get_texts(), labels, strict=True):
        entry.set_text(plain(label, 26))
    return result(axes)


def _stacked(n_markers: int, ax: Any) -> list[Any]:
    if ax is None:
        import matplotlib.pyplot as plt

        heights = [_MARKER_HEIGHT] * n_markers + [_RISK_HEIGHT]
        size = _WIDTH, sum(heights) + _MARGINS
        figure, ax = plt.subplots(len(heights), sharex=True, figsize=size, height_ratios=heights, layout="constrained")
        figure.align_ylabels()
    return panels([""] * (n_markers + 1), ax)


def _draw_marker(ax: Any, name: str, values: pd.Series) -> None:
    look = {"color": _INK, "marker": "o", "markersize": 3, "linewidth": 1}
    ax.set_ylabel(plain(name, 12))
    if values.empty:
        ax.text(0.5, 0.5, "not measured", color=GREY, ha="center", va="center", transform=ax.transAxes)
        ax.set_yticks([])
    elif isinstance(values.dtype, pd.CategoricalDtype) or values.isin([0, 1]).all():
        is_factor = isinstance(values.dtype, pd.CategoricalDtype)
        levels = values.cat.remove_unused_categories() if is_factor else values.astype(pd.CategoricalDtype([0, 1]))
        ax.step(values.index, levels.cat.codes, where="post", **look)
        ax.set_yticks(range(len(levels.cat.categories)), [plain(x, 14, 1) for x in levels.cat.categories])
        ax.set_ylim(-0.4, len(levels.cat.categories) - 0.6)
    else:
        ax.plot(values.index, values, **look)
        ax.margins(y=0.15)


def _draw_risks(ax: Any, risks: pd.DataFrame) -> tuple[list[Any], list[str]]:
    """A colour per event and a dash per horizon. Returns the lines and their labels."""
    lines, labels = [], []
    for k, (event, of_event) in enumerate(split(risks, "event").items()):
        colour = style(k)["color"]
        by_horizon = split(of_event, "horizon") if "horizon" in risks else {None: of_event}
        for i, (horizon, rows) in enumerate(by_horizon.items()):
            look = {"color": colour, "linestyle": _DASHES[i % len(_DASHES)], "marker": "o", "markersize": 4}
            lines += ax.plot(rows["time"], rows["estimate"], **look)
            labels.append(event if horizon is None else f"{event} within {horizon:g}")
            if "conf_low" in rows:
                ax.fill_between(rows["time"], rows["conf_low"], rows["conf_high"], alpha=0.15, color=colour, lw=0)
    if risks["estimate"].isna().any():
        beyond = risks.loc[risks["estimate"].isna(), "time"].unique()
        lines += ax.plot(beyond, np.zeros(len(beyond)), "x", color=GREY)
        labels.append("horizon passes the training follow-up")
    ax.set_ylim(-0.03, 1.03)
    return lines, labels
