"""Whether the visits are on the outcomes' clock: in the same unit, and from the same time 0."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import PtmessError, listing
from ptmess._process.cohort import Cohort

# Visits may outlast follow-up for an event, but in most subjects they seldom last twice as long.
_TOO_LONG = 2
# Below the 7 of days and weeks, the closest pair of units in common use.
_TOO_SHORT = 5
# With fewer subjects, all may have late visits by chance.
_FEWEST_SUBJECTS = 5
# Visits that go on to the end of follow-up have a rank correlation with it above this; prognosis alone gives less.
_FOLLOWS = 0.5
# That correlation must also lie this many standard errors from 0.
_CERTAIN = 5
_ADVICE = "Give both in one unit and from one time 0; for ages or dates, pass origin= to longitudinal()."


def require_one_clock(measurements: Measurements, cohort: Cohort, frame: Frame, *, is_learning: bool) -> None:
    """New data may have visits up to any landmark, so only training data can show that the visits are too short."""
    end, bounds = cohort.end, measurements.bounds
    rows = np.flatnonzero((np.diff(bounds) > 0) & (end > 0))
    rows = rows[measurements.time[bounds[rows + 1] - 1] > 0]
    if len(rows) < _FEWEST_SUBJECTS:
        return
    first, last, end = measurements.time[bounds[rows]], measurements.time[bounds[rows + 1] - 1], end[rows]
    events = [x.take(rows) for x in cohort.follow_up.values()]
    has_event = np.any([(x.status > 0) & (x.time == end) for x in events], axis=0)
    if _outlast_follow_up(first, last, end, has_event):
        offending, found = last > end, "go on long after follow-up ends"
        advice = f"{_ADVICE} If the times are right, drop the visits after each subject's follow-up."
    elif is_learning and _shadow_follow_up(first, last, cohort.entry[rows], end):
        offending, found, advice = end > last.max(), "keep step with follow-up, but at far smaller times", _ADVICE
    else:
        return
    where = frame.where(np.isin(np.arange(len(frame)), rows[offending]))
    raise PtmessError(
        f"The visits seem to be in another time unit than the outcomes, or to count from another time 0: they {found}. "
        f"In {where} of the subjects, the last visits are at {listing(last[offending])}, and follow-up ends at "
        f"{listing(end[offending])}. {advice}"
    )


def _outlast_follow_up(first: Array, last: Array, end: Array, has_event: Array) -> bool:
    """Visits may go on after an event, or after a common cut-off. On another clock they outlast every kind of end."""
    if np.mean(first > end) > 0.5 and np.median(first) > end.max():
        return True
    is_own_end = end < end.max()
    kinds = [x for x in (is_own_end & has_event, is_own_end & ~has_event) if x.any()]
    if is_own_end.sum() < _FEWEST_SUBJECTS or last.max() <= _TOO_LONG * end.max():
        return False
    return all(np.median(last[x] / end[x]) > _TOO_LONG for x in kinds)


def _shadow_follow_up(first: Array, last: Array, entry: Array, end: Array) -> bool:
    """Whether the visits tell how long follow-up lasts, among subjects who are followed beyond all visits.

    Visits that were cut at a landmark cannot, nor can baseline visits.
    """
    beyond = end > last.max()
    if beyond.sum() <= _CERTAIN**2:
        return False
    duration, precede_entry = (end - entry)[beyond], np.mean(last < entry) > 0.5
    # The span of the visits serves where they are ages.
    for reach in (last[beyond], (last - np.maximum(first, 0))[beyond]):
        if np.ptp(reach) and np.ptp(duration) and (precede_entry or duration.std() > _TOO_SHORT * reach.std()):
            correlation = pd.Series(reach).rank().corr(pd.Series(duration).rank())
            if correlation > max(_FOLLOWS, _CERTAIN / np.sqrt(len(reach))):
                return True
    return False
