"""Partial dependence: the mean prediction if everyone had one value of a variable."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, require_choice
from ptmess._inference.half_samples import Limits
from ptmess._plots.estimates import dependence
from ptmess._report.fitted.predictions import LIMITS_NOTE, QUANTITIES
from ptmess._report.render import Table

_MOST_ROWS = 2000
_GRID_POINTS = 25
_NO_MEDIAN = "NA marks a curve, or a limit of it, that does not fall to one half during follow-up."


def partial_dependence(
    design: Design,
    to_covariates: Callable[[Frame], Covariates],
    predictors: Sequence[Callable[[Covariates], Array]],
    summarise: Callable[[Array, Iterable[Array]], tuple[Array, Limits | None]],
    labels: pd.Index,
    frame: Frame,
    weight: Array | None,
    name: str,
    values: Sequence[Any] | None,
    kind: str,
    notes: Sequence[str],
) -> Table:
    """`predictors` are the model and then any refits. Each gives (rows, outputs).

    `summarise` turns their means into estimates and limits, of shape (values, `labels`).
    """
    require_choice("type", kind, [*QUANTITIES, "median"])
    design.require_source(name)
    frame = frame.only([*design.sources, *(derived for derived, _ in design.owners)])
    is_level = any(levels and x.columns() == [name] for x, levels in zip(design.variables, design.levels, strict=True))
    is_level = is_level or frame.column(name).kind in ("text", "factor", "logical")
    grid = (
        _grid(frame, name, is_level)
        if values is None
        else pd.Series(list(values) if pd.api.types.is_list_like(values) else [values])
    )
    if grid.empty or not len(frame):
        raise PtmessError(" ".join([f"There are no values of {name!r} to try.", *notes, "Give some in values=."]))
    rows = np.random.default_rng(0).permutation(len(frame))[:_MOST_ROWS]
    sample, means = frame.data.iloc[rows].copy(), []
    to_covariates(Frame(sample))  # faults in the user's own rows are still errors
    for i in range(len(grid)):
        sample[name] = grid.array[np.full(len(rows), i)]
        covariates, weights = to_covariates(Frame(sample, is_invented=True)), None if weight is None else weight[rows]
        means.append([np.average(predict(covariates), axis=0, weights=weights) for predict in predictors])
    mean, *halves = np.swapaxes(means, 0, 1)
    estimate, limits = summarise(mean, halves)
    table = labels.repeat(len(grid)).to_frame(index=False)
    shown = grid if is_level or grid.dtype.kind in "iuM" else Frame(grid.to_frame(name)).column(name).values
    table = table.assign(value=np.tile(np.asarray(shown), len(labels)), estimate=estimate.ravel("F"))
    if limits is not None:
        table = table.assign(conf_low=limits.conf_low.ravel("F"), conf_high=limits.conf_high.ravel("F"))
    quantity = "median of the mean survival curve" if kind == "median" else f"mean {QUANTITIES[kind]}"
    plot = partial(dependence, name=name, y_label=quantity.replace("m", "M", 1), is_level=is_level)
    title = f"Partial dependence on {name}: {quantity}"
    caveats = [LIMITS_NOTE] * bool(limits) + [_NO_MEDIAN] * bool(kind == "median" and table.isna().any(axis=None))
    if is_level or len(grid) == 2:
        caveats.append(f"Predictions shrink effects. If {name} is a treatment, use standardize() for its effect.")
    return Table(title, table, [*notes, *caveats], plot=plot)


def _grid(frame: Frame, name: str, is_level: bool) -> pd.Series:
    """Values that occur in the data: all levels, or quantiles that leave out the thin tails."""
    values = frame.column(name, keep_text=is_level).values
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not is_level and len(np.unique(values[order])) > _GRID_POINTS:
        order = order[(np.linspace(0.02, 0.98, _GRID_POINTS) * len(order)).astype(int)]
    return frame.series(name).iloc[order[np.unique(values[order], return_index=True)[1]]]
