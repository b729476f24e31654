"""The table of the blend's members."""

from typing import NamedTuple

from ptmess._learners.members.additive_effects import AdditiveEffects, Linear
from ptmess._learners.members.boosted import Boosted
from ptmess._learners.members.forests import JointForest
from ptmess._learners.members.gaussian_process import GaussianProcess
from ptmess._learners.protocol import Member


class Entry(NamedTuple):
    """A member's class, and the weight that the blend pulls it toward. Its variants split that weight evenly."""

    kind: type[Member]
    prior: float


# The names are those of the shares in tidy() and of the model file. Add new members last: those before then keep
# their random numbers. Every score is a log hazard ratio that its member has shrunk, so their blend can bear priors
# that sum to a little over 1. They were chosen on the benchmarks, and decide the blend only where events are few.
MEMBERS = {
    # Finds deep interactions, and lends the common events' splits to the rare ones.
    "joint_forest": Entry(JointForest, 0.28),
    # Picks out the few covariates that matter, and their shapes. Where it does, the data raise its weight.
    "additive": Entry(AdditiveEffects, 0.03),
    # Sharp on thresholds and shallow interactions. It stops early where it finds none, so much weight does no harm.
    "boosting": Entry(Boosted, 0.47),
    # The least variable member, so the safest where there is little evidence, or effects are many and small.
    "linear": Entry(Linear, 0.32),
    # Smooth where trees are rough, which counts most when the signal is strong.
    "gaussian_process": Entry(GaussianProcess, 0.14),
}
