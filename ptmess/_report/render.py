"""One renderer for every result: text, HTML, Markdown and LaTeX."""

import html
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ptmess._estimates.limits import TOO_FEW
from ptmess._plots.estimates import dots

Block: TypeAlias = str | pd.DataFrame
_Rows = list[list[str]]

_ROWS_ON_SCREEN = 60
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


class Table(Result):
    """A titled table."""

    def __init__(
        self, title: str, frame: pd.DataFrame, notes: Sequence[str] = (), plot: Callable[..., Any] | None = None
    ) -> None:
        self._title, self._frame, self._notes = title, frame, notes
        self._plot = plot or partial(dots, x_label=title)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the table, on `ax` (one per panel) or on a new figure, and return the axes."""
        return self._plot(self._frame, ax=ax)

    def tidy(self) -> pd.DataFrame:
        """The numbers, unrounded, as a DataFrame."""
        return self._frame.copy()

    def _blocks(self) -> Sequence[Block]:
        return [self._title, self._frame, *paragraph(self._notes)]


def estimate_columns(
    estimate: float, std_error: float, critical: float, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> dict[str, float]:
    """An estimate with limits `critical` standard errors to either side, under broom's names."""
    reach = critical * std_error
    low, high = np.clip([estimate - reach, estimate + reach], *bounds).tolist()
    return {"estimate": estimate, "std_error": std_error, "conf_low": low, "conf_high": high}


def missing_limits(table: pd.DataFrame) -> list[str]:
    """The reason, if a measure of accuracy has a standard error but no limits."""
    return [TOO_FEW] if (table["std_error"].notna() & table["conf_low"].isna()).any() else []


def paragraph(lines: Sequence[str]) -> list[str]:
    """The lines as one block, or no block if there are none."""
    return ["\n".join(lines)] if lines else []


def format_numbers(values: Sequence[float] | pd.Series) -> list[str]:
    """A column with shared decimals: four digits of its largest value, and none for whole numbers."""
    numbers = np.asarray(values, float)
    finite = numbers[np.isfinite(numbers)]
    largest = np.abs(finite).max(initial=0)
    if 0 < largest < 1e-4:
        return ["NA" if np.isnan(x) else f"{x:.2g}" for x in numbers]
    most = int(np.clip(3 - np.floor(np.log10(largest or 1)), 1, 4 if largest >= 0.002 else 6))
    decimals = next((d for d in range(most) if np.allclose(finite, finite.round(d), rtol=1e-12, atol=0)), most)
    return ["NA" if np.isnan(x) else f"{x:z.{decimals}f}" for x in numbers]


def _cells(frame: pd.DataFrame, most: int) -> tuple[_Rows, list[bool]]:
    """The header and the rows as text, and which columns are set to the right."""
    hidden = len(frame) - most if most else 0
    frame = frame.head(most) if hidden > 0 else frame
    numeric = [dtype.kind in "fiu" for dtype in frame.dtypes]
    columns = []
    for (name, values), is_number in zip(frame.items(), numeric, strict=True):
        cells = format_numbers(values) if is_number else ["NA" if pd.isna(x) else str(x) for x in values]
        cells = ["NA" if np.isnan(p) else f"{p:.3g}" for p in values] if name == "p_value" else cells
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
