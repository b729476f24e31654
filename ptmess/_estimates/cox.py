"""Cox regression on risk sets, by Newton's method, with Efron's or Breslow's ties and an optional normal prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._compile import compiled_in_place
from ptmess._history.risk_sets import RiskSets

_MOST_STEPS = 40
# For prediction, a step that promises less log-likelihood than this is the last: it lands within a tenth of an error.
_ROUGH = 0.05
# With this many cases a pass is worth saving, if the step that it would check moves no log risk by more than this.
_MANY_CASES, _SHORT_MOVE = 1000, 0.3
# exp(30) is beyond any real hazard ratio, and sums of such risks still keep three digits of the smallest.
_LARGEST_LOG_RISK = 30


def relative_risk(log_risk: Array) -> Array:
    return np.exp(np.clip(log_risk, -_LARGEST_LOG_RISK, _LARGEST_LOG_RISK))


def breslow(sets: RiskSets, happened: Array, log_risk: Array) -> Array:
    """The steps of the baseline hazard of the events marked in `happened`."""
    return divide(sets.at_exit(sets.weight * happened), sets.over_risk_set(sets.weight * relative_risk(log_risk)))


@dataclass(frozen=True)
class Lingering:
    """Rows that stay in the risk set after their exit, up to the position `until`, as in Fine and Gray's model.

    There a row counts by its `row_factor` times the position's `time_factor`.
    """

    rows: Array
    until: Array
    row_factor: Array
    time_factor: Array


@dataclass(frozen=True)
class CoxData:
    """`x` is (rows, covariates), and `happened` marks the cases."""

    sets: RiskSets
    happened: Array
    x: Array
    offset: Array | float = 0.0
    efron: bool = True
    lingering: Lingering | None = None
    largest_log_risk: float = _LARGEST_LOG_RISK

    @cached_property
    def cases(self) -> Array:
        return np.flatnonzero((self.happened > 0) & (self.sets.weight > 0) & (self.sets.exit > self.sets.enter))

    @cached_property
    def n_passed(self) -> Array:
        """Per position, how many event times there have been."""
        return np.cumsum(np.bincount(self.sets.exit[self.cases], minlength=len(self.sets.times)) > 0)

    @cached_property
    def enter(self) -> Array:
        """Row i is at risk at the event times enter[i] to exit[i] - 1."""
        return self.n_passed[self.sets.enter]

    @cached_property
    def exit(self) -> Array:
        return self.n_passed[self.sets.exit]

    @cached_property
    def case_time(self) -> Array:
        return self.exit[self.cases] - 1

    @cached_property
    def event_positions(self) -> Array:
        return np.flatnonzero(np.diff(self.n_passed, prepend=0))

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """Per case, the share of its tied cases that Efron takes out of the risk set, and their mean weight."""
        time, n_tied = self.case_time, np.bincount(self.case_time)
        place = np.empty(len(time))
        place[np.argsort(time, kind="stable")] = np.arange(len(time))
        removed = (place - (np.cumsum(n_tied) - n_tied)[time]) / n_tied[time]
        return removed * self.efron, (np.bincount(time, self.sets.weight[self.cases]) / n_tied)[time]


class PartialLikelihood:
    """The log partial likelihood at `beta`, and its derivatives, as in chapter 3 of Therneau and Grambsch (2000).

    `emphasis` multiplies each event time's term, which gives the derivatives for effects that change with time.
    """

    def __init__(self, data: CoxData, beta: Array, emphasis: Array | None = None) -> None:
        self.data = data
        log_risk = np.clip(data.x @ beta + data.offset, -data.largest_log_risk, data.largest_log_risk)
        self.risk = data.sets.weight * np.exp(log_risk)
        n_times, n_covariates = int(data.n_passed[-1]), len(beta)
        # Per event time: the sums of risk times x, then of risk alone, over those at risk and over the cases.
        self.at_risk, self.of_cases = np.zeros((2, n_times + 1, n_covariates + 1))
        _sum_risk_sets(data.x, self.risk, data.enter, data.exit, data.cases, self.at_risk, self.of_cases)
        self.at_risk, self.of_cases = self.at_risk[1:], self.of_cases[1:]
        if data.lingering:
            self.at_risk += self._of_lingering(data.lingering)
        removed, self.mean_weight = data.ties
        denominator = self.at_risk[data.case_time, -1] - removed * self.of_cases[data.case_time, -1]
        self.denominator = np.maximum(denominator, np.exp(-data.largest_log_risk) * self.mean_weight)
        self.case_weight = data.sets.weight[data.cases]
        if emphasis is not None:
            self.case_weight, self.mean_weight = (
                x * emphasis[data.case_time] for x in (self.case_weight, self.mean_weight)
            )
        self.value = dot(self.case_weight, log_risk[data.cases])
        self.value -= dot(self.mean_weight, np.log(self.denominator))

    def _of_lingering(self, lingering: Lingering) -> Array:
        data, rows = self.data, lingering.rows
        sums = np.zeros((len(self.at_risk) + 1, self.at_risk.shape[1]))
        risk, until = self.risk[rows] * lingering.row_factor, data.n_passed[lingering.until]
        _sum_risk_sets(data.x[rows], risk, data.exit[rows], until, rows[:0], sums, sums)
        return sums[1:] * lingering.time_factor[data.event_positions, None]

    def _per_time(self, removed_power: int, denominator_power: int) -> Array:
        terms = self.mean_weight * self.data.ties[0] ** removed_power / self.denominator**denominator_power
        return np.bincount(self.data.case_time, terms, len(self.at_risk))

    def _while_at_risk(self, steps: Array, spared_by_ties: Array) -> Array:
        """Per row, the sum of steps over its time at risk, less what a case is spared at its own time."""
        total = np.cumsum(np.insert(steps, 0, 0, axis=0), axis=0)
        sums = total[self.data.exit] - total[self.data.enter]
        sums[self.data.cases] -= spared_by_ties[self.data.case_time]
        if lingering := self.data.lingering:
            faded = (steps.T * lingering.time_factor[self.data.event_positions]).T
            total = np.cumsum(np.insert(faded, 0, 0, axis=0), axis=0)
            later = total[self.data.n_passed[lingering.until]] - total[self.data.exit[lingering.rows]]
            sums[lingering.rows] += (later.T * lingering.row_factor).T
        return sums

    @cached_property
    def expected(self) -> Array:
        """Per row, its weighted expected number of events."""
        return self.risk * np.maximum(self._while_at_risk(self._per_time(0, 1), self._per_time(1, 1)), 0)

    @cached_property
    def score(self) -> Array:
        residual = -self.expected
        residual[self.data.cases] += self.case_weight
        return np.einsum("i,im", residual, self.data.x)

    @cached_property
    def information(self) -> Array:
        at_risk, of_cases = self.at_risk[:, :-1], self.of_cases[:, :-1]
        scaled = self.data.x * np.sqrt(self.expected)[:, None]
        information = scaled.T @ scaled - (at_risk.T * self._per_time(0, 2)) @ at_risk
        if self.data.ties[0].any():
            cross = (at_risk.T * self._per_time(1, 2)) @ of_cases
            information += cross + cross.T - (of_cases.T * self._per_time(2, 2)) @ of_cases
        return information

    @property
    def hazard(self) -> Array:
        """Per event time, the step of the baseline hazard."""
        return self._per_time(0, 1)

    def _mean_x(self, removed_power: int, denominator_power: int) -> Array:
        whole = self._per_time(removed_power, denominator_power)[:, None] * self.at_risk[:, :-1]
        return whole - self._per_time(removed_power + 1, denominator_power)[:, None] * self.of_cases[:, :-1]

    @cached_property
    def means(self) -> Array:
        """Per event time, the mean of x over those at risk, weighted by their risk."""
        return divide(self._mean_x(0, 1), self._per_time(0, 0)[:, None])

    def schoenfeld_residuals(self) -> Array:
        """Per case, its x less the mean of its risk set, (cases, covariates)."""
        return self.data.x[self.data.cases] - self.means[self.data.case_time]

    def score_residuals(self) -> Array:
        """Each row's weighted part of the score, (rows, covariates)."""
        residuals = self.risk[:, None] * self._while_at_risk(self._mean_x(0, 2), self._mean_x(1, 2))
        residuals -= self.expected[:, None] * self.data.x
        residuals[self.data.cases] += self.case_weight[:, None] * self.schoenfeld_residuals()
        return residuals


