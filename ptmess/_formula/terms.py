"""The right-hand side's algebra: `+ - : * / ^` and `.`, as R's terms() expands them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ptmess._formula.calls import arguments, is_spline
from ptmess._formula.checks import check_variable
from ptmess._formula.syntax import Node, error_at

MAX_TERMS = 50_000
# Bounds the time spent on products that mostly repeat earlier terms.
_MAX_PRODUCTS = 100 * MAX_TERMS

_TermSet = dict[frozenset[int], None]  # an ordered set


@dataclass(frozen=True)
class Terms:
    """Each term lists the positions of its variables. `unnamed` holds the columns that only `.` brought in."""

    variables: tuple[Node, ...]
    terms: tuple[tuple[int, ...], ...]
    unnamed: frozenset[str]

    def labels(self) -> list[str]:
        return [":".join(str(self.variables[i]) for i in term) for term in self.terms]

    def is_stratum(self, term: tuple[int, ...]) -> bool:
        """Whether the term is made of strata() alone, so that a stratified model has no coefficient for it."""
        return all(self.variables[i].is_call("strata") for i in term)

    def without_strata(self) -> "Terms":
        """The other terms. A strata() stays among the variables only where it interacts with a covariate."""
        return self._rebuilt([[self.variables[i] for i in term] for term in self.terms if not self.is_stratum(term)])

    def without_splines(self) -> "Terms":
        """With each spline's covariate in its place, for a model that finds curves by itself."""
        if not any(map(is_spline, self.variables)):
            return self
        plain = [arguments(node)["x"] if is_spline(node) else node for node in self.variables]
        return self._rebuilt([[plain[i] for i in term] for term in self.terms], plain)

    def _rebuilt(self, terms: list[list[Node]], order: Iterable[Node] = ()) -> "Terms":
        used = {node for term in terms for node in term}
        variables = tuple(node for node in dict.fromkeys(order or self.variables) if node in used)
        position = {node: i for i, node in enumerate(variables)}
        distinct = dict.fromkeys(tuple(sorted({position[node] for node in term})) for term in terms)
        return Terms(variables, tuple(distinct), self.unnamed)


def expand(right: Node, source: str, dot: Sequence[str]) -> Terms:
    """Expand the right-hand side, with `.` standing for the columns in `dot`."""
    expander = _Expander(source, dot)
    terms = sorted(expander.expand(right), key=len)
    used = {old: new for new, old in enumerate(sorted(frozenset[int]().union(*terms)))}
    variables = tuple(node for node, position in expander.positions.items() if position in used)
    return Terms(
        variables,
        tuple(tuple(sorted([used[i] for i in term])) for term in terms),
        frozenset(node.text for node in variables if node.kind == "name") - set(right.columns()),
    )


class _Expander:
    def __init__(self, source: str, dot: Sequence[str]) -> None:
        self.source = source
        self.dot = dot
        self.positions: dict[Node, int] = {}
        self.products = 0

    def expand(self, node: Node) -> _TermSet:
        operator = node.labels[0] if node.kind == "chain" else ""
        if node.kind == "dot":
            return self._checked(node, self._variables(Node("name", name) for name in self.dot))
        if node.kind == "group" or (node.kind == "prefix" and node.text != "!"):
            terms = self.expand(node.children[0])
            return {} if node.text == "-" else terms
        if node.kind == "number" and float(node.text) in (0, 1):
            return {}
        if operator == "^":
            return self._power(node)
        if operator in ("+", "-", "*", "/", ":"):
            return self._chain(node)
        check_variable(node, self.source)
        return self._variables([node])

    def _variables(self, nodes: Iterable[Node]) -> _TermSet:
        return {frozenset([self.positions.setdefault(node, len(self.positions))]): None for node in nodes}

    def _chain(self, node: Node) -> _TermSet:
        terms = self.expand(node.children[0])
        for operator, child in zip(node.labels, node.children[1:], strict=True):
            other = self.expand(child)
            if operator == "/" and not (terms and other):
                message = (
                    f"One side of this nesting is empty. To divide, write I({self.source[node.start : node.end]})."
                )
                raise error_at(self.source, node, message)
            if operator in ":*" and not (terms and (other or operator == "*")):
                # R drops the other side without a word.
                raise error_at(self.source, node, "One side of this interaction is empty. To multiply, use I().")
            if operator == "-":
                for term in other:
                    terms.pop(term, None)
            elif operator == "+":
                terms.update(other)
            elif operator == "/":
                # Nesting: (a + b)/c is a + b + a:b:c.
                terms = terms | self._products(node, {frozenset[int]().union(*terms): None}, other)
            else:
                products = self._products(node, terms, other)
                terms = products if operator == ":" else terms | other | products
            self._checked(node, terms)
        return terms

    def _power(self, node: Node) -> _TermSet:
        base, exponent = node.children
        if exponent.kind != "number" or not float(exponent.text).is_integer() or float(exponent.text) < 2:
            raise error_at(self.source, exponent, "The power must be a whole number from 2. For arithmetic, use I().")
        terms = first = self.expand(base)
        for _ in range(min(int(float(exponent.text)), len(first)) - 1):
            terms = self._products(node, first, terms)
        return terms

    def _products(self, node: Node, left: _TermSet, right: _TermSet) -> _TermSet:
        products: _TermSet = {}
        for term in left:
            self.products += len(right)
            products.update(dict.fromkeys(term | other for other in right))
            self._checked(node, products)
        return products

    def _checked(self, node: Node, terms: _TermSet) -> _TermSet:
        if len(terms) > MAX_TERMS or self.products > _MAX_PRODUCTS:
            message = f"This expands past the limit of {MAX_TERMS:,} terms. Trees find interactions without being told."
            raise error_at(self.source, node, message)
        return terms
