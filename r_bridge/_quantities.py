"""The validated quantities, computed by ptmess's public functions and by R, in the same layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import ptmess
from ptmess._api.survfit import read_groups
from ptmess._arrays import Array
from ptmess._estimates.curves import INTERVAL_TYPES
from ptmess._history.competing import with_rivals
from ptmess._history.outcomes import Outcomes
from ptmess._history.terminal import state_space
from ptmess._input.arguments import read_risk
from ptmess._input.study import read_study
from r_bridge._convert import from_r, to_r
from r_bridge._session import call, require_package, session

Quantities = dict[tuple[str, str], Array]

_PAIR_COUNTS = ["concordant", "discordant", "tied_risk", "tied_time", "tied_both"]


@dataclass(frozen=True)
class Case:
    """What to compute. The right side of `formula` forms the groups of the curves."""

    formula: str
    data: Any
    risk: Any
    weights: Any = None
    terminal: Any = "auto"


def in_ptmess(case: Case) -> Quantities:
    return {(event, name): np.asarray(values, float) for event, name, values in _ours(case)}


def _ours(case: Case) -> Iterator[tuple[str, str, Any]]:
    inputs: dict[str, Any] = {"formula": case.formula, "data": case.data, "weights": case.weights}

    def per_event(name: str, table: pd.DataFrame, *columns: str) -> Iterator[tuple[str, str, Any]]:
        for event, rows in table.groupby("event", sort=False):
            groups = [part for _, part in rows.groupby("group", sort=False)] if "group" in rows else [rows]
            yield event, name, np.concatenate([part[column] for part in groups for column in columns])

    for kind, options in (("survival", {}), ("incidence", {"terminal": case.terminal})):
        for conf_type in INTERVAL_TYPES:
            curves = ptmess.survfit(**inputs, type=kind, conf_type=conf_type, **options)
            table = curves.tidy()
            if conf_type == "log":
                yield from per_event(kind, table, "estimate")
                yield from per_event(f"{kind} std_error", table, "std_error")
            yield from per_event(f"{kind} {conf_type} interval", table, "conf_low", "conf_high")
            if (kind, conf_type) == ("survival", "log"):
                yield from per_event("time", table, "time")
                yield from per_event("median", curves.median().tidy(), "estimate", "conf_low", "conf_high")
                yield from per_event("restricted mean", curves.rmst().tidy(), "estimate", "std_error")
                if table["group"].nunique() > 1:
                    yield from per_event("log-rank statistic", curves.logrank().tidy(), "statistic")
    for encoding in ("paper", "expected"):
        for event, scores in ptmess.encode(**inputs, encoding=encoding).items():
            yield event, f"{encoding} encoding", scores.dropna()
    delayed = any(outcomes.entry is not None for outcomes in read_study(**inputs).events.values())
    for method in ["harrell"] if delayed else ["harrell", "uno"]:
        table = ptmess.concordance(**inputs, risk=case.risk, method=method).tidy()
        table[_PAIR_COUNTS] = table[_PAIR_COUNTS].div(table[_PAIR_COUNTS].sum(axis=1), axis=0)
        yield from per_event(f"{method.title()}'s C", table, "estimate", "std_error", *_PAIR_COUNTS)


def in_r(case: Case) -> Quantities:
    require_package("survival")
    study = read_study(case.formula, case.data, case.weights)
    group, labels = read_groups(study)
    terminal = state_space(case.terminal, study.events)
    quantities: Quantities = {}
    for (event, outcomes), risk in zip(study.events.items(), read_risk(case.risk, study), strict=True):
        own = as_table(outcomes, group=group, risk=risk)
        competing = as_table(with_rivals(event, study.events, terminal), group=group)
        jobs = {
            "kaplan_meier": own[own["group"] >= 0],
            "aalen_johansen": competing[competing["group"] >= 0],
            "encodings": own,
            "concordance": own.dropna(subset="risk"),
        }
        if len(labels) > 1:
            jobs["log_rank"] = jobs["kaplan_meier"]
        for function, table in jobs.items():
            quantities |= run_in_r(event, function, table)
    return quantities


def as_table(outcomes: Outcomes, **others: Array) -> pd.DataFrame:
    """The known outcomes, in the columns that reference.R expects."""
    columns = {
        "time": outcomes.time,
        "status": (outcomes.status == 1).astype(int),
        "cause": np.minimum(outcomes.status, 2),
    }
    design = {"entry": outcomes.entry, "weight": outcomes.weight, "cluster": outcomes.cluster}
    return pd.DataFrame(columns | {name: x for name, x in design.items() if x is not None} | others)[outcomes.known]


def run_in_r(event: str, function: str, *tables: pd.DataFrame) -> Quantities:
    with session():
        answer = from_r(call("reference.R", function, *map(to_r, tables)))
    return {(event, name): values.to_numpy(float, na_value=np.nan) for name, values in answer.items()}


def largest_difference(ours: Array | None, theirs: Array) -> float:
    """Infinite if the two differ in length, or in which values are missing."""
    if ours is None or ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return np.inf
    return float(np.nanmax(np.abs(ours - theirs), initial=0))
