"""The infinitesimal jackknife of an Aalen-Johansen sum.

A row that ends at s has the mass v S(s-) / Y(s), with v its weight, S the Kaplan-Meier curve and Y the weight at risk.
An incidence, its area, a mean count and a Brier score are each a sum of masses times marks. A row moves such a sum
directly, by its own term, and through the S and Y of the others.
"""

from ptmess._arrays import Array, divide, sum_from
from ptmess._process.risk_sets import RiskSets


def sum_influence(sets: RiskSets, terms: Array) -> Array:
    """Per row, the derivative by its log weight of the sum of `terms`, which are masses times marks."""
    if_at_risk, if_event = through_risk_sets(sets, sets.at_exit(terms))
    return terms + sets.weight * (sets.over_follow_up(if_at_risk) - (sets.status > 0) * if_event[sets.exit])


def through_risk_sets(sets: RiskSets, terms: Array, beyond: Array | float = 0.0) -> tuple[Array, Array]:
    """Per time, what a unit of weight adds to the sum by being at risk, and takes from it by having an event.

    `terms` are summed per time. `beyond` is any further part of the sum that is in proportion to S at that time.
    """
    later = sum_from(terms) - terms + beyond
    if_event = divide(later, sets.event_free)
    return if_event * sets.hazard - divide(terms, sets.at_risk), if_event
