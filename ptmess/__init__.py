"""Multi-event survival prediction with PT-MESS, from R formulas and with R's numbers."""

from typing import TYPE_CHECKING, Any

from ptmess import datasets
from ptmess._compare import compare
from ptmess._errors import PtmessError
from ptmess._fit import fit, load
from ptmess._fitted import Fit
from ptmess._results.comparison import Comparison
from ptmess._results.concordance import concordance
from ptmess._results.curves import Curves
from ptmess._results.encode import encode
from ptmess._results.report import Table
from ptmess._results.scores import Scores, score
from ptmess._results.summary import Summary
from ptmess._results.survfit import survfit
from ptmess._version import __version__

if TYPE_CHECKING:
    from ptmess._estimator import PTMESS

__all__ = [
    "PTMESS",
    "Comparison",
    "Curves",
    "Fit",
    "PtmessError",
    "Scores",
    "Summary",
    "Table",
    "__version__",
    "compare",
    "concordance",
    "datasets",
    "encode",
    "fit",
    "load",
    "score",
    "survfit",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which only its users should pay.
    if name == "PTMESS":
        from ptmess._estimator import PTMESS

        return PTMESS
    raise AttributeError(f"module 'ptmess' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
