"""validate(): ptmess against R, on the user's own data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import Case, group_numbers, grouping_columns, largest_difference
from r_bridge._checks import group_tests, regression, scores, states, turnbull
from r_bridge._convert import from_r
from r_bridge._quantities import in_ptmess, in_r
from r_bridge._session import call, is_installed, require_package, session

# Both sides compute the same sums, so only rounding may differ.
_TOLERANCE = 1e-9
# With more, the right side is taken for a model's covariates.
_MOST_GROUPS = 10


def _plot(table: pd.DataFrame, ax: Any) -> Any:
    """Each event's largest differences, as shares of their tolerances."""
    shares = table.assign(term=table["quantity"], estimate=table["max_abs_diff"] / table["tolerance"])
    largest_first = shares.sort_values("estimate", ascending=False, kind="stable")
    axes = ptmess.Table("Difference from R / tolerance", largest_first).plot(ax=ax)
    for panel in np.ravel(axes):
        panel.axvline(1, color="grey", linewidth=0.8)
    return axes


class Validation(ptmess.Table):
    """The largest difference from R for each event and quantity. Made by :func:`validate`."""

    def __init__(self, frame: pd.DataFrame, versions: Sequence[str]) -> None:
        n_checks, n_failed = len(frame), (~frame["passed"]).sum()
        verdict = f"{n_failed} of {n_checks} checks FAILED." if n_failed else f"All {n_checks} checks passed."
        super().__init__(f"ptmess {ptmess.__version__} against {', '.join(versions)}\n{verdict}", frame, plot=_plot)
        self._versions = list(versions)

    @property
    def passed(self) -> bool:
        """Whether every quantity is within its tolerance."""
        return bool(self.tidy()["passed"].all())

    @property
    def versions(self) -> list[str]:
        """The versions of R and of its packages."""
        return self._versions


def validate(
    formula: str, data: Any, *, risk: Any = None, times: Any = None, weights: Any = None, terminal: Any = "auto"
) -> Validation:
    """Recompute ptmess's numbers in R, and report each largest difference.

    R's survival package recomputes the curves, standard errors, intervals, medians, restricted means, incidences,
    log-rank tests, both encodings and the concordance. With two to six events it also recomputes the states and the
    mean time in each, from time 0 and from a landmark. R receives each event's times and statuses as numbers, never
    the formula. From these and :func:`ptmess.model_frame`'s terminal events, composites, windows and rounding,
    it derives the competing outcomes and the stays in states itself.

    With up to 50 coefficients and five events for each, it checks :func:`ptmess.coxph` on the formula's variables as
    main effects: against ``coxph`` and ``cox.zph``, and up to 3,000 rows against ``cmprsk::crr`` if R has it.

    If an event is seen only at visits, only its Turnbull curve is checked, up to 2,000 rows a group. R stops short of
    the maximum, so the curves need only be close, and the likelihood no lower than that of R's curve.

    Parameters
    ----------
    formula : str
        As for :func:`ptmess.fit`. If the right side makes up to 10 groups, the curves are checked per group,
        with their contrasts, the variants of the log-rank test and, if R has cmprsk, Gray's test.
    data : DataFrame
        One row per subject.
    risk : DataFrame, array or str, optional
        The scores for the concordance. The default is the out-of-sample scores of ``ptmess.fit(formula, data)``.
    times : array of shape (times,), optional
        Also check the AUC, Brier score and IPA of the fit's out-of-sample incidences against
        ``riskRegression::Score``, with their paired differences from a noisier copy, and the pseudo-values against
        ``survival::pseudo``. Standard errors are compared as ratios, to 1%.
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
    frame = ptmess.model_frame(formula, data, weights=weights, terminal=terminal)
    n_groups = pd.Series(group_numbers(frame)).nunique()
    has_few_groups = 0 < n_groups <= _MOST_GROUPS and (grouping_columns(frame).nunique() <= _MOST_GROUPS).all()
    if any("left" in outcome for outcome in frame.outcomes.values()):
        if risk is not None or times is not None:
            raise ptmess.PtmessError("R scores no event that is seen only at visits. Leave out risk= and times=.")
        return _validation(list(turnbull.differences(frame, by_group=has_few_groups)), packages)
    if risk is None or times is not None:
        fit = ptmess.fit(formula, data, weights=weights, terminal=terminal)
    curves_formula = formula if has_few_groups else frame.null_formula
    case = Case(curves_formula, data, fit.predict() if risk is None else risk, weights, terminal)

    ours, theirs = in_ptmess(case), in_r(case)
    rows = [(*key, largest_difference(ours.get(key), values), _TOLERANCE) for key, values in theirs.items()]
    has_cmprsk = is_installed("cmprsk")
    packages += ["cmprsk"] * has_cmprsk
    rows += group_tests.differences(case, has_cmprsk=has_cmprsk)
    rows += regression.differences(frame, has_cmprsk=has_cmprsk)
    if times is not None:
        rows += scores.differences(case, fit, times)
    events = [*frame.outcomes, states.ALL_EVENTS]
    rows.sort(key=lambda row: events.index(row[0]))
    return _validation(rows, packages)


def _validation(rows: Sequence[tuple[Any, ...]], packages: list[str]) -> Validation:
    table = pd.DataFrame(rows, columns=["event", "quantity", "max_abs_diff", "tolerance"])
    with session() as robjects:
        versions = from_r(call("reference", "versions", robjects.StrVector(packages))).tolist()
    return Validation(table.assign(passed=table["max_abs_diff"] <= table["tolerance"]), versions)
