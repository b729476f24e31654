"""Fitting the hazard of every event, and putting them together as one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, dense_rank, divide
from ptmess._hazards.anchoring import anchored, needs_anchor
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.likelihood import Layout, fit_baseline, fit_effect
from ptmess._hazards.model import HazardModel
from ptmess._hazards.terms import Effect, Term, TermMaker
from ptmess._process.process import NO_EVENT
from ptmess._process.stays import Stays
from ptmess._workers import Workers

# About what it takes to tell one period's coefficient from the overall one. Six already follow hazards that cross.
_CASES_PER_PERIOD, _MOST_PERIODS = 50, 6
# Each phase adds to the time of a prediction, and eight already follow a Weibull hazard to within 0.01 of risk.
_CASES_PER_PHASE, _MOST_PHASES = 30, 8
# With five at risk, one event takes less than a fifth off the curve of a subject like them.
_FEWEST_AT_RISK = 5
# A state's own same-day share is pulled toward that of all states with the weight of this many arrivals.
_PULL = 2.0
# If all at risk have had an event or its rival, and the last stood for this little of the curve, the curve has ended.
_NEARLY_NOBODY = 0.05


class Specification(NamedTuple):
    """One event's model. It `is_plain` if nothing is to be shrunk, as in R: each history then has its own baseline."""

    terms: list[Term]
    optional: list[Term]
    period: Array | None = None
    is_plain: bool = False


