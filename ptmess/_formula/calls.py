"""The functions that a formula may call, and R's matching of their arguments."""

from ptmess._errors import listing
from ptmess._formula.syntax import Node, error_at

# Each of these turns a column into one number.
SUMMARIES = ("median", "quantile", "mean", "sd", "min", "max")
# Each function's parameters, and how many of them it needs.
SIGNATURES = {
    **dict.fromkeys(["I", "log2", "log10", "log1p", "exp", "sqrt", "abs", "is.na"], (("x",), 1)),
    "log": (("x", "base"), 1),
    "round": (("x", "digits"), 1),
    "scale": (("x", "center", "scale"), 1),
    "ifelse": (("test", "yes", "no"), 3),
    "factor": (("x", "levels", "labels"), 1),
    **dict.fromkeys(["as.factor", "as.numeric", "as.character"], (("x",), 1)),
    "relevel": (("x", "ref"), 2),
    "cut": (("x", "breaks", "labels", "include.lowest", "right", "dig.lab"), 2),
    **dict.fromkeys(SUMMARIES, (("x", "na.rm"), 1)),
    "quantile": (("x", "probs", "na.rm"), 1),
}
# Functions of any number of columns, and their options.
VARIADIC = {"pmin": ("na.rm",), "pmax": ("na.rm",), "interaction": ("sep", "drop", "lex.order")}
SPLINES = {
    "ns": (("x", "df", "knots", "Boundary.knots"), 1),
    "bs": (("x", "df", "knots", "degree", "Boundary.knots"), 1),
    "poly": (("x", "degree", "raw"), 1),
    "rcs": (("x", "parms"), 1),
    "pspline": (("x", "df", "theta", "nterm", "degree"), 1),
}
_OUTER_SIGNATURES = {
    "Surv": (("time", "time2", "event", "type", "name"), 1),
    "Surv_CNSR": (("AVAL", "CNSR", "name"), 0),
    **dict.fromkeys(["cluster", "offset"], (("x",), 1)),
    "seq": (("from", "to", "by", "length.out"), 2),
}


def arguments(call: Node, source: str = "") -> dict[str, Node]:
    """Match by name, then by position."""
    parameters, needed = SIGNATURES.get(call.text) or SPLINES.get(call.text) or _OUTER_SIGNATURES[call.text]
    matched: dict[str, Node] = {}
    for name, child in zip(call.labels, call.children, strict=True):
        if name and (name not in parameters or name in matched):
            message = f"{call.text}() takes {listing(parameters, 6)}, each once, so not {name!r}. Compare with ==."
            raise error_at(source, child, message)
        if name:
            matched[name] = child
    free = [name for name in parameters if name not in matched]
    positional, _ = split_arguments(call)
    matched.update(zip(free, positional, strict=False))
    if len(positional) > len(free) or any(name not in matched for name in parameters[:needed]):
        raise error_at(source, call, f"Wrong number of arguments: {call.text}() takes {listing(parameters, 6)}.")
    return matched


def split_arguments(call: Node) -> tuple[list[Node], dict[str, Node]]:
    """The positional arguments, and the named ones."""
    pairs = list(zip(call.labels, call.children, strict=True))
    return [child for name, child in pairs if not name], {name: child for name, child in pairs if name}


def is_spline(node: Node) -> bool:
    """Whether the variable is ns(), bs(), poly(), rcs() or pspline()."""
    return node.kind == "call" and node.text in SPLINES


def varies_by_row(node: Node) -> bool:
    """Whether a column is used other than through a summary, such as its median."""
    if node.kind == "call" and node.text in SUMMARIES:
        return False
    return node.kind == "name" or any(map(varies_by_row, node.children))