@compiled_in_place
def _sum_risk_sets(
    x: Array, risk: Array, enter: Array, leave: Array, cases: Array, at_risk: Array, of_cases: Array
) -> None:
    n_covariates = x.shape[1]
    for i in range(len(risk)):
        if leave[i] == enter[i]:
            continue
        for m in range(n_covariates):
            at_risk[leave[i], m] += risk[i] * x[i, m]
        at_risk[leave[i], n_covariates] += risk[i]
        if enter[i]:
            for m in range(n_covariates):
                at_risk[enter[i], m] -= risk[i] * x[i, m]
            at_risk[enter[i], n_covariates] -= risk[i]
    for time in range(len(at_risk) - 2, 0, -1):
        for m in range(n_covariates + 1):
            at_risk[time, m] += at_risk[time + 1, m]
    for i in cases:
        for m in range(n_covariates):
            of_cases[leave[i], m] += risk[i] * x[i, m]
        of_cases[leave[i], n_covariates] += risk[i]


@dataclass(frozen=True)
class CoxFit:
    """The posterior mode. `likelihood` stands at the start of the last step, and `gain` is over the prior mean."""

    coefficients: Array
    likelihood: PartialLikelihood
    prior_precision: Array
    gain: float
    converged: bool

    @cached_property
    def variance(self) -> Array:
        return np.linalg.inv(self.likelihood.information + np.diag(self.prior_precision))

    def robust_variance(self, unit: Array) -> Array:
        """The sandwich estimate, given each row's independent unit."""
        return self.variance @ score_variance(self.likelihood.score_residuals(), unit) @ self.variance


