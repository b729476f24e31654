"""Net benefit (Vickers and Elkin, 2006): true positives less false ones, weighted by the odds of the threshold."""

import numpy as np

from ptmess._arrays import Array, divide, sum_from
from ptmess._validation.accuracy import Horizon
from ptmess._validation.scored import ROUNDING


def net_benefit(horizon: Horizon, predicted: Array, thresholds: Array) -> Array:
    """Per threshold, of treating those whose prediction is at least that."""
    if not horizon.is_followed or np.isnan(predicted).any():
        return np.full(len(thresholds), np.nan)
    order, share = np.argsort(predicted), divide(horizon.mass, horizon.mass.sum())
    first_treated = np.searchsorted(predicted[order], thresholds * (1 - ROUNDING))
    true_positive, false_positive = (
        np.append(sum_from((share * rows)[order]), 0)[first_treated] for rows in (horizon.happened, ~horizon.happened)
    )
    return true_positive - false_positive * thresholds / (1 - thresholds)
