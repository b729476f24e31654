"""What users choose about a plot against time: its range, its ticks and its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ptmess._data.arguments import read_times
from ptmess._errors import PtmessError, listing, nearest
from ptmess._plots.canvas import plain

_MOST_STEPS_DRAWN = 2000


@dataclass(frozen=True)
class TimeAxis:
    """The arguments of ``plot`` of the same names, as given."""

    xlim: Any = None
    times: Any = None
    xlabel: str | None = None
    ylabel: str | None = None

    def span(self, start: float, end: float) -> tuple[float, float]:
        """The times to show: `xlim`, or else the follow-up from `start` to `end` and all of `times`."""
        if self.xlim is None:
            ticks = [start] if self.times is None else read_times(self.times).tolist()
            return min([start, *ticks]), max([end, *ticks])
        limits = read_times(self.xlim, "xlim")
        if len(limits) != 2 or limits[0] >= limits[1]:
            raise PtmessError(f"xlim must be a first and a later time, such as xlim=(0, 60), not {self.xlim!r}.")
        return limits[0], limits[1]

    def apply(self, ax: Any, limits: tuple[float, float], y_label: str) -> None:
        if self.times is not None:
            ax.set_xticks(sorted(set(read_times(self.times))))
        ax.set_xlim(limits)
        ax.set_xlabel(plain("Time" if self.xlabel is None else self.xlabel, 44))
        ax.set_ylabel(plain(y_label if self.ylabel is None else self.ylabel))


def thinned(rows: pd.DataFrame, end: float, most: int = _MOST_STEPS_DRAWN) -> pd.DataFrame:
    """All rows if they are few, and otherwise the last in each of `most` equal spans of time up to `end`."""
    if len(rows) <= most:
        return rows
    return rows[~(rows["time"] * most // end).duplicated(keep="last")]


def read_labels(labels: Any, series: Sequence[str], panels: Sequence[str]) -> dict[str, str]:
    """The new names: a list has one for each of `series`, and a mapping may also rename `panels`."""
    if labels is None:
        return {}
    if not isinstance(labels, Mapping | pd.Series):
        given = list(labels) if pd.api.types.is_list_like(labels) else [labels]
        if len(given) != len(series) or isinstance(labels, set | frozenset):
            raise PtmessError(f"labels must be a dict, or a list with a name for each of {listing(series, 20)}.")
        labels = dict(zip(series, given, strict=True))
    known = [*series, *panels]
    renamed = {str(old): str(new) for old, new in labels.items()}
    for old in renamed:
        if old not in known:
            raise PtmessError(f"labels names {old!r}, but the plot has {listing(known, 20)}.{nearest(old, known)}")
    return renamed
