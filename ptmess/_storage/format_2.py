"""Files of release 0.2.0. `migrate` turns their record into that of format 3, whose hazards are per transition."""

import numpy as np

from ptmess._storage.hazards import restore_process
from ptmess._stored import Stored


def migrate(record: Stored) -> Stored:
    model, refits = _model(record["model"]), record["model"].get("refits")
    model["refits"] = refits and refits | {"models": list(map(_model, refits["models"]))}
    design = {"learned": []} | record["design"] | {"indicators": [], "owners": []}
    return record | {
        "id_column": None,
        "sketches": {},
        "typical": [],
        "markers": None,
        "design": design,
        "model": model,
    }


def _model(model: Stored) -> Stored:
    old = model["hazards"]
    if old["kind"] != "multi_state":
        return dict(model)
    features = old["features"] and old["features"] | {"context": None}
    hazards = {"kind": old["kind"], "process": old["space"], "features": features, "strata": [], "rates": []}
    return model | {"hazards": hazards | {"models": list(map(_per_transition, old["systems"]))}}


def _per_transition(old: Stored) -> Stored:
    """Format 2 kept coefficients per event, class and period. Class 1 is after one of the event's parents."""
    origin, event, *_ = np.array(restore_process(old["space"]).transitions).T
    is_after = origin & old["parents"][event] > 0
    n_events, n_classes, n_periods, n_features = old["coefficients"].shape
    cuts, duration_effects = old["phase_cuts"], old["phase_effects"][event].T * is_after
    baseline = old["baseline"][:, None] * np.exp(duration_effects)
    if len(on_the_day := old["day_of_arrival"]):
        # Only a model without covariates has this, and then no other phases.
        cuts, duration_effects = np.zeros(1), np.zeros((2, len(event)))
        is_apart = (old["instant_of"] >= 0)[:, None] & ~np.isnan(on_the_day)
        baseline = np.stack([np.where(is_apart, on_the_day, old["baseline"]), old["baseline"]], axis=1)
    return {key: old[key] for key in ("edges", "instant_of", "same_day", "parents", "last_times", "windows")} | {
        "process": old["space"],
        "first_origin": None,
        "baseline": np.ascontiguousarray(baseline),
        "predictor": np.ascontiguousarray((event * n_classes + is_after) * n_periods + old["period"][event].T),
        "coefficients": old["coefficients"].reshape(n_events * n_classes * n_periods, n_features),
        "cuts": cuts,
        "duration_effects": np.ascontiguousarray(duration_effects),
    }
