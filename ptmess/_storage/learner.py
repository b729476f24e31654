"""The learner's section: from covariates to risk scores. Each member stores and checks its own part."""

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._members.hybrid import Hybrid
from ptmess._members.protocol import Learner
from ptmess._storage.container import Section


def store_learner(learner: Learner) -> Section:
    if not isinstance(learner, Hybrid):
        raise PtmessError(
            "Only 'hybrid' and 'forest' models have a file format. Use pickle or joblib.dump for this one."
        )
    return learner.store()


def restore_learner(section: Section, n_levels: Array, n_events: int) -> Learner:
    return Hybrid.restore(section, n_levels, n_events)
