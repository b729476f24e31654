"""The hazards' section: from risk scores to probabilities. Its "kind" says which model does that."""

from dataclasses import asdict

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.context import Context
from ptmess._hazards.corrections import Corrections, Target
from ptmess._hazards.cox import LinearFeatures
from ptmess._hazards.features import ScoreFeatures
from ptmess._hazards.grid import ANY_EVENT, Grid
from ptmess._hazards.hazards import Hazards, Probabilities
from ptmess._hazards.model import HazardModel
from ptmess._hazards.scaling import Scaling
from ptmess._learners.binning import Binning
from ptmess._learners.cox import Cox
from ptmess._learners.members.additive import Additive
from ptmess._process.process import Process
from ptmess._storage.format_1.processes import CompetingProcesses
from ptmess._stored import Stored, is_array, require


def store_hazards(hazards: Probabilities) -> Stored:
    if isinstance(hazards, CompetingProcesses):
        return hazards.section
    assert isinstance(hazards, Hazards)
    return {
        "kind": "multi_state",
        "process": _store_process(hazards.process),
        "features": None if hazards.made_from is None else _store_features(hazards.made_from),
        "models": list(map(_store_model, hazards.models)),
        "rates": list(map(_store_model, hazards.rates)),
        "strata": [list(map(_store_model, models)) for models in hazards.strata],
    }


def restore_hazards(section: Stored, n_levels: Array) -> Probabilities:
    if section["kind"] == CompetingProcesses.KIND:
        return CompetingProcesses(section, n_levels)
    require(section["kind"] == "multi_state", "kinds of hazards")
    strata = tuple(tuple(map(_restore_model, models)) for models in section["strata"])
    features = section["features"] and _restore_features(section["features"], n_levels, is_stratified=bool(strata))
    models, rates = (tuple(map(_restore_model, section[key])) for key in ("models", "rates"))
    return Hazards(restore_process(section["process"]), models, features, strata, rates)


def _store_process(process: Process) -> Stored:
    return {
        "events": process.events,
        "rules_out": sorted(process.rules_out),
        "implies": sorted(process.implies),
        "coincide": sorted(process.coincide),
    }


def restore_process(section: Stored) -> Process:
    pairs = (frozenset((j, k) for j, k in section[key]) for key in ("rules_out", "implies", "coincide"))
    return Process(tuple(section["events"]), *pairs)


def _store_features(features: ScoreFeatures | LinearFeatures) -> Stored:
    if isinstance(features, LinearFeatures):
        return {"linear": features.predictors.store()}
    corrections = features.corrections
    return {
        "scaling": asdict(features.scaling),
        "context": features.context and features.context.quantiles,
        "corrections": corrections
        and {
            "targets": [{"event": x.event, "part": x.part} for x in corrections.targets],
            "binning": corrections.binning.store(),
            "additive": corrections.model.store(),
        },
    }


def _restore_features(section: Stored, n_levels: Array, *, is_stratified: bool) -> ScoreFeatures | LinearFeatures:
    if "linear" in section:
        return LinearFeatures(Cox.restore(section["linear"], n_levels, None), is_stratified)
    scaling, stored = Scaling(**section["scaling"]), section["corrections"]
    context = None if section["context"] is None else Context(section["context"])
    if stored is None:
        return ScoreFeatures(scaling, None, context)
    targets = tuple(Target(x["event"], x["part"]) for x in stored["targets"])
    binning = Binning.restore(stored["binning"], n_levels)
    additive = Additive.restore(stored["additive"], binning.n_codes, len(targets))
    return ScoreFeatures(scaling, Corrections(targets, binning, additive), context)


def _store_model(model: HazardModel) -> Stored:
    return {
        "process": _store_process(model.process),
        "edges": model.grid.edges,
        "instant_of": model.grid.event,
        "baseline": model.baseline,
        "predictor": model.predictor,
        "coefficients": model.coefficients,
        "cuts": model.cuts,
        "duration_effects": model.duration_effects,
        "same_day": model.same_day,
        "parents": model.parents,
        "last_times": model.last_times,
        "windows": model.windows,
        "first_origin": model.first_origin,
    }


def _restore_model(section: Stored) -> HazardModel:
    """The compiled product integral trusts every shape and index."""
    arrays = {key: x for key, x in section.items() if key not in ("process", "edges", "instant_of")}
    model = HazardModel(restore_process(section["process"]), Grid(section["edges"], section["instant_of"]), **arrays)
    n_events, n_transitions = len(model.process.events), len(model.process.transitions)
    grid, n_intervals, n_phases = model.grid, len(model.grid), len(model.cuts) + 1
    require(is_array(grid.edges, float, n_intervals + 1) and is_array(grid.event, np.intp, n_intervals), "intervals")
    require(np.isfinite(grid.edges).all() and (np.diff(grid.edges) >= 0).all(), "intervals")
    require(((grid.event >= ANY_EVENT) & (grid.event < n_events)).all(), "intervals")
    require(is_array(model.baseline, float, n_intervals, n_phases, n_transitions), "hazards")
    require((model.baseline >= 0).all() and is_array(model.coefficients, float, None, None), "hazards")
    require(is_array(model.predictor, np.intp, n_intervals, n_transitions), "predictors")
    require(((model.predictor >= 0) & (model.predictor < len(model.coefficients))).all(), "predictors")
    require(is_array(model.cuts, float, None) and (np.diff(model.cuts, prepend=0) >= 0).all(), "phases")
    require(is_array(model.duration_effects, float, n_phases, n_transitions), "phases")
    require(is_array(model.same_day, float, 2, n_transitions) and is_array(model.parents, np.int64, n_events), "states")
    require(is_array(model.last_times, float, n_events) and is_array(model.windows, float, n_events), "follow-up")
    return model
