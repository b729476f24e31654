"""The table of mean numbers of recurrent events."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._inference.curves.mean_count import ending_rows, mean_count
from ptmess._inference.estimate import log_scale_columns, normal_quantile
from ptmess._inference.groups import Grouped, rows_by_group
from ptmess._plots import estimates as plots
from ptmess._report.journal import Layout
from ptmess._report.render import Table


def mean_count_table(events: dict[str, Grouped], times: Array, level: float, notes: Sequence[str]) -> Table:
    recurrent = {name: x for name, x in events.items() if x.outcomes.recurs}
    if not recurrent:
        raise PtmessError(
            "mean_count() needs an event that some subject has twice, as in survfit('Surv(start, stop, status) ~ 1', "
            "data, id='id'). For an event that happens once, the mean number is its incidence: use type='incidence'."
        )
    parts, notes = [], list(notes)
    for event, x in recurrent.items():
        found = {name: ending_rows(x.outcomes, y.outcomes) for name, y in events.items() if name not in recurrent}
        terminal = {name: rows for name, rows in found.items() if rows is not None}
        ends = np.any([np.zeros(len(x.group), bool), *terminal.values()], axis=0)
        notes.append(
            f"Subjects count as having no more of {event} after {' or '.join(terminal)}."
            if terminal
            else f"No event of the formula ends {event}, so its mean is that of subjects who stay alive."
        )
        for group, rows in rows_by_group(x.group, x.labels).items():
            if not x.outcomes.known[rows].any():
                continue
            outcomes = x.outcomes.take(rows)
            n_risk = outcomes.risk_sets.n_risk_at(times).astype(int)
            columns = log_scale_columns(*mean_count(outcomes, ends[rows], times), normal_quantile(level))
            parts.append(pd.DataFrame({"event": event, "group": group, "time": times, "n_risk": n_risk, **columns}))
    title = "Mean number of events"
    plot = partial(plots.lines, x="time", series="group", y_label=title)
    return Table(title, pd.concat(parts, ignore_index=True), notes, plot, layout=Layout(conf_level=level))
