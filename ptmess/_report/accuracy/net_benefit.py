"""Net benefit, as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._plots import validation as plots
from ptmess._report.accuracy.targets import Target
from ptmess._report.journal import Layout, journal_table
from ptmess._report.render import Block, Table, paragraph
from ptmess._validation.scored import ScoredEvent

# Of the default thresholds, those that are printed: closer at the low end, where a rare event's decisions lie.
_SHOWN = np.array([1, 2, 5, *range(10, 100, 10)]) / 100


class NetBenefit(Table):
    """Printed with a row per threshold that is `shown`, and a column per strategy."""

    def __init__(self, frame: pd.DataFrame, notes: Sequence[str], shown: Array) -> None:
        super().__init__("Net benefit", frame, notes, plots.decision_curve)
        self._shown = shown
        # Three digits of the largest benefit, since treating all falls without limit.
        self._decimals = 2 - int(np.floor(np.log10(frame["estimate"].fillna(0).max() or 0.1)))

    def _wide(self) -> pd.DataFrame:
        rows = self._frame[self._frame["threshold"].isin(self._shown)]
        keys = [name for name in rows if name not in ("strategy", "estimate")]
        wide = rows[keys].drop_duplicates(ignore_index=True)
        for strategy, own in rows.groupby("strategy", sort=False):
            wide[plots.STRATEGIES.get(str(strategy), strategy)] = own["estimate"].to_numpy()
        return wide

    def _blocks(self) -> Sequence[Block]:
        """A table for each event and time, so that none is cut short on screen."""
        wide = self._wide()
        wide = wide.round(dict.fromkeys(wide.loc[:, "threshold":].columns[1:], self._decimals))
        tables = [rows for _, rows in wide.groupby(list(wide.loc[:, :"time"]), sort=False)]
        return [self._title, *tables, *paragraph(self._notes)]

    def _journal(self, digits: int | None) -> Sequence[Block]:
        wide = self._wide()
        strategies = wide.loc[:, "threshold":].columns[1:]
        decimals = self._decimals if digits is None else digits
        cells = wide[strategies].map(lambda x: "NA" if np.isnan(x) else f"{x:z.{decimals}f}")
        keys = journal_table(wide.drop(columns=strategies), Layout(), digits)
        return [self._title, keys.join(cells), *paragraph(self._notes)]


def net_benefit_table(models: dict[str, dict[Target, ScoredEvent]], thresholds: Any, notes: Sequence[str]) -> Table:
    """The `models` share their outcomes, times and weights."""
    at, parts = _read_thresholds(thresholds), []
    strategies = [*models, "all", "none"]
    labels = {"threshold": np.repeat(at, len(strategies)), "strategy": strategies * len(at)}
    for target, x in next(iter(models.values())).items():
        for column, time in enumerate(x.times):
            horizon, risks = x.horizon(time), [each[target].predicted(column) for each in models.values()]
            benefits = [horizon.net_benefit(risk, at) for risk in (*risks, np.ones(len(risks[0])))]
            estimate = np.column_stack([*benefits, np.zeros(len(at))]).ravel()
            parts.append(pd.DataFrame({**target.columns, "time": time, **labels, "estimate": estimate}))
    unit = "Net benefit is in true positives per subject. The model treats those predicted at or above the threshold."
    return NetBenefit(pd.concat(parts, ignore_index=True), [unit, *notes], _SHOWN if thresholds is None else at)


def _read_thresholds(thresholds: Any) -> Array:
    if thresholds is None:
        return np.arange(1, 100) / 100
    listed = list(thresholds) if pd.api.types.is_list_like(thresholds) else [thresholds]
    if not listed or not all((pd.api.types.is_float(x) or pd.api.types.is_integer(x)) and 0 <= x < 1 for x in listed):
        raise PtmessError(
            f"thresholds must be probabilities from 0 to below 1, such as [0.1, 0.2], not {thresholds!r}."
        )
    return np.unique(np.array(listed, float))
