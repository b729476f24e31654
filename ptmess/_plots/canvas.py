"""Panels, colours, marks and text that all plots share."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# The R package sets these around a plot: to the user's colours, and to what labels a name, or a variable's level.
COLOURS: ContextVar[Sequence[str]] = ContextVar("colours", default=_COLOURS)
LABELS: ContextVar[Callable[[str, str | None], str]] = ContextVar("labels", default=lambda text, _: text)
_DASHES = ("-", "--", ":", "-.")
GREY = "0.6"
_PANELS_PER_ROW = 3
METRIC_NAMES = {
    "count_mse": "Squared error",
    "count_r2": "Share removed",
    "count_oe": "Count O/E",
    "concordance": "Harrell's C",
    "auc": "AUC",
    "brier": "Brier score",
    "ipa": "IPA",
    "oe": "O/E",
    "log_score": "Log score",
    "intercept": "Intercept",
    "slope": "Slope",
    "ici": "ICI",
}
# Names that an event gets from its column, and that say nothing of it.
UNNAMED = ("status", "event")
_LEGEND_ROWS = 14
# More dots on a line would run together.
FEW_POINTS = 12


def style(series: int) -> dict[str, str]:
    """Dashes take over when the colours run out."""
    colours = COLOURS.get()
    return {"color": colours[series % len(colours)], "linestyle": _DASHES[series // len(colours) % len(_DASHES)]}


def labelled(text: object, variable: str | None = None) -> str:
    """A name as it is to be shown or, with its `variable`, a level."""
    return LABELS.get()(str(text), variable)


def plain(text: object, width: int = 34, lines: int = 3) -> str:
    """Users' text, wrapped, and safe from being typeset as mathematics."""
    return textwrap.fill(labelled(text), width, max_lines=lines, placeholder="...").replace("$", r"\$")


def panels(titles: Sequence[object], ax: Any, size: tuple[float, float] = (3.9, 3.2), **shared: bool) -> list[Any]:
    """One set of axes per title: the user's, or those of a new figure."""
    if not len(titles):
        raise PtmessError("There is nothing to plot: the table has no rows.")
    if ax is None:
        import matplotlib.pyplot as plt

        n_rows = -(-len(titles) // _PANELS_PER_ROW)
        n_columns = -(-len(titles) // n_rows)
        figure = plt.figure(figsize=(size[0] * n_columns + 0.8, size[1] * n_rows))
        figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
        axes: list[Any] = []
        for i in range(len(titles)):
            links = {name: axes[0] for name, wanted in shared.items() if wanted and axes}
            axes.append(figure.add_subplot(n_rows, n_columns, i + 1, **links))
    else:
        axes = list(np.ravel(ax))
        if len(axes) != len(titles):
            raise PtmessError(f"This plot has {len(titles)} panels, so ax must hold that many axes, not {len(axes)}.")
    for each, title in zip(axes, titles, strict=True):
        each.set_title(
            "" if len(titles) == 1 and title in UNNAMED else plain(title), fontsize="medium", fontweight="bold"
        )
        each.spines[["top", "right"]].set_visible(False)
    return axes


def split(table: pd.DataFrame, by: str | list[str]) -> dict[Any, pd.DataFrame]:
    """The rows of each panel or series, in order of appearance."""
    return dict(list(table.groupby(by, sort=False, observed=True)))


def draw_line(ax: Any, x: Any, rows: pd.DataFrame, series: int, most_dots: int = FEW_POINTS, **look: Any) -> None:
    """The column `estimate`, with its limits if it has any: a few points as dots with bars, and more with a band."""
    colour, are_few = style(series)["color"], len(rows) <= most_dots
    ax.plot(x, rows["estimate"], marker="o" if are_few else None, markersize=4, **style(series), **look)
    if "conf_low" in rows and are_few:
        ax.vlines(x, rows["conf_low"], rows["conf_high"], alpha=0.6, color=colour)
    elif "conf_low" in rows:
        ax.fill_between(x, rows["conf_low"], rows["conf_high"], alpha=0.15, color=colour, linewidth=0)


def name_rows(ax: Any, names: Sequence[str], **look: Any) -> None:
    """Rows at y = 0, 1, ..., from the top down."""
    ax.set_yticks(range(len(names)), names, **look)
    ax.set_ylim(len(names) - 0.4, -0.6)


def legend(
    axes: list[Any], labels: Sequence[object], title: str | None = None, *, own_figure: bool, handles: Any = None
) -> None:
    """One legend for all panels. Without `handles`, it is of lines in the styles of their positions in `labels`."""
    from matplotlib.lines import Line2D

    if handles is None and not 1 < len(labels) <= _LEGEND_ROWS:
        return
    owner, place = (axes[0].figure, "outside right center") if own_figure else (axes[0], "best")
    n_columns, texts = -(-len(labels) // _LEGEND_ROWS), [plain(label, 30) for label in labels]
    box = owner.legend(
        handles or [Line2D([], [], **style(i)) for i in range(len(labels))],  # type: ignore[arg-type]
        ["-"] * len(labels),
        title=title and plain(title, 20),
        title_fontsize="small",
        loc=place,
        ncols=n_columns,
        frameon=not own_figure,
        fontsize="small",
    )
    # Set afterwards, because matplotlib drops labels that start with an underscore.
    for entry, text in zip(box.get_texts(), texts, strict=True):
        entry.set_text(text)
    if own_figure:
        owner.set_figwidth(owner.get_figwidth() + n_columns * (text_width(texts) + 0.4))


def text_width(texts: Iterable[str]) -> float:
    """About that of the longest line, in inches."""
    return 0.07 * max((len(line) for text in texts for line in text.split("\n")), default=0)


def result(axes: list[Any]) -> Any:
    """One Axes, or an array of them."""
    return axes[0] if len(axes) == 1 else np.array(axes)
