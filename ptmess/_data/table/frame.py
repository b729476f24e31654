"""The user's table: its names, its rows, and errors that say where. It is only ever read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table import columns
from ptmess._data.table.placeholders import R_MISSING, restore
from ptmess._data.table.polars_tables import to_pandas
from ptmess._data.table.stray_rows import note_rows, refuse_stray_rows
from ptmess._data.visits.longitudinal import Longitudinal
from ptmess._errors import PtmessError, listing, nearest

# Enough to make pandas' cost per call small, and few enough that the copy is small too.
_COLUMNS_AT_ONCE = 1024


def _is_blank_text(cells: pd.Series) -> Array:
    if isinstance(cells.dtype, pd.StringDtype):
        return (cells.str.strip() == "").to_numpy(bool, na_value=False)
    return np.array([isinstance(cell, str | bytes) and not cell.strip() for cell in cells.to_numpy(object)], bool)


class Frame:
    """A DataFrame whose columns are looked up by their names as text.

    In rows that ptmess has invented, by shuffling or setting a column, an impossible term is missing, not an error.
    A frame that `repeats_subjects` has each subject's row, and its label, once for each of several times.
    """

    def __init__(self, data: Any, *, is_invented: bool = False, repeats_subjects: bool = False) -> None:
        self.is_invented, self.repeats_subjects = is_invented, repeats_subjects
        # The markers of longitudinal data are no columns here, but a message can say what became of them.
        self.markers: list[str] = []
        if isinstance(data, Longitudinal):
            markers, data = data.markers, data._per_subject
            self.markers = [name for name in markers if name not in data.columns]
        if not isinstance(data, pd.DataFrame) and hasattr(data, "to_pandas"):
            data = to_pandas(data)
        if not isinstance(data, pd.DataFrame):
            raise PtmessError(
                f"The data must be a pandas, polars or pyarrow table, not {type(data).__name__}. "
                "For one subject, use data.iloc[[0]] or pandas.DataFrame([values])."
            )
        self.data: pd.DataFrame = data
        self.names = [str(name) for name in data.columns.tolist()]
        self.position = {name: i for i, name in enumerate(self.names)}
        if len(self.position) < len(self.names):
            repeated = dict.fromkeys(name for i, name in enumerate(self.names) if self.position[name] != i)
            raise PtmessError(f"The data have a repeated column name: {listing(repeated)}. Rename or drop one.")

    def __len__(self) -> int:
        return len(self.data)

    def take(self, keep: Array) -> "Frame":
        if keep.all():
            return self
        taken = Frame(self.data[keep])
        taken.markers = self.markers
        return taken

    def only(self, names: Iterable[str]) -> "Frame":
        """A copy of the named columns."""
        names = list(names)
        self.require(names)
        return Frame(self.data.take([self.position[name] for name in names], axis=1).set_axis(names, axis=1))

    def series(self, name: str) -> pd.Series:
        self.require([name])
        series = self.data[self.data.columns[self.position[name]]]
        if series.dtype.kind == "i" and (series.to_numpy(float, na_value=np.nan) == R_MISSING).any():
            return series.astype("Int64").replace(R_MISSING, pd.NA)
        return series

    def column(self, name: str, *, keep_text: bool = False) -> columns.Column:
        return columns.read(self.series(name), name, keep_text=keep_text)

    @cached_property
    def dtype_kinds(self) -> dict[str, str]:
        """NumPy's letter for each column's dtype."""
        return {name: dtype.kind for name, dtype in zip(self.names, self.data.dtypes.tolist(), strict=True)}

    def numeric_names(self) -> set[str]:
        return {name for name, kind in self.dtype_kinds.items() if kind in "fiub"}

    def numbers(self, names: Sequence[str]) -> Array:
        """Columns of numeric dtype, as rows of floats. Far faster than reading each alone."""
        chosen = self.data.take([self.position[name] for name in names], axis=1)
        return restore(chosen.to_numpy(float, na_value=np.nan).T)

    def number_blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, Array]]:
        """`numbers` for one slice of the names after another."""
        for start in range(0, len(names), _COLUMNS_AT_ONCE):
            block = slice(start, start + _COLUMNS_AT_ONCE)
            yield block, self.numbers(names[block])

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.markers:
                raise PtmessError(
                    f"{name!r} is a marker, which changes within a subject or is first recorded at a later visit, and "
                    "so cannot be used here. An outcome, a weight or a baseline covariate needs one value per subject: "
                    "put that in the table of subjects, or in all of a subject's rows."
                )
            if name not in self.position:
                raise PtmessError(
                    f"The data have no column {name!r}.{nearest(name, self.names)} "
                    f"The columns are {listing(self.names, 20)}.{self._likely_cause(name)}"
                )

    def _likely_cause(self, name: str) -> str:
        for separator in ";\t|, ":
            if any(name in other.split(separator) for other in self.names[:3]) and len(self.names) <= 3:
                return f" The file was probably read with the wrong separator: try sep={separator!r}."
        top_cells = self.data.iloc[:10, :200].reset_index(allow_duplicates=True).to_numpy(object)
        if name in self.data.index.names:
            return " It is in the index: use data.reset_index()."
        if len(self.names) == 1 or any(isinstance(cell, str) and cell.strip() == name for cell in top_cells.flat):
            return " The file probably has a title row above the header: read it with skiprows=."
        return ""

    def empty_rows(self) -> Array:
        """Whether each row is blank or a footnote. Any other row that is no subject's, such as totals, is an error."""
        empty = self.blank_rows()
        empty[note_rows(self.data, empty)] = True
        refuse_stray_rows(self.data, ~empty)
        return empty

    def blank_rows(self) -> Array:
        empty = np.ones(len(self), bool)
        for name in self.names:
            cells = self.series(name)[empty]
            blank = cells.isna().to_numpy(bool)
            if cells.dtype.kind not in "fiubMm":
                blank = blank | _is_blank_text(cells)
            empty[empty.nonzero()] = blank
            if not empty.any():
                break
        return empty

    def where(self, offending: Array, values: Array | None = None) -> str:
        """Name the first offending rows by their index, for a message."""
        labels = self.data.index[offending]
        labels, table = (labels.unique(), " of the subjects") if self.repeats_subjects else (labels, "")
        rows = f"row{'s' * (len(labels) > 1)} {listing(labels)}{table}"
        return rows if values is None else f"{rows} ({listing(values[offending])})"
