"""Rows that a spreadsheet or an export adds, and that are no subject's: units, the header again, totals and notes."""

import re
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.table import columns
from ptmess._data.table.dates import ISO_DATE, OTHER_DATE
from ptmess._errors import PtmessError, listing

# Such a row runs across the table, so the first columns show it, and a wide table costs no more than a narrow one.
_COLUMNS_READ = 30
# This many rows at either end hold the units, or the totals and notes, and show what a column is like.
_EDGE_ROWS = 10
# With fewer terms, a small whole number is too often the sum of the others by chance.
_FEWEST_TERMS = 4
# A sheet's sum is saved as it is shown, with three digits or more.
_ROUNDING = 1e-3
_SUMMARY = re.compile(r"((?P<total>(grand |sub-? ?)?totals?( ?\(.*\))?)|sum|all|overall|mean|average|avg|median):?")
_NO_UNITS = {"", "na", "n/a", "nan", "<na>", "nat", "none", "null"}


def _text(cell: object) -> str:
    return cell.strip() if isinstance(cell, str) else ""


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else pd.isna(cell) is not True


def _number(cell: object) -> float:
    if isinstance(cell, str):
        return columns.parse_number(cell)
    return float(cell) if isinstance(cell, int | float | Decimal | np.integer | np.floating) else np.nan


def _is_measured(cell: object) -> bool:
    """Whether the cell is a number, a date or a duration."""
    if isinstance(cell, date | timedelta):
        return _is_filled(cell)
    return not np.isnan(_number(cell)) or any(x.match(_text(cell)) for x in (ISO_DATE, OTHER_DATE))


def _cells(rows: pd.DataFrame) -> Array:
    return rows.iloc[:, :_COLUMNS_READ].to_numpy(object)


def note_rows(data: pd.DataFrame, empty: Array) -> Array:
    """The positions of the footnotes: last rows with several words in their first cell, and nothing else."""
    notes = []
    for row in np.flatnonzero(~empty)[: -_EDGE_ROWS - 1 : -1] if data.shape[1] > 1 else ():
        if " " not in _text(data.iat[row, 0]) or any(map(_is_filled, data.iloc[row, 1:])):
            break
        notes.append(row)
    return np.array(notes, np.intp)


def refuse_stray_rows(data: pd.DataFrame, in_use: Array) -> None:
    """Refuse a repeated header, a row of units and a row of totals among the rows `in_use`."""
    _refuse_shifted_columns(data)
    table = data.iloc[:, :_COLUMNS_READ]
    table = table if in_use.all() else table[in_use]
    if len(table) > 1 and table.shape[1] > 1:
        _refuse_repeated_header(table)
        _refuse_units(table)
        _refuse_totals(table)


def _refuse_shifted_columns(data: pd.DataFrame) -> None:
    """If the rows end in a separator and the header does not, pandas takes the first column for the index."""
    has_measured_index = data.index.dtype.kind == "f" and data.index.name is None
    if has_measured_index and data.size and data.iloc[:, -1].isna().all():
        raise PtmessError(
            f"The columns look shifted by one: the index holds {listing(data.index, 3)}, and the last column is empty. "
            "If the file's rows end in a separator, read it with index_col=False. Otherwise reset the index."
        )


def _refuse_repeated_header(table: pd.DataFrame) -> None:
    names = [str(name).strip() for name in table.columns]
    texts = [j for j, dtype in enumerate(table.dtypes) if dtype.kind in "OUS"]
    if 2 * len(texts) <= len(names):
        return
    # The second column stands in where a byte-order mark or a saved index has changed the first.
    suspects = np.any([table.iloc[:, j].isin([str(table.columns[j])]) for j in texts[:2]], axis=0)
    for row, cells in zip(table.index[suspects], _cells(table[suspects]), strict=True):
        if 2 * sum(_text(cell) == name for cell, name in zip(cells, names, strict=True)) > len(names):
            raise PtmessError(
                f"Row {listing([row])} repeats the header ({listing(cells, 3)}), as happens when files are joined. "
                "Drop each such row, or read the files one by one and join them with pandas.concat."
            )


