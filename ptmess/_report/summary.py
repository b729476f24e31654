"""What a fit says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._estimates import curves
from ptmess._estimates.concordance import Pairs, widening
from ptmess._estimates.limits import critical_value, n_units
from ptmess._history.competing import n_stopped_early
from ptmess._history.outcomes import Events, Outcomes
from ptmess._history.states import StateSpace
from ptmess._input.covariates import Covariates
from ptmess._input.design import Design
from ptmess._input.study import Study
from ptmess._members.hybrid import MEMBERS, Hybrid
from ptmess._members.protocol import Learner
from ptmess._model import Settings
from ptmess._plots.estimates import dots
from ptmess._report.render import Block, Result, estimate_columns, format_numbers, missing_limits, paragraph

_FORMULA_SHOWN = 300
_NO_OUTCOME = "Rows with no outcome for"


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

    def plot(self, *, ax: Any = None) -> Any:
        """Each event's out-of-sample C, with its interval. Returns the axes."""
        return dots(self.tidy(), x="concordance", x_label="Out-of-sample C", reference=0.5, ax=ax)

    def _blocks(self) -> Sequence[Block]:
        table = self.tidy()
        follow_up = table[["event", "n", "n_event"]].assign(
            pct_censored=(100 * table["n_censor"] / table["n"]).round(1),
            median_follow_up=table["median_follow_up"],
            km_median=table["median"],
        )
        blocks = ["\n".join(self._heading), follow_up]
        blocks += [self._caption, table[["event", "concordance", "std_error", "conf_low", "conf_high"]].round(3)]
        if not (weights := table.filter(regex="^weight_")).empty:
            weights = weights.round(2).rename(columns=lambda name: name.removeprefix("weight_"))
            blocks += ["Each member's share of the blend:", pd.concat([table["event"], weights], axis=1)]
        return [*blocks, *paragraph([*self._notes, *missing_limits(table)])]

    def _brief(self) -> Sequence[Block]:
        figures = zip(self._events, format_numbers(self._columns["concordance"].round(3)), strict=True)
        missing = [note for note in self._notes if note.startswith(_NO_OUTCOME)]
        return ["\n".join([*self._heading, "Out-of-sample C: " + ", ".join(f"{x} {c}" for x, c in figures), *missing])]


def summarise(
    study: Study,
    design: Design,
    covariates: Covariates,
    space: StateSpace,
    settings: Settings,
    learner: Learner,
    held_out: Array,
) -> Summary:
    rows = [_event_row(outcomes, risk) for outcomes, risk in zip(study.events.values(), held_out, strict=True)]
    formula = " ".join(study.formula.source.split())
    trees = f", {settings.n_trees} trees" if isinstance(settings.method, str) else ""
    heading = (
        f"PT-MESS fit: {settings.method_name}{trees}, {settings.encoding} encoding",
        f"Formula: {formula[:_FORMULA_SHOWN]}{' ...' * (len(formula) > _FORMULA_SHOWN)}",
        f"Data: {_data_line(study, design)}",
        f"Structure: {space.describe()}",
    )
    notes = [
        *study.notes(),
        *(f"{_NO_OUTCOME} {x}: {np.sum(~y.known):,}." for x, y in study.events.items() if not y.known.all()),
    ]
    for event in study.events:
        if n_early := n_stopped_early(event, study.events, space):
            notes.append(f"Rows last seen for {event} before a terminal event, which still competes: {n_early:,}.")
    if n_incomplete := np.isnan(covariates.values).any(axis=0).sum():
        notes.append(f"Rows with a missing covariate, all kept: {n_incomplete:,}.")
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    if isinstance(learner, Hybrid):
        shares = zip(MEMBERS, learner.shares.T, strict=False)
        columns |= {f"weight_{member}": share for member, share in shares}
    caption = f"Harrell's C for the cause-specific hazard, {learner.held_out_by}, with 95% limits:"
    return Summary(heading, caption, tuple(notes), tuple(study.events), columns)


def _data_line(study: Study, design: Design) -> str:
    cohort = study.cohort
    n_used = np.any([outcomes.known for outcomes in study.events.values()], axis=0).sum()
    parts = [f"{n_used:,} rows used", f"{len(design.terms):,} term{'s' * (len(design.terms) != 1)}"]
    if cohort.cluster is not None:
        parts.append(f"{cohort.cluster.max() + 1:,} clusters")
    if cohort.weight is not None:
        parts.append("sampling weights")
    if cohort.has_delayed_entry:
        parts.append("delayed entry")
    return ", ".join(parts)


def concordance_table(events: Events, risks: Array, *, held_out: bool) -> pd.DataFrame:
    return pd.DataFrame(
        [{"event": x, **_concordance(events[x], risk, held_out)} for x, risk in zip(events, risks, strict=True)]
    )


def _concordance(outcomes: Outcomes, risk: Array, held_out: bool) -> dict[str, float]:
    c = Pairs(outcomes).concordance(risk)
    width = widening(c.estimate - 0.5, c.std_error) if held_out else 1
    return estimate_columns(c.estimate, c.std_error, width * critical_value(n_units(outcomes)), (0, 1))


def _event_row(outcomes: Outcomes, risk: Array) -> dict[str, float]:
    accuracy, sets = _concordance(outcomes, risk, held_out=True), outcomes.risk_sets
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
