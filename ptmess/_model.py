"""The model on arrays: outcomes to scores, scores to a learner, and its predictions to hazards."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, require_choice, require_count
from ptmess._estimates.encoding import ENCODINGS
from ptmess._estimates.hazards import Hazards, Scaling, fit_hazards, learn_scaling, score_priors
from ptmess._history.cohort import Cohort
from ptmess._history.states import StateSpace
from ptmess._input.covariates import Covariates
from ptmess._members.drift import Drift, fit_drift
from ptmess._members.methods import Method, find_method, require_method
from ptmess._members.protocol import Learned, Learner
from ptmess._members.sampling import N_FOLDS, Sampling, draw_folds
from ptmess._members.training import Training
from ptmess._workers import Workers


@dataclass(frozen=True)
class Settings:
    method: Any
    encoding: str
    n_trees: int
    seed: int

    @property
    def method_name(self) -> str:
        return self.method if isinstance(self.method, str) else type(self.method).__name__

    @property
    def entry(self) -> Method:
        return find_method(self.method)


def read_settings(
    method: Any, encoding: Any, n_trees: Any, random_state: Any, *, comparators_too: bool = False
) -> Settings:
    require_method(method, comparators_too=comparators_too)
    if encoding is None:
        encoding = find_method(method).encoding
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
    training = start_training(covariates, cohort, settings, workers, needs_held_out=True)
    training.require_folds()
    sampling, events = training.sampling, cohort.events
    learner, risk = learn(training, settings)
    if risk is None:
        risk = learner.predict(learner.encoder.apply(covariates), workers, sampling)
    drift, scaling, features = None, None, risk[:0]
    if len(training.binned.columns):
        scaling = learn_scaling(events, risk)
        drift, drift_scores = fit_drift(
            training.binned, training.basis, events, scaling.log_risk(risk), sampling.fold, workers
        )
        features = scaling.features(risk, drift_scores)
    else:
        risk = learner.predict(learner.encoder.apply(covariates), workers)
    hazards = fit_hazards(events, space, features, score_priors(len(events), len(features)), workers)
    return Model(learner, drift, scaling, hazards), HeldOut(sampling, risk, features)


def start_training(
    covariates: Covariates, cohort: Cohort, settings: Settings, workers: Workers, *, needs_held_out: bool
) -> Training:
    rng = np.random.default_rng(settings.seed)
    sampling = draw_folds(cohort, N_FOLDS, rng)
    return Training(
        covariates, cohort, settings.encoding, settings.n_trees, settings.seed, sampling, needs_held_out, rng, workers
    )


def learn(training: Training, settings: Settings) -> Learned:
    """The learner of `train`, without the work that only probabilities need."""
    fit = settings.entry.learn
    if fit is None:
        raise PtmessError(f"The method {settings.method_name!r} serves only in compare().")
    return fit(training)
