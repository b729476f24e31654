"""The model on arrays: outcomes to scores, scores to a learner, and its predictions to hazards."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._errors import PtmessError, require_choice, require_count
from ptmess._hazards.cox import LinearFeatures, fit_cox_hazards, fit_without_covariates
from ptmess._hazards.exposure import make_exposure
from ptmess._hazards.features import ScoreFeatures, fit_on_scores, fit_rates, learn_features, score_terms
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._hazards.history_effects import HistoryEffects
from ptmess._hazards.median import median_times
from ptmess._hazards.model import HazardModel
from ptmess._hazards.panel.completion import with_drawn_times
from ptmess._hazards.panel.cox import fit_panel_cox
from ptmess._hazards.panel.fitting import PanelFit, fit_panel
from ptmess._hazards.panel.history_effects import panel_history_effects
from ptmess._hazards.terms import Term, TermMaker
from ptmess._learners.cox import Cox, CoxRows
from ptmess._learners.encoding import ENCODINGS
from ptmess._learners.known_rows import NEW
from ptmess._learners.methods import Method, find_method, require_method
from ptmess._learners.protocol import Learned, Learner
from ptmess._learners.row_order import in_canonical_order, restored
from ptmess._learners.sampling import N_FOLDS, Sampling, draw_folds, repeats_for
from ptmess._learners.training import Training
from ptmess._process.cohort import Cohort
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._process.stays import Stays, recurrent_stays, stays_per_model
from ptmess._workers import Workers, one_blas_thread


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
    n_trees = require_count("n_trees", find_method(method).n_trees if n_trees is None else n_trees, 1)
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
        self, covariates: Covariates, kind: str, times: Array, workers: Workers, origin: Origin | None = None
    ) -> Array:
        """Shape (rows, events or states, times)."""
        return self.hazards.predict(self.features(covariates, workers), kind, times, workers, origin)

    def outputs(
        self, source: "Covariates | HeldOut", kind: str, times: Array | None, workers: Workers, origin: Origin | None
    ) -> Array:
        """Any type of prediction, of shape (rows, events) or (rows, events or states * times)."""
        if kind == "risk":
            return (source.risk if isinstance(source, HeldOut) else self.risk(source, workers)).T.copy()
        features = source.features if isinstance(source, HeldOut) else self.features(source, workers)
        if times is None:
            return median_times(self.hazards, features, workers, origin)
        values = self.hazards.predict(features, kind, times, workers, origin)
        return values.reshape(len(values), values.shape[1] * len(times))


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
    """Risk scores and features that are out of sample, for rows of which some or all were learned from.

    `position` is each row's place among the training rows as `sampling` has them, or NEW.
    """

    position: Array
    sampling: Sampling
    risk: Array
    features: Array

    def take(self, rows: Array) -> "HeldOut":
        return HeldOut(self.position[rows], self.sampling, self.risk[:, rows], self.features[:, rows])

    def rescored(self, model: Model, covariates: Covariates, workers: Workers) -> "HeldOut":
        """The same subjects with other covariates, such as those at another origin."""
        assert isinstance(model.hazards, Hazards)
        risk = self.scores(model.learner, model.learner.encoder.apply(covariates), workers)
        features = model.hazards.features(covariates, risk, self.sampling.take(self.position))
        if (is_new := self.position == NEW).any():
            features[:, is_new] = model.hazards.features(covariates.take(is_new), risk[:, is_new])
        return replace(self, risk=risk, features=features)

    def scores(self, learner: Learner, inputs: Array, workers: Workers) -> Array:
        """The risk scores that the rows would have with other `inputs`."""
        is_new = self.position == NEW
        held_out = learner.predict(inputs, workers, self.sampling.take(self.position))
        return np.where(is_new, learner.predict(inputs, workers), held_out) if is_new.any() else held_out


class Trained(NamedTuple):
    """`stays` and `history_effects`, which has an entry per event, are those of the first model of hazards.

    `pooled` has the name and the cases of each transition of a Cox model that took the coefficients of its event.
    """

    model: Model
    held_out: HeldOut
    stays: Stays
    history_effects: list[HistoryEffects]
    pooled: list[tuple[str, int]]

    @property
    def own_features(self) -> Array:
        """The held-out features, of which the first are each event's own score."""
        is_cox = isinstance(self.model.learner, Cox) and len(self.held_out.features)
        return self.held_out.risk if is_cox else self.held_out.features


