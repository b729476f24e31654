"""Another outcome's time, which equals this one's wherever follow-up ended for both, and its status."""

from collections.abc import Iterator

import numpy as np

from ptmess._arrays import Array
from ptmess._data.checks.measures import UNITS, excess, n_distinct, sides, spread_out
from ptmess._data.checks.ordering import changes, share_positive
from ptmess._data.checks.scan import Leak, Scan, SecondOutcome
from ptmess._formula.formula import Surv
from ptmess._formula.syntax import quote_name
from ptmess._process.outcomes import Outcomes

_ROWS_SAMPLED = 200
# Times in two units agree to about this, relatively, once saved as text.
_SAME = 1e-5
# Fewer matches, or fewer values, are what grades and counts have in common with a time in whole units.
_FEWEST = 5
# A column that matches three in four censored times puts well over this share of early-late pairs in order.
_RISING = 0.6


def other_outcome_leaks(surv: Surv, outcomes: Outcomes, scan: Scan) -> Iterator[Leak]:
    for i, (other, same) in _other_times(surv, outcomes, scan).items():
        name, status = scan.names[i], _its_status(i, other, same, outcomes, scan)
        statuses = () if status is None or not scan.unnamed[status] else (scan.names[status],)
        if scan.unnamed[i]:
            reason = f"matches the time {surv.time} in {same.sum():,} of {len(same):,} rows, as an outcome's time would"
            second = None if status is None or same.all() else _second_outcome(surv, i, other, status, scan)
            yield Leak((name, *statuses), reason, second)
        elif statuses:
            yield Leak(statuses, f"looks like the status that goes with the time {name!r}")


def _second_outcome(surv: Surv, at: int, other: Array, status: int, scan: Scan) -> SecondOutcome | None:
    """None where the data do not settle which value is the event, or where the time starts."""
    positive = other > 0
    if not positive.any() or scan.has_levels[status] or scan.frame.column(scan.names[status]).seen() != [0, 1]:
        return None
    unit = np.median(scan.values[at, positive] / other[positive])
    scale = "" if np.isclose(unit, 1) else f" / {unit:.6g}" if unit > 1 else f" * {1 / unit:.6g}"
    start = f"Surv({f'{surv.entry}, ' if surv.entry else ''}{quote_name(scan.names[at])}"
    end = f", {quote_name(scan.names[status])})"
    return SecondOutcome(start + end, start + scale + end)


def _other_times(surv: Surv, outcomes: Outcomes, scan: Scan) -> dict[int, tuple[Array, Array]]:
    """By column: its values in the outcome's unit, and the rows in which they match the outcome's time."""
    time, found = outcomes.time, {}
    examined = (scan.unnamed | scan.removed) & ~scan.has_levels
    for i, unit in (_multiples(scan.values, time) | _often_equal(scan.values, time)).items():
        other = scan.values[i] / unit
        same = np.isclose(other, time, rtol=_SAME, atol=0)
        is_entry = outcomes.entry is not None and np.isclose(other, outcomes.entry).sum() >= same.sum()
        if examined[i] and not is_entry and _beyond_chance(other, time, same):
            found[i] = (other, same)
    if surv.time.kind != "name" and (name := surv.exit_column()) is not None:
        # The column that the time is computed from, as in end - start.
        end = scan.frame.column(name).values
        for i in _often_equal(scan.values, end).keys() - found.keys():
            if examined[i] and _beyond_chance(scan.values[i], end, same := scan.values[i] == end):
                found[i] = (np.full(len(time), np.nan), same)
    censored = sides(outcomes, time, _ROWS_SAMPLED).censored
    rises = share_positive(changes(scan.values, time, censored)) >= _RISING
    for i in scan.suspects(examined & rises & (scan.n_values >= _FEWEST)) if outcomes.entry is None else ():
        if i not in found and (rounded := _rounded_time(scan.values[i], time, censored)):
            found[i] = rounded
    return found


