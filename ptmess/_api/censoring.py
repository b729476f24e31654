"""The censoring= argument of score(), evaluate() and compare()."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import take
from ptmess._data.design.covariates import Covariates
from ptmess._data.design.design import Design, learn_design
from ptmess._data.study import Study
from ptmess._errors import PtmessError, listing
from ptmess._formula.formula import parse
from ptmess._formula.syntax import Node
from ptmess._formula.terms import expand
from ptmess._validation.censoring_terms import Term, model_censoring
from ptmess._validation.scored import ScoredEvent, without_rounding
from ptmess._validation.states import make_paths, telling_events, with_censoring, without_stand_ins

# Predictions of exactly 0 or 1 need a finite log hazard.
_SMALLEST_RISK = 1e-6


@dataclass(frozen=True)
class Censoring:
    """With `is_auto`, the data choose among the `terms` and the predictions. Otherwise all the terms are used.

    Censoring before a landmark takes only the `baseline` terms. A marker as of the landmark would foretell it, as
    those who were lost have only old values.
    """

    terms: Sequence[Term]
    baseline: Sequence[Term]
    is_auto: bool

    def offered(self, terms: Sequence[Term]) -> "Censoring":
        return replace(self, terms=terms, baseline=terms) if self.is_auto else self

    def offered_design(self, design: Design, covariates: Covariates, markers: Collection[str]) -> "Censoring":
        """A model's covariates, less the columns derived from measurements: its predictions sum those up."""
        if not self.is_auto:
            return self
        derived = [name for name, _ in design.owners]
        baseline = design_terms(design, covariates, without=[*derived, *markers])
        return replace(self, terms=design_terms(design, covariates, without=derived), baseline=baseline)

    def apply(
        self, scored: dict[str, ScoredEvent], predictions: Mapping[str, dict[str, ScoredEvent]] | None = None
    ) -> tuple[dict[str, ScoredEvent], list[str]]:
        """Each event with its model of censoring, and notes that name it. `predictions` are those of rival methods."""
        sources = {"predicted": scored} if predictions is None else predictions
        modelled: dict[str, ScoredEvent] = {}
        described: dict[str, list[str]] = {}
        notes = []
        for event, as_seen in scored.items():
            x, before = self._from_start(as_seen)
            if before:
                notes.append(f"Censoring before the landmark, for {event}: {self._describe(before)}.")
            # Only this event's: another's prediction is missing where that outcome is, which follow-up decides.
            predicted = [_prediction(f"{name} {event}", each[event]) for name, each in sources.items() if self.is_auto]
            own = [*(term if x.rows.all() else term.take(x.rows) for term in self.terms), *predicted]
            if self.is_auto and x.is_staggered and x.outcomes.entry is not None:
                own.append(Term("the landmark", x.outcomes.entry))
            modelled[event], text = self._weighted(x, own)
            described.setdefault(text, []).append(event)
        if len(described) == 1:
            return modelled, [*notes, *(f"Censoring weights: {text}." for text in described)]
        notes += [f"Censoring weights for {', '.join(events)}: {text}." for text, events in described.items()]
        return modelled, notes

    def _weighted(self, scored: ScoredEvent, terms: list[Term]) -> tuple[ScoredEvent, str]:
        """With its weights, and their description."""
        outcomes, until = scored.outcomes, scored.times[-1]
        earlier = {name: times[scored.rows] for name, times in scored.earlier.items()}
        is_marginal, is_from_landmark = not (self.is_auto or self.terms), scored.from_start is not None
        states = [] if is_marginal else telling_events(outcomes, earlier, until, is_from_landmark=is_from_landmark)
        if not states or scored.is_staggered:
            model, names = model_censoring(outcomes, until, terms, keep_all=not self.is_auto)
            caveat = f". Censoring depends on {' and '.join(states)}, so these scores are biased: use one landmark"
            return replace(scored, censoring=model), self._describe(names) + caveat * bool(states)
        times = [earlier[x] for x in states]
        if is_from_landmark and (lost := without_stand_ins(outcomes, times, until)).any():
            kept = scored.rows.copy()
            kept[scored.rows] = ~lost
            scored, text = self._weighted(scored.among(kept), [term.take(~lost) for term in terms])
            return scored, f"{text}. Rows left out, as nobody in their state is followed to {until:g}: {lost.sum():,}"
        paths = make_paths(outcomes, times, is_from_landmark=is_from_landmark)
        paths, names = with_censoring(paths, until, terms, keep_all=not self.is_auto)
        text = f"by state, as entry or censoring depends on {' and '.join(states)}"
        return replace(scored, paths=paths), text + f", with {self._describe(names)}" * bool(names)

    def _from_start(self, scored: ScoredEvent) -> tuple[ScoredEvent, list[str]]:
        """Those who reach a landmark also stand for the like of them who were censored before it."""
        whole, landmark = scored.from_start, scored.outcomes.entry
        if whole is None or landmark is None:
            return scored, []
        terms = [term.take(whole.known) for term in self.baseline]
        model, names = model_censoring(whole.take(whole.known), landmark.max(), terms, keep_all=not self.is_auto)
        if model is None:
            return scored, []
        inverse = model.take(scored.rows[whole.known]).inverse_probability(take(whole.entry, scored.rows), landmark)
        weight = scored.outcomes.mass * inverse
        outcomes = replace(scored.outcomes, weight=weight / weight.mean())
        return replace(scored, outcomes=outcomes, is_weighted_from_start=True), names

    def _describe(self, names: list[str]) -> str:
        if names:
            return f"a Cox model on {listing(names, 12)}"
        if not self.is_auto:
            return "Kaplan-Meier"
        return f"Kaplan-Meier, as no dependence on the {'covariates or the ' * bool(self.terms)}predictions shows"


