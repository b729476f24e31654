"""The stays, laid out on a grid: the data of every likelihood in this folder."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._hazards.grid import Grid, make_grid
from ptmess._process.process import NO_EVENT
from ptmess._process.risk_sets import RiskSets
from ptmess._process.stays import Stays

# With less than this hazard of an event left after a subject's last check, the model gives it next to no chance.
_NEGLIGIBLE_HAZARD = 0.03


@dataclass(frozen=True)
class Exposure:
    """The `stays`, and the same stays with their starts and stops counted in ticks of the `grid`."""

    grid: Grid
    stays: Stays
    in_ticks: Stays

    def at_risk_of(self, k: int) -> Stays:
        """In ticks, and with weights that are scaled to the evidence that they carry."""
        stays = self.in_ticks.at_risk_of(k)
        stack = stays.cohort.stack
        share = 1.0 if stack is None else stack.evidence_share(stays.row[stays.event == k])
        if not len(stays) or np.ptp(stays.weight) == 0:
            return replace(stays, weight=np.full(len(stays), share))
        return replace(stays, weight=stays.weight * share * self.risk_sets(stays, k).information_scale())

    def risk_sets(self, stays: Stays, k: int) -> RiskSets:
        return self.grid.risk_sets(stays.start, stays.stop, stays.event == k, stays.weight)

    def as_modelled(self) -> "Exposure":
        """Once all checks for an event have ended, the model's states stand for what was known by then.

        So that event is not unknown in a subject who was checked for about as long as anyone.
        """
        stays, unknown = self.stays, self.stays.unknown.copy()
        for j, bit in enumerate(stays.process.bits):
            if len(rows := np.flatnonzero(unknown & bit)):
                cumulative = np.cumsum(self.risk_sets(self.at_risk_of(j), j).hazard)
                last_check = self.grid.tick(np.nan_to_num(stays.records.time[j, stays.subject[rows]], nan=-np.inf))
                unknown[rows[cumulative[-1] - cumulative[last_check] < _NEGLIGIBLE_HAZARD]] -= bit
        return Exposure(self.grid, replace(stays, unknown=unknown), replace(self.in_ticks, unknown=unknown))


def make_exposure(stays: Stays, *, every_time: bool) -> Exposure:
    grid = make_grid(stays, every_time=every_time)
    instant_of = np.append(stays.process.instant_of, NO_EVENT)
    start, stop = grid.tick(stays.start, instant_of[stays.opened_by]), grid.tick(stays.stop, instant_of[stays.event])
    return Exposure(grid, stays, replace(stays, start=start, stop=stop))
