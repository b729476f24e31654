"""scikit-learn regressors on the scores: the paper's forests, and users' own."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ptmess._arrays import Array, divide
from ptmess._errors import PtmessError
from ptmess._learners.encoding import regression_targets
from ptmess._learners.one_hot import OneHot, learn_one_hot
from ptmess._learners.sampling import Sampling
from ptmess._learners.training import Training
from ptmess._workers import Workers, blocks

_FORESTS = (RandomForestRegressor, ExtraTreesRegressor)
# Fewer rows do not repay scikit-learn's fixed cost for a call.
_FEWEST_TASK_ROWS = 1000
# Only this many trees' predictions per thread are in memory at once.
_TREES_PER_THREAD = 8


@dataclass(frozen=True)
class _Fitted:
    """An estimator, the rows that it learned from, and the mean and scale of its targets there."""

    estimator: Any
    rows: Array
    mean: Array
    scale: Array
    offset: Array

    def deviations(self, x: Array, workers: Workers) -> Array:
        """Predicted scores less the training mean, of shape (rows, targets)."""
        if not len(x):
            return np.empty((0, len(self.mean)))
        # Threads take rows, not trees, so that sums keep their order.
        shares = workers.shares(len(x), fewest=_FEWEST_TASK_ROWS if isinstance(self.estimator, _FORESTS) else len(x))
        predicted = np.concatenate(workers.map(lambda rows: self.estimator.predict(x[rows]), shares))
        return predicted.reshape(len(x), -1) * self.scale + self.offset - self.mean

    def out_of_bag(self, x: Array, rows: Array, workers: Workers) -> Array:
        """As `deviations`, with each tree centred on its own bag, whose mean would otherwise betray who is left out.

        `rows` numbers those of `x` as in training.
        """
        x = np.ascontiguousarray(x, np.float32)
        total, count = np.zeros((len(x), len(self.mean))), np.zeros((len(x), 1))
        trees = list(zip(self.estimator.estimators_, self.estimator.estimators_samples_, strict=True))

        def score(tree_and_bag: tuple[Any, Array]) -> tuple[Array, Array]:
            tree, bag = tree_and_bag
            out = np.flatnonzero(~np.isin(rows, self.rows[bag], kind="table"))
            return out, tree.tree_.predict(x[out]).reshape(-1, len(self.mean)) - tree.tree_.value[0].T

        for batch in blocks(len(trees), _TREES_PER_THREAD * workers.n_threads):
            for out, predicted in workers.map(score, trees[batch]):
                total[out] += predicted
                count[out] += 1
        return divide(total, count) * self.scale


@dataclass(frozen=True)
class Regressors:
    """One fit for all events or one for each, and for each of those the fits that leave out a fold, if any."""

    encoder: OneHot
    fits: tuple[_Fitted, ...]
    fold_fits: tuple[tuple[_Fitted, ...], ...]

    @property
    def shares(self) -> dict[str, Array]:
        return {}

    @property
    def held_out_by(self) -> str:
        return "cross-fitted" if self.fold_fits[0] else "out of bag"

    def predict(self, inputs: Array, workers: Workers, held_out: Sampling | None = None) -> Array:
        x, parts = inputs.T, []
        for fitted, folds in zip(self.fits, self.fold_fits, strict=True):
            if held_out is None:
                deviations = fitted.deviations(x, workers)
            elif not folds:
                deviations = fitted.out_of_bag(x, held_out.unit, workers)
            else:
                deviations = np.zeros((len(x), len(fitted.mean)))
                for fold, without in enumerate(folds):
                    deviations[held_out.fold == fold] = without.deviations(x[held_out.fold == fold], workers)
                # What is left of a constant prediction is rounding error, and must not rank anyone.
                deviations[np.abs(deviations) < 1e-12] = 0
            parts.append(deviations + fitted.mean)
        scores = np.hstack(parts).T
        if not np.isfinite(scores).all():
            raise PtmessError(f"{self.fits[0].estimator!r} predicted missing or infinite scores.")
        return scores


def require_regressor(method: Any, names: str) -> None:
    if not isinstance(method, BaseEstimator) or not is_regressor(method):
        raise PtmessError(f"method must be {names} or a scikit-learn regressor such as Ridge(), not {method!r}.")


def learn_regression(training: Training, regressor: Any, *, joint: bool) -> Regressors:
    """Regress the scores on the covariates, with the paper's forest if `regressor` is None.

    With `joint`, one fit serves all events where the regressor and the data allow it.
    """
    covariates, weight, seed, workers = training.covariates, training.cohort.weight, training.seed, training.workers
    sampling = training.sampling if training.needs_held_out else None
    # The paper leaves each event's scores on their own scale.
    standardise = regressor is not None
    template = RandomForestRegressor(training.n_trees, n_jobs=workers.n_threads) if regressor is None else regressor
    scores = np.array([regression_targets(outcomes, training.encoding) for outcomes in training.outcomes])
    encoder = learn_one_hot(covariates)
    x = encoder.apply(covariates).T
    # Rounding keeps a change of time unit from tipping a tie between splits.
    scores = scores.astype(np.float32).astype(float)
    joint = joint and get_tags(template).target_tags.multi_output and not np.isnan(scores).any()
    targets = [scores.T] if joint else [score[:, None] for score in scores]
    unseeded = [
        name for name, value in template.get_params().items() if name.endswith("random_state") and value is None
    ]
    template = clone(template).set_params(**dict.fromkeys(unseeded, seed))

    def fit(job: tuple[Array, Array]) -> _Fitted:
        y, use = job
        known = ~np.isnan(y[:, 0])
        rows = np.flatnonzero(known & use if (known & use).any() else known)
        row_weight = None if weight is None else weight[rows].astype(np.float32).astype(float)
        mean = np.average(y[rows], axis=0, weights=row_weight)
        scale, offset = np.ones_like(mean), np.zeros_like(mean)
        if standardise and y.shape[1] > 1:
            spread = np.sqrt(np.average((y[rows] - mean) ** 2, axis=0, weights=row_weight))
            scale, offset = np.where(spread > 0, spread, 1), mean
        y = (y[rows] - offset) / scale
        estimator = _fit_weighted(clone(template), x[rows], y if y.shape[1] > 1 else y[:, 0], row_weight)
        return _Fitted(
            estimator.set_params(n_jobs=1) if isinstance(estimator, _FORESTS) else estimator, rows, mean, scale, offset
        )

    subsets = [np.ones(len(x), bool)]
    if sampling is not None and not _has_bags(template, weight, sampling):
        subsets += [sampling.fold != fold for fold in range(sampling.n_folds)]
    jobs = [(y, use) for y in targets for use in subsets]
    # One at a time: a regressor may run threads of its own.
    fits = replace(workers, pool=None).map(fit, jobs, "Fitting")
    per_target = [fits[part] for part in blocks(len(fits), len(subsets))]
    return Regressors(encoder, tuple(each[0] for each in per_target), tuple(tuple(each[1:]) for each in per_target))


def _has_bags(template: Any, weight: Array | None, sampling: Sampling) -> bool:
    """scikit-learn's bags split clusters, and seldom leave out a row of high weight."""
    plain_rows = weight is None and sampling.unit.max() + 1 == len(sampling.unit)
    return isinstance(template, _FORESTS) and template.bootstrap and plain_rows


def _fit_weighted(estimator: Any, x: Array, y: Array, weight: Array | None) -> Any:
    """Weights go to the steps that request them by metadata routing. If none does, they go to the last step."""
    if weight is None:
        return estimator.fit(x, y)
    is_routed = _requests_weights(estimator)
    name = "sample_weight" if is_routed else _weight_parameter(estimator)
    # The user's own setting does not reach the workers of `compare`, so the estimator decides.
    with config_context(enable_metadata_routing=is_routed):
        return estimator.fit(x, y, **{name: weight})


def _requests_weights(estimator: Any) -> bool:
    with suppress(NotImplementedError):  # some, such as AdaBoost, have no routing
        return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))
    return False


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise PtmessError(f"{estimator!r} takes no sample_weight, so it cannot serve with weights=.")
    return "sample_weight"
