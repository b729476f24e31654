"""Formula text to a tree and back, with R's grammar and precedence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ptmess._errors import PtmessError

MAX_LENGTH = 2_000_000
MAX_NESTING = 100

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
# The R packages whose functions a formula knows, and which may be named before them.
_PACKAGES = "survival|splines|stats|base|rms|ggsurvfit"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?(?![\w.]))
      | (?P<word>(?:(?:{_PACKAGES})::)?{_NAME})
      | (?P<name>`(?:[^`\\]|\\.)*+`)
      | (?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<symbol>%in%|\*\*|<-|[<>=!]=|&&|\|\||[-+*/^:<>=!&|~(),])
      | (?P<end>\Z)
      | (?P<unknown>%[^%\s]*%|[\w.]+|.))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "`": "`", '"': '"', "'": "'"}
CONSTANTS = {"TRUE": 1.0, "FALSE": 0.0, "NA": float("nan"), "Inf": float("inf")}
# R's short forms. They are constants as the value of one of these options, and elsewhere may name columns.
SHORT_TRUTHS = {"T": "TRUE", "F": "FALSE"}
_SWITCHES = ("na.rm", "right", "include.lowest", "labels", "center", "scale", "raw", "drop", "lex.order")
ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
ORDERINGS: dict[str, np.ufunc] = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
COMPARISONS = ("==", "!=", *ORDERINGS)
# From loosest to tightest, as in R's ?Syntax.
_INFIX = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, ":": 8, "^": 10}
_PREFIX = {"!": 3, "+": 9, "-": 9}
_HINTS = {
    "=": "Compare with ==.",
    "&&": "Use &.",
    "||": "Use |.",
    "<-": "To compare with a negative number, put a space after <.",
}


@dataclass(frozen=True, slots=True)
class Node:
    """One piece of a formula. Nodes that mean the same are equal, wherever they stand.

    `kind` is "name", "dot", "number", "constant", "string", "group", "prefix", "chain" or "call". A chain holds a
    whole run of operators of one precedence, so that a sum of thousands of names needs no recursion. `labels` are
    a chain's operators, or a call's argument names ("" for a positional one).
    """

    kind: str
    text: str = ""
    children: tuple["Node", ...] = ()
    labels: tuple[str, ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)
    package: str = field(default="", compare=False)

    def is_call(self, function: str) -> bool:
        return self.kind == "call" and self.text == function

    def walk(self) -> Iterator["Node"]:
        """This node, and then all below it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def columns(self) -> list[str]:
        """The column names in the expression, each once, from left to right."""
        if self.kind == "name":
            return [self.text]
        return list(dict.fromkeys(name for child in self.children for name in child.columns()))

    def __str__(self) -> str:
        parts = [str(child) for child in self.children]
        match self.kind:
            case "name":
                return quote_name(self.text)
            case "string":
                return _quote(self.text, '"')
            case "group":
                return f"({parts[0]})"
            case "prefix":
                return self.text + parts[0]
            case "chain":
                operators = ["", *(label if label in "^:/" else f" {label} " for label in self.labels)]
                return "".join(operator + part for operator, part in zip(operators, parts, strict=True))
            case "call":
                named = (f"{name} = {part}" if name else part for name, part in zip(self.labels, parts, strict=True))
                return f"{self.package}{'::' * bool(self.package)}{self.text}({', '.join(named)})"
        return self.text


def as_r_prints(node: Node) -> Node:
    """With R's spelling of numbers, such as 0.5 for .50: 15 digits, and an exponent where that is shorter."""
    if node.kind != "number":
        return replace(node, children=tuple(map(as_r_prints, node.children)))
    value = float(node.text)
    fixed = np.format_float_positional(value, 15, unique=False, fractional=False, trim="-")
    scientific = np.format_float_scientific(value, 14, unique=False, trim="-").replace(".e", "e")
    return replace(node, text=min(fixed, scientific, key=len))


def quote_name(name: str) -> str:
    """A column name as a formula spells it."""
    return name if re.fullmatch(_NAME, name) and name != "." and name not in CONSTANTS else _quote(name, "`")


