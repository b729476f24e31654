"""Cox regression on risk sets, by Newton's method, with Efron's or Breslow's ties and an optional normal prior."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._compile import compiled_in_place
from ptmess._inference.cox.spans import Spans
from ptmess._inference.newton import Maximum, maximise
from ptmess._process.risk_sets import RiskSets

# For prediction, a step that promises less log-likelihood than this is the last: it lands within a tenth of an error.
ROUGH = 0.05
# exp(30) is beyond any real hazard ratio, and sums of such risks still keep three digits of the smallest.
_LARGEST_LOG_RISK = 30
# This many rows of a few dozen covariates stay in the processor's cache.
_BLOCK = 2048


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
    def spans(self) -> Spans:
        return Spans(self.enter, self.exit, int(self.n_passed[-1]))

    @cached_property
    def lingering_spans(self) -> Spans:
        assert self.lingering
        return Spans(self.exit[self.lingering.rows], self.n_passed[self.lingering.until], self.spans.n_times)

    @cached_property
    def lingering_x(self) -> Array:
        assert self.lingering
        return self.x[self.lingering.rows]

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

    @cached_property
    def tied(self) -> Array:
        """The cases, by their place in `cases`, at the times when Efron takes any out."""
        return np.flatnonzero(np.bincount(self.case_time, self.ties[0])[self.case_time])


class PartialLikelihood:
    """The log partial likelihood at `beta`, and its derivatives, as in chapter 3 of Therneau and Grambsch (2000).

    `emphasis` multiplies each event time's term, which gives the derivatives for effects that change with time.
    """

    def __init__(self, data: CoxData, beta: Array, emphasis: Array | None = None) -> None:
        self.data, self.beta = data, beta
        log_risk = np.clip(data.x @ beta + data.offset, -data.largest_log_risk, data.largest_log_risk)
        self.risk = data.sets.weight * np.exp(log_risk)
        # Per event time: the sums of risk times x, then of risk alone, over those at risk and over the tied cases.
        self.at_risk = data.spans.per_time(data.x, self.risk)
        self.of_cases = np.zeros(self.at_risk.shape)
        _sum_cases(data.x, self.risk, data.exit, data.cases[data.tied], self.of_cases)
        if lingering := data.lingering:
            sums = data.lingering_spans.per_time(data.lingering_x, self.risk[lingering.rows] * lingering.row_factor)
            _add_scaled_rows(sums, lingering.time_factor[data.event_positions], self.at_risk)
        removed, self.mean_weight = data.ties
        denominator = self.at_risk[:, -1][data.case_time]
        denominator[data.tied] -= removed[data.tied] * self.of_cases[:, -1][data.case_time[data.tied]]
        self.denominator = np.maximum(denominator, np.exp(-data.largest_log_risk) * self.mean_weight)
        self.case_weight = data.sets.weight[data.cases]
        if emphasis is not None:
            self.case_weight, self.mean_weight = (
                x * emphasis[data.case_time] for x in (self.case_weight, self.mean_weight)
            )
        self.value = dot(self.case_weight, log_risk[data.cases])
        self.value -= dot(self.mean_weight, np.log(self.denominator))
        # Taking huge risks out of a sum, before they enter, can leave nothing but rounding error.
        if not (denominator > 0).all():
            self.value = -np.inf

    def _per_time(self, removed_power: int, denominator_power: int) -> Array:
        cases = self.data.tied if removed_power else slice(None)
        terms = self.mean_weight[cases] / self.denominator[cases] ** denominator_power
        if removed_power:
            terms *= self.data.ties[0][cases] ** removed_power
        return np.bincount(self.data.case_time[cases], terms, len(self.at_risk)).astype(float, copy=False)

    def _while_at_risk(self, steps: Array, spared_by_ties: Array) -> Array:
        """Per row, the sum of steps over its time at risk, less what a case is spared at its own time."""
        sums, tied = self.data.spans.per_row(steps), self.data.tied
        sums[self.data.cases[tied]] -= spared_by_ties[self.data.case_time[tied]]
        if lingering := self.data.lingering:
            faded = steps * lingering.time_factor[self.data.event_positions]
            sums[lingering.rows] += self.data.lingering_spans.per_row(faded) * lingering.row_factor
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
    def second_moments(self) -> Array:
        """The information, before the means of the risk sets are taken off."""
        return _sum_of_squares(self.data.x, self.expected)

    @cached_property
    def information(self) -> Array:
        information = self.second_moments - _sum_of_squares(self.at_risk, self._per_time(0, 2))[:-1, :-1]
        if len(self.data.tied):
            times = np.flatnonzero(once := self._per_time(1, 2))
            at_risk, of_cases = self.at_risk[times, :-1], self.of_cases[times, :-1]
            cross = (at_risk.T * once[times]) @ of_cases
            information += cross + cross.T - _sum_of_squares(of_cases, self._per_time(2, 2)[times])
        return information

    @property
    def hazard(self) -> Array:
        """Per event time, the step of the baseline hazard."""
        return self._per_time(0, 1)

    def _mean_x(self, removed_power: int, denominator_power: int) -> Array:
        """Shape (event times, covariates), in column order."""
        means = np.zeros((self.data.x.shape[1], len(self.at_risk))).T
        for sums, power, sign in (self.at_risk, removed_power, 1), (self.of_cases, removed_power + 1, -1):
            _add_scaled_rows(sums, sign * self._per_time(power, denominator_power), means)
        return means

    @cached_property
    def means(self) -> Array:
        """Per event time, the mean of x over those at risk, weighted by their risk."""
        means = self._mean_x(0, 1)
        means *= divide(1.0, self._per_time(0, 0))[:, None]
        return means

    def schoenfeld_residuals(self) -> Array:
        """Per case, its x less the mean of its risk set, (cases, covariates)."""
        return self.data.x[self.data.cases] - self.means[self.data.case_time]

    def score_residuals(self) -> Array:
        """Each row's weighted part of the score, (rows, covariates)."""
        data, steps, spared_by_ties = self.data, self._mean_x(0, 2), self._mean_x(1, 2)
        residuals = np.empty(data.x.shape, order="F")
        # A covariate at a time, so that the arrays of a large cohort stay in the processor's cache.
        for m, (x, residual) in enumerate(zip(data.x.T, residuals.T, strict=True)):
            residual[:] = self.risk * self._while_at_risk(steps[:, m], spared_by_ties[:, m]) - self.expected * x
            residual[data.cases] += self.case_weight * (x[data.cases] - self.means[data.case_time, m])
        return residuals


