"""Refuse whatever the evaluator does not know, before any data are read."""

from ptmess._errors import listing, nearest
from ptmess._formula.calls import (
    SIGNATURES,
    SPLINES,
    SUMMARIES,
    VARIADIC,
    arguments,
    is_spline,
    split_arguments,
    varies_by_row,
)
from ptmess._formula.syntax import Node, error_at
from ptmess._formula.vectors import listed_values

_PER_ROW = ("x", "base", "test", "yes", "no")
_LABELS = ("levels", "labels")
_VECTORS = ("breaks", "knots", "Boundary.knots", "parms")
_REFUSALS = {
    **{name: f"{name}() belongs on the left of ~, with + between events." for name in ("Surv", "Surv_CNSR")},
    **{name: f"{name}() must be a term of its own, on the right of ~." for name in ("cluster", "offset")},
    **{x: f"{x}() must be a term, or part of an interaction, on the right of ~." for x in ("strata", *SPLINES)},
    **{name: f"{name}() can only follow %in%, or give levels, labels, breaks or knots." for name in ("c", "seq")},
}


def check_variable(node: Node, source: str) -> None:
    """A term's variable may be more than an expression: a spline, or strata()."""
    if is_spline(node):
        if not varies_by_row(arguments(node, source)["x"]):
            raise error_at(source, node, f"{node.text}() needs a column.")
        _check_arguments(arguments(node, source), source)
    elif node.is_call("strata"):
        if set(node.labels) != {""}:
            raise error_at(source, node, "strata() takes one or more variables, and no options.")
        _check_parts(node, source)
    else:
        check_expression(node, source)


def check_expression(node: Node, source: str) -> None:
    children = node.children
    if node.kind == "dot":
        raise error_at(source, node, "`.` stands for the other columns, and cannot be part of an expression.")
    if node.kind == "call":
        _check_call(node, source)
        return
    if node.kind == "chain" and node.labels[0] == ":":
        raise error_at(source, node, "Ranges can only follow %in%, or give levels, labels, breaks or knots.")
    if node.kind == "chain" and node.labels[0] == "%in%":
        for values in children[1:]:
            _check_labels(values, source)
        children = children[:1]
    for child in children:
        check_expression(child, source)


def _check_call(node: Node, source: str) -> None:
    if node.text in VARIADIC:
        options = VARIADIC[node.text]
        if "" not in node.labels or set(node.labels) - {"", *options}:
            raise error_at(source, node, f"{node.text}() takes one or more values, and optionally {listing(options)}.")
        if node.text == "interaction":
            _check_parts(node, source)
        else:
            for child in node.children:
                check_expression(child, source)
    elif node.text in SIGNATURES:
        if node.text == "quantile" and len(listed_values(node, source)) != 1:
            raise error_at(
                source, node, "Several quantiles can only be breaks or knots. Ask for one: quantile(x, 0.75)."
            )
        if node.text in ("min", "max") and len(split_arguments(node)[0]) > 1:
            raise error_at(source, node, f"{node.text}() gives one number for all rows. Use p{node.text}().")
        given = arguments(node, source)
        if node.text in (*SUMMARIES, "scale", "cut") and not varies_by_row(given["x"]):
            raise error_at(source, node, f"{node.text}() needs a column.")
        _check_arguments(given, source)
    else:
        known = [*SIGNATURES, *VARIADIC, *SPLINES, "strata", "offset", "cluster"]
        unknown = f"{node.text}() is not supported.{nearest(node.text, known)} Formulas know {', '.join(known)}."
        raise error_at(source, node, _REFUSALS.get(node.text, unknown))


def _check_parts(node: Node, source: str) -> None:
    parts, options = split_arguments(node)
    for part in parts:
        check_expression(part, source)
        if not varies_by_row(part):
            raise error_at(source, part, "Expected a column. Quote names with backticks: `tumour size`.")
    _check_arguments(options, source)


def _check_arguments(given: dict[str, Node], source: str) -> None:
    for name, node in given.items():
        if name in _LABELS:
            _check_labels(node, source)
            continue
        if name not in _PER_ROW and varies_by_row(node):
            raise error_at(
                source, node, f"{name} = takes the same value for all rows, not a column. Put text in quotes."
            )
        for value in listed_values(node, source) if name in _VECTORS else [node]:
            check_expression(value, source)


def _check_labels(node: Node, source: str) -> None:
    if node.columns() or not listed_values(node, source):
        raise error_at(source, node, 'Expected fixed values, such as c(1, 2) or c("a", "b").')
    for value in listed_values(node, source):
        check_expression(value, source)
