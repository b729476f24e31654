"""What a fit says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._input.design import Design
from ptmess._input.study import Study
from ptmess._learners.covariates import Covariates
from ptmess._learners.hybrid import MEMBERS, Hybrid
from ptmess._model import Settings, Trained
from ptmess._results.report import Block, Result, estimate_columns, format_numbers, paragraph
from ptmess._survival import curves
from ptmess._survival.concordance import Pairs
from ptmess._survival.outcomes import Outcomes

_FORMULA_SHOWN = 300
# About how many degrees of freedom a tuned model spends on noise.
_NOISE_DEGREES = 20


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """The call, the rows used, and per event the follow-up and the out-of-sample C. Made by :meth:`Fit.summary`."""

    _heading: tuple[str, ...]
    _caption: str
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
        blocks = ["\n".join(self._heading), follow_up]
        blocks += [self._caption, table[["event", "concordance", "std_error", "conf_low", "conf_high"]].round(3)]
        if not (weights := table.filter(regex="^weight_")).empty:
            weights = weights.round(2).rename(columns=lambda name: name.removeprefix("weight_"))
            blocks += ["Each member's share of the blend:", pd.concat([table["event"], weights], axis=1)]
        return [*blocks, *paragraph(self._notes)]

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
        *study.notes(),
        *(f"Rows with no outcome for {x}: {np.sum(~y.known):,}." for x, y in study.events.items() if not y.known.all()),
    ]
    if n_incomplete := np.isnan(covariates.values).any(axis=0).sum():
        notes.append(f"Rows with a missing covariate, all kept: {n_incomplete:,}.")
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    if isinstance(trained.learner, Hybrid):
        shares = zip(MEMBERS, trained.learner.shares.T, strict=False)
        columns |= {f"weight_{member}": share for member, share in shares}
    caption = f"Harrell's C for the cause-specific hazard, {trained.learner.held_out_by}, with 95% limits:"
    return Summary(heading, caption, tuple(notes), tuple(study.events), columns)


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


def _widening(estimate: float, std_error: float) -> float:
    """How much wider than R's the interval of an out-of-sample C must be.

    R's standard error takes the scores as fixed, but here each row also helped to score the others. That doubles
    the variance when the model has learned only noise, and matters less as the signal outgrows what it spent.
    """
    signal = max(estimate - 0.5, 0) / std_error if std_error > 0 else 0
    return float(np.sqrt(1 + _NOISE_DEGREES / (_NOISE_DEGREES + signal**2)))


def _event_row(outcomes: Outcomes, risk: Array) -> dict[str, float]:
    c, sets = Pairs(outcomes).concordance(risk), outcomes.risk_sets
    limits = estimate_columns(c.estimate, c.std_error * _widening(c.estimate, c.std_error), (0, 1))
    n, n_event = int(outcomes.known.sum()), int(outcomes.status.sum())
    return {
        "n": n,
        "n_event": n_event,
        "concordance": c.estimate,
        "std_error": c.std_error,
        "conf_low": limits["conf_low"],
        "conf_high": limits["conf_high"],
        "n_censor": n - n_event,
        "median_follow_up": curves.median_follow_up(outcomes),
        "median": curves.median(sets.times, sets.survival),
    }
