"""Checks on a loaded model. Compiled loops trust their indices, so a file must prove each one in range first."""

import numpy as np

from ptmess._arrays import Array
from ptmess._estimates.hazards import CURVE_TYPES
from ptmess._input.covariates import Covariates
from ptmess._members.additive import Additive
from ptmess._members.binning import Binning
from ptmess._members.hybrid import Hybrid
from ptmess._storage.record import Record
from ptmess._trees.nodes import NODE, Trees
from ptmess._workers import Workers


def check_record(record: Record) -> None:
    model, n_levels = record.model, record.design.n_levels
    hybrid = model.learner
    if not isinstance(hybrid, Hybrid):
        raise ValueError("no learner")
    n_codes = _check_binning(hybrid.encoder, n_levels)
    for forest in (hybrid.joint, *hybrid.own):
        if forest is not None:
            _check_trees(forest.trees, n_codes)
    for per_fold in hybrid.boosted:
        for trees in per_fold:
            _check_trees(trees, n_codes)
    for additive in hybrid.additive:
        _check_additive(additive, n_codes)
    if model.drift is not None:
        _check_additive(model.drift.model, _check_binning(model.drift.binning, n_levels))

    # NumPy checks the rest, if it is given the chance.
    for process in model.hazards.processes:
        process.incidences(np.zeros((*process.hazard.shape, 1)), process.times)
    nobody = Covariates(np.full((len(n_levels), 1), np.nan), n_levels)
    for kind in CURVE_TYPES:
        curves = model.curves(nobody, kind, np.zeros(1), Workers())
        _require(curves.shape == (1, len(record.events), 1) and np.isfinite(curves).all(), "hazards")
    str(record.summary)


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} are inconsistent")


def _is(array: Array, dtype: object, *shape: int | None) -> bool:
    sizes_match = array.ndim == len(shape) and all(
        size in (None, actual) for size, actual in zip(shape, array.shape, strict=True)
    )
    return sizes_match and array.dtype == dtype and array.flags.c_contiguous


def _are_offsets(offsets: Array, count: int, total: int) -> bool:
    """Whether they cut range(total) into `count` pieces."""
    if not _is(offsets, np.intp, count + 1):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == total and (offsets[1:] >= offsets[:-1]).all())


def _check_binning(binning: Binning, n_levels: Array) -> Array:
    """Return each covariate's highest code plus 1."""
    count, entries, n_codes = len(n_levels), binning.entries, binning.n_codes
    _require(_is(entries, float, None) and _are_offsets(binning.starts, count, len(entries)), "bins")
    _require(_is(n_codes, np.intp, count) and _is(binning.has_levels, bool, count), "bins")
    sizes = np.diff(binning.starts)
    _require((binning.has_levels == (n_levels > 0)).all() and ((n_codes > 0) & (n_codes <= 2**16)).all(), "bins")
    _require(np.where(binning.has_levels, sizes == n_levels, sizes + 2 == n_codes).all(), "bins")
    is_code = np.repeat(binning.has_levels, sizes)
    _require(((entries >= 0) & (entries < np.repeat(n_codes, sizes)))[is_code].all(), "levels")
    return n_codes


def _check_trees(trees: Trees, n_codes: Array) -> None:
    nodes, count = trees.nodes, len(trees.seeds)
    _require(_is(nodes, NODE, None) and _is(trees.values, np.float32, len(nodes), None), "trees")
    _require(_is(trees.seeds, np.int64, None) and _are_offsets(trees.roots, count, len(nodes)), "trees")
    _require(_is(trees.ranks, np.uint8, count, None) and _is(trees.rank_start, np.intp, len(n_codes)), "trees")
    sizes, child = np.diff(trees.roots), nodes["child"].astype(np.intp)
    own_place = np.arange(len(nodes)) - np.repeat(trees.roots[:-1], sizes)
    # Children that come after their parent also rule out endless loops.
    in_range = (child == 0) | ((child > own_place) & (child + 1 < np.repeat(sizes, sizes)))
    _require((sizes > 0).all() and in_range.all() and (nodes["column"] < len(n_codes)).all(), "trees")
    _require(((trees.rank_start < 0) | (trees.rank_start <= trees.ranks.shape[1] - n_codes)).all(), "trees")
    _require(np.isfinite(trees.values).all(), "trees")


def _check_additive(additive: Additive, n_codes: Array) -> None:
    columns, effects = additive.columns, additive.effects
    _require(_is(columns, np.intp, None) and (columns >= 0).all() and _is(effects, float, None, None), "effects")
    _require(_are_offsets(additive.bin_start, len(columns), len(effects)), "effects")
    _require((np.diff(additive.bin_start) == n_codes[columns]).all() and np.isfinite(effects).all(), "effects")
