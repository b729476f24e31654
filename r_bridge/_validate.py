"""validate(): ptmess against R, on the user's own data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import ptmess
from ptmess._input.arguments import read_times
from ptmess._input.study import read_study
from ptmess._plots.estimates import dots
from ptmess._report.render import Block, Table
from r_bridge._convert import from_r
from r_bridge._quantities import Case, in_ptmess, in_r, largest_difference
from r_bridge._scores import score_differences
from r_bridge._session import call, require_package, session

_TOLERANCE = 1e-9
_MOST_GROUPS = 10
# Enough for `score` to integrate over.
_INTEGRAL_TIMES = 40


def _plot(table: pd.DataFrame, ax: Any) -> Any:
    shares = table.assign(term=table["quantity"], estimate=table["max_abs_diff"] / table["tolerance"])
    return dots(shares, x_label="Difference from R / tolerance", reference=1, most=len(table), ax=ax)


class Validation(Table):
    """The largest difference from R for each event and quantity. Made by :func:`validate`."""

    def __init__(self, frame: pd.DataFrame, versions: Sequence[str]) -> None:
        super().__init__(f"ptmess {ptmess.__version__} against {', '.join(versions)}", frame, plot=_plot)
        self._versions = list(versions)

    @property
    def passed(self) -> bool:
        """Whether every quantity is within its tolerance."""
        return bool(self._frame["passed"].all())

    @property
    def versions(self) -> list[str]:
        """The versions of R and of its packages."""
        return self._versions

    def _blocks(self) -> Sequence[Block]:
        n_failed, n = (~self._frame["passed"]).sum(), len(self._frame)
        verdict = f"{n_failed} of {n} checks FAILED." if n_failed else f"All {n} checks passed."
        return [f"{self._title}\n{verdict}", self._frame]


def validate(
    formula: str, data: Any, *, risk: Any = None, times: Any = None, weights: Any = None, terminal: Any = "auto"
) -> Validation:
    """Recompute ptmess's numbers in R, and report each largest difference.

    R's survival package recomputes the curves, standard errors, intervals, medians, restricted means, incidences,
    log-rank tests, both encodings and the concordance. R receives the decoded outcomes as numbers, never the formula.

    Parameters
    ----------
    formula : str
        As for :func:`ptmess.fit`. If the right side makes up to 10 groups, the curves are checked per group.
    data : DataFrame
        One row per subject.
    risk : DataFrame, array or str, optional
        The scores for the concordance. The default is the out-of-sample scores of ``ptmess.fit(formula, data)``.
    times : array of shape (times,), optional
        Also check the AUC, Brier score and IPA of the fit's out-of-sample incidences against
        ``riskRegression::Score``. Their standard errors are compared as ratios, to 1%.
    weights, terminal
        As for :func:`ptmess.fit`.

    Returns
    -------
    Validation
        ``tidy()`` has event, quantity, max_abs_diff, tolerance and passed.
    """
    packages = ["survival"] if times is None else ["survival", "riskRegression"]
    for package in packages:
        require_package(package)
    if risk is None or times is not None:
        fit = ptmess.fit(formula, data, weights=weights, terminal=terminal)
    case = Case(
        _curves_formula(formula, data, weights), data, fit.predict() if risk is None else risk, weights, terminal
    )
    ours, theirs = in_ptmess(case), in_r(case)
    rows = [(*key, largest_difference(ours.get(key), values), _TOLERANCE) for key, values in theirs.items()]
    if times is not None:
        at = np.unique(read_times(times))
        grids = (at, np.linspace(0, at[-1], _INTEGRAL_TIMES + 1)[1:])
        rows += score_differences(case, *(fit.predict(type="incidence", times=grid) for grid in grids))
    table = pd.DataFrame(rows, columns=["event", "quantity", "max_abs_diff", "tolerance"])
    with session() as robjects:
        versions = from_r(call("reference.R", "versions", robjects.StrVector(packages))).tolist()
    return Validation(table.assign(passed=table["max_abs_diff"] <= table["tolerance"]), versions)


def _curves_formula(formula: str, data: Any, weights: Any) -> str:
    """The formula, without its covariates if they would make too many groups."""
    study = read_study(formula, data, weights)
    columns = {name for variable in study.terms().variables for name in variable.columns()}
    if (
        len(columns) <= 3
        and len(pd.DataFrame({x: study.frame.series(x) for x in columns}).drop_duplicates()) <= _MOST_GROUPS
    ):
        return formula
    cluster = study.formula.cluster
    return f"{study.formula.left} ~ {f'cluster({cluster})' if cluster else 1}"
