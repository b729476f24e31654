"""longitudinal(): subjects and their repeated measurements, as one kind of data."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._data.visits.measurements import Measurements


def longitudinal(subjects: Any, visits: Any = None, *, id: str, time: str) -> Longitudinal:
    """Join subjects and their repeated measurements."""
    ids = pd.Index(subjects[id])
    subject = ids.get_indexer(visits[id])
    order = np.lexsort([visits[time], subject])
    visits = visits.iloc[order].reset_index(drop=True)
    values = {name: visits[name].dropna() for name in visits.columns.drop([id, time])}
    return Longitudinal(subjects, Measurements(ids, subject[order], visits[time].to_numpy(float), values), (id,))
