"""The probabilities of a model of format 1: a competing-risks process per event, with no states and no history.

The shared product integral gives each interval's probabilities. Between the ends of intervals, curves step as stored.
"""

from typing import NoReturn

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._errors import PtmessError
from ptmess._hazards.grid import ANY_EVENT, Grid
from ptmess._hazards.hazards import STATE_TYPES
from ptmess._hazards.model import HazardModel
from ptmess._hazards.scaling import Scaling
from ptmess._inference.curves.curves import step_widths
from ptmess._learners.binning import Binning
from ptmess._learners.members.additive import Additive
from ptmess._process.origins import Origin
from ptmess._process.process import Process
from ptmess._stored import Stored, require
from ptmess._workers import ONE_THREAD, Workers, blocks

_CELLS_PER_TASK = 100_000


class CompetingProcesses:
    """It predicts from its section of the file, whose keys the page on the model file explains."""

    KIND = "competing_processes"

    def __init__(self, section: Stored, n_levels: Array) -> None:
        self.section, self._processes = section, section["processes"]
        self._models, self._late = list(map(_as_model, self._processes)), None
        if late := section["drift"]:
            binning = Binning.restore(late["binning"], n_levels)
            self._late = binning, Additive.restore(late["additive"], binning.n_codes, None)
        for process in self._processes:
            # NumPy checks every interval's index, if it is given the chance.
            _incidences(process, np.zeros((*process["hazard"].shape, 1)), process["times"])

    @property
    def knots(self) -> Array:
        return np.unique(np.concatenate([process["times"][1:] for process in self._processes]))

    jumps = knots
    known_from = 0.0
    first_origin = None

    def whole(self, request: str) -> NoReturn:
        raise PtmessError(f"{request} needs a multi-state model, and ptmess 0.1 fitted none. Fit this model again.")

    def features(self, covariates: Covariates, risk: Array) -> Array:
        if (stored := self.section["scaling"]) is None:
            return risk[:0]
        scaling = Scaling(stored["mean"], stored["spread"], stored["low"], stored["high"], stored["slope"])
        late = self._late[1].predict(self._late[0].apply(covariates)).T if self._late else risk[:0]
        return np.vstack([scaling.log_risk(risk), scaling.square(risk), late])

    def predict(
        self, features: Array, kind: str, times: Array, workers: Workers, origin: Origin | None = None
    ) -> Array:
        if origin is not None or kind in STATE_TYPES:
            self.whole(f"type={kind!r}" if origin is None else "A landmark")
        result = np.empty((features.shape[1], len(self.section["process"]), len(times)))

        def fill(rows: slice) -> None:
            result[rows] = self._predict(features[:, rows], kind, times)

        if len(features):
            widest = max(len(times), *(len(x["times"]) for x in self._processes))
            workers.map(fill, blocks(len(result), _CELLS_PER_TASK // widest + 1))
        else:
            result[:] = self._predict(np.empty((0, 1)), kind, times)
        last_times = [self._processes[p]["last_time"] for p in self.section["process"]]
        result[:, times > np.array([np.inf if x is None else x for x in last_times])[:, None]] = np.nan
        return result

    def _predict(self, features: Array, kind: str, times: Array) -> Array:
        processes, owner, cause = self._processes, self.section["process"], self.section["cause"]
        per_interval = [_interval_probabilities(model, features) for model in self._models]

        def survival(k: int, at: Array) -> Array:
            bounds = np.unique(owner[self.section["within"][k]])
            ended = [_incidences(processes[p], per_interval[p], at).sum(axis=0) for p in bounds]
            return np.maximum(1 - np.max(ended, axis=0), 0)

        def restricted_mean(k: int) -> Array:
            steps = np.unique(np.concatenate([processes[p]["times"] for p in owner[self.section["within"][k]]]))
            at = np.searchsorted(steps, times, side="right") - 1
            steps = steps[: at.max() + 1]
            level = survival(k, steps)
            areas = level * step_widths(steps, times.max())[:, None]
            before = np.vstack([np.zeros_like(areas[:1]), np.cumsum(areas[:-1], axis=0)])
            return before[at] + level[at] * (times - np.maximum(steps[at], 0))[:, None]

        def incidence(k: int) -> Array:
            if len(per_interval[owner[k]]) == 1:
                return 1 - survival(k, times)
            exclusive = np.flatnonzero(self.section["exclusive"][k])
            final = sum(per_interval[owner[j]][cause[j]].sum(axis=0) for j in exclusive)
            own = _incidences(processes[owner[k]], per_interval[owner[k]], times)[cause[k]]
            return np.minimum(own / np.maximum(final, 1), 1)

        curve = {"incidence": incidence, "survival": lambda k: survival(k, times), "rmst": restricted_mean}[kind]
        return np.transpose([curve(k) for k in range(len(owner))], (2, 0, 1))


def _as_model(process: Stored) -> HazardModel:
    """Its causes compete on a scale of time on which each interval is one unit long."""
    n_causes, n_periods, n_features = process["coefficients"].shape
    n_intervals, nothing = process["hazard"].shape[1], np.zeros(n_causes)
    require(((process["period"] >= 0) & (process["period"] < n_periods)).all(), "periods")
    require(process["period"].shape == process["hazard"].shape == (n_causes, n_intervals), "hazards")
    return HazardModel(
        process=Process.competing(tuple(map(str, range(n_causes)))),
        grid=Grid(np.arange(n_intervals + 1.0), np.full(n_intervals, ANY_EVENT)),
        baseline=process["hazard"].T[:, None],
        predictor=process["period"].T + n_periods * np.arange(n_causes),
        coefficients=process["coefficients"].reshape(n_causes * n_periods, n_features),
        cuts=np.empty(0),
        duration_effects=nothing[None],
        same_day=np.zeros((2, n_causes)),
        parents=nothing,
        last_times=nothing,
        windows=nothing,
    )


def _interval_probabilities(model: HazardModel, features: Array) -> Array:
    """The probability of each cause in each interval, (causes, intervals, rows)."""
    causes, origin = np.eye(len(model.process.states), dtype=bool)[1:], Origin.at_start(features.shape[1])
    return np.diff(model.predict(features, origin, causes, "incidence", model.grid.edges, ONE_THREAD)).transpose(
        1, 2, 0
    )


def _incidences(process: Stored, per_interval: Array, times: Array) -> Array:
    """Shape (causes, times, rows). The curves stay level after the last time."""
    at = np.searchsorted(process["times"], times, side="right") - 1
    interval = process["interval"][at]
    before = np.zeros_like(per_interval)
    np.cumsum(per_interval[:, :-1], axis=1, out=before[:, 1:])
    return before[:, interval] + per_interval[:, interval] * process["progress"][:, at, None]
