"""New baseline hazards for a model's effects of the covariates: those of a stratum, or of another cohort."""

import numpy as np

from ptmess._arrays import Array, dense_rank
from ptmess._hazards.anchoring import needs_anchor
from ptmess._hazards.exposure import Exposure, make_exposure
from ptmess._hazards.fitting import Fitter, Specification, choose_cuts
from ptmess._hazards.model import HazardModel
from ptmess._hazards.terms import TermMaker
from ptmess._process.stays import Stays
from ptmess._workers import Workers


def plain_exposure(exposure: Exposure, parents: list[int], features: Array) -> Exposure:
    """The `exposure` as modelled. It keeps its step at every event, unless an anchor needs longer intervals."""
    exposure = exposure.as_modelled()
    if len(features) and any(needs_anchor(exposure.stays, k, x) for k, x in enumerate(parents)):
        return make_exposure(exposure.stays, every_time=False)
    return exposure


def with_new_baseline(
    model: HazardModel,
    stays: Stays,
    features: Array,
    workers: Workers,
    *,
    is_plain: bool,
    free_slopes: bool = False,
    efron: bool = True,
    group: Array | None = None,
    fills_gaps: bool = True,
) -> HazardModel:
    """The model's log hazard ratios are an offset, or with `free_slopes` are scaled by one factor per event.

    The effects of earlier events are estimated anew, as they are part of each transition's baseline.
    """
    process, parents, exposure = model.process, model.parents.tolist(), make_exposure(stays, every_time=is_plain)
    exposure = plain_exposure(exposure, parents, features) if is_plain else exposure.as_modelled()
    cuts = choose_cuts(exposure, parents, day_only=True) if is_plain else model.cuts
    middle = (exposure.grid.edges[1:] + exposure.grid.edges[:-1]) / 2
    old_interval = np.clip(np.searchsorted(model.grid.edges, middle) - 1, 0, len(model.grid) - 1)

    def specify(k: int, maker: TermMaker) -> Specification:
        own = [e for e, x in enumerate(process.transitions) if x.event == k]
        origins = process.index(np.array([process.transitions[e].origin for e in own]))
        predictor = model.predictor[old_interval][:, own]
        period = dense_rank(np.cumsum(np.diff(predictor, axis=0, prepend=0).any(axis=1)))
        slopes = np.zeros((period.max(initial=0) + 1, len(process.states), len(features)))
        slopes[:, origins] = model.coefficients[predictor[np.unique(period, return_index=True)[1]]]
        terms = [maker.of_slopes(slopes, "slope" if free_slopes else "offset")]
        if is_plain:
            return Specification(terms, [], is_plain=True)
        shift = np.zeros((len(process.states), len(cuts) + 1))
        shift[origins] = model.duration_effects[:, own].T
        return Specification([*terms, maker.of_shift(shift, "offset")], [], period)

    return Fitter(exposure, features, parents, cuts, efron, group, fills_gaps).fit(specify, workers)
