"""Observed curves of which some are mean numbers of a recurrent event."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._data.arguments import read_times
from ptmess._errors import PtmessError, listing
from ptmess._inference.groups import Grouped
from ptmess._plots import estimates as plots
from ptmess._report.journal import Layout
from ptmess._report.observed.curves import Curves
from ptmess._report.observed.mean_count import MEAN_COUNT, MeanCount
from ptmess._report.render import Block, Table


class CountCurves(Curves):
    """The mean count of each `recurrent` event. The `others` have Kaplan-Meier curves, and alone have medians."""

    def __init__(
        self,
        events: dict[str, Grouped],
        recurrent: list[str],
        others: Curves | None,
        notes: Sequence[str],
        conf_level: float,
    ) -> None:
        labels = (others._axis_labels if others else {}) | dict.fromkeys(recurrent, MEAN_COUNT)
        super().__init__(events, False, notes, conf_level=conf_level, title=MEAN_COUNT, axis_labels=labels)
        self._recurrent, self._others = recurrent, others

    @property
    def _rising(self) -> dict[str, float]:
        return dict.fromkeys(self._recurrent, np.inf)

    def _with_tallies(self, curve: MeanCount, times: Any) -> pd.DataFrame:
        """n_event and n_censor count from the next earlier of the `times`."""
        (distinct, asked), sets = np.unique(times, return_inverse=True), curve.sets
        table = curve.at(distinct, self._conf_level)
        for place, (name, status) in enumerate((("n_event", 1), ("n_censor", 0)), list(table).index("n_risk") + 1):
            so_far = np.cumsum(sets.at_exit(sets.status == status))[sets.position(distinct)]
            table.insert(place, name, np.diff(so_far, prepend=0).astype(int))
        return table.iloc[asked]

    def tidy(self) -> pd.DataFrame:
        """As :meth:`Curves.tidy`. The estimate is a recurrent event's mean count, and any other event's survival."""
        parts = [self._with_tallies(x, x.sets.times[np.unique(x.sets.exit)]) for x in self._counts[0]]
        return pd.concat([*parts, self._others and self._others.tidy()], ignore_index=True)

    def at(self, times: Any) -> Table:
        """The curves at chosen times. Past the last follow-up a mean count is missing."""
        counts, notes = self._counts
        parts = [self._with_tallies(x, read_times(times)) for x in counts]
        table = pd.concat([*parts, self._others and self._others.at(times).tidy()], ignore_index=True)
        title = MEAN_COUNT + (f", and survival for {', '.join(self._others._events)}" if self._others else "")
        plot = partial(plots.lines, x="time", series="group", y_label=title)
        return Table(title, table, [*self._notes, *notes], plot, layout=Layout(conf_level=self._conf_level))

    def _survival(self, method: str) -> Curves:
        if self._others is None:
            raise PtmessError(
                f"{method}() needs a survival curve, and {listing(self._recurrent)} recurs. Use mean_count(), "
                "logrank(), or coxph for rate ratios."
            )
        return self._others

    def median(self) -> Table:
        """:meth:`Curves.median`, for the events that happen once."""
        return self._survival("median").median()

    def rmst(self, time: Any = None) -> Table:
        """:meth:`Curves.rmst`, for the events that happen once."""
        return self._survival("rmst").rmst(time)

    def contrast(self, *, at: Any = None, rmst: Any = None) -> Table:
        """:meth:`Curves.contrast`, for the events that happen once."""
        return self._survival("contrast").contrast(at=at, rmst=rmst)

    def _at_shared_end(self) -> Table:
        return self.at(min(x.sets.times[-1] for x in self._counts[0]))

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return self._at_shared_end()._journal(digits)

    def _blocks(self) -> Sequence[Block]:
        return self._at_shared_end()._blocks()
