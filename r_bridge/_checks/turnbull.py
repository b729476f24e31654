"""Turnbull's curve against survival::survfit, for an event that is seen only at visits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import Values, from_reference, group_numbers, own_outcomes

# R stops once a round of its slow iteration moves the curve by 5e-5, which can be hundreds of rounds from the end.
# Single steps are then off by several hundredths, so it is the mean distance that is checked.
_CURVE_TOLERANCE = 0.01
# Of the log-likelihood per row.
_LIKELIHOOD_TOLERANCE = 1e-8
# R's time grows with the cube of the rows.
_MOST_ROWS = 2_000


def differences(frame: ptmess.ModelFrame, *, by_group: bool) -> Iterator[tuple[str, str, float, float]]:
    """Rows of event, quantity, largest difference and tolerance."""
    for event in (name for name, outcome in frame.outcomes.items() if "left" in outcome):
        table = own_outcomes(frame, event).assign(group=group_numbers(frame) if by_group else 0).dropna()
        has_rival = any(event in ruled_out for ruled_out in frame.terminal.values())
        if has_rival or "entry" in table or table["group"].value_counts().max() > _MOST_ROWS:
            raise ptmess.PtmessError(
                f"R cannot check {event!r}. For an event seen only at visits, its survfit takes no entry and no "
                f"competing event, and is too slow past {_MOST_ROWS:,} rows a group."
            )
        table = table.assign(right=table["time"].where(table["status"] == 1), weight=table.get("weight", 1.0))
        gaps, shortfalls = zip(*(_compare(event, rows) for _, rows in table.groupby("group")), strict=True)
        yield event, "Turnbull curve, mean distance", max(gaps), _CURVE_TOLERANCE
        yield event, "log-likelihood below R's", max(0, *shortfalls), _LIKELIHOOD_TOLERANCE


def _compare(event: str, rows: pd.DataFrame) -> tuple[float, float]:
    theirs = {name: x for _, name, x in from_reference(event, "turnbull", rows[["left", "right", "weight"]])}
    curves = ptmess.survfit("Surv(left, right, type = 'interval2') ~ 1", rows, weights="weight")
    ours = curves.tidy()
    gap = float(np.mean(np.abs(curves.at(theirs["time"]).tidy()["estimate"].to_numpy() - theirs["survival"])))
    own = _log_likelihood(rows, ours["time"].to_numpy(), ours["estimate"].to_numpy())
    return gap, _log_likelihood(rows, theirs["time"], theirs["survival"]) - own


def _log_likelihood(rows: pd.DataFrame, times: Values, survival: Values) -> float:
    """The weighted mean, over the rows, of the log of the curve's fall in each one's interval."""
    left, right, steps = rows["left"].to_numpy(), rows["right"].to_numpy(), np.append(1, survival)
    before = np.where(left == right, np.searchsorted(times, left), np.searchsorted(times, left, side="right"))
    after = np.where(np.isnan(right), 0, steps[np.searchsorted(times, right, side="right")])
    return float(np.average(np.log(steps[before] - after), weights=rows["weight"]))
