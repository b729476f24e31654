"""The model on arrays: outcomes to scores, scores to a learner, and its predictions to hazards."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, require_choice, require_count
from ptmess._estimates.encoding import ENCODINGS, regression_targets
from ptmess._estimates.hazards import Hazards, Scaling, fit_hazards, learn_scaling, score_priors
from ptmess._history.cohort import Cohort
from ptmess._history.states import StateSpace
from ptmess._input.covariates import Covariates
from ptmess._members.binning import learn_bins
from ptmess._members.drift import Drift, fit_drift
from ptmess._members.protocol import Learner
from ptmess._members.sampling import N_FOLDS, Sampling, draw_folds
from ptmess._members.training import Trainer
from ptmess._workers import Workers

PAPER_METHODS = ("paper", "paper-independent")
BUILT_IN_METHODS = ("hybrid", "forest")
METHODS = (*BUILT_IN_METHODS, *PAPER_METHODS)


@dataclass(frozen=True)
class Settings:
    method: Any
    encoding: str
    n_trees: int
    seed: int

    @property
    def method_name(self) -> str:
        return self.method if isinstance(self.method, str) else type(self.method).__name__


def read_settings(method: Any, encoding: Any, n_trees: Any, random_state: Any) -> Settings:
    if not isinstance(method, str) or method not in METHODS:
        from ptmess._members.regressors import require_regressor

        require_regressor(method, listing(METHODS))
    if encoding is None:
        encoding = "paper" if method in PAPER_METHODS else "expected"
    require_choice("encoding", encoding, ENCODINGS)
    require_count("n_trees", n_trees, 1)
    random_state = 0 if random_state is None else random_state
    require_count("random_state", random_state, 0)
    return Settings(method, encoding, int(n_trees), int(random_state) % 2**32)


@dataclass(frozen=True)
class Model:
    """A learner, and what turns its scores into probabilities. Without covariates, `scaling` is None."""

    learner: Learner
    drift: Drift | None
    scaling: Scaling | None
    hazards: Hazards

    def risk(self, covariates: Covariates, workers: Workers) -> Array:
        """Shape (events, rows)."""
        return self.learner.predict(self.learner.encoder.apply(covariates), workers)

    def features(self, covariates: Covariates, risk: Array) -> Array:
        """What `hazards` predicts from."""
        if self.scaling is None:
            return risk[:0]
        return self.scaling.features(risk, self.drift.predict(covariates) if self.drift else risk[:0])

    def curves(self, covariates: Covariates, kind: str, times: Array, workers: Workers) -> Array:
        """Shape (rows, events, times)."""
        return self.hazards.predict(self.features(covariates, self.risk(covariates, workers)), kind, times, workers)


@dataclass(frozen=True)
class HeldOut:
    """How the training rows were held out, and their out-of-sample risk scores and features."""

    sampling: Sampling
    risk: Array
    features: Array


def train(
    covariates: Covariates, cohort: Cohort, space: StateSpace, settings: Settings, workers: Workers
) -> tuple[Model, HeldOut]:
    trainer = _trainer(covariates, cohort, settings, workers)
    sampling, events = trainer.sampling, cohort.events
    learner: Learner
    if settings.method in BUILT_IN_METHODS:
        learner, risk = trainer.fit(settings.method, settings.n_trees)
    else:
        learner = _fit_regressor(covariates, cohort, settings, sampling, workers)
        risk = learner.predict(learner.encoder.apply(covariates), workers, sampling)
    drift, scaling, features = None, None, risk[:0]
    if len(trainer.binned.columns):
        scaling = learn_scaling(events, risk)
        drift, drift_scores = fit_drift(
            trainer.binned, trainer.terms, events, scaling.log_risk(risk), sampling.fold, workers
        )
        features = scaling.features(risk, drift_scores)
    else:
        risk = learner.predict(learner.encoder.apply(covariates), workers)
    hazards = fit_hazards(events, space, features, score_priors(len(events), len(features)), workers)
    return Model(learner, drift, scaling, hazards), HeldOut(sampling, risk, features)


def train_learner(covariates: Covariates, cohort: Cohort, settings: Settings, workers: Workers) -> Learner:
    """The learner of `train`, without the work that only probabilities need."""
    if settings.method in BUILT_IN_METHODS:
        return _trainer(covariates, cohort, settings, workers).fit(settings.method, settings.n_trees)[0]
    return _fit_regressor(covariates, cohort, settings, None, workers)


def _trainer(covariates: Covariates, cohort: Cohort, settings: Settings, workers: Workers) -> Trainer:
    rng = np.random.default_rng(settings.seed)
    sampling = draw_folds(cohort, N_FOLDS, rng)
    if sampling.n_folds < 2:
        raise PtmessError("A model needs at least two rows of data, or two clusters.")
    return Trainer(learn_bins(covariates), cohort.events, settings.encoding, sampling, rng, workers)


def _fit_regressor(
    covariates: Covariates, cohort: Cohort, settings: Settings, sampling: Sampling | None, workers: Workers
) -> Learner:
    # scikit-learn takes a second to import, which only its users should pay.
    from ptmess._members.regressors import fit_regression, paper_forest

    named = isinstance(settings.method, str)
    return fit_regression(
        paper_forest(settings.n_trees, workers.n_threads) if named else settings.method,
        covariates,
        np.array([regression_targets(outcomes, settings.encoding) for outcomes in cohort.events.values()]),
        cohort.weight,
        sampling,
        joint=settings.method != "paper-independent",
        standardise=settings.method not in PAPER_METHODS,
        seed=settings.seed,
        workers=workers,
    )
