"""A whole formula: its Surv() calls, its cluster(), strata() and offset(), and its covariates."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ptmess._formula.calls import SUMMARIES, arguments, is_spline
from ptmess._formula.checks import column_expression
from ptmess._formula.syntax import SHORT_TRUTHS, Node, error_at, parse_sides, quote_name
from ptmess._formula.terms import expand

# R's types for an event that is seen only at visits, each with its arguments.
_INTERVAL_ARGUMENTS = {
    "interval2": ("left", "right"),
    "interval": ("left", "right", "status"),
    "left": ("time", "status"),
}
# Words that the names of two ends may share without naming their event.
_WORDS_FOR_TIME = re.compile(r"t|time|age|date|dt|day|week|month|year|visit|end|bound|obs|\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Surv:
    """One Surv() call. `name` is the status as typed, unless it `is_named`. Without a status, every row is an event.

    Surv_CNSR() has a `censoring_flag`, and its status is that the flag is 0. First() and Recur() name a
    `table_event`, and their time and status are columns that are made from the table of events.

    An event that is seen only at visits has an `interval_type`, which is R's type. Its `time` is the right end.
    """

    name: str
    entry: Node | None
    time: Node
    status: Node | None
    is_named: bool = False
    censoring_flag: Node | None = None
    table_event: str | None = None
    recurs: bool = False
    interval_type: str | None = None
    left: Node | None = None

    def columns(self) -> list[str]:
        return [name for part in (self.entry, self.left, self.time, self.status) if part for name in part.columns()]

    def exit_column(self) -> str | None:
        """The column that says when follow-up ended, as days does in days / 365.25 and end in end - start."""
        return self._after_entry(self.time)

    def late_columns(self) -> list[str]:
        """The columns that are known only at the end of follow-up."""
        ends = [self._after_entry(end) for end in (self.left, self.time) if end]
        return [name for name in ends if name] + (self.status.columns()[:1] if self.status else [])

    def _after_entry(self, time: Node) -> str | None:
        at_entry = self.entry.columns() if self.entry else []
        return next((name for name in time.columns() if name not in at_entry), None)

    def entry_columns(self) -> list[str]:
        """The columns that say when follow-up began: the entry's, and start in end - start."""
        is_difference = any(node.labels == ("-",) and len(node.columns()) == 2 for node in self.time.walk())
        subtracted = self.time.columns()[1:] if is_difference and len(self.time.columns()) == 2 else []
        return self.entry.columns() if self.entry else subtracted


@dataclass(frozen=True)
class Formula:
    """`right` has lost its cluster() and its offset(), whose arguments are held apart. It keeps its strata()."""

    source: str
    left: str
    survs: tuple[Surv, ...]
    cluster: Node | None
    right: Node
    offsets: tuple[Node, ...] = ()

    @cached_property
    def strata(self) -> tuple[Node, ...]:
        """The strata() calls that are terms or parts of terms."""
        return tuple(node for node in self._special_variables if node.is_call("strata"))

    def stand_ins(self) -> list[str]:
        """Sentences that say what `fit` makes of strata and splines."""
        return [
            f"{node} stands for {arguments(node)['x']}: the method decides the shape of its effect."
            if is_spline(node)
            else f"{node} stands for a factor: its levels get no baseline hazards of their own."
            for node in self._special_variables
        ]

    @cached_property
    def _special_variables(self) -> tuple[Node, ...]:
        calls = {node for node in self.right.walk() if node.is_call("strata") or is_spline(node)}
        # Any one name stands in for `.`, which brings no calls.
        return (
            tuple(node for node in expand(self.right, self.source, ["."]).variables if node in calls) if calls else ()
        )


def parse(source: str) -> Formula:
    left, right = parse_sides(source)
    _refuse_random_effects(right, source)
    clusters: list[Node] = []
    offsets: list[Node] = []
    right = _without("offset", _without("cluster", right, clusters), offsets)
    if len(clusters) > 1:
        raise error_at(source, clusters[1], "A formula can have only one cluster().")
    cluster = column_expression(arguments(clusters[0], source)["x"], source) if clusters else None
    offsets = [column_expression(arguments(node, source)["x"], source) for node in dict.fromkeys(offsets)]
    survs = _with_distinct_names([_surv(node, source) for node in _summands(left)])
    if any(x.table_event for x in survs) and any(x.interval_type for x in survs):
        raise error_at(
            source, left, "First() and Recur() are not supported beside an event that is seen only at visits."
        )
    if any(x.table_event for x in survs) and any(x.entry for x in survs):
        raise error_at(
            source, left, "First() and Recur() take no delayed entry. Count all times from each one's entry."
        )
    return Formula(source, source[: left.end], survs, cluster, right, tuple(offsets))


def with_truths_spelled_out(source: str, columns: Container[str]) -> str:
    """The formula with TRUE and FALSE for each T and F that stands where a value may, and names no column."""
    found = [
        child
        for side in parse_sides(source)
        for node in side.walk()
        for child in _value_places(node)
        if child.kind == "name" and source[child.start : child.end] in SHORT_TRUTHS and child.text not in columns
    ]
    for node in sorted(found, key=lambda node: -node.start):
        source = source[: node.start] + SHORT_TRUTHS[node.text] + source[node.end :]
    return source


