"""The log-rank test of equal cause-specific hazards, with strata and Harrington and Fleming's weights."""

import numpy as np

from ptmess._arrays import divide
from ptmess._inference.group_tests.group_scores import GroupScores
from ptmess._inference.groups import Grouped, product_before


def log_rank(grouped: Grouped, rho: float = 0) -> GroupScores:
    """R's survdiff; under weights or clusters, coxph's robust score test with Breslow ties.

    An event at t counts S(t-)^rho, where S is its stratum's Kaplan-Meier curve over all groups.
    """
    outcomes = grouped.outcomes
    sets, stratum_at = outcomes.risk_sets.by_stratum(grouped.stratum)
    hazard = sets.cause_hazard(1)
    emphasis = product_before(np.maximum(1 - hazard, 0), stratum_at) ** rho if rho else np.ones(len(hazard))
    members = [grouped.group == code for code in range(len(grouped.labels))]
    shares = np.array([divide(sets.over_risk_set(sets.weight * member), sets.at_risk) for member in members])
    events = sets.at_exit(sets.weight * (sets.status == 1))
    observed = sets.weight * (sets.status == 1) * emphasis[sets.exit]
    score = np.array([observed[member].sum() for member in members]) - shares @ (emphasis * events)
    if not outcomes.needs_robust_variance:
        spread = emphasis**2 * divide(events * (sets.at_risk - events), sets.at_risk - 1)
        return GroupScores(score, np.diag(shares @ spread) - (shares * spread) @ shares.T)

    martingale = observed - sets.weight * sets.over_follow_up(emphasis * hazard)
    residuals = []
    for member, share in zip(members, shares, strict=True):
        centre = observed * share[sets.exit] - sets.weight * sets.over_follow_up(share * emphasis * hazard)
        residuals.append(outcomes.per_unit(member * martingale - centre))
    by_unit = np.array(residuals)
    return GroupScores(score, by_unit @ by_unit.T)
