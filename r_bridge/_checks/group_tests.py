"""Weighted, trend and pairwise log-rank tests against survdiff, Gray's test against cmprsk, and contrasts."""

from collections.abc import Iterator

import numpy as np

import ptmess
from r_bridge._case import (
    Case,
    Quantity,
    competing_outcomes,
    from_reference,
    from_tidy,
    group_numbers,
    largest_difference,
    own_outcomes,
    stratum_numbers,
)

# A statistic can run into thousands, and comes from inverting a matrix.
_TOLERANCE = 1e-6
# Contrasts are checked at this share of the shortest follow-up of a group. It is odd, so as to fall on no event.
_SHARE_OF_FOLLOW_UP = 0.6180339


def differences(case: Case, *, has_cmprsk: bool) -> Iterator[tuple[str, str, float, float]]:
    """Only what R can compute: it has no Gray's test for weights, clusters or delayed entry, for one."""
    frame = case.model_frame()
    group = group_numbers(frame)
    if not np.any(group > 0):
        return
    design = {"group": group, "stratum": stratum_numbers(frame)}
    own = {event: own_outcomes(frame, event).assign(**design).dropna() for event in frame.outcomes}
    competing = {event: competing_outcomes(frame, event).assign(**design).dropna() for event in frame.outcomes}
    ends = [x.groupby("group")["time"].max().min() for x in (*own.values(), *competing.values())]
    time = _SHARE_OF_FOLLOW_UP * min(ends)
    ours = {(event, name): values for event, name, values in _in_ptmess(case, int(np.nanmax(group)) + 1, time)}
    for event in frame.outcomes:
        if own[event]["group"].nunique() <= np.nanmax(group):  # R would number the remaining groups anew
            continue
        theirs = [
            *from_reference(event, "log_rank_variants", own[event]),
            *from_reference(event, "survival_contrasts", own[event].assign(at=time)),
            *from_reference(event, "incidence_contrasts", competing[event].assign(at=time)),
            *(from_reference(event, "gray", competing[event]) if has_cmprsk else []),
        ]
        for _, name, values in theirs:
            # Where R meets a singular variance it has no value, and ptmess tests the groups that remain.
            if (exists := np.isfinite(values)).any():
                yield event, name, largest_difference(ours[event, name][exists], values[exists]), _TOLERANCE


def _in_ptmess(case: Case, n_groups: int, time: float) -> Iterator[Quantity]:
    survival = ptmess.survfit(**case.inputs, type="survival")
    incidence = ptmess.survfit(**case.inputs, type="incidence", terminal=case.terminal)
    pairs = survival.logrank(pairwise=True).tidy().drop(columns="group")
    yield from from_tidy("log-rank, rho = 1", survival.logrank(rho=1).tidy(), "statistic")
    yield from from_tidy("log-rank for trend", survival.logrank(trend=range(n_groups)).tidy(), "statistic")
    yield from from_tidy("log-rank by pairs", pairs, "statistic", "p_adjusted")
    yield from from_tidy("Gray's test", incidence.gray().tidy(), "statistic", "p_value")
    yield from from_tidy("Gray's test, rho = 1", incidence.gray(rho=1).tidy(), "statistic", "p_value")
    contrasts = {
        "survival contrast": survival.contrast(at=time),
        "restricted mean contrast": survival.contrast(rmst=time),
        "incidence contrast": incidence.contrast(at=time),
    }
    for name, table in contrasts.items():
        yield from from_tidy(name, table.tidy(), "estimate", "conf_low", "conf_high", "p_value")
