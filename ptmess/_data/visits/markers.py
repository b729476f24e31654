"""What is known of a subject at an origin, as a row of a table: last values, and summaries of the way to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._compile import compiled
from ptmess._data.design.design import Design, learn_design
from ptmess._data.table.frame import Frame
from ptmess._data.visits.measurements import Measurements
from ptmess._formula.syntax import Node
from ptmess._formula.terms import Terms

ORIGIN, SINCE_VISIT = "(origin)", "(time since the last visit)"
_SUMMARIES = ("recent mean", "long mean", "last less recent mean", "last less long mean")
# The first is the log of a frailty's posterior mean, were it exponential. Learners may bend it.
_COUNT_SUMMARIES = ("observed over expected", "recent count", "long count")
# A past value's weight falls by a factor e over these shares of the time scale.
_RECENT, _LONG = 0.1, 1.0
# Normal scores are linear between this many quantiles.
_N_KNOTS = 33
# A factor's history is the share of each of its commonest levels.
_MOST_LEVELS = 4


@dataclass(frozen=True)
class Trend:
    """A number to follow over the visits: a `variable` of the design, as the `scores` of its values at the `knots`."""

    variable: int
    label: str
    knots: Array
    scores: Array


@dataclass(frozen=True)
class Markers:
    """`names` are the columns that are measured repeatedly, and `design` has the variables that are made from them.

    `rates` has, for each of them that counts a kind of event, its mean number per subject and unit of time.
    """

    names: tuple[str, ...]
    design: Design
    trends: tuple[Trend, ...]
    time_scale: float
    rates: dict[str, float]

    @property
    def owners(self) -> dict[str, str | None]:
        """Each derived column, with the marker that it describes. The last two describe the origin itself."""
        owners: dict[str, str | None] = {}
        for trend in self.trends:
            owner = next(x for x in self.design.variables[trend.variable].columns() if x in self.names)
            owners |= {f"({trend.label}, {summary})": owner for summary in _SUMMARIES}
        owners |= {f"({name}, {summary})": name for name in self.rates for summary in _COUNT_SUMMARIES}
        return owners | {ORIGIN: None, SINCE_VISIT: None}

    def at(self, frame: Frame, measurements: Measurements, subject: Array, time: Array) -> Frame:
        """The `frame`'s row of each `subject`, with what had been measured by each `time`, and nothing later."""
        latest = np.full(len(frame), -np.inf)
        np.fmax.at(latest, subject, time)
        measurements = measurements.only(self.names).until(latest)
        visit = measurements.last_visit(subject, time)
        since_visit = np.maximum(time - np.append(measurements.time, np.nan)[visit], 0)
        derived = [
            *self._summaries(frame, measurements, visit),
            *self._counts(measurements, subject, time),
            time,
            since_visit,
        ]
        columns = {name: measurements.carried(name, visit) for name in self.names}
        columns |= dict(zip(self.owners, derived, strict=True))
        rows = frame.data.iloc[subject, [i for name, i in frame.position.items() if name not in columns]]
        table = pd.concat([rows, pd.DataFrame(columns, rows.index, copy=False)], axis=1)
        return Frame(table, is_invented=frame.is_invented, repeats_subjects=True)

    def _counts(self, measurements: Measurements, subject: Array, time: Array) -> Iterator[Array]:
        for name, rate in self.rates.items():
            own = measurements.only([name])
            last, at_start = own.last_visit(subject, time), own.last_visit(subject, np.zeros(len(time)))
            since = time - np.append(own.time, -np.inf)[last]
            observed = np.asarray(own.carried(name, last) - own.carried(name, at_start))
            yield np.log((observed + 1) / (rate * np.maximum(time, 0) + 1))
            gap = np.where(np.diff(own.subject, prepend=-1) != 0, np.inf, np.diff(own.time, prepend=0))
            for span in (_RECENT * self.time_scale, _LONG * self.time_scale):
                faded = np.append(_fading_count(np.exp(-gap / span)), 0)[last]
                yield np.log1p(faded * np.exp(-since / span))

    def _summaries(self, frame: Frame, measurements: Measurements, visit: Array) -> Iterator[Array]:
        is_first = np.diff(measurements.subject, prepend=-1) != 0
        gap = np.where(is_first, np.inf, np.diff(measurements.time, prepend=0)) / self.time_scale
        recent_decay, long_decay = np.exp(-gap / _RECENT), np.exp(-gap / _LONG)
        for trend in self.trends:
            node, every = self.design.variables[trend.variable], np.arange(len(measurements))
            at_visits = last_values(node.columns(), self.names, frame, measurements, measurements.subject, every)
            score = np.interp(self.design.variable_values(at_visits, [trend.variable])[0], trend.knots, trend.scores)
            running = score, _fading_mean(score, recent_decay), _fading_mean(score, long_decay)
            last, recent, long = (np.append(x, np.nan)[visit] for x in running)
            yield from (recent, long, last - recent, last - long)


def last_values(
    names: Sequence[str], markers: Sequence[str], frame: Frame, measurements: Measurements, subject: Array, visit: Array
) -> Frame:
    """The named columns of each `subject`, with the `markers` among them as they stood at each `visit`."""

    def column(name: str) -> Any:
        return measurements.carried(name, visit) if name in markers else frame.series(name).array.take(subject)

    table = pd.DataFrame({name: column(name) for name in names}, frame.data.index[subject], copy=False)
    return Frame(table, is_invented=frame.is_invented, repeats_subjects=True)


def learn_markers(
    variables: Sequence[Node],
    names: Sequence[str],
    known: Frame,
    time_scale: float,
    rates: dict[str, float],
    *,
    with_trends: bool,
) -> Markers:
    """`known` has the columns of the formula's `variables`, as they stood at the origins."""
    own = tuple(x for x in variables if with_trends and (set(names) - set(rates)).intersection(x.columns()))
    design, values = learn_design(Terms(own, tuple((i,) for i in range(len(own))), frozenset()), known)
    trends = [trend for i, x in enumerate(values) for trend in _trends(design, i, x[~np.isnan(x)])]
    return Markers(tuple(names), design, tuple(trends), time_scale, rates)


def _trends(design: Design, i: int, values: Array) -> Iterator[Trend]:
    from scipy.special import ndtri

    label, levels = str(design.variables[i]), design.levels[i]
    if levels is not None:
        codes = np.arange(float(len(levels)))
        commonest = np.argsort(-np.bincount(values.astype(np.intp)), kind="stable")
        for level in commonest[: min(len(levels) - 1, _MOST_LEVELS)]:
            yield Trend(i, f"{label} is {levels[level]}", codes, (codes == level).astype(float))
    elif len(values) and np.ptp(values):
        ordered = np.sort(values)
        knots = np.unique(np.quantile(ordered, np.linspace(0, 1, _N_KNOTS), method="nearest"))
        midrank = (np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")) / 2
        yield Trend(i, label, knots, ndtri(midrank / len(ordered)))


@compiled
def _fading_mean(values: Array, decay: Array) -> Array:
    """At each visit, the weighted mean so far. From one visit to the next, the weights shrink by the `decay`."""
    means, mean, weight = np.full(len(values), np.nan), 0.0, 0.0
    for i in range(len(values)):
        weight *= decay[i]
        if not np.isnan(values[i]):
            weight += 1
            mean = values[i] if weight == 1 else mean + (values[i] - mean) / weight
            means[i] = mean
    return means


@compiled
def _fading_count(decay: Array) -> Array:
    counts, count = np.empty(len(decay)), 0.0
    for i in range(len(decay)):
        counts[i] = count = count * decay[i] + 1
    return counts
