"""Which covariates censoring depends on, and in what shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ptmess._arrays import Array
from ptmess._inference.estimate import normal_quantile
from ptmess._process.outcomes import Outcomes
from ptmess._validation.censoring import CensoringModel, Residuals, censoring_model, censoring_stages

# The chance of modelling censoring that depends on nothing is at most this, by Bonferroni's bound.
LEVEL = 0.01
# With fewer censored, the tests' normal approximation fails, and weights can move little.
FEWEST_CENSORED = 20
# The second round finds what the strongest terms hid. These limits bound the time, and keep ten censored per term.
_N_ROUNDS, _MOST_TERMS_PER_ROUND, _CENSORED_PER_TERM = 2, 6, 10
_MOST_IN_PRODUCTS, _MOST_LEVELS = 8, 30
# A line may bend at its median; with this many censored, at four more quantiles.
_CENSORED_FOR_KNOTS = 300
# Beyond this many standard deviations, a value would decide its own weight.
_FARTHEST = 4


@dataclass(frozen=True)
class Term:
    """A value per subject, NaN for missing. A factor holds codes. `variable` names one that has several terms."""

    name: str
    values: Array
    is_factor: bool = False
    variable: str = ""

    @property
    def label(self) -> str:
        return self.variable or self.name

    def take(self, rows: Array) -> "Term":
        return replace(self, values=self.values[rows])

    def columns(self, knots: Sequence[float]) -> list[Array]:
        """A factor's commonest levels, or a line that bends at these quantiles; and a mark for missing values."""
        missing = np.isnan(self.values)
        present, marks = self.values[~missing], [missing * 1.0] * bool(missing.any())
        if not len(present) or present.min() == present.max():
            return marks * bool(len(present))
        if self.is_factor:
            levels, counts = np.unique(present, return_counts=True)
            common = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
            return [(self.values == level) * 1.0 for level in common] + marks
        low, high = np.quantile(present, [0.002, 0.998], method="nearest")
        present = present.clip(low, high) if low < high else present
        line = np.zeros(len(missing))
        line[~missing] = ((present - present.mean()) / present.std()).clip(-_FARTHEST, _FARTHEST)
        at = np.unique(np.quantile(line, knots, method="lower"))
        return [line, *(np.abs(line - knot) for knot in at if line.min() < knot < line.max()), *marks]


def model_censoring(
    outcomes: Outcomes, until: float, terms: Sequence[Term], *, keep_all: bool
) -> tuple[CensoringModel | None, list[str]]:
    """The model of censoring up to a time and the names of its variables; None if it depends on none of them."""
    stages = censoring_stages(outcomes, until)
    n_censored = sum(int(stage.sets.status.sum()) for stage in stages)
    if n_censored < (1 if keep_all else FEWEST_CENSORED):
        return None, []
    knots = [0.5] if n_censored < _CENSORED_FOR_KNOTS else [0.1, 0.3, 0.5, 0.7, 0.9]
    chosen: dict[str, list[Array]] = {}
    labels: list[str] = []
    for _ in range(1 if keep_all else _N_ROUNDS):
        found = terms
        if not keep_all:
            room = min(_MOST_TERMS_PER_ROUND, n_censored // _CENSORED_PER_TERM - len(chosen))
            # All of follow-up is tested, and each stage if there are several.
            spans = [stages, *([stage] for stage in stages if len(stages) > 1)]
            found = _significant(terms, list(chosen), [Residuals(outcomes, span) for span in spans])[:room]
        added = {term.name: columns for term in found if (columns := term.columns(knots))}
        if not added:
            break
        chosen |= added
        labels += [term.label for term in found if term.name in added]
        matrix = np.column_stack([column for columns in chosen.values() for column in columns])
        matrix -= matrix.mean(axis=0)
        stages = [stage.refit(matrix) for stage in stages]
    return (censoring_model(stages) if chosen else None), list(dict.fromkeys(labels))


def _significant(terms: Sequence[Term], chosen: list[str], tests: list[Residuals]) -> list[Term]:
    """The terms, and products of the leading ones, that a score test finds lacking; the strongest first."""

    def statistics(columns: list[Array]) -> list[float]:
        return [test.chi_squared(column) for column in columns for test in tests]

    tested = [(term, values) for term in terms if (values := statistics(term.columns([0.5])))]
    leading = sorted(tested, key=lambda pair: (pair[0].name not in chosen, -max(pair[1])))[:_MOST_IN_PRODUCTS]
    lines = {term.name: term.columns([0.5])[0] for term, _ in leading}
    labels = {term.name: term.label for term, _ in leading}
    for a, b in combinations(sorted(lines), 2):
        product = (lines[a] - lines[a].mean()) * (lines[b] - lines[b].mean())
        label = ":".join(sorted({labels[a], labels[b]}))
        tested.append((Term(f"{a}:{b}", product, variable=label), statistics([product])))
    n_tests = sum(len(values) for _, values in tested)
    critical = normal_quantile(1 - LEVEL / max(n_tests, 1)) ** 2
    ranked = sorted(tested, key=lambda pair: -max(pair[1]))
    return [term for term, values in ranked if max(values) > critical and term.name not in chosen]