def _often_equal(values: Array, time: Array) -> dict[int, float]:
    """The columns that equal the time more often than they do that of another row, each with the unit 1."""
    matches = np.count_nonzero(values == time, axis=1)
    chance = np.count_nonzero(values == np.random.default_rng(0).permutation(time), axis=1)
    often = matches >= np.maximum(chance + 2 * np.sqrt(chance), max(_FEWEST, 0.02 * len(time)))
    return dict.fromkeys(np.flatnonzero(often).tolist(), 1.0)


def _multiples(values: Array, time: Array) -> dict[int, float]:
    """The columns that may hold the time in another unit, each with that unit."""
    distinct, rows = np.unique(time, return_index=True)
    rows = spread_out(rows[distinct > 0], _ROWS_SAMPLED)
    run = max(_FEWEST, len(rows) // 20)
    ratios = np.sort(values[:, rows] / time[rows], axis=1)
    repeated = (ratios[:, run:] - ratios[:, :-run] < _SAME * ratios[:, :-run]).nonzero()
    return dict(zip(repeated[0].tolist(), ratios[repeated], strict=True))


def _beyond_chance(other: Array, time: Array, same: Array) -> bool:
    ordered = np.sort(time[~np.isnan(time)])
    other = np.where(same, time, other)
    chance = np.sum(np.searchsorted(ordered, other, "right") - np.searchsorted(ordered, other)) / len(time)
    # A grade that predicts well often equals a time in whole years, but errs to both sides.
    errs_both_ways = min(np.sum(other < time), np.sum(other > time)) > 0.02 * len(time)
    if n_distinct(other) <= 2 * _FEWEST and (errs_both_ways or n_distinct(time[same]) < 3):
        return False
    # Chance is high when many share the end of the study, so a match in nearly all other rows counts too.
    return bool(same.sum() > min(4 * chance, chance + 0.5 * (len(time) - chance)) + 4)


def _rounded_time(values: Array, time: Array, censored: Array) -> tuple[Array, Array] | None:
    """A time that was rounded, perhaps in another unit, and so matches most censored times to its last digit."""
    sample = values[censored]
    distinct = np.unique(sample[~np.isnan(sample)])
    if len(censored) < 6 * _FEWEST or len(distinct) < _FEWEST or distinct[0] < 0:
        return None
    step = min(np.diff(distinct).min(), 1)
    scaled = UNITS[:, None] * time[censored]
    shares = (np.abs(sample - scaled) <= step).mean(axis=1)
    best = shares.argmax()
    chance = (np.abs(np.roll(sample, len(sample) // 3) - scaled[best]) <= step).mean()
    if shares[best] < max(0.75, chance + 0.4):
        return None
    return values / UNITS[best], np.abs(values - UNITS[best] * time) <= step


def _its_status(at: int, other: Array, same: Array, outcomes: Outcomes, scan: Scan) -> int | None:
    """The two-valued column that the data, helped by its place or name, show to be the status of a time."""
    name, scores = scan.names[at], {}
    earlier = ~same & (other < outcomes.time)
    for i in scan.suspects(scan.n_values == 2):
        values = scan.values[i]
        if scan.names[i] not in scan.frame.position:
            continue
        usable = ~np.isnan(values) & ~np.isnan(scan.values[at])
        high = values == np.nanmax(values)
        shift = excess(scan.values[at, usable & ~high], scan.values[at, usable & high])
        strength = abs(shift.auc - 0.5)
        # Whoever left this time's follow-up first had its event.
        marks_earlier = abs(high[earlier].mean() - high[same].mean()) if earlier.sum() >= _FEWEST else 0
        offset = scan.frame.position[scan.names[i]] - scan.frame.position[name]
        is_paired = abs(offset) == 1 or name[:3] == scan.names[i][:3]
        # Events come before censoring, by more than a baseline factor shifts the observed times.
        shifts_time = abs(shift.z) > 3 and strength > (0.12 if is_paired else 0.25)
        if marks_earlier > 0.7 or shifts_time:
            scores[int(i)] = marks_earlier + strength + 0.1 * is_paired
    return max(scores, key=scores.__getitem__, default=None)
