"""Multi-event survival prediction with PT-MESS, from R formulas and with R's numbers."""

from typing import TYPE_CHECKING, Any

from ptmess import datasets
from ptmess._api.compare import compare
from ptmess._api.concordance import concordance
from ptmess._api.coxph import coxph
from ptmess._api.encode import encode
from ptmess._api.fit import fit, load
from ptmess._api.fitted.model import Fit
from ptmess._api.longitudinal import longitudinal
from ptmess._api.model_frame import ModelFrame, as_pandas, model_frame
from ptmess._api.pivot import pivot_events
from ptmess._api.pool import pool
from ptmess._api.score import score
from ptmess._api.survfit import survfit
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._errors import PtmessError
from ptmess._report.accuracy.comparison import Comparison
from ptmess._report.accuracy.groups import GroupScores
from ptmess._report.accuracy.scores import Scores
from ptmess._report.fitted.explanation import Explanation
from ptmess._report.fitted.standardized import Standardized
from ptmess._report.fitted.summary import Summary
from ptmess._report.fitted.track import Track
from ptmess._report.observed.curves import Curves
from ptmess._report.observed.regression import CoxModels
from ptmess._report.observed.state_curves import StateCurves
from ptmess._report.render import Journal, Table
from ptmess._version import __version__

if TYPE_CHECKING:
    from ptmess._api.estimator.estimator import PTMESS

__all__ = [
    "PTMESS",
    "Comparison",
    "CoxModels",
    "Curves",
    "Explanation",
    "Fit",
    "GroupScores",
    "Journal",
    "Longitudinal",
    "ModelFrame",
    "PtmessError",
    "Scores",
    "Standardized",
    "StateCurves",
    "Summary",
    "Table",
    "Track",
    "__version__",
    "as_pandas",
    "compare",
    "concordance",
    "coxph",
    "datasets",
    "encode",
    "fit",
    "load",
    "longitudinal",
    "model_frame",
    "pivot_events",
    "pool",
    "score",
    "survfit",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which only its users should pay.
    if name == "PTMESS":
        from ptmess._api.estimator.estimator import PTMESS

        return PTMESS
    raise AttributeError(f"module 'ptmess' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
