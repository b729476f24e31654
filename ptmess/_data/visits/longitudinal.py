"""A table of subjects with their measurements."""

from dataclasses import dataclass

import pandas as pd

from ptmess._data.visits.measurements import Measurements


@dataclass(frozen=True, repr=False)
class Longitudinal:
    """Subjects and their repeated measurements. Made by :func:`longitudinal`.

    Attributes
    ----------
    subjects : DataFrame
        A row per subject, with the outcomes and the baseline covariates.
    """

    subjects: pd.DataFrame
    # In the order of `subjects`. From one table it has every column, also those that hold still and so are in
    # `subjects` too: a model may know one of them as a marker.
    _measurements: Measurements
    # The columns of `subjects` that `.` leaves out, the id first.
    _keys: tuple[str, ...]

    @property
    def markers(self) -> list[str]:
        """The names of what was measured repeatedly."""
        return [name for name in self._measurements.values if name not in self.subjects.columns]
