"""Net benefit, as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._plots import validation as plots
from ptmess._report.accuracy.targets import Target
from ptmess._report.render import Table
from ptmess._validation.scored import ScoredEvent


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
    return Table("Net benefit", pd.concat(parts, ignore_index=True), [unit, *notes], plots.decision_curve)


def _read_thresholds(thresholds: Any) -> Array:
    if thresholds is None:
        return np.arange(1, 100) / 100
    listed = list(thresholds) if pd.api.types.is_list_like(thresholds) else [thresholds]
    if not listed or not all((pd.api.types.is_float(x) or pd.api.types.is_integer(x)) and 0 <= x < 1 for x in listed):
        raise PtmessError(
            f"thresholds must be probabilities from 0 to below 1, such as [0.1, 0.2], not {thresholds!r}."
        )
    return np.unique(np.array(listed, float))
