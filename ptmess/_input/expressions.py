"""Evaluate a checked expression on a frame, with R's rules for missing values."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError, listing
from ptmess._formula.calls import arguments, listed_values
from ptmess._formula.syntax import CONSTANTS, Node
from ptmess._input.columns import Column, as_factor, as_numbers, fold, from_labels, match_levels
from ptmess._input.frame import Frame

_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_ORDERINGS: dict[str, np.ufunc] = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_MATHS = {name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")}


def evaluate(node: Node, frame: Frame, *, keep_text: bool = False, may_match_nothing: bool = False) -> Column:
    """One value per row.

    Comparing with "dead" where the data say "Dead" is an error. With `may_match_nothing` it is one only if the
    data use both spellings.
    """
    if node.kind == "name":
        return frame.column(node.text, keep_text=keep_text)
    with np.errstate(all="ignore"):
        column = _Evaluator(frame, may_match_nothing).value(node)
    undefined = np.isnan(column.values)
    if undefined.any() and not frame.is_invented and not _mentions_missing(node):
        for name in node.columns():
            undefined &= ~np.isnan(frame.column(name).values)
        if undefined.any():
            raise PtmessError(f"{node} is undefined in {frame.where(undefined)}. Mend the values, or use ifelse().")
    return column


def _mentions_missing(node: Node) -> bool:
    return node == Node("constant", "NA") or any(map(_mentions_missing, node.children))


def _logical(truth: Array, missing: Array) -> Column:
    return Column(np.where(missing, np.nan, truth), "logical")


@dataclass(frozen=True)
class _Evaluator:
    frame: Frame
    may_match_nothing: bool

    def value(self, node: Node) -> Column:
        match node.kind:
            case "name":
                return self.frame.column(node.text)
            case "number":
                return Column(np.array([float(node.text)]))
            case "constant":
                return Column(np.array([CONSTANTS[node.text]]), "number" if node.text == "Inf" else "logical")
            case "string":
                return Column(np.zeros(1), "text", (node.text,))
            case "group":
                return self.value(node.children[0])
            case "prefix":
                x = self.numbers(node.children[0]).values
                return _logical(x == 0, np.isnan(x)) if node.text == "!" else Column(-x if node.text == "-" else x)
            case "chain":
                first, second = node.children[:2]
                left, name = self.compared(first, second, node.labels[0]), str(first)
                for operator, child in zip(node.labels, node.children[1:], strict=True):
                    left = self.infix(operator, left, name, child)
                return left
        return self.call(node)

    def compared(self, node: Node, other: Node, operator: str) -> Column:
        """Text that is matched against text stays text, even if every row spells a number."""
        against_text = operator in ("==", "!=", "%in%") and any(item.kind == "string" for item in listed_values(other))
        return (
            self.frame.column(node.text, keep_text=True) if against_text and node.kind == "name" else self.value(node)
        )

    def numbers(self, node: Node) -> Column:
        return as_numbers(self.value(node), str(node))

    def infix(self, operator: str, left: Column, name: str, node: Node) -> Column:
        if operator == "%in%":
            return self.among(left, name, [self.value(item) for item in listed_values(node)])
        right = self.value(node)
        missing = np.isnan(left.values) | np.isnan(right.values)
        if operator in ("==", "!=") and (left.has_levels or right.has_levels):
            equal = self.equal(left, name, right, node)
            return _logical(equal == (operator == "=="), missing)
        if operator in _ORDERINGS and left.ordered and right.has_levels:
            return _logical(_ORDERINGS[operator](left.values, self.positions(right, left, name)), missing)
        left, right = as_numbers(left, name), as_numbers(right, str(node))
        x, y = left.values, right.values
        if operator in _ARITHMETIC:
            still_date = operator in "+-" and (left.kind == "date") != (right.kind == "date")
            return Column(_ARITHMETIC[operator](x, y), "date" if still_date else "number")
        if operator == "&":
            false = (x == 0) | (y == 0)
            return _logical(~false, missing & ~false)
        if operator == "|":
            true = (np.abs(x) > 0) | (np.abs(y) > 0)
            return _logical(true, missing & ~true)
        return _logical(
            _ORDERINGS[operator](x, y) if operator in _ORDERINGS else (x == y) == (operator == "=="), missing
        )

    def positions(self, values: Column, ordered: Column, name: str) -> Array:
        codes, unknown = match_levels(values, ordered.levels)
        if unknown:
            raise PtmessError(f"{name!r} has no level {listing(unknown)}. It has {listing(ordered.levels, 20)}.")
        return codes

    def equal(self, left: Column, name: str, right: Column, node: Node) -> Array:
        if not node.columns():
            return self.among(left, name, [right]).values == 1
        if len(left.values) < len(right.values):
            return self.among(right, str(node), [left]).values == 1
        right = as_factor(right)
        return match_levels(left, right.levels)[0] == right.values

    def among(self, column: Column, name: str, items: list[Column]) -> Column:
        """R's %in%, which is never missing."""
        present = [item for item in items if not np.isnan(item.values[0])]
        if column.kind == "text" and not all(item.has_levels for item in present):
            column = as_numbers(column, name)
        wanted = [as_factor(item).levels[0] for item in present]
        if column.kind == "number" and not any(item.has_levels for item in present):
            found = np.isin(column.values, [item.values[0] for item in present])
        else:
            as_spelled = column.has_levels and all(item.has_levels for item in present)
            codes, others = match_levels(column, wanted, as_spelled=as_spelled)
            found = ~np.isnan(codes)
            folded = set(map(fold, wanted))
            misspelled = [level for level in others if fold(level) in folded]
            if misspelled and (column.kind == "text" if found.any() else not self.may_match_nothing):
                raise PtmessError(
                    f"{name!r} is compared with {listing(wanted)}, but also holds {listing(misspelled)}, which "
                    "differs only by case or spaces. Spell them alike, or list each spelling with %in% c()."
                )
        return Column((found | (np.isnan(column.values) & (len(present) < len(items)))).astype(float), "logical")

    def call(self, node: Node) -> Column:
        if node.text in ("pmin", "pmax"):
            return self.extreme(node)
        given = arguments(node)
        match node.text:
            case "I":
                return self.value(given["x"])
            case "is.na":
                return Column(np.isnan(self.value(given["x"]).values).astype(float), "logical")
            case "factor":
                return self.factor(given)
            case "ifelse":
                return self.choose(
                    self.numbers(given["test"]).values, self.value(given["yes"]), self.value(given["no"])
                )
        values = _MATHS[node.text](self.numbers(given["x"]).values)
        return Column(values / np.log(self.numbers(given["base"]).values) if "base" in given else values)

    def extreme(self, node: Node) -> Column:
        named = list(zip(node.labels, map(self.numbers, node.children), strict=True))
        parts = [part for name, part in named if not name]
        skip_missing = any(name and (part.values == 1).all() for name, part in named)
        pair = {"pmin": (np.minimum, np.fmin), "pmax": (np.maximum, np.fmax)}[node.text][skip_missing]
        return Column(reduce(pair, [part.values for part in parts]), "date" if parts[0].kind == "date" else "number")

    def factor(self, given: dict[str, Node]) -> Column:
        x = given["x"]
        factor = as_factor(self.frame.column(x.text, keep_text=True) if x.kind == "name" else self.value(x))
        if "levels" in given:
            levels = self.labels(given["levels"])
            codes, unlisted = match_levels(factor, levels)
            if unlisted:
                raise PtmessError(f"{x} holds {listing(unlisted)}, which factor()'s levels leave out. List them too.")
            factor = Column(codes, "factor", levels)
        if "labels" in given:
            labels = self.labels(given["labels"])
            if "levels" not in given or len(labels) != len(factor.levels):
                raise PtmessError(f"factor({x}, labels = ...) needs levels = too, with one level for each label.")
            factor = replace(factor, levels=labels)
        return factor

    def labels(self, node: Node) -> tuple[str, ...]:
        labels = tuple(level for item in listed_values(node) for level in as_factor(self.value(item)).levels)
        if len(set(labels)) < len(labels):
            raise PtmessError(f"{node} repeats a value. To merge levels, use ifelse() and %in%.")
        return labels

    def choose(self, test: Array, yes: Column, no: Column) -> Column:
        def pick(first: Array, second: Array) -> Array:
            return np.where(np.isnan(test), np.nan, np.where(test != 0, first, second))

        if not (yes.has_levels or no.has_levels):
            kinds = {side.kind for side in (yes, no) if not np.isnan(side.values).all()}
            return Column(pick(yes.values, no.values), kinds.pop() if len(kinds) == 1 else "number")
        yes, no = as_factor(yes), as_factor(no)
        codes = np.nan_to_num(pick(yes.values, no.values + len(yes.levels)), nan=-1).astype(np.intp)
        chosen = from_labels(codes, yes.levels + no.levels)
        return replace(as_factor(chosen), kind="text")
