"""The model on arrays: outcomes to scores, and scores to a learner."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, require_choice, require_count
from ptmess._learners.additive import make_terms
from ptmess._learners.binning import learn_bins
from ptmess._learners.covariates import Covariates
from ptmess._learners.protocol import Learner
from ptmess._learners.sampling import N_FOLDS, Sampling, draw_folds
from ptmess._learners.training import Trainer
from ptmess._survival.encoding import ENCODINGS, scores
from ptmess._survival.outcomes import Events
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
        from ptmess._learners.regressors import require_regressor

        require_regressor(method, listing(METHODS))
    if encoding is None:
        encoding = "paper" if method in PAPER_METHODS else "expected"
    require_choice("encoding", encoding, ENCODINGS)
    require_count("n_trees", n_trees, 1)
    random_state = 0 if random_state is None else random_state
    require_count("random_state", random_state, 0)
    return Settings(method, encoding, int(n_trees), int(random_state) % 2**32)


@dataclass(frozen=True)
class Trained:
    """A learner, how it held out its training rows, and their out-of-sample scores (events, rows)."""

    learner: Learner
    sampling: Sampling
    held_out: Array


def train(covariates: Covariates, events: Events, settings: Settings, workers: Workers) -> Trained:
    if covariates.n_rows < 2:
        raise PtmessError("A model needs at least two rows of data.")
    sampling = draw_folds(events, N_FOLDS, np.random.default_rng(settings.seed))
    if settings.method in BUILT_IN_METHODS:
        binned = learn_bins(covariates)
        trainer = Trainer(
            binned,
            make_terms(binned),
            events,
            settings.encoding,
            sampling,
            np.random.default_rng(settings.seed),
            workers,
        )
        hybrid, held_out = (trainer.fit_hybrid if settings.method == "hybrid" else trainer.fit_forest)(settings.n_trees)
        return Trained(hybrid, sampling, held_out)
    learner = fit_regressor(covariates, events, settings, sampling, workers)
    return Trained(learner, sampling, learner.predict(learner.encoder.apply(covariates), workers, sampling))


def fit_regressor(
    covariates: Covariates, events: Events, settings: Settings, sampling: Sampling | None, workers: Workers
) -> Learner:
    # scikit-learn takes a second to import, which only its users should pay.
    from ptmess._learners.regressors import fit_regression, paper_forest

    named = isinstance(settings.method, str)
    return fit_regression(
        paper_forest(settings.n_trees, workers.n_threads) if named else settings.method,
        covariates,
        np.array([scores(outcomes, settings.encoding) for outcomes in events.values()]),
        next(iter(events.values())).weight,
        sampling,
        joint=settings.method != "paper-independent",
        standardise=settings.method not in PAPER_METHODS,
        seed=settings.seed,
        workers=workers,
    )
