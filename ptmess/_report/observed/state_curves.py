"""Observed probabilities of the states, and the tables that come from them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.arguments import read_time, read_times
from ptmess._errors import PtmessError
from ptmess._inference.curves import curves
from ptmess._inference.curves.state_curves import StateCurve, state_curve
from ptmess._inference.estimate import estimate_columns, normal_quantile
from ptmess._plots.estimates import dots
from ptmess._plots.states import stacked
from ptmess._plots.time_axis import TimeAxis
from ptmess._process.merged_states import MergedStates, sum_merged
from ptmess._process.process import EVENT_FREE
from ptmess._process.stays import Stays
from ptmess._report.journal import Layout
from ptmess._report.render import Block, Result, Table, paragraph


class StateCurves(Result):
    """The probability of each state that occurs, per group. Made by :func:`survfit` with ``type="state"``."""

    def __init__(
        self,
        groups: dict[str, Stays],
        merged: MergedStates,
        landmark: float | None,
        notes: Sequence[str],
        conf_type: str,
        conf_level: float,
        *,
        modelled: Mapping[str, StateCurve] | None = None,
    ) -> None:
        self._title = f"{'Modelled' if modelled else 'Aalen-Johansen'} probability of each state"
        reached = np.concatenate([x for stays in groups.values() for x in (stays.state, stays.target)])
        occurring = {EVENT_FREE, *np.unique(reached).tolist()}
        states = [state for state in merged.process.states if state in occurring or modelled]
        merged = merged.among(states)
        self._names, self._final, self._landmark = merged.names, merged.final, landmark
        self._start = landmark or 0.0
        self._conf_type, self._conf_level = conf_type, conf_level
        self._layout = Layout(conf_level=conf_level)
        self._curves = modelled or {
            group: state_curve(stays, states, merged.process, merged.index(states)) for group, stays in groups.items()
        }
        self._sizes = {group: len(np.unique(stays.subject)) for group, stays in groups.items()}
        self._notes = list(notes)
        self._stopped = min(x.stopped.min() for x in self._curves.values())
        if np.isfinite(self._stopped):
            self._notes.append(f"Follow-up in a state stops at {self._stopped:g}. What depends on it is NA after that.")
        if not modelled and any(
            x.ends_early[x.is_thin].any() for curve in self._curves.values() for x in curve.sets[:1]
        ):
            self._notes.append("All at risk had an event before most had entered. Start later, with landmark=.")

    def _stack(self, columns: Callable[[str, StateCurve], dict[str, Any]]) -> pd.DataFrame:
        """`columns` gives a group's values, each of which broadcasts to (times, states)."""
        parts = []
        for group, curve in self._curves.items():
            values = columns(group, curve)
            shape = np.atleast_2d(values["estimate"]).shape
            flat = {name: np.broadcast_to(x, shape).ravel("F") for name, x in values.items()}
            parts.append(pd.DataFrame({"state": np.repeat(np.arange(shape[1]), shape[0]), "group": group, **flat}))
        table = pd.concat(parts).sort_values("state", kind="stable", ignore_index=True)
        return table.assign(state=pd.Index(self._names).take(table["state"]))

    def _table(self, curve: StateCurve, times: Array) -> dict[str, Array]:
        """At ascending times, with events and censorings counted from the one before."""
        at, before = curve.sets[0].position(times), 0
        n_risk = sum_merged(np.column_stack([x.n_risk for x in curve.sets]), curve.merged_into)
        # Where follow-up starts, those who enter then count.
        ahead = np.maximum(curve.sets[0].position(times) + ~np.isin(times, curve.times), 1)
        if self._landmark is not None:
            before = int(curve.sets[0].position(np.array(self._landmark)))
            ahead = np.maximum(ahead, before + 1)
        counts = {"n_risk": np.vstack([n_risk, 0 * n_risk[:1]])[ahead]}
        censored = sum_merged(np.column_stack([x.at_exit(x.status == 0) for x in curve.sets]), curve.merged_into)
        for name, steps in (("n_event", curve.n_event), ("n_censor", censored)):
            counts[name] = np.diff(np.cumsum(steps, axis=0)[np.r_[before, at]], axis=0)
        estimates = curves.probability_columns(*curve.at(times), self._conf_type, self._conf_level)
        return {"time": times[:, None], **{name: n.astype(int) for name, n in counts.items()}, **estimates}

    def tidy(self) -> pd.DataFrame:
        """A row per state, group and observed time.

        The columns are state, group, time, n_risk, n_event, n_censor, estimate, std_error, conf_low and conf_high.
        As in R, n_risk and n_censor count those in the state, and n_event those who arrive in it.
        """
        return self._stack(lambda _, curve: self._table(curve, curve.observed_times))

    def at(self, times: Any) -> Table:
        """The probabilities at chosen times, as R's ``summary(fit, times=)``.

        n_event and n_censor count from the next earlier time asked for. Past the last follow-up the estimate is
        missing, unless everyone has reached a final state.
        """
        distinct, asked = np.unique(read_times(times), return_inverse=True)
        self._require_from_landmark(distinct[0])
        table = self._stack(lambda _, curve: {name: x[asked] for name, x in self._table(curve, distinct).items()})

        def plot(table: pd.DataFrame, ax: Any) -> Any:
            return stacked(table, final=self._final, ax=ax, steps=False)

        return Table(self._title, table, self._notes, plot, layout=self._layout, scale="incidence")

    def rmst(self, time: Any = None) -> Table:
        """The mean time in each state up to `time`, as R's ``rmean``, with the standard error of its ``std.auc``.

        It counts from the landmark, if there is one. The default is the last time at which every group's states
        are known.
        """
        ends = {group: x.last_time for group, x in self._curves.items() if not x.has_ended}
        last = min(max(x.last_time for x in self._curves.values()), self._stopped, *ends.values())
        end = last if time is None else read_time(time, "time")
        self._require_from_landmark(end)

        def columns(_: str, curve: StateCurve) -> dict[str, Any]:
            mean, error = curve.mean_times(self._start, end)
            critical = normal_quantile(self._conf_level)
            return {"time": end, **estimate_columns(mean, error, critical, (0, end - self._start))}

        def plot(table: pd.DataFrame, ax: Any) -> Any:
            return dots(table.rename(columns={"state": "event"}), x_label="Mean time in the state", ax=ax)

        notes = [
            f"Follow-up in {group} ends at {known:g}. The means assume no event after that."
            for group, known in ends.items()
            if known < end
        ]
        notes += self._notes
        return Table(
            "Restricted mean time in each state", self._stack(columns), notes, plot, layout=self._layout, scale="area"
        )

    def _require_from_landmark(self, time: float) -> None:
        if time < self._start:
            raise PtmessError(
                f"The time {time:g} lies before the landmark {self._start:g}. Times count from the origin, as in the "
                f"data: for {time:g} after the landmark, ask for {time + self._start:g}."
            )

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return self.rmst()._journal(digits)

    def plot(
        self,
        *,
        ax: Any = None,
        xlim: Any = None,
        times: Any = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        labels: Any = None,
    ) -> Any:
        """A panel per group, with the living stacked on the dead, and no state that stays empty. Returns the axes.

        The arguments are those of :meth:`Curves.plot`; `labels` renames states and groups.
        """
        table = self._stack(lambda _, x: self._table(x, np.union1d(self._start, x.observed_times)))
        return stacked(table, final=self._final, ax=ax, axis=TimeAxis(xlim, times, xlabel, ylabel), labels=labels)

    def _blocks(self) -> Sequence[Block]:
        def counts(group: str, curve: StateCurve) -> dict[str, Any]:
            last = self._table(curve, curve.times[-1:])
            return {"n": self._sizes[group], "n_event": last["n_event"], "estimate": last["estimate"]}

        means = self.rmst().tidy()
        table = self._stack(counts).drop(columns="estimate")
        table = table.assign(rmean=means["estimate"], rmean_std_error=means["std_error"])
        meaning = f"rmean is the mean time in the state from {self._start:g} to {means['time'].iloc[0]:g}."
        return [
            self._title,
            table.dropna(axis="columns", how="all"),
            *paragraph([f"n_event counts arrivals. {meaning}", *self._notes]),
        ]
