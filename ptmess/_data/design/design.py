"""Terms to covariates, with what training learned kept for new data."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.expressions import evaluate
from ptmess._data.design.factors import polynomial_contrasts
from ptmess._data.design.learned import Constants
from ptmess._data.design.splines import spline_columns
from ptmess._data.table.columns import MAX_LEVELS, Column, as_factor, as_numbers, check_text, match_levels
from ptmess._data.table.frame import Frame
from ptmess._data.table.profiles import (
    EMPTY,
    Profile,
    describe_departures,
    describe_far_values,
    profile_columns,
    require_same_kinds,
)
from ptmess._errors import PtmessError, listing, nearest
from ptmess._formula.calls import is_spline
from ptmess._formula.syntax import Node
from ptmess._formula.terms import MAX_TERMS, Terms

NO_LEVEL = -1
# More sentences than this would bury the figures that they stand beside.
_MOST_SENTENCES = 10
# With more labels a column is a code list, such as diagnoses, in which new rows often bring new codes.
_MOST_LABELS = 20


@dataclass(frozen=True)
class Design:
    """The formula's variables, each one's levels (None for a number), and the terms that combine them.

    A term of factors is one factor, and a term of numbers their product. A mixed term is that product once for
    each combination of levels. A regression's design has a term per column of R's model matrix instead. Its
    `indicators` give, for each variable of each term, the level that it indicates, and a spline stands among the
    variables once for each of its basis functions. An ordered() stands there again for each polynomial contrast.

    `empty_levels` has each variable's declared levels that had no rows. `kinds` and `ranges`, of shape (columns, 2),
    describe `columns` in training. `orders` pairs each ordered column that an expression uses with its levels, and
    `labels` each text column that a comparison uses. `learned` has the medians, cut points and the like of training.
    `owners` pairs each column that is derived from measurements with its marker, or None if it describes the origin.
    The defaults mean that these are unknown, as in a file that lacks them.
    """

    variables: tuple[Node, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    terms: tuple[tuple[int, ...], ...]
    empty_levels: tuple[tuple[str, ...], ...] = ()
    kinds: tuple[str, ...] = ()
    ranges: Array | None = None
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    learned: Constants = field(default_factory=lambda: Constants(is_closed=True))
    indicators: tuple[tuple[int, ...], ...] = ()
    owners: tuple[tuple[str, str | None], ...] = ()

    @cached_property
    def columns(self) -> list[str]:
        """The data columns that the covariates are made from."""
        return list(dict.fromkeys(name for variable in self.variables for name in variable.columns()))

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """The user's columns, each with itself and those that are derived from it."""
        owners = dict(self.owners)
        sources = {name: [name] for name in self.columns if name not in owners}
        for name, owner in owners.items():
            sources.get(owner or "", []).append(name)
        return sources

    def require_source(self, name: str) -> None:
        if not isinstance(name, str) or name not in self.sources:
            known = f"{nearest(str(name), self.sources)} It uses {listing(self.sources, 20)}."
            raise PtmessError(f"The model uses no column {name!r}.{known}")

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        if self.ranges is None:
            return {}
        described = zip(self.columns, self.kinds, self.ranges.tolist(), strict=False)
        return {name: Profile(kind, low, high) for name, kind, (low, high) in described}

    def apply(self, frame: Frame) -> Covariates:
        frame.require(self.columns)
        try:
            values = self.variable_values(frame, range(len(self.variables)))
        except PtmessError:
            frame.empty_rows()  # a row of units or a repeated header is the better explanation
            raise
        require_same_kinds(self.profiles, frame)
        self._require_known_labels(frame)
        return self.combine(values)

    def _require_known_labels(self, frame: Frame) -> None:
        """If F and M come back as female and male, `sex == "F"` is false for everyone."""
        for name, known in self.labels:
            codes, unknown = match_levels(frame.column(name, keep_text=True), known)
            if unknown and np.isnan(codes).all():
                raise PtmessError(
                    f"{name!r} holds {listing(unknown)}, but in training it held {listing(known, 20)}. "
                    "Give it the labels of the training data."
                )

    def apply_with_warning(self, frame: Frame) -> Covariates:
        """For predictions, which have no notes in which to name values far from all that were seen in training."""
        covariates = self.apply(frame)
        if far := list(islice(describe_far_values(list(self.sources), self.profiles, frame), _MOST_SENTENCES)):
            warnings.warn(" ".join(far), stacklevel=5)
        return covariates

    def unusual_values(self, frame: Frame) -> list[str]:
        """Sentences that count, per column, the values about which training says little or nothing."""
        frame.require(self.columns)
        sentences = [
            *describe_departures(list(self.sources), self.profiles, frame),
            *self._describe_empty_levels(frame),
        ]
        if (n_more := len(sentences) - _MOST_SENTENCES) > 0:
            return [*sentences[:_MOST_SENTENCES], f"Further columns with unusual values: {n_more:,}."]
        return sentences

    def _describe_empty_levels(self, frame: Frame) -> Iterator[str]:
        for node, empty in zip(self.variables, self.empty_levels, strict=False):
            if empty:
                column = self._evaluate(node, frame, keep_text=True)
                codes, _ = match_levels(column, empty)
                if count := np.count_nonzero(~np.isnan(codes)):
                    yield f"Rows in which {node} has a level without training rows, taken as missing: {count:,}."

    def variable_values(self, frame: Frame, chosen: Sequence[int]) -> Array:
        """The chosen variables on new data, shape (variables, rows)."""
        variables, levels = [self.variables[i] for i in chosen], [self.levels[i] for i in chosen]
        values, remaining = _plain_numbers(variables, frame, [known is None for known in levels])
        for i in remaining:
            values[i] = self._read_variable(chosen[i], frame)
        if frame.is_invented:
            values[np.isinf(values)] = np.nan
        _refuse_infinite(values, variables, frame)
        return values

    def _read_variable(self, i: int, frame: Frame) -> Array:
        node, known = self.variables[i], self.levels[i]
        if is_spline(node):
            return spline_columns(node, frame, self.learned)[1][i - self.variables.index(node)]
        if node.is_call("ordered") and (first := self.variables.index(node)) < i:
            contrasts = polynomial_contrasts(self._read_variable(first, frame), len(self.levels[first] or ()))
            return contrasts[i - self.variables.index(node, first + 1)]
        column = self._evaluate(node, frame, keep_text=known is not None)
        if known is not None:
            return _codes(column, node, known, self.empty_levels[i] if self.empty_levels else ())
        if column.has_levels and any(self._was_empty(name) for name in node.columns()):
            return np.full(len(frame), np.nan)
        return as_numbers(column, str(node)).values

    def _evaluate(self, node: Node, frame: Frame, *, keep_text: bool) -> Column:
        frame = self._in_training_order(node, frame)
        return evaluate(node, frame, keep_text=keep_text, is_learning=False, learned=self.learned)

    def _in_training_order(self, node: Node, frame: Frame) -> Frame:
        """The expression's columns, with ordered ones as in training, so that `grade > 2` keeps its meaning."""
        ordered = {}
        for name, levels in self.orders if node.kind != "name" else ():
            if name in node.columns():
                codes = _codes(frame.column(name, keep_text=True), Node("name", name), levels, ())
                ordered[name] = pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), levels, True)
        if not ordered:
            return frame
        return Frame(frame.only(node.columns()).data.assign(**ordered), is_invented=frame.is_invented)

    def _was_empty(self, name: str) -> bool:
        return name in self.profiles and self.profiles[name].kind == EMPTY

    @cached_property
    def _is_main_effects(self) -> bool:
        is_whole = all(levels == (NO_LEVEL,) for levels in self.indicators)
        return is_whole and self.terms == tuple((i,) for i in range(len(self.variables)))

    @cached_property
    def n_levels(self) -> Array:
        return np.array([count for t in range(len(self.terms)) for count in self.term_shape(t)], np.intp)

    def term_label(self, t: int) -> str:
        return ":".join(str(self.variables[i]) for i in self.terms[t])

    def _parts(self, t: int) -> Iterator[tuple[int, int]]:
        """For each variable of term t: the level that it indicates, and its levels' number if it is a whole factor."""
        indicated = self.indicators[t] if self.indicators else [NO_LEVEL] * len(self.terms[t])
        for i, level in zip(self.terms[t], indicated, strict=True):
            yield level, len(self.levels[i] or ()) if level == NO_LEVEL else 0

    def term_shape(self, t: int) -> list[int]:
        """The number of levels of each covariate that term t makes."""
        counts = [n_levels for _, n_levels in self._parts(t) if n_levels]
        cells = math.prod(counts)
        if cells > MAX_LEVELS:
            raise PtmessError(
                f"{self.term_label(t)} has {cells:,} levels; the limit is {MAX_LEVELS:,}. "
                "Merge levels, or leave it out."
            )
        return [cells] if len(counts) == len(self.terms[t]) else [0] * cells

    def combine(self, values: Array) -> Covariates:
        """From the values of all variables to covariates."""
        if self._is_main_effects:
            return Covariates(values, self.n_levels)
        made = [x for t, term in enumerate(self.terms) for x in self.term_values(t, [values[i] for i in term])]
        return Covariates(np.reshape(made, (len(made), values.shape[1])), self.n_levels)

    def term_values(self, t: int, values: list[Array]) -> Iterator[Array]:
        cell, product = np.zeros(len(values[0])), np.ones(len(values[0]))
        for (level, n_levels), variable in zip(self._parts(t), values, strict=True):
            if n_levels:
                cell = cell * n_levels + variable
            else:
                product *= variable if level == NO_LEVEL else np.where(np.isnan(variable), np.nan, variable == level)
        for level, n_levels in enumerate(self.term_shape(t)):
            yield cell if n_levels else np.where(np.isnan(cell), np.nan, product * (cell == level))


