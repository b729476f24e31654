"""ptmess.survfit against survival::survfit."""

from collections.abc import Iterator
from typing import Any

import ptmess
from r_bridge._case import (
    Case,
    Quantity,
    competing_outcomes,
    from_reference,
    from_tidy,
    group_numbers,
    own_outcomes,
)

_INTERVAL_TYPES = ("log", "log-log", "plain")


def in_ptmess(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    curves = ptmess.survfit(**case.inputs, type="survival")
    yield from from_tidy("time", curves.tidy(), "time")
    yield from from_tidy("median", curves.median().tidy(), "estimate", "conf_low", "conf_high")
    yield from from_tidy("restricted mean", curves.rmst().tidy(), "estimate", "std_error")
    yield from _pointwise(case, "survival", terminal=None)
    yield from _pointwise(case, "incidence", terminal=case.terminal)
    table = ptmess.survfit(**case.inputs, type="event-free", terminal=case.terminal).tidy()
    yield from from_tidy("event-free", table, "estimate", "std_error")


def _pointwise(case: Case, kind: str, terminal: Any) -> Iterator[Quantity]:
    for conf_type in _INTERVAL_TYPES:
        table = ptmess.survfit(**case.inputs, type=kind, terminal=terminal, conf_type=conf_type).tidy()
        yield from from_tidy(f"{kind} {conf_type} interval", table, "conf_low", "conf_high")
    yield from from_tidy(kind, table, "estimate")
    yield from from_tidy(f"{kind} std_error", table, "std_error")


def in_r(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    group = group_numbers(frame)
    for event in frame.outcomes:
        own = own_outcomes(frame, event).assign(group=group)
        yield from from_reference(event, "kaplan_meier", own.dropna())
        competing = competing_outcomes(frame, event).assign(group=group)
        yield from from_reference(event, "aalen_johansen", competing.dropna())
        yield from from_reference(event, "event_free", competing.dropna())
