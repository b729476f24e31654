"""Additive scores for what an event's one risk score misses: late in follow-up, before other events, or after them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.context import Context
from ptmess._hazards.exposure import Exposure
from ptmess._inference.cox.likelihood import CoxData, PartialLikelihood, relative_risk
from ptmess._learners.binning import Binning
from ptmess._learners.likelihood import fit_within_range
from ptmess._learners.members.additive import Additive, fit_additive, make_basis
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._learners.trees.counts import PRECISE_COUNTS, make_counts
from ptmess._process.stays import Stays

# The log-likelihood that a score must gain on rows left out: first in one trial, on every third fold, then over all.
_GAIN_TO_TRY, _GAIN_TO_KEEP, _FOLDS_PER_TEST = 0.0, 2.0, 3
# Fewer cases cannot show a gain of that size.
_FEWEST_CASES = 20


class Target(NamedTuple):
    """`part` is "late", "first", "after", or one of the STAGES for the rate of a recurrent event."""

    event: str
    part: str


@dataclass(frozen=True)
class Corrections:
    """An additive model with an output per target. Until it is saved, it has one `without` each fold too."""

    targets: tuple[Target, ...]
    binning: Binning
    model: Additive
    without: tuple[Additive, ...] = ()

    def apply(self, covariates: Covariates, held_out: Sampling | None = None) -> Array:
        """Shape (targets, rows)."""
        codes, rows = self.binning.apply(covariates), np.arange(covariates.n_rows, dtype=np.uint32)
        if held_out is None:
            return self.model.predict(codes).T
        return held_out.cross_fitted(rows, len(self.targets), lambda k, own: self.without[k].predict(codes, own)).T


def fit_corrections(
    training: Training, exposures: list[Exposure], rates: list[Exposure], log_risk: Array
) -> tuple[Corrections | None, Array]:
    """Those that earn their place, if any, and their cross-fitted scores (targets, rows)."""
    events, workers = list(training.cohort.events), training.workers
    # Past the limit on states, an event's own model is the one that it leads, or else any that holds it.
    exposure_of = {event: x for x in exposures for event in x.stays.process.events}
    exposure_of |= {x.stays.process.events[0]: x for x in exposures}

    def counts_of(event: str) -> dict[Target, Array]:
        exposure, own = exposure_of[event].as_modelled(), events.index(event)
        k = exposure.stays.process.events.index(event)
        return {Target(event, part): _counts(exposure, x, k, log_risk, own) for part, x in _parts(exposure, k)}

    per_event = workers.for_rows(log_risk.shape[1]).map(counts_of, events)
    parts = {target: x for each in per_event for target, x in each.items()}
    for rate in rates:
        (event,) = rate.stays.process.events
        whole = _counts(rate, rate.at_risk_of(0), 0, log_risk, events.index(event))
        for stage, share in Context.learn(training.covariates).stages(training.covariates).items():
            parts[Target(event, stage)] = make_counts(
                whole["observed"] * share, whole["expected"] * share, PRECISE_COUNTS
            )
    nothing = None, log_risk[:0]
    if not parts:
        return nothing
    counts = np.stack(list(parts.values()))
    # A number with few values is not taken for a factor here: a few rows at one age would make a spike there.
    basis, codes = make_basis(training.binned, codes_too=False), training.binned.codes
    is_tested = training.sampling.fold % _FOLDS_PER_TEST == 0
    trial = fit_additive(basis, codes, counts, ~is_tested, workers)
    tested = np.flatnonzero(is_tested).astype(np.uint32)
    tried = np.flatnonzero(_gains(counts[:, tested], trial.predict(codes, tested).T) > _GAIN_TO_TRY)
    if not len(tried):
        return nothing
    models, scores = training.cross_fit_additive(basis, counts[tried])
    kept = np.flatnonzero(_gains(counts[tried], scores) > _GAIN_TO_KEEP)
    if not len(kept):
        return nothing
    without = tuple(replace(x, effects=np.ascontiguousarray(x.effects[:, kept])) for x in models)
    effects = np.ascontiguousarray(np.mean([x.effects for x in without], axis=0))
    targets = tuple(list(parts)[t] for t in tried[kept])
    mean_model = Additive(trial.columns, trial.bin_start, effects)
    return Corrections(targets, training.binned.binning, mean_model, without), scores[kept]


def _parts(exposure: Exposure, k: int) -> Iterator[tuple[str, Stays]]:
    """The parts of an event's time at risk that have enough cases, and leave enough outside them."""
    stays = exposure.at_risk_of(k)
    n_cases = np.count_nonzero(stays.event == k)
    for name, part in _all_parts(stays, k) if n_cases else ():
        if _FEWEST_CASES <= np.count_nonzero(part.event == k) <= n_cases - _FEWEST_CASES:
            yield name, part


def _all_parts(stays: Stays, k: int) -> Iterator[tuple[str, Stays]]:
    """One at a time, as each is a copy."""
    yield "late", stays.within(np.quantile(stays.stop[stays.event == k], 0.5, method="lower"), stays.stop.max())
    if seen := np.bitwise_or.reduce(stays.state):
        yield "first", stays.take((stays.state == 0) & (stays.unknown & seen == 0))
        yield "after", stays.take(stays.state > 0)


def _counts(exposure: Exposure, stays: Stays, k: int, log_risk: Array, own: int) -> Array:
    """Per row, the events observed in these stays, and those that a Cox model on the scores and history expects."""
    history = stays.process.holds(stays.state[:, None], np.arange(len(stays.process.events)))
    sets = exposure.risk_sets(stays, k)
    data = CoxData(sets, sets.status, np.hstack([log_risk.T[stays.row], history[:, history.any(axis=0)]]))
    mean = (np.arange(data.x.shape[1]) == own).astype(float)
    # The priors only steady the expected counts: N(1 or 0, 0.5^2) for a score, and N(0, 1) for an earlier event.
    precision = np.where(np.arange(len(mean)) < len(log_risk), 0.5**-2, 1.0)
    expected = PartialLikelihood(data, fit_within_range(data, mean, precision)).expected
    observed = np.bincount(stays.row, stays.weight * sets.status, log_risk.shape[1])
    return make_counts(observed, np.bincount(stays.row, expected, len(observed)), PRECISE_COUNTS)


def _gains(counts: Array, scores: Array) -> Array:
    """Per target, the gain in Poisson log-likelihood from the score, with a free intercept."""
    gains = []
    for count, score in zip(counts, scores, strict=True):
        observed, expected = count["observed"], count["expected"]
        growth = divide(dot(expected, relative_risk(score)), expected.sum(), otherwise=1)
        gains.append(dot(observed, score) - observed.sum() * np.log(growth))
    return np.array(gains)
