"""The probabilities of the states, stacked so that they fill each panel."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError
from ptmess._plots.canvas import panels, plain, result, style

_MOST_PANELS = 24
_MOST_STEPS_DRAWN = 1000
_FIRST_STATE = "0.88"
_HATCHES = {"-": "", "--": "//", ":": "..", "-.": "xx"}
_STATES_PER_COLUMN = 16


def stacked(table: pd.DataFrame, *, panel: str = "group", ax: Any = None, steps: bool = True) -> Any:
    """A panel per value of the column `panel`. `table` also has state, time and estimate.

    The first state, usually event-free, is on top in grey, and the last at the bottom. Without `steps`, lines join the
    times.
    """
    states, parts = table["state"].unique().tolist(), dict(list(table.groupby(panel, sort=False, observed=True)))
    if len(parts) > _MOST_PANELS:
        raise PtmessError(f"This plot would have {len(parts):,} panels, one per {panel}; the limit is {_MOST_PANELS}.")
    titles = [x if panel == "group" else f"{panel} {x}" for x in parts]
    axes = panels([""] if titles == ["all"] else titles, ax, sharex=True)
    for each, rows in zip(axes, parts.values(), strict=True):
        wide = rows.drop_duplicates(["time", "state"]).pivot(index="time", columns="state", values="estimate")
        wide = wide.reindex(columns=states, fill_value=0).dropna()
        if len(wide) > _MOST_STEPS_DRAWN:
            wide = wide.iloc[np.linspace(0, len(wide) - 1, _MOST_STEPS_DRAWN).astype(int)]
        tops = wide.to_numpy()[:, ::-1].cumsum(axis=1)[:, ::-1]
        for i, (top, height) in enumerate(zip(tops.T, wide.to_numpy().T, strict=True)):
            each.fill_between(wide.index, top - height, top, step="post" if steps else None, **_look(i))
        each.set(xlabel="Time", ylabel="Probability of each state", ylim=(0, 1))
        each.margins(x=0)
    _legend(axes, states, own_figure=ax is None)
    return result(axes)


def _look(state: int) -> dict[str, Any]:
    line = style(state - 1) if state else {"color": _FIRST_STATE, "linestyle": "-"}
    return {"facecolor": line["color"], "hatch": _HATCHES[line["linestyle"]], "edgecolor": "white", "linewidth": 0}


def _legend(axes: list[Any], states: list[str], *, own_figure: bool) -> None:
    from matplotlib.patches import Patch

    owner, place = (axes[0].figure, "outside right center") if own_figure else (axes[0], "best")
    n_columns = -(-len(states) // _STATES_PER_COLUMN)
    handles = [Patch(**_look(i)) for i in range(len(states))]
    box = owner.legend(
        handles, ["-"] * len(states), loc=place, ncols=n_columns, frameon=not own_figure, fontsize="small"
    )
    # Set afterwards, because matplotlib drops labels that start with an underscore.
    for text, state in zip(box.get_texts(), states, strict=True):
        text.set_text(plain(state, 30))
    if own_figure:
        width = min(max(len(str(x)) for x in states), 30) * 0.07 + 0.4
        owner.set_figwidth(owner.get_figwidth() + n_columns * width)
