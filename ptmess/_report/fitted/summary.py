"""What a fit says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.study import ROW_NOTES, Study
from ptmess._data.visits.origins import Rows
from ptmess._errors import listing
from ptmess._formula.formula import parse
from ptmess._inference.curves import curves
from ptmess._inference.estimate import critical_value, estimate_columns, n_units
from ptmess._inference.groups import quantile_cuts
from ptmess._model import Settings, Trained
from ptmess._plots.estimates import dots
from ptmess._process.competing import early_stops, exactly_timed
from ptmess._process.outcomes import Events, Outcomes
from ptmess._process.process import Process
from ptmess._process.stack import until_next_origins
from ptmess._report.fitted.history import EFFECTS_TITLE, HistoryFindings, effects_frame, summarise_history
from ptmess._report.journal import Layout, journal_table
from ptmess._report.render import Block, Result, Table, format_numbers, missing_limits, paragraph
from ptmess._validation.concordance import Pairs, widening
from ptmess._workers import Workers

_FORMULA_SHOWN = 300
# Among more subjects, one event moves the trend over time too little to matter to C.
_FEW_SUBJECTS = 3000
# All pairs of four events.
_EFFECTS_SHOWN = 12
_NOTES = ROW_NOTES | {
    "no_outcome": "Rows with no outcome for {event}",
    "time_zero": "Rows with {event} at time 0, which its C leaves out",
    "interval": "{event} is seen only at visits: its C counts the pairs whose order is known, and it has no "
    "Kaplan-Meier median. Its cases without an exact time",
    "stopped_early": "Rows last seen for {event} before a terminal event, which still competes",
    "lost": "Rows last seen for {event} long before a terminal event, and so censored for it",
    "pooled": "{event} takes the coefficients of its event, for want of cases. It has",
    "measurements": "Measurements of {event}",
    "recurs": "The figures for {event} are about the next one. Its occurrences in follow-up, in all",
    "unmeasured": "Subjects without any measurement, all kept",
    "origins": "C ranks those at risk by their latest score. Moments in their courses that the model learned from",
    "incomplete": "Rows with a missing covariate, all kept",
    "recalibrated": "The figures are those of development. Rows of the cohort that gave the baseline hazards",
    "recalibrated_slopes": "The figures are those of development. Rows of the cohort that gave baselines and slopes",
}
_BRIEF_NOTES = ("no_outcome", "time_zero", "interval", "no_signal", "measurements", "recurs")
# By whether the slopes were recalibrated too.
RECALIBRATED = {False: "recalibrated", True: "recalibrated_slopes"}
_VERDICTS = {
    "new_history": "The hazard ratios after an earlier event are also from that cohort.",
    "no_signal": "No signal was found, so everyone gets the same probabilities.",
    "no_own_signal": "No signal was found for {event}, so its risk score moves no probability.",
    "unclear_signal": "No clear signal was found for {event}: the limits of its C include 0.5.",
}


class RowCount(NamedTuple):
    """How many rows are of a kind that deserves a note."""

    kind: str
    n_rows: int
    event: str | None = None

    def sentence(self) -> str:
        if self.kind in _VERDICTS:
            return _VERDICTS[self.kind].format(event=self.event)
        return f"{_NOTES[self.kind].format(event=self.event)}: {self.n_rows:,}."


@dataclass(frozen=True)
class Findings:
    """What training found. `figures` has the columns of the tidy table, each with a value per event.

    `history` is None for a model without states. `risk_cuts` has each event's quantiles of the out-of-sample risk
    scores, and is None for a model from format 1.
    """

    n_rows: int
    n_terms: int
    n_clusters: int | None
    has_weights: bool
    has_delayed_entry: bool
    held_out_by: str
    notes: tuple[RowCount, ...]
    figures: dict[str, Array]
    history: HistoryFindings | None
    risk_cuts: Array | None


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """The call, the rows used, and per event the follow-up and the out-of-sample C. Made by :meth:`Fit.summary`."""

    _formula: str
    _settings: Settings
    _space: Process
    _findings: Findings

    def tidy(self) -> pd.DataFrame:
        """A row per event; the same as :meth:`Fit.tidy`."""
        return pd.DataFrame({"event": self._space.events, **self._findings.figures})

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
        caption = f"Harrell's C for the cause-specific hazard, {self._findings.held_out_by}, with 95% limits:"
        blocks = ["\n".join(self._heading()), follow_up]
        blocks += [caption, table[["event", "concordance", "std_error", "conf_low", "conf_high"]].round(3)]
        blocks += self._history_effects()
        notes = [note.sentence() for note in self._findings.notes]
        stand_ins = [] if self._settings.entry.takes_model_matrix else parse(self._formula).stand_ins()
        return [*blocks, *paragraph([*stand_ins, *notes, *missing_limits(table)])]

    def _journal(self, digits: int | None) -> Sequence[Block]:
        table = self.tidy()[["event", "n", "n_event", "median_follow_up", "concordance", "conf_low", "conf_high"]]
        cells = journal_table(table, Layout("Harrell's C", estimate="concordance"), digits)
        notes = [note.sentence() for note in self._findings.notes]
        return [f"Harrell's C for the cause-specific hazard, {self._findings.held_out_by}", cells, *paragraph(notes)]

    def _estimates_table(self) -> Table:
        title = f"Harrell's C for the cause-specific hazard, {self._findings.held_out_by}"
        plot = partial(dots, x="concordance", x_label="Out-of-sample C", reference=0.5)
        notes = [note.sentence() for note in self._findings.notes]
        return Table(
            title, self.tidy(), notes, plot, layout=Layout("Harrell's C", estimate="concordance"), scale="logit"
        )

    def _history_effects(self) -> list[Block]:
        if self._findings.history is None:
            return []
        table = effects_frame(self._space, self._findings.history).dropna(subset="estimate")
        shown = table.nlargest(_EFFECTS_SHOWN, "n_event").sort_index().drop(columns="std_error").round(2)
        rest = f" (the {len(shown)} with the most events, of {len(table)})" * (len(shown) < len(table))
        return [] if table.empty else [f"{EFFECTS_TITLE}{rest}:", shown]

    def _brief(self) -> Sequence[Block]:
        shown = format_numbers(self._findings.figures["concordance"].round(3))
        figures = ", ".join(f"{event} {c}" for event, c in zip(self._space.events, shown, strict=True))
        missing = [note.sentence() for note in self._findings.notes if note.kind in _BRIEF_NOTES]
        return ["\n".join([*self._heading(), f"Out-of-sample C: {figures}", *missing])]

    def _heading(self) -> list[str]:
        settings, formula = self._settings, " ".join(self._formula.split())
        trees = f", {settings.n_trees} tree{'s' * (settings.n_trees != 1)}" if settings.entry.uses_n_trees else ""
        encoding = f", {settings.encoding} encoding" if settings.entry.uses_encoding else ""
        return [
            f"PT-MESS fit: {settings.method_name}{trees}{encoding}",
            f"Formula: {formula[:_FORMULA_SHOWN]}{' ...' * (len(formula) > _FORMULA_SHOWN)}",
            f"Data: {_data_line(self._findings)}",
            f"Structure: {_structure_line(self._space)}",
        ]


def _structure_line(process: Process) -> str:
    parts = {whole: [x for x in process.events if (x, whole) in process.implies] for whole in process.events}
    composites = [f"{whole} is a composite that includes {', '.join(xs)}" for whole, xs in parts.items() if xs]
    # A composite and its part are not independent, even if nothing is ruled out.
    return "; ".join([process.describe(), *composites] if process.rules_out or not composites else composites)


def _data_line(findings: Findings) -> str:
    rows = "subjects" if any(note.kind == "origins" for note in findings.notes) else "rows used"
    parts = [f"{findings.n_rows:,} {rows}", f"{findings.n_terms:,} term{'s' * (findings.n_terms != 1)}"]
    if findings.n_clusters is not None:
        parts.append(f"{findings.n_clusters:,} clusters")
    if findings.has_weights:
        parts.append("sampling weights")
    if findings.has_delayed_entry:
        parts.append("delayed entry")
    return ", ".join(parts)


def summarise(study: Study, learned: Rows, process: Process, trained: Trained, workers: Workers) -> Findings:
    learner, held_out, design, stack = (
        trained.model.learner,
        trained.held_out.risk,
        learned.design,
        learned.cohort.stack,
    )
    ranked = study.events if stack is None else until_next_origins(stack).events
    per_event = list(zip(study.events.values(), ranked.values(), _ranking(learned, trained, workers), strict=True))
    rows = workers.map(lambda each: _event_row(*each), per_event)
    at_entry = slice(None) if stack is None else stack.time == study.cohort.entry[stack.subject]
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    columns |= {f"weight_{member}": share for member, share in learner.shares.items()}
    cohort = study.cohort
    has_outcome = np.any([outcomes.known for outcomes in study.events.values()], axis=0)
    terms = {design.term_label(t) for t in range(len(design.terms))} if design.indicators else design.terms
    return Findings(
        n_rows=int(has_outcome.sum()),
        n_terms=len(terms) - len(design.owners),
        n_clusters=None if cohort.cluster is None else int(cohort.cluster.max()) + 1,
        has_weights=cohort.weight is not None,
        has_delayed_entry=cohort.has_delayed_entry,
        held_out_by=learner.held_out_by,
        notes=(
            *_row_counts(study, learned, process),
            *(RowCount("pooled", n_cases, transition) for transition, n_cases in trained.pooled),
            *_verdicts(list(study.events), trained.own_features, columns["conf_low"]),
        ),
        figures=columns,
        history=summarise_history(trained.stays, process, trained.history_effects),
        risk_cuts=np.array(
            [
                quantile_cuts(risk[at_entry], x.mass[at_entry])
                for risk, x in zip(held_out, learned.cohort.events.values(), strict=True)
            ]
        ),
    )


def _ranking(learned: Rows, trained: Trained, workers: Workers) -> Array:
    """The scores that C compares. Those of origins are taken as if all had one time, as those compared do.

    A subject's own event is missing from the trend over time that is learned without it, which would lower C.
    """
    learner, stack = trained.model.learner, learned.cohort.stack
    if stack is None or len(stack.subjects) > _FEW_SUBJECTS:
        return trained.held_out.risk
    inputs = learner.encoder.apply(learned.covariates)
    learner.encoder.overwrite(inputs, learned.origin_covariate, np.full(len(stack.time), np.median(stack.time)))
    return trained.held_out.scores(learner, inputs, workers)


def _verdicts(events: list[str], features: Array, conf_low: Array) -> list[RowCount]:
    """The first features are the events' own scores, which are 0 where they have shown nothing out of sample."""
    n_features, n_rows = features.shape
    if not n_features:
        return []
    if not features.any():
        return [RowCount("no_signal", n_rows)]
    return [
        RowCount("unclear_signal" if features[k].any() else "no_own_signal", n_rows, event)
        for k, event in enumerate(events)
        if not features[k].any() or conf_low[k] <= 0.5
    ]


