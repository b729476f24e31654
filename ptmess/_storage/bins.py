"""Bins, and additive effects on them. Both the learner and the hazards hold such sections."""

import numpy as np

from ptmess._arrays import Array
from ptmess._members.additive import Additive
from ptmess._members.binning import Binning
from ptmess._storage.checks import are_offsets, is_array, require
from ptmess._storage.container import Section


def store_binning(binning: Binning) -> Section:
    return {
        "entries": binning.entries,
        "starts": binning.starts,
        "has_levels": binning.has_levels,
        "n_codes": binning.n_codes,
    }


def restore_binning(section: Section, n_levels: Array) -> Binning:
    entries, starts = section["entries"], section["starts"]
    has_levels, n_codes = section["has_levels"], section["n_codes"]
    count = len(n_levels)
    require(is_array(entries, float, None) and are_offsets(starts, count, len(entries)), "bins")
    require(is_array(n_codes, np.intp, count) and is_array(has_levels, bool, count), "bins")
    require((has_levels == (n_levels > 0)).all(), "bins")
    require(((n_codes > 0) & (n_codes <= 2**16)).all(), "bins")  # codes are uint16
    sizes = np.diff(starts)
    require(np.where(has_levels, sizes == n_levels, sizes + 2 == n_codes).all(), "bins")
    is_code = np.repeat(has_levels, sizes)
    require(((entries >= 0) & (entries < np.repeat(n_codes, sizes)))[is_code].all(), "levels")
    return Binning(entries, starts, has_levels, n_codes)


def store_additive(additive: Additive) -> Section:
    return {"columns": additive.columns, "bin_start": additive.bin_start, "effects": additive.effects}


def restore_additive(section: Section, n_codes: Array) -> Additive:
    columns, bin_start, effects = section["columns"], section["bin_start"], section["effects"]
    require(is_array(columns, np.intp, None) and (columns >= 0).all(), "effects")
    require(is_array(effects, float, None, None) and np.isfinite(effects).all(), "effects")
    require(are_offsets(bin_start, len(columns), len(effects)), "effects")
    require((np.diff(bin_start) == n_codes[columns]).all(), "effects")
    return Additive(columns, bin_start, effects)
