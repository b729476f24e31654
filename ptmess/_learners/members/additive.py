"""An additive Poisson model on binned covariates, with penalties that it learns itself.

Every coefficient has a prior that mixes normals of several widths, zero among them. Coefficients of one kind share
their mixing weights, which are estimated by empirical Bayes. So the model is sparse where few covariates matter
and like ridge where many do, with no penalty to cross-validate. It is fitted by variational coordinate ascent.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled_in_place
from ptmess._learners.binning import Binned
from ptmess._learners.sampling import Sampling
from ptmess._learners.trees.matrix import TOP_CODE
from ptmess._stored import Stored, are_offsets, is_array, require
from ptmess._workers import Workers

# The priors' standard deviations, as log hazard ratios per standard deviation or per level.
_WIDTHS = np.array([0, 0.04, 0.1, 0.25, 0.6, 1.5])
# What each kind's mixing weights are pulled toward, by width. These are judgements that the data soon outweigh. No
# width is ruled out, so a strong effect of any kind can show itself.
_PRIORS = {
    # Most covariates that a study records have a modest trend.
    "line": [0.2, 0.2, 0.35, 0.2, 0.045, 0.005],
    # Curvature is rarer than a trend, and smaller.
    "curvature": [0.45, 0.3, 0.2, 0.045, 0.004, 0.001],
    # Finer shape is mostly noise.
    "detail": [0.75, 0.2, 0.04, 0.008, 0.001, 0.001],
    # A gap often means nothing, and sometimes much.
    "missing": [0.4, 0.1, 0.2, 0.2, 0.09, 0.01],
    # Two levels lie further apart than one standard deviation of a number.
    "levels": [0.15, 0.1, 0.25, 0.3, 0.17, 0.03],
    # A number with few values is seldom a factor in disguise, as a centre's code is.
    "values": [0.95, 0.02, 0.015, 0.01, 0.004, 0.001],
}
# Beyond this many covariates, the number that are expected to matter stops growing.
_MOST_THAT_MATTER = 30
_SMOOTH_KINDS = ("line", "curvature", "curvature", "detail", "detail", "detail")
# A number may act as a factor only if its values have this many rows on average, enough to estimate each.
_ROWS_PER_CODE = 10
# The straight line is flat beyond this many standard deviations, so that an outlier cannot set its slope.
_LARGEST_Z = 3.5
# The quadratic approximation to the Poisson likelihood is trusted this far, in log hazard ratio.
_LARGEST_STEP = 0.5
# Sweeps end when they gain less log-likelihood than this, which no test could detect; or at a bound on the time.
# Stopping early only shrinks the effects, as in boosting, and their scores are judged on rows left out.
_ENOUGH = 0.02
_MOST_SWEEPS = 30
# The mixing weights need not converge between sweeps, as the next sweep moves their target.
_EM_STEPS = 5


class Basis(NamedTuple):
    """Covariate columns[j] owns the bins from bin_start[j], and the coefficients from first[j] to first[j + 1].

    A coefficient multiplies row `shape` of `curves`, or, where that is negative, marks the one bin -1 - shape.
    It belongs to a `group`, whose mixing weights are pulled toward a row of `priors`.
    """

    columns: Array
    bin_start: Array
    curves: Array
    first: Array
    shape: Array
    group: Array
    priors: Array


@dataclass(frozen=True)
class Additive:
    """effects[bin_start[j] + code] is the effect of covariate columns[j] on each output."""

    columns: Array
    bin_start: Array
    effects: Array

    def predict(self, codes: Array, rows: Array | None = None) -> Array:
        """Shape (rows, outputs)."""
        rows = np.arange(codes.shape[1], dtype=np.uint32) if rows is None else rows
        totals = np.zeros((len(rows), self.effects.shape[1]))
        _add_effects(self.columns, self.bin_start, self.effects, codes, rows, totals)
        return totals

    def store(self) -> Stored:
        return {"columns": self.columns, "bin_start": self.bin_start, "effects": self.effects}

    @classmethod
    def restore(cls, stored: Stored, n_codes: Array, n_outputs: int | None) -> "Additive":
        columns, bin_start, effects = stored["columns"], stored["bin_start"], stored["effects"]
        require(is_array(columns, np.intp, None) and ((columns >= 0) & (columns < len(n_codes))).all(), "effects")
        require(is_array(effects, float, None, n_outputs) and np.isfinite(effects).all(), "effects")
        require(are_offsets(bin_start, len(columns), len(effects)), "effects")
        require((np.diff(bin_start) == n_codes[columns]).all(), "effects")
        return cls(columns, bin_start, effects)


def make_basis(binned: Binned, *, codes_too: bool = True) -> Basis:
    """With `codes_too`, a number with few values may also act as a factor."""
    columns = binned.columns
    n_codes = binned.binning.n_codes[columns]
    counts, centres = np.zeros((2, len(columns), min(n_codes.max(), TOP_CODE + 1)))
    is_factor = binned.is_factor[columns]
    # All covariates share the first groups. The levels or values of each have a group of their own.
    shapes, groups, kinds = [], [], list(_PRIORS)
    for j, column in enumerate(columns):
        size, n_smooth = n_codes[j], 0
        count = np.bincount(binned.codes[column], minlength=size)
        if not is_factor[j]:
            counts[j, 1:size], centres[j, 1:size] = count[1:], binned.centres[column]
            n_smooth = min(size - 2, len(_SMOOTH_KINDS))
        shape, group = list(range(n_smooth)), [kinds.index(kind) for kind in _SMOOTH_KINDS[:n_smooth]]
        if count[0]:
            shape, group = [*shape, -1], [*group, kinds.index("missing")]
        may_be_codes = binned.is_discrete[column] and size - 2 > n_smooth and count.sum() >= _ROWS_PER_CODE * size
        if is_factor[j] or (codes_too and may_be_codes):
            shape += [-1 - code for code in range(1, size)]
            group += [len(kinds)] * (size - 1)
            kinds.append("levels" if is_factor[j] else "values")
        shapes.append(shape)
        groups += group
    bin_start = np.concatenate([[0], np.cumsum(n_codes)])
    curves = np.zeros((len(_SMOOTH_KINDS), bin_start[-1]))
    j, code = np.nonzero(counts)
    curves[:, bin_start[j] + code] = _smooth_basis(counts, centres)[:, j, code]
    # Among many covariates, each is less likely to matter.
    priors = np.array([_PRIORS[kind] for kind in kinds]) * min(1, _MOST_THAT_MATTER / len(columns))
    priors[:, 0] = 1 - priors[:, 1:].sum(axis=1)
    first = np.cumsum([0, *map(len, shapes)])
    every_shape = np.array([x for shape in shapes for x in shape], np.intp)
    return Basis(columns, bin_start, curves, first, every_shape, np.array(groups, np.intp), priors)


def standard_scores(values: Array, share: Array) -> Array:
    """A number as a straight line, centred and of variance about 1. Its bins, on the last axis, have these shares."""
    deviation = values - _mean(values, share)
    # Scaled first, or the squares of very large or very small numbers would leave the range of floats.
    deviation = divide(deviation, np.abs(deviation * (share > 0)).max(axis=-1, keepdims=True))
    line = np.clip(divide(deviation, np.sqrt(_mean(deviation**2, share))), -_LARGEST_Z, _LARGEST_Z)
    return line - _mean(line, share)


def _mean(values: Array, share: Array) -> Array:
    return np.sum(share * values, axis=-1, keepdims=True)


def _smooth_basis(counts: Array, centres: Array) -> Array:
    """Shape (terms, covariates, bins): a straight line, then cosines of the rank, each less the terms before it."""
    share = divide(counts, counts.sum(axis=1, keepdims=True))
    rank = np.cumsum(share, axis=1) - share / 2
    terms = [standard_scores(centres, share)]
    for frequency in range(1, len(_SMOOTH_KINDS)):
        term = np.sqrt(2) * np.cos(np.pi * frequency * rank)
        term -= _mean(term, share)
        for earlier in terms:
            term -= earlier * divide(_mean(term * earlier, share), _mean(earlier**2, share) + 1e-9)
        terms.append(term)
    return np.array(terms)


def fit_additive(basis: Basis, codes: Array, counts: Array, use: Array | bool, workers: Workers) -> Additive:
    """A model with an output per target, from the rows in `use`. `counts` is (targets, rows)."""

    def for_target(own: Array) -> Array:
        observed = (own["observed"] * use).astype(float)
        expected = (own["expected"] * use).astype(float)
        return _fit(basis, codes, observed, expected)

    effects = workers.map(for_target, list(counts), "Additive model")
    return Additive(basis.columns, basis.bin_start, np.column_stack(effects))


def fit_without_folds(
    basis: Basis, codes: Array, counts: Array, sampling: Sampling, workers: Workers
) -> list[Additive]:
    """A model for each fold left out, in each repeat."""
    subsets = [fold != k for fold in sampling.repeats for k in range(sampling.n_folds)]
    return workers.map(lambda use: fit_additive(basis, codes, counts, use, Workers()), subsets, "Additive model")


def _fit(basis: Basis, codes: Array, observed: Array, expected: Array) -> Array:
    """The effect of every bin, centred on the rows that have counts."""
    effects, coefficients = np.zeros(basis.bin_start[-1]), np.zeros(len(basis.shape))
    if observed.sum() <= 0:
        return effects
    fitted = expected * (observed.sum() / expected.sum())
    observed_per_bin, expected_per_bin = np.zeros((2, len(effects)))
    _sum_per_bin(basis, codes, observed, expected, observed_per_bin, expected_per_bin)
    mixing, likelihoods = basis.priors.copy(), np.ones((len(coefficients), len(_WIDTHS)))
    work = np.empty((4, np.diff(basis.bin_start).max()))
    for _ in range(_MOST_SWEEPS):
        gain = _sweep(
            basis, codes, observed_per_bin, fitted, _WIDTHS**2, mixing, likelihoods, coefficients, effects, work
        )
        _update_mixing(basis, likelihoods, mixing, np.empty_like(mixing))
        if gain < _ENOUGH:
            break
    means = np.add.reduceat(effects * expected_per_bin, basis.bin_start[:-1]) / expected.sum()
    return effects - np.repeat(means, np.diff(basis.bin_start))


@compiled_in_place
def _sum_per_bin(
    basis: Basis, codes: Array, observed: Array, expected: Array, observed_sums: Array, expected_sums: Array
) -> None:
    for j, column in enumerate(basis.columns):
        start = np.uint64(basis.bin_start[j])
        for i in range(len(observed)):
            at = start + codes[column, i]
            observed_sums[at] += observed[i]
            expected_sums[at] += expected[i]


@compiled_in_place
def _sweep(
    basis: Basis,
    codes: Array,
    observed: Array,
    fitted: Array,
    variances: Array,
    mixing: Array,
    likelihoods: Array,
    coefficients: Array,
    effects: Array,
    work: Array,
) -> float:
    """Move every coefficient to its posterior mean given the others, and return about how much that gained."""
    weight, residual, change = work[0], work[1], work[2]
    # A column's factors on the fitted counts wait for the next column's pass over the rows.
    factor, previous = work[3], codes[basis.columns[0]]
    for b in range(len(factor)):
        factor[b] = 1
    gain = 0.0
    for j, column in enumerate(basis.columns):
        start, size = basis.bin_start[j], basis.bin_start[j + 1] - basis.bin_start[j]
        for b in range(size):
            weight[b] = change[b] = 0
        own = codes[column]
        for i in range(len(fitted)):
            count = fitted[i] * factor[previous[i]]
            fitted[i] = count
            weight[own[i]] += count
        total = 0.0
        for b in range(size):
            residual[b] = observed[start + b] - weight[b]
            total += weight[b]
        # The intercept follows each step, so that the residuals keep summing to zero; `shift` is its move so far.
        shift = 0.0
        for c in range(basis.first[j], basis.first[j + 1]):
            shape = basis.shape[c]
            if shape < 0:
                slope, moment, curvature = residual[-1 - shape], weight[-1 - shape], weight[-1 - shape]
            else:
                slope = moment = curvature = 0.0
                for b in range(size):
                    x = basis.curves[shape, start + b]
                    slope += x * residual[b]
                    moment += x * weight[b]
                    curvature += x * x * weight[b]
            curvature = max(curvature - moment**2 / total, 0.0)
            evidence = slope - shift * moment + curvature * coefficients[c]
            # The largest exponent below is taken out of all, so that none overflows.
            peak = evidence**2 * variances[-1] / (1 + curvature * variances[-1])
            marginal = mean = 0.0
            for m, variance in enumerate(variances):
                shrink = 1 / (1 + curvature * variance)
                likelihoods[c, m] = math.sqrt(shrink) * math.exp((evidence**2 * variance * shrink - peak) / 2)
                joint = mixing[basis.group[c], m] * likelihoods[c, m]
                marginal += joint
                mean += joint * evidence * variance * shrink
            step = min(max(mean / marginal - coefficients[c], -_LARGEST_STEP), _LARGEST_STEP)
            coefficients[c] += step
            gain += curvature * step**2 / 2
            shift -= step * moment / total
            if shape < 0:
                change[-1 - shape] += step
                residual[-1 - shape] -= step * weight[-1 - shape]
            else:
                for b in range(size):
                    change[b] += step * basis.curves[shape, start + b]
                    residual[b] -= step * basis.curves[shape, start + b] * weight[b]
        new_total = 0.0
        for b in range(size):
            effects[start + b] += change[b]
            factor[b] = math.exp(change[b])
            new_total += weight[b] * factor[b]
        for b in range(size):
            factor[b] *= total / new_total
        previous = own
    for i in range(len(fitted)):
        fitted[i] *= factor[previous[i]]
    return gain


@compiled_in_place
def _update_mixing(basis: Basis, likelihoods: Array, mixing: Array, counts: Array) -> None:
    """A few EM steps for the mixing weights."""
    n_groups, n_widths = mixing.shape
    for _ in range(_EM_STEPS):
        for g in range(n_groups):
            for m in range(n_widths):
                # The priors count as one coefficient per width, so that a handful of covariates can move them.
                counts[g, m] = n_widths * basis.priors[g, m]
        for c, g in enumerate(basis.group):
            marginal = 0.0
            for m in range(n_widths):
                marginal += mixing[g, m] * likelihoods[c, m]
            for m in range(n_widths):
                counts[g, m] += mixing[g, m] * likelihoods[c, m] / marginal
        for g in range(n_groups):
            total = 0.0
            for m in range(n_widths):
                total += counts[g, m]
            for m in range(n_widths):
                mixing[g, m] = counts[g, m] / total


@compiled_in_place
def _add_effects(columns: Array, bin_start: Array, effects: Array, codes: Array, rows: Array, totals: Array) -> None:
    for j, column in enumerate(columns):
        start = np.uint64(bin_start[j])
        for output in range(effects.shape[1]):
            for i, row in enumerate(rows):
                totals[i, output] += effects[start + codes[column, row], output]
