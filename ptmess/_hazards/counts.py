"""How often an event will recur: its rate among those still at risk, times the chance of being one of them.

E[count by u] = the integral to u of  S(v) * rate(v) dv,  where S is the chance that no rival has happened.
"""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.exposure import Exposure
from ptmess._hazards.fitting import Fitter, Specification
from ptmess._hazards.model import HazardModel
from ptmess._hazards.terms import TermMaker
from ptmess._inference.cox.likelihood import relative_risk
from ptmess._process.origins import UNKNOWN, Origin
from ptmess._process.process import Process
from ptmess._process.risk_sets import TIE_TOLERANCE
from ptmess._process.stays import Stays
from ptmess._process.time_scales import is_later, known_from
from ptmess._workers import Workers, blocks

# Each subject has a value per interval, so this many keep the arrays to some megabytes.
_ROWS_PER_BLOCK = 8192


def with_state(features: Array, state: Array, process: Process) -> Array:
    """A rate's features: those of the hazards, and an indicator of each event that had happened at the origin."""
    return np.vstack([features, process.holds(state, np.arange(len(process.events))[:, None])])


def states_at_origins(stays: Stays) -> Array:
    """States only gain events, so a row's first is its least."""
    state = np.full(len(stays.cohort), stays.state.max())
    np.minimum.at(state, stays.row, stays.state)
    return state


def fit_rate(exposure: Exposure, roles: dict[int, str], features: Array, workers: Workers) -> HazardModel:
    """Formula 1 for a process of one event, which leaves the subject at risk."""

    def specify(k: int, maker: TermMaker) -> Specification:
        return Specification([maker.of_feature(feature, role) for feature, role in roles.items()], [])

    return Fitter(exposure, features, [0], np.empty(0)).fit(specify, workers)


def expected_counts(
    rate: HazardModel, model: HazardModel, features: Array, times: Array, workers: Workers, origin: Origin
) -> Array:
    """Shape (rows, times). `model` has the hazards of all events."""
    process, start = model.process, np.maximum(origin.time, rate.first_origin or 0)
    event = process.events.index(rate.process.events[0])
    rivals = process.state_of(process.rivals(process.events[event]))
    state = np.where(origin.state == UNKNOWN, 0, origin.state)
    own = Origin(np.nan_to_num(start), state, origin.arrival, counts_times=True)
    ends = np.broadcast_to(replace(origin, time=start).ends(times), (len(start), len(times)))
    edges, is_alive = rate.grid.edges, (np.array(process.states) & rivals == 0)[None]
    # An event on the day of death still counts.
    middles = (edges[1:] + edges[:-1]) / 2 * (1 - 10 * TIE_TOLERANCE)
    counts = np.empty(ends.shape)
    for rows in blocks(len(start), _ROWS_PER_BLOCK):
        alive = model.predict(features[:, rows], own.take(rows), is_alive, "survival", middles, workers)[:, 0]
        risk = relative_risk(
            np.einsum("pm,mi->ip", rate.coefficients, with_state(features[:, rows], state[rows], process))
        )
        hazard = rate.baseline[:, 0, 0] * risk[:, rate.predictor[:, 0]]
        # An instant holds one event at most, so its count is the chance of that one.
        steps = np.pad(alive * np.where(rate.grid.is_instant, -np.expm1(-hazard), hazard), ((0, 0), (0, 1)))
        reading = rate.grid.read(np.maximum(np.nan_to_num(ends[rows] - start[rows, None]), 0))
        whole = reading.astype(np.intp)
        before, step = (np.take_along_axis(x, whole, axis=1) for x in (steps.cumsum(axis=1) - steps, steps))
        counts[rows] = before + step * (reading - whole)
    is_late = is_later(ends, rate.last_times[0]) & (state & rivals == 0)[:, None]
    is_unknown = (origin.state == UNKNOWN) | (
        np.isfinite(origin.time) & (origin.time < known_from(*rate.edges[[0, -1]]))
    )
    return np.where(is_late | is_later(start[:, None], ends) | is_unknown[:, None], np.nan, counts)
