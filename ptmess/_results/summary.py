"""What a fit says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._input.design import Design
from ptmess._input.study import Study
from ptmess._learners.covariates import Covariates
from ptmess._model import Settings, Trained
from ptmess._results.report import Block, Result, estimate_columns, format_numbers, paragraph
from ptmess._survival import curves
from ptmess._survival.concordance import Pairs
from ptmess._survival.outcomes import Outcomes

_FORMULA_SHOWN = 300


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """The call, the rows used, and per event the follow-up and the out-of-sample C. Made by :meth:`Fit.summary`."""

    _heading: tuple[str, ...]
    _notes: tuple[str, ...]
    _events: tuple[str, ...]
    _columns: dict[str, Array]

    def tidy(self) -> pd.DataFrame:
        """A row per event; the same as :meth:`Fit.tidy`."""
        return pd.DataFrame({"event": self._events, **self._columns})

    def _blocks(self) -> Sequence[Block]:
        table = self.tidy()
        follow_up = table[["event", "n", "n_event"]].assign(
            censored=[f"{share:4.0%}" for share in table["n_censor"] / table["n"]],
            median_follow_up=table["median_follow_up"],
            km_median=table["median"],
        )
        return ["\n".join(self._heading), follow_up, self._accuracy(), *paragraph(self._notes)]

    def _accuracy(self) -> pd.DataFrame:
        return self.tidy()[["event", "concordance", "std_error", "conf_low", "conf_high"]]

    def _brief(self) -> Sequence[Block]:
        figures = zip(self._events, format_numbers(self._columns["concordance"].round(3)), strict=True)
        return ["\n".join([*self._heading[:3], "Out-of-sample C: " + ", ".join(f"{x} {c}" for x, c in figures)])]


def summarise(study: Study, design: Design, covariates: Covariates, settings: Settings, trained: Trained) -> Summary:
    rows = [_event_row(outcomes, risk) for outcomes, risk in zip(study.events.values(), trained.held_out, strict=True)]
    formula = " ".join(study.formula.source.split())
    trees = f", {settings.n_trees} trees" if isinstance(settings.method, str) else ""
    heading = (
        f"PT-MESS fit: {settings.method_name}{trees}, {settings.encoding} encoding",
        f"Formula: {formula[:_FORMULA_SHOWN]}{' ...' * (len(formula) > _FORMULA_SHOWN)}",
        f"Data: {_data_line(study, design)}",
    )
    notes = [
        f"Concordance is Harrell's C for the cause-specific hazard, {trained.learner.held_out_by}, with 95% limits.",
        *study.notes(),
        *(f"Rows with no outcome for {x}: {np.sum(~y.known):,}." for x, y in study.events.items() if not y.known.all()),
    ]
    if n_incomplete := np.isnan(covariates.values).any(axis=0).sum():
        notes.append(f"Rows with a missing covariate, all kept: {n_incomplete:,}.")
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Summary(heading, tuple(notes), tuple(study.events), columns)


def _data_line(study: Study, design: Design) -> str:
    first = next(iter(study.events.values()))
    n_used = np.any([outcomes.known for outcomes in study.events.values()], axis=0).sum()
    parts = [f"{n_used:,} rows used", f"{len(design.terms):,} term{'s' * (len(design.terms) != 1)}"]
    if first.cluster is not None:
        parts.append(f"{first.cluster.max() + 1:,} clusters")
    if first.weight is not None:
        parts.append("sampling weights")
    if any(outcomes.entry is not None for outcomes in study.events.values()):
        parts.append("delayed entry")
    return ", ".join(parts)


def _event_row(outcomes: Outcomes, risk: Array) -> dict[str, float]:
    c, sets = Pairs(outcomes).concordance(risk), outcomes.risk_sets
    accuracy = estimate_columns(c.estimate, c.std_error, (0, 1))
    n, n_event = int(outcomes.known.sum()), int(outcomes.status.sum())
    return {
        "n": n,
        "n_event": n_event,
        "concordance": accuracy.pop("estimate"),
        **accuracy,
        "n_censor": n - n_event,
        "median_follow_up": curves.median_follow_up(outcomes),
        "median": curves.median(sets.times, sets.survival),
    }
