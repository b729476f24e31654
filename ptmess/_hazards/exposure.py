"""The time at risk of one event, cut wherever the subject's history changes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._hazards.clock import Clock
from ptmess._process.risk_sets import RiskSets
from ptmess._process.timeline import Timeline

# Events on one day are this far apart on the clock, in their tie order. A stay under _BRIEF is such a gap.
_TIE_GAP, _BRIEF = 1e-9, 1e-7
# After the last check for an event, it is taken not to have happened until that much hazard has passed.
_DOUBT = 0.03
# Cox models see the clock in about this many ticks, which spares them all sorting.
_N_TICKS = 4096


@dataclass(frozen=True)
class Exposure:
    """A row per stay: `subject` is at risk from `start` to `stop` on the clock, and `is_case` if the event ends it.

    `state` has the bits of the events that have happened, the last of them at the time `since`. `unknown` has the
    bits of those that may have happened unseen. The weights are scaled to the information that they carry.
    """

    clock: Clock
    subject: Array
    start: Array
    stop: Array
    is_case: Array
    state: Array
    unknown: Array
    since: Array
    weight: Array

    def __len__(self) -> int:
        return len(self.subject)

    def take(self, rows: Array) -> "Exposure":
        return replace(self, **{x.name: getattr(self, x.name)[rows] for x in fields(self)[1:]})

    def joined(self, other: "Exposure") -> "Exposure":
        columns = (np.concatenate([getattr(self, x.name), getattr(other, x.name)]) for x in fields(self)[1:])
        return Exposure(self.clock, *columns)

    def lasting(self) -> "Exposure":
        """Without the stays between two events on one day."""
        return self.take(np.flatnonzero(~self.is_brief))

    @property
    def is_brief(self) -> Array:
        return self.stop - self.start < _BRIEF

    def between(self, first: int, stop: int) -> tuple["Exposure", Array]:
        """The time at risk in the intervals first to stop - 1, and the rows that have any."""
        rows = np.flatnonzero((self.stop > first + _BRIEF) & (self.start < stop - _BRIEF))
        part = self.take(rows)
        is_case = part.is_case & (part.stop < stop + _BRIEF)
        return replace(part, start=part.start.clip(min=first), stop=part.stop.clip(max=stop), is_case=is_case), rows

    def split_at_day_end(self) -> tuple["Exposure", "Exposure"]:
        """The time at risk on the day of the last event, and after that day."""
        day_end = self.clock.read(self.since)
        is_case = self.is_case & (self.stop < day_end + _BRIEF)
        on_the_day = replace(self, stop=np.minimum(self.stop, day_end), is_case=is_case)
        return on_the_day.lasting(), replace(self, start=np.maximum(self.start, day_end)).lasting()

    @cached_property
    def interval(self) -> Array:
        """The interval in which each stay ends."""
        return np.maximum(np.ceil(self.stop - _BRIEF).astype(np.intp) - 1, 0)

    @cached_property
    def risk_sets(self) -> RiskSets:
        ticks = -(-_N_TICKS // max(len(self.clock), 1))
        enter = np.floor((self.start + _BRIEF) * ticks).astype(np.intp)
        leave = np.ceil((self.stop - _BRIEF) * ticks).astype(np.intp)
        times = np.arange(len(self.clock) * ticks + 1) / ticks
        return RiskSets(times, enter, np.maximum(leave, enter), self.is_case, self.weight)

    def events(self, values: Array) -> Array:
        """Per interval, the sum of `values` over the cases."""
        return np.bincount(self.interval, values * self.is_case, len(self.clock)).astype(float)

    def time_at_risk(self, values: Array) -> Array:
        """Per interval, the sum of `values` times the share of the interval spent at risk."""

        def up_to(reading: Array) -> Array:
            interval = np.floor(reading + _BRIEF).astype(np.intp)
            share = np.where(reading - interval < _BRIEF, 0, reading - interval)
            whole = sum_from(np.bincount(interval, values, len(self.clock) + 1))
            return whole[1:] + np.bincount(interval, values * share, len(self.clock) + 1)[:-1]

        return np.maximum(up_to(self.stop) - up_to(self.start), 0)


def make_exposures(timeline: Timeline, clock: Clock) -> list[Exposure]:
    """One per event."""
    process = timeline.process
    reading = clock.read(timeline.time) + _TIE_GAP * len(process.events)
    for k, happened in enumerate(timeline.happened):
        reading[k, happened] = clock.read_event(timeline.time[k, happened], k) + _TIE_GAP * process.tie_rank[k]
    entry = np.where(np.isneginf(timeline.entry), 0, clock.read(np.maximum(timeline.entry, 0)))
    happens = np.where(timeline.happened, reading, np.inf)
    alone = [_exposure_alone(timeline, clock, k, entry[k], reading[k], happens) for k in range(len(reading))]
    lost = np.array([_lost_from(x, reading[k], timeline.censored[k]) for k, x in enumerate(alone)])
    return [_cut_at_history(x, timeline, k, happens, lost) for k, x in enumerate(alone)]


def _closing(timeline: Timeline, k: int) -> Array:
    """Which events end the risk of event k: itself, its rivals and its parts."""
    return (np.array(timeline.process.brings) & timeline.process.closed_by[k]) > 0


def _exposure_alone(timeline: Timeline, clock: Clock, k: int, entry: Array, reading: Array, happens: Array) -> Exposure:
    stop = np.minimum(reading, happens[_closing(timeline, k)].min(axis=0))
    subject = np.flatnonzero(stop - entry >= _BRIEF)
    nothing = np.zeros(len(subject), np.int64)
    is_case = (stop == happens[k])[subject]
    weight = timeline.weight[k, subject]
    since = np.zeros(len(subject))
    exposure = Exposure(clock, subject, entry[subject], stop[subject], is_case, nothing, nothing, since, weight)
    if np.ptp(timeline.weight[k]) == 0:
        return replace(exposure, weight=np.ones(len(subject)))
    return replace(exposure, weight=weight * exposure.risk_sets.information_scale())


def _lost_from(exposure: Exposure, reading: Array, censored: Array) -> Array:
    """Per subject, the clock from which the event may well have happened unseen."""
    hazard = divide(exposure.events(exposure.weight), exposure.time_at_risk(exposure.weight))
    cumulative, ticks = np.concatenate([[0], np.cumsum(hazard)]), np.arange(len(hazard) + 1)
    lost = np.full(len(reading), np.inf)
    doubtful = np.interp(np.nan_to_num(reading[censored]), ticks, cumulative) + _DOUBT
    lost[censored] = np.interp(doubtful, cumulative, ticks, right=np.inf)
    return lost


def _cut_at_history(alone: Exposure, timeline: Timeline, k: int, happens: Array, lost: Array) -> Exposure:
    others = np.flatnonzero(~_closing(timeline, k))
    cuts = np.vstack([happens[others], lost[others]])[:, alone.subject]
    which, row = np.nonzero(cuts < alone.stop)
    if not len(row):
        return alone
    # Each row of `alone` gives a first stay, and each cut one more.
    at = np.concatenate([np.full(len(alone), -np.inf), cuts[which, row]])
    event, is_seen = others[which % len(others)], which < len(others)
    when = np.concatenate([np.zeros(len(alone)), np.where(is_seen, timeline.time[event, alone.subject[row]], 0)])
    brought = np.concatenate([alone.state, np.array(timeline.process.brings)[event] * is_seen])
    doubted = np.concatenate([alone.unknown, (1 << event) * ~is_seen])
    row = np.concatenate([np.arange(len(alone)), row])
    order = np.lexsort([at, row])
    row, at, state, unknown, since = row[order], at[order], brought[order], doubted[order], when[order]
    follows = np.flatnonzero(row[1:] == row[:-1]) + 1
    for _ in range(np.bincount(row).max() - 1):
        state[follows] |= state[follows - 1]
        unknown[follows] |= unknown[follows - 1]
        since[follows] = np.maximum(since[follows], since[follows - 1])
    stays = alone.take(row)
    start = np.maximum(stays.start, at)
    stays.stop[follows - 1] = at[follows]
    stays.is_case[follows - 1] = False
    stays = replace(stays, start=start, state=state, unknown=unknown & ~state, since=since)
    return stays.take(np.flatnonzero(stays.stop > stays.start))
