"""The learner's section: from covariates to risk scores. Each member stores and checks its own part."""

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._learners.cox import Cox
from ptmess._learners.hybrid import Hybrid
from ptmess._learners.protocol import Learner
from ptmess._stored import Stored


def store_learner(learner: Learner) -> Stored:
    if not isinstance(learner, Hybrid | Cox):
        raise PtmessError(
            "Only 'hybrid', 'forest' and 'cox' models have a file format. Use pickle or joblib.dump for this one."
        )
    return learner.store()


def restore_learner(section: Stored, n_levels: Array, n_events: int) -> Learner:
    kind = Cox if "one_hot" in section else Hybrid
    return kind.restore(section, n_levels, n_events)
