"""How often one event is followed by another on the same day, as a fatal infarction is by death."""

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._hazards.clock import Clock
from ptmess._process.timeline import Timeline

# A state's own share is pulled toward that of all states with the weight of this many arrivals.
_PULL = 2.0


def same_day_shares(timeline: Timeline, clock: Clock) -> Array:
    """Per transition, the share of those who reach its origin who take it on that very day.

    The first row is for ordinary intervals. The second is for instants, whose own hazards already hold every jump
    but those that can only happen on the day.
    """
    process = timeline.process
    arrivals, passed_on = _count_arrivals(timeline, clock)
    origin = np.array([process.states.index(x.origin) for x in process.transitions], np.intp)
    event = np.array([x.event for x in process.transitions], np.intp)
    same_day_only = np.array([x.same_day_only for x in process.transitions], bool)
    reached, taken = (
        np.where(same_day_only, x.sum(axis=0), x[0]) for x in (arrivals[:, origin], passed_on[:, origin, event])
    )
    overall = divide(np.bincount(event, taken), np.bincount(event, reached))[event]
    share = (taken + _PULL * overall) / (reached + _PULL) * (origin > 0)
    share /= np.maximum(np.bincount(origin, share), 1)[origin]
    return np.array([share, share * same_day_only])


def _count_arrivals(timeline: Timeline, clock: Clock) -> tuple[Array, Array]:
    """Outside and in instants: the arrivals in each state, and those of them that each event takes on that day."""
    process = timeline.process
    brings, rank = np.array(process.brings)[:, None], np.array(process.tie_rank)[:, None]
    states = np.array(process.states)
    arrivals, passed_on = np.zeros((2, len(states))), np.zeros((2, len(states), len(rank)))
    for k, has_event in enumerate(timeline.happened):
        subjects = np.flatnonzero(has_event)
        time, happened, weight = (
            timeline.time[:, subjects],
            timeline.happened[:, subjects],
            timeline.weight[k, subjects],
        )
        just_before = happened & (time == time[k]) & (rank < rank[k])
        before = np.bitwise_or.reduce(brings * (just_before | (happened & (time < time[k]))))
        is_instant = np.isin(time[k], clock.edges[:-1][clock.is_instant])
        weight = weight * (before >> k & 1 == 0)
        for counts, state, counted in (
            (arrivals, before | brings[k], weight),
            (passed_on[:, :, k], before, weight * just_before.any(axis=0)),
        ):
            for reached in np.intersect1d(state, states):
                here = state == reached
                counts[:, states == reached] += np.bincount(is_instant[here], counted[here], 2)[:, None]
    return arrivals, passed_on
