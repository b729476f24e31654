"""One renderer for every result: text, HTML, Markdown and LaTeX."""

import html
import math
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ptmess._errors import PtmessError, require_count
from ptmess._inference.estimate import FEWEST_UNITS
from ptmess._plots.estimates import dots
from ptmess._report.journal import Layout, captioned, journal_table

Block: TypeAlias = str | pd.DataFrame
_Rows = list[list[str]]

_ROWS_ON_SCREEN = 60
# A number this small beside the largest of its column is rounding error.
_NOISE = 1e-14
# No count or time is this large. Such a number, as a limit can be, has an exponent and no say in its column's decimals.
_HUGE = 1e10
# A column with this many decimals has no value of 10 or more, so all are on one scale.
_ENOUGH_DECIMALS = 3
_LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "`": r"\textasciigrave{}"}
)


class Result(ABC):
    """A result with a tidy frame, that prints as text, HTML, Markdown and LaTeX."""

    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """The numbers, unrounded, as a DataFrame."""

    @abstractmethod
    def plot(self, *, ax: Any = None) -> Any:
        """Draw the result, on `ax` (one per panel) or on a new figure, and return the axes."""

    @abstractmethod
    def _blocks(self) -> Sequence[Block]:
        """The paragraphs and tables to show."""

    def journal(self, *, digits: int | None = None) -> "Journal":
        """The result as a journal prints it, much as gtsummary does in R.

        An estimate and its limits share a cell, as in "0.68 (0.55 to 0.84)", and up to six groups stand side by side.
        P values have two decimals, three below 0.1, and end at "<0.001" and ">0.99".

        Parameters
        ----------
        digits : int, optional
            The decimals of the estimates. The default is two, fewer from 10, and more where the limits are close.

        Returns
        -------
        Journal
            It prints, and has ``to_html()``, ``to_markdown()`` and ``to_latex()``. ``tidy()`` has the cells as text.

        Examples
        --------
        >>> import pandas as pd, ptmess
        >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
        >>> ptmess.survfit("Surv(time, status) ~ 1", data).at(5).journal().tidy().iloc[0, -1]
        '0.75 (0.43 to 1.00)'
        """
        if digits is not None:
            digits = require_count("digits", digits, 0)
        return Journal(self._journal(digits), self.plot)

    def _journal(self, digits: int | None) -> Sequence[Block]:
        """What :meth:`journal` shows: paragraphs, and one table from `journal_table`."""
        return [journal_table(self.tidy(), Layout(), digits)]

    def _estimates_table(self) -> "Table | None":
        """What :func:`pool` combines."""
        return None

    def _render(self, paragraph: Callable[[str], str], table: Callable[[_Rows, list[bool]], str], most: int = 0) -> str:
        shown = (paragraph(x) if isinstance(x, str) else table(*_cells(x, most)) for x in self._blocks())
        return "\n\n".join(shown)

    def __repr__(self) -> str:
        return self._render(_text_paragraph, _text_table, _ROWS_ON_SCREEN)

    def _repr_html_(self) -> str:
        return self._render(_html_paragraph, _html_table, _ROWS_ON_SCREEN)

    def to_html(self) -> str:
        """The result as an HTML fragment."""
        return self._render(_html_paragraph, _html_table)

    def to_markdown(self) -> str:
        """The result as Markdown, with pipe tables."""
        return self._render(lambda text: "  \n".join(map(_markdown, text.split("\n"))), _markdown_table)

    def to_latex(self) -> str:
        """The result as LaTeX that needs no packages."""
        return self._render(lambda text: "\\noindent " + text.translate(_LATEX).replace("\n", "\\\\\n"), _latex_table)


class Journal(Result):
    """A table set for publication. Made by ``journal()`` on any result."""

    def __init__(self, blocks: Sequence[Block], plot: Callable[..., Any]) -> None:
        self._shown, self._plot = blocks, plot

    def tidy(self) -> pd.DataFrame:
        """The cells as text, under their headings."""
        return next(x for x in self._shown if not isinstance(x, str)).copy()

    def plot(self, *, ax: Any = None, **options: Any) -> Any:
        """The plot of the result that this table came from."""
        return self._plot(ax=ax, **options)

    def _blocks(self) -> Sequence[Block]:
        return self._shown

    def _journal(self, digits: int | None) -> Sequence[Block]:
        if digits is not None:
            raise PtmessError("This table is rounded already. Give digits= to the first call of journal().")
        return self._shown


