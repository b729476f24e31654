"""Follow-up as stays in states: the one account of it from which curves, regressions and hazards are derived."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, dense_rank, ranges
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import EVENT_FREE, NO_EVENT, Process
from ptmess._process.records import Records, first_event_records, make_records
from ptmess._process.split import Pieces, per_subject
from ptmess._process.time_scales import is_later


@dataclass(frozen=True)
class Stays:
    """A `subject` is in a `state` during (start, stop], with the covariates of one `row` of the `cohort`.

    A stay ends with an `event`, or with NO_EVENT where only the watch changes. Events on one day come in the process's
    order, with stays of no length between them, and `target` is the state at the end of that day. The state was
    reached at the time `arrival`, and `opened_by` is the event that did so, if the stay starts with it.

    `watched` is the set of events that the subject is seen to be at risk of, and `unknown` the set of those that may
    have happened unseen. A start of -inf means from before time 0.
    """

    cohort: Cohort
    records: Records
    subject: Array
    row: Array
    start: Array
    stop: Array
    state: Array
    event: Array
    target: Array
    arrival: Array
    opened_by: Array
    watched: Array
    unknown: Array
    weight: Array

    def __len__(self) -> int:
        return len(self.row)

    @property
    def process(self) -> Process:
        return self.records.process

    @property
    def unit(self) -> Array:
        return self.cohort.unit[self.row]

    def take(self, rows: Array) -> "Stays":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Stays(self.cohort, self.records, *(getattr(self, name)[rows] for name in _COLUMNS))

    def joined(self, other: "Stays") -> "Stays":
        columns = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS)
        return Stays(self.cohort, self.records, *columns)

    def within(self, start: Array | float, stop: Array | float) -> "Stays":
        """The parts that lie in (start, stop], which may differ between stays."""
        rows = np.flatnonzero((self.stop > start) & (self.start < stop) & np.less(start, stop))
        part = self.take(rows)
        start, stop = (np.broadcast_to(x, len(self))[rows] for x in (start, stop))
        opens, closes = part.start >= start, part.stop <= stop
        return replace(
            part,
            start=np.maximum(part.start, start),
            stop=np.minimum(part.stop, stop),
            event=np.where(closes, part.event, NO_EVENT),
            target=np.where(closes, part.target, part.state),
            opened_by=np.where(opens, part.opened_by, NO_EVENT),
        )

    @cached_property
    def last_watched(self) -> Array:
        """Per event, the last time at which anyone is seen to be at risk of it."""
        events = range(len(self.process.events))
        return np.array([self.stop[self.process.holds(self.watched, k)].max(initial=0) for k in events])

    def at_risk_of(self, k: int) -> "Stays":
        """Those of some length in which event k can happen, and is watched for."""
        is_at_risk = self.process.holds(self.watched, k) & self.process.is_open(self.state, k)
        stays = self.take(is_at_risk & (self.stop > self.start))
        return replace(stays, weight=stays.weight * self.records.stand_in[k, stays.subject])

    def in_known_state(self) -> "Stays":
        """Those of some length in which every event that could come next is watched for. A day makes one move."""
        is_known = (self.unknown == 0) & (self.watched == self.process.open_events(self.state))
        stays = self.take(is_known & (self.stop > self.start))
        return replace(stays, weight=stays.weight * self.records.stand_in.max(axis=0)[stays.subject])

    def outcomes(self, status: Array) -> Outcomes:
        """A row per stay, for an estimate on the data's own times."""
        is_weighted = self.cohort.weight is not None or (self.weight != 1).any()
        return Outcomes(
            self.stop,
            status,
            self.start if np.isfinite(self.start).any() else None,
            self.weight if is_weighted else None,
            None if self.cohort.cluster is None else dense_rank(self.unit),
            self.subject,
        )

    def from_landmark(self, landmark: float, state: int | None = None) -> "Stays":
        """The later stays of those at risk at the landmark, in any state or in the one given.

        A first stay takes each from event-free to its state at the landmark, so that a curve starts from their shares.
        Those who enter later, still event-free, were so at the landmark too, and join when they enter.
        """
        later = self.take(is_later(self.stop, np.array(landmark)))
        in_time = later.take(np.argsort(later.start, kind="stable"))
        first = in_time.take(np.unique(in_time.subject, return_index=True)[1])
        first = first.take(~is_later(first.start, np.array(landmark)) | (first.state == EVENT_FREE))
        if state is not None:
            first = first.take(first.state == state)
        later = later.take(np.isin(later.subject, first.subject))
        later = replace(later, start=np.where(is_later(later.start, np.array(landmark)), later.start, landmark))
        present = first.take(~is_later(first.start, np.array(landmark)))
        start, stop, event_free = (np.full(len(present), x) for x in (-np.inf, landmark, EVENT_FREE))
        return replace(present, start=start, stop=stop, state=event_free, target=present.state).joined(later)


