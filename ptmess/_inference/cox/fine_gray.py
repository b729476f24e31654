"""Fine and Gray's (1999) risk sets, and what estimating their weights adds to the score, in linear time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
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
        return pd.DataFrame(values[::order]).groupby(self.stratum[::order]).cumsum().to_numpy()[::order]

    @cached_property
    def _censoring_hazard(self) -> Array:
        return self.sets.cause_hazard(0)

    @cached_property
    def _has_delayed_entry(self) -> bool:
        """Whether anyone enters once another of the stratum has left."""
        sets = self.sets
        n_left = self._running_sum(sets.at_exit(np.ones(len(sets.exit))), 1)[:, 0]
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
        sets = self.sets
        per_censoring = divide(self._sensitivity(likelihood), sets.at_risk[:, None])
        expected = self._running_sum(per_censoring * self._censoring_hazard[:, None], 1)
        psi = (sets.status == 0)[:, None] * per_censoring[sets.exit] - expected[sets.exit]
        return residuals + sets.weight[:, None] * psi

    def _sensitivity(self, likelihood: PartialLikelihood) -> Array:
        """The paper's q(u): over rivals before u and events from u on, the sum of weight * (x - mean) * hazard."""
        data, lingering = likelihood.data, self.lingering
        rows, at = lingering.rows, data.event_positions
        rivals, events = np.zeros((2, len(self.stratum), data.x.shape[1] + 1))
        risk = likelihood.risk[rows] * lingering.row_factor
        np.add.at(rivals, self.sets.exit[rows], risk[:, None] * np.insert(data.x[rows], 0, 1, axis=1))
        events[at] = (lingering.time_factor[at] * likelihood.hazard)[:, None] * np.insert(
            likelihood.means, 0, 1, axis=1
        )
        before, onward = self._running_sum(rivals, 1) - rivals, self._running_sum(events, -1)
        return before[:, 1:] * onward[:, :1] - before[:, :1] * onward[:, 1:]
