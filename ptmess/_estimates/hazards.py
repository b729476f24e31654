"""From any learner's risk scores to coherent probabilities for every event."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ptmess._arrays import Array, divide, dot
from ptmess._estimates.curves import step_widths
from ptmess._estimates.process import Prior, Process, fit_process
from ptmess._history.competing import includes, with_rivals
from ptmess._history.outcomes import Events, Outcomes
from ptmess._history.states import StateSpace
from ptmess._workers import Workers, blocks

CURVE_TYPES = ("incidence", "survival", "rmst")
_CELLS_PER_TASK = 100_000
# Priors as (mean, spread, drift between periods), for the coefficients of Scaling.features.
_OWN_SCORE = (1, 0.5, 0.3)
_OTHER_SCORE = (0, 0.2, 0.05)
_BEND = (0, 0.1, 0.03)
_DRIFT_SCORE = (0, 0.3, 1)


@dataclass(frozen=True)
class Scaling:
    """Turns each event's score into a rough log hazard ratio, which is 0 if the score has shown no worth."""

    mean: Array
    spread: Array
    low: Array
    high: Array
    worth: Array

    def log_risk(self, scores: Array) -> Array:
        return self.features(scores, scores[:0])[: len(scores)]

    def features(self, scores: Array, drift: Array) -> Array:
        """Per event its log hazard ratio, then per event a bend in that, then the drift scores."""
        z = np.clip(divide(scores.T - self.mean, self.spread), self.low, self.high)
        return np.vstack([(z * self.worth).T, ((z**2 - 1) * self.worth).T, drift])


def learn_scaling(events: Events, scores: Array) -> Scaling:
    def of_event(outcomes: Outcomes, score: Array) -> tuple[float, ...]:
        sets, mean = outcomes.risk_sets, np.average(score, weights=outcomes.mass + 1e-300)
        spread = np.sqrt(np.average((score - mean) ** 2, weights=outcomes.mass + 1e-300))
        z = divide(score - mean, spread * (spread > 1e-12))
        expected = sets.weight * sets.over_follow_up(sets.hazard)
        slope, information = (
            dot(z, sets.weight * sets.status - expected),
            dot(z**2, sets.weight * sets.status + expected) / 2,
        )
        # The positive-part James-Stein estimate of the log hazard ratio per standard deviation.
        worth = np.sqrt(max(max(slope, 0) ** 2 - information, 0)) / (information + 1e-12)
        return mean, spread, z.min(), z.max(), worth

    return Scaling(*np.array([of_event(x, score) for x, score in zip(events.values(), scores, strict=True)]).T.copy())


