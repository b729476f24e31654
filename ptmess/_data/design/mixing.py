"""Invented rows that take some columns of the data from a subject, and the others from a background row."""

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design
from ptmess._data.table.frame import Frame


class Mixer:
    """All terms made from a column move together, so that age and I(age^2) always agree."""

    def __init__(self, design: Design, subjects: Frame, background: Frame) -> None:
        self._design, self._n_subjects = design, len(subjects)
        every = range(len(design.variables))
        self._subjects, self._background = (design.variable_values(x, every) for x in (subjects, background))
        # What describes the origin is always the subject's, and has the place after the user's columns.
        self._position = dict.fromkeys(design.columns, len(design.sources))
        self._position |= {name: i for i, names in enumerate(design.sources.values()) for name in names}
        sources = [list(dict.fromkeys(variable.columns())) for variable in design.variables]
        self._owner = np.array([self._position[names[0]] if names else 0 for names in sources])
        # A variable of several columns, such as I(weight / height^2), must be computed anew.
        self._joint = [i for i in every if len(sources[i]) > 1]
        shared = dict.fromkeys(name for i in self._joint for name in sources[i])
        self._stacked = {x: pd.concat([subjects.series(x), background.series(x)]).array for x in shared}

    def covariates(self, subject: int, is_own: Array, rows: Array) -> Covariates:
        """`is_own` (columns, rows) marks the subject's values, and `rows` are the background's."""
        is_own = np.vstack([is_own, np.ones(len(rows), bool)])
        values = np.where(is_own[self._owner], self._subjects[:, [subject]], self._background.take(rows, axis=1))
        if self._joint:
            mixed = {
                name: cells[np.where(is_own[self._position[name]], subject, self._n_subjects + rows)]
                for name, cells in self._stacked.items()
            }
            frame = Frame(pd.DataFrame(mixed), is_invented=True)
            values[self._joint] = self._design.variable_values(frame, self._joint)
        return self._design.combine(values)