def read_censoring(censoring: Any, study: Study, markers: Collection[str] = ()) -> Censoring:
    """The study's frame has any `markers` as of the landmark."""
    if not isinstance(censoring, str) or not (censoring in ("auto", "marginal") or censoring.lstrip().startswith("~")):
        raise PtmessError(
            f"censoring must be 'auto', 'marginal' or a formula with no left side, such as '~ age + centre', "
            f"not {censoring!r}."
        )
    if censoring in ("auto", "marginal"):
        return Censoring([], [], is_auto=censoring == "auto")
    formula = parse(f"{study.formula.left} {censoring}")
    terms = replace(study, formula=formula).terms()
    if terms.unnamed or formula.cluster:
        raise PtmessError("The formula in censoring= takes neither `.` nor cluster(). Name each covariate.")
    if outcomes := [str(variable) for variable in terms.variables if is_outcome(variable, study)]:
        raise PtmessError(f"censoring= names {listing(outcomes)}, which is part of an outcome. Leave it out.")
    design, values = learn_design(terms, study.frame)
    covariates = design.combine(values)
    return Censoring(design_terms(design, covariates), design_terms(design, covariates, markers), is_auto=False)


def design_terms(design: Design, covariates: Covariates, without: Collection[str] = ()) -> list[Term]:
    """`without` names columns whose terms are left out."""
    columns = [{name for i in term for name in design.variables[i].columns()} for term in design.terms]
    is_kept = [own.isdisjoint(without) for t, own in enumerate(columns) for _ in design.term_shape(t)]
    labels = [design.term_label(t) for t in range(len(design.terms)) for _ in design.term_shape(t)]
    counts, number = Counter(labels), pd.Series(labels).groupby(labels).cumcount() + 1
    names = [label if counts[label] == 1 else f"{label} ({k})" for label, k in zip(labels, number, strict=True)]
    described = zip(names, labels, covariates.values, covariates.n_levels, is_kept, strict=True)
    return [Term(name, values, bool(n_levels), label) for name, label, values, n_levels, kept in described if kept]


def named_terms(study: Study) -> tuple[list[Term], list[str]]:
    """The covariates that a formula names, with notes on those left out.

    `.` names none: no model was fitted to these columns, so any of them may have been recorded during follow-up.
    """
    terms, found, unused = study.terms(), [], []
    for variable in terms.variables:
        if variable.kind == "name" and variable.text in terms.unnamed:
            continue
        try:
            design, values = learn_design(expand(variable, study.formula.source, []), study.frame)
        except PtmessError:
            design = None
        if design is None or is_outcome(variable, study):
            unused.append(str(variable))
        else:
            found += design_terms(design, design.combine(values))
    notes = ["`.` adds no covariates of censoring, as it may hold outcomes. Name any that matter."] * bool(
        terms.unnamed
    )
    if unused:
        notes.append(f"Not used for censoring, as outcomes or unreadable as covariates: {listing(unused)}.")
    return found, notes


def is_outcome(variable: Node, study: Study) -> bool:
    """Age may serve as entry and as covariate, but nothing known only at the end may."""
    ends = [[surv.exit_column(), *(surv.status.columns() if surv.status else [])] for surv in study.formula.survs]
    ends += [[*surv.left.columns()[:1]] for surv in study.formula.survs if surv.left]
    return any(name in names for names in ends for name in variable.columns())


def _prediction(name: str, scored: ScoredEvent) -> Term:
    """The log cumulative hazard, at the last of the times with the most predictions."""
    n_predicted = np.count_nonzero(~np.isnan(scored.incidence), axis=0)
    risk = without_rounding(scored.incidence[:, np.flatnonzero(n_predicted == n_predicted.max())[-1]])
    return Term(name, np.log(-np.log1p(-risk.clip(_SMALLEST_RISK, 1 - _SMALLEST_RISK))))