@dataclass(frozen=True)
class Fitter:
    """What the events of one process share. `parents` has a set of events per event, and `group` a stratum per row.

    If it `fills_gaps`, a plain model gives a history in which nobody was seen the baseline of a part of it.
    """

    exposure: Exposure
    features: Array
    parents: Sequence[int]
    cuts: Array
    efron: bool = True
    group: Array | None = None
    fills_gaps: bool = True

    def fit(self, specify: Callable[[int, TermMaker], Specification], workers: Workers) -> HazardModel:
        stays, events = self.exposure.stays, range(len(self.parents))

        def fit_event(k: int) -> tuple[Layout, Effect, Array]:
            maker = TermMaker(stays.process, self.parents[k], len(self.features))
            return self._fit_event(k, maker, specify(k, maker))

        model = self._assembled(*zip(*workers.for_rows(len(stays)).map(fit_event, events, "Hazards"), strict=True))
        for k in (k for k in events if needs_anchor(stays, k, self.parents[k])):
            at_risk = self.exposure.at_risk_of(k)
            model = anchored(model, k, at_risk, self._overall_hazard(k, at_risk), self.features, workers)
        return model

    def _fit_event(self, k: int, maker: TermMaker, specification: Specification) -> tuple[Layout, Effect, Array]:
        """Formula 4, then formula 5. Each history has a baseline of its own, or else terms on one baseline."""
        terms, optional, period, is_plain = specification
        stays = self.exposure.at_risk_of(k)
        known = stays.take(stays.unknown & maker.parents == 0) if stays.unknown.any() else stays
        stratum = np.zeros((len(maker.history), len(self.cuts) + 1), np.intp)
        # Anchoring scales one baseline that all states share, and that has a step wherever there is a case.
        if is_plain and not needs_anchor(self.exposure.stays, k, maker.parents):
            stays, period = known, np.zeros(len(self.exposure.grid), np.intp)
            stratum += 2 * dense_rank(seen_histories(maker, known) if self.fills_gaps else maker.history)[:, None]
            stratum[maker.is_after, 0] += 0 in self.cuts
        else:
            terms = [*terms, *maker.of_history(), *maker.of_day(self.cuts)]
        period = self._periods(stays.take(stays.event == k)) if period is None else period
        layout = Layout(k, self.exposure.grid, period, self.cuts, stratum, self.efron)
        effect = fit_effect(known, self.features, layout, terms, optional, self.group)
        fewest_at_risk = 0 if is_plain else min(_FEWEST_AT_RISK, np.sqrt(len(stays)))
        return layout, effect, fit_baseline(stays, self.features, layout, effect, fewest_at_risk)

    def _periods(self, cases: Stays) -> Array:
        """Each interval's period. They hold about equal numbers of cases."""
        case_ticks = cases.stop
        n_cases = np.bincount(self.exposure.grid.interval(case_ticks), minlength=len(self.exposure.grid))
        n_periods = np.clip(len(case_ticks) // _CASES_PER_PERIOD, 1, _MOST_PERIODS)
        midpoint = divide(np.cumsum(n_cases) - n_cases / 2, len(case_ticks))
        return dense_rank(np.minimum(midpoint * n_periods, n_periods - 1).astype(np.intp))

    def _overall_hazard(self, k: int, stays: Stays) -> Array:
        grid, n_states = self.exposure.grid, len(stays.process.states)
        layout = Layout(k, grid, np.zeros(len(grid), np.intp), self.cuts[:0], np.zeros((n_states, 1), np.intp))
        nothing = Effect(np.zeros((1, n_states, 0)), np.zeros((1, n_states, 1)))
        fewest_at_risk = _FEWEST_AT_RISK if len(self.features) else 0
        return fit_baseline(stays, self.features, layout, nothing, fewest_at_risk)[:, 0, 0]

    def _assembled(
        self, layouts: Sequence[Layout], effects: Sequence[Effect], baselines: Sequence[Array]
    ) -> HazardModel:
        """From events and states to transitions. Equal rows of coefficients are kept once, to save predictions time."""
        stays, n_phases = self.exposure.stays, len(self.cuts) + 1
        rows: dict[tuple[float, ...], int] = {}
        baseline, predictor, duration_effects = [], [], []
        for origin, k, _, same_day_only in stays.process.transitions:
            state = stays.process.states.index(origin)
            per_period = [rows.setdefault(tuple(x), len(rows)) for x in effects[k].slopes[:, state]]
            predictor.append(np.take(per_period, layouts[k].period))
            baseline.append(baselines[k][:, state] * (not same_day_only))
            shift = np.broadcast_to(effects[k].shift[0, state], n_phases)
            duration_effects.append(shift - shift.mean())
        stack = stays.cohort.stack
        if stack is not None:
            stays = replace(
                stays, start=stack.time[stays.row] + stays.start.clip(0), stop=stack.time[stays.row] + stays.stop
            )
        # The last phases are one, if no hazard tells them apart.
        n_cuts = np.flatnonzero(np.diff(baseline).any(axis=(0, 1))).max(initial=-1) + 1
        return HazardModel(
            process=stays.process,
            grid=self.exposure.grid,
            baseline=np.stack(baseline, axis=2)[:, : n_cuts + 1].copy(),
            predictor=np.stack(predictor, axis=1),
            coefficients=np.array(list(rows)),
            cuts=self.cuts[:n_cuts],
            duration_effects=np.stack(duration_effects, axis=1)[: n_cuts + 1],
            same_day=_same_day_shares(self.exposure),
            parents=np.array(self.parents, np.int64),
            last_times=_last_times(stays, has_covariates=len(self.features) > 0),
            windows=stays.records.window,
            first_origin=None if stack is None else float(stack.time.min()),
        )


def seen_histories(maker: TermMaker, stays: Stays) -> Array:
    """Per state, its history or, if nobody was at risk with that, the largest part of it with which someone was."""
    seen = sorted({0, *np.unique(stays.state & maker.parents).tolist()}, key=int.bit_count, reverse=True)
    return np.array([next(part for part in seen if history & part == part) for history in maker.history])


def choose_cuts(exposure: Exposure, parents: Sequence[int], *, day_only: bool = False) -> Array:
    """The durations that part the phases, which all events share. They hold equal numbers of cases.

    A cut at 0 makes the day of arrival a phase, if one event's instant ever follows another's.
    """
    stays, is_instant = exposure.stays, exposure.grid.is_instant
    day = np.zeros(int(any(parents) and (is_instant[1:] & is_instant[:-1]).any()))
    is_later_case = (stays.event != NO_EVENT) & (stays.state & np.take(parents, stays.event) > 0)
    cases = stays.take(is_later_case & (stays.stop > stays.arrival))
    n_phases = min(int(np.bincount(cases.event).max(initial=0)) // _CASES_PER_PHASE, _MOST_PHASES)
    if day_only or n_phases < 2:
        return day
    durations = cases.stop - cases.arrival
    # Just past a duration, so that rounding cannot put equal durations in different phases.
    cuts = np.unique(np.quantile(durations, np.arange(1, n_phases) / n_phases, method="lower")) * (1 + 1e-9)
    return np.append(day, cuts[cuts < durations.max()])


def _same_day_shares(exposure: Exposure) -> Array:
    """Per transition, the share of those who reach its origin who take it within the same tick.

    If a of n did, and a share p over all states, that is (a + 2 p) / (n + 2).
    The first row is for ordinary intervals. The second is for instants, whose own hazards already hold every jump
    but those that can only happen on the day.
    """
    stays, process = exposure.in_ticks, exposure.stays.process
    arrivals = stays.take((stays.opened_by != NO_EVENT) & (stays.start > 0))
    is_ordinary = ~exposure.grid.is_instant[exposure.grid.interval(arrivals.start)]
    reached, taken = np.zeros((2, len(process.transitions)))
    for e, (origin, k, _, same_day_only) in enumerate(process.transitions):
        rows = np.flatnonzero((arrivals.state == origin) & (same_day_only | is_ordinary))
        rows = rows[same_day_only | process.holds(arrivals.watched[rows], k)]
        goes_on = (arrivals.event[rows] == k) & (same_day_only | (arrivals.stop[rows] == arrivals.start[rows]))
        reached[e], taken[e] = arrivals.weight[rows].sum(), arrivals.weight[rows[goes_on]].sum()
    origins, event, _, is_same_day_only = np.array(process.transitions).T
    overall = divide(np.bincount(event, taken), np.bincount(event, reached))[event]
    share = (taken + _PULL * overall) / (reached + _PULL) * (origins > 0)
    share /= np.maximum(np.bincount(process.index(origins), share), 1)[process.index(origins)]
    return np.array([share, share * is_same_day_only])


def _last_times(stays: Stays, *, has_covariates: bool) -> Array:
    """Per event, the time after which nothing is known of it. That is later if its risk is over for everyone."""
    last_times = stays.last_watched.copy()
    latest = last_times.max() if has_covariates else np.inf
    for k in np.flatnonzero(last_times < latest).tolist():
        own = stays.at_risk_of(k)
        sets = replace(own, weight=np.ones(len(own))).outcomes(~stays.process.is_open(own.target, k)).risk_sets
        last = sets.exit.max(initial=0)
        is_over = sets.hazard[last] == 1
        if is_over and not (has_covariates and sets.survival_before[last] >= _NEARLY_NOBODY * sets.n_risk[last]):
            last_times[k] = latest
    return last_times
