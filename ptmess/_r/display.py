"""A result as R shows it: with the data's labels, advice in R's syntax, and R's options for plots."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

import ptmess
from ptmess._formula.syntax import quote_name
from ptmess._plots import canvas
from ptmess._r.syntax import in_r_syntax
from ptmess._report.render import Block, Result, _cells

# The columns of a table that name variables, and those that hold a level of the variable beside them.
_NAMING = ("term", "Term", "Variable", "Subgroup")
_LEVELS = ("level", "Level", "reference", "value", "Value")
_GROUPS = ("group", "Group", "stratum", "Stratum", "reference", "Reference", "comparison", "Comparison")
# What stands between a variable and its level: in a coefficient, a group, a forest plot and a waterfall.
_JOINS = {"": ": ", "=": "=", ": ": ": ", " = ": " = "}
_BETWEEN_VARIABLES = re.compile(r"(:|, | vs\.? | against )")
# The notes of a fit that should be seen even if it is never printed: rows were left out, or nothing was learned.
_URGENT_NOTES = ("no_outcome", "time_zero", "no_signal")


class Advice(UserWarning):
    """What R signals as a message."""


def signal_notes(function: str, result: Any) -> None:
    """R users expect a model to speak up when it is fitted, as survival's coxph does of an infinite coefficient."""
    if function == "coxph":
        for sentence in result._flaw_notes():
            warnings.warn(sentence, stacklevel=1)
    if function == "fit":
        for note in result.summary()._findings.notes:
            if note.kind in _URGENT_NOTES:
                warnings.warn(note.sentence(), Advice, stacklevel=1)


class Labels:
    """Each of the `variables` has a "name", a "label", and its "codes" with their "meanings"."""

    def __init__(self, variables: Sequence[dict[str, Any]]) -> None:
        self._names: dict[str, str] = {}
        self._levels: dict[tuple[str, str], str] = {}
        self._factors: set[str] = set()
        for variable in variables:
            name, label = variable["name"], variable["label"]
            for spelling in (name, quote_name(name), *(f"{x}({quote_name(name)})" for x in ("factor", "as.factor"))):
                self._names[spelling] = label
                if variable["is_factor"] or spelling.endswith("factor(" + quote_name(name) + ")"):
                    self._factors.add(spelling)
                for code, meaning in zip(variable["codes"], variable["meanings"], strict=True):
                    self._levels[spelling, code] = meaning
                    for join, shown in _JOINS.items():
                        # Without factor(), x1 is another variable, and no level of the number x.
                        if join or spelling in self._factors:
                            self._names.setdefault(spelling + join + code, label + shown + meaning)

    def __call__(self, text: str, variable: str | None = None) -> str:
        """The label of a term or a group, or of a level of `variable`."""
        if variable is not None:
            return self._level(text, variable)
        if text in self._names:
            return self._names[text]
        name, equals, value = text.partition(" = ")
        if equals and name in self._names:
            return self._names[name] + equals + value
        term, colon, rest = text.partition(": ")
        if colon:
            # A term and its level, or else an event and a term.
            return f"{self(term)}: {self._level(rest, term) if ':' in term or term in self._names else self(rest)}"
        return "".join(self._names.get(part, part) for part in _BETWEEN_VARIABLES.split(text))

    def _level(self, level: str, term: str) -> str:
        """In an interaction, a level has a part for each factor."""
        if (term, level) in self._levels:
            return self._levels[term, level]
        factors, parts = [x for x in term.split(":") if x in self._factors], level.split(":")
        if len(factors) != len(parts):
            return level
        return ":".join(self._levels.get(pair, pair[1]) for pair in zip(factors, parts, strict=True))

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        naming = next((name for name in _NAMING if name in table), None)
        shown = table.copy()
        for k, (heading, cells) in enumerate(table.items()):
            if cells.dtype.kind != "O":
                continue
            if naming and heading in _LEVELS:
                # A variable is named on the first of its lines only. A coefficient's name ends in its level.
                owners = table[naming].mask(table[naming] == "").ffill().map(self._owner)
                shown.isetitem(
                    k, [self(x, of) if isinstance(x, str) else x for x, of in zip(cells, owners, strict=True)]
                )
            elif heading in (naming, *_GROUPS):
                shown.isetitem(k, [self(x) if isinstance(x, str) else x for x in cells])
        # Groups that stand side by side are headings.
        return shown.rename(columns=lambda x: self(x) if "=" in str(x) else x)

    def _owner(self, term: object) -> str:
        return next((name for name, code in self._levels if name + code == term), str(term))


