"""The hazards' section: from risk scores to probabilities. Its "kind" says which model does that."""

from dataclasses import asdict

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.clock import ANY_EVENT, Clock
from ptmess._hazards.corrections import Corrections, Target
from ptmess._hazards.features import Features
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._hazards.scaling import Scaling
from ptmess._hazards.system import System
from ptmess._hazards.transition_cox import LinearFeatures
from ptmess._learners.binning import Binning
from ptmess._learners.cox import Cox
from ptmess._learners.members.additive import Additive
from ptmess._process.process import Process
from ptmess._storage.container import Section
from ptmess._storage.format_1.processes import CompetingProcesses
from ptmess._stored import is_array, require

_KIND = "multi_state"


def store_hazards(hazards: Probabilities) -> Section:
    if isinstance(hazards, CompetingProcesses):
        return hazards.section
    assert isinstance(hazards, Hazards)
    return {
        "kind": _KIND,
        "space": _store_space(hazards.process),
        "features": None if hazards.made_from is None else _store_features(hazards.made_from),
        "systems": [_store_system(system) for system in hazards.systems],
    }


def restore_hazards(section: Section, n_levels: Array) -> Probabilities:
    if section["kind"] == CompetingProcesses.KIND:
        return CompetingProcesses(section, n_levels)
    require(section["kind"] == _KIND, "kinds of hazards")
    features = None if section["features"] is None else _restore_features(section["features"], n_levels)
    return Hazards(_restore_space(section["space"]), tuple(map(_restore_system, section["systems"])), features)


def _store_space(process: Process) -> Section:
    return {
        "events": process.events,
        "rules_out": sorted(process.rules_out),
        "implies": sorted(process.implies),
        "coincide": sorted(process.coincide),
    }


def _restore_space(section: Section) -> Process:
    pairs = (frozenset((j, k) for j, k in section[key]) for key in ("rules_out", "implies", "coincide"))
    return Process(tuple(section["events"]), *pairs)


def _store_features(features: Features | LinearFeatures) -> Section:
    if isinstance(features, LinearFeatures):
        return {"linear": features.predictors.store()}
    scaling, corrections = features.scaling, features.corrections
    return {
        "scaling": {key: asdict(scaling)[key] for key in _SCALING},
        "corrections": corrections
        and {
            "targets": [{"event": x.event, "part": x.part} for x in corrections.targets],
            "binning": corrections.binning.store(),
            "additive": corrections.model.store(),
        },
    }


_SCALING = ("mean", "spread", "low", "high", "slope")


def _restore_features(section: Section, n_levels: Array) -> Features | LinearFeatures:
    if "linear" in section:
        return LinearFeatures(Cox.restore(section["linear"], n_levels, None))
    scaling, stored = Scaling(*(section["scaling"][key] for key in _SCALING)), section["corrections"]
    if stored is None:
        return Features(scaling, None)
    targets = tuple(Target(x["event"], x["part"]) for x in stored["targets"])
    binning = Binning.restore(stored["binning"], n_levels)
    additive = Additive.restore(stored["additive"], binning.n_codes, len(targets))
    return Features(scaling, Corrections(targets, binning, additive))


def _store_system(system: System) -> Section:
    return {
        "space": _store_space(system.process),
        "edges": system.clock.edges,
        "instant_of": system.clock.event,
        "baseline": system.baseline,
        "period": system.period,
        "coefficients": system.coefficients,
        "parents": system.parents,
        "phase_cuts": system.phase_cuts,
        "phase_effects": system.phase_effects,
        "same_day": system.same_day,
        "day_of_arrival": system.day_of_arrival,
        "last_times": system.last_times,
        "windows": system.windows,
    }


def _restore_system(section: Section) -> System:
    system = System(
        process=_restore_space(section["space"]),
        clock=Clock(section["edges"], section["instant_of"]),
        baseline=section["baseline"],
        period=section["period"],
        coefficients=section["coefficients"],
        parents=section["parents"],
        phase_cuts=section["phase_cuts"],
        phase_effects=section["phase_effects"],
        same_day=section["same_day"],
        day_of_arrival=section["day_of_arrival"],
        last_times=section["last_times"],
        windows=section["windows"],
    )
    _check_system(system)
    return system


def _check_system(system: System) -> None:
    """The compiled product integral trusts every shape and index."""
    n_events, n_transitions = len(system.process.events), len(system.process.transitions)
    clock, n_intervals, cuts = system.clock, len(system.clock), system.phase_cuts
    require(is_array(clock.edges, float, n_intervals + 1) and is_array(clock.event, np.intp, n_intervals), "intervals")
    require(np.isfinite(clock.edges).all() and (np.diff(clock.edges) >= 0).all(), "intervals")
    require(((clock.event >= ANY_EVENT) & (clock.event < n_events)).all(), "intervals")
    require(is_array(system.baseline, float, n_intervals, n_transitions) and (system.baseline >= 0).all(), "hazards")
    arrival = system.day_of_arrival
    require(is_array(arrival, float, None, n_transitions) and len(arrival) in (0, n_intervals), "hazards")
    require(is_array(system.coefficients, float, n_events, 2, None, None), "coefficients")
    require(is_array(system.period, np.intp, n_events, n_intervals), "periods")
    require(((system.period >= 0) & (system.period < system.coefficients.shape[2])).all(), "periods")
    require(is_array(cuts, float, None) and (np.diff(cuts, prepend=0) > 0).all(), "phases")
    require(is_array(system.phase_effects, float, n_events, len(cuts) + 1), "phases")
    require(
        is_array(system.same_day, float, 2, n_transitions) and is_array(system.parents, np.int64, n_events), "states"
    )
    require(is_array(system.last_times, float, n_events) and is_array(system.windows, float, n_events), "follow-up")
