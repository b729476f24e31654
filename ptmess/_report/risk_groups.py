"""Risk groups: scores cut at quantiles, with what happened in each group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._estimates.groups import Grouped, quantile_groups
from ptmess._history.competing import with_rivals
from ptmess._history.states import StateSpace
from ptmess._input.study import Study
from ptmess._report.curves import Curves
from ptmess._report.render import Block, paragraph


class _RiskGroups(Curves):
    def _blocks(self) -> Sequence[Block]:
        parts = []
        for event, grouped in self._events.items():
            outcomes = grouped.outcomes
            times = outcomes.time[outcomes.status == 1]
            at = self.at(np.quantile(times, 0.75, method="lower") if len(times) else 0).tidy()
            parts.append(at[at["event"] == event][["event", "group", "time", "estimate", "conf_low", "conf_high"]])
        table = pd.concat(parts, ignore_index=True)
        table[["n", "n_event"]] = self.median().tidy()[["n", "n_event"]]
        title = "Observed incidence by risk group, at the time when three quarters of the events have happened"
        tests = self.logrank()._blocks() if self._has_groups else paragraph(self._notes)
        return [title, table[["event", "group", "n", "n_event", "time", "estimate", "conf_low", "conf_high"]], *tests]


def risk_group_curves(study: Study, space: StateSpace, risks: Array, n_groups: int) -> Curves:
    grouped = {}
    for event, risk in zip(study.events, risks, strict=True):
        outcomes = with_rivals(event, study.events, space).without_lone_events()
        group = quantile_groups(risk, outcomes.mass, n_groups)
        count = int(group.max()) + 1
        named = {1: ["all"], 2: ["low", "high"], 3: ["low", "medium", "high"]}
        numbered = ["1 (lowest)", *map(str, range(2, count)), f"{count} (highest)"]
        grouped[event] = Grouped(outcomes, group, named.get(count, numbered))
    return _RiskGroups(grouped, True, study.notes())