def learn_design(terms: Terms, frame: Frame) -> tuple[Design, Array]:
    """The design, and the training values of its variables."""
    values, remaining = _plain_numbers(terms.variables, frame, [True] * len(terms.variables))
    levels: list[tuple[str, ...] | None] = [None] * len(terms.variables)
    empty_levels: list[tuple[str, ...]] = [()] * len(terms.variables)
    learned = Constants()
    for i in remaining:
        node = terms.variables[i]
        column = evaluate(node, frame, learned=learned)
        if column.has_levels:
            _refuse_identifier(column, node, terms)
        if column.kind == "text":
            check_text(column, node.text if node.kind == "name" else str(node), str(node))
        if column.has_levels and not np.isnan(column.values).all():
            declared = _declared_levels(column, node, frame)
            column = as_factor(column)
            levels[i] = column.levels
            empty_levels[i] = tuple(sorted(declared.difference(column.levels)))
        values[i] = column.values
    _refuse_infinite(values, terms.variables, frame)
    design = Design(terms.variables, tuple(levels), terms.terms, tuple(empty_levels), labels=_labels(terms, frame))
    if len(design.n_levels) > MAX_TERMS:
        raise PtmessError(f"The terms make {len(design.n_levels):,} covariates; the limit is {MAX_TERMS:,}.")
    profiles = list(profile_columns(design.columns, frame))
    ranges = np.array([(profile.low, profile.high) for profile in profiles]).reshape(-1, 2)
    kinds = tuple(profile.kind for profile in profiles)
    orders, learned = _orders(terms.variables, frame), replace(learned, is_closed=True)
    return replace(design, kinds=kinds, ranges=ranges, orders=orders, learned=learned), values


