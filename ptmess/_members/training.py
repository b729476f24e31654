"""What every learner and member is fitted from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._estimates.cox import calibrated
from ptmess._estimates.encoding import observed_and_expected
from ptmess._history.cohort import Cohort
from ptmess._history.outcomes import Outcomes
from ptmess._input.covariates import Covariates
from ptmess._members.additive import Basis, CrossFit, cross_fit_additive, fit_additive, make_basis
from ptmess._members.binning import Binned, learn_bins
from ptmess._members.sampling import Sampling
from ptmess._trees.counts import make_counts
from ptmess._trees.matrix import CodeMatrix, make_matrix
from ptmess._workers import Workers

# The baseline under a very strong pilot spans so many orders of magnitude that a few rows hold all of it. So the
# pilot's log hazard ratios are held to this standard deviation, and clipped at three of them.
_PILOT_SPREAD = 1.5
_PILOT_LIMIT = 3 * _PILOT_SPREAD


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
        return learn_bins(self.covariates)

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
            log_risk = calibrated(own.risk_sets, own.status, pilot[:, event])
            log_risk = log_risk / max(log_risk.std() / _PILOT_SPREAD, 1)
            log_risk = np.clip(log_risk, -_PILOT_LIMIT, _PILOT_LIMIT)
            return make_counts(*observed_and_expected(own, self.encoding, log_risk))

        return np.stack(self.workers.map(under_pilot, range(len(outcomes))))

    @cached_property
    def additive(self) -> CrossFit:
        return cross_fit_additive(self.basis, self.binned.codes, self.counts, self.sampling.fold, self.workers)
