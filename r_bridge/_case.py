"""What is validated, and the tables that R receives for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import ptmess
from r_bridge._convert import from_r, to_r
from r_bridge._session import call, session

Values = NDArray[np.float64]
# An event, a quantity's name, and its values.
Quantity = tuple[str, str, Values]


@dataclass(frozen=True)
class Case:
    """What to compute. The right side of `formula` forms the groups of the curves."""

    formula: str
    data: Any
    risk: Any
    weights: Any = None
    terminal: Any = "auto"

    @property
    def inputs(self) -> dict[str, Any]:
        """The arguments that all of ptmess's functions share."""
        return {"formula": self.formula, "data": self.data, "weights": self.weights}

    def model_frame(self) -> ptmess.ModelFrame:
        return ptmess.model_frame(**self.inputs, terminal=self.terminal)


def own_outcomes(frame: ptmess.ModelFrame, event: str) -> pd.DataFrame:
    """The event as recorded, with the design and its rounding. Rows are numbered by their place in the data."""
    table = pd.concat([x.reset_index(drop=True) for x in (frame.outcomes[event], frame.design)], axis=1)
    absolute, relative = frame.rounding[event]
    return table.assign(absolute=absolute, relative=relative)


def competing_outcomes(frame: ptmess.ModelFrame, event: str) -> pd.DataFrame:
    """`own_outcomes` once R has let the event's rivals compete, with a column for the cause."""
    rivals = [name for name in frame.outcomes if event in frame.terminal.get(name, [])]
    settings = pd.DataFrame({"window": [frame.window[event]]})
    return _call("competing_outcomes", own_outcomes(frame, event), settings, *(own_outcomes(frame, x) for x in rivals))


def stays(frame: ptmess.ModelFrame) -> pd.DataFrame:
    """A row per stay in a state, as R derives them from the records."""
    number = {event: k for k, event in enumerate(frame.outcomes, 1)}
    relations = [(number[j], number[k], 0) for j, ruled_out in frame.terminal.items() for k in ruled_out]
    relations += [(number[j], number[k], 1) for k, parts in frame.composites.items() for j in parts]
    return _call(
        "stays_of",
        frame.design.reset_index(drop=True).assign(group=group_numbers(frame)),
        pd.DataFrame({"window": list(frame.window.values())}),
        pd.DataFrame(sorted(relations), columns=["j", "k", "composite"], dtype=float),
        *(own_outcomes(frame, event) for event in frame.outcomes),
    )


def grouping_columns(frame: ptmess.ModelFrame) -> pd.DataFrame:
    """The covariates that form the groups of curves. Strata do so only if there is nothing else."""
    others = frame.covariates.loc[:, [not name.startswith("strata(") for name in frame.covariates]]
    return frame.covariates if others.columns.empty else others


def stratum_numbers(frame: ptmess.ModelFrame) -> Values:
    """Each row's stratum in the tests between groups; all 0 if there are none."""
    return _combinations(frame.covariates.drop(columns=grouping_columns(frame).columns))


def group_numbers(frame: ptmess.ModelFrame) -> Values:
    """Each row's group, counted in sorted order; missing if any covariate or the stratum is."""
    usable = frame.covariates.notna().all(axis=1).to_numpy()
    numbers = np.full(len(usable), np.nan)
    numbers[usable] = _combinations(grouping_columns(frame)[usable])
    return numbers


def _combinations(covariates: pd.DataFrame) -> Values:
    covariates = covariates.reset_index(drop=True)
    if covariates.columns.empty:
        return np.zeros(len(covariates))
    for name in covariates.select_dtypes(float):
        # As in R's factor(), numbers that agree to 15 digits are one level.
        covariates[name] = [float(f"{value:.15g}") for value in covariates[name]]
    return covariates.groupby(list(covariates), observed=True).ngroup().to_numpy(float)


def from_tidy(name: str, table: pd.DataFrame, *columns: str) -> Iterator[Quantity]:
    """Per event, the columns of one of ptmess's tables end to end, group after group, as R lays them out."""
    for event, rows in table.groupby("event", sort=False):
        groups = [part for _, part in rows.groupby("group", sort=False)] if "group" in rows else [rows]
        yield event, name, np.concatenate([part[column] for part in groups for column in columns], dtype=float)


def from_reference(event: str, function: str, *tables: pd.DataFrame) -> Iterator[Quantity]:
    """The quantities that a function in reference/ computes from the tables."""
    for name, values in _call(function, *tables).items():
        yield event, name, values.to_numpy(float, na_value=np.nan)


def largest_difference(ours: Values | None, theirs: Values) -> float:
    """Infinite if the two differ in length, or in which values are missing."""
    if ours is None or ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return np.inf
    return float(np.nanmax(np.abs(ours - theirs), initial=0))


def _call(function: str, *tables: pd.DataFrame) -> Any:
    with session():
        return from_r(call("reference", "with_default_options", function, *map(to_r, tables)))
