"""How the events depend on each other: the transitions that were seen, and each event's effect on the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._hazards.history_effects import HistoryEffects, cases_after
from ptmess._inference.estimate import estimate_columns, normal_quantile
from ptmess._plots.history import diagram, forest
from ptmess._process.process import Process
from ptmess._process.stays import Stays, make_stays
from ptmess._report.journal import Layout, estimate_text
from ptmess._report.render import Table

_FIRST_ONLY = "{} recurs. Only its first occurrence after time 0 is a transition."
_NEXT_ONLY = "{} recurs. Its ratios are for the next one, beyond what the scores already hold of those so far."
EFFECTS_TITLE = "Hazard ratios after an earlier event, given the risk scores, with 95% limits"
NOT_ESTIMABLE = "A hazard ratio is NA unless the event was seen both with and without the earlier one."


@dataclass(frozen=True)
class HistoryFindings:
    """`transitions` has a row of origin, target and count for each that was seen.

    In the other arrays, [k, j] is about event k after event j.
    """

    transitions: Array
    log_ratio: Array
    std_error: Array
    n_after: Array


def summarise_history(stays: Stays, process: Process, effects: list[HistoryEffects]) -> HistoryFindings | None:
    if not process.is_within_limit:
        return None
    n_after = np.array([x.n_event for x in effects], np.int64)
    if stays.cohort.stack is not None:
        # A subject counts once, however many origins it has.
        stays = make_stays(stays.cohort.stack.subjects, process)
        n_after = np.array([cases_after(stays, k).sum(axis=0) for k in range(len(effects))], np.int64)
    stays = stays.in_known_state()
    counts = pd.DataFrame({"origin": stays.state, "target": stays.target}).value_counts()
    seen = [(a, b, counts[a, b]) for a in process.states for b in process.states if a != b and (a, b) in counts.index]
    return HistoryFindings(
        transitions=np.array(seen, np.int64).reshape(-1, 3),
        log_ratio=np.array([x.log_ratio for x in effects]),
        std_error=np.array([x.std_error for x in effects]),
        n_after=n_after,
    )


def transitions_table(process: Process, findings: HistoryFindings, recurrent: Sequence[str] = ()) -> Table:
    origin, target, n_event = findings.transitions.T
    names = {"from": [process.name(x) for x in origin], "to": [process.name(x) for x in target]}
    happened = {process.name(x): process.happened(x) for x in process.states}
    table = pd.DataFrame({**names, "n_event": n_event})
    return Table(
        "Observed transitions",
        table,
        [_FIRST_ONLY.format(x) for x in recurrent],
        plot=partial(diagram, happened=happened),
    )


def effects_frame(process: Process, findings: HistoryFindings) -> pd.DataFrame:
    """A row for each event and each other that it can follow."""
    cannot_follow = process.rules_out | process.implies
    can_follow = [[j != k and (j, k) not in cannot_follow for j in process.events] for k in process.events]
    event, after = np.nonzero(np.array(can_follow))
    logs = estimate_columns(findings.log_ratio[event, after], findings.std_error[event, after], normal_quantile(0.95))
    names = {"event": np.array(process.events)[event], "after": np.array(process.events)[after]}
    ratios = {column: np.exp(logs[column]) for column in ("estimate", "conf_low", "conf_high")}
    return pd.DataFrame(names | ratios | {"std_error": logs["std_error"], "n_event": findings.n_after[event, after]})


def effects_table(process: Process, findings: HistoryFindings, recurrent: Sequence[str] = ()) -> Table:
    table = effects_frame(process, findings)
    notes = [NOT_ESTIMABLE] if table["estimate"].isna().any() else []
    notes = ["No event can follow another."] if table.empty else notes
    notes += [_NEXT_ONLY.format(x) for x in recurrent]
    ratios = table[["estimate", "conf_low", "conf_high"]].to_numpy()
    texts = [estimate_text(ratio, (low, high), None, "not estimable") for ratio, low, high in ratios]
    return Table(
        EFFECTS_TITLE,
        table,
        notes,
        plot=partial(forest, texts=texts),
        layout=Layout("Hazard ratio"),
        scale="ratio, with the error of its log",
    )
