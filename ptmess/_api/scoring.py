"""The steps that score(), evaluate() and compare() share: which rows count for each event, and at which times."""

from dataclasses import replace

import numpy as np

from ptmess._arrays import Array
from ptmess._data.landmark_cohort import LandmarkCohort
from ptmess._errors import PtmessError
from ptmess._process.cohort import Cohort
from ptmess._process.competing import with_rivals
from ptmess._process.outcomes import Events
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later
from ptmess._report.accuracy.targets import landmark_note
from ptmess._validation.scored import ScoredEvent, event_free_at, from_landmark, from_origin, observed_from
from ptmess._validation.states import earlier_events

# How far in share of the events a default time may stray from its quartile, for the sake of a round number.
_LEEWAY = 0.08
NO_LANDMARK = "Its ends come from later visits, and do not tell what was known then. Leave out landmark= and horizon=."


class NothingToScoreError(PtmessError):
    """Nobody is at risk at a landmark. Other landmarks may still be scored."""


def scored_events(
    events: Events,
    process: Process,
    incidence: dict[str, tuple[Array, Array]],
    landmark: LandmarkCohort | None,
    start: float | None = None,
) -> tuple[dict[str, ScoredEvent], list[str]]:
    """Each event's times and incidences (rows, times) joined to its outcomes, with notes on the rows used.

    Under delayed entry, `start` is where the predictions start, if that is known.
    """
    scored, notes = {}, []
    for event, (times, values) in incidence.items():
        recorded = with_rivals(event, events, process)
        earlier = earlier_events(recorded, events)
        if landmark is not None:
            at_risk = from_landmark(recorded, times, values, landmark.start.time, landmark.is_open(event))
            scored[event] = replace(at_risk, earlier=earlier)
            continue
        started = event_free_at(start, recorded, events)
        if recorded.known.any() and not started.known.any():
            raise PtmessError(f"The model starts at {start:g}, and no row is followed event-free beyond that.")
        if n_early := np.count_nonzero(recorded.known & ~started.known):
            notes.append(f"Rows left out of {event}, for an event or exit before the model starts: {n_early:,}.")
        outcomes = started.without_lone_events()
        if outcomes.entry is not None and outcomes.known.any() and (first := observed_from(outcomes)) > 0:
            risks = "Risks are" if start is not None else "The predictions must be"
            notes.append(f"{risks} for someone event-free at {start or first:.4g}, where the observed curves start.")
        if n_lone := np.count_nonzero(outcomes.status != started.status):
            notes.append(f"Events set aside for {event}, from before enough had entered: {n_lone:,}.")
        if not recorded.known.all():
            notes.append(f"Rows left out of {event} for a missing outcome: {np.sum(~recorded.known):,}.")
        scored[event] = replace(from_origin(outcomes, times, values), earlier=earlier)
    if landmark is None:
        return scored, list(dict.fromkeys(notes))
    notes = [landmark_note(landmark.name), "Those at risk at the landmark are scored. Times count from the origin."]
    notes += row_notes(scored)
    if any(x.is_staggered for x in scored.values()):
        notes.append("At each time, only rows with an earlier landmark count.")
    scored = {event: x for event, x in scored.items() if x.rows.any()}
    if not scored:
        raise _nobody_left(landmark)
    return scored, [*notes, *landmark.notes]


def followed_for_counts(
    event: str, cohort: Cohort, process: Process, times: Array, expected: Array, landmark: LandmarkCohort
) -> ScoredEvent:
    """A recurrent event's time at risk, which only a rival or censoring ends."""
    own = cohort.events[event]
    throughout = replace(own, time=cohort.follow_up[event].end, status=np.zeros_like(own.status))
    recorded = with_rivals(event, {**cohort.events, event: throughout}, process)
    # The model of censoring takes predictions as probabilities.
    as_probability = expected / (1 + expected)
    at_risk = from_landmark(recorded, times, as_probability, landmark.start.time, landmark.is_open(event))
    return replace(at_risk, earlier=earlier_events(recorded, cohort.events))


def next_event_notes(cohort: Cohort) -> list[str]:
    return [f"{event} recurs: its incidence and its C are about the next one." for event in cohort.recurrent]


def interval_notes(cohort: Cohort) -> list[str]:
    return [
        f"{x} is seen only at visits: its C counts the pairs whose order is known." for x in cohort.interval_censored
    ]


def row_notes(scored: dict[str, ScoredEvent]) -> list[str]:
    def note(event: str, status: Array) -> str:
        competing = f" and {np.sum(status > 1):,} competing" * bool((status > 1).any())
        return f"Rows used for {event}: {len(status):,}, with {np.sum(status == 1):,} events{competing}."

    return [note(event, x.outcomes.status) for event, x in scored.items()]


def default_times(events: Events, landmark: LandmarkCohort | None) -> Array:
    """Round numbers near the quartiles of the event times; from a landmark, of the later ones."""
    if landmark is None:
        times = np.concatenate([x.time[x.status == 1] for x in events.values()])
    else:
        later = {event: landmark.is_open(event) & is_later(x.time, landmark.start.time) for event, x in events.items()}
        times = np.concatenate([x.time[later[event] & (x.status == 1)] for event, x in events.items()])
        if not len(times):
            raise _nobody_left(landmark)
    return round_quantiles(times, [0.25, 0.5, 0.75])


def round_quantiles(times: Array, shares: list[float]) -> Array:
    """Distinct round numbers near these quantiles."""
    ranges = np.add.outer(shares, [-_LEEWAY, 0, _LEEWAY])
    return np.unique([_roundest(*around) for around in np.quantile(times, ranges, method="lower")])


def _roundest(low: float, near: float, high: float) -> float:
    """The number from low to high that ends in the most zeros, or else in a 5; of several, the nearest."""
    first = -int(np.log10(high)) - 1 if high > 0 else 0
    for digits in range(first, first + 8):
        for step in (10.0**-digits, 10.0**-digits / 2):
            multiples = np.round(step * (np.floor(near / step) + np.arange(2)), digits + 1)
            inside = multiples[(low <= multiples) & (multiples <= high)]
            if len(inside):
                return float(inside[np.abs(inside - near).argmin()])
    return near


def _nobody_left(landmark: LandmarkCohort) -> PtmessError:
    return NothingToScoreError(
        f"Nothing is left to score after the landmark, {landmark.name}. Choose an earlier one, in the unit of the "
        f"outcomes, or another history. {' '.join(landmark.notes)}".strip()
    )
