"""R's short vectors, such as c(1, 2), 0:4/4 and quantile(x), spelled out as one expression per value."""

import math
from dataclasses import replace

import numpy as np

from ptmess._formula.calls import arguments
from ptmess._formula.syntax import ARITHMETIC, Node, error_at

_MAX_VALUES = 10_000
_QUARTILES = Node("call", "c", tuple(Node("number", p) for p in ("0", "0.25", "0.5", "0.75", "1")), ("",) * 5)
# As in R, so that seq(0, 0.3, 0.1) reaches its end.
_FUZZ = 1e-10


def listed_values(node: Node, source: str = "") -> tuple[Node, ...]:
    """The values of a vector. Any other expression is a vector of one."""
    if node.is_call("c"):
        return tuple(value for child in node.children for value in listed_values(child, source))
    if node.is_call("quantile"):
        given = arguments(node, source)
        probabilities = listed_values(given.get("probs", _QUARTILES), source)
        return tuple(replace(node, children=(given["x"], p), labels=("", "")) for p in probabilities)
    if node.is_call("seq") or (node.kind == "chain" and node.labels == (":",)):
        return tuple(replace(Node("number", repr(x)), start=node.start, end=node.end) for x in _sequence(node, source))
    if node.kind == "group" or (node.kind == "chain" and node.labels[0] in ARITHMETIC):
        parts = [listed_values(child, source) for child in node.children]
        if len(long := [i for i, part in enumerate(parts) if len(part) > 1]) == 1:
            before, after = node.children[: long[0]], node.children[long[0] + 1 :]
            return tuple(replace(node, children=(*before, value, *after)) for value in parts[long[0]])
    return (node,)


def _sequence(node: Node, source: str) -> list[float]:
    nodes = arguments(node, source) if node.kind == "call" else dict(zip(("from", "to"), node.children, strict=True))
    try:
        given = {name: _number(child) for name, child in nodes.items()}
        first, last = given["from"], given["to"]
        step = given.get("by", math.copysign(1, last - first))
        if "length.out" in given:
            step = (last - first) / (math.ceil(given["length.out"]) - 1)
        count = math.floor((last - first) / step + _FUZZ) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= _MAX_VALUES or len(nodes) > 3:
        message = f"A range needs fixed numbers that give 1 to {_MAX_VALUES:,} values, as in 1:3 or seq(0, 1, 0.25)."
        raise error_at(source, node, message)
    values = [first + i * step for i in range(count)]
    return [*values[:-1], last] if "length.out" in given else [(min if step > 0 else max)(x, last) for x in values]


@np.errstate(all="raise")
def _number(node: Node) -> float:
    if node.kind == "number":
        return float(node.text)
    if node.kind == "group" or (node.kind == "prefix" and node.text != "!"):
        return _number(node.children[0]) * (-1 if node.text == "-" else 1)
    if node.kind != "chain" or node.labels[0] not in ARITHMETIC:
        raise ValueError(node)
    value = _number(node.children[0])
    for symbol, child in zip(node.labels, node.children[1:], strict=True):
        value = float(ARITHMETIC[symbol](value, _number(child)))
    return value
