"""R's model.matrix(): a column per coefficient, with R's names and order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design.design import NO_LEVEL, Design
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.factors import polynomial_contrasts
from ptmess._data.design.splines import spline_columns
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError
from ptmess._formula.calls import is_spline
from ptmess._formula.syntax import Node, as_r_prints
from ptmess._formula.terms import Terms

# R's contr.poly stops here too.
_MOST_ORDERED_LEVELS = 95


class Variable(NamedTuple):
    """A factor has `levels`. Numbers have a suffix for each of their `positions` among the design's variables.

    An ordered() has `polynomials`, which stand for it where another factor would lose its reference level.
    """

    name: str
    positions: Sequence[int]
    levels: tuple[str, ...] | None = None
    suffixes: Sequence[str] = ("",)
    polynomials: "Variable | None" = None


class Factor(NamedTuple):
    """One of the values whose product is a column: a variable of the design, or the indicator of one of its levels."""

    suffix: str
    position: int
    level: int


class Line(NamedTuple):
    """A line of a table for publication: a column of the matrix, or with a column of -1 a reference level."""

    term: str
    level: str
    column: int


@dataclass(frozen=True)
class ModelMatrix:
    """The `design` makes a covariate for each of the `names`, and `terms` has each term's positions among them.

    `references` has, by term, each factor's reference level, and `margins` the terms within another.
    """

    design: Design
    names: list[str]
    terms: dict[str, Array]
    lines: list[Line]
    references: dict[str, dict[str, str]]
    margins: list[str]


@dataclass(frozen=True)
class Variables:
    """Those of a formula's `terms`. The `design` has each spline's basis too, and `values` is (variables, rows)."""

    terms: Terms
    design: Design
    values: Array
    by_node: dict[Node, Variable]

    def model_matrix(self, rows: Array | slice, most_columns: float = np.inf) -> ModelMatrix:
        """The columns for these rows. Strata get none, but count as margins of the other terms."""
        columns: list[Sequence[Factor]] = []
        names: list[str] = []
        positions: dict[str, Array] = {}
        lines: list[Line] = []
        against: dict[str, dict[str, str]] = {}
        margins: list[str] = []
        for place, term in enumerate(self.terms.terms):
            if self.terms.is_stratum(term):
                continue
            parts = [self.by_node[self.terms.variables[i]] for i in term]
            has_margin = [_has_margin(set(term) - {i}, self.terms.terms[:place]) for i in term]
            parts = [x.polynomials if has and x.polynomials else x for x, has in zip(parts, has_margin, strict=True)]
            references = [self._reference(x, rows) if has else None for x, has in zip(parts, has_margin, strict=True)]
            factors = list(map(_factors, parts, references))
            label, first = ":".join(x.name for x in parts), len(names)
            _require_room(first + prod(map(len, factors)), most_columns, label)
            # The first variable runs fastest.
            for cell in (x[::-1] for x in product(*reversed(factors))):
                lines.append(Line(label, ":".join(x.suffix for x in cell if x.suffix), len(names)))
                names.append(":".join(part.name + x.suffix for part, x in zip(parts, cell, strict=True)))
                columns.append(cell)
            positions[label] = np.arange(first, len(names))
            pairs = zip(parts, references, strict=True)
            against[label] = {x.name: x.levels[k] for x, k in pairs if x.levels and k is not None}
            if any(set(term) < set(other) for other in self.terms.terms):
                margins.append(label)
            if len(term) == 1 and (levels := parts[0].levels) and (reference := references[0]) is not None:
                lines.insert(len(lines) - len(positions[label]) + reference, Line(label, levels[reference], -1))
        terms = tuple(tuple(x.position for x in column) for column in columns)
        indicators = tuple(tuple(x.level for x in column) for column in columns)
        design = replace(self.design, terms=terms, indicators=indicators)
        return ModelMatrix(design, names, positions, lines, against, margins)

    def _reference(self, variable: Variable, rows: Array | slice) -> int | None:
        """The first level with rows. Against an empty one, every ratio would silently be against the last level."""
        if variable.levels is None or len(variable.levels) < 2:
            return None
        return int(np.fmin.reduce(self.values[variable.positions[0], rows], initial=len(variable.levels) - 1))


def read_variables(terms: Terms, design: Design, values: Array, frame: Frame) -> Variables:
    """`design` has the covariate of each spline in its place. Truth values become factors, as R takes them."""
    by_node, bases, nodes = {}, [], list(design.variables)
    position = {node: i for i, node in enumerate(nodes)}
    learned = replace(design.learned, constants=dict(design.learned.constants), is_closed=False)
    for node in terms.variables:
        name = str(as_r_prints(node))
        if is_spline(node):
            names, basis = spline_columns(node, frame, learned)
            suffixes = [x.removeprefix(str(node)) for x in names]
            by_node[node] = Variable(name, range(len(nodes), len(nodes) + len(basis)), suffixes=suffixes)
            nodes += [node] * len(basis)
            bases.append(basis)
        elif node in position:
            is_number = node.kind == "name" and frame.dtype_kinds[node.text] in "fiu"
            is_logical = not is_number and evaluate(node, frame).kind == "logical"
            by_node[node] = Variable(
                name, [position[node]], ("FALSE", "TRUE") if is_logical else design.levels[position[node]]
            )
            if node.is_call("ordered") and (n_levels := len(design.levels[position[node]] or ())) > 1:
                suffixes = _polynomial_suffixes(name, n_levels)
                polynomials = Variable(name, range(len(nodes), len(nodes) + len(suffixes)), suffixes=suffixes)
                by_node[node] = by_node[node]._replace(polynomials=polynomials)
                nodes += [node] * len(suffixes)
                bases.append(polynomial_contrasts(values[position[node]], n_levels))
    n_added = len(nodes) - len(design.variables)
    design = replace(
        design,
        variables=tuple(nodes),
        levels=design.levels + (None,) * n_added,
        empty_levels=design.empty_levels + ((),) * n_added,
        learned=replace(learned, is_closed=True),
    )
    return Variables(terms, design, np.vstack([values, *bases]) if bases else values, by_node)


def _polynomial_suffixes(name: str, n_levels: int) -> list[str]:
    if n_levels > _MOST_ORDERED_LEVELS:
        raise PtmessError(f"{name} has {n_levels:,} levels; the limit is {_MOST_ORDERED_LEVELS}. Use a spline.")
    return [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, n_levels))][: n_levels - 1]


def _has_margin(rest: set[int], earlier: Sequence[tuple[int, ...]]) -> bool:
    """R's rule: a factor gets contrasts if the rest of its term lies within an earlier term, and else all levels."""
    return not rest or any(rest.issubset(term) for term in earlier)


def _factors(variable: Variable, reference: int | None) -> list[Factor]:
    if variable.levels is None:
        return [Factor(*pair, NO_LEVEL) for pair in zip(variable.suffixes, variable.positions, strict=True)]
    return [Factor(level, variable.positions[0], k) for k, level in enumerate(variable.levels) if k != reference]


def _require_room(n_columns: int, most: float, label: str) -> None:
    if n_columns > most:
        raise PtmessError(
            f"With {label}, the model has {n_columns:,} coefficients; the limit is {most:,}. "
            "Put a factor with many levels in strata() or cluster(), or use fit(), which is made for wide data."
        )
