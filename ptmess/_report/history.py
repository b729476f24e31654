"""How the events depend on each other: the transitions that were seen, and each event's effect on the others."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._estimates.curves import normal_quantile
from ptmess._hazards.history_effects import HistoryEffects
from ptmess._history.cohort import Cohort
from ptmess._history.episodes import make_episodes
from ptmess._history.states import StateSpace
from ptmess._plots.history import diagram, forest
from ptmess._report.journal import Layout
from ptmess._report.render import Table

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


def summarise_history(cohort: Cohort, space: StateSpace, effects: list[HistoryEffects]) -> HistoryFindings | None:
    if not space.is_within_limit:
        return None
    episodes = make_episodes(cohort, space)
    counts = pd.DataFrame({"origin": episodes.origin, "target": episodes.target}).value_counts()
    seen = [(a, b, counts[a, b]) for a in space.states for b in space.states if a != b and (a, b) in counts.index]
    return HistoryFindings(
        transitions=np.array(seen, np.int64).reshape(-1, 3),
        log_ratio=np.array([x.log_ratio for x in effects]),
        std_error=np.array([x.std_error for x in effects]),
        n_after=np.array([x.n_event for x in effects], np.int64),
    )


def transitions_table(space: StateSpace, findings: HistoryFindings) -> Table:
    origin, target, n_event = findings.transitions.T
    names = {"from": [space.name(x) for x in origin], "to": [space.name(x) for x in target]}
    happened = {space.name(x): [event for k, event in enumerate(space.events) if x >> k & 1] for x in space.states}
    table = pd.DataFrame({**names, "n_event": n_event})
    return Table("Observed transitions", table, plot=partial(diagram, happened=happened))


def effects_frame(space: StateSpace, findings: HistoryFindings) -> pd.DataFrame:
    """A row for each event and each other that it can follow."""
    cannot_follow = space.rules_out | space.implies
    can_follow = [[j != k and (j, k) not in cannot_follow for j in space.events] for k in space.events]
    event, after = np.nonzero(np.array(can_follow))
    log_ratio, std_error = findings.log_ratio[event, after], findings.std_error[event, after]
    reach = normal_quantile(0.95) * std_error
    return pd.DataFrame(
        {
            "event": np.array(space.events)[event],
            "after": np.array(space.events)[after],
            "estimate": np.exp(log_ratio),
            "conf_low": np.exp(log_ratio - reach),
            "conf_high": np.exp(log_ratio + reach),
            "std_error": std_error,
            "n_event": findings.n_after[event, after],
        }
    )


def effects_table(space: StateSpace, findings: HistoryFindings) -> Table:
    table = effects_frame(space, findings)
    notes = [NOT_ESTIMABLE] if table["estimate"].isna().any() else []
    notes = ["No event can follow another."] if table.empty else notes
    return Table(EFFECTS_TITLE, table, notes, plot=forest, layout=Layout("Hazard ratio"))
