"""A model's section: all that it takes to get from covariates to risk scores and probabilities."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._hazards.hazards import EVENT_TYPES
from ptmess._model import Model, Refits
from ptmess._storage.hazards import restore_hazards, store_hazards
from ptmess._storage.learner import restore_learner, store_learner
from ptmess._stored import Stored, is_array, require
from ptmess._workers import Workers


def store_model(model: Model) -> Stored:
    return _store_one(model) | {"refits": model.refits and _store_refits(model.refits)}


def _store_refits(refits: Refits) -> Stored:
    return {"models": list(map(_store_one, refits.models)), "n_units": refits.n_units, "unlearned": refits.unlearned}


def _store_one(model: Model) -> Stored:
    return {
        "learner": store_learner(model.learner),
        "hazards": store_hazards(model.hazards),
    }


def restore_model(section: Stored, n_levels: Array, n_events: int) -> Model:
    """`n_levels` has each covariate's number of levels, and 0 for a number."""
    model, refits = _restore_one(section, n_levels, n_events), section["refits"]
    if refits is None:
        return model
    models = tuple(_restore_one(x, n_levels, n_events) for x in refits["models"])
    require(len(models) > 1 and isinstance(refits["n_units"], int) and refits["n_units"] > 1, "refits")
    require(all(x["hazards"]["process"] == section["hazards"]["process"] for x in refits["models"]), "refits")
    require(is_array(refits["unlearned"], float, n_events) and (refits["unlearned"] >= 0).all(), "refits")
    return replace(model, refits=Refits(models, refits["n_units"], refits["unlearned"]))


def _restore_one(section: Stored, n_levels: Array, n_events: int) -> Model:
    hazards = restore_hazards(section["hazards"], n_levels)
    model = Model(restore_learner(section["learner"], n_levels, n_events), hazards)
    # Each section has checked what compiled code reads. NumPy checks the rest, if it is given the chance.
    nobody = Covariates(np.full((len(n_levels), 1), np.nan), n_levels)
    for kind in EVENT_TYPES:
        curves = model.curves(nobody, kind, np.full(1, hazards.first_origin or 0.0), Workers())
        require(curves.shape == (1, n_events, 1) and np.isfinite(curves).all(), "hazards")
    return model