@dataclass(frozen=True)
class Hazards:
    """Event k is cause[k] of processes[process[k]].

    Events that one process holds are coherent by construction. Across processes, the survival of event k is kept
    below that of each event j with within[k, j], and the events marked in exclusive[k] are kept to a sum of 1.
    """

    processes: tuple[Process, ...]
    process: Array
    cause: Array
    within: Array
    exclusive: Array

    @property
    def last_times(self) -> Array:
        return np.array([self.processes[p].last_time for p in self.process])

    @property
    def last_step(self) -> float:
        return max(0.0, *(process.times[-1] for process in self.processes))

    def predict(self, features: Array, kind: str, times: Array, workers: Workers) -> Array:
        """Shape (rows, events, times); NaN past an event's last follow-up."""
        n_rows = features.shape[1]
        result = np.empty((n_rows, len(self.process), len(times)))
        if not len(features):
            result[:] = self._predict(np.empty((0, 1)), kind, times)
        else:

            def fill(rows: slice) -> None:
                result[rows] = self._predict(features[:, rows], kind, times)

            widest = max(len(times), *(len(x.times) if kind == "rmst" else x.hazard.shape[1] for x in self.processes))
            workers.map(fill, blocks(n_rows, _CELLS_PER_TASK // widest + 1))
        result[:, times > self.last_times[:, None]] = np.nan
        return result

    def _predict(self, features: Array, kind: str, times: Array) -> Array:
        chances = [process.chances(features) for process in self.processes]

        def survival(k: int, at: Array) -> Array:
            bounds = np.unique(self.process[self.within[k]])
            ended = [self.processes[p].incidences(chances[p], at).sum(axis=0) for p in bounds]
            return np.maximum(1 - np.max(ended, axis=0), 0)

        def restricted_mean(k: int) -> Array:
            steps = np.unique(np.concatenate([self.processes[p].times for p in self.process[self.within[k]]]))
            at = np.searchsorted(steps, times, side="right") - 1
            steps = steps[: at.max() + 1]
            level = survival(k, steps)
            areas = level * step_widths(steps, times.max())[:, None]
            before = np.vstack([np.zeros_like(areas[:1]), np.cumsum(areas[:-1], axis=0)])
            return before[at] + level[at] * (times - np.maximum(steps[at], 0))[:, None]

        def incidence(k: int) -> Array:
            process, chance = self.processes[self.process[k]], chances[self.process[k]]
            if len(chance) == 1:
                return 1 - survival(k, times)
            final = sum(chances[self.process[j]][self.cause[j]].sum(axis=0) for j in np.flatnonzero(self.exclusive[k]))
            return np.minimum(process.incidences(chance, times)[self.cause[k]] / np.maximum(final, 1), 1)

        curve = {"incidence": incidence, "survival": lambda k: survival(k, times), "rmst": restricted_mean}[kind]
        values = [curve(k) for k in range(len(self.process))]
        return np.transpose(values, (2, 0, 1))


def score_priors(n_events: int, n_features: int) -> list[Prior]:
    """For Scaling.features: an event's hazard follows its own score, and the others' only a little."""
    priors = []
    for k in range(n_events):
        table = np.zeros((3 * n_events, 3))
        table[:n_events] = _OTHER_SCORE
        table[k], table[n_events + k], table[2 * n_events + k] = _OWN_SCORE, _BEND, _DRIFT_SCORE
        priors.append(Prior(*table[:n_features].T))
    return priors


def fit_hazards(events: Events, space: StateSpace, features: Array, priors: list[Prior], workers: Workers) -> Hazards:
    """`features` must be out of sample, or the probabilities would be as overconfident as the learner."""
    names = list(events)
    causes = [[k, *map(names.index, space.rivals(name))] for k, name in enumerate(names)]
    outcomes = [with_rivals(name, events, space) for name in names]
    if len(features):
        outcomes = [x.without_lone_events() for x in outcomes]

    def same_process(j: int, k: int) -> bool:
        """Fully competing events have the same data, but for the order of the causes."""
        first, second = (np.array([-1, *causes[i]])[outcomes[i].status] for i in (j, k))
        same_entry = events[names[j]].entry is events[names[k]].entry or np.array_equal(
            outcomes[j].risk_sets.enter, outcomes[k].risk_sets.enter
        )
        return (
            same_entry
            and np.array_equal(first, second)
            and np.array_equal(outcomes[j].time, outcomes[k].time, equal_nan=True)
        )

    within = np.array([[set(other) <= set(own) for other in causes] for own in causes])
    owner = [
        next(j for j in range(k + 1) if j == k or (within[j, k] and within[k, j] and same_process(j, k)))
        for k in range(len(names))
    ]
    owners, process = np.unique(owner, return_inverse=True)
    processes = workers.map(
        lambda j: fit_process(outcomes[j].risk_sets, features, [priors[c] for c in causes[j]]),
        owners.tolist(),
        "Probabilities",
    )
    cause = np.array([causes[j].index(k) for k, j in enumerate(owner)])
    alone = [k for k, own in enumerate(causes) if len(own) == 1]
    for k, j in permutations(alone, 2):
        within[k, j] |= includes(outcomes[k], outcomes[j])
    return Hazards(tuple(processes), process, cause, within, _exclusive_groups(list(events.values()), causes))


def _exclusive_groups(outcomes: list[Outcomes], causes: list[list[int]]) -> Array:
    """For each event, a group around it whose members all rule each other out and never coincide."""
    groups = np.eye(len(causes), dtype=bool)
    for k, group in enumerate(groups):
        for j in causes[k][1:]:
            group[j] = all(
                j in causes[i] and i in causes[j] and not (outcomes[i].status & outcomes[j].status).any()
                for i in np.flatnonzero(group)
            )
    return groups
