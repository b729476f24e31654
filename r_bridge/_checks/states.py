"""ptmess.survfit(type="state") against the multi-state survival::survfit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import Case, Quantity, from_reference, stays

# These quantities belong to no single event.
ALL_EVENTS = "(states)"


def _landmarks(frame: ptmess.ModelFrame) -> dict[str, float | None]:
    """None, and one so early that most subjects are still at risk."""
    first = pd.concat([x["time"] for x in frame.outcomes.values()], axis=1).min(axis=1)
    return {"": None, "landmark ": float(first.median()) / 2}


def _has_states(frame: ptmess.ModelFrame) -> bool:
    """One event has only its Kaplan-Meier curve, and more than six may pass the limit on states."""
    return 1 < len(frame.outcomes) <= 6


def in_ptmess(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    for prefix, landmark in _landmarks(frame).items() if _has_states(frame) else ():
        curves = ptmess.survfit(**case.inputs, type="state", terminal=case.terminal, landmark=landmark)
        groups = dict(list(curves.tidy().groupby("group", sort=False)))
        means = []
        for group, rows in groups.items():
            table = curves.rmst(rows["time"].max()).tidy()
            means.append(table[table["group"] == group])
        for name, table in (("probability", pd.concat(groups.values())), ("mean time", pd.concat(means))):
            yield ALL_EVENTS, prefix + name, table["estimate"].to_numpy()
            yield ALL_EVENTS, f"{prefix}{name} std_error", table["std_error"].to_numpy()


def in_r(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    if not _has_states(frame):
        return
    derived = stays(frame)
    for prefix, landmark in _landmarks(frame).items():
        settings = pd.DataFrame({"landmark": [np.nan if landmark is None else landmark]})
        for event, name, values in from_reference(ALL_EVENTS, "state_curves", derived, settings):
            yield event, prefix + name, values
