"""Observed curves and states, where some event is seen only at visits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._hazards.panel.curves import GroupedAtVisits, wald_or_log_rank
from ptmess._inference.curves import curves
from ptmess._inference.curves.interval_curves import IntervalCurve
from ptmess._inference.curves.state_curves import StateCurve
from ptmess._report.observed.curves import AnyCurve, Curves
from ptmess._report.observed.group_tests import GroupTest, table_of_tests
from ptmess._report.render import Table

# Each group adds a coefficient to each transition.
_MOST_GROUPS_TESTED = 50


class IntervalCurves(Curves):
    """`at_visits` has the curves of the events that need intervals, by event and group. The others are as usual."""

    def __init__(self, at_visits: dict[tuple[str, str], IntervalCurve], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._at_visits = at_visits

    @cached_property
    def _curves(self) -> dict[tuple[str, str], AnyCurve]:
        estimator = curves.aalen_johansen if self._is_incidence else curves.kaplan_meier
        groups = (((event, group), y) for event, x in self._events.items() for group, y in x.split().items())
        return {key: self._at_visits.get(key) or estimator(outcomes) for key, outcomes in groups}

    @property
    def _prints_gray(self) -> bool:
        return False

    def logrank(self, *, rho: float = 0, trend: Any = False, pairwise: bool = False, adjust: str = "holm") -> Table:
        """As :meth:`Curves.logrank`, but an event seen at visits gets Wald's test of :func:`coxph` on the groups."""
        if rho != 0:
            raise PtmessError("An event seen only at visits gets Wald's test, which takes no rho=.")
        return self._test(self._notes, trend, pairwise, adjust)

    def gray(self, *, rho: float = 0, trend: Any = False, pairwise: bool = False, adjust: str = "holm") -> Table:
        """Refused, as it needs exact times."""
        raise PtmessError(
            "Gray's test needs exact times. For an event seen only at visits, compare the incidences with "
            "contrast(at=) or contrast(rmst=), or the hazards with logrank()."
        )

    def _usual_test(self) -> Table:
        return self._test([], False, False, "holm")

    def _test(self, notes: Sequence[str], trend: Any, pairwise: bool, adjust: str) -> Table:
        exact = [event for event, x in self._events.items() if not isinstance(x, GroupedAtVisits)]
        title = "Wald test of equal hazards" + f" (log-rank for {', '.join(exact)})" * bool(exact)
        test = GroupTest(title, f"Robust {title}", wald_or_log_rank, _MOST_GROUPS_TESTED)
        return table_of_tests(test, self._events, notes, 0, trend, pairwise, adjust)


@dataclass(frozen=True)
class StatesAtVisits(StateCurve):
    """The counts are of the states as they were seen, and the estimates are the `modelled` ones of each."""

    modelled: list[IntervalCurve]

    @classmethod
    def of(cls, seen: StateCurve, modelled: list[IntervalCurve]) -> "StatesAtVisits":
        counts = replace(seen, stopped=np.full(len(modelled), np.inf), has_ended=False)
        return cls(**vars(counts), modelled=modelled)

    @property
    def last_time(self) -> float:
        return self.modelled[0].known_until

    @property
    def observed_times(self) -> Array:
        seen = super().observed_times
        return np.union1d(seen[seen <= self.last_time], self.modelled[0].shown)

    def at(self, times: Array) -> tuple[Array, Array]:
        estimate, std_error = np.stack([x.at(times) for x in self.modelled], axis=2)
        return estimate, std_error

    def mean_times(self, start: float, horizon: float) -> tuple[Array, Array]:
        areas = [x.area(horizon, start) for x in self.modelled]
        return np.array([x.estimate for x in areas]), np.array([x.std_error for x in areas])
