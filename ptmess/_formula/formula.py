"""A whole formula: its Surv() calls, its cluster() and its covariates."""

from dataclasses import dataclass, replace

from ptmess._formula.calls import arguments, check_expression
from ptmess._formula.syntax import Node, error_at, parse_sides, quote_name


@dataclass(frozen=True)
class Surv:
    """One Surv() call. `name` is the status as typed; without a status, every row is an event."""

    name: str
    entry: Node | None
    time: Node
    status: Node | None

    def columns(self) -> list[str]:
        return [name for part in (self.entry, self.time, self.status) if part for name in part.columns()]

    def exit_column(self) -> str | None:
        """The column that says when follow-up ended, as days does in days / 365.25 and end in end - start."""
        at_entry = self.entry.columns() if self.entry else []
        return next((name for name in self.time.columns() if name not in at_entry), None)


@dataclass(frozen=True)
class Formula:
    source: str
    left: str
    survs: tuple[Surv, ...]
    cluster: Node | None
    right: Node


def parse(source: str) -> Formula:
    left, right = parse_sides(source)
    _refuse_random_effects(right, source)
    clusters: list[Node] = []
    right = _without_clusters(right, clusters)
    if len(clusters) > 1:
        raise error_at(source, clusters[1], "A formula can have only one cluster().")
    cluster = _column_expression(arguments(clusters[0], source)["x"], source) if clusters else None
    return Formula(source, source[: left.end], tuple(_surv(node, source) for node in _summands(left)), cluster, right)


def random_effect_advice(group: str) -> str:
    name = quote_name(group)
    return (
        f"Random effects are not supported. In this term's place, write factor({name}) for an effect of each group, "
        f"or cluster({name}) for intervals that allow for the groups."
    )


def _refuse_random_effects(node: Node, source: str) -> None:
    """R's model formulas would read (1 | centre) as "1 or centre", which is always true."""
    is_bar = node.kind == "chain" and node.labels[0] == "|"
    has_intercept = is_bar and any(summand.kind == "number" for summand in _summands(node.children[0]))
    if has_intercept and (groups := node.children[-1].columns()):
        raise error_at(source, node, random_effect_advice(groups[0]))
    if node.kind != "call":
        for child in node.children:
            _refuse_random_effects(child, source)


def _summands(node: Node) -> list[Node]:
    if node.kind == "group" or (node.kind == "chain" and set(node.labels) == {"+"}):
        return [summand for child in node.children for summand in _summands(child)]
    return [node]


def _without_clusters(node: Node, found: list[Node]) -> Node:
    if node.is_call("cluster"):
        found.append(node)
        return Node("number", "1", start=node.start, end=node.end)
    if node.kind != "chain" or node.labels[0] not in "+-":
        return node
    signed = zip(("+", *node.labels), node.children, strict=True)
    return replace(node, children=tuple(_without_clusters(x, found) if sign == "+" else x for sign, x in signed))


def _surv(node: Node, source: str) -> Surv:
    if not node.is_call("Surv"):
        raise error_at(source, node, "The left side must be one or more Surv(time, status), joined by +.")
    given = arguments(node, source)
    style = given.pop("type", None)
    parts = [_column_expression(given[name], source) for name in ("time", "time2", "event") if name in given]
    entry = parts.pop(0) if len(parts) == 3 else None
    if style and style != Node("string", "counting" if entry else "right"):
        message = "This type is not supported: only Surv(time, status) and Surv(entry, time, status) are."
        raise error_at(source, style, message)
    last = parts[-1]
    name = last.text if last.kind == "name" else source[last.start : last.end]
    return Surv(name, entry, parts[0], last if len(parts) == 2 else None)


def _column_expression(node: Node, source: str) -> Node:
    check_expression(node, source)
    if not node.columns():
        raise error_at(source, node, "Expected a column. Quote names with backticks: `tumour size`.")
    return node
