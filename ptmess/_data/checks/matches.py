"""The second statistic: the share of rows in which a column equals the time, in some unit, against that of chance.

Another outcome's time equals this one's wherever follow-up ended for both.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ptmess._arrays import Array, divide
from ptmess._data.checks.measures import (
    FEWEST,
    ROWS_CHECKED,
    changes,
    most_in_order,
    n_distinct,
    sides,
    spread_out,
)
from ptmess._data.checks.scan import Leak, Scan
from ptmess._data.table.dates import YEAR
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import quote_name
from ptmess._process.outcomes import Outcomes

# Times in two units agree to about this, relatively, once saved as text.
_SAME = 1e-5


def match_leaks(surv: Surv, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    for i, (unit, same) in _other_times(surv, outcomes, scan).items():
        name, status = scan.names[i], _its_status(i, ~same & (scan.values[i] / unit < outcomes.time), same, scan)
        statuses = () if status is None or not scan.unnamed[status] else (scan.names[status],)
        if scan.unnamed[i]:
            reason = f"matches the time {surv.time} in {same.sum():,} of {len(same):,} rows, as an outcome's time would"
            second = None if status is None or same.all() else _second_outcome(surv, name, unit, status, scan)
            yield Leak((name, *statuses), reason, second)
        elif statuses:
            yield Leak(statuses, f"looks like the status that goes with the time {name!r}")


def unit_of_rounded(values: Array, time: Array, step: float) -> tuple[float, float]:
    """The ratio among days, weeks, months and years that brings most times within `step`, and the share it brings."""
    days = np.array([1, 7, YEAR / 12, YEAR])
    units = np.unique(days[:, None] / days)
    shares = (np.abs(values - units[:, None] * time) <= step).mean(axis=1)
    # In a unit that puts all the times within one step, any small number would match.
    shares[units * np.ptp(time) < step] = 0
    return units[shares.argmax()], shares.max()


def _other_times(surv: Surv, outcomes: Outcomes, scan: Scan) -> dict[int, tuple[float, Array]]:
    """By column: its unit, and the rows in which it matches the outcome's time. A date has NaN for a unit."""
    time, found = outcomes.time, {}
    examined = (scan.unnamed | scan.removed) & ~scan.has_levels
    suspects = np.flatnonzero(examined & (scan.n_values >= FEWEST))
    for i, unit in (
        _multiples(scan.values, suspects, time) | dict.fromkeys(_often_equal(scan.values, time), 1.0)
    ).items():
        other = scan.values[i] / unit
        same = np.isclose(other, time, rtol=_SAME, atol=0)
        is_entry = outcomes.entry is not None and np.isclose(other, outcomes.entry).sum() >= same.sum()
        if examined[i] and not is_entry and _beyond_chance(other, time, same):
            found[i] = (unit, same)
    if surv.time.kind != "name" and (name := surv.exit_column()) is not None:
        # The column that the time is computed from, as in end - start.
        end = scan.frame.column(name).values
        for i in _often_equal(scan.values, end):
            if examined[i] and _beyond_chance(scan.values[i], end, same := scan.values[i] == end):
                found.setdefault(i, (np.nan, same))
    censored = sides(outcomes, time).censored
    if outcomes.entry is None and len(censored) >= 6 * FEWEST:
        # Another outcome's early events put some pairs out of order.
        for i in suspects[most_in_order(changes(scan.values, time, censored)[suspects], at_least=1 / 2)]:
            if rounded := _rounded_time(scan.values[i], time, censored):
                found.setdefault(i, rounded)
    return found


def _often_equal(values: Array, time: Array) -> list[int]:
    """The columns that equal the time more often than they do that of another row."""
    matches = np.count_nonzero(values == time, axis=1)
    often = np.flatnonzero(matches >= max(FEWEST, 0.02 * len(time)))
    chance = np.count_nonzero(values[often] == np.random.default_rng(0).permutation(time), axis=1)
    return often[matches[often] >= chance + 2 * np.sqrt(chance)].tolist()


