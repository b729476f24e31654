"""The model on arrays: outcomes to scores, scores to a learner, and its predictions to hazards."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._errors import PtmessError, require_choice, require_count
from ptmess._hazards.course import Course, make_courses
from ptmess._hazards.features import learn_features
from ptmess._hazards.fitting import fit_systems
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._hazards.history_effects import HistoryEffects
from ptmess._hazards.terms import Prior
from ptmess._hazards.transition_cox import with_transition_cox
from ptmess._learners.cox import Cox
from ptmess._learners.encoding import ENCODINGS
from ptmess._learners.methods import Method, find_method, require_method
from ptmess._learners.protocol import Learned, Learner
from ptmess._learners.row_order import in_canonical_order, restored
from ptmess._learners.sampling import N_FOLDS, Sampling, draw_folds, repeats_for
from ptmess._learners.training import Training
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.process import Process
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
    n_trees = require_count("n_trees", n_trees, 1)
    random_state = 0 if random_state is None else random_state
    random_state = require_count("random_state", random_state, 0)
    return Settings(method, encoding, n_trees, random_state % 2**32)


@dataclass(frozen=True)
class Model:
    """A learner, and what turns its scores into probabilities. `refits` give limits for these two, and no others."""

    learner: Learner
    hazards: Probabilities
    refits: "Refits | None" = None

    def risk(self, covariates: Covariates, workers: Workers) -> Array:
        """Shape (events, rows)."""
        return self.learner.predict(self.learner.encoder.apply(covariates), workers)

    def features(self, covariates: Covariates, workers: Workers) -> Array:
        """What the hazards depend on, (features, rows)."""
        return self.hazards.features(covariates, self.risk(covariates, workers))

    def curves(
        self, covariates: Covariates, kind: str, times: Array, workers: Workers, landmark: Origin | None = None
    ) -> Array:
        """Shape (rows, events or states, times)."""
        return self.hazards.predict(self.features(covariates, workers), kind, times, workers, landmark)


@dataclass(frozen=True)
class Refits:
    """Models of halves of the training data, which had `n_units` rows or clusters in all.

    `unlearned` is a variance per event, on the scale of a log hazard ratio, that a subject's limits add.
    """

    models: tuple[Model, ...]
    n_units: int
    unlearned: Array


@dataclass(frozen=True)
class HeldOut:
    """How the training rows were held out, and their out-of-sample risk scores and features.

    The learner saw the rows in `order`, which `sampling` follows. `risk` and `features` follow the table.
    """

    order: Array
    sampling: Sampling
    risk: Array
    features: Array


class Trained(NamedTuple):
    """`history_effects` has an entry per event, or none past the limit on states."""

    model: Model
    held_out: HeldOut
    history_effects: list[HistoryEffects]


def train(
    covariates: Covariates,
    cohort: Cohort,
    process: Process,
    settings: Settings,
    workers: Workers,
    *,
    repeats_folds: bool = True,
) -> Trained:
    order, covariates, cohort = in_canonical_order(covariates, cohort)
    training = start_training(covariates, cohort, settings, workers, needs_held_out=True, repeats_folds=repeats_folds)
    training.require_folds()
    has_covariates = len(training.binned.columns) > 0
    learner, risk = learn(training, settings)
    if risk is None or not has_covariates:
        held_out = training.sampling if has_covariates else None
        risk = learner.predict(learner.encoder.apply(covariates), workers, held_out)
    courses = make_courses(cohort, process, has_covariates=has_covariates)
    if isinstance(learner, Cox) and has_covariates:
        return _train_cox(learner, risk, training, courses, process, order)
    made_from, features = (
        learn_features(training, courses, risk, are_log_ratios=settings.entry.gives_log_ratios)
        if has_covariates
        else (None, risk[:0])
    )
    priors = made_from.priors(process.events) if made_from else dict.fromkeys(process.events, Prior.vague(0, 1))
    sampling = training.sampling
    # The hazards are the peak of memory, and need none of these.
    del training, covariates, cohort
    systems, effects = fit_systems(courses, features, priors, workers)
    model = Model(learner, Hazards(process, systems, made_from))
    out_of_sample = HeldOut(order, sampling, restored(risk, order), restored(features, order))
    return Trained(model, out_of_sample, effects if process.is_within_limit else [])


def _train_cox(
    learner: Cox, risk: Array, training: Training, courses: list[Course], process: Process, order: Array
) -> Trained:
    # The scores serve for the history effects, and to find which events bear on which.
    priors = dict.fromkeys(process.events, Prior.vague(len(risk), 1))
    systems, effects = fit_systems(courses, risk, priors, training.workers)
    systems, made_from, features = with_transition_cox(systems, courses, learner, training)
    held_out = HeldOut(order, training.sampling, restored(risk, order), restored(features, order))
    model = Model(learner, Hazards(process, systems, made_from))
    return Trained(model, held_out, effects if process.is_within_limit else [])


def start_training(
    covariates: Covariates,
    cohort: Cohort,
    settings: Settings,
    workers: Workers,
    *,
    needs_held_out: bool,
    repeats_folds: bool = True,
) -> Training:
    rng = np.random.default_rng(settings.seed)
    n_repeats = repeats_for(covariates.n_rows, len(covariates.values)) if repeats_folds else 1
    sampling = draw_folds(cohort, N_FOLDS, rng, n_repeats)
    return Training(
        covariates, cohort, settings.encoding, settings.n_trees, settings.seed, sampling, needs_held_out, rng, workers
    )


def learn(training: Training, settings: Settings) -> Learned:
    """The learner of `train`, without the work that only probabilities need."""
    fit = settings.entry.learn
    if fit is None:
        raise PtmessError(f"The method {settings.method_name!r} serves only in compare().")
    return fit(training)
