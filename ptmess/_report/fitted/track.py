"""The risk as it would have been told at each visit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import PtmessError, listing, nearest
from ptmess._plots.track import markers_and_risks
from ptmess._process.cohort import FollowUp
from ptmess._report.fitted.predictions import LIMITS_NOTE
from ptmess._report.render import Block, Result, Table

# More panels would leave the risks no room on a page.
_MARKERS_SHOWN = 4


@dataclass(frozen=True, repr=False, eq=False)
class Track(Result):
    """The risk as it would have been told at each visit. Made by :meth:`Fit.track`."""

    _table: pd.DataFrame
    _horizons: Array
    _measurements: Measurements
    # Per subject. The time is infinite where no end is recorded.
    _follow_up: Mapping[str, FollowUp]
    _n_left_out: int
    _trained_until: float

    def tidy(self) -> pd.DataFrame:
        """A row per visit and event: subject, time, event, horizon (if there are several), estimate and any limits."""
        return self._table.copy()

    def plot(self, *, subject: Any = None, markers: str | Sequence[str] | None = None, ax: Any = None) -> Any:
        """One subject's markers above the risk of each event, with the events and the end of follow-up marked.

        Parameters
        ----------
        subject : optional
            The subject's id. The default is the first in the table, and the title says so.
        markers : str or list of str, optional
            The default is the model's first four that were measured on this subject, taking first those that change.
        ax : array of Axes, optional
            One for each marker, and a last for the risks.

        Returns
        -------
        Axes or array of Axes
        """
        tracked = self._table["subject"].drop_duplicates().tolist()
        if not tracked:
            raise PtmessError("There is nothing to plot: the table has no rows.")
        if subject is not None and (not pd.api.types.is_scalar(subject) or subject not in tracked):
            raise PtmessError(f"subject must be the id of one tracked subject, not {subject!r}: {listing(tracked)}.")
        chosen = tracked[0 if subject is None else tracked.index(subject)]
        title = f"Subject {chosen}" + f", the first of {len(tracked):,}" * (subject is None and len(tracked) > 1)
        position = self._measurements.ids.get_indexer(pd.Index([chosen]))
        own = {event: x.take(position) for event, x in self._follow_up.items()}
        events = {event: x.time.item() for event, x in own.items() if x.status.item() == 1}
        end = np.fmax.reduce([x.time.item() for x in own.values()])
        measurements = self._measurements.of(position).until(np.array([end]))
        values = {name: measurements.values[name] for name in _choose(markers, measurements)}
        series = {name: x.set_axis(measurements.time[x.index]) for name, x in values.items()}
        risks = self._table[self._table["subject"] == chosen]
        return markers_and_risks(series, risks, events, end, title, f"Risk within {self._ahead()}", ax)

    def _ahead(self) -> str:
        return f"{self._horizons[0]:g}" if len(self._horizons) == 1 else "each horizon"

    def _as_table(self) -> Table:
        notes = [LIMITS_NOTE] * ("conf_low" in self._table)
        if self._table["estimate"].isna().any():
            notes.append(
                "Estimates are missing where the time plus the horizon passes the follow-up in training, which ends at "
                f"{self._trained_until:g}. A shorter horizon reaches later visits."
            )
        if self._n_left_out:
            notes.append(f"Visits left out, as before entry or after the time at risk: {self._n_left_out:,}.")
        return Table(f"Predicted incidence within {self._ahead()} of each visit", self._table, notes)

    def _blocks(self) -> Sequence[Block]:
        return self._as_table()._blocks()

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return self._as_table()._journal(digits)


def _choose(markers: Any, measurements: Measurements) -> list[str]:
    known = list(measurements.values)
    if markers is None:
        n_distinct = {name: values.nunique() for name, values in measurements.values.items() if len(values)}
        return sorted(n_distinct, key=lambda name: n_distinct[name] == 1)[:_MARKERS_SHOWN]
    names = list(markers) if pd.api.types.is_list_like(markers) else [markers]
    for name in names:
        if name not in known:
            raise PtmessError(
                f"The model has no marker {name!r}.{nearest(str(name), known)} Its markers are {listing(known, 20)}."
            )
    return names
