"""The learner of format 1. Its bins, forests, trees and additive effects already have the keys of format 2."""

import numpy as np

from ptmess._learners.trees.nodes import Trees, join
from ptmess._stored import Stored

# The columns of its shares, where it has any.
_MEMBERS = ("joint_forest", "event_forest", "additive", "boosting", "other_events")


def migrate_learner(old: Stored) -> Stored:
    members = {}
    if old["joint"] is not None:
        members["joint_forest"] = {"forest": old["joint"]}
    if folds := old["additive"]:
        # These effects include those of the member "other_events".
        members["additive"] = folds[0] | {"effects": np.mean([fold["effects"] for fold in folds], axis=0)}
    if old["boosted"]:
        members["boosting"] = {
            "start": None,
            "trees": [[_one_sum(*pair)] for pair in zip(old["own"], old["boosted"], strict=True)],
        }
    shares = {name: share.copy() for name, share in zip(_MEMBERS, old["shares"].T, strict=False)}
    return {
        "binning": old["encoder"],
        "members": members,
        "shares": shares,
        "offset": old["offset"],
        "borrowing": np.eye(len(old["offset"])),
    }


def _one_sum(forest: Stored, folds: list[Stored]) -> Stored:
    """An event's own forest and the mean of its boosted folds are both sums of trees, so they become one."""
    parts = [(forest["trees"], len(forest["trees"]["seeds"])), *((fold, len(folds)) for fold in folds)]
    return join([Trees(**trees | {"values": trees["values"] / np.float32(count)}) for trees, count in parts]).store()
