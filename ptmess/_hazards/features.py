"""The features of the default hazards: per event its log hazard ratio, then per event its square, then corrections.

Those of the origin come last.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.context import ROLES, STAGES, Context
from ptmess._hazards.corrections import Corrections, fit_corrections
from ptmess._hazards.counts import fit_rate, states_at_origins, with_state
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import Fitter, Specification, choose_cuts
from ptmess._hazards.history_effects import HistoryEffects, find_parents
from ptmess._hazards.model import HazardModel
from ptmess._hazards.scaling import Scaling, learn_scaling
from ptmess._hazards.terms import Term, TermMaker
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._process.stays import Stays
from ptmess._workers import Workers


@dataclass(frozen=True)
class ScoreFeatures:
    scaling: Scaling
    corrections: Corrections | None
    context: Context | None = None

    def apply(self, covariates: Covariates, risk: Array, held_out: Sampling | None = None) -> Array:
        """Shape (features, rows), from the learner's scores (events, rows)."""
        corrections = () if self.corrections is None else self.corrections.apply(covariates, held_out)
        return self.joined(covariates, risk, corrections)

    def joined(self, covariates: Covariates, risk: Array, corrections: Iterable[Array]) -> Array:
        if self.context is not None and self.corrections is not None:
            share = self.context.stages(covariates)
            corrections = [x * share.get(t.part, 1) for x, t in zip(corrections, self.corrections.targets, strict=True)]
        context = () if self.context is None else self.context.apply(covariates)
        return np.vstack([self.scaling.log_risk(risk), self.scaling.square(risk), *corrections, *context])

    def roles(self, own: int, event: str, *, of_rate: bool = False) -> dict[int, str]:
        """The features of one event's hazard or rate, each with the name of its prior."""
        n_events, targets = len(self.scaling.mean), self.corrections.targets if self.corrections else ()
        roles = dict.fromkeys(range(n_events), "other score") | {own: "own score", n_events + own: "square"}
        if self.context is not None:
            roles |= dict(enumerate(ROLES, 2 * n_events + len(targets)))
        parts = {
            t: x.part for t, x in enumerate(targets, 2 * n_events) if x.event == event and (x.part in STAGES) == of_rate
        }
        return roles | parts | ({own: "own score in a rate"} if of_rate else {})


def learn_features(
    training: Training, exposures: list[Exposure], rates: list[Exposure], risk: Array, *, are_log_ratios: bool
) -> tuple[ScoreFeatures, Array]:
    """From out-of-sample scores. Also returns the training rows' features, out of sample too."""
    scaling = learn_scaling(training.cohort.events, risk, are_log_ratios=are_log_ratios)
    corrections, scores = fit_corrections(training, exposures, rates, scaling.log_risk(risk))
    context = None if training.cohort.stack is None else Context.learn(training.covariates)
    made_from = ScoreFeatures(scaling, corrections, context)
    return made_from, made_from.joined(training.covariates, risk, scores)


def fit_on_scores(
    exposure: Exposure, made_from: ScoreFeatures, features: Array, workers: Workers
) -> tuple[HazardModel, list[HistoryEffects]]:
    """`features` must be out of sample, or the probabilities would be as overconfident as the learner."""
    names = list(exposure.stays.cohort.events)
    roles = [made_from.roles(names.index(event), event) for event in exposure.stays.process.events]
    parents, effects = find_parents(exposure, lambda k: features[list(roles[k])], workers)
    cuts = choose_cuts(exposure, parents)

    def specify(k: int, maker: TermMaker) -> Specification:
        return Specification(score_terms(maker, roles[k]), maker.of_duration(cuts))

    return Fitter(exposure.as_modelled(), features, parents, cuts).fit(specify, workers), effects


def fit_rates(
    rates: list[Exposure], stays: Stays, made_from: ScoreFeatures, features: Array, workers: Workers
) -> tuple[HazardModel, ...]:
    """One for each recurrent event. `stays` are those of all events."""
    if not rates:
        return ()
    process = stays.process
    of_state = dict.fromkeys(range(len(features), len(features) + len(process.events)), "state at the origin")
    features = with_state(features, states_at_origins(stays), process)

    def fit(rate: Exposure) -> HazardModel:
        (event,) = rate.stays.process.events
        roles = made_from.roles(process.events.index(event), event, of_rate=True)
        return fit_rate(rate, roles | of_state, features, workers)

    return tuple(map(fit, rates))


def score_terms(maker: TermMaker, roles: dict[int, str]) -> list[Term]:
    return [term for feature, role in roles.items() for term in _terms_of(maker, feature, role)]


def _terms_of(maker: TermMaker, feature: int, role: str) -> list[Term]:
    """A score's effect may differ once another event has happened. Two corrections hold only before or after that."""
    applies = {"first": ~maker.is_after, "after": maker.is_after}.get(role, 1.0)
    terms = [maker.of_feature(feature, role, applies)]
    if role.endswith("score") and maker.parents:
        terms.append(maker.of_feature(feature, f"{role}, after less before", maker.is_after - 0.5))
    return terms