def _value_places(node: Node) -> tuple[Node, ...]:
    if node.is_call("c"):
        return node.children
    is_match = node.kind == "chain" and node.labels[0] in ("==", "!=", "%in%")
    has_options = node.kind == "call" and node.text in ("ifelse", "scale", "cut", "relevel", "median", "quantile")
    return node.children[1:] if is_match or has_options else ()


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


def _without(function: str, node: Node, found: list[Node]) -> Node:
    if node.is_call(function):
        found.append(node)
        return Node("number", "1", start=node.start, end=node.end)
    if node.kind != "chain" or node.labels[0] not in "+-":
        return node
    signed = zip(("+", *node.labels), node.children, strict=True)
    return replace(node, children=tuple(_without(function, x, found) if sign == "+" else x for sign, x in signed))


def _surv(node: Node, source: str) -> Surv:
    if not any(map(node.is_call, _READERS)):
        raise error_at(source, node, "The left side must be one or more Surv(time, status), joined by +.")
    for part in node.walk():
        if part.kind == "call" and part.text in (*SUMMARIES, "scale"):
            message = f"{part.text}() would give each data set another outcome. Write the number in its place."
            raise error_at(source, part, message + " For the earlier of two times, use pmin()." * (part.text == "min"))
    given = arguments(node, source)
    name = given.pop("name", None)
    surv = _READERS[node.text](given, source)
    if name is None:
        return surv
    if name.kind != "string" or not name.text.strip():
        raise error_at(source, name, "An event's name is text in quotes, as in name = 'Relapse'.")
    return replace(surv, name=name.text, is_named=True)


def _cdisc_surv(given: dict[str, Node], source: str) -> Surv:
    """In CDISC's ADTTE, CNSR is 0 for an event. The event of CNSR_OS is named OS, and that of CNSR "event"."""
    time, flag = (column_expression(given.get(name, Node("name", name)), source) for name in ("AVAL", "CNSR"))
    name = re.sub(r"^cnsr[_.]?|[_.]?cnsr$", "", flag.columns()[0], flags=re.IGNORECASE) or "event"
    operand = Node("group", "", (flag,)) if flag.kind in ("chain", "prefix") else flag
    status = Node("chain", "", (operand, Node("number", "0")), ("==",), flag.start, flag.end)
    return Surv(name, None, time, status, censoring_flag=flag)


def _plain_surv(given: dict[str, Node], source: str) -> Surv:
    style = given.pop("type", None)
    parts = [column_expression(given[name], source) for name in ("time", "time2", "event") if name in given]
    if style and style.kind == "string" and style.text in _INTERVAL_ARGUMENTS:
        entry = column_expression(given["entry"], source) if "entry" in given else None
        return _interval_surv(style, parts, entry, source)
    if "entry" in given:
        message = "entry = is for type = 'interval2'. With exact times, write Surv(entry, time, status)."
        raise error_at(source, given["entry"], message)
    entry = parts.pop(0) if len(parts) == 3 else None
    if style and style != Node("string", "counting" if entry else "right"):
        message = (
            "This type is not supported: only Surv(time, status), Surv(entry, time, status) and "
            "Surv(left, right, type = 'interval2') are, with 'interval' and 'left' as other forms of the last."
        )
        raise error_at(source, style, message)
    last = parts[-1]
    name = last.text if last.kind == "name" else source[last.start : last.end]
    return Surv(name, entry, parts[0], last if len(parts) == 2 else None)


def _interval_surv(style: Node, parts: list[Node], entry: Node | None, source: str) -> Surv:
    expected = _INTERVAL_ARGUMENTS[style.text]
    if len(parts) != len(expected):
        form = f"Surv({', '.join(expected)}, type = '{style.text}')"
        raise error_at(source, style, f"This type is written {form}. For delayed entry, add entry = its column.")
    given = dict(zip(expected, parts, strict=True))
    right = given.get("right") or given["time"]
    surv = Surv("event", entry, right, given.get("status"), interval_type=style.text, left=given.get("left"))
    return replace(surv, name=_shared_words(surv.late_columns()[:2]) or surv.name)


def _shared_words(names: list[str]) -> str:
    """The event of caries_left and caries_right is named caries."""
    if len(set(names)) < 2:
        return ""
    first, second = (re.split(r"[_. ]", name) for name in names)
    return "_".join(x for x in first if x in second and not _WORDS_FOR_TIME.fullmatch(x.removesuffix("s")))


def _with_distinct_names(survs: list[Surv]) -> tuple[Surv, ...]:
    """An event that is seen at visits takes the name of its right end, if its default is another's too."""
    names = [surv.name for surv in survs]
    clashes = [x for x in survs if x.interval_type and not x.is_named and names.count(x.name) > 1]
    return tuple(replace(x, name=x.exit_column() or x.name) if x in clashes else x for x in survs)


def _table_surv(given: dict[str, Node], source: str, *, recurs: bool) -> Surv:
    if given["event"].kind not in ("name", "string"):
        raise error_at(source, given["event"], "Name one kind of event, as in First(stroke) or Recur('heart failure').")
    kind, which = given["event"].text, "next" if recurs else "first"
    time, status = Node("name", f"(time of the {which} {kind})"), Node("name", f"({which} {kind})")
    return Surv(kind, None, time, status, is_named=True, table_event=kind, recurs=recurs)


_READERS: dict[str, Callable[[dict[str, Node], str], Surv]] = {
    "Surv": _plain_surv,
    "Surv_CNSR": _cdisc_surv,
    "First": partial(_table_surv, recurs=False),
    "Recur": partial(_table_surv, recurs=True),
}