def _sum_of_squares(rows: Array, weights: Array) -> Array:
    """The sum of each row's outer product with itself, times its weight."""
    total, roots = np.zeros((rows.shape[1],) * 2), np.sqrt(weights)
    for first in range(0, len(rows), _BLOCK):
        scaled = rows[first : first + _BLOCK] * roots[first : first + _BLOCK, None]
        total += scaled.T @ scaled
    return total


@compiled_in_place
def _sum_cases(x: Array, risk: Array, leave: Array, cases: Array, sums: Array) -> None:
    n_covariates = x.shape[1]
    for i in cases:
        for m in range(n_covariates):
            sums[leave[i] - 1, m] += risk[i] * x[i, m]
        sums[leave[i] - 1, n_covariates] += risk[i]


@compiled_in_place
def _add_scaled_rows(rows: Array, factors: Array, sums: Array) -> None:
    """Unlike NumPy's product, it needs no third array, and touches no row whose factor is 0, as without ties."""
    for i in range(len(sums)):
        if factors[i]:
            for m in range(sums.shape[1]):
                sums[i, m] += factors[i] * rows[i, m]


def score_variance(residuals: Array, unit: Array | None) -> Array:
    """The variance of a score, from the rows' parts in it and their independent units (None for the rows)."""
    per_unit = residuals.T if unit is None else np.array([np.bincount(unit, column) for column in residuals.T])
    return per_unit @ per_unit.T


def robust_variance(fit: Maximum[PartialLikelihood], unit: Array) -> Array:
    """The sandwich estimate, given each row's independent unit."""
    return fit.variance @ score_variance(fit.likelihood.score_residuals(), unit) @ fit.variance


def fit_cox(
    data: CoxData, prior_mean: Array, prior_precision: Array, tolerance: float = ROUGH
) -> Maximum[PartialLikelihood]:
    """The posterior mode under independent normal priors."""
    evaluate = partial(PartialLikelihood, data)
    return maximise(evaluate, evaluate(prior_mean), prior_mean, prior_precision, tolerance)
