"""pool(): one result from those of several imputed data sets."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError, listing
from ptmess._inference.pooling import SCALES, rubin
from ptmess._report.render import Result, Table

# These numbers name a row, as text does.
_NUMERIC_KEYS = ("landmark", "time")
# For tables whose rows are of several kinds. The ICI is not normal on any scale, so it gets only its mean.
_SCALES_OF_ROWS = {
    **dict.fromkeys(["concordance", "auc", "brier"], "logit"),
    **dict.fromkeys(["ratio", "oe", "count_oe", "count_mse"], "ratio"),
    **dict.fromkeys(["difference", "ipa", "count_r2", "log_score", "intercept", "slope", "ici"], "identity"),
}


def pool(results: Iterable[Result]) -> Table:
    """Combine the results of one analysis on several imputed data sets by Rubin's rules, as R's ``mice::pool``.

    Ratios are pooled as logarithms, probabilities on the complementary log-log scale, C, AUC and Brier scores as
    logits, and differences and areas as they are. Limits and tests have Barnard and Rubin's degrees of freedom.

    Parameters
    ----------
    results : list
        One per imputation, all of one kind: from :func:`coxph`, its ``subgroups()``, :func:`concordance`,
        :func:`score`, ``evaluate()``, ``summary()``, ``history_effects()`` or ``standardize()``; or a curve's ``at()``,
        ``rmst()``, ``mean_count()`` or ``contrast()``.

    Returns
    -------
    Table
        With the results' own columns. Counts, and other numbers without an error, are means over the imputations.
        An estimate that any result lacks is missing.

    Examples
    --------
    >>> import ptmess
    >>> colon = ptmess.datasets.load_colon()
    >>> seen = colon["nodes"].dropna()
    >>> draws = [seen.sample(len(colon), replace=True, random_state=k).set_axis(colon.index) for k in range(5)]
    >>> results = [ptmess.coxph("Surv(dtime, death) ~ nodes", colon.fillna({"nodes": x})) for x in draws]
    >>> ptmess.pool(results).tidy()["hazard_ratio"].round(1).tolist()
    [1.1]
    """
    tables = _read_results(results)
    first, frames = tables[0], [x.tidy().reset_index(drop=True) for x in tables]
    frame, name = _shared_rows(frames), first._layout.estimate
    estimates, errors = (np.array([x[column] for x in frames], float).T for column in (name, "std_error"))
    scales = frame[first._scale].map(_SCALES_OF_ROWS) if first._scale in frame else [first._scale] * len(frame)
    dfs = np.min([np.broadcast_to(x._complete_df, len(frame)) for x in tables], axis=0)
    rows = zip(estimates, errors, (SCALES[str(x)] for x in scales), dfs, strict=True)
    pooled = pd.DataFrame([rubin(*row, first._layout.conf_level) for row in rows]).rename(columns={"estimate": name})
    # Where a result withheld its limits, as resting on too few events, imputing gives no more.
    is_withheld = frame["conf_low"].isna() | (frame.get("metric", "") == "ici")
    pooled.loc[is_withheld, ["conf_low", "conf_high", "p_value"]] = np.nan
    if "hazard_ratio" in frame:
        with np.errstate(over="ignore"):  # a covariate in tiny units
            pooled[["hazard_ratio", "conf_low", "conf_high"]] = np.exp(pooled[[name, "conf_low", "conf_high"]])
    frame = frame.assign(**{column: pooled[column] for column in pooled if column in frame})
    said = dict.fromkeys(note for x in tables for note in x._notes)
    return first._pooled(tables, frame, [f"Pooled over {len(tables)} imputations by Rubin's rules.", *said])


def _read_results(results: Iterable[Result]) -> list[Table]:
    given = list(results) if isinstance(results, Iterable) else [results]
    if strangers := [type(x).__name__ for x in given if not isinstance(x, Result)]:
        raise PtmessError(
            f"pool() takes a list of results, and found a {strangers[0]}. Pass those of coxph(), fit.summary() and the "
            "like as they are, without tidy()."
        )
    if len(given) < 2:
        raise PtmessError(f"pool() needs a result from each of two or more imputations, and got {len(given)}.")
    tables = []
    for result in given:
        if (table := result._estimates_table()) is None or table._scale is None:
            raise PtmessError(
                f"{type(result).__name__ if table is None else repr(table._title)} has no estimates with standard "
                "errors for fixed rows, which pooling needs. For curves, pool their at(), rmst() or contrast()."
            )
        tables.append(table)
    if len(kinds := dict.fromkeys(x._title for x in tables)) > 1:
        raise PtmessError(f"The results are of different kinds: {listing(kinds)}. Run one analysis on all imputations.")
    if len(levels := dict.fromkeys(x._layout.conf_level for x in tables)) > 1:
        raise PtmessError(f"The results differ in conf_level: {listing(levels)}. Give all the same.")
    if tables[0].tidy().empty:
        raise PtmessError("The results have no rows, so there is nothing to pool.")
    return tables


def _shared_rows(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """The names of the rows, which must agree, and the means of the numbers."""
    shared, advice = frames[0].copy(), "Run one analysis, with the same terms, levels and times, on all imputations."
    for k, frame in enumerate(frames[1:], 2):
        if frame.shape != shared.shape or not frame.columns.equals(shared.columns):
            raise PtmessError(
                f"Results 1 and {k} differ in their rows or columns: they have {len(shared)} and {len(frame)} rows, "
                f"of {shared.shape[1]} and {frame.shape[1]} columns. {advice}"
            )
    for name in shared:
        values = pd.concat([x[name] for x in frames], axis=1)
        if name in _NUMERIC_KEYS or shared[name].dtype.kind not in "fiu":
            if (differs := values.nunique(axis=1) > 1).any():
                found = listing(values[differs].iloc[0].dropna().unique().tolist())
                raise PtmessError(f"The results differ in {name}: one row has {found}. {advice}")
        elif (values.nunique(axis=1, dropna=False) > 1).any():
            shared[name] = values.mean(axis=1, skipna=False)
    return shared