def _refuse_units(table: pd.DataFrame) -> None:
    cells = _cells(table.iloc[: 2 * _EDGE_ROWS])
    is_number = np.vectorize(_is_measured, otypes=[bool])(cells)
    n_numbers = is_number.sum(axis=1)
    # Among many units there may be one number, such as the 1 of a ratio.
    is_subject = n_numbers > (1 if n_numbers.max() > 3 else 0)
    n_above = int(is_subject.argmax())
    if not 0 < n_above <= _EDGE_ROWS:
        return
    is_filled = np.vectorize(_is_filled, otypes=[bool])(cells)
    numeric = is_number[n_above:].any(axis=0) & (is_number == is_filled)[n_above:].all(axis=0)
    units = {
        str(name): text
        for name, text in zip(table.columns[numeric], map(_text, cells[0, numeric]), strict=True)
        if text.casefold() not in _NO_UNITS and not _is_measured(text)
    }
    # A subject may have one odd cell among others, or one number and "unknown" for the rest.
    n_distinct = len(set(units.values())) if n_numbers[0] else len(units)
    if n_distinct > 1 or len(units) == is_filled[0].sum() == 1:
        raise PtmessError(
            f"The first row under the header looks like a row of units or descriptions: it holds "
            f"{listing(units.values())} in {listing(units)}, above numbers. Read the file with "
            f"skiprows={list(range(1, n_above + 1))}, or drop it with data.iloc[{n_above}:]."
        )


def _refuse_totals(table: pd.DataFrame) -> None:
    last = len(table) - 1
    rows = sorted({0, *range(max(last - _EDGE_ROWS, 0), last + 1)})
    for row, cells in zip(rows, _cells(table.iloc[rows]), strict=True):
        words = [columns.fold(_text(cell)) for cell in cells]
        # "Total" is also a kind of surgery, and "Average" a grade, but then other rows have it too.
        labels = {
            j: label
            for j, label in enumerate(map(_SUMMARY.fullmatch, words))
            if label and (words[j].startswith("sub") or table.iloc[:, j].isin([cells[j]]).sum() == 1)
        }
        if not labels and row != last:
            continue
        others = table.iloc[:row] if row else table.iloc[1:]
        may_be_centre = any(not label["total"] for label in labels.values())
        n_numbers, n_sums, n_centres = _count_summaries(cells, others, with_centres=may_be_centre)
        if labels:
            is_headed = 0 in labels and bool(labels[0]["total"])
            is_summary = is_headed or n_sums > 0 or 2 * n_centres > n_numbers
        else:
            is_summary = 2 * n_sums > n_numbers or n_sums > 2
        if is_summary:
            raise PtmessError(
                f"Row {listing([table.index[row]])} looks like a row of totals or averages, not a subject: it holds "
                f"{listing(filter(_is_filled, cells))}. Drop it, or delete it from the file."
            )


def _count_summaries(cells: Array, others: pd.DataFrame, *, with_centres: bool) -> tuple[int, int, int]:
    """How many cells are numbers, how many the sum of their column in `others`, and how many its mean or median."""
    n_numbers = n_sums = n_centres = 0
    for j, number in enumerate(map(_number, cells)):
        if not np.isfinite(number):
            continue
        n_numbers += 1
        series = others.iloc[:, j]
        nearby = np.array([_number(cell) for cell in series.iloc[-_EDGE_ROWS:].tolist()])
        is_passed = (number <= nearby[np.isfinite(nearby)]).any()
        if not with_centres and (is_passed or number < np.nansum(nearby) * (1 - _ROUNDING)):
            continue  # too small for a sum, so a long column need not be read
        values = columns.interpret(columns.read(series, str(series.name)), str(series.name))
        terms = values.values[np.isfinite(values.values)]
        if values.has_levels or np.count_nonzero(terms) < _FEWEST_TERMS:
            continue
        n_sums += bool(number > terms.max() and np.isclose(number, terms.sum(), rtol=_ROUNDING, atol=0))
        if with_centres:
            # A mean is shown with fewer digits than a sum, often two decimals.
            n_centres += bool(
                np.isclose(number, [terms.mean(), np.median(terms)], rtol=10 * _ROUNDING, atol=0.005).any()
            )
    return n_numbers, n_sums, n_centres
