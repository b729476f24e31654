"""The learner of format 1. Its bins, forests, trees and additive effects already have the keys of format 2."""

from ptmess._storage.container import Section


def migrate_learner(old: Section) -> Section:
    return {
        "binning": old["encoder"],
        "shares": old["shares"],
        "offset": old["offset"],
        "joint_forest": old["joint"],
        "event_forests": old["own"],
        "additive": old["additive"],
        "boosting": old["boosted"],
    }