def _row_counts(study: Study, learned: Rows, process: Process) -> tuple[RowCount, ...]:
    events = study.events
    exact = exactly_timed(study.cohort, process)
    stops = {event: early_stops(event, events, process) for event in exact if process.rivals(event)}
    counts = [
        *(RowCount(kind, n_rows) for kind, n_rows in study.row_counts().items()),
        *(RowCount("no_outcome", int(np.sum(~events[event].known)), event) for event in events),
        *time_zero_counts(events),
        *interval_counts(events),
        *(RowCount("recurs", len(study.cohort.follow_up[x].case_times), x) for x in study.cohort.recurrent),
        *(RowCount("stopped_early", stops[event].n_competing, event) for event in stops),
        *(RowCount("lost", stops[event].n_censored, event) for event in stops),
    ]
    if learned.markers is None or study.measurements is None:
        counts.append(RowCount("incomplete", int(np.isnan(learned.covariates.values).any(axis=0).sum())))
    else:
        measured = [name for name in learned.markers.names if name not in learned.markers.rates]
        measurements = study.measurements.only(measured)
        counts += [
            RowCount("measurements", sum(map(len, measurements.values.values())), listing(measured, 20)),
            RowCount("unmeasured", int(np.sum(np.diff(measurements.bounds) == 0)) if measured else 0),
            RowCount("origins", len(learned.cohort)),
        ]
    return tuple(count for count in counts if count.n_rows)


