"""Refuse whatever the evaluator does not know, before any data are read."""

from ptmess._errors import nearest
from ptmess._formula.calls import SIGNATURES, SPLINES, SUMMARIES, arguments, is_spline, varies_by_row
from ptmess._formula.syntax import Node, error_at
from ptmess._formula.vectors import listed_values

# What each parameter takes. Any other takes one value for all rows.
_TAKES = {
    **dict.fromkeys(["x", "base", "test", "yes", "no"], "rows"),
    **dict.fromkeys(["levels", "labels"], "labels"),
    **dict.fromkeys(["breaks", "knots", "Boundary.knots", "parms"], "vector"),
}
_REFUSALS = {
    **{name: f"{name}() belongs on the left of ~, with + between events." for name in ("Surv", "Surv_CNSR")},
    **{name: f"{name}() must be a term of its own, on the right of ~." for name in ("cluster", "offset")},
    **{x: f"{x}() must be a term, or part of an interaction, on the right of ~." for x in ("strata", *SPLINES)},
    **{name: f"{name}() can only follow %in%, or give levels, labels, breaks or knots." for name in ("c", "seq")},
}


def check_variable(node: Node, source: str) -> None:
    """A term's variable may be more than an expression: a spline, or strata()."""
    if is_spline(node) or node.is_call("strata"):
        _check_call(node, source)
    else:
        column_expression(node, source)


def column_expression(node: Node, source: str) -> Node:
    """The node, which must be an expression with a value for each row."""
    _check_expression(node, source)
    if not varies_by_row(node):
        raise error_at(source, node, "This must use a column. Quote names with backticks: `tumour size`.")
    return node


def _check_expression(node: Node, source: str) -> None:
    children = node.children
    if node.kind == "dot":
        raise error_at(source, node, "`.` stands for the other columns, and cannot be part of an expression.")
    if node.kind == "call":
        if node.text in _REFUSALS:
            raise error_at(source, node, _REFUSALS[node.text])
        _check_call(node, source)
        return
    if node.kind == "chain" and node.labels[0] == ":":
        raise error_at(source, node, "Ranges can only follow %in%, or give levels, labels, breaks or knots.")
    if node.kind == "chain" and node.labels[0] == "%in%":
        for values in children[1:]:
            _check_labels(values, source)
        children = children[:1]
    for child in children:
        _check_expression(child, source)


def _check_call(node: Node, source: str) -> None:
    function = node.text
    if function not in SIGNATURES:
        known = f"{nearest(function, SIGNATURES)} Formulas know {', '.join(SIGNATURES)}."
        raise error_at(source, node, f"{function}() is not supported.{known}")
    if function == "quantile" and len(listed_values(node, source)) != 1:
        raise error_at(source, node, "Several quantiles can only be breaks or knots. Ask for one: quantile(x, 0.75).")
    if function in ("min", "max") and node.labels.count("") > 1:
        raise error_at(source, node, f"{function}() gives one number for all rows. Use p{function}().")
    given = arguments(node, source)
    if function in (*SUMMARIES, *SPLINES, "scale", "cut") and not varies_by_row(given["x"]):
        raise error_at(source, node, f"{function}() needs a column.")
    check_part = _check_expression if function in ("pmin", "pmax") else column_expression
    for part in given.pop("...").children if "..." in given else ():
        check_part(part, source)
    for name, value in given.items():
        _check_argument(name, value, source)


def _check_argument(name: str, node: Node, source: str) -> None:
    takes = _TAKES.get(name)
    if takes == "labels":
        _check_labels(node, source)
        return
    if takes != "rows" and varies_by_row(node):
        raise error_at(source, node, f"{name} = takes the same value for all rows, not a column. Put text in quotes.")
    for value in listed_values(node, source) if takes == "vector" else [node]:
        _check_expression(value, source)


def _check_labels(node: Node, source: str) -> None:
    if node.columns() or not listed_values(node, source):
        raise error_at(source, node, 'Expected fixed values, such as c(1, 2) or c("a", "b").')
    for value in listed_values(node, source):
        _check_expression(value, source)
