"""What PT-MESS is compared with: Cox regression, random survival forests, and the paper's weighted classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._errors import PtmessError
from ptmess._estimates.accuracy import Horizon
from ptmess._estimates.cox import CoxData, fit_cox
from ptmess._hazards.course import make_courses
from ptmess._hazards.fitting import fit_systems
from ptmess._hazards.multi_state import MultiState
from ptmess._hazards.terms import Prior
from ptmess._history.cohort import Cohort
from ptmess._history.landmarks import Landmark
from ptmess._history.outcomes import Events, Outcomes
from ptmess._history.states import StateSpace
from ptmess._input.covariates import Covariates
from ptmess._members.one_hot import OneHot, learn_one_hot
from ptmess._members.training import Training
from ptmess._workers import Workers

# Just enough to make collinear columns, such as all of a factor's levels, solvable.
_COX_RIDGE = 0.1

Predictor = Callable[[Covariates], Array]
Incidence = Callable[[Covariates, Array, Landmark | None], Array]


class Predictors(NamedTuple):
    """Risk scores (events, rows) and, if asked for and possible, incidences (rows, events, times)."""

    risk: Predictor
    incidence: Incidence | None = None


# Its last argument is the times at which incidences are wanted, if any.
Comparator = Callable[[Training, StateSpace, Array | None], Predictors]


def cox(training: Training, space: StateSpace, times: Array | None) -> Predictors:
    covariates, events = training.covariates, training.cohort.events
    incidence = None if times is None else cox_hazards(covariates, training.cohort, space, training.workers)
    return Predictors(cox_risk(covariates, events), incidence)


def rsf(training: Training, space: StateSpace, times: Array | None) -> Predictors:
    return Predictors(_forest_risk(_survival_forest, training))


def ipcw(training: Training, space: StateSpace, times: Array | None) -> Predictors:
    return Predictors(_forest_risk(_weighted_classifier, training))


def check_rsf(cohort: Cohort) -> None:
    if not find_spec("sksurv"):
        raise PtmessError("The method 'rsf' needs scikit-survival. Run `pip install scikit-survival`.")
    if cohort.has_delayed_entry:
        raise PtmessError("Delayed entry is not supported by 'rsf', scikit-survival's forest. Leave that method out.")


def ipcw_notes(cohort: Cohort) -> list[str]:
    horizons = ", ".join(f"{ipcw_horizon(outcomes):.4g} for {event}" for event, outcomes in cohort.events.items())
    return [f"The horizon of ipcw is each training fold's median event time: about {horizons}."]


@dataclass(frozen=True)
class Standardised:
    encoder: OneHot
    mean: Array
    spread: Array

    def apply(self, covariates: Covariates) -> Array:
        return np.ascontiguousarray(divide(self.encoder.apply(covariates) - self.mean, self.spread))


def _standardise(covariates: Covariates) -> tuple[Standardised, Array]:
    encoder = learn_one_hot(covariates)
    x = encoder.apply(covariates)
    scaled = Standardised(encoder, x.mean(axis=1, keepdims=True), x.std(axis=1, keepdims=True))
    return scaled, scaled.apply(covariates)


def cox_risk(covariates: Covariates, events: Events) -> Predictor:
    """A linear Cox model per event. The predictor gives (events, rows)."""
    scaled, x = _standardise(covariates)
    prior = np.zeros(len(x)), np.full(len(x), _COX_RIDGE)
    rows = np.ascontiguousarray(x.T)
    beta = np.array(
        [fit_cox(CoxData(y.risk_sets, y.status, rows, efron=False), *prior).coefficients for y in events.values()]
    )
    return lambda new: np.einsum("km,mi->ki", beta, scaled.apply(new))


def cox_hazards(covariates: Covariates, cohort: Cohort, space: StateSpace, workers: Workers) -> Incidence:
    """Linear Cox models for each event, before and after others."""
    scaled, x = _standardise(covariates)
    priors = dict.fromkeys(space.events, Prior.vague(len(x), _COX_RIDGE**-0.5))
    systems, _ = fit_systems(make_courses(cohort, space, has_covariates=len(x) > 0), x, priors, workers)
    hazards = MultiState(space, systems)
    return lambda new, times, landmark: hazards.predict(scaled.apply(new), "incidence", times, workers, landmark)


def ipcw_horizon(outcomes: Outcomes) -> float:
    """The median event time, which leaves half the events as cases."""
    return (
        float(np.quantile(outcomes.time[outcomes.status == 1], 0.5, method="lower"))
        if outcomes.status.any()
        else np.nan
    )


def _forest_risk(fit: Callable[..., Callable[[Array], Array]], training: Training) -> Predictor:
    """A forest per event. The predictor gives (events, rows)."""
    options = {"n_estimators": training.n_trees, "random_state": training.seed, "n_jobs": training.workers.n_threads}
    encoder = learn_one_hot(training.covariates)
    x = encoder.apply(training.covariates).T
    forests = [fit(x, outcomes, options) if outcomes.status.any() else _no_risk for outcomes in training.outcomes]
    return lambda new: np.array([forest(encoder.apply(new).T) for forest in forests])


def _no_risk(x: Array) -> Array:
    return np.zeros(len(x))


def _survival_forest(x: Array, outcomes: Outcomes, options: dict[str, Any]) -> Callable[[Array], Array]:
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    known, sets = outcomes.known, outcomes.risk_sets
    # The forest sees only the order of the times. low_memory keeps one number per node in place of two curves.
    y = Surv.from_arrays(outcomes.status[known] == 1, sets.exit[known])
    weight = None if outcomes.weight is None else outcomes.weight[known]
    forest = RandomSurvivalForest(low_memory=True, **options).fit(x[known], y, sample_weight=weight)
    return forest.set_params(n_jobs=1).predict


def _weighted_classifier(x: Array, outcomes: Outcomes, options: dict[str, Any]) -> Callable[[Array], Array]:
    from sklearn.ensemble import RandomForestClassifier

    horizon = Horizon(outcomes, ipcw_horizon(outcomes))
    settled = horizon.mass > 0
    weight = horizon.mass[settled] / horizon.mass[settled].mean()
    forest = RandomForestClassifier(**options).fit(x[settled], horizon.happened[settled], sample_weight=weight)
    return lambda new: forest.set_params(n_jobs=1).predict_proba(new)[:, -1]