def train(
    covariates: Covariates,
    cohort: Cohort,
    process: Process,
    settings: Settings,
    workers: Workers,
    *,
    repeats_folds: bool = True,
) -> Trained:
    if recurrent := cohort.stack.subjects.recurrent if cohort.stack else []:
        process.require_within_limit("Recur()")
    order, covariates, cohort = in_canonical_order(covariates, cohort)
    training = start_training(covariates, cohort, settings, workers, needs_held_out=True, repeats_folds=repeats_folds)
    training.require_folds()
    has_covariates, sampling = len(training.binned.columns) > 0, training.sampling
    observed, overall = cohort, None
    if cohort.interval_censored:
        training, overall = with_drawn_times(training, process)
        cohort = training.cohort
    learner, risk = learn(training, settings)
    if risk is None or not has_covariates:
        risk = learner.predict(learner.encoder.apply(covariates), workers, sampling if has_covariates else None)
    stays, pooled = stays_per_model(cohort, process), list[tuple[str, int]]()
    if overall is not None and not has_covariates:
        hazards, features = Hazards(process, (overall.model,), None), risk[:0]
        effects = panel_history_effects(overall, observed, workers)
    elif not has_covariates:
        fits = [fit_without_covariates(make_exposure(x, every_time=True), workers) for x in stays]
        hazards, features, effects = Hazards(process, tuple(x[0] for x in fits), None), risk[:0], fits[0][1]
    elif overall is not None and isinstance(learner, Cox):
        learner, hazards, fitted = fit_panel_cox(CoxRows(covariates, observed, sampling.fold), process, workers)
        risk = learner.predict(learner.encoder.apply(covariates), workers, sampling)
        features = hazards.features(covariates, risk, sampling)
        effects = panel_history_effects(fitted, observed, workers)
    elif isinstance(learner, Cox):
        rows = CoxRows(covariates, cohort, sampling.fold)
        hazards, effects, pooled = cox_hazards(process, stays, learner, rows, workers)
        assert isinstance(hazards.made_from, LinearFeatures)
        features = hazards.made_from.apply(covariates, risk, sampling)
    else:
        exposures = [make_exposure(x, every_time=False) for x in stays]
        waits = (recurrent_stays(cohort, event, process.rivals(event)) for event in recurrent)
        rates = [make_exposure(x, every_time=False) for x in waits]
        made_from, features = learn_features(
            training, exposures, rates, risk, are_log_ratios=settings.entry.gives_log_ratios
        )
        # The hazards are the peak of memory, and need none of these.
        del training, covariates
        with one_blas_thread():
            if overall is None:
                fits = [fit_on_scores(x, made_from, features, workers) for x in exposures]
            else:
                fits = [_fit_to_bounds(overall, observed, made_from, features, workers)]
            fitted_rates = fit_rates(rates, stays[0], made_from, features, workers)
        hazards, effects = Hazards(process, tuple(x[0] for x in fits), made_from, rates=fitted_rates), fits[0][1]
    held_out = HeldOut(
        restored(np.arange(len(order)), order), sampling, restored(risk, order), restored(features, order)
    )
    return Trained(Model(learner, hazards), held_out, stays[0], effects, pooled)


def _fit_to_bounds(
    overall: PanelFit, cohort: Cohort, made_from: ScoreFeatures, features: Array, workers: Workers
) -> tuple[HazardModel, list[HistoryEffects]]:
    """As `fit_on_scores`, from what was observed of events that are seen only at visits."""

    def terms_of(k: int, maker: TermMaker) -> list[Term]:
        return score_terms(maker, made_from.roles(k, maker.process.events[k]))

    fitted = fit_panel(overall.panel, features, terms_of, workers, tolerance=np.inf, start=overall)
    return fitted.model, panel_history_effects(fitted, cohort, workers)


def cox_hazards(
    process: Process, stays: list[Stays], learner: Cox, rows: CoxRows, workers: Workers, *, may_pool: bool = True
) -> tuple[Hazards, list[HistoryEffects], list[tuple[str, int]]]:
    """A Cox model per transition, with the effects of the history and the transitions that were pooled."""
    exposures = [make_exposure(x, every_time=True) for x in stays]
    with one_blas_thread():
        fitted = fit_cox_hazards(exposures, learner, rows, workers, may_pool=may_pool)
        hazards = Hazards(process, fitted.models, fitted.made_from)
        return hazards.with_strata(stays, fitted.features, workers, efron=rows.efron), fitted.effects, fitted.pooled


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
