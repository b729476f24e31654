"""concordance(): how well a risk score orders the events."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.scoring import interval_notes
from ptmess._data.arguments import read_risk, read_time
from ptmess._data.study import read_study
from ptmess._data.subjects import refuse_intervals, refuse_recur
from ptmess._errors import PtmessError, require_choice
from ptmess._inference.estimate import critical_value, n_units
from ptmess._report.render import Table, missing_limits
from ptmess._validation.concordance import Pairs


def concordance(
    formula: str,
    data: Any,
    risk: Any,
    *,
    method: str = "harrell",
    horizon: Any = None,
    weights: Any = None,
    id: str | None = None,
) -> Table:
    """Harrell's or Uno's C per event, as R's ``concordance(reverse = TRUE)``.

    Other events count as censoring, so C measures how well `risk` ranks the cause-specific hazard. For an event
    that is seen only at visits, Harrell's C counts the pairs whose order is known.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left. On the right, only ``cluster(id)`` is used.
    data : DataFrame
        One row per subject.
    risk : DataFrame, Series, array or str
        Higher for an earlier event. A column per event, as :meth:`Fit.predict` returns; or one score, or the name
        of a column, for all events. pandas objects are matched by index, and arrays by position.
    method : {"harrell", "uno"}
        ``"uno"`` is R's ``timewt = "n/G2"``.
    horizon : float, optional
        Count only the events up to and at this time: R's ``ymax``. One seen at visits must have been seen by then.
    weights : str or array of shape (rows,), optional
        Sampling weights. They are scaled to mean 1 for the pair counts.
    id : str, optional
        The column that names the subject, where each has several ``Surv(start, stop, status)`` rows. `risk` may change
        between them, and the standard error is by subject.

    Returns
    -------
    Table
        ``tidy()`` has event, estimate, std_error, conf_low, conf_high, and the pair counts concordant, discordant,
        tied_risk, tied_time and tied_both.

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> ptmess.concordance("Surv(time, status) ~ 1", data, [3, 4, 2, 1]).tidy()["estimate"].item()
    0.75
    """
    require_choice("method", method, ("harrell", "uno"))
    limit = np.inf if horizon is None else read_time(horizon, "horizon")
    study = read_study(formula, data, weights, id=id, takes_intervals=True).without_markers("concordance")
    refuse_recur(study.cohort, "concordance")
    if method == "uno":
        refuse_intervals(study.cohort, "Uno's C", "Use method='harrell'.")
    study.terms()  # the right side is unused, but a fault in it is still an error
    if study.formula.strata:
        raise PtmessError("concordance compares all pairs, and takes no strata(). Call it on each stratum's rows.")
    rows, notes = [], [*study.notes(), *interval_notes(study.cohort)]
    for (event, outcomes), values in zip(study.events.items(), read_risk(risk, study), strict=True):
        if method == "uno" and outcomes.entry is not None:
            raise PtmessError("Uno's C is not supported with delayed entry, as in R. Use method='harrell'.")
        if outcomes.subject is not None:
            outcomes = replace(outcomes, cluster=study.cohort.unit)
        usable = outcomes.known & ~np.isnan(values)
        if not usable.all():
            notes.append(f"Rows left out of {event} for a missing outcome or risk: {np.sum(~usable):,}.")
            outcomes, values = outcomes.take(usable), values[usable]
        pairs = Pairs(outcomes, uno=method == "uno", horizon=limit)
        c = pairs.concordance(values)
        cases = (outcomes.status == 1) & (outcomes.time <= limit)
        counts = [c.concordant, c.discordant, c.tied_risk, *pairs.tied_times(values)]
        names = ["concordant", "discordant", "tied_risk", "tied_time", "tied_both"]
        rows.append(
            {
                "event": event,
                **c.columns(critical_value(n_units(outcomes, cases)), (0, 1)),
                **dict(zip(names, counts, strict=True)),
            }
        )
    table = pd.DataFrame(rows)
    return Table(f"{method.title()}'s concordance", table, [*notes, *missing_limits(table)], scale="logit")
