"""The table of each group's curve against the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array, take
from ptmess._inference.curves import contrasts
from ptmess._inference.curves.curves import Curve
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._plots.estimates import dots
from ptmess._report.journal import Layout
from ptmess._report.render import Table

_CONTRASTS = {"difference": contrasts.difference, "ratio": contrasts.ratio}


def table_of_contrasts(
    title: str,
    events: dict[str, Grouped],
    curves: dict[tuple[str, str], Curve],
    times: Array,
    notes: Sequence[str],
    *,
    is_area: bool,
    of_incidence: bool,
    level: float,
) -> Table:
    rows, remarks = [], []
    for event, grouped in events.items():
        cluster, members = grouped.outcomes.cluster, rows_by_group(grouped.group, grouped.labels)
        n_clusters = 0 if cluster is None else int(cluster.max()) + 1
        for time in times:
            measured = dict.fromkeys(grouped.labels, contrasts.Measured(np.nan, np.nan))
            for label, own in members.items():
                if (curve := curves.get((event, label))) is None:
                    remarks.append(f"{label} has no outcomes for {event}.")
                    continue
                if time > curve.known_until:
                    remarks.append(f"Follow-up for {event} in {label} ends at {curve.known_until:g}: NA after that.")
                measured[label] = contrasts.measure(
                    curve, time, take(cluster, own), n_clusters, is_area=is_area, of_incidence=of_incidence
                )
            first, *others = grouped.labels
            for label in others:
                for name, contrast in _CONTRASTS.items():
                    names = {"event": event, "group": label, "reference": first, "time": time, "contrast": name}
                    rows.append(names | contrast(measured[label], measured[first], level))
    if any(x.stratum is not None for x in events.values()):
        remarks.append("Like the curves, these contrasts pool the strata.")
    return Table(title, pd.DataFrame(rows), [*dict.fromkeys(remarks), *notes], _plot, layout=Layout(conf_level=level))


def _plot(table: pd.DataFrame, ax: Any) -> Any:
    """The differences; ratios would need an axis of their own."""
    shown = table[table["contrast"] == "difference"]
    names = shown["group"] + shown["time"].map(" at {:g}".format)
    shown = shown[["event", "estimate", "conf_low", "conf_high"]].assign(group=names)
    return dots(shown, x_label=f"Difference from {table['reference'].iloc[0]}", reference=0, ax=ax)
