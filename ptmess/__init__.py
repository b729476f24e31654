"""Multi-event survival prediction with PT-MESS, from R formulas and with R's numbers."""

from ptmess import datasets
from ptmess._errors import PtmessError
from ptmess._fit import Fit, fit
from ptmess._results.concordance import concordance
from ptmess._results.curves import Curves, survfit
from ptmess._results.encode import encode
from ptmess._results.report import Table
from ptmess._results.summary import Summary
from ptmess._version import __version__

__all__ = [
    "Curves",
    "Fit",
    "PtmessError",
    "Summary",
    "Table",
    "__version__",
    "concordance",
    "datasets",
    "encode",
    "fit",
    "survfit",
]