def _multiples(values: Array, suspects: Array, time: Array) -> dict[int, float]:
    """The columns whose ratio to the time repeats, each with that ratio."""
    distinct, rows = np.unique(time, return_index=True)
    rows = spread_out(rows[distinct > 0], ROWS_CHECKED)
    run = max(FEWEST, len(rows) // 20)
    # Single precision is enough, and sorts twice as fast.
    with np.errstate(all="ignore"):
        ratios = values.take(rows, axis=1).astype(np.float32)[suspects] / time[rows].astype(np.float32)
        ratios.sort(axis=1)
        repeated = (ratios[:, run:] < (1 + _SAME) * ratios[:, :-run]).nonzero()
    return dict(zip(suspects[repeated[0]].tolist(), ratios[repeated].tolist(), strict=True))


def _beyond_chance(other: Array, time: Array, same: Array) -> bool:
    ordered = np.sort(time[~np.isnan(time)])
    other = np.where(same, time, other)
    chance = np.sum(np.searchsorted(ordered, other, "right") - np.searchsorted(ordered, other)) / len(time)
    # A grade that predicts well often equals a time in whole years, but errs to both sides.
    errs_both_ways = min(np.sum(other < time), np.sum(other > time)) > 0.02 * len(time)
    if n_distinct(other) <= 2 * FEWEST and (errs_both_ways or n_distinct(time[same]) < 3):
        return False
    # Chance is high when many share the end of the study, so a match in nearly all other rows counts too.
    return bool(same.sum() > min(4 * chance, chance + 0.5 * (len(time) - chance)) + 4)


def _rounded_time(values: Array, time: Array, censored: Array) -> tuple[float, Array] | None:
    """A time that was rounded, perhaps in another unit, and so matches most censored times to its last digit."""
    sample = values[censored]
    distinct = np.unique(sample[~np.isnan(sample)])
    if len(distinct) < FEWEST or distinct[0] < 0:
        return None
    step = min(np.diff(distinct).min(), 1)
    unit, share = unit_of_rounded(sample, time[censored], step)
    chance = (np.abs(np.roll(sample, len(sample) // 3) - unit * time[censored]) <= step).mean()
    return (unit, np.abs(values - unit * time) <= step) if share >= max(0.75, chance + 0.4) else None


def _its_status(at: int, earlier: Array, same: Array, scan: Scan) -> int | None:
    """The two-valued column that the data, helped by its place or name, show to be the status of a time."""
    name, position = scan.names[at], scan.frame.position
    flags = [i for i in np.flatnonzero(scan.n_values == 2) if scan.names[i] in position]
    is_paired = np.array([abs(position[scan.names[i]] - position[name]) == 1 for i in flags], bool)
    is_paired |= np.array([scan.names[i][:3] == name[:3] for i in flags], bool)
    percentile = pd.Series(scan.values[at]).rank(pct=True).to_numpy()
    timed = ~np.isnan(percentile)
    values = scan.values[flags]
    low, high = (values == extreme[flags, None] for extreme in (scan.lowest, scan.highest))
    # Events come before censoring, by more than a baseline factor shifts the times. The shift is the AUC less a half.
    n_low, n_high = (x[:, timed].sum(axis=1) for x in (low, high))
    shift = np.abs(
        divide(low[:, timed] @ percentile[timed], n_low) - divide(high[:, timed] @ percentile[timed], n_high)
    )
    z = shift * np.sqrt(divide(12 * n_low * n_high, n_low + n_high))
    shifts_time = (z > 3) & (shift > np.where(is_paired, 0.12, 0.25))
    # Whoever left this time's follow-up first had its event.
    marks_earlier = np.zeros(len(flags))
    if earlier.sum() >= FEWEST:
        marks_earlier = np.abs(high[:, earlier].mean(axis=1) - high[:, same].mean(axis=1))
    score = (marks_earlier + shift + 0.1 * is_paired) * (shifts_time | (marks_earlier > 0.7))
    return flags[score.argmax()] if score.any() else None


def _second_outcome(surv: Surv, name: str, unit: float, status: int, scan: Scan) -> tuple[str, str] | None:
    """None where the data do not settle which value is the event, or where the time starts."""
    if np.isnan(unit) or scan.has_levels[status] or scan.frame.column(scan.names[status]).seen() != [0, 1]:
        return None
    scale = "" if np.isclose(unit, 1) else f" / {unit:.6g}" if unit > 1 else f" * {1 / unit:.6g}"
    start = f"Surv({f'{surv.entry}, ' if surv.entry else ''}{quote_name(name)}"
    end = f", {quote_name(scan.names[status])})"
    return start + end, start + scale + end
