"""Which events rule out which: as the user says, or as the follow-up shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._process.cohort import Cohort
from ptmess._process.competing import with_overlaps, with_rivals
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later, require_one_unit, rounding_margin, visit_margin

# Time grows with the square of the events, and past this a fit takes many minutes.
MAX_EVENTS = 50
# Real data have exceptions: a terminal event may leave this share of the follow-up or the events expected after it.
_EXCEPTIONS = 0.1
# The chance, at most, that follow-up ended so often for other reasons. A hair over 1%, which one subject can reach.
_COINCIDENCE = 0.01001
# One subject's follow-up is never surer than this to go on, or, if it stops on the very day, to outlast that day.
_SURE_TO_GO_ON, _SURE_TO_OUTLAST = 0.95, 0.99
# Fewer stops on the very day than this share are the fatal cases of an event that most survive.
_MANY_ON_THE_DAY = 1 / 3
# Illness may thin out the visits that follow it, but hardly to this share of those expected.
_FEW_VISITS = 0.25
# If this many events were expected and none came, chance is below 1 in 20,000.
_TELLING_ABSENCE = 10
# A doubt that moves no probability by more than this is not worth a question.
_NEGLIGIBLE = 0.02


def find_process(terminal: object, events: Events, cohort: Cohort | None = None) -> Process:
    """The states that `terminal` allows: "auto", a list or a mapping.

    The `cohort` tells which events recur, and which are seen only at visits.
    """
    if len(events) > MAX_EVENTS:
        raise PtmessError(f"There are {len(events):,} events; the limit is {MAX_EVENTS}. Merge the rare ones.")
    require_one_unit(events)
    at_visits = [] if cohort is None else cohort.interval_censored
    exact = {name: x for name, x in events.items() if name not in at_visits}
    if isinstance(terminal, str) and terminal == "auto":
        pairs = _found_pairs(exact) | (set() if cohort is None else _ending_recurrences(cohort))
        pairs |= _pairs_at_visits(events, at_visits, pairs)
    elif isinstance(terminal, Mapping):
        pairs = {(j, k) for j in _names(list(terminal), events) for k in _names(terminal[j], events)}
    else:
        pairs = {(j, k) for j in _names(terminal, events) for k in events}
    process = Process(tuple(events), frozenset((j, k) for j, k in pairs if j != k))
    if not at_visits:
        return with_overlaps(process, events)
    _refuse_overlaps(with_overlaps(process.only(exact), exact), at_visits[0])
    process.require_within_limit(f"{at_visits[0]!r}, which is seen only at visits,")
    return process


def _refuse_overlaps(exact: Process, at_visits: str) -> None:
    unsupported = f"That is not supported beside {at_visits!r}, which is seen only at visits."
    for part, composite in sorted(exact.implies):
        raise PtmessError(
            f"{composite!r} is a composite that includes {part!r}. {unsupported} Give each part a Surv()."
        )
    for j, k in sorted(exact.coincide):
        raise PtmessError(
            f"{j!r} and {k!r} rule each other out, yet some subjects have both on one day. {unsupported} "
            "Count only one of them in those subjects."
        )


def _names(given: object, events: Events) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if unknown := [name for name in names if not isinstance(name, str) or name not in events]:
        raise PtmessError(
            f"terminal names {listing(unknown)}, but the events are {listing(events, 20)}. "
            "Give 'auto', a list of events ([] for none), or a mapping from each to those that it rules out."
        )
    return [str(name) for name in names]


@dataclass(frozen=True)
class _Evidence:
    """What became of the follow-up for one event, in the subjects who had another while it was still open.

    The arrays have a value for each of those `rows`. `expected_to_follow` counts events in the follow-up that ran on.
    """

    rows: Array
    on_the_day: Array
    runs_on: Array
    chance_to_run_on: Array
    n_following: int
    expected_to_follow: float

    @property
    def ends_follow_up(self) -> bool:
        """Next to nobody is followed further, though many would be otherwise."""
        coincidence = np.log1p(-self.chance_to_run_on).sum()
        few_run_on = self.runs_on.sum() <= _EXCEPTIONS * self.chance_to_run_on.sum()
        return bool(few_run_on and coincidence < np.log(_COINCIDENCE))

    @property
    def never_follows(self) -> bool:
        return self.n_following <= _EXCEPTIONS * min(self.expected_to_follow, _EXCEPTIONS * len(self.rows))

    def many_stop_on_the_day(self, explained: Array) -> bool:
        """`explained` marks the subjects in whom some terminal event accounts for the stop."""
        open_rows = ~explained[self.rows]
        by_chance = np.sum(1 - self.chance_to_run_on[open_rows])
        excess = self.on_the_day[open_rows].sum() - by_chance
        return bool(excess >= _MANY_ON_THE_DAY * open_rows.sum() and excess > 3 * np.sqrt(by_chance + 1))


def _found_pairs(events: Events) -> set[tuple[str, str]]:
    pairs, doubtful = set(), {}
    for j, k in permutations(events, 2):
        ending, other = events[j], events[k]
        if np.array_equal(ending.time, other.time, equal_nan=True):
            if (ending.status > other.status).any():
                pairs.add((j, k))
        elif (evidence := _weigh(ending, other)).ends_follow_up:
            pairs.add((j, k))
        else:
            doubtful[j, k] = evidence
    plain, conflicts = frozenset(pairs), []
    for (j, k), evidence in doubtful.items():
        explained = np.zeros(len(events[k].time), bool)
        for third in (events[i] for i in events if (i, k) in plain):
            explained |= (third.status == 1) & (third.time <= events[j].time + rounding_margin(events[j], third))
        many_stop = evidence.many_stop_on_the_day(explained)
        is_absent = not evidence.n_following and evidence.expected_to_follow >= _TELLING_ABSENCE
        if is_absent or (many_stop and evidence.never_follows):
            pairs.add((j, k))
        elif many_stop:
            conflicts.append((j, k))
    for j, k in conflicts:
        _ask_if_it_matters(j, k, doubtful[j, k], events, pairs)
    return pairs


def _pairs_at_visits(events: Events, at_visits: list[str], exact_pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """The pairs with an event that is seen only at visits."""
    exact, pairs, doubtful = [name for name in events if name not in at_visits], set(), {}
    for j, k in permutations(events, 2):
        if j in at_visits:
            are_both_seen = (events[j].status & events[k].status).any()
            if not are_both_seen and _weigh(events[j], events[k]).ends_follow_up:
                pairs.add((j, k))
        elif k in at_visits and events[j].status.any():
            evidence = _weigh(events[j], events[k], visit_margin(events[j], events[k]))
            may_be_death = all((j, other) in exact_pairs for other in exact if other != j)
            # However few die, and however long after the last visit, no visit follows.
            if evidence.ends_follow_up or (may_be_death and not evidence.runs_on.any()):
                pairs.add((j, k))
            elif may_be_death and evidence.runs_on.sum() <= _FEW_VISITS * evidence.chance_to_run_on.sum():
                doubtful[j, k] = evidence
    for (j, k), evidence in doubtful.items():
        found = exact_pairs | pairs
        yes, no = (Process(tuple(events), frozenset(chosen)).terminal for chosen in (found | {(j, k)}, found))
        raise PtmessError(
            f"Does {j!r} rule out {k!r}? Of {len(evidence.rows):,} subjects who had {j!r} before {k!r} was seen, only "
            f"{evidence.runs_on.sum():,} had a later visit. If it does, pass terminal={yes!r}, and mend those visits; "
            f"if not, terminal={no or []!r}."
        )
    return pairs


def _ending_recurrences(cohort: Cohort) -> set[tuple[str, str]]:
    """First occurrences say nothing of an event that always comes after one. The ends of follow-up do."""
    pairs = set()
    for k in cohort.recurrent:
        first = cohort.events[k]
        to_end = replace(first, time=cohort.follow_up[k].end, status=np.zeros_like(first.status))
        once = (j for j in cohort.events if j not in cohort.recurrent)
        pairs |= {(j, k) for j in once if _weigh(cohort.events[j], to_end).ends_follow_up}
    return pairs


def refuse_records_open_after_death(cohort: Cohort) -> None:
    """For estimates that take a recurrent event's end as given: the dead would dilute its rate."""
    for k in cohort.recurrent:
        own = cohort.follow_up[k].occurrences
        assert own is not None
        for j in (x for x in cohort.events if x not in cohort.recurrent):
            ending = cohort.follow_up[j]
            stop = np.minimum(np.where(ending.status == 1, ending.time, np.inf), own.end)
            time_before, time_after = np.nansum(stop), np.nansum(own.end - stop)
            is_telling = len(own.times) * time_after > _TELLING_ABSENCE * time_before
            if is_telling and not own.after(stop).count.any():
                raise PtmessError(
                    f"{k!r} never follows {j!r}, yet its follow-up goes on, which would count as time at risk. In the "
                    f"column given as end=, put the time of {j!r} for those who had it."
                )