def _quote(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def error_at(source: str, place: Node | _Token, message: str) -> PtmessError:
    """An error that shows the surrounding formula text, with the place underlined."""
    first, last = max(place.start - 40, 0), min(place.end, place.start + 60)
    lead = "..." * (first > 0)
    excerpt = lead + re.sub(r"\s", " ", source[first : last + 20]) + "..." * (last + 20 < len(source))
    underline = " " * (len(lead) + place.start - first) + "^" * max(last - place.start, 1)
    return PtmessError(f"{message}\n  {excerpt}\n  {underline}")


def parse_sides(source: str) -> tuple[Node, Node]:
    """The two sides of `left ~ right`."""
    if not isinstance(source, str):
        raise PtmessError(f"The formula must be text such as 'Surv(time, status) ~ .', not {type(source).__name__}.")
    if len(source) > MAX_LENGTH:
        raise PtmessError(f"The formula has {len(source):,} characters; the limit is {MAX_LENGTH:,}. Use `.`.")
    parser = _Parser(source)
    left = parser.expression()
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return left, right


def parse_expression(source: str) -> Node:
    parser = _Parser(source)
    node = parser.expression()
    parser.expect("")
    return node


class _Parser:
    """Precedence climbing."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.depth = 0
        self.token = self._scan(0)

    def _scan(self, position: int) -> _Token:
        match = _TOKEN.match(self.source, position)
        assert match and match.lastgroup  # the pattern ends in a catch-all
        text = match[match.lastgroup]
        return _Token(match.lastgroup, "^" if text == "**" else text, *match.span(match.lastgroup))

    def _advance(self) -> _Token:
        token, self.token = self.token, self._scan(self.token.end)
        return token

    def _unexpected(self, wanted: str) -> PtmessError:
        token = self.token
        hint = _HINTS.get(token.text, "")
        if token.kind == "unknown" and token.text in "`'\"":
            hint = "This quote is never closed."
        elif token.kind in ("word", "unknown"):
            hint = "A name with spaces or symbols, or that starts with a digit, needs backticks: `tumour size`."
        elif wanted == "'~'" or token.text == "~":
            hint = "A formula reads Surv(time, status) ~ covariates."
        found = repr(token.text[:40]) if token.text else "the end of the formula"
        return error_at(self.source, token, f"Expected {wanted}, but found {found}. {hint}".strip())

    def expect(self, symbol: str) -> _Token:
        if self.token.text != symbol:
            raise self._unexpected(repr(symbol) if symbol else "an operator")
        return self._advance()

    def expression(self, loosest: int = 0) -> Node:
        outer_depth = self.depth
        self._descend()
        node = self._operand()
        while (level := _INFIX.get(self.token.text, -1)) >= loosest:
            self._descend()
            children, operators = [node], list[str]()
            while _INFIX.get(self.token.text) == level:
                if operators and self.token.text in COMPARISONS:
                    raise error_at(self.source, self.token, "Comparisons do not chain. Write a < b & b < c.")
                operators.append(self._advance().text)
                groups_right = operators[-1] == "^"
                children.append(self.expression(level if groups_right else level + 1))
            node = Node("chain", "", tuple(children), tuple(operators), node.start, children[-1].end)
        self.depth = outer_depth
        return node

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise error_at(self.source, self.token, f"The formula is nested past the limit of {MAX_NESTING} levels.")

    def _operand(self) -> Node:
        kind, text, start, end = token = self.token
        if kind in ("end", "unknown") or (kind == "symbol" and text != "(" and text not in _PREFIX):
            raise self._unexpected("a name or a value")
        self._advance()
        if text in _PREFIX:
            child = self.expression(_PREFIX[text])
            return Node("prefix", text, (child,), (), start, child.end)
        if text == "(":
            child = self.expression()
            return Node("group", "", (child,), (), start, self.expect(")").end)
        if kind == "word" and self.token.text == "(":
            return self._call(token)
        if kind == "word":
            kind = "dot" if text == "." else "constant" if text in CONSTANTS else "name"
        elif kind == "number":
            text = text.removesuffix("L")
        else:
            text = self._unquote(token)
        return Node(kind, text, (), (), start, end)

    def _call(self, function: _Token) -> Node:
        self.expect("(")
        children, names = list[Node](), list[str]()
        while self.token.text != ")":
            if children:
                if self.token.text != ",":
                    raise self._unexpected("',' or ')'")
                self._advance()
            name = ""
            if self.token.kind == "word" and self._scan(self.token.end).text == "=":
                name = self._advance().text
                self._advance()
            names.append(name)
            child = self.expression()
            is_switch = name in _SWITCHES and child.kind == "name" and child.text in SHORT_TRUTHS
            children.append(replace(child, kind="constant") if is_switch else child)
        package, _, name = function.text.rpartition("::")
        return Node("call", name, tuple(children), tuple(names), function.start, self._advance().end, package)

    def _unquote(self, token: _Token) -> str:
        def unescape(match: re.Match[str]) -> str:
            if len(match[1]) > 1:
                return chr(int(match[1][1:], 16))
            if match[1] not in _ESCAPES:
                raise error_at(self.source, token, f"Unknown escape {match[0]}. Write a backslash as \\\\.")
            return _ESCAPES[match[1]]

        return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, token.text[1:-1], flags=re.DOTALL)
