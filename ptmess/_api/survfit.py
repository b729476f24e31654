"""survfit(): observed curves from a formula."""

from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._estimates import curves
from ptmess._estimates.groups import Grouped
from ptmess._history.competing import with_rivals
from ptmess._history.terminal import state_space
from ptmess._history.time_scales import require_one_unit
from ptmess._input.arguments import require_level
from ptmess._input.columns import MAX_LEVELS, as_factor, check_text
from ptmess._input.expressions import evaluate
from ptmess._input.study import Study, read_study
from ptmess._report.curves import Curves


def survfit(
    formula: str,
    data: Any,
    *,
    type: str | None = None,
    terminal: Any = None,
    weights: Any = None,
    conf_type: str = "log",
    conf_level: float = 0.95,
) -> Curves:
    """Kaplan-Meier or Aalen-Johansen curves per event, as R's ``survfit``.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. On the right, ``1`` or the variables that form groups, and optionally
        ``cluster(id)``. Rows whose group is missing are left out and counted.
    data : DataFrame
        One row per subject. polars and pyarrow tables work too.
    type : {"survival", "incidence"}, optional
        Kaplan-Meier, which treats the other events as censoring, or Aalen-Johansen, which lets them compete.
        The default is incidence for a factor status or when `terminal` is given, and otherwise survival.
    terminal : "auto", list or dict, optional
        For incidence, the events that rule out others; see :func:`fit`. The default is ``"auto"``.
    weights : str or array of shape (rows,), optional
        Sampling weights. Standard errors are then robust, and the counts remain counts of rows.
    conf_type : {"log", "log-log", "plain"}
        The scale of the intervals.
    conf_level : float
        Their coverage.

    Returns
    -------
    Curves

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> ptmess.survfit("Surv(time, status) ~ 1", data).tidy()["estimate"].tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    require_choice("conf_type", conf_type, curves.INTERVAL_TYPES)
    require_level(conf_level)
    study = read_study(formula, data, weights)
    if type is None:
        type = "incidence" if terminal is not None or any(x.is_factor for x in study.codings) else "survival"
    require_choice("type", type, ("survival", "incidence"))
    require_one_unit(study.events)
    events, notes = study.events, study.notes()
    if type == "incidence":
        space = state_space("auto" if terminal is None else terminal, events)
        events = {name: with_rivals(name, events, space) for name in events}
        notes.append(f"Structure: {space.describe()}.")
    elif terminal is not None:
        raise PtmessError("terminal= has no effect on Kaplan-Meier curves. Leave it out, or use type='incidence'.")
    group, labels = read_groups(study)
    if (missing := group < 0).any():
        notes.append(f"Rows left out for a missing group: {missing.sum():,}.")
        events, group = {name: outcomes.take(~missing) for name, outcomes in events.items()}, group[~missing]
    notes += [
        f"Rows left out of {x} for a missing outcome: {(~y.known).sum():,}."
        for x, y in events.items()
        if not y.known.all()
    ]
    if unknown := [name for name, outcomes in events.items() if not outcomes.known.any()]:
        raise PtmessError(f"No row has both a group and an outcome for {listing(unknown)}. For one curve, use ~ 1.")
    grouped = {name: Grouped(outcomes, group, labels) for name, outcomes in events.items()}
    notes += [
        f"A curve of {name} ends before everyone has entered, because few were at risk at first. Start follow-up later."
        for name, x in grouped.items()
        if x.outcomes.entry is not None and any(part.risk_sets.ends_early.any() for part in x.split().values())
    ]
    return Curves(grouped, type == "incidence", notes, conf_type, conf_level)


def read_groups(study: Study) -> tuple[Array, list[str]]:
    """Each row's group (-1 if missing), and the groups' names in R's style."""
    group, labels = np.zeros(len(study.frame), np.intp), [""]
    for node in study.terms().variables:
        column = evaluate(node, study.frame)
        name = node.text if node.kind == "name" else str(node)
        if column.kind == "text":
            check_text(column, name, str(node))
        factor = as_factor(column)
        known = (group >= 0) & ~np.isnan(factor.values)
        cells, group[known] = np.unique(group[known] * len(factor.levels) + factor.values[known], return_inverse=True)
        group[~known] = -1
        if not 0 < len(cells) <= MAX_LEVELS:
            raise PtmessError(
                f"{node} makes {len(cells):,} groups; the limit is 1 to {MAX_LEVELS:,}. For one, use ~ 1."
            )
        pairs = (divmod(int(cell), len(factor.levels)) for cell in cells)
        labels = [f"{labels[old]}{', ' * bool(labels[old])}{name}={factor.levels[new]}" for old, new in pairs]
    return group, [label or "all" for label in labels]
