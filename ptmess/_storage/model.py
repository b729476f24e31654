"""A model's section: all that it takes to get from covariates to risk scores and probabilities."""

import numpy as np

from ptmess._arrays import Array
from ptmess._hazards.multi_state import EVENT_TYPES
from ptmess._input.covariates import Covariates
from ptmess._model import Model
from ptmess._storage.container import Section
from ptmess._storage.hazards import restore_hazards, store_hazards
from ptmess._storage.learner import restore_learner, store_learner
from ptmess._stored import require
from ptmess._workers import Workers


def store_model(model: Model) -> Section:
    return {
        "learner": store_learner(model.learner),
        "hazards": store_hazards(model.hazards),
    }


def restore_model(section: Section, n_levels: Array, n_events: int) -> Model:
    """`n_levels` has each covariate's number of levels, and 0 for a number."""
    hazards = restore_hazards(section["hazards"], n_levels)
    model = Model(restore_learner(section["learner"], n_levels, n_events), hazards)
    # Each section has checked what compiled code reads. NumPy checks the rest, if it is given the chance.
    nobody = Covariates(np.full((len(n_levels), 1), np.nan), n_levels)
    for kind in EVENT_TYPES:
        curves = model.curves(nobody, kind, np.zeros(1), Workers())
        require(curves.shape == (1, n_events, 1) and np.isfinite(curves).all(), "hazards")
    return model
