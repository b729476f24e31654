"""The table of each group's curve against the first."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.curves.curves import Curve, area, step_widths
from ptmess._inference.curves.interval_curves import IntervalCurve
from ptmess._inference.estimate import Estimate, estimate_columns, log_scale_columns, normal_quantile, p_value
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._plots.estimates import dots
from ptmess._report.journal import Layout
from ptmess._report.render import Table


def table_of_contrasts(
    title: str,
    events: dict[str, Grouped],
    curves: dict[tuple[str, str], Curve | IntervalCurve],
    times: Array,
    notes: Sequence[str],
    *,
    is_area: bool,
    level: float,
) -> Table:
    rows, remarks = [], []
    for event, grouped in events.items():
        members = rows_by_group(grouped.group, grouped.labels)
        for time in times:
            estimates = dict.fromkeys(grouped.labels, Estimate(np.nan, np.full(1, np.nan)))
            for label in grouped.labels:
                if (curve := curves.get((event, label))) is None:
                    remarks.append(f"{label} has no outcomes for {event}.")
                elif time > curve.known_until:
                    remarks.append(f"Follow-up for {event} in {label} ends at {curve.known_until:g}: NA after that.")
                else:
                    estimates[label] = _estimate(curve, time, grouped, members[label], is_area=is_area)
            rows += [{"event": event, **row} for row in against_first(estimates, time, level)]
    if any(x.stratum is not None for x in events.values()):
        remarks.append("Like the curves, these contrasts pool the strata.")
    return Table(
        title,
        pd.DataFrame(rows),
        [*dict.fromkeys(remarks), *notes],
        plot_differences,
        layout=Layout(conf_level=level),
        scale="contrast",
    )


def _estimate(curve: Curve | IntervalCurve, time: float, grouped: Grouped, rows: Array, *, is_area: bool) -> Estimate:
    """The value or the area of the curve of these `rows`, with influences on units that all groups share."""
    sets, cluster = curve.outcomes.risk_sets, grouped.outcomes.cluster
    is_own = np.arange(len(grouped.labels)) == grouped.group[rows[0]]
    if isinstance(curve, IntervalCurve):
        estimate = curve.area(time) if is_area else curve.value(time)
        shared, own = np.split(estimate.influence, [curve.n_shared])
        return Estimate(estimate.estimate, np.append(shared, np.linalg.norm(own) * is_own))
    at = sets.position(time)
    value, std_error = area(curve, time) if is_area else (curve.estimate[at], curve.std_error[at])
    if cluster is None:
        # The groups are independent, so each can stand as one unit.
        return Estimate(float(value), std_error * is_own)
    widths = step_widths(sets.times, time) if is_area else 1.0 * (np.arange(len(sets.times)) == at)
    # A curve that is certain has influences of mere rounding.
    influence = curve.influence(widths) * (std_error > 0)
    return Estimate(float(value), np.bincount(cluster[rows], influence, cluster.max() + 1))


def against_first(estimates: dict[str, Estimate], time: float, level: float) -> Iterator[dict[str, Any]]:
    """Each later group's difference and ratio, with Wald's limits and test; for the ratio, on the log scale."""
    (first, reference), *others = estimates.items()
    critical = normal_quantile(level)
    for label, estimate in others:
        names = {"group": label, "reference": first, "time": time}
        difference, ratio = estimate - reference, estimate / reference
        # Without a variance, as before any event, there are no limits: a width of 0 would claim certainty.
        error = difference.std_error or np.nan
        columns = estimate_columns(difference.estimate, error, critical)
        yield {**names, "contrast": "difference", **columns, "p_value": p_value(difference.estimate, error)}
        error = (ratio.std_error or np.nan) if ratio.estimate > 0 else np.nan
        test = p_value(np.log(ratio.estimate), error / ratio.estimate) if error > 0 else np.nan
        yield {**names, "contrast": "ratio", **log_scale_columns(ratio.estimate, error, critical), "p_value": test}


def plot_differences(table: pd.DataFrame, ax: Any) -> Any:
    """The differences; ratios would need an axis of their own."""
    shown = table[table["contrast"] == "difference"]
    names = shown["group"] + shown["time"].map(" at {:g}".format)
    shown = shown[["event", "estimate", "conf_low", "conf_high"]].assign(group=names)
    return dots(shown, x_label=f"Difference from {table['reference'].iloc[0]}", reference=0, ax=ax)
