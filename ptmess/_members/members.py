"""The table of the blend's members."""

from typing import NamedTuple

from ptmess._members.additive_effects import AdditiveEffects
from ptmess._members.boosted import Boosted
from ptmess._members.forests import JointForest
from ptmess._members.gaussian_process import GaussianProcess
from ptmess._members.linear import Linear
from ptmess._members.protocol import Member


class Entry(NamedTuple):
    """A member's class, and the weight that the blend pulls it toward. Its variants split that weight evenly."""

    kind: type[Member]
    prior: float


# The names are those of the summary's shares and of the model file. Add new members last: those before then keep
# their random numbers. Every score is a log hazard ratio, so priors that sum to about 1 keep that scale. They are
# judgements, and decide the blend only where events are few.
MEMBERS = {
    # Finds interactions, and lends the common events' splits to the rare ones.
    "joint_forest": Entry(JointForest, 0.22),
    # Picks out the few covariates that matter, and their shapes.
    "additive": Entry(AdditiveEffects, 0.03),
    # Sharp on shallow interactions, but needs many events.
    "boosting": Entry(Boosted, 0.45),
    # The least variable member, so the safest where there is little evidence, or effects are many and small.
    "linear": Entry(Linear, 0.3),
    # Smooth where trees are rough, which counts most when the signal is strong.
    "gaussian_process": Entry(GaussianProcess, 0.22),
}
