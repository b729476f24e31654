"""Risks under each level of a treatment, adjusted for the covariates."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ptmess._errors import listing
from ptmess._inference.estimate import Estimate, normal_quantile
from ptmess._plots.estimates import dependence
from ptmess._report.journal import Layout
from ptmess._report.observed.contrasts import against_first, plot_differences
from ptmess._report.render import Table

_ASSUMED = "These are effects only if the covariates hold every confounder, and nothing that the treatment changed."


class Standardized(Table):
    """The incidence of each event if everyone had each level of a treatment. Made by :meth:`Fit.standardize`."""

    def __init__(
        self,
        name: str,
        adjusted_for: Sequence[str],
        estimates: dict[tuple[str, str, float], Estimate],
        conf_level: float,
        notes: Sequence[str],
    ) -> None:
        self._name, self._estimates, critical = name, estimates, normal_quantile(conf_level)
        keys = pd.DataFrame(list(estimates), columns=["event", "group", "time"])
        table = keys.join(pd.DataFrame(x.columns(critical, (0, 1)) for x in estimates.values()))
        table = table.iloc[np.argsort(pd.factorize(table["event"])[0], kind="stable")].reset_index(drop=True)
        remarks = [f"Doubly robust, and adjusted for {listing(adjusted_for, 20) or 'nothing'}.", _ASSUMED, *notes]
        if table["estimate"].isna().any():
            remarks.append("A risk is NA after its group's follow-up ends.")
        title = f"Cumulative incidence if everyone had each level of {name}"
        super().__init__(
            title, table, remarks, partial(_plot, name=name), layout=Layout("Risk", conf_level), scale="incidence"
        )

    def contrast(self) -> Table:
        """Each level against the first, as a difference and as a ratio, with the columns of :meth:`Curves.contrast`."""
        rows, level = [], self._layout.conf_level
        for (event, time), part in self._frame.groupby(["event", "time"], sort=False):
            own = {group: self._estimates[event, group, time] for group in part["group"]}
            rows += [{"event": event, **row} for row in against_first(own, time, level)]
        title = f"Adjusted cumulative incidence: each level of {self._name} against the first"
        return Table(
            title, pd.DataFrame(rows), self._notes, plot_differences, layout=Layout(conf_level=level), scale="contrast"
        )


def _plot(table: pd.DataFrame, *, name: str, ax: object = None) -> object:
    shown = table.rename(columns={"group": "value"})
    return dependence(shown, name=name, y_label="Adjusted cumulative incidence", is_level=True, ax=ax)
