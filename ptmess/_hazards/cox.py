"""The hazards of a Cox model per transition, and without covariates those of the Aalen-Johansen estimate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import Fitter, Specification, choose_cuts, seen_histories
from ptmess._hazards.history_effects import HistoryEffects, find_parents
from ptmess._hazards.model import HazardModel
from ptmess._hazards.recalibration import plain_exposure
from ptmess._hazards.terms import TermMaker
from ptmess._learners.cox import Cox, CoxRows
from ptmess._learners.sampling import Sampling
from ptmess._workers import ONE_THREAD, Workers


@dataclass(frozen=True)
class LinearFeatures:
    """The linear predictors of the transitions. If stratified, the last feature is the stratum, with no slope."""

    predictors: Cox
    is_stratified: bool = False

    def apply(self, covariates: Covariates, risk: Array, held_out: Sampling | None = None) -> Array:
        features = self.predictors.predict(self.predictors.encoder.apply(covariates), ONE_THREAD, held_out)
        return np.vstack([features, np.nan_to_num(covariates.values[-1], nan=-1)]) if self.is_stratified else features


class _Coefficients(NamedTuple):
    """One event's coefficients (fits, columns) in the `states` that share a history."""

    system: int
    event: int
    states: Array
    coefficients: Array
    pooled: tuple[str, int] | None


class CoxHazards(NamedTuple):
    """`pooled` has the name and the cases of each transition that took the coefficients of its event."""

    models: tuple[HazardModel, ...]
    made_from: LinearFeatures
    features: Array
    effects: list[HistoryEffects]
    pooled: list[tuple[str, int]]


def fit_without_covariates(exposure: Exposure, workers: Workers) -> tuple[HazardModel, list[HistoryEffects]]:
    """Formula 1 with no terms, and a baseline per history."""
    nothing = np.empty((0, len(exposure.stays.cohort)))
    parents, effects = find_parents(exposure, lambda k: nothing, workers)
    slopes = np.zeros((len(parents), 1, len(exposure.stays.process.states), 0))
    return _fit_baselines(exposure, nothing, parents, slopes, True, workers), effects


def fit_cox_hazards(
    exposures: list[Exposure], learner: Cox, rows: CoxRows, workers: Workers, *, may_pool: bool = True
) -> CoxHazards:
    """Formula 1, with each transition's linear predictor as its only term. The baselines pool any strata."""
    risk = learner.predict(rows.x, workers)
    parents, effects = zip(*(find_parents(x, lambda k: risk, workers) for x in exposures), strict=True)

    def of_event(task: tuple[int, int]) -> list[_Coefficients]:
        system, k = task
        return _predictors(exposures[system], system, k, parents[system][k], learner, rows, may_pool)

    tasks = [(system, k) for system, own in enumerate(parents) for k in range(len(own))]
    predictors = [x for each in workers.map(of_event, tasks, "Cox models") for x in each]
    fits = np.stack([x.coefficients for x in predictors], axis=1)
    made_from = LinearFeatures(replace(learner, coefficients=fits[0], without=fits[1:]), rows.stratum is not None)
    features, models = made_from.apply(rows.covariates, risk), []
    for system, exposure in enumerate(exposures):
        slopes = np.zeros((len(parents[system]), 1, len(exposure.stays.process.states), len(features)))
        for feature, x in enumerate(predictors):
            if x.system == system:
                slopes[x.event, 0, x.states, feature] = 1
        models.append(_fit_baselines(exposure, features, parents[system], slopes, rows.efron, workers))
    return CoxHazards(tuple(models), made_from, features, effects[0], [x.pooled for x in predictors if x.pooled])


def _predictors(
    exposure: Exposure, system: int, k: int, parents: int, learner: Cox, rows: CoxRows, may_pool: bool
) -> list[_Coefficients]:
    """Cox's partial likelihood on the stays with each history, on the data's own times."""
    stays, process = exposure.as_modelled().stays.at_risk_of(k), exposure.stays.process
    stays, event = stays.take(stays.unknown & parents == 0), process.events[k]
    overall = learner.all_fits[:, list(stays.cohort.events).index(event)]
    histories, predictors = seen_histories(TermMaker(process, parents, 0), stays), []
    for history in np.unique(histories).tolist():
        own = stays.take(stays.state & parents == history)
        n_cases, pooled = int(np.sum(own.event == k)), None
        if parents and may_pool and 0 < n_cases < rows.enough_cases:
            pooled = f"{process.name(history)} -> {event}", n_cases
        is_overall = pooled or not n_cases or len(process.events) == 1
        fits = overall if is_overall else rows.estimates(own.outcomes(own.event == k), own.row)
        predictors.append(_Coefficients(system, k, histories == history, fits, pooled))
    return predictors


def _fit_baselines(
    exposure: Exposure, features: Array, parents: list[int], slopes: Array, efron: bool, workers: Workers
) -> HazardModel:
    """Formula 5, given the `slopes` (events, 1, states, features)."""

    def specify(k: int, maker: TermMaker) -> Specification:
        return Specification([maker.of_slopes(slopes[k], "offset")], [], is_plain=True)

    exposure = plain_exposure(exposure, parents, features)
    return Fitter(exposure, features, parents, choose_cuts(exposure, parents, day_only=True), efron).fit(
        specify, workers
    )
