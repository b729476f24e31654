"""The probabilities of the states, stacked so that they fill each panel."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from ptmess._errors import PtmessError
from ptmess._plots.canvas import legend, panels, result, split, style
from ptmess._plots.time_axis import TimeAxis, read_labels, thinned

_MOST_PANELS = 24
_FIRST_STATE = "0.88"
# Grey and the palette's colours. Further states are hatched.
_N_PLAIN = 8
_HATCHES = {"-": "", "--": "//", ":": "..", "-.": "xx"}


def stacked(
    table: pd.DataFrame,
    *,
    final: Collection[str],
    panel: str = "group",
    ax: Any = None,
    steps: bool = True,
    axis: TimeAxis | None = None,
    labels: Any = None,
) -> Any:
    """A panel per value of the column `panel`. `table` also has state, time and estimate.

    The first state, usually event-free, is on top in grey, and the `final` ones are at the bottom. Those that are empty
    in every panel are left out. Without `steps`, lines join the times.
    """
    from matplotlib.patches import Patch

    states, parts = table["state"].unique().tolist(), split(table, panel)
    if len(parts) > _MOST_PANELS:
        raise PtmessError(f"This plot would have {len(parts):,} panels, one per {panel}; the limit is {_MOST_PANELS}.")
    axis, renamed = axis or TimeAxis(), read_labels(labels, states, list(map(str, parts)))
    known = table["time"][table["estimate"].notna()] if table["estimate"].notna().any() else table["time"]
    start, end = axis.span(known.min(), known.max())
    titles = [renamed.get(str(x), x if panel == "group" else f"{panel} {x}") for x in parts]
    axes = panels([""] if titles == ["all"] else titles, ax, sharex=True)
    looks = _looks(states, final, set(table["state"][table["estimate"] > 0]))
    for each, rows in zip(axes, parts.values(), strict=True):
        wide = rows.drop_duplicates(["time", "state"]).pivot(index="time", columns="state", values="estimate")
        wide = wide.reindex(columns=states, fill_value=0).dropna()[list(looks)]
        wide = wide.loc[thinned(wide.index.to_frame(), end).index]
        tops = wide.to_numpy()[:, ::-1].cumsum(axis=1)[:, ::-1]
        for look, top, height in zip(looks.values(), tops.T, wide.to_numpy().T, strict=True):
            each.fill_between(wide.index, top - height, top, step="post" if steps else None, **look)
        axis.apply(each, (start, end if end > start else start + 1), "Probability of each state")
        each.set_ylim(0, 1)
    patches = [Patch(**look) for look in looks.values()]
    legend(axes, [renamed.get(state, state) for state in looks], own_figure=ax is None, handles=patches)
    return result(axes)


def _looks(states: list[str], final: Collection[str], occupied: Collection[str]) -> dict[str, dict[str, Any]]:
    """The states to draw, from the top down. If no probability is known, that is all of them."""
    ordered = sorted(states, key=lambda state: state in final)
    shown = [state for state in ordered if state in occupied] or ordered
    # While there are colours for all, a state keeps its own from one history's plot to the next.
    coloured = ordered if len(ordered) <= _N_PLAIN else list(dict.fromkeys([ordered[0], *shown]))
    return {state: _look(coloured.index(state)) for state in shown}


def _look(state: int) -> dict[str, Any]:
    line = style(state - 1) if state else {"color": _FIRST_STATE, "linestyle": "-"}
    return {"facecolor": line["color"], "hatch": _HATCHES[line["linestyle"]], "edgecolor": "white", "linewidth": 0}