class Table(Result):
    """A titled table."""

    _complete_df: Any = np.inf

    def __init__(
        self,
        title: str,
        frame: pd.DataFrame,
        notes: Sequence[str] = (),
        plot: Callable[..., Any] | None = None,
        *,
        layout: Layout | None = None,
        scale: str | None = None,
    ) -> None:
        # That on which estimates are pooled: a key of `pooling.SCALES`, or the column that says what each row is.
        self._scale = scale
        self._layout = layout or Layout()
        self._title, self._frame, self._notes = title, frame, notes
        self._plot = plot or partial(dots, x_label=title)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the table, on `ax` (one per panel) or on a new figure, and return the axes."""
        return self._plot(self._frame, ax=ax)

    def tidy(self) -> pd.DataFrame:
        """The numbers, unrounded, as a DataFrame."""
        return self._frame.copy()

    def _estimates_table(self) -> "Table":
        return self

    def _pooled(self, tables: Sequence[Any], frame: pd.DataFrame, notes: Sequence[str]) -> "Table":
        """Like this one of the `tables`, with their pooled numbers."""
        return Table(self._title, frame, notes, self._plot, layout=self._layout)

    def _blocks(self) -> Sequence[Block]:
        return [self._title, self._frame, *paragraph(self._notes)]

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return [*captioned(self._title, journal_table(self._frame, self._layout, digits)), *paragraph(self._notes)]


def missing_limits(table: pd.DataFrame) -> list[str]:
    """The reason, if a measure of accuracy has a standard error but no limits."""
    reason = (
        f"Limits are NA where they would rest on fewer than {FEWEST_UNITS} subjects or clusters, and be too narrow: "
        "those with the event or, at a given time, those known to be without it."
    )
    return [reason] if (table["std_error"].notna() & table["conf_low"].isna()).any() else []


def paragraph(lines: Sequence[str]) -> list[str]:
    """The lines as one block, or no block if there are none."""
    return ["\n".join(lines)] if lines else []


def format_numbers(values: Sequence[float] | pd.Series) -> list[str]:
    """A column with shared decimals: four digits of its largest value, and none for whole numbers.

    A value keeps three digits of its own where it would show as 0, or where large neighbours would leave it fewer.
    """
    numbers = np.asarray(values, float)
    finite = numbers[np.abs(numbers) < _HUGE]
    largest = np.abs(finite).max(initial=0)
    if 0 < largest < 1e-4:
        return ["NA" if np.isnan(x) else f"{x:.3g}" for x in numbers]
    most = int(np.clip(3 - np.floor(np.log10(largest or 1)), 1, 4 if largest >= 0.002 else 6))
    decimals = next((d for d in range(most) if np.allclose(finite, finite.round(d), rtol=1e-12, atol=0)), most)
    return [_format_cell(x, decimals, _NOISE * largest) for x in numbers.tolist()]


def _format_cell(x: float, decimals: int, noise: float) -> str:
    if np.isnan(x):
        return "NA"
    least = 0.5 * 10.0**-decimals if decimals >= _ENOUGH_DECIMALS else 10.0 ** (2 - decimals)
    is_short = noise < abs(x) < least and not math.isclose(x, round(x, decimals))
    if is_short or abs(x) >= _HUGE:
        # Trailing zeros stay unless the value is exact, so that 0.9998 does not pass for 1.
        return f"{x:.3g}" if math.isclose(x, float(f"{x:.3g}")) else f"{x:#.3g}"
    return f"{x:z.{decimals}f}"


def _without_missing_columns(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        return frame
    shown = frame.loc[:, frame.notna().any().to_numpy()]
    if "median" in frame and "median" not in shown:
        # Left without their median, the limits would seem to belong to a neighbour.
        return shown.rename(columns={"conf_low": "median_conf_low", "conf_high": "median_conf_high"})
    return shown


def _interval_cells(frame: pd.DataFrame) -> dict[str, list[str]]:
    """An estimate and its limits share their decimals."""
    estimate = [name for name in ("hazard_ratio", "estimate", "concordance") if name in frame][:1]
    together = frame.filter([*estimate, "conf_low", "conf_high"]).select_dtypes("number")
    cells = format_numbers(together.to_numpy(float).ravel().tolist())
    return {name: cells[k :: together.shape[1]] for k, name in enumerate(together.columns)}


def _cells(frame: pd.DataFrame, most: int) -> tuple[_Rows, list[bool]]:
    """The header and the rows as text, and which columns are set to the right."""
    frame = _without_missing_columns(frame)
    hidden = len(frame) - most if most else 0
    frame = frame.head(most) if hidden > 0 else frame
    numeric = [dtype.kind in "fiu" for dtype in frame.dtypes]
    columns, intervals = [], _interval_cells(frame)
    for (name, values), is_number in zip(frame.items(), numeric, strict=True):
        cells = format_numbers(values) if is_number else ["NA" if pd.isna(x) else str(x) for x in values]
        cells = intervals.get(str(name), cells)
        if is_number and str(name).startswith("p_"):
            cells = ["NA" if np.isnan(p) else f"{p:#.3g}" if p else "0" for p in values]
        columns.append([re.sub(r"[\r\n\t]", " ", cell) for cell in [str(name), *cells]])
    rows = [list(row) for row in zip(*columns, strict=True)]
    if hidden > 0:
        rows.append([f"({hidden:,} more)"] + [""] * (len(columns) - 1))
    return rows, numeric


def _text_paragraph(text: str) -> str:
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in text.split("\n"))


def _text_table(rows: _Rows, right: list[bool]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ((x.rjust(w) if r else x.ljust(w) for x, w, r in zip(row, widths, right, strict=True)) for row in rows)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _html(text: str) -> str:
    # Notebooks typeset whatever stands between two dollar signs in one element.
    return html.escape(text).replace("$", "<span>$</span>")


def _html_paragraph(text: str) -> str:
    return "<p>" + _html(text).replace("\n", "<br>") + "</p>"


def _html_table(rows: _Rows, right: list[bool]) -> str:
    def line(row: list[str], tag: str) -> str:
        sides = ("right" if r else "left" for r in right)
        cells = (
            f'<{tag} style="text-align: {side}; padding: 0.2em 0.6em">{_html(x)}</{tag}>'
            for x, side in zip(row, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "\n".join(line(row, "td") for row in rows[1:])
    return f'<table class="dataframe">\n<thead>{line(rows[0], "th")}</thead>\n<tbody>\n{body}\n</tbody>\n</table>'


def _markdown(text: str) -> str:
    # An underscore inside a word is plain text already.
    escaped = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return html.escape(escaped, quote=False)


def _markdown_table(rows: _Rows, right: list[bool]) -> str:
    lines = [[_markdown(cell) for cell in row] for row in rows]
    lines.insert(1, ["---:" if r else ":---" for r in right])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _latex_table(rows: _Rows, right: list[bool]) -> str:
    header, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    sides = "".join("r" if r else "l" for r in right)
    return "\n".join(
        [rf"\noindent\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    )
