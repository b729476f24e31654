"""A second score for an event whose risk factors change with time, as when hazards cross."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, dot
from ptmess._estimates.cox import breslow, calibrated, relative_risk
from ptmess._history.outcomes import Events, Outcomes
from ptmess._input.covariates import Covariates
from ptmess._members.additive import Additive, Basis, cross_fit_additive, fit_additive
from ptmess._members.binning import Binned, Binning
from ptmess._trees.counts import PRECISE_COUNTS, make_counts
from ptmess._workers import Workers

# The log-likelihood that a drift score must gain, first on its own rows and then on those left out.
_WORTH_TRYING, _WORTH_KEEPING = 4.0, 1.0


@dataclass(frozen=True)
class Drift:
    """Per event, an additive model of what its risk score misses late in follow-up."""

    binning: Binning
    model: Additive

    def predict(self, covariates: Covariates) -> Array:
        """Shape (events, rows)."""
        return self.model.predict(self.binning.apply(covariates)).T


def fit_drift(
    binned: Binned, terms: Basis, events: Events, log_risk: Array, fold: Array, workers: Workers
) -> tuple[Drift | None, Array]:
    """The drift model and its cross-fitted scores; or None and no scores, if the hazards look proportional."""
    nothing = None, log_risk[:0]
    amounts = np.array(
        [_late_amounts(outcomes, risk) for outcomes, risk in zip(events.values(), log_risk, strict=True)]
    )
    model = fit_additive(terms, binned.codes, _counts(amounts), True, workers)
    drifts = _gains(amounts, model.predict(binned.codes).T) > _WORTH_TRYING
    if not drifts.any():
        return nothing
    _, scores = cross_fit_additive(terms, binned.codes, _counts(amounts * drifts[:, None, None]), fold, workers)
    drifts &= _gains(amounts, scores) > _WORTH_KEEPING
    if not drifts.any():
        return nothing
    kept = Additive(model.columns, model.bin_start, model.effects * drifts)
    return Drift(binned.binning, kept), scores * drifts[:, None]


def _counts(amounts: Array) -> Array:
    return make_counts(amounts[..., 0], amounts[..., 1], PRECISE_COUNTS)


def _late_amounts(outcomes: Outcomes, log_risk: Array) -> Array:
    """Observed and expected events (rows, 2) in the later half of the events, given the risk score."""
    sets = outcomes.risk_sets
    halfway = np.searchsorted(np.cumsum(sets.n_event), sets.n_event.sum() / 2) + 1
    late, rows = sets.between(int(halfway), len(sets.times))
    risk = calibrated(late, late.status, log_risk[rows])
    amounts = np.zeros((len(log_risk), 2))
    amounts[rows, 0] = late.weight * late.status
    amounts[rows, 1] = (
        late.weight * relative_risk(risk) * np.maximum(late.over_follow_up(breslow(late, late.status, risk)), 0)
    )
    # Unequal weights carry less information than their sum.
    return amounts * (sets.weight.sum() / max(dot(sets.weight, sets.weight), 1e-12))


def _gains(amounts: Array, scores: Array) -> Array:
    observed, expected = amounts.transpose(2, 0, 1)
    growth = (np.sum(expected * relative_risk(scores), axis=1) + 1e-12) / (expected.sum(axis=1) + 1e-12)
    return np.sum(observed * scores, axis=1) - observed.sum(axis=1) * np.log(growth)