def shown(result: Result, labels: Labels) -> ptmess.Journal:
    blocks = [in_r_syntax(x) if isinstance(x, str) else labels.table(x) for x in result._blocks()]
    return ptmess.Journal(blocks, result.plot)


def pandoc_markdown(result: Result) -> str:
    """The line before a table is its caption."""
    blocks: list[Block] = list(result._blocks())
    parts = []
    for k, (block, following) in enumerate(zip(blocks, [*blocks[1:], ""], strict=True)):
        if not isinstance(block, str):
            parts.append(_pandoc_table(block))
            continue
        lines = [_escaped(line) for line in block.split("\n")]
        # Right after a table, pandoc would take a caption for that table's.
        is_caption = not isinstance(following, str) and len(lines) == 1
        parts.append("<!-- -->\n\n" * (k > 0) + "Table: " + lines[0] if is_caption else "\\\n".join(lines))
    return "\n\n" + "\n\n".join(parts) + "\n\n"


def _escaped(text: str) -> str:
    # Entities, because R Markdown reads a bracket after a backslash as the start of mathematics.
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", text.strip())


def _pandoc_table(table: pd.DataFrame) -> str:
    rows, right = _cells(table, 0)
    # Pandoc shares out the page's width by the dashes: room for each cell, and for each word of the heading.
    widths = [max(map(len, [*heading.split(), *cells, "--"])) + 2 for heading, *cells in zip(*rows, strict=True)]
    lines = [[_escaped(cell) for cell in row] for row in rows]
    lines.insert(1, ["-" * n + ":" if is_right else ":" + "-" * n for n, is_right in zip(widths, right, strict=True)])
    return "\n".join(f"|{'|'.join(line)}|" for line in lines)


@contextmanager
def drawn_with(colours: Sequence[str] | None, labels: Labels) -> Iterator[None]:
    old_colours, old_labels = canvas.COLOURS.set(colours or canvas.COLOURS.get()), canvas.LABELS.set(labels)
    try:
        yield
    finally:
        canvas.COLOURS.reset(old_colours)
        canvas.LABELS.reset(old_labels)


def dress(axes: Sequence[Any], look: dict[str, Any]) -> None:
    """R's xlab, ylab and main, each one text or one for each panel, and a width and height in inches."""
    figure = axes[0].figure
    for option, part in (("xlab", "xlabel"), ("ylab", "ylabel"), ("main", "title")):
        if not (texts := [text.replace("$", r"\$") for text in look.get(option) or ()]):
            continue
        if len(texts) not in (1, len(axes)):
            raise ptmess.PtmessError(f"{option} takes one text, or one for each panel. This plot has {len(axes)}.")
        if len(texts) == len(axes):
            targets = list(axes)
        elif option == "main":
            figure.suptitle(texts[0], fontweight="bold")
            continue
        else:
            targets = [each for each in axes if getattr(each, f"get_{part}")()] or [axes[0]]
            texts *= len(targets)
        for each, text in zip(targets, texts, strict=True):
            (each.title if option == "main" else getattr(each, f"{option[0]}axis").label).set_text(text)
    width, height = figure.get_size_inches()
    figure.set_size_inches(look.get("width") or width, look.get("height") or height)
