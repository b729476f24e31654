"""What PT-MESS is compared with: random survival forests, and the paper's weighted classifier."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._errors import PtmessError
from ptmess._learners.one_hot import learn_one_hot
from ptmess._learners.training import Training
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.outcomes import Outcomes
from ptmess._process.process import Process
from ptmess._validation.horizon import Horizon

Predictor = Callable[[Covariates], Array]
Incidence = Callable[[Covariates, Array, Origin | None], Array]


class Predictors(NamedTuple):
    """Risk scores (events, rows) and, if asked for and possible, incidences (rows, events, times)."""

    risk: Predictor
    incidence: Incidence | None = None


# Its last argument is the times at which incidences are wanted, if any.
Comparator = Callable[[Training, Process, Array | None], Predictors]


def rsf(training: Training, process: Process, times: Array | None) -> Predictors:
    return Predictors(_forest_risk(_survival_forest, training))


def ipcw(training: Training, process: Process, times: Array | None) -> Predictors:
    return Predictors(_forest_risk(_weighted_classifier, training))


def check_rsf(cohort: Cohort) -> None:
    if not find_spec("sksurv"):
        raise PtmessError(
            "The method 'rsf' needs scikit-survival. Run `pip install scikit-survival`, which may need a C compiler, "
            "or `conda install -c conda-forge scikit-survival`."
        )
    if cohort.has_delayed_entry:
        raise PtmessError("Delayed entry is not supported by 'rsf', scikit-survival's forest. Leave that method out.")


def ipcw_notes(cohort: Cohort) -> list[str]:
    if cohort.interval_censored:
        return ["The horizon of ipcw is each training fold's median event time, with times drawn between the visits."]
    horizons = ", ".join(f"{ipcw_horizon(outcomes):.4g} for {event}" for event, outcomes in cohort.events.items())
    return [f"The horizon of ipcw is each training fold's median event time: about {horizons}."]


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
