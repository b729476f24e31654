"""Estimates with intervals: as dots and as lines."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError
from ptmess._plots.canvas import (
    GREY,
    METRIC_NAMES,
    draw_line,
    labelled,
    legend,
    name_rows,
    panels,
    plain,
    result,
    split,
    style,
    text_width,
)


def dots(
    table: pd.DataFrame,
    *,
    x_label: str,
    x: str = "estimate",
    reference: float | None = None,
    most: int = 20,
    ax: Any = None,
) -> Any:
    """A row per event; or, if the table has terms or groups, a panel per event with a row for each of the first."""
    if not {"event", x} <= set(table):
        raise PtmessError(f"This table has no plot, which takes the columns event and {x}. tidy() has its numbers.")
    label = next((name for name in ("term", "value", "group") if name in table and table[name].nunique() > 1), "event")
    label = "term" if "term" in table and "value" not in table else label
    parts = {"": table} if label == "event" else split(table.groupby("event").head(most), "event")
    names = [[plain(name, 26, 2) for name in rows[label]] for rows in parts.values()]
    every_name = [name for own in names for name in own]
    n_lines = 1 + max(name.count("\n") for name in every_name or [""])
    size = 3.1 + text_width(every_name), 1.2 + 0.15 * (1 + n_lines) * max(map(len, names), default=0)
    axes = panels(list(parts), ax, size, sharex=True)
    for each, rows, own in zip(axes, parts.values(), names, strict=True):
        if reference is not None:
            each.axvline(reference, color=GREY, linewidth=0.8)
        _draw_dots(each, rows[x], np.arange(len(rows)), rows, 0)
        name_rows(each, own)
        each.set_xlabel(plain(x_label, 40))
    return result(axes)


def chi_squares(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Each test's statistic less its mean under the null, as in the plot of rms's anova."""
    excess = table.assign(estimate=table["statistic"] - table["df"])
    return dots(excess, x_label="Chi-square less its degrees of freedom", reference=0, most=len(table), ax=ax)


def _draw_dots(ax: Any, x: pd.Series, y: Any, rows: pd.DataFrame, series: int) -> None:
    colour = style(series)["color"]
    if "conf_low" in rows:
        # A limit that is never reached, as a median's can be, leaves its side open.
        ax.hlines(y, rows["conf_low"].fillna(x), rows["conf_high"].fillna(x), color=colour)
    ax.plot(x, y, "o", markersize=4.5, color=colour)


def _dodge(series: int, n_series: int) -> float:
    """Sets series apart at one tick, so that their intervals do not hide each other."""
    return 0.6 * ((series + 0.5) / n_series - 0.5)


def lines(
    table: pd.DataFrame,
    *,
    x: str,
    y_label: str,
    x_label: str = "Time",
    panel: str = "event",
    series: str | None = None,
    ax: Any = None,
) -> Any:
    """A panel per event, and in it a line per series, with a band if the table has intervals."""
    labels = table[series].unique().tolist() if series else [None]
    parts = split(table, panel)
    axes = panels(list(parts), ax, sharey=panel == "event")
    for each, rows in zip(axes, parts.values(), strict=True):
        for i, label in enumerate(labels):
            line = (rows[rows[series] == label] if series else rows).sort_values(x)
            draw_line(each, line[x], line, i)
        each.set(xlabel=plain(x_label, 40), ylabel=y_label)
        if line[x].dtype.kind == "M":
            each.tick_params(axis="x", labelrotation=45)
    shown = [f"{label:g}" if isinstance(label, float) else label for label in labels]
    legend(axes, shown, series if series in ("time", "subject") else None, own_figure=ax is None)
    return result(axes)


def metrics(table: pd.DataFrame, *, y_label: str = "", ax: Any = None) -> Any:
    named = table.assign(metric=table["metric"].map(METRIC_NAMES))
    return lines(named, x="time", y_label=y_label, panel="metric", series="event", ax=ax)


def dependence(table: pd.DataFrame, *, name: str, y_label: str, is_level: bool, ax: Any = None) -> Any:
    series, panel = "time" if "time" in table else None, "state" if "state" in table else "event"
    if not is_level:
        return lines(table, x="value", x_label=name, y_label=y_label, panel=panel, series=series, ax=ax)
    times = table["time"].unique().tolist() if series else [None]
    parts, levels = split(table, panel), table["value"].unique()
    axes = panels(list(parts), ax, (4.2, 1.4 + 0.3 * min(len(levels), 30)), sharex=True)
    for each, rows in zip(axes, parts.values(), strict=True):
        for i, time in enumerate(times):
            line = rows[rows["time"] == time] if series else rows
            y = np.arange(len(levels)) + (_dodge(i, len(times)) if "conf_low" in line else 0)
            _draw_dots(each, line["estimate"], y, line, i)
        ticks = range(0, len(levels), -(-len(levels) // 50))
        each.set_yticks(ticks, [plain(labelled(levels[i], name), 20, 2) for i in ticks])
        each.set(ylim=(len(levels) - 0.4, -0.6), xlabel=y_label, ylabel=plain(name, 20, 2))
        each.grid(axis="y", color="0.92")
    legend(axes, [f"{time:g}" for time in times if series], "time", own_figure=ax is None)
    return result(axes)


def comparison(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Per event, each method's C with its standard deviation over the folds. Each landmark has a panel."""
    events, methods = table["event"].unique(), table["method"].unique()
    parts = {f"From {at:g}": x for at, x in split(table, "landmark").items()} if "landmark" in table else {"": table}
    axes = panels(list(parts), ax, (max(3.2, len(events) * max(0.28 * len(methods), 1.2)), 3.4), sharey=True)
    for each, part in zip(axes, parts.values(), strict=True):
        for i, (_, rows) in enumerate(part.groupby("method", sort=False)):
            x, colour = np.arange(len(events)) + _dodge(i, len(methods)), style(i)["color"]
            each.errorbar(x, rows["estimate"], rows["std_dev"], fmt="o", markersize=5, capsize=2.5, color=colour)
        each.set_xticks(range(len(events)), [plain(event, 14) for event in events])
        each.set(xlim=(-0.5, len(events) - 0.5), ylabel="Harrell's C (mean ± SD over folds)")
        each.grid(axis="y", color="0.92")
    legend(axes, methods.tolist(), own_figure=ax is None)
    return result(axes)
