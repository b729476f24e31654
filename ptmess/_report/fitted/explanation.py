"""Shapley values, as tables and plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._plots.explanations import TERMS_SHOWN, cell_text, swarms, waterfalls
from ptmess._report.fitted.predictions import QUANTITIES
from ptmess._report.render import Block, Result, paragraph


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Result):
    """How much each column moves each subject's prediction from the mean. Made by :meth:`Fit.explain`.

    Attributes
    ----------
    prediction, mean : DataFrame
        Shaped as :meth:`Fit.predict` gives them. A subject's Shapley values add up to their difference. The mean is
        the same for all subjects, unless they differ in landmark or history.
    """

    prediction: pd.DataFrame
    mean: pd.DataFrame
    _values: Array  # (subjects, outputs, columns)
    _data: pd.DataFrame
    _kind: str
    _background: str
    _has_landmark: bool

    def tidy(self) -> pd.DataFrame:
        """subject, event or state, time (for probabilities), term, value (in the data) and estimate (Shapley's)."""
        subject, output, column = np.indices(self._values.shape).reshape(3, -1)
        index = self._data.index
        table = self._outputs().iloc[output].reset_index(drop=True)
        table.insert(0, "subject", index.to_flat_index()[subject] if index.is_unique else subject)
        value = self._data.astype(object).to_numpy()[subject, column]
        return table.assign(term=self._data.columns[column], value=value, estimate=self._values.ravel())

    def plot(self, *, ax: Any = None) -> Any:
        """For one subject, a waterfall from the mean to the prediction; for several, a dot per subject and column.

        There is a panel per event and time, with the columns that matter most. Returns the axes.
        """
        outputs = self._outputs()
        titles = [x[0] if len(x) == 1 else f"{x[0]} at {outputs.columns[1]} {x[1]:g}" for x in outputs.to_numpy()]
        quantity = QUANTITIES[self._kind]
        if len(self._data) > 1:
            return swarms(titles, self._values, self._data, f"Contribution to the {quantity}", ax)
        mean = self.mean.to_numpy()[0]
        return waterfalls(titles, self._values[0], mean, self._data, quantity[0].upper() + quantity[1:], ax)

    def _outputs(self) -> pd.DataFrame:
        labels = self.prediction.columns
        return (labels if labels.nlevels > 1 else labels.set_names("event")).to_frame(index=False)

    def _blocks(self) -> Sequence[Block]:
        n_subjects, n_outputs, n_columns = self._values.shape
        known = pd.DataFrame(self._values.reshape(n_subjects, -1))
        figures = (known if n_subjects == 1 else known.abs()).mean().to_numpy().reshape(n_outputs, n_columns)
        shown = np.argsort(-np.abs(figures), axis=1, kind="stable")[:, :TERMS_SHOWN]
        output, column = np.arange(n_outputs).repeat(shown.shape[1]), shown.ravel()
        table = self._outputs().iloc[output].assign(term=self._data.columns[column])
        title = f"Shapley values for the {QUANTITIES[self._kind]}"
        notes = paragraph(self._notes())
        if n_subjects > 1:
            return [f"{title}, of {n_subjects:,} subjects", table.assign(mean_absolute=figures[output, column]), *notes]
        table = table.assign(value=[cell_text(self._data.iloc[0, j]) for j in column], estimate=figures[output, column])
        totals = self._outputs().assign(mean=self.mean.to_numpy()[0], prediction=self.prediction.to_numpy()[0])
        # A centred score's mean is 0 but for rounding error.
        return [title, totals.round({"mean": 12}), table, *notes]

    def _notes(self) -> list[str]:
        history = ", given the subject's own history" * self._has_landmark
        notes = [f"A subject's values add up to the prediction less the mean over {self._background}{history}."]
        if (n_columns := self._data.shape[1]) > TERMS_SHOWN:
            notes.append(f"The largest {TERMS_SHOWN} of {n_columns:,} terms are shown; tidy() has all.")
        if n_missing := int(self.prediction.isna().any(axis=1).sum()):
            notes.append(f"Subjects with a missing prediction, and so without values for it: {n_missing:,}.")
        return [*notes, "They describe the model, and are not causal effects."]
