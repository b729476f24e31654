"""What every learner and member is fitted from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._errors import PtmessError
from ptmess._learners.binning import Binned, learn_bins
from ptmess._learners.encoding import observed_and_expected
from ptmess._learners.likelihood import calibrated
from ptmess._learners.members.additive import Additive, Basis, fit_additive, fit_without_folds, make_basis
from ptmess._learners.members.columns import Columns, leading_components, make_columns
from ptmess._learners.members.ridge import Ridge, fit_ridge
from ptmess._learners.sampling import Sampling
from ptmess._learners.trees.counts import make_counts
from ptmess._learners.trees.matrix import CodeMatrix, make_matrix
from ptmess._process.cohort import Cohort
from ptmess._process.outcomes import Outcomes
from ptmess._process.risk_sets import RiskSets
from ptmess._workers import Workers

# The baseline under a very strong pilot spans so many orders of magnitude that a few rows hold all of it. So the
# pilot's log hazard ratios are held to this standard deviation, and clipped at three of them.
_PILOT_SPREAD = 1.5
_PILOT_LIMIT = 3 * _PILOT_SPREAD
# With Efron's ties, so many times lose nothing. Those who enter within a group of times miss it, so they need more.
_N_TIMES, _N_TIMES_UNDER_ENTRY = 200, 2000
# About 60 rows for each coefficient of a smooth member.
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Training:
    """The training data and settings. What members share is computed once, when first asked for.

    Members draw from `rng` in the order of their table. `needs_held_out` is False where only new rows will be scored.
    """

    covariates: Covariates
    cohort: Cohort
    encoding: str
    n_trees: int
    seed: int
    sampling: Sampling
    needs_held_out: bool
    rng: np.random.Generator
    workers: Workers

    def require_folds(self) -> None:
        if self.sampling.n_folds < 2:
            raise PtmessError("A model needs at least two rows of data, or two clusters.")

    @property
    def outcomes(self) -> list[Outcomes]:
        return list(self.cohort.events.values())

    @cached_property
    def binned(self) -> Binned:
        return learn_bins(self.covariates, self.workers)

    @cached_property
    def basis(self) -> Basis:
        return make_basis(self.binned)

    @cached_property
    def matrix(self) -> CodeMatrix:
        binned = self.binned
        return make_matrix(binned.codes, binned.binning.n_codes, binned.is_factor, binned.columns)

    @cached_property
    def counts(self) -> Array:
        """Shape (events, rows), with the fields "observed" and "expected".

        As the frail fail first, the marginal hazard falls behind everyone's own, and a covariate that only shortens
        follow-up would seem to protect. So expected takes its baseline hazard from a pilot model.
        """
        outcomes, codes = self.outcomes, self.binned.codes
        marginal = np.stack([make_counts(*observed_and_expected(x, self.encoding)) for x in outcomes])
        pilot = fit_additive(self.basis, codes, marginal, True, self.workers).predict(codes)

        def under_pilot(event: int) -> Array:
            own = outcomes[event]
            log_risk = calibrated(own.risk_sets, pilot[:, event])
            log_risk = log_risk / max(log_risk.std() / _PILOT_SPREAD, 1)
            log_risk = np.clip(log_risk, -_PILOT_LIMIT, _PILOT_LIMIT)
            return make_counts(*observed_and_expected(own, self.encoding, log_risk))

        return np.stack(self.workers.for_rows(len(self.cohort)).map(under_pilot, range(len(outcomes))))

    @cached_property
    def additive(self) -> list[Additive]:
        """A model for each fold left out."""
        return fit_without_folds(self.basis, self.binned.codes, self.counts, self.sampling, self.workers)

    def cross_fit_additive(self, basis: Basis, counts: Array) -> tuple[list[Additive], Array]:
        """The models that leave out each fold, and their predictions (targets, rows) for the rows left out."""
        codes, rows = self.binned.codes, np.arange(len(self.cohort), dtype=np.uint32)
        models = fit_without_folds(basis, codes, counts, self.sampling, self.workers)
        return models, self.sampling.cross_fitted(rows, len(counts), lambda k, own: models[k].predict(codes, own)).T

    @cached_property
    def risk_sets(self) -> list[RiskSets]:
        """Per event, for Cox models: with few distinct times, and weights that show the evidence they carry."""

        def of_event(outcomes: Outcomes) -> RiskSets:
            sets = replace(outcomes.risk_sets, weight=outcomes.evidence_weight)
            return sets.grouped(_N_TIMES_UNDER_ENTRY if sets.delayed else _N_TIMES)

        return self.workers.map(of_event, self.outcomes)

    @cached_property
    def sample(self) -> Array:
        """The rows that the smooth members learn from. In larger data the others have overtaken them."""
        n_rows = len(self.cohort)
        return (
            np.arange(n_rows) if n_rows <= _MOST_ROWS else np.sort(self.rng.choice(n_rows, _MOST_ROWS, replace=False))
        )

    def sample_sets(self, event: int) -> RiskSets:
        """Its `risk_sets` for a fit to the `sample`, in which fewer origins share an event than among all rows."""
        sets, outcomes, stack = self.risk_sets[event], self.outcomes[event], self.cohort.stack
        if stack is None:
            return sets
        share = stack.evidence_share(self.sample[outcomes.status[self.sample] == 1])
        return replace(sets, weight=sets.weight * share / outcomes.evidence_share)

    @cached_property
    def columns(self) -> Columns:
        return make_columns(self.binned)

    @cached_property
    def ridges(self) -> list[Ridge]:
        """Per event, a linear Cox model on `columns`."""
        x, axes = leading_components(self.columns, self.binned.codes, self.sample)

        def for_event(sets: RiskSets) -> Ridge:
            ridge = fit_ridge(sets, x, self.sample, self.sampling)
            return ridge if axes is None else Ridge(ridge.overall @ axes, ridge.without @ axes)

        return self.workers.map(for_event, [self.sample_sets(k) for k in range(len(self.outcomes))], "Linear model")
