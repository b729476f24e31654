"""The learner of format 1. Its bins, forests, trees and additive effects already have the keys of format 2."""

import numpy as np

from ptmess._storage.container import Section

# The columns of its shares, where it has any.
_MEMBERS = ("joint_forest", "event_forest", "additive", "boosting", "other_events")


def migrate_learner(old: Section) -> Section:
    members = {}
    if old["joint"] is not None:
        members["joint_forest"] = {"forest": old["joint"]}
    if old["own"]:
        members["event_forest"] = {"forests": old["own"]}
    if folds := old["additive"]:
        # These effects include those of the member "other_events".
        members["additive"] = folds[0] | {"effects": np.mean([fold["effects"] for fold in folds], axis=0)}
    if old["boosted"]:
        members["boosting"] = {"trees": old["boosted"]}
    shares = {name: share.copy() for name, share in zip(_MEMBERS, old["shares"].T, strict=False)}
    return {"binning": old["encoder"], "members": members, "shares": shares, "offset": old["offset"]}
