"""Outcomes whose gaps follow the status. Leaving such rows out would bias every estimate."""

import numpy as np

from ptmess._arrays import Array
from ptmess._data.outcomes.advice import MAX_CAUSES, is_one_of, operand, surv_call
from ptmess._data.outcomes.labels import reads_like_an_event
from ptmess._data.table.columns import Column, as_factor
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.formula import Surv

# Gaps that follow a prognostic covariate differ between events and the censored too, but by less than these.
_RATE_RATIO = 5
_RATE_DIFFERENCE = 0.5
# Leaving out a smaller share of one side moves a probability by about 0.02 at most.
_HARMLESS_RATE = 0.08
# How seldom chance must give the pattern. Less is asked if one side has lost nearly every time, as in small data.
_CHANCE = 1e-4
_CHANCE_IF_NEARLY_ALL = 0.01
_NEARLY_ALL = 0.9
# Fewer blanks than this share cannot move a probability by more, whatever they mean.
_HARMLESS_BLANKS = 0.02


def refuse_time_gaps(surv: Surv, cause: Array, has_time: Array, frame: Frame) -> None:
    """Refuse times that are blank for the censored, or for the events, and seldom for the others."""
    known = ~np.isnan(cause)
    if has_time[known].all():
        return
    for code in np.unique(cause[known]):
        side, rest = cause == code, known & (cause != code)
        counts = [int(rows.sum()) for rows in (side & ~has_time, side, rest & ~has_time, rest)]
        if rest.any() and _follows_status(*counts):
            who, fix = ("censored rows", "their follow-up ended") if code == 0 else ("events", "they happened")
            times = f"{surv.entry} or {surv.time}" if surv.entry else surv.time
            raise PtmessError(
                f"The gaps in the time {times} follow the status {surv.name!r}: it is missing for {counts[0]:,} of "
                f"{counts[1]:,} {who} ({frame.where(side & ~has_time)}), and for {counts[2]:,} of {counts[3]:,} "
                f"other rows. Leaving them out would bias every estimate. Fill in the time at which {fix}."
            )


def _follows_status(blank: int, size: int, other_blank: int, other_size: int) -> bool:
    rate, other_rate = blank / size, other_blank / other_size
    if blank == size > 1 and not other_blank:
        return True
    if rate < _HARMLESS_RATE or (rate < _RATE_RATIO * other_rate and rate - other_rate < _RATE_DIFFERENCE):
        return False
    from scipy.stats import fisher_exact

    chance = fisher_exact([[blank, size - blank], [other_blank, other_size - other_blank]], "greater").pvalue
    return bool(chance < (_CHANCE_IF_NEARLY_ALL if rate >= _NEARLY_ALL and blank > 1 else _CHANCE))


def refuse_status_gaps(causes: dict[Surv, Array], has_time: Array, frame: Frame) -> None:
    """Refuse a status that is filled in for one side only. `causes` holds the Surv() calls that share its columns."""
    surv = next(iter(causes))
    stacked = np.array(list(causes.values()))
    blank = np.isnan(stacked).all(axis=0)
    if surv.status is None or blank.all() or blank.mean() < _HARMLESS_BLANKS:
        return
    source = as_factor(frame.column(surv.status.columns()[0]))
    is_event = (stacked[:, ~blank] > 0).any(axis=0)
    is_followed = bool(has_time[blank].any())
    is_blank_at_source = np.isnan(source.values[blank]).all()
    only_events = is_event.all() or (is_blank_at_source and all(map(reads_like_an_event, source.levels)))
    if only_events and (is_followed or blank.mean() >= _HARMLESS_RATE):
        found = "an event"
        calls = [call for one, cause in causes.items() for call in _blank_as_censored(one, cause, source)]
        fix = f"If a blank means censored, write {' + '.join(calls)}."
        if not has_time[blank].all():
            fix = "If a blank means censored, fill in that status, and the time at which follow-up ended."
    elif is_followed and not is_event.any() and len(source.levels) == 1:
        found = "censored"
        fix = f"If a blank means an event, write {surv_call(surv, f'is.na({surv.status})')}."
    else:
        return
    raise PtmessError(
        f"The gaps follow the status: {surv.name!r} is missing in {blank.sum():,} of {len(blank):,} rows "
        f"({frame.where(blank)}), and every other row is {found}. {fix} If they are truly unknown, drop those rows."
    )


def _blank_as_censored(surv: Surv, cause: Array, source: Column) -> list[str]:
    assert surv.status
    if len(surv.status.columns()) > 1 or len(source.levels) > MAX_CAUSES or not (cause > 0).any():
        return [surv_call(surv, f"{operand(surv.status)} %in% TRUE")]
    column = next(node for node in surv.status.walk() if node.kind == "name")
    per_cause = [np.unique(source.values[cause == code]) for code in np.unique(cause[cause > 0])]
    labels = [[source.levels[int(i)] for i in positions if not np.isnan(i)] for positions in per_cause]
    return [surv_call(surv, is_one_of(column, values, source.levels, blank_is_false=True)) for values in labels]
