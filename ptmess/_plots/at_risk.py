"""Numbers at risk that stand under the ticks, wherever those are when the figure is drawn.

This module loads matplotlib, so it is imported only to draw.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import Locator, MaxNLocator

from ptmess._plots.canvas import plain

# In points: the room for a count of six digits, a line's height, the drop to the first line, and half a digit's width.
_PER_TICK, _PER_LINE, _FIRST_LINE, _HALF_DIGIT = 40, 12, 37, 2.7


def wrapped(name: str) -> str:
    """A group's name as it stands beside its counts."""
    return plain(name, 22)


class TimeLocator(Locator):
    """Round times from 0, as many as there is room to write counts under."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        width = 72 * axis.axes.bbox.width / axis.axes.figure.dpi
        locator = MaxNLocator(int(np.clip(width // _PER_TICK, 2, 10)), steps=[1, 2, 2.5, 5, 10])
        return _in_view(locator.tick_values(max(low, 0), high), low, high)


def _in_view(ticks: Any, low: float, high: float) -> list[float]:
    # A tick on the limit may miss it by rounding error.
    slack = 1e-10 * (high - low)
    return sorted({float(tick) for tick in ticks if max(low - slack, 0) <= tick <= high + slack})


class AtRisk(Artist):
    """Keeps a line of counts per group under `ax`.

    `at` gives the curves' table at chosen times, and `rows` has each group's name and colour. Matplotlib announces no
    change of ticks, so the counts are checked at each drawing.
    """

    # Drawn before the counts, so that it can withdraw those that are out of date.
    zorder = -1

    def __init__(self, ax: Any, at: Callable[..., Any], event: str, rows: dict[str, tuple[str, str]]) -> None:
        super().__init__()
        self._ax, self._at, self._event, self._rows = ax, at, event, rows
        self._is_named = list(rows) != ["all"]
        heights = [wrapped(name).count("\n") + 1 for name, _ in rows.values()]
        self._lines = dict(zip(rows, accumulate(heights, initial=int(self._is_named)), strict=False))
        self._ticks: list[float] = []
        self._counts: list[Any] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def write(self, most_at_risk: int) -> None:
        """The names of the lines, clear of a count on the edge of the axes, and the first counts."""
        margin: dict[str, Any] = {"ha": "right", "dx": -6 - _HALF_DIGIT * len(str(most_at_risk))}
        self._text("At risk", 0, 0, "axes fraction", fontweight="bold", **margin)
        for group, (name, colour) in self._rows.items():
            if self._is_named:
                self._text(wrapped(name), 0, self._lines[group], "axes fraction", color=colour, **margin)
        self._follow_ticks()

    def draw(self, renderer: Any) -> None:
        # The axes listed what to draw before these existed.
        for count in self._follow_ticks():
            count.draw(renderer)

    def _follow_ticks(self) -> list[Any]:
        """Rewrite the counts if the ticks have moved. Returns those that are new."""
        ticks = _in_view(self._ax.get_xticks(), *sorted(self._ax.get_xlim()))
        if ticks == self._ticks:
            return []
        for count in self._counts:
            count.set_visible(False)
            count.remove()
        self._ticks, self._counts = ticks, []
        if ticks:
            table = self._at(ticks).tidy()
            for row in table[table["event"] == self._event].itertuples():
                place = row.time, self._lines[row.group], ("data", "axes fraction")
                self._counts.append(self._text(str(row.n_risk), *place, ha="center", color=self._rows[row.group][1]))
        return self._counts

    def _text(self, text: str, x: float, line: int, of: Any, dx: float = 0, **look: Any) -> Any:
        offset = dx, -_FIRST_LINE - _PER_LINE * (line + self._ax.get_xlabel().count("\n"))
        written = self._ax.annotate(
            text, (x, 0), offset, of, "offset points", fontsize="small", va="top", annotation_clip=False, **look
        )
        # The names reserve the room. A count that is out of date may lie far outside the figure.
        written.set_in_layout(of == "axes fraction")
        return written
