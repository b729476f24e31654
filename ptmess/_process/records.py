"""What was observed of each subject: every event on one time line, made consistent with the process."""

from dataclasses import dataclass

import numpy as np

from ptmess._arrays import Array
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.competing import first_cause, stand_in_weights, with_rivals
from ptmess._process.process import Process
from ptmess._process.risk_sets import merge_ties


@dataclass(frozen=True)
class Records:
    """The arrays are (events, subjects), and near ties are merged across all of them.

    An event is watched for from `entry` (-inf without delayed entry) to `time` (NaN if the outcome is missing). Then
    it has `happened`, or been ruled out, or follow-up for it stops. Where some lack an outcome, the others' weights are
    multiplied by `stand_in`. `window` has a value per event.
    """

    process: Process
    entry: Array
    time: Array
    happened: Array
    stand_in: Array
    window: Array

    @property
    def follow_up(self) -> dict[str, FollowUp]:
        return {event: FollowUp(self.time[k], self.happened[k]) for k, event in enumerate(self.process.events)}


def make_records(cohort: Cohort, process: Process) -> Records:
    """From a cohort with a row per subject."""
    events = cohort.events
    firsts = [first_cause(event, events, process) for event in process.events]
    time, happened = np.array([x.time for x in firsts]), np.array([x.cause == 1 for x in firsts])
    entry, stand_in = _entries(cohort, process.events), np.ones(time.shape)
    for j, k in process.positions(process.rules_out | process.implies):
        # What rounding put just after a rival, or after its own part, was on that day.
        both = happened[j] & happened[k]
        time[k, both] = np.minimum(time[j, both], time[k, both])
    for j, k in process.positions(process.rules_out):
        own, rival = events[process.events[k]], events[process.events[j]]
        if (factor := stand_in_weights(own, firsts[k], own.known)) is not None:
            stand_in[j] = np.maximum(stand_in[j], factor)
        # Where the rival's outcome is missing, the event still shows that it had not happened by then.
        shown = happened[k] & ~rival.known
        time[j, shown] = np.fmax(time[j, shown], time[k, shown])
        entry[j, shown] = entry[k, shown]
    return _with_ties_merged(process, entry, time, happened, stand_in, np.array([x.window for x in firsts]))


def first_event_records(cohort: Cohort, process: Process, event: str) -> Records:
    """The event and its rivals alone, as competing causes."""
    causes = (event, *process.rivals(event))
    outcomes = with_rivals(event, cohort.events, process)
    happened = outcomes.status == 1 + np.arange(len(causes))[:, None]
    shared = _entries(cohort, (event,))[0], outcomes.time, outcomes.mass / cohort.mass
    entry, time, stand_in = (np.broadcast_to(x, happened.shape) for x in shared)
    return _with_ties_merged(Process.competing(causes), entry, time, happened, stand_in, np.zeros(len(causes)))


def _entries(cohort: Cohort, events: tuple[str, ...]) -> Array:
    entries = (cohort.follow_up[event].entry for event in events)
    return np.array([np.full(len(cohort), -np.inf) if x is None else x for x in entries])


def _with_ties_merged(
    process: Process, entry: Array, time: Array, happened: Array, stand_in: Array, window: Array
) -> Records:
    both = np.array([entry, time])
    distinct, positions = merge_ties(both.ravel())
    entry, time = np.where(np.isnan(both), np.nan, distinct[positions].reshape(both.shape))
    return Records(process, entry, time, happened, stand_in, window)
