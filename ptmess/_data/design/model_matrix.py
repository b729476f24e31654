"""R's model.matrix(): a column per coefficient, with R's names, contrasts and order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.design import Design
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.splines import spline_columns
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.calls import is_spline
from ptmess._formula.syntax import Node, as_r_prints
from ptmess._formula.terms import Terms

# The information matrix grows with the square of this, and no table of hazard ratios is longer.
_MOST_COLUMNS = 2_000
_DEGREES = {1: ".L", 2: ".Q", 3: ".C"}


@dataclass(frozen=True)
class Variable:
    """`values` has shape (columns, rows). A factor has one, of positions in `levels`; numbers have `suffixes`."""

    name: str
    values: Array
    levels: tuple[str, ...] | None = None
    is_ordered: bool = False
    suffixes: tuple[str, ...] = ("",)


class Contrasts(NamedTuple):
    """A variable's columns in one term. `reference` is the position of the level that has none, if there is one."""

    suffixes: Sequence[str]
    columns: Sequence[Array]
    reference: int | None = None


class Line(NamedTuple):
    """A line of a table for publication: a column of the matrix, or with a column of -1 a reference level."""

    term: str
    level: str
    column: int


@dataclass(frozen=True)
class ModelMatrix:
    """Each of `columns` has a value per row, and `terms` has each term's positions among them."""

    columns: list[Array]
    names: list[str]
    terms: dict[str, Array]
    lines: list[Line]


def read_variables(terms: Terms, design: Design, values: Array, frame: Frame) -> dict[Node, Variable]:
    """The terms' variables, with truth values as factors, as R takes them. The design has those that are no splines."""
    variables = {}
    position = {node: i for i, node in enumerate(design.variables)}
    for node in terms.variables:
        if is_spline(node):
            names, basis = spline_columns(node, frame)
            variables[node] = Variable(
                str(as_r_prints(node)), basis, suffixes=tuple(x.removeprefix(str(node)) for x in names)
            )
            continue
        known, row = design.levels[position[node]], values[position[node]]
        is_plain = node.kind == "name" and frame.series(node.text).dtype.kind in "fiu"
        column = None if is_plain else evaluate(node, frame)
        if column and column.kind == "logical":
            known = ("FALSE", "TRUE")
        variables[node] = Variable(str(as_r_prints(node)), row[None], known, bool(column and column.ordered))
    return variables


def model_matrix(terms: Terms, variables: dict[Node, Variable], rows: Array | slice) -> ModelMatrix:
    """The columns for these rows. Strata get none, but count as margins of the other terms."""
    columns: list[Array] = []
    names: list[str] = []
    positions: dict[str, Array] = {}
    lines: list[Line] = []
    for place, term in enumerate(terms.terms):
        if terms.is_stratum(term):
            continue
        parts = [variables[terms.variables[i]] for i in term]
        codings = [
            _code(x, rows, _has_margin(set(term) - {i}, terms.terms[:place])) for i, x in zip(term, parts, strict=True)
        ]
        label, first = ":".join(x.name for x in parts), len(names)
        _require_room(first + prod(len(x.suffixes) for x in codings), label)
        # The first variable runs fastest.
        for cell in product(*(zip(x.suffixes, x.columns, strict=True) for x in reversed(codings))):
            suffixes, factors = zip(*reversed(cell), strict=True)
            lines.append(Line(label, ":".join(filter(None, suffixes)), len(names)))
            names.append(":".join(x.name + suffix for x, suffix in zip(parts, suffixes, strict=True)))
            columns.append(prod(factors[1:], start=factors[0]))
        positions[label] = np.arange(first, len(names))
        if len(term) == 1 and (levels := parts[0].levels) and (reference := codings[0].reference) is not None:
            lines.insert(len(lines) - len(positions[label]) + reference, Line(label, levels[reference], -1))
    return ModelMatrix(columns, names, positions, lines)


def _has_margin(rest: set[int], earlier: Sequence[tuple[int, ...]]) -> bool:
    """R's rule: a factor gets contrasts if the rest of its term lies within an earlier term, and else all levels."""
    return not rest or any(rest.issubset(term) for term in earlier)


def _require_room(n_columns: int, label: str) -> None:
    if n_columns > _MOST_COLUMNS:
        raise PtmessError(
            f"With {label}, the model has {n_columns:,} coefficients; the limit is {_MOST_COLUMNS:,}. "
            "Put a factor with many levels in strata() or cluster(), or use fit(), which is made for wide data."
        )


def _code(variable: Variable, rows: Array | slice, has_contrasts: bool) -> Contrasts:
    values, levels = variable.values[:, rows], variable.levels
    if levels is None:
        return Contrasts(variable.suffixes, list(values))
    _require_room(len(levels) - 1, variable.name)
    codes = values[0].astype(np.intp)
    if has_contrasts and variable.is_ordered and len(levels) > 1:
        return _polynomial(codes, len(levels))
    # The first level with rows. Against an empty one, every ratio would silently be against the last level.
    reference = int(codes.min()) if has_contrasts and len(levels) > 1 else None
    kept = [k for k in range(len(levels)) if k != reference]
    return Contrasts([levels[k] for k in kept], [codes == k for k in kept], reference)


def _polynomial(codes: Array, n_levels: int) -> Contrasts:
    """R's contr.poly: orthonormal polynomials in the levels' ranks."""
    q, r = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, n_levels), n_levels - 1))
    contrasts = (q * np.sign(np.diag(r))).T[1:]
    return Contrasts([_DEGREES.get(k, f"^{k}") for k in range(1, n_levels)], list(contrasts[:, codes]))
