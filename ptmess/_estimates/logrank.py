"""The log-rank test of equal cause-specific hazards."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array, divide
from ptmess._history.outcomes import Outcomes


@dataclass(frozen=True)
class LogRank:
    statistic: float
    df: int
    p_value: float


def log_rank(outcomes: Outcomes, group: Array) -> LogRank:
    """R's survdiff; under weights or clusters, coxph's robust score test with Breslow ties."""
    from scipy.special import chdtrc

    sets = outcomes.risk_sets
    happened = sets.weight * (sets.status == 1)
    hazard = sets.cause_hazard(1)
    members = [group == code for code in np.unique(group[outcomes.known])]
    shares = np.array([divide(sets.over_risk_set(sets.weight * member), sets.at_risk) for member in members])
    events = sets.at_exit(happened)
    score = np.array([happened[member].sum() for member in members]) - shares @ events
    if outcomes.needs_robust_variance:
        martingale = happened - sets.weight * sets.over_follow_up(hazard)
        residuals = np.array(
            [
                outcomes.per_unit(
                    member * martingale
                    - happened * share[sets.exit]
                    + sets.weight * sets.over_follow_up(share * hazard)
                )
                for member, share in zip(members, shares, strict=True)
            ]
        )
        variance = residuals @ residuals.T
    else:
        spread = divide(events * (sets.at_risk - events), sets.at_risk - 1)
        variance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    sizes, directions = np.linalg.eigh(variance)
    informative = sizes > 1e-10 * max(sizes.max(initial=0), 1)
    statistic, df = float(np.sum((score @ directions)[informative] ** 2 / sizes[informative])), int(informative.sum())
    return LogRank(statistic, df, float(chdtrc(df, statistic)) if df else np.nan)
