"""score(): how good predicted probabilities are."""

from typing import Any

from ptmess._history.terminal import state_space
from ptmess._input.arguments import read_incidence
from ptmess._input.study import read_study
from ptmess._report.scores import Scores


def score(
    formula: str, data: Any, incidence: Any, *, times: Any = None, terminal: Any = "auto", weights: Any = None
) -> Scores:
    """Time-dependent AUC, Brier score and IPA of anyone's predictions, as R's ``riskRegression::Score``.

    Censoring is allowed for by Kaplan-Meier weights, and so is taken not to depend on the covariates.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left, with every event that competes. On the right, only ``cluster(id)`` is used.
    data : DataFrame
        One row per subject.
    incidence : DataFrame or array
        The probability that each event has happened by each time. A DataFrame has the columns (event, time), as
        :meth:`Fit.predict` returns them, and may leave events out. An array has shape (rows, events, times). With
        one event, (rows, times) will do.
    times : array of shape (times,), optional
        The times, for an array.
    terminal : "auto", list or dict
        The events that rule out others; see :func:`fit`.
    weights : str or array of shape (rows,), optional
        Sampling weights.

    Returns
    -------
    Scores

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> scores = ptmess.score("Surv(time, status) ~ 1", data, [0.5, 0.4, 0.2, 0.2], times=[5])
    >>> scores.tidy()[["metric", "estimate"]].round(4).to_numpy().tolist()
    [['auc', 1.0], ['brier', 0.0925], ['ipa', 0.5067]]
    """
    study = read_study(formula, data, weights)
    study.terms()  # the right side is unused, but a fault in it is still an error
    return Scores(
        study.events, state_space(terminal, study.events), read_incidence(incidence, times, study), study.notes()
    )
