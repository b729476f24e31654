"""Time at risk in which the history lies strictly in the past."""

from dataclasses import replace

import numpy as np

from ptmess._hazards.exposure import Exposure


def on_later_days(exposure: Exposure) -> Exposure:
    """Without the rest of the day of each earlier event.

    Two events on one day are a transition of their own. An instant puts them in an order, which the data do not show.
    """
    day_ends = np.where(exposure.state > 0, exposure.clock.read(exposure.since), 0)
    return replace(exposure, start=np.maximum(exposure.start, day_ends)).lasting()
