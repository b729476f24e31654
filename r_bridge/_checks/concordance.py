"""ptmess.concordance against survival::concordancefit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import (
    Case,
    Quantity,
    Values,
    from_reference,
    from_tidy,
    own_outcomes,
)

_PAIR_COUNTS = ["concordant", "discordant", "tied_risk", "tied_time", "tied_both"]


def in_ptmess(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    has_delayed_entry = any("entry" in outcomes for outcomes in frame.outcomes.values())
    for method in ["harrell"] if has_delayed_entry else ["harrell", "uno"]:
        table = ptmess.concordance(frame.null_formula, case.data, case.risk, weights=case.weights, method=method).tidy()
        table[_PAIR_COUNTS] = table[_PAIR_COUNTS].div(table[_PAIR_COUNTS].sum(axis=1), axis=0)
        yield from from_tidy(f"{method.title()}'s C", table, "estimate", "std_error", *_PAIR_COUNTS)


def in_r(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    for event in frame.outcomes:
        table = own_outcomes(frame, event).assign(risk=_risk_of(event, case, frame))
        yield from from_reference(event, "concordance", table.dropna())


def _risk_of(event: str, case: Case, frame: ptmess.ModelFrame) -> Values:
    """The event's scores, in the order of the data. ptmess.concordance has already refused any that do not fit."""
    risk = ptmess.as_pandas(case.data)[case.risk] if isinstance(case.risk, str) else case.risk
    index = frame.design.index
    in_use = index[frame.used]
    is_reordered = isinstance(risk, pd.Series | pd.DataFrame) and not risk.index.equals(index)
    if is_reordered and risk.index.is_unique and in_use.isin(risk.index).all():
        risk = risk.loc[in_use]
    risk = ptmess.as_pandas(risk if hasattr(risk, "columns") else pd.DataFrame(np.asarray(risk)))
    if risk.shape[1] == 1:
        scores = risk.iloc[:, 0]
    elif set(frame.outcomes) <= set(risk.columns):
        scores = risk[event]
    else:
        scores = risk.iloc[:, list(frame.outcomes).index(event)]
    values = np.full(len(index), np.nan)
    rows = slice(None) if len(scores) == len(index) else frame.used
    values[rows] = pd.to_numeric(scores.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    return values
