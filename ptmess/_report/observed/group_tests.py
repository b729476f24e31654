"""Tables of tests between groups: overall, for trend, or by pairs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._inference.group_tests.gray import gray
from ptmess._inference.group_tests.group_scores import ChiSquared, GroupScores, NoTest
from ptmess._inference.group_tests.logrank import log_rank
from ptmess._inference.groups import Grouped
from ptmess._plots.estimates import dots
from ptmess._report.render import Table

# The names in R's p.adjust that statsmodels has under another.
_R_NAMES = {"hochberg": "simes-hochberg", "BH": "fdr_bh", "fdr": "fdr_bh", "BY": "fdr_by"}
# 50 groups make 1,225 pairs.
_MOST_GROUPS_PAIRED = 50


@dataclass(frozen=True)
class GroupTest:
    title: str
    robust_title: str
    scores: Callable[[Grouped, float], GroupScores]
    most_groups: int


# The work grows with the square of the groups for the log-rank test, and with the cube for Gray's.
LOG_RANK = GroupTest("Log-rank test", "Robust score test", log_rank, 1000)
GRAY = GroupTest("Gray's test", "Gray's test with a robust variance", gray, 100)


def table_of_tests(
    test: GroupTest,
    events: dict[str, Grouped],
    notes: Sequence[str],
    rho: Any = 0,
    trend: Any = False,
    pairwise: Any = False,
    adjust: str = "holm",
) -> Table:
    """A row per event, or per event and pair. A test that cannot be made is NA, with a note that says why."""
    has_trend = trend is not False and trend is not None
    _require_options(rho, has_trend, pairwise, adjust)
    n_groups = max(len(x.labels) for x in events.values())
    if n_groups < 2:
        raise PtmessError(f"{test.title} needs two or more groups, as in Surv(time, status) ~ treatment.")
    if n_groups > (most := _MOST_GROUPS_PAIRED if pairwise else test.most_groups):
        raise PtmessError(f"There are {n_groups:,} groups; the limit for this test is {most:,}.")

    rows, remarks = [], []
    for event, grouped in events.items():
        doses = _read_doses(trend, grouped) if has_trend else None
        if doses is not None:
            scored = (f"{label}: {dose:g}" for label, dose in zip(grouped.labels, doses, strict=True))
            remarks.append(f"The trend is along {'; '.join(scored)}.")
        for names, part in _pairs(grouped) if pairwise else [({}, grouped)]:
            try:
                scores = test.scores(part, float(rho))
                result = (scores if doses is None else scores.trend(doses)).test()
                if not result.df:
                    remarks.append(f"No test for {event} where no event happens while two groups are at risk.")
            except NoTest as reason:
                result = ChiSquared()
                remarks.append(f"No test for {event}: {reason}.")
            rows.append({"event": event, **names, **asdict(result)})
    table = pd.DataFrame(rows)
    if pairwise:
        table["p_adjusted"] = table.groupby("event")["p_value"].transform(_adjusted, _R_NAMES.get(adjust, adjust))
        remarks.append(f"p_adjusted allows for the pairs within each event, by the method {adjust!r}.")

    is_robust = any(x.outcomes.needs_robust_variance for x in events.values())
    is_stratified = any(x.stratum is not None for x in events.values())
    title = (test.robust_title if is_robust else test.title) + " for trend" * has_trend + " by pairs" * bool(pairwise)
    title += ", stratified" * is_stratified + f", rho = {rho:g}" * bool(rho)
    return Table(title, table, [*dict.fromkeys(remarks), *notes], _plot)


def _plot(table: pd.DataFrame, ax: Any) -> Any:
    draw = partial(dots, x="statistic", x_label="Chi-squared statistic", reference=0, ax=ax)
    return draw(table.assign(group=table["group"] + " against " + table["reference"]) if "group" in table else table)


def _require_options(rho: Any, has_trend: bool, pairwise: Any, adjust: str) -> None:
    if isinstance(rho, bool) or not isinstance(rho, Real) or not np.isfinite(float(rho)):
        raise PtmessError(f"rho must be a number, such as 0, or 1 to stress early differences, not {rho!r}.")
    if not isinstance(pairwise, bool | np.bool_):
        raise PtmessError(f"pairwise must be True or False, not {pairwise!r}. The method goes in adjust=.")
    methods = ["holm", "bonferroni", "hommel", "sidak", "holm-sidak", "simes-hochberg", "fdr_bh", "fdr_by"]
    require_choice("adjust", adjust, [*methods, *_R_NAMES, "none"])
    if has_trend and pairwise:
        raise PtmessError("A test is either for trend or pairwise. Ask for one at a time.")
    if adjust != "holm" and not pairwise:
        raise PtmessError("adjust= is for the p-values of pairs, so it needs pairwise=True.")


def _read_doses(trend: Any, grouped: Grouped) -> Array:
    labels = grouped.labels
    advice = f"Give a number for each of {listing(labels, 20)}, as in trend={list(range(1, len(labels) + 1))}."
    if trend is True:
        if grouped.doses is None and len(labels) > 2:
            raise PtmessError(f"These groups have no order of their own. {advice}")
        return np.arange(1.0, len(labels) + 1) if grouped.doses is None else grouped.doses
    if isinstance(trend, dict | pd.Series) and set(trend.keys()) == set(labels):
        trend = [trend[label] for label in labels]
    given = list(trend) if isinstance(trend, list | tuple | range | np.ndarray) else []
    doses = np.array([x if isinstance(x, Real) else np.nan for x in given], float)
    if len(doses) != len(labels) or not np.isfinite(doses).all() or not np.ptp(doses):
        raise PtmessError(f"trend must be True, or numbers that are not all equal, not {trend!r}. {advice}")
    return doses


def _pairs(grouped: Grouped) -> Iterator[tuple[dict[str, str], Grouped]]:
    """Each pair with its own rows alone, as in survminer's pairwise_survdiff."""
    for first, second in combinations(range(len(grouped.labels)), 2):
        yield {"group": grouped.labels[second], "reference": grouped.labels[first]}, grouped.pair(first, second)


def _adjusted(p_values: pd.Series, method: str) -> pd.Series:
    tested = p_values.dropna()
    if method == "none" or tested.empty:
        return p_values
    if method == "holm":
        # statsmodels' runs the garbage collector, which takes far longer than the tests.
        ordered = tested.sort_values()
        return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
    from statsmodels.stats.multitest import multipletests

    return pd.Series(multipletests(tested, method=method)[1], tested.index).reindex(p_values.index)
