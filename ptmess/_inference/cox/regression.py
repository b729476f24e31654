"""Cox regression for inference: no prior, full convergence, and no number for what the data cannot estimate."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ptmess._arrays import Array, divide, take
from ptmess._inference.cox.fine_gray import Subdistribution
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood, score_variance
from ptmess._inference.newton import NoMaximum, maximise
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets

ALIASED, INFINITE, UNSETTLED, UNBOUNDED = "aliased", "infinite", "unsettled", "unbounded"
# The square of such a risk is still a float.
_LARGEST_LOG_RISK = 300
# Of the log-likelihood: ten times finer than R's, and well above the rounding of its sum.
_TOLERANCE = 1e-10
# A column is aliased if the earlier ones leave it less than this share of its information. Rounding leaves 1e-13.
_ALIASED_SHARE = 1e-10
# A smaller share of an aliased column's spread is rounding: this is well above the root of the share above.
_PART = 1e-4
# Too little precision to move an estimate, but enough to solve for a step while a coefficient runs off.
_RIDGE = 1e-14
# On the way to infinity, each step moves log risks by about 1 and multiplies the variance by e. At a maximum, neither.
_STILL_MOVING, _STILL_GROWING = 1e-3, 1.5
# Where Newton's method fails, a coefficient with this log hazard ratio per standard deviation is the cause.
_RUNAWAY = 10
# A pilot fit takes every so many rows, if that leaves it this many cases per column.
_PILOT_STEP, _PILOT_CASES = 16, 100


@dataclass(frozen=True)
class Problem:
    """One model's rows. The strata of `data` lie end to end in time; `pooled` has them on one clock.

    `stratum_at` has each position's stratum, and `centres` (strata, columns + 1) what was taken off each column, and
    off the offset, there. `order` has each row's place among those given.
    """

    data: CoxData
    pooled: RiskSets
    cluster: Array | None
    is_robust: bool
    subdistribution: Subdistribution | None
    stratum_at: Array
    centres: Array
    order: Array

    def only(self, columns: Array) -> "Problem":
        return replace(self, data=replace(self.data, x=np.asfortranarray(self.data.x[:, columns])))

    def score_residuals(self, likelihood: PartialLikelihood) -> Array:
        if self.subdistribution:
            return self.subdistribution.score_residuals(likelihood)
        return likelihood.score_residuals()


def make_problem(
    outcomes: Outcomes,
    columns: Array,
    stratum: Array | None,
    offset: Array | None,
    *,
    efron: bool,
    fine_gray: bool,
) -> Problem:
    """No outcome may be missing. The rows are put in order of time, so that each pass reads them in sequence."""
    order = np.argsort(outcomes.risk_sets.exit)
    pooled = outcomes.risk_sets.take(order)
    stratum = take(stratum, order)
    sets, position_stratum = pooled.by_stratum(stratum)
    # A shift within a stratum changes no estimate, and keeps the risks near 1.
    x, centres = (
        np.empty((len(order), len(columns)), order="F"),
        np.zeros((position_stratum.max() + 1, len(columns) + 1)),
    )
    for j, column in enumerate(columns):
        x[:, j], centres[:, j] = _centred(column[order], stratum)
    shift: Array | float = 0.0
    if offset is not None:
        shift, centres[:, -1] = _centred(offset[order], stratum)
    subdistribution = Subdistribution(sets, position_stratum) if fine_gray else None
    lingering = subdistribution.lingering if subdistribution else None
    data = CoxData(sets, sets.status == 1, x, shift, efron, lingering, _LARGEST_LOG_RISK)
    is_robust = outcomes.needs_robust_variance or fine_gray
    cluster = take(outcomes.cluster, order)
    return Problem(data, pooled, cluster, is_robust, subdistribution, position_stratum, centres, order)


def _centred(column: Array, stratum: Array | None) -> tuple[Array, Array | float]:
    """The column less its mean in each stratum, and those means."""
    if stratum is None:
        return column - (mean := column.mean()), mean
    means = divide(np.bincount(stratum, column), np.bincount(stratum))
    return column - means[stratum], means


@dataclass(frozen=True)
class Coefficients:
    """`fitted` lists the columns that are not aliased, which are those of `beta` and the variances.

    `flaws` has, for each column as given, the reason why it has no estimate, or "".
    `aliases`, of shape (fitted, all), spells each aliased column in the fitted ones, and is 0 elsewhere.
    """

    fitted: Array
    beta: Array
    model_variance: Array
    flaws: Array
    aliases: Array

    @cached_property
    def variance(self) -> Array:
        return self.model_variance

    @property
    def is_robust(self) -> bool:
        return False

    @property
    def is_sound(self) -> Array:
        """Per fitted column, whether it has an estimate."""
        return self.flaws[self.fitted] == ""

    def per_column(self, values: Array) -> Array:
        """Values of the fitted columns, laid out over all columns, with NaN for those without an estimate."""
        result = np.full(len(self.flaws), np.nan)
        result[self.fitted[self.is_sound]] = values[self.is_sound]
        return result


@dataclass(frozen=True)
class Regression(Coefficients):
    """Those of a partial likelihood. `problem` has the fitted columns, and `whole` all that were given."""

    problem: Problem
    likelihood: PartialLikelihood
    whole: Problem

    @cached_property
    def variance(self) -> Array:
        if not (self.is_robust and len(self.beta)):
            return self.model_variance
        middle = score_variance(self.problem.score_residuals(self.likelihood), self.problem.cluster)
        return self.model_variance @ middle @ self.model_variance

    @property
    def is_robust(self) -> bool:
        return self.problem.is_robust


def regress(problem: Problem) -> Regression:
    n_columns = problem.data.x.shape[1]
    start = PartialLikelihood(problem.data, _pilot(problem))
    fitted = independent_columns(start.information, np.diag(start.second_moments))
    flaws = np.full(n_columns, ALIASED, object)
    whole, aliases = problem, find_aliases(start.information, np.diag(start.second_moments), fitted)
    if len(fitted) < n_columns:
        problem = problem.only(fitted)
        start = PartialLikelihood(problem.data, np.zeros(len(fitted)))
    information = np.diag(start.information)
    ridge = _RIDGE * information
    spread = np.sqrt(information / (start.case_weight.sum() or 1))
    evaluate = partial(PartialLikelihood, problem.data)
    try:
        fit = maximise(evaluate, start, start.beta, ridge, _TOLERANCE * max(abs(start.value), 1))
        final = evaluate(fit.beta)
    except NoMaximum as failure:
        fit, final = None, evaluate(failure.beta)
    try:
        variance = np.linalg.inv(final.information + np.diag(ridge))
    except np.linalg.LinAlgError:
        variance = np.full((len(fitted),) * 2, np.nan)
    # With delayed entry, risks that differ by e^30 drown each other in rounding, which can pass for convergence.
    if fit and (np.diag(variance) > 0).all():
        is_moving = np.abs(variance @ final.score) * spread > _STILL_MOVING
        is_growing = ~(np.diag(variance) < _STILL_GROWING * np.diag(fit.variance))
        flaws[fitted] = np.select([is_moving, is_growing], [INFINITE, UNSETTLED], "")
    else:
        flaws[fitted] = np.where(np.abs(final.beta) * spread > _RUNAWAY, INFINITE, UNSETTLED)
    return Regression(fitted, final.beta, variance, flaws, aliases, problem, final, whole)


def find_aliases(information: Array, scale: Array, fitted: Array) -> Array:
    """The regression of each aliased column on the fitted ones, within risk sets."""
    aliases = np.zeros((len(fitted), len(information)))
    aliased, spread = np.setdiff1d(np.arange(len(information)), fitted), np.sqrt(np.abs(np.diag(information)))
    if len(aliased):
        slopes = np.linalg.solve(information[np.ix_(fitted, fitted)], information[np.ix_(fitted, aliased)])
        # A constant column has a spread of mere rounding, and no part in any other.
        varies = np.diag(information)[aliased] > _ALIASED_SHARE * scale[aliased]
        aliases[:, aliased] = slopes * (varies & (np.abs(slopes) * spread[fitted, None] > _PART * spread[aliased]))
    return aliases


def _pilot(problem: Problem) -> Array:
    """Where to start: at the estimate from a part of many rows, which saves passes over them all, or else at 0."""
    data, zeros = problem.data, np.zeros(problem.data.x.shape[1])
    if data.lingering or len(data.cases) < _PILOT_STEP * _PILOT_CASES * max(len(zeros), 1):
        return zeros
    rows = np.arange(0, len(data.x), _PILOT_STEP)
    offset = np.broadcast_to(data.offset, len(data.x))[rows]
    x = np.asfortranarray(data.x[rows])
    part = replace(data, sets=data.sets.take(rows), happened=data.happened[rows], x=x, offset=offset)
    pilot = regress(replace(problem, data=part))
    return zeros if pilot.flaws.any() else pilot.beta


def independent_columns(matrix: Array, scale: Array) -> Array:
    """The columns of a variance matrix that earlier ones do not determine. As in R, the later of two gives way."""
    left, kept = matrix.copy(), []
    for j in range(len(matrix)):
        if left[j, j] > _ALIASED_SHARE * scale[j] > 0:
            kept.append(j)
            left[j + 1 :, j + 1 :] -= np.outer(left[j + 1 :, j], left[j, j + 1 :] / left[j, j])
    return np.array(kept, np.intp)
