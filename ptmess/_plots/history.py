"""How events follow each other: a diagram of the transitions, and a forest plot of hazard ratios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ptmess._plots import regression
from ptmess._plots.canvas import panels, plain, result, style

# In inches, for text of 9 points: a line's height, a letter's width, and the space between boxes.
_LINE, _LETTER, _SPACE = 0.17, 0.078, 0.16
_FONT_SIZE = 9
# Five events that rule nothing out have 80 single transitions. More arrows cannot be told apart.
_MOST_ARROWS = 80


def forest(table: pd.DataFrame, *, texts: Sequence[str], ax: Any = None) -> Any:
    """A row per pair of events, on a log scale, with its text on the right."""
    lines = table.assign(
        event="",
        label=[f"{x.event} after {x.after}" for x in table.itertuples()],
        hazard_ratio=table["estimate"],
        is_reference=False,
        text=texts,
    )
    return regression.forest(lines, x_label="Hazard ratio, with 95% limits", ax=ax)


@dataclass(eq=False)
class _Node:
    """A state's box or, without text, the lane in which an arrow passes a column. `y` is its middle."""

    text: str = ""
    sources: list["_Node"] = field(default_factory=list)
    targets: list["_Node"] = field(default_factory=list)
    left: float = 0
    right: float = 0
    y: float = 0

    @property
    def height(self) -> float:
        """Each arrow that leaves has a line of its own, so that no two counts overlap."""
        return _LINE * (max(self.text.count("\n") + 1, len(self.targets)) + 1) if self.text else 0

    def port(self, other: "_Node", side: list["_Node"]) -> float:
        """Where the arrow to or from `other` meets this node. The order is theirs, so arrows do not cross here."""
        place = sorted(side, key=lambda node: node.y).index(other)
        return self.y + (place - (len(side) - 1) / 2) * min(_LINE, self.height / len(side))


def diagram(table: pd.DataFrame, *, happened: Mapping[str, Sequence[str]], ax: Any = None) -> Any:
    """A box per state, in columns by the number of events that have `happened`, and an arrow per transition."""
    shown = table.nlargest(_MOST_ARROWS, "n_event").sort_index()
    states = [state for state in happened if state in {*shown["from"], *shown["to"]}]
    boxes = {state: _Node("\n+ ".join(plain(x, 20) for x in happened[state]) or state) for state in states}
    depths = sorted({len(happened[state]) for state in states})
    column_of = {state: depths.index(len(happened[state])) for state in states}
    columns = [[boxes[state] for state in states if column_of[state] == c] for c in range(len(depths))]
    routes = []
    for origin, target in zip(shown["from"], shown["to"], strict=True):
        route = [boxes[origin]]
        for column in columns[column_of[origin] + 1 : column_of[target]]:
            column.append(lane := _Node())
            route.append(lane)
        route.append(boxes[target])
        for before, after in pairwise(route):
            before.targets.append(after)
            after.sources.append(before)
        routes.append(route)

    width, height = _arrange(columns)
    title = "" if len(shown) == len(table) else f"The {len(shown)} commonest of {len(table)} transitions"
    (each,) = axes = panels([title] if routes else [], ax, (width - 0.6, height + 0.2 + 0.3 * bool(title)))
    each.set(xlim=(-0.05, width + 0.05), ylim=(height / 2, -height / 2))
    each.set_axis_off()
    for box in boxes.values():
        _draw_box(each, box)
    events = list(dict.fromkeys(event for names in happened.values() for event in names))
    for route, (origin, target, n_event) in zip(routes, shown.itertuples(index=False), strict=True):
        added = [event for event in happened[target] if event not in happened[origin]]
        colour = style(events.index(added[0]))["color"] if len(added) == 1 else "0.45"
        _draw_arrow(each, route, f"{n_event:,}", colour, 0.6 + 2.2 * np.sqrt(n_event / shown["n_event"].max()))
    return result(axes)


def _arrange(columns: list[list[_Node]]) -> tuple[float, float]:
    """Place each node level with those that lead to it, as far as there is room. Returns the width and height."""
    height = max((sum(node.height + _SPACE for node in column) for column in columns), default=0) + 2 * _SPACE
    # Steep arrows need more room between the columns.
    gap, right = 1.1 + 0.09 * height, 0.0
    for c, column in enumerate(columns):
        column.sort(key=lambda node: sum(x.y for x in node.sources) / max(len(node.sources), 1))
        left = right + gap * (c > 0)
        right = left + 0.3 + _LETTER * max(len(line) for node in column for line in node.text.split("\n"))
        space, top = (height - sum(node.height for node in column)) / len(column), -height / 2
        for node in column:
            node.left, node.right, node.y = left, right, top + (space + node.height) / 2
            top += space + node.height
    return right, height


def _draw_box(ax: Any, box: _Node) -> None:
    from matplotlib.patches import FancyBboxPatch

    corner, width = (box.left, box.y - box.height / 2), box.right - box.left
    rounded = "round,pad=0,rounding_size=0.05"
    ax.add_patch(FancyBboxPatch(corner, width, box.height, boxstyle=rounded, facecolor="0.96", edgecolor="0.35"))
    ax.text(box.left + width / 2, box.y, box.text, ha="center", va="center", fontsize=_FONT_SIZE)


def _draw_arrow(ax: Any, route: list[_Node], count: str, colour: str, thickness: float) -> None:
    """The count stands where the arrow leaves its box."""
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    start = route[0].right + 0.06, route[0].port(route[1], route[0].targets)
    ax.text(*start, count, va="center", fontsize=_FONT_SIZE, color=colour, fontweight="bold")
    points, codes = [(start[0] + 1.15 * _LETTER * len(count) + 0.04, start[1])], [Path.MOVETO]
    for before, node in pairwise(route):
        # The arrow is level for the last stretch, so that its head points into the box.
        (x, y), end, level = points[-1], node.left - 0.12, node.port(before, node.sources)
        bend = (end - x) / 3
        points += [(x + bend, y), (end - bend, level), (end, level), (node.left if node.text else node.right, level)]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    line: dict[str, Any] = {"color": colour, "linewidth": thickness, "alpha": 0.85}
    ax.add_patch(FancyArrowPatch(path=Path(points, codes), arrowstyle="-|>", mutation_scale=9, **line))
