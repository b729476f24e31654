"""Paired differences in accuracy between two sets of predictions for one cohort."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ptmess._arrays import Array, dense_rank
from ptmess._errors import PtmessError, listing
from ptmess._inference.estimate import critical_value, p_value
from ptmess._plots import validation as plots
from ptmess._report.accuracy.targets import Target
from ptmess._report.render import Table, missing_limits
from ptmess._validation.horizon import Horizon
from ptmess._validation.scored import ScoredEvent


def versus_table(ours: dict[Target, ScoredEvent], theirs: dict[Target, ScoredEvent], notes: Sequence[str]) -> Table:
    targets = [target for target in ours if target in theirs]
    if not targets:
        first, second = (", ".join(map(repr, x)) for x in (ours, theirs))
        advice = " Give both the same landmark= and horizon=." * any(x.landmark is not None for x in (*ours, *theirs))
        raise PtmessError(f"The two scores share no event: one has {first}, and the other {second}.{advice}")
    rows, is_reweighted = [], False
    for target in targets:
        this, other = ours[target], theirs[target]
        _require_same_cohort(target, this, other)
        for time, column, other_column in zip(*_shared_times(target, this, other), strict=True):
            own = [this.horizon(time), other.horizon(time)]
            is_reweighted |= not np.allclose(own[0].mass, own[1].mass, rtol=1e-9, atol=0)
            # Where either found that censoring is not alike for all, Kaplan-Meier weights are biased for both.
            modelled = [horizon for horizon, x in zip(own, (this, other), strict=True) if x.is_censoring_modelled]
            horizons = modelled or own[:1]
            differences = _differences(horizons, this.predicted(column), other.predicted(other_column))
            rows += [{**target.columns, "time": time, **row} for row in differences]
    frame = pd.DataFrame(rows)
    said = ["This model is the better one where the difference in AUC is positive, or that in Brier score negative."]
    if is_reweighted:
        said.append(
            "Censoring was modelled in different ways for the two. Here both get the same weights, so a difference is "
            "not exactly that of their own scores. The notes below are those of this model."
        )
    notes = [*said, *notes, *missing_limits(frame)]
    return Table(
        "Accuracy of this model less the other's",
        frame,
        list(dict.fromkeys(notes)),
        plots.differences,
        scale="identity",
    )


def _differences(horizons: list[Horizon], ours: Array, theirs: Array) -> Iterator[dict[str, Any]]:
    """The mean over the horizons' weights, so that to swap the models changes only the sign."""
    units = min(x.n_informative for x in horizons)
    for metric, measure in (("auc", Horizon.auc), ("brier", Horizon.brier)):
        first, *others = (measure(x, ours) - measure(x, theirs) for x in horizons)
        mean = sum(others, first) * (1 / len(horizons))
        columns = mean.columns(critical_value(units), (-1, 1))
        yield {"metric": metric, **columns, "p_value": p_value(mean.estimate, mean.std_error, units)}


def _shared_times(target: Target, this: ScoredEvent, other: ScoredEvent) -> tuple[Array, Array, Array]:
    """The times, and their columns in each."""
    times, columns, other_columns = np.intersect1d(this.times, other.times, return_indices=True)
    if not len(times):
        raise PtmessError(
            f"The two scores share no time for {target!r}: one has {listing(this.times)}, and the other "
            f"{listing(other.times)}. Give both the same times=."
        )
    return times, columns, other_columns


def _require_same_cohort(target: Target, this: ScoredEvent, other: ScoredEvent) -> None:
    ours, theirs = _design(this), _design(other)
    for name, values in ours.items():
        if values.shape != theirs[name].shape or not np.allclose(values, theirs[name], rtol=1e-9, atol=0):
            raise PtmessError(
                f"versus pairs the subjects, but the two scores differ in the {name} for {target!r}. Score both models "
                "on the same rows in the same order, with the same outcomes, landmark, weights and clusters."
            )


def _design(scored: ScoredEvent) -> dict[str, Array]:
    x, n = scored.outcomes, len(scored.outcomes.time)
    return {
        "rows": scored.rows,
        "times": x.time,
        "statuses or competing events": x.status,
        "entry times or landmarks": np.zeros(n) if x.entry is None else x.entry,
        "weights": x.mass if scored.from_start is None else scored.from_start.mass[scored.rows],
        "clusters": np.arange(n) if x.cluster is None else dense_rank(x.cluster),
    }
