"""Estimates with intervals: as dots, as lines, and against predictions."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots.canvas import GREY, legend, panels, plain, result, style

_METRICS = {"auc": "AUC", "brier": "Brier score", "ipa": "IPA"}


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
    label = next((name for name in ("term", "value", "group") if name in table and table[name].nunique() > 1), "event")
    label = "term" if "term" in table and "value" not in table else label
    parts = (
        {"": table}
        if label == "event"
        else {event: rows.head(most) for event, rows in table.groupby("event", sort=False)}
    )
    names = {event: [plain(name, 26, 2) for name in rows[label]] for event, rows in parts.items()}
    lines = [line for each in names.values() for name in each for line in [name.split("\n")]]
    height = 1.2 + 0.15 * (1 + max(map(len, lines))) * max(map(len, names.values()))
    axes = panels(list(parts), ax, (3.1 + 0.07 * max(len(line[0]) for line in lines if line), height), sharex=True)
    for each, (event, rows) in zip(axes, parts.items(), strict=True):
        y = np.arange(len(rows))
        if reference is not None:
            each.axvline(reference, color=GREY, linewidth=0.8)
        if "conf_low" in rows:
            # A limit that is never reached, as a median's can be, leaves its side open.
            each.hlines(y, rows["conf_low"].fillna(rows[x]), rows["conf_high"].fillna(rows[x]), **style(0))
        each.plot(rows[x], y, "o", markersize=4.5, color=style(0)["color"])
        each.set_yticks(y, names[event])
        each.set(ylim=(len(rows) - 0.4, -0.6), xlabel=plain(x_label, 40))
    return result(axes)


def lines(
    table: pd.DataFrame,
    *,
    x: str,
    y_label: str,
    x_label: str = "Time",
    panel: str = "event",
    series: str | None = None,
    steps: bool = False,
    ax: Any = None,
) -> Any:
    """A panel per event, and in it a line per series, with a band if the table has intervals."""
    labels = table[series].unique().tolist() if series else [None]
    parts = dict(list(table.groupby(panel, sort=False)))
    axes = panels(list(parts), ax, sharey=panel == "event")
    for each, rows in zip(axes, parts.values(), strict=True):
        for i, label in enumerate(labels):
            line = (rows[rows[series] == label] if series else rows).sort_values(x)
            marker = "o" if len(line) <= 12 and not steps else None
            each.plot(
                line[x],
                line["estimate"],
                marker=marker,
                markersize=4,
                drawstyle="steps-post" if steps else "default",
                **style(i),
            )
            if "conf_low" in line and marker:
                each.vlines(line[x], line["conf_low"], line["conf_high"], alpha=0.6, color=style(i)["color"])
            elif "conf_low" in line:
                each.fill_between(
                    line[x], line["conf_low"], line["conf_high"], alpha=0.15, color=style(i)["color"], linewidth=0
                )
        each.set(xlabel=plain(x_label, 40), ylabel=y_label)
        if line[x].dtype.kind == "M":
            each.tick_params(axis="x", labelrotation=45)
    shown = [f"{label:g}" if isinstance(label, float) else label for label in labels]
    legend(axes, shown, series if series in ("time", "subject") else None, own_figure=ax is None)
    return result(axes)


def metrics(table: pd.DataFrame, *, ax: Any = None) -> Any:
    named = table.assign(metric=table["metric"].map(_METRICS))
    return lines(named, x="time", y_label="", panel="metric", series="event", ax=ax)


def dependence(table: pd.DataFrame, *, name: str, y_label: str, is_level: bool, ax: Any = None) -> Any:
    series, panel = "time" if "time" in table else None, "state" if "state" in table else "event"
    if not is_level:
        return lines(table, x="value", x_label=name, y_label=y_label, panel=panel, series=series, ax=ax)
    times = table["time"].unique().tolist() if series else [None]
    parts, levels = dict(list(table.groupby(panel, sort=False))), table["value"].unique()
    axes = panels(list(parts), ax, (4.2, 1.4 + 0.3 * min(len(levels), 30)), sharex=True)
    for each, rows in zip(axes, parts.values(), strict=True):
        for i, time in enumerate(times):
            line, y = rows[rows["time"] == time] if series else rows, np.arange(len(levels), dtype=float)
            if "conf_low" in line:
                # Set apart, so that the intervals of several times do not hide each other.
                y += 0.5 * ((i + 0.5) / len(times) - 0.5)
                each.hlines(y, line["conf_low"], line["conf_high"], alpha=0.6, color=style(i)["color"])
            each.plot(line["estimate"], y, "o", color=style(i)["color"])
        labelled = range(0, len(levels), -(-len(levels) // 50))
        each.set_yticks(labelled, [plain(levels[i], 20, 2) for i in labelled])
        each.set(ylim=(len(levels) - 0.4, -0.6), xlabel=y_label, ylabel=plain(name, 20, 2))
        each.grid(axis="y", color="0.92")
    legend(axes, [f"{time:g}" for time in times if series], "time", own_figure=ax is None)
    return result(axes)


def calibration(table: pd.DataFrame, *, ax: Any = None) -> Any:
    times, parts = table["time"].unique(), dict(list(table.groupby("event", sort=False)))
    axes = panels([f"{event} by time {times[0]:g}" if len(times) == 1 else event for event in parts], ax, (3.5, 3.6))
    for each, rows in zip(axes, parts.values(), strict=True):
        top = min(1.05 * np.nanmax(rows[["predicted", "conf_high"]].to_numpy(), initial=0.01), 1.02)
        each.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for i, time in enumerate(times):
            line = rows[rows["time"] == time]
            each.vlines(line["predicted"], line["conf_low"], line["conf_high"], alpha=0.5, color=style(i)["color"])
            each.plot(line["predicted"], line["observed"], marker="o", markersize=4, linewidth=1, **style(i))
        each.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted incidence", ylabel="Observed incidence")
        each.set_box_aspect(1)
    legend(axes, [f"{time:g}" for time in times], "time", own_figure=ax is None)
    return result(axes)


def comparison(table: pd.DataFrame, *, ax: Any = None) -> Any:
    """Per event, each method's C with its standard deviation over the folds."""
    events, methods = table["event"].unique(), table["method"].unique()
    (each,) = axes = panels([""], ax, (max(3.2, len(events) * max(0.28 * len(methods), 1.2)), 3.4))
    for i, (_, rows) in enumerate(table.groupby("method", sort=False)):
        x = np.arange(len(events)) + 0.7 * ((i + 0.5) / len(methods) - 0.5)
        each.errorbar(x, rows["estimate"], rows["std_dev"], fmt="o", markersize=5, capsize=2.5, color=style(i)["color"])
    each.set_xticks(range(len(events)), [plain(event, 14) for event in events])
    each.set(xlim=(-0.5, len(events) - 0.5), ylabel="Harrell's C (mean ± SD over folds)")
    each.grid(axis="y", color="0.92")
    legend(axes, methods.tolist(), own_figure=ax is None)
    return result(axes)