def score_variance(residuals: Array, unit: Array | None) -> Array:
    """The variance of a score, from the rows' parts in it and their independent units (None for the rows)."""
    per_unit = residuals.T if unit is None else np.array([np.bincount(unit, column) for column in residuals.T])
    return per_unit @ per_unit.T


def fit_cox(data: CoxData, prior_mean: Array, prior_precision: Array, tolerance: float = _ROUGH) -> CoxFit:
    """Newton's method from the prior mean, halving any step that loses, until one promises less than `tolerance`."""
    beta, likelihood = prior_mean, PartialLikelihood(data, prior_mean)
    start = best = likelihood.value
    step, has_moved = np.zeros(len(beta)), True
    for _ in range(_MOST_STEPS):
        if has_moved:
            score = likelihood.score - prior_precision * (beta - prior_mean)
            step = np.linalg.solve(likelihood.information + np.diag(prior_precision), score)
            promise = step @ score / 2
            if promise < tolerance or (tolerance >= _ROUGH and _lands_close(data, step, promise)):
                return CoxFit(beta + step, likelihood, prior_precision, best + promise - start, converged=True)
        trial = PartialLikelihood(data, beta + step)
        posterior = trial.value - dot(prior_precision, (beta + step - prior_mean) ** 2) / 2
        has_moved = posterior >= best
        if has_moved:
            beta, likelihood, best = beta + step, trial, posterior
        step = step / 2
    return CoxFit(beta, likelihood, prior_precision, best - start, converged=False)


def _lands_close(data: CoxData, step: Array, promise: float) -> bool:
    """Whether a step is so short that the likelihood is all but quadratic along it, which spares large data a pass.

    If log risks move by about d, the curvature changes by a share of about d, and promise * (d / 2)^2 is left to gain.
    """
    if len(data.cases) < _MANY_CASES:
        return False
    move = np.abs(data.x @ step).max()
    return bool(move < _SHORT_MOVE and promise * (move / 2) ** 2 < _ROUGH)


def calibrated(sets: RiskSets, happened: Array, log_risk: Array) -> Array:
    """An estimate of the log hazard ratio, times its slope in a Cox regression, which is expected within 0.5 of 1."""
    data = CoxData(sets, happened, np.ascontiguousarray(log_risk, float)[:, None])
    return log_risk * fit_cox(data, np.ones(1), np.full(1, 0.5**-2)).coefficients
