"""Gray's test of equal cumulative incidence (Annals of Statistics 16, 1988), in the form of R's cmprsk::cuminc.

Group k has Y at risk, the event-free survival S and the incidence F. Then h = Y / S(t-) is the size that the group
would have if only censoring thinned it, and R = h (1 - F(t-)) is the part of that which has not had the event. The
score is that of the log-rank test, with R for the number at risk.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._inference.group_tests import gray_variance
from ptmess._inference.group_tests.group_scores import GroupScores, NoTest
from ptmess._inference.groups import Grouped, rows_by_code
from ptmess._process.risk_sets import RiskSets


def gray(grouped: Grouped, rho: float = 0) -> GroupScores:
    """Summed over strata. Under weights or clusters the variance is the infinitesimal jackknife's."""
    outcomes, n_groups = grouped.outcomes, len(grouped.labels)
    is_robust = outcomes.needs_robust_variance
    score, variance = np.zeros(n_groups), np.zeros((n_groups, n_groups))
    influence = np.zeros((n_groups, len(grouped.group) * is_robust))
    for rows in grouped.rows_by_stratum():
        is_present = np.bincount(grouped.group[rows], minlength=n_groups) > 0
        present, group = np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[grouped.group[rows]]
        if len(present) < 2 or not (outcomes.status[rows] == 1).any():
            continue
        sets = _at_event_times(outcomes.risk_sets.take(rows))
        if outcomes.entry is not None:
            _require_one_origin([sets.take(own) for own in rows_by_code(group, len(present))])
        if is_robust:
            members = rows_by_code(group, len(present))
            stratum = _Stratum([sets.take(own) for own in members], rho)
            score[present] += stratum.score()
            for k, own in enumerate(members):
                influence[np.ix_(present, rows[own])] = stratum.influence(k)
        else:
            own_score, own_variance = gray_variance.score_and_variance(
                sets.enter, sets.exit, sets.status.astype(np.intp), group, len(sets.times), len(present), float(rho)
            )
            score[present] += own_score
            variance[np.ix_(present, present)] += own_variance
    if is_robust:
        by_unit = np.array([outcomes.per_unit(x) for x in influence])
        variance = by_unit @ by_unit.T
    elif not np.isfinite(variance).all() or np.linalg.eigvalsh(variance)[0] < -1e-8 * max(variance.max(), 1):
        raise NoTest("too many events share a time for its variance to be estimated. Compare with contrast(at=)")
    return GroupScores(score, variance)


def _at_event_times(sets: RiskSets) -> RiskSets:
    """Nothing changes between events, so the other times are dropped."""
    if len(sets.exit) < len(sets.times) / 10:  # a small stratum must not pay for the times of all
        kept = np.union1d([0], sets.exit[sets.status > 0])
        enter, leave = (np.searchsorted(kept, at, side="right") - 1 for at in (sets.enter, sets.exit))
    else:
        kept = np.r_[0, np.flatnonzero(sets.n_event)]
        position = np.cumsum(sets.n_event > 0)
        enter, leave = position[sets.enter], position[sets.exit]
    return RiskSets(sets.times[kept], enter, leave, sets.status, sets.weight)


def _require_one_origin(groups: list[RiskSets]) -> None:
    """An incidence adds up all earlier risk, so groups that are watched over different spans differ by that alone."""
    for sets in groups:
        followed = slice(1, sets.exit.max() + 1)
        if (sets.n_risk[followed] == 0).any() or sets.ends_early.any():
            raise NoTest(
                "with delayed entry, a group has nobody at risk for a while, so the incidences do not count from "
                "one origin. Start follow-up later, or use logrank()"
            )


def _before(values: Array, first: float) -> Array:
    return np.insert(values[..., :-1], 0, first, axis=-1)


@dataclass(frozen=True)
class _Stratum:
    """For the robust test: the risk sets on shared times. Arrays are (groups, times), or (times,) if pooled."""

    groups: list[RiskSets]
    rho: float

    @cached_property
    def events(self) -> Array:
        return np.array([x.at_exit(x.weight * (x.status == 1)) for x in self.groups])

    @cached_property
    def uncensored(self) -> Array:
        """h"""
        return np.array([divide(x.at_risk, x.survival_before) for x in self.groups])

    @cached_property
    def at_risk(self) -> Array:
        """R"""
        return self.uncensored * (1 - _before(np.array([x.incidence() for x in self.groups]), 0))

    @cached_property
    def shares(self) -> Array:
        return divide(self.at_risk, self.at_risk.sum(axis=0))

    @cached_property
    def emphasis(self) -> Array:
        """(1 - F(t-))^rho, for the incidence that all groups share under the hypothesis."""
        steps = divide(self.events.sum(axis=0), self.uncensored.sum(axis=0))
        with np.errstate(all="ignore"):
            return np.nan_to_num(_before(1 - np.cumsum(steps), 1) ** self.rho, posinf=0)

    def score(self) -> Array:
        return (self.events - self.shares * self.events.sum(axis=0)) @ self.emphasis

    def influence(self, k: int) -> Array:
        """(groups, rows of group k): each row's weight times the scores' derivative by it, at a fixed emphasis."""
        sets, size = self.groups[k], self.uncensored[k]
        is_own = (np.arange(len(self.groups)) == k)[:, None]
        per_event = self.emphasis * (is_own - self.shares)
        per_risk = -per_event * divide(self.events.sum(axis=0), self.at_risk.sum(axis=0))
        # R = Y (1 + odds(t-)), with the odds of having had a rival against being free of all events.
        rival_hazard = sets.hazard - sets.cause_hazard(1)
        odds = divide(np.cumsum(sets.survival_before * rival_hazard), sets.survival)
        per_odds = divide(sum_from(per_risk * size) - per_risk * size, size)
        at_exit = (sets.status == 1) * per_event[:, sets.exit]
        at_exit += ((sets.status > 0) * odds[sets.exit] + (sets.status > 1)) * per_odds[:, sets.exit]
        while_at_risk = per_risk * (1 + _before(odds, 0)) - per_odds * (rival_hazard + odds * sets.hazard)
        return sets.weight * (at_exit + np.array([sets.over_follow_up(x) for x in while_at_risk]))
