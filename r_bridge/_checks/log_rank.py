"""The log-rank test against survival::survdiff, or coxph's robust score test."""

from collections.abc import Iterator

import numpy as np

import ptmess
from r_bridge._case import (
    Case,
    Quantity,
    from_reference,
    from_tidy,
    group_numbers,
    own_outcomes,
    stratum_numbers,
)


def in_ptmess(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    if _has_groups(frame):
        tests = ptmess.survfit(**case.inputs, type="survival").logrank()
        yield from from_tidy("log-rank statistic", tests.tidy(), "statistic")


def in_r(case: Case, frame: ptmess.ModelFrame) -> Iterator[Quantity]:
    if _has_groups(frame):
        for event in frame.outcomes:
            table = own_outcomes(frame, event).assign(group=group_numbers(frame), stratum=stratum_numbers(frame))
            yield from from_reference(event, "log_rank", table.dropna())


def _has_groups(frame: ptmess.ModelFrame) -> bool:
    return bool(np.any(group_numbers(frame) > 0))
