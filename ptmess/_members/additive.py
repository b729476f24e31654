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
from ptmess._compile import compiled
from ptmess._members.binning import Binned
from ptmess._workers import Workers

# The priors' standard deviations, as log hazard ratios per standard deviation or per level.
_WIDTHS = np.array([0, 0.04, 0.1, 0.25, 0.6, 1.5])
_LINEAR, _BEND, _WIGGLE, _MISSING, _FACTOR, _CODES = range(6)
# What each kind's mixing weights are pulled toward.
# _CODES lets a number with few values, such as a centre's code, act as a factor.
_PRIORS = np.array(
    [
        [0.2, 0.2, 0.35, 0.2, 0.045, 0.005],
        [0.45, 0.3, 0.2, 0.045, 0.004, 0.001],
        [0.75, 0.2, 0.04, 0.008, 0.001, 0.001],
        [0.4, 0.1, 0.2, 0.2, 0.09, 0.01],
        [0.15, 0.1, 0.25, 0.3, 0.17, 0.03],
        [0.95, 0.02, 0.015, 0.01, 0.004, 0.001],
    ]
)
# The priors count as this many coefficients.
_PRIOR_COUNT = 6.0
_SMOOTH_KINDS = (_LINEAR, _BEND, _BEND, _WIGGLE, _WIGGLE, _WIGGLE)
_LARGEST_Z = 3.5
_MOST_SWEEPS = 30
# Sweeps end when they gain less log-likelihood than this.
_ENOUGH = 0.02


class Terms(NamedTuple):
    """Covariate columns[j] owns the bins from bin_start[j], and the coefficients from first[j] to first[j + 1].

    A coefficient multiplies row `shape` of `basis`, or, where that is negative, marks the one bin -1 - shape.
    It belongs to a `group`, whose mixing weights are pulled toward a row of `priors`.
    """

    columns: Array
    bin_start: Array
    basis: Array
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


def make_terms(binned: Binned) -> Terms:
    columns = binned.columns
    n_codes = binned.binning.n_codes[columns]
    counts, centres = np.zeros((2, len(columns), min(n_codes.max(), 256)))
    is_factor = binned.is_factor[columns]
    shapes, groups, kinds = [], [], list(range(_FACTOR))
    for j, column in enumerate(columns):
        size, n_smooth = n_codes[j], 0
        count = np.bincount(binned.codes[column], minlength=size)
        if not is_factor[j]:
            counts[j, 1:size], centres[j, 1:size] = count[1:], binned.centres[column]
            n_smooth = min(size - 2, len(_SMOOTH_KINDS))
        shape, group = list(range(n_smooth)), list(_SMOOTH_KINDS[:n_smooth])
        if count[0]:
            shape, group = [*shape, -1], [*group, _MISSING]
        if is_factor[j] or (binned.is_discrete[column] and size - 2 > n_smooth and count.sum() >= 10 * size):
            shape, group = [*shape, *range(-2, -1 - size, -1)], group + [len(kinds)] * (size - 1)
            kinds.append(_FACTOR if is_factor[j] else _CODES)
        shapes.append(shape)
        groups += group
    bin_start = np.concatenate([[0], np.cumsum(n_codes)])
    basis = np.zeros((len(_SMOOTH_KINDS), bin_start[-1]))
    j, code = np.nonzero(counts)
    basis[:, bin_start[j] + code] = _smooth_basis(counts, centres)[:, j, code]
    # Among many covariates, each is less likely to matter.
    priors = _PRIORS[kinds] * min(1, 30 / len(columns))
    priors[:, 0] = 1 - priors[:, 1:].sum(axis=1)
    first = np.cumsum([0, *map(len, shapes)])
    return Terms(
        columns,
        bin_start,
        basis,
        first,
        np.array([x for shape in shapes for x in shape], np.intp),
        np.array(groups, np.intp),
        priors,
    )


def _smooth_basis(counts: Array, centres: Array) -> Array:
    """Shape (terms, covariates, bins): a straight line, then cosines of the rank, each less the terms before it."""
    share = divide(counts, counts.sum(axis=1, keepdims=True))

    def mean(values: Array) -> Array:
        return np.sum(share * values, axis=1, keepdims=True)

    def standardised(values: Array) -> Array:
        values = values - mean(values)
        values = divide(values, np.abs(values * (share > 0)).max(axis=1, keepdims=True))
        return divide(values, np.sqrt(mean(values**2)))

    rank = np.cumsum(share, axis=1) - share / 2
    line = np.clip(standardised(centres), -_LARGEST_Z, _LARGEST_Z)
    terms = [line - mean(line)]
    for frequency in range(1, len(_SMOOTH_KINDS)):
        term = np.sqrt(2) * np.cos(np.pi * frequency * rank)
        term -= mean(term)
        for earlier in terms:
            term -= earlier * divide(mean(term * earlier), mean(earlier**2) + 1e-9)
        terms.append(term)
    return np.array(terms)


def fit_additive(terms: Terms, codes: Array, amounts: Array, use: Array | bool, workers: Workers) -> Additive:
    """A model with an output per target, from the rows in `use`. `amounts` is (targets, rows, 2)."""
    effects = workers.map(
        lambda both: _fit(terms, codes, *(both.T * use).astype(float, order="C")), list(amounts), "Additive model"
    )
    return Additive(terms.columns, terms.bin_start, np.column_stack(effects))


