"""Panels, colours and text that all plots share."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from ptmess._errors import PtmessError

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.")
GREY = "0.6"
_PANELS_PER_ROW = 3
_MOST_IN_LEGEND = 14


def style(series: int) -> dict[str, str]:
    """Dashes take over when the colours run out."""
    return {"color": _COLOURS[series % len(_COLOURS)], "linestyle": _DASHES[series // len(_COLOURS) % len(_DASHES)]}


def plain(text: object, width: int = 34, lines: int = 3) -> str:
    """Users' text, wrapped, and safe from being typeset as mathematics."""
    return textwrap.fill(str(text), width, max_lines=lines, placeholder="...").replace("$", r"\$")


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
        each.set_title(plain(title), fontsize="medium", fontweight="bold")
        each.spines[["top", "right"]].set_visible(False)
    return axes


def legend(axes: list[Any], labels: Sequence[object], title: str | None = None, *, own_figure: bool) -> None:
    """One legend for all panels, whose series have the styles of their positions in `labels`."""
    from matplotlib.lines import Line2D

    if not 1 < len(labels) <= _MOST_IN_LEGEND:
        return
    handles = [Line2D([], [], **style(i)) for i in range(len(labels))]  # type: ignore[arg-type]
    owner, place = (axes[0].figure, "outside right center") if own_figure else (axes[0], "best")
    box = owner.legend(
        handles,
        ["-"] * len(labels),
        title=title and plain(title, 20),
        title_fontsize="small",
        loc=place,
        frameon=False,
        fontsize="small",
    )
    # Set afterwards, because matplotlib drops labels that start with an underscore.
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(plain(label, 22))
    if own_figure:
        owner.set_figwidth(owner.get_figwidth() + min(max(len(str(x)) for x in labels), 22) * 0.07 + 0.4)


def result(axes: list[Any]) -> Any:
    """One Axes, or an array of them."""
    return axes[0] if len(axes) == 1 else np.array(axes)
