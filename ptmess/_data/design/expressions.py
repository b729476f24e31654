"""Evaluate a checked expression on a frame, with R's rules for missing values."""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design import comparisons
from ptmess._data.design.comparisons import Side
from ptmess._data.design.functions import Functions
from ptmess._data.design.learned import Constants
from ptmess._data.table.columns import (
    Column,
    as_factor,
    as_numbers,
    from_labels,
    interpret,
    is_zero_padded,
    match_levels,
    parse_number,
    refuse_gap_marks,
)
from ptmess._data.table.frame import Frame
from ptmess._data.table.zones import in_zone_of_columns
from ptmess._errors import PtmessError, listing
from ptmess._formula.calls import arguments, is_spline
from ptmess._formula.formula import random_effect_advice
from ptmess._formula.syntax import ARITHMETIC, COMPARISONS, CONSTANTS, ORDERINGS, SHORT_TRUTHS, Node
from ptmess._formula.vectors import listed_values

_NA = Node("constant", "NA")
_MATHS = {name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")}


def evaluate(
    node: Node, frame: Frame, *, keep_text: bool = False, is_learning: bool = True, learned: Constants | None = None
) -> Column:
    """One value per row. With `keep_text`, a column of text stays text even if it spells numbers.

    While `is_learning`, these data define the variable, and a comparison that none of them can meet is an error.
    New rows may happen to lack a value that they are compared with. Medians, cut points and the like are noted in
    `learned`, or taken from it if it has them.
    """
    if node.kind == "name":
        column = frame.column(node.text, keep_text=True)
        stays = keep_text or column.kind != "text" or is_zero_padded(column)
        return column if stays else interpret(column, node.text)
    if is_learning:
        _refuse_random_slope(node, frame)
    column = _evaluate(node, frame, learned, is_learning=is_learning)
    if is_learning and len(column.seen()) == 1:
        _refuse_foregone_tests(node, frame)
    # Asking for text declares that its numbers are labels.
    return replace(column, kind="factor") if node.is_call("as.character") else column


def evaluate_status(node: Node, frame: Frame, *, may_match_nothing: bool) -> Column:
    if node.kind == "name":
        return frame.column(node.text)
    column = _evaluate(node, frame, learned := Constants(), is_learning=not may_match_nothing)
    if learned.constants:
        raise PtmessError(
            f"The status {node} depends on which levels a data set happens to have. "
            "Compare the column with the event's value, or give factor() its levels = too."
        )
    if len(node.columns()) > 1 and column.seen() == [0]:
        _refuse_foregone_tests(node, frame)
    return column


def argument_reader(frame: Frame, learned: Constants) -> Functions:
    """For a call that is evaluated elsewhere, as a spline is."""
    return Functions(
        partial(_evaluate, frame=frame, learned=learned, is_learning=not learned.is_closed), frame, learned
    )


def _refuse_foregone_tests(node: Node, frame: Frame) -> None:
    """Look for the test that makes an expression constant. Elsewhere, as in a cap on outliers, it may well be idle."""
    for test in node.walk():
        if test.kind == "chain" and len(test.columns()) == 1 and test.labels[0] in (*COMPARISONS, "&", "|"):
            whole, *parts = (Side(_evaluate(x, frame, is_learning=False), str(x)) for x in (test, *test.children))
            comparisons.check_not_foregone(test.labels[0], whole, parts)


def _refuse_random_slope(node: Node, frame: Frame) -> None:
    """(a | b) is "a or b" only if b holds truth values."""
    if node.kind == "chain" and node.labels[0] == "|" and node.children[-1].kind == "name":
        group = node.children[-1].text
        if not {parse_number(level) for level in as_factor(frame.column(group)).levels} <= {0, 1}:
            raise PtmessError(f"({node}) reads like a random effect. {random_effect_advice(group)}")


def _evaluate(node: Node, frame: Frame, learned: Constants | None = None, *, is_learning: bool) -> Column:
    named = frozenset(part.text for part in node.walk() if part.kind == "string")
    evaluator = _Evaluator(frame, is_learning, named, learned or Constants())
    with np.errstate(all="ignore"):
        column = evaluator.value(in_zone_of_columns(node, frame))
    undefined = np.isnan(column.values)
    if undefined.any() and not frame.is_invented and _NA not in node.walk():
        for name in node.columns():
            undefined &= ~np.isnan(frame.column(name).values)
        if undefined.any():
            raise PtmessError(f"{node} is undefined in {frame.where(undefined)}. Mend the values, or use ifelse().")
    return column


def _logical(truth: Array, missing: Array) -> Column:
    return Column(np.where(missing, np.nan, truth), "logical")


@dataclass(frozen=True)
class _Evaluator:
    frame: Frame
    is_learning: bool
    named: frozenset[str]
    learned: Constants

    def value(self, node: Node) -> Column:
        match node.kind:
            case "name":
                return self.frame.column(node.text)
            case "number":
                return Column(np.array([float(node.text)]))
            case "constant":
                value = CONSTANTS[SHORT_TRUTHS.get(node.text, node.text)]
                return Column(np.array([value]), "number" if node.text == "Inf" else "logical")
            case "string":
                return Column(np.zeros(1), "text", (node.text,))
            case "group":
                return self.value(node.children[0])
            case "prefix":
                x = self.numbers(node.children[0]).values
                return _logical(x == 0, np.isnan(x)) if node.text == "!" else Column(-x if node.text == "-" else x)
            case "chain":
                return self.chain(node)
        return self.call(node)

    def chain(self, node: Node) -> Column:
        first, second = node.children[:2]
        if node.labels[0] in COMPARISONS:
            return self.compare(node.labels[0], first, second)
        if node.labels[0] in "&|" and self.is_learning and node.columns():
            for child in node.children:
                if child.kind in ("number", "string"):
                    raise PtmessError(
                        f"In {node}, {child} stands alone. Repeat the comparison, or list values with %in%."
                    )
        left = self.side(first, second) if node.labels[0] == "%in%" else Side(self.value(first), str(first))
        for operator, child in zip(node.labels, node.children[1:], strict=True):
            left = replace(left, column=self.infix(operator, left, child))
        return left.column

    def side(self, node: Node, other: Node) -> Side:
        """Text that is matched against text stays text, even if every row spells a number."""
        column = self.value(node)
        against_text = any(item.kind == "string" for item in listed_values(other))
        if against_text and node.kind == "name" and column.kind != "date":
            column = self.frame.column(node.text, keep_text=True)
        return Side(column, str(node), fixed=not node.columns())

    def numbers(self, node: Node) -> Column:
        return as_numbers(self.value(node), str(node))

    def infix(self, operator: str, side: Side, node: Node) -> Column:
        if operator == "%in%":
            return self.among(side, [Side(self.value(item), str(item), fixed=True) for item in listed_values(node)])
        left, right = as_numbers(side.column, side.name), self.numbers(node)
        x, y = left.values, right.values
        if operator in ARITHMETIC:
            still_date = operator in "+-" and (left.kind == "date") != (right.kind == "date")
            return Column(ARITHMETIC[operator](x, y), "date" if still_date else "number")
        missing = np.isnan(x) | np.isnan(y)
        if operator == "&":
            false = (x == 0) | (y == 0)
            return _logical(~false, missing & ~false)
        true = (np.abs(x) > 0) | (np.abs(y) > 0)
        return _logical(true, missing & ~true)

    def compare(self, operator: str, first: Node, second: Node) -> Column:
        left, right = self.side(first, second), self.side(second, first)
        if self.is_learning and _NA in (first, second):
            raise PtmessError(f"A comparison with NA is never true. Write is.na({second if first == _NA else first}).")
        missing = np.isnan(left.column.values) | np.isnan(right.column.values)
        if operator in ORDERINGS:
            return _logical(ORDERINGS[operator](*self.ranks(left, right)), missing)
        equal = self.equal(right, left) if left.fixed else self.equal(left, right)
        return _logical(equal == (operator == "=="), missing)

    def ranks(self, left: Side, right: Side) -> tuple[Array, Array]:
        """An ordered factor's levels give the order, even if they spell numbers."""
        if left.column.ordered:
            return left.column.values, self.positions(right.column, left)
        if right.column.ordered:
            return self.positions(left.column, right), right.column.values
        return self.comparable(left, right, is_ordering=True)

    def comparable(self, left: Side, right: Side, *, is_ordering: bool) -> tuple[Array, Array]:
        left, right = (replace(side, column=as_numbers(side.column, side.name)) for side in (left, right))
        sides = (right, left) if left.fixed else (left, right)
        comparisons.check_kinds(*sides, is_ordering=is_ordering, is_learning=self.is_learning)
        return left.column.values, right.column.values

    def positions(self, values: Column, ordered: Side) -> Array:
        codes, unknown = match_levels(values, ordered.column.levels)
        if unknown:
            raise PtmessError(f"{ordered.name!r} has no level {listing(unknown)}. It has {ordered.holds()}.")
        return codes

    def equal(self, left: Side, right: Side) -> Array:
        if right.fixed:
            return self.among(left, [right]).values == 1
        if not (left.column.has_levels or right.column.has_levels):
            return np.equal(*self.comparable(left, right, is_ordering=False))
        if self.is_learning:
            comparisons.check_shared_values(left, right)
        factor = as_factor(right.column)
        return match_levels(left.column, factor.levels)[0] == factor.values

    def among(self, side: Side, items: list[Side]) -> Column:
        """R's %in%, which is never missing."""
        present = [item for item in items if not np.isnan(item.column.values[0])]
        wanted = [as_factor(item.column).levels[0] for item in present]
        column = side.column
        if column.has_levels:
            found = self.among_labels(side, wanted, as_spelled=all(item.column.has_levels for item in present))
        else:
            found = self.among_numbers(side, present)
        found |= np.isnan(column.values) & (len(present) < len(items))
        if self.is_learning and len(present) == len(items) and not found.any():
            comparisons.check_no_match(side, wanted)
        return Column(found.astype(float), "logical")

    def among_labels(self, side: Side, wanted: list[str], *, as_spelled: bool) -> Array:
        column = side.column
        codes, others = match_levels(column, wanted, as_spelled=as_spelled)
        found = ~np.isnan(codes)
        if column.kind == "text" and not as_spelled:
            if not found.any() and others:
                raise comparisons.never_true(side, ", ".join(wanted), "It is text: compare it with text, in quotes.")
            as_numbers(column, side.name)
        # A spelling that the expression names elsewhere has not been overlooked.
        others = [value for value in others if value not in self.named]
        comparisons.check_labels(side, wanted, others, is_learning=self.is_learning, is_found=bool(found.any()))
        if self.is_learning and column.kind == "text":
            refuse_gap_marks(others, side.name, side.name)
        return found

    def among_numbers(self, side: Side, items: list[Side]) -> Array:
        found = np.zeros(len(side.column.values), bool)
        for item in items if side.column.seen() else ():
            try:
                as_numbers(item.column, item.name)
            except PtmessError:
                # New rows may hold only the labels that spell numbers, such as 1 and 2 of 1, 2 and "3a".
                if not self.is_learning and side.column.kind == "number" and item.column.levels[0][:1].isdigit():
                    continue
                raise comparisons.never_true(side, f"the text {item.name}") from None
            found |= np.equal(*self.comparable(side, item, is_ordering=False))
        return found

    def call(self, node: Node) -> Column:
        if node.text in ("pmin", "pmax"):
            return self.extreme(node)
        if is_spline(node):
            raise PtmessError(f"{node} makes several columns, which only coxph and fit take. Use the plain covariate.")
        if node.text not in (*_MATHS, "I", "is.na", "ifelse"):
            return Functions(self.value, self.frame, self.learned).call(node)
        given = arguments(node)
        match node.text:
            case "I":
                return self.value(given["x"])
            case "is.na":
                return Column(np.isnan(self.value(given["x"]).values).astype(float), "logical")
            case "ifelse":
                # A test that blanks a code for missing, as in ifelse(x == 999, NA, x), need not find one.
                tester = replace(self, is_learning=False) if given["yes"] == _NA else self
                test = tester.numbers(given["test"]).values
                return self.choose(test, self.value(given["yes"]), self.value(given["no"]))
        values = _MATHS[node.text](self.numbers(given["x"]).values)
        return Column(values / np.log(self.numbers(given["base"]).values) if "base" in given else values)

    def extreme(self, node: Node) -> Column:
        given = arguments(node)
        parts = [self.numbers(x) for x in given["..."].children]
        skip_missing = Functions(self.value, self.frame, self.learned).flag(given, "na.rm")
        pair = {"pmin": (np.minimum, np.fmin), "pmax": (np.maximum, np.fmax)}[node.text][skip_missing]
        return Column(reduce(pair, [part.values for part in parts]), "date" if parts[0].kind == "date" else "number")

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