def cross_fit_additive(
    terms: Terms, codes: Array, amounts: Array, fold: Array, workers: Workers
) -> tuple[list[Additive], Array]:
    """The models that leave out each fold, and their predictions (targets, rows) for the rows left out."""
    held_out = np.empty((len(amounts), len(fold)))

    def without(k: int) -> Additive:
        model = fit_additive(terms, codes, amounts, fold != k, Workers())
        rows = np.flatnonzero(fold == k).astype(np.uint32)
        held_out[:, rows] = model.predict(codes, rows).T
        return model

    return workers.map(without, range(fold.max() + 1), "Additive model"), held_out


def _fit(terms: Terms, codes: Array, observed: Array, expected: Array) -> Array:
    """The effect of every bin, centred on the rows that have amounts."""
    effects, coefficients = np.zeros(terms.bin_start[-1]), np.zeros(len(terms.shape))
    if observed.sum() <= 0:
        return effects
    fitted = expected * (observed.sum() / expected.sum())
    observed_per_bin, expected_per_bin = (_per_bin(terms, codes, amount) for amount in (observed, expected))
    mixing, likelihoods = terms.priors.copy(), np.ones((len(coefficients), len(_WIDTHS)))
    work = np.empty((3, np.diff(terms.bin_start).max()))
    for _ in range(_MOST_SWEEPS):
        gain = _sweep(
            terms, codes, observed_per_bin, fitted, _WIDTHS**2, mixing, likelihoods, coefficients, effects, work
        )
        _update_mixing(terms, likelihoods, mixing, np.empty_like(mixing))
        if gain < _ENOUGH:
            break
    means = np.add.reduceat(effects * expected_per_bin, terms.bin_start[:-1]) / expected.sum()
    return effects - np.repeat(means, np.diff(terms.bin_start))


def _per_bin(terms: Terms, codes: Array, amount: Array) -> Array:
    sums = np.zeros(terms.bin_start[-1])
    _sum_per_bin(terms, codes, amount, sums)
    return sums


@compiled
def _sum_per_bin(terms: Terms, codes: Array, amount: Array, sums: Array) -> None:
    for j, column in enumerate(terms.columns):
        start = np.uint64(terms.bin_start[j])
        for i in range(len(amount)):
            sums[start + codes[column, i]] += amount[i]


@compiled
def _sweep(
    terms: Terms,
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
    gain = 0.0
    for j, column in enumerate(terms.columns):
        start, size = terms.bin_start[j], terms.bin_start[j + 1] - terms.bin_start[j]
        for b in range(size):
            weight[b] = change[b] = 0
        for i in range(len(fitted)):
            weight[codes[column, i]] += fitted[i]
        total = 0.0
        for b in range(size):
            residual[b] = observed[start + b] - weight[b]
            total += weight[b]
        # The intercept follows each step, so that the residuals keep summing to zero; `shift` is its move so far.
        shift = 0.0
        for c in range(terms.first[j], terms.first[j + 1]):
            shape = terms.shape[c]
            if shape < 0:
                slope, moment, curvature = residual[-1 - shape], weight[-1 - shape], weight[-1 - shape]
            else:
                slope = moment = curvature = 0.0
                for b in range(size):
                    x = terms.basis[shape, start + b]
                    slope += x * residual[b]
                    moment += x * weight[b]
                    curvature += x * x * weight[b]
            curvature = max(curvature - moment**2 / total, 0.0)
            evidence = slope - shift * moment + curvature * coefficients[c]
            peak = evidence**2 * variances[-1] / (1 + curvature * variances[-1])
            mass = mean = 0.0
            for m, variance in enumerate(variances):
                shrink = 1 / (1 + curvature * variance)
                likelihoods[c, m] = math.sqrt(shrink) * math.exp((evidence**2 * variance * shrink - peak) / 2)
                mass += mixing[terms.group[c], m] * likelihoods[c, m]
                mean += mixing[terms.group[c], m] * likelihoods[c, m] * evidence * variance * shrink
            step = min(max(mean / mass - coefficients[c], -0.5), 0.5)
            coefficients[c] += step
            gain += curvature * step**2 / 2
            shift -= step * moment / total
            if shape < 0:
                change[-1 - shape] += step
                residual[-1 - shape] -= step * weight[-1 - shape]
            else:
                for b in range(size):
                    change[b] += step * terms.basis[shape, start + b]
                    residual[b] -= step * terms.basis[shape, start + b] * weight[b]
        new_total = 0.0
        for b in range(size):
            effects[start + b] += change[b]
            change[b] = math.exp(change[b])
            new_total += weight[b] * change[b]
        for i in range(len(fitted)):
            fitted[i] *= change[codes[column, i]] * (total / new_total)
    return gain


@compiled
def _update_mixing(terms: Terms, likelihoods: Array, mixing: Array, counts: Array) -> None:
    """A few EM steps for the mixing weights."""
    n_groups, n_widths = mixing.shape
    for _ in range(5):
        for g in range(n_groups):
            for m in range(n_widths):
                counts[g, m] = _PRIOR_COUNT * terms.priors[g, m]
        for c, g in enumerate(terms.group):
            mass = 0.0
            for m in range(n_widths):
                mass += mixing[g, m] * likelihoods[c, m]
            for m in range(n_widths):
                counts[g, m] += mixing[g, m] * likelihoods[c, m] / mass
        for g in range(n_groups):
            total = 0.0
            for m in range(n_widths):
                total += counts[g, m]
            for m in range(n_widths):
                mixing[g, m] = counts[g, m] / total


@compiled
def _add_effects(columns: Array, bin_start: Array, effects: Array, codes: Array, rows: Array, totals: Array) -> None:
    for j, column in enumerate(columns):
        start = np.uint64(bin_start[j])
        for output in range(effects.shape[1]):
            for i, row in enumerate(rows):
                totals[i, output] += effects[start + codes[column, row], output]
