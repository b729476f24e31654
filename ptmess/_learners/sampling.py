"""Which rows are held out together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort

# Each cross-fitted model sees 80% of the rows; more folds would cost time in proportion and add few.
N_FOLDS = 5
# Three repeats do as well as six. They taper off toward this many rows, or cells in a wide table.
_MOST_REPEATS, _SMALL, _SMALL_CELLS = 3, 2000, 200_000


@dataclass(frozen=True)
class Sampling:
    """Each training row's independent unit (its cluster, or itself), and that unit's fold in each repeat.

    The model that leaves out fold f of repeat r is number r * n_folds + f.
    """

    unit: Array
    repeats: tuple[Array, ...]
    n_folds: int

    @property
    def fold(self) -> Array:
        return self.repeats[0]

    def take(self, rows: Array) -> "Sampling":
        return Sampling(self.unit[rows], tuple(fold[rows] for fold in self.repeats), self.n_folds)

    def models_without(self, rows: Array) -> Array:
        """The models that never saw each row: (repeats, rows)."""
        return np.array([repeat * self.n_folds + fold[rows] for repeat, fold in enumerate(self.repeats)])

    def cross_fitted(self, rows: Array, n_outputs: int, predict: Callable[[int, Array], Array]) -> Array:
        """For each row, the mean of predict(model, rows) over the models that never saw it: (rows, outputs)."""
        total, models = np.zeros((len(rows), n_outputs)), self.models_without(rows)
        for model in range(len(models) * self.n_folds):
            inside = np.flatnonzero(models[model // self.n_folds] == model)
            total[inside] += predict(model, rows[inside])
        return total / len(self.repeats)


def repeats_for(n_rows: int, n_covariates: int) -> int:
    """Small data vary most with the folds, and have time to spare."""
    return int(np.clip(min((_SMALL / n_rows) ** 3, _SMALL_CELLS / (n_rows * n_covariates + 1)), 1, _MOST_REPEATS))


def draw_folds(cohort: Cohort, n_folds: int, rng: np.random.Generator, n_repeats: int = 1) -> Sampling:
    """Deal whole units into folds, stratified by the rarest event."""
    rarest = min(cohort.events.values(), key=lambda outcomes: np.count_nonzero(outcomes.status))
    unit = cohort.unit
    n_events = np.bincount(unit, rarest.status)
    places = (np.argsort(np.argsort(n_events + rng.random(len(n_events)))) for _ in range(n_repeats))
    return Sampling(unit, tuple((place % n_folds)[unit] for place in places), min(n_folds, len(n_events)))
