"""Labels and tables for predictions."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.half_samples import Limits
from ptmess._plots.estimates import lines
from ptmess._plots.states import stacked
from ptmess._report.render import Table

LIMITS_NOTE = "The limits are pointwise 95% confidence limits, from refits on halves of the training data."
# What each type of prediction is called in titles and on axes.
QUANTITIES = {
    "risk": "risk score",
    "incidence": "incidence",
    "survival": "event-free survival",
    "rmst": "RMST",
    "state": "probability of each state",
    "state-time": "time in each state",
    "count": "number of events",
}


def output_labels(events: Sequence[str], times: Array | None, level: str = "event") -> pd.Index:
    if times is None:
        return pd.Index(events)
    # Levels in the order given keep the codes sorted, so that pandas looks columns up without a warning.
    time_codes, distinct = pd.factorize(times)
    codes = [np.repeat(np.arange(len(events)), len(times)), np.tile(time_codes, len(events))]
    return pd.MultiIndex([list(events), distinct], codes, names=[level, "time"], verify_integrity=False)


def curves_table(predicted: pd.DataFrame, kind: str, limits: Limits | None = None, final: Sequence[str] = ()) -> Table:
    """`final` names the states that go at the bottom of a stacked plot."""
    index = predicted.index.to_flat_index() if predicted.index.is_unique else pd.RangeIndex(len(predicted))
    table = predicted.columns[np.tile(np.arange(predicted.shape[1]), len(index))].to_frame(index=False)
    table.insert(0, "subject", index.repeat(predicted.shape[1]))
    title = f"Predicted {QUANTITIES[kind]}"
    plot = partial(lines, x=table.columns[2], series="subject", y_label=title, panel=table.columns[1])
    table = table.assign(estimate=predicted.to_numpy().ravel())
    if limits is not None:
        table = table.assign(conf_low=limits.conf_low.ravel(), conf_high=limits.conf_high.ravel())
    elif kind == "state" and "time" in table:
        # Stacked areas have no room for bands.
        plot = partial(stacked, final=final, panel="subject", steps=False)
    return Table(title, table, [LIMITS_NOTE] if limits else [], plot=plot)
