"""The functions that a formula may call, and R's matching of their arguments."""

from ptmess._errors import listing
from ptmess._formula.syntax import Node, error_at

# Each of these turns a column into one number.
SUMMARIES = ("median", "quantile", "mean", "sd", "min", "max")
SPLINES = ("ns", "bs", "poly", "rcs", "pspline")
# Each function's parameters, and how many of them it needs. As in R, "..." takes any number of values.
SIGNATURES = {
    **dict.fromkeys(["I", "log2", "log10", "log1p", "exp", "sqrt", "abs", "is.na"], (("x",), 1)),
    "log": (("x", "base"), 1),
    "round": (("x", "digits"), 1),
    "scale": (("x", "center", "scale"), 1),
    "ifelse": (("test", "yes", "no"), 3),
    **dict.fromkeys(["factor", "ordered"], (("x", "levels", "labels"), 1)),
    **dict.fromkeys(["as.factor", "as.numeric", "as.integer", "as.character"], (("x",), 1)),
    "relevel": (("x", "ref"), 2),
    "cut": (("x", "breaks", "labels", "include.lowest", "right", "dig.lab"), 2),
    **dict.fromkeys(SUMMARIES, (("x", "na.rm"), 1)),
    "quantile": (("x", "probs", "na.rm"), 1),
    **dict.fromkeys(["pmin", "pmax"], (("...", "na.rm"), 1)),
    "interaction": (("...", "sep", "drop", "lex.order"), 1),
    "ns": (("x", "df", "knots", "Boundary.knots"), 1),
    "bs": (("x", "df", "knots", "degree", "Boundary.knots"), 1),
    "poly": (("x", "degree", "raw"), 1),
    "rcs": (("x", "parms"), 1),
    "pspline": (("x", "df", "theta", "nterm", "degree"), 1),
    "strata": (("...",), 1),
    **dict.fromkeys(["offset", "cluster"], (("x",), 1)),
    "seq": (("from", "to", "by", "length.out"), 2),
    "Surv": (("time", "time2", "event", "type", "name", "entry"), 1),
    **dict.fromkeys(["First", "Recur"], (("event", "name"), 1)),
    "Surv_CNSR": (("AVAL", "CNSR", "name"), 0),
}


def arguments(call: Node, source: str = "") -> dict[str, Node]:
    """Match by name, then by position. "..." gets a call of c() with all the positional arguments."""
    parameters, needed = SIGNATURES[call.text]
    matched: dict[str, Node] = {}
    positional = []
    for name, child in zip(call.labels, call.children, strict=True):
        if not name:
            positional.append(child)
        elif name in parameters and name != "..." and name not in matched:
            matched[name] = child
        else:
            message = f"{call.text}() takes {listing(parameters, 6)}, each once, so not {name!r}. Compare with ==."
            raise error_at(source, child, message)
    if positional and "..." in parameters:
        positional = [Node("call", "c", tuple(positional), ("",) * len(positional))]
    free = [name for name in parameters if name not in matched]
    matched.update(zip(free, positional, strict=False))
    if len(positional) > len(free) or any(name not in matched for name in parameters[:needed]):
        raise error_at(source, call, f"Wrong number of arguments: {call.text}() takes {listing(parameters, 6)}.")
    return matched


def is_spline(node: Node) -> bool:
    """Whether the variable is ns(), bs(), poly(), rcs() or pspline()."""
    return node.kind == "call" and node.text in SPLINES


def varies_by_row(node: Node) -> bool:
    """Whether a column is used other than through a summary, such as its median."""
    if node.kind == "call" and node.text in SUMMARIES:
        return False
    return node.kind == "name" or any(map(varies_by_row, node.children))