_COLUMNS = [column.name for column in fields(Stays)[2:]]


def make_stays(cohort: Cohort, process: Process, first_of: str | None = None) -> Stays:
    """Split rows give what one row per subject gives, but for their gaps, covariates and weights.

    With `first_of`, there are only that event and its rivals, as competing causes.
    """
    if cohort.stack is not None and cohort.stack.subjects.recurrent:
        own = make_stays(cohort.stack.rows(), process, first_of)
        return _without_gaps(_restarted(own, cohort, np.arange(len(cohort))))
    if cohort.stack is not None:
        return _restarted(make_stays(cohort.stack.subjects, process, first_of), cohort, cohort.stack.subject)
    subjects = per_subject(cohort)
    records = make_records(subjects, process) if first_of is None else first_event_records(subjects, process, first_of)
    stays = _follow(records, subjects)
    return stays if cohort.subject is None else _cut_at_rows(stays, cohort)


def stays_per_model(cohort: Cohort, process: Process) -> list[Stays]:
    """Those of all events; or, past the limit on states, those of each leading event with its rivals."""
    if process.is_within_limit:
        return [make_stays(cohort, process)]
    return [make_stays(cohort, process, event) for event in process.events if process.leader(event) == event]


def _follow(records: Records, cohort: Cohort) -> Stays:
    """Each round gives every subject one more stay, up to its next event, or to the next start or end of a watch."""
    process, n = records.process, len(cohort)
    bits, brings, rank = (np.array(x)[:, None] for x in (process.bits, process.brings, process.tie_rank))
    subject: Array
    arrival: Array
    subject, start, arrival = np.arange(n), np.fmin.reduce(records.entry), np.zeros(n)
    state, opened_by = np.full(n, EVENT_FREE), np.full(n, NO_EVENT)
    # The events whose follow-up has stopped, and those of them that could still happen then.
    stopped = unknown = (bits * np.isnan(records.time)).sum(axis=0)
    rounds = []
    while len(subject):
        entry, time, happened = records.entry[:, subject], records.time[:, subject], records.happened[:, subject]
        can_follow = process.open_events(state)
        unknown = (unknown | (stopped & can_follow)) & ~state
        is_ahead = (bits & can_follow & ~stopped > 0) | (happened & (bits & state == 0))
        has_entered = entry <= start
        change = np.where(is_ahead, np.where(has_entered, time, entry), np.inf)
        stop = np.maximum(change.min(axis=0), start)
        ends = is_ahead & has_entered & (time <= stop)
        happens = ends & happened
        has_event = happens.any(axis=0)
        event = np.where(has_event, np.where(happens, rank, len(rank)).argmin(axis=0), NO_EVENT)
        target = state | np.bitwise_or.reduce(brings * happens)
        watched = (bits * (is_ahead & has_entered)).sum(axis=0)
        goes_on = np.flatnonzero(np.isfinite(stop))
        columns = subject, subject, start, stop, state, event, target, arrival, opened_by, watched, unknown
        rounds.append([x[goes_on] for x in (*columns, cohort.mass[subject])])

        stopped = stopped | (bits * ends).sum(axis=0) * ~has_event
        state, arrival = state | brings[event, 0] * has_event, np.where(has_event, stop, arrival)
        subject, start, arrival, state, opened_by, stopped, unknown = (
            x[goes_on] for x in (subject, stop, arrival, state, event, stopped, unknown)
        )
    return Stays(cohort, records, *map(np.concatenate, zip(*rounds, strict=True)))