def _weigh(ending: Outcomes, other: Outcomes, margin: Array | None = None) -> _Evidence:
    margin, sets = rounding_margin(ending, other) if margin is None else margin, other.risk_sets
    happened = (ending.status == 1) & other.known
    runs_on = other.time > ending.time + margin
    # In the order of their times, the searches below are several times faster.
    cases = np.flatnonzero(happened)
    cases = cases[np.argsort(ending.time[cases])]
    rows = cases[((other.status == 0) | runs_on)[cases]]
    at, last_seen, margin = ending.time[rows], other.time[rows], margin[rows]
    day_end = sets.position(at + margin)

    # How long follow-up for `other` lasts when `ending` does not interfere.
    lost = replace(sets, status=other.known & (other.status == 0) & ~happened, weight=sets.weight * ~happened)
    chance = np.minimum(lost.survival[day_end], _SURE_TO_GO_ON)
    # Stopping on the very day is telling in itself, unless others stop on that day anyway.
    on_the_day = np.abs(last_seen - at) <= margin
    is_exact = ~is_later(last_seen, at) & ~is_later(at, last_seen)
    day_start, lost_by = sets.position(at - margin), np.cumsum(lost.hazard)
    within_margin = -np.expm1(lost_by[np.maximum(day_start - 1, 0)] - lost_by[day_end])
    stops_anyway = np.where(is_exact, lost.hazard[sets.exit[rows]], np.maximum(within_margin, 1 - _SURE_TO_GO_ON))
    ends_there = ~is_exact & (lost.survival[day_end] == 0)
    chance[on_the_day] = np.minimum(1 - np.maximum(stops_anyway, ends_there), _SURE_TO_OUTLAST)[on_the_day]

    # The hazard of `other` before `ending` says how many events the follow-up that ran on should hold.
    before = sets.exit.copy()
    before[cases] = np.clip(sets.position(ending.time[cases]), sets.enter[cases], sets.exit[cases])
    cumulative = np.cumsum(replace(sets, exit=before, status=sets.status * (before == sets.exit)).hazard)
    expected = np.sum((cumulative[sets.exit[rows]] - cumulative[day_end])[runs_on[rows]])
    return _Evidence(rows, on_the_day, runs_on[rows], chance, int(other.status[rows].sum()), float(expected))


def _ask_if_it_matters(j: str, k: str, evidence: _Evidence, events: Events, pairs: set[tuple[str, str]]) -> None:
    choices = [Process(tuple(events), frozenset(chosen)) for chosen in (pairs | {(j, k)}, pairs)]
    times = np.nanquantile(events[k].time, np.linspace(0.05, 0.95, 19))
    curves = []
    for process in choices:
        sets = with_rivals(k, events, process).risk_sets
        curves.append(np.array([sets.incidence(), sets.survival])[:, sets.position(times)])
    if (shift := np.abs(curves[0] - curves[1]).max()) > _NEGLIGIBLE:
        raise PtmessError(
            f"Does {j!r} rule out {k!r}? Of {len(evidence.rows):,} subjects who had {j!r} first, follow-up for {k!r} "
            f"stops that day in {evidence.on_the_day.sum():,}, yet {k!r} follows in {evidence.n_following:,}. The "
            f"answer moves a probability by {shift:.2f}. If it does, pass terminal={choices[0].terminal!r}; if not, "
            f"terminal={choices[1].terminal or []!r}."
        )
