"""The table of methods. No other file decides anything by a method's name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ptmess._errors import listing
from ptmess._learners import comparators
from ptmess._learners.comparators import Comparator
from ptmess._learners.cox import cox_notes, fit_linear_cox
from ptmess._learners.hybrid import fit_hybrid
from ptmess._learners.protocol import Learned
from ptmess._learners.training import Training
from ptmess._process.cohort import Cohort


@dataclass(frozen=True)
class Method:
    """fit() takes the methods that can `learn`. compare() also takes those with a `comparator`.

    A method that `takes_model_matrix` gets the formula as R reads it, with splines, strata and offsets.
    `encoding` and `n_trees` are the defaults. In compare(), `check` refuses a cohort before any work, and `notes` go
    under the table.
    """

    learn: Callable[[Training], Learned] | None = None
    comparator: Comparator | None = None
    encoding: str = "expected"
    n_trees: int = 200
    uses_n_trees: bool = True
    uses_encoding: bool = True
    gives_log_ratios: bool = False
    shrinks: bool = True
    takes_model_matrix: bool = False
    check: Callable[[Cohort], None] = lambda cohort: None
    notes: Callable[[Cohort], list[str]] = lambda cohort: []


def _regression(training: Training, regressor: Any = None, *, joint: bool = True) -> Learned:
    # scikit-learn takes a second to import, which only its users should pay.
    from ptmess._learners.regressors import learn_regression

    return Learned(learn_regression(training, regressor, joint=joint), None)


METHODS = {
    # The blend averages the forest with four other members, so more trees than this change nothing.
    "hybrid": Method(fit_hybrid, n_trees=64, gives_log_ratios=True),
    "forest": Method(partial(fit_hybrid, priors={"joint_forest": 1.0}), gives_log_ratios=True),
    "paper": Method(_regression, encoding="paper"),
    "paper-independent": Method(partial(_regression, joint=False), encoding="paper"),
    "cox": Method(
        fit_linear_cox, uses_n_trees=False, shrinks=False, uses_encoding=False, takes_model_matrix=True, notes=cox_notes
    ),
    "rsf": Method(comparator=comparators.rsf, check=comparators.check_rsf),
    "ipcw": Method(comparator=comparators.ipcw, notes=comparators.ipcw_notes),
}


def find_method(method: Any) -> Method:
    """The entry for a name, or one made for a scikit-learn regressor."""
    if isinstance(method, str):
        return METHODS[method]
    return Method(partial(_regression, regressor=method), uses_n_trees=False)


def require_method(method: Any, *, comparators_too: bool) -> None:
    names = [name for name, entry in METHODS.items() if entry.learn or comparators_too]
    if not isinstance(method, str) or method not in names:
        from ptmess._learners.regressors import require_regressor

        require_regressor(method, listing(names))
