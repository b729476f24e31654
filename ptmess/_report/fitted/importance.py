"""Permutation importance of a whole model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from ptmess._arrays import Array, dot
from ptmess._data.design.design import Design
from ptmess._data.study import Study
from ptmess._data.table.frame import Frame
from ptmess._inference.estimate import critical_value, estimate_columns, n_units
from ptmess._learners.protocol import Learner
from ptmess._model import HeldOut
from ptmess._plots.estimates import dots
from ptmess._report.render import Table, missing_limits
from ptmess._validation.concordance import Pairs, widening
from ptmess._workers import Workers, blocks

_COLUMNS_PER_TASK = 8
_MOST_BYTES_COPIED = 2**29


def permutation_importance(
    design: Design,
    learner: Learner,
    study: Study,
    outputs: list[int],
    held_out: HeldOut | None,
    repeats: int,
    seed: int,
    workers: Workers,
) -> Table:
    """`outputs` places the study's events among the learner's."""
    names = list(design.sources)
    shuffler = _Shuffler(design, study.frame)
    covariates = design.combine(shuffler.values)
    inputs = learner.encoder.apply(covariates)
    pairs = [Pairs(outcomes.after_time_zero()) for outcomes in study.events.values()]

    critical = {event: critical_value(n_units(outcomes)) for event, outcomes in study.events.items()}

    # One set of permutations serves all columns, so that their order does not matter.
    orders = [np.random.default_rng([seed, repeat]).permutation(len(study.frame)) for repeat in range(repeats)]

    def concordances(inputs: Array, workers: Workers) -> tuple[Array, Array]:
        risks = (held_out.scores(learner, inputs, workers) if held_out else learner.predict(inputs, workers))[outputs]
        found = [each.concordance(risk) for each, risk in zip(pairs, risks, strict=True)]
        return np.array([c.estimate for c in found]), np.array([c.influence for c in found])

    whole, whole_influence = concordances(inputs, workers)

    def falls(name: str, inputs: Array, workers: Workers) -> Iterator[dict[str, object]]:
        drop, influence = np.zeros_like(whole), np.zeros_like(whole_influence)
        for order in orders:
            changed = dict(shuffler.covariates(name, order))
            for covariate, values in changed.items():
                learner.encoder.overwrite(inputs, covariate, values)
            shuffled, shuffled_influence = concordances(inputs, workers)
            drop += (whole - shuffled) / repeats
            influence += (whole_influence - shuffled_influence) / repeats
        for covariate in changed:
            learner.encoder.overwrite(inputs, covariate, covariates.values[covariate])
        for event, estimate, each in zip(study.events, drop, influence, strict=True):
            error = np.sqrt(dot(each, each))
            width = widening(estimate, error) if held_out else 1
            yield {"event": event, "term": name, **estimate_columns(estimate, error, width * critical[event])}

    # Threads are best spent on different columns, but then each needs its own copy of the inputs.
    by_column = (
        len(names) > _COLUMNS_PER_TASK * workers.n_threads and inputs.nbytes * workers.n_threads < _MOST_BYTES_COPIED
    )

    def task(chosen: slice) -> list[dict[str, object]]:
        own = (inputs.copy("K"), Workers()) if by_column else (inputs, workers)
        return [row for name in names[chosen] for row in falls(name, *own)]

    runner = workers if by_column else replace(workers, pool=None)
    rows = chain.from_iterable(
        runner.map(task, blocks(len(names), _COLUMNS_PER_TASK if by_column else 1), "Importance")
    )
    table = pd.DataFrame(rows, columns=["event", "term", "estimate", "std_error", "conf_low", "conf_high"])
    table = pd.concat(
        [table[table["event"] == x].sort_values("estimate", ascending=False, kind="stable") for x in study.events],
        ignore_index=True,
    )
    title = f"Permutation importance, {'out of sample' if held_out else 'on the given data'}"
    note = "The estimate is the fall in Harrell's C for the cause-specific hazard when the variable is shuffled."
    notes = [note, *study.notes(), *missing_limits(table)]
    return Table(title, table, notes, partial(dots, x_label="Fall in C when shuffled", reference=0))


class _Shuffler:
    """Recomputes just the covariates that a data column feeds, so that age and I(age^2) move together."""

    def __init__(self, design: Design, frame: Frame) -> None:
        frame.require(design.columns)
        self.design, self.frame = design, frame
        self.values = design.variable_values(frame, range(len(design.variables)))
        self.first_covariate = np.cumsum([0, *(len(design.term_shape(t)) for t in range(len(design.terms)))])
        self.variables_of, self.terms_of = defaultdict[str, list[int]](list), defaultdict[int, list[int]](list)
        for i, variable in enumerate(design.variables):
            for name in variable.columns():
                self.variables_of[name].append(i)
        for t, term in enumerate(design.terms):
            for i in term:
                self.terms_of[i].append(t)

    def covariates(self, name: str, order: Array) -> Iterator[tuple[int, Array]]:
        """The position and the new values of each covariate that changes when the column takes this order."""
        new = {i: self._variable(i, x, order) for x in self.design.sources[name] for i in self.variables_of[x]}
        for t in {t for i in new for t in self.terms_of[i]}:
            term = self.design.terms[t]
            values = self.design.term_values(t, [new.get(i, self.values[i]) for i in term])
            yield from enumerate(values, self.first_covariate[t])

    def _variable(self, i: int, name: str, order: Array) -> Array:
        names = self.design.variables[i].columns()
        if names == [name]:
            return self.values[i][order]
        data = self.frame.only(names).data
        return self.design.variable_values(
            Frame(data.assign(**{name: data[name].array[order]}), is_invented=True), [i]
        )[0]
