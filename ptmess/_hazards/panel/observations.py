"""What is known of each event: a time by which it had not happened, and one by which it had."""

from dataclasses import dataclass, replace

import numpy as np

from ptmess._arrays import Array
from ptmess._errors import PtmessError
from ptmess._hazards.grid import ANY_EVENT, Grid
from ptmess._process.cohort import Cohort, FollowUp
from ptmess._process.process import Process
from ptmess._process.time_scales import is_later, rounding_margin

# Visits seldom resolve more than this, and the prior smooths over neighbours anyway.
_N_INTERVALS = 32


@dataclass(frozen=True)
class Panel:
    """A subject is followed from `entry` to `end`. Each event happened after `lower`, and by `upper` (inf if not seen).

    These two are (events, subjects), and equal for an exact time. All are readings of the `grid`.
    """

    process: Process
    grid: Grid
    entry: Array
    end: Array
    lower: Array
    upper: Array
    weight: Array

    def __len__(self) -> int:
        return len(self.entry)

    def take(self, rows: Array | slice) -> "Panel":
        columns = (
            np.array(x[..., rows], order="C") for x in (self.entry, self.end, self.lower, self.upper, self.weight)
        )
        return Panel(self.process, self.grid, *columns)


def make_panel(cohort: Cohort, process: Process, grid: Grid | None = None) -> Panel:
    """From a cohort with a row per subject. Follow-up ends where a given `grid` does."""
    process.require_within_limit("An event that is seen only at visits")
    follow_up = [cohort.follow_up[event] for event in process.events]
    entry = _common_entry(follow_up)
    lower, upper = _bounds(cohort, process)
    grid = grid or _make_grid(process, entry, lower, upper)
    start = np.zeros(len(cohort)) if entry is None else grid.read(entry)
    upper = np.where(is_later(upper, grid.edges[-1]), np.inf, upper)
    is_seen, is_exact = np.isfinite(upper), lower == upper
    low = np.where(np.isnan(lower), start, np.maximum(grid.read(np.nan_to_num(lower)), start))
    high = np.where(is_seen, grid.read(np.where(is_seen, upper, 0)), np.inf)
    for instant in np.flatnonzero(grid.is_instant):
        k = grid.event[instant]
        rows = is_exact[k] & (upper[k] == grid.edges[instant]) & (start <= instant)
        low[k, rows], high[k, rows] = instant, instant + 1
    end = np.where(is_seen, high, low).max(axis=0)
    return Panel(process, grid, start, np.maximum(end, start), low, high, cohort.mass)


def known_by(panel: Panel, reading: Array) -> Panel:
    """With follow-up that ends at each subject's `reading`, and nothing that was found later."""
    upper = np.where(panel.upper <= reading, panel.upper, np.inf)
    return replace(panel, end=np.maximum(reading, panel.entry), lower=np.minimum(panel.lower, reading), upper=upper)


def _common_entry(follow_up: list[FollowUp]) -> Array | None:
    """Reading the data has made sure that all events share it. A subject without any outcome has none."""
    if all(x.entry is None for x in follow_up):
        return None
    entry = np.fmin.reduce([x.entry for x in follow_up if x.entry is not None])
    return np.where(np.isnan(entry), np.nanmin(entry), entry)


def _bounds(cohort: Cohort, process: Process) -> tuple[Array, Array]:
    """On the data's clock. A missing outcome has a `lower` of NaN."""
    follow_up = [cohort.follow_up[event] for event in process.events]
    lower = np.array([x.time if x.left is None else x.left for x in follow_up])
    seen_by = np.array([np.where(x.status == 1, x.time, np.inf) for x in follow_up])
    upper = seen_by.copy()
    for j, k in process.positions(process.rules_out | process.implies):
        # The first event wins, but what rounding put just after a rival was on that day.
        margin = rounding_margin(cohort.events[process.events[j]], cohort.events[process.events[k]])
        is_possible = np.isfinite(upper[k]) & ~(lower[k] > seen_by[j] + margin)
        upper[k] = np.where(is_possible, np.minimum(upper[k], seen_by[j]), np.inf)
        lower[k] = np.minimum(lower[k], seen_by[j])
    return lower, upper


def _make_grid(process: Process, entry: Array | None, lower: Array, upper: Array) -> Grid:
    """Three quarters of the edges part the ends of the events' intervals evenly, and the rest follow time."""
    start, is_seen = 0.0 if entry is None else float(entry.min()), np.isfinite(upper)
    end = max(np.nanmax(lower), upper[is_seen].max(initial=start))
    if not end > start:
        raise PtmessError("No visit or event lies after the start of follow-up, so there is nothing to estimate.")
    ends = np.concatenate([lower[is_seen], upper[is_seen], [end]])
    shares = np.linspace(0, 1, _N_INTERVALS * 3 // 4 + 1)
    by_events = np.quantile(ends[ends > start], shares[1:], method="lower")
    by_time = np.linspace(start, end, _N_INTERVALS // 4 + 1)[1:]
    # An exact time that holds an interval's share of the events is an instant, as is one at the very start.
    event, subject = np.nonzero(lower == upper)
    times, position, n_tied = np.unique(upper[event, subject], return_inverse=True, return_counts=True)
    is_jump = (n_tied >= max(is_seen.sum() / _N_INTERVALS, 3)) & (times > start)
    is_jump |= (times == 0) & (entry is None)
    instants = np.unique(np.column_stack([position, event])[is_jump[position]], axis=0)
    edges = np.unique([*by_events, *by_time, *times[is_jump & (times > start)]])
    edges = edges[np.append(is_later(edges[1:], edges[:-1]), True) | np.isin(edges, times[is_jump])]
    events = np.append(np.full(len(edges), ANY_EVENT), instants[:, 1])
    edges = np.append(edges, times[instants[:, 0]])
    order = np.lexsort([np.append(process.tie_rank, -1)[events], edges])
    return Grid(np.append(start, edges[order]), events[order])