def _orders(variables: Sequence[Node], frame: Frame) -> tuple[tuple[str, tuple[str, ...]], ...]:
    names = dict.fromkeys(name for node in variables if node.kind != "name" for name in node.columns())
    return tuple((name, frame.column(name).levels) for name in names if getattr(frame.series(name).dtype, "ordered", 0))


def _declared_levels(column: Column, node: Node, frame: Frame) -> set[str]:
    """The variable's levels. A bare factor(x) drops those of x that have no rows, so they are read from x."""
    if node.kind == "call" and node.text in ("factor", "ordered") and [x.kind for x in node.children] == ["name"]:
        return {*column.levels, *frame.column(node.children[0].text).levels}
    return set(column.levels)


def _labels(terms: Terms, frame: Frame) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The levels of each text column that is compared with text, unless they are so many that new ones are usual."""
    compared = [x for x in terms.variables if x.kind != "name" and any(part.kind == "string" for part in x.walk())]
    levels = {name: frame.column(name).levels for node in compared for name in node.columns()}
    return tuple((name, known) for name, known in levels.items() if 0 < len(known) <= _MOST_LABELS)


def _plain_numbers(variables: Sequence[Node], frame: Frame, wanted: list[bool]) -> tuple[Array, list[int]]:
    """A matrix with the bare numeric columns filled in, and the positions still to fill."""
    numeric = frame.numeric_names()
    is_plain = [want and x.kind == "name" and x.text in numeric for x, want in zip(variables, wanted, strict=True)]
    plain = [i for i, flag in enumerate(is_plain) if flag]
    values = np.empty((len(variables), len(frame)))
    for block, numbers in frame.number_blocks([variables[i].text for i in plain]):
        values[plain[block]] = numbers
    return values, [i for i, flag in enumerate(is_plain) if not flag]


def _codes(column: Column, node: Node, known: tuple[str, ...], empty: tuple[str, ...]) -> Array:
    codes, unknown = match_levels(column, known + empty)
    if unknown:
        raise PtmessError(
            f"{node} holds {listing(unknown)}, which the model has not seen. The known levels are "
            f"{listing(known, 20)}. Use one of those, or a missing value. A level that the training data declare, "
            "in a categorical column, counts as missing if it has no rows there."
        )
    return np.where(codes < len(known), codes, np.nan)


def _refuse_infinite(values: Array, variables: Sequence[Node], frame: Frame) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        first = int(infinite.any(axis=1).argmax())
        raise PtmessError(
            f"{variables[first]} is infinite in {frame.where(infinite[first])}. "
            "Mend the values, or make them missing. For the logarithm of zeros, use log1p()."
        )


def _refuse_identifier(column: Column, node: Node, terms: Terms) -> None:
    present = np.count_nonzero(~np.isnan(column.values))
    if node.text in terms.unnamed and len(column.seen()) == present > min(len(column.values) / 2, 20):
        raise PtmessError(
            f"`.` takes in {node.text!r}, text with a different value in every row: {listing(column.levels, 3)}. "
            f"If it is an identifier, add `- {node}` to the formula. If it holds numbers or dates, convert it."
        )
