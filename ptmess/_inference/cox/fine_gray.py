"""Fine and Gray's (1999) risk sets, and what estimating their weights adds to the score, in linear time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._compile import compiled_in_place
from ptmess._inference.cox.likelihood import Lingering, PartialLikelihood
from ptmess._inference.groups import product_before
from ptmess._process.risk_sets import RiskSets


@dataclass(frozen=True)
class Subdistribution:
    """Status 1 is the event and more a rival. `stratum` is that of each position; each has its own censoring curve."""

    sets: RiskSets
    stratum: Array

    def _running_sum(self, values: Array, order: int) -> Array:
        """Within each stratum, the sums up to each position, or from it on with an order of -1."""
        sums = values.astype(float)
        _accumulate(sums[::order], self.stratum[::order])
        return sums

    @cached_property
    def _censoring_hazard(self) -> Array:
        return self.sets.cause_hazard(0)

    @cached_property
    def _has_delayed_entry(self) -> bool:
        """Whether anyone enters once another of the stratum has left."""
        sets = self.sets
        n_left = self._running_sum(sets.at_exit(np.ones(len(sets.exit))), 1)
        return bool(n_left[sets.enter][self.stratum[sets.enter] == self.stratum[sets.exit]].any())

    @cached_property
    def lingering(self) -> Lingering:
        """After a rival, a subject counts by the chance of still being observed, relative to that at the rival."""
        sets = self.sets
        if self._has_delayed_entry:
            # Geskus (2011): the chance of having entered and not being censored is the share at risk over survival.
            # As in crr, those with an event are at risk of a tied censoring, so here the censored leave first. Where
            # nobody would remain, they stay: a survival of 0 would drop the rivals of all who enter later.
            n_remaining = sets.n_risk - sets.at_exit(np.ones(len(sets.exit)))
            hazard = divide(sets.hazard, 1 - self._censoring_hazard * (n_remaining > 0))
            observed = divide(sets.at_risk, product_before(1 - hazard, self.stratum))
        else:
            observed = product_before(1 - self._censoring_hazard, self.stratum)
        rows = np.flatnonzero(sets.status > 1)
        last = np.searchsorted(self.stratum, self.stratum[sets.exit[rows]], side="right") - 1
        return Lingering(rows, last, divide(1.0, observed[sets.exit[rows]]), observed)

    def score_residuals(self, likelihood: PartialLikelihood) -> Array:
        """The paper's eta + psi. It has no psi for delayed entry, where the weights count as known, as in R."""
        residuals = likelihood.score_residuals()
        if self._has_delayed_entry:
            return residuals
        sets, is_censored = self.sets, self.sets.status == 0
        per_subject = divide(1.0, sets.at_risk)
        # A covariate at a time, so that the arrays of a large cohort stay in the processor's cache.
        for eta, sensitivity in zip(residuals.T, self._sensitivities(likelihood), strict=True):
            per_censoring = sensitivity * per_subject
            expected = self._running_sum(per_censoring * self._censoring_hazard, 1)
            psi = is_censored * per_censoring[sets.exit] - expected[sets.exit]
            eta += sets.weight * psi
        return residuals

    def _sensitivities(self, likelihood: PartialLikelihood) -> Iterator[Array]:
        """Each covariate's q(u): over rivals before u and events from u on, the sum of weight * (x - mean) * hazard."""
        data, lingering, n_positions = likelihood.data, self.lingering, len(self.stratum)
        rival_at = self.sets.exit[lingering.rows]
        risk = likelihood.risk[lingering.rows] * lingering.row_factor
        hazard = lingering.time_factor[data.event_positions] * likelihood.hazard

        def over_rivals(values: Array) -> Array:
            at_position = np.bincount(rival_at, values, n_positions)
            return self._running_sum(at_position, 1) - at_position

        def over_events(values: Array) -> Array:
            return self._running_sum(np.bincount(data.event_positions, values, n_positions), -1)

        risk_before, hazard_onward = over_rivals(risk), over_events(hazard)
        for x, mean in zip(data.lingering_x.T, likelihood.means.T, strict=True):
            yield over_rivals(risk * x) * hazard_onward - risk_before * over_events(hazard * mean)


@compiled_in_place
def _accumulate(values: Array, stratum: Array) -> None:
    total = 0.0
    for i in range(len(values)):
        total = values[i] + (total if stratum[i] == stratum[i - 1] else 0.0)
        values[i] = total
