"""Kaplan-Meier and Aalen-Johansen curves with R's standard errors, intervals, medians and restricted means."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._inference.curves.influence import sum_influence
from ptmess._inference.estimate import normal_quantile
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import TIE_TOLERANCE, RiskSets

INTERVAL_TYPES = ("log", "log-log", "plain")


@dataclass(frozen=True)
class Curve:
    """An estimate at each position of the outcomes' risk sets."""

    outcomes: Outcomes
    estimate: Array
    std_error: Array
    is_incidence: bool = False

    @property
    def times(self) -> Array:
        return self.outcomes.risk_sets.times

    @property
    def known_until(self) -> float:
        """The last follow-up, or infinity if the curve has reached its end."""
        sets = self.outcomes.risk_sets
        return float(sets.times[-1]) if sets.survival[-1] > 0 else np.inf

    def at(self, times: Array) -> tuple[Array, Array]:
        """The estimate and its standard error; NaN past the last follow-up, unless the curve has reached its end."""
        unknown, at = times > self.known_until, self.outcomes.risk_sets.position(times)
        return np.where(unknown, np.nan, self.estimate[at]), np.where(unknown, np.nan, self.std_error[at])

    def influence(self, widths: Array) -> Array:
        """Each row's influence on the sum of `widths` times the curve, which have a value per position."""
        sets = self.outcomes.risk_sets
        terms = sets.weight * (sets.status == 1) * (sets.mass_per_weight * sum_from(widths))[sets.exit]
        return sum_influence(sets, terms if self.is_incidence else -terms)


def kaplan_meier(outcomes: Outcomes) -> Curve:
    sets = outcomes.risk_sets
    if outcomes.needs_robust_variance:
        return Curve(outcomes, sets.survival, _jackknife_error(outcomes, 1 - sets.survival))
    greenwood = np.cumsum(_greenwood_steps(sets))
    return Curve(outcomes, sets.survival, np.where(sets.survival > 0, sets.survival * np.sqrt(greenwood), np.nan))


def _greenwood_steps(sets: RiskSets) -> Array:
    return divide(sets.n_event, sets.n_risk * (sets.n_risk - sets.n_event))


def aalen_johansen(outcomes: Outcomes) -> Curve:
    """The incidence of cause 1."""
    incidence = outcomes.risk_sets.incidence()
    return Curve(outcomes, incidence, _jackknife_error(outcomes, incidence), is_incidence=True)


def _jackknife_error(outcomes: Outcomes, incidence: Array) -> Array:
    """The infinitesimal jackknife's standard error at every time, in O(n log n).

    A subject's influence on the incidence F at t is a - b F(t) + c (A(t) - B(t) F(t)), where A and B are common to
    all, and (a, b, c) changes only at the subject's entry and exit. So the sum of squared influences follows from
    running sums of the products of each cluster's (a, b, c).
    """
    sets = outcomes.risk_sets
    per_survivor = divide(1.0, sets.event_free)
    common_b = -np.cumsum(sets.hazard * per_survivor)
    common_a = -np.cumsum(sets.mass_per_weight * sets.cause_hazard(1) + incidence * sets.hazard * per_survivor)

    own_b = (sets.status > 0) * per_survivor[sets.exit]
    own_a = (sets.status == 1) * sets.mass_per_weight[sets.exit] + incidence[sets.exit] * own_b
    ones = np.ones(len(sets.exit))
    on_entry = sets.weight * np.array([-common_a[sets.enter], -common_b[sets.enter], ones])
    on_exit = sets.weight * np.array([common_a[sets.exit] + own_a, common_b[sets.exit] + own_b, -ones])
    if outcomes.cluster is None:
        changes = [(sets.enter, 0 * on_entry, on_entry), (sets.exit, on_entry, on_entry + on_exit)]
    else:
        changes = [_cluster_changes(sets, outcomes.cluster, np.hstack([on_entry, on_exit]))]

    basis = [np.ones(len(incidence)), -incidence, common_a - common_b * incidence]
    variance, size = np.zeros(len(incidence)), np.zeros(len(incidence))
    for i, j in zip(*np.triu_indices(3), strict=True):
        steps = sum(np.bincount(at, new[i] * new[j] - old[i] * old[j], len(incidence)) for at, old, new in changes)
        term = (1 + (i != j)) * basis[i] * basis[j] * np.cumsum(steps)
        variance += term
        size += np.abs(term)
    # What is left when the terms cancel is rounding error, which the root would magnify.
    certain = (variance < 1e-13 * size) | (incidence > 1 - 1e-14)
    return np.sqrt(np.where(certain, 0, variance))


def _cluster_changes(sets: RiskSets, cluster: Array, change: Array) -> tuple[Array, Array, Array]:
    """The time of each entry and exit, and the cluster's totals before and after it."""
    at, cluster = np.concatenate([sets.enter, sets.exit]), np.tile(cluster, 2)
    order = np.argsort(cluster * len(sets.times) + at)
    change, cluster = change[:, order], cluster[order]
    running = np.cumsum(change, axis=1)
    after = running - (running - change)[:, np.searchsorted(cluster, cluster)]
    return at[order], after - change, after


def probability_columns(estimate: Array, std_error: Array, kind: str, level: float) -> dict[str, Array]:
    """With limits on the scale of R's conf.type."""
    reach = normal_quantile(level) * std_error
    with np.errstate(all="ignore"):
        if kind == "plain":
            low, high = estimate - reach, estimate + reach
        elif kind == "log":
            low, high = estimate * np.exp(-reach / estimate), estimate * np.exp(reach / estimate)
        else:
            power = np.exp(-reach / (estimate * np.log(estimate)))
            low, high = estimate**power, estimate ** (1 / power)
    low, high = np.where(std_error == 0, estimate, [np.maximum(low, 0), np.minimum(high, 1)])
    return {"estimate": estimate, "std_error": std_error, "conf_low": low, "conf_high": high}


def median(times: Array, survival: Array) -> float:
    """Where the curve falls to one half; the midpoint if it rests there, as R prints it."""
    reached = survival < 0.5 + TIE_TOLERANCE
    if not reached.any():
        return np.nan
    times, survival = times[reached], survival[reached]
    lower = survival < survival[0]
    rests = abs(survival[0] - 0.5) < TIE_TOLERANCE and lower.any()
    return float((times[0] + times[lower.argmax()]) / 2 if rests else times[0])


def median_follow_up(outcomes: Outcomes) -> float:
    """The median of the reverse Kaplan-Meier curve, counted from entry."""
    sets = outcomes.risk_sets
    censored = outcomes.known & (outcomes.status == 0)
    if outcomes.entry is None:
        reverse = replace(sets, status=censored)
    else:
        reverse = Outcomes(outcomes.time - outcomes.entry, censored, weight=outcomes.weight).risk_sets
    return median(reverse.times, reverse.survival)


def step_widths(times: Array, horizon: float) -> Array:
    """How long a step function holds each value between time 0 and the horizon."""
    return np.diff(np.clip(times, 0, horizon), append=horizon)


def area(curve: Curve, horizon: float) -> tuple[float, float]:
    """The area under the curve up to the horizon, and its standard error."""
    outcomes, sets = curve.outcomes, curve.outcomes.risk_sets
    widths = step_widths(sets.times, horizon)
    if curve.is_incidence or outcomes.needs_robust_variance:
        variance = np.sum(outcomes.per_unit(curve.influence(widths)) ** 2)
    else:
        variance = np.sum(sum_from(widths * curve.estimate) ** 2 * _greenwood_steps(sets))
    return float(np.sum(widths * curve.estimate)), float(np.sqrt(variance))
