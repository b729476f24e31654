"""The learner's section: from covariates to risk scores."""

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._members.hybrid import Hybrid
from ptmess._members.protocol import Learner
from ptmess._storage.bins import restore_additive, restore_binning, store_additive, store_binning
from ptmess._storage.checks import are_offsets, is_array, require
from ptmess._storage.container import Section
from ptmess._trees.forest import Forest
from ptmess._trees.nodes import NODE, Trees


def store_learner(learner: Learner) -> Section:
    if not isinstance(learner, Hybrid):
        raise PtmessError(
            "Only 'hybrid' and 'forest' models have a file format. Use pickle or joblib.dump for this one."
        )
    return {
        "binning": store_binning(learner.encoder),
        "shares": learner.shares,
        "offset": learner.offset,
        "joint_forest": None if learner.joint is None else _store_forest(learner.joint),
        "event_forests": [_store_forest(forest) for forest in learner.own],
        "additive": [store_additive(additive) for additive in learner.additive],
        "boosting": [[_store_trees(trees) for trees in per_fold] for per_fold in learner.boosted],
    }


def restore_learner(section: Section, n_levels: Array) -> Learner:
    binning = restore_binning(section["binning"], n_levels)
    n_codes, joint = binning.n_codes, section["joint_forest"]
    return Hybrid(
        encoder=binning,
        shares=section["shares"],
        offset=section["offset"],
        joint=None if joint is None else _restore_forest(joint, n_codes),
        own=tuple(_restore_forest(forest, n_codes) for forest in section["event_forests"]),
        additive=tuple(restore_additive(additive, n_codes) for additive in section["additive"]),
        boosted=tuple(tuple(_restore_trees(x, n_codes) for x in per_fold) for per_fold in section["boosting"]),
    )


def _store_forest(forest: Forest) -> Section:
    return {"trees": _store_trees(forest.trees), "bag_share": float(forest.bag_share)}


def _restore_forest(section: Section, n_codes: Array) -> Forest:
    return Forest(_restore_trees(section["trees"], n_codes), float(section["bag_share"]))


def _store_trees(trees: Trees) -> Section:
    return {
        "nodes": trees.nodes,
        "values": trees.values,
        "roots": trees.roots,
        "ranks": trees.ranks,
        "seeds": trees.seeds,
        "rank_start": trees.rank_start,
    }


def _restore_trees(section: Section, n_codes: Array) -> Trees:
    nodes, values, roots = section["nodes"], section["values"], section["roots"]
    ranks, seeds, rank_start = section["ranks"], section["seeds"], section["rank_start"]
    require(is_array(nodes, NODE, None) and is_array(values, np.float32, len(nodes), None), "trees")
    require(is_array(seeds, np.int64, None) and are_offsets(roots, len(seeds), len(nodes)), "trees")
    require(is_array(ranks, np.uint8, len(seeds), None) and is_array(rank_start, np.intp, len(n_codes)), "trees")
    sizes, child = np.diff(roots), nodes["child"].astype(np.intp)
    own_place = np.arange(len(nodes)) - np.repeat(roots[:-1], sizes)
    # Children that come after their parent also rule out endless loops.
    in_range = (child == 0) | ((child > own_place) & (child + 1 < np.repeat(sizes, sizes)))
    require((sizes > 0).all() and in_range.all() and (nodes["column"] < len(n_codes)).all(), "trees")
    require(((rank_start < 0) | (rank_start <= ranks.shape[1] - n_codes)).all(), "trees")
    require(np.isfinite(values).all(), "trees")
    return Trees(nodes, values, roots, ranks, seeds, rank_start)