def time_zero_counts(events: Events) -> list[RowCount]:
    counts = (RowCount("time_zero", int(x.is_at_time_zero.sum()), event) for event, x in events.items())
    return [count for count in counts if count.n_rows]


def interval_counts(events: Events) -> list[RowCount]:
    return [
        RowCount("interval", int(np.sum(x.left < x.time)), event) for event, x in events.items() if x.left is not None
    ]


def concordance_table(events: Events, risks: Array, *, held_out: bool) -> pd.DataFrame:
    return pd.DataFrame(
        [{"event": x, **_concordance(events[x], risk, held_out)} for x, risk in zip(events, risks, strict=True)]
    )


def _concordance(outcomes: Outcomes, risk: Array, held_out: bool) -> dict[str, float]:
    c = Pairs(outcomes.after_time_zero()).concordance(risk)
    width = widening(c.estimate - 0.5, c.std_error) if held_out else 1
    return estimate_columns(c.estimate, c.std_error, width * critical_value(n_units(outcomes)), (0, 1))


def _event_row(outcomes: Outcomes, ranked: Outcomes, risk: Array) -> dict[str, float]:
    accuracy, sets = _concordance(ranked, risk, held_out=True), outcomes.risk_sets
    n, n_event = int(outcomes.known.sum()), int(outcomes.status.sum())
    return {
        "n": n,
        "n_event": n_event,
        "concordance": accuracy.pop("estimate"),
        **accuracy,
        "n_censor": n - n_event,
        "median_follow_up": curves.median_follow_up(outcomes),
        "median": curves.median(sets.times, sets.survival) if outcomes.left is None else np.nan,
    }
