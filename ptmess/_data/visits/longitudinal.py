"""A table of subjects with their measurements."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.visits.measurements import Measurements
from ptmess._errors import listing

# Enough to fill a screen.
_MOST_SHOWN = 30


@dataclass(frozen=True, repr=False)
class Longitudinal:
    """Subjects and their repeated measurements. Made by :func:`longitudinal`.

    Attributes
    ----------
    subjects : DataFrame
        A row per subject, with the outcomes and the baseline covariates.
    markers : list of str
    """

    subjects: pd.DataFrame
    # In the order of `subjects`. From one table it has every column, also those that hold still and so are in
    # `subjects` too: a model may know one of them as a marker.
    _measurements: Measurements
    # The columns of `subjects` that `.` leaves out, the id first.
    _keys: tuple[str, ...]
    # The measurements that were text, which is questioned where a declared factor is not.
    _texts: frozenset[str] = frozenset()
    # From one table, the markers with one value per subject, indexed by id. They may serve as outcomes, for example.
    _given_late: pd.DataFrame | None = None
    # With a table of events: each subject's end of follow-up, and the number of rows that repeated another.
    _ends: Array | None = None
    _n_repeats: int = 0

    @property
    def _per_subject(self) -> pd.DataFrame:
        """Every column with one value per subject, whenever it became known."""
        return self.subjects if self._given_late is None else self.subjects.join(self._given_late)

    @property
    def markers(self) -> list[str]:
        """The names of what was measured repeatedly."""
        baseline = set(map(str, self.subjects.columns))
        return [name for name in self._measurements.values if name not in baseline]

    def __repr__(self) -> str:
        time, markers = self._measurements.time, self.markers
        span = f" at times from {time.min():g} to {time.max():g}" if len(time) else ""
        names = [str(name) for name in self.subjects.columns]
        lines = [
            f"Longitudinal data: {len(self.subjects):,} subjects, {len(time):,} visits{span}",
            f"Per subject: {', '.join(names[:_MOST_SHOWN])}{', ...' * (len(names) > _MOST_SHOWN)}",
            "",
        ]
        table = pd.DataFrame([self._describe(name) for name in markers[:_MOST_SHOWN]])
        lines.append(
            table.to_string(index=False, col_space={"kind": 7, "values": 7, "subjects": 9})
            if markers
            else "No markers."
        )
        if len(markers) > _MOST_SHOWN:
            lines.append(f"Further markers: {len(markers) - _MOST_SHOWN:,}.")
        if self._given_late is not None:
            late = listing(self._given_late.columns, _MOST_SHOWN)
            lines.append(f"\nWith one value per subject, and markers only if used as covariates: {late}.")
        return "\n".join(lines)

    def _describe(self, marker: str) -> dict[str, str]:
        values = self._measurements.values[marker]
        n_subjects = np.count_nonzero(np.diff(self._measurements.subject[values.index], prepend=-1))
        kind = "factor" if isinstance(values.dtype, pd.CategoricalDtype) else "number"
        kind = "event" if marker in self._measurements.counted else kind
        return {"marker": marker, "kind": kind, "values": f"{len(values):,}", "subjects": f"{n_subjects:,}"}
