"""Which rows are held out together."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._history.cohort import Cohort

# Each cross-fitted model sees 80% of the rows; more folds would cost time in proportion and add few.
N_FOLDS = 5


@dataclass(frozen=True)
class Sampling:
    """Each training row's independent unit (its cluster, or itself) and that unit's fold."""

    unit: Array
    fold: Array

    @property
    def n_folds(self) -> int:
        return int(self.fold.max()) + 1


def draw_folds(cohort: Cohort, n_folds: int, rng: np.random.Generator) -> Sampling:
    """Deal whole units into folds, stratified by the rarest event."""
    rarest = min(cohort.events.values(), key=lambda outcomes: np.count_nonzero(outcomes.status))
    unit = cohort.unit
    n_events = np.bincount(unit, rarest.status)
    fold = np.empty(len(n_events), np.intp)
    fold[np.argsort(n_events + rng.random(len(n_events)))] = np.arange(len(n_events)) % n_folds
    return Sampling(unit, fold[unit])
