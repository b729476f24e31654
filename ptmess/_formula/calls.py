"""The functions that a formula may call, and R's matching of their arguments."""

from ptmess._errors import listing, nearest
from ptmess._formula.syntax import Node, error_at

# Each function's parameters, and how many of them it needs.
_SIGNATURES = {
    **dict.fromkeys(["I", "log2", "log10", "log1p", "exp", "sqrt", "abs", "is.na"], (("x",), 1)),
    "log": (("x", "base"), 1),
    "factor": (("x", "levels", "labels"), 1),
    "ifelse": (("test", "yes", "no"), 3),
}
_OUTER_SIGNATURES = {
    "Surv": (("time", "time2", "event", "type", "name"), 1),
    "Surv_CNSR": (("AVAL", "CNSR", "name"), 0),
    **dict.fromkeys(["cluster", "offset"], (("x",), 1)),
}
_REFUSALS = {
    **{name: f"{name}() belongs on the left of ~, with + between events." for name in ("Surv", "Surv_CNSR")},
    **{name: f"{name}() must be a term of its own, on the right of ~." for name in ("cluster", "offset")},
    "strata": "strata() must be a term, or part of an interaction, on the right of ~.",
    "c": "c() can only follow %in%, or give the levels or labels of factor().",
}


def arguments(call: Node, source: str = "") -> dict[str, Node]:
    """Match by name, then by position."""
    parameters, needed = _SIGNATURES.get(call.text) or _OUTER_SIGNATURES[call.text]
    matched: dict[str, Node] = {}
    for name, child in zip(call.labels, call.children, strict=True):
        if name and (name not in parameters or name in matched):
            message = f"{call.text}() takes {listing(parameters)}, each once, so not {name!r}. Compare with ==."
            raise error_at(source, child, message)
        if name:
            matched[name] = child
    free = [name for name in parameters if name not in matched]
    positional = [child for name, child in zip(call.labels, call.children, strict=True) if not name]
    matched.update(zip(free, positional, strict=False))
    if len(positional) > len(free) or any(name not in matched for name in parameters[:needed]):
        raise error_at(source, call, f"Wrong number of arguments: {call.text}() takes {listing(parameters)}.")
    return matched


def check_variable(node: Node, source: str) -> None:
    """A term's variable may be more than an expression."""
    if not node.is_call("strata"):
        check_expression(node, source)
        return
    if set(node.labels) != {""}:
        raise error_at(source, node, "strata() takes one or more variables, and no options.")
    for child in node.children:
        check_expression(child, source)


def check_expression(node: Node, source: str) -> None:
    """Refuse whatever the evaluator does not know, before any data are read."""
    children = node.children
    if node.kind == "dot":
        raise error_at(source, node, "`.` stands for the other columns, and cannot be part of an expression.")
    if node.kind == "chain" and node.labels[0] == ":":
        raise error_at(source, node, "Ranges are not supported. List the values with c().")
    if node.kind == "chain" and node.labels[0] == "%in%":
        for values in children[1:]:
            _check_values(values, source)
        children = children[:1]
    elif node.is_call("pmin") or node.is_call("pmax"):
        if "" not in node.labels or set(node.labels) - {"", "na.rm"}:
            raise error_at(source, node, f"{node.text}() takes one or more values, and optionally na.rm.")
    elif node.kind == "call" and node.text not in _SIGNATURES:
        known = [*_SIGNATURES, "pmin", "pmax"]
        unknown = f"{node.text}() is not supported.{nearest(node.text, known)} Formulas know {', '.join(known)}."
        raise error_at(source, node, _REFUSALS.get(node.text, unknown))
    elif node.kind == "call":
        matched = arguments(node, source)
        for name in ("levels", "labels"):
            if name in matched:
                _check_values(matched.pop(name), source)
        children = tuple(matched.values())
    for child in children:
        check_expression(child, source)


def listed_values(node: Node) -> tuple[Node, ...]:
    return node.children if node.is_call("c") else (node,)


def _check_values(node: Node, source: str) -> None:
    if node.columns() or not listed_values(node):
        raise error_at(source, node, 'Expected fixed values, such as c(1, 2) or c("a", "b").')
    for value in listed_values(node):
        check_expression(value, source)
