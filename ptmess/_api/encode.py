"""encode(): the scores that a model learns."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._data.study import read_study
from ptmess._data.subjects import refuse_recur
from ptmess._errors import require_choice
from ptmess._learners.encoding import ENCODINGS, scores


def encode(
    formula: str, data: Any, *, encoding: str = "expected", weights: Any = None, id: str | None = None
) -> pd.DataFrame:
    """Turn each censored outcome into a Kaplan-Meier score, higher for an earlier event.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. The right side is not used, and may be ``1``.
    data : DataFrame
        One row per subject.
    encoding : {"expected", "paper"}
        ``"paper"`` scores a censoring like an event at the same time. ``"expected"`` gives it the mean score of
        the events that could follow. With delayed entry, the mean score after entry is subtracted.
    weights : str or array of shape (rows,), optional
        Sampling weights for the Kaplan-Meier curve.
    id : str, optional
        As for :func:`fit`. The result is then indexed by subject.

    Returns
    -------
    DataFrame of shape (rows, events)
        With the index of `data`. A missing outcome has a missing score.

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> (23 * ptmess.encode("Surv(time, status) ~ 1", data)["status"]).round(1).tolist()
    [15.0, 1.5, 3.0, 0.0]
    """
    require_choice("encoding", encoding, ENCODINGS)
    study = read_study(formula, data, weights, id=id).without_markers("encode").per_subject([])
    refuse_recur(study.cohort, "encode")
    study.terms()  # the right side is unused, but a fault in it is still an error
    values = np.full((len(study.index), len(study.events)), np.nan)
    values[study.kept] = np.transpose([scores(outcomes, encoding) for outcomes in study.events.values()])
    return pd.DataFrame(values, index=study.index, columns=list(study.events))
