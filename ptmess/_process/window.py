"""How long a subject counts as free of an event after the last check for it, when a rival is followed for longer.

Either death cut short the visits, or the subject was lost to the clinic and a registry reported the death. In the
first case deaths are in excess soon after the last check. Everyone's follow-up is extended through that window.
"""

import numpy as np

from ptmess._arrays import Array
from ptmess._process.outcomes import Outcomes
from ptmess._process.time_scales import is_later

_N_CANDIDATES = 128
# The window grows while deaths come at over twice the usual rate, that is, while most are in excess.
_EXCESS = 2
# Survivors show whether subjects get lost, if they are this share of those without the event.
_ENOUGH_SURVIVORS = 0.1
# So few lost survivors are slips in the records.
_SLIPS = 0.01


def find_window(own: Outcomes, rival: Outcomes) -> float:
    """The window for the event `own`. It is infinite if only those who have the `rival` event stop early."""
    rows = np.flatnonzero(own.known & (own.status == 0) & rival.known)
    checked, ended, died, weight = own.time[rows], rival.time[rows], rival.status[rows] > 0, own.mass[rows]
    has_gap = is_later(ended, checked)
    if not has_gap.any():
        return np.inf
    gap = ended - checked
    window = _window_of_excess(rival, checked[has_gap], gap[has_gap], died[has_gap], weight[has_gap])
    is_lost = ~died & has_gap & (gap > window)
    survivors = weight[~died].sum()
    if survivors >= _ENOUGH_SURVIVORS * weight.sum() and weight[is_lost].sum() <= _SLIPS * survivors:
        return np.inf
    return window


def _window_of_excess(rival: Outcomes, checked: Array, gap: Array, died: Array, weight: Array) -> float:
    if not died.any():
        return 0.0
    sets = rival.risk_sets
    cumulative = np.cumsum(sets.hazard)
    # Sorted times make the searches below several times faster.
    order = np.argsort(checked)
    checked, gap, died, weight = checked[order], gap[order], died[order], weight[order]
    at_check, at_end = (cumulative[sets.position(x)] for x in (checked, checked + gap))

    def excess(window: float) -> float:
        expected = np.minimum(cumulative[sets.position(checked + window)], at_end) - at_check
        return float(np.sum(weight * (died * (gap <= window) - _EXCESS * expected)))

    candidates = np.unique([0, *np.quantile(gap[died], np.linspace(0, 1, _N_CANDIDATES), method="lower")])
    return float(max(candidates, key=excess))