def _cut_at_rows(stays: Stays, cohort: Cohort) -> Stays:
    """Pair each stay with each row of its subject, and keep what they share."""
    assert cohort.subject is not None
    pieces = Pieces.of_rows(cohort)
    owner = cohort.subject[pieces.rows]
    first, count = np.searchsorted(owner, stays.subject), np.bincount(owner)[stays.subject]
    stay = np.repeat(np.arange(len(stays)), count)
    piece = ranges(first, count)
    start, stop, row = pieces.start[piece], pieces.stop[piece], pieces.rows[piece]
    pairs = replace(stays.take(stay), cohort=cohort, row=row, weight=cohort.mass[row])
    return _parts_within(pairs, start, stop)


def _parts_within(pairs: Stays, start: Array, stop: Array) -> Stays:
    # A stay of no length belongs to the stretch that ends that day.
    between_events = pairs.take((pairs.start == pairs.stop) & (start < pairs.stop) & (pairs.stop <= stop))
    lasting = pairs.within(start, stop)
    return lasting.take(lasting.stop > lasting.start).joined(between_events)


def _without_gaps(stays: Stays) -> Stays:
    """Pair each stay since an origin with each stretch in which its subject is at risk."""
    gaps, stack = stays.cohort.gaps, stays.cohort.stack
    if gaps is None or stack is None:
        return stays
    count = gaps.count + 1
    pairs = stays.take(np.repeat(np.arange(len(stays)), count[stays.row]))
    stretch = ranges((np.cumsum(count) - count)[stays.row], count[stays.row])
    start, stop = (x[stretch] - stack.time[pairs.row] for x in gaps.between())
    is_ahead = stop > 0
    return _parts_within(pairs.take(is_ahead), np.where(start > 0, start, -np.inf)[is_ahead], stop[is_ahead])


def _restarted(stays: Stays, cohort: Cohort, owner: Array) -> Stays:
    """For each origin, what is left of the stays of its `owner`, on a clock that starts there."""
    assert cohort.stack is not None
    origin = cohort.stack.time
    by_subject = np.argsort(stays.subject, kind="stable")
    first, end = (np.searchsorted(stays.subject[by_subject], owner, side) for side in ("left", "right"))
    row, stay = np.repeat(np.arange(len(owner)), end - first), by_subject[ranges(first, end - first)]
    is_ahead = is_later(stays.stop[stay], origin[row])
    row, later = row[is_ahead], stays.take(stay[is_ahead])
    old = stays.records
    entry, time = old.entry[:, owner] - origin, old.time[:, owner] - origin
    records = replace(old, entry=entry, time=time, happened=old.happened[:, owner], stand_in=old.stand_in[:, owner])
    is_open = ~is_later(later.start, origin[row])
    return replace(
        later,
        cohort=cohort,
        records=records,
        subject=row,
        row=row,
        start=np.where(is_open, -np.inf, later.start - origin[row]),
        stop=later.stop - origin[row],
        arrival=np.where(later.state == EVENT_FREE, 0, later.arrival - origin[row]),
        opened_by=np.where(is_open, NO_EVENT, later.opened_by),
        weight=cohort.mass[row],
    )


def recurrent_stays(cohort: Cohort, event: str, rivals: Iterable[str]) -> Stays:
    """For each origin, the waits for every later occurrence and for the end, all in the state event-free."""
    assert cohort.stack is not None
    follow_up, origin = cohort.stack.rows().follow_up, cohort.stack.time
    own = follow_up[event].occurrences
    assert own is not None
    # The records may stay open after a death, but that is no time at risk.
    ruled_out = (np.where(follow_up[x].status == 1, follow_up[x].time, np.inf) for x in rivals)
    own = replace(own, end=np.minimum.reduce([own.end, *ruled_out]))
    row, last = np.repeat(np.arange(len(cohort)), own.count + 1), np.cumsum(own.count + 1) - 1
    stop = np.insert(own.times, last - np.arange(len(cohort)), own.end) - origin[row]
    start, happens = np.roll(stop, 1), np.zeros(len(row), np.intp)
    start[last - own.count], happens[last] = -np.inf, NO_EVENT
    none, process = np.zeros(len(row), np.intp), Process.from_terminal([event], {})
    span = np.full((1, len(cohort)), -np.inf), (own.end - origin)[None]
    records = Records(process, *span, np.zeros((1, len(cohort)), bool), np.ones((1, len(cohort))), np.zeros(1))
    columns = row, row, start, stop, none, happens, none, none * 0.0, none + NO_EVENT, none + 1, none, cohort.mass[row]
    return _without_gaps(Stays(cohort, records, *columns).take(stop > np.maximum(start, 0)))
