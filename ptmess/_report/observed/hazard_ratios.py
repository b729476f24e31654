"""Tables of hazard ratios that set their own cells: those of subgroups, and pooled ones."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._inference.pooling import pooled_wald
from ptmess._plots.subgroups import subgroup_forest
from ptmess._report.journal import Layout, estimate_text, p_text
from ptmess._report.render import Block, Table, paragraph

# By event and subgroup variable: the levels tested, their differences from the first, and the variance of those.
Interactions: TypeAlias = Mapping[tuple[str, str], tuple[tuple[str, ...], Array, Array]]

OVERALL = "Overall"
# Past this, the ends of an interval are of such different sizes that no one number of decimals suits them.
_HUGE_RATIO = 1000


class HazardRatios(Table):
    """The estimates are log hazard ratios. `cells` sets a tidy frame for a journal, given the digits."""

    def __init__(
        self,
        title: str,
        frame: pd.DataFrame,
        notes: Sequence[str],
        plot: Callable[..., Any],
        cells: Callable[[pd.DataFrame, int | None], pd.DataFrame],
        conf_level: float,
        complete_df: Array,
    ) -> None:
        super().__init__(title, frame, notes, plot, layout=Layout(conf_level=conf_level), scale="identity")
        self._cells, self._complete_df = cells, complete_df

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return [self._title, self._cells(self._frame, digits), *paragraph(self._notes)]

    def _pooled(self, tables: Sequence[Any], frame: pd.DataFrame, notes: Sequence[str]) -> Table:
        pooled = copy(self)
        pooled._frame, pooled._notes, pooled._scale = frame, notes, None
        return pooled


class Subgroups(HazardRatios):
    """A treatment's hazard ratios within subgroups. Made by :meth:`CoxModels.subgroups`."""

    def __init__(
        self,
        title: str,
        frame: pd.DataFrame,
        notes: Sequence[str],
        heading: str,
        conf_level: float,
        interactions: Interactions,
    ) -> None:
        plot, cells = partial(_plot, heading=heading), partial(_cells, heading=heading)
        super().__init__(title, frame, notes, plot, cells, conf_level, frame.pop("df").to_numpy())
        self._interactions = interactions

    def _blocks(self) -> Sequence[Block]:
        return self._journal(None)

    def _pooled(self, tables: Sequence[Any], frame: pd.DataFrame, notes: Sequence[str]) -> Table:
        p_values = {}
        for key in set.intersection(*(set(x._interactions) for x in tables)):
            levels, differences, variances = zip(*(x._interactions[key] for x in tables), strict=True)
            if len(set(levels)) == 1:
                p_values[key] = pooled_wald(np.array(differences), np.array(variances))
        frame["p_interaction"] = [p_values.get(key, np.nan) for key in zip(frame["event"], frame["by"], strict=True)]
        return super()._pooled(tables, frame, [notes[0], "Counts are means over the imputations.", *notes[1:]])


def ratio_text(ratio: float, low: float, high: float, digits: int | None) -> str:
    if np.isnan(ratio):
        return "Not estimable"
    if digits is None and high > _HUGE_RATIO:
        return f"{ratio:.3g} ({low:.3g} to {high:.3g})"
    return estimate_text(ratio, (low, high), digits)


def _lines(frame: pd.DataFrame, digits: int | None) -> pd.DataFrame:
    """The tidy frame with its cells as text. Each test stands beside its variable's first level."""
    is_first = ~frame.duplicated(["event", "group", "by"])
    ratios = frame[["hazard_ratio", "conf_low", "conf_high"]].to_numpy()
    counts = "{:,.0f}/{:,.0f}".format
    return frame.assign(
        is_first=is_first,
        treated=list(map(counts, frame["n_event"], frame["n"])),
        control=list(map(counts, frame["n_event_reference"], frame["n_reference"])),
        text=[ratio_text(ratio, low, high, digits) for ratio, low, high in ratios],
        p=frame["p_interaction"].map(p_text).where(is_first & (frame["by"] != OVERALL), ""),
    )


def _cells(frame: pd.DataFrame, digits: int | None, *, heading: str) -> pd.DataFrame:
    lines = _lines(frame, digits)
    lines["by"] = lines["by"].where(lines["is_first"], "")
    lines[["event", "group"]] = lines[["event", "group"]].mask(lines.duplicated(["event", "group"]), "", axis=0)
    arm, control = (frame[x].iloc[0] if frame[x].nunique() == 1 else x.title() for x in ("group", "reference"))
    headings = {"event": "Event", "group": "Group"} if frame["group"].nunique() > 1 else {"event": "Event"}
    headings |= {"by": "Subgroup", "level": "Level", "treated": f"{arm}: events/N", "control": f"{control}: events/N"}
    headings |= {"text": heading, "p": "P for interaction"}
    return lines[list(headings)].rename(columns=headings)


def _plot(frame: pd.DataFrame, *, heading: str, ax: Any = None) -> Any:
    return subgroup_forest(_lines(frame, None).assign(is_overall=frame["by"] == OVERALL), heading=heading, ax=ax)
