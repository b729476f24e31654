"""R's functions that make factors, or that learn from the training data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._data.design import factors
from ptmess._data.design.learned import Constants
from ptmess._data.table.columns import (
    MAX_LEVELS,
    Column,
    as_factor,
    as_numbers,
    from_labels,
    match_levels,
    parse_number,
)
from ptmess._data.table.frame import Frame
from ptmess._errors import PtmessError, listing
from ptmess._formula.calls import SUMMARIES, arguments
from ptmess._formula.syntax import Node
from ptmess._formula.vectors import listed_values

_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "median": np.median,
    "mean": np.mean,
    "sd": lambda x: np.std(x, ddof=1) if len(x) > 1 else np.nan,
    "min": np.min,
    "max": np.max,
}


def quantiles(x: Array, probabilities: Array) -> Array:
    """R's default quantiles, in R's order of operations: the last digit decides on which side of a cut a row falls."""
    x = np.sort(x)
    position = 1 + (len(x) - 1) * probabilities
    share = position - np.floor(position)
    low, high = x[np.floor(position).astype(np.intp) - 1], x[np.ceil(position).astype(np.intp) - 1]
    return np.where(low == high, low, (1 - share) * low + share * high)


def _rounded(x: Array, digits: int) -> Array:
    """The nearer of the two candidates, and the even one if they are equally near. So round(0.15, 1) is 0.1."""
    unit = np.float64(10) ** digits
    below = np.floor(np.abs(x) * unit)
    low, high = below / unit, np.ceil(np.abs(x) * unit) / unit
    down, up = np.abs(x) - low, high - np.abs(x)
    return np.sign(x) * np.where((down < up) | ((down == up) & (below % 2 == 0)), low, high)


@dataclass(frozen=True)
class Functions:
    """`value` evaluates an argument."""

    value: Callable[[Node], Column]
    frame: Frame
    learned: Constants

    def call(self, node: Node) -> Column:
        if node.text in SUMMARIES:
            return self._summary(node)
        return {
            "round": self._round,
            "scale": self._scale,
            "as.numeric": self._as_numeric,
            "as.integer": lambda call: Column(np.trunc(self._as_numeric(call).values)),
            "as.character": self._as_character,
            "as.factor": lambda call: self._declared(call.children[0]),
            "factor": self._factor,
            "ordered": lambda call: replace(self._factor(call), ordered=True),
            "relevel": self._relevel,
            "cut": self._cut,
            "interaction": self._interaction,
            "strata": self._strata,
        }[node.text](node)

    def numbers(self, node: Node) -> Array:
        return as_numbers(self.value(node), str(node)).values

    def vector(self, node: Node) -> Array:
        values = np.array([self.numbers(item)[0] for item in listed_values(node)])
        if np.isnan(values).any():
            raise PtmessError(f"{node} holds a missing value. Give numbers.")
        return values

    def whole_number(self, given: dict[str, Node], name: str, default: int, lowest: int, highest: int) -> int:
        value = float(self.numbers(given[name])[0]) if name in given else float(default)
        if not (value.is_integer() and lowest <= value <= highest):
            raise PtmessError(f"{name} = {given[name]} must be a whole number from {lowest} to {highest:,}.")
        return int(value)

    def flag(self, given: dict[str, Node], name: str, *, default: bool = False) -> bool:
        if name in given and self.numbers(given[name])[0] not in (0, 1):
            raise PtmessError(f"{name} = {given[name]} must be TRUE or FALSE.")
        return bool(self.numbers(given[name])[0]) if name in given else default

    def _statistic(self, key: str, x: Node, compute: Callable[[Array], Any]) -> float:
        """Missing values are skipped, where R would make every row missing."""

        def learn() -> list[float]:
            values = self.numbers(x)
            present = values[~np.isnan(values)]
            if not len(present) or not np.isfinite(result := float(compute(present))):
                raise PtmessError(f"{key} is undefined: {x} is infinite, or has too few values.")
            return [result]

        return float(self.learned.recall(key, learn)[0])

    def _named_statistic(self, function: str, x: Node) -> float:
        return self._statistic(f"{function}({x})", x, _STATISTICS[function])

    def _summary(self, node: Node) -> Column:
        given = arguments(node)
        x = given["x"]
        if node.text == "quantile":
            p = self.vector(given["probs"])
            if not 0 <= p[0] <= 1:
                raise PtmessError(f"In {node}, the probability must be from 0 to 1.")
            value = self._statistic(f"quantile({x}, {p[0]})", x, lambda values: quantiles(values, p)[0])
        else:
            value = self._named_statistic(node.text, x)
        is_date = node.text != "sd" and self.value(x).kind == "date"
        return Column(np.array([value]), "date" if is_date else "number")

    def _round(self, node: Node) -> Column:
        given = arguments(node)
        x, digits = self.numbers(given["x"]), self.whole_number(given, "digits", 0, -15, 15)
        return Column(_rounded(x, digits))

    def _scale(self, node: Node) -> Column:
        """Each of center and scale is TRUE, FALSE or a number. TRUE scales by the root mean square about the centre."""
        given = arguments(node)
        x = given["x"]

        def setting(name: str, neutral: float, learn: Callable[[], float]) -> float:
            if name in given and self.value(given[name]).kind != "logical":
                return float(self.vector(given[name])[0])
            return learn() if self.flag(given, name, default=True) else neutral

        def spread_about_centre(values: Array) -> float:
            return float(np.sqrt(np.sum((values - centre) ** 2) / max(len(values) - 1, 1)))

        centre = setting("center", 0, lambda: self._named_statistic("mean", x))
        spread = setting("scale", 1, lambda: self._statistic(f"the spread in {node}", x, spread_about_centre))
        # Rounding in the mean leaves a constant column a spread of a few last digits.
        if abs(spread) <= 1e-14 * abs(centre):
            raise PtmessError(f"{node} divides by 0: {x} does not vary. Leave it out.")
        return Column((self.numbers(x) - centre) / spread)

    def _as_numeric(self, node: Node) -> Column:
        """R gives a factor's positions, not the numbers that its labels spell. Where both may be meant, ask."""
        (x,) = node.children
        column = self.value(x)
        if f"{node} counts levels" in self.learned.constants:
            return Column(self._as_in_training(x).values + 1)
        if column.kind != "factor" or self.learned.is_closed:
            return Column(as_numbers(column, str(x)).values)
        spelled = np.array([parse_number(level) for level in column.levels])
        if np.array_equal(spelled, np.arange(1, len(spelled) + 1)):
            return Column(column.values + 1)
        lists_its_levels = x.is_call("cut") or (any(map(x.is_call, ("factor", "ordered"))) and "levels" in arguments(x))
        if not (np.isnan(spelled).all() or lists_its_levels):
            levels = ", ".join(str(Node("string", level)) for level in column.levels[:20])
            raise PtmessError(
                f"{x} is a factor with the levels {listing(column.levels)}, which R's {node.text}() turns into 1, 2, 3 "
                f"and so on. For the numbers that they spell, write {node.text}(as.character({x})). For their "
                f"positions, write {node.text}(factor({x}, levels = c({levels}{', ...' * (len(column.levels) > 20)})))."
            )
        self.learned.recall(f"{node} counts levels", tuple)
        return Column(self._as_in_training(x).values + 1)

    def _as_character(self, node: Node) -> Column:
        factor = as_factor(self._labelled(node.children[0]))
        return from_labels(np.nan_to_num(factor.values, nan=-1).astype(np.intp), factor.levels)

    def _labelled(self, x: Node) -> Column:
        """Text stays text, even if it spells numbers."""
        return self.frame.column(x.text, keep_text=True) if x.kind == "name" else self.value(x)

    def _declared(self, x: Node) -> Column:
        """R's as.factor(), which keeps a factor's levels without rows."""
        column = self._labelled(x)
        return column if column.kind == "factor" else as_factor(column)

    def _as_in_training(self, x: Node) -> Column:
        factor = self._declared(x)
        return _with_levels(factor, x, self.learned.recall(f"the levels of {x}", lambda: factor.levels))

    def _labels(self, node: Node) -> tuple[str, ...]:
        return tuple(level for item in listed_values(node) for level in as_factor(self.value(item)).levels)

    def _factor(self, node: Node) -> Column:
        given = arguments(node)
        x = given["x"]
        factor = as_factor(self._labelled(x))
        if "levels" in given:
            levels = self._labels(given["levels"])
            if len(set(levels)) < len(levels):
                raise PtmessError(f"{given['levels']} repeats a value. To merge levels, give them the same label.")
            codes, unlisted = match_levels(factor, levels)
            if unlisted:
                raise PtmessError(f"{x} holds {listing(unlisted)}, which factor()'s levels leave out. List them too.")
            factor = Column(codes, "factor", levels, factor.ordered)
        elif "labels" in given:
            seen = factor.levels
            factor = _with_levels(factor, x, self.learned.recall(f"the values of {x}", lambda: seen))
        if "labels" not in given:
            return factor
        if len(labels := self._labels(given["labels"])) != len(factor.levels):
            raise PtmessError(
                f"{node} needs one level for each label, but the levels are {listing(factor.levels, 20)}. "
                "Give levels = too."
            )
        return factors.relabelled(factor, labels)

    def _relevel(self, node: Node) -> Column:
        """As in R, text names a level and a number gives its position."""
        given = arguments(node)
        factor, ref = self._as_in_training(given["x"]), self.value(given["ref"])
        levels = factor.levels
        if ref.kind == "number":
            first = levels[self.whole_number(given, "ref", 1, 1, len(levels)) - 1]
            if others := [x for x in levels if x != first and parse_number(x) == ref.values[0]]:
                raise PtmessError(
                    f"In {node}, R takes {given['ref']} as a position, and so the level {first!r}. "
                    f"Name the level in quotes: ref = {first!r} or ref = {others[0]!r}."
                )
        elif np.isnan(position := match_levels(ref, levels)[0][0]):
            raise PtmessError(f"In {node}, {given['ref']} is no level. The levels are {listing(levels, 20)}.")
        else:
            first = levels[int(position)]
        return factors.relabelled(replace(factor, ordered=False), levels, [first, *levels])

    def _cut(self, node: Node) -> Column:
        given = arguments(node)
        x = self.numbers(given["x"])
        breaks, is_learned = self._breaks(node, given)
        closed = {
            "right": self.flag(given, "right", default=True),
            "include_lowest": self.flag(given, "include.lowest"),
        }
        codes, last = factors.band_codes(x, breaks, **closed), len(breaks) - 2
        if self.learned.is_closed:
            # An end that training set, such as its lowest value, is no limit for new rows.
            codes = np.clip(codes, 0 if is_learned[0] else -1, last if is_learned[-1] else last + 1)
        outside = (codes < 0) | (codes > last)
        if outside.any() and not self.frame.is_invented:
            fix = "Add include.lowest = TRUE" if np.isin(x[outside], breaks).all() else "Add -Inf or Inf to the breaks"
            raise PtmessError(f"{node} has no band for {self.frame.where(outside, x)}, which R would drop. {fix}.")
        codes[outside] = np.nan
        labels = factors.band_labels(breaks, self.whole_number(given, "dig.lab", 3, 1, 22), **closed)
        bands = Column(codes, "factor", tuple(labels))
        if "labels" not in given:
            return bands
        if (names := self._labels(given["labels"])) == ("FALSE",):
            return Column(codes + 1)
        if len(names) != len(labels):
            raise PtmessError(f"{node} needs one label for each band, but the bands are {listing(labels, 20)}.")
        return factors.relabelled(bands, names)

    def _breaks(self, node: Node, given: dict[str, Node]) -> tuple[Array, Array]:
        """The sorted breaks, and whether each came from the data."""
        items = listed_values(given["breaks"])
        if len(items) == 1 and not given["breaks"].columns():
            low, high = (self._named_statistic(end, given["x"]) for end in ("min", "max"))
            breaks = factors.even_breaks(low, high, self.whole_number(given, "breaks", 2, 2, MAX_LEVELS))
            is_learned = np.ones(len(breaks), bool)
        else:
            breaks, is_learned = self.vector(given["breaks"]), np.array([bool(item.columns()) for item in items])
        if len(np.unique(breaks)) < max(len(breaks), 2):
            raise PtmessError(f"{node} needs two or more distinct breaks, but has {listing(breaks, 20)}.")
        order = np.argsort(breaks)
        return breaks[order], is_learned[order]

    def _interaction(self, node: Node) -> Column:
        given = arguments(node)
        parts = [self._as_in_training(x) for x in given["..."].children]
        if (n_cells := math.prod(len(part.levels) for part in parts)) > MAX_LEVELS:
            raise PtmessError(f"{node} has {n_cells:,} levels; the limit is {MAX_LEVELS:,}. Merge levels.")
        separator = "".join(self._labels(given["sep"])) if "sep" in given else "."
        cells = factors.interaction(parts, separator, first_is_slowest=self.flag(given, "lex.order"))
        if len(set(cells.levels)) < len(cells.levels):
            raise PtmessError(f"In {node}, two combinations get the same label. Give another separator: sep = '|'.")
        return as_factor(cells) if self.flag(given, "drop") else cells

    def _strata(self, node: Node) -> Column:
        """R names the variables in the labels unless all are text or factors."""

        def prefixes() -> list[str]:
            is_short = all(self._labelled(x).has_levels for x in node.children)
            return ["" if is_short else f"{x}=" for x in node.children]

        parts = []
        for x, prefix in zip(node.children, self.learned.recall(f"the labels of {node}", prefixes), strict=True):
            part = self._as_in_training(x)
            parts.append(Column(part.values, "factor", tuple(prefix + level for level in part.levels)))
        return parts[0] if len(parts) == 1 else factors.crossed(parts)


def _with_levels(factor: Column, x: Node, known: tuple[str, ...]) -> Column:
    codes, unknown = match_levels(factor, known)
    if unknown:
        raise PtmessError(
            f"{x} holds {listing(unknown)}, which the model has not seen. The known levels are {listing(known, 20)}. "
            "Use one of those, or a missing value."
        )
    return Column(codes, "factor", known, factor.ordered)
